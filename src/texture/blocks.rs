//! Decodes compressed blocks, for a GPU that lacks their format and for writers.

use crate::error::{Error, Result};
use crate::memory;
use crate::model::{BlockFormat, Form, Image, Traits};
use std::borrow::Cow;
use std::cmp::Ordering;
use texture2ddecoder as decoder;

/// Small enough to decode on every load, and large enough to tell a cut-out from a blend.
const PROBE_PIXELS: u32 = 512 * 512;

impl Image {
    /// The image as pixels. This decodes a file, or the largest level of a compressed texture; only
    /// ASTC cannot be decoded.
    pub fn to_pixels(&self) -> Result<Cow<'_, Self>> {
        match self.form {
            Form::Pixels { .. } => Ok(Cow::Borrowed(self)),
            Form::File => {
                let decoded =
                    super::decode(self.data.clone(), self.file.clone(), self.key.clone())?;
                Ok(Cow::Owned(decoded.to_pixels()?.into_owned()))
            }
            Form::Blocks { .. } => Ok(Cow::Owned(self.decode_level(0)?.with_traits(self.traits()))),
        }
    }

    fn decode_level(&self, level: usize) -> Result<Self> {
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
        Ok(Self::new(self.file.clone(), self.key.clone(), size, form, pixels.into()))
    }

    /// Settles what a compressed texture says about its use, from one of its levels.
    pub(super) fn probed(self) -> Result<Self> {
        if matches!(self.block_format(), None | Some(BlockFormat::Astc(..))) {
            return Ok(self);
        }
        let larger =
            self.levels().filter(|([width, height], _)| width * height > PROBE_PIXELS).count();
        let traits = self.decode_level(larger.min(self.levels().count() - 1))?.traits();
        let has_two_channels =
            matches!(self.block_format(), Some(BlockFormat::Bc5 | BlockFormat::EacRg));
        Ok(self.with_traits(Traits {
            is_normal_map: traits.is_normal_map || has_two_channels,
            ..traits
        }))
    }
}

/// Gives blue, green, red and alpha, from the lowest byte up.
fn decode(
    format: BlockFormat,
    blocks: &[u8],
    [width, height]: [usize; 2],
    colors: &mut [u32],
) -> Result<()> {
    let whole = match format {
        BlockFormat::Bc1 | BlockFormat::Bc1Rgb => decoder::decode_bc1a,
        BlockFormat::Bc2 => decoder::decode_bc2,
        BlockFormat::Bc3 => decoder::decode_bc3,
        BlockFormat::Bc4 => decoder::decode_bc4,
        BlockFormat::Bc5 => decoder::decode_bc5,
        BlockFormat::Bc6h => decoder::decode_bc6_unsigned,
        BlockFormat::Bc6hSigned => decoder::decode_bc6_signed,
        BlockFormat::Bc7 => decoder::decode_bc7,
        BlockFormat::Etc1 => decoder::decode_etc1,
        BlockFormat::Etc2Rgb => decoder::decode_etc2_rgb,
        BlockFormat::Etc2RgbA1 => decoder::decode_etc2_rgba1,
        BlockFormat::Etc2Rgba => decoder::decode_etc2_rgba8,
        BlockFormat::Pvrtc2 => decoder::decode_pvrtc_2bpp,
        BlockFormat::Pvrtc4 => decoder::decode_pvrtc_4bpp,
        BlockFormat::EacR | BlockFormat::EacRg => {
            decode_eac(blocks, 1 + usize::from(format == BlockFormat::EacRg), width, colors);
            return Ok(());
        }
        BlockFormat::Astc(..) => {
            return Err(Error::unsupported("ASTC cannot be decoded on the CPU"));
        }
    };
    let has_four_colors = matches!(format, BlockFormat::Bc2 | BlockFormat::Bc3);
    let ordered = has_four_colors.then(|| with_falling_ends(blocks)).transpose()?;
    whole(ordered.as_deref().unwrap_or(blocks), width, height, colors).map_err(Error::malformed)?;
    if format == BlockFormat::Etc2RgbA1 {
        colors.iter_mut().filter(|color| **color >> 24 == 0).for_each(|color| *color = 0);
    }
    Ok(())
}

/// BC2 and BC3 always have four colours, but the crate takes rising ends for BC1's three.
fn with_falling_ends(blocks: &[u8]) -> Result<Vec<u8>> {
    let mut blocks = memory::copied(blocks)?;
    for block in blocks.chunks_exact_mut(16) {
        let (ends, selectors) = block[8..].split_at_mut(4);
        match [ends[1], ends[0]].cmp(&[ends[3], ends[2]]) {
            Ordering::Greater => {}
            Ordering::Equal => selectors.fill(0),
            Ordering::Less => {
                ends.rotate_left(2);
                selectors.iter_mut().for_each(|four| *four ^= 0x55);
            }
        }
    }
    Ok(blocks)
}

/// The crate's own EAC decoder reads its selectors in the wrong byte order. To 8 bits, a channel
/// is coded like ETC2's alpha.
fn decode_eac(blocks: &[u8], channels: usize, width: usize, colors: &mut [u32]) {
    for (number, part) in blocks.chunks_exact(8).enumerate() {
        let (block, shift, mut values) = (number / channels, 16 - 8 * (number % channels), [0; 16]);
        decoder::decode_etc2_a8_block(part, &mut values);
        let corner = block / (width / 4) * 4 * width + block % (width / 4) * 4;
        for (at, value) in values.into_iter().enumerate() {
            colors[corner + at / 4 * width + at % 4] |= value >> 24 << shift;
        }
    }
}
