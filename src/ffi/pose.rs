//! Poses: playing, blending, overriding and skinning.

use super::animation::*;
use super::arguments::{
    self, array, create, free, get, index, input_struct, optional_choice, optional_index, output,
    required, required_mut, sized,
};
use super::model::MeshbufModel;
use super::rig::MeshbufTransform;
use super::status::{MeshbufStatus, status};
use super::values::index_or_none;
use crate::animate::{Layer, Pose, Reference, SkinTargets, Strided};
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::model::{AnimationType, Bounds, Transform};
use std::cell::Cell;

/// One instance of a model in motion; for one thread at a time. Each call that changes it brings
/// its matrices up to date, and allocates only where it says so. A call that fails leaves it unchanged.
/// A setter may be given any part of the pose's own arrays.
pub struct MeshbufPose {
    pub(super) pose: Pose,
    /// Room for a copy of the values that a setter is given, which may lie in the pose itself.
    given: Vec<f32>,
}

/// The layer covers those before it, fully at weight 1, instead of averaging with them.
pub const MESHBUF_LAYER_COVERS: u32 = 1 << 0;
/// The layer takes no part in the mean, and afterwards adds how its clip differs from its own time 0.
/// Since 1.1.
pub const MESHBUF_LAYER_ADDS: u32 = 1 << 1;
/// The same, but it adds how its clip differs from the rest pose. Since 1.1.
pub const MESHBUF_LAYER_ADDS_FROM_REST: u32 = 1 << 2;

/// One clip's part in a blend.
#[repr(C)]
#[derive(Default)]
pub struct MeshbufLayer {
    pub struct_size: u32,
    /// MESHBUF_LAYER_*.
    pub flags: u32,
    /// The clip, or -1 for the rest pose.
    pub animation: i32,
    /// MESHBUF_PLAY_*.
    pub playback: u32,
    pub seconds: f64,
    /// As in meshbufSetCurrentAnimation().
    pub mask: u32,
    /// 0 or more; a layer of weight 0 has no effect.
    pub weight: f32,
    /// Optional: a factor on `weight` for each joint. With them, the layer leaves frame data alone.
    pub joint_weights: *const f32,
    pub joint_weight_count: usize,
}

input_struct!(MeshbufLayer, first ended with joint_weight_count);

/// Where meshbufSkin() writes. Each pointer may be NULL, and they may interleave in one buffer.
/// A stride is in bytes and a multiple of 4; 0 means tightly packed.
#[repr(C)]
#[derive(Default)]
pub struct MeshbufSkinTargets {
    pub struct_size: u32,
    /// The vertices that each target has room for: at least the model's.
    pub vertex_capacity: u32,
    /// 3 floats a vertex.
    pub positions: *mut f32,
    pub position_stride: usize,
    /// 3 floats a vertex, of unit length unless a joint's scale is 0 or extreme.
    pub normals: *mut f32,
    pub normal_stride: usize,
    /// 4 floats a vertex: a unit vector, and the bitangent's sign.
    pub tangents: *mut f32,
    pub tangent_stride: usize,
}

input_struct!(MeshbufSkinTargets, first ended with tangent_stride);

/// The smallest box, at about the cost of skinning the positions. It allocates as meshbufSkin() does.
pub const MESHBUF_BOUNDS_EXACT: u32 = 0;
/// A box that holds that one, for culling, at the cost of one box transform for each joint.
pub const MESHBUF_BOUNDS_LOOSE: u32 = 1;
/// Added to either, it leaves out what is hidden. Since 1.1.
pub const MESHBUF_BOUNDS_SHOWN: u32 = 1 << 8;

fn mask(value: u32) -> Result<Option<AnimationType>> {
    let table = [
        (MESHBUF_ANIM_SKELETAL, AnimationType::Skeletal),
        (MESHBUF_ANIM_FRAME, AnimationType::Frame),
        (MESHBUF_ANIM_BOTH, AnimationType::Both),
    ];
    optional_choice(value, &table, "mask")
}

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
unsafe fn set<const N: usize>(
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
/// meanwhile; a blend, an override or an unfinished fade is held as it stands.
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

/// The same, but the clip starts at the time `start`, and the fade ends `seconds` after that.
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
        change(pose, |pose| super::animation::playback(playback).map(|it| pose.set_playback(it)))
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

/// Poses the model by the weighted mean of `count` layers. Each takes part in the halves that it
/// plays, and what none has weight on is at rest. The current clip takes over again when the time
/// is next set.
///
/// Errors: INVALID_ARGUMENT, UNSUPPORTED. One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufBlend(
    pose: *mut MeshbufPose,
    layers: *const MeshbufLayer,
    count: usize,
) -> MeshbufStatus {
    let read = |given: Result<MeshbufLayer>| {
        let given = given?;
        let (start, length) = (given.joint_weights, given.joint_weight_count);
        // SAFETY: the contract of this module.
        let factors = (!start.is_null()).then(|| unsafe { array(start, length, "jointWeights") });
        let has =
            arguments::flags(given.flags, 2 * MESHBUF_LAYER_ADDS_FROM_REST - 1, "MeshbufLayer")?;
        let from_start = has(MESHBUF_LAYER_ADDS).then_some(Reference::Start);
        Ok(Layer {
            mask: mask(given.mask)?,
            playback: playback(given.playback)?,
            joint_weights: factors.transpose()?,
            covers: has(MESHBUF_LAYER_COVERS),
            adds_from: has(MESHBUF_LAYER_ADDS_FROM_REST).then_some(Reference::Rest).or(from_start),
            ..Layer::new(optional_index(given.animation, "animation")?, given.seconds, given.weight)
        })
    };
    // SAFETY: the contract of this module.
    unsafe {
        change(pose, |pose| {
            pose.blend_each(arguments::each_sized(layers, count, "layers").map(read))
        })
    }
}

/// Writes the transforms of `count` joints, from joint `first` on.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetLocalTransforms(
    pose: *const MeshbufPose,
    first: i32,
    count: u32,
    out: *mut MeshbufTransform,
) -> MeshbufStatus {
    status(|| {
        // SAFETY: the contract of this module.
        let (pose, out) = unsafe {
            (&required(pose, "pose")?.pose, output(out, count as usize, count as usize)?)
        };
        let range = pose.joint_range(index(first, "joint")?, out.len())?;
        out.iter_mut()
            .zip(pose.local_transforms().skip(range.start))
            .for_each(|(to, from)| *to = from.into());
        Ok(())
    })
}

/// Overrides them, until the next time or blend. Children follow, and one joint costs only its branch.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufSetLocalTransforms(
    pose: *mut MeshbufPose,
    first: i32,
    count: u32,
    transforms: *const MeshbufTransform,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        set::<10>(pose, count, (transforms.cast(), "transforms"), |pose, transforms| {
            let transform = |&[x, y, z, i, j, k, w, width, height, depth]: &[f32; 10]| Transform {
                translation: [x, y, z],
                rotation: [i, j, k, w],
                scale: [width, height, depth],
            };
            pose.set_local_transforms(index(first, "joint")?, transforms.iter().map(transform))
        })
    }
}

/// Returns the weight of each morph target, or NULL without any. They change with the pose.
///
/// The pose owns the result. One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetMorphWeights(pose: *const MeshbufPose) -> *const f32 {
    // SAFETY: the contract of this module.
    unsafe {
        get(pose, |handle| {
            handle.pose.morph_weights().first().map(|_| handle.pose.morph_weights().as_ptr())
        })
    }
}

/// Overrides the weights of `count` morph targets, until the next time or blend.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufSetMorphWeights(
    pose: *mut MeshbufPose,
    first: i32,
    count: u32,
    weights: *const f32,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        set::<1>(pose, count, (weights, "weights"), |pose, weights| {
            pose.set_morph_weights(index(first, "morph target")?, weights.as_flattened())
        })
    }
}

fn matrices_from(all: &[[f32; 16]], first: i32) -> Option<*const f32> {
    all.get(first as usize..).filter(|it| !it.is_empty()).map(|it| it.as_ptr().cast())
}

/// Returns the matrix from a joint's space to model space, or NULL out of range. Those of later
/// joints follow it, and all change with the pose.
///
/// The pose owns the result. One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetJointMatrix(pose: *const MeshbufPose, joint: i32) -> *const f32 {
    // SAFETY: the contract of this module.
    unsafe { get(pose, |handle| matrices_from(handle.pose.joint_matrices(), joint)) }
}

/// The same for an attachment.
///
/// The pose owns the result. One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetAttachmentMatrix(
    pose: *const MeshbufPose,
    attachment: i32,
) -> *const f32 {
    // SAFETY: the contract of this module.
    unsafe { get(pose, |handle| matrices_from(handle.pose.attachment_matrices(), attachment)) }
}

/// Overrides the matrices of `count` joints, as a ragdoll does. Children do not follow.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufSetJointMatrices(
    pose: *mut MeshbufPose,
    first: i32,
    count: u32,
    matrices: *const f32,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        set(pose, count, (matrices, "matrices"), |pose, matrices| {
            pose.set_joint_matrices(index(first, "joint")?, matrices)
        })
    }
}

/// Returns, for each joint, the matrix that takes its vertices from the bind pose to this one; or
/// NULL without joints. They change with the pose.
///
/// The pose owns the result. One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetPalette(pose: *const MeshbufPose) -> *const f32 {
    // SAFETY: the contract of this module.
    unsafe { get(pose, |handle| matrices_from(handle.pose.palette(), 0)) }
}

/// Overrides the palette of `count` joints, for skinning and bounds alone.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufSetPalette(
    pose: *mut MeshbufPose,
    first: i32,
    count: u32,
    matrices: *const f32,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        set(pose, count, (matrices, "matrices"), |pose, matrices| {
            pose.set_palette(index(first, "joint")?, matrices)
        })
    }
}

/// Writes the box around the posed vertices, 3 floats a corner. `kind` is a MESHBUF_BOUNDS_* value.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetPoseBounds(
    pose: *const MeshbufPose,
    kind: u32,
    bounds_min: *mut f32,
    bounds_max: *mut f32,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    status(|| unsafe {
        let pose = &required(pose, "pose")?.pose;
        let kinds = [
            (MESHBUF_BOUNDS_EXACT, Pose::bounds as fn(&Pose) -> Bounds),
            (MESHBUF_BOUNDS_LOOSE, Pose::loose_bounds),
            (MESHBUF_BOUNDS_EXACT | MESHBUF_BOUNDS_SHOWN, Pose::shown_bounds),
            (MESHBUF_BOUNDS_LOOSE | MESHBUF_BOUNDS_SHOWN, Pose::loose_shown_bounds),
        ];
        let bounds = arguments::choice(kind, &kinds, "kind")?(pose);
        *required_mut(bounds_min.cast(), "boundsMin")? = bounds.min;
        *required_mut(bounds_max.cast(), "boundsMax")? = bounds.max;
        Ok(())
    })
}

/// Writes the posed vertices, in model space; those of a mesh in its nodes' space stay there.
/// NOT_FOUND means that the model lacks the attribute of a target.
///
/// The first call for a model arranges its vertices, for all its poses to share, and so allocates.
///
/// Errors: INVALID_ARGUMENT, NOT_FOUND, UNSUPPORTED, OUT_OF_MEMORY. One thread at a time. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufSkin(
    pose: *const MeshbufPose,
    targets: *const MeshbufSkinTargets,
) -> MeshbufStatus {
    status(|| {
        // SAFETY: the contract of this module; every field is a number or a pointer.
        let (pose, given) = unsafe { (&required(pose, "pose")?.pose, sized(targets)?) };
        let (count, capacity) = (pose.vertex_count(), given.vertex_capacity as usize);
        if capacity < count {
            return Err(Error::argument(format!(
                "vertexCapacity is {capacity}; the model has {count} vertices"
            )));
        }
        let target = |floats: *mut f32, bytes: usize, components: usize| {
            if !bytes.is_multiple_of(4) {
                return Err(Error::argument(format!(
                    "a stride of {bytes} bytes is not a multiple of 4"
                )));
            }
            let stride = if bytes == 0 { components } else { bytes / 4 };
            let length = count
                .checked_sub(1)
                .map_or(0, |last| last.saturating_mul(stride).saturating_add(components));
            // SAFETY: the caller has room for the vertices, and cells may overlap.
            let cells = (!floats.is_null())
                .then(|| unsafe { array(floats.cast::<Cell<f32>>(), length, "a target") });
            Ok(cells.transpose()?.map(|cells| Strided::new(cells, stride)))
        };
        pose.skin(&SkinTargets {
            positions: target(given.positions, given.position_stride, 3)?,
            normals: target(given.normals, given.normal_stride, 3)?,
            tangents: target(given.tangents, given.tangent_stride, 4)?,
        })
    })
}
