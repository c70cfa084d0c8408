//! Uploads compressed textures as they are, where the context has their format.

use super::capabilities::Capabilities;
use super::state::State;
use super::texture::{self, Usage};
use crate::model::{BlockFormat, Image};
use ::gl::types::{GLenum, GLuint};

/// Which families of formats a context has: each in its linear form, and as sRGB.
#[derive(Clone, Copy)]
pub(super) struct BlockSupport {
    s3tc: [bool; 2],
    rgtc: bool,
    bptc: bool,
    etc1: bool,
    etc2: bool,
    pvrtc: [bool; 2],
    astc: bool,
    es: bool,
}

impl BlockSupport {
    /// The context's own list of formats is incomplete in the core profile.
    pub(super) fn new(es: bool, version: (u32, u32), has: impl Fn(&str) -> bool) -> Self {
        let any = |names: &[&str]| names.iter().any(|name| has(&format!("GL_{name}")));
        let desktop = |least| !es && version >= least;
        Self {
            s3tc: [
                any(&["EXT_texture_compression_s3tc", "WEBGL_compressed_texture_s3tc"]),
                any(&["EXT_texture_sRGB", "EXT_texture_compression_s3tc_srgb"]),
            ],
            rgtc: desktop((3, 0))
                || any(&["ARB_texture_compression_rgtc", "EXT_texture_compression_rgtc"]),
            bptc: desktop((4, 2))
                || any(&["ARB_texture_compression_bptc", "EXT_texture_compression_bptc"]),
            etc1: any(&["OES_compressed_ETC1_RGB8_texture"]),
            etc2: version >= if es { (3, 0) } else { (4, 3) } || any(&["ARB_ES3_compatibility"]),
            pvrtc: [any(&["IMG_texture_compression_pvrtc"]), any(&["EXT_pvrtc_sRGB"])],
            astc: es && version >= (3, 2) || any(&["KHR_texture_compression_astc_ldr"]),
            es,
        }
    }

    /// Whether a Basis texture should become this format. Most desktop drivers that list ETC or ASTC
    /// decode them to pixels, so there those are only for want of BC.
    pub(super) fn is_worth_making(&self, format: BlockFormat, srgb: bool) -> bool {
        use BlockFormat::*;
        let is_mobile = matches!(format, Etc1 | Etc2Rgb | Etc2Rgba | EacRg | Astc(..));
        let is_emulated = is_mobile && !self.es && (self.bptc || self.s3tc[0]);
        !is_emulated && self.gl_enum(format, srgb).is_some()
    }

    fn gl_enum(&self, format: BlockFormat, srgb: bool) -> Option<GLenum> {
        use BlockFormat::*;
        let is_there = match format {
            Bc1 | Bc1Rgb | Bc2 | Bc3 => self.s3tc[0] && self.s3tc[usize::from(srgb)],
            Bc4 | Bc5 => self.rgtc,
            Bc6h | Bc6hSigned | Bc7 => self.bptc,
            // ETC2 contains ETC1.
            Etc1 if self.etc2 => return self.gl_enum(Etc2Rgb, srgb),
            Etc1 => self.etc1,
            Etc2Rgb | Etc2RgbA1 | Etc2Rgba | EacR | EacRg => self.etc2,
            Pvrtc2 | Pvrtc4 => self.pvrtc[0] && self.pvrtc[usize::from(srgb)],
            Astc(..) => self.astc,
        };
        if srgb { format.srgb_gl_enum() } else { Some(format.gl_enum()) }.filter(|_| is_there)
    }
}

pub(super) struct Blocks<'a> {
    image: &'a Image,
    format: GLenum,
    /// Levels that are too large for the context.
    skipped: usize,
}

impl<'a> Blocks<'a> {
    /// `None` if the image has to go up as pixels.
    pub(super) fn fit(image: &'a Image, can: &Capabilities, usage: Usage) -> Option<Self> {
        let format = image.block_format().filter(|it| !it.is_grey() || can.swizzles)?;
        let skipped =
            image.levels().position(|(size, _)| size.iter().all(|&it| it <= can.max_image_size))?;
        let format = can.blocks.gl_enum(format, usage.srgb)?;
        usage.allows(image.size, can).then_some(Self { image, format, skipped })
    }

    pub(super) fn upload(&self, state: &mut State, name: GLuint, usage: Usage) {
        let (api, can) = (&state.context.api, &state.context.can);
        let levels = || self.image.levels().skip(self.skipped);
        // ES 2.0 takes all levels or one, and one alone for an odd size.
        let has_limit = !can.es || can.is_modern();
        let is_whole = levels().last().is_some_and(|(size, _)| size == [1, 1])
            && can.has_mipmaps_at(self.image.size);
        let count = if has_limit || is_whole { levels().count() } else { 1 };
        let set = texture::prepare(state, name, usage, count > 1);
        if has_limit {
            set(::gl::TEXTURE_MAX_LEVEL, count as GLenum - 1);
        }
        if self.image.block_format().is_some_and(BlockFormat::is_grey) {
            set(::gl::TEXTURE_SWIZZLE_G, ::gl::RED);
            set(::gl::TEXTURE_SWIZZLE_B, ::gl::RED);
        }
        for (level, (size, blocks)) in levels().take(count).enumerate() {
            api.fill_compressed_texture(level, self.format, size, blocks);
        }
    }
}
