//! Chooses the nodes that become joints and attachments.
//!
//! A node that never moves and only turns, shifts and scales evenly is folded into the joints
//! below it, so that a skeleton has the joints that its artist knows.

use super::{Node, Role, Scene, Skin};
use crate::error::{Error, Result};
use crate::model::{Attachment, Curves, Influence, Skeleton, Trs};
use glam::{Affine3A, Mat4, Vec3A};

struct Joint {
    name: String,
    parent: Option<usize>,
    rest: Trs,
    inverse_bind: Mat4,
    /// Vertices rely on `inverse_bind`.
    is_bound: bool,
}

/// What has become of a node.
#[derive(Clone, Copy)]
struct Placed {
    /// Its own joint, or the nearest above it.
    joint: Option<usize>,
    is_joint: bool,
    attachment: Option<usize>,
    /// What the nodes between it and the joint above do; for an attachment, all nodes above.
    folded: Trs,
    /// A scale of 0 that a clip may undo counts as 1 here.
    world: Mat4,
}

pub(super) struct Rig {
    nodes: Vec<Placed>,
    joints: Vec<Joint>,
    /// Each with its joint's node.
    attachments: Vec<(Attachment, Option<usize>)>,
    /// By joint: its node's place in model space.
    worlds: Vec<Mat4>,
}

fn is_even(node: &Node) -> bool {
    let scale = node.rest.scale;
    scale.x > 0.0 && scale.abs_diff_eq(Vec3A::splat(scale.x), 2e-6 * scale.x)
}

fn are_alike(a: Mat4, b: Mat4) -> bool {
    let size = |column: glam::Vec4| column.truncate().abs().max_element();
    let axes = size(a.x_axis).max(size(a.y_axis)).max(size(a.z_axis));
    (0..4).all(|at| a.col(at).abs_diff_eq(b.col(at), 1e-5 * axes.max(size(a.col(at)))))
}

fn inverse(matrix: Mat4) -> Mat4 {
    Some(matrix.as_dmat4().inverse().as_mat4()).filter(Mat4::is_finite).unwrap_or_default()
}

impl Rig {
    pub(super) fn new(scene: &Scene) -> Self {
        let nodes = &scene.nodes;
        let mut is_joint: Vec<_> = nodes.iter().map(|node| node.role == Role::Bone).collect();
        let mut is_leaf = vec![true; nodes.len()];
        nodes
            .iter()
            .filter_map(|it| it.parent)
            .chain(scene.parts.iter().map(|it| it.node))
            .for_each(|it| is_leaf[it] = false);
        for node in
            scene.clips.iter().flat_map(|clip| &clip.curves.joints).map(|driver| driver.target)
        {
            is_joint[node] |= nodes[node].role != Role::Attachment || !is_leaf[node];
        }
        scene.skins.iter().flatten().for_each(|&(node, _)| is_joint[node] = true);
        let mut is_above_joint = vec![false; nodes.len()];
        for (at, node) in nodes.iter().enumerate().rev() {
            is_joint[at] |= is_above_joint[at] && !is_even(node);
            node.parent
                .inspect(|&parent| is_above_joint[parent] |= is_joint[at] || is_above_joint[at]);
        }

        let mut rig = Self {
            nodes: Vec::new(),
            joints: Vec::new(),
            attachments: Vec::new(),
            worlds: Vec::new(),
        };
        for (at, node) in nodes.iter().enumerate() {
            let is_place = is_leaf[at] && node.role != Role::Structure && !node.name.is_empty();
            rig.add(node, node.parent.map(|parent| &nodes[parent]), is_joint[at], is_place);
        }
        rig
    }

    fn add(&mut self, node: &Node, parent: Option<&Node>, is_joint: bool, is_place: bool) {
        let above = node.parent.map(|parent| self.nodes[parent]);
        let base = above.map(|it| it.world).unwrap_or_default();
        let mut placed = Placed {
            joint: above.and_then(|it| it.joint),
            is_joint,
            attachment: None,
            folded: above
                .zip(parent)
                .filter(|it| !it.0.is_joint)
                .map_or(Trs::IDENTITY, |(above, parent)| above.folded.around(&parent.rest)),
            world: base * node.matrix,
        };
        if is_joint {
            let scale = Vec3A::select(
                node.rest.scale.recip().is_finite_mask(),
                node.rest.scale,
                Vec3A::ONE,
            );
            placed.world = base * Trs { scale, ..node.rest }.matrix();
            let (name, parent, rest) =
                (node.name.clone(), placed.joint, placed.folded.around(&node.rest));
            placed.joint = Some(self.joints.len());
            self.joints.push(Joint {
                name,
                parent,
                rest,
                inverse_bind: inverse(placed.world),
                is_bound: false,
            });
            self.worlds.push(placed.world);
        } else if is_place {
            placed.folded = Trs::from_matrix(&base).unwrap_or(Trs::IDENTITY);
            placed.attachment = Some(self.attachments.len());
            let rest =
                Trs::from_matrix(&placed.world).unwrap_or(placed.folded.around(&node.rest)).into();
            let attachment = Attachment {
                name: node.name.clone(),
                rest,
                influences: Vec::new(),
                keeps_size: false,
            };
            self.attachments.push((attachment, placed.joint));
        }
        self.nodes.push(placed);
    }

    /// A joint that moves as `joint` does and has this inverse bind matrix. Skins may disagree
    /// about a node, which then gets a child for each.
    fn joint_with(&mut self, joint: usize, inverse_bind: Mat4) -> u16 {
        let own = &mut self.joints[joint];
        if !std::mem::replace(&mut own.is_bound, true) {
            own.inverse_bind = inverse_bind;
        }
        let copies = (self.worlds.len()..self.joints.len())
            .rev()
            .take(1024)
            .filter(|&it| self.joints[it].parent == Some(joint));
        let found = std::iter::once(joint)
            .chain(copies)
            .find(|&it| are_alike(self.joints[it].inverse_bind, inverse_bind));
        found.unwrap_or_else(|| {
            let name = format!("{} (rebound)", self.joints[joint].name);
            self.joints.push(Joint {
                name,
                parent: Some(joint),
                rest: Trs::IDENTITY,
                inverse_bind,
                is_bound: true,
            });
            self.joints.len() - 1
        }) as u16
    }

    /// The matrix from a mesh's space to the model's. Then the model's joint for each of the
    /// skin's, and the one that vertices without weights follow.
    pub(super) fn bind(
        &mut self,
        node: usize,
        skin: Option<&Skin>,
        follows_node: bool,
    ) -> (Mat4, Vec<Option<u16>>) {
        let (mut matrix, own) = (self.nodes[node].world, self.nodes[node].joint);
        let skin = skin.map_or(&[][..], Vec::as_slice);
        let joint_of = |rig: &Self, node: usize| rig.nodes[node].joint.unwrap_or_default();
        // The bind pose stands where its first joint rests, or where an earlier skin has put it.
        let known = skin
            .iter()
            .filter(|it| self.joints[joint_of(self, it.0)].is_bound)
            .min_by_key(|it| it.0);
        if let Some(&(root, to_joint)) = known.or(skin.iter().min_by_key(|it| it.0)) {
            let rest = inverse(self.joints[joint_of(self, root)].inverse_bind) * to_joint;
            let has_inverse = rest.as_dmat4().inverse().as_mat4().is_finite();
            matrix = [matrix, Mat4::IDENTITY]
                .into_iter()
                .find(|&it| are_alike(it, rest))
                .or(has_inverse.then_some(rest))
                .unwrap_or_default();
        }
        let back = inverse(matrix);
        let mut joints: Vec<_> = skin
            .iter()
            .map(|&(node, to_joint)| Some(self.joint_with(joint_of(self, node), to_joint * back)))
            .collect();
        let shift = if skin.is_empty() { Mat4::IDENTITY } else { self.nodes[node].world * back };
        joints.push(
            own.filter(|_| follows_node)
                .map(|joint| self.joint_with(joint, inverse(self.worlds[joint]) * shift)),
        );
        (matrix, joints)
    }

    pub(super) fn joint_count(&self) -> Result<usize> {
        let count = self.joints.len();
        if count > Skeleton::MOST_JOINTS { Err(Error::too_many_joints(count)) } else { Ok(count) }
    }

    /// Call it after all meshes are bound. An attachment moves to where its joint was bound.
    pub(super) fn bind_attachments(&mut self) {
        for placed in &mut self.nodes {
            let Some((attachment, Some(joint))) =
                placed.attachment.map(|it| &mut self.attachments[it])
            else {
                continue;
            };
            let (own, world) = (self.joints[*joint].inverse_bind, self.worlds[*joint]);
            attachment.influences = vec![Influence { joint: *joint as u16, weight: 1.0 }];
            if !are_alike(own, inverse(world)) {
                let moved = |it: Trs| {
                    Trs::from_matrix(&(inverse(own) * inverse(world) * it.matrix())).unwrap_or(it)
                };
                (attachment.rest, placed.folded) =
                    (moved(attachment.rest.into()).into(), moved(placed.folded));
            }
        }
    }

    /// From drivers of nodes to those of joints and attachments.
    pub(super) fn retarget(&self, curves: &mut Curves) {
        for mut driver in std::mem::take(&mut curves.joints) {
            let placed = &self.nodes[driver.target];
            driver.fold(&placed.folded);
            driver.target = placed.attachment.or(placed.joint).unwrap_or_default();
            match placed.attachment {
                Some(_) => curves.attachments.push(driver),
                None => curves.joints.extend(placed.is_joint.then_some(driver)),
            }
        }
        [&mut curves.joints, &mut curves.attachments]
            .into_iter()
            .for_each(|all| all.sort_by_key(|it| it.target));
    }

    pub(super) fn finish(self) -> Result<Skeleton> {
        let parts = self.joints.iter().map(|it| (it.name.clone(), it.parent, it.rest)).collect();
        let mut skeleton = Skeleton::new(parts, Affine3A::IDENTITY)
            .map_err(|_| Error::malformed("a node is its own ancestor"))?;
        skeleton.set_inverse_binds(|joint, _| self.joints[joint].inverse_bind);
        skeleton.attachments = self.attachments.into_iter().map(|it| it.0).collect();
        Ok(skeleton)
    }
}
