//! How far a joint travels between two times of a clip.

use super::Playback;
use super::rigid::Rigid;
use super::time::check_time;
use super::travel::Travel;
use crate::base::error::{Error, Result};
use crate::model::{Animation, Model, Motion, Packed, Transform};
use glam::{Mat4, Quat};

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

    /// What [`Pose::set_in_place`](super::Pose::set_in_place) takes out of a clip from one time to
    /// another, in the entity's space at the first time. Multiply the entity's matrix by it, from the
    /// right. Whole loops add up.
    pub fn travel(
        &self,
        animation: usize,
        travel: Travel,
        times: [f64; 2],
        playback: Playback,
    ) -> Result<Transform> {
        let (clip, skeleton) = (self.rig.animation(animation)?, self.skeleton());
        travel.check(skeleton)?;
        times.into_iter().try_for_each(check_time)?;
        let last = self.end_of_travel(clip, travel.joint);
        let matrix = |time: f64| {
            skeleton.product(skeleton.ancestry(travel.joint), |joint| {
                clip.local_transform(joint, time.min(last), skeleton.rest[joint])
            })
        };
        let start = matrix(0.0);
        let entity = |time: f64| travel.between(&start, &matrix(time), self.up_axis());
        let [from, to] = times.map(|seconds| clip.position(seconds, playback));
        let loops = entity(last).repeated((to.loops - from.loops) as i64);
        Ok(entity(from.time).inverse().after(loops).after(entity(to.time)).into())
    }

    /// The time of the last key before any way back to the start.
    fn end_of_travel(&self, clip: &Animation, joint: usize) -> f64 {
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
