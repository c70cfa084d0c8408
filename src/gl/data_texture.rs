//! Textures of floats that carry poses and frame data to the vertex shader.

use super::context::Context;
use super::program::Program;
use super::scratch::STAGING_FLOATS;
use super::state::State;
use super::uniforms::{DATA_MAPS, Uniform};
use crate::animate::Pose;
use ::gl::types::GLuint;

/// The poses of one draw call: one for all instances, or one for each. `None` is the bind pose.
pub(super) trait Poses<'a>: ExactSizeIterator<Item = Option<&'a Pose>> + Clone {}

impl<'a, I: ExactSizeIterator<Item = Option<&'a Pose>> + Clone> Poses<'a> for I {}

/// Binds to the unit of one of the [`DATA_MAPS`], and points its sampler there.
pub(super) fn bind(
    state: &mut State,
    program: &Program,
    map: Uniform,
    first_unit: GLuint,
    name: GLuint,
) {
    for (_, slot) in DATA_MAPS.into_iter().filter(|&(uniform, _)| uniform == map) {
        let unit = first_unit + slot as GLuint;
        state.bind_texture(slot, unit, name);
        program.uniform(map).set_sampler(&state.context.api, unit);
    }
}

/// Fills the bound texture with `count` texels of three or four floats, in rows of `width`.
pub(super) fn fill<const N: usize>(
    context: &Context,
    width: usize,
    count: usize,
    texels: impl Iterator<Item = [f32; N]>,
) {
    let width = width.min(count).max(1);
    let height = count.div_ceil(width);
    fill_rows(context, [width, height], 0..height, texels);
}

/// Fills some rows of the bound texture. With the first row, the texture gets its size.
pub(super) fn fill_rows<const N: usize>(
    context: &Context,
    [width, height]: [usize; 2],
    rows: std::ops::Range<usize>,
    texels: impl Iterator<Item = [f32; N]>,
) {
    let [internal, format] = const {
        assert!(N == 3 || N == 4);
        if N == 3 { [::gl::RGB32F, ::gl::RGB] } else { [::gl::RGBA32F, ::gl::RGBA] }
    };
    // The host's unpack state is restored even in a bind call, which restores nothing else.
    let (api, mut unpacking) = (&context.api, State::restoring(context));
    unpacking.unpack_tightly();
    for filter in [::gl::TEXTURE_MIN_FILTER, ::gl::TEXTURE_MAG_FILTER] {
        api.texture_parameter(::gl::TEXTURE_2D, filter, ::gl::NEAREST as i32);
    }
    let staging = &mut *context.staging.borrow_mut();
    let (room, band_height) = (staging.as_chunks_mut::<N>().0, STAGING_FLOATS / N / width);
    let is_one_band = height <= band_height && rows.len() == height;
    if !is_one_band && rows.start == 0 {
        // SAFETY: the unpack state was just made tight, and without pixels GL reads nothing.
        unsafe {
            api.fill_texture([internal, format, ::gl::FLOAT], [width as u32, height as u32], None)
        };
    }
    let mut first_row = rows.start;
    let mut send = |room: &[[f32; N]], filled: usize| {
        let rows = filled.div_ceil(width);
        let size = [width as u32, rows as u32];
        let bytes = bytemuck::cast_slice(room[..rows * width].as_flattened());
        // SAFETY: the unpack state was made tight above, and `bytes` is `size` texels of `N`
        // floats, which is what the format and the type describe.
        unsafe {
            if is_one_band {
                api.fill_texture([internal, format, ::gl::FLOAT], size, Some(bytes));
            } else {
                api.fill_texture_rows([format, ::gl::FLOAT], first_row as u32, size, bytes);
            }
        }
        first_row += rows;
    };
    let mut filled = 0;
    // The texels come from nested iterators, which `for_each` runs faster than a loop does.
    texels.for_each(|texel| {
        room[filled] = texel;
        filled += 1;
        if filled == band_height * width {
            send(room, std::mem::take(&mut filled));
        }
    });
    if filled > 0 {
        send(room, filled);
    }
}
