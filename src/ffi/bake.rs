//! Optimising, quantising, reducing keys and transcoding images.

use super::arguments::{array, create, nonzero, required};
use super::model::MeshbufModel;
use super::status::MeshbufStatus;
use crate::model::{BlockFormat, Bounds};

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
/// space. With 0, they and the colours and weights each get a small type whose loss is seldom
/// visible. Very dark gradients in linear vertex colours can show bands.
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

/// As meshbufQuantize(), but positions go on the grid of a box (3 floats a corner), whatever its error.
/// Models that are given the same box, such as the tiles of a terrain, keep their common vertices in
/// common. A vertex outside the box is an error.
///
/// Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, MALFORMED, UNSUPPORTED,
/// TOO_LARGE, OUT_OF_MEMORY. Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufQuantizeWithin(
    model: *const MeshbufModel,
    bounds_min: *const f32,
    bounds_max: *const f32,
    shortcode: u32,
    threads: u32,
    out: *mut *mut MeshbufModel,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        create(out, || {
            let model = &required(model, "model")?.model;
            let min = *required(bounds_min.cast(), "boundsMin")?;
            let max = *required(bounds_max.cast(), "boundsMax")?;
            let quantized =
                model.quantized_within(Bounds { min, max }, nonzero(shortcode), threads);
            quantized.and_then(MeshbufModel::new)
        })
    }
}

/// Makes a model that shares this one's data, and whose clips have fewer and smaller keys for joints.
/// Poses and GPU models work across the two.
///
/// No vertex moves by more than `error`, in the model's units. With 0, that is 1/1500 of how far each
/// moving branch of the skeleton reaches. MeshbufAnimation.error gives what was measured.
///
/// Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, OUT_OF_MEMORY. Any thread.
/// Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufReduceKeys(
    model: *const MeshbufModel,
    error: f32,
    threads: u32,
    out: *mut *mut MeshbufModel,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        create(out, || {
            let reduced = required(model, "model")?
                .model
                .with_reduced_keys((error != 0.0).then_some(error), threads);
            reduced.and_then(MeshbufModel::new)
        })
    }
}

/// Makes a model that shares this one's data, and whose compressed textures all have one of the
/// `count` block `formats`, or else are pixels. Each Basis texture takes the format that suits it
/// best. Poses work across the two models. meshbufUpload() does the same by itself, so this call is
/// for another graphics API, or for doing the work on other threads.
///
/// A format is a GL enum, as in MeshbufImage.blockFormat; unknown ones are ignored. With a `count` of
/// 0, `formats` may be NULL. `threads` is as in MeshbufLoadOptions.
///
/// Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, MALFORMED, UNSUPPORTED,
/// OUT_OF_MEMORY. Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufTranscodeImages(
    model: *const MeshbufModel,
    formats: *const u32,
    count: u32,
    threads: u32,
    out: *mut *mut MeshbufModel,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        create(out, || {
            let model = &required(model, "model")?.model;
            let formats = array(formats, count as usize, "formats")?;
            let formats: Vec<_> =
                formats.iter().copied().filter_map(BlockFormat::from_gl_enum).collect();
            model.with_transcoded_images(&formats, threads).and_then(MeshbufModel::new)
        })
    }
}
