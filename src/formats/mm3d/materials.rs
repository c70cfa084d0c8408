//! Materials, and the paths of their textures.

use super::container::{File, Section, Version};
use crate::base::error::Result;
use crate::base::memory;
use crate::base::text;
use crate::formats::job::Job;
use crate::formats::textures::Request;
use crate::model::{AlphaMode, Material, Texture, TextureSlot, Wrap};

/// A material's flags. It has a texture if the low bits are 0.
pub(super) const UNTEXTURED: u16 = 0xF;
pub(super) const CLAMP: [u16; 2] = [0x10, 0x20];
pub(super) const ADDITIVE: u16 = 0x100;

pub(super) fn read(file: &File, job: &mut Job) -> Result<(Vec<Material>, Vec<Request>)> {
    let paths = file.records(Section::TEXTURES, |it| {
        it.skip(2)?;
        let (place, path) = (it.place(), it.raw_text()?);
        // Many materials may name one texture, and each keeps a copy of its path.
        if path.len() > 4096 {
            return Err(it.fault(it.at - path.len(), format!("a path has {} bytes", path.len())));
        }
        Ok((place, path))
    })?;
    let (mut requests, mut number) = (Vec::new(), 0);
    let materials = file.records(Section::MATERIALS, |it| {
        let flags = it.u16()?;
        let texture = match flags & UNTEXTURED {
            0 => it.optional_index("texture", paths.len())?,
            _ => it.skip(4).map(|()| None)?,
        };
        let mut material = Material::named(it.text()?);
        let mut color = || it.floats().map(|[red, green, blue, alpha]| ([red, green, blue], alpha));
        material.ambient = color()?.0;
        (material.diffuse, material.opacity) = color()?;
        (material.specular, material.emissive) = (color()?.0, color()?.0);
        [material.shininess] = it.floats()?;
        material.opacity = material.opacity.clamp(0.0, 1.0);
        if flags & ADDITIVE != 0 && file.version == Version::Fork21 {
            material.stated_alpha_mode = Some(AlphaMode::Add);
        }
        if let Some((place, path)) = texture.map(|index| paths[index]) {
            let wrap = CLAMP.map(|bit| if flags & bit != 0 { Wrap::Clamp } else { Wrap::Repeat });
            // The editors multiply all of a material's light by its texture, its own light included.
            let emissive = (material.emissive != [0.0; 3]).then_some(TextureSlot::Emissive);
            for slot in [TextureSlot::Diffuse].into_iter().chain(emissive) {
                let texture = Texture::new(slot, text::decode(path).replace('\\', "/"));
                material.set_texture(Texture { wrap, ..texture });
                let request = Request::diffuse(number, path.to_vec(), place, job);
                memory::push(&mut requests, Request { slot, ..request })?;
            }
        }
        number += 1;
        Ok(material)
    })?;
    Ok((materials, requests))
}
