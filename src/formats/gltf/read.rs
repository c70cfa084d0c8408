//! Reads a document into a scene, and that into a model.

use super::cameras::Definitions;
use super::container::Container;
use super::cursor::Lapses;
use super::data::Data;
use super::json::List;
use super::materials::Materials;
use super::nodes::{self, Tree};
use super::placing::MeshReader;
use super::schema::{ASSET_EXTRAS, DOCUMENT_EXTRAS, Node, Root};
use super::{clips, document, extras, materials, skins};
use crate::assemble::SceneBuilder;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Temporary};
use crate::formats::job::{FileData, Job};
use crate::formats::{scenes, textures};
use crate::model::{Conventions, Format, Model};

pub(in crate::formats) fn read(file: FileData, job: &mut Job) -> Result<Model> {
    let (container, lapses) = (Container::open(file.bytes, job)?, Lapses::default());
    let mut root = document::parse(&container, &lapses, job)?;
    // A game level's nodes take much memory, so they are moved out, for `read_scene` to free.
    let file_nodes = std::mem::take(&mut root.nodes);
    let data = Data::load(&root, container.binary, job)?;
    let look = materials::read(&data, file, job)?;
    let scene = read_scene(&data, file_nodes, &look, job)?;
    data.buffers.check_presence()?;
    document::warn_of_lapses(&lapses, job);
    extras::warn_of_others(&root, job);

    let mut model = scenes::finish(scene, Format::Gltf, job)?;
    (model.look.materials, model.look.variants) = (look.materials, look.variants);
    model.look.conventions = Conventions::GLTF;
    model.origin.meters_per_unit = Some(1.0);
    model.origin.metadata = metadata(&root, job)?;
    textures::attach(&mut model, &look.requests, job)?;
    Ok(model)
}

fn read_scene<'d>(
    data: &'d Data<'d>,
    file_nodes: List<Node>,
    look: &Materials,
    job: &mut Job,
) -> Result<SceneBuilder<'d>> {
    let (root, mut scene) = (data.root, SceneBuilder::default());
    scene.scene.is_kept = job.options.keep_scene;
    let tree = Tree::walk(file_nodes, nodes::choose_scene(root, &mut scene.scene, job)?)?;
    scene.nodes = tree.read_nodes(job)?;
    scene.skins = skins::read(data, &tree, &scene.nodes, job)?;

    let (mut meshes, carried) = (MeshReader::new(data, look), Definitions::new(root, job)?);
    let mut targets = Temporary::from(memory::filled(0..0, tree.nodes.len())?);
    for (number, &source) in tree.order.iter().enumerate() {
        if !tree.is_shown[source] {
            continue;
        }
        let node = &tree.nodes[source];
        let in_node = |error: Error| error.within(nodes::label(&tree.nodes, source));
        carried.add(node, number, &mut scene.scene, job).map_err(in_node)?;
        if let Some(mesh) = node.mesh {
            job.report_progress(Job::GEOMETRY_SHARE * number as f32 / tree.order.len() as f32)?;
            targets[source] = meshes.place(&tree, source, mesh, &mut scene, job)?;
        }
    }
    meshes.warn_of_unused(&tree, job)?;
    tree.warn_of_unused(root, carried.camera_count(), job);

    let fixed_nodes = (!scene.scene.is_kept).then_some(&mut scene.nodes[..]);
    let mut clips = clips::Reader::new(data, &tree, &targets, fixed_nodes)?;
    for (number, animation) in root.animations.iter().enumerate() {
        memory::push(&mut scene.clips, clips.read(number, animation, job)?)?;
    }
    Ok(scene)
}

fn metadata(root: &Root, job: &mut Job) -> Result<Vec<(String, String)>> {
    let mut notes = Vec::new();
    for key in ["copyright", "generator"] {
        let value = document::unless_broken(root.asset.text(key), "a part of the asset", job)?;
        if let Some(value) = value.flatten() {
            notes.push((key.into(), memory::text(&value)?));
        }
    }
    for (key, raw) in
        [(ASSET_EXTRAS, root.asset.get("extras").copied()), (DOCUMENT_EXTRAS, root.extras)]
    {
        if let Some(json) = extras::read(raw, || "the document".into(), job)? {
            notes.push((key.into(), memory::text(json.as_str())?));
        }
    }
    Ok(notes)
}
