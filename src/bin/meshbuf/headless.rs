//! A GL context and a framebuffer with no window, through EGL.

use khronos_egl as egl;
use meshbuf::{Gl, GlOptions};
use std::ffi::c_void;
use std::ptr;

type Egl = egl::DynamicInstance<egl::EGL1_5>;

const PLATFORM_SURFACELESS: egl::Enum = 0x31DD;

/// A context and its framebuffer, which stay current on this thread until the process ends.
pub struct Canvas {
    egl: &'static Egl,
    size: [usize; 2],
    /// How many times larger it draws each way. Averaging those samples smooths the edges.
    supersampling: usize,
}

impl Canvas {
    pub fn new(size: [u32; 2]) -> Result<Self, String> {
        let missing = |cause: String| {
            format!(
                "no OpenGL context: {cause}. On Debian or Ubuntu, install libegl1 and libgl1-mesa-dri"
            )
        };
        // SAFETY: this loads the system's EGL, whose functions have the signatures that the
        // specification gives their names.
        let egl = unsafe { Egl::load_required() }.map_err(|error| missing(error.to_string()))?;
        // Drivers do not survive being unloaded while a context is current.
        let egl = &*Box::leak(Box::new(egl));
        make_current(egl).map_err(|error| missing(error.to_string()))?;
        let supersampling = if size.iter().all(|&side| side <= 2048) { 2 } else { 1 };
        let canvas = Self { egl, size: size.map(|side| side as usize), supersampling };
        gl::load_with(|name| canvas.address(name));
        if !(gl::GenFramebuffers::is_loaded() && gl::ReadPixels::is_loaded()) {
            return Err(missing("EGL has no framebuffer functions".into()));
        }
        canvas.bind_framebuffer()?;
        Ok(canvas)
    }

    fn address(&self, name: &str) -> *const c_void {
        self.egl.get_proc_address(name).map_or(ptr::null(), |function| function as *const c_void)
    }

    pub fn gl(&self) -> meshbuf::Result<Gl> {
        // SAFETY: EGL is the context's loader, and the context stays current.
        unsafe { Gl::new(|name| self.address(&name.to_string_lossy()), &GlOptions::default()) }
    }

    fn drawn_size(&self) -> [i32; 2] {
        self.size.map(|side| (side * self.supersampling) as i32)
    }

    fn bind_framebuffer(&self) -> Result<(), String> {
        let [width, height] = self.drawn_size();
        // SAFETY: the context is current, and each pointer is to the one name that is asked for.
        let status = unsafe {
            let mut framebuffer = 0;
            gl::GenFramebuffers(1, &mut framebuffer);
            gl::BindFramebuffer(gl::FRAMEBUFFER, framebuffer);
            for (format, place) in
                [(gl::RGBA8, gl::COLOR_ATTACHMENT0), (gl::DEPTH_COMPONENT24, gl::DEPTH_ATTACHMENT)]
            {
                let mut buffer = 0;
                gl::GenRenderbuffers(1, &mut buffer);
                gl::BindRenderbuffer(gl::RENDERBUFFER, buffer);
                gl::RenderbufferStorage(gl::RENDERBUFFER, format, width, height);
                gl::FramebufferRenderbuffer(gl::FRAMEBUFFER, place, gl::RENDERBUFFER, buffer);
            }
            gl::Viewport(0, 0, width, height);
            gl::CheckFramebufferStatus(gl::FRAMEBUFFER)
        };
        match status {
            gl::FRAMEBUFFER_COMPLETE => Ok(()),
            _ => {
                Err(format!("GL cannot make a picture of {width} by {height} (status {status:#x})"))
            }
        }
    }

    pub fn clear(&self, color: [u8; 4]) {
        let [red, green, blue, alpha] = color.map(|byte| f32::from(byte) / 255.0);
        // SAFETY: the context is current, and neither call takes a pointer.
        unsafe {
            gl::ClearColor(red, green, blue, alpha);
            gl::Clear(gl::COLOR_BUFFER_BIT | gl::DEPTH_BUFFER_BIT);
        }
    }

    /// The picture, top row first, with alpha not multiplied in.
    pub fn read(&self) -> Result<Vec<[u8; 4]>, String> {
        let [width, height] = self.drawn_size();
        let mut drawn = vec![[0u8; 4]; width as usize * height as usize];
        // SAFETY: the context is current, and there is room for every pixel.
        let error = unsafe {
            gl::ReadPixels(
                0,
                0,
                width,
                height,
                gl::RGBA,
                gl::UNSIGNED_BYTE,
                drawn.as_mut_ptr().cast(),
            );
            gl::GetError()
        };
        if error != gl::NO_ERROR {
            return Err(format!("drawing failed with GL error {error:#x}"));
        }
        let supersampling = self.supersampling;
        let pixel = |x: usize, y: usize| {
            let sample = |at: usize| {
                drawn[(y * supersampling + at / supersampling) * width as usize
                    + x * supersampling
                    + at % supersampling]
            };
            let sum = |channel: usize| {
                (0..supersampling * supersampling)
                    .map(|at| usize::from(sample(at)[channel]))
                    .sum::<usize>()
            };
            let color =
                |channel| (sum(channel) * 255).checked_div(sum(3)).unwrap_or(0).min(255) as u8;
            [color(0), color(1), color(2), (sum(3) / (supersampling * supersampling)) as u8]
        };
        Ok((0..self.size[1])
            .rev()
            .flat_map(|y| (0..self.size[0]).map(move |x| pixel(x, y)))
            .collect())
    }
}

/// Tries Mesa's display that needs no window system, then the default one; OpenGL, then ES.
fn make_current(egl: &Egl) -> Result<(), egl::Error> {
    // SAFETY: both calls get the default display, so EGL follows no native pointer of ours.
    let displays = unsafe {
        let surfaceless = egl.get_platform_display(
            PLATFORM_SURFACELESS,
            egl::DEFAULT_DISPLAY,
            &[egl::ATTRIB_NONE],
        );
        [surfaceless.ok(), egl.get_display(egl::DEFAULT_DISPLAY)]
    };
    let attempt = |display, api, bit, attributes: &[egl::Int]| {
        egl.initialize(display)?;
        egl.bind_api(api)?;
        let wanted = [egl::RENDERABLE_TYPE, bit, egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::NONE];
        let config = egl.choose_first_config(display, &wanted)?.ok_or(egl::Error::BadConfig)?;
        egl.make_current(
            display,
            None,
            None,
            Some(egl.create_context(display, config, None, attributes)?),
        )
    };
    let mut outcome = Err(egl::Error::BadDisplay);
    for display in displays.into_iter().flatten() {
        let es = [egl::CONTEXT_CLIENT_VERSION, 2, egl::NONE];
        outcome = outcome
            .or_else(|_| attempt(display, egl::OPENGL_API, egl::OPENGL_BIT, &[egl::NONE]))
            .or_else(|_| attempt(display, egl::OPENGL_ES_API, egl::OPENGL_ES2_BIT, &es));
    }
    outcome
}
