//! A model's joints, attachments and clips.

use super::arguments::{self, get, index, lend, output, required, required_mut, text};
use super::model::MeshbufModel;
use super::rig::*;
use super::status::{MeshbufStatus, getter, status};
use super::values::index_or_none;
use crate::animate::Playback;
use crate::base::error::Result;
use crate::model::Model;
use libc::c_char;

/// Types of animation, and masks that choose the halves of one that has both.
pub const MESHBUF_ANIM_SKELETAL: u32 = 1;
pub const MESHBUF_ANIM_FRAME: u32 = 2;
pub const MESHBUF_ANIM_BOTH: u32 = 3;

/// What time does past the ends of a clip.
pub const MESHBUF_PLAY_AS_FILE: u32 = 0;
pub const MESHBUF_PLAY_LOOP: u32 = 1;
pub const MESHBUF_PLAY_CLAMP: u32 = 2;

pub(super) fn playback(value: u32) -> Result<Playback> {
    let table = [
        (MESHBUF_PLAY_AS_FILE, Playback::AsFile),
        (MESHBUF_PLAY_LOOP, Playback::Loop),
        (MESHBUF_PLAY_CLAMP, Playback::Clamp),
    ];
    arguments::choice(value, &table, "playback")
}

/// Returns a joint, or NULL for -1 and past the last.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetJoint(
    model: *const MeshbufModel,
    index: i32,
) -> *const MeshbufJoint {
    // SAFETY: the contract of this module.
    unsafe { lend(model, |model| model.described.joints.get(index as usize)) }
}

/// Returns an attachment, or NULL for -1 and past the last.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetAttachment(
    model: *const MeshbufModel,
    index: i32,
) -> *const MeshbufAttachment {
    // SAFETY: the contract of this module.
    unsafe { lend(model, |model| model.described.attachments.get(index as usize)) }
}

/// Returns a morph target, or NULL for -1 and past the last.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetMorphTarget(
    model: *const MeshbufModel,
    index: i32,
) -> *const MeshbufMorphTarget {
    // SAFETY: the contract of this module.
    unsafe { lend(model, |model| model.described.morph_targets.get(index as usize)) }
}

/// Returns a clip, or NULL for -1 and past the last. Skeletal clips come first, then frame clips,
/// then those with both.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetAnimation(
    model: *const MeshbufModel,
    index: i32,
) -> *const MeshbufAnimation {
    // SAFETY: the contract of this module.
    unsafe { lend(model, |model| model.described.animations.get(index as usize)) }
}

/// Runs one of the model's searches by name, and returns the index or -1.
///
/// # Safety
/// The contract of this module.
pub(super) unsafe fn find(
    model: *const MeshbufModel,
    name: *const c_char,
    find: fn(&Model, &str) -> Option<usize>,
) -> i32 {
    // SAFETY: the caller's promise.
    index_or_none(getter(|| unsafe {
        Some(find(&model.as_ref()?.model, text(name, "name").ok()??))
    }))
}

/// Returns the index of the first joint of a name, or -1.
///
/// Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufFindJoint(model: *const MeshbufModel, name: *const c_char) -> i32 {
    // SAFETY: the contract of this module.
    unsafe { find(model, name, Model::find_joint) }
}

/// Returns the index of the first attachment of a name, or -1.
///
/// Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufFindAttachment(
    model: *const MeshbufModel,
    name: *const c_char,
) -> i32 {
    // SAFETY: the contract of this module.
    unsafe { find(model, name, Model::find_attachment) }
}

/// Returns the index of the first morph target of a name, or -1.
///
/// Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufFindMorphTarget(
    model: *const MeshbufModel,
    name: *const c_char,
) -> i32 {
    // SAFETY: the contract of this module.
    unsafe { find(model, name, Model::find_morph_target) }
}

/// Returns the index of the first clip of a name, or -1.
///
/// Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufFindAnimation(
    model: *const MeshbufModel,
    name: *const c_char,
) -> i32 {
    // SAFETY: the contract of this module.
    unsafe { find(model, name, Model::find_animation) }
}

/// The number of clips whose MESHBUF_ANIM_* type passes the test `counts`.
///
/// # Safety
/// The contract of this module.
unsafe fn count_types(model: *const MeshbufModel, counts: impl Fn(u32) -> bool) -> u32 {
    let count = |handle: &MeshbufModel| {
        let clips = handle.model.animations().iter();
        Some(clips.filter(|clip| counts(clip.kind as u32)).count() as u32)
    };
    // SAFETY: the caller's promise.
    unsafe { get(model, count) }
}

/// Returns the number of clips of exactly one MESHBUF_ANIM_* type, or with 0 of all.
///
/// Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetAnimationCount(model: *const MeshbufModel, r#type: u32) -> u32 {
    // SAFETY: the contract of this module.
    unsafe { count_types(model, |kind| r#type == 0 || kind == r#type) }
}

/// Returns the index at which the clips of a type start, even if there are none.
///
/// Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetAnimationIndex(model: *const MeshbufModel, r#type: u32) -> u32 {
    // SAFETY: the contract of this module.
    unsafe { count_types(model, |kind| kind < r#type) }
}

/// Returns the index of a type's clip number `subindex`, or -1.
///
/// Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetAnim(
    model: *const MeshbufModel,
    r#type: u32,
    subindex: u32,
) -> i32 {
    // SAFETY: the contract of this module.
    let (first, count) = unsafe {
        (meshbufGetAnimationIndex(model, r#type), meshbufGetAnimationCount(model, r#type))
    };
    if subindex < count { (first + subindex) as i32 } else { -1 }
}

/// Returns a clip's MESHBUF_ANIM_* type, or 0 out of range.
///
/// Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetAnimType(model: *const MeshbufModel, animation: u32) -> u32 {
    // SAFETY: the contract of this module.
    unsafe {
        get(model, |handle| Some(handle.model.animations().get(animation as usize)?.kind as u32))
    }
}

/// Writes a weight for each joint: 1 for `joint` and all below it, 0 for the rest. That masks a
/// layer to one limb. `capacity` counts the floats that `out` holds.
///
/// Errors: INVALID_ARGUMENT. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetBranchWeights(
    model: *const MeshbufModel,
    joint: i32,
    out: *mut f32,
    capacity: usize,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    status(|| unsafe {
        let model = &required(model, "model")?.model;
        model.branch_weights(index(joint, "joint")?, output(out, capacity, model.joints().len())?)
    })
}

/// Writes how a joint's origin moves and how it turns, in model space, between two times of a
/// clip. A looping clip carries on from where its last frame ends, so whole loops add up.
///
/// Errors: INVALID_ARGUMENT. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetRootMotion(
    model: *const MeshbufModel,
    animation: i32,
    joint: i32,
    from_seconds: f64,
    to_seconds: f64,
    playback: u32,
    out: *mut MeshbufTransform,
) -> MeshbufStatus {
    status(|| {
        // SAFETY: the contract of this module.
        let (model, out) = unsafe { (&required(model, "model")?.model, required_mut(out, "out")?) };
        let (animation, joint) = (index(animation, "animation")?, index(joint, "joint")?);
        *out = model
            .root_motion(animation, joint, [from_seconds, to_seconds], self::playback(playback)?)?
            .into();
        Ok(())
    })
}
