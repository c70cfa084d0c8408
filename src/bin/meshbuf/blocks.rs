//! Encodes a model's images as blocks with mipmaps, choosing each format by slot and alpha.

use crate::pixels::{Content, Pixel};
use crate::{batch, bcn, etc};
use meshbuf::{AlphaMode, Channel, Image, Mips, Model, Result, TextureSlot, tool};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub enum Family {
    Bc,
    Etc,
}

pub fn encode(model: &Model, family: Family, threads: usize) -> Result<Model> {
    let encode = |number: usize| {
        let original = &model.images()[number];
        if original.pixels().is_none() && original.basis().is_none() {
            return Ok(original.clone());
        }
        let original = &*original.to_pixels()?;
        // WebGL and Direct3D take blocks only if the first level is made of whole ones.
        let size = [original.width(), original.height()].map(|side| side.next_multiple_of(4));
        let image = tool::resized(original, size)?;
        let mut levels = tool::zeroed_bytes(image.rgba_size(Some(Mips::Data))?)?;
        image.write_rgba(None, &mut levels)?;
        let (content, mips) =
            classify(model, number, levels[..image.rgba_size(None)?].as_chunks().0);
        image.write_rgba(Some(mips), &mut levels)?;
        let (mut rest, mut blocks) = (levels.as_chunks().0, tool::GrowingBytes::default());
        for level_size @ [width, height] in tool::level_sizes(size) {
            let pixels = rest.split_off(..width as usize * height as usize).unwrap_or_default();
            match family {
                Family::Bc => bcn::encode(pixels, level_size, content, &mut blocks)?,
                Family::Etc => etc::encode(pixels, level_size, content, &mut blocks)?,
            }
        }
        let format = match family {
            Family::Bc => bcn::format(content),
            Family::Etc => etc::format(content),
        };
        tool::with_blocks(original, format, size, blocks.0).map(Arc::new)
    };
    let images: Result<Vec<Arc<Image>>> =
        batch::map(model.images().len(), threads, encode).into_iter().collect();
    Ok(tool::with_images(model, images?))
}

/// Whether an image's alpha makes some material see-through. Otherwise it is data, or is ignored.
fn alpha_hides(model: &Model, image: usize) -> bool {
    let see_through = model.materials().iter().filter(|own| own.alpha_mode != AlphaMode::Opaque);
    let mut maps = see_through.flat_map(|material| &material.textures);
    maps.any(|map| map.slot == TextureSlot::Diffuse && map.image == Some(image))
}

/// Tells what an image holds and how to filter its mipmaps, from its pixels and the slots that use
/// it.
fn classify(model: &Model, image: usize, pixels: &[Pixel]) -> (Content, Mips) {
    use TextureSlot::*;
    let maps = || {
        model
            .materials()
            .iter()
            .flat_map(|material| &material.textures)
            .filter(|map| map.image == Some(image))
    };
    let is_color = maps().any(|map| map.slot.color_space() == meshbuf::ColorSpace::Srgb);
    let is_grey = pixels.iter().all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]);
    let is_normal_map = |slot| {
        matches!(slot, Normal | ClearcoatNormal)
            || slot == Bump && tool::looks_like_normal_map(&model.images()[image])
    };
    let has_alpha = pixels.iter().any(|pixel| pixel[3] < 255);
    let mips = if !is_color {
        Mips::Data
    } else if has_alpha && alpha_hides(model, image) {
        Mips::Color
    } else {
        Mips::OpaqueColor
    };
    if maps().all(|map| is_normal_map(map.slot)) {
        (Content::Normals, Mips::Normals)
    } else if has_alpha {
        (Content::WithAlpha, mips)
    } else if is_grey && !is_color {
        (Content::Grey, mips)
    } else if !is_color
        && maps().any(|map| map.channel != Channel::Unspecified || map.slot == Anisotropy)
    {
        (Content::Channels, mips)
    } else {
        (Content::Color, mips)
    }
}
