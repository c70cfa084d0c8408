//! Materials as metallic and roughness, with their images as PNG or JPEG.

use super::builder::Builder;
use crate::error::{Result, quoted};
use crate::formats::save::Output;
use crate::model::{AlphaMode, Channel, Image, Material, Model, Texture, TextureSlot, Wrap};
use crate::texture;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::Arc;

/// Where a channel of a written image comes from: a channel of one of the model's.
type Source = Option<(usize, Channel)>;

struct Writer<'a> {
    model: &'a Model,
    /// The same with pixels, or still as files where those cannot be had.
    decoded: Model,
    file: &'a mut Builder,
    images: HashMap<[Source; 4], usize>,
}

pub(super) fn write(model: &Model, file: &mut Builder, output: &mut Output) -> Result<()> {
    let mut decoded = model.clone();
    for image in &mut decoded.images {
        match image.to_pixels().map(|it| it.into_owned()) {
            Ok(pixels) => *image = Arc::new(pixels),
            Err(error) => output.warn(
                "textures",
                format!("{} is left out: {}", quoted(image.file()), error.cause()),
            ),
        }
    }
    decoded.choose_alpha_modes();
    let mut writer = Writer { model, decoded, file, images: HashMap::new() };
    for material in writer.decoded.materials.clone() {
        let written = writer.material(&material, output)?;
        writer.file.push("materials", written);
    }
    Ok(())
}

fn whole(image: usize) -> [Source; 4] {
    [Channel::Red, Channel::Green, Channel::Blue, Channel::Alpha]
        .map(|channel| Some((image, channel)))
}

impl Writer<'_> {
    fn material(&mut self, material: &Material, output: &mut Output) -> Result<Value> {
        use TextureSlot::*;
        let images = self.decoded.images.clone();
        let usable = |map: &'_ Texture| map.image.filter(|&it| images[it].pixels().is_some());
        let map = |slot| material.texture(slot).and_then(|map| Some((map, usable(map)?)));
        let normal = map(Normal).or(map(Bump).filter(|it| images[it.1].looks_like_normal_map()));
        let opacity = material.separate_opacity_map().and_then(|_| map(Opacity));
        for other in &material.textures {
            let is_kept = matches!(
                other.slot,
                Diffuse | Emissive | Roughness | Metallic | Occlusion | Opacity
            ) || normal.is_some_and(|it| it.0.slot == other.slot);
            if !is_kept || other.image.is_none() {
                output.warn(
                    "materials",
                    format!(
                        "the {} map of material {} is not written",
                        other.slot.name(),
                        quoted(&material.name)
                    ),
                );
            }
        }
        let tint = |color: [f32; 3], slot| {
            if color == [0.0; 3] && map(slot).is_some() { [1.0; 3] } else { color }
        };
        let factor = |value: Option<f32>, slot, otherwise| {
            value.or(map(slot).map(|_| 1.0)).unwrap_or(otherwise).clamp(0.0, 1.0)
        };
        let [red, green, blue] = tint(material.diffuse, Diffuse).map(|it| it.clamp(0.0, 1.0));
        let alpha = if self.model.opacity_is_meaningless() { 1.0 } else { material.opacity };
        let mut core = json!({
            "baseColorFactor": [red, green, blue, alpha],
            "metallicFactor": factor(material.metallic, Metallic, 0.0),
            "roughnessFactor": factor(material.roughness, Roughness, (2.0 / (material.shininess.max(0.0) + 2.0)).powf(0.25)),
        });
        if let Some((first, _)) = map(Diffuse).or(opacity) {
            let mut sources = map(Diffuse).map_or([None; 4], |it| whole(it.1));
            sources[3] = opacity
                .map(|(map, image)| (image, map.opacity_channel(&images[image])))
                .or(sources[3]);
            core["baseColorTexture"] = self.reference(first, sources)?;
        }
        let single = |slot| map(slot).map(|(map, image)| (image, map.channel));
        if let Some((first, image)) = map(Roughness).or(map(Metallic)) {
            let sources = [None, single(Roughness), single(Metallic), None];
            let is_packed = sources[1..3] == whole(image)[1..3];
            core["metallicRoughnessTexture"] =
                self.reference(first, if is_packed { whole(image) } else { sources })?;
        }

        let emissive = tint(material.emissive, Emissive);
        let strength = emissive.into_iter().fold(1.0, f32::max);
        let mut all = json!({
            "name": material.name,
            "pbrMetallicRoughness": core,
            "emissiveFactor": emissive.map(|it| (it / strength).max(0.0)),
            "doubleSided": material.double_sided,
        });
        match material.alpha_mode {
            AlphaMode::Opaque => {}
            AlphaMode::Mask => {
                (all["alphaMode"], all["alphaCutoff"]) =
                    (json!("MASK"), json!(material.alpha_cutoff.max(0.0)))
            }
            _ => all["alphaMode"] = json!("BLEND"),
        }
        for (key, found) in [
            ("normalTexture", normal),
            ("emissiveTexture", map(Emissive)),
            ("occlusionTexture", map(Occlusion)),
        ] {
            let Some((map, image)) = found else { continue };
            all[key] = self.reference(map, whole(image))?;
            match map.slot {
                Normal | Bump => all[key]["scale"] = json!(map.strength),
                Occlusion => all[key]["strength"] = json!(map.strength.clamp(0.0, 1.0)),
                _ => {}
            }
        }
        let extensions = [
            ("KHR_materials_unlit", material.unlit, json!({})),
            (
                "KHR_materials_emissive_strength",
                strength > 1.0,
                json!({"emissiveStrength": strength}),
            ),
        ];
        for (name, _, value) in extensions.into_iter().filter(|it| it.1) {
            self.file.use_extension(name);
            all["extensions"][name] = value;
        }
        Ok(all)
    }

    fn reference(&mut self, map: &Texture, sources: [Source; 4]) -> Result<Value> {
        let image = match self.images.get(&sources) {
            Some(&known) => known,
            None => self.image(sources)?,
        };
        self.images.insert(sources, image);
        let [across, down] = map.wrap.map(Wrap::gl_enum);
        let filter = if map.nearest { gl::NEAREST } else { gl::LINEAR };
        let sampler = self
            .file
            .push("samplers", json!({"wrapS": across, "wrapT": down, "magFilter": filter}));
        let index = self.file.push("textures", json!({"source": image, "sampler": sampler}));
        let mut reference = json!({"index": index, "texCoord": map.texcoord});
        if map.is_transformed() {
            self.file.use_extension("KHR_texture_transform");
            reference["extensions"]["KHR_texture_transform"] =
                json!({"scale": map.scale, "offset": map.offset});
        }
        Ok(reference)
    }

    fn image(&mut self, sources: [Source; 4]) -> Result<usize> {
        let first = sources.iter().flatten().next().map_or(0, |it| it.0);
        let (original, mut bytes) = (&self.model.images[first], Vec::new());
        match original.encoded() {
            _ if sources != whole(first) => self.merge(sources, first)?.write_png(&mut bytes)?,
            Some(file @ ([0x89, b'P', ..] | [0xFF, 0xD8, ..])) => bytes.extend(file),
            _ => self.decoded.images[first].write_png(&mut bytes)?,
        }
        let kind = if bytes[0] == 0xFF { "image/jpeg" } else { "image/png" };
        let view = self.file.view(bytes, None);
        Ok(self
            .file
            .push("images", json!({"name": original.file(), "mimeType": kind, "bufferView": view})))
    }

    /// At the size of the first. A channel without a source is full.
    fn merge(&self, sources: [Source; 4], first: usize) -> Result<Image> {
        let size @ [width, height] = self.decoded.images[first].size;
        let mut merged = vec![[255; 4]; width as usize * height as usize];
        for (to, (image, channel)) in
            sources.into_iter().enumerate().filter_map(|(to, it)| Some((to, it?)))
        {
            let image = &self.decoded.images[image];
            let Some(from) = image.channel_offset(channel) else { continue };
            let pixels = texture::resize(&image.data, image.size, size)?;
            merged
                .iter_mut()
                .zip(pixels.chunks_exact(image.channels().into()))
                .for_each(|(pixel, own)| pixel[to] = own[from]);
        }
        Image::from_pixels(width, height, 4, merged.into_flattened())
    }
}
