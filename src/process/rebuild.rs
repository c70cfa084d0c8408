//! Rewrites a model's vertices with other attributes or in another order.

use crate::assemble::{Element, Picks, Source, Stream, interleave};
use crate::base::error::{Error, Result};
use crate::base::memory::{Gather, Temporary};
use crate::model::{Attribute, AttributeId, Layout, Model, Pack, Rig, Vertices};
use std::sync::Arc;

/// An attribute to add or replace, with floats for each vertex of the rebuilt model.
pub(super) struct Replacement {
    attribute: Attribute,
    values: Stream<'static>,
}

impl Replacement {
    /// Each value starts with the attribute's floats.
    pub(super) fn new<T: bytemuck::Pod + Send + Sync>(
        attribute: Attribute,
        values: Temporary<T>,
    ) -> Self {
        Self {
            values: Stream::owning(values, Element::floats(attribute.components.into())),
            attribute,
        }
    }
}

/// Replaces the vertices by the picked ones, apart from `replacements`. The caller renumbers the
/// indices.
pub(super) fn rebuild(model: &mut Model, picks: Picks, replacements: &[Replacement]) -> Result<()> {
    let old = model.vertices();
    let replacement = |id| replacements.iter().find(|new| new.attribute.id == id);
    let kept = old.layout.attributes.iter().filter(|attribute| replacement(attribute.id).is_none());
    let added = replacements.iter().map(|new| &new.attribute);
    let layout = old.layout.with_attributes(kept.chain(added).cloned().collect())?;
    let buffer = interleave(&layout, &picks, |attribute| match replacement(attribute.id) {
        Some(new) => Source::Final(new.values.clone()),
        None => Source::stored(old, attribute.id),
    })?;
    let mut new = Vertices { layout, buffer, ..old.clone() };
    if let Picks::List(origins) = picks {
        reorder_side_tables(&mut new, origins)?;
    }
    *model.geometry.vertices_mut() = new;
    Ok(())
}

/// Reorders everything that is kept by vertex outside the vertex buffer.
fn reorder_side_tables(vertices: &mut Vertices, origins: &[u32]) -> Result<()> {
    if !vertices.morphs.is_empty() {
        vertices.morphs = Arc::new(vertices.morphs.reordered(origins)?);
    }
    let long = |(new, old)| Some((new, vertices.long_influences.get(old)?.clone()));
    vertices.long_influences = Arc::new((0..).zip(origins).filter_map(long).collect());
    let known = origins.iter().filter_map(|&old| vertices.file_vertices.get(old as usize));
    vertices.file_vertices = Arc::new(known.copied().gather()?);
    Ok(())
}

/// Makes positions, texture coordinates and the tangent space plain floats that can be edited in
/// place. A bitangent's sign moves to the tangent's w.
pub(super) fn unpack(model: &mut Model) -> Result<()> {
    let (vertices, old) = (model.vertices(), model.layout());
    let has_sign = old.sign_place().is_some();
    let plain = [
        (AttributeId::POSITION, 3),
        (AttributeId::TEXCOORD, 2),
        (AttributeId::NORMAL, 3),
        (AttributeId::TANGENT, if has_sign { 4 } else { 3 }),
        (AttributeId::BITANGENT, 3),
        (AttributeId::TEXCOORD1, 2),
    ];
    let is_plain = |id| plain.iter().any(|&(plain_id, _)| plain_id == id);
    let mut attributes: Vec<_> =
        old.attributes.iter().filter(|other| !is_plain(other.id)).cloned().collect();
    let mut is_packed = old.is_rescaled() || old.octahedral;
    for (id, components) in plain {
        let exists = if id == AttributeId::BITANGENT {
            old.bitangent_vector().is_some()
        } else {
            old.provides(id)
        };
        if exists {
            let (stored, floats) = (old.attribute(id), Attribute::floats(id, components));
            is_packed |= stored.is_none_or(|stored| Element::of(stored) != Element::of(&floats));
            let (generated, error) =
                stored.map_or((false, 0.0), |stored| (stored.generated, stored.error));
            attributes.push(Attribute { generated, error, ..floats });
        }
    }
    if !is_packed {
        return Ok(());
    }
    let layout = Layout {
        sign_pack: if has_sign { Pack::TangentW } else { Pack::None },
        sign_unknown: old.sign_unknown,
        ..Layout::packed(attributes)?
    };
    let buffer =
        interleave(&layout, &Picks::Range(0..vertices.count()), |&Attribute { id, .. }| {
            if is_plain(id) { Source::Decoded(vertices, id) } else { Source::stored(vertices, id) }
        })?;
    let vertices = model.geometry.vertices_mut();
    (vertices.layout, vertices.buffer) = (layout, buffer);
    Ok(())
}

/// Edits the floats of one attribute in each vertex in turn, after [`unpack`].
pub(super) fn edit(
    model: &mut Model,
    id: AttributeId,
    mut change: impl FnMut(&mut [f32]),
) -> Result<()> {
    let Some(span) = model.layout().attribute(id).map(Attribute::span) else { return Ok(()) };
    let Vertices { layout, buffer, .. } = model.geometry.vertices_mut();
    for vertex in buffer.bytes_mut()?.chunks_exact_mut(layout.stride) {
        change(bytemuck::cast_slice_mut(&mut vertex[span.clone()]));
    }
    Ok(())
}

/// A copy of a model without its rig, skin and morphs, whose attributes have the `posed` values.
pub(crate) fn freeze(model: &Model, posed: Vec<(AttributeId, Vec<[f32; 4]>)>) -> Result<Model> {
    let mut model = Model { rig: Rig::default(), ..model.try_clone()? };
    unpack(&mut model)?;
    let vertices = model.geometry.vertices_mut();
    (vertices.morphs, vertices.long_influences) = Default::default();
    vertices
        .layout
        .attributes
        .retain(|attribute| !matches!(attribute.id, AttributeId::JOINTS | AttributeId::WEIGHTS));
    let mut replacements = Vec::new();
    for (id, values) in posed {
        if let Some(attribute) = model.layout().attribute(id) {
            replacements.push(Replacement::new(attribute.clone(), values.into()));
        }
    }
    let all = Picks::Range(0..model.vertex_count());
    rebuild(&mut model, all, &replacements)?;
    if let Some((vertex, name)) = model.first_non_finite() {
        return Err(Error::too_large(format!(
            "the pose takes the {name} of vertex {vertex} beyond the range of a float"
        )));
    }
    model.geometry.measure()?;
    Ok(model)
}
