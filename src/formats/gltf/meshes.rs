//! Describes one primitive as a surface.

use super::data::{Data, not_finite};
use super::json::Whole;
use super::materials::Mapping;
use super::schema::{self, Attributes};
use super::sparse::Change;
use crate::assemble::{Corners, InfluenceSet, Influences, Moved, SceneBuilder, Stream, Surface};
use crate::base::error::{Error, Place, Result, quoted};
use crate::base::memory::{self, Gather, Temporary};
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::formats::scenes;
use crate::model::{Attribute, AttributeId, Offset, Primitive};
use glam::Vec3;
use std::ops::RangeInclusive;

/// The accessors of one primitive, which all have an element for each vertex.
struct Vertices<'d> {
    data: &'d Data<'d>,
    attributes: &'d Attributes<'d>,
    count: usize,
}

fn check_count(found: usize, accessor: Whole, vertices: usize) -> Result<()> {
    if found == vertices {
        return Ok(());
    }
    Err(Error::malformed(format!(
        "accessors[{accessor}] has {found} elements for {vertices} vertices"
    )))
}

impl<'d> Vertices<'d> {
    fn stream(
        &self,
        accessor: Option<&Whole>,
        components: RangeInclusive<usize>,
    ) -> Result<Option<Stream<'d>>> {
        let Some(&accessor) = accessor else { return Ok(None) };
        let stream = self.data.stream(accessor, components)?;
        check_count(stream.count(), accessor, self.count).map(|()| Some(stream))
    }

    fn custom_stream(&self, accessor: Whole) -> Result<Stream<'d>> {
        let stream = self.data.custom_stream(accessor)?;
        check_count(stream.count(), accessor, self.count).map(|()| stream)
    }

    /// The accessor of an attribute with a number, such as `TEXCOORD_1`.
    fn numbered(&self, prefix: &str, set: usize) -> Option<&'d Whole> {
        let is_wanted =
            |name: &str| name.strip_prefix(prefix).is_some_and(|own| own.parse() == Ok(set));
        self.attributes
            .entries()
            .rev()
            .find(|(name, _)| is_wanted(name))
            .map(|(_, accessor)| accessor)
    }

    fn influences(&self) -> Result<Influences<'d>> {
        let mut sets = Vec::new();
        loop {
            let joints = self.stream(self.numbered("JOINTS_", sets.len()), 4..=4)?;
            let weights = self.stream(self.numbered("WEIGHTS_", sets.len()), 4..=4)?;
            match joints.zip(weights) {
                Some((joints, weights)) => sets.push(InfluenceSet { joints, weights }),
                None if sets.is_empty() => return Ok(Influences::None),
                None => return Ok(Influences::Sets(sets)),
            }
        }
    }
}

/// `None` if the primitive has no positions. Its shapes are read once it has been repaired.
pub(super) fn describe<'d>(
    data: &'d Data,
    primitive: &'d schema::Primitive,
    mapping: Mapping,
    is_skinned: bool,
    scene: &mut SceneBuilder,
    job: &mut Job,
) -> Result<Option<Surface<'d>>> {
    let attributes = &primitive.attributes;
    let Some(&positions) = attributes.get("POSITION") else { return Ok(None) };
    let positions = data.stream(positions, 3..=3)?;
    let vertices = Vertices { data, attributes, count: positions.count() };
    let corners = match primitive.indices {
        Some(indices) => Corners::indexed(data.indices(indices)?),
        None => Corners::in_order(vertices.count),
    };
    let (kind, mut corners) = as_list(primitive.mode, corners)?;
    if let extra @ 1.. = corners.count() % kind.corners() {
        let total = corners.count();
        let cause =
            format!("{extra} of a mesh's {total} corners make no whole element, and are dropped");
        job.warn(WarningKind::Repaired, Place::Whole, cause);
        corners.truncate(total - extra);
    }

    let mut surface = Surface::new(kind, vertices.count, corners);
    surface.add(AttributeId::POSITION, positions);
    let normals = attributes.get("NORMAL");
    for (id, accessor, components) in [
        (AttributeId::NORMAL, normals, 3..=3),
        // The specification has tangents ignored where there are no normals.
        (AttributeId::TANGENT, normals.and(attributes.get("TANGENT")), 4..=4),
        (AttributeId::TEXCOORD, vertices.numbered("TEXCOORD_", mapping.sets[0]), 2..=2),
        (AttributeId::TEXCOORD1, vertices.numbered("TEXCOORD_", mapping.sets[1]), 2..=2),
        (AttributeId::COLOR, vertices.numbered("COLOR_", 0), 3..=4),
    ] {
        if let Some(stream) = vertices.stream(accessor, components)? {
            surface.add(id, stream);
        }
    }
    surface.texcoord_transform = mapping.turn;
    if is_skinned {
        surface.influences = vertices.influences()?;
    }
    for (name, accessor) in attributes.entries() {
        let set =
            |prefix| name.strip_prefix(prefix).and_then(|set: &str| set.parse::<usize>().ok());
        let is_read = matches!(name, "POSITION" | "NORMAL")
            || name == "TANGENT" && normals.is_some()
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
            let count = || Ok(vertices.custom_stream(*accessor)?.element().components.max(least));
            if let Some(id) = scenes::further_attribute(name, count, scene, job) {
                surface.add(id, vertices.custom_stream(*accessor)?);
            }
        }
    }
    Ok(Some(surface))
}

/// Reads each morph target, for the vertices that the surface has kept.
pub(super) fn read_shapes(
    data: &Data,
    primitive: &schema::Primitive,
    surface: &mut Surface,
    job: &mut Job,
) -> Result<()> {
    let (Some(targets), Some(positions)) =
        (&primitive.targets, primitive.attributes.get("POSITION"))
    else {
        return Ok(());
    };
    let vertex_count = data.root.accessors[positions.0].count.0;
    for target in targets.iter() {
        for (name, _) in
            target.entries().filter(|(name, _)| !matches!(*name, "POSITION" | "NORMAL"))
        {
            let cause = format!("what morph targets do to {} is left out", quoted(name));
            job.warn(WarningKind::SkippedAnimation, Place::Whole, cause);
        }
        let picks = surface.picks();
        let offsets = |name| -> Result<Temporary<Change>> {
            let Some(&accessor) = target.get(name) else { return Ok(Temporary::new()) };
            let values = data.values(accessor, 3)?;
            check_count(values.base.count(), accessor, vertex_count)?;
            let offsets = values.non_zero(&picks)?;
            match offsets.iter().find(|offset| !offset.value.is_finite()) {
                Some(broken) => Err(not_finite(picks.get(broken.place), accessor)),
                None => Ok(offsets),
            }
        };
        let shape = merged(&offsets("POSITION")?, &offsets("NORMAL")?)?;
        memory::push(&mut surface.shapes, shape)?;
    }
    Ok(())
}

/// Both lists are in ascending order of their vertices, and so is the result.
fn merged(mut positions: &[Change], mut normals: &[Change]) -> Result<Temporary<Moved>> {
    let mut shape = Temporary::from(memory::with_room(positions.len().max(normals.len()))?);
    while let Some(vertex) =
        positions.first().into_iter().chain(normals.first()).map(|next| next.place).min()
    {
        let take = |list: &mut &[Change]| {
            let own = list.first().filter(|next| next.place == vertex).copied();
            *list = &list[usize::from(own.is_some())..];
            own.map_or(Vec3::ZERO, |own| own.value.truncate())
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
