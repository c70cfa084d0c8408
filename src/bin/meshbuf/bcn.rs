//! Encodes BCn blocks.

use crate::pixels::{Content, Pixel};
use dds::{ColorFormat, CompressionQuality, EncodeOptions, Format, ImageView, Size};
use meshbuf::BlockFormat;
use std::io::{self, Write};

fn formats(content: Content) -> (BlockFormat, Format) {
    match content {
        Content::Normals => (BlockFormat::Bc5, Format::BC5_UNORM),
        Content::WithAlpha => (BlockFormat::Bc3, Format::BC3_UNORM),
        Content::Grey => (BlockFormat::Bc4, Format::BC4_UNORM),
        Content::Channels => (BlockFormat::Bc7, Format::BC7_UNORM),
        Content::Color => (BlockFormat::Bc1, Format::BC1_UNORM),
    }
}

pub fn format(content: Content) -> BlockFormat {
    formats(content).0
}

/// Writes the blocks of one level.
pub fn encode(
    pixels: &[Pixel],
    [width, height]: [u32; 2],
    content: Content,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut options = EncodeOptions::default();
    options.quality = if content == Content::Channels {
        CompressionQuality::Fast
    } else {
        CompressionQuality::Normal
    };
    let view =
        ImageView::new(pixels.as_flattened(), Size::new(width, height), ColorFormat::RGBA_U8);
    let view = view.ok_or_else(|| io::Error::other("a level lacks pixels"))?;
    dds::encode(out, view, formats(content).1, None, &options).map_err(|fault| match fault {
        dds::EncodingError::Io(error) => error,
        other => io::Error::other(other.to_string()),
    })
}
