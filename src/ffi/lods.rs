//! Levels of detail.

use super::arguments::{create, lend, required};
use super::descriptions::MeshbufLod;
use super::model::MeshbufModel;
use super::status::MeshbufStatus;

/// Makes a model that shares this one's vertices, and has `count` coarser levels of detail, at most 16,
/// in the place of any that this one has. Poses work across the two. A model without triangles gets none.
///
/// Each level aims at half the triangles of the one before, and repeats that one if nothing more can
/// go. With the full model as level 0, the result has `count` + 1 levels. The borders of meshes stay
/// where they are, and seams in texture coordinates, colours and weights stay seams. `threads` is as in
/// MeshbufLoadOptions.
///
/// Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, UNSUPPORTED, TOO_LARGE,
/// OUT_OF_MEMORY. Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGenerateLods(
    model: *const MeshbufModel,
    count: u32,
    threads: u32,
    out: *mut *mut MeshbufModel,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        create(out, || {
            let with_lods = required(model, "model")?.model.with_lods(count as usize, threads);
            with_lods.and_then(MeshbufModel::new)
        })
    }
}

/// Returns a level of detail, or NULL past the last. Level 0 is the full model, which every model has.
///
/// The model owns the result. Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetLod(model: *const MeshbufModel, lod: u32) -> *const MeshbufLod {
    // SAFETY: the contract of this module.
    unsafe { lend(model, |model| Some(&model.described.lods.get(lod as usize)?.lod)) }
}

/// Makes a model whose only level of detail is one of this model's. It has just the vertices that the
/// level uses, so it needs its own poses.
///
/// Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, TOO_LARGE, OUT_OF_MEMORY. Any thread.
/// Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufExtractLod(
    model: *const MeshbufModel,
    lod: u32,
    out: *mut *mut MeshbufModel,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        create(out, || {
            required(model, "model")?.model.extract_lod(lod as usize).and_then(MeshbufModel::new)
        })
    }
}
