//! A model's materials, and the images that they use.

use super::image::Image;
use super::material::Material;
use std::sync::Arc;

#[derive(Clone, Default)]
pub(crate) struct Look {
    pub(crate) materials: Vec<Material>,
    pub(crate) images: Vec<Arc<Image>>,
}

impl Look {
    /// Also merges images of one file.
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

    /// An exporter that writes opacity 0 for every material does not mean an invisible model.
    pub(crate) fn opacity_is_meaningless(&self) -> bool {
        !self.materials.is_empty() && self.materials.iter().all(|material| material.opacity == 0.0)
    }

    pub(crate) fn choose_alpha_modes(&mut self) {
        let ignore_opacity = self.opacity_is_meaningless();
        for material in &mut self.materials {
            material.alpha_mode = material.fitting_alpha_mode(&self.images, ignore_opacity);
        }
    }
}
