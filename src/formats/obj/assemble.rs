//! Builds the final buffers: interleaves vertices, splits concave faces, gathers meshes.

use super::geometry::{self, Fans, Geometry, Segment};
use super::parsed::NO_COLOR;
use super::weld::Key;
use crate::base::error::Result;
use crate::base::order::Order;
use crate::base::{memory, parallel};
use crate::model::{
    self, Attribute, AttributeId, Bounds, Buffer, Format, IndexWidth, Indices, Layout, Mesh, Model,
    Primitive, SourceSmoothing, UvOrigin, Vertices, check_buffer_size,
};
use crate::process::{Triangulator, fan_covers_quad};
use glam::Vec3A;
use std::ops::Range;

/// The vertices, or indices, in one share of the work.
const SHARE: usize = 3 << 14;

pub(super) fn assemble(
    mut geometry: Geometry,
    mut meshes: Vec<Mesh>,
    uv_origin: UvOrigin,
    threads: usize,
) -> Result<Model> {
    let layout = choose_layout(&geometry)?;
    let vertices = match geometry.keys.take() {
        Some(keys) => interleave(&geometry, keys, &layout, uv_origin, threads)?,
        None => std::mem::take(&mut geometry.positions).into_flattened(),
    };
    let Geometry { indices: mut lists, fans, segments, offset, .. } = geometry;

    memory::require_room(128 * segments.len() + size_of_val(&meshes[..]))?;
    let positions = Positions { floats: &vertices, stride: layout.stride / 4 };
    let mut indices = Vec::new();
    for (list, primitive) in lists.iter_mut().zip(Primitive::ALL) {
        let segments: Vec<_> = segments.iter().filter(|it| it.primitive == primitive).collect();
        measure_and_split(list, &segments, &fans, positions, &mut meshes, threads);
        gather(list, &segments, &mut meshes, indices.len())?;
        if indices.is_empty() {
            indices = std::mem::take(list);
        } else {
            memory::reserve(&mut indices, list.len(), 0)?;
            indices.append(list);
        }
    }
    meshes.retain(|mesh| mesh.count > 0);
    meshes.order_by_key(|mesh| mesh.first);

    let vertices = Vertices::new(layout, Buffer::from_words(bytemuck::cast_vec(vertices)));
    let indices = Indices::new(indices, IndexWidth::usual_for(vertices.count()))?;
    let mut model = Model::new(Format::Obj, model::Geometry::new(vertices, Some(indices), meshes));
    (model.origin.uv_origin, model.origin.offset) = (uv_origin, offset);
    if !model.layout().provides(AttributeId::NORMAL)
        && segments.iter().any(|segment| segment.smoothing != 0)
    {
        model.origin.smoothing = SourceSmoothing::UnusedGroups;
    }
    Ok(model)
}

fn choose_layout(geometry: &Geometry) -> Result<Layout> {
    let has_color_channel = |channel: usize| {
        let given =
            |key: &Key| geometry.colors.get(key.place()).is_some_and(|it| !it[channel].is_nan());
        !geometry.colors.is_empty() && geometry.any_key(given)
    };
    let mut attributes = vec![Attribute::floats(AttributeId::POSITION, 3)];
    if geometry.texcoords.len() > 1 && geometry.any_key(|key| key.texcoord != 0) {
        attributes.push(Attribute::floats(AttributeId::TEXCOORD, 2));
    }
    if geometry.normals.len() > 1 && geometry.any_key(|key| key.normal != 0) {
        let generated = geometry.normals_generated;
        attributes.push(Attribute { generated, ..Attribute::floats(AttributeId::NORMAL, 3) });
    }
    if has_color_channel(0) {
        attributes.push(Attribute::floats(AttributeId::COLOR, 3 + u8::from(has_color_channel(3))));
    }
    Layout::packed(attributes)
}

/// Builds the vertices over their keys, since clearing new pages costs more than the copying.
///
/// A vertex is larger than its key, so it goes from the back, in waves: each takes the keys whose
/// vertices lie wholly beyond all keys that are left.
fn interleave(
    geometry: &Geometry,
    keys: Vec<Key>,
    layout: &Layout,
    uv_origin: UvOrigin,
    threads: usize,
) -> Result<Vec<f32>> {
    const KEY_FLOATS: usize = size_of::<Key>() / 4;
    const LAST_WAVE: usize = 1024;
    let (count, stride) = (keys.len(), layout.stride / 4);
    check_buffer_size(count.saturating_mul(layout.stride))?;
    let mut floats: Vec<f32> = bytemuck::cast_vec(keys);
    let growth = count * stride.saturating_sub(KEY_FLOATS);
    memory::reserve(&mut floats, growth, 0)?;
    memory::touch(&mut floats, growth, threads);
    floats.resize(floats.len() + growth, 0.0);

    let mut left = count;
    while left > LAST_WAVE && stride > KEY_FLOATS {
        let first = (left * KEY_FLOATS).div_ceil(stride);
        let (keys, vertices) = floats[..left * stride].split_at_mut(first * stride);
        let keys: &[Key] = bytemuck::cast_slice(&keys[first * KEY_FLOATS..left * KEY_FLOATS]);
        let shares = vertices.chunks_mut(SHARE / 4 * stride).zip(keys.chunks(SHARE / 4));
        parallel::for_each(threads.min(keys.len() / SHARE), shares, |(vertices, keys)| {
            write_vertices(geometry, keys, layout, uv_origin, vertices);
        });
        left = first;
    }
    let keys: Vec<Key> = memory::copied(bytemuck::cast_slice(&floats[..left * KEY_FLOATS]))?;
    write_vertices(geometry, &keys, layout, uv_origin, &mut floats);
    floats.truncate(count * stride);
    Ok(floats)
}

fn write_vertices(
    geometry: &Geometry,
    keys: &[Key],
    layout: &Layout,
    uv_origin: UvOrigin,
    out: &mut [f32],
) {
    let start = |id| layout.attribute(id).map(|it| usize::from(it.offset) / 4);
    let [texcoord, normal, color] =
        [AttributeId::TEXCOORD, AttributeId::NORMAL, AttributeId::COLOR].map(start);
    let Geometry { positions, texcoords, normals, colors, .. } = geometry;
    for (vertex, key) in out.chunks_exact_mut(layout.stride / 4).zip(keys) {
        vertex[..3].copy_from_slice(&positions[key.place()]);
        if let Some(at) = texcoord {
            let [u, v] = texcoords[key.texcoord as usize];
            let v = if uv_origin == UvOrigin::TopLeft { 1.0 - v } else { v };
            vertex[at..at + 2].copy_from_slice(&[u, v]);
        }
        if let Some(at) = normal {
            vertex[at..at + 3].copy_from_slice(&normals[key.normal as usize]);
        }
        if let Some(at) = color {
            for (to, from) in
                vertex[at..].iter_mut().zip(colors.get(key.place()).unwrap_or(&NO_COLOR))
            {
                *to = if from.is_nan() { 1.0 } else { *from };
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Positions<'a> {
    floats: &'a [f32],
    stride: usize,
}

impl Positions<'_> {
    #[inline(always)]
    fn get(self, vertex: u32) -> Vec3A {
        let at = vertex as usize * self.stride;
        // One load of four floats is cheaper than three of one.
        match self.floats.get(at..at + 4) {
            Some(four) => Vec3A::from_vec4(glam::Vec4::from_slice(four)),
            None => Vec3A::from_slice(&self.floats[at..]),
        }
    }
}

/// Whole elements of one mesh, and the box around them.
struct Piece<'a> {
    segment: &'a Segment,
    start: usize,
    indices: &'a mut [u32],
    bounds: Bounds,
}

/// Finds the bounds of each mesh and replaces the fans that do not cover their polygons. These
/// share a pass because both fetch the position of every corner.
fn measure_and_split(
    mut list: &mut [u32],
    segments: &[&Segment],
    fans: &Fans,
    positions: Positions,
    meshes: &mut [Mesh],
    threads: usize,
) {
    let threads = threads.min(list.len() / (2 * SHARE));
    let mut pieces = Vec::new();
    for &segment in segments {
        let mut start = segment.range.start;
        while start < segment.range.end {
            let mut end = segment.range.end.min(start + SHARE);
            while segment.primitive == Primitive::Triangles && fans.continues(end / 3) {
                end += 3;
            }
            let indices = list.split_off_mut(..end - start).unwrap_or_default();
            pieces.push(Piece { segment, start, indices, bounds: Bounds::default() });
            start = end;
        }
    }
    let batch = (pieces.len() / 64).max(1);
    parallel::for_each(threads, pieces.chunks_mut(batch), |batch| {
        let mut triangulator = Triangulator::default();
        batch.iter_mut().for_each(|piece| piece.process(fans, positions, &mut triangulator));
    });
    for piece in pieces {
        let mesh = &mut meshes[piece.segment.mesh];
        let earlier = (mesh.count > 0).then_some(mesh.bounds);
        mesh.bounds = Bounds::union(earlier.into_iter().chain([piece.bounds]));
        mesh.count += piece.indices.len();
    }
}

impl Piece<'_> {
    fn process(&mut self, fans: &Fans, positions: Positions, triangulator: &mut Triangulator) {
        let (mut min, mut max) = (Vec3A::MAX, Vec3A::MIN);
        let mut visit = |vertex: u32| {
            let position = positions.get(vertex);
            (min, max) = (min.min(position), max.max(position));
            position
        };
        if self.segment.primitive != Primitive::Triangles {
            self.indices.iter().for_each(|&vertex| _ = visit(vertex));
        } else {
            for range in fans.polygons(self.start..self.start + self.indices.len()) {
                match &mut self.indices[range.start - self.start..range.end - self.start] {
                    &mut [a, b, c] => _ = [visit(a), visit(b), visit(c)],
                    &mut [a, b, c, _, _, d]
                        if fan_covers_quad([visit(a), visit(b), visit(c), visit(d)]) => {}
                    fan => {
                        fan.iter().for_each(|&vertex| _ = visit(vertex));
                        split(fan, positions, triangulator);
                    }
                }
            }
        }
        self.bounds = Bounds { min: min.into(), max: max.into() };
    }
}

#[inline(never)]
fn split(fan: &mut [u32], positions: Positions, triangulator: &mut Triangulator) {
    let corners = geometry::outline(fan).map(|vertex| positions.get(vertex).as_dvec3());
    if let Some(triangles) = triangulator.split(corners) {
        let outline: Vec<u32> = geometry::outline(fan).collect();
        fan.iter_mut()
            .zip(triangles)
            .for_each(|(index, &corner)| *index = outline[corner as usize]);
    }
}

/// Makes each mesh one range. Only the stretches of the list in which meshes interleave are moved.
fn gather(list: &mut [u32], segments: &[&Segment], meshes: &mut [Mesh], base: usize) -> Result<()> {
    let mut cursors = vec![None; if segments.is_empty() { 0 } else { meshes.len() }];
    let mut placed = 0;
    let mut stretch: Vec<(Range<usize>, usize)> = Vec::new();
    let mut copy = Vec::new();
    for segment in segments {
        let mesh = &mut meshes[segment.mesh];
        let cursor = cursors[segment.mesh].get_or_insert_with(|| {
            mesh.first = base + placed;
            placed += mesh.count;
            placed - mesh.count
        });
        if *cursor != segment.range.start {
            stretch.push((segment.range.clone(), *cursor));
        }
        *cursor += segment.range.len();
        if segment.range.end < placed {
            continue;
        }
        copy.clear();
        memory::reserve(&mut copy, stretch.iter().map(|it| it.0.len()).sum(), 0)?;
        stretch.iter().for_each(|(from, _)| copy.extend_from_slice(&list[from.clone()]));
        let mut rest = copy.as_slice();
        for (from, to) in stretch.drain(..) {
            list[to..to + from.len()]
                .copy_from_slice(rest.split_off(..from.len()).unwrap_or_default());
        }
    }
    Ok(())
}
