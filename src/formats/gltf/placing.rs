//! Puts a node's mesh into the scene, once or as the instances of `EXT_mesh_gpu_instancing`.

use super::data::Data;
use super::document::unless_broken;
use super::json::{List, Map, Object, Text, Whole};
use super::materials::Materials;
use super::nodes::{self, Tree};
use super::schema::{self, TARGET_NAMES};
use super::vertices::Vertices;
use super::{extras, meshes, variants};
use crate::assemble::{Marks, Placement, SceneBuilder, SourceMesh, SourceNode};
use crate::base::error::{Error, Place, Result, quoted};
use crate::base::memory::{self, Temporary};
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::formats::mapping::Mapping;
use crate::formats::surfaces;
use crate::model::{MorphTarget, Property, Trs};
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

const INSTANCING: &str = "EXT_mesh_gpu_instancing";

/// What all nodes that show a mesh share.
struct KnownMesh<'d> {
    /// The scene's mesh for each primitive that has positions.
    meshes: Range<usize>,
    target_count: usize,
    target_names: List<Text<'d>>,
}

pub(super) struct MeshReader<'d, 'm> {
    data: &'d Data<'d>,
    look: &'m Materials,
    /// The meshes that have been read, by the file's number and by whether they are skinned.
    known: HashMap<(usize, bool), Rc<KnownMesh<'d>>, foldhash::fast::RandomState>,
    marks: Marks,
}

impl<'d, 'm> MeshReader<'d, 'm> {
    pub(super) fn new(data: &'d Data<'d>, look: &'m Materials) -> Self {
        Self { data, look, known: HashMap::default(), marks: Marks::default() }
    }

    /// Places the mesh of the file's node `source`, and returns that node's morph targets.
    pub(super) fn place(
        &mut self,
        tree: &Tree,
        source: usize,
        index: Whole,
        scene: &mut SceneBuilder<'d>,
        job: &mut Job,
    ) -> Result<Range<usize>> {
        let (root, node, number) = (self.data.root, &tree.nodes[source], tree.numbers[source]);
        let in_node = |error: Error| error.within(nodes::label(&tree.nodes, source));
        let mesh = root.meshes.item(index, "meshes").map_err(in_node)?;
        if let Some(skin) = node.skin {
            root.skins.item(skin, "skins").map_err(in_node)?;
        }
        let skin = node.skin.map(|skin| skin.0).filter(|&skin| !scene.skins[skin].is_empty());
        let key = (index.0, skin.is_some());
        let known = match self.known.get(&key) {
            Some(known) => known.clone(),
            None => {
                let known = Rc::new(self.describe(key, scene, job)?);
                self.known.try_reserve(1)?;
                self.known.entry(key).or_insert(known).clone()
            }
        };

        let (object, first_target) =
            (node.name.as_deref().unwrap_or_default(), scene.targets.len());
        let weights = node.weights.as_deref().or(mesh.weights.as_deref()).unwrap_or_default();
        for at in 0..known.target_count {
            let name = memory::text(known.target_names.get(at).map_or("", |name| name))?;
            let weight =
                weights.get(at).copied().filter(|weight| weight.is_finite()).unwrap_or(0.0);
            let target = MorphTarget { name, object: memory::text(object)?, weight };
            memory::push(&mut scene.targets, target)?;
        }
        let instances = self.add_instances(node, number, scene, job);
        let holders = instances.map_err(|error| in_node(error.within(INSTANCING)))?;
        for holder in holders.unwrap_or(number..number + 1) {
            for mesh in known.meshes.clone() {
                let has_weights = !scene.surfaces[scene.meshes[mesh].surface].influences.is_none();
                let skin = skin.filter(|_| has_weights);
                scene.place(Placement {
                    mesh,
                    node: holder,
                    object: number,
                    skin,
                    first_target,
                })?;
            }
        }
        Ok(first_target..scene.targets.len())
    }

    /// Gives a node a child for each of its instances, if it has any, and returns those.
    fn add_instances(
        &self,
        node: &schema::Node,
        number: usize,
        scene: &mut SceneBuilder,
        job: &mut Job,
    ) -> Result<Option<Range<usize>>> {
        if node.extensions.is_none() {
            return Ok(None);
        }
        let attributes: Option<Map<Whole>> =
            Object::of_any(node.extensions).object(INSTANCING)?.field("attributes")?;
        let mut transforms: Option<Temporary<Trs>> = None;
        for (name, &accessor) in attributes.unwrap_or_default().entries() {
            let count = self.data.root.accessors.item(accessor, "accessors")?.count.0;
            let all = match &mut transforms {
                Some(all) => all,
                none => none.insert(memory::filled(Trs::IDENTITY, count)?.into()),
            };
            if count != all.len() {
                let expected = all.len();
                let cause =
                    format!("accessors[{accessor}] has {count} elements for {expected} instances");
                return Err(Error::malformed(cause));
            }
            let (property, components) = match name {
                "TRANSLATION" => (Property::Translation, 3),
                "ROTATION" => (Property::Rotation, 4),
                "SCALE" => (Property::Scale, 3),
                _ => {
                    let cause = format!("the attribute {} of instances is left out", quoted(name));
                    job.warn(WarningKind::SkippedGeometry, Place::Whole, cause);
                    continue;
                }
            };
            let values = Temporary::from(self.data.finite(accessor, components)?);
            for (transform, &value) in all.iter_mut().zip(values.iter()) {
                property.set(transform, value);
            }
        }
        let Some(transforms) = transforms else { return Ok(None) };
        if node.skin.is_some() {
            let cause = "the instances of a skinned mesh are left out, since its joints place it";
            job.warn(WarningKind::SkippedGeometry, Place::Whole, cause);
            return Ok(None);
        }
        let first = scene.nodes.len();
        let children = transforms.iter().map(|&rest| SourceNode::new(Some(number), rest));
        memory::extend(&mut scene.nodes, children)?;
        Ok(Some(first..scene.nodes.len()))
    }

    fn describe(
        &mut self,
        (index, is_skinned): (usize, bool),
        scene: &mut SceneBuilder<'d>,
        job: &mut Job,
    ) -> Result<KnownMesh<'d>> {
        let (mesh, first) = (&self.data.root.meshes[index], scene.meshes.len());
        let shared_extras = extras::read(mesh.extras, || format!("meshes[{index}]"), job)?;
        for (number, primitive) in mesh.primitives.iter().enumerate() {
            let place = || format!("meshes[{index}].primitives[{number}]");
            let is_added = self.add_surface(mesh, primitive, is_skinned, scene, job);
            if !is_added.map_err(|error| error.within(place()))? {
                let cause = format!("{} has no positions and is skipped", place());
                job.warn(WarningKind::SkippedGeometry, Place::Whole, cause);
                continue;
            }
            let own_extras = extras::read(primitive.extras, place, job)?;
            if own_extras.is_some() && shared_extras.is_some() {
                let cause = format!("the extras of {} are left out for those of its mesh", place());
                job.warn(WarningKind::SkippedScene, Place::Whole, cause);
            }
            let source_mesh = SourceMesh {
                surface: scene.surfaces.len() - 1,
                name: mesh.name.as_deref().map(memory::text).transpose()?,
                material: primitive
                    .material
                    .map(|material| material.0)
                    .filter(|&material| material < self.look.mappings.len()),
                variants: variants::materials(
                    self.data.root,
                    primitive,
                    self.look.variants.len(),
                    job,
                )?,
                extras: shared_extras.clone().or(own_extras),
                offset: None,
            };
            memory::push(&mut scene.meshes, source_mesh)?;
        }
        let targets = mesh.primitives.iter().filter_map(|primitive| primitive.targets.as_deref());
        let target_count = targets.map(<[_]>::len).max().unwrap_or(0);
        let names = Object::of_any(mesh.extras).field(TARGET_NAMES);
        Ok(KnownMesh {
            meshes: first..scene.meshes.len(),
            target_count,
            target_names: names.ok().flatten().unwrap_or_default(),
        })
    }

    /// Adds a primitive's surface to the scene, or returns false if the primitive has no positions.
    fn add_surface(
        &mut self,
        mesh: &schema::Mesh,
        primitive: &'d schema::Primitive,
        is_skinned: bool,
        scene: &mut SceneBuilder<'d>,
        job: &mut Job,
    ) -> Result<bool> {
        let data = self.data;
        if let Some(material) = primitive.material {
            unless_broken(
                data.root.materials.item(material, "materials"),
                "a mesh's material",
                job,
            )?;
        }
        let leading = variants::leading_material(data.root, primitive, self.look.variants.len());
        let mapping = leading.map_or(Mapping::PLAIN, |material| self.look.mappings[material]);
        let Some(vertices) = Vertices::new(data, primitive)? else { return Ok(false) };
        let mut surface =
            meshes::describe(data, primitive, &vertices, mapping, is_skinned, scene, job)?;
        scene.expect(&surface)?;
        let name = mesh.name.as_deref().unwrap_or_default();
        surfaces::repair(&mut surface, name, &mut self.marks, job)?;
        meshes::read_shapes(data, primitive, vertices.count(), &mut surface, job)?;
        memory::push(&mut scene.surfaces, surface)?;
        Ok(true)
    }

    /// Warns of meshes that no node shows. Those of other scenes count as shown, since the other scenes
    /// have a warning of their own.
    pub(super) fn warn_of_unused(self, tree: &Tree, job: &mut Job) -> Result<()> {
        let root = self.data.root;
        let mut is_used: Temporary<bool> = memory::zeroed(root.meshes.len())?.into();
        let of_any_scene = tree.nodes.iter().filter_map(|node| Some(node.mesh?.0));
        let of_this_scene = self.known.keys().map(|&(mesh, _)| mesh);
        for mesh in of_this_scene.chain(of_any_scene.filter(|_| root.scenes.len() > 1)) {
            if let Some(used) = is_used.get_mut(mesh) {
                *used = true;
            }
        }
        if let Some(first) = is_used.iter().position(|&used| !used) {
            let count = is_used.iter().filter(|&&used| !used).count();
            let cause =
                format!("no node shows {count} of the file's meshes, such as meshes[{first}]");
            job.warn(WarningKind::SkippedGeometry, Place::Whole, cause);
        }
        Ok(())
    }
}
