//! Materials. ufbx maps each exporter's own shading model onto one.

use super::extras;
use super::maps::{Maps, MeshMapping, maps_with_named_set, texture_of};
use super::values::property;
use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use crate::formats::job::Job;
use crate::formats::textures::Request;
use crate::model::Material;
use ufbx::MaterialMap;

pub(super) struct Materials<'a> {
    pub(super) materials: Vec<Material>,
    pub(super) mappings: Temporary<MeshMapping<'a>>,
    pub(super) requests: Vec<Request>,
}

fn scalar(map: &MaterialMap) -> Option<f32> {
    Some(map.value_vec4.x as f32).filter(|value| map.has_value && value.is_finite())
}

/// A colour times its factor. A texture takes the place of the colour, which then counts as white.
fn color(map: &MaterialMap, factor: &MaterialMap, otherwise: f32) -> [f32; 3] {
    let values = match map.value_vec4 {
        _ if texture_of(map).is_some() => [1.0; 3],
        _ if !map.has_value => [otherwise; 3],
        grey if map.value_components == 1 => [grey.x as f32; 3],
        rgb => [rgb.x, rgb.y, rgb.z].map(|value| value as f32),
    };
    let factor = scalar(factor).unwrap_or(1.0);
    values
        .map(|value| value * factor)
        .map(|value| if value.is_finite() { value } else { otherwise })
}

/// Exporters disagree about transparency, and most also write the opacity that they mean.
fn opacity(source: &ufbx::Material) -> f32 {
    let (fbx, stated) =
        (&source.fbx, property(&source.element.props, "Opacity").map(|value| value as f32));
    let derived = || {
        let factor = scalar(&fbx.transparency_factor)?;
        let clear = if fbx.transparency_color.has_value {
            color(&fbx.transparency_color, &fbx.transparency_factor, 0.0).iter().sum::<f32>() / 3.0
        } else {
            factor
        };
        Some(1.0 - clear).filter(|&own| own > 0.0 && texture_of(&fbx.transparency_color).is_none())
    };
    scalar(&source.pbr.opacity)
        .or(stated)
        .or_else(derived)
        .filter(|opacity| opacity.is_finite())
        .unwrap_or(1.0)
        .clamp(0.0, 1.0)
}

/// For each material, the mesh that has most of the sets of texture coordinates which its maps name.
/// Of equal meshes, the one with the most sets counts.
fn meshes_of_materials(file: &ufbx::Scene) -> Result<Temporary<Option<&ufbx::Mesh>>> {
    let mut meshes: Temporary<Option<&ufbx::Mesh>> =
        memory::filled(None, file.materials.len())?.into();
    for node in &file.nodes {
        let Some(mesh) = node.mesh.as_deref() else { continue };
        for material in &node.materials {
            let best = &mut meshes[material.element.typed_id as usize];
            let rank =
                |mesh: &ufbx::Mesh| (maps_with_named_set(material, mesh), mesh.uv_sets.len());
            if best.is_none_or(|best| rank(best) < rank(mesh)) {
                *best = Some(mesh);
            }
        }
    }
    Ok(meshes)
}

pub(super) fn read<'a>(file: &'a ufbx::Scene, job: &mut Job) -> Result<Materials<'a>> {
    let (mut maps, meshes) = (Maps::new(job), meshes_of_materials(file)?);
    let (mut materials, mut mappings) = (Vec::new(), Temporary::new());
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
        let mapping = maps.add(&mut material, source, meshes[materials.len()], job)?;
        memory::push(&mut mappings, mapping)?;
        memory::push(&mut materials, material)?;
    }
    Ok(Materials { materials, mappings, requests: maps.requests })
}
