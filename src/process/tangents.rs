//! Gives a model MikkTSpace tangents.

use super::mikktspace::{Point, frames};
use super::rebuild::{Replacement, rebuild, unpack};
use crate::assemble::Picks;
use crate::base::error::Result;
use crate::base::memory::{self, Gather, Temporary};
use crate::base::parallel::Threads;
use crate::model::{
    Attribute, AttributeId, IndexWidth, Indices, Model, Pack, Primitive, UvOrigin, Vertices,
};
use foldhash::HashMap;
use glam::{Vec2, Vec3};

/// Adds tangents to a model that has normals and texture coordinates, splitting the vertices on
/// mirror seams. The bitangent, `w * cross(normal, tangent)`, points to the top of the image.
pub(crate) fn generate_tangents(model: &mut Model, threads: Threads) -> Result<()> {
    unpack(model)?;
    let point = |vertex| {
        let [normal, [u, v, ..]] = [AttributeId::NORMAL, AttributeId::TEXCOORD]
            .map(|id| model.layout().decode(id, vertex));
        let upwards = if model.origin.uv_origin == UvOrigin::TopLeft { 1.0 - v } else { v };
        (
            model.layout().position(vertex),
            Vec3::from_slice(&normal).normalize_or(Vec3::Z),
            Vec2::new(u, upwards),
        )
    };
    let points: Temporary<Point> = model.each_vertex().map(point).gather_temporary()?;
    let mut indices: Vec<u32> = model.indices().gather()?;
    let frames = frames(
        model.count(Primitive::Triangles),
        |corner| points[indices[corner] as usize],
        threads,
    )?;

    // Most vertices have one tangent, and need no table.
    let (mut first_copies, mut later_copies) =
        (Temporary::from(memory::filled(None, points.len())?), HashMap::default());
    let (mut origins, mut values) = (Temporary::new(), Temporary::<[f32; 4]>::new());
    for (corner, index) in indices.iter_mut().enumerate() {
        let (vertex, normal) = (*index, points[*index as usize].1);
        let usable = frames
            .get(corner)
            .filter(|it| it.tangent.is_normalized() && it.tangent.dot(normal).abs() < 0.5);
        // Faces without area in the texture, lines and points still need a usable frame.
        let tangent = usable
            .map_or_else(
                || normal.any_orthonormal_vector().extend(1.0),
                |it| it.tangent.extend(it.sign),
            )
            .into();
        let next = origins.len() as u32;
        *index = *first_copies[vertex as usize].get_or_insert(next);
        if values.get(*index as usize).is_some_and(|first| *first != tangent) {
            later_copies.try_reserve(1)?;
            *index = *later_copies
                .entry((vertex, <[f32; 4]>::map(tangent, f32::to_bits)))
                .or_insert(next);
        }
        if *index == next {
            memory::push(&mut origins, vertex)?;
            memory::push(&mut values, tangent)?;
        }
    }
    let attribute = Attribute { generated: true, ..Attribute::floats(AttributeId::TANGENT, 4) };
    drop((points, frames, first_copies));
    rebuild(model, Picks::List(&origins), &[Replacement::new(attribute, values)])?;
    model.geometry.vertices_mut().layout.sign_pack = Pack::TangentW;
    if model.index_width().is_some() || model.vertex_count() != indices.len() {
        let width = IndexWidth::usual_for(model.vertex_count());
        model.geometry.set_indices(Some(Indices::new(indices, width)?));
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
    let indices = model.corners(mesh.range()).gather_temporary()?;
    let point = |corner: usize| {
        let value = |id| layout.decode(id, model.vertex(indices[corner]));
        let ([u, v, ..], normal) = (value(AttributeId::TEXCOORD), value(AttributeId::NORMAL));
        (model.position(indices[corner]), Vec3::from_slice(&normal), Vec2::new(u, -v))
    };
    let frames = frames(mesh.elements(), point, threads)?;
    let Vertices { layout, buffer, .. } = model.geometry.vertices_mut();
    let bytes = buffer.bytes_mut()?;
    for (&vertex, frame) in
        indices.iter().zip(frames.iter()).filter(|(_, frame)| frame.tangent.is_normalized())
    {
        let tangent = frame.tangent.extend(frame.sign);
        bytes[vertex as usize * layout.stride..][span.clone()]
            .copy_from_slice(bytemuck::bytes_of(&tangent));
    }
    Ok(())
}
