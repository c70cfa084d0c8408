//! Sends an image of pixels to the bound texture, in bands of rows.

use super::allowance::Allowance;
use super::capabilities::{Capabilities, Grey};
use super::context::Context;
use super::usage::{Usage, set_parameter};
use crate::base::error::Result;
use crate::base::memory;
use crate::model::Image;
use crate::texture;
use ::gl::types::GLenum;
use bytes::Bytes;
use std::borrow::Cow;

// Not in the core profile, so not in the `gl` crate.
const LUMINANCE: GLenum = 0x1909;
const LUMINANCE_ALPHA: GLenum = 0x190A;
const GENERATE_MIPMAP: GLenum = 0x8191;

pub(super) struct PixelRows {
    data: Bytes,
    size: [u32; 2],
    channels: usize,
    /// The number of channels that GL gets, which may be more than the image has.
    sent_channels: usize,
    usage: Usage,
    sent_rows: usize,
}

impl PixelRows {
    /// Resizes the image if the context needs that.
    pub(super) fn fit(image: &Image, can: &Capabilities, usage: Usage) -> Result<Self> {
        let channels = usize::from(image.channels());
        // ES only generates mipmaps for sRGB with alpha, and no profile has sRGB grey for sure.
        let is_widened = usage.srgb || channels < 3 && can.grey == Grey::Expand;
        let sent_channels = if is_widened { 4 } else { channels };
        let (data, size, limit) = (image.data.clone(), image.size, can.max_image_size);
        let mut rows = Self { data, size, channels, sent_channels, usage, sent_rows: 0 };
        while rows.size.iter().any(|&side| side > limit) {
            rows.resize(rows.size.map(|side| if side > limit { side.div_ceil(2) } else { side }))?;
        }
        if !usage.allows(rows.size, can) {
            rows.resize(rows.size.map(|side| side.next_power_of_two().min(1 << limit.ilog2())))?;
        }
        Ok(rows)
    }

    fn resize(&mut self, size: [u32; 2]) -> Result<()> {
        self.data = texture::resize(&self.data, self.size, size)?.into();
        self.size = size;
        Ok(())
    }

    fn row_bytes(&self) -> usize {
        self.size[0] as usize * self.sent_channels
    }

    fn rows_left(&self) -> usize {
        self.size[1] as usize - self.sent_rows
    }

    pub(super) fn bytes_left(&self) -> usize {
        self.rows_left() * self.row_bytes()
    }

    /// The next rows, as GL gets them.
    fn band(&self, count: usize) -> Result<Cow<'_, [u8]>> {
        let stride = self.size[0] as usize * self.channels;
        if self.channels == self.sent_channels && !self.usage.bottom_row_first {
            return Ok(self.data[self.sent_rows * stride..][..count * stride].into());
        }
        let mut band = memory::zeroed(count * self.row_bytes())?;
        for (row, to) in (self.sent_rows..).zip(band.chunks_exact_mut(self.row_bytes())) {
            let row =
                if self.usage.bottom_row_first { self.size[1] as usize - 1 - row } else { row };
            let from = &self.data[row * stride..][..stride];
            if self.channels == self.sent_channels {
                to.copy_from_slice(from);
            } else {
                texture::widen(from, self.channels as u8, to.as_chunks_mut().0);
            }
        }
        Ok(band.into())
    }

    fn format(&self, can: &Capabilities) -> GLenum {
        match (self.sent_channels, can.grey == Grey::Swizzle) {
            (1, true) => ::gl::RED,
            (2, true) => ::gl::RG,
            (1, false) => LUMINANCE,
            (2, false) => LUMINANCE_ALPHA,
            (3, _) => ::gl::RGB,
            _ => ::gl::RGBA,
        }
    }

    /// Sends as many rows as the allowance permits. The texture must be bound, and the unpack state
    /// must be tight.
    pub(super) fn advance(&mut self, context: &Context, allowance: &mut Allowance) -> Result<()> {
        let Context { api, can, .. } = context;
        let count = allowance.take_rows(self.row_bytes(), self.rows_left());
        let (band, format) = (self.band(count)?, self.format(can));
        let has_mipmaps = self.usage.wants_mipmaps() && can.has_mipmaps_at(self.size);
        let (is_first, is_last) = (self.sent_rows == 0, count == self.rows_left());
        if is_first {
            self.usage.apply(context, has_mipmaps);
        }
        if is_first && matches!(format, ::gl::RED | ::gl::RG) {
            let alpha = if format == ::gl::RG { ::gl::GREEN } else { ::gl::ONE };
            set_parameter(context, ::gl::TEXTURE_SWIZZLE_G, ::gl::RED);
            set_parameter(context, ::gl::TEXTURE_SWIZZLE_B, ::gl::RED);
            set_parameter(context, ::gl::TEXTURE_SWIZZLE_A, alpha);
        }
        if is_last && has_mipmaps && !can.generates_mipmaps {
            set_parameter(context, GENERATE_MIPMAP, ::gl::TRUE.into());
        }
        let internal = if self.usage.srgb { ::gl::SRGB8_ALPHA8 } else { format };
        let (is_whole, band_size) = (is_first && is_last, [self.size[0], count as u32]);
        // SAFETY: the unpack state is tight, and the band has `count` rows of this format.
        unsafe {
            if is_first {
                api.fill_texture(
                    [internal, format, ::gl::UNSIGNED_BYTE],
                    self.size,
                    is_whole.then_some(&band),
                );
            }
            if !is_whole {
                api.fill_texture_rows(
                    [format, ::gl::UNSIGNED_BYTE],
                    self.sent_rows as u32,
                    band_size,
                    &band,
                );
            }
        }
        if is_last && has_mipmaps && can.generates_mipmaps {
            api.generate_mipmap(::gl::TEXTURE_2D);
        }
        self.sent_rows += count;
        Ok(())
    }
}
