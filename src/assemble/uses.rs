//! Finds the corners that use each vertex, with one counting sort.

use crate::base::error::Result;
use crate::base::memory::{self, Temporary};

pub(crate) struct Uses {
    /// Every corner, sorted by its vertex.
    corners: Temporary<u32>,
    /// Where each vertex's corners start in that list.
    starts: Temporary<u32>,
}

impl Uses {
    /// `indices` has the vertex of each corner, of which there must be fewer than 2^32.
    pub(crate) fn new(
        indices: impl Iterator<Item = u32> + Clone,
        vertex_count: usize,
    ) -> Result<Self> {
        let mut starts = Temporary::from(memory::zeroed::<u32>(vertex_count + 2)?);
        indices.clone().for_each(|vertex| starts[vertex as usize + 2] += 1);
        for at in 1..starts.len() {
            starts[at] += starts[at - 1];
        }
        // Filling a vertex's corners moves its entry from its own start to that of the next.
        let mut corners = Temporary::from(memory::zeroed(starts[vertex_count + 1] as usize)?);
        indices.enumerate().for_each(|(corner, vertex)| {
            let next = &mut starts[vertex as usize + 1];
            corners[*next as usize] = corner as u32;
            *next += 1;
        });
        Ok(Self { corners, starts })
    }

    /// The corners that use `vertex`, in ascending order.
    #[inline]
    pub(crate) fn of(&self, vertex: u32) -> &[u32] {
        let vertex = vertex as usize;
        &self.corners[self.starts[vertex] as usize..self.starts[vertex + 1] as usize]
    }
}
