//! Sources: folders, archives, memory and the host's own files.

use super::arguments::{self, array, create, free, get, input_struct, present, sized, text};
use super::status::{MESHBUF_ERROR_NOT_FOUND, MESHBUF_OK, MeshbufStatus};
use super::values::c_string;
use crate::base::memory::copied;
use crate::source::{FileSystem, Source};
use libc::{c_char, c_void};
use std::ffi::{CStr, CString};
use std::sync::OnceLock;
use std::{io, ptr};

/// A set of files to load models from. Open it once and load as many as you like; the models do
/// not need it afterwards.
pub struct MeshbufSource {
    pub(super) source: Source,
    models: OnceLock<Vec<CString>>,
}

impl From<Source> for MeshbufSource {
    fn from(source: Source) -> Self {
        Self { source, models: OnceLock::new() }
    }
}

/// A file in memory, for meshbufOpenFiles().
#[repr(C)]
pub struct MeshbufFile {
    /// Relative, such as "textures/wall.png".
    pub path: *const c_char,
    pub data: *const c_void,
    pub size: usize,
}

/// The host's own files. The functions run on the thread that called meshbuf, so they need only be
/// thread-safe if several threads load from the source at once.
#[repr(C)]
#[derive(Default)]
pub struct MeshbufFileCallbacks {
    pub struct_size: u32,
    /// Must be 0.
    pub flags: u32,
    pub user: *mut c_void,
    /// Points `*data` and `*size` at a whole file. Returns MESHBUF_OK, MESHBUF_ERROR_NOT_FOUND, or
    /// another status if the file cannot be read. `path` is relative, with forward slashes and no
    /// `.` or `..` parts.
    pub read: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            path: *const c_char,
            data: *mut *const c_void,
            size: *mut usize,
        ) -> MeshbufStatus,
    >,
    /// Optional. Follows each successful `read`, before any other callback.
    pub release: Option<unsafe extern "C" fn(user: *mut c_void, data: *const c_void, size: usize)>,
    /// Optional, and only called while the source opens. Returns the path of file `index`, or NULL
    /// past the last. With it, a path in the wrong letter case or folder is still found.
    pub list: Option<unsafe extern "C" fn(user: *mut c_void, index: u32) -> *const c_char>,
    /// Optional. Runs once, when the source is freed; never if it did not open.
    pub close: Option<unsafe extern "C" fn(user: *mut c_void)>,
}

input_struct!(MeshbufFileCallbacks, first ended with close);

struct Callbacks(MeshbufFileCallbacks);

// SAFETY: the callbacks only run on threads that the host itself calls from, as the header says.
unsafe impl Send for Callbacks {}
// SAFETY: as for `Send`.
unsafe impl Sync for Callbacks {}

impl FileSystem for Callbacks {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let MeshbufFileCallbacks { user, read, release, .. } = self.0;
        let (Some(read), Ok(path)) = (read, CString::new(path)) else {
            return Err(io::ErrorKind::NotFound.into());
        };
        let (mut data, mut size) = (ptr::null(), 0);
        // SAFETY: the host's own function gets its own pointer, a C string and two places to write.
        match unsafe { read(user, path.as_ptr(), &mut data, &mut size) } {
            MESHBUF_OK => {}
            MESHBUF_ERROR_NOT_FOUND => return Err(io::ErrorKind::NotFound.into()),
            status => return Err(io::Error::other(format!("the read callback returned {status}"))),
        }
        // SAFETY: after success, the host keeps `size` bytes at `data` until they are released.
        let copy = unsafe { array(data.cast(), size, "data") }.and_then(copied);
        if let Some(release) = release {
            // SAFETY: this hands back what `read` lent.
            unsafe { release(user, data, size) };
        }
        copy.map_err(|error| error.within("the read callback").into())
    }

    fn list(&self) -> Option<Vec<String>> {
        let list = self.0.list?;
        // SAFETY: the host's own function returns NULL or a C string, which is copied at once.
        let path = |index| unsafe {
            let path = list(self.0.user, index);
            (!path.is_null()).then(|| CStr::from_ptr(path).to_string_lossy().into_owned())
        };
        Some((0..u32::MAX).map_while(path).collect())
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        if let Some(close) = self.0.close {
            // SAFETY: the host's own function gets its own pointer.
            unsafe { close(self.0.user) };
        }
    }
}

/// Opens a folder, or a zip archive on disk.
///
/// Free `*out` with meshbufFreeSource(). Errors: INVALID_ARGUMENT, NOT_FOUND, IO, MALFORMED,
/// UNSUPPORTED. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufOpenSource(
    path: *const c_char,
    out: *mut *mut MeshbufSource,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        create(out, || Ok(Source::open(present(arguments::path(path, "path")?, "path")?)?.into()))
    }
}

/// Opens a copy of a zip archive in memory.
///
/// Free `*out` with meshbufFreeSource(). Errors: INVALID_ARGUMENT, IO, MALFORMED, UNSUPPORTED,
/// OUT_OF_MEMORY. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufOpenArchive(
    data: *const c_void,
    size: usize,
    out: *mut *mut MeshbufSource,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        create(out, || Ok(Source::from_archive(copied(array(data.cast(), size, "data")?)?)?.into()))
    }
}

/// Opens a copy of `count` files in memory.
///
/// Free `*out` with meshbufFreeSource(). Errors: INVALID_ARGUMENT, OUT_OF_MEMORY. Any thread.
/// Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufOpenFiles(
    files: *const MeshbufFile,
    count: usize,
    out: *mut *mut MeshbufSource,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        create(out, || {
            let mut copies = Vec::new();
            for file in array(files, count, "files")? {
                let path = present(text(file.path, "path")?, "path")?;
                copies
                    .push((path.to_owned(), copied(array(file.data.cast(), file.size, "data")?)?));
            }
            Ok(Source::from_files(copies).into())
        })
    }
}

/// Opens the host's own files. The source keeps the functions and `user`.
///
/// Free `*out` with meshbufFreeSource(). Errors: INVALID_ARGUMENT, UNSUPPORTED. Any thread.
/// Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufOpenCallbacks(
    callbacks: *const MeshbufFileCallbacks,
    out: *mut *mut MeshbufSource,
) -> MeshbufStatus {
    // SAFETY: the contract of this module; every field is a number or a nullable pointer.
    unsafe {
        create(out, || {
            let callbacks = sized(callbacks)?;
            arguments::flags(callbacks.flags, 0, "MeshbufFileCallbacks").map(drop)?;
            present(callbacks.read, "callbacks->read")?;
            Ok(Source::from_file_system(Callbacks(callbacks)).into())
        })
    }
}

/// Returns the path of a file whose name marks it as a model, or NULL past the last.
///
/// A path that is not UTF-8 is percent-encoded, and loads in that form.
/// A folder that cannot be listed, such as a link out of the source, is given with a slash at its
/// end; loading that path tells why.
///
/// The source owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetSourceModel(
    source: *const MeshbufSource,
    index: u32,
) -> *const c_char {
    let path = |handle: &MeshbufSource| {
        let models = handle
            .models
            .get_or_init(|| handle.source.models().iter().map(|path| c_string(path)).collect());
        models.get(index as usize).map(|path| path.as_ptr())
    };
    // SAFETY: the contract of this module.
    unsafe { get(source, path) }
}

/// Frees a source. The models that were loaded from it live on.
///
/// Any thread, once no other uses it. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufFreeSource(source: *mut MeshbufSource) {
    // SAFETY: the contract of this module.
    unsafe { free(source) }
}
