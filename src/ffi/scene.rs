//! Nodes, cameras and lights: reading them in a model, and moving and hiding them in a pose.

use super::animation::find;
use super::arguments::{get, index, lend, optional_index, output, required, required_mut};
use super::model::MeshbufModel;
use super::pose::MeshbufPose;
use super::rig::MeshbufTransform;
use super::scene_descriptions::{MeshbufCamera, MeshbufLight, MeshbufNode};
use super::status::{MeshbufStatus, status};
use crate::model::Model;
use libc::c_char;

/// Returns a node, or NULL for -1 and past the last. Only glTF and FBX files have any.
///
/// The model owns the result. Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetNode(
    model: *const MeshbufModel,
    index: i32,
) -> *const MeshbufNode {
    // SAFETY: the contract of this module.
    unsafe { lend(model, |model| model.described.scene.nodes.get(index as usize)) }
}

/// Returns the index of the first node of a name, or -1.
///
/// Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufFindNode(model: *const MeshbufModel, name: *const c_char) -> i32 {
    // SAFETY: the contract of this module.
    unsafe { find(model, name, Model::find_node) }
}

/// Returns a camera, or NULL for -1 and past the last. Each node that carries one has its own.
///
/// The model owns the result. Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetCamera(
    model: *const MeshbufModel,
    index: i32,
) -> *const MeshbufCamera {
    // SAFETY: the contract of this module.
    unsafe { lend(model, |model| model.described.scene.cameras.get(index as usize)) }
}

/// Returns a light, or NULL for -1 and past the last. Each node that carries one has its own.
///
/// The model owns the result. Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetLight(
    model: *const MeshbufModel,
    index: i32,
) -> *const MeshbufLight {
    // SAFETY: the contract of this module.
    unsafe { lend(model, |model| model.described.scene.lights.get(index as usize)) }
}

/// Returns the name of a scene that MeshbufLoadOptions.scene can choose, or NULL past the last.
///
/// The model owns the result. Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetSceneName(
    model: *const MeshbufModel,
    index: u32,
) -> *const c_char {
    // SAFETY: the contract of this module.
    unsafe { get(model, |model| model.described.scene.names.get(index as usize).copied()) }
}

/// Writes to `out` the view-projection matrix that looks through a camera, where a pose puts it, or
/// with NULL where the file does. `aspect` is the picture's width over its height.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetViewProjection(
    model: *const MeshbufModel,
    camera: i32,
    pose: *const MeshbufPose,
    aspect: f32,
    out: *mut f32,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    status(|| unsafe {
        let (model, pose) =
            (&required(model, "model")?.model, pose.as_ref().map(|handle| &handle.pose));
        let matrix = model.view_projection(index(camera, "camera")?, pose, aspect)?;
        output(out, 16, 16)?.copy_from_slice(&matrix);
        Ok(())
    })
}

/// Writes to `out` the matrix from a node's space to model space.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetNodeMatrix(
    pose: *const MeshbufPose,
    node: i32,
    out: *mut f32,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    status(|| unsafe {
        let matrix = required(pose, "pose")?.pose.node_matrix(index(node, "node")?)?;
        output(out, 16, 16)?.copy_from_slice(&matrix);
        Ok(())
    })
}

/// Writes a node's transform relative to its parent.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetNodeTransform(
    pose: *const MeshbufPose,
    node: i32,
    out: *mut MeshbufTransform,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    status(|| unsafe {
        let transform = required(pose, "pose")?.pose.node_transform(index(node, "node")?)?;
        *required_mut(out, "out")? = transform.into();
        Ok(())
    })
}

/// Moves a node of a kept scene, and all below it follow. It stays there, except in the properties
/// that a playing clip drives, also while that clip fades out. The cost is that of the node's branch.
/// In a model whose MeshbufInfo.keepsScene is 0, this is an error.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufSetNodeTransform(
    pose: *mut MeshbufPose,
    node: i32,
    transform: *const MeshbufTransform,
) -> MeshbufStatus {
    // SAFETY: the contract of this module. The transform is copied before the pose is borrowed.
    status(|| unsafe {
        let transform = *required(transform, "transform")?;
        required_mut(pose, "pose")?.pose.set_node_transform(index(node, "node")?, transform.into())
    })
}

/// Returns 1 if a node is hidden, by itself or by one above it, and else 0.
///
/// One thread at a time. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufIsNodeHidden(pose: *const MeshbufPose, node: i32) -> u32 {
    // SAFETY: the contract of this module.
    unsafe { get(pose, |handle| handle.pose.is_node_hidden(node as usize).ok()) }.into()
}

/// Hides a node with all below it, or shows it again if `hidden` is 0. This also works in a model that
/// does not keep its scene. Each node starts as the file has it. A node that is shown again stays hidden
/// while one above it is.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufSetNodeHidden(
    pose: *mut MeshbufPose,
    node: i32,
    hidden: u32,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    status(|| unsafe {
        required_mut(pose, "pose")?.pose.set_node_hidden(index(node, "node")?, hidden != 0)
    })
}

/// For the copy of a mesh that a node shows, writes the matrix that takes its skinned vertices to
/// model space, and a loose box around them there (3 floats a corner). Each of the three may be NULL.
/// A mesh in model space has the identity, and its `node` may be -1.
///
/// Errors: INVALID_ARGUMENT. One thread at a time. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetPlacedMesh(
    pose: *const MeshbufPose,
    node: i32,
    mesh: u32,
    matrix: *mut f32,
    bounds_min: *mut f32,
    bounds_max: *mut f32,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    status(|| unsafe {
        let pose = &required(pose, "pose")?.pose;
        let (placed, bounds) = pose.placed_mesh(optional_index(node, "node")?, mesh as usize)?;
        for (out, values) in
            [(matrix, &placed[..]), (bounds_min, &bounds.min), (bounds_max, &bounds.max)]
        {
            if !out.is_null() {
                output(out, values.len(), values.len())?.copy_from_slice(values);
            }
        }
        Ok(())
    })
}
