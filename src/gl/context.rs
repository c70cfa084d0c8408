//! One GL context as meshbuf sees it, and the objects that it owns there.

use super::attributes::{INSTANCE_LOCATION, INSTANCE_NAME, Locations};
use super::capabilities::{Capabilities, no_context};
use super::functions::{Functions, Kind};
use super::glsl;
use super::program::{FIRST_FREE_UNIT, Program};
use super::scratch::{Batch, STAGING_FLOATS};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::memory;
use ::gl::types::GLuint;
use std::cell::{Cell, RefCell, RefMut};
use std::collections::HashMap;
use std::rc::Rc;

/// The number of the host's programs that are remembered. It is a prime, since drivers number
/// programs and shaders together, in steps of two or three.
const HOST_PROGRAMS: usize = 61;

pub(super) struct Context {
    pub(super) api: Functions,
    pub(super) can: Capabilities,
    abandoned: Cell<bool>,
    /// The preview programs, by the source text of their vertex shader.
    pub(super) programs: RefCell<HashMap<String, Rc<Program>>>,
    /// The host's programs that last drew. Each is at its name modulo `HOST_PROGRAMS`.
    host_programs: Vec<RefCell<Option<Program>>>,
    /// The textures of empty slots; 0 until the first upload.
    pub(super) stand_ins: Cell<[GLuint; 3]>,
    /// A shader whose source is this value's address, by which the context is told from others; 0
    /// until the first upload. Contexts that share objects cannot be told apart.
    marker: Cell<GLuint>,
    /// The buffer of instance matrices, which each draw refills; 0 until it is needed.
    instance_buffer: Cell<GLuint>,
    /// Where there is no VAO of ours: the arrays that the last bind call enabled.
    pub(super) bound_arrays: Cell<u32>,
    /// Room for texels on their way into a data texture.
    pub(super) staging: RefCell<Vec<f32>>,
    pub(super) crowd_batch: RefCell<Batch>,
}

impl Context {
    pub(super) fn new(api: Functions, can: Capabilities) -> Result<Self> {
        Ok(Self {
            api,
            can,
            abandoned: Cell::new(false),
            programs: RefCell::default(),
            host_programs: vec![RefCell::default(); HOST_PROGRAMS],
            stand_ins: Cell::default(),
            marker: Cell::default(),
            instance_buffer: Cell::default(),
            bound_arrays: Cell::default(),
            staging: memory::zeroed(STAGING_FLOATS)?.into(),
            crowd_batch: Batch::new()?.into(),
        })
    }

    pub(super) fn abandon(&self) {
        self.abandoned.set(true);
    }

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

    /// Checks that some context is current, without the queries that tell one context from another.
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

    fn host_program_entry(&self, name: GLuint) -> &RefCell<Option<Program>> {
        &self.host_programs[name as usize % HOST_PROGRAMS]
    }

    pub(super) fn forget_host_program(&self, name: GLuint) {
        self.host_program_entry(name).take();
    }

    /// Looks up the uniforms of a host's program. The host may have linked it again since the last
    /// draw, so an earlier result is reused only if the host says that it `is_unchanged`.
    pub(super) fn host_program(
        &self,
        name: GLuint,
        is_unchanged: bool,
        has_whole_materials: bool,
    ) -> Result<RefMut<'_, Program>> {
        let mut known = self.host_program_entry(name).borrow_mut();
        if is_unchanged
            && let Some(program) = known.as_ref()
            && (program.name, program.has_whole_materials) == (name, has_whole_materials)
        {
            program.forget_values();
        } else {
            *known = None;
            self.check_linked(name)?;
        }
        let inspect = || Program::inspect(&self.api, name, has_whole_materials, FIRST_FREE_UNIT);
        Ok(RefMut::map(known, |known| known.get_or_insert_with(inspect)))
    }

    /// Looks up a host's program for a call that only gives it a pose.
    pub(super) fn program_for_posing(&self, name: GLuint) -> Result<Program> {
        self.check_linked(name)?;
        Ok(Program::inspect(&self.api, name, false, FIRST_FREE_UNIT).without_slots())
    }

    fn check_linked(&self, program: GLuint) -> Result<()> {
        self.check_program(program)?;
        if !self.api.is_linked(program) {
            return Err(Error::argument(format!("program {program} is not linked")));
        }
        Ok(())
    }

    pub(super) fn check_program(&self, program: GLuint) -> Result<()> {
        if self.api.is_program(program) == ::gl::FALSE {
            return Err(Error::argument(format!("{program} is not a program of this context")));
        }
        Ok(())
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
            for program in self.programs.get_mut().values() {
                self.api.delete_program(program.name);
            }
            for name in self.stand_ins.get() {
                self.api.delete(Kind::Texture, name);
            }
            self.api.delete(Kind::Buffer, self.instance_buffer.get());
            self.api.delete_shader(self.marker.get());
        }
    }
}

/// A GL object that is deleted with this value.
pub(super) struct Object {
    context: Rc<Context>,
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
