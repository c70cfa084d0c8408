//! Uploads compressed textures as they are, where the context has their format.

use super::allowance::Allowance;
use super::capabilities::Capabilities;
use super::context::Context;
use super::usage::{Usage, set_parameter};
use crate::model::{BlockFormat, Image};
use ::gl::types::GLenum;

/// A compressed texture on its way to the GPU, in rows of blocks.
pub(super) struct BlockRows {
    image: Image,
    format: BlockFormat,
    gl_format: GLenum,
    usage: Usage,
    /// The number of levels that are left out because they are too large for the context.
    skipped: usize,
    /// The number of levels that go to the GPU.
    count: usize,
    sent_levels: usize,
    /// The bytes of the current level that have been sent.
    sent_bytes: usize,
}

impl BlockRows {
    /// Plans the upload of an image's blocks. Returns `None` if the image has to be sent as pixels.
    pub(super) fn fit(image: &Image, can: &Capabilities, usage: Usage) -> Option<Self> {
        let format = image.block_format().filter(|format| !format.is_grey() || can.swizzles)?;
        let gl_format =
            can.blocks.gl_enum(format, usage.srgb).filter(|_| usage.allows(image.size, can))?;
        let (skipped, (base_size, _)) = image
            .levels()
            .enumerate()
            .find(|(_, (size, _))| size.iter().all(|&side| side <= can.max_image_size))?;
        if !can.blocks.allows_size(format, base_size) {
            return None;
        }
        // ES 2.0 takes all levels or one, and one alone for an odd size.
        let is_whole = image.levels().last().is_some_and(|(size, _)| size == [1, 1])
            && can.has_mipmaps_at(image.size);
        let has_levels = usage.wants_mipmaps() && (has_level_limit(can) || is_whole);
        let count = if has_levels { image.levels().count() - skipped } else { 1 };
        let image = image.clone();
        Some(Self {
            image,
            format,
            gl_format,
            usage,
            skipped,
            count,
            sent_levels: 0,
            sent_bytes: 0,
        })
    }

    fn levels_left(&self) -> impl Iterator<Item = ([u32; 2], &[u8])> {
        self.image.levels().skip(self.skipped).take(self.count).skip(self.sent_levels)
    }

    pub(super) fn bytes_left(&self) -> usize {
        self.levels_left().map(|(_, blocks)| blocks.len()).sum::<usize>() - self.sent_bytes
    }

    /// GL takes some formats only as whole levels. WebGL 1 cannot make room for any without its data.
    fn is_indivisible(&self, can: &Capabilities) -> bool {
        can.webgl && !can.needs_block_storage
            || matches!(self.format, BlockFormat::Pvrtc2 | BlockFormat::Pvrtc4)
            || self.gl_format == BlockFormat::Etc1.gl_enum()
    }

    /// Sends as many rows as the allowance permits. The texture must be bound, and no unpack buffer
    /// may be.
    pub(super) fn advance(&mut self, context: &Context, allowance: &mut Allowance) {
        if (self.sent_levels, self.sent_bytes) == (0, 0) {
            self.usage.apply(context, self.count > 1);
            if has_level_limit(&context.can) {
                set_parameter(context, ::gl::TEXTURE_MAX_LEVEL, self.count as GLenum - 1);
            }
            if self.format.is_grey() {
                set_parameter(context, ::gl::TEXTURE_SWIZZLE_G, ::gl::RED);
                set_parameter(context, ::gl::TEXTURE_SWIZZLE_B, ::gl::RED);
            }
        }
        while allowance.bytes > 0 && self.sent_levels < self.count {
            self.advance_level(context, allowance);
        }
    }

    fn advance_level(&mut self, context: &Context, allowance: &mut Allowance) {
        let Some((size @ [width, height], all)) = self.levels_left().next() else { return };
        let (api, level, format) = (&context.api, self.sent_levels, self.gl_format);
        let row_height = if self.is_indivisible(&context.can) {
            height
        } else {
            self.format.block_size()[1] as u32
        };
        let row_bytes = all.len() / height.div_ceil(row_height) as usize;
        let rest = &all[self.sent_bytes..];
        let rows = allowance.take_rows(row_bytes, rest.len() / row_bytes);
        let part = &rest[..rows * row_bytes];
        let has_storage = context.can.needs_block_storage && !self.is_indivisible(&context.can);
        if has_storage && (level, self.sent_bytes) == (0, 0) {
            let [levels, width, height] = [self.count as i32, width as i32, height as i32];
            api.texture_storage(::gl::TEXTURE_2D, levels, format, width, height);
        } else if !has_storage && self.sent_bytes == 0 {
            api.fill_compressed_texture(level, format, size, all, part.len() < all.len());
        }
        if has_storage || part.len() < all.len() {
            let top = (self.sent_bytes / row_bytes) as u32 * row_height;
            let band = [width, (rows as u32 * row_height).min(height - top)];
            api.fill_compressed_rows(level, format, top, band, part);
        }
        (self.sent_levels, self.sent_bytes) = if part.len() == rest.len() {
            (level + 1, 0)
        } else {
            (level, self.sent_bytes + part.len())
        };
    }
}

fn has_level_limit(can: &Capabilities) -> bool {
    !can.es || can.is_modern()
}
