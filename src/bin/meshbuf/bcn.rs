//! Encodes a model's images as BCn blocks with mipmaps, choosing each format by slot and alpha.

use crate::batch;
use dds::{ColorFormat, CompressionQuality, EncodeOptions, Format, ImageView, Size};
use meshbuf::{Channel, Image, Model, TextureSlot, tool};
use std::sync::Arc;

type Pixel = [u8; 4];

/// What the channels mean, which decides how they are averaged for a smaller level.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    Color,
    Normals,
    Data,
}

pub fn encode(model: &Model, threads: usize) -> meshbuf::Result<Model> {
    let encode = |number: usize| {
        let image = &model.images()[number];
        let Some(pixels) = image.pixels() else { return Ok(image.clone()) };
        let widen = |it: &[u8]| match *it {
            [grey, alpha] => [grey, grey, grey, alpha],
            [red, green, blue] => [red, green, blue, 255],
            [red, green, blue, alpha] => [red, green, blue, alpha],
            _ => [it[0], it[0], it[0], 255],
        };
        let pixels: Vec<Pixel> = pixels.chunks_exact(image.channels().into()).map(widen).collect();
        let (format, content) = choose(model, number, &pixels);
        tool::compressed(image, &file(pixels, [image.width(), image.height()], format, content))
            .map(Arc::new)
    };
    let images: Result<Vec<Arc<Image>>, _> =
        batch::map(model.images().len(), threads, encode).into_iter().collect();
    Ok(tool::with_images(model, images?))
}

fn choose(model: &Model, image: usize, pixels: &[Pixel]) -> (Format, Content) {
    use TextureSlot::*;
    let maps = || {
        model.materials().iter().flat_map(|it| &it.textures).filter(|it| it.image == Some(image))
    };
    let is_color = maps()
        .any(|it| matches!(it.slot, Diffuse | Specular | Emissive | Ambient | Reflection | Decal));
    let is_grey = pixels.iter().all(|it| it[0] == it[1] && it[1] == it[2]);
    let is_normal_map = |slot| {
        slot == Normal || slot == Bump && tool::looks_like_normal_map(&model.images()[image])
    };
    let content = if is_color { Content::Color } else { Content::Data };
    if maps().all(|it| is_normal_map(it.slot)) {
        (Format::BC5_UNORM, Content::Normals)
    } else if pixels.iter().any(|it| it[3] < 255) {
        (Format::BC3_UNORM, content)
    } else if is_grey && !is_color {
        (Format::BC4_UNORM, content)
    } else if !is_color && maps().any(|it| it.channel != Channel::Unspecified) {
        // BC1 would mix channels that have nothing to do with each other.
        (Format::BC7_UNORM, content)
    } else {
        (Format::BC1_UNORM, content)
    }
}

/// A DDS file with all levels.
fn file(mut pixels: Vec<Pixel>, mut size: [u32; 2], format: Format, content: Content) -> Vec<u8> {
    let mut file = Vec::new();
    let mut options = EncodeOptions::default();
    options.quality = if format == Format::BC7_UNORM {
        CompressionQuality::Fast
    } else {
        CompressionQuality::Normal
    };
    // Writing to memory cannot fail, and a short file would be refused when it is read back.
    let _ =
        dds::header::Header::new_image(size[0], size[1], format).with_mipmaps().write(&mut file);
    loop {
        let view = ImageView::new(
            pixels.as_flattened(),
            Size::new(size[0], size[1]),
            ColorFormat::RGBA_U8,
        );
        let _ = view.map(|view| dds::encode(&mut file, view, format, None, &options));
        if size == [1, 1] {
            return file;
        }
        (pixels, size) = halve(&pixels, size, content);
    }
}

fn halve(pixels: &[Pixel], size: [u32; 2], content: Content) -> (Vec<Pixel>, [u32; 2]) {
    let half = size.map(|side| (side / 2).max(1));
    let covered = |axis: usize, at: u32| {
        let edge =
            |at: u32| (u64::from(at) * u64::from(size[axis]) / u64::from(half[axis])) as usize;
        edge(at)..edge(at + 1)
    };
    let mean = |x, y| {
        let block = covered(1, y).flat_map(|y| &pixels[y * size[0] as usize..][covered(0, x)]);
        let (mut sum, mut total, mut alpha, mut count) = ([0.0f32; 3], 0.0, 0.0, 0.0);
        for pixel in block {
            // Colours are averaged as light, and those that cannot be seen do not bleed.
            let (power, weight) =
                if content == Content::Color { (2, f32::from(pixel[3]) + 0.01) } else { (1, 1.0) };
            (0..3).for_each(|at| sum[at] += weight * f32::from(pixel[at]).powi(power));
            (total, alpha, count) = (total + weight, alpha + f32::from(pixel[3]), count + 1.0);
        }
        let mean = sum.map(|it| it / total);
        let length = mean.iter().map(|it| (it / 127.5 - 1.0).powi(2)).sum::<f32>().sqrt().max(1e-6);
        let [red, green, blue] = mean.map(|it| match content {
            Content::Color => it.sqrt(),
            Content::Normals => (it - 127.5) / length + 127.5,
            Content::Data => it,
        });
        [red, green, blue, alpha / count].map(|it| it.round() as u8)
    };
    ((0..half[1]).flat_map(|y| (0..half[0]).map(move |x| mean(x, y))).collect(), half)
}
