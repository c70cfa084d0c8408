//! Blending several clips into a pose.

use super::animation::*;
use super::arguments::{self, array, input_struct, optional_index};
use super::pose::{MeshbufPose, change, mask};
use super::status::MeshbufStatus;
use crate::animate::{AdditiveBase, Layer};
use crate::base::error::{Error, Result};

/// The layer covers those before it, fully at weight 1, instead of averaging with them.
pub const MESHBUF_LAYER_COVERS: u32 = 1 << 0;
/// The layer takes no part in the mean, and afterwards adds how its clip differs from its own time 0.
/// Since 1.1.
pub const MESHBUF_LAYER_ADDS: u32 = 1 << 1;
/// The layer adds how its clip differs from the rest pose. A layer has at most one of
/// MESHBUF_LAYER_COVERS, MESHBUF_LAYER_ADDS and MESHBUF_LAYER_ADDS_FROM_REST. Since 1.1.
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
        let known = arguments::flags_up_to(MESHBUF_LAYER_ADDS_FROM_REST);
        let has = arguments::flags(given.flags, known, "MeshbufLayer")?;
        if has(MESHBUF_LAYER_ADDS) && has(MESHBUF_LAYER_ADDS_FROM_REST) {
            return Err(Error::argument(
                "a layer adds from its start or from the rest pose, not both",
            ));
        }
        let adds_from = if has(MESHBUF_LAYER_ADDS_FROM_REST) {
            Some(AdditiveBase::Rest)
        } else if has(MESHBUF_LAYER_ADDS) {
            Some(AdditiveBase::Start)
        } else {
            None
        };
        Ok(Layer {
            mask: mask(given.mask)?,
            playback: playback(given.playback)?,
            joint_weights: factors.transpose()?,
            covers: has(MESHBUF_LAYER_COVERS),
            adds_from,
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
