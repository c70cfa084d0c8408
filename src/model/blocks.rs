//! Formats of compressed texture blocks.

use std::ops::Range;

/// How an image is compressed, in blocks that a GPU reads as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum BlockFormat {
    /// With its one bit of alpha.
    Bc1,
    /// Opaque black where [`BlockFormat::Bc1`] is transparent.
    Bc1Rgb,
    Bc2,
    Bc3,
    /// One channel, which is read as grey.
    Bc4,
    /// Red and green.
    Bc5,
    Bc6h,
    Bc6hSigned,
    Bc7,
    Etc1,
    Etc2Rgb,
    Etc2RgbA1,
    Etc2Rgba,
    /// One channel, which is read as grey.
    EacR,
    /// Red and green.
    EacRg,
    /// Two bits a pixel.
    Pvrtc2,
    /// Four bits a pixel.
    Pvrtc4,
    /// With the width and height of a block.
    Astc(u8, u8),
}

use BlockFormat::*;

/// Every format but ASTC, with GL's linear and sRGB enums for it.
const FIXED: [(BlockFormat, u32, Option<u32>); 17] = [
    (Bc1, 0x83F1, Some(0x8C4D)),
    (Bc1Rgb, 0x83F0, Some(0x8C4C)),
    (Bc2, 0x83F2, Some(0x8C4E)),
    (Bc3, 0x83F3, Some(0x8C4F)),
    (Bc4, 0x8DBB, None),
    (Bc5, 0x8DBD, None),
    (Bc6h, 0x8E8F, None),
    (Bc6hSigned, 0x8E8E, None),
    (Bc7, 0x8E8C, Some(0x8E8D)),
    (Etc1, 0x8D64, None),
    (Etc2Rgb, 0x9274, Some(0x9275)),
    (Etc2RgbA1, 0x9276, Some(0x9277)),
    (Etc2Rgba, 0x9278, Some(0x9279)),
    (EacR, 0x9270, None),
    (EacRg, 0x9272, None),
    (Pvrtc2, 0x8C03, Some(0x8A56)),
    (Pvrtc4, 0x8C02, Some(0x8A57)),
];

/// ASTC's block sizes, in the order in which GL, Vulkan and PVR all number them.
const ASTC_SIZES: [(u8, u8); 14] = [
    (4, 4),
    (5, 4),
    (5, 5),
    (6, 5),
    (6, 6),
    (8, 5),
    (8, 6),
    (8, 8),
    (10, 5),
    (10, 6),
    (10, 8),
    (10, 10),
    (12, 10),
    (12, 12),
];

impl BlockFormat {
    fn table() -> impl Iterator<Item = (Self, u32, Option<u32>)> {
        let astc =
            (0..).zip(ASTC_SIZES).map(|(at, (x, y))| (Astc(x, y), 0x93B0 + at, Some(0x93D0 + at)));
        FIXED.into_iter().chain(astc)
    }

    pub(crate) fn astc(number: u32) -> Option<Self> {
        ASTC_SIZES.get(number as usize).map(|&(x, y)| Astc(x, y))
    }

    /// The format of a GL enum, which may also be that of an sRGB form or of PVRTC without alpha.
    pub(crate) fn from_gl_enum(value: u32) -> Option<Self> {
        match value {
            0x8C01 | 0x8A54 => Some(Pvrtc2),
            0x8C00 | 0x8A55 => Some(Pvrtc4),
            _ => Self::table()
                .find(|&(_, linear, srgb)| linear == value || srgb == Some(value))
                .map(|(format, ..)| format),
        }
    }

    /// The format to give `glCompressedTexImage2D`, in its linear form.
    pub fn gl_enum(self) -> u32 {
        Self::table().find(|&(format, ..)| format == self).map_or(0, |(_, linear, _)| linear)
    }

    pub(crate) fn srgb_gl_enum(self) -> Option<u32> {
        Self::table().find(|&(format, ..)| format == self).and_then(|(.., srgb)| srgb)
    }

    pub(crate) fn is_grey(self) -> bool {
        matches!(self, Bc4 | EacR)
    }

    /// The size that a level is stored at: whole blocks, and in PVRTC at least two each way.
    pub(crate) fn padded(self, [width, height]: [u32; 2]) -> [usize; 2] {
        let ([across, down], least) =
            (self.block_size(), if matches!(self, Pvrtc2 | Pvrtc4) { 2 } else { 1 });
        [(width, across), (height, down)]
            .map(|(side, block)| (side as usize).div_ceil(block).max(least) * block)
    }

    pub(crate) fn block_size(self) -> [usize; 2] {
        match self {
            Astc(width, height) => [width.into(), height.into()],
            Pvrtc2 => [8, 4],
            _ => [4, 4],
        }
    }

    /// The size of each mip level, and where its bytes are when all lie end to end.
    pub(crate) fn levels(self, size: [u32; 2]) -> impl Iterator<Item = ([u32; 2], Range<usize>)> {
        let is_small = matches!(
            self,
            Bc1 | Bc1Rgb | Bc4 | Etc1 | Etc2Rgb | Etc2RgbA1 | EacR | Pvrtc2 | Pvrtc4
        );
        let mut end = 0usize;
        (0..=size[0].max(size[1]).max(1).ilog2()).map(move |level| {
            let size = size.map(|side| (side >> level).max(1));
            let ([width, height], [across, down]) = (self.padded(size), self.block_size());
            let start = end;
            end += width / across * (height / down) * if is_small { 8 } else { 16 };
            (size, start..end)
        })
    }
}
