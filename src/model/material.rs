//! Materials and their texture slots.

use super::extras::Extras;
use super::image::{Channel, Coverage, Image};
use std::sync::Arc;

/// What a texture is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum TextureSlot {
    Diffuse,
    Specular,
    Normal,
    /// A height map by name, though many exporters put a normal map here.
    Bump,
    Opacity,
    Emissive,
    Ambient,
    Roughness,
    Metallic,
    Shininess,
    Sheen,
    Displacement,
    Decal,
    Reflection,
    Occlusion,
}

impl TextureSlot {
    const NAMED: [(Self, &str); 15] = [
        (Self::Diffuse, "diffuse"),
        (Self::Specular, "specular"),
        (Self::Normal, "normal"),
        (Self::Bump, "bump"),
        (Self::Opacity, "opacity"),
        (Self::Emissive, "emissive"),
        (Self::Ambient, "ambient"),
        (Self::Roughness, "roughness"),
        (Self::Metallic, "metallic"),
        (Self::Shininess, "shininess"),
        (Self::Sheen, "sheen"),
        (Self::Displacement, "displacement"),
        (Self::Decal, "decal"),
        (Self::Reflection, "reflection"),
        (Self::Occlusion, "occlusion"),
    ];

    /// Every slot, in the order of their numbers in the C API.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::NAMED.into_iter().map(|(slot, _)| slot)
    }

    /// The slot's name in lower case.
    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].1
    }
}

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
    /// The lookup is `uv * scale + offset`, with the model's own texture coordinates.
    pub scale: [f32; 2],
    /// See `scale`.
    pub offset: [f32; 2],
    /// Along U and along V.
    pub wrap: [Wrap; 2],
    /// Which texture coordinates it is looked up by: 0, or 1 for the second set.
    pub texcoord: u8,
    /// Whether it is magnified without smoothing, as pixel art is.
    pub nearest: bool,
    /// The strength of a bump or normal map.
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
        self.scale != [1.0; 2] || self.offset != [0.0; 2]
    }

    /// Keeps the lookup on the same pixels when the model's V becomes 1 - V.
    pub(crate) fn flip_v(&mut self) {
        self.offset[1] = 1.0 - self.scale[1] - self.offset[1];
    }

    /// As an opacity map: the channel to read, given the image.
    pub(crate) fn opacity_channel(&self, image: &Image) -> Channel {
        match self.channel {
            Channel::Unspecified if image.alpha() != Coverage::Full => Channel::Alpha,
            Channel::Unspecified => Channel::Luminance,
            chosen => chosen,
        }
    }
}

/// How a material's transparency is best drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum AlphaMode {
    /// Alpha plays no part.
    #[default]
    Opaque,
    /// A cut-out: drop what is less opaque than the cutoff.
    Mask,
    /// Blend, after everything opaque.
    Blend,
    /// Add to what is behind, after everything opaque.
    Add,
}

impl AlphaMode {
    pub(crate) fn blends(self) -> bool {
        self >= Self::Blend
    }
}

/// The look of a surface. Colours are red, green and blue as the file gives them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// Its name in the file.
    pub name: String,
    /// Multiplies the diffuse map and the vertex colours.
    pub diffuse: [f32; 3],
    /// Multiplies the specular map.
    pub specular: [f32; 3],
    /// The colour under ambient light.
    pub ambient: [f32; 3],
    /// The light that it gives off.
    pub emissive: [f32; 3],
    /// The filter on light that passes through.
    pub transmission: [f32; 3],
    /// From 0 to 1, which is opaque.
    pub opacity: f32,
    /// The file's, or else from the opacity and the pixels of the diffuse and opacity maps.
    pub alpha_mode: AlphaMode,
    /// The file's own choice of mode, which wins.
    pub(crate) stated_alpha_mode: Option<AlphaMode>,
    /// A cut-out drops what is less opaque than this.
    pub alpha_cutoff: f32,
    /// The file says that back faces must not be culled.
    pub double_sided: bool,
    /// Its colours are to be shown without lighting.
    pub unlit: bool,
    /// The specular exponent.
    pub shininess: f32,
    /// The index of refraction.
    pub refractive_index: f32,
    /// MTL's lighting model.
    pub illumination: Option<u8>,
    /// The sharpness of reflections.
    pub sharpness: f32,
    /// PBR roughness.
    pub roughness: Option<f32>,
    /// PBR metalness.
    pub metallic: Option<f32>,
    /// PBR sheen.
    pub sheen: f32,
    /// The thickness of the clear coat.
    pub clearcoat: f32,
    /// The roughness of the clear coat.
    pub clearcoat_roughness: f32,
    /// PBR anisotropy.
    pub anisotropy: f32,
    /// The rotation of the anisotropy.
    pub anisotropy_rotation: f32,
    /// At most one for a slot, in the order of the slots.
    pub textures: Vec<Texture>,
    /// Its custom properties.
    pub extras: Option<Extras>,
}

impl Material {
    const DEFAULT_DIFFUSE: [f32; 3] = [0.8; 3];

    /// A white, opaque material without textures.
    pub fn new(name: String) -> Self {
        Self { diffuse: [1.0; 3], ..Self::named(name) }
    }

    /// What a file gets that says nothing about a material.
    pub(crate) fn named(name: String) -> Self {
        Self {
            name,
            diffuse: Self::DEFAULT_DIFFUSE,
            specular: [0.0; 3],
            ambient: [0.0; 3],
            emissive: [0.0; 3],
            transmission: [0.0; 3],
            opacity: 1.0,
            alpha_mode: AlphaMode::Opaque,
            stated_alpha_mode: None,
            alpha_cutoff: 0.5,
            double_sided: false,
            unlit: false,
            shininess: 0.0,
            refractive_index: 1.0,
            illumination: None,
            sharpness: 60.0,
            roughness: None,
            metallic: None,
            sheen: 0.0,
            clearcoat: 0.0,
            clearcoat_roughness: 0.0,
            anisotropy: 0.0,
            anisotropy_rotation: 0.0,
            textures: Vec::new(),
            extras: None,
        }
    }

    /// Whether its colours and alpha mode mean just what they say, as in glTF. Files that do not
    /// state a mode follow exporters' habits instead.
    pub(crate) fn is_literal(&self) -> bool {
        self.stated_alpha_mode.is_some_and(|mode| mode != AlphaMode::Add)
    }

    /// The texture in a slot.
    pub fn texture(&self, slot: TextureSlot) -> Option<&Texture> {
        self.textures.iter().find(|texture| texture.slot == slot)
    }

    pub(crate) fn set_texture(&mut self, texture: Texture) {
        match self.textures.binary_search_by_key(&texture.slot, |held| held.slot) {
            Ok(at) => self.textures[at] = texture,
            Err(at) => self.textures.insert(at, texture),
        }
    }

    /// Also takes away the default grey when the first diffuse map arrives.
    pub(crate) fn supply_texture(&mut self, texture: Texture) {
        let is_first_diffuse =
            texture.slot == TextureSlot::Diffuse && self.texture(texture.slot).is_none();
        if is_first_diffuse && self.diffuse == Self::DEFAULT_DIFFUSE {
            self.diffuse = [1.0; 3];
        }
        self.set_texture(texture);
    }

    /// The opacity map, unless it only repeats the diffuse map, whose alpha counts anyway.
    pub(crate) fn separate_opacity_map(&self) -> Option<&Texture> {
        let diffuse = self.texture(TextureSlot::Diffuse).and_then(|map| map.image);
        self.texture(TextureSlot::Opacity).filter(|map| {
            map.image != diffuse || !matches!(map.channel, Channel::Unspecified | Channel::Alpha)
        })
    }

    /// The file's own mode, or else the one that the material's opacity and maps call for.
    pub(crate) fn fitting_alpha_mode(
        &self,
        images: &[Arc<Image>],
        ignores_opacity: bool,
    ) -> AlphaMode {
        match self.stated_alpha_mode {
            Some(stated) => stated,
            None if self.opacity < 1.0 && !ignores_opacity => AlphaMode::Blend,
            None => self.alpha_mode_of_maps(images),
        }
    }

    fn alpha_mode_of_maps(&self, images: &[Arc<Image>]) -> AlphaMode {
        let image = |map: &Texture| map.image.map(|index| &*images[index]);
        let diffuse = self.texture(TextureSlot::Diffuse).and_then(image).map(|image| image.alpha());
        let opacity = self
            .separate_opacity_map()
            .and_then(|map| image(map).map(|image| image.coverage(map.opacity_channel(image))));
        match diffuse.max(opacity) {
            None | Some(Coverage::Full) => AlphaMode::Opaque,
            Some(Coverage::CutOut) => AlphaMode::Mask,
            Some(Coverage::Partial) => AlphaMode::Blend,
        }
    }
}
