//! A box for each joint that stands in for the skin when errors are measured.
//!
//! A skinned vertex is a mean of points in the boxes of its joints, so it moves no farther than the
//! farthest of their corners.

use crate::base::error::Result;
use crate::model::{Bounds, JointKeys, Model, Motion, Node, Property, Trs};
use glam::{Mat4, Vec3, Vec3A, Vec4, Vec4Swizzles};
use std::collections::HashSet;
use std::sync::Arc;

/// A host may hang something from any joint, and a file of clips alone has no skin at all. So each box
/// reaches at least this share of its branch's reach from its joint.
const LEAST_SIZE: f32 = 0.05;

pub(super) struct Shell {
    pub(super) rest_matrices: Vec<Mat4>,
    /// By joint: the highest joint at or above it that any clip drives.
    pub(super) tops: Vec<Option<usize>>,
    /// For each joint in `tops`: how far its branch reaches from it at rest.
    pub(super) reaches: Vec<f32>,
    /// The box of each joint, in the joint's own space.
    boxes: Vec<Bounds>,
    /// By joint: how far the skin moves for a change of 1 in each property.
    levers: Vec<[f32; 3]>,
}

impl Shell {
    pub(super) fn new(model: &Model) -> Result<Self> {
        let (rest_matrices, tops) = (model.skeleton().rest_matrices(), tops(model));
        let (boxes, count) = (skin_boxes(model)?, tops.len());
        let mut shell = Self {
            rest_matrices,
            tops,
            reaches: vec![0.0; count],
            boxes,
            levers: vec![[0.0; 3]; count],
        };
        shell.measure_reaches();
        shell.measure_levers(model);
        Ok(shell)
    }

    fn origin(&self, joint: usize) -> Vec3 {
        self.rest_matrices[joint].w_axis.truncate()
    }

    /// How far a joint's box reaches from a point, at rest.
    fn reach_from(&self, joint: usize, point: Vec3) -> f32 {
        let corners = self.boxes[joint]
            .corners()
            .map(|corner| self.rest_matrices[joint].transform_point3(corner));
        corners.map(|corner| corner.distance(point)).fold(0.0, f32::max)
    }

    fn measure_reaches(&mut self) {
        for joint in 0..self.tops.len() {
            if let Some(top) = self.tops[joint] {
                self.reaches[top] = self.reaches[top].max(self.reach_from(joint, self.origin(top)));
            }
        }
        for joint in 0..self.tops.len() {
            let reach = self.tops[joint].map_or(0.0, |top| self.reaches[top]);
            let side = LEAST_SIZE * reach / size(&self.rest_matrices[joint]);
            if side.is_finite() {
                self.boxes[joint] =
                    self.boxes[joint].joined(Bounds { min: [-side; 3], max: [side; 3] });
            }
        }
    }

    fn measure_levers(&mut self, model: &Model) {
        let (skeleton, mut arms) = (model.skeleton(), vec![0.0f32; self.tops.len()]);
        for bone in skeleton.bones.iter().rev() {
            let (joint, origin) = (bone.joint, self.origin(bone.joint));
            let arm = arms[joint].max(self.reach_from(joint, origin));
            let parent_size = bone.parent.map_or(1.0, |parent| size(&self.rest_matrices[parent]));
            // A quaternion changes by half the angle that it turns through.
            self.levers[joint] =
                [parent_size, 2.0 * arm, arm / skeleton.rest[joint].scale.abs().min_element()];
            if let Some(parent) = bone.parent {
                arms[parent] = arms[parent].max(arm + origin.distance(self.origin(parent)));
            }
        }
    }

    /// About how far a property may be off for the skin to move by `allowance`. It is 0 where nothing
    /// shows that property's effect.
    pub(super) fn tolerance(&self, joint: usize, property: Property, allowance: f32) -> f32 {
        let tolerance = allowance / self.levers[joint][property as usize];
        if tolerance.is_finite() { tolerance } else { 0.0 }
    }

    /// How far apart two matrices take the corners of a joint's box, given their difference.
    #[inline]
    pub(super) fn farthest_move(&self, joint: usize, difference: &Mat4) -> f32 {
        let Bounds { min, max } = self.boxes[joint];
        // Each lane is a corner of the box's floor, and then of its ceiling.
        let (x, y) =
            (Vec4::new(min[0], max[0], min[0], max[0]), Vec4::new(min[1], min[1], max[1], max[1]));
        let squares = [min[2], max[2]].map(|z| {
            let base = difference.z_axis * z + difference.w_axis;
            let along = [
                difference.x_axis.xxxx() * x + difference.y_axis.xxxx() * y + base.xxxx(),
                difference.x_axis.yyyy() * x + difference.y_axis.yyyy() * y + base.yyyy(),
                difference.x_axis.zzzz() * x + difference.y_axis.zzzz() * y + base.zzzz(),
            ];
            along[0] * along[0] + along[1] * along[1] + along[2] * along[2]
        });
        let distance = squares[0].max(squares[1]).max_element().sqrt();
        if difference.is_finite() { distance } else { f32::INFINITY }
    }
}

/// The most that a matrix scales one of its axes.
fn size(matrix: &Mat4) -> f32 {
    (0..3).map(|axis| Vec3A::from_vec4(matrix.col(axis)).length()).fold(0.0, f32::max)
}

fn tops(model: &Model) -> Vec<Option<usize>> {
    let skeleton = model.skeleton();
    let (mut is_driven, mut seen) = (vec![false; skeleton.joints.len()], HashSet::new());
    for clip in model.animations() {
        match &clip.motion {
            Motion::Packed(packed) => {
                for joint in packed.joints.joints() {
                    is_driven[joint] = true;
                }
            }
            Motion::Rows { keys, .. } if seen.insert(Arc::as_ptr(keys)) => {
                for (joint, track) in keys.tracks.iter().enumerate() {
                    let is_rest = |still: &Trs| {
                        Property::ALL.iter().all(|property| {
                            property.of(still) == property.of(&skeleton.rest[joint])
                        })
                    };
                    is_driven[joint] |= !matches!(track, JointKeys::Still(still) if is_rest(still));
                }
            }
            Motion::Rows { .. } => {}
        }
    }
    let mut tops = vec![None; is_driven.len()];
    for bone in &skeleton.bones {
        let above = bone.parent.and_then(|parent| tops[parent]);
        tops[bone.joint] = above.or(is_driven[bone.joint].then_some(bone.joint));
    }
    tops
}

/// Each box holds its joint's origin, vertices and attachments, and the meshes of the nodes it carries.
fn skin_boxes(model: &Model) -> Result<Vec<Bounds>> {
    let (skeleton, morphs) = (model.skeleton(), model.morphs());
    let mut boxes = vec![Bounds::default(); skeleton.joints.len()];
    let margin = morphs.shapes.iter().map(|shape| shape.reach).fold(0.0, f32::max);
    let mut add = |joint: usize, bounds: Bounds, to_joint: &Mat4| {
        boxes[joint] = boxes[joint].joined(bounds.grown(margin).moved(to_joint));
    };
    let inverse_bind = |joint: usize| skeleton.branch(joint)[0].inverse_bind;
    for &(joint, bounds) in
        model.body()?.reach.iter().filter(|(joint, _)| *joint < skeleton.joints.len())
    {
        add(joint, bounds, &inverse_bind(joint));
    }
    for attachment in &skeleton.attachments {
        for joint in attachment.influences.iter().map(|influence| usize::from(influence.joint)) {
            add(joint, Bounds::around([attachment.rest.translation.into()]), &inverse_bind(joint));
        }
    }
    for (number, node) in model.nodes().iter().enumerate().filter(|_| model.keeps_scene()) {
        if let (Some(&Node { joint: Some(joint), .. }), to_joint) = model.scene.anchor(Some(number))
        {
            let meshes = node.meshes.iter().map(|&mesh| &model.meshes()[mesh]);
            for mesh in meshes.filter(|mesh| mesh.in_node_space) {
                add(joint, mesh.bounds, &to_joint);
            }
        }
    }
    Ok(boxes)
}
