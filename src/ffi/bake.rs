//! Optimising and quantising.

use super::arguments::{create, nonzero, required};
use super::model::MeshbufModel;
use super::status::MeshbufStatus;

/// Makes a model with the same triangles in an order that draws faster, and with equal vertices
/// merged. It needs its own poses. `threads` is as in MeshbufLoadOptions.
///
/// Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, UNSUPPORTED, TOO_LARGE,
/// OUT_OF_MEMORY. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufOptimize(
    model: *const MeshbufModel,
    threads: u32,
    out: *mut *mut MeshbufModel,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        create(out, || {
            required(model, "model")?.model.optimized(threads).and_then(MeshbufModel::new)
        })
    }
}

/// Makes a model with smaller vertices, which needs its own poses. MeshbufAttribute.error says how
/// much each attribute changed.
///
/// An obj2buf `shortcode` chooses the storage of positions, texture coordinates and the tangent
/// space. With 0, each is made as small as cannot be seen, and so are colours and weights.
///
/// Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, MALFORMED, UNSUPPORTED,
/// TOO_LARGE, OUT_OF_MEMORY. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufQuantize(
    model: *const MeshbufModel,
    shortcode: u32,
    threads: u32,
    out: *mut *mut MeshbufModel,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        create(out, || {
            required(model, "model")?
                .model
                .quantized(nonzero(shortcode), threads)
                .and_then(MeshbufModel::new)
        })
    }
}
