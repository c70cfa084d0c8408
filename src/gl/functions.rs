//! One context's GL functions. The `gl` crate's own pointers are global, and calling one that is
//! not loaded can abort the host, so only its types and constants are used.

use super::platform::{self, ContextProbe};
use crate::base::error::{Error, ErrorKind, Result};
use ::gl::types::*;
use std::ffi::{CStr, CString, c_void};

/// Functions that come and go together.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Group {
    /// Enough to learn the version.
    Queries,
    Core,
    ExtensionList,
    VertexArrays,
    Instancing,
    Mipmaps,
    Samplers,
    TextureStorage,
}

pub(super) type Loader<'a> = &'a mut dyn FnMut(&CStr) -> *const c_void;

macro_rules! table {
    (
        safe { $($group:ident $safe:ident $name:literal ($($arg:ident: $type:ty),*) $(-> $result:ty)?;)* }
        unchecked { $($unchecked_group:ident $unchecked:ident $unchecked_name:literal ($($unchecked_arg:ident: $unchecked_type:ty),*);)* }
        raw { $($raw_group:ident $raw:ident $raw_name:literal ($($raw_type:ty),*) $(-> $raw_result:ty)?;)* }
    ) => {
        /// The GL functions of one context. Whoever loads them promises that the context is current
        /// whenever they are used.
        #[derive(Default)]
        pub(super) struct Functions {
            probe: ContextProbe,
            $($safe: Option<unsafe extern "system" fn($($type),*) $(-> $result)?>,)*
            $($unchecked: Option<unsafe extern "system" fn($($unchecked_type),*)>,)*
            $($raw: Option<unsafe extern "system" fn($($raw_type),*) $(-> $raw_result)?>,)*
        }

        impl Functions {
            /// Loads a group that the context's version or extensions promise. Loaders return an
            /// address for any name, so an address alone proves nothing.
            ///
            /// # Safety
            /// `loader` returns null or the GL function of the name it is given.
            #[allow(clippy::missing_transmute_annotations)]
            pub(super) unsafe fn load(&mut self, group: Group, suffix: &str, loader: Loader) -> Result<()> {
                $(if group == Group::$group {
                    let address = address(loader, $name, suffix)?;
                    // SAFETY: the caller vouches for the address, and the type is the GL one.
                    self.$safe = Some(unsafe { std::mem::transmute(address) });
                })*
                $(if group == Group::$unchecked_group {
                    let address = address(loader, $unchecked_name, suffix)?;
                    // SAFETY: the caller vouches for the address, and the type is the GL one.
                    self.$unchecked = Some(unsafe { std::mem::transmute(address) });
                })*
                $(if group == Group::$raw_group {
                    let address = address(loader, $raw_name, suffix)?;
                    // SAFETY: the caller vouches for the address, and the type is the GL one.
                    self.$raw = Some(unsafe { std::mem::transmute(address) });
                })*
                Ok(())
            }

            $(pub(super) fn $safe(&self, $($arg: $type),*) $(-> $result)? {
                // SAFETY: the arguments are numbers, or references to all that the call touches.
                unsafe { loaded(self.$safe)($($arg),*) }
            })*

            $(
            /// # Safety
            /// An offset lies in the buffer that is bound for it; with none bound, GL takes it for
            /// an address. A draw reaches no vertex past the end of an enabled array.
            pub(super) unsafe fn $unchecked(&self, $($unchecked_arg: $unchecked_type),*) {
                // SAFETY: the caller keeps the offsets and the vertices within their buffers.
                unsafe { loaded(self.$unchecked)($($unchecked_arg),*) }
            }
            )*
        }
    };
}

// An offset into a bound buffer is declared as `usize`, which is passed as a pointer is.
table! {
    safe {
        Core active_texture "glActiveTexture" (unit: GLenum);
        Core attach_shader "glAttachShader" (program: GLuint, shader: GLuint);
        Core bind_buffer "glBindBuffer" (target: GLenum, buffer: GLuint);
        Core bind_texture "glBindTexture" (target: GLenum, texture: GLuint);
        Core blend_equation "glBlendEquationSeparate" (color: GLenum, alpha: GLenum);
        Core blend_func "glBlendFuncSeparate" (from: GLenum, to: GLenum, from_alpha: GLenum, to_alpha: GLenum);
        Core compile_shader "glCompileShader" (shader: GLuint);
        Core create_program "glCreateProgram" () -> GLuint;
        Core create_shader "glCreateShader" (stage: GLenum) -> GLuint;
        Core cull_face "glCullFace" (side: GLenum);
        Core delete_program "glDeleteProgram" (program: GLuint);
        Core delete_shader "glDeleteShader" (shader: GLuint);
        Core depth_mask "glDepthMask" (writes: GLboolean);
        Core disable "glDisable" (feature: GLenum);
        Core disable_attribute "glDisableVertexAttribArray" (location: GLuint);
        Core enable "glEnable" (feature: GLenum);
        Core enable_attribute "glEnableVertexAttribArray" (location: GLuint);
        Core front_face "glFrontFace" (winding: GLenum);
        Core get_attribute_pointer "glGetVertexAttribPointerv" (location: GLuint, name: GLenum, out: &mut usize);
        Core is_enabled "glIsEnabled" (feature: GLenum) -> GLboolean;
        Core is_program "glIsProgram" (program: GLuint) -> GLboolean;
        Core is_shader "glIsShader" (shader: GLuint) -> GLboolean;
        Core link_program "glLinkProgram" (program: GLuint);
        Core pixel_store "glPixelStorei" (name: GLenum, value: GLint);
        Core texture_parameter "glTexParameteri" (target: GLenum, name: GLenum, value: GLint);
        Core uniform_float "glUniform1f" (location: GLint, value: GLfloat);
        Core uniform_int "glUniform1i" (location: GLint, value: GLint);
        Core use_program "glUseProgram" (program: GLuint);
        Core attribute_constant "glVertexAttrib4fv" (location: GLuint, value: &[GLfloat; 4]);
        VertexArrays bind_vertex_array "glBindVertexArray" (array: GLuint);
        Instancing attribute_divisor "glVertexAttribDivisor" (location: GLuint, divisor: GLuint);
        Mipmaps generate_mipmap "glGenerateMipmap" (target: GLenum);
        Samplers bind_sampler "glBindSampler" (unit: GLuint, sampler: GLuint);
        TextureStorage texture_storage "glTexStorage2D" (target: GLenum, levels: GLsizei, format: GLenum, width: GLsizei, height: GLsizei);
    }
    unchecked {
        Core draw_arrays "glDrawArrays" (mode: GLenum, first: GLint, count: GLsizei);
        Core draw_elements "glDrawElements" (mode: GLenum, count: GLsizei, kind: GLenum, offset: usize);
        Core attribute_pointer "glVertexAttribPointer" (location: GLuint, size: GLint, kind: GLenum, normalized: GLboolean, stride: GLsizei, offset: usize);
        Instancing draw_arrays_instanced "glDrawArraysInstanced" (mode: GLenum, first: GLint, count: GLsizei, instances: GLsizei);
        Instancing draw_elements_instanced "glDrawElementsInstanced" (mode: GLenum, count: GLsizei, kind: GLenum, offset: usize, instances: GLsizei);
    }
    raw {
        Queries get_string "glGetString" (GLenum) -> *const GLchar;
        Queries get_integers "glGetIntegerv" (GLenum, *mut GLint);
        ExtensionList get_string_at "glGetStringi" (GLenum, GLuint) -> *const GLchar;
        Core bind_attribute_location "glBindAttribLocation" (GLuint, GLuint, *const GLchar);
        Core buffer_data "glBufferData" (GLenum, GLsizeiptr, *const u8, GLenum);
        Core compressed_texture_image "glCompressedTexImage2D" (GLenum, GLint, GLenum, GLsizei, GLsizei, GLint, GLsizei, *const u8);
        Core buffer_part "glBufferSubData" (GLenum, GLintptr, GLsizeiptr, *const u8);
        Core compressed_texture_part "glCompressedTexSubImage2D" (GLenum, GLint, GLint, GLint, GLsizei, GLsizei, GLenum, GLsizei, *const u8);
        Core get_active_uniform "glGetActiveUniform" (GLuint, GLuint, GLsizei, *mut GLsizei, *mut GLint, *mut GLenum, *mut u8);
        Core get_shader_source "glGetShaderSource" (GLuint, GLsizei, *mut GLsizei, *mut u8);
        Core delete_buffers "glDeleteBuffers" (GLsizei, *const GLuint);
        Core delete_textures "glDeleteTextures" (GLsizei, *const GLuint);
        Core gen_buffers "glGenBuffers" (GLsizei, *mut GLuint);
        Core gen_textures "glGenTextures" (GLsizei, *mut GLuint);
        Core get_attribute "glGetVertexAttribiv" (GLuint, GLenum, *mut GLint);
        Core get_attribute_location "glGetAttribLocation" (GLuint, *const GLchar) -> GLint;
        Core get_buffer_parameter "glGetBufferParameteriv" (GLenum, GLenum, *mut GLint);
        Core get_program "glGetProgramiv" (GLuint, GLenum, *mut GLint);
        Core get_program_log "glGetProgramInfoLog" (GLuint, GLsizei, *mut GLsizei, *mut u8);
        Core get_shader_log "glGetShaderInfoLog" (GLuint, GLsizei, *mut GLsizei, *mut u8);
        Core get_uniform_location "glGetUniformLocation" (GLuint, *const GLchar) -> GLint;
        Core shader_source "glShaderSource" (GLuint, GLsizei, *const *const u8, *const GLint);
        Core texture_image "glTexImage2D" (GLenum, GLint, GLint, GLsizei, GLsizei, GLint, GLenum, GLenum, *const u8);
        Core texture_part "glTexSubImage2D" (GLenum, GLint, GLint, GLint, GLsizei, GLsizei, GLenum, GLenum, *const u8);
        Core uniform_vec2 "glUniform2fv" (GLint, GLsizei, *const GLfloat);
        Core uniform_vec3 "glUniform3fv" (GLint, GLsizei, *const GLfloat);
        Core uniform_vec4 "glUniform4fv" (GLint, GLsizei, *const GLfloat);
        Core uniform_mat3 "glUniformMatrix3fv" (GLint, GLsizei, GLboolean, *const GLfloat);
        Core uniform_mat4 "glUniformMatrix4fv" (GLint, GLsizei, GLboolean, *const GLfloat);
        VertexArrays delete_vertex_arrays "glDeleteVertexArrays" (GLsizei, *const GLuint);
        VertexArrays gen_vertex_arrays "glGenVertexArrays" (GLsizei, *mut GLuint);
    }
}

fn address(loader: Loader, name: &str, suffix: &str) -> Result<*const c_void> {
    let name = format!("{name}{suffix}");
    let c_name = CString::new(name.as_str()).unwrap_or_default();
    // Some Windows drivers report failure as 1, 2, 3 or -1.
    let exists = |address: &*const c_void| !matches!(address.addr(), 0..=3 | usize::MAX);
    Some(loader(&c_name))
        .filter(exists)
        .or_else(|| Some(platform::system_function(&c_name)).filter(exists))
        .ok_or_else(|| Error::new(ErrorKind::Gl, format!("the GL loader has no {name}")))
}

fn loaded<F>(function: Option<F>) -> F {
    function.expect("a GL function was used without checking the capabilities")
}

/// The kinds of object that have `glGen*` and `glDelete*` functions.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Buffer,
    Texture,
    VertexArray,
}

/// Safe forms of the functions that take pointers.
impl Functions {
    /// Chooses how to tell whether a context is current. [`Group::Queries`] must be loaded.
    pub(super) fn choose_context_probe(&mut self) {
        self.probe = ContextProbe::new(loaded(self.get_string) as *const c_void);
    }

    pub(super) fn has_context(&self) -> bool {
        if self.probe.finds_no_context() {
            return false;
        }
        // SAFETY: `glGetString` takes no pointer, and without a context it returns null.
        !unsafe { loaded(self.get_string)(::gl::VERSION) }.is_null()
    }

    pub(super) fn string(&self, name: GLenum, index: Option<GLuint>) -> String {
        // SAFETY: both functions return null or a C string that lasts as long as the context.
        unsafe {
            let text = match index {
                Some(index) => loaded(self.get_string_at)(name, index),
                None => loaded(self.get_string)(name),
            };
            if text.is_null() {
                String::new()
            } else {
                CStr::from_ptr(text).to_string_lossy().into()
            }
        }
    }

    /// `name` is one of our own constants, none of which has more than four values.
    pub(super) fn integers(&self, name: GLenum) -> [GLint; 4] {
        let mut values = [0; 4];
        // SAFETY: there is room for four values, and no name that is passed here has more.
        unsafe { loaded(self.get_integers)(name, values.as_mut_ptr()) };
        values
    }

    pub(super) fn integer(&self, name: GLenum) -> GLuint {
        self.integers(name)[0] as GLuint
    }

    pub(super) fn attribute_state(&self, location: GLuint, name: GLenum) -> GLuint {
        let mut values = [0; 4];
        // SAFETY: no property of an attribute has more than four values.
        unsafe { loaded(self.get_attribute)(location, name, values.as_mut_ptr()) };
        values[0] as GLuint
    }

    pub(super) fn create(&self, kind: Kind) -> GLuint {
        let generate = match kind {
            Kind::Buffer => self.gen_buffers,
            Kind::Texture => self.gen_textures,
            Kind::VertexArray => self.gen_vertex_arrays,
        };
        let mut name = 0;
        // SAFETY: there is room for the one name.
        unsafe { loaded(generate)(1, &mut name) };
        name
    }

    pub(super) fn delete(&self, kind: Kind, name: GLuint) {
        let delete = match kind {
            Kind::Buffer => self.delete_buffers,
            Kind::Texture => self.delete_textures,
            Kind::VertexArray => self.delete_vertex_arrays,
        };
        // SAFETY: GL reads the one name.
        unsafe { loaded(delete)(1, &name) };
    }

    /// Fills the bound buffer.
    pub(super) fn fill_buffer(&self, target: GLenum, bytes: &[u8], usage: GLenum) {
        // SAFETY: GL reads exactly the slice.
        unsafe {
            loaded(self.buffer_data)(target, bytes.len() as GLsizeiptr, bytes.as_ptr(), usage)
        };
    }

    /// Gives the bound buffer its size, for [`Functions::fill_buffer_part`].
    pub(super) fn size_buffer(&self, target: GLenum, size: usize, usage: GLenum) {
        // SAFETY: without data GL reads nothing.
        unsafe { loaded(self.buffer_data)(target, size as GLsizeiptr, std::ptr::null(), usage) };
    }

    pub(super) fn fill_buffer_part(&self, target: GLenum, start: usize, bytes: &[u8]) {
        let fill = loaded(self.buffer_part);
        // SAFETY: GL reads exactly the slice.
        unsafe { fill(target, start as GLintptr, bytes.len() as GLsizeiptr, bytes.as_ptr()) };
    }

    /// The size of the bound buffer, which saturates or wraps past 2 GiB.
    pub(super) fn buffer_size(&self, target: GLenum) -> GLint {
        let mut size = 0;
        // SAFETY: the size is one value.
        unsafe { loaded(self.get_buffer_parameter)(target, ::gl::BUFFER_SIZE, &mut size) };
        size
    }

    /// Fills level 0 of the bound texture, or without pixels only sets its size.
    ///
    /// # Safety
    /// The unpack state is tight, and `pixels` holds `size` pixels of the given format and type.
    pub(super) unsafe fn fill_texture(
        &self,
        [internal, format, kind]: [GLenum; 3],
        size: [u32; 2],
        pixels: Option<&[u8]>,
    ) {
        let [width, height] = size.map(|side| side as GLsizei);
        let fill = loaded(self.texture_image);
        // SAFETY: the caller promises that GL reads no more than the slice.
        unsafe {
            fill(
                ::gl::TEXTURE_2D,
                0,
                internal as GLint,
                width,
                height,
                0,
                format,
                kind,
                pixels.map_or(std::ptr::null(), <[u8]>::as_ptr),
            )
        };
    }

    /// Replaces whole rows of that level.
    ///
    /// # Safety
    /// As for [`Functions::fill_texture`].
    pub(super) unsafe fn fill_texture_rows(
        &self,
        [format, kind]: [GLenum; 2],
        first_row: u32,
        size: [u32; 2],
        pixels: &[u8],
    ) {
        let ([width, height], fill) = (size.map(|side| side as GLsizei), loaded(self.texture_part));
        // SAFETY: the caller promises that GL reads no more than the slice.
        unsafe {
            fill(
                ::gl::TEXTURE_2D,
                0,
                0,
                first_row as GLint,
                width,
                height,
                format,
                kind,
                pixels.as_ptr(),
            )
        };
    }

    pub(super) fn set_source(&self, shader: GLuint, source: &str) {
        // SAFETY: GL reads one string of the given length.
        unsafe {
            loaded(self.shader_source)(shader, 1, &source.as_ptr(), &(source.len() as GLint))
        };
    }

    /// Returns as much of a shader's source as `room` holds, beside a NUL.
    pub(super) fn source<'a>(&self, shader: GLuint, room: &'a mut [u8]) -> &'a [u8] {
        let (get, mut length) = (loaded(self.get_shader_source), 0);
        // SAFETY: GL writes no more than the size that it is given.
        unsafe { get(shader, room.len() as GLsizei, &mut length, room.as_mut_ptr()) };
        room.get(..length as usize).unwrap_or_default()
    }

    /// The name of one of a linked program's uniforms, cut to what `room` holds.
    pub(super) fn uniform_name<'a>(
        &self,
        program: GLuint,
        number: GLuint,
        room: &'a mut [u8],
    ) -> &'a CStr {
        let (get, size) = (loaded(self.get_active_uniform), room.len() as GLsizei);
        room[0] = 0;
        // SAFETY: GL writes no more than the size that it is given, and one value through each
        // other pointer.
        unsafe { get(program, number, size, &mut 0, &mut 0, &mut 0, room.as_mut_ptr()) };
        CStr::from_bytes_until_nul(room).unwrap_or_default()
    }

    pub(super) fn program_state(&self, program: GLuint, name: GLenum) -> GLint {
        let mut values = [0; 4];
        // SAFETY: no property of a program has more than four values.
        unsafe { loaded(self.get_program)(program, name, values.as_mut_ptr()) };
        values[0]
    }

    pub(super) fn is_linked(&self, program: GLuint) -> bool {
        self.program_state(program, ::gl::LINK_STATUS) != 0
    }

    pub(super) fn log(&self, object: GLuint, is_program: bool) -> String {
        let get = loaded(if is_program { self.get_program_log } else { self.get_shader_log });
        let (mut text, mut length) = ([0; 1024], 0);
        // SAFETY: GL writes no more than the size that it is given.
        unsafe { get(object, text.len() as GLsizei, &mut length, text.as_mut_ptr()) };
        String::from_utf8_lossy(text.get(..length as usize).unwrap_or_default()).trim().into()
    }

    pub(super) fn place_attribute(&self, program: GLuint, location: GLuint, name: &CStr) {
        // SAFETY: the name is a C string.
        unsafe { loaded(self.bind_attribute_location)(program, location, name.as_ptr()) };
    }

    pub(super) fn attribute_location(&self, program: GLuint, name: &CStr) -> Option<GLuint> {
        // SAFETY: the name is a C string.
        unsafe { loaded(self.get_attribute_location)(program, name.as_ptr()) }.try_into().ok()
    }

    pub(super) fn uniform_location(&self, program: GLuint, name: &CStr) -> GLint {
        // SAFETY: the name is a C string.
        unsafe { loaded(self.get_uniform_location)(program, name.as_ptr()) }
    }

    /// Fills a level of the bound texture with its `blocks`, or with `only_sizes` just makes room for them.
    pub(super) fn fill_compressed_texture(
        &self,
        level: usize,
        format: GLenum,
        size: [u32; 2],
        blocks: &[u8],
        only_sizes: bool,
    ) {
        let [width, height] = size.map(|side| side as GLsizei);
        let (fill, length) = (loaded(self.compressed_texture_image), blocks.len() as GLsizei);
        let start = if only_sizes { std::ptr::null() } else { blocks.as_ptr() };
        // SAFETY: GL reads no more than the size that it is given.
        unsafe { fill(::gl::TEXTURE_2D, level as GLint, format, width, height, 0, length, start) };
    }

    /// Replaces whole rows of blocks, from the row of pixels `first_row` on.
    pub(super) fn fill_compressed_rows(
        &self,
        level: usize,
        format: GLenum,
        first_row: u32,
        size: [u32; 2],
        blocks: &[u8],
    ) {
        let ([width, height], top) = (size.map(|side| side as GLsizei), first_row as GLint);
        let (fill, length) = (loaded(self.compressed_texture_part), blocks.len() as GLsizei);
        // SAFETY: GL reads no more than the size that it is given.
        unsafe {
            fill(
                ::gl::TEXTURE_2D,
                level as GLint,
                0,
                top,
                width,
                height,
                format,
                length,
                blocks.as_ptr(),
            )
        };
    }

    pub(super) fn set_vectors(&self, location: GLint, vectors: &[[f32; 4]]) {
        // SAFETY: GL reads as many vectors as there are.
        unsafe {
            loaded(self.uniform_vec4)(location, vectors.len() as GLsizei, vectors.as_ptr().cast())
        };
    }

    /// Sets a float, vec2, vec3, vec4, mat3 or mat4, going by the number of values.
    pub(super) fn set_uniform(&self, location: GLint, values: &[f32]) {
        let start = values.as_ptr();
        // SAFETY: each function reads the number of floats that its arm matches.
        unsafe {
            match values.len() {
                _ if location < 0 => {}
                2 => loaded(self.uniform_vec2)(location, 1, start),
                3 => loaded(self.uniform_vec3)(location, 1, start),
                4 => loaded(self.uniform_vec4)(location, 1, start),
                9 => loaded(self.uniform_mat3)(location, 1, ::gl::FALSE, start),
                16 => loaded(self.uniform_mat4)(location, 1, ::gl::FALSE, start),
                _ => self.uniform_float(location, values[0]),
            }
        }
    }
}
