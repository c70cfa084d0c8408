//! Chooses the nodes that become joints and attachments.
//!
//! A node that never moves and only turns, shifts and scales evenly is folded into the joints
//! below it, so that a skeleton has the joints that its artist knows. In a kept scene the host may
//! move any node, so none is folded, and nodes take the place of attachments.

use super::placing::Placing;
use super::scene::{Role, SceneBuilder, SkinJoint, SourceNode};
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather, Temporary};
use crate::base::order::Order;
use crate::model::{
    self, Attachment, Curves, Influence, Property, Skeleton, Trs, are_alike, are_finite,
};
use glam::{Affine3A, Mat4, Vec3A};

/// A scale below this is one with which artists hide things. Vertices that were placed with it
/// would lose their precision.
const TINY_SCALE: f32 = 1e-3;

/// How many of the latest copies of joints are searched for one whose inverse bind matrix fits.
const MOST_COPIES_SEARCHED: usize = 1024;

struct Joint {
    name: String,
    parent: Option<usize>,
    rest: Trs,
    inverse_bind: Mat4,
    /// Whether vertices rely on `inverse_bind`, so that it can no longer change.
    is_bound: bool,
}

/// What has become of a node.
#[derive(Clone, Copy)]
struct RigNode {
    /// Its own joint, or the nearest above it.
    joint: Option<usize>,
    is_joint: bool,
    attachment: Option<usize>,
    /// The combined transform of the nodes between this one and the joint above it. For an
    /// attachment, that of all nodes above it.
    folded: Trs,
    /// From the node's space to model space. A joint's scale of 0, or a tiny one that a clip
    /// undoes, counts as 1 here.
    world: Mat4,
}

/// A node's part in the finished skeleton.
pub(super) struct NodePart {
    pub(super) joint: Option<u16>,
    pub(super) attachment: Option<u32>,
}

#[derive(Default)]
pub(super) struct RigBuilder {
    nodes: Temporary<RigNode>,
    joints: Temporary<Joint>,
    /// Each attachment, with the nearest joint above it.
    attachments: Vec<(Attachment, Option<usize>)>,
    /// By joint: its node's place in model space.
    worlds: Temporary<Mat4>,
}

fn scales_evenly(node: &SourceNode) -> bool {
    let scale = node.rest.scale;
    scale.x > 0.0 && scale.abs_diff_eq(Vec3A::splat(scale.x), 2e-6 * scale.x)
}

/// The identity stands in for an inverse that does not exist.
fn inverse(matrix: Mat4) -> Mat4 {
    model::inverse(matrix).unwrap_or_default()
}

impl RigBuilder {
    pub(super) fn new(
        scene: &SceneBuilder,
        nodes_with_meshes: impl Iterator<Item = usize>,
    ) -> Result<Self> {
        let (nodes, is_kept) = (&scene.nodes, scene.scene.is_kept);
        let mut is_joint = nodes.iter().map(|node| node.role == Role::Bone).gather_temporary()?;
        let mut is_leaf = Temporary::from(memory::filled(true, nodes.len())?);
        let parents = nodes.iter().filter_map(|node| node.parent);
        for node in parents.chain(nodes_with_meshes) {
            is_leaf[node] = false;
        }
        let mut largest_scales = Temporary::from(memory::filled(0.0f32, nodes.len())?);
        for driver in scene.clips.iter().flat_map(|clip| &clip.curves.joints) {
            let node = driver.target;
            if driver.property == Property::Scale
                && nodes[node].rest.scale.abs().min_element() < TINY_SCALE
            {
                let sizes = driver.curve.values.iter().map(|key| key.abs().max_element());
                largest_scales[node] = sizes.fold(largest_scales[node], f32::max);
            }
            is_joint[node] |= is_kept || nodes[node].role != Role::Attachment || !is_leaf[node];
        }
        for joint in scene.skins.iter().flat_map(|skin| skin.iter()) {
            is_joint[joint.node] = true;
        }
        let mut is_above_joint = Temporary::from(memory::filled(false, nodes.len())?);
        for (at, node) in nodes.iter().enumerate().rev() {
            is_joint[at] |=
                is_above_joint[at] && (is_kept && node.is_listed || !scales_evenly(node));
            if let Some(parent) = node.parent {
                is_above_joint[parent] |= is_joint[at] || is_above_joint[at];
            }
        }

        let mut rig = Self::default();
        memory::reserve(&mut rig.nodes, nodes.len(), 0)?;
        for (at, node) in nodes.iter().enumerate() {
            let is_attachment =
                !is_kept && is_leaf[at] && node.role != Role::Structure && !node.name.is_empty();
            rig.add(
                node,
                node.parent.map(|parent| &nodes[parent]),
                is_joint[at],
                is_attachment,
                largest_scales[at],
            )?;
        }
        Ok(rig)
    }

    /// Adds the next node. `largest_scale` is the largest scale that a clip gives the node if its
    /// rest scale is tiny, and else 0.
    fn add(
        &mut self,
        node: &SourceNode,
        parent: Option<&SourceNode>,
        is_joint: bool,
        is_attachment: bool,
        largest_scale: f32,
    ) -> Result<()> {
        let above = node.parent.map(|parent| self.nodes[parent]);
        let base = above.map(|above| above.world).unwrap_or_default();
        let folded = match (above, parent) {
            (Some(above), Some(parent)) if !above.is_joint => above.folded.around(&parent.rest),
            _ => Trs::IDENTITY,
        };
        let mut placed = RigNode {
            joint: above.and_then(|above| above.joint),
            is_joint,
            attachment: None,
            folded,
            world: base * node.matrix,
        };
        if is_joint {
            let own = node.rest.scale;
            let is_usable = own.recip().is_finite_mask()
                & own.abs().cmpge(Vec3A::splat(TINY_SCALE * largest_scale));
            let scale = Vec3A::select(is_usable, own, Vec3A::ONE);
            placed.world = base * Trs { scale, ..node.rest }.matrix();
            let (name, parent, rest) =
                (memory::text(&node.name)?, placed.joint, placed.folded.around(&node.rest));
            placed.joint = Some(self.joints.len());
            let inverse_bind = inverse(placed.world);
            memory::push(
                &mut self.joints,
                Joint { name, parent, rest, inverse_bind, is_bound: false },
            )?;
            memory::push(&mut self.worlds, placed.world)?;
        } else if is_attachment {
            placed.folded = Trs::from_matrix(&base).unwrap_or(Trs::IDENTITY);
            placed.attachment = Some(self.attachments.len());
            let rest =
                Trs::from_matrix(&placed.world).unwrap_or(placed.folded.around(&node.rest)).into();
            let attachment = Attachment {
                name: memory::text(&node.name)?,
                rest,
                influences: Vec::new(),
                keeps_size: false,
            };
            memory::push(&mut self.attachments, (attachment, placed.joint))?;
        }
        memory::push(&mut self.nodes, placed)
    }

    /// Returns a joint that moves as `joint` does and has this inverse bind matrix. If skins
    /// disagree about a joint's matrix, the joint gets a copy as its child for each further matrix.
    fn joint_with(&mut self, joint: usize, inverse_bind: Mat4) -> Result<u16> {
        let own = &mut self.joints[joint];
        if !own.is_bound {
            own.is_bound = true;
            own.inverse_bind = inverse_bind;
        }
        let copies = (self.worlds.len()..self.joints.len())
            .rev()
            .take(MOST_COPIES_SEARCHED)
            .filter(|&copy| self.joints[copy].parent == Some(joint));
        let found = std::iter::once(joint)
            .chain(copies)
            .find(|&candidate| are_alike(self.joints[candidate].inverse_bind, inverse_bind));
        if found.is_none() {
            let name = memory::text(&format!("{} (rebound)", self.joints[joint].name))?;
            let (parent, rest) = (Some(joint), Trs::IDENTITY);
            memory::push(
                &mut self.joints,
                Joint { name, parent, rest, inverse_bind, is_bound: true },
            )?;
        }
        let count = self.joint_count()?;
        Ok(found.unwrap_or(count - 1) as u16)
    }

    /// Places a node's mesh, which may have a skin. With `follows_node`, some of its vertices have no
    /// weights.
    pub(super) fn bind(
        &mut self,
        node: usize,
        offset: Option<Mat4>,
        skin: &[SkinJoint],
        follows_node: bool,
    ) -> Result<Placing> {
        let RigNode { world, joint: own_joint, .. } = self.nodes[node];
        let world = offset.map_or(world, |offset| world * offset);
        let mut placing = Placing { matrix: world, joints: Vec::new(), carrier: None };
        let mut shift = Mat4::IDENTITY;
        if let Some(mut matrix) = self.bind_pose(world, skin) {
            // No joint could take the vertices without weights from the bind pose to their node.
            if follows_node && own_joint.is_none() && model::inverse(world).is_some() {
                matrix = world;
            }
            let back = inverse(matrix);
            (placing.matrix, shift) = (matrix, world * back);
            placing.joints = memory::with_room(skin.len())?;
            for joint in skin {
                placing
                    .joints
                    .push(self.joint_with(self.joint_of(joint), joint.inverse_bind * back)?);
            }
        }
        if follows_node && let Some(joint) = own_joint {
            placing.carrier = Some(self.joint_with(joint, inverse(self.worlds[joint]) * shift)?);
        }
        Ok(placing)
    }

    fn joint_of(&self, joint: &SkinJoint) -> usize {
        self.nodes[joint.node].joint.unwrap_or_default()
    }

    /// The matrix from a skinned mesh's space to the model's. The bind pose stands where its first
    /// joint rests, or where an earlier skin has put it. `None` for an empty skin.
    fn bind_pose(&self, world: Mat4, skin: &[SkinJoint]) -> Option<Mat4> {
        let bound = skin.iter().filter(|joint| self.joints[self.joint_of(joint)].is_bound);
        let root =
            bound.min_by_key(|joint| joint.node).or(skin.iter().min_by_key(|joint| joint.node))?;
        let rest = inverse(self.joints[self.joint_of(root)].inverse_bind) * root.inverse_bind;
        let has_inverse = model::inverse(rest).is_some();
        let plain = [world, Mat4::IDENTITY].into_iter().find(|&matrix| are_alike(matrix, rest));
        Some(plain.or(has_inverse.then_some(rest)).unwrap_or_default())
    }

    pub(super) fn joint_count(&self) -> Result<usize> {
        let count = self.joints.len();
        if count > Skeleton::MOST_JOINTS { Err(Error::too_many_joints(count)) } else { Ok(count) }
    }

    /// Binds each attachment to its joint, and moves it to where that joint was bound. All meshes
    /// must be bound first.
    pub(super) fn bind_attachments(&mut self) {
        for placed in self.nodes.iter_mut() {
            let Some((attachment, Some(joint))) =
                placed.attachment.map(|number| &mut self.attachments[number])
            else {
                continue;
            };
            let (own, world) = (self.joints[*joint].inverse_bind, self.worlds[*joint]);
            attachment.influences = vec![Influence { joint: *joint as u16, weight: 1.0 }];
            if !are_alike(own, inverse(world)) {
                let moved = |place: Trs| {
                    Trs::from_matrix(&(inverse(own) * inverse(world) * place.matrix()))
                        .unwrap_or(place)
                };
                (attachment.rest, placed.folded) =
                    (moved(attachment.rest.into()).into(), moved(placed.folded));
            }
        }
    }

    /// Makes drivers that aim at nodes aim at joints and attachments, and drops those of other
    /// nodes.
    pub(super) fn retarget(&self, curves: &mut Curves) -> Result<()> {
        curves.joints.retain(|driver| {
            let placed = &self.nodes[driver.target];
            placed.is_joint || placed.attachment.is_some()
        });
        for driver in &mut curves.joints {
            let folded = &self.nodes[driver.target].folded;
            if !folded.is_identity() {
                driver.fold(folded);
                if !are_finite(&driver.curve.values) {
                    return Err(Error::beyond_float_in_rig());
                }
            }
        }
        let is_attachment = |node: usize| self.nodes[node].attachment.is_some();
        curves.attachments =
            curves.joints.extract_if(.., |driver| is_attachment(driver.target)).gather()?;
        for drivers in [&mut curves.joints, &mut curves.attachments] {
            for driver in drivers.iter_mut() {
                let placed = &self.nodes[driver.target];
                driver.target = placed.attachment.or(placed.joint).unwrap_or_default();
            }
            drivers.order_by_key(|driver| driver.target);
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<(Skeleton, Temporary<NodePart>)> {
        let part = |placed: &RigNode| NodePart {
            joint: placed.joint.filter(|_| placed.is_joint).map(|joint| joint as u16),
            attachment: placed.attachment.map(|attachment| attachment as u32),
        };
        let node_parts = self.nodes.iter().map(part).gather_temporary()?;
        let parts = self
            .joints
            .iter_mut()
            .map(|joint| (std::mem::take(&mut joint.name), joint.parent, joint.rest))
            .gather()?;
        let mut skeleton = Skeleton::new(parts, Affine3A::IDENTITY)
            .map_err(|_| Error::malformed("a node is its own ancestor"))?;
        skeleton.set_inverse_binds(|joint, _| self.joints[joint].inverse_bind);
        skeleton.attachments =
            self.attachments.into_iter().map(|(attachment, _)| attachment).gather()?;
        Ok((skeleton, node_parts))
    }
}
