//! Gives a model another texture.

use crate::base::error::{Error, Result};
use crate::model::{Image, Material, Model, Texture, TextureSlot};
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
        let mut model = self.try_clone()?;
        let (look, meshes) = (&mut model.look, &mut model.geometry.meshes);
        let count = look.materials.len();
        let index = match material {
            Some(index) if index < count => index,
            Some(index) => return Err(Error::out_of_range("material", index, count)),
            None if meshes.iter().all(|mesh| mesh.material.is_some()) => {
                return Err(Error::argument("every mesh has a material; name one"));
            }
            None => {
                look.materials
                    .push(Material { diffuse: [1.0; 3], ..Material::named(String::new()) });
                for mesh in meshes {
                    mesh.material.get_or_insert(count);
                }
                count
            }
        };
        let image = image.into();
        let material = &mut look.materials[index];
        let old = material.texture(slot).cloned();
        let new = Texture {
            image: Some(look.images.len()),
            ..old.unwrap_or_else(|| Texture::new(slot, image.file.clone()))
        };
        if slot == TextureSlot::Diffuse && material.emits_its_diffuse_map() {
            material.set_texture(Texture { slot: TextureSlot::Emissive, ..new.clone() });
        }
        material.supply_texture(new);
        look.images.push(image);
        look.drop_unused_images();
        look.choose_alpha_modes();
        Ok(model)
    }
}
