//! A pose's nodes: where they are, and which are hidden.
//!
//! Clips move only the nodes that are joints. In a kept scene the pose also holds the matrix of every
//! node, and recomputes just the branches that have moved.

use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather};
use crate::model::{Bone, Model, Node, Scene, Transform, Trs, Visibility};
use glam::Mat4;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone)]
pub(super) struct Nodes {
    pub(super) scene: Arc<Scene>,
    pub(super) visibility: Vec<Visibility>,
    /// By node: whether it, or one above it, hides its whole branch.
    pub(super) is_branch_hidden: Vec<bool>,
    /// By node: whether the host has hidden it.
    pub(super) is_hidden_by_host: Vec<bool>,
    /// By node: whether the host has hidden it or one above it.
    pub(super) is_branch_hidden_by_host: Vec<bool>,
    /// By node: where the host has put it. This list and those below are empty unless the scene is
    /// kept.
    pub(super) moved: Vec<Option<Transform>>,
    pub(super) worlds: Vec<Mat4>,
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

    pub(super) fn spread_hiding(&mut self, branch: Range<usize>) {
        for node in branch {
            let inherited =
                |marks: &[bool]| self.scene.nodes[node].parent.is_some_and(|parent| marks[parent]);
            self.is_branch_hidden[node] = self.visibility[node] == Visibility::HidesBranch
                || inherited(&self.is_branch_hidden);
            self.is_branch_hidden_by_host[node] =
                self.is_hidden_by_host[node] || inherited(&self.is_branch_hidden_by_host);
        }
    }

    /// Recomputes the world matrices of a branch. `joints` has the matrix of each joint.
    pub(super) fn place(&mut self, branch: Range<usize>, joints: &[Mat4]) {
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

    pub(super) fn get(&self, node: usize) -> Result<&Node> {
        let all = &self.scene.nodes;
        all.get(node).ok_or_else(|| Error::out_of_range("node", node, all.len()))
    }
}
