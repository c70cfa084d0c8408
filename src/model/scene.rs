//! The tree of nodes, and what each node shows and carries.

use super::camera::{Camera, Light};
use super::extras::Extras;
use super::mesh::Mesh;
use super::transform::{Transform, Trs, inverse};
use crate::base::error::{Error, Result, quoted};
use crate::base::memory;
use glam::{Affine3A, Mat4};
use std::ops::Range;
use std::sync::Arc;

/// A node's own part in hiding.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Visibility {
    /// It is shown unless a node above hides it.
    #[default]
    Inherited,
    /// It hides itself and all below it.
    HidesBranch,
    /// It hides itself and not its children, as FBX allows.
    HidesItself,
}

/// One node of the scene. It comes after its parent, and all nodes below it follow it directly.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// Its name, which may be empty or repeat.
    pub name: String,
    /// Its parent.
    pub parent: Option<usize>,
    /// The number of nodes below it.
    pub descendants: usize,
    /// Its transform relative to its parent, without any shear.
    pub local: Transform,
    /// From its space to model space; column-major.
    pub world: [f32; 16],
    /// The meshes that it shows.
    pub(crate) meshes: Arc<[usize]>,
    /// Whether the file hides it, or a node above it.
    pub hidden: bool,
    /// The camera that it carries.
    pub camera: Option<usize>,
    /// The light that it carries.
    pub light: Option<usize>,
    /// The joint that it is, if it is a bone or clips move it.
    pub joint: Option<usize>,
    /// Its custom properties.
    pub extras: Option<Extras>,
    pub(crate) visibility: Visibility,
    /// The attachment that it is, which clips may move. A kept scene has none.
    pub(crate) attachment: Option<u32>,
    /// Its matrix relative to its parent, if `local` cannot stand for that.
    pub(crate) sheared: Option<Box<Mat4>>,
}

impl Node {
    /// The meshes that it shows, in ascending order.
    pub fn meshes(&self) -> &[usize] {
        &self.meshes
    }

    /// Makes a node. [`Scene::settle`] fills in the fields that follow from the rest of the scene.
    pub(crate) fn new(name: String, parent: Option<usize>, local: Transform) -> Self {
        Self {
            name,
            parent,
            descendants: 0,
            local,
            world: [0.0; 16],
            meshes: Arc::default(),
            hidden: false,
            camera: None,
            light: None,
            joint: None,
            extras: None,
            visibility: Visibility::Inherited,
            attachment: None,
            sheared: None,
        }
    }

    pub(crate) fn local_matrix(&self) -> Mat4 {
        self.sheared.as_deref().copied().unwrap_or_else(|| Trs::of_unit(self.local).matrix())
    }

    pub(crate) fn world_matrix(&self) -> Mat4 {
        Mat4::from_cols_array(&self.world)
    }
}

/// A model's nodes, cameras and lights. It is empty in a format that has no nodes.
#[derive(Clone, Default)]
pub(crate) struct Scene {
    pub(crate) nodes: Vec<Node>,
    pub(crate) cameras: Vec<Camera>,
    pub(crate) lights: Vec<Light>,
    pub(crate) extras: Option<Extras>,
    /// The names of all the file's scenes, and the place of this one among them.
    pub(crate) names: Vec<String>,
    pub(crate) number: usize,
    /// Rigid meshes are stored once, in their own space. Every node above a joint is a joint too.
    pub(crate) is_kept: bool,
    /// The nodes that show each mesh, mesh after mesh, and where each mesh's list ends.
    pub(crate) showing_nodes: Vec<u32>,
    pub(crate) showing_ends: Vec<usize>,
}

/// How a message names a node.
pub(crate) fn node_label(number: usize, name: &str) -> String {
    if name.is_empty() {
        format!("nodes[{number}]")
    } else {
        format!("nodes[{number}] {}", quoted(name))
    }
}

impl Scene {
    /// A node and all below it.
    pub(crate) fn branch(&self, node: usize) -> Range<usize> {
        node..node + 1 + self.nodes[node].descendants
    }

    /// The node that shows each copy of a mesh. In a model without nodes, the one copy has none.
    pub(crate) fn copies(&self, mesh: usize) -> impl Iterator<Item = Option<usize>> + Clone {
        let start = |mesh: usize| mesh.checked_sub(1).map_or(0, |before| self.showing_ends[before]);
        let nodes = match self.showing_ends.get(mesh) {
            Some(&end) => &self.showing_nodes[start(mesh)..end],
            None => &[],
        };
        nodes.iter().map(|&node| Some(node as usize)).chain(nodes.is_empty().then_some(None))
    }

    /// The nearest node at or above `node` that is a joint, and the matrix from `node`'s space to
    /// that one's. Without such a node, the matrix leads to model space.
    pub(crate) fn anchor(&self, mut node: Option<usize>) -> (Option<&Node>, Mat4) {
        let mut matrix = Mat4::IDENTITY;
        while let Some(own) = node.map(|node| &self.nodes[node]) {
            if own.joint.is_some() {
                return (Some(own), matrix);
            }
            (node, matrix) = (own.parent, own.local_matrix() * matrix);
        }
        (None, matrix)
    }

    /// What turns the transform of a node's joint into the node's own. Flattening has folded the
    /// still nodes above a joint into it, and all of those scale evenly.
    pub(crate) fn unfolding(&self, node: usize) -> Trs {
        let (_, between) = self.anchor(self.nodes[node].parent);
        inverse(between).and_then(|back| Trs::from_matrix(&back)).unwrap_or(Trs::IDENTITY)
    }

    /// Follows the model into another space; see [`Trs::in_space`].
    pub(crate) fn change_space(&mut self, change: &Affine3A, meshes: &mut [Mesh]) -> Result<()> {
        let (axes, whole) = (Mat4::from_mat3a(change.matrix3), Mat4::from(*change));
        for node in &mut self.nodes {
            let is_root = node.parent.is_none();
            node.local = Trs::of_unit(node.local).in_space(change, is_root).into();
            if let Some(matrix) = &mut node.sheared {
                **matrix = if is_root { whole } else { axes } * **matrix * axes.inverse();
            }
        }
        self.cameras.iter_mut().for_each(|camera| camera.change_space(&change.matrix3));
        self.lights.iter_mut().for_each(|light| light.change_space(&change.matrix3));
        self.settle(meshes)
    }

    /// Works out all that follows from the nodes' own fields, and marks the meshes that only hidden
    /// nodes show. Every index must be in range, and each parent before its children.
    pub(crate) fn settle(&mut self, meshes: &mut [Mesh]) -> Result<()> {
        let mut hides_branch: memory::Temporary<bool> = memory::zeroed(self.nodes.len())?.into();
        for number in 0..self.nodes.len() {
            let (before, [node, ..]) = self.nodes.split_at_mut(number) else { break };
            let world = match node.parent {
                Some(parent) => before[parent].world_matrix() * node.local_matrix(),
                None => node.local_matrix(),
            };
            if !world.is_finite() {
                let label = node_label(number, &node.name);
                return Err(Error::too_large(format!("{label} lies beyond the range of a float")));
            }
            hides_branch[number] = node.visibility == Visibility::HidesBranch
                || node.parent.is_some_and(|parent| hides_branch[parent]);
            node.hidden = hides_branch[number] || node.visibility == Visibility::HidesItself;
            (node.world, node.descendants) = (world.to_cols_array(), 0);
        }
        for number in (0..self.nodes.len()).rev() {
            if let Node { parent: Some(parent), descendants, .. } = self.nodes[number] {
                self.nodes[parent].descendants += 1 + descendants;
            }
        }
        for (number, camera) in self.cameras.iter().enumerate() {
            self.nodes[camera.node].camera = Some(number);
        }
        for (number, light) in self.lights.iter().enumerate() {
            self.nodes[light.node].light = Some(number);
        }
        if !self.nodes.is_empty() {
            self.list_showing_nodes(meshes.len())?;
            for (number, mesh) in meshes.iter_mut().enumerate() {
                let is_hidden =
                    |node: Option<usize>| node.is_some_and(|node| self.nodes[node].hidden);
                mesh.hidden = self.copies(number).all(is_hidden);
            }
        }
        Ok(())
    }

    fn list_showing_nodes(&mut self, mesh_count: usize) -> Result<()> {
        // By mesh: at first the number of its nodes, and later the place for its next node.
        let mut next: Vec<usize> = memory::zeroed(mesh_count)?;
        for &mesh in self.nodes.iter().flat_map(|node| &*node.meshes) {
            next[mesh] += 1;
        }
        let mut total = 0;
        for place in &mut next {
            let count = *place;
            *place = total;
            total += count;
        }
        self.showing_nodes = memory::zeroed(total)?;
        for (number, node) in (0..).zip(&self.nodes) {
            for &mesh in &*node.meshes {
                self.showing_nodes[next[mesh]] = number;
                next[mesh] += 1;
            }
        }
        self.showing_ends = next;
        Ok(())
    }
}
