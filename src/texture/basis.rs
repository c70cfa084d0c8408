//! Basis Universal textures in KTX2 files. They stay as they are until their use is known, and then
//! become the best blocks that are of use, or pixels.
//!
//! The crate's own reader of KTX2 aborts on a false length, so only its codecs are used here.

use super::decoded::{Decoded, check_size};
use super::ktx2::Ktx2;
use super::parts::{part, unknown, words};
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Temporary};
use crate::model::BlockFormat::{self, *};
use crate::model::Form;
use basisu::basislz::etc1s::Etc1sTranscoder;
use basisu::{DecodeFlags, TargetFormat, dispatch};
use byteorder::LittleEndian;
use bytes::Bytes;

/// Where a KTX2 file says where its data format descriptor is, and where its global data is.
const DESCRIPTOR_ENTRY: usize = 48;
const GLOBAL_DATA_ENTRY: usize = 64;

/// ETC1S's global data has a header, and then a record for each image of each level.
const GLOBAL_HEADER_BYTES: usize = 20;
const IMAGE_RECORD_BYTES: usize = 20;

const UASTC_BLOCK_BYTES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Codec {
    Etc1s,
    Uastc,
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Opaque,
    WithAlpha,
    /// Red is stored as grey, and green as alpha. Normal maps are stored so.
    RedAndGreen,
}

pub(super) struct Basis<'a> {
    ktx2: Ktx2<'a>,
    codec: Codec,
    content: Content,
}

/// Checks the file, and keeps it whole.
pub(super) fn read(ktx2: Ktx2) -> Result<Decoded> {
    check_size(ktx2.size)?;
    let basis = Basis::open(ktx2.file)?;
    for level in 0..basis.level_sizes().count() {
        ktx2.stored_level(level)?;
    }
    Ok(Decoded { size: ktx2.size, form: Form::Basis, data: memory::copied(ktx2.file)? })
}

fn damaged(part: &str) -> Error {
    Error::malformed(format!("the Basis texture is damaged in {part}"))
}

impl<'a> Basis<'a> {
    pub(super) fn open(file: &'a Bytes) -> Result<Self> {
        let [start, length] = words::<LittleEndian, 2>(file, DESCRIPTOR_ENTRY)?;
        let descriptor = part(file, start as usize, length as usize)?;
        let model = part(&descriptor, 12, 1)?[0];
        // Each sample takes 16 bytes, and names its channel in the fourth.
        let channel = |sample: usize| descriptor.get(31 + 16 * sample).map(|byte| byte & 15);
        let (codec, content) = match (model, channel(0), channel(1)) {
            (163, _, None) => (Codec::Etc1s, Content::Opaque),
            (163, _, Some(4)) => (Codec::Etc1s, Content::RedAndGreen),
            (163, _, Some(_)) => (Codec::Etc1s, Content::WithAlpha),
            (166, Some(3), _) => (Codec::Uastc, Content::WithAlpha),
            (166, Some(5), _) => (Codec::Uastc, Content::RedAndGreen),
            (166, _, _) => (Codec::Uastc, Content::Opaque),
            _ => return Err(unknown(format!("KTX2 with the colour model {model}"))),
        };
        Ok(Self { ktx2: Ktx2::open(file)?, codec, content })
    }

    pub(super) fn level_sizes(&self) -> impl Iterator<Item = [u32; 2]> {
        super::level_sizes(self.ktx2.size).take(self.ktx2.level_count as usize)
    }

    pub(super) fn has_two_channels(&self) -> bool {
        self.content == Content::RedAndGreen
    }

    /// The formats that the texture can become, with those that lose least first.
    pub(super) fn formats(&self) -> &'static [BlockFormat] {
        match (self.codec, self.content) {
            (_, Content::RedAndGreen) => &[Bc5, EacRg],
            (Codec::Etc1s, Content::WithAlpha) => &[Etc2Rgba, Bc7, Bc3, Astc(4, 4)],
            (Codec::Uastc, Content::WithAlpha) => &[Astc(4, 4), Bc7, Etc2Rgba, Bc3],
            (Codec::Etc1s, Content::Opaque) => {
                &[Etc2Rgb, Etc1, Bc7, Bc1Rgb, Bc1, Etc2Rgba, Astc(4, 4), Bc3]
            }
            (Codec::Uastc, Content::Opaque) => {
                &[Astc(4, 4), Bc7, Etc2Rgb, Etc1, Bc1Rgb, Bc1, Etc2Rgba, Bc3]
            }
        }
    }

    /// All levels in one of the texture's [`formats`](Self::formats).
    pub(super) fn to_blocks(&self, format: BlockFormat) -> Result<Decoded> {
        let target = match format {
            Astc(..) => TargetFormat::Astc4x4Rgba,
            Bc1 | Bc1Rgb => TargetFormat::Bc1Rgb,
            Bc3 => TargetFormat::Bc3Rgba,
            Bc5 => TargetFormat::Bc5Rg,
            Bc7 => TargetFormat::Bc7Rgba,
            EacRg => TargetFormat::EacRg11,
            Etc2Rgba => TargetFormat::Etc2Rgba,
            _ => TargetFormat::Etc1Rgb,
        };
        let (size, codebook) = (self.ktx2.size, self.codebook()?);
        let levels = || format.levels(size).take(self.ktx2.level_count as usize);
        let mut data = memory::zeroed(levels().map(|(_, range)| range.len()).sum())?;
        for (level, (_, range)) in levels().enumerate() {
            self.transcode(codebook.as_ref(), level, target, &mut data[range])?;
        }
        let form = Form::Blocks { format, bottom_row_first: self.ktx2.bottom_row_first };
        Ok(Decoded { size, form, data })
    }

    pub(super) fn to_pixels(&self, level: usize) -> Result<Decoded> {
        let size = self.size_of(level);
        let [width, height] = size.map(|side| side as usize);
        let mut rgba: Temporary<[u8; 4]> = memory::zeroed(width * height)?.into();
        let codebook = self.codebook()?;
        self.transcode(codebook.as_ref(), level, TargetFormat::Rgba32, rgba.as_flattened_mut())?;

        let channels = if self.content == Content::WithAlpha { 4 } else { 3 };
        let mut data: Vec<u8> = memory::zeroed(width * height * channels)?;
        for (row, to) in data.chunks_exact_mut(width * channels).enumerate() {
            let row = if self.ktx2.bottom_row_first { height - 1 - row } else { row };
            for (to, &from) in to.chunks_exact_mut(channels).zip(&rgba[row * width..]) {
                let pixel = if self.has_two_channels() { [from[0], from[3], 0, 255] } else { from };
                to.copy_from_slice(&pixel[..channels]);
            }
        }
        Ok(Decoded { size, form: Form::Pixels { channels: channels as u8 }, data })
    }

    fn size_of(&self, level: usize) -> [u32; 2] {
        self.ktx2.size.map(|side| (side >> level).max(1))
    }

    /// How many layers, faces and slices a level has. Only the first is read.
    fn images_in(&self, level: usize) -> Result<usize> {
        let [depth, layers, faces] = words::<LittleEndian, 3>(self.ktx2.file, 28)?;
        let counts = [depth.checked_shr(level as u32).unwrap_or(0), layers, faces];
        Ok(counts.iter().fold(1, |all: usize, &count| all.saturating_mul(count.max(1) as usize)))
    }

    /// Where in the global data the record of a level's first image is.
    fn record_of(&self, level: usize) -> Result<usize> {
        let mut at = GLOBAL_HEADER_BYTES;
        for larger in 0..level {
            at = at.saturating_add(self.images_in(larger)?.saturating_mul(IMAGE_RECORD_BYTES));
        }
        Ok(at)
    }

    /// The endpoints and selectors that all blocks of an ETC1S texture refer to. UASTC has none.
    fn codebook(&self) -> Result<Option<Etc1sTranscoder>> {
        if self.codec == Codec::Uastc {
            return Ok(None);
        }
        let global = self.ktx2.indexed_part(GLOBAL_DATA_ENTRY)?;
        let [counts, lengths @ ..] = words::<LittleEndian, 4>(&global, 0)?;
        let mut at = self.record_of(self.level_sizes().count())?;
        let [endpoints, selectors, tables] = lengths.map(|length| {
            let start = at;
            at = at.saturating_add(length as usize);
            part(&global, start, length as usize)
        });
        let mut codebook = Etc1sTranscoder::new();
        let is_sound =
            codebook.decode_palettes(counts & 0xFFFF, &endpoints?, counts >> 16, &selectors?)
                && codebook.decode_tables(&tables?);
        if is_sound { Ok(Some(codebook)) } else { Err(damaged("its codebook")) }
    }

    fn transcode(
        &self,
        codebook: Option<&Etc1sTranscoder>,
        level: usize,
        target: TargetFormat,
        out: &mut [u8],
    ) -> Result<()> {
        let [width, height] = self.size_of(level);
        let [across, down] = [width.div_ceil(4), height.div_ceil(4)];
        let (target, has_alpha) = (target as i32, self.content != Content::Opaque);
        let done = if let Some(codebook) = codebook {
            let global = self.ktx2.indexed_part(GLOBAL_DATA_ENTRY)?;
            let [_, color_at, color_length, alpha_at, alpha_length] =
                words::<LittleEndian, 5>(&global, self.record_of(level)?)?
                    .map(|word| word as usize);
            let stored = self.ktx2.stored_level(level)?;
            let color = part(&stored, color_at, color_length)?;
            let alpha = has_alpha.then(|| part(&stored, alpha_at, alpha_length)).transpose()?;
            // The filter is slow, and with it BC7 would not show what the other formats show.
            let flags = DecodeFlags::NO_ETC1S_CHROMA_FILTERING.bits();
            let alpha = alpha.as_deref();
            dispatch::transcode_etc1s(
                codebook, &color, alpha, across, down, width, height, target, flags, None, out,
            )
        } else {
            let blocks = self.ktx2.level(level, UASTC_BLOCK_BYTES * (across * down) as usize)?;
            dispatch::transcode_uastc(
                &blocks, has_alpha, across, down, width, height, target, 0, out,
            )
        };
        done.ok_or_else(|| damaged(&format!("level {level}")))
    }
}
