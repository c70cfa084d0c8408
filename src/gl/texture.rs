//! Uploads images, once for each context however many models use them.

use super::blocks::Blocks;
use super::capabilities::{Capabilities, Grey};
use super::context::{Context, Object};
use super::functions::Kind;
use super::state::State;
use crate::base::error::Result;
use crate::base::memory;
use crate::model::{Image, ImageKey, Wrap};
use crate::texture;
use ::gl::types::{GLenum, GLuint};
use std::borrow::Cow;
use std::rc::Rc;

// Not in the core profile, so not in the `gl` crate.
const LUMINANCE: GLenum = 0x1909;
const LUMINANCE_ALPHA: GLenum = 0x190A;
const GENERATE_MIPMAP: GLenum = 0x8191;

/// Everything that makes two uses of an image differ on the GPU.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Usage {
    pub(super) wrap: [Wrap; 2],
    pub(super) nearest: bool,
    pub(super) srgb: bool,
    /// For a model whose V runs upwards.
    pub(super) bottom_row_first: bool,
}

impl Usage {
    pub(super) fn allows(self, size: [u32; 2], can: &Capabilities) -> bool {
        can.has_mipmaps_at(size) || self.wrap == [Wrap::Clamp; 2] && can.any_size_exists
    }
}

pub(super) type TextureKey = (ImageKey, Usage);

pub(super) struct GlTexture {
    pub(super) object: Object,
    /// Its rows are not in the order that was asked for, since blocks cannot be turned over.
    pub(super) is_upside_down: bool,
    key: TextureKey,
}

impl Drop for GlTexture {
    fn drop(&mut self) {
        self.object.context.textures.borrow_mut().remove(&self.key);
    }
}

/// `None` for an image that is not decoded.
pub(super) fn shared(
    context: &Rc<Context>,
    state: &mut State,
    image: &Image,
    usage: Usage,
) -> Result<Option<Rc<GlTexture>>> {
    let key = (image.key.clone(), usage);
    if let Some(texture) = context.textures.borrow().get(&key).and_then(|it| it.upgrade()) {
        return Ok(Some(texture));
    }
    if image.encoded().is_some() {
        return Ok(None);
    }
    let can = &context.can;
    let transcoded = image.transcoded(&|format| {
        usage.allows(image.size, can) && can.blocks.is_worth_making(format, usage.srgb)
    })?;
    let stored = transcoded.as_ref().unwrap_or(image);
    let blocks = Blocks::fit(stored, can, usage);
    let is_upside_down = blocks.is_some() && stored.is_bottom_row_first() != usage.bottom_row_first;
    let texture = Rc::new(GlTexture {
        object: Object::new(context, Kind::Texture),
        is_upside_down,
        key: key.clone(),
    });
    if let Some(blocks) = blocks {
        blocks.upload(state, texture.object.name, usage);
    } else {
        let decoded = image.to_pixels()?;
        let pixels = Pixels { data: decoded.data[..].into(), size: decoded.size };
        pixels.fit(can, usage)?.upload(state, texture.object.name, usage);
    }
    context.textures.borrow_mut().insert(key, Rc::downgrade(&texture));
    Ok(Some(texture))
}

pub(super) fn create_stand_ins(state: &mut State) {
    let context = state.context;
    if context.stand_ins.get() == [0; 2] {
        context.stand_ins.set([[255; 4], [128, 128, 255, 255]].map(|color: [u8; 4]| {
            let name = context.api.create(Kind::Texture);
            Pixels { data: color[..].into(), size: [1, 1] }.upload(state, name, Usage::default());
            name
        }));
    }
}

/// Binds a new texture and sets how it is sampled. Returns a way to set more.
pub(super) fn prepare<'a>(
    state: &mut State<'a>,
    name: GLuint,
    usage: Usage,
    mipmaps: bool,
) -> impl Fn(GLenum, GLenum) + use<'a> {
    state.unpack_tightly();
    state.bind_texture(0, 0, name);
    let api = &state.context.api;
    let set = |name, value: GLenum| api.texture_parameter(::gl::TEXTURE_2D, name, value as i32);
    set(::gl::TEXTURE_MIN_FILTER, if mipmaps { ::gl::LINEAR_MIPMAP_LINEAR } else { ::gl::LINEAR });
    set(::gl::TEXTURE_MAG_FILTER, if usage.nearest { ::gl::NEAREST } else { ::gl::LINEAR });
    for (axis, wrap) in [::gl::TEXTURE_WRAP_S, ::gl::TEXTURE_WRAP_T].into_iter().zip(usage.wrap) {
        set(axis, wrap.gl_enum());
    }
    set
}

struct Pixels<'a> {
    data: Cow<'a, [u8]>,
    size: [u32; 2],
}

impl Pixels<'_> {
    fn channels(&self) -> usize {
        self.data.len() / (self.size[0] as usize * self.size[1] as usize)
    }

    fn resize(&mut self, size: [u32; 2]) -> Result<()> {
        self.data = texture::resize(&self.data, self.size, size)?.into();
        self.size = size;
        Ok(())
    }

    fn fit(mut self, can: &Capabilities, usage: Usage) -> Result<Self> {
        let limit = can.max_image_size;
        while self.size.iter().any(|&side| side > limit) {
            self.resize(self.size.map(|side| if side > limit { side.div_ceil(2) } else { side }))?;
        }
        if !usage.allows(self.size, can) {
            self.resize(self.size.map(|side| side.next_power_of_two().min(1 << limit.ilog2())))?;
        }
        let channels = self.channels();
        // ES only generates mipmaps for sRGB with alpha, and no profile has sRGB grey for sure.
        if usage.srgb && channels < 4 || channels < 3 && can.grey == Grey::Expand {
            let mut wide: Vec<[u8; 4]> = memory::zeroed(self.data.len() / channels)?;
            for (to, from) in wide.iter_mut().zip(self.data.chunks_exact(channels)) {
                *to = match *from {
                    [grey, alpha] => [grey, grey, grey, alpha],
                    [red, green, blue] => [red, green, blue, 255],
                    _ => [from[0], from[0], from[0], 255],
                };
            }
            self.data = wide.into_flattened().into();
        }
        if usage.bottom_row_first {
            let rows = self.data.chunks_exact(self.data.len() / self.size[1] as usize);
            let mut flipped = memory::with_room(self.data.len())?;
            rows.rev().for_each(|row| flipped.extend_from_slice(row));
            self.data = flipped.into();
        }
        Ok(self)
    }

    fn upload(&self, state: &mut State, name: GLuint, usage: Usage) {
        let Context { api, can, .. } = state.context;
        let mipmaps = can.has_mipmaps_at(self.size);
        let set = prepare(state, name, usage, mipmaps);

        let swizzles = self.channels() < 3 && can.grey == Grey::Swizzle;
        let format = match (self.channels(), swizzles) {
            (1, true) => ::gl::RED,
            (2, true) => ::gl::RG,
            (1, false) => LUMINANCE,
            (2, false) => LUMINANCE_ALPHA,
            (3, _) => ::gl::RGB,
            _ => ::gl::RGBA,
        };
        if swizzles {
            set(::gl::TEXTURE_SWIZZLE_G, ::gl::RED);
            set(::gl::TEXTURE_SWIZZLE_B, ::gl::RED);
            set(::gl::TEXTURE_SWIZZLE_A, if format == ::gl::RG { ::gl::GREEN } else { ::gl::ONE });
        }
        if !can.generates_mipmaps {
            set(GENERATE_MIPMAP, ::gl::TRUE.into());
        }
        let internal = if usage.srgb { ::gl::SRGB8_ALPHA8 } else { format };
        // SAFETY: the unpack state was just made tight, and the format follows from the size of
        // the data.
        unsafe {
            api.fill_texture([internal, format, ::gl::UNSIGNED_BYTE], self.size, Some(&self.data))
        };
        if mipmaps && can.generates_mipmaps {
            api.generate_mipmap(::gl::TEXTURE_2D);
        }
    }
}
