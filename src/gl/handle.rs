//! The host's handle to a GL context.

use super::attributes::Locations;
use super::capabilities::Capabilities;
use super::context::Context;
use super::glsl;
use super::texture::TextureCache;
use crate::base::error::{Error, Result};
use std::ffi::{CStr, c_void};
use std::rc::Rc;

/// Settings for one context. Start from `default()`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct GlOptions {
    /// Halve larger textures until they fit this size. By default, the context's own limit.
    pub max_texture_size: Option<u32>,
}

/// A GL context: its functions, its capabilities, and the programs and textures that its models
/// share. Those live until it and all its [`GpuModel`](super::GpuModel)s are dropped.
pub struct Gl {
    pub(super) context: Rc<Context>,
    pub(super) textures: Rc<TextureCache>,
}

impl Gl {
    /// Takes on the context that is current on this thread: OpenGL 2.1, ES 2.0, or later.
    ///
    /// # Safety
    /// `loader` returns null or the context's function of the name it is given. Whenever the
    /// result or one of its models is used or dropped, that context is current, or none is, or it
    /// has been [abandoned](Gl::abandon).
    pub unsafe fn new(
        mut loader: impl FnMut(&CStr) -> *const c_void,
        options: &GlOptions,
    ) -> Result<Self> {
        // SAFETY: the caller vouches for the loader.
        let (mut can, api) = unsafe { Capabilities::discover(&mut loader) }?;
        can.max_image_size =
            can.max_texture_size.min(options.max_texture_size.unwrap_or(u32::MAX)).max(1);
        Ok(Self { context: Rc::new(Context::new(api, can)?), textures: Rc::default() })
    }

    /// Forgets a lost context: from now on neither this nor its models make any GL call, not even
    /// when dropped. A new context reuses the old names, so deleting them would hit its objects.
    pub fn abandon(&self) {
        self.context.abandon();
    }

    /// Gives `aPosn`, `aTex0` and the other inputs of a program their locations.
    ///
    /// Call it before linking: a linked program whose inputs are elsewhere is linked again.
    /// `locations` is as in [`UploadOptions::locations`](super::UploadOptions::locations).
    pub fn bind_attributes(&self, program: u32, locations: &[Option<u32>]) -> Result<()> {
        let Context { api, can, .. } = &*self.context;
        self.context.enter()?;
        self.context.check_program(program)?;
        self.context.forget_host_program(program);
        let locations = Locations::new(locations, can)?;
        self.context.place_attributes(program, &locations);
        let misplaced = |(id, name)| {
            let (found, wanted) = (api.attribute_location(program, name), locations.of(id));
            found.is_some() && wanted.is_some() && found != wanted
        };
        if !api.is_linked(program) || !glsl::input_names().any(misplaced) {
            return Ok(());
        }
        if api.program_state(program, ::gl::ATTACHED_SHADERS) > 0 {
            api.link_program(program);
        }
        if !api.is_linked(program) || glsl::input_names().any(misplaced) {
            return Err(Error::argument(format!(
                "the inputs of program {program} cannot move: its shaders are detached or choose \
                 their own locations"
            )));
        }
        Ok(())
    }
}
