//! Frame data on the GPU: all shapes in one texture, and a pose's weights in another.
//! `shaders/morphing.glsl` reads them.

use super::capabilities::Capabilities;
use super::context::{Context, Object};
use super::functions::Kind;
use super::program::{DATA_MAPS, Program, Uniform};
use super::state::State;
use crate::animate::Pose;
use crate::base::error::Result;
use crate::base::memory;
use crate::model::{Model, Morphs};
use ::gl::types::GLuint;
use std::cell::RefCell;
use std::rc::Rc;

/// The width of both textures, which every context that has them allows.
pub(super) const ROW: usize = 1024;

pub(super) struct GpuMorphs {
    shapes: Object,
    weights: Object,
    vertices: usize,
    patches: usize,
    scratch: RefCell<Vec<[f32; 3]>>,
}

fn shape_texels(model: &Model) -> usize {
    model.vertex_count() + 2 * model.morphs().offsets.len()
}

/// With an empty patch at the end, for the vertices that are in none.
fn weight_texels(morphs: &Morphs) -> usize {
    morphs.patches.len() + 1 + morphs.shapes.len()
}

impl GpuMorphs {
    pub(super) fn fit(model: &Model, can: &Capabilities) -> bool {
        // Floats must hold the number of a texel.
        let most = (ROW * can.max_texture_size as usize).min(1 << 24);
        can.is_modern() && shape_texels(model).max(weight_texels(model.morphs())) <= most
    }

    pub(super) fn new(context: &Rc<Context>, state: &mut State, model: &Model) -> Result<Self> {
        let (morphs, vertices) = (model.morphs(), model.vertex_count());
        let mut texels: Vec<[f32; 3]> = memory::zeroed(shape_texels(model).next_multiple_of(ROW))?;
        for (vertex, texel) in texels[..vertices].iter_mut().enumerate() {
            let (patch, slot) = morphs.place(vertex).unwrap_or((morphs.patches.len(), 0));
            *texel = [patch as f32, slot as f32, 0.0];
        }
        texels[vertices..shape_texels(model)]
            .copy_from_slice(bytemuck::cast_slice(&morphs.offsets));
        let [shapes, weights] = [(); 2].map(|()| Object::new(context, Kind::Texture));
        state.bind_texture(0, 0, shapes.name);
        fill_data_texture(context, ROW, &texels);
        let scratch = RefCell::new(memory::zeroed(weight_texels(morphs).next_multiple_of(ROW))?);
        Ok(Self { shapes, weights, vertices, patches: morphs.patches.len(), scratch })
    }

    /// `program` is current.
    pub(super) fn apply(
        &self,
        state: &mut State,
        program: &Program,
        pose: Option<&Pose>,
        first_unit: GLuint,
    ) {
        if !program.uniform(Uniform::ShapeMap).exists() {
            return;
        }
        let texels = &mut *self.scratch.borrow_mut();
        let mut used = self.patches + 1;
        for patch in 0..self.patches {
            let active = pose.map_or(&[][..], |pose| pose.shapes.of(patch));
            texels[patch] = [used as f32, (used + active.len()) as f32, 0.0];
            for &(first_offset, weight) in active {
                texels[used] = [(self.vertices + 2 * first_offset as usize) as f32, weight, 0.0];
                used += 1;
            }
        }
        bind_data_texture(state, program, Uniform::ShapeMap, first_unit, self.shapes.name);
        bind_data_texture(state, program, Uniform::ShapeWeightMap, first_unit, self.weights.name);
        let width = used.min(ROW);
        fill_data_texture(state.context, width, &texels[..used.next_multiple_of(width)]);
    }
}

/// Binds to the unit of one of the [`DATA_MAPS`], and points its sampler there.
pub(super) fn bind_data_texture(
    state: &mut State,
    program: &Program,
    map: Uniform,
    first_unit: GLuint,
    name: GLuint,
) {
    for (_, slot) in DATA_MAPS.into_iter().filter(|it| it.0 == map) {
        let unit = first_unit + slot as GLuint;
        state.bind_texture(slot, unit, name);
        program.uniform(map).set_sampler(&state.context.api, unit);
    }
}

/// Fills the bound texture with whole rows of three or four floats a texel.
pub(super) fn fill_data_texture<const N: usize>(
    context: &Context,
    width: usize,
    texels: &[[f32; N]],
) {
    let [internal, format] = const {
        assert!(N == 3 || N == 4);
        if N == 3 { [::gl::RGB32F, ::gl::RGB] } else { [::gl::RGBA32F, ::gl::RGBA] }
    };
    // Even a bind call gives the unpack state back.
    let mut unpacking = State::restoring(context);
    unpacking.unpack_tightly();
    for filter in [::gl::TEXTURE_MIN_FILTER, ::gl::TEXTURE_MAG_FILTER] {
        context.api.texture_parameter(::gl::TEXTURE_2D, filter, ::gl::NEAREST as i32);
    }
    let (size, bytes) = (
        [width, texels.len() / width].map(|it| it as u32),
        bytemuck::cast_slice(texels.as_flattened()),
    );
    // SAFETY: the unpack state was just made tight, and size and format follow from the slice.
    unsafe { context.api.fill_texture([internal, format, ::gl::FLOAT], size, bytes) };
}
