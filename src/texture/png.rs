//! PNG, which the `png` crate decodes into our own buffer.

use super::decoded::{Decoded, damaged, narrowed};
use crate::base::error::Result;
use crate::base::memory::{self, Gather};
use std::io::Cursor;

/// Whether the image has alpha. `None` for a file that seems damaged or cut.
pub(super) fn has_alpha(file: &[u8]) -> Option<bool> {
    let mut reader = open(file).ok()?;
    let channels = reader.output_color_type().0.samples();
    // This passes over the pixels without unpacking them, and checks each chunk's sum.
    reader.finish().ok()?;
    Some(channels.is_multiple_of(2))
}

fn open(bytes: &[u8]) -> Result<png::Reader<Cursor<&[u8]>>> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    decoder.read_info().map_err(damaged("PNG"))
}

pub(super) fn decode(bytes: &[u8]) -> Result<Decoded> {
    let mut reader = open(bytes)?;
    let (color, depth) = reader.output_color_type();
    let wide = depth == png::BitDepth::Sixteen;
    let size = reader.info().size().into();
    let mut pixels = Decoded::blank(size, color.samples() as u8, if wide { 2 } else { 1 })?;
    // The decoder's own buffers hold some rows.
    memory::require_room((1 << 20) + 8 * pixels.data.len() / size[1] as usize)?;
    reader.next_frame(&mut pixels.data).map_err(damaged("PNG"))?;
    if wide {
        let narrow = |&pair| narrowed(u16::from_be_bytes(pair));
        pixels.data = pixels.data.as_chunks().0.iter().map(narrow).gather()?;
    }
    Ok(pixels)
}
