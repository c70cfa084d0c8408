//! Tells an image's format from its content, never from its name, and hands it to its decoder.

#[cfg(feature = "basis")]
use super::basis::Basis;
use super::containers::{self, container_ending};
use super::{jpeg, pcx, png, raster};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::memory;
use crate::model::BlockFormat;
use crate::model::{Form, Image, ImageKey};
use bytes::Bytes;
use std::borrow::Cow;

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

    /// The image as pixels. This decodes a file, or the largest level of a compressed texture.
    pub fn to_pixels(&self) -> Result<Cow<'_, Self>> {
        match self.form {
            Form::Pixels { .. } => Ok(Cow::Borrowed(self)),
            Form::File => {
                let decoded = decode(self.data.clone(), self.file.clone(), self.key.clone())?;
                Ok(Cow::Owned(decoded.to_pixels()?.into_owned()))
            }
            Form::Blocks { .. } | Form::Basis => {
                Ok(Cow::Owned(self.decode_level(0)?.with_traits(self.traits())))
            }
        }
    }

    /// Whether the image is compressed with red and green alone. Its pixels then have three
    /// channels.
    pub(super) fn has_two_channels(&self) -> Result<bool> {
        Ok(match self.form {
            Form::Pixels { .. } => false,
            Form::Blocks { format, .. } => matches!(format, BlockFormat::Bc5 | BlockFormat::EacRg),
            #[cfg(feature = "basis")]
            Form::Basis => Basis::open(&self.data)?.has_two_channels(),
            Form::File if container_ending(&self.data).is_some() => {
                decode(self.data.clone(), self.file.clone(), self.key.clone())?
                    .has_two_channels()?
            }
            _ => false,
        })
    }
}

pub(crate) fn decode(shared: Bytes, file: String, key: ImageKey) -> Result<Image> {
    let bytes = &shared[..];
    let pixels = match bytes {
        _ if let Some(container) = containers::detect(bytes) => (container.read)(&shared),
        [] => Err(Error::malformed("the file is empty")),
        [0x89, b'P', b'N', b'G', ..] => png::decode(bytes),
        [0xFF, 0xD8, 0xFF, ..] => jpeg::decode(bytes),
        [b'B', b'M', ..] => raster::decode_bmp(bytes),
        _ if raster::is_webp(bytes) => raster::decode_webp(bytes),
        _ if pcx::is_pcx(bytes) => pcx::decode(bytes),
        _ if raster::is_tiff(bytes) => raster::decode_tiff(bytes),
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
    // Every model needs the image's alpha, and finding it here does so on the decoding threads.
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
        [0x89, b'P', b'N', b'G', ..] => Some(Outline { has_alpha: png::has_alpha(file)? }),
        [0xFF, 0xD8, 0xFF, ..] if jpeg::seems_whole(file) => Some(Outline { has_alpha: false }),
        _ => None,
    }
}
