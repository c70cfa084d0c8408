//! Rewrites a model's buffers where a context cannot take them as they are.

use super::capabilities::Capabilities;
use crate::assemble::{Picks, Source, interleave};
use crate::base::error::Result;
use crate::base::memory::{self, Gather};
use crate::model::{Attribute, Buffer, IndexWidth, Indices, Layout, Model, Primitive};

/// What one draw call covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DrawRange {
    /// The model's mesh that it is, or is part of.
    pub mesh: usize,
    /// What it is made of.
    pub primitive: Primitive,
    /// Its first index, or its first vertex if there are no indices.
    pub first: usize,
    /// The number of its indices or vertices.
    pub count: usize,
    /// The vertex that index 0 means. It is 0 unless the model was split.
    pub base_vertex: usize,
}

/// A model's geometry in a form that one context takes.
pub(super) struct Geometry {
    pub(super) layout: Layout,
    pub(super) vertices: Buffer,
    pub(super) indices: Option<Indices>,
    /// The ranges of all meshes, for one level of detail after another.
    pub(super) ranges: Vec<DrawRange>,
    /// For each mesh of each level: its first range. The number of all ranges follows.
    pub(super) range_starts: Vec<usize>,
    /// After a split: the model's vertex that each vertex copies.
    pub(super) origins: Option<Vec<u32>>,
}

impl Geometry {
    pub(super) fn new(model: &Model, can: &Capabilities) -> Result<Self> {
        let (mut ranges, mut first) = (Vec::new(), 0);
        for lod in model.lods() {
            for (mesh, [start, end]) in lod.mesh_starts.array_windows().enumerate() {
                let (primitive, count) = (model.meshes()[mesh].primitive, (end - start) as usize);
                memory::push(
                    &mut ranges,
                    DrawRange { mesh, primitive, first, count, base_vertex: 0 },
                )?;
                first += count;
            }
        }
        let mut geometry = Self {
            layout: model.layout().clone(),
            vertices: model.vertices().buffer.clone(),
            indices: model.geometry.indices().cloned(),
            range_starts: (0..=ranges.len()).gather()?,
            ranges,
            origins: None,
        };
        if model.index_width() == Some(IndexWidth::U32) && !can.wide_indices {
            geometry.narrow_indices(model)?;
        } else if let Some(stored) = model.index_width() {
            let width = width_without_restarts(stored, model.vertex_count(), can);
            if width != stored || !model.geometry.levels().is_empty() {
                let indices = model.geometry.indices_of_all_levels()?;
                geometry.indices = Some(Indices::new(indices, width)?);
            }
        }
        let lacking = |attribute: &Attribute| can.attribute_type(attribute.kind).is_none();
        if geometry.origins.is_some() || model.layout().attributes.iter().any(lacking) {
            geometry.copy_vertices(model, lacking)?;
        }
        Ok(geometry)
    }

    pub(super) fn vertex_count(&self, model: &Model) -> usize {
        self.origins.as_ref().map_or(model.vertex_count(), Vec::len)
    }

    /// The model's vertex behind each of ours.
    pub(super) fn each_origin(&self, model: &Model) -> impl Iterator<Item = u32> {
        (0..self.vertex_count(model))
            .map(|at| self.origins.as_ref().map_or(at as u32, |all| all[at]))
    }

    /// Cuts the model in parts that 16-bit indices reach. Vertices on a cut are in both parts.
    fn narrow_indices(&mut self, model: &Model) -> Result<()> {
        const PART: usize = 65_535;
        let mut indices = model.geometry.indices_of_all_levels()?;
        if model.vertex_count() > PART {
            let mut origins = Vec::new();
            // For each of the model's vertices, one more than the number of its latest copy, or 0.
            let mut copies: Vec<usize> = memory::zeroed(model.vertex_count())?;
            let mut base_vertex = 0;
            self.range_starts.truncate(1);
            for whole in std::mem::take(&mut self.ranges) {
                let (corners, end) = (whole.primitive.corners(), whole.first + whole.count);
                let mut first = whole.first;
                for at in (whole.first..end).step_by(corners) {
                    if origins.len() + corners > base_vertex + PART {
                        let part = DrawRange { first, count: at - first, base_vertex, ..whole };
                        self.ranges.extend((at > first).then_some(part));
                        (first, base_vertex) = (at, origins.len());
                    }
                    for index in &mut indices[at..at + corners] {
                        let copy = &mut copies[*index as usize];
                        if *copy <= base_vertex {
                            memory::push(&mut origins, *index)?;
                            *copy = origins.len();
                        }
                        *index = (*copy - 1 - base_vertex) as u32;
                    }
                }
                self.ranges.push(DrawRange { first, count: end - first, base_vertex, ..whole });
                self.range_starts.push(self.ranges.len());
            }
            self.origins = Some(origins);
        }
        self.indices = Some(Indices::new(indices, IndexWidth::U16)?);
        Ok(())
    }

    /// Attributes that the context lacks become floats with the values that GL would have read.
    fn copy_vertices(&mut self, model: &Model, lacking: impl Fn(&Attribute) -> bool) -> Result<()> {
        let widened = model.layout().attributes.iter().map(|old| {
            if lacking(old) {
                Attribute { name: old.name.clone(), ..Attribute::floats(old.id, old.components) }
            } else {
                old.clone()
            }
        });
        let layout = model.layout().with_attributes(widened.collect())?;
        let picks =
            self.origins.as_deref().map_or(Picks::Range(0..model.vertex_count()), Picks::List);
        self.vertices = interleave(&layout, &picks, |attribute| {
            Source::stored(model.vertices(), attribute.id)
        })?;
        self.layout = layout;
        Ok(())
    }
}

/// A chosen index width may use its highest value, at which some contexts would leave a hole.
fn width_without_restarts(
    stored: IndexWidth,
    vertex_count: usize,
    can: &Capabilities,
) -> IndexWidth {
    if can.always_restarts && vertex_count as u64 >= stored.reach() {
        IndexWidth::usual_for(vertex_count)
    } else {
        stored
    }
}
