//! Encodes a model's images as BCn blocks with mipmaps, choosing each format by slot and alpha.

use crate::batch;
use dds::{ColorFormat, CompressionQuality, EncodeOptions, Format, ImageView, Size};
use meshbuf::{Channel, Image, Mips, Model, Result, TextureSlot, tool};
use std::sync::Arc;

type Pixel = [u8; 4];

pub fn encode(model: &Model, threads: usize) -> Result<Model> {
    let encode = |number: usize| {
        let image = &model.images()[number];
        if image.pixels().is_none() && image.basis().is_none() {
            return Ok(image.clone());
        }
        let image = &*image.to_pixels()?;
        let mut levels = tool::zeroed_bytes(image.rgba_size(Some(Mips::Data))?)?;
        image.write_rgba(None, &mut levels)?;
        let (format, mips) = choose(model, number, levels[..image.rgba_size(None)?].as_chunks().0);
        image.write_rgba(Some(mips), &mut levels)?;
        let file = file(&levels, [image.width(), image.height()], format)?;
        drop(levels);
        tool::compressed(image, &file).map(Arc::new)
    };
    let images: Result<Vec<Arc<Image>>> =
        batch::map(model.images().len(), threads, encode).into_iter().collect();
    Ok(tool::with_images(model, images?))
}

fn choose(model: &Model, image: usize, pixels: &[Pixel]) -> (Format, Mips) {
    use TextureSlot::*;
    let maps = || {
        model.materials().iter().flat_map(|it| &it.textures).filter(|it| it.image == Some(image))
    };
    let is_color = maps().any(|map| map.slot.color_space() == meshbuf::ColorSpace::Srgb);
    let is_grey = pixels.iter().all(|it| it[0] == it[1] && it[1] == it[2]);
    let is_normal_map = |slot| {
        matches!(slot, Normal | ClearcoatNormal)
            || slot == Bump && tool::looks_like_normal_map(&model.images()[image])
    };
    let mips = if is_color { Mips::Color } else { Mips::Data };
    if maps().all(|it| is_normal_map(it.slot)) {
        (Format::BC5_UNORM, Mips::Normals)
    } else if pixels.iter().any(|it| it[3] < 255) {
        (Format::BC3_UNORM, mips)
    } else if is_grey && !is_color {
        (Format::BC4_UNORM, mips)
    } else if !is_color
        && maps().any(|it| it.channel != Channel::Unspecified || it.slot == Anisotropy)
    {
        // BC1 would mix channels that have nothing to do with each other.
        (Format::BC7_UNORM, mips)
    } else {
        (Format::BC1_UNORM, mips)
    }
}

/// A DDS file with all levels.
fn file(mut levels: &[u8], size: [u32; 2], format: Format) -> Result<Vec<u8>> {
    let mut file = tool::GrowingBytes::default();
    let mut options = EncodeOptions::default();
    options.quality = if format == Format::BC7_UNORM {
        CompressionQuality::Fast
    } else {
        CompressionQuality::Normal
    };
    dds::header::Header::new_image(size[0], size[1], format).with_mipmaps().write(&mut file)?;
    for [width, height] in tool::level_sizes(size) {
        let bytes = levels.split_off(..size_of::<Pixel>() * width as usize * height as usize);
        let view = ImageView::new(
            bytes.unwrap_or_default(),
            Size::new(width, height),
            ColorFormat::RGBA_U8,
        );
        // After any other failure the file is short, and is refused when it is read back.
        if let Some(Err(dds::EncodingError::Io(error))) =
            view.map(|view| dds::encode(&mut file, view, format, None, &options))
        {
            return Err(error.into());
        }
    }
    Ok(file.0)
}
