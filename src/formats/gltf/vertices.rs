//! The attributes of one primitive. Only its positions must be sound.

use super::data::Data;
use super::document::unless_broken;
use super::draco;
use super::json::Whole;
use super::schema::{Attributes, Primitive};
use crate::assemble::{InfluenceSet, Influences, Stream};
use crate::base::error::{Error, Place, Result};
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use std::ops::RangeInclusive;

/// An attribute's name, and its accessor.
pub(super) type Named<'d> = (&'d str, Whole);

pub(super) struct Vertices<'d> {
    data: &'d Data<'d>,
    attributes: &'d Attributes<'d>,
    compressed: Option<draco::Parts<'d>>,
    pub(super) positions: Stream<'d>,
}

pub(super) fn check_count(found: usize, accessor: Whole, vertices: usize) -> Result<()> {
    if found >= vertices {
        return Ok(());
    }
    Err(Error::malformed(format!(
        "accessors[{accessor}] has {found} elements for {vertices} vertices"
    )))
}

fn decoded<'p>(parts: &'p Option<draco::Parts>, name: &str) -> Result<Option<&'p Stream<'static>>> {
    parts.as_ref().map_or(Ok(None), |parts| parts.attribute(name))
}

impl<'d> Vertices<'d> {
    /// `None` if there are no positions.
    pub(super) fn new(data: &'d Data, primitive: &'d Primitive) -> Result<Option<Self>> {
        let attributes = &primitive.attributes;
        let Some(&positions) = attributes.get("POSITION") else { return Ok(None) };
        let compressed = data.draco.of(data.root, primitive)?;
        let positions = data.stream(positions, 3..=3, decoded(&compressed, "POSITION")?)?;
        Ok(Some(Self { data, attributes, compressed, positions }))
    }

    /// The corners of a list of triangles, if those are compressed together with the vertices.
    pub(super) fn compressed_triangles(&self) -> Option<Stream<'d>> {
        self.compressed.as_ref()?.indices()
    }

    pub(super) fn is_compressed(&self) -> bool {
        self.compressed.is_some()
    }

    pub(super) fn count(&self) -> usize {
        self.positions.count()
    }

    pub(super) fn named(&self, name: &'d str) -> Option<Named<'d>> {
        self.attributes.get(name).map(|&accessor| (name, accessor))
    }

    /// An attribute with a number, such as `TEXCOORD_1`.
    pub(super) fn numbered(&self, prefix: &str, set: usize) -> Option<Named<'d>> {
        let is_wanted =
            |name: &str| name.strip_prefix(prefix).is_some_and(|digits| digits.parse() == Ok(set));
        let found = self.attributes.entries().rev().find(|(name, _)| is_wanted(name));
        found.map(|(name, &accessor)| (name, accessor))
    }

    /// An attribute with at least `least` components, and an element for each vertex or more.
    pub(super) fn whole_stream(&self, (name, accessor): Named, least: usize) -> Result<Stream<'d>> {
        let stream = self.data.stream(accessor, least..=4, decoded(&self.compressed, name)?)?;
        check_count(stream.count(), accessor, self.count())?;
        Ok(stream)
    }

    /// An attribute that is cut to what is of use, or `None` if it is missing or broken.
    pub(super) fn stream(
        &self,
        attribute: Option<Named>,
        components: RangeInclusive<usize>,
        job: &mut Job,
    ) -> Result<Option<Stream<'d>>> {
        let Some(attribute @ (name, accessor)) = attribute else { return Ok(None) };
        let read = self.whole_stream(attribute, *components.start());
        let Some(stream) = unless_broken(read, format_args!("the attribute {name}"), job)? else {
            return Ok(None);
        };
        for (what, found, used) in [
            ("elements", stream.count(), self.count()),
            ("components", stream.element().components, *components.end()),
        ] {
            if found > used {
                let cause = format!(
                    "of the {found} {what} in accessors[{accessor}], the attribute {name} uses {used}"
                );
                job.warn(WarningKind::Repaired, Place::Whole, cause);
            }
        }
        Ok(Some(stream.cut_to(self.count(), *components.end())))
    }

    pub(super) fn influences(&self, job: &mut Job) -> Result<Influences<'d>> {
        let mut sets = Vec::new();
        loop {
            let mut read = |prefix| self.stream(self.numbered(prefix, sets.len()), 1..=4, job);
            match read("JOINTS_")?.zip(read("WEIGHTS_")?) {
                Some((joints, weights)) => sets.push(InfluenceSet {
                    joints: joints.padded_with_zeros(),
                    weights: weights.padded_with_zeros(),
                }),
                None if sets.is_empty() => return Ok(Influences::None),
                None => return Ok(Influences::Sets(sets)),
            }
        }
    }
}
