//! An image in a material's slot, and how it is looked up.

use super::image::{Channel, Coverage, Image};
use super::slot::TextureSlot;
use glam::{Affine2, Vec2};

/// What a lookup finds beyond the edge of an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat,
    /// The pixels at the edge.
    Clamp,
    /// The image again, mirrored each time.
    Mirror,
}

impl Wrap {
    /// The GL enum for this mode.
    pub fn gl_enum(self) -> u32 {
        match self {
            Self::Repeat => gl::REPEAT,
            Self::Clamp => gl::CLAMP_TO_EDGE,
            Self::Mirror => gl::MIRRORED_REPEAT,
        }
    }
}

/// How a texture is sampled where it is smaller than its image. The cases have GL's names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum MinFilter {
    Nearest,
    Linear,
    NearestMipmapNearest,
    LinearMipmapNearest,
    NearestMipmapLinear,
    #[default]
    LinearMipmapLinear,
}

impl MinFilter {
    const GL_ENUMS: [(Self, u32); 6] = [
        (Self::Nearest, gl::NEAREST),
        (Self::Linear, gl::LINEAR),
        (Self::NearestMipmapNearest, gl::NEAREST_MIPMAP_NEAREST),
        (Self::LinearMipmapNearest, gl::LINEAR_MIPMAP_NEAREST),
        (Self::NearestMipmapLinear, gl::NEAREST_MIPMAP_LINEAR),
        (Self::LinearMipmapLinear, gl::LINEAR_MIPMAP_LINEAR),
    ];

    /// The GL enum for this filter.
    pub fn gl_enum(self) -> u32 {
        Self::GL_ENUMS[self as usize].1
    }

    pub(crate) fn from_gl_enum(value: u32) -> Option<Self> {
        Self::GL_ENUMS.into_iter().find(|&(_, own)| own == value).map(|(filter, _)| filter)
    }

    /// The filter that this one uses within a single mip level.
    pub(crate) fn without_mipmaps(self) -> Self {
        match self {
            Self::Nearest | Self::NearestMipmapNearest | Self::NearestMipmapLinear => Self::Nearest,
            _ => Self::Linear,
        }
    }
}

/// An image in a material's slot.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Texture {
    /// What it is used for.
    pub slot: TextureSlot,
    /// The path as the file writes it.
    pub path: String,
    /// An index into the model's images; `None` if the image is missing, broken or skipped.
    pub image: Option<usize>,
    /// The model's texture coordinates are scaled, then rotated and then offset.
    pub scale: [f32; 2],
    /// See `scale`.
    pub offset: [f32; 2],
    /// In radians, as in glTF: (u, v) becomes (u cos + v sin, v cos - u sin).
    pub rotation: f32,
    /// Along U and along V.
    pub wrap: [Wrap; 2],
    /// Which texture coordinates it is looked up by: 0, or 1 for the second set.
    pub texcoord: u8,
    /// Whether it is magnified without smoothing, as pixel art is.
    pub nearest: bool,
    /// How it is sampled where it is smaller than its image.
    pub min_filter: MinFilter,
    /// The strength of a bump, normal or occlusion map.
    pub strength: f32,
    /// A sample stands for `base + gain * value`.
    pub base: f32,
    /// See `base`.
    pub gain: f32,
    /// The channel of a one-value map.
    pub channel: Channel,
}

impl Texture {
    /// A texture that has no image yet, and repeats in both directions.
    pub fn new(slot: TextureSlot, path: String) -> Self {
        Self {
            slot,
            path,
            image: None,
            scale: [1.0; 2],
            offset: [0.0; 2],
            rotation: 0.0,
            min_filter: MinFilter::default(),
            wrap: Default::default(),
            texcoord: 0,
            nearest: false,
            strength: 1.0,
            base: 0.0,
            gain: 1.0,
            channel: Channel::Unspecified,
        }
    }

    pub(crate) fn is_transformed(&self) -> bool {
        self.scale != [1.0; 2] || self.offset != [0.0; 2] || self.rotation != 0.0
    }

    /// From texture coordinates to the place in the image.
    pub(crate) fn transform(&self) -> Affine2 {
        Affine2::from_scale_angle_translation(self.scale.into(), -self.rotation, self.offset.into())
    }

    /// Keeps the lookup on the same pixels when the model's V becomes 1 - V.
    pub(crate) fn flip_v(&mut self) {
        let along_v = self.transform().transform_vector2(Vec2::Y);
        self.offset = [self.offset[0] + along_v.x, 1.0 - along_v.y - self.offset[1]];
        // Subtracting leaves no -0 behind.
        self.rotation = 0.0 - self.rotation;
    }

    /// The channel of `image` to read when this texture is an opacity map.
    pub(crate) fn opacity_channel(&self, image: &Image) -> Channel {
        match self.channel {
            Channel::Unspecified if image.alpha() != Coverage::Full => Channel::Alpha,
            Channel::Unspecified => Channel::Luminance,
            chosen => chosen,
        }
    }
}
