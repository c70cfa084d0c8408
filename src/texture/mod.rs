//! Image decoding. The format comes from the content, never from the file's name.

mod resize;

pub(crate) use resize::resize;

use crate::error::{Error, ErrorKind, Result};
use crate::memory;
use crate::model::{Image, ImageKey};
use image::ImageDecoder;
use std::fmt::Display;
use std::io::{self, Cursor, Write};
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};

/// 16,384 by 16,384, the largest texture that common GPUs take.
const MOST_PIXELS: u64 = 1 << 28;

const TGA_HEADER_BYTES: usize = 18;

struct Pixels {
    size: [u32; 2],
    channels: u8,
    data: Vec<u8>,
}

impl Pixels {
    fn blank(size: [u32; 2], channels: u8, sample_bytes: usize) -> Result<Self> {
        let [width, height] = size;
        let count = u64::from(width) * u64::from(height);
        if count == 0 {
            return Err(Error::malformed("the image has no pixels"));
        }
        if count > MOST_PIXELS {
            let cause =
                format!("{width} by {height} is more than the limit of {MOST_PIXELS} pixels");
            return Err(Error::too_large(cause));
        }
        let data = memory::zeroed(count as usize * usize::from(channels) * sample_bytes)?;
        Ok(Self { size, channels, data })
    }
}

impl Image {
    /// Decodes a PNG, JPEG, BMP or TGA file. `name` is for messages and for [`Image::file`].
    pub fn decode(bytes: &[u8], name: &str) -> Result<Self> {
        decode(bytes, name.to_owned(), ImageKey::new(name.to_owned(), bytes))
            .map_err(|error| error.in_file(name))
    }

    /// Fails for an image that is not decoded.
    pub(crate) fn write_png(&self, out: impl Write) -> io::Result<()> {
        use png::ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
        let pixels = self.pixels().ok_or_else(|| io::Error::other("the image is not decoded"))?;
        let mut encoder = png::Encoder::new(out, self.width(), self.height());
        encoder.set_color([Grayscale, GrayscaleAlpha, Rgb, Rgba][usize::from(self.channels() - 1)]);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixels)?;
        Ok(writer.finish()?)
    }
}

pub(crate) fn decode(bytes: &[u8], file: String, key: ImageKey) -> Result<Image> {
    let pixels = match bytes {
        [] => Err(Error::malformed("the file is empty")),
        [0x89, b'P', b'N', b'G', ..] => decode_png(bytes),
        [0xFF, 0xD8, 0xFF, ..] => decode_jpeg(bytes),
        [b'B', b'M', ..] => image::codecs::bmp::BmpDecoder::new(Cursor::new(bytes))
            .map_err(damaged("BMP"))
            .and_then(|decoder| decode_raster(decoder, "BMP")),
        // TGA has no signature, so a header that makes sense has to stand in for one.
        [_, 0 | 1, 1..=3 | 9..=11, ..] if bytes.len() > TGA_HEADER_BYTES => decode_tga(bytes),
        _ => Err(Error::new(ErrorKind::UnknownFormat, "not a PNG, JPEG, BMP or TGA image")),
    }?;
    Ok(Image::decoded(file, key, pixels.size, pixels.channels, pixels.data))
}

fn damaged<E: Display>(format: &'static str) -> impl Fn(E) -> Error {
    move |error| Error::malformed(format!("the {format} image is damaged: {error}").trim())
}

fn decode_png(bytes: &[u8]) -> Result<Pixels> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let mut reader = decoder.read_info().map_err(damaged("PNG"))?;
    let (color, depth) = reader.output_color_type();
    let wide = depth == png::BitDepth::Sixteen;
    let size = reader.info().size().into();
    let mut pixels = Pixels::blank(size, color.samples() as u8, if wide { 2 } else { 1 })?;
    reader.next_frame(&mut pixels.data).map_err(damaged("PNG"))?;
    if wide {
        let narrow = |&pair| ((u32::from(u16::from_be_bytes(pair)) + 128) / 257) as u8;
        pixels.data = pixels.data.as_chunks().0.iter().map(narrow).collect();
    }
    Ok(pixels)
}

fn decode_jpeg(bytes: &[u8]) -> Result<Pixels> {
    let options = DecoderOptions::default().set_max_width(65_535).set_max_height(65_535);
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(Cursor::new(bytes), options);
    decoder.decode_headers().map_err(damaged("JPEG"))?;
    // The decoder would paint the missing part of a cut file grey.
    let scan = memchr::memmem::rfind(bytes, b"\xFF\xDA").unwrap_or(0);
    let ends = |from: usize| memchr::memmem::find(&bytes[from..], b"\xFF\xD9").is_some();
    let options = options.set_strict_mode(!ends(scan));
    let (space, channels) = match decoder.input_colorspace() {
        Some(ColorSpace::Luma) => (ColorSpace::Luma, 1),
        _ => (ColorSpace::RGB, 3),
    };
    decoder.set_options(options.jpeg_set_out_colorspace(space));
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let mut pixels = Pixels::blank([width as u32, height as u32], channels, 1)?;
    decoder.decode_into(&mut pixels.data).map_err(damaged("JPEG"))?;
    Ok(pixels)
}

fn decode_tga(bytes: &[u8]) -> Result<Pixels> {
    // Writers get the count of alpha bits wrong; for true colour, the depth settles it.
    let mut header = bytes[..TGA_HEADER_BYTES].to_vec();
    if let (2 | 10, depth @ (24 | 32)) = (header[2], header[16]) {
        let alpha_bits = if header[17] & 15 == 0 { 0 } else { depth - 24 };
        header[17] = header[17] & !15 | alpha_bits;
    }
    let stream = io::Read::chain(header.as_slice(), &bytes[TGA_HEADER_BYTES..]);
    decode_raster(image::codecs::tga::TgaDecoder::new(stream).map_err(damaged("TGA"))?, "TGA")
}

fn decode_raster(decoder: impl ImageDecoder, format: &'static str) -> Result<Pixels> {
    let channels = decoder.color_type().channel_count();
    let mut pixels = Pixels::blank(decoder.dimensions().into(), channels, 1)?;
    if decoder.total_bytes() != pixels.data.len() as u64 {
        return Err(Error::unsupported(format!(
            "the {format} image has more than 8 bits a channel"
        )));
    }
    decoder.read_image(&mut pixels.data).map_err(damaged(format))?;
    // Many writers of these two formats leave an unused alpha channel at zero.
    if channels == 4 && pixels.data.iter().skip(3).step_by(4).all(|&alpha| alpha == 0) {
        pixels.data.iter_mut().skip(3).step_by(4).for_each(|alpha| *alpha = 255);
    }
    Ok(pixels)
}
