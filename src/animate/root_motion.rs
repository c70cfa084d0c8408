//! How far a joint travels between two times of a clip.

use super::Playback;
use super::sample::check_time;
use crate::base::error::{Error, Result};
use crate::model::{Animation, Model, Motion, Packed, Transform};
use glam::{DQuat, DVec3, Mat4, Quat};

/// A rotation, then a translation.
#[derive(Clone, Copy, Default)]
pub(super) struct Rigid {
    pub(super) rotation: DQuat,
    pub(super) translation: DVec3,
}

impl From<Rigid> for Transform {
    fn from(Rigid { rotation, translation }: Rigid) -> Self {
        let rotation = if rotation.w < 0.0 { -rotation } else { rotation };
        Self {
            translation: translation.as_vec3().into(),
            rotation: rotation.as_quat().into(),
            scale: [1.0; 3],
        }
    }
}

impl Rigid {
    pub(super) fn apply(self, point: DVec3) -> DVec3 {
        self.rotation * point + self.translation
    }

    pub(super) fn after(self, first: Self) -> Self {
        Self {
            rotation: (self.rotation * first.rotation).normalize(),
            translation: self.apply(first.translation),
        }
    }

    pub(super) fn inverse(self) -> Self {
        let rotation = self.rotation.inverse();
        Self { rotation, translation: rotation * -self.translation }
    }

    pub(super) fn repeated(self, times: i64) -> Self {
        let (mut result, mut square) =
            (Self::default(), if times < 0 { self.inverse() } else { self });
        for bit in 0..u64::BITS - times.unsigned_abs().leading_zeros() {
            if times.unsigned_abs() >> bit & 1 != 0 {
                result = result.after(square);
            }
            square = square.after(square);
        }
        result
    }
}

impl Model {
    /// How a joint's origin moves and how it turns, in model space, from one time to another.
    ///
    /// A looping clip carries on from where its last frame ends: the way back to the first frame
    /// is not motion, and whole loops add up.
    pub fn root_motion(
        &self,
        animation: usize,
        joint: usize,
        times: [f64; 2],
        playback: Playback,
    ) -> Result<Transform> {
        let clip = self.rig.animation(animation)?;
        if joint >= self.joints().len() {
            return Err(Error::out_of_range("joint", joint, self.joints().len()));
        }
        times.into_iter().try_for_each(check_time)?;
        let last = self.end_of_travel(clip, joint);
        let place = |frame: f64| self.joint_place(clip, joint, frame.min(last));
        let [from, to] = times.map(|seconds| clip.position(seconds, playback));
        let loops =
            place(last).after(place(0.0).inverse()).repeated((to.loops - from.loops) as i64);
        let (start, end) = (place(from.time), loops.after(place(to.time)));
        let rotation = end.rotation * start.rotation.inverse();
        Ok(Rigid { rotation, translation: end.translation - start.translation }.into())
    }

    /// The time of the last key before any way back to the start.
    pub(super) fn end_of_travel(&self, clip: &Animation, joint: usize) -> f64 {
        let Motion::Packed(Packed { joints, others }) = &clip.motion else {
            return (clip.frames - 1) as f64;
        };
        if others.closing > 0.0 {
            return others.length.into();
        }
        let last_frame = others.timetable.last().copied().unwrap_or(others.length);
        let moves_it = |&other: &u16| self.skeleton().is_in_branch(joint, other.into());
        let tables = joints.iter().filter(|table| table.joints.iter().any(moves_it));
        let last_key = |times: &[f32]| times.iter().copied().rfind(|&time| time <= last_frame);
        tables.filter_map(|table| last_key(table.times)).fold(0.0, f32::max).into()
    }

    fn joint_place(&self, clip: &Animation, joint: usize, time: f64) -> Rigid {
        let (skeleton, mut rotation, mut matrix) =
            (self.skeleton(), Quat::IDENTITY, Mat4::IDENTITY);
        for joint in skeleton.ancestry(joint) {
            let local = clip.local_transform(joint, time, skeleton.rest[joint]);
            rotation = local.rotation * rotation;
            matrix = skeleton.local_matrix(joint, &local) * matrix;
        }
        Rigid {
            rotation: rotation.as_dquat().normalize(),
            translation: matrix.w_axis.truncate().as_dvec3(),
        }
    }
}
