//! Clips from other files.

use super::arguments::{self, array, create, input_struct, present, required, sized, text};
use super::model::MeshbufModel;
use super::status::MeshbufStatus;
use crate::animate::JoinOptions;
use crate::base::error::Result;
use libc::c_char;

/// Keep the model's bone lengths, and scale the travel of its hips to its legs. Since 1.1.
pub const MESHBUF_JOIN_RETARGET: u32 = 1 << 0;

/// A name in another file, and what it becomes in the model. Since 1.1.
#[repr(C)]
pub struct MeshbufNamePair {
    pub theirs: *const c_char,
    pub ours: *const c_char,
}

/// How the clips of another file are joined to a model. Since 1.1.
#[repr(C)]
#[derive(Default)]
pub struct MeshbufJoinOptions {
    pub struct_size: u32,
    /// MESHBUF_JOIN_*.
    pub flags: u32,
    /// The clips to take; by default all. `theirs` is a clip's name, or its index in decimal. `ours` is
    /// its new name, or NULL to keep the old one.
    pub clips: *const MeshbufNamePair,
    /// Joints of the other file, each with the model's joint that it drives, or with NULL for none. All
    /// other joints are matched as usual.
    pub joints: *const MeshbufNamePair,
    pub clip_count: u32,
    pub joint_count: u32,
}

input_struct!(MeshbufJoinOptions, first ended with joint_count);

/// # Safety
/// `first` is NULL, or points at `count` pairs whose texts are NULL or valid for `'a`.
unsafe fn pairs<'a>(
    first: *const MeshbufNamePair,
    count: u32,
    name: &str,
) -> Result<Vec<(&'a str, Option<&'a str>)>> {
    // SAFETY: the caller's promise.
    unsafe {
        let read = |pair: &MeshbufNamePair| {
            let theirs = present(text(pair.theirs, name)?, &format!("{name}->theirs"))?;
            Ok((theirs, text(pair.ours, name)?))
        };
        array(first, count as usize, name)?.iter().map(read).collect()
    }
}

/// meshbufJoinAnimations() with the default options.
///
/// Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, TOO_LARGE, OUT_OF_MEMORY.
/// Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufAddAnimations(
    model: *const MeshbufModel,
    other: *const MeshbufModel,
    out: *mut *mut MeshbufModel,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe { meshbufJoinAnimations(model, other, std::ptr::null(), out) }
}

/// Makes a model that shares this one's data and also has the clips of `other`, each after its
/// own of the same type. `options` may be NULL.
///
/// Joints and morph targets are matched by name, and the clips are brought to the model's units and
/// axes. What has no match is left out with a warning; if nothing has, that is an error. Poses and GPU
/// models work across the two, and a pose plays the clips of the model it was created for.
///
/// Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, NOT_FOUND, UNSUPPORTED, TOO_LARGE,
/// OUT_OF_MEMORY. Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufJoinAnimations(
    model: *const MeshbufModel,
    other: *const MeshbufModel,
    options: *const MeshbufJoinOptions,
    out: *mut *mut MeshbufModel,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        create(out, || {
            let (model, other) =
                (&required(model, "model")?.model, &required(other, "other")?.model);
            let given = sized(options)?;
            let has = arguments::flags(given.flags, MESHBUF_JOIN_RETARGET, "MeshbufJoinOptions")?;
            let options = JoinOptions {
                clips: &pairs(given.clips, given.clip_count, "clips")?,
                joints: &pairs(given.joints, given.joint_count, "joints")?,
                retarget: has(MESHBUF_JOIN_RETARGET),
            };
            model.with_joined_animations(other, &options).and_then(MeshbufModel::new)
        })
    }
}
