//! Poses, and playing one clip in them.

use super::animation::*;
use super::arguments::{
    array, create, free, get, optional_choice, optional_index, required, required_mut,
};
use super::model::MeshbufModel;
use super::status::{MeshbufStatus, status};
use super::values::index_or_none;
use crate::animate::Pose;
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::model::AnimationType;

/// One instance of a model in motion; for one thread at a time. Each call that changes it brings
/// its matrices up to date, and allocates only where it says so. A call that fails leaves it unchanged.
/// A setter may be given any part of the pose's own arrays.
pub struct MeshbufPose {
    pub(super) pose: Pose,
    /// Room for a copy of the values that a setter is given, which may lie in the pose itself.
    given: Vec<f32>,
}

pub(super) fn mask(value: u32) -> Result<Option<AnimationType>> {
    let table = [
        (MESHBUF_ANIM_SKELETAL, AnimationType::Skeletal),
        (MESHBUF_ANIM_FRAME, AnimationType::Frame),
        (MESHBUF_ANIM_BOTH, AnimationType::Both),
    ];
    optional_choice(value, &table, "mask")
}

/// Runs the body of a call that changes a pose.
///
/// # Safety
/// `pose` is NULL or live, and no other thread uses it.
pub(super) unsafe fn change(
    pose: *mut MeshbufPose,
    body: impl FnOnce(&mut Pose) -> Result<()>,
) -> MeshbufStatus {
    // SAFETY: the caller's promise.
    status(|| body(&mut unsafe { required_mut(pose, "pose") }?.pose))
}

/// Calls a setter with a copy of `count` items of `N` floats. The pose lends its arrays to the
/// caller, so the items may be the very memory that the setter writes.
///
/// # Safety
/// As for [`change`], and `items` is NULL or points at `count` items.
pub(super) unsafe fn set<const N: usize>(
    pose: *mut MeshbufPose,
    count: u32,
    (items, name): (*const f32, &str),
    body: impl FnOnce(&mut Pose, &[[f32; N]]) -> Result<()>,
) -> MeshbufStatus {
    status(|| {
        // SAFETY: the caller's promise.
        let MeshbufPose { pose, given } = unsafe { required_mut(pose, "pose") }?;
        let copy = given.as_chunks_mut::<N>().0.get_mut(..count as usize).ok_or_else(|| {
            Error::argument(format!("{count} {name} are out of range; the pose has fewer"))
        })?;
        // SAFETY: the caller's promise. The slice ends before the pose is written to, and `given` is
        // never lent out.
        copy.copy_from_slice(unsafe { array(items.cast(), count as usize, name) }?);
        body(pose, copy)
    })
}

/// Creates a pose of any model, in its rest pose: where the file leaves its joints and morph
/// weights. In glTF and FBX that may differ from the bind pose, which the vertex buffer holds.
///
/// Free `*out` with meshbufFreePose(). Errors: INVALID_ARGUMENT, OUT_OF_MEMORY. Any thread.
/// Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufCreatePose(
    model: *const MeshbufModel,
    out: *mut *mut MeshbufPose,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        create(out, || {
            let model = &required(model, "model")?.model;
            let floats = (16 * model.joints().len()).max(model.morph_targets().len());
            Ok(MeshbufPose { pose: Pose::new(model)?, given: memory::zeroed(floats)? })
        })
    }
}

/// Frees a pose.
///
/// Any thread, once no other uses it. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufFreePose(pose: *mut MeshbufPose) {
    // SAFETY: the contract of this module.
    unsafe { free(pose) }
}

/// Gives a pose the clip, time, fade, local transforms, morph weights and nodes of `other`.
///
/// That may be a pose of another model with the same rig, as after a reload. Their parts are paired by
/// name, and what has no partner is at rest. Only if the names differ does this allocate.
///
/// Errors: INVALID_ARGUMENT, OUT_OF_MEMORY. One thread at a time. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufCopyPose(
    pose: *mut MeshbufPose,
    other: *const MeshbufPose,
) -> MeshbufStatus {
    if !pose.is_null() && std::ptr::eq(pose, other) {
        return status(|| Ok(()));
    }
    // SAFETY: the contract of this module, and the two are not the same.
    unsafe { change(pose, |pose| pose.copy_from(&required(other, "other")?.pose)) }
}

/// Starts a clip, or with -1 the rest pose, at time 0. `mask` is a MESHBUF_ANIM_* value that
/// chooses which halves of a clip with both apply, or 0 for all; other clips play as what they are.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufSetCurrentAnimation(
    pose: *mut MeshbufPose,
    animation: i32,
    mask: u32,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe { meshbufCrossFade(pose, animation, mask, 0.0) }
}

/// Returns the clip that was last started, or -1 for the rest pose.
///
/// One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetCurrentAnimation(pose: *const MeshbufPose) -> i32 {
    // SAFETY: the contract of this module.
    index_or_none(unsafe { get(pose, |handle| Some(handle.pose.animation())) })
}

/// Starts a clip at time 0, and fades to it as its time goes to `seconds`. The old clip plays on
/// meanwhile; a blend, an unfinished fade, or a pose with an edited joint or morph weight is held
/// as it stands.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufCrossFade(
    pose: *mut MeshbufPose,
    animation: i32,
    mask: u32,
    seconds: f64,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe { meshbufCrossFadeAt(pose, animation, mask, seconds, 0.0) }
}

/// As meshbufCrossFade(), but the clip starts at the time `start`, and the fade ends `seconds` after
/// that.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufCrossFadeAt(
    pose: *mut MeshbufPose,
    animation: i32,
    mask: u32,
    seconds: f64,
    start: f64,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        change(pose, |pose| {
            pose.cross_fade_at(
                optional_index(animation, "animation")?,
                self::mask(mask)?,
                seconds,
                start,
            )
        })
    }
}

/// Returns the time at which a clip is as far through as the current one is, or 0 out of range. A fade
/// that starts there keeps the feet of two gaits in step.
///
/// One thread at a time. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetMatchingTime(pose: *const MeshbufPose, animation: i32) -> f64 {
    // SAFETY: the contract of this module.
    unsafe { get(pose, |handle| handle.pose.matching_time(animation.try_into().ok()?).ok()) }
}

/// Chooses a MESHBUF_PLAY_* value, from the next time that is set.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufSetPlayback(
    pose: *mut MeshbufPose,
    playback: u32,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        change(pose, |pose| {
            pose.set_playback(super::animation::playback(playback)?);
            Ok(())
        })
    }
}

/// Poses the model at a finite time of the current clip, which replaces any blend or override.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufSetAnimationTime(
    pose: *mut MeshbufPose,
    seconds: f64,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe { change(pose, |pose| pose.set_time(seconds)) }
}

/// Returns the time that was last set, neither wrapped nor clamped.
///
/// One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetAnimationTime(pose: *const MeshbufPose) -> f64 {
    // SAFETY: the contract of this module.
    unsafe { get(pose, |handle| Some(handle.pose.time())) }
}
