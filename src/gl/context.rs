//! One GL context as meshbuf sees it, and the objects that it owns there.

use super::attributes::{INSTANCE_LOCATION, INSTANCE_NAME, Locations};
use super::capabilities::{Capabilities, no_context};
use super::crowd::Batch;
use super::data_texture::STAGING_FLOATS;
use super::functions::{Functions, Kind};
use super::glsl;
use super::program::Program;
use super::texture::{GlTexture, TextureKey};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::memory;
use ::gl::types::GLuint;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::rc::{Rc, Weak};

/// A prime, since drivers number programs and shaders together, in steps of two or three.
const HOST_PROGRAMS: usize = 61;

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
}

pub(super) struct Context {
    pub(super) api: Functions,
    pub(super) can: Capabilities,
    abandoned: Cell<bool>,
    /// By their source text.
    pub(super) programs: RefCell<HashMap<String, Rc<Program>>>,
    /// Those last drawn with, each at the remainder of its name.
    host_programs: Vec<RefCell<Option<Program>>>,
    pub(super) textures: RefCell<HashMap<TextureKey, Weak<GlTexture>>>,
    /// The textures of empty slots; 0 until the first upload.
    pub(super) stand_ins: Cell<[GLuint; 3]>,
    /// A shader whose source is this value's address, by which the context is told from others; 0
    /// until the first upload. Contexts that share objects cannot be told apart.
    marker: Cell<GLuint>,
    /// For data that changes with each draw; 0 until it is needed.
    instance_buffer: Cell<GLuint>,
    /// Where there is no VAO of ours: the arrays that the last bind call enabled.
    pub(super) bound_arrays: Cell<u32>,
    /// Room for texels on their way into a data texture.
    pub(super) staging: RefCell<Vec<f32>>,
    pub(super) crowd_batch: RefCell<Batch>,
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
        let context = Context {
            api,
            can,
            abandoned: Cell::new(false),
            programs: RefCell::default(),
            host_programs: vec![RefCell::default(); HOST_PROGRAMS],
            textures: RefCell::default(),
            stand_ins: Cell::default(),
            marker: Cell::default(),
            instance_buffer: Cell::default(),
            bound_arrays: Cell::default(),
            staging: memory::zeroed(STAGING_FLOATS)?.into(),
            crowd_batch: Batch::new()?.into(),
        };
        Ok(Self { context: Rc::new(context) })
    }

    /// Forgets a lost context: from now on neither this nor its models make any GL call, not even
    /// when dropped. A new context reuses the old names, so deleting them would hit its objects.
    pub fn abandon(&self) {
        self.context.abandoned.set(true);
    }

    /// Gives `aPosn`, `aTex0` and the other inputs of a program their locations.
    ///
    /// Call it before linking: a linked program whose inputs are elsewhere is linked again.
    /// `locations` is as in [`UploadOptions::locations`](super::UploadOptions::locations).
    pub fn bind_attributes(&self, program: u32, locations: &[Option<u32>]) -> Result<()> {
        let Context { api, can, .. } = &*self.context;
        self.context.enter()?;
        self.context.check_program(program)?;
        self.context.host_program(program).take();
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

impl Context {
    /// Every public call starts here, since GL calls without a context silently do nothing, and in
    /// another context reach that one's objects.
    pub(super) fn enter(&self) -> Result<()> {
        self.enter_unmarked()?;
        if !self.has_marker() {
            let cause = "another GL context is current than the one that this handle was made for";
            return Err(Error::new(ErrorKind::NoContext, cause));
        }
        Ok(())
    }

    /// The same without the queries that tell one context from another.
    pub(super) fn enter_unmarked(&self) -> Result<()> {
        if self.abandoned.get() {
            return Err(Error::new(ErrorKind::NoContext, "the GL context has been abandoned"));
        }
        if self.api.has_context() { Ok(()) } else { Err(no_context()) }
    }

    pub(super) fn is_usable(&self) -> bool {
        !self.abandoned.get() && self.api.has_context() && self.has_marker()
    }

    fn address_as_letters(&self) -> [u8; 16] {
        let address = std::ptr::from_ref(self).addr() as u64;
        std::array::from_fn(|at| b'a' + (address >> (4 * at) & 15) as u8)
    }

    pub(super) fn create_marker(&self) {
        if self.marker.get() == 0 {
            self.marker.set(self.api.create_shader(::gl::VERTEX_SHADER));
            let source = self.address_as_letters();
            self.api.set_source(self.marker.get(), str::from_utf8(&source).unwrap_or_default());
        }
    }

    fn has_marker(&self) -> bool {
        let marker = self.marker.get();
        marker == 0
            || self.api.is_shader(marker) != ::gl::FALSE
                && self.api.source(marker, &mut [0; 17]) == self.address_as_letters()
    }

    pub(super) fn host_program(&self, name: GLuint) -> &RefCell<Option<Program>> {
        &self.host_programs[name as usize % HOST_PROGRAMS]
    }

    pub(super) fn check_linked(&self, program: GLuint) -> Result<()> {
        self.check_program(program)?;
        match self.api.is_linked(program) {
            true => Ok(()),
            false => Err(Error::argument(format!("program {program} is not linked"))),
        }
    }

    fn check_program(&self, program: GLuint) -> Result<()> {
        match self.api.is_program(program) {
            ::gl::FALSE => {
                Err(Error::argument(format!("{program} is not a program of this context")))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn place_attributes(&self, program: GLuint, locations: &Locations) {
        for (id, name) in glsl::input_names() {
            if let Some(location) = locations.of(id) {
                self.api.place_attribute(program, location, name);
            }
        }
        if INSTANCE_LOCATION + 4 <= self.can.max_attributes && locations.leave_room_for_instances()
        {
            self.api.place_attribute(program, INSTANCE_LOCATION, INSTANCE_NAME);
        }
    }

    pub(super) fn instance_buffer(&self) -> GLuint {
        if self.instance_buffer.get() == 0 {
            self.instance_buffer.set(self.api.create(Kind::Buffer));
        }
        self.instance_buffer.get()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if self.is_usable() {
            self.programs.get_mut().values().for_each(|it| self.api.delete_program(it.name));
            self.stand_ins.get().into_iter().for_each(|name| self.api.delete(Kind::Texture, name));
            self.api.delete(Kind::Buffer, self.instance_buffer.get());
            self.api.delete_shader(self.marker.get());
        }
    }
}

/// A GL object that is deleted with this value.
pub(super) struct Object {
    pub(super) context: Rc<Context>,
    kind: Kind,
    pub(super) name: GLuint,
}

impl Object {
    pub(super) fn new(context: &Rc<Context>, kind: Kind) -> Self {
        Self { context: context.clone(), kind, name: context.api.create(kind) }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        if self.context.is_usable() {
            self.context.api.delete(self.kind, self.name);
        }
    }
}
