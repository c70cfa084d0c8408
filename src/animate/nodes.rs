//! A pose's nodes: where they are, and which are hidden.
//!
//! Clips move only the nodes that are joints. In a kept scene the pose also holds the matrix of every
//! node, and recomputes just the branches that have moved.

use super::Pose;
use super::copy::Pairing;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather};
use crate::model::{Bone, Model, Node, Property, Scene, Transform, Trs, Visibility, inverse};
use glam::Mat4;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone)]
pub(super) struct Nodes {
    pub(super) scene: Arc<Scene>,
    pub(super) visibility: Vec<Visibility>,
    /// By node: whether it, or one above it, hides its whole branch.
    is_branch_hidden: Vec<bool>,
    /// By node: whether the host has hidden it, and whether it has hidden that or one above it.
    is_hidden_by_host: Vec<bool>,
    is_branch_hidden_by_host: Vec<bool>,
    /// The rest is empty unless the scene is kept. By node: where the host has put it.
    moved: Vec<Option<Transform>>,
    worlds: Vec<Mat4>,
    /// By joint: the node that it is.
    of_joint: Vec<Option<usize>>,
}

impl Nodes {
    pub(super) fn new(model: &Model) -> Result<Self> {
        let all = model.nodes();
        let movable = if model.keeps_scene() { all } else { &[] };
        let mut of_joint =
            memory::filled(None, if movable.is_empty() { 0 } else { model.joints().len() })?;
        for (number, node) in movable.iter().enumerate() {
            if let Some(joint) = node.joint {
                of_joint[joint] = Some(number);
            }
        }
        let mut nodes = Self {
            scene: model.scene.clone(),
            visibility: all.iter().map(|node| node.visibility).gather()?,
            is_branch_hidden: memory::zeroed(all.len())?,
            is_hidden_by_host: memory::zeroed(all.len())?,
            is_branch_hidden_by_host: memory::zeroed(all.len())?,
            moved: memory::filled(None, movable.len())?,
            worlds: movable.iter().map(Node::world_matrix).gather()?,
            of_joint,
        };
        nodes.spread_hiding(0..all.len());
        Ok(nodes)
    }

    fn spread_hiding(&mut self, branch: Range<usize>) {
        for node in branch {
            let inherited =
                |marks: &[bool]| self.scene.nodes[node].parent.is_some_and(|parent| marks[parent]);
            self.is_branch_hidden[node] = self.visibility[node] == Visibility::HidesBranch
                || inherited(&self.is_branch_hidden);
            self.is_branch_hidden_by_host[node] =
                self.is_hidden_by_host[node] || inherited(&self.is_branch_hidden_by_host);
        }
    }

    /// `joints` has the matrix of each joint.
    fn place(&mut self, branch: Range<usize>, joints: &[Mat4]) {
        for number in branch {
            let node = &self.scene.nodes[number];
            let local = || match self.moved[number] {
                Some(local) => Trs::of_unit(local).matrix(),
                None => node.local_matrix(),
            };
            self.worlds[number] = match (node.joint, node.parent) {
                (Some(joint), _) => joints[joint],
                (None, Some(parent)) => self.worlds[parent] * local(),
                (None, None) => local(),
            };
        }
    }

    pub(super) fn place_all(&mut self, joints: &[Mat4]) {
        self.place(0..self.worlds.len(), joints);
    }

    /// Brings along all that hangs from those of these bones whose matrices have changed.
    pub(super) fn follow(&mut self, bones: &[Bone], joints: &[Mat4]) {
        if self.of_joint.is_empty() {
            return;
        }
        for bone in bones {
            let Some(node) = self.of_joint[bone.joint] else { continue };
            let matrix = joints[bone.joint];
            if std::mem::replace(&mut self.worlds[node], matrix) == matrix {
                continue;
            }
            let mut child = node + 1;
            while child < self.scene.branch(node).end {
                let branch = self.scene.branch(child);
                if self.scene.nodes[child].joint.is_none() {
                    self.place(branch.clone(), joints);
                }
                child = branch.end;
            }
        }
    }

    fn get(&self, node: usize) -> Result<&Node> {
        let all = &self.scene.nodes;
        all.get(node).ok_or_else(|| Error::out_of_range("node", node, all.len()))
    }
}

impl Pose {
    /// From a node's space to model space; column-major.
    pub fn node_matrix(&self, node: usize) -> Result<[f32; 16]> {
        self.nodes.get(node).map(|_| self.world_of(node).to_cols_array())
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
            .map(|own| Transform::from(own.attachments[attachment]));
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
        if !transform.is_finite() {
            return Err(Error::argument("a value is not finite"));
        }
        let (local, branch) = (Trs::from(transform), self.nodes.scene.branch(node));
        match joint {
            Some(joint) => {
                // What the host has only read and given back may be a clip's doing, and must not last.
                let now = std::mem::replace(&mut self.values.locals[joint], local);
                for property in Property::ALL {
                    let value = property.of(&local);
                    let is_normalized_again =
                        property == Property::Rotation && property.is_near(value, &now);
                    if value != property.of(&now) && !is_normalized_again {
                        property.set(&mut self.player.rest.locals[joint], value);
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

    /// Takes on what the host has moved and hidden in another pose. The matrices are left for later.
    pub(super) fn copy_nodes(&mut self, other: &Self, pairing: &Pairing) {
        let (ours, theirs) = (&mut self.nodes, &other.nodes);
        ours.moved.fill(None);
        ours.is_hidden_by_host.fill(false);
        for (visibility, node) in ours.visibility.iter_mut().zip(&ours.scene.nodes) {
            *visibility = node.visibility;
        }
        for (number, node) in theirs.scene.nodes.iter().enumerate() {
            let Some(own) = pairing.of(number) else { continue };
            ours.is_hidden_by_host[own] = theirs.is_hidden_by_host[number];
            if theirs.visibility[number] != node.visibility {
                ours.visibility[own] = theirs.visibility[number];
            }
            let moved = match node.joint {
                Some(joint) => Some(Transform::from(other.player.rest.locals[joint]))
                    .filter(|&rest| rest != other.player.skeleton.rest[joint].into()),
                None => theirs.moved.get(number).copied().flatten(),
            };
            match (moved.filter(|_| ours.scene.is_kept), ours.scene.nodes[own].joint) {
                (Some(local), Some(joint)) => self.player.rest.locals[joint] = Trs::of_unit(local),
                (Some(local), None) => ours.moved[own] = Some(local),
                (None, _) => {}
            }
        }
        ours.spread_hiding(0..ours.visibility.len());
    }

    /// Whether a node is hidden, by itself or by one above it.
    pub fn is_node_hidden(&self, node: usize) -> Result<bool> {
        self.nodes.get(node).map(|_| self.hides(node))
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
    pub fn camera_matrix(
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
                pose.check_owner(self.geometry.identity()).map(|()| pose.world_of(own.node))?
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
