//! Image decoding. The format comes from the content, never from the file's name.

#[cfg_attr(not(feature = "basis"), path = "no_basis.rs")]
mod basis;
mod blocks;
mod containers;
mod eac;
mod ktx2;
mod parts;
mod pcx;
mod raster;
mod resize;
mod rgba;
mod transcode;

pub(crate) use pcx::is_pcx;
pub(crate) use resize::resize;
pub(crate) use rgba::widen;
pub use rgba::{Mips, level_sizes};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::base::memory::{self, Gather};
use crate::model::{Form, Image, ImageKey};
use bytes::Bytes;
use std::fmt::Display;
use std::io::{self, Cursor, Write};
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};

struct Decoded {
    size: [u32; 2],
    form: Form,
    data: Vec<u8>,
}

impl Decoded {
    fn blank(size: [u32; 2], channels: u8, sample_bytes: usize) -> Result<Self> {
        let [width, height] = check_size(size)?;
        let data = memory::zeroed(width * height * usize::from(channels) * sample_bytes)?;
        Ok(Self { size, form: Form::Pixels { channels }, data })
    }
}

pub(crate) fn check_size([width, height]: [u32; 2]) -> Result<[usize; 2]> {
    let most = limits::current().pixels.min(Image::MOST_PIXELS);
    match u64::from(width) * u64::from(height) {
        0 => Err(Error::malformed("the image has no pixels")),
        count if count > most => Err(Error::too_large(format!(
            "{width} by {height} is more than the limit of {most} pixels"
        ))),
        _ => Ok([width as usize, height as usize]),
    }
}

/// The usual ending of a KTX, KTX2, DDS or PVR file.
pub(crate) fn container_ending(file: &[u8]) -> Option<&'static str> {
    containers::KINDS.iter().find(|kind| file.starts_with(kind.0)).map(|kind| kind.1)
}

pub(crate) fn is_webp(file: &[u8]) -> bool {
    file.starts_with(b"RIFF") && file.get(8..12) == Some(b"WEBP")
}

pub(crate) fn is_tiff(file: &[u8]) -> bool {
    matches!(file, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..])
}

impl Image {
    /// Reads a PNG, JPEG, WebP, TIFF, BMP, TGA, PCX, KTX, KTX2, DDS or PVR file. Compressed textures stay
    /// as they are. `name` is for messages and for [`Image::file`].
    pub fn decode(bytes: &[u8], name: &str) -> Result<Self> {
        let key = ImageKey::new(name.to_owned(), bytes);
        memory::copied(bytes)
            .and_then(|copy| decode(copy.into(), name.to_owned(), key))
            .map_err(|error| error.in_file(name))
    }

    /// A copy of an image's file, to be decoded later.
    pub(crate) fn undecoded(bytes: &[u8], name: &str) -> Result<Self> {
        let key = ImageKey::new(name.to_owned(), bytes);
        Ok(Self::new(name.to_owned(), key, [0; 2], Form::File, memory::copied(bytes)?.into()))
    }

    pub(crate) fn write_png(&self, out: impl Write) -> io::Result<()> {
        use png::ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
        let mut image = self.to_pixels()?;
        if self.has_two_channels()? {
            restore_normals_z(image.to_mut())?;
        }
        // The encoder holds its whole output.
        memory::require_room((1 << 20) + 4 * image.data.len())?;
        let mut encoder = png::Encoder::new(out, image.width(), image.height());
        encoder
            .set_color([Grayscale, GrayscaleAlpha, Rgb, Rgba][usize::from(image.channels() - 1)]);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&image.data)?;
        Ok(writer.finish()?)
    }
}

/// Blocks of two channels hold a normal map without its z, which other programs expect in blue.
fn restore_normals_z(image: &mut Image) -> Result<()> {
    let whole = image.data.as_chunks::<3>().0.iter().map(|&[red, green, _]| {
        let [x, y] = [red, green].map(|value| f32::from(value) / 127.5 - 1.0);
        [red, green, ((1.0 - x * x - y * y).max(0.0).sqrt() * 127.5 + 128.0) as u8]
    });
    image.data = whole.gather()?.into_flattened().into();
    Ok(())
}

pub(crate) fn decode(shared: Bytes, file: String, key: ImageKey) -> Result<Image> {
    let (bytes, container) =
        (&shared[..], containers::KINDS.iter().find(|kind| shared.starts_with(kind.0)));
    let pixels = match bytes {
        _ if let Some((_, _, read)) = container => read(&shared),
        [] => Err(Error::malformed("the file is empty")),
        [0x89, b'P', b'N', b'G', ..] => decode_png(bytes),
        [0xFF, 0xD8, 0xFF, ..] => decode_jpeg(bytes),
        [b'B', b'M', ..] => raster::decode_bmp(bytes),
        _ if is_webp(bytes) => raster::decode_webp(bytes),
        _ if is_pcx(bytes) => pcx::decode(bytes),
        _ if is_tiff(bytes) => raster::decode_tiff(bytes),
        [b'8', b'B', b'P', b'S', ..] => {
            Err(Error::unsupported("meshbuf does not read Photoshop files"))
        }
        // TGA has no signature, so a header that makes sense has to stand in for one.
        [_, 0 | 1, 1..=3 | 9..=11, ..] if bytes.len() > raster::TGA_HEADER_BYTES => {
            raster::decode_tga(bytes)
        }
        _ => Err(Error::new(
            ErrorKind::UnknownFormat,
            "not a PNG, JPEG, WebP, TIFF, BMP, TGA, PCX, KTX, DDS or PVR image",
        )),
    }?;
    let image = Image::new(file, key, pixels.size, pixels.form, pixels.data.into()).probed()?;
    // Every model asks this, and here it is asked in parallel.
    image.alpha();
    Ok(image)
}

/// What a PNG or JPEG file tells without being decoded.
#[derive(Clone, Copy)]
pub(crate) struct Outline {
    pub(crate) has_alpha: bool,
}

/// `None` for another format, and for a file that seems damaged or cut.
pub(crate) fn outline(file: &[u8]) -> Option<Outline> {
    match file {
        [0x89, b'P', b'N', b'G', ..] => {
            let mut reader = open_png(file).ok()?;
            let channels = reader.output_color_type().0.samples();
            // This passes over the pixels without unpacking them, and checks each chunk's sum.
            reader.finish().ok()?;
            Some(Outline { has_alpha: channels.is_multiple_of(2) })
        }
        [0xFF, 0xD8, 0xFF, ..] if has_jpeg_end(file) => {
            open_jpeg(file).ok().map(|_| Outline { has_alpha: false })
        }
        _ => None,
    }
}

fn damaged<E: Display>(format: &'static str) -> impl Fn(E) -> Error {
    move |error| Error::malformed(format!("the {format} image is damaged: {error}").trim())
}

fn narrowed(sample: u16) -> u8 {
    ((u32::from(sample) + 128) / 257) as u8
}

fn open_png(bytes: &[u8]) -> Result<png::Reader<Cursor<&[u8]>>> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    decoder.read_info().map_err(damaged("PNG"))
}

fn decode_png(bytes: &[u8]) -> Result<Decoded> {
    let mut reader = open_png(bytes)?;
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

fn open_jpeg(bytes: &[u8]) -> Result<zune_jpeg::JpegDecoder<Cursor<&[u8]>>> {
    let options = DecoderOptions::default().set_max_width(65_535).set_max_height(65_535);
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(Cursor::new(bytes), options);
    decoder.decode_headers().map_err(damaged("JPEG"))?;
    Ok(decoder)
}

fn has_jpeg_end(bytes: &[u8]) -> bool {
    let last_scan = memchr::memmem::rfind(bytes, b"\xFF\xDA").unwrap_or(0);
    memchr::memmem::find(&bytes[last_scan..], b"\xFF\xD9").is_some()
}

fn decode_jpeg(bytes: &[u8]) -> Result<Decoded> {
    let mut decoder = open_jpeg(bytes)?;
    // The decoder would paint the missing part of a cut file grey.
    let options = decoder.options().set_strict_mode(!has_jpeg_end(bytes));
    let (space, channels) = match decoder.input_colorspace() {
        Some(ColorSpace::Luma) => (ColorSpace::Luma, 1),
        _ => (ColorSpace::RGB, 3),
    };
    decoder.set_options(options.jpeg_set_out_colorspace(space));
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let mut pixels = Decoded::blank([width as u32, height as u32], channels, 1)?;
    // A progressive file is held whole, in two bytes for each of up to four samples a pixel.
    let rows =
        if decoder.info().is_some_and(|it| it.sof.is_progressive()) { height + 32 } else { 128 };
    memory::require_room(8 * (width + 32) * rows)?;
    decoder.decode_into(&mut pixels.data).map_err(damaged("JPEG"))?;
    Ok(pixels)
}
