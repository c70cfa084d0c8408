//! A surface: vertices and their corners, in their own space, as a reader describes them.

use super::convert::{Block, NO_VALUES, Source, blocks};
use super::corners::{Corners, Marks};
use super::influences::{Influences, JointReach};
use super::stream::{ArrayType, Picks, Stream};
use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use crate::model::{AttributeId, Offset, Primitive};
use glam::{Affine2, Vec3, Vec4};
use std::ops::Range;

/// With more gaps than this among its vertices, a surface's indices are renumbered in a copy.
const MOST_GAPS: usize = 4;

/// The source's vertex behind each of the surface's.
pub(super) enum Selection {
    Range(Range<usize>),
    List(Temporary<u32>),
}

/// A vertex that a morph target moves.
#[derive(Clone, Copy)]
pub(crate) struct Moved {
    pub(crate) vertex: u32,
    pub(crate) offset: Offset,
}

pub(crate) struct Column<'a> {
    pub(crate) id: AttributeId,
    pub(crate) source: Source<'a>,
}

pub(crate) struct Surface<'a> {
    pub(crate) primitive: Primitive,
    pub(crate) corners: Corners<'a>,
    /// The fronts of its triangles are clockwise.
    pub(crate) is_clockwise: bool,
    pub(crate) columns: Vec<Column<'a>>,
    pub(crate) influences: Influences<'a>,
    /// For each morph target, the vertices that it moves, in ascending order.
    pub(crate) shapes: Temporary<Temporary<Moved>>,
    /// What is done to the first set of texture coordinates.
    pub(crate) texcoord_transform: Option<Affine2>,
    pub(super) selection: Selection,
}

impl<'a> Surface<'a> {
    /// Every stream that is added must have `vertex_count` elements.
    pub(crate) fn new(primitive: Primitive, vertex_count: usize, corners: Corners<'a>) -> Self {
        Self {
            primitive,
            corners,
            is_clockwise: false,
            columns: Vec::new(),
            influences: Influences::None,
            shapes: Temporary::new(),
            texcoord_transform: None,
            selection: Selection::Range(0..vertex_count),
        }
    }

    pub(crate) fn add(&mut self, id: AttributeId, stream: Stream<'a>) {
        self.set(id, Source::Picked(stream));
    }

    pub(crate) fn set(&mut self, id: AttributeId, source: Source<'a>) {
        self.columns.retain(|column| column.id != id);
        self.columns.push(Column { id, source });
    }

    pub(crate) fn source(&self, id: AttributeId) -> Option<&Source<'a>> {
        self.columns.iter().find(|column| column.id == id).map(|column| &column.source)
    }

    pub(crate) fn has(&self, id: AttributeId) -> bool {
        self.source(id).is_some()
    }

    pub(crate) fn picks(&self) -> Picks<'_> {
        match &self.selection {
            Selection::Range(range) => Picks::Range(range.clone()),
            Selection::List(list) => Picks::List(list),
        }
    }

    pub(crate) fn vertex_count(&self) -> usize {
        self.picks().len()
    }

    /// Calls `take` with each block of vertices and their values.
    pub(crate) fn each_block(&self, source: &Source, mut take: impl FnMut(&Block, &[Vec4])) {
        let (mut room, picks) = (NO_VALUES, self.picks());
        for block in blocks(&picks, 0..picks.len()) {
            take(&block, source.read(&block, &mut room));
        }
    }

    /// A copy of an attribute, for the rare steps that need any vertex at any time.
    pub(super) fn values<T>(
        &self,
        id: AttributeId,
        convert: impl Fn(Vec4) -> T,
    ) -> Result<Temporary<T>> {
        let mut all = Temporary::from(memory::with_room(self.vertex_count())?);
        let source = self.source(id).unwrap_or(&Source::Constant(Vec4::ZERO));
        self.each_block(source, |_, values| all.extend(values.iter().copied().map(&convert)));
        Ok(all)
    }

    pub(super) fn vectors(&self, id: AttributeId) -> Result<Temporary<Vec3>> {
        self.values(id, Vec4::truncate)
    }

    /// The first vertex whose value is not finite.
    pub(crate) fn first_non_finite(&self, source: &Source) -> Option<usize> {
        if let Source::Picked(stream) = source
            && is_surely_finite(stream, &self.picks())
        {
            return None;
        }
        self.first_where(source, |value| !value.is_finite())
    }

    /// The first vertex whose value passes a test.
    pub(crate) fn first_where(
        &self,
        source: &Source,
        test: impl Fn(Vec4) -> bool,
    ) -> Option<usize> {
        let mut found = None;
        self.each_block(source, |block, values| {
            // The fold does not stop early, so the usual case of finding nothing takes no branches.
            if found.is_none() && values.iter().fold(false, |any, &value| any | test(value)) {
                found =
                    values.iter().position(|&value| test(value)).map(|at| block.range.start + at);
            }
        });
        found
    }

    pub(crate) fn joint_reach(&self) -> JointReach {
        self.influences.reach(&self.picks())
    }

    /// Checks the indices, and drops the vertices that none uses: surfaces may share one list of
    /// vertices. It must come before any shape or any column of final values is added.
    pub(crate) fn drop_unused_vertices(&mut self, marks: &mut Marks) -> Result<()> {
        let picks = self.picks();
        let count = picks.len();
        if self.corners.indices.is_none() {
            self.keep_range(0..self.corners.count);
            return Ok(());
        }
        let span = marks.mark(&self.corners, count)?;
        let runs = marks.take(&self.corners, span.clone())?;
        let skips_gaps = runs.len() <= MOST_GAPS;
        if skips_gaps {
            // From the top down, so that no gap moves the ones that are still to come.
            for (at, run) in runs.iter().enumerate().rev() {
                let gap_start = if at == 0 { 0 } else { runs[at - 1].end };
                if gap_start < run.start {
                    self.corners.gaps.push(gap_start..run.start);
                }
            }
        }
        if runs.len() <= 1 {
            self.keep_range(span);
            return Ok(());
        }
        let mut used = Temporary::from(memory::with_room(runs.iter().map(|run| run.len()).sum())?);
        runs.iter().for_each(|run| used.extend(run.clone()));
        if !skips_gaps {
            self.corners =
                Corners::indexed(Stream::owning_indices(marks.renumber(&self.corners, &used)?));
        }
        self.keep_vertices(used);
        Ok(())
    }

    fn keep_range(&mut self, range: Range<usize>) {
        match &mut self.selection {
            Selection::Range(old) => *old = old.start + range.start..old.start + range.end,
            Selection::List(list) => {
                list.truncate(range.end);
                list.drain(..range.start);
            }
        }
    }

    /// Renumbers the vertices: new vertex n is old vertex `kept[n]`. The caller must update the
    /// corners and the shapes.
    pub(super) fn keep_vertices(&mut self, mut kept: Temporary<u32>) {
        match &self.selection {
            Selection::Range(old) => kept.iter_mut().for_each(|vertex| *vertex += old.start as u32),
            Selection::List(old) => {
                kept.iter_mut().for_each(|vertex| *vertex = old[*vertex as usize])
            }
        }
        self.selection = Selection::List(kept);
    }
}

/// Whether a stream is finite by its type, or by a quick look at all its bytes.
fn is_surely_finite(stream: &Stream, picks: &Picks) -> bool {
    const EXPONENT: u32 = 0x7F80_0000;
    match (stream.element().kind, picks.close_span()) {
        (kind, _) if !kind.is_float() || picks.len() == 0 => true,
        _ if stream.is_constant() => stream.get(0).is_finite(),
        (ArrayType::F32, Some(span)) => {
            stream.packed_bytes(span).is_some_and(|bytes| {
                // The fold does not stop early, which lets it run at the speed of memory.
                let floats = bytes.as_chunks().0.iter().map(|&float| u32::from_ne_bytes(float));
                !floats.fold(false, |any, bits| any | (bits & EXPONENT == EXPONENT))
            })
        }
        _ => false,
    }
}
