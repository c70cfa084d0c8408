//! The boundary itself: statuses, the last error, and the guard that no panic gets past.

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::parallel::WORKER_NAME;
use libc::c_char;
use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;

/// MESHBUF_OK or one of the MESHBUF_ERROR_* values.
pub type MeshbufStatus = i32;

/// The call worked.
pub const MESHBUF_OK: MeshbufStatus = 0;
/// The caller's fault: a NULL pointer, an index out of range, an unknown flag.
pub const MESHBUF_ERROR_INVALID_ARGUMENT: MeshbufStatus = 1;
/// No such file, archive entry or named item.
pub const MESHBUF_ERROR_NOT_FOUND: MeshbufStatus = 2;
/// Reading or writing failed.
pub const MESHBUF_ERROR_IO: MeshbufStatus = 3;
/// The data is in no format that meshbuf knows.
pub const MESHBUF_ERROR_UNKNOWN_FORMAT: MeshbufStatus = 4;
/// The file's fault: it is empty, cut or inconsistent.
pub const MESHBUF_ERROR_MALFORMED: MeshbufStatus = 5;
/// Valid, but beyond meshbuf or the GL context.
pub const MESHBUF_ERROR_UNSUPPORTED: MeshbufStatus = 6;
/// The data exceeds a limit, which the message names.
pub const MESHBUF_ERROR_TOO_LARGE: MeshbufStatus = 7;
/// An allocation failed, in the process or on the GPU.
pub const MESHBUF_ERROR_OUT_OF_MEMORY: MeshbufStatus = 8;
/// The progress callback asked to stop.
pub const MESHBUF_ERROR_CANCELLED: MeshbufStatus = 9;
/// No GL context is current on this thread, or the context was abandoned.
pub const MESHBUF_ERROR_NO_CONTEXT: MeshbufStatus = 10;
/// The loader lacks a GL function, or the driver refused a program.
pub const MESHBUF_ERROR_GL: MeshbufStatus = 11;
/// A fault in meshbuf. Please report it.
pub const MESHBUF_ERROR_INTERNAL: MeshbufStatus = 12;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Returns this thread's last failure, as `file:line: cause` or `file: byte N: cause` where a file
/// is at fault. The text lasts until the thread's next failure, and is never NULL.
///
/// Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub extern "C" fn meshbufGetErrorMessage() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Returns the version of the library in use, in the form of MESHBUF_VERSION_NUMBER.
///
/// Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub extern "C" fn meshbufGetVersion() -> u32 {
    env!("MESHBUF_VERSION_NUMBER").parse().unwrap_or(0)
}

/// Runs the body of a call that returns a status.
pub(super) fn status(body: impl FnOnce() -> Result<()>) -> MeshbufStatus {
    let Err(error) = catch(body).flatten() else { return MESHBUF_OK };
    let _ = LAST_ERROR.try_with(|last| last.replace(super::values::c_string(&error.to_string())));
    match error.kind() {
        ErrorKind::InvalidArgument => MESHBUF_ERROR_INVALID_ARGUMENT,
        ErrorKind::NotFound => MESHBUF_ERROR_NOT_FOUND,
        ErrorKind::Io => MESHBUF_ERROR_IO,
        ErrorKind::UnknownFormat => MESHBUF_ERROR_UNKNOWN_FORMAT,
        ErrorKind::Malformed => MESHBUF_ERROR_MALFORMED,
        ErrorKind::Unsupported => MESHBUF_ERROR_UNSUPPORTED,
        ErrorKind::TooLarge => MESHBUF_ERROR_TOO_LARGE,
        ErrorKind::OutOfMemory => MESHBUF_ERROR_OUT_OF_MEMORY,
        ErrorKind::Cancelled => MESHBUF_ERROR_CANCELLED,
        ErrorKind::NoContext => MESHBUF_ERROR_NO_CONTEXT,
        ErrorKind::Gl => MESHBUF_ERROR_GL,
        ErrorKind::Internal => MESHBUF_ERROR_INTERNAL,
    }
}

/// Runs the body of a getter, whose answer to anything amiss is 0 or NULL.
pub(super) fn getter<T: Default>(body: impl FnOnce() -> Option<T>) -> T {
    catch(body).ok().flatten().unwrap_or_default()
}

fn catch<T>(body: impl FnOnce() -> T) -> Result<T> {
    silence_our_panics();
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(body));
    IS_GUARDED.set(was_guarded);
    outcome.map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no details");
        Error::new(ErrorKind::Internal, format!("internal error in meshbuf: {text}"))
    })
}

/// The library never prints. Panics of other Rust code in the process keep their hook.
fn silence_our_panics() {
    type Hook = Box<dyn Fn(&panic::PanicHookInfo) + Send + Sync>;
    // The previous hook is kept in a static. If our hook's closure captured it, that closure's box
    // would leak each time the library is unloaded.
    static PREVIOUS: OnceLock<Hook> = OnceLock::new();
    if !std::thread::panicking() {
        PREVIOUS.get_or_init(|| {
            let previous = panic::take_hook();
            panic::set_hook(Box::new(|info| {
                if !IS_GUARDED.get()
                    && std::thread::current().name() != Some(WORKER_NAME)
                    && let Some(previous) = PREVIOUS.get()
                {
                    previous(info);
                }
            }));
            previous
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        assert_eq!(status(|| panic!("cause {}", 7)), MESHBUF_ERROR_INTERNAL);
        let message = LAST_ERROR.with_borrow(Clone::clone);
        assert_eq!(message.to_str(), Ok("internal error in meshbuf: cause 7"));
    }
}
