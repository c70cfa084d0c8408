//! The caller's materials and images.

use super::data::ModelData;
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::formats::options::TextureMode;
use crate::model::{AlphaMode, Form, Image, Material, Model, Texture};
use crate::texture;
use std::sync::Arc;

pub(super) fn read(data: &ModelData, mode: TextureMode, model: &mut Model) -> Result<()> {
    model.look.conventions.material_colors = data.color_space;
    model.look.conventions.vertex_colors = data.color_space;
    for (number, given) in data.images.iter().enumerate() {
        let image =
            image(given, mode).map_err(|error| error.within(format!("images[{number}]")))?;
        memory::push(&mut model.look.images, Arc::new(image))?;
    }
    for (number, given) in data.materials.iter().enumerate() {
        let material = material(given, data.images.len())
            .map_err(|error| error.within(format!("materials[{number}]")))?;
        memory::push(&mut model.look.materials, material)?;
    }
    Ok(())
}

/// The model's copy of an image. A file is decoded here, so that the load's limits apply to it.
fn image(given: &Image, mode: TextureMode) -> Result<Image> {
    memory::count(&given.data[..])?;
    if given.form == Form::File && mode == TextureMode::Decode {
        return texture::decode(given.data.clone(), given.file.clone(), given.key.clone());
    }
    Ok(given.clone())
}

fn material(given: &Material, image_count: usize) -> Result<Material> {
    let colors = [given.diffuse, given.specular, given.ambient, given.emissive, given.transmission];
    let factors = [
        given.alpha_cutoff,
        given.shininess,
        given.refractive_index,
        given.sharpness,
        given.roughness.unwrap_or(0.0),
        given.metallic.unwrap_or(0.0),
        given.sheen,
        given.clearcoat,
        given.clearcoat_roughness,
        given.anisotropy,
        given.anisotropy_rotation,
    ];
    if !colors.as_flattened().iter().chain(&factors).all(|value| value.is_finite())
        || !given.optics.is_finite()
    {
        return Err(Error::argument("a colour or a factor is not finite"));
    }
    if !(0.0..=1.0).contains(&given.opacity) {
        return Err(Error::argument(format!("the opacity is {}; expected 0 to 1", given.opacity)));
    }
    let is_see_through = given.alpha_mode == AlphaMode::Opaque && given.opacity < 1.0;
    let alpha_mode = if is_see_through { AlphaMode::Blend } else { given.alpha_mode };
    let mut material = Material {
        alpha_mode,
        stated_alpha_mode: Some(alpha_mode),
        textures: Vec::new(),
        ..given.clone()
    };
    for texture in &given.textures {
        let in_slot = |error: Error| error.within(format!("the {} texture", texture.slot.name()));
        if material.texture(texture.slot).is_some() {
            return Err(in_slot(Error::argument("it is given twice")));
        }
        check_texture(texture, image_count).map_err(in_slot)?;
        material.set_texture(texture.clone());
    }
    Ok(material)
}

fn check_texture(texture: &Texture, image_count: usize) -> Result<()> {
    if let Some(image) = texture.image.filter(|&image| image >= image_count) {
        return Err(Error::out_of_range("image", image, image_count));
    }
    if texture.texcoord > 1 {
        return Err(Error::argument(format!("texcoord is {}; expected 0 or 1", texture.texcoord)));
    }
    let mut numbers = texture.scale.into_iter().chain(texture.offset).chain([
        texture.rotation,
        texture.strength,
        texture.base,
        texture.gain,
    ]);
    if !numbers.all(f32::is_finite) {
        return Err(Error::argument("a scale, an offset or a factor is not finite"));
    }
    Ok(())
}
