//! Materials.

use super::data::Data;
use super::document::unless_broken;
use super::extras;
use super::images::Images;
use super::json::{Object, Whole};
use super::layers::{LAYERS, Layer};
use super::variants;
use crate::base::error::{Place, Result, quoted};
use crate::base::memory::{self, Gather, Temporary};
use crate::base::warning::WarningKind;
use crate::formats::job::{FileData, Job};
use crate::formats::mapping::{self, Map, Mapping};
use crate::formats::textures::Request;
use crate::model::{AlphaMode, Channel, Material, Texture, TextureSlot};

pub(super) struct Materials {
    pub(super) materials: Vec<Material>,
    pub(super) mappings: Temporary<Mapping>,
    pub(super) requests: Vec<Request>,
    pub(super) variants: Vec<String>,
}

pub(super) fn read(data: &Data, file: FileData, job: &mut Job) -> Result<Materials> {
    let (mut images, count) = (Images::new(data, file, job), data.root.materials.len());
    let (mut materials, mut maps) = (memory::with_room(count)?, Temporary::new());
    let variants = variants::names(data.root, job)?;
    for (number, fields) in data.root.materials.iter().enumerate() {
        let mut read = || {
            let source = Source::new(fields)?;
            let mut material = source.factors(job)?;
            let label = || format!("materials[{number}]");
            material.extras = extras::read(fields.get("extras").copied(), label, job)?;
            let layers = source.read_layers(&mut material, job)?;
            let maps = source.read_maps(&material, number, &layers, &mut images, job)?;
            Ok((material, maps))
        };
        let read = unless_broken(read(), format_args!("the look of materials[{number}]"), job)?;
        let (material, own_maps) = match read {
            Some(read) => read,
            None => (Material::named(name_of(fields)?), Vec::new()),
        };
        materials.push(material);
        memory::push(&mut maps, own_maps)?;
    }
    // The materials that variants may give one mesh must agree on its texture coordinates.
    let mut mappings = Temporary::from(memory::filled(Mapping::PLAIN, count)?);
    let families = variants::families(data.root, variants.len())?;
    for family in families.chunk_by(|a, b| a.head == b.head) {
        let members = || family.iter().map(|member| member.material);
        let owners = members()
            .flat_map(|material| std::iter::repeat_n(material, maps[material].len()))
            .gather()?;
        let mut all =
            members().flat_map(|material| std::mem::take(&mut maps[material])).gather()?;
        let mapping = mapping::plan(&mut all, job.options.keep_texcoords);
        for (map, owner) in all.into_iter().zip(owners) {
            mapping::give(&mut materials[owner], map, &mapping, job);
        }
        for material in members() {
            mappings[material] = mapping;
        }
    }
    Ok(Materials { materials, mappings, requests: images.requests, variants })
}

fn name_of(material: &Object) -> Result<String> {
    memory::text(&material.text("name").ok().flatten().unwrap_or_default())
}

const TEXTURE_TRANSFORM: &str = "KHR_texture_transform";

/// The objects that describe one material.
struct Source<'a> {
    fields: &'a Object<'a>,
    /// `pbrMetallicRoughness`.
    core: Object<'a>,
    extensions: Object<'a>,
    /// `KHR_materials_pbrSpecularGlossiness`, which replaces the colour and the factors of `core`.
    glossy: Option<Object<'a>>,
}

/// Gives a texture the set and the transform that a `textureInfo` names.
fn placed(texture: Texture, info: &Object, job: &mut Job) -> Result<Map> {
    let set: Whole = info.field("texCoord")?.unwrap_or_default();
    let transformed = || {
        let extension = info.extension(TEXTURE_TRANSFORM)?.unwrap_or_default();
        let texture = Texture {
            scale: extension.numbers("scale", 1.0)?,
            rotation: extension.number("rotation", 0.0)?,
            offset: extension.numbers("offset", 0.0)?,
            ..texture.clone()
        };
        Ok(Map { texture, set: extension.field("texCoord")?.unwrap_or(set).0 })
    };
    let transformed = unless_broken(transformed(), TEXTURE_TRANSFORM, job)?;
    Ok(transformed.unwrap_or(Map { texture, set: set.0 }))
}

fn read_values(layer: &Layer, fields: &Object, material: &mut Material) -> Result<()> {
    for value in layer.values {
        let place = (value.place)(material);
        let Some(&usual) = place.first().filter(|_| fields.get(value.field).is_some()) else {
            continue;
        };
        match place {
            [number] => *number = fields.number(value.field, usual)? / value.unit,
            color => color.copy_from_slice(&fields.numbers::<3>(value.field, usual)?),
        }
    }
    Ok(())
}

impl<'a> Source<'a> {
    fn new(fields: &'a Object<'a>) -> Result<Self> {
        let extensions = fields.object("extensions")?;
        let glossy = extensions.field("KHR_materials_pbrSpecularGlossiness")?;
        Ok(Self { fields, core: fields.object("pbrMetallicRoughness")?, extensions, glossy })
    }

    fn factors(&self, job: &mut Job) -> Result<Material> {
        let Self { fields, core, extensions, glossy } = self;
        let mode = match fields.text("alphaMode")?.as_deref().unwrap_or("OPAQUE") {
            "OPAQUE" => AlphaMode::Opaque,
            "MASK" => AlphaMode::Mask,
            "BLEND" => AlphaMode::Blend,
            other => {
                let cause = format!("the alpha mode {} is unknown; OPAQUE is used", quoted(other));
                job.warn(WarningKind::Repaired, Place::Whole, cause);
                AlphaMode::Opaque
            }
        };
        let mut number = |extension, name, usual| {
            let found = extensions.object(extension).and_then(|values| values.number(name, usual));
            unless_broken(found, extension, job).map(|found| found.unwrap_or(usual))
        };
        let strength = number("KHR_materials_emissive_strength", "emissiveStrength", 1.0)?;
        let mut material = Material {
            emissive: fields
                .numbers("emissiveFactor", 0.0)?
                .map(|value| (value * strength).clamp(0.0, f32::MAX)),
            stated_alpha_mode: Some(mode),
            alpha_cutoff: fields.number("alphaCutoff", 0.5)?,
            double_sided: fields.field("doubleSided")?.unwrap_or(false),
            unlit: extensions.get("KHR_materials_unlit").is_some(),
            refractive_index: number("KHR_materials_ior", "ior", 1.5)?,
            ..Material::named(name_of(fields)?)
        };
        let ([red, green, blue, alpha], roughness) = match glossy {
            Some(glossy) => {
                material.specular = glossy.numbers("specularFactor", 1.0)?;
                (
                    glossy.numbers("diffuseFactor", 1.0)?,
                    1.0 - glossy.number("glossinessFactor", 1.0)?,
                )
            }
            None => {
                material.metallic = Some(core.number("metallicFactor", 1.0)?);
                (core.numbers("baseColorFactor", 1.0)?, core.number("roughnessFactor", 1.0)?)
            }
        };
        material.diffuse = [red, green, blue];
        material.opacity = if mode == AlphaMode::Opaque { 1.0 } else { alpha.clamp(0.0, 1.0) };
        material.roughness = Some(roughness);
        material.shininess = (2.0 / roughness.powi(4) - 2.0).clamp(0.0, 1000.0);
        Ok(material)
    }

    /// For each slot: the object and the field that name its texture, and the channel that it reads.
    fn maps(
        &self,
        is_emissive: bool,
    ) -> impl Iterator<Item = (TextureSlot, &Object<'a>, &'static str, Channel)> {
        use {Channel::*, TextureSlot::*};
        let (fields, glossy) = (Some(self.fields), self.glossy.as_ref());
        // Beside specular and glossiness, the core material is only a fallback for other readers.
        let core = glossy.is_none().then_some(&self.core);
        [
            (Diffuse, glossy, "diffuseTexture", Unspecified),
            (Diffuse, core, "baseColorTexture", Unspecified),
            (Normal, fields, "normalTexture", Unspecified),
            (Specular, glossy, "specularGlossinessTexture", Unspecified),
            (Emissive, fields.filter(|_| is_emissive), "emissiveTexture", Unspecified),
            (Roughness, core, "metallicRoughnessTexture", Green),
            (Metallic, core, "metallicRoughnessTexture", Blue),
            (Occlusion, fields, "occlusionTexture", Red),
        ]
        .into_iter()
        .filter_map(|(slot, holder, field, channel)| Some((slot, holder?, field, channel)))
    }

    /// Reads the values of each layer that the material has, and returns those layers with their fields.
    fn read_layers(
        &self,
        material: &mut Material,
        job: &mut Job,
    ) -> Result<Vec<(&'static Layer, Object<'a>)>> {
        let mut found = Vec::new();
        for layer in LAYERS.iter().filter(|layer| self.extensions.get(layer.extension).is_some()) {
            let fields = self.extensions.object(layer.extension);
            let read = fields.and_then(|fields| {
                read_values(layer, &fields, material)?;
                Ok((layer, fields))
            });
            found.extend(unless_broken(read, layer.extension, job)?);
        }
        Ok(found)
    }

    fn read_maps(
        &self,
        material: &Material,
        number: usize,
        layers: &[(&Layer, Object<'a>)],
        images: &mut Images,
        job: &mut Job,
    ) -> Result<Vec<Map>> {
        let of_layers = layers.iter().flat_map(|(layer, fields)| {
            layer.maps.iter().map(move |map| (map.slot, fields, map.field, map.channel))
        });
        let mut maps = Vec::new();
        for (slot, holder, field, channel) in
            self.maps(material.emissive != [0.0; 3]).chain(of_layers)
        {
            let mut read = || {
                let Some(info) = holder.field::<Object>(field)? else { return Ok(None) };
                let strength = info.number("scale", info.number("strength", 1.0)?)?;
                let Some(texture) = images.texture(number, slot, &info, job)? else {
                    return Ok(None);
                };
                placed(Texture { strength, channel, ..texture }, &info, job).map(Some)
            };
            let part = format_args!("the {field} of materials[{number}]");
            maps.extend(unless_broken(read(), part, job)?.flatten());
        }
        Ok(maps)
    }
}
