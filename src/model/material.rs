//! Materials.

use super::color::ColorSpace;
use super::extras::Extras;
use super::image::{Channel, Coverage, Image};
use super::optics::Optics;
use super::slot::TextureSlot;
use super::texture::Texture;
use std::sync::Arc;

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

/// The look of a surface. Colours are red, green and blue, in the model's colour space.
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
    /// The strength of the clear coat.
    pub clearcoat: f32,
    /// The roughness of the clear coat.
    pub clearcoat_roughness: f32,
    /// PBR anisotropy.
    pub anisotropy: f32,
    /// The rotation of the anisotropy, as a share of a whole turn.
    pub anisotropy_rotation: f32,
    /// The values of glTF's further extensions.
    pub optics: Optics,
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
            optics: Optics::default(),
            textures: Vec::new(),
            extras: None,
        }
    }

    /// Whether its colours and alpha mode mean just what they say, as in glTF. Files that do not
    /// state a mode follow exporters' habits instead.
    pub(crate) fn is_literal(&self) -> bool {
        self.stated_alpha_mode.is_some_and(|mode| mode != AlphaMode::Add)
    }

    /// Whether it has a metalness, and so is shaded physically.
    pub(crate) fn is_physical(&self) -> bool {
        self.metallic.is_some() || self.texture(TextureSlot::Metallic).is_some()
    }

    /// Drops what an unlit material ignores, for a format that would light it.
    pub(super) fn keep_only_base_color(&mut self) {
        (self.emissive, self.specular) = ([0.0; 3], [0.0; 3]);
        (self.metallic, self.roughness) = (None, None);
        self.textures.retain(|map| matches!(map.slot, TextureSlot::Diffuse | TextureSlot::Opacity));
    }

    pub(crate) fn convert_colors(&mut self, from: ColorSpace, to: ColorSpace) {
        for color in [
            &mut self.diffuse,
            &mut self.specular,
            &mut self.ambient,
            &mut self.emissive,
            &mut self.transmission,
            &mut self.optics.sheen_color,
            &mut self.optics.attenuation_color,
            &mut self.optics.specular_color,
        ] {
            *color = from.convert(*color, to);
        }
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

    /// Sets a texture. The first diffuse map also turns the default grey into white.
    pub(crate) fn supply_texture(&mut self, texture: Texture) {
        let is_first_diffuse =
            texture.slot == TextureSlot::Diffuse && self.texture(texture.slot).is_none();
        if is_first_diffuse && self.diffuse == Self::DEFAULT_DIFFUSE {
            self.diffuse = [1.0; 3];
        }
        self.set_texture(texture);
    }

    /// Whether its emissive map is just its diffuse map again, as in MM3D.
    pub(crate) fn emits_its_diffuse_map(&self) -> bool {
        let maps = self.texture(TextureSlot::Diffuse).zip(self.texture(TextureSlot::Emissive));
        maps.is_some_and(|(diffuse, emissive)| {
            *diffuse == Texture { slot: diffuse.slot, ..emissive.clone() }
        })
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
