//! The corners of a surface, and which vertices they use.

use super::stream::Stream;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather, Temporary};
use std::ops::Range;

/// The indices that are read at a time: a whole number of triangles and of lines.
pub(super) const BLOCK_CORNERS: usize = 768;

/// With more vertices than this for each corner, going through the corners is faster than searching
/// the marks of the vertices.
const MOST_VERTICES_PER_CORNER: usize = 16;

/// The vertex of each corner.
pub(crate) struct Corners<'a> {
    /// Without indices, the vertices are used in order.
    pub(super) indices: Option<Stream<'a>>,
    pub(super) count: usize,
    /// The ranges of vertices that were dropped, in the order of dropping. The length of each is
    /// subtracted from the indices above it.
    pub(super) gaps: Vec<Range<u32>>,
}

impl<'a> Corners<'a> {
    pub(crate) fn in_order(count: usize) -> Self {
        Self { indices: None, count, gaps: Vec::new() }
    }

    pub(crate) fn indexed(indices: Stream<'a>) -> Self {
        Self { count: indices.count(), indices: Some(indices), gaps: Vec::new() }
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    pub(crate) fn truncate(&mut self, count: usize) {
        self.count = self.count.min(count);
    }

    /// Calls `take` with each block of a range of corners, and the number of the block's first.
    pub(super) fn each_block(&self, range: Range<usize>, mut take: impl FnMut(usize, &mut [u32])) {
        let mut room = [0; BLOCK_CORNERS];
        for first in range.clone().step_by(BLOCK_CORNERS) {
            let block = &mut room[..BLOCK_CORNERS.min(range.end - first)];
            match &self.indices {
                Some(indices) => indices.read_indices(first, block),
                None => block.iter_mut().zip(first as u32..).for_each(|(index, own)| *index = own),
            }
            for &Range { start, end } in &self.gaps {
                for index in block.iter_mut() {
                    *index -= if *index >= end { end - start } else { 0 };
                }
            }
            take(first, block);
        }
    }

    pub(crate) fn to_list(&self) -> Result<Temporary<u32>> {
        let mut list = Temporary::from(memory::with_room(self.count)?);
        self.each_block(0..self.count, |_, block| list.extend_from_slice(block));
        Ok(list)
    }

    /// The first corner whose vertex does not exist, and that vertex.
    pub(crate) fn first_out_of_range(&self, vertex_count: usize) -> Option<(usize, u32)> {
        let mut found = None;
        self.each_block(0..self.count, |first, block| {
            if found.is_none()
                && block.iter().fold(0, |most, &index| index.max(most)) as usize >= vertex_count
            {
                found = (first..)
                    .zip(block.iter().copied())
                    .find(|&(_, index)| index as usize >= vertex_count);
            }
        });
        found
    }
}

/// Scratch space for finding the vertices that corners use. Many surfaces may share one long list
/// of vertices, so the space is kept from one surface to the next, and each pays only for its own
/// corners.
#[derive(Default)]
pub(crate) struct Marks {
    /// For each vertex, 1 if a corner uses it. All are 0 between surfaces.
    is_used: Temporary<u8>,
    new_numbers: Temporary<u32>,
}

/// Makes a list at least `len` long. Its values are lost if it has to grow.
fn ensure_length<T: bytemuck::Zeroable>(list: &mut Temporary<T>, len: usize) -> Result<()> {
    if list.len() < len {
        *list = Temporary::new();
        *list = memory::zeroed(len)?.into();
    }
    Ok(())
}

/// Marks the vertex of each index. Stops at the first index that is out of range, and returns it.
fn mark_each(indices: &[u32], is_used: &mut [u8]) -> Option<u32> {
    for &index in indices {
        match is_used.get_mut(index as usize) {
            Some(mark) => *mark = 1,
            None => return Some(index),
        }
    }
    None
}

impl Marks {
    /// Checks the indices and marks their vertices. Returns the span from the first to the last.
    pub(super) fn mark(&mut self, corners: &Corners, vertex_count: usize) -> Result<Range<usize>> {
        ensure_length(&mut self.is_used, vertex_count)?;
        let is_used = &mut self.is_used[..vertex_count];
        // Where the corners are many, a search of the marks finds the span faster than they do.
        let is_dense = vertex_count <= MOST_VERTICES_PER_CORNER * corners.count;
        let (mut least, mut most, mut stray) = (u32::MAX, 0, None);
        corners.each_block(0..corners.count, |_, block| {
            stray = stray.or(mark_each(block, is_used));
            if !is_dense {
                for &index in &*block {
                    (least, most) = (least.min(index), most.max(index));
                }
            }
        });
        if let Some(index) = stray {
            let cause = format!("index {index} is out of range; there are {vertex_count} vertices");
            return Err(Error::malformed(cause));
        }
        if !is_dense && corners.count > 0 {
            return Ok(least as usize..most as usize + 1);
        }
        let ends = memchr::memchr(1, is_used).zip(memchr::memrchr(1, is_used));
        Ok(ends.map_or(0..0, |(first, last)| first..last + 1))
    }

    /// Clears the marks, and returns the runs of marked vertices in ascending order.
    pub(super) fn take(
        &mut self,
        corners: &Corners,
        span: Range<usize>,
    ) -> Result<Temporary<Range<u32>>> {
        if span.len() > MOST_VERTICES_PER_CORNER * corners.count {
            let mut used = corners.to_list()?;
            used.retain(|&vertex| std::mem::take(&mut self.is_used[vertex as usize]) != 0);
            used.sort_unstable();
            let runs = used.chunk_by(|&vertex, &next| next == vertex + 1);
            return runs.map(|run| run[0]..run[0] + run.len() as u32).gather_temporary();
        }
        let marks = &mut self.is_used[..span.end];
        let (mut runs, mut end) = (Temporary::new(), span.start);
        while let Some(start) = memchr::memchr(1, &marks[end..]).map(|gap| end + gap) {
            end = memchr::memchr(0, &marks[start..]).map_or(span.end, |length| start + length);
            memory::push(&mut runs, start as u32..end as u32)?;
        }
        marks[span].fill(0);
        Ok(runs)
    }

    /// Returns new indices for the corners: the place of each one's vertex in `used`.
    pub(super) fn renumber(&mut self, corners: &Corners, used: &[u32]) -> Result<Temporary<u32>> {
        ensure_length(&mut self.new_numbers, self.is_used.len())?;
        for (new, &old) in (0..).zip(used) {
            self.new_numbers[old as usize] = new;
        }
        let mut indices = Temporary::from(memory::with_room(corners.count)?);
        corners.each_block(0..corners.count, |_, block| {
            indices.extend(block.iter().map(|&index| self.new_numbers[index as usize]));
        });
        Ok(indices)
    }
}
