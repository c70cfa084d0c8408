//! Reads a document into a scene, and that into a model.

use super::data::Data;
use super::json::{List, Object, Text};
use super::materials::{self, Mapping};
use super::nodes::Tree;
use super::schema::{self, Root};
use super::{clips, document, meshes};
use crate::assemble::{Marks, Placement, Scene};
use crate::base::error::{Place, Result};
use crate::base::memory::{self, Temporary};
use crate::base::warning::WarningKind;
use crate::formats::job::{FileData, Job};
use crate::formats::{flatten, textures};
use crate::model::{Format, Mesh, Model, MorphTarget};
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

pub(in crate::formats) fn read(file: FileData, job: &mut Job) -> Result<Model> {
    let (root, binary) = document::parse(file.bytes, job)?;
    let data = Data::load(&root, binary, job)?;
    let look = materials::read(&data, file, job)?;
    let tree = Tree::walk(&root)?;
    let mut scene = Scene::default();
    scene.nodes = tree.read_nodes(&root)?;
    for (number, skin) in root.skins.iter().enumerate() {
        let joints = tree
            .read_skin(&data, skin)
            .map_err(|error| error.within(format!("skins[{number}]")))?;
        memory::push(&mut scene.skins, joints)?;
    }

    let mut meshes = MeshReader {
        data: &data,
        mappings: &look.mappings,
        known: HashMap::default(),
        marks: Marks::default(),
    };
    let mut targets = Temporary::from(memory::filled(0..0, root.nodes.len())?);
    for (number, &source) in tree.order.iter().enumerate() {
        if tree.is_shown[source] && root.nodes[source].mesh.is_some() {
            job.report_progress(Job::GEOMETRY_SHARE * number as f32 / tree.order.len() as f32)?;
            targets[source] = meshes.place(&root.nodes[source], number, &mut scene, job)?;
        }
    }
    drop(meshes);
    if !root.nodes.iter().any(|node| node.mesh.is_some()) && !root.meshes.is_empty() {
        job.warn(WarningKind::SkippedGeometry, Place::Whole, "no node shows the file's meshes");
    }
    let mut clips = clips::Reader::new(&data, &tree, &targets)?;
    for (number, animation) in root.animations.iter().enumerate() {
        let clip = clips
            .read(animation, job)
            .map_err(|error| error.within(format!("animations[{number}]")))?;
        memory::push(&mut scene.clips, clip)?;
    }

    let mut model = flatten::flatten(scene, Format::Gltf, job)?;
    model.look.materials = look.materials;
    model.origin.meters_per_unit = Some(1.0);
    model.origin.metadata = metadata(&root)?;
    textures::attach(&mut model, &look.requests, job)?;
    Ok(model)
}

fn metadata(root: &Root) -> Result<Vec<(String, String)>> {
    let mut notes = Vec::new();
    for key in ["copyright", "generator"] {
        if let Some(value) = root.asset.text(key).map_err(|error| error.within("asset"))? {
            notes.push((key.into(), memory::text(&value)?));
        }
    }
    Ok(notes)
}

/// What all nodes that show a mesh share.
struct KnownMesh<'d> {
    /// The scene's surface for each primitive that has one, with its material.
    surfaces: Vec<(usize, Option<usize>)>,
    target_count: usize,
    target_names: List<Text<'d>>,
}

struct MeshReader<'d, 'm> {
    data: &'d Data<'d>,
    mappings: &'m [Mapping],
    /// By the mesh's number, and whether its influences count.
    known: HashMap<(usize, bool), Rc<KnownMesh<'d>>, foldhash::fast::RandomState>,
    marks: Marks,
}

impl<'d> MeshReader<'d, '_> {
    /// Places the mesh of the scene's node `number`, and returns the node's morph targets.
    fn place(
        &mut self,
        node: &schema::Node,
        number: usize,
        scene: &mut Scene<'d>,
        job: &mut Job,
    ) -> Result<Range<usize>> {
        let root = self.data.root;
        let index = node.mesh.unwrap_or_default();
        let mesh = root.meshes.item(index, "meshes")?;
        if let Some(skin) = node.skin {
            root.skins.item(skin, "skins")?;
        }
        let key = (index.0, node.skin.is_some());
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
            memory::push(
                &mut scene.targets,
                MorphTarget { name, object: memory::text(object)?, weight },
            )?;
        }
        for &(surface, material) in &known.surfaces {
            let shown = &scene.surfaces[surface];
            let mesh = Mesh {
                name: memory::text(mesh.name.as_deref().unwrap_or(object))?,
                object: memory::text(object)?,
                material,
                ..Mesh::new(shown.primitive, 0..0)
            };
            let skin = node.skin.filter(|_| !shown.influences.is_none()).map(|skin| skin.0);
            scene.place(Placement { surface, node: number, skin, first_target, mesh })?;
        }
        Ok(first_target..scene.targets.len())
    }

    fn describe(
        &mut self,
        (index, is_skinned): (usize, bool),
        scene: &mut Scene<'d>,
        job: &mut Job,
    ) -> Result<KnownMesh<'d>> {
        let (data, mesh) = (self.data, &self.data.root.meshes[index]);
        let mut surfaces = Vec::new();
        for (number, primitive) in mesh.primitives.iter().enumerate() {
            let place = || format!("meshes[{index}].primitives[{number}]");
            let mut read = || {
                let mapping = match primitive.material {
                    Some(material) => data
                        .root
                        .materials
                        .item(material, "materials")
                        .map(|_| self.mappings[material.0])?,
                    None => Mapping::PLAIN,
                };
                let Some(mut surface) =
                    meshes::describe(data, primitive, mapping, is_skinned, job)?
                else {
                    return Ok(None);
                };
                scene.expect(&surface)?;
                let name = mesh.name.as_deref().unwrap_or_default();
                flatten::repair(&mut surface, name, &mut self.marks, job)?;
                meshes::read_shapes(data, primitive, &mut surface).map(|()| Some(surface))
            };
            match read().map_err(|error| error.within(place()))? {
                Some(surface) => {
                    memory::push(
                        &mut surfaces,
                        (scene.surfaces.len(), primitive.material.map(|material| material.0)),
                    )?;
                    memory::push(&mut scene.surfaces, surface)?;
                }
                None => {
                    let cause = format!("{} has no positions and is skipped", place());
                    job.warn(WarningKind::SkippedGeometry, Place::Whole, cause);
                }
            }
        }
        let targets = mesh.primitives.iter().filter_map(|primitive| primitive.targets.as_deref());
        let target_count = targets.map(<[_]>::len).max().unwrap_or(0);
        let names = if target_count > 0 {
            Object::of_extras(mesh.extras).field("targetNames")
        } else {
            Ok(None)
        };
        Ok(KnownMesh {
            surfaces,
            target_count,
            target_names: names.ok().flatten().unwrap_or_default(),
        })
    }
}
