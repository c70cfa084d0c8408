//! What moves a character through a world: its travel, and inverse kinematics.

use super::animation::playback;
use super::arguments::{self, index, required, required_mut};
use super::model::MeshbufModel;
use super::pose::{MeshbufPose, change};
use super::rig::MeshbufTransform;
use super::status::{MeshbufStatus, status};
use crate::animate::Travel;
use crate::base::error::Result;

/// The parts of a joint's motion that belong to its entity: that along each axis of the model, and its
/// turning about the model's up axis. Since 1.1.
pub const MESHBUF_TRAVEL_X: u32 = 1 << 0;
pub const MESHBUF_TRAVEL_Y: u32 = 1 << 1;
pub const MESHBUF_TRAVEL_Z: u32 = 1 << 2;
pub const MESHBUF_TRAVEL_TURN: u32 = 1 << 3;

fn travel(joint: i32, parts: u32) -> Result<Travel> {
    let has = arguments::flags(parts, arguments::flags_up_to(MESHBUF_TRAVEL_TURN), "`parts`")?;
    let axes = [MESHBUF_TRAVEL_X, MESHBUF_TRAVEL_Y, MESHBUF_TRAVEL_Z].map(&has);
    Ok(Travel::new(index(joint, "joint")?, axes, has(MESHBUF_TRAVEL_TURN)))
}

/// Makes clips and layers play without the MESHBUF_TRAVEL_* `parts` of a joint's motion, from the next
/// time or blend that is set. In those respects the joint stays where each clip starts it. With
/// `parts` of 0, clips play whole again.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufSetInPlace(
    pose: *mut MeshbufPose,
    joint: i32,
    parts: u32,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        change(pose, |pose| {
            pose.set_in_place((parts != 0).then(|| travel(joint, parts)).transpose()?)
        })
    }
}

/// Writes what meshbufSetInPlace() takes out of a clip from one time to another, in the entity's space
/// at the first time. Multiply the entity's matrix by it, from the right. Whole loops add up.
///
/// Errors: INVALID_ARGUMENT. Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetTravel(
    model: *const MeshbufModel,
    animation: i32,
    joint: i32,
    parts: u32,
    from_seconds: f64,
    to_seconds: f64,
    playback: u32,
    out: *mut MeshbufTransform,
) -> MeshbufStatus {
    status(|| {
        // SAFETY: the contract of this module.
        let (model, out) = unsafe { (&required(model, "model")?.model, required_mut(out, "out")?) };
        let (animation, times) = (index(animation, "animation")?, [from_seconds, to_seconds]);
        *out = model
            .travel(animation, travel(joint, parts)?, times, self::playback(playback)?)?
            .into();
        Ok(())
    })
}

/// Turns the joints `upper` and `middle` so that `end` reaches the point `target`, or comes as near as
/// it can. Each joint is below the one before, directly or not. Points are 3 floats in model space.
///
/// The middle joint turns towards the point `pole`, or with NULL stays on its side. `weight` goes from
/// 0 for no change to 1. The result lasts until the next time or blend.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufSolveLimb(
    pose: *mut MeshbufPose,
    upper: i32,
    middle: i32,
    end: i32,
    target: *const f32,
    pole: *const f32,
    weight: f32,
) -> MeshbufStatus {
    status(|| {
        // SAFETY: the contract of this module. The points may lie in the pose, so they are copied first.
        let (target, pole) = unsafe {
            (*required(target.cast(), "target")?, pole.cast::<[f32; 3]>().as_ref().copied())
        };
        let joints = [index(upper, "joint")?, index(middle, "joint")?, index(end, "joint")?];
        // SAFETY: the contract of this module.
        unsafe { required_mut(pose, "pose") }?.pose.solve_limb(joints, target, pole, weight)
    })
}

/// Turns a joint the shortest way until `axis`, a direction in its own space, points at `target` in
/// model space. Both are 3 floats. `weight` goes from 0 for no change to 1. The result lasts until the
/// next time or blend.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufAimJoint(
    pose: *mut MeshbufPose,
    joint: i32,
    axis: *const f32,
    target: *const f32,
    weight: f32,
) -> MeshbufStatus {
    status(|| {
        // SAFETY: the contract of this module. The points may lie in the pose, so they are copied first.
        let (axis, target) =
            unsafe { (*required(axis.cast(), "axis")?, *required(target.cast(), "target")?) };
        // SAFETY: the contract of this module.
        unsafe { required_mut(pose, "pose") }?.pose.aim_joint(
            index(joint, "joint")?,
            axis,
            target,
            weight,
        )
    })
}
