//! Recovers the files in which obj2buf's `-s` option went wrong.
//!
//! When the bitangent's sign belongs in the tangent, obj2buf leaves it out. When it belongs in an
//! attribute of its own, obj2buf writes the whole bitangent there. Either fault may put the vertices
//! off their declared stride. A correct writer declares the same layouts, so only the data shows
//! whether a file has the fault.

use crate::base::error::Result;
use crate::model::{Attribute, AttributeId, Buffer, Layout, Model, Pack, Primitive};
use byteorder::NativeEndian;
use glam::{Vec2, Vec3};
use std::ops::Range;

/// The attribute that obj2buf writes wrongly in this layout, if there is one.
pub(super) fn at_risk(layout: &Layout) -> Option<&Attribute> {
    let (holder, _) = layout.sign_place()?;
    matches!(holder.id, AttributeId::TANGENT | AttributeId::BITANGENT).then_some(holder)
}

/// Whether every vertex has a sign of magnitude 1 with zero padding after it.
pub(super) fn are_sound(layout: &Layout, vertices: &[u8]) -> bool {
    let Some((holder, component)) = layout.sign_place() else { return true };
    let padding = holder.span().end..holder.span().end.next_multiple_of(4);
    vertices.chunks_exact(layout.stride).all(|vertex| {
        let sign = holder.fetch(vertex)[component];
        // Unsigned storage holds -1 as 0.
        let whole = sign.abs() == 1.0 || sign == 0.0 && !holder.kind.is_signed();
        whole && vertex[padding.clone()].iter().all(|&byte| byte == 0)
    })
}

/// The attributes as obj2buf really writes them, each with its declared offset.
pub(super) fn as_written(layout: &Layout) -> Vec<Attribute> {
    let faulty = at_risk(layout).map(|holder| holder.id);
    let components = |declared: &Attribute| match declared.id {
        id if Some(id) != faulty => declared.components,
        AttributeId::TANGENT => declared.components - 1,
        _ => 3,
    };
    let written =
        |declared: &Attribute| Attribute { components: components(declared), ..declared.clone() };
    layout.attributes.iter().map(written).collect()
}

/// One attribute of one vertex, in the stream of bytes that obj2buf wrote.
pub(super) struct Slot {
    attribute: Attribute,
    range: Range<usize>,
    /// Where the next slot starts, after any padding.
    pub(super) next: usize,
}

/// The slots of obj2buf's stream in order, for an endless number of vertices.
pub(super) fn stream(layout: &Layout) -> impl Iterator<Item = Slot> {
    let pads: Vec<_> =
        layout.attributes.iter().map(|declared| !declared.bytes().is_multiple_of(4)).collect();
    as_written(layout).into_iter().zip(pads).cycle().scan(0usize, |at, (attribute, pads)| {
        let range = *at..*at + attribute.bytes();
        *at = if pads { range.end.next_multiple_of(4) } else { range.end };
        Some(Slot { attribute, range, next: *at })
    })
}

/// The number of vertices in a stream of this size, if it ends where a vertex does.
pub(super) fn count_in_stream(layout: &Layout, bytes: usize) -> Option<usize> {
    let attributes = layout.attributes.len();
    let ends = stream(layout).skip(attributes - 1).step_by(attributes).map(|slot| slot.next);
    let (last, end) = ends.enumerate().find(|&(_, end)| end >= bytes)?;
    (end == bytes).then_some(last + 1)
}

/// Lays a stream of `count` vertices out as declared. A sign that has its own attribute is
/// derived from the bitangent that was written in its place.
pub(super) fn restride(layout: &Layout, data: &[u8], count: usize, swap: bool) -> Result<Buffer> {
    Buffer::filled(count * layout.stride, |vertices| {
        let mut stream = stream(layout);
        for vertex in vertices.chunks_exact_mut(layout.stride) {
            for Slot { attribute, range, .. } in stream.by_ref().take(layout.attributes.len()) {
                let mut bytes = [0; 16];
                let bytes = &mut bytes[..range.len()];
                bytes.copy_from_slice(&data[range]);
                if swap {
                    bytes.chunks_exact_mut(attribute.kind.bytes()).for_each(<[u8]>::reverse);
                }
                if attribute.id == AttributeId::BITANGENT {
                    let size = attribute.kind.bytes();
                    let axes = [0, 1, 2]
                        .map(|at| attribute.kind.read::<NativeEndian>(&bytes[at * size..]));
                    let side = layout.normal_cross_tangent(vertex).as_dvec3().dot(axes.into());
                    write_sign(layout, vertex, side < 0.0);
                } else {
                    vertex[attribute.span()].copy_from_slice(bytes);
                }
            }
        }
    })
}

/// Whether the stream holds enough to derive the signs.
pub(super) fn can_derive(layout: &Layout) -> bool {
    layout.sign_pack == Pack::None && layout.provides(AttributeId::NORMAL)
}

/// Puts back lost signs by the rule that made them: negative where the texture is mirrored.
pub(super) fn estimate(model: &mut Model, inverted_green: bool) -> Result<()> {
    let mut areas = vec![0.0f32; model.vertex_count()];
    let layout = model.layout().clone();
    for triangle in 0..model.count(Primitive::Triangles) {
        let corners = || model.corners(3 * triangle..3 * triangle + 3);
        let mut uv = [Vec2::ZERO; 3];
        for (uv, vertex) in uv.iter_mut().zip(corners()) {
            *uv = Vec2::from_slice(&layout.decode(AttributeId::TEXCOORD, model.vertex(vertex)));
        }
        let area = (uv[1] - uv[0]).perp_dot(uv[2] - uv[0]);
        for vertex in corners() {
            areas[vertex as usize] += if inverted_green { -area } else { area };
        }
    }
    let vertices = model.geometry.vertices_mut().buffer.bytes_mut()?;
    for (vertex, area) in vertices.chunks_exact_mut(layout.stride).zip(areas) {
        write_sign(&layout, vertex, area <= 0.0);
    }
    model.geometry.vertices_mut().layout.sign_unknown = true;
    Ok(())
}

fn write_sign(layout: &Layout, vertex: &mut [u8], negative: bool) {
    let Some((holder, component)) = layout.sign_place() else { return };
    let one =
        if holder.normalized && !holder.kind.is_float() { holder.kind.full_scale() } else { 1.0 };
    let at = usize::from(holder.offset) + component * holder.kind.bytes();
    holder.kind.write(if negative { -one } else { one }, &mut vertex[at..]);
}

/// Whether at least three quarters of the bitangents lie across their normals. That holds unless
/// the data is being read with the wrong stride.
pub(super) fn bitangents_are_plausible(layout: &Layout, vertices: &[u8]) -> bool {
    let along_normal = |vertex: &[u8]| {
        let direction = |id| Vec3::from_slice(&layout.decode(id, vertex));
        direction(AttributeId::NORMAL).dot(direction(AttributeId::BITANGENT)).abs() > 0.25
    };
    let vertices = vertices.chunks_exact(layout.stride);
    vertices.len() >= 4 * vertices.filter(|vertex| along_normal(vertex)).count()
}
