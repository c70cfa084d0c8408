//! Optimising, quantising and saving.

use super::arguments::{self, create, input_struct, nonzero, present, required, sized};
use super::model::MeshbufModel;
use super::status::{MeshbufStatus, status};
use super::values::c_string;
use crate::formats::SaveOptions;
use libc::{c_char, c_void};

/// In a .mbuf file, name the images instead of holding them. Those that are not at their paths
/// from the new file's folder are written there.
pub const MESHBUF_SAVE_TEXTURES_OUTSIDE: u32 = 1 << 0;

/// Gets one warning. The text lasts until it returns.
pub type MeshbufWarningCallback =
    Option<unsafe extern "C" fn(user: *mut c_void, text: *const c_char)>;

/// How to save a model.
#[repr(C)]
#[derive(Default)]
pub struct MeshbufSaveOptions {
    pub struct_size: u32,
    /// MESHBUF_SAVE_*.
    pub flags: u32,
    /// Is told of each thing that the format could not hold.
    pub warning: MeshbufWarningCallback,
    pub warning_user: *mut c_void,
}

input_struct!(MeshbufSaveOptions, first ended with warning_user);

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

/// Writes the format that the path's extension names, whole or not at all: .glb, .mbuf, .mm3d or
/// .obj. A .mbuf file holds the model exactly, with its images as they were loaded.
///
/// Errors: INVALID_ARGUMENT, NOT_FOUND, IO, MALFORMED, UNSUPPORTED, TOO_LARGE, OUT_OF_MEMORY. Any
/// thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufSave(
    model: *const MeshbufModel,
    path: *const c_char,
    options: *const MeshbufSaveOptions,
) -> MeshbufStatus {
    status(|| {
        // SAFETY: the contract of this module; every field is a number or a nullable pointer.
        let (model, path, given) =
            unsafe { (required(model, "model")?, arguments::path(path, "path")?, sized(options)?) };
        let has =
            arguments::flags(given.flags, MESHBUF_SAVE_TEXTURES_OUTSIDE, "MeshbufSaveOptions")?;
        let options =
            SaveOptions { textures_outside: has(MESHBUF_SAVE_TEXTURES_OUTSIDE), compress: None };
        for warning in model.model.save(present(path, "path")?, &options)? {
            // SAFETY: the caller's own function gets the caller's own pointer.
            given.warning.inspect(|it| unsafe {
                it(given.warning_user, c_string(&warning.to_string()).as_ptr())
            });
        }
        Ok(())
    })
}
