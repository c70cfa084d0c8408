//! Quake II's MD2: one mesh, whose frames have names and positions of one byte an axis.

use super::frames::{self, Clip, FrameVertex, Topology};
use super::game_skins::GameSkins;
use super::job::Job;
use super::records::{Record, Records};
use super::surfaces;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather, Temporary};
use crate::base::text;
use crate::model::{Format, Mesh, Model, Primitive, Rig, Skeleton, VariantMaterial};
use crate::process;
use crate::source::path;
use glam::{Vec2, Vec3};
use std::sync::Arc;

pub(super) const MAGIC: &[u8] = b"IDP2";
const HEADER_BYTES: usize = 68;
const VERSION: usize = 8;
/// The game's frame rate, since the file states none.
const FPS: f32 = 10.0;
/// A frame starts with a scale, a shift and a name.
const FRAME_HEADER_BYTES: usize = 40;

/// Offsets in the header.
mod field {
    pub const SKIN_WIDTH: usize = 8;
    pub const SKIN_HEIGHT: usize = 12;
    pub const FRAME_BYTES: usize = 16;
    pub const SKIN_COUNT: usize = 20;
    pub const POINT_COUNT: usize = 24;
    pub const TEXCOORD_COUNT: usize = 28;
    pub const TRIANGLE_COUNT: usize = 32;
    pub const FRAME_COUNT: usize = 40;
    pub const SKINS: usize = 44;
    pub const TEXCOORDS: usize = 48;
    pub const TRIANGLES: usize = 52;
    pub const FRAMES: usize = 56;
}

/// A corner has an index of its own for the position and for the texture coordinates.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Corner {
    point: u16,
    texcoord: u16,
}

pub(super) fn read(bytes: &[u8], job: &mut Job) -> Result<Model> {
    let file = Record::file(bytes, HEADER_BYTES, VERSION)?;
    let texcoords =
        file.array("texture coordinates", file.word(field::TEXCOORD_COUNT), 4, field::TEXCOORDS)?;
    let (frames, corners) = (read_frames(&file)?, read_corners(&file, texcoords.count)?);
    // Real files have about one triangle and frame for every two bytes.
    if (corners.len() / 3).saturating_mul(frames.count) / 16 > bytes.len() {
        let cause = "its triangles times its frames are more than 16 for each byte of the file";
        return Err(Error::too_large(cause).at_byte(field::FRAME_COUNT));
    }
    let welded = process::weld(corners.len(), |corner| corners[corner as usize])?;
    let vertices =
        welded.first_corners.iter().map(|&corner| corners[corner as usize]).gather_temporary()?;

    let size = [field::SKIN_WIDTH, field::SKIN_HEIGHT].map(|at| file.word(at).max(1) as f32);
    let texcoord = |vertex: &Corner| {
        if texcoords.count == 0 {
            return Vec2::ZERO;
        }
        let pixel =
            [0, 2].map(|at| f32::from(texcoords.get(vertex.texcoord.into()).short(at) as i16));
        Vec2::from(pixel) / Vec2::from(size)
    };
    let (skins, mesh, variants) =
        read_skins(&file, Mesh::new(Primitive::Triangles, 0..corners.len()), job)?;
    let texcoords = vertices.iter().map(texcoord).gather_temporary()?;
    let topology = Topology { texcoords, corners: welded.indices, meshes: vec![mesh] };

    let mut points =
        Temporary::from(memory::filled(FrameVertex::default(), file.word(field::POINT_COUNT))?);
    let read_frame = |frame: usize, out: &mut [FrameVertex]| {
        place_points(frames.get(frame), &corners, &mut points);
        for (to, vertex) in out.iter_mut().zip(&*vertices) {
            *to = points[usize::from(vertex.point)];
        }
    };
    let mut model = frames::model(Format::Md2, topology, frames.count, read_frame, job)?;
    let animations = clips(frames)?.into_iter().map(|clip| clip.animation(&model, &[]));
    model.rig = Rig::new(Skeleton::default(), animations.collect::<Result<_>>()?);
    model.check_motion_range()?;
    model.look.variants = variants;
    surfaces::warn_if_empty(&model, job);
    skins.attach(&mut model, job)?;
    Ok(model)
}

fn read_frames<'a>(file: &Record<'a>) -> Result<Records<'a>> {
    let (size, points) = (file.word(field::FRAME_BYTES), file.word(field::POINT_COUNT));
    if size < points.saturating_mul(4).saturating_add(FRAME_HEADER_BYTES) {
        let cause = format!("a frame of {size} bytes cannot hold {points} vertices");
        return Err(file.fault(field::FRAME_BYTES, cause));
    }
    let frames = file.array("frames", file.word(field::FRAME_COUNT), size, field::FRAMES)?;
    if frames.count == 0 {
        return Err(file.fault(field::FRAME_COUNT, "the file has no frames"));
    }
    let is_finite = |frame: &Record| (frame.vector(0) * 255.0 + frame.vector(12)).is_finite();
    match frames.iter().find(|frame| !is_finite(frame)) {
        Some(frame) => Err(frame.fault(0, "a frame's scale or shift is not finite")),
        None => Ok(frames),
    }
}

fn read_corners(file: &Record, texcoord_count: usize) -> Result<Temporary<Corner>> {
    let triangles =
        file.array("triangles", file.word(field::TRIANGLE_COUNT), 12, field::TRIANGLES)?;
    let mut corners = Temporary::from(memory::with_room(3 * triangles.count)?);
    for triangle in triangles.iter() {
        for at in [0, 2, 4] {
            let (point, mut texcoord) = (triangle.short(at), 0);
            triangle.index(at, point.into(), file.word(field::POINT_COUNT), "vertices")?;
            if texcoord_count > 0 {
                texcoord = triangle.short(at + 6);
                triangle.index(at + 6, texcoord.into(), texcoord_count, "texture coordinates")?;
            }
            corners.push(Corner { point, texcoord });
        }
    }
    Ok(corners)
}

/// Gives the mesh its first skin. If there are more, each is a variant, whose names are returned.
fn read_skins(
    file: &Record,
    mut mesh: Mesh,
    job: &mut Job,
) -> Result<(GameSkins, Mesh, Vec<String>)> {
    let records = file.array("skins", file.word(field::SKIN_COUNT), 64, field::SKINS)?;
    let (mut skins, mut names, mut choices) = (GameSkins::default(), Vec::new(), Vec::new());
    for (variant, record) in (0..).zip(records.iter()) {
        let name = record.name(0, 64);
        let material = skins.add(name, record.place(0), job)? as u32;
        let stem = path::split_ending(path::split(name).1).0;
        memory::push(&mut names, memory::text(&text::decode(stem))?)?;
        memory::push(&mut choices, VariantMaterial { variant, material })?;
    }
    if records.count == 0 {
        skins.add(b"", file.place(field::SKIN_COUNT), job)?;
    }
    mesh.material = Some(0);
    if records.count > 1 {
        mesh.variants = Some(Arc::new(choices));
    } else {
        names.clear();
    }
    Ok((skins, mesh, names))
}

/// Works out a frame's points. Their normals are computed, since the file picks from only 162.
fn place_points(frame: Record, corners: &[Corner], points: &mut [FrameVertex]) {
    let (scale, shift) = (frame.vector(0), frame.vector(12));
    for (point, &[x, y, z, _]) in
        points.iter_mut().zip(frame.bytes[FRAME_HEADER_BYTES..].as_chunks().0)
    {
        let position = Vec3::from([x, y, z].map(f32::from)) * scale + shift;
        *point = FrameVertex { position, normal: Vec3::ZERO };
    }
    for triangle in corners.as_chunks::<3>().0 {
        let numbers = triangle.map(|corner| usize::from(corner.point));
        let [a, b, c] = numbers.map(|point| points[point].position);
        let normal = (c - a).cross(b - a);
        for point in numbers {
            points[point].normal += normal;
        }
    }
    for point in points {
        point.normal = point.normal.normalize_or(Vec3::Z);
    }
}

/// A frame's name is that of its clip, and then a number that rises. Where clips share a name, the
/// hundreds tell them apart: `pain101` to `pain104` are the clip `pain1`, and `pain201` starts `pain2`.
fn clips(frames: Records) -> Result<Vec<Clip>> {
    let (mut clips, mut last) = (Vec::<Clip>::new(), None);
    if frames.count == 1 {
        return Ok(clips);
    }
    for (at, frame) in frames.iter().enumerate() {
        let name = frame.name(24, 16);
        let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let (stem, digits) = name.split_at(name.len() - digits);
        let number = super::number::integer(digits);
        let starts_a_hundred = matches!(digits, [b'1'..=b'9', b'0', b'1']);
        let goes_on = match (last.replace((stem, number)), number) {
            (Some((last_stem, _)), _) if last_stem != stem => false,
            (Some((_, Some(before))), Some(now)) if starts_a_hundred => now == before + 1,
            (Some((_, before)), now) => before <= now,
            (None, _) => false,
        };
        match clips.last_mut() {
            Some(clip) if goes_on => clip.frames.end = at + 1,
            _ => {
                let name = text::decode(&name[..stem.len() + usize::from(starts_a_hundred)]);
                let name = memory::text(name.trim_end_matches(['_', '-', '.', ' ']))?;
                memory::push(&mut clips, Clip::new(name, at..at + 1, FPS))?;
            }
        }
    }
    Ok(clips)
}
