//! Rewrites a model's vertices with other attributes or in another order.

use crate::error::{Error, Result};
use crate::memory::Gather;
use crate::model::{Attribute, AttributeId, Buffer, Layout, Model, Pack};
use std::sync::Arc;

/// Float values of one attribute, one entry for each vertex of the rebuilt model.
pub(super) struct Stream {
    pub(super) attribute: Attribute,
    pub(super) values: Vec<[f32; 4]>,
}

/// Replaces the vertices. New vertex n copies old vertex `origins[n]`, apart from the `streams`,
/// which add or replace attributes. The caller renumbers the indices.
pub(super) fn rebuild(
    model: &mut Model,
    origins: impl ExactSizeIterator<Item = u32> + Clone,
    streams: &[Stream],
) -> Result<()> {
    let replaced = |id| streams.iter().any(|stream| stream.attribute.id == id);
    let kept: Vec<_> = model.layout.attributes.iter().filter(|it| !replaced(it.id)).collect();
    let added = streams.iter().map(|stream| &stream.attribute);
    let layout =
        model.layout.with_attributes(kept.iter().copied().chain(added).cloned().collect())?;
    let span = |id| layout.attribute(id).map_or(0..0, Attribute::span);
    let copies: Vec<_> = kept.iter().map(|old| (old.span(), span(old.id))).collect();
    let fills: Vec<_> = streams.iter().map(|it| (&it.values, span(it.attribute.id))).collect();

    if origins.clone().ne(0..model.vertex_count() as u32) {
        reorder_side_tables(model, &origins.clone().gather()?)?;
    }
    model.vertices = Buffer::of_vertices(origins.len(), layout.stride, |bytes| {
        for (number, (new, origin)) in
            bytes.chunks_exact_mut(layout.stride).zip(origins).enumerate()
        {
            let old = model.vertex(origin);
            for (from, to) in &copies {
                new[to.clone()].copy_from_slice(&old[from.clone()]);
            }
            for (values, to) in &fills {
                new[to.clone()].copy_from_slice(&bytemuck::bytes_of(&values[number])[..to.len()]);
            }
        }
    })?;
    model.layout = layout;
    model.shortcode = None;
    Ok(())
}

/// Everything that is kept by vertex outside the vertex buffer.
fn reorder_side_tables(model: &mut Model, origins: &[u32]) -> Result<()> {
    if !model.morphs.is_empty() {
        model.morphs = Arc::new(model.morphs.reordered(origins)?);
    }
    let long = |(new, old)| Some((new, model.long_influences.get(old)?.clone()));
    model.long_influences = Arc::new((0..).zip(origins).filter_map(long).collect());
    let known = origins.iter().filter_map(|&old| model.file_vertices.get(old as usize));
    model.file_vertices = Arc::new(known.copied().gather()?);
    Ok(())
}

/// Makes positions, texture coordinates and the tangent space plain floats that can be edited in
/// place. A bitangent's sign moves to the tangent's w.
pub(super) fn unpack(model: &mut Model) -> Result<()> {
    let old = &model.layout;
    let has_sign = old.sign_place().is_some();
    let wanted = [
        (AttributeId::POSITION, 3),
        (AttributeId::TEXCOORD, 2),
        (AttributeId::NORMAL, 3),
        (AttributeId::TANGENT, if has_sign { 4 } else { 3 }),
        (AttributeId::BITANGENT, 3),
        (AttributeId::TEXCOORD1, 2),
    ];
    let wanted = wanted.into_iter().filter(|&(id, _)| match id {
        AttributeId::BITANGENT => old.bitangent_vector().is_some(),
        _ => old.provides(id),
    });
    let stored_so = |(id, components)| {
        let plain = Attribute::floats(id, components);
        old.attribute(id).is_some_and(|it| (it.kind, it.components) == (plain.kind, components))
    };
    if wanted.clone().all(stored_so) && !old.is_rescaled() && !old.octahedral {
        return Ok(());
    }

    let mut streams = Vec::new();
    for (id, components) in wanted {
        let (generated, error) =
            old.attribute(id).map_or((false, 0.0), |it| (it.generated, it.error));
        let attribute = Attribute { generated, error, ..Attribute::floats(id, components) };
        streams.push(Stream { attribute, values: model.decode(id)?.gather()? });
    }
    let count = model.vertex_count() as u32;
    model.layout.attributes.retain(|attribute| attribute.id != AttributeId::BITANGENT);
    rebuild(model, 0..count, &streams)?;
    model.layout = Layout {
        sign_pack: if has_sign { Pack::TangentW } else { Pack::None },
        sign_unknown: model.layout.sign_unknown,
        ..Layout::packed(model.layout.attributes.clone())?
    };
    Ok(())
}

/// Edits the floats of one attribute in every vertex, after [`unpack`].
pub(super) fn edit(model: &mut Model, id: AttributeId, change: impl Fn(&mut [f32])) -> Result<()> {
    let Some(span) = model.layout.attribute(id).map(Attribute::span) else { return Ok(()) };
    for vertex in model.vertices.bytes_mut()?.chunks_exact_mut(model.layout.stride) {
        change(bytemuck::cast_slice_mut(&mut vertex[span.clone()]));
    }
    model.shortcode = None;
    Ok(())
}

/// A copy of a model without its skeleton and skin, in which these attributes have these values.
pub(crate) fn freeze(model: &Model, posed: Vec<(AttributeId, Vec<[f32; 4]>)>) -> Result<Model> {
    let (skeleton, animations, skin, morphs, long_influences) = Default::default();
    let mut model = Model { skeleton, animations, skin, morphs, long_influences, ..model.clone() };
    unpack(&mut model)?;
    model
        .layout
        .attributes
        .retain(|it| !matches!(it.id, AttributeId::JOINTS | AttributeId::WEIGHTS));
    let stream =
        |(id, values)| Some(Stream { attribute: model.layout.attribute(id)?.clone(), values });
    let streams: Vec<_> = posed.into_iter().filter_map(stream).collect();
    let count = model.vertex_count() as u32;
    rebuild(&mut model, 0..count, &streams)?;
    if let Some((vertex, name)) = model.first_non_finite() {
        return Err(Error::too_large(format!(
            "the pose takes the {name} of vertex {vertex} beyond the range of a float"
        )));
    }
    model.measure();
    Ok(model)
}
