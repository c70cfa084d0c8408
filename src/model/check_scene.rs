//! The invariants of a model's scene. They are part of the one checker.

use super::camera::{Camera, Light};
use super::check::require;
use super::scene::{Scene, node_label};
use super::whole::Model;
use crate::base::error::{Error, Result};

impl Scene {
    /// Checks the order and the indices that [`Scene::settle`] relies on.
    pub(crate) fn check_indices(&self, mesh_count: usize) -> Result<(), String> {
        // The nodes from a root down to the last one, any of which may be the next one's parent.
        let mut path = Vec::new();
        for (number, node) in self.nodes.iter().enumerate() {
            while path.pop_if(|last| Some(*last) != node.parent).is_some() {}
            let is_sound = path.last() == node.parent.as_ref()
                && node.meshes.is_sorted_by(|a, b| a < b)
                && node.meshes.iter().all(|&mesh| mesh < mesh_count);
            require(is_sound, || {
                format!(
                    "the parent or a mesh of {} is out of order",
                    node_label(number, &node.name)
                )
            })?;
            path.push(number);
        }
        let (cameras, lights) = (&self.cameras, &self.lights);
        let is_sound = cameras.is_sorted_by(|a, b| a.node < b.node)
            && lights.is_sorted_by(|a, b| a.node < b.node)
            && cameras.last().is_none_or(|camera| camera.node < self.nodes.len())
            && lights.last().is_none_or(|light| light.node < self.nodes.len());
        require(is_sound, || "a camera or a light is on an unknown node".into())
    }
}

impl Model {
    pub(super) fn check_scene(&self) -> Result<(), String> {
        self.scene.check_indices(self.meshes().len())?;
        self.check_node_joints()?;
        for (number, mesh) in self.meshes().iter().enumerate() {
            let mut copies = self.scene.copies(number);
            let has_node = copies.next().flatten().is_some();
            let is_sound = has_node != self.nodes().is_empty()
                && (!mesh.in_node_space || self.scene.is_kept && has_node)
                && (mesh.in_node_space || copies.next().is_none());
            require(is_sound, || format!("mesh {number} is shown by the wrong number of nodes"))?;
        }
        Ok(())
    }

    /// The joints' tree must be that of the nodes, without the nodes that are no joints.
    fn check_node_joints(&self) -> Result<(), String> {
        let (nodes, joints, is_kept) = (self.nodes(), self.joints(), self.scene.is_kept);
        if nodes.is_empty() {
            return Ok(());
        }
        let mut is_taken = vec![false; joints.len()];
        // By node: its own joint, or the nearest above it.
        let mut nearest: Vec<Option<u16>> = Vec::new();
        for (number, node) in nodes.iter().enumerate() {
            let above = node.parent.and_then(|parent| nearest[parent]).map(usize::from);
            let fits = |joint: usize| {
                joints.get(joint).is_some_and(|own| own.parent == above)
                    && !std::mem::replace(&mut is_taken[joint], true)
                    && (!is_kept || node.parent.is_none_or(|parent| nodes[parent].joint.is_some()))
            };
            let is_attachment = |own: u32| {
                !is_kept && node.joint.is_none() && (own as usize) < self.attachments().len()
            };
            require(
                node.joint.is_none_or(fits) && node.attachment.is_none_or(is_attachment),
                || format!("{} does not fit the skeleton", node_label(number, &node.name)),
            )?;
            nearest.push(node.joint.or(above).map(|joint| joint as u16));
        }
        require(self.skeleton().stretched.is_empty(), || "a scene has a stretched joint".into())
    }

    /// Checks the range of cameras, lights and placed meshes. Numbers that are finite in a file can
    /// overflow when they are combined or converted.
    pub(crate) fn check_scene_range(&self) -> Result<()> {
        if !self.cameras().iter().all(Camera::is_sound)
            || !self.lights().iter().all(Light::is_sound)
        {
            return Err(Error::too_large("a value of a camera or a light is out of range"));
        }
        if !self.scene.is_kept {
            return Ok(());
        }
        for (number, node) in self.nodes().iter().enumerate() {
            let meshes = node.meshes.iter().map(|&mesh| &self.meshes()[mesh]);
            let mut own = meshes.filter(|mesh| mesh.in_node_space);
            if own.any(|mesh| !mesh.bounds.moved(&node.world_matrix()).is_finite()) {
                let label = node_label(number, &node.name);
                let cause = format!("{label} moves its mesh beyond the range of a float");
                return Err(Error::too_large(cause));
            }
        }
        Ok(())
    }
}
