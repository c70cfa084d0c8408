//! Materials. ufbx maps each exporter's own shading model onto one.

use super::extras;
use super::values::vector;
use crate::base::error::{Place, Result};
use crate::base::memory::{self, Temporary};
use crate::formats::job::Job;
use crate::formats::textures::{Origin, Referrer, Request};
use crate::model::{Material, Texture, TextureSlot, Wrap};
use bytes::Bytes;
use std::collections::hash_map::{Entry, HashMap};
use ufbx::MaterialMap;

fn scalar(map: &MaterialMap) -> Option<f32> {
    Some(map.value_vec4.x as f32).filter(|it| map.has_value && it.is_finite())
}

/// A map takes the place of the colour.
fn color(map: &MaterialMap, factor: &MaterialMap, otherwise: f32) -> [f32; 3] {
    let values = match map.value_vec4 {
        _ if map.texture.is_some() => [1.0; 3],
        _ if !map.has_value => [otherwise; 3],
        it if map.value_components == 1 => [it.x as f32; 3],
        it => [it.x, it.y, it.z].map(|value| value as f32),
    };
    values.map(|it| {
        Some(it * scalar(factor).unwrap_or(1.0)).filter(|it| it.is_finite()).unwrap_or(otherwise)
    })
}

/// Exporters disagree about transparency, and most also write the opacity that they mean.
fn opacity(source: &ufbx::Material) -> f32 {
    let stated = ufbx::find_prop(&source.element.props, "Opacity").map(|it| it.value_vec4.x as f32);
    let (fbx, factor) = (&source.fbx, scalar(&source.fbx.transparency_factor));
    let clear =
        || color(&fbx.transparency_color, &fbx.transparency_factor, 0.0).iter().sum::<f32>() / 3.0;
    let derived = || {
        factor
            .filter(|_| fbx.transparency_color.texture.is_none())
            .map(|_| 1.0 - clear())
            .filter(|&it| it > 0.0)
    };
    scalar(&source.pbr.opacity)
        .or(stated)
        .or_else(derived)
        .filter(|it| it.is_finite())
        .unwrap_or(1.0)
        .clamp(0.0, 1.0)
}

pub(super) fn read(file: &ufbx::Scene, job: &mut Job) -> Result<(Vec<Material>, Vec<Request>)> {
    let referrer = Referrer::model_of(job);
    let (mut materials, mut requests, mut origins) = (Vec::new(), Vec::new(), HashMap::new());
    for source @ ufbx::Material { fbx, pbr, features, .. } in &file.materials {
        let mut material = Material {
            diffuse: color(&pbr.base_color, &pbr.base_factor, 0.8),
            specular: color(&fbx.specular_color, &fbx.specular_factor, 0.0),
            ambient: color(&fbx.ambient_color, &fbx.ambient_factor, 0.0),
            emissive: color(&pbr.emission_color, &pbr.emission_factor, 0.0),
            opacity: opacity(source),
            shininess: scalar(&fbx.specular_exponent).unwrap_or(0.0),
            roughness: scalar(&pbr.roughness).filter(|_| features.pbr.enabled),
            metallic: scalar(&pbr.metalness).filter(|_| features.pbr.enabled),
            double_sided: features.double_sided.enabled,
            unlit: features.unlit.enabled,
            extras: extras::read(&source.element.props, job)?,
            ..Material::named(source.element.name.to_string())
        };
        let maps = [
            (TextureSlot::Diffuse, &pbr.base_color),
            (TextureSlot::Specular, &pbr.specular_color),
            (TextureSlot::Normal, &pbr.normal_map),
            (TextureSlot::Bump, &fbx.bump),
            (
                TextureSlot::Opacity,
                if pbr.opacity.texture.is_some() { &pbr.opacity } else { &fbx.transparency_color },
            ),
            (TextureSlot::Emissive, &pbr.emission_color),
            (TextureSlot::Ambient, &fbx.ambient_color),
            (
                if features.pbr.enabled { TextureSlot::Roughness } else { TextureSlot::Shininess },
                &pbr.roughness,
            ),
            (TextureSlot::Metallic, &pbr.metalness),
            (TextureSlot::Displacement, &pbr.displacement_map),
            (TextureSlot::Occlusion, &pbr.ambient_occlusion),
        ];
        for (slot, map) in maps {
            let Some(image) = map.texture.as_ref().and_then(|it| it.file_textures.first()) else {
                continue;
            };
            let names = [&image.relative_filename, &image.absolute_filename, &image.element.name];
            let path = names
                .into_iter()
                .find(|it| !it.is_empty())
                .map(|it| it.to_string())
                .unwrap_or_default();
            let origin = match origins.entry((path.clone(), image.content.len())) {
                Entry::Occupied(known) => Origin::clone(known.get()),
                Entry::Vacant(_) if image.content.is_empty() => Origin::Path,
                Entry::Vacant(new) => {
                    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
                    let bytes =
                        Bytes::from_owner(Temporary::from(memory::copied(&image.content[..])?));
                    new.insert(Origin::embedded(name.into(), bytes)).clone()
                }
            };
            let (number, referrer) = (materials.len(), referrer.clone());
            let request = Request {
                material: number,
                slot,
                path: path.clone().into(),
                origin,
                referrer,
                place: Place::Whole,
            };
            memory::push(&mut requests, request)?;
            material.set_texture(texture(slot, path, image));
        }
        memory::push(&mut materials, material)?;
    }
    Ok((materials, requests))
}

fn texture(slot: TextureSlot, path: String, source: &ufbx::Texture) -> Texture {
    let wrap = [source.wrap_u, source.wrap_v]
        .map(|it| if it == ufbx::WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat });
    let (mut texture, place) = (Texture { wrap, ..Texture::new(slot, path) }, source.uv_transform);
    let [scale, offset] = [place.scale, place.translation].map(vector);
    if source.has_uv_transform && (scale.abs() + offset.abs()).is_finite() {
        (texture.scale, texture.offset) = (scale.truncate().into(), offset.truncate().into());
        texture.flip_v();
    }
    texture
}
