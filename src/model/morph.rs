//! Vertex animation. Frames and morph targets are both shapes: offsets that a weight scales.

use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather, Temporary};
use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec3};
use std::ops::Range;

/// A shape that a pose blends in by a weight of its own.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MorphTarget {
    /// Its name, which may be empty or repeat.
    pub name: String,
    /// The object whose meshes it moves.
    pub object: String,
    /// Its weight where no clip drives it.
    pub weight: f32,
}

/// What a shape adds to one vertex at weight 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Offset {
    pub(crate) position: Vec3,
    pub(crate) normal: Vec3,
}

/// What one weight does to one patch. It has an offset for each vertex of the patch, in order.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) weight: u32,
    pub(crate) first_offset: u32,
    /// The farthest that it moves a vertex along an axis.
    pub(crate) reach: f32,
}

/// Consecutive vertices of one patch.
#[derive(Clone)]
pub(crate) struct Run {
    pub(crate) vertices: Range<usize>,
    pub(crate) patch: usize,
    /// The place of the run's first vertex among the vertices of the patch.
    pub(crate) slot: usize,
}

/// All shapes of a model, stored by patch: a set of vertices that the same shapes move. A vertex is
/// in one patch at most, and takes room only in the shapes of that patch.
#[derive(Clone, Default)]
pub(crate) struct Morphs {
    /// The morph targets, which own the first weights. The other weights belong to the frames of
    /// clips.
    pub(crate) targets: Vec<MorphTarget>,
    pub(crate) weight_count: usize,
    /// For each patch, its range in `shapes`.
    pub(crate) patches: Vec<Range<usize>>,
    pub(crate) shapes: Vec<Shape>,
    pub(crate) runs: Vec<Run>,
    pub(crate) offsets: Vec<Offset>,
}

impl Morphs {
    /// `patches` lists the weights that move each patch. `offset` is given a patch, a place in
    /// that list, and a vertex.
    pub(crate) fn new(
        weight_count: usize,
        patches: &[Vec<u32>],
        patch_of_vertex: impl Iterator<Item = Option<usize>>,
        mut offset: impl FnMut(usize, usize, usize) -> Offset,
    ) -> Result<Self> {
        let mut morphs = Self { weight_count, ..Self::default() };
        let mut members = (0..patches.len()).map(|_| Temporary::<u32>::new()).gather_temporary()?;
        for (vertex, patch) in patch_of_vertex.enumerate() {
            let Some(patch) = patch else { continue };
            match morphs.runs.last_mut() {
                Some(run) if run.patch == patch && run.vertices.end == vertex => {
                    run.vertices.end += 1;
                }
                _ => {
                    let slot = members[patch].len();
                    memory::push(
                        &mut morphs.runs,
                        Run { vertices: vertex..vertex + 1, patch, slot },
                    )?;
                }
            }
            memory::push(&mut members[patch], vertex as u32)?;
        }
        let total = patches
            .iter()
            .zip(&*members)
            .map(|(weights, vertices)| weights.len() * vertices.len())
            .sum();
        if total > u32::MAX as usize {
            return Err(Error::too_large(format!("{total} vertex keys are too many")));
        }
        memory::reserve(&mut morphs.offsets, total, 0)?;
        for (patch, (weights, members)) in patches.iter().zip(&*members).enumerate() {
            let first = morphs.shapes.len();
            for (shape, &weight) in weights.iter().enumerate() {
                let start = morphs.offsets.len();
                morphs
                    .offsets
                    .extend(members.iter().map(|&vertex| offset(patch, shape, vertex as usize)));
                let reach = reach(&morphs.offsets[start..]);
                memory::push(
                    &mut morphs.shapes,
                    Shape { weight, first_offset: start as u32, reach },
                )?;
            }
            morphs.patches.push(first..morphs.shapes.len());
        }
        Ok(morphs)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.offsets.iter().all(|offset| offset.position.is_finite() && offset.normal.is_finite())
    }

    pub(crate) fn shapes_of(&self, patch: usize) -> &[Shape] {
        &self.shapes[self.patches[patch].clone()]
    }

    pub(crate) fn offset(&self, shape: &Shape, slot: usize) -> Offset {
        self.offsets[shape.first_offset as usize + slot]
    }

    /// A vertex's patch, and its slot there.
    pub(crate) fn place(&self, vertex: usize) -> Option<(usize, usize)> {
        let run = self.runs.get(self.runs.partition_point(|run| run.vertices.end <= vertex))?;
        Some((run.patch, run.slot + vertex.checked_sub(run.vertices.start)?))
    }

    /// Each weight that moves a vertex, with the offset that it scales.
    pub(crate) fn offsets_of(&self, vertex: usize) -> impl Iterator<Item = (usize, Offset)> {
        self.place(vertex).into_iter().flat_map(move |(patch, slot)| {
            self.shapes_of(patch)
                .iter()
                .map(move |shape| (shape.weight as usize, self.offset(shape, slot)))
        })
    }

    pub(crate) fn rest_weight(&self, weight: usize) -> f32 {
        self.targets.get(weight).map_or(0.0, |target| target.weight)
    }

    pub(crate) fn weights_by_patch(&self) -> Vec<Vec<u32>> {
        let weights = |patch| self.shapes_of(patch).iter().map(|shape| shape.weight).collect();
        (0..self.patches.len()).map(weights).collect()
    }

    /// The same morphs for new vertices, where new vertex n is a copy of old vertex `origins[n]`.
    pub(crate) fn reordered(&self, origins: &[u32]) -> Result<Self> {
        let places = origins.iter().map(|&old| self.place(old as usize)).gather_temporary()?;
        let morphs = Self::new(
            self.weight_count,
            &self.weights_by_patch(),
            places.iter().map(|place| place.map(|(patch, _)| patch)),
            |patch, shape, vertex| {
                let slot = places[vertex].map_or(0, |(_, slot)| slot);
                self.offset(&self.shapes_of(patch)[shape], slot)
            },
        )?;
        Ok(Self { targets: self.targets.clone(), ..morphs })
    }

    /// Follows the vertices through a quarter turn and a uniform scale.
    pub(crate) fn turn(&mut self, rotation: Mat3, scale: f32) {
        for Offset { position, normal } in &mut self.offsets {
            (*position, *normal) = (rotation * *position * scale, rotation * *normal);
        }
        self.shapes.iter_mut().for_each(|shape| shape.reach *= scale);
    }
}

fn reach(offsets: &[Offset]) -> f32 {
    offsets.iter().fold(Vec3::ZERO, |most, offset| most.max(offset.position.abs())).max_element()
}
