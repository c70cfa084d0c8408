//! BMP, TGA, WebP and TIFF, which the `image` crate decodes.

use super::decoded::{Decoded, damaged, narrowed};
use crate::base::error::{Error, Result};
use crate::base::memory::{Gather, Temporary};
use crate::model::Form;
use image::{ImageDecoder, codecs};
use std::io::{Cursor, Read};

pub(super) const TGA_HEADER_BYTES: usize = 18;

pub(crate) fn is_webp(file: &[u8]) -> bool {
    file.starts_with(b"RIFF") && file.get(8..12) == Some(b"WEBP")
}

pub(crate) fn is_tiff(file: &[u8]) -> bool {
    matches!(file, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..])
}

pub(super) fn decode_bmp(bytes: &[u8]) -> Result<Decoded> {
    let decoder = codecs::bmp::BmpDecoder::new(Cursor::new(bytes)).map_err(damaged("BMP"))?;
    decode(decoder, "BMP").map(without_unused_alpha)
}

pub(super) fn decode_tga(bytes: &[u8]) -> Result<Decoded> {
    // Writers get the count of alpha bits wrong; for true colour, the depth settles it.
    let mut header = bytes[..TGA_HEADER_BYTES].to_vec();
    if let (2 | 10, depth @ (24 | 32)) = (header[2], header[16]) {
        let alpha_bits = if header[17] & 15 == 0 { 0 } else { depth - 24 };
        header[17] = header[17] & !15 | alpha_bits;
    }
    let stream = header.as_slice().chain(&bytes[TGA_HEADER_BYTES..]);
    let decoder = codecs::tga::TgaDecoder::new(stream).map_err(damaged("TGA"))?;
    decode(decoder, "TGA").map(without_unused_alpha)
}

#[cfg(feature = "webp")]
pub(super) fn decode_webp(bytes: &[u8]) -> Result<Decoded> {
    let decoder = codecs::webp::WebPDecoder::new(Cursor::new(bytes)).map_err(damaged("WebP"))?;
    decode_with_copies(decoder, "WebP")
}

#[cfg(not(feature = "webp"))]
pub(super) fn decode_webp(_: &[u8]) -> Result<Decoded> {
    Err(Error::lacks_feature("webp"))
}

#[cfg(feature = "tiff")]
pub(super) fn decode_tiff(bytes: &[u8]) -> Result<Decoded> {
    let decoder =
        codecs::tiff::TiffDecoder::new(Cursor::new(bytes)).map_err(|fault| match fault {
            image::ImageError::Unsupported(_) => {
                Error::unsupported("of TIFF, meshbuf reads plain grey, RGB, RGBA and CMYK images")
            }
            other => damaged("TIFF")(other),
        })?;
    decode_with_copies(decoder, "TIFF")
}

#[cfg(not(feature = "tiff"))]
pub(super) fn decode_tiff(_: &[u8]) -> Result<Decoded> {
    Err(Error::lacks_feature("tiff"))
}

/// Decodes with a decoder that holds the whole image in buffers of its own, up to twice, and counts
/// that memory.
#[cfg(any(feature = "tiff", feature = "webp"))]
fn decode_with_copies(mut decoder: impl ImageDecoder, format: &'static str) -> Result<Decoded> {
    super::decoded::check_size(decoder.dimensions().into())?;
    let own_bytes = decoder.total_bytes().saturating_mul(2).saturating_add(1 << 20);
    let _buffers = crate::base::memory::Lease::new(own_bytes.try_into().unwrap_or(usize::MAX))?;
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(own_bytes.saturating_add(decoder.total_bytes()));
    decoder.set_limits(limits).map_err(damaged(format))?;
    decode(decoder, format)
}

fn decode(decoder: impl ImageDecoder, format: &'static str) -> Result<Decoded> {
    let channels = decoder.color_type().channel_count();
    let sample_bytes = decoder.color_type().bytes_per_pixel() / channels;
    let mut pixels = Decoded::blank(decoder.dimensions().into(), channels, sample_bytes.into())?;
    decoder.read_image(&mut pixels.data).map_err(|fault| match fault {
        image::ImageError::Unsupported(cause) => Error::unsupported(cause.to_string()),
        other => damaged(format)(other),
    })?;
    if sample_bytes == 1 {
        return Ok(pixels);
    }
    let wide = Temporary::from(pixels.data);
    let data = match sample_bytes {
        2 => wide.as_chunks().0.iter().map(|&sample| narrowed(u16::from_ne_bytes(sample))).gather(),
        4 => wide
            .as_chunks()
            .0
            .iter()
            .map(|&sample| (f32::from_ne_bytes(sample) * 255.0 + 0.5) as u8)
            .gather(),
        _ => Err(Error::unsupported(format!(
            "the {format} image has {sample_bytes} bytes a channel"
        ))),
    };
    Ok(Decoded { data: data?, ..pixels })
}

/// Many writers of BMP and TGA leave an unused alpha channel at zero.
fn without_unused_alpha(mut pixels: Decoded) -> Decoded {
    let has_alpha = pixels.form == Form::Pixels { channels: 4 };
    if has_alpha && pixels.data.iter().skip(3).step_by(4).all(|&alpha| alpha == 0) {
        for alpha in pixels.data.iter_mut().skip(3).step_by(4) {
            *alpha = 255;
        }
    }
    pixels
}
