//! How far a joint travels between two times of a clip.

use super::Playback;
use super::sample::check_time;
use crate::base::error::{Error, Result};
use crate::model::{Animation, Model, Motion, Transform};
use glam::{DQuat, DVec3, Mat4, Quat};

/// A rotation, then a translation.
#[derive(Clone, Copy, Default)]
struct Rigid(DQuat, DVec3);

impl Rigid {
    fn after(self, first: Self) -> Self {
        Self((self.0 * first.0).normalize(), self.0 * first.1 + self.1)
    }

    fn inverse(self) -> Self {
        Self(self.0.inverse(), self.0.inverse() * -self.1)
    }

    fn repeated(self, times: i64) -> Self {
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
        let clip = self.rig.animations.get(animation);
        let clip = clip.ok_or_else(|| {
            Error::out_of_range("animation", animation, self.rig.animations.len())
        })?;
        if joint >= self.joints().len() {
            return Err(Error::out_of_range("joint", joint, self.joints().len()));
        }
        times.into_iter().try_for_each(check_time)?;
        let last = self.end_of_travel(clip, joint);
        let place = |frame: f64| self.joint_place(clip, joint, frame.min(last));
        let [from, to] = times.map(|seconds| clip.position(seconds, playback));
        let cycles = place(last).after(place(0.0).inverse()).repeated((to.0 - from.0) as i64);
        let (start, end) = (place(from.1), cycles.after(place(to.1)));
        let turn = end.0 * start.0.inverse();
        Ok(Transform {
            translation: (end.1 - start.1).as_vec3().into(),
            rotation: if turn.w < 0.0 { -turn } else { turn }.as_quat().into(),
            scale: [1.0; 3],
        })
    }

    fn ancestry(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&joint| self.joints()[joint].parent)
    }

    /// The time of the last key before any way back to the start.
    fn end_of_travel(&self, clip: &Animation, joint: usize) -> f64 {
        let Motion::Curves(curves) = &clip.motion else { return (clip.frames - 1) as f64 };
        let last_frame = curves.timetable.last().copied().unwrap_or(curves.length);
        let drivers = self.ancestry(joint).flat_map(|joint| curves.drivers_of(joint));
        let last_key = |times: &[f32]| times.iter().copied().rfind(|&time| time <= last_frame);
        drivers.filter_map(|it| last_key(&it.curve.times)).fold(0.0, f32::max).into()
    }

    fn joint_place(&self, clip: &Animation, joint: usize, time: f64) -> Rigid {
        let (skeleton, mut rotation, mut matrix) =
            (self.skeleton(), Quat::IDENTITY, Mat4::IDENTITY);
        for joint in self.ancestry(joint) {
            let local = clip.local_transform(joint, time, skeleton.rest[joint]);
            rotation = local.rotation * rotation;
            matrix = match skeleton.stretched.binary_search(&joint) {
                Ok(_) => skeleton.stretched_matrix(joint, &local),
                Err(_) => local.matrix(),
            } * matrix;
        }
        Rigid(rotation.as_dquat().normalize(), matrix.w_axis.truncate().as_dvec3())
    }
}
