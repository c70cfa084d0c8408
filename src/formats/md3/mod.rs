//! Quake III's MD3: several meshes and tags in frames, with their skins and clips in files beside it.

mod clips;
mod side_file;
mod skin_file;
mod tags;

use super::frames::{self, FrameVertex, Topology};
use super::game_skins::GameSkins;
use super::job::Job;
use super::records::{Record, Records};
use super::surfaces;
use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::model::{Format, Mesh, Model, Primitive, Rig, Skeleton};
use glam::{Vec2, Vec3};
use skin_file::SkinFile;
use std::f32::consts::TAU;

pub(super) const MAGIC: &[u8] = b"IDP3";
const VERSION: usize = 15;
/// The size of the file's header, and of each surface's.
const HEADER_BYTES: usize = 108;
const NAME_BYTES: usize = 64;

/// Offsets in the file's header.
mod field {
    pub const FRAME_COUNT: usize = 76;
    pub const TAG_COUNT: usize = 80;
    pub const SURFACE_COUNT: usize = 84;
    pub const FRAMES: usize = 92;
    pub const TAGS: usize = 96;
    pub const SURFACES: usize = 100;
}

/// Offsets in a surface's header, whose own offsets count from its start.
mod surface_field {
    pub const NAME: usize = 4;
    pub const FRAME_COUNT: usize = 72;
    pub const SHADER_COUNT: usize = 76;
    pub const VERTEX_COUNT: usize = 80;
    pub const TRIANGLE_COUNT: usize = 84;
    pub const TRIANGLES: usize = 88;
    pub const SHADERS: usize = 92;
    pub const TEXCOORDS: usize = 96;
    pub const VERTICES: usize = 100;
    pub const END: usize = 104;
}

pub(super) fn read(bytes: &[u8], job: &mut Job) -> Result<Model> {
    let file = Record::file(bytes, HEADER_BYTES, VERSION)?;
    let frame_count = file.array("frames", file.word(field::FRAME_COUNT), 56, field::FRAMES)?.count;
    if frame_count == 0 {
        return Err(file.fault(field::FRAME_COUNT, "the file has no frames"));
    }
    let (skin_file, mut skins) = (SkinFile::find(job)?, GameSkins::default());
    let (mut topology, mut frames_by_surface) = (Topology::default(), Temporary::new());
    for surface in find_surfaces(&file)?.iter() {
        let Some(frames) = add_surface(surface, frame_count, &mut topology, job)? else { continue };
        memory::push(&mut frames_by_surface, frames)?;
        let material = choose_material(surface, skin_file.as_ref(), &mut skins, job)?;
        if let Some(mesh) = topology.meshes.last_mut() {
            mesh.material = Some(material);
        }
    }
    let read_frame = |frame: usize, out: &mut [FrameVertex]| {
        let stored =
            frames_by_surface.iter().flat_map(|frames| frames.get(frame).bytes.as_chunks().0);
        for (vertex, &bytes) in out.iter_mut().zip(stored) {
            *vertex = decode_vertex(bytes);
        }
    };
    let mut model = frames::model(Format::Md3, topology, frame_count, read_frame, job)?;

    let tag_count = file.word(field::TAG_COUNT);
    let records =
        file.array("tags", tag_count.saturating_mul(frame_count), tags::TAG_BYTES, field::TAGS)?;
    let (attachments, tags) = tags::read(records, tag_count, job)?;
    let animations =
        clips::find(frame_count, job)?.into_iter().map(|clip| clip.animation(&model, &tags));
    model.rig = Rig::new(
        Skeleton { attachments, ..Skeleton::default() },
        animations.collect::<Result<_>>()?,
    );
    surfaces::warn_if_empty(&model, job);
    skins.attach(&mut model, job)?;
    Ok(model)
}

/// The part of the file that each surface takes. A surface holds all its own arrays, and ends where
/// the next starts.
fn find_surfaces<'a>(file: &Record<'a>) -> Result<Temporary<Record<'a>>> {
    let count = file
        .array("surfaces", file.word(field::SURFACE_COUNT), HEADER_BYTES, field::SURFACES)?
        .count;
    let (mut all, mut rest) = (Temporary::new(), file.part(file.word(field::SURFACES), usize::MAX));
    for number in 0..count {
        if rest.bytes.len() < HEADER_BYTES {
            return Err(rest.fault(0, format!("the file ends before surface {number}")));
        }
        let length =
            if number + 1 < count { rest.word(surface_field::END) } else { rest.bytes.len() };
        if length < HEADER_BYTES {
            return Err(
                rest.fault(surface_field::END, format!("surface {number} ends within its header"))
            );
        }
        memory::push(&mut all, rest.part(0, length))?;
        rest = rest.part(length, usize::MAX);
    }
    Ok(all)
}

/// Adds a surface as a mesh and returns its frames, unless it has no triangles.
fn add_surface<'a>(
    surface: &Record<'a>,
    frame_count: usize,
    topology: &mut Topology,
    job: &mut Job,
) -> Result<Option<Records<'a>>> {
    use surface_field::*;
    let triangles = surface.array("triangles", surface.word(TRIANGLE_COUNT), 12, TRIANGLES)?;
    if triangles.count == 0 {
        return Ok(None);
    }
    if surface.word(FRAME_COUNT) != frame_count {
        let cause = format!(
            "a surface has {} frames, and the file {frame_count}",
            surface.word(FRAME_COUNT)
        );
        return Err(surface.fault(FRAME_COUNT, cause));
    }
    let texcoords =
        surface.array("texture coordinates", surface.word(VERTEX_COUNT), 8, TEXCOORDS)?;
    let frames = surface.array("frames", frame_count, 8 * texcoords.count, VERTICES)?;

    let (first_vertex, first_corner) = (topology.texcoords.len(), topology.corners.len());
    for triangle in triangles.iter() {
        for at in [0, 4, 8] {
            let vertex = triangle.index(at, triangle.word(at), texcoords.count, "vertices")?;
            memory::push(&mut topology.corners, (first_vertex + vertex) as u32)?;
        }
    }
    for record in texcoords.iter() {
        let mut texcoord = Vec2::new(record.float(0), record.float(4));
        if !texcoord.is_finite() {
            job.warn(
                WarningKind::Repaired,
                record.place(0),
                "a texture coordinate is not finite; 0 is used",
            );
            texcoord = Vec2::ZERO;
        }
        memory::push(&mut topology.texcoords, texcoord)?;
    }
    let name = memory::text(&text::decode(surface.name(NAME, NAME_BYTES)))?;
    let mesh = Mesh::new(Primitive::Triangles, first_corner..topology.corners.len());
    memory::push(&mut topology.meshes, Mesh { name, ..mesh })?;
    Ok(Some(frames))
}

/// The number of a surface's material. An entry in a `.skin` file wins over the surface's first
/// shader.
fn choose_material(
    surface: &Record,
    skin_file: Option<&SkinFile>,
    skins: &mut GameSkins,
    job: &mut Job,
) -> Result<usize> {
    use surface_field::*;
    if let Some(file) = skin_file
        && let Some(entry) = file.entry(surface.name(NAME, NAME_BYTES))
    {
        return skins.add_from(&file.label, &entry.image, entry.place, job);
    }
    let shaders = surface.array("shaders", surface.word(SHADER_COUNT), NAME_BYTES + 4, SHADERS)?;
    match shaders.iter().next() {
        Some(shader) => skins.add(shader.name(0, NAME_BYTES), shader.place(0), job),
        None => skins.add(b"", surface.place(SHADER_COUNT), job),
    }
}

/// A position is in 64ths of a unit, and a normal is two angles.
fn decode_vertex(bytes: [u8; 8]) -> FrameVertex {
    let position =
        [0, 2, 4].map(|at| f32::from(i16::from_le_bytes([bytes[at], bytes[at + 1]])) / 64.0);
    let [from_z, around_z] =
        [bytes[6], bytes[7]].map(|angle| Vec2::from_angle(f32::from(angle) * TAU / 255.0));
    FrameVertex { position: Vec3::from(position), normal: (around_z * from_z.y).extend(from_z.x) }
}
