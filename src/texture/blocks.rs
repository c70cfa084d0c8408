//! Decodes compressed blocks, for a GPU that lacks their format and for writers.

#[cfg(feature = "basis")]
use super::basis::Basis;
use super::decoded::Decoded;
use super::eac;
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::model::{BlockFormat, Form, Image, Traits};
use std::array;
use texture2ddecoder as decoder;

/// The most pixels in the level that is probed: few enough to decode on every load, and enough to
/// tell a cut-out from a blend.
const PROBE_PIXELS: u32 = 512 * 512;
/// Where the channels lie in a decoded colour.
const GREEN: u32 = 8;
const RED: u32 = 16;
const ALPHA: u32 = 24;

impl Image {
    /// The same image in another form.
    pub(super) fn with_data(&self, Decoded { size, form, data }: Decoded) -> Self {
        Self::new(self.file.clone(), self.key.clone(), size, form, data.into())
    }

    pub(super) fn decode_level(&self, level: usize) -> Result<Self> {
        #[cfg(feature = "basis")]
        if self.form == Form::Basis {
            return Ok(self.with_data(Basis::open(&self.data)?.to_pixels(level)?));
        }
        let found = self.block_format().zip(self.levels().nth(level));
        let (format, (size, blocks)) =
            found.ok_or_else(|| Error::argument("the image has no such level"))?;
        let ([width, height], [stride, rows]) =
            (size.map(|side| side as usize), format.padded(size));
        let mut colors: Vec<u32> = memory::zeroed(stride * rows)?;
        decode(format, blocks, [stride, rows], &mut colors)?;

        let channels = match format {
            _ if format.is_grey() => 1,
            BlockFormat::Bc1Rgb
            | BlockFormat::Bc5
            | BlockFormat::Bc6h
            | BlockFormat::Bc6hSigned
            | BlockFormat::EacRg
            | BlockFormat::Etc1
            | BlockFormat::Etc2Rgb => 3,
            _ => 4,
        };
        let mut pixels: Vec<u8> = memory::zeroed(width * height * channels)?;
        for (row, to) in pixels.chunks_exact_mut(width * channels).enumerate() {
            let row = if self.is_bottom_row_first() { height - 1 - row } else { row };
            for (to, from) in to.chunks_exact_mut(channels).zip(&colors[row * stride..]) {
                let [blue, green, red, alpha] = from.to_le_bytes();
                to.copy_from_slice(&[red, green, blue, alpha][..channels]);
            }
        }
        let form = Form::Pixels { channels: channels as u8 };
        Ok(self.with_data(Decoded { size, form, data: pixels }))
    }

    /// Settles what a compressed texture says about its use, from one of its levels.
    pub(super) fn probed(self) -> Result<Self> {
        let (level_count, has_two_channels) = match self.form {
            #[cfg(feature = "basis")]
            Form::Basis => {
                let basis = Basis::open(&self.data)?;
                (basis.level_sizes().count(), basis.has_two_channels())
            }
            #[cfg(not(feature = "basis"))]
            Form::Blocks { format: BlockFormat::Astc(..), .. } => return Ok(self),
            Form::Blocks { format, .. } => {
                (self.levels().count(), matches!(format, BlockFormat::Bc5 | BlockFormat::EacRg))
            }
            _ => return Ok(self),
        };
        let is_large = |[width, height]: &[u32; 2]| width * height > PROBE_PIXELS;
        let larger = super::level_sizes(self.size).filter(is_large).count();
        let traits = self.decode_level(larger.min(level_count - 1))?.traits();
        Ok(self.with_traits(Traits {
            is_normal_map: traits.is_normal_map || has_two_channels,
            ..traits
        }))
    }
}

/// Decodes blocks into colours that have blue, green, red and alpha, from the lowest byte up.
fn decode(
    format: BlockFormat,
    blocks: &[u8],
    [width, height]: [usize; 2],
    colors: &mut [u32],
) -> Result<()> {
    let whole = match format {
        BlockFormat::Bc1
        | BlockFormat::Bc1Rgb
        | BlockFormat::Bc2
        | BlockFormat::Bc3
        | BlockFormat::Bc4
        | BlockFormat::Bc5
        | BlockFormat::Bc6h
        | BlockFormat::Bc6hSigned
        | BlockFormat::Bc7 => {
            decode_bc(format, blocks, width, colors);
            return Ok(());
        }
        BlockFormat::Etc1 => decoder::decode_etc1,
        BlockFormat::Etc2Rgb => decoder::decode_etc2_rgb,
        BlockFormat::Etc2RgbA1 => decoder::decode_etc2_rgba1,
        BlockFormat::Etc2Rgba => decoder::decode_etc2_rgba8,
        BlockFormat::Pvrtc2 => decoder::decode_pvrtc_2bpp,
        BlockFormat::Pvrtc4 => decoder::decode_pvrtc_4bpp,
        BlockFormat::EacR | BlockFormat::EacRg => {
            let is_pair = format == BlockFormat::EacRg;
            decode_eac(
                blocks,
                if is_pair { &[Some(RED), Some(GREEN)] } else { &[Some(RED)] },
                width,
                colors,
            );
            return Ok(());
        }
        BlockFormat::Astc(across, down) => {
            return decode_astc(blocks, [across, down], width, colors);
        }
    };
    whole(blocks, width, height, colors).map_err(Error::malformed)?;
    if format == BlockFormat::Etc2RgbA1 {
        for color in colors.iter_mut().filter(|color| **color >> 24 == 0) {
            *color = 0;
        }
    }
    if format == BlockFormat::Etc2Rgba {
        decode_eac(blocks, &[Some(ALPHA), None], width, colors);
    }
    Ok(())
}

#[cfg(not(feature = "basis"))]
fn decode_astc(_: &[u8], _: [u8; 2], _: usize, _: &mut [u32]) -> Result<()> {
    Err(Error::lacks_feature("basis").within("ASTC cannot be decoded"))
}

/// Decodes ASTC through `basisu`, since texture2ddecoder panics on blocks that are not valid.
#[cfg(feature = "basis")]
fn decode_astc(blocks: &[u8], size: [u8; 2], width: usize, colors: &mut [u32]) -> Result<()> {
    use basisu::astc::{decode::decode_block_ldr8, unpack::unpack_block};
    /// What a GPU shows for a block that is not valid, or that has a high dynamic range.
    const MAGENTA: [u8; 4] = [255, 0, 255, 255];

    let ([across, down], [block_width, block_height]) =
        (size.map(usize::from), size.map(u32::from));
    let pixels = &mut [[0; 4]; 12 * 12][..across * down];
    for (number, block) in blocks.as_chunks().0.iter().enumerate() {
        let decoded = unpack_block(block, block_width, block_height)
            .and_then(|block| decode_block_ldr8(&block, block_width, block_height, false, pixels));
        if decoded.is_none() {
            pixels.fill(MAGENTA);
        }
        let corner = number / (width / across) * down * width + number % (width / across) * across;
        for (at, &[red, green, blue, alpha]) in pixels.iter().enumerate() {
            colors[corner + at / across * width + at % across] =
                u32::from_le_bytes([blue, green, red, alpha]);
        }
    }
    Ok(())
}

/// Decodes BC1 to BC7 through `bcdec_rs`, since texture2ddecoder gets some blocks of BC2, BC3 and
/// BC6H wrong.
fn decode_bc(format: BlockFormat, blocks: &[u8], width: usize, colors: &mut [u32]) {
    let size = blocks.len() / (colors.len() / 16);
    for (number, block) in blocks.chunks_exact(size).enumerate() {
        let corner = block_corner(number, width);
        for (at, [red, green, blue, alpha]) in bc_block(format, block).into_iter().enumerate() {
            colors[corner + at / 4 * width + at % 4] =
                u32::from_le_bytes([blue, green, red, alpha]);
        }
    }
}

fn bc_block(format: BlockFormat, block: &[u8]) -> [[u8; 4]; 16] {
    let mut rgba = [[0; 4]; 16];
    let bytes = rgba.as_flattened_mut();
    match format {
        BlockFormat::Bc2 => bcdec_rs::bc2(block, bytes, 16),
        BlockFormat::Bc3 => bcdec_rs::bc3(block, bytes, 16),
        BlockFormat::Bc7 => bcdec_rs::bc7(block, bytes, 16),
        BlockFormat::Bc4 => {
            bcdec_rs::bc4(block, bytes, 4, false);
            return array::from_fn(|at| [bytes[at], 0, 0, 255]);
        }
        BlockFormat::Bc5 => {
            bcdec_rs::bc5(block, bytes, 8, false);
            return array::from_fn(|at| [bytes[2 * at], bytes[2 * at + 1], 0, 255]);
        }
        BlockFormat::Bc6h | BlockFormat::Bc6hSigned => {
            let mut rgb = [[0.0; 3]; 16];
            let is_signed = format == BlockFormat::Bc6hSigned;
            bcdec_rs::bc6h_float(block, rgb.as_flattened_mut(), 12, is_signed);
            return rgb.map(|[r, g, b]| [r, g, b, 1.0].map(|value| (value * 255.0 + 0.5) as u8));
        }
        _ => bcdec_rs::bc1(block, bytes, 16),
    }
    rgba
}

/// The first pixel of a block of 4 by 4.
fn block_corner(number: usize, width: usize) -> usize {
    number / (width / 4) * 4 * width + number % (width / 4) * 4
}

/// A block has parts of 8 bytes. `channels` has the shift in a colour of each part that is EAC.
fn decode_eac(blocks: &[u8], channels: &[Option<u32>], width: usize, colors: &mut [u32]) {
    for (number, part) in blocks.as_chunks().0.iter().enumerate() {
        let Some(shift) = channels[number % channels.len()] else { continue };
        let corner = block_corner(number / channels.len(), width);
        for (at, value) in eac::decode_block(part).into_iter().enumerate() {
            let color = &mut colors[corner + at / 4 * width + at % 4];
            *color = *color & !(0xFF << shift) | u32::from(value) << shift;
        }
    }
}
