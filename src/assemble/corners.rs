//! The corners of a surface, and which vertices they use.

use super::stream::Stream;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather, Temporary};
use std::ops::Range;

/// The indices that are read at a time: a whole number of triangles and of lines.
pub(super) const BLOCK_CORNERS: usize = 768;

/// The vertex of each corner.
pub(crate) struct Corners<'a> {
    /// Without indices, the vertices are used in order.
    pub(super) indices: Option<Stream<'a>>,
    pub(super) count: usize,
    /// What to take off each index, because the vertices before this one were dropped.
    pub(super) first_vertex: u32,
}

impl<'a> Corners<'a> {
    pub(crate) fn in_order(count: usize) -> Self {
        Self { indices: None, count, first_vertex: 0 }
    }

    pub(crate) fn indexed(indices: Stream<'a>) -> Self {
        Self { count: indices.count(), indices: Some(indices), first_vertex: 0 }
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
            if self.first_vertex > 0 {
                block.iter_mut().for_each(|index| *index -= self.first_vertex);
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

/// Room for finding the vertices that corners use. Many surfaces may share one long list of
/// vertices, so it is kept from one to the next, and each pays only for its own corners.
#[derive(Default)]
pub(crate) struct Marks {
    /// By vertex. All are 0 between surfaces.
    is_used: Temporary<u8>,
    new_numbers: Temporary<u32>,
}

fn lengthen<T: bytemuck::Zeroable>(list: &mut Temporary<T>, len: usize) -> Result<()> {
    if list.len() < len {
        *list = Temporary::new();
        *list = memory::zeroed(len)?.into();
    }
    Ok(())
}

impl Marks {
    /// Checks the indices and marks their vertices. Returns the span from the first to the last.
    pub(super) fn mark(&mut self, corners: &Corners, vertex_count: usize) -> Result<Range<usize>> {
        lengthen(&mut self.is_used, vertex_count)?;
        let is_used = &mut self.is_used[..vertex_count];
        let (mut least, mut most, mut stray) = (u32::MAX, 0, None);
        corners.each_block(0..corners.count, |_, block| {
            for &index in &*block {
                match is_used.get_mut(index as usize) {
                    Some(mark) => *mark = 1,
                    None => _ = stray.get_or_insert(index),
                }
                (least, most) = (least.min(index), most.max(index));
            }
        });
        match stray {
            Some(index) => Err(Error::malformed(format!(
                "index {index} is out of range; there are {vertex_count} vertices"
            ))),
            None if corners.count == 0 => Ok(0..0),
            None => Ok(least as usize..most as usize + 1),
        }
    }

    /// Clears the marks, and returns the marked vertices in ascending order, or `None` if they fill
    /// their span.
    pub(super) fn take(
        &mut self,
        corners: &Corners,
        span: Range<usize>,
    ) -> Result<Option<Temporary<u32>>> {
        if span.len() > 16 * corners.count {
            let mut used = corners.to_list()?;
            used.retain(|&vertex| std::mem::take(&mut self.is_used[vertex as usize]) != 0);
            used.sort_unstable();
            return Ok(Some(used));
        }
        let marks = &mut self.is_used[span.clone()];
        let used = match memchr::memchr(0, marks) {
            Some(_) => {
                let vertices = (span.start as u32..).zip(&*marks);
                Some(
                    vertices
                        .filter(|&(_, &mark)| mark != 0)
                        .map(|(vertex, _)| vertex)
                        .gather_temporary()?,
                )
            }
            None => None,
        };
        marks.fill(0);
        Ok(used)
    }

    /// The corners as places in `used`.
    pub(super) fn renumber(&mut self, corners: &Corners, used: &[u32]) -> Result<Temporary<u32>> {
        lengthen(&mut self.new_numbers, self.is_used.len())?;
        for (new, &old) in (0..).zip(used) {
            self.new_numbers[old as usize] = new;
        }
        let mut indices = corners.to_list()?;
        indices.iter_mut().for_each(|index| *index = self.new_numbers[*index as usize]);
        Ok(indices)
    }
}
