//! The calls that read, move and hide a pose's nodes, and that look through a camera.

use super::Pose;
use super::pose::require_finite;
use crate::base::error::{Error, Result};
use crate::model::{Model, Node, Property, Transform, Trs, Visibility, inverse};
use glam::Mat4;

impl Pose {
    /// From a node's space to model space; column-major.
    pub fn node_matrix(&self, node: usize) -> Result<[f32; 16]> {
        self.nodes.get(node)?;
        Ok(self.world_of(node).to_cols_array())
    }

    pub(crate) fn world_of(&self, node: usize) -> Mat4 {
        if let Some(&world) = self.nodes.worlds.get(node) {
            return world;
        }
        let own = &self.nodes.scene.nodes[node];
        if let Some(attachment) = self.moved_attachment(own) {
            return self.attachments[attachment];
        }
        match self.nodes.scene.anchor(Some(node)) {
            (Some(&Node { joint: Some(joint), .. }), below) => self.matrices[joint] * below,
            _ => own.world_matrix(),
        }
    }

    /// The attachment that a node is, if a clip has taken that from its place.
    fn moved_attachment(&self, node: &Node) -> Option<usize> {
        let attachment = node.attachment? as usize;
        let [now, rest] = [&self.values, &self.player.rest]
            .map(|values| Transform::from(values.attachments[attachment]));
        (now != rest).then_some(attachment)
    }

    /// A node's transform relative to its parent.
    pub fn node_transform(&self, node: usize) -> Result<Transform> {
        let own = self.nodes.get(node)?;
        if let Some(joint) = own.joint {
            return Ok(self.nodes.scene.unfolding(node).around(&self.values.locals[joint]).into());
        }
        let animated = self.moved_attachment(own).and_then(|attachment| {
            let above = own.parent.map_or(Mat4::IDENTITY, |parent| self.world_of(parent));
            Trs::from_matrix(&(inverse(above)? * self.attachments[attachment]))
        });
        let moved = self.nodes.moved.get(node).copied().flatten();
        Ok(moved.or(animated.map(Into::into)).unwrap_or(own.local))
    }

    /// Moves a node of a kept scene, and all below it follow. It stays there, except in the
    /// properties that a playing clip drives. The cost is that of the node's branch.
    pub fn set_node_transform(&mut self, node: usize, transform: Transform) -> Result<()> {
        let joint = self.nodes.get(node)?.joint;
        if !self.nodes.scene.is_kept {
            let cause = "the nodes of a flattened model cannot move; load it with its scene kept";
            return Err(Error::argument(cause));
        }
        require_finite(transform.is_finite())?;
        let (local, branch) = (Trs::from(transform), self.nodes.scene.branch(node));
        match joint {
            Some(joint) => {
                // What the host has only read and given back may be a clip's doing, and must not last.
                let now = std::mem::replace(&mut self.values.locals[joint], local);
                let in_file = &self.player.skeleton.rest[joint];
                let is_moved_back = Property::ALL
                    .iter()
                    .all(|property| property.is_near(property.of(&local), in_file));
                for property in Property::ALL {
                    let value = property.of(&local);
                    let is_normalized_again =
                        property == Property::Rotation && property.is_near(value, &now);
                    if is_moved_back || (value != property.of(&now) && !is_normalized_again) {
                        property.set(&mut self.player.rest.locals[joint], value);
                        // A fade that holds a pose would otherwise bring the old value back.
                        property.set(&mut self.frozen.locals[joint], value);
                    }
                }
                self.compose_branch(joint);
            }
            None => {
                self.nodes.moved[node] = Some(local.into());
                self.nodes.place(branch, &self.matrices);
            }
        }
        Ok(())
    }

    /// Whether a node is hidden, by itself or by one above it.
    pub fn is_node_hidden(&self, node: usize) -> Result<bool> {
        self.nodes.get(node)?;
        Ok(self.hides(node))
    }

    pub(crate) fn hides(&self, node: usize) -> bool {
        self.nodes.is_branch_hidden[node] || self.nodes.visibility[node] == Visibility::HidesItself
    }

    pub(crate) fn is_hidden_by_host(&self, node: usize) -> bool {
        self.nodes.is_branch_hidden_by_host[node]
    }

    /// Hides a node with all below it, or takes that back. It starts as the file has it. A node that
    /// is shown again stays hidden while one above it is.
    pub fn set_node_hidden(&mut self, node: usize, hidden: bool) -> Result<()> {
        self.nodes.get(node)?;
        self.nodes.visibility[node] =
            if hidden { Visibility::HidesBranch } else { Visibility::Inherited };
        self.nodes.is_hidden_by_host[node] = hidden;
        self.nodes.spread_hiding(self.nodes.scene.branch(node));
        Ok(())
    }
}

impl Model {
    /// The column-major matrix from model space to clip space that looks through a camera, where a
    /// pose or else the file puts it. `aspect` is the picture's width over its height.
    pub fn view_projection(
        &self,
        camera: usize,
        pose: Option<&Pose>,
        aspect: f32,
    ) -> Result<[f32; 16]> {
        let all = self.cameras();
        let own =
            all.get(camera).ok_or_else(|| Error::out_of_range("camera", camera, all.len()))?;
        let world = match pose {
            Some(pose) => {
                pose.check_owner(self.geometry.identity())?;
                pose.world_of(own.node)
            }
            None => self.nodes()[own.node].world_matrix(),
        };
        let matrix = own.view_projection(&world, aspect, self.is_left_handed());
        if aspect <= 0.0 || !matrix.is_finite() {
            return Err(Error::argument("`aspect` must be positive, and the camera's scale not 0"));
        }
        Ok(matrix.to_cols_array())
    }
}
