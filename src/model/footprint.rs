//! Estimates of a model's size, for steps that cannot report a lack of memory and so ask first.

use super::{Model, Motion, Trs};
use crate::base::error::Result;
use crate::base::memory;

impl Model {
    /// A copy that shares the model's buffers, if there is memory for its lists.
    pub(crate) fn try_clone(&self) -> Result<Self> {
        memory::require_room(self.list_bytes()).map(|()| self.clone())
    }

    /// About how many bytes the whole model holds.
    pub(crate) fn held_bytes(&self) -> usize {
        let images: usize = self.images().iter().map(|image| image.data.len()).sum();
        let buffers = self.vertex_bytes().len() + self.index_bytes().len();
        buffers + images + self.list_bytes() + self.motion_bytes()
    }

    /// About how many bytes a copy of the model's lists takes: meshes, materials, joints and all
    /// else that has a name.
    pub(crate) fn list_bytes(&self) -> usize {
        const ITEM: usize = 256;
        let meshes = self.geometry.meshes.iter().map(|mesh| mesh.name.len() + mesh.object.len());
        let textures = self.look.materials.iter().flat_map(|material| &material.textures);
        let names = meshes
            .chain(self.look.materials.iter().map(|material| material.name.len() + ITEM))
            .chain(textures.map(|texture| texture.path.len()))
            .chain(self.joints().iter().map(|joint| joint.name.len() + ITEM))
            .chain(self.attachments().iter().map(|attachment| attachment.name.len()))
            .chain(
                self.morph_targets().iter().map(|target| target.name.len() + target.object.len()),
            )
            .chain(self.nodes().iter().map(|node| node.name.len()))
            .chain(self.cameras().iter().map(|camera| camera.name.len()))
            .chain(self.lights().iter().map(|light| light.name.len()))
            .chain(self.rig.animations.iter().map(|clip| clip.name.len()))
            .chain(self.origin.metadata.iter().map(|(key, value)| key.len() + value.len()));
        names.map(|bytes| bytes + ITEM).sum::<usize>() + size_of_val(&self.scene.showing_nodes[..])
    }

    /// The bytes of the model's vertices and indices as floats and 32-bit numbers.
    pub(crate) fn geometry_bytes(&self) -> usize {
        16 * self.layout().attributes.len() * self.vertex_count() + 4 * self.corner_count()
    }

    /// About how many bytes the model's keys, its shapes and its other lists by vertex take.
    pub(crate) fn motion_bytes(&self) -> usize {
        let keys = self.rig.animations.iter().map(|clip| match &clip.motion {
            Motion::Rows { keys, .. } => clip.frames * keys.row_length * size_of::<Trs>(),
            Motion::Packed(packed) => packed.joints.0.bytes().len() + packed.others.bytes(),
        });
        keys.sum::<usize>()
            + size_of_val(&self.morphs().offsets[..])
            + size_of_val(&self.vertices().file_vertices[..])
            + 128 * self.vertices().long_influences.len()
    }
}
