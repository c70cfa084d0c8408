//! Materials.

use super::data::Data;
use super::document::unless_broken;
use super::extras;
use super::images::Images;
use super::json::{Object, Whole};
use crate::base::error::{Error, Place, Result, quoted};
use crate::base::memory::{self, Temporary};
use crate::base::warning::WarningKind;
use crate::formats::job::{FileData, Job};
use crate::formats::textures::Request;
use crate::model::{AlphaMode, Channel, Material, TextureSlot};
use glam::{Affine2, Vec2};

/// How a material's meshes get their two sets of texture coordinates.
#[derive(Clone, Copy)]
pub(super) struct Mapping {
    pub(super) sets: [usize; 2],
    /// A transform with a rotation, which a texture cannot hold, goes into the first set.
    pub(super) turn: Option<Affine2>,
}

impl Mapping {
    pub(super) const PLAIN: Self = Self { sets: [0, 1], turn: None };
}

pub(super) struct Materials {
    pub(super) materials: Vec<Material>,
    pub(super) mappings: Temporary<Mapping>,
    pub(super) requests: Vec<Request>,
}

pub(super) fn read(data: &Data, file: FileData, job: &mut Job) -> Result<Materials> {
    let (mut images, count) = (Images::new(data, file, job), data.root.materials.len());
    let (mut materials, mut mappings) =
        (memory::with_room(count)?, Temporary::from(memory::with_room(count)?));
    for (number, own) in data.root.materials.iter().enumerate() {
        let mut read = || {
            let source = Source::new(own)?;
            let mut material = source.factors(job)?;
            let label = || format!("materials[{number}]");
            material.extras = extras::read(own.get("extras").copied(), label, job)?;
            mappings.push(source.add_maps(&mut material, number, &mut images, job)?);
            Ok(material)
        };
        materials
            .push(read().map_err(|error: Error| error.within(format!("materials[{number}]")))?);
    }
    Ok(Materials { materials, mappings, requests: images.requests })
}

const TEXTURE_TRANSFORM: &str = "KHR_texture_transform";

/// The objects that describe one material.
struct Source<'a> {
    own: &'a Object<'a>,
    core: Object<'a>,
    extensions: Object<'a>,
    /// With the extension for specular and glossiness, this takes the place of `core`.
    glossy: Option<Object<'a>>,
}

/// Where one map lies: its set of texture coordinates, and what is done to them.
struct Lookup {
    set: usize,
    scale: Vec2,
    offset: Vec2,
    angle: f32,
}

impl Lookup {
    fn new(info: &Object, job: &mut Job) -> Result<Self> {
        let set = info.field("texCoord")?.unwrap_or_default();
        let transform = info.extension(TEXTURE_TRANSFORM).map(Option::unwrap_or_default);
        let own = transform.and_then(|transform| Self::transformed(set, &transform));
        match unless_broken(own, TEXTURE_TRANSFORM, job)? {
            Some(own) => Ok(own),
            None => Self::transformed(set, &Object::default()),
        }
    }

    fn transformed(set: Whole, transform: &Object) -> Result<Self> {
        Ok(Self {
            set: transform.field("texCoord")?.unwrap_or(set).0,
            scale: transform.numbers("scale", 1.0)?.into(),
            offset: transform.numbers("offset", 0.0)?.into(),
            angle: transform.number("rotation", 0.0)?,
        })
    }

    fn matrix(&self) -> Affine2 {
        Affine2::from_scale_angle_translation(self.scale, -self.angle, self.offset)
    }
}

impl<'a> Source<'a> {
    fn new(own: &'a Object<'a>) -> Result<Self> {
        let extensions = own.object("extensions")?;
        let glossy = extensions.field("KHR_materials_pbrSpecularGlossiness")?;
        Ok(Self { own, core: own.object("pbrMetallicRoughness")?, extensions, glossy })
    }

    fn factors(&self, job: &mut Job) -> Result<Material> {
        let Self { own, core, extensions, glossy } = self;
        let mode = match own.text("alphaMode")?.as_deref().unwrap_or("OPAQUE") {
            "OPAQUE" => AlphaMode::Opaque,
            "MASK" => AlphaMode::Mask,
            "BLEND" => AlphaMode::Blend,
            _ => return Err(Error::malformed("its alpha mode is unknown")),
        };
        let mut number = |extension, name, usual| {
            let found = extensions.object(extension).and_then(|own| own.number(name, usual));
            unless_broken(found, extension, job).map(|found| found.unwrap_or(usual))
        };
        let strength = number("KHR_materials_emissive_strength", "emissiveStrength", 1.0)?;
        let mut material = Material {
            emissive: own
                .numbers("emissiveFactor", 0.0)?
                .map(|value| (value * strength).clamp(0.0, f32::MAX)),
            stated_alpha_mode: Some(mode),
            alpha_cutoff: own.number("alphaCutoff", 0.5)?,
            double_sided: own.field("doubleSided")?.unwrap_or(false),
            unlit: extensions.get("KHR_materials_unlit").is_some(),
            refractive_index: number("KHR_materials_ior", "ior", 1.5)?,
            ..Material::named(memory::text(&own.text("name")?.unwrap_or_default())?)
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
        let (own, core, glossy) = (Some(self.own), Some(&self.core), self.glossy.as_ref());
        [
            (Diffuse, glossy, "diffuseTexture", Unspecified),
            (Diffuse, core.filter(|_| glossy.is_none()), "baseColorTexture", Unspecified),
            (Normal, own, "normalTexture", Unspecified),
            (Specular, glossy, "specularGlossinessTexture", Unspecified),
            (Emissive, own.filter(|_| is_emissive), "emissiveTexture", Unspecified),
            (Roughness, core, "metallicRoughnessTexture", Green),
            (Metallic, core, "metallicRoughnessTexture", Blue),
            (Occlusion, own, "occlusionTexture", Red),
        ]
        .into_iter()
        .filter_map(|(slot, holder, field, channel)| Some((slot, holder?, field, channel)))
    }

    fn add_maps(
        &self,
        material: &mut Material,
        number: usize,
        images: &mut Images,
        job: &mut Job,
    ) -> Result<Mapping> {
        let (mut sets, mut turn) = (Vec::new(), None);
        for (slot, holder, field, channel) in self.maps(material.emissive != [0.0; 3]) {
            let Some(info) = holder.field::<Object>(field)? else { continue };
            let in_field = |error: Error| error.within(field);
            let Some(mut texture) = images.texture(number, slot, &info, job).map_err(in_field)?
            else {
                continue;
            };
            let lookup = Lookup::new(&info, job).map_err(in_field)?;
            if sets.is_empty() && lookup.angle != 0.0 {
                turn = Some(lookup.matrix());
            }
            if !sets.contains(&lookup.set) {
                sets.push(lookup.set);
            }
            let is_kept = if lookup.set == sets[0] && turn.is_some() {
                turn == Some(lookup.matrix())
            } else {
                (texture.scale, texture.offset) = (lookup.scale.into(), lookup.offset.into());
                lookup.angle == 0.0 && sets.iter().take(2).any(|&set| set == lookup.set)
            };
            if !is_kept {
                let cause = format!(
                    "the {} map of material {} lies differently from its others, in a way that is not kept",
                    slot.name(),
                    quoted(&material.name)
                );
                job.warn(WarningKind::SkippedMaterial, Place::Whole, cause);
            }
            texture.channel = channel;
            texture.texcoord = (lookup.set != sets[0]).into();
            texture.strength = info
                .number("strength", 1.0)
                .and_then(|usual| info.number("scale", usual))
                .map_err(in_field)?;
            material.set_texture(texture);
        }
        let first = sets.first().copied().unwrap_or(0);
        Ok(Mapping { sets: [first, sets.get(1).copied().unwrap_or((first == 0).into())], turn })
    }
}
