//! Meshes and their blend shapes.

use super::extras;
use super::maps::MeshMapping;
use super::shape_keys::Blend;
use super::skins::{add_skin, influences_by_point, skin_of};
use super::values::{matrix, vector};
use super::weld::{Set, Welder};
use crate::assemble::{
    Influences, Marks, Moved, Placement, SceneBuilder, SourceMesh, SourceNode, Surface, Uses,
};
use crate::base::error::{Place, Result};
use crate::base::memory::{self, Gather, Temporary};
use crate::base::order::Order;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::formats::mapping::Mapping;
use crate::formats::{scenes, surfaces};
use crate::model::{Attribute, AttributeId, MorphTarget, Offset, Primitive, Trs};
use glam::Vec3;
use std::collections::HashMap;
use std::sync::Arc;

/// One of the scene's surfaces, and the place of its material among those of a node.
#[derive(Clone, Copy)]
struct Group {
    surface: usize,
    material: usize,
}

/// Nodes share a mesh only if they agree in all of this.
#[derive(PartialEq, Eq, Hash)]
struct MeshKey {
    surface: usize,
    material: Option<usize>,
    offset_bits: Option<[u32; 16]>,
}

/// Nodes share the surfaces of a mesh if their materials map it alike.
#[derive(PartialEq, Eq, Hash)]
struct SurfacesKey {
    mesh: u32,
    /// For each of the node's materials: its number, unless its mapping is plain.
    special_materials: Vec<Option<u32>>,
}

#[derive(Default)]
pub(super) struct Reader<'a> {
    mappings: &'a [MeshMapping<'a>],
    /// The groups of each mesh that has been read, which several nodes may show.
    known: HashMap<SurfacesKey, Vec<Group>>,
    /// The numbers of the scene's meshes.
    source_meshes: HashMap<MeshKey, usize>,
    blends: Vec<Blend<'a>>,
    marks: Marks,
}

fn channels_of(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::BlendChannel> {
    mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels)
}

impl<'a> Reader<'a> {
    pub(super) fn new(mappings: &'a [MeshMapping<'a>]) -> Self {
        Self { mappings, ..Self::default() }
    }

    /// The blend channels of all placed meshes.
    pub(super) fn into_blends(self) -> Vec<Blend<'a>> {
        self.blends
    }

    pub(super) fn place(
        &mut self,
        node: &ufbx::Node,
        mesh: &'a ufbx::Mesh,
        scene: &mut SceneBuilder,
        job: &mut Job,
    ) -> Result<()> {
        let (name, holder) = (&*node.element.name, node.element.typed_id as usize);
        // It moves the mesh and not the node's children.
        let offset = node.has_geometry_transform.then(|| matrix(&node.geometry_to_node));
        let skin = skin_of(mesh).map(|skin| add_skin(skin, holder, offset, scene)).transpose()?;
        let first_target = scene.targets.len();
        self.add_targets(mesh, name, scene)?;
        let key = self.key_of(node, mesh);
        if !self.known.contains_key(&key) {
            let groups = self.describe(node, mesh, scene, job)?;
            self.known.try_reserve(1)?;
            self.known.insert(self.key_of(node, mesh), groups);
        }
        for &Group { surface, material } in &self.known[&key] {
            let material = node.materials.get(material).map(|own| own.element.typed_id as usize);
            let offset_bits = offset.map(|own| own.to_cols_array().map(f32::to_bits));
            let key = MeshKey { surface, material, offset_bits };
            self.source_meshes.try_reserve(1)?;
            let number = *self.source_meshes.entry(key).or_insert(scene.meshes.len());
            if number == scene.meshes.len() {
                let extras = extras::read(&mesh.element.props, job)?;
                let own =
                    SourceMesh { surface, name: None, material, variants: None, extras, offset };
                memory::push(&mut scene.meshes, own)?;
            }
            scene.place(Placement {
                mesh: number,
                node: holder,
                object: holder,
                skin,
                first_target,
            })?;
        }
        Ok(())
    }

    fn mapping(&self, material: &ufbx::Material, mesh: &ufbx::Mesh) -> Mapping {
        self.mappings[material.element.typed_id as usize].on(mesh)
    }

    fn key_of(&self, node: &ufbx::Node, mesh: &ufbx::Mesh) -> SurfacesKey {
        let number = |own: &ufbx::Material| {
            (self.mapping(own, mesh) != Mapping::PLAIN).then_some(own.element.typed_id)
        };
        let mut special_materials: Vec<_> = (&node.materials).into_iter().map(number).collect();
        while special_materials.last() == Some(&None) {
            special_materials.pop();
        }
        SurfacesKey { mesh: mesh.element.typed_id, special_materials }
    }

    fn add_targets(
        &mut self,
        mesh: &'a ufbx::Mesh,
        object: &str,
        scene: &mut SceneBuilder,
    ) -> Result<()> {
        // A channel that has lost its shapes may still be animated, but has nothing to move.
        for channel in channels_of(mesh).filter(|channel| !channel.keyframes.is_empty()) {
            memory::push(&mut self.blends, Blend { channel, first_target: scene.targets.len() })?;
            for (at, keyframe) in channel.keyframes.iter().enumerate() {
                // The full shape stands for its channel; those on the way to it keep their own names.
                let is_full = at + 1 == channel.keyframes.len();
                let name = memory::text(if is_full {
                    &channel.element.name
                } else {
                    &keyframe.shape.element.name
                })?;
                let weight =
                    Some(keyframe.effective_weight as f32).filter(|weight| weight.is_finite());
                let target = MorphTarget {
                    name,
                    object: memory::text(object)?,
                    weight: weight.unwrap_or(0.0),
                };
                memory::push(&mut scene.targets, target)?;
            }
        }
        Ok(())
    }

    fn describe(
        &mut self,
        node: &ufbx::Node,
        mesh: &ufbx::Mesh,
        scene: &mut SceneBuilder,
        job: &mut Job,
    ) -> Result<Vec<Group>> {
        let lists = skin_of(mesh).map(influences_by_point).transpose()?.map(Arc::new);
        let (mut welder, mut groups) = (Welder::new(mesh)?, Vec::new());
        let mut triangles = Temporary::from(memory::zeroed(3 * mesh.max_face_triangles)?);
        for part in mesh.material_parts.iter().filter(|part| part.num_faces > 0) {
            let material = node.materials.get(part.index as usize);
            let mapping = material.map_or(Mapping::PLAIN, |material| self.mapping(material, mesh));
            welder.choose(mapping.sets, further_sets(mesh, mapping.sets, scene, job));
            for (primitive, corners) in
                Primitive::ALL.into_iter().zip(corners_of(mesh, part, &mut triangles)?)
            {
                if corners.is_empty() {
                    continue;
                }
                let mut welded = welder.weld(&corners)?;
                drop(corners);
                welder.flip_v(&mut welded);
                let (mut surface, points) = welder.describe(welded, primitive);
                surface.texcoord_transform = mapping.turn;
                surfaces::repair(&mut surface, &node.element.name, &mut self.marks, job)?;
                add_shapes(mesh, &points, &mut surface)?;
                if let Some(lists) = lists.clone() {
                    surface.influences = Influences::Lists { lists, lists_of_vertices: points };
                }
                memory::push(
                    &mut groups,
                    Group { surface: scene.surfaces.len(), material: part.index as usize },
                )?;
                memory::push(&mut scene.surfaces, surface)?;
            }
        }
        Ok(groups)
    }
}

/// The sets of texture coordinates and of colours beyond the standard ones, if they are wanted.
fn further_sets<'a>(
    mesh: &'a ufbx::Mesh,
    standard_sets: [usize; 2],
    scene: &mut SceneBuilder,
    job: &mut Job,
) -> Vec<(AttributeId, Set<'a>)> {
    if mesh.vertex_tangent.exists && !job.options.generate_tangents {
        let cause =
            "the file's tangents are left out; the option to generate tangents makes them anew";
        job.warn(WarningKind::SkippedGeometry, Place::Whole, cause);
    }
    let texcoords =
        mesh.uv_sets.iter().map(|set| (Attribute::TEXCOORD_SETS, Set::Texcoords(&set.vertex_uv)));
    let colors =
        mesh.color_sets.iter().map(|set| (Attribute::COLOR_SETS, Set::Colors(&set.vertex_color)));
    let mut kept = Vec::new();
    let texcoords = texcoords.enumerate().filter(|(number, _)| !standard_sets.contains(number));
    for (number, (prefix, set)) in texcoords.chain(colors.enumerate().skip(1)) {
        if set.exists() {
            let name = format!("{prefix}{number}");
            let id = scenes::further_attribute(&name, || Ok(set.floats()), scene, job);
            kept.extend(id.map(|id| (id, set)));
        }
    }
    kept
}

/// The corners of one material's triangles, of its lines and of its points.
fn corners_of(
    mesh: &ufbx::Mesh,
    part: &ufbx::MeshPart,
    triangles: &mut [u32],
) -> Result<[Temporary<u32>; 3]> {
    let mut lists =
        [memory::with_room(3 * part.num_triangles)?.into(), Temporary::new(), Temporary::new()];
    for face in part.face_indices.iter().map(|&face| mesh.faces[face as usize]) {
        match face.num_indices {
            0 => {}
            count @ 1..=3 => memory::extend(
                &mut lists[3 - count as usize],
                face.index_begin..face.index_begin + count,
            )?,
            _ => {
                let count = ufbx::triangulate_face(triangles, mesh, face) as usize;
                memory::extend(&mut lists[0], triangles[..3 * count].iter().copied())?;
            }
        }
    }
    Ok(lists)
}

/// `points` has the control point of each vertex that the surface had before its repair.
fn add_shapes(mesh: &ufbx::Mesh, points: &[u32], surface: &mut Surface) -> Result<()> {
    let mut keyframes = channels_of(mesh).flat_map(|channel| channel.keyframes.iter()).peekable();
    if keyframes.peek().is_none() {
        return Ok(());
    }
    let picks = surface.picks();
    let points = (0..picks.len()).map(|vertex| points[picks.get(vertex)]).gather_temporary()?;
    let vertices_of_points = Uses::new(points.iter().copied(), mesh.num_vertices)?;
    for ufbx::BlendKeyframe { shape, .. } in keyframes {
        let mut moved = Temporary::new();
        for (at, (&point, &shift)) in
            shape.offset_vertices.iter().zip(shape.position_offsets.iter()).enumerate().rev()
        {
            let position =
                vector(shift) * shape.offset_weights.get(at).map_or(1.0, |&weight| weight as f32);
            if position.is_finite() && (point as usize) < mesh.num_vertices {
                let offset = Offset { position, normal: Vec3::ZERO };
                memory::extend(
                    &mut moved,
                    vertices_of_points.of(point).iter().map(|&vertex| Moved { vertex, offset }),
                )?;
            }
        }
        // Of two offsets for one point, the file's last counts.
        moved.order_by_key(|moved| moved.vertex);
        moved.dedup_by_key(|moved| moved.vertex);
        memory::push(&mut surface.shapes, moved)?;
    }
    surface.derive_shape_normals()
}

/// The first mesh with faces alone, as fans and without its node's transform.
pub(super) fn read_like_obj2buf(
    file: &ufbx::Scene,
    scene: &mut SceneBuilder,
    job: &mut Job,
) -> Result<()> {
    let mut meshes = file.nodes.iter().filter_map(|node| node.mesh.as_ref());
    let Some(mesh) = meshes.find(|mesh| mesh.num_triangles > 0) else { return Ok(()) };
    let mut corners = Temporary::new();
    for &ufbx::Face { index_begin, num_indices } in mesh.faces.iter() {
        for at in 1..num_indices.saturating_sub(1) {
            let triangle = if at % 2 == 1 { [0, at, at + 1] } else { [at, at + 1, 0] };
            memory::extend(&mut corners, triangle.map(|corner| index_begin + corner))?;
        }
    }
    let mut welder = Welder::new(mesh)?;
    let mut welded = welder.weld(&corners)?;
    if file.metadata.original_application.name.to_lowercase().contains("3ds max") {
        let turn = |vector: &mut [f32]| (vector[1], vector[2]) = (vector[2], -vector[1]);
        welder.edit(&mut welded, &[AttributeId::POSITION, AttributeId::NORMAL], turn);
    }
    let (mut surface, _) = welder.describe(welded, Primitive::Triangles);
    surfaces::repair(&mut surface, "", &mut Marks::default(), job)?;
    memory::push(&mut scene.nodes, SourceNode::new(None, Trs::IDENTITY))?;
    memory::push(&mut scene.surfaces, surface)?;
    let own = SourceMesh {
        surface: 0,
        name: None,
        material: None,
        variants: None,
        extras: None,
        offset: None,
    };
    memory::push(&mut scene.meshes, own)?;
    scene.place(Placement { mesh: 0, node: 0, object: 0, skin: None, first_target: 0 })
}
