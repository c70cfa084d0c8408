//! Loading models.

use super::arguments::{
    self, array, choice, create, input_struct, nonzero, optional_choice, present, sized, text,
};
use super::constants::{AXES, UV_ORIGINS};
use super::model::MeshbufModel;
use super::source::MeshbufSource;
use super::status::MeshbufStatus;
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::formats::{LoadOptions, TextureMode};
use crate::model::{IndexWidth, Model};
use libc::{c_char, c_void};
use std::path::Path;

/// Make normals if the file has none. OBJ follows its smoothing groups.
pub const MESHBUF_LOAD_GENERATE_NORMALS: u32 = 1 << 0;
/// Make MikkTSpace tangents, and the normals they need, if the file has none.
pub const MESHBUF_LOAD_GENERATE_TANGENTS: u32 = 1 << 1;
/// Move the centre of the bounds to the origin, and report it in MeshbufInfo.offset. OBJ positions
/// keep double precision until then.
pub const MESHBUF_LOAD_RECENTER: u32 = 1 << 2;
/// Follow `..`, absolute paths and links out of the root. Only for files that you trust.
pub const MESHBUF_LOAD_ALLOW_OUTSIDE_ROOT: u32 = 1 << 3;
/// Scale the model to metres if the file states its unit, and then by `scale`. Since 1.1.
pub const MESHBUF_LOAD_METERS: u32 = 1 << 4;
/// Mirror the model for left-handed axes: along Z, or along Y if Z is up. The corners of each
/// triangle change their order, so a left-handed camera sees fronts clockwise. Since 1.1.
pub const MESHBUF_LOAD_LEFT_HANDED: u32 = 1 << 5;
/// Store each rigid mesh of a glTF or FBX file once, for its nodes to place, instead of a copy in
/// model space for each node. Draw it with meshbufDraw(), or walk its nodes. Since 1.1.
pub const MESHBUF_LOAD_KEEP_SCENE: u32 = 1 << 6;
/// Keep further sets of texture coordinates and colours, and a file's own attributes. They become
/// custom attributes of floats, with names such as "TEXCOORD_2", "COLOR_1" and "_WIND". Since 1.1.
pub const MESHBUF_LOAD_KEEP_ATTRIBUTES: u32 = 1 << 7;
/// Leave the texture coordinates of a glTF or FBX file as they are. By default, the set of a material's
/// first map becomes the first set, and is given that map's transform. Since 1.1.
pub const MESHBUF_LOAD_KEEP_TEXCOORDS: u32 = 1 << 8;

/// Find, read and decode the images that materials name.
pub const MESHBUF_TEXTURES_DECODE: u32 = 0;
/// Find and read them, and keep the bytes of their files. Such images are not uploaded.
pub const MESHBUF_TEXTURES_ENCODED: u32 = 1;
/// Keep their paths and open nothing.
pub const MESHBUF_TEXTURES_SKIP: u32 = 2;

/// Gets a fraction that rises from 0 to 1, on the loading thread. Return 0 to go on, or anything
/// else to cancel.
pub type MeshbufProgressCallback =
    Option<unsafe extern "C" fn(user: *mut c_void, fraction: f32) -> i32>;

/// How to load a model.
#[repr(C)]
#[derive(Default)]
pub struct MeshbufLoadOptions {
    pub struct_size: u32,
    /// MESHBUF_LOAD_*.
    pub flags: u32,
    /// Where the model and the files that it names come from, instead of the disk.
    pub source: *const MeshbufSource,
    /// The folder that holds everything a model on disk may name. By default, its own folder.
    pub root: *const c_char,
    /// For meshbufLoadMemory(): the model's name in messages, and its path within `source`.
    pub name: *const c_char,
    pub progress: MeshbufProgressCallback,
    pub progress_user: *mut c_void,
    /// MESHBUF_TEXTURES_*.
    pub textures: u32,
    /// MESHBUF_AXIS_*: turn the model so that this axis points up.
    pub up_axis: u32,
    /// MESHBUF_AXIS_*: what points up in the file, where its format's custom is wrong.
    pub file_up_axis: u32,
    /// Multiply positions by this positive number.
    pub scale: f32,
    /// MESHBUF_UV_*: flip V if need be, so that this corner is (0, 0).
    pub uv_origin: u32,
    /// 1, 2 or 4 bytes an index. The load fails if those cannot reach every vertex.
    pub index_size: u32,
    /// The most threads to use, the caller's included. The result does not depend on it.
    pub threads: u32,
    /// The shortcode of an obj2buf buffer that has no header.
    pub shortcode: u32,
    /// With `shortcode`, for an indexed buffer: its number of vertices.
    pub vertex_count: u32,
    /// With `shortcode`, instead of `vertexCount`: its number of indices.
    pub index_count: u32,
    /// Bytes of arrays and file contents that the load holds at one time. A load past this or a later
    /// limit fails with MESHBUF_ERROR_TOO_LARGE. docs/safety.md has the defaults, which may rise.
    pub max_memory: u64,
    /// Bytes unpacked from zip, Zstandard, Draco and meshopt, added up.
    pub max_unpacked_bytes: u64,
    /// Pixels of one image. A larger one does not fail the load, but is left out with a warning.
    pub max_pixels: u64,
    pub max_joints: u32,
    /// Frames of one clip.
    pub max_frames: u32,
    /// The longest line of descent among joints or nodes.
    pub max_node_depth: u32,
    /// Files read from the folder, archive or source.
    pub max_files: u32,
    /// The name of the glTF scene to load, or its index in decimal. By default, the file's choice.
    /// Since 1.1.
    pub scene: *const c_char,
}

input_struct!(MeshbufLoadOptions, first ended with max_files);

impl MeshbufLoadOptions {
    fn limits(&self) -> Limits {
        fn or<T: Default + PartialEq>(given: T, usual: T) -> T {
            if given == T::default() { usual } else { given }
        }
        let usual = Limits::default();
        Limits {
            memory: or(self.max_memory, usual.memory),
            unpacked_bytes: or(self.max_unpacked_bytes, usual.unpacked_bytes),
            pixels: or(self.max_pixels, usual.pixels),
            joints: or(self.max_joints, usual.joints),
            frames: or(self.max_frames, usual.frames),
            node_depth: or(self.max_node_depth, usual.node_depth),
            files: or(self.max_files, usual.files),
        }
    }
}

/// Converts the caller's options, runs `load` with them, and wraps the model in a handle.
///
/// # Safety
/// `options` is NULL or valid, with all that it points at.
pub(super) unsafe fn load(
    options: *const MeshbufLoadOptions,
    load: impl FnOnce(&LoadOptions) -> Result<Model>,
) -> Result<MeshbufModel> {
    // SAFETY: the caller's promise; every field is a number or a nullable pointer.
    let given = unsafe { sized(options) }?;
    // SAFETY: the caller's promise.
    let (source, root, name) = unsafe {
        (given.source.as_ref(), arguments::path(given.root, "root")?, text(given.name, "name")?)
    };
    let known = MESHBUF_LOAD_GENERATE_NORMALS
        | MESHBUF_LOAD_GENERATE_TANGENTS
        | MESHBUF_LOAD_RECENTER
        | MESHBUF_LOAD_ALLOW_OUTSIDE_ROOT
        | MESHBUF_LOAD_METERS
        | MESHBUF_LOAD_LEFT_HANDED
        | MESHBUF_LOAD_KEEP_SCENE
        | MESHBUF_LOAD_KEEP_ATTRIBUTES
        | MESHBUF_LOAD_KEEP_TEXCOORDS;
    let has = arguments::flags(given.flags, known, "MeshbufLoadOptions")?;
    let modes = [
        (MESHBUF_TEXTURES_DECODE, TextureMode::Decode),
        (MESHBUF_TEXTURES_ENCODED, TextureMode::Encoded),
        (MESHBUF_TEXTURES_SKIP, TextureMode::Skip),
    ];
    let widths = [(1, IndexWidth::U8), (2, IndexWidth::U16), (4, IndexWidth::U32)];
    let progress = given.progress.map(|callback| {
        // SAFETY: the caller's own function gets the caller's own pointer.
        move |fraction| unsafe { callback(given.progress_user, fraction) } == 0
    });
    let model = load(&LoadOptions {
        source: source.map(|handle| &handle.source),
        root,
        name,
        allow_outside_root: has(MESHBUF_LOAD_ALLOW_OUTSIDE_ROOT),
        textures: choice(given.textures, &modes, "textures")?,
        generate_normals: has(MESHBUF_LOAD_GENERATE_NORMALS),
        generate_tangents: has(MESHBUF_LOAD_GENERATE_TANGENTS),
        recenter: has(MESHBUF_LOAD_RECENTER),
        meters: has(MESHBUF_LOAD_METERS),
        left_handed: has(MESHBUF_LOAD_LEFT_HANDED),
        keep_scene: has(MESHBUF_LOAD_KEEP_SCENE),
        keep_texcoords: has(MESHBUF_LOAD_KEEP_TEXCOORDS),
        keep_attributes: has(MESHBUF_LOAD_KEEP_ATTRIBUTES),
        // SAFETY: the caller's promise.
        scene: unsafe { text(given.scene, "scene") }?,
        up_axis: optional_choice(given.up_axis, &AXES, "upAxis")?,
        file_up_axis: optional_choice(given.file_up_axis, &AXES, "fileUpAxis")?,
        scale: Some(given.scale).filter(|&scale| scale != 0.0),
        uv_origin: optional_choice(given.uv_origin, &UV_ORIGINS, "uvOrigin")?,
        index_width: optional_choice(given.index_size, &widths, "indexSize")?,
        threads: given.threads,
        shortcode: nonzero(given.shortcode),
        vertex_count: nonzero(given.vertex_count),
        index_count: nonzero(given.index_count),
        progress: progress.as_ref().map(|progress| progress as _),
        limits: given.limits(),
        ..LoadOptions::default()
    })?;
    MeshbufModel::new(model)
}

/// Loads a model of any known format, which is told from its content. It needs no GL context.
///
/// `path` may lead into a zip archive, as "assets.zip/models/house.obj" does, or name an archive
/// that holds one model. With a `source` in the options it is a path within that source, and may
/// be NULL if the source holds one model.
///
/// Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, NOT_FOUND, IO, UNKNOWN_FORMAT,
/// MALFORMED, UNSUPPORTED, TOO_LARGE, OUT_OF_MEMORY, CANCELLED. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufLoadFile(
    path: *const c_char,
    options: *const MeshbufLoadOptions,
    out: *mut *mut MeshbufModel,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        create(out, || {
            load(options, |options| {
                let only_model = options.source.map(|_| Path::new(""));
                Model::load(
                    present(arguments::path(path, "path")?.or(only_model), "path")?,
                    options,
                )
            })
        })
    }
}

/// Loads a model, or a zip archive that holds one, from `size` bytes. It touches no disk: files
/// that the model names come from the archive or from the `source` in the options.
///
/// Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, NOT_FOUND, IO, UNKNOWN_FORMAT,
/// MALFORMED, UNSUPPORTED, TOO_LARGE, OUT_OF_MEMORY, CANCELLED. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufLoadMemory(
    data: *const c_void,
    size: usize,
    options: *const MeshbufLoadOptions,
    out: *mut *mut MeshbufModel,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        create(out, || {
            load(options, |options| Model::from_bytes(array(data.cast(), size, "data")?, options))
        })
    }
}

/// Gives borrowed memory back. It is called once, on whichever thread lets go of it last.
pub type MeshbufReleaseCallback = Option<unsafe extern "C" fn(user: *mut c_void)>;

/// The caller's memory, which is given back when this is dropped.
struct Loan {
    bytes: &'static [u8],
    release: MeshbufReleaseCallback,
    user: *mut c_void,
}

// SAFETY: the header says that the callback may run on any thread.
unsafe impl Send for Loan {}

impl AsRef<[u8]> for Loan {
    fn as_ref(&self) -> &[u8] {
        self.bytes
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: the caller's own function gets the caller's own pointer.
            unsafe { release(self.user) };
        }
    }
}

/// As meshbufLoadMemory(), but a .mbuf file is not copied: its vertices, indices, images and keys stay
/// in `data`, which should be aligned to 4 and must not change until `release` is called.
///
/// That is when the last model that uses it is freed; for other formats, and on failure, it is
/// before this returns. `release` may be NULL. Poses and GPU models do not hold the memory.
///
/// Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, NOT_FOUND, IO, UNKNOWN_FORMAT,
/// MALFORMED, UNSUPPORTED, TOO_LARGE, OUT_OF_MEMORY, CANCELLED. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufLoadBorrowed(
    data: *const c_void,
    size: usize,
    release: MeshbufReleaseCallback,
    user: *mut c_void,
    options: *const MeshbufLoadOptions,
    out: *mut *mut MeshbufModel,
) -> MeshbufStatus {
    let mut loan = Loan { bytes: &[], release, user };
    // SAFETY: the contract of this module, and the caller's promise to keep the memory.
    unsafe {
        create(out, || {
            loan.bytes = array(data.cast(), size, "data")?;
            load(options, |options| Model::from_borrowed(loan, options))
        })
    }
}
