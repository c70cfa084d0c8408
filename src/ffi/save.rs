//! Saving, to disk or to memory.

use super::arguments::{self, constant, input_struct, present, required, sized, text};
use super::constants::WARNING_KINDS;
use super::model::MeshbufModel;
use super::status::{MeshbufStatus, status};
use super::values::c_string;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::warning::Warning;
use crate::formats::SaveOptions;
use libc::{c_char, c_void};

/// In a .mbuf file, name the images instead of holding them. Those that are not at their paths
/// from the new file's folder are written there.
pub const MESHBUF_SAVE_TEXTURES_OUTSIDE: u32 = 1 << 0;
/// In a .mbuf or .glb file, store vertices, indices and keys with meshoptimizer's codecs. That loses
/// nothing, except that a triangle may start at another corner. Optimise the model first. Since 1.1.
pub const MESHBUF_SAVE_COMPRESSED: u32 = 1 << 1;
/// In a .glb file, store vertices and rotations in integers, as KHR_mesh_quantization allows. Since 1.1.
pub const MESHBUF_SAVE_QUANTIZED: u32 = 1 << 2;

/// Gets one warning. The text lasts until it returns.
pub type MeshbufWarningCallback =
    Option<unsafe extern "C" fn(user: *mut c_void, text: *const c_char)>;

/// Gets one warning, with its MESHBUF_WARNING_* kind. It runs on the calling thread. Since 1.1.
pub type MeshbufWarningKindCallback =
    Option<unsafe extern "C" fn(user: *mut c_void, kind: u32, text: *const c_char)>;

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
    /// As `warning`, but is also told each warning's kind. It too gets `warningUser`. Since 1.1.
    pub warning_with_kind: MeshbufWarningKindCallback,
}

input_struct!(MeshbufSaveOptions, first ended with warning_user);

impl MeshbufSaveOptions {
    fn to_options(&self) -> Result<SaveOptions<'static>> {
        let known = arguments::flags_up_to(MESHBUF_SAVE_QUANTIZED);
        let has = arguments::flags(self.flags, known, "MeshbufSaveOptions")?;
        Ok(SaveOptions {
            textures_outside: has(MESHBUF_SAVE_TEXTURES_OUTSIDE),
            compressed: has(MESHBUF_SAVE_COMPRESSED),
            quantized: has(MESHBUF_SAVE_QUANTIZED),
            compress: None,
        })
    }

    fn report(&self, warnings: &[Warning]) {
        for warning in warnings {
            let (kind, text) =
                (constant(warning.kind(), &WARNING_KINDS), c_string(&warning.to_string()));
            if let Some(tell) = self.warning {
                // SAFETY: the caller's own function gets the caller's own pointer.
                unsafe { tell(self.warning_user, text.as_ptr()) };
            }
            if let Some(tell) = self.warning_with_kind {
                // SAFETY: the caller's own function gets the caller's own pointer.
                unsafe { tell(self.warning_user, kind, text.as_ptr()) };
            }
        }
    }
}

/// Writes the format that the path's extension names, whole or not at all: .glb, .mbuf, .mm3d, .obj,
/// .ply or .stl. A .mbuf file holds the model exactly, with its images as they were loaded. The other
/// formats are right-handed, so a left-handed model is mirrored back for them. A flag that the
/// format has no use for is an error.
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
        given.report(&model.model.save(present(path, "path")?, &given.to_options()?)?);
        Ok(())
    })
}

/// Gets one whole file, whose name and data last until it returns. Return 0, or anything else to
/// make the save fail with MESHBUF_ERROR_IO. It runs on the calling thread. Since 1.1.
pub type MeshbufWriteCallback = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        name: *const c_char,
        data: *const c_void,
        size: usize,
    ) -> i32,
>;

/// As meshbufSave(), but touches no disk. The ending of `name` chooses the format.
///
/// Once all is made, `write` gets the model's own file under `name`, and then each file that it
/// names, such as an image, under its path from the model's folder.
///
/// Errors: INVALID_ARGUMENT, IO, MALFORMED, UNSUPPORTED, TOO_LARGE, OUT_OF_MEMORY. Any thread.
/// Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufSaveMemory(
    model: *const MeshbufModel,
    name: *const c_char,
    options: *const MeshbufSaveOptions,
    write: MeshbufWriteCallback,
    user: *mut c_void,
) -> MeshbufStatus {
    status(|| {
        // SAFETY: the contract of this module; every field is a number or a nullable pointer.
        let (model, name, given) =
            unsafe { (required(model, "model")?, text(name, "name")?, sized(options)?) };
        let (name, write) = (present(name, "name")?, present(write, "write")?);
        let saved = model.model.save_memory(name, &given.to_options()?)?;
        let companions = saved.companions.iter().map(|(path, bytes)| (path.as_str(), bytes));
        for (path, bytes) in [(name, &saved.main)].into_iter().chain(companions) {
            let c_path = c_string(path);
            // SAFETY: the caller's own function gets the caller's own pointer.
            let outcome =
                unsafe { write(user, c_path.as_ptr(), bytes.as_ptr().cast(), bytes.len()) };
            if outcome != 0 {
                return Err(Error::new(ErrorKind::Io, "the write callback failed").in_file(path));
            }
        }
        given.report(&saved.warnings);
        Ok(())
    })
}
