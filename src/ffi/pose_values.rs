//! Reading and overriding a pose's transforms, weights and matrices.

use super::arguments::{get, index, output, required};
use super::pose::{MeshbufPose, set};
use super::rig::MeshbufTransform;
use super::status::{MeshbufStatus, status};
use crate::model::Transform;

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
        for (to, from) in out.iter_mut().zip(pose.local_transforms().skip(range.start)) {
            *to = from.into();
        }
        Ok(())
    })
}

/// Overrides the local transforms of `count` joints, from joint `first` on, until the next time or
/// blend. Children follow, and one joint costs only its branch.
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
            let weights = handle.pose.morph_weights();
            (!weights.is_empty()).then_some(weights.as_ptr())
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
    all.get(first as usize..).filter(|rest| !rest.is_empty()).map(|rest| rest.as_ptr().cast())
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

/// As meshbufGetJointMatrix(), but for an attachment.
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
