//! A pose's vertices and bounds, on the CPU.

use super::arguments::{self, array, input_struct, required, required_mut, sized};
use super::pose::MeshbufPose;
use super::status::{MeshbufStatus, status};
use crate::animate::{Pose, SkinTargets, Strided};
use crate::base::error::Error;
use crate::model::Bounds;
use std::cell::Cell;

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
/// A box that holds the exact one, for culling, at the cost of one box transform for each joint.
pub const MESHBUF_BOUNDS_LOOSE: u32 = 1;
/// Added to MESHBUF_BOUNDS_EXACT or MESHBUF_BOUNDS_LOOSE, it leaves out what is hidden. Since 1.1.
pub const MESHBUF_BOUNDS_SHOWN: u32 = 1 << 8;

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
