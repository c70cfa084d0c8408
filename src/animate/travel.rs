//! Splits a clip into the travel of its entity, along chosen axes, and the rest, which plays in place.

use super::rigid::Rigid;
use crate::base::error::{Error, Result};
use crate::model::{Animation, Axis, Skeleton, Trs};
use glam::{BVec3, DMat3, DMat4, DQuat, DVec3, Quat};

/// The parts of one joint's motion that belong to the entity and not to its pose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Travel {
    /// The joint that carries the character, usually its root or its hips.
    pub joint: usize,
    /// Its motion along the model's X, Y and Z.
    pub axes: [bool; 3],
    /// Its turning about the model's up axis.
    pub turn: bool,
}

impl Travel {
    /// A joint's travel along some axes, and perhaps its turning.
    pub fn new(joint: usize, axes: [bool; 3], turn: bool) -> Self {
        Self { joint, axes, turn }
    }

    pub(super) fn check(&self, skeleton: &Skeleton) -> Result<()> {
        let count = skeleton.joints.len();
        if self.joint < count {
            Ok(())
        } else {
            Err(Error::out_of_range("joint", self.joint, count))
        }
    }

    /// The motion of the entity that takes over these parts while the joint goes from one matrix in
    /// model space to another.
    pub(super) fn between(&self, start: &DMat4, now: &DMat4, up: Axis) -> Rigid {
        let (from, to) = (start.w_axis.truncate(), now.w_axis.truncate());
        let angle = if self.turn { heading_change(start, now, up) } else { 0.0 };
        let rotation = DQuat::from_axis_angle(DVec3::AXES[up as usize], angle);
        let place = DVec3::select(BVec3::from(self.axes), to, from);
        Rigid { rotation, translation: place - rotation * from }
    }

    /// Takes these parts out of a sample of a clip.
    pub(super) fn remove(
        &self,
        clip: &Animation,
        skeleton: &Skeleton,
        up: Axis,
        rest: &[Trs],
        locals: &mut [Trs],
    ) {
        let start = skeleton.product(skeleton.ancestry(self.joint), |joint| {
            clip.local_transform(joint, 0.0, rest[joint])
        });
        let parent = skeleton.product(skeleton.ancestry(self.joint).skip(1), |joint| locals[joint]);
        let local = &mut locals[self.joint];
        let now = parent * skeleton.local_matrix(self.joint, local).as_dmat4();
        let back = self.between(&start, &now, up).inverse();
        let to_parent = parent.inverse();
        let translation = to_parent.transform_point3(back.apply(now.w_axis.truncate())).as_vec3a();
        // An axis of rotation points the other way in a mirror.
        let axis = to_parent.transform_vector3(back.rotation.xyz()) * parent.determinant().signum();
        let axis = axis.normalize_or_zero() * back.rotation.xyz().length();
        let rotation = Quat::from_vec4(axis.extend(back.rotation.w).as_vec4());
        if translation.is_finite() && rotation.is_normalized() {
            (local.translation, local.rotation) =
                (translation, (rotation * local.rotation).normalize());
        }
    }
}

/// The turn about an axis that comes closest to the change from one matrix to another.
fn heading_change(start: &DMat4, now: &DMat4, up: Axis) -> f64 {
    let change = DMat3::from_mat4(*now) * DMat3::from_mat4(*start).inverse();
    let (a, b) = ((up as usize + 1) % 3, (up as usize + 2) % 3);
    let angle = (change.col(a)[b] - change.col(b)[a]).atan2(change.col(a)[a] + change.col(b)[b]);
    if angle.is_finite() { angle } else { 0.0 }
}
