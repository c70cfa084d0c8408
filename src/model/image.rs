//! Images, and what their pixels say about how to use them.

use super::Channel;
use crate::error::{Error, Result};
use std::hash::BuildHasher;
use std::sync::OnceLock;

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
    origin: String,
    content: u64,
}

impl ImageKey {
    pub(crate) fn new(origin: String, content: &[u8]) -> Self {
        Self { origin, content: foldhash::quality::FixedState::default().hash_one(content) }
    }
}

/// An image: 8-bit pixels with the top row first, or the bytes of its file.
#[derive(Clone, Debug)]
pub struct Image {
    pub(crate) file: String,
    pub(crate) key: ImageKey,
    pub(crate) alpha: Coverage,
    size: [u32; 2],
    channels: u8,
    data: Vec<u8>,
    /// By [`Channel`]; many materials may ask about one image.
    coverages: [OnceLock<Coverage>; 6],
}

impl Image {
    /// Wraps tightly packed rows of 1 (grey), 2 (grey, alpha), 3 (RGB) or 4 (RGBA) channels.
    pub fn from_pixels(width: u32, height: u32, channels: u8, pixels: Vec<u8>) -> Result<Self> {
        let expected = u128::from(width) * u128::from(height) * u128::from(channels);
        if !(1..=4).contains(&channels) || expected == 0 || expected != pixels.len() as u128 {
            return Err(Error::argument(format!(
                "{} bytes are not an image of {width} by {height} pixels with {channels} channels \
                 (1 to 4)",
                pixels.len()
            )));
        }
        let key = ImageKey::new(format!("{width}x{height}"), &pixels);
        Ok(Self::decoded(String::new(), key, [width, height], channels, pixels))
    }

    pub(crate) fn decoded(
        file: String,
        key: ImageKey,
        size: [u32; 2],
        channels: u8,
        pixels: Vec<u8>,
    ) -> Self {
        let mut image = Self { size, channels, ..Self::undecoded(file, key, pixels) };
        image.alpha = image.coverage(Channel::Alpha);
        image
    }

    pub(crate) fn undecoded(file: String, key: ImageKey, data: Vec<u8>) -> Self {
        let coverages = Default::default();
        Self { file, key, alpha: Coverage::Full, size: [0; 2], channels: 0, data, coverages }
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

    /// 1 (grey), 2 (grey, alpha), 3 (RGB) or 4 (RGBA); 0 if the image is not decoded.
    pub fn channels(&self) -> u8 {
        self.channels
    }

    /// The pixels, top row first, with no padding.
    pub fn pixels(&self) -> Option<&[u8]> {
        (self.channels > 0).then_some(&self.data)
    }

    /// The bytes of the file, if the load was asked to leave images undecoded.
    pub fn encoded(&self) -> Option<&[u8]> {
        (self.channels == 0).then_some(&self.data)
    }

    pub(crate) fn coverage(&self, channel: Channel) -> Coverage {
        let channels = usize::from(self.channels);
        let offset = match channel {
            _ if channels == 0 => return Coverage::Full,
            Channel::Alpha if channels % 2 == 1 => return Coverage::Full,
            Channel::Alpha => channels - 1,
            _ if channels < 3 => 0,
            Channel::Red => 0,
            Channel::Blue => 2,
            _ => 1,
        };
        *self.coverages[channel as usize].get_or_init(|| {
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
        let channels = usize::from(self.channels);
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
    }
}
