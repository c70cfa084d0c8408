//! Gives a model MikkTSpace tangents.

use super::mikktspace::{Frame, Frames, Point};
use super::rebuild::{Replacement, rebuild, unpack};
use super::renumber::localize;
use crate::assemble::Picks;
use crate::base::error::Result;
use crate::base::memory::Gather;
use crate::base::parallel::Threads;
use crate::model::{
    Attribute, AttributeId, IndexWidth, Mesh, Model, Pack, Primitive, Texture, TextureSlot,
    UvOrigin, Vertices,
};
use glam::{Vec2, Vec3};

/// A mesh's normal map, if that uses the second set of texture coordinates or is rotated. The
/// tangents must then follow the map's coordinates, and not the first set as it is stored.
fn placed_normal_map<'a>(model: &'a Model, mesh: &Mesh) -> Option<&'a Texture> {
    let map = model.materials().get(mesh.material?)?.texture(TextureSlot::Normal)?;
    let has_second_set = map.texcoord == 1 && model.layout().provides(AttributeId::TEXCOORD1);
    let is_turned = map.rotation != 0.0 || map.scale.iter().all(|&scale| scale < 0.0);
    (has_second_set || map.texcoord == 0 && is_turned).then_some(map)
}

fn point_of(model: &Model, vertex: u32, map: Option<&Texture>) -> Point {
    let value = |id| model.layout().decode(id, model.vertex(vertex));
    let is_second = map.is_some_and(|map| map.texcoord == 1);
    let set = if is_second { AttributeId::TEXCOORD1 } else { AttributeId::TEXCOORD };
    let stored = Vec2::from_slice(&value(set));
    let placed = map.map(|map| map.transform().transform_vector2(stored));
    let Vec2 { x: u, y: v } = placed.filter(|texcoord| texcoord.is_finite()).unwrap_or(stored);
    Point {
        position: model.position(vertex),
        normal: Vec3::from_slice(&value(AttributeId::NORMAL)).normalize_or(Vec3::Z),
        texcoord: Vec2::new(u, if model.uv_origin() == UvOrigin::TopLeft { 1.0 - v } else { v }),
    }
}

/// Adds tangents to a model that has normals and texture coordinates, splitting the vertices on
/// mirror seams. The bitangent, `w * cross(normal, tangent)`, points to the top of the image.
pub(crate) fn generate_tangents(model: &mut Model, threads: Threads) -> Result<()> {
    unpack(model)?;
    let every_vertex = 0..model.vertex_count() as u32;
    let mut points = every_vertex.map(|vertex| point_of(model, vertex, None)).gather_temporary()?;
    for mesh in model.meshes() {
        if let Some(map) = placed_normal_map(model, mesh) {
            for vertex in model.geometry.vertices_of(mesh)? {
                points[vertex as usize] = point_of(model, vertex, Some(map));
            }
        }
    }
    let mut indices = model.geometry.indices_of_all_levels()?;
    let frames = Frames::new(&points, &indices[..3 * model.count(Primitive::Triangles)], threads)?;
    let (origins, frames) = frames.split_vertices(points.len(), &mut indices)?;
    let usable = |(&vertex, frame): (&u32, &Frame)| {
        let normal = points[vertex as usize].normal;
        // Faces without area in the texture, lines and points still need a usable frame.
        if frame.tangent.is_normalized() && frame.tangent.dot(normal).abs() < 0.5 {
            frame.tangent.extend(frame.sign).to_array()
        } else {
            normal.any_orthonormal_vector().extend(1.0).to_array()
        }
    };
    let values = origins.iter().zip(frames.iter()).map(usable).gather_temporary()?;
    drop((points, frames));
    let attribute = Attribute { generated: true, ..Attribute::floats(AttributeId::TANGENT, 4) };
    rebuild(model, Picks::List(&origins), &[Replacement::new(attribute, values)])?;
    model.geometry.vertices_mut().layout.sign_pack = Pack::TangentW;
    if model.index_width().is_some() || model.vertex_count() != indices.len() {
        let width = IndexWidth::usual_for(model.vertex_count());
        model.geometry.set_indices_of_all_levels(indices, width)?;
    }
    Ok(())
}

/// Works out the tangents of one mesh in a model that has float tangents. Its vertices are not split.
pub(crate) fn fill_tangents(model: &mut Model, mesh: usize, threads: Threads) -> Result<()> {
    let (mesh, layout) = (&model.meshes()[mesh], model.layout());
    let (Primitive::Triangles, Some(span)) =
        (mesh.primitive, layout.attribute(AttributeId::TANGENT).map(Attribute::span))
    else {
        return Ok(());
    };
    let mut indices = model.corners(mesh.range()).gather_temporary()?;
    let (origins, map) = (localize(&mut indices)?, placed_normal_map(model, mesh));
    let points = origins.iter().map(|&vertex| point_of(model, vertex, map)).gather_temporary()?;
    let frames = Frames::new(&points, &indices, threads)?;
    let Vertices { layout, buffer, .. } = model.geometry.vertices_mut();
    let bytes = buffer.bytes_mut()?;
    for (&index, &place) in indices.iter().zip(frames.of_corners.iter()) {
        let (vertex, frame) = (origins[index as usize] as usize, frames.distinct[place as usize]);
        if frame.tangent.is_normalized() {
            let tangent = frame.tangent.extend(frame.sign);
            bytes[vertex * layout.stride..][span.clone()]
                .copy_from_slice(bytemuck::bytes_of(&tangent));
        }
    }
    Ok(())
}
