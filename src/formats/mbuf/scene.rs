//! Converts between the SCEN chunk and a model's nodes, cameras, lights and extras.

use super::records::Record;
use super::v1;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather};
use crate::model::{Extras, Mesh, Model, Node, Scene, Trs};
use glam::Affine3A;
use std::collections::HashMap;
use std::sync::Arc;

/// The SCEN chunk for a model, or `None` if the model needs none.
pub(super) fn describe(model: &Model) -> Option<v1::SceneChunk> {
    let (scene, mut texts, mut places) = (&*model.scene, Vec::new(), HashMap::new());
    let mut place = |extras: &Option<Extras>| {
        let text = extras.as_ref()?.as_str();
        Some(*places.entry(text.as_ptr()).or_insert_with(|| {
            texts.push(text.to_owned());
            texts.len() as u32 - 1
        }))
    };
    let notes = |mesh: &Mesh| v1::MeshNotes {
        hidden: mesh.hidden,
        in_node_space: mesh.in_node_space,
        extras: place(&mesh.extras),
    };
    let meshes: Vec<_> = model.meshes().iter().map(notes).collect();
    let material_extras =
        model.materials().iter().map(|material| place(&material.extras)).collect();
    let has_content = !scene.nodes.is_empty()
        || scene.extras.is_some()
        || !texts.is_empty()
        || meshes.iter().any(|mesh| mesh.hidden);
    has_content.then(|| v1::SceneChunk {
        is_kept: scene.is_kept,
        name: scene.names.get(scene.number).cloned(),
        extras: Record::of(&scene.extras),
        nodes: Record::of(&scene.nodes),
        cameras: Record::of(&scene.cameras),
        lights: Record::of(&scene.lights),
        texts,
        meshes,
        material_extras,
    })
}

/// Applies a SCEN chunk to a model that already has its meshes and materials.
pub(super) fn apply(chunk: v1::SceneChunk, model: &mut Model) -> Result<()> {
    let (meshes, materials) = (&mut model.geometry.meshes, &mut model.look.materials);
    if (chunk.meshes.len(), chunk.material_extras.len()) != (meshes.len(), materials.len()) {
        return Err(Error::malformed("the number of meshes or materials is not the model's"));
    }
    let texts: Vec<Extras> = chunk.texts.to_live()?;
    let extras = |place: Option<u32>| {
        let found = |place: u32| texts.get(place as usize).cloned();
        let missing = || Error::malformed("the place of a text is out of range");
        place.map(|place| found(place).ok_or_else(missing)).transpose()
    };
    for (mesh, notes) in meshes.iter_mut().zip(chunk.meshes) {
        (mesh.hidden, mesh.in_node_space) = (notes.hidden, notes.in_node_space);
        mesh.extras = extras(notes.extras)?;
    }
    for (material, place) in materials.iter_mut().zip(chunk.material_extras) {
        material.extras = extras(place)?;
    }
    let mut scene = Scene {
        is_kept: chunk.is_kept,
        names: chunk.name.into_iter().collect(),
        extras: chunk.extras.to_live()?,
        nodes: chunk.nodes.to_live()?,
        cameras: chunk.cameras.to_live()?,
        lights: chunk.lights.to_live()?,
        ..Scene::default()
    };
    scene.check_indices(meshes.len()).map_err(Error::malformed)?;
    scene.settle(meshes)?;
    model.scene = Arc::new(scene);
    Ok(())
}

impl Record<Node> for v1::Node {
    fn of(live: &Node) -> Self {
        Self {
            name: live.name.clone(),
            parent: Record::of(&live.parent),
            local: Record::of(&live.local),
            sheared: live
                .sheared
                .as_ref()
                .map(|matrix| Affine3A::from_mat4(**matrix).to_cols_array()),
            visibility: Record::of(&live.visibility),
            meshes: live.meshes.iter().map(Record::of).collect(),
            joint: Record::of(&live.joint),
            attachment: live.attachment,
            extras: Record::of(&live.extras),
        }
    }

    fn to_live(self) -> Result<Node> {
        let local: Trs = self.local.to_live()?;
        let meshes = self.meshes.into_iter().map(|mesh| mesh as usize).gather()?;
        memory::require_room(size_of_val(&meshes[..]))?;
        Ok(Node {
            sheared: self
                .sheared
                .map(|columns| Box::new(Affine3A::from_cols_array(&columns).into())),
            visibility: self.visibility.to_live()?,
            meshes: meshes.into(),
            joint: self.joint.to_live()?,
            attachment: self.attachment,
            extras: self.extras.to_live()?,
            ..Node::new(self.name, self.parent.to_live()?, local.into())
        })
    }
}
