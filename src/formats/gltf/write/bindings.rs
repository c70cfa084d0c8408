//! Decides how each mesh gets to its place in the file.
//!
//! Flattening has moved the vertices of a rigid mesh to model space, and bound them to a joint if
//! they move. That is undone here, so that each mesh hangs from its own node again.

use crate::base::error::Result;
use crate::base::memory;
use crate::model::{Mesh, Model, Motion, Node, are_alike, inverse, is_mirror};
use glam::Mat4;

#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub(super) is_skinned: bool,
    /// Whether the mesh hangs from its node. Otherwise it gets a root of its own.
    pub(super) is_on_node: bool,
    /// The matrix that takes the mesh's vertices back to the space of its node, if they need one.
    pub(super) to_node: Option<Mat4>,
}

pub(super) struct Bindings {
    pub(super) of_meshes: Vec<Binding>,
    /// By joint: whether the skin must have it, for vertices or because it is a bone.
    pub(super) is_in_skin: Vec<bool>,
    /// By joint: whether flattening made it, only to give its parent another bind pose.
    pub(super) is_alias: Vec<bool>,
}

/// The joints that have weight on a mesh.
enum Weights {
    None,
    AllOn(usize),
    Mixed,
}

impl Bindings {
    pub(super) fn new(model: &Model) -> Result<Self> {
        let count = model.joints().len();
        if model.nodes().is_empty() {
            let binding =
                Binding { is_skinned: model.is_skinned(), is_on_node: false, to_node: None };
            let of_meshes = memory::filled(binding, model.meshes().len())?;
            return Ok(Self {
                of_meshes,
                is_in_skin: vec![true; count],
                is_alias: vec![false; count],
            });
        }
        let is_still_tip = still_tips(model);
        let mut is_alias: Vec<_> = (0..count)
            .map(|joint| {
                let rest = &model.skeleton().rest[joint];
                is_still_tip[joint] && rest.is_identity() && model.joints()[joint].parent.is_some()
            })
            .collect();
        let of_nodes = model.nodes().iter().filter_map(|node| node.joint);
        let of_attachments = model.attachments().iter().filter_map(|attachment| attachment.joint());
        for joint in of_nodes.chain(of_attachments) {
            is_alias[joint] = false;
        }
        // A joint that nothing moves would be no joint to a reader, unless a skin names it.
        let is_bone =
            |joint: usize| model.meshes().is_empty() || is_still_tip[joint] && !is_alias[joint];
        let is_in_skin = (0..count).map(is_bone).collect();

        let mut bindings = Self { of_meshes: Vec::new(), is_in_skin, is_alias };
        let mut is_sheared: Vec<bool> = memory::with_room(model.nodes().len())?;
        for node in model.nodes() {
            is_sheared.push(
                node.sheared.is_some() || node.parent.is_some_and(|parent| is_sheared[parent]),
            );
        }
        for (number, mesh) in model.meshes().iter().enumerate() {
            let node = model.scene.copies(number).flatten().next().unwrap_or_default();
            let binding = bindings.bind(model, mesh, node, is_sheared[node]);
            memory::push(&mut bindings.of_meshes, binding)?;
        }
        Ok(bindings)
    }

    /// Hangs a mesh from its node as a rigid one if that moves it alike, and else leaves it in
    /// model space. The joints of a mesh that stays skinned are noted for the skin.
    fn bind(&mut self, model: &Model, mesh: &Mesh, node: usize, is_sheared: bool) -> Binding {
        if mesh.in_node_space {
            return Binding { is_skinned: false, is_on_node: true, to_node: None };
        }
        let (weights, world) = (weights_of(model, mesh), model.nodes()[node].world_matrix());
        let (anchor, below) = model.scene.anchor(Some(node));
        let to_node = match (anchor, &weights) {
            (None, Weights::None) => exact_inverse(world),
            (Some(&Node { joint: Some(anchor_joint), .. }), &Weights::AllOn(joint)) => {
                let bound = &model.joints()[joint];
                let follows_node = joint == anchor_joint
                    || self.is_alias[joint] && bound.parent == Some(anchor_joint);
                let inverse_bind = Mat4::from_cols_array(&bound.inverse_bind);
                let back = exact_inverse(below).filter(|_| follows_node);
                back.map(|back| back * inverse_bind).filter(|&whole| exact_inverse(whole).is_some())
            }
            _ => None,
        };
        if let Some(matrix) =
            to_node.filter(|matrix| !is_sheared && mesh.bounds.moved(matrix).is_finite())
        {
            let to_node = Some(matrix).filter(|&matrix| matrix != Mat4::IDENTITY);
            return Binding { is_skinned: false, is_on_node: true, to_node };
        }
        let is_skinned = !matches!(weights, Weights::None);
        if is_skinned {
            let mut influences = Vec::new();
            for vertex in model.corners(mesh.range()) {
                model.influences(vertex, &mut influences);
                for influence in &influences {
                    self.is_in_skin[usize::from(influence.joint)] = true;
                }
            }
        }
        // Readers ignore the transform of a skinned mesh's node, but turn its faces if that mirrors.
        Binding { is_skinned, is_on_node: is_skinned && !is_mirror(&world), to_node: None }
    }
}

/// By joint: whether it has no children, and no clip moves it.
fn still_tips(model: &Model) -> Vec<bool> {
    let mut is_still_tip = vec![true; model.joints().len()];
    for parent in model.joints().iter().filter_map(|joint| joint.parent) {
        is_still_tip[parent] = false;
    }
    for clip in model.animations() {
        if let Motion::Packed(packed) = &clip.motion {
            for joint in packed.joints.joints() {
                is_still_tip[joint] = false;
            }
        } else {
            is_still_tip.fill(false);
        }
    }
    is_still_tip
}

fn weights_of(model: &Model, mesh: &Mesh) -> Weights {
    if !model.is_skinned() {
        return Weights::None;
    }
    let (mut first, mut influences) = (None, Vec::new());
    for vertex in model.corners(mesh.range()) {
        model.influences(vertex, &mut influences);
        let joint = influences.first().map(|influence| usize::from(influence.joint));
        if influences.len() > 1 || *first.get_or_insert(joint) != joint {
            return Weights::Mixed;
        }
    }
    first.flatten().map_or(Weights::None, Weights::AllOn)
}

/// A matrix's inverse, or `None` if floats cannot take a point there and back.
fn exact_inverse(matrix: Mat4) -> Option<Mat4> {
    let axes = |whole: Mat4| Mat4 { w_axis: glam::Vec4::W, ..whole };
    inverse(matrix).filter(|&back| {
        are_alike(axes(matrix * back), Mat4::IDENTITY)
            && are_alike(axes(back * matrix), Mat4::IDENTITY)
    })
}
