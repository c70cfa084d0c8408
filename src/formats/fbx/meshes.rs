//! Meshes, their skins and their blend shapes.

use super::clips::Blend;
use super::{matrix, vector};
use crate::error::{Error, Place, Result, quoted};
use crate::formats::job::Job;
use crate::formats::scene::{Node, Part, Role, Scene};
use crate::memory;
use crate::model::{Influence, MorphTarget, Offset, Primitive, Trs};
use foldhash::HashMap;
use glam::{Mat4, Vec2, Vec3, Vec4};
use std::sync::Arc;

/// Collects corners into vertices.
struct Welder<'a> {
    mesh: &'a ufbx::Mesh,
    part: Part,
    numbers: HashMap<(u32, [u32; 11]), u32>,
    /// By vertex: the file's control point, which is what deformers speak of.
    points: Vec<u32>,
}

impl<'a> Welder<'a> {
    fn new(mesh: &'a ufbx::Mesh, primitive: Primitive, node: usize) -> Self {
        Self {
            mesh,
            part: Part::new(primitive, node),
            numbers: HashMap::default(),
            points: Vec::new(),
        }
    }

    fn add(&mut self, corner: u32) {
        let (mesh, part, at) = (self.mesh, &mut self.part, corner as usize);
        let normal = mesh.vertex_normal.exists.then(|| vector(mesh.vertex_normal[at]));
        let texcoords = [0, 1].map(|set| {
            let set = mesh.uv_sets.get(set).map(|set| &set.vertex_uv).filter(|it| it.exists);
            set.map(|set| Vec2::new(set[at].x as f32, set[at].y as f32))
        });
        let color = mesh
            .vertex_color
            .exists
            .then(|| mesh.vertex_color[at])
            .map(|it| glam::dvec4(it.x, it.y, it.z, it.w).as_vec4());
        let ([x, y, z], [r, g, b, a]) =
            (normal.unwrap_or_default().into(), color.unwrap_or(Vec4::ONE).into());
        let ([u, v], [s, t]) =
            (texcoords[0].unwrap_or_default().into(), texcoords[1].unwrap_or_default().into());
        let point = mesh.vertex_indices[at];
        let number = self
            .numbers
            .entry((point, [x, y, z, u, v, s, t, r, g, b, a].map(f32::to_bits)))
            .or_insert_with(|| {
                part.positions.push(vector(mesh.vertex_position[at]));
                part.normals.extend(normal);
                part.texcoords.iter_mut().zip(texcoords).for_each(|(set, value)| set.extend(value));
                part.colors.extend(color);
                self.points.push(point);
                self.points.len() as u32 - 1
            });
        part.indices.push(*number);
    }
}

/// Each shape's morph target, and its offsets by control point.
type Shapes = Vec<(u32, HashMap<u32, Offset>)>;

pub(super) fn read<'a>(
    node: &ufbx::Node,
    mesh: &'a ufbx::Mesh,
    scene: &mut Scene,
    blends: &mut Vec<Blend<'a>>,
    job: &mut Job,
) -> Result<()> {
    let name = node.element.name.to_string();
    let mut holder = node.element.typed_id as usize;
    if node.has_geometry_transform {
        // It moves the mesh and not the node's children.
        let (parent, matrix) = (Some(holder), matrix(&node.geometry_to_node));
        holder = scene.nodes.len();
        scene.nodes.push(Node {
            name: String::new(),
            parent,
            rest: Trs::IDENTITY,
            matrix,
            role: Role::Structure,
        });
    }
    let skin = mesh.skin_deformers.first().filter(|skin| !skin.clusters.is_empty());
    if mesh.skin_deformers.len() > 1
        || skin.is_some_and(|skin| skin.vertices.iter().any(|it| it.dq_weight > 0.0))
    {
        job.warn(
            "skins",
            Place::Whole,
            format!("mesh {} is skinned linearly, by its first skin alone", quoted(&name)),
        );
    }
    // The table of corners, the part's lists, and each shape's copy of the vertices.
    let shape_count: usize =
        mesh.blend_deformers.iter().flat_map(|it| &it.channels).map(|it| it.keyframes.len()).sum();
    memory::claim(
        (3 * mesh.num_triangles)
            .max(mesh.num_indices)
            .saturating_mul(160)
            .saturating_add(shape_count.saturating_mul(96 * mesh.num_vertices)),
    )?;
    let influences = skin.map(|skin| read_skin(skin, holder, scene)).transpose()?;
    let shapes = read_shapes(mesh, &name, scene, blends);

    let mut triangles = vec![0; 3 * mesh.max_face_triangles];
    for group in &mesh.material_parts {
        let mut welders = Primitive::ALL.map(|primitive| Welder::new(mesh, primitive, holder));
        for face in group.face_indices.iter().map(|&face| mesh.faces[face as usize]) {
            match face.num_indices {
                count @ ..=3 => {
                    (0..count).for_each(|at| welders[3 - count as usize].add(face.index_begin + at))
                }
                _ => {
                    let count = ufbx::triangulate_face(&mut triangles, mesh, face) as usize;
                    triangles[..3 * count].iter().for_each(|&corner| welders[0].add(corner));
                }
            }
        }
        for Welder { mut part, points, .. } in
            welders.into_iter().filter(|it| !it.points.is_empty())
        {
            part.texcoords.iter_mut().flatten().for_each(|it| it.y = 1.0 - it.y);
            part.mesh.material =
                node.materials.get(group.index as usize).map(|it| it.element.typed_id as usize);
            (part.mesh.name, part.mesh.object) = (name.clone(), name.clone());
            if let Some(lists) = &influences {
                part.skin = Some(scene.skins.len() - 1);
                part.influences = points
                    .iter()
                    .map(|&it| lists.get(it as usize).cloned().unwrap_or_default())
                    .collect();
            }
            for (target, offsets) in &shapes {
                let moved = (0..)
                    .zip(&points)
                    .filter_map(|(vertex, point)| Some((vertex, *offsets.get(point)?)));
                part.shapes.push((*target, moved.collect()));
            }
            part.derive_shape_normals();
            scene.add(part)?;
        }
    }
    Ok(())
}

/// Adds the skin to the scene, and returns the influences of each control point.
fn read_skin(
    skin: &ufbx::SkinDeformer,
    holder: usize,
    scene: &mut Scene,
) -> Result<Vec<Arc<[Influence]>>> {
    let joint = |cluster: &ufbx::SkinCluster| match &cluster.bone_node {
        Some(bone) => (bone.element.typed_id as usize, matrix(&cluster.geometry_to_bone)),
        None => (holder, Mat4::IDENTITY),
    };
    let joints: Vec<_> = (&skin.clusters).into_iter().map(joint).collect();
    if joints.len() > usize::from(u16::MAX) {
        return Err(Error::too_many_joints(joints.len()));
    }
    if joints.iter().any(|it| !it.1.is_finite())
        || skin.weights.iter().any(|it| !(it.weight as f32).is_finite())
    {
        return Err(Error::malformed(format!(
            "skin {} has a value that is not finite",
            quoted(&skin.element.name)
        )));
    }
    scene.skins.push(joints);
    let list = |vertex: &ufbx::SkinVertex| {
        let own = skin
            .weights
            .iter()
            .skip(vertex.weight_begin as usize)
            .take(vertex.num_weights as usize);
        own.map(|it| Influence { joint: it.cluster_index as u16, weight: it.weight as f32 })
            .collect()
    };
    Ok(skin.vertices.iter().map(list).collect())
}

fn read_shapes<'a>(
    mesh: &'a ufbx::Mesh,
    object: &str,
    scene: &mut Scene,
    blends: &mut Vec<Blend<'a>>,
) -> Shapes {
    let mut shapes = Vec::new();
    for channel in mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels) {
        blends.push(Blend { channel, first_target: scene.targets.len() });
        for (at, ufbx::BlendKeyframe { shape, effective_weight, .. }) in
            channel.keyframes.iter().enumerate()
        {
            let offset = |(at, &point): (usize, &u32)| {
                let weight = shape.offset_weights.get(at).map_or(1.0, |&it| it as f32);
                let position = Some(vector(*shape.position_offsets.get(at)?) * weight)
                    .filter(|it| it.is_finite())?;
                Some((point, Offset { position, normal: Vec3::ZERO }))
            };
            shapes.push((
                scene.targets.len() as u32,
                shape.offset_vertices.iter().enumerate().filter_map(offset).collect(),
            ));
            // The full shape stands for its channel; those on the way to it keep their own names.
            let name = if at + 1 == channel.keyframes.len() {
                &channel.element.name
            } else {
                &shape.element.name
            };
            let weight = Some(*effective_weight as f32).filter(|it| it.is_finite()).unwrap_or(0.0);
            scene.targets.push(MorphTarget {
                name: name.to_string(),
                object: object.into(),
                weight,
            });
        }
    }
    shapes
}

/// The first mesh with faces alone, as fans and without its node's transform.
pub(super) fn read_like_obj2buf(file: &ufbx::Scene, scene: &mut Scene) -> Result<()> {
    let Some(mesh) =
        file.nodes.iter().filter_map(|node| node.mesh.as_ref()).find(|mesh| mesh.num_triangles > 0)
    else {
        return Ok(());
    };
    let mut welder = Welder::new(mesh, Primitive::Triangles, 0);
    for ufbx::Face { index_begin, num_indices } in mesh.faces.iter().copied() {
        for at in 1..num_indices.saturating_sub(1) {
            let corners = if at % 2 == 1 { [0, at, at + 1] } else { [at, at + 1, 0] };
            corners.into_iter().for_each(|corner| welder.add(index_begin + corner));
        }
    }
    let mut part = welder.part;
    if file.metadata.original_application.name.to_lowercase().contains("3ds max") {
        part.positions
            .iter_mut()
            .chain(&mut part.normals)
            .for_each(|it| *it = Vec3::new(it.x, it.z, -it.y));
    }
    scene.nodes.push(Node {
        name: String::new(),
        parent: None,
        rest: Trs::IDENTITY,
        matrix: Mat4::IDENTITY,
        role: Role::Structure,
    });
    scene.add(part)
}
