//! Puts the shapes of all parts into the model's one set of morphs.

use super::place::Part;
use super::placing::Turn;
use super::surface::Moved;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Temporary};
use crate::model::{AttributeId, MorphTarget, Morphs, Offset};
use glam::{Vec3, Vec4};

/// A morph target takes room in each run of this many vertices of which it moves any.
const RUN: usize = 64;

/// Runs of one part that the same shapes move.
struct Patch {
    part: usize,
    /// Places among the shapes of the part's surface.
    shapes: Temporary<u32>,
}

pub(super) fn assemble(
    parts: &[Part],
    first_vertices: &[usize],
    targets: Vec<MorphTarget>,
) -> Result<Morphs> {
    let (mut patches, mut spans) = (Temporary::<Patch>::new(), Temporary::new());
    for (number, part) in
        parts.iter().enumerate().filter(|(_, part)| !part.surface.shapes.is_empty())
    {
        let (first, count) = (first_vertices[number], part.surface.vertex_count());
        for (run, shapes) in shapes_by_run(part)?.drain(..).enumerate() {
            if shapes.is_empty() {
                continue;
            }
            if !patches.last().is_some_and(|last| last.part == number && *last.shapes == *shapes) {
                memory::push(&mut patches, Patch { part: number, shapes })?;
            }
            let vertices = first + run * RUN..first + count.min((run + 1) * RUN);
            memory::push(&mut spans, (vertices, patches.len() - 1))?;
        }
    }
    let weights_of = |patch: &Patch| {
        patch.shapes.iter().map(|&shape| parts[patch.part].first_target as u32 + shape).collect()
    };
    let weights: Vec<Vec<u32>> = patches.iter().map(weights_of).collect();
    let mut next = 0;
    let patch_of_vertex = spans.iter().flat_map(|(vertices, patch)| {
        let gap = vertices.start - std::mem::replace(&mut next, vertices.end);
        std::iter::repeat_n(None, gap).chain(std::iter::repeat_n(Some(*patch), vertices.len()))
    });

    let (mut reader, mut is_finite) = (None::<PatchReader>, true);
    let morphs = Morphs::new(targets.len(), &weights, patch_of_vertex, |patch, shape, vertex| {
        let Patch { part, shapes } = &patches[patch];
        let reader = match &mut reader {
            Some(reader) if reader.patch == (patch, shape) => reader,
            other => other.insert(PatchReader::new(&parts[*part], (patch, shape), shapes[shape])),
        };
        let offset = reader.offset(&parts[*part], vertex - first_vertices[*part]);
        is_finite &= offset.position.is_finite();
        offset
    })?;
    if !is_finite {
        return Err(Error::beyond_float_in_rig());
    }
    Ok(Morphs { targets, ..morphs })
}

/// For each run of a part's vertices, the shapes that move any of them.
fn shapes_by_run(part: &Part) -> Result<Temporary<Temporary<u32>>> {
    let mut runs = Temporary::new();
    memory::extend(
        &mut runs,
        (0..part.surface.vertex_count().div_ceil(RUN)).map(|_| Temporary::new()),
    )?;
    for (number, shape) in (0..).zip(part.surface.shapes.iter()) {
        for run in shape.chunk_by(|a, b| a.vertex as usize / RUN == b.vertex as usize / RUN) {
            memory::push(&mut runs[run[0].vertex as usize / RUN], number)?;
        }
    }
    Ok(runs)
}

/// Walks along one shape, whose vertices are asked for in ascending order.
struct PatchReader<'a> {
    /// The patch, and the shape's place in it.
    patch: (usize, usize),
    rest: &'a [Moved],
    turn: Option<Turn>,
}

impl<'a> PatchReader<'a> {
    fn new(part: &Part<'a>, patch: (usize, usize), shape: u32) -> Self {
        let turn = part.placing.as_ref().map(|placing| placing.turn());
        Self { patch, rest: &part.surface.shapes[shape as usize], turn }
    }

    fn offset(&mut self, part: &Part, vertex: usize) -> Offset {
        let is_behind = |moved: &Moved| (moved.vertex as usize) < vertex;
        if self.rest.first().is_some_and(is_behind) {
            self.rest = &self.rest[self.rest.partition_point(is_behind)..];
        }
        let Some((moved, rest)) =
            self.rest.split_first().filter(|(moved, _)| moved.vertex as usize == vertex)
        else {
            return Offset::default();
        };
        self.rest = rest;
        let Some(turn) = &self.turn else { return moved.offset };
        let normal = match part.surface.source(AttributeId::NORMAL) {
            Some(normals) if moved.offset.normal != Vec3::ZERO => {
                normals.get(vertex, &part.surface.picks())
            }
            _ => Vec4::ZERO,
        };
        turn.offset(moved.offset, normal.truncate())
    }
}
