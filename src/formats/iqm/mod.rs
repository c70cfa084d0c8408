//! Inter-Quake Models, versions 1 and 2.

mod clips;
mod file;
mod vertices;

pub(super) use file::MAGIC;

use super::job::Job;
use super::options::TextureMode;
use super::textures::{self, Request};
use crate::assemble::{ArrayType, Builder, Corners, Element, Stream, Surface};
use crate::base::error::{Error, Place, Result};
use crate::base::memory::{self, Temporary};
use crate::base::parallel::Threads;
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::model::{Axis, Format, Material, Mesh, Model, Primitive, Rig, Texture, TextureSlot};
use crate::source::path;
use file::{File, fault, field};
use std::collections::HashMap;

const IMAGE_ENDINGS: [&[u8]; 9] =
    [b".png", b".tga", b".jpg", b".jpeg", b".bmp", b".dds", b".ktx", b".ktx2", b".pvr"];

/// A mesh as the file has it.
struct MeshRecord<'a> {
    /// The mesh, whose range counts corners in the file's list of triangles.
    mesh: Mesh,
    material: &'a [u8],
    /// Where the record is in the file.
    at: usize,
}

pub(super) fn read(bytes: &[u8], job: &mut Job) -> Result<Model> {
    let file = File::new(bytes)?;
    let (skeleton, animations) = clips::read(&file, job)?;
    let mut surface = Surface::new(Primitive::Triangles, file.vertex_count(), Corners::in_order(0));
    let layout = vertices::describe(&file, &mut surface, skeleton.joints.len(), job)?;
    surface.corners = read_corners(&file)?;
    surface.is_clockwise = true;
    let mut records = read_meshes(&file, surface.corners.count() / 3, job)?;
    if records.is_empty() && skeleton.joints.is_empty() {
        return Err(Error::malformed("the file has neither triangles nor joints"));
    }
    let (materials, requests) = bind_materials(&mut records, job)?;
    let mut builder = Builder::of_surface(&surface)?;
    for record in records.drain(..) {
        builder.add_mesh(record.mesh)?;
    }
    let mut model =
        Model::new(Format::Iqm, builder.finish(layout, Vec::new(), Threads(job.options.threads))?);
    model.origin.up_axis = Axis::Z;
    model.rig = Rig::new(skeleton, animations);
    model.look.materials = materials;
    textures::attach(&mut model, &requests, job)?;
    Ok(model)
}

fn read_corners<'a>(file: &File<'a>) -> Result<Corners<'a>> {
    let bytes =
        file.span("the triangles", file.word(field::TRIANGLES), 12, field::TRIANGLES + 4)?;
    let indices = Stream::new(bytes, bytes.len() / 4, 4, Element::new(ArrayType::U32, 1, false));
    let corners =
        indices.map_or(Corners::in_order(0), |indices| Corners::indexed(indices.little_endian()));
    let vertex_count = file.word(field::VERTEX_COUNT);
    match corners.first_out_of_range(vertex_count) {
        Some((corner, index)) => Err(fault(
            file.word(field::TRIANGLES + 4) + 4 * corner,
            format!("index {index} is out of range; there are {vertex_count} vertices"),
        )),
        None => Ok(corners),
    }
}

/// Reads the meshes that have triangles. A file that lists no meshes gets one of all triangles.
fn read_meshes<'a>(
    file: &File<'a>,
    triangles: usize,
    job: &mut Job,
) -> Result<Temporary<MeshRecord<'a>>> {
    let mut records = Temporary::new();
    for at in file.section("the meshes", field::MESHES, 24)? {
        for (what, at, total) in [
            ("vertices", at + 8, file.word(field::VERTEX_COUNT)),
            ("triangles", at + 16, triangles),
        ] {
            let (first, count) = (file.word(at), file.word(at + 4));
            if first.saturating_add(count) > total {
                let cause = format!(
                    "a mesh has {count} {what} from number {first} on; the file has {total}"
                );
                return Err(fault(at, cause));
            }
        }
        let material = file.raw_string(file.word(at + 4), at + 4)?;
        let (first, count) = (file.word(at + 16), file.word(at + 20));
        let mesh = Mesh {
            name: file.string(at)?,
            ..Mesh::new(Primitive::Triangles, 3 * first..3 * (first + count))
        };
        memory::push(&mut records, MeshRecord { mesh, material, at })?;
    }
    if records.is_empty() {
        let mesh = Mesh::new(Primitive::Triangles, 0..3 * triangles);
        memory::push(&mut records, MeshRecord { mesh, material: &[], at: field::MESHES })?;
    }
    // Meshes may share triangles, and each gets its own copy.
    let total: u64 = records.iter().map(|record| record.mesh.elements() as u64).sum();
    let triangles = triangles as u64;
    if total > 16 * triangles {
        let cause =
            format!("the meshes use {total} triangles, more than 16 times those of the file");
        return Err(Error::too_large(cause).at_byte(field::MESHES));
    }
    if total < triangles {
        let cause = format!("{} triangles are in no mesh and are skipped", triangles - total);
        job.warn(WarningKind::SkippedGeometry, Place::Byte(field::TRIANGLES as u64), cause);
    }
    records.retain(|record| record.mesh.count > 0);
    Ok(records)
}

/// Makes a material for each name, and a request for each image that a name stands for. Each mesh
/// without a material name gets a material of its own, so that it can be given a texture.
fn bind_materials(
    records: &mut [MeshRecord],
    job: &mut Job,
) -> Result<(Vec<Material>, Vec<Request>)> {
    let (mut materials, mut requests, mut numbers) = (Vec::new(), Vec::new(), HashMap::new());
    for MeshRecord { mesh, material: name, at } in records {
        numbers.try_reserve(1)?;
        let unnamed_mesh = name.is_empty().then_some(*at);
        let number = *numbers.entry((*name, unnamed_mesh)).or_insert(materials.len());
        mesh.material = Some(number);
        if number < materials.len() {
            continue;
        }
        let mut material = Material::named(memory::text(&text::decode(name))?);
        if let Some(path) = image_path(name, job) {
            material.supply_texture(Texture::new(
                TextureSlot::Diffuse,
                memory::text(&text::decode(&path))?,
            ));
            memory::push(
                &mut requests,
                Request::diffuse(number, path, Place::Byte(*at as u64 + 4), job),
            )?;
        }
        memory::push(&mut materials, material)?;
    }
    Ok((materials, requests))
}

/// The image that a material's name stands for, if any. In IQM a material is only a label, which
/// may be an image's path with its ending or, as in Quake, without.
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
