//! Changes GL state and puts the host's back.
//!
//! Each value is read just before its first change, so only what a call really touches is queried.
//! The error flag cannot be put back, so nothing here or elsewhere reads it.

use super::context::Context;
use crate::model::TextureSlot;
use ::gl::types::{GLenum, GLuint};

/// The most texture units that one call uses.
pub(super) const UNITS: usize = TextureSlot::COUNT + 3;

const FEATURES: [GLenum; 4] =
    [::gl::BLEND, ::gl::CULL_FACE, ::gl::DEPTH_TEST, ::gl::PROGRAM_POINT_SIZE];
const BLEND_STATE: [GLenum; 6] = [
    ::gl::BLEND_SRC_RGB,
    ::gl::BLEND_DST_RGB,
    ::gl::BLEND_SRC_ALPHA,
    ::gl::BLEND_DST_ALPHA,
    ::gl::BLEND_EQUATION_RGB,
    ::gl::BLEND_EQUATION_ALPHA,
];
const UNPACK_FLIP_Y_WEBGL: GLenum = 0x9240;
const UNPACK_PREMULTIPLY_ALPHA_WEBGL: GLenum = 0x9241;
/// The unpack settings, each with the value under which rows are tightly packed and pixels are
/// taken as they are.
const UNPACK_STATE: [(GLenum, GLuint); 7] = [
    (::gl::UNPACK_ALIGNMENT, 1),
    (::gl::UNPACK_ROW_LENGTH, 0),
    (::gl::UNPACK_SKIP_ROWS, 0),
    (::gl::UNPACK_SKIP_PIXELS, 0),
    (::gl::UNPACK_SWAP_BYTES, 0),
    (UNPACK_FLIP_Y_WEBGL, 0),
    (UNPACK_PREMULTIPLY_ALPHA_WEBGL, 0),
];

#[derive(Clone, Copy)]
struct Unit {
    number: GLuint,
    texture: GLuint,
    sampler: GLuint,
    /// The texture that we have bound to the unit.
    ours: GLuint,
}

/// An attribute array of a context without VAOs.
#[derive(Clone, Copy)]
struct Array {
    enabled: bool,
    buffer: GLuint,
    format: [GLuint; 4],
    pointer: usize,
    divisor: GLuint,
}

/// The host's values; `None` where they are untouched.
#[derive(Default)]
struct Saved {
    program: Option<GLuint>,
    vertex_array: Option<GLuint>,
    array_buffer: Option<GLuint>,
    index_buffer: Option<GLuint>,
    arrays: [Option<Array>; 32],
    active_unit: Option<GLuint>,
    units: [Option<Unit>; UNITS],
    features: [Option<bool>; FEATURES.len()],
    culled_side: Option<GLuint>,
    depth_mask: Option<GLuint>,
    blending: Option<[GLuint; 6]>,
    unpack: [Option<GLuint>; UNPACK_STATE.len()],
    unpack_buffer: Option<GLuint>,
}

/// All changes of state go through one of these, and are undone when it is dropped.
pub(super) struct State<'a> {
    pub(super) context: &'a Context,
    restores: bool,
    saved: Saved,
    /// Arrays that we enabled outside any VAO of ours.
    loose_arrays: u32,
    /// The texture unit that we last made active.
    active_unit: Option<GLuint>,
    /// The host's winding of front faces, once it has been needed, and whether it is now reversed.
    front_face: Option<GLenum>,
    are_fronts_reversed: bool,
    /// Whether we last turned culling on or off; `None` if it is untouched.
    culls: Option<bool>,
    /// Whether the host's sampler objects stay on the units of materials.
    pub(super) keeps_samplers: bool,
}

impl<'a> State<'a> {
    pub(super) fn restoring(context: &'a Context) -> Self {
        Self::new(context, true)
    }

    pub(super) fn new(context: &'a Context, restores: bool) -> Self {
        Self {
            context,
            restores,
            saved: Saved::default(),
            loose_arrays: 0,
            active_unit: None,
            front_face: None,
            are_fronts_reversed: false,
            culls: None,
            keeps_samplers: false,
        }
    }

    fn save(&mut self, slot: impl FnOnce(&mut Saved) -> &mut Option<GLuint>, query: GLenum) {
        if self.restores {
            slot(&mut self.saved).get_or_insert_with(|| self.context.api.integer(query));
        }
    }

    pub(super) fn use_program(&mut self, program: GLuint) {
        self.save(|saved| &mut saved.program, ::gl::CURRENT_PROGRAM);
        self.context.api.use_program(program);
    }

    pub(super) fn bind_vertex_array(&mut self, array: GLuint) {
        self.save(|saved| &mut saved.vertex_array, ::gl::VERTEX_ARRAY_BINDING);
        self.context.api.bind_vertex_array(array);
    }

    pub(super) fn bind_array_buffer(&mut self, buffer: GLuint) {
        self.save(|saved| &mut saved.array_buffer, ::gl::ARRAY_BUFFER_BINDING);
        self.context.api.bind_buffer(::gl::ARRAY_BUFFER, buffer);
    }

    /// Where VAOs exist, one of ours must be bound: this binding is part of it.
    pub(super) fn bind_index_buffer(&mut self, buffer: GLuint) {
        if !self.context.can.vertex_arrays {
            self.save(|saved| &mut saved.index_buffer, ::gl::ELEMENT_ARRAY_BUFFER_BINDING);
        }
        self.context.api.bind_buffer(::gl::ELEMENT_ARRAY_BUFFER, buffer);
    }

    /// Enables or disables an attribute array. This saves the host's array, so it must come before
    /// any other change to that array.
    pub(super) fn enable_array(&mut self, location: GLuint, enabled: bool) {
        let Context { api, can, .. } = self.context;
        if self.restores && !can.vertex_arrays {
            self.saved.arrays[location as usize].get_or_insert_with(|| {
                let get = |name| api.attribute_state(location, name);
                let mut pointer = 0;
                api.get_attribute_pointer(
                    location,
                    ::gl::VERTEX_ATTRIB_ARRAY_POINTER,
                    &mut pointer,
                );
                Array {
                    enabled: get(::gl::VERTEX_ATTRIB_ARRAY_ENABLED) != 0,
                    buffer: get(::gl::VERTEX_ATTRIB_ARRAY_BUFFER_BINDING),
                    format: [
                        get(::gl::VERTEX_ATTRIB_ARRAY_SIZE),
                        get(::gl::VERTEX_ATTRIB_ARRAY_TYPE),
                        get(::gl::VERTEX_ATTRIB_ARRAY_NORMALIZED),
                        get(::gl::VERTEX_ATTRIB_ARRAY_STRIDE),
                    ],
                    pointer,
                    divisor: if can.instancing {
                        get(::gl::VERTEX_ATTRIB_ARRAY_DIVISOR)
                    } else {
                        0
                    },
                }
            });
        }
        self.loose_arrays = self.loose_arrays & !(1 << location) | u32::from(enabled) << location;
        if enabled { api.enable_attribute(location) } else { api.disable_attribute(location) }
    }

    /// A bit for each array that is enabled through this value.
    pub(super) fn enabled_arrays(&self) -> u32 {
        self.loose_arrays
    }

    /// Binds to unit `number` with no sampler object in the way. `slot` tells our units apart.
    pub(super) fn bind_texture(&mut self, slot: usize, number: GLuint, texture: GLuint) {
        self.bind_to_unit(slot, number, texture, self.context.can.samplers);
        // The caller may fill the texture next, and it may have been bound already.
        self.activate(number);
    }

    /// Binds a material's map, and leaves the host's sampler object on the unit if that is wanted.
    pub(super) fn bind_map(&mut self, slot: usize, number: GLuint, texture: GLuint) {
        self.bind_to_unit(slot, number, texture, self.context.can.samplers && !self.keeps_samplers);
    }

    /// Runs the host's code, which may make another texture unit active.
    pub(super) fn let_host_run(&mut self, work: impl FnOnce()) {
        self.save(|saved| &mut saved.active_unit, ::gl::ACTIVE_TEXTURE);
        self.active_unit = None;
        work();
    }

    fn activate(&mut self, number: GLuint) {
        self.save(|saved| &mut saved.active_unit, ::gl::ACTIVE_TEXTURE);
        if self.active_unit.replace(number) != Some(number) {
            self.context.api.active_texture(::gl::TEXTURE0 + number);
        }
    }

    fn bind_to_unit(&mut self, slot: usize, number: GLuint, texture: GLuint, clears_sampler: bool) {
        if self.saved.units[slot].is_some_and(|unit| unit.ours == texture) {
            return;
        }
        self.activate(number);
        let api = &self.context.api;
        let unit = self.saved.units[slot].get_or_insert_with(|| {
            let get = |name| if self.restores { api.integer(name) } else { 0 };
            let sampler = if clears_sampler { get(::gl::SAMPLER_BINDING) } else { 0 };
            if clears_sampler && (sampler != 0 || !self.restores) {
                api.bind_sampler(number, 0);
            }
            Unit { number, texture: get(::gl::TEXTURE_BINDING_2D), sampler, ours: 0 }
        });
        unit.ours = texture;
        api.bind_texture(::gl::TEXTURE_2D, texture);
    }

    pub(super) fn set_feature(&mut self, feature: GLenum, enabled: bool) {
        let api = &self.context.api;
        if self.restores
            && let Some(slot) = FEATURES.iter().position(|&known| known == feature)
        {
            self.saved.features[slot].get_or_insert_with(|| api.is_enabled(feature) != 0);
        }
        if enabled { api.enable(feature) } else { api.disable(feature) }
    }

    pub(super) fn cull_back_faces(&mut self, culls: bool) {
        let before = self.culls.replace(culls);
        if before.is_none() {
            self.save(|saved| &mut saved.culled_side, ::gl::CULL_FACE_MODE);
            self.context.api.cull_face(::gl::BACK);
        }
        if before != Some(culls) {
            self.set_feature(::gl::CULL_FACE, culls);
        }
    }

    pub(super) fn write_depth(&mut self, writes: bool) {
        self.save(|saved| &mut saved.depth_mask, ::gl::DEPTH_WRITEMASK);
        self.context.api.depth_mask(writes.into());
    }

    /// Makes fronts wind the other way than the host has them, for a mesh that is mirrored. That is
    /// always undone, since the next draw goes by the host's winding again.
    pub(super) fn reverse_fronts(&mut self, are_reversed: bool) {
        if std::mem::replace(&mut self.are_fronts_reversed, are_reversed) != are_reversed {
            let api = &self.context.api;
            let own = *self.front_face.get_or_insert_with(|| api.integer(::gl::FRONT_FACE));
            api.front_face(if (own == ::gl::CW) != are_reversed { ::gl::CW } else { ::gl::CCW });
        }
    }

    /// Turns on blending over the framebuffer's colour, or with `adds` additive blending.
    pub(super) fn blend(&mut self, adds: bool) {
        let api = &self.context.api;
        if self.restores {
            self.saved.blending.get_or_insert_with(|| BLEND_STATE.map(|name| api.integer(name)));
        }
        api.blend_func(
            ::gl::SRC_ALPHA,
            if adds { ::gl::ONE } else { ::gl::ONE_MINUS_SRC_ALPHA },
            ::gl::ONE,
            ::gl::ONE_MINUS_SRC_ALPHA,
        );
        api.blend_equation(::gl::FUNC_ADD, ::gl::FUNC_ADD);
        self.set_feature(::gl::BLEND, true);
    }

    /// Makes texture uploads read tightly packed rows from memory.
    pub(super) fn unpack_tightly(&mut self) {
        let Context { api, can, .. } = self.context;
        for (slot, (name, value)) in UNPACK_STATE.into_iter().enumerate() {
            let exists = match name {
                ::gl::UNPACK_ALIGNMENT => true,
                ::gl::UNPACK_SWAP_BYTES => !can.es,
                UNPACK_FLIP_Y_WEBGL | UNPACK_PREMULTIPLY_ALPHA_WEBGL => can.webgl,
                _ => can.unpack_rows,
            };
            if exists {
                self.save(|saved| &mut saved.unpack[slot], name);
                api.pixel_store(name, value as i32);
            }
        }
        if can.unpack_buffer {
            self.save(|saved| &mut saved.unpack_buffer, ::gl::PIXEL_UNPACK_BUFFER_BINDING);
            api.bind_buffer(::gl::PIXEL_UNPACK_BUFFER, 0);
        }
    }

    fn restore_geometry(&self) {
        let (Context { api, can, .. }, saved) = (self.context, &self.saved);
        if let Some(array) = saved.vertex_array {
            api.bind_vertex_array(array);
        }
        for (array, location) in saved.arrays.iter().zip(0..) {
            let Some(Array { enabled, buffer, format, pointer, divisor }) = *array else {
                continue;
            };
            let [size, kind, normalized, stride] = format;
            api.bind_buffer(::gl::ARRAY_BUFFER, buffer);
            // SAFETY: this puts back the host's own buffer with its own offset or address.
            unsafe {
                api.attribute_pointer(
                    location,
                    size as i32,
                    kind,
                    normalized as u8,
                    stride as i32,
                    pointer,
                );
            }
            if can.instancing {
                api.attribute_divisor(location, divisor);
            }
            if enabled { api.enable_attribute(location) } else { api.disable_attribute(location) }
        }
        if let Some(buffer) = saved.array_buffer {
            api.bind_buffer(::gl::ARRAY_BUFFER, buffer);
        }
        if let Some(buffer) = saved.index_buffer {
            api.bind_buffer(::gl::ELEMENT_ARRAY_BUFFER, buffer);
        }
    }

    fn restore_textures(&self) {
        let (api, saved) = (&self.context.api, &self.saved);
        for unit in saved.units.iter().flatten() {
            api.active_texture(::gl::TEXTURE0 + unit.number);
            api.bind_texture(::gl::TEXTURE_2D, unit.texture);
            if unit.sampler != 0 {
                api.bind_sampler(unit.number, unit.sampler);
            }
        }
        if let Some(unit) = saved.active_unit {
            api.active_texture(unit);
        }
        for (value, (name, _)) in saved.unpack.iter().zip(UNPACK_STATE) {
            if let Some(value) = *value {
                api.pixel_store(name, value as i32);
            }
        }
        if let Some(buffer) = saved.unpack_buffer {
            api.bind_buffer(::gl::PIXEL_UNPACK_BUFFER, buffer);
        }
    }

    fn restore_rendering(&self) {
        let (api, saved) = (&self.context.api, &self.saved);
        if let Some(program) = saved.program {
            // A program that the host deleted while it was current died when we switched away.
            let exists = program == 0 || api.is_program(program) != 0;
            api.use_program(if exists { program } else { 0 });
        }
        for (enabled, feature) in saved.features.iter().zip(FEATURES) {
            if let Some(enabled) = *enabled {
                if enabled { api.enable(feature) } else { api.disable(feature) }
            }
        }
        if let Some(side) = saved.culled_side {
            api.cull_face(side);
        }
        if let Some(writes) = saved.depth_mask {
            api.depth_mask(writes as u8);
        }
        if let Some([from, to, from_alpha, to_alpha, color, alpha]) = saved.blending {
            api.blend_func(from, to, from_alpha, to_alpha);
            api.blend_equation(color, alpha);
        }
    }
}

impl Drop for State<'_> {
    fn drop(&mut self) {
        self.reverse_fronts(false);
        if self.restores {
            self.restore_geometry();
            self.restore_textures();
            self.restore_rendering();
        }
    }
}
