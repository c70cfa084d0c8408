//! A model's materials, and the images that they use.

use super::color::ColorSpace;
use super::image::Image;
use super::material::{AlphaMode, Material};
use super::slot::TextureSlot;
use std::sync::Arc;

#[derive(Clone, Default)]
pub(crate) struct Look {
    pub(crate) materials: Vec<Material>,
    pub(crate) images: Vec<Arc<Image>>,
    pub(crate) conventions: Conventions,
    /// The names of the variants, in which meshes have other materials.
    pub(crate) variants: Vec<String>,
}

/// How a model's colours are meant.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Conventions {
    pub(crate) material_colors: ColorSpace,
    pub(crate) vertex_colors: ColorSpace,
    /// A mesh without a material is opaque, and back faces are not meant to be seen unless a material
    /// says so. Other formats leave both open.
    pub(crate) is_strict: bool,
}

impl Conventions {
    pub(crate) const GLTF: Self = Self {
        material_colors: ColorSpace::Linear,
        vertex_colors: ColorSpace::Linear,
        is_strict: true,
    };
}

impl Look {
    /// Drops the images that no material uses, and merges those that come from one file.
    pub(crate) fn drop_unused_images(&mut self) {
        let old = std::mem::take(&mut self.images);
        let mut numbers = std::collections::HashMap::new();
        let textures = self.materials.iter_mut().flat_map(|material| &mut material.textures);
        for index in textures.filter_map(|texture| texture.image.as_mut()) {
            let image = &old[*index];
            *index = *numbers.entry(&image.key).or_insert_with(|| {
                self.images.push(image.clone());
                self.images.len() - 1
            });
        }
    }

    /// Whether every material has opacity 0 and does not mean it literally. An exporter that writes
    /// this does not mean an invisible model.
    pub(crate) fn opacity_is_meaningless(&self) -> bool {
        let is_unset = |material: &Material| material.opacity == 0.0 && !material.is_literal();
        !self.materials.is_empty() && self.materials.iter().all(is_unset)
    }

    /// The colour space of each image: sRGB if any material uses it for colours.
    pub(crate) fn image_color_spaces(&self) -> Vec<ColorSpace> {
        let mut spaces = vec![ColorSpace::Linear; self.images.len()];
        for texture in self.materials.iter().flat_map(|material| &material.textures) {
            if let Some(image) = texture.image
                && texture.slot.color_space() == ColorSpace::Srgb
            {
                spaces[image] = ColorSpace::Srgb;
            }
        }
        spaces
    }

    /// The materials for OBJ or MM3D, whose colours are sRGB, and where black under a map means white.
    pub(crate) fn classic_materials(&self) -> Vec<Material> {
        const NEARLY_BLACK: [f32; 3] = [1e-4; 3];
        let mut materials = self.materials.clone();
        for material in &mut materials {
            material.convert_colors(self.conventions.material_colors, ColorSpace::Srgb);
            if material.unlit {
                material.keep_only_base_color();
            }
            let keeps_black = |color: [f32; 3], slot| {
                color == [0.0; 3] && material.is_literal() && material.texture(slot).is_some()
            };
            [material.diffuse, material.specular, material.emissive] = [
                (material.diffuse, TextureSlot::Diffuse),
                (material.specular, TextureSlot::Specular),
                (material.emissive, TextureSlot::Emissive),
            ]
            .map(|(color, slot)| if keeps_black(color, slot) { NEARLY_BLACK } else { color });
        }
        materials
    }

    /// Whether the alpha of vertex colours means nothing, as in glTF where every material is opaque.
    fn ignores_vertex_alpha(&self) -> bool {
        self.conventions.is_strict
            && self.materials.iter().all(|material| material.alpha_mode == AlphaMode::Opaque)
    }

    /// A vertex colour for OBJ or MM3D, which have it in sRGB and always blend by its alpha.
    pub(crate) fn classic_vertex_color(&self) -> impl Fn([f32; 4]) -> [f32; 4] + use<> {
        let (space, is_opaque) = (self.conventions.vertex_colors, self.ignores_vertex_alpha());
        move |[red, green, blue, alpha]| {
            let [red, green, blue] = space.convert([red, green, blue], ColorSpace::Srgb);
            [red, green, blue, if is_opaque { 1.0 } else { alpha }]
        }
    }

    pub(crate) fn choose_alpha_modes(&mut self) {
        let ignore_opacity = self.opacity_is_meaningless();
        for material in &mut self.materials {
            material.alpha_mode = material.fitting_alpha_mode(&self.images, ignore_opacity);
        }
    }
}
