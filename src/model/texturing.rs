//! Keeps a model's materials in step with its images.

use super::{Image, Material, Model, Texture, TextureSlot};
use crate::error::{Error, Result};
use crate::memory;
use std::sync::Arc;

impl Model {
    /// A model that shares this one's data and has `image` in a slot of one material.
    ///
    /// With `None` for `material`, the meshes that have no material get a new, white one.
    pub fn with_texture(
        &self,
        material: Option<usize>,
        slot: TextureSlot,
        image: impl Into<Arc<Image>>,
    ) -> Result<Self> {
        memory::probe(self.list_bytes())?;
        let mut model = self.clone();
        let count = model.materials.len();
        let index = match material {
            Some(index) if index < count => index,
            Some(index) => return Err(Error::out_of_range("material", index, count)),
            None if model.meshes.iter().all(|mesh| mesh.material.is_some()) => {
                return Err(Error::argument("every mesh has a material; name one"));
            }
            None => {
                model
                    .materials
                    .push(Material { diffuse: [1.0; 3], ..Material::named(String::new()) });
                model.meshes.iter_mut().for_each(|mesh| _ = mesh.material.get_or_insert(count));
                count
            }
        };
        let image = image.into();
        let material = &mut model.materials[index];
        let old = material.texture(slot).cloned();
        material.supply_texture(Texture {
            image: Some(model.images.len()),
            ..old.unwrap_or_else(|| Texture::new(slot, image.file.clone()))
        });
        model.images.push(image);
        model.drop_unused_images();
        model.choose_alpha_modes();
        Ok(model)
    }

    /// Also merges images of one file.
    fn drop_unused_images(&mut self) {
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
