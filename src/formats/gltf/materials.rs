//! Materials, samplers and images.

use super::data::{Data, inline_bytes, unescaped};
use super::document::item;
use crate::error::{Error, Place, Result, quoted};
use crate::formats::job::Job;
use crate::formats::textures::{Origin, Referrer, Request};
use crate::formats::{TextureMode, text};
use crate::memory;
use crate::model::{AlphaMode, Channel, Material, Texture, TextureSlot, Wrap};
use glam::{Affine2, Vec2};
use gltf_json::material::AlphaMode as Stored;
use gltf_json::texture::{MagFilter, WrappingMode};
use gltf_json::validation::Checked;
use gltf_json::{self as json, Index};
use serde_json::{Value, to_value};
use std::collections::HashMap;
use std::rc::Rc;

/// How a material's meshes get their two sets of texture coordinates.
#[derive(Clone, Copy)]
pub(super) struct Mapping {
    pub(super) sets: [u32; 2],
    /// A transform with a rotation, which a texture cannot hold, goes into the first set.
    pub(super) turn: Option<Affine2>,
}

impl Mapping {
    pub(super) const PLAIN: Self = Self { sets: [0, 1], turn: None };
}

struct Reader<'a> {
    data: &'a Data<'a>,
    referrer: Rc<Referrer>,
    images: HashMap<usize, (Vec<u8>, Origin)>,
    requests: Vec<Request>,
}

pub(super) fn read(
    data: &Data,
    job: &mut Job,
) -> Result<(Vec<Material>, Vec<Mapping>, Vec<Request>)> {
    let referrer = Referrer::model_of(job);
    let mut reader = Reader { data, referrer, images: HashMap::new(), requests: Vec::new() };
    let read = |(number, source)| {
        reader
            .material(number, source, job)
            .map_err(|it: Error| it.within(format!("materials[{number}]")))
    };
    let (materials, mappings) =
        data.root.materials.iter().enumerate().map(read).collect::<Result<_>>()?;
    Ok((materials, mappings, reader.requests))
}

fn number(value: &Value, otherwise: f32) -> f32 {
    value.as_f64().map(|it| it as f32).filter(|it| it.is_finite()).unwrap_or(otherwise)
}

fn numbers<const N: usize>(value: &Value, otherwise: f32) -> [f32; N] {
    std::array::from_fn(|at| number(&value[at], otherwise))
}

impl Reader<'_> {
    fn material(
        &mut self,
        index: usize,
        source: &json::Material,
        job: &mut Job,
    ) -> Result<(Material, Mapping)> {
        let (mode, unknown) = (source.alpha_mode, || Error::malformed("its alpha mode is unknown"));
        let mode = if let Checked::Valid(mode) = mode { mode } else { return Err(unknown()) };
        // As plain JSON, the maps of the core and of extensions all look alike.
        let all = to_value(source).map_err(|error| Error::malformed(error.to_string()))?;
        let extension = |name: &str| &all["extensions"][format!("KHR_materials_{name}")];
        let (core, glossy) = (&all["pbrMetallicRoughness"], extension("pbrSpecularGlossiness"));
        let is_glossy = glossy.is_object();
        let [red, green, blue, alpha] = numbers(
            if is_glossy { &glossy["diffuseFactor"] } else { &core["baseColorFactor"] },
            1.0,
        );
        let roughness = if is_glossy {
            1.0 - number(&glossy["glossinessFactor"], 1.0)
        } else {
            number(&core["roughnessFactor"], 1.0)
        };
        let strength = number(&extension("emissive_strength")["emissiveStrength"], 1.0);
        let mut material = Material {
            diffuse: [red, green, blue],
            specular: if is_glossy { numbers(&glossy["specularFactor"], 1.0) } else { [0.0; 3] },
            emissive: numbers(&all["emissiveFactor"], 0.0)
                .map(|it| (it * strength).clamp(0.0, f32::MAX)),
            opacity: if mode == Stored::Opaque { 1.0 } else { alpha.clamp(0.0, 1.0) },
            stated_alpha_mode: Some(match mode {
                Stored::Opaque => AlphaMode::Opaque,
                Stored::Mask => AlphaMode::Mask,
                Stored::Blend => AlphaMode::Blend,
            }),
            alpha_cutoff: number(&all["alphaCutoff"], 0.5),
            double_sided: source.double_sided,
            unlit: extension("unlit").is_object(),
            shininess: (2.0 / roughness.powi(4) - 2.0).clamp(0.0, 1000.0),
            refractive_index: number(&extension("ior")["ior"], 1.5),
            roughness: Some(roughness),
            metallic: (!is_glossy).then(|| number(&core["metallicFactor"], 1.0)),
            ..Material::named(source.name.clone().unwrap_or_default())
        };

        let (unspecified, packed) = (Channel::Unspecified, &core["metallicRoughnessTexture"]);
        let maps = [
            (
                TextureSlot::Diffuse,
                if is_glossy { &glossy["diffuseTexture"] } else { &core["baseColorTexture"] },
                unspecified,
            ),
            (TextureSlot::Normal, &all["normalTexture"], unspecified),
            (TextureSlot::Specular, &glossy["specularGlossinessTexture"], unspecified),
            (
                TextureSlot::Emissive,
                if material.emissive == [0.0; 3] { &Value::Null } else { &all["emissiveTexture"] },
                unspecified,
            ),
            (TextureSlot::Roughness, packed, Channel::Green),
            (TextureSlot::Metallic, packed, Channel::Blue),
            (TextureSlot::Occlusion, &all["occlusionTexture"], Channel::Red),
        ];
        let (mut sets, mut turn) = (Vec::new(), None);
        for (slot, info, channel) in maps {
            let Some(mut texture) = self.texture(index, slot, info, job)? else { continue };
            let transform = &info["extensions"]["KHR_texture_transform"];
            if !transform.is_null() && !transform.is_object() {
                return Err(Error::malformed("its KHR_texture_transform is no object"));
            }
            let set =
                transform["texCoord"].as_u64().or(info["texCoord"].as_u64()).unwrap_or(0) as u32;
            let (scale, offset) = (
                Vec2::from(numbers(&transform["scale"], 1.0)),
                Vec2::from(numbers(&transform["offset"], 0.0)),
            );
            let angle = number(&transform["rotation"], 0.0);
            let whole = Affine2::from_scale_angle_translation(scale, -angle, offset);
            if sets.is_empty() && angle != 0.0 {
                turn = Some(whole);
            }
            sets.extend((!sets.contains(&set)).then_some(set));
            let is_turned = set == sets[0] && turn.is_some();
            if !is_turned {
                (texture.scale, texture.offset) = (scale.into(), offset.into());
            }
            if sets[..sets.len().min(2)].iter().all(|&it| it != set)
                || if is_turned { turn != Some(whole) } else { angle != 0.0 }
            {
                let cause = format!(
                    "the {} map of material {} lies differently from its others, in a way that is not kept",
                    slot.name(),
                    quoted(&material.name)
                );
                job.warn("texture transforms", Place::Whole, cause);
            }
            let strength = number(&info["scale"], number(&info["strength"], 1.0));
            material.set_texture(Texture {
                channel,
                strength,
                texcoord: (set != sets[0]).into(),
                ..texture
            });
        }
        let first = sets.first().copied().unwrap_or(0);
        Ok((
            material,
            Mapping { sets: [first, sets.get(1).copied().unwrap_or((first == 0).into())], turn },
        ))
    }

    fn texture(
        &mut self,
        material: usize,
        slot: TextureSlot,
        info: &Value,
        job: &mut Job,
    ) -> Result<Option<Texture>> {
        let (root, index) =
            (self.data.root, |value: &Value| value.as_u64().and_then(|it| u32::try_from(it).ok()));
        let Some(texture) = index(&info["index"]) else { return Ok(None) };
        let texture = item(&root.textures, Index::new(texture), "textures")?;
        let blocks = texture
            .extensions
            .as_ref()
            .and_then(|it| index(&it.others.get("MSFT_texture_dds")?["source"]));
        let source = blocks.map_or(texture.source, Index::new);
        if source.value() == u32::MAX as usize {
            job.warn(
                "missing textures",
                Place::Whole,
                "a texture has no image in a format that meshbuf reads",
            );
            return Ok(None);
        }
        let (path, origin) = match self.images.get(&source.value()) {
            Some(known) => known.clone(),
            None => self.image(source, job).map_err(|it| it.within(format!("images[{source}]")))?,
        };
        self.images.insert(source.value(), (path.clone(), origin.clone()));
        let mut own = Texture::new(slot, text::decode(&path).into_owned());
        if let Some(sampler) =
            texture.sampler.map(|it| item(&root.samplers, it, "samplers")).transpose()?
        {
            own.nearest = sampler.mag_filter == Some(Checked::Valid(MagFilter::Nearest));
            own.wrap = [sampler.wrap_s, sampler.wrap_t].map(|mode| match mode {
                Checked::Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
                Checked::Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
                _ => Wrap::Repeat,
            });
        }
        self.requests.push(Request {
            material,
            slot,
            path,
            origin,
            referrer: self.referrer.clone(),
            place: Place::Whole,
        });
        Ok(Some(own))
    }

    /// Its path or name, and where it is.
    fn image(&self, index: Index<json::Image>, job: &Job) -> Result<(Vec<u8>, Origin)> {
        let image = item(&self.data.root.images, index, "images")?;
        let name = image
            .name
            .clone()
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| format!("image{index}"));
        let bytes = match (&image.uri, image.buffer_view) {
            (Some(uri), _) if !uri.starts_with("data:") => {
                return Ok((unescaped(uri), Origin::Path));
            }
            _ if job.options.textures == TextureMode::Skip => Vec::new(),
            (Some(uri), _) => inline_bytes(uri).unwrap_or(Ok(Vec::new()))?,
            (None, Some(view)) => memory::copied(self.data.view(view)?.0)?,
            (None, None) => return Err(Error::malformed("it has neither a URI nor a view")),
        };
        Ok((name.clone().into(), Origin::embedded(name, bytes)))
    }
}
