//! JPEG, which the `zune-jpeg` crate decodes into our own buffer.

use super::decoded::{Decoded, damaged};
use crate::base::error::Result;
use crate::base::memory;
use std::io::Cursor;
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};

/// Whether the file has its end, and headers that can be read.
pub(super) fn seems_whole(file: &[u8]) -> bool {
    has_end(file) && open(file).is_ok()
}

fn open(bytes: &[u8]) -> Result<zune_jpeg::JpegDecoder<Cursor<&[u8]>>> {
    let options = DecoderOptions::default().set_max_width(65_535).set_max_height(65_535);
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(Cursor::new(bytes), options);
    decoder.decode_headers().map_err(damaged("JPEG"))?;
    Ok(decoder)
}

fn has_end(bytes: &[u8]) -> bool {
    let last_scan = memchr::memmem::rfind(bytes, b"\xFF\xDA").unwrap_or(0);
    memchr::memmem::find(&bytes[last_scan..], b"\xFF\xD9").is_some()
}

pub(super) fn decode(bytes: &[u8]) -> Result<Decoded> {
    let mut decoder = open(bytes)?;
    // The decoder would paint the missing part of a cut file grey.
    let options = decoder.options().set_strict_mode(!has_end(bytes));
    let (space, channels) = match decoder.input_colorspace() {
        Some(ColorSpace::Luma) => (ColorSpace::Luma, 1),
        _ => (ColorSpace::RGB, 3),
    };
    decoder.set_options(options.jpeg_set_out_colorspace(space));
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let mut pixels = Decoded::blank([width as u32, height as u32], channels, 1)?;
    // A progressive file is held whole, in two bytes for each of up to four samples a pixel.
    let rows = if decoder.info().is_some_and(|info| info.sof.is_progressive()) {
        height + 32
    } else {
        128
    };
    memory::require_room(8 * (width + 32) * rows)?;
    decoder.decode_into(&mut pixels.data).map_err(damaged("JPEG"))?;
    Ok(pixels)
}
