//! Builds the model: interleaves the vertices, and joins the index lists of the three primitives.

use super::geometry::Geometry;
use super::meshes::{Meshes, Positions};
use super::parsed::NO_COLOR;
use super::parts::Parts;
use super::weld::Key;
use crate::base::error::Result;
use crate::base::{memory, parallel};
use crate::model::{
    self, Attribute, AttributeId, Buffer, Format, IndexWidth, Indices, Layout, Model, Primitive,
    SourceSmoothing, UvOrigin, Vertices, check_buffer_size,
};

/// The vertices in one share of the work.
const SHARE: usize = 3 << 12;

pub(super) fn assemble(
    mut geometry: Geometry,
    parts: &Parts,
    uv_origin: UvOrigin,
    threads: usize,
) -> Result<Model> {
    let layout = choose_layout(&geometry)?;
    let vertices = match geometry.keys.take() {
        Some(keys) => interleave(&geometry, keys, &layout, uv_origin, threads)?,
        None => std::mem::take(&mut geometry.positions).into_flattened(),
    };
    let Geometry { indices: mut lists, fans, segments, offset, .. } = geometry;

    let positions = Positions { floats: &vertices, stride: layout.stride / 4 };
    let mut meshes = Meshes::new(parts, &segments)?;
    let mut indices = Vec::new();
    for (list, primitive) in lists.iter_mut().zip(Primitive::ALL) {
        if list.is_empty() {
            continue;
        }
        meshes.measure_and_split(primitive, list, &fans, positions, threads)?;
        meshes.gather(primitive, list, indices.len())?;
        if indices.is_empty() {
            indices = std::mem::take(list);
        } else {
            memory::reserve(&mut indices, list.len(), 0)?;
            indices.append(list);
        }
    }
    let meshes = meshes.into_list();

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
        let shares = vertices.chunks_mut(SHARE * stride).zip(keys.chunks(SHARE));
        parallel::for_each(threads.min(keys.len() / (4 * SHARE)), shares, |(vertices, keys)| {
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
