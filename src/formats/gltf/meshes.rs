//! Describes one primitive as a surface.

use super::data::Data;
use super::document::unless_broken;
use super::json::Whole;
use super::schema;
use super::sparse::Change;
use super::vertices::{Vertices, check_count};
use crate::assemble::{Corners, Moved, SceneBuilder, Stream, Surface};
use crate::base::error::{Error, Place, Result, quoted};
use crate::base::memory::{self, Gather, Temporary};
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::formats::mapping::Mapping;
use crate::formats::scenes;
use crate::model::{Attribute, AttributeId, Offset, Primitive};
use glam::Vec3;

/// Describes a primitive's corners and attributes. [`read_shapes`] adds its morph targets later, once
/// the surface has been repaired.
pub(super) fn describe<'d>(
    data: &'d Data,
    primitive: &'d schema::Primitive,
    vertices: &Vertices<'d>,
    mapping: Mapping,
    is_skinned: bool,
    scene: &mut SceneBuilder,
    job: &mut Job,
) -> Result<Surface<'d>> {
    if !vertices.is_compressed() {
        let positions = vertices.named("POSITION").map(|(_, accessor)| accessor);
        for accessor in positions.into_iter().chain(primitive.indices) {
            data.warn_if_empty(accessor, job);
        }
    }
    let (kind, mut corners) = match (vertices.compressed_triangles(), primitive.indices) {
        (Some(triangles), _) => (Primitive::Triangles, Corners::indexed(triangles)),
        (None, Some(indices)) => as_list(primitive.mode, Corners::indexed(data.indices(indices)?))?,
        (None, None) => as_list(primitive.mode, Corners::in_order(vertices.count()))?,
    };
    let total = corners.count();
    let extra = total % kind.corners();
    if extra > 0 {
        let cause =
            format!("{extra} of a mesh's {total} corners make no whole element, and are dropped");
        job.warn(WarningKind::Repaired, Place::Whole, cause);
        corners.truncate(total - extra);
    }

    let mut surface = Surface::new(kind, vertices.count(), corners);
    surface.add(AttributeId::POSITION, vertices.positions.clone());
    for (id, attribute, components) in [
        (AttributeId::NORMAL, vertices.named("NORMAL"), 3..=3),
        (AttributeId::TANGENT, vertices.named("TANGENT"), 3..=4),
        (AttributeId::TEXCOORD, vertices.numbered("TEXCOORD_", mapping.sets[0]), 2..=2),
        (AttributeId::TEXCOORD1, vertices.numbered("TEXCOORD_", mapping.sets[1]), 2..=2),
        (AttributeId::COLOR, vertices.numbered("COLOR_", 0), 3..=4),
    ] {
        // The specification has tangents ignored where there are no normals.
        if id == AttributeId::TANGENT && !surface.has(AttributeId::NORMAL) {
            continue;
        }
        if let Some(stream) = vertices.stream(attribute, components, job)? {
            surface.add(id, stream);
        }
    }
    surface.texcoord_transform = mapping.turn;
    if is_skinned {
        surface.influences = vertices.influences(job)?;
    }
    for (name, &accessor) in primitive.attributes.entries() {
        let set =
            |prefix| name.strip_prefix(prefix).and_then(|set: &str| set.parse::<usize>().ok());
        let is_read = matches!(name, "POSITION" | "NORMAL")
            || name == "TANGENT" && surface.has(AttributeId::NORMAL)
            || set("TEXCOORD_").is_some_and(|set| mapping.sets.contains(&set))
            || set("COLOR_") == Some(0);
        let skin_set = set("JOINTS_").or(set("WEIGHTS_"));
        if is_read || skin_set.is_some_and(|set| set < surface.influences.set_count()) {
            continue;
        }
        if name == "TANGENT" || skin_set.is_some() {
            let cause =
                format!("the attribute {name} is left out; its mesh lacks what goes with it");
            job.warn(WarningKind::SkippedGeometry, Place::Whole, cause);
        } else {
            // One mesh's colours may have alpha where another's have none.
            let least = if set(Attribute::COLOR_SETS).is_some() { 4 } else { 1 };
            let count =
                || Ok(vertices.whole_stream((name, accessor), 1)?.element().components.max(least));
            if let Some(id) = scenes::further_attribute(name, count, scene, job)
                && let Some(stream) = vertices.stream(Some((name, accessor)), 1..=4, job)?
            {
                surface.add(id, stream);
            }
        }
    }
    Ok(surface)
}

/// Reads each morph target, for the vertices that the surface has kept.
pub(super) fn read_shapes(
    data: &Data,
    primitive: &schema::Primitive,
    vertex_count: usize,
    surface: &mut Surface,
    job: &mut Job,
) -> Result<()> {
    for target in primitive.targets.as_deref().unwrap_or_default() {
        for (name, _) in
            target.entries().filter(|(name, _)| !matches!(*name, "POSITION" | "NORMAL"))
        {
            let cause = format!("what morph targets do to {} is left out", quoted(name));
            job.warn(WarningKind::SkippedAnimation, Place::Whole, cause);
        }
        let picks = surface.picks();
        let mut offsets = |name| -> Result<Temporary<Change>> {
            let Some(&accessor) = target.get(name) else { return Ok(Temporary::new()) };
            let read = data.values(accessor, 3).and_then(|values| {
                check_count(values.base.count(), accessor, vertex_count)?;
                values.non_zero(&picks)
            });
            let part = format_args!("what a morph target does to {name}");
            let mut offsets = unless_broken(read, part, job)?.unwrap_or_default();
            if offsets.iter().any(|offset| !offset.value.is_finite()) {
                offsets.retain(|offset| offset.value.is_finite());
                let cause = format!("offsets in accessors[{accessor}] are not finite and became 0");
                job.warn(WarningKind::Repaired, Place::Whole, cause);
            }
            Ok(offsets)
        };
        let shape = merged(&offsets("POSITION")?, &offsets("NORMAL")?)?;
        memory::push(&mut surface.shapes, shape)?;
    }
    Ok(())
}

/// Merges the offsets of positions and of normals into one shape. Both lists are in ascending order of
/// their vertices, and so is the result.
fn merged(mut positions: &[Change], mut normals: &[Change]) -> Result<Temporary<Moved>> {
    let mut shape = Temporary::from(memory::with_room(positions.len().max(normals.len()))?);
    while let Some(vertex) =
        positions.first().into_iter().chain(normals.first()).map(|next| next.place).min()
    {
        let take = |list: &mut &[Change]| match list.split_first() {
            Some((next, rest)) if next.place == vertex => {
                *list = rest;
                next.value.truncate()
            }
            _ => Vec3::ZERO,
        };
        let offset = Offset { position: take(&mut positions), normal: take(&mut normals) };
        memory::push(&mut shape, Moved { vertex: vertex as u32, offset })?;
    }
    Ok(shape)
}

/// Turns strips, fans and loops into plain lists of elements.
fn as_list<'d>(mode: Option<Whole>, corners: Corners<'d>) -> Result<(Primitive, Corners<'d>)> {
    let mode = mode.map_or(gl::TRIANGLES, |mode| mode.0.try_into().unwrap_or(u32::MAX));
    let mut all = match mode {
        gl::POINTS => return Ok((Primitive::Points, corners)),
        gl::LINES => return Ok((Primitive::Lines, corners)),
        gl::TRIANGLES => return Ok((Primitive::Triangles, corners)),
        gl::LINE_LOOP | gl::LINE_STRIP | gl::TRIANGLE_STRIP | gl::TRIANGLE_FAN => {
            corners.to_list()?
        }
        _ => return Err(Error::malformed("its mode is unknown")),
    };
    if mode == gl::LINE_LOOP && all.len() > 1 {
        let first = all[0];
        memory::push(&mut all, first)?;
    }
    let triangles = 0..all.len().saturating_sub(2);
    let (primitive, list) = match mode {
        gl::TRIANGLE_STRIP => {
            let corners = triangles.map(|at| [all[at], all[at + 1 + at % 2], all[at + 2 - at % 2]]);
            // A strip repeats a vertex to start anew.
            let is_proper = |[a, b, c]: &[u32; 3]| a != b && b != c && a != c;
            (Primitive::Triangles, corners.filter(is_proper).flatten().gather_temporary()?)
        }
        gl::TRIANGLE_FAN => (
            Primitive::Triangles,
            triangles.flat_map(|at| [all[at + 1], all[at + 2], all[0]]).gather_temporary()?,
        ),
        _ => (Primitive::Lines, all.windows(2).flatten().copied().gather_temporary()?),
    };
    Ok((primitive, Corners::indexed(Stream::owning_indices(list))))
}
