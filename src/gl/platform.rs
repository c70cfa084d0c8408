//! What a window system or a browser needs beside the functions of GL itself.

use std::ffi::{CStr, c_void};

/// `wglGetProcAddress` lacks the functions of GL 1.1, which the system's library exports instead.
#[cfg(windows)]
pub(super) fn system_function(name: &CStr) -> *const c_void {
    use std::ffi::c_char;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleA(name: *const c_char) -> *mut c_void;
        fn GetProcAddress(module: *mut c_void, name: *const c_char) -> *const c_void;
    }
    // SAFETY: both names are C strings, and the module is one that the host has loaded.
    unsafe {
        let module = GetModuleHandleA(c"opengl32.dll".as_ptr());
        if module.is_null() { std::ptr::null() } else { GetProcAddress(module, name.as_ptr()) }
    }
}

#[cfg(not(windows))]
pub(super) fn system_function(_: &CStr) -> *const c_void {
    std::ptr::null()
}

/// Tells whether a context is current, where it is not safe to ask `glGetString`.
#[derive(Clone, Copy, Default)]
pub(super) struct ContextProbe {
    /// Returns null if no context is current.
    current_context: Option<unsafe extern "C" fn() -> *const c_void>,
}

impl ContextProbe {
    /// Apple's `glGetString` crashes without a context, so CGL is asked first. Another GL on the
    /// same system, such as ANGLE, has no CGL context, and is told by its function's address.
    #[cfg(target_os = "macos")]
    pub(super) fn new(get_string: *const c_void) -> Self {
        let path = c"/System/Library/Frameworks/OpenGL.framework/OpenGL";
        // SAFETY: the names are C strings, and the type is that of `CGLGetCurrentContext`. The
        // framework is never closed, so the function stays.
        unsafe {
            let framework = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            if framework.is_null()
                || libc::dlsym(framework, c"glGetString".as_ptr()).cast_const() != get_string
            {
                return Self::default();
            }
            let function = libc::dlsym(framework, c"CGLGetCurrentContext".as_ptr());
            type Query = Option<unsafe extern "C" fn() -> *const c_void>;
            Self { current_context: std::mem::transmute::<*mut c_void, Query>(function) }
        }
    }

    /// Emscripten's `glGetString` throws without a context, and answers from a cache for a lost one.
    #[cfg(target_os = "emscripten")]
    pub(super) fn new(_: *const c_void) -> Self {
        unsafe extern "C" {
            safe fn emscripten_webgl_get_current_context() -> *const c_void;
            safe fn emscripten_is_webgl_context_lost(context: *const c_void) -> bool;
        }
        extern "C" fn living_context() -> *const c_void {
            let context = emscripten_webgl_get_current_context();
            if emscripten_is_webgl_context_lost(context) { std::ptr::null() } else { context }
        }
        Self { current_context: Some(living_context) }
    }

    #[cfg(not(any(target_os = "macos", target_os = "emscripten")))]
    pub(super) fn new(_: *const c_void) -> Self {
        Self::default()
    }

    pub(super) fn finds_no_context(self) -> bool {
        // SAFETY: the query takes no argument, and may be called on any thread.
        self.current_context.is_some_and(|query| unsafe { query() }.is_null())
    }
}
