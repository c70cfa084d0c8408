//! Images, and what their pixels say about how to use them.

use super::blocks::BlockFormat;
use crate::base::error::{Error, Result};
use bytes::Bytes;
use std::hash::BuildHasher;
use std::sync::OnceLock;

/// The channel that a one-value map is read from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Channel {
    /// The file does not say.
    #[default]
    Unspecified,
    Red,
    Green,
    Blue,
    Alpha,
    Luminance,
}

/// How a channel covers a surface when it is read as opacity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Coverage {
    Full,
    /// On or off, apart from soft edges.
    CutOut,
    Partial,
}

/// Tells files apart, and one file from its later versions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ImageKey {
    pub(crate) origin: String,
    pub(crate) content: u64,
}

impl ImageKey {
    pub(crate) fn new(origin: String, content: &[u8]) -> Self {
        Self { origin, content: foldhash::quality::FixedState::default().hash_one(content) }
    }
}

/// What an image's bytes are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    File,
    Pixels {
        channels: u8,
    },
    Blocks {
        format: BlockFormat,
        bottom_row_first: bool,
    },
    /// A KTX2 file with a Basis Universal texture, whose size and traits are known.
    #[cfg_attr(not(feature = "basis"), allow(dead_code))]
    Basis,
}

/// What an image's pixels say about its use. This is stored with compressed blocks, which would
/// otherwise have to be decoded to tell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Traits {
    /// The coverage of red, green, blue and alpha.
    pub(crate) coverages: [Coverage; 4],
    pub(crate) is_normal_map: bool,
}

/// An image: 8-bit pixels with the top row first, compressed blocks, a Basis Universal texture, or
/// the bytes of its file.
#[derive(Clone)]
pub struct Image {
    pub(crate) file: String,
    pub(crate) key: ImageKey,
    pub(crate) size: [u32; 2],
    pub(crate) form: Form,
    pub(crate) data: Bytes,
    /// The image's [`Traits`], each worked out once, since many materials may ask about one image.
    coverages: [OnceLock<Coverage>; 4],
    is_normal_map: OnceLock<bool>,
}

impl Image {
    /// 16,384 by 16,384, the largest texture that common GPUs take.
    pub(crate) const MOST_PIXELS: u64 = 1 << 28;

    /// Wraps tightly packed rows of 1 (grey), 2 (grey, alpha), 3 (RGB) or 4 (RGBA) channels.
    pub fn from_pixels(width: u32, height: u32, channels: u8, pixels: Vec<u8>) -> Result<Self> {
        let key = ImageKey::new(format!("{width}x{height}"), &pixels);
        let image = Self::new(
            String::new(),
            key,
            [width, height],
            Form::Pixels { channels },
            pixels.into(),
        );
        if !image.is_sound() {
            return Err(Error::argument(format!(
                "{} bytes are not an image of {width} by {height} pixels with {channels} channels \
                 (1 to 4)",
                image.data.len()
            )));
        }
        Ok(image)
    }

    pub(crate) fn new(
        file: String,
        key: ImageKey,
        size: [u32; 2],
        form: Form,
        data: Bytes,
    ) -> Self {
        let (coverages, is_normal_map) = Default::default();
        Self { file, key, size, form, data, coverages, is_normal_map }
    }

    /// Whether its size, its form and its bytes agree.
    pub(crate) fn is_sound(&self) -> bool {
        let count = u64::from(self.size[0]) * u64::from(self.size[1]);
        match self.form {
            Form::File => count == 0,
            _ if !(1..=Self::MOST_PIXELS).contains(&count) => false,
            Form::Basis => true,
            Form::Pixels { channels } => {
                (1..=4).contains(&channels) && count * u64::from(channels) == self.data.len() as u64
            }
            Form::Blocks { format, .. } => {
                let needs_powers = matches!(format, BlockFormat::Pvrtc2 | BlockFormat::Pvrtc4);
                format.levels(self.size).any(|(_, bytes)| bytes.end == self.data.len())
                    && (!needs_powers || count.is_power_of_two())
            }
        }
    }

    /// The file that was read, relative to the root, with forward slashes and composed letters.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The width in pixels; 0 if the image is not decoded.
    pub fn width(&self) -> u32 {
        self.size[0]
    }

    /// The height in pixels; 0 if the image is not decoded.
    pub fn height(&self) -> u32 {
        self.size[1]
    }

    /// 1 (grey), 2 (grey, alpha), 3 (RGB) or 4 (RGBA); 0 if the image has no [`Image::pixels`].
    pub fn channels(&self) -> u8 {
        if let Form::Pixels { channels } = self.form { channels } else { 0 }
    }

    /// The pixels, top row first, with no padding.
    pub fn pixels(&self) -> Option<&[u8]> {
        (self.channels() > 0).then_some(&self.data)
    }

    /// The bytes of the file, if the load was asked to leave images undecoded.
    pub fn encoded(&self) -> Option<&[u8]> {
        (self.form == Form::File).then_some(&self.data)
    }

    /// The KTX2 file of a Basis Universal texture, which becomes blocks or pixels when it is uploaded
    /// or through [`Model::with_transcoded_images`](crate::Model::with_transcoded_images).
    pub fn basis(&self) -> Option<&[u8]> {
        (self.form == Form::Basis).then_some(&self.data)
    }

    /// The format of a compressed texture.
    pub fn block_format(&self) -> Option<BlockFormat> {
        if let Form::Blocks { format, .. } = self.form { Some(format) } else { None }
    }

    /// Whether a compressed texture is stored upside down. Blocks cannot be turned over.
    pub fn is_bottom_row_first(&self) -> bool {
        matches!(self.form, Form::Blocks { bottom_row_first: true, .. })
    }

    /// The width and height of each mip level of a compressed texture, and its blocks.
    pub fn levels(&self) -> impl Iterator<Item = ([u32; 2], &[u8])> {
        let levels = self.block_format().into_iter().flat_map(|format| format.levels(self.size));
        levels.map_while(|(size, range)| Some((size, self.data.get(range)?)))
    }

    pub(crate) fn traits(&self) -> Traits {
        let channels = [Channel::Red, Channel::Green, Channel::Blue, Channel::Alpha];
        Traits {
            coverages: channels.map(|channel| self.coverage(channel)),
            is_normal_map: self.looks_like_normal_map(),
        }
    }

    pub(crate) fn with_traits(self, traits: Traits) -> Self {
        Self {
            coverages: traits.coverages.map(Into::into),
            is_normal_map: traits.is_normal_map.into(),
            ..self
        }
    }

    /// Where in a pixel a channel is. Green stands in for luminance.
    pub(crate) fn channel_offset(&self, channel: Channel) -> Option<usize> {
        match (usize::from(self.channels()), channel) {
            (0, _) | (1 | 3, Channel::Alpha) => None,
            (count, Channel::Alpha) => Some(count - 1),
            (1 | 2, _) | (_, Channel::Red) => Some(0),
            (_, Channel::Blue) => Some(2),
            _ => Some(1),
        }
    }

    pub(crate) fn alpha(&self) -> Coverage {
        self.coverage(Channel::Alpha)
    }

    pub(crate) fn coverage(&self, channel: Channel) -> Coverage {
        let wanted = match channel {
            Channel::Red => 0,
            Channel::Blue => 2,
            Channel::Alpha => 3,
            _ => 1,
        };
        *self.coverages[wanted].get_or_init(|| {
            let Some(offset) = self.channel_offset(channel) else { return Coverage::Full };
            let channels = usize::from(self.channels());
            let (mut clear, mut between) = (0usize, 0usize);
            for pixel in self.data.chunks_exact(channels) {
                clear += usize::from(pixel[offset] < 16);
                between += usize::from((16..240).contains(&pixel[offset]));
            }
            // The soft edge of a cut-out is small beside the hole itself.
            match clear + between {
                0 => Coverage::Full,
                _ if between * 2 <= clear => Coverage::CutOut,
                _ => Coverage::Partial,
            }
        })
    }

    /// Whether the pixels are mostly unit vectors that point out of the surface.
    pub(crate) fn looks_like_normal_map(&self) -> bool {
        *self.is_normal_map.get_or_init(|| {
            let channels = usize::from(self.channels());
            if channels < 3 {
                return false;
            }
            let step = (self.data.len() / channels / 1021).max(1);
            let samples = self.data.chunks_exact(channels).step_by(step);
            let total = samples.len();
            let vectors = samples.filter(|pixel| {
                let [x, y, z] = [0, 1, 2].map(|axis| f32::from(pixel[axis]) / 127.5 - 1.0);
                let grey = pixel[0].abs_diff(pixel[2]) < 8 && pixel[1].abs_diff(pixel[2]) < 8;
                !grey && z > 0.0 && (0.6..1.4).contains(&(x * x + y * y + z * z))
            });
            vectors.count() * 3 > total
        })
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Image")
            .field("file", &self.file)
            .field("size", &self.size)
            .finish_non_exhaustive()
    }
}
