//! Inter-Quake Models, versions 1 and 2.

mod clips;
mod file;
mod vertices;

pub(super) use file::MAGIC;

use super::TextureMode;
use super::job::Job;
use super::text;
use super::textures::{self, Request};
use crate::error::{Error, Place, Result};
use crate::memory;
use crate::model::{
    Axis, Format, IndexWidth, Indices, Material, Mesh, Model, Primitive, Texture, TextureSlot,
};
use crate::source::path;
use file::{File, fault, field};
use std::collections::HashMap;
use std::sync::Arc;

const IMAGE_ENDINGS: [&[u8]; 9] =
    [b".png", b".tga", b".jpg", b".jpeg", b".bmp", b".dds", b".ktx", b".ktx2", b".pvr"];

/// A mesh, with its material's name as written and the offset of its record.
type Part<'a> = (Mesh, &'a [u8], usize);

pub(super) fn read(bytes: &[u8], job: &mut Job) -> Result<Model> {
    let file = File::new(bytes)?;
    let (skeleton, animations) = clips::read(&file, job)?;
    let (layout, vertices) = vertices::read(&file, skeleton.joints.len(), job)?;
    let mut model = Model {
        up_axis: Axis::Z,
        skeleton: Arc::new(skeleton),
        animations: animations.into(),
        ..Model::new(Format::Iqm, layout, vertices)
    };
    let (parts, indices) = read_meshes(&file, job)?;
    if parts.is_empty() && model.joints().is_empty() {
        return Err(Error::malformed("the file has neither triangles nor joints"));
    }
    model.indices = Some(Indices::new(indices, IndexWidth::usual_for(model.vertex_count()))?);
    let requests = bind_materials(&mut model, parts, job);
    model.measure();
    textures::attach(&mut model, &requests, job)?;
    Ok(model)
}

fn read_meshes<'a>(file: &File<'a>, job: &mut Job) -> Result<(Vec<Part<'a>>, Vec<u32>)> {
    let triangles = file.section("the triangles", field::TRIANGLES, 12)?;
    let vertex_count = file.word(field::VERTEX_COUNT);
    let mut corners = triangles.clone().flat_map(|at| [at, at + 4, at + 8]);
    if let Some(at) = corners.find(|&at| file.word(at) >= vertex_count) {
        return Err(fault(
            at,
            format!("index {} is out of range; there are {vertex_count} vertices", file.word(at)),
        ));
    }

    let mut ranges = Vec::new();
    let records = file.section("the meshes", field::MESHES, 24)?;
    // A record becomes a mesh, and may bring a material.
    memory::claim(1024 * records.len())?;
    for at in records {
        for (what, at, total) in
            [("vertices", at + 8, vertex_count), ("triangles", at + 16, triangles.len())]
        {
            let (first, count) = (file.word(at), file.word(at + 4));
            if first.saturating_add(count) > total {
                return Err(fault(
                    at,
                    format!(
                        "a mesh has {count} {what} from number {first} on; the file has {total}"
                    ),
                ));
            }
        }
        let material = file.raw_string(file.word(at + 4), at + 4)?;
        ranges.push((file.string(at)?, material, at, file.word(at + 16), file.word(at + 20)));
    }
    if ranges.is_empty() {
        ranges.push((String::new(), &[], field::MESHES, 0, triangles.len()));
    }
    // Meshes may share triangles, and each gets its own copy.
    let total: usize = ranges.iter().map(|range| range.4).sum();
    if total > 16 * triangles.len() {
        let cause =
            format!("the meshes use {total} triangles, more than 16 times those of the file");
        return Err(Error::too_large(cause).at_byte(field::MESHES));
    }
    if total < triangles.len() {
        let cause = format!("{} triangles are in no mesh and are skipped", triangles.len() - total);
        job.warn("skipped triangles", Place::Byte(field::TRIANGLES as u64), cause);
    }

    let (mut parts, mut indices) = (Vec::new(), Vec::new());
    memory::reserve(&mut indices, 3 * total, 0)?;
    for (name, material, at, first, count) in ranges.into_iter().filter(|range| range.4 > 0) {
        let mesh = Mesh {
            name,
            ..Mesh::new(Primitive::Triangles, indices.len()..indices.len() + 3 * count)
        };
        parts.push((mesh, material, at));
        // IQM's fronts are clockwise.
        let own = triangles.clone().skip(first).take(count);
        indices.extend(own.flat_map(|at| [at, at + 8, at + 4]).map(|at| file.word(at) as u32));
    }
    Ok((parts, indices))
}

/// Each mesh without a material name gets a material of its own, so it can be given a texture.
fn bind_materials(model: &mut Model, parts: Vec<Part>, job: &mut Job) -> Vec<Request> {
    let (mut numbers, mut requests) = (HashMap::new(), Vec::new());
    for (mesh, name, at) in parts {
        let material = *numbers.entry((name, name.is_empty().then_some(at))).or_insert_with(|| {
            let (number, slot) = (model.materials.len(), TextureSlot::Diffuse);
            let mut material = Material::named(text::decode(name).into_owned());
            if let Some(path) = image_path(name, job) {
                material.supply_texture(Texture::new(slot, text::decode(&path).into_owned()));
                requests.push(Request::diffuse(number, path, Place::Byte(at as u64 + 4), job));
            }
            model.materials.push(material);
            number
        });
        model.meshes.push(Mesh { material: Some(material), ..mesh });
    }
    requests
}

/// A material is only a label. It may name an image, with its ending or, as in Quake, without.
fn image_path(name: &[u8], job: &mut Job) -> Option<Vec<u8>> {
    if IMAGE_ENDINGS.iter().any(|ending| name.to_ascii_lowercase().ends_with(ending)) {
        return Some(name.to_vec());
    }
    if name.is_empty() || job.options.textures == TextureMode::Skip {
        return None;
    }
    let (folder, stem) = (job.folder(), text::decode(name));
    let mut candidates = IMAGE_ENDINGS.iter().map(|ending| [stem.as_bytes(), ending].concat());
    candidates.find(|path| job.files.locate(&[&path::normalize(path)], &[&folder]).is_ok())
}
