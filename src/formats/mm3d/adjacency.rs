//! Which triangles meet at each of the file's vertices.

use super::geometry::Triangle;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Temporary};

pub(super) struct Adjacency<'a> {
    triangles: &'a [Triangle],
    /// Every corner, sorted by its vertex.
    corners: Temporary<u32>,
    /// Where each vertex's corners start in that list.
    starts: Temporary<u32>,
}

impl<'a> Adjacency<'a> {
    pub(super) fn new(triangles: &'a [Triangle], vertex_count: usize) -> Result<Self> {
        if triangles.len() > u32::MAX as usize / 3 {
            return Err(Error::too_large("the file has more than 2^32 corners"));
        }
        let mut starts = Temporary::from(memory::zeroed::<u32>(vertex_count + 2)?);
        for triangle in triangles {
            for vertex in triangle.vertices {
                starts[vertex as usize + 2] += 1;
            }
        }
        for at in 1..starts.len() {
            starts[at] += starts[at - 1];
        }
        // Filling a vertex's corners moves its entry from its own start to that of the next.
        let mut corners = Temporary::from(memory::zeroed(3 * triangles.len())?);
        for (first, triangle) in (0..).step_by(3).zip(triangles) {
            for (corner, vertex) in (first..).zip(triangle.vertices) {
                let next = &mut starts[vertex as usize + 1];
                corners[*next as usize] = corner;
                *next += 1;
            }
        }
        Ok(Self { triangles, corners, starts })
    }

    pub(super) fn corners_at(&self, vertex: u32) -> &[u32] {
        let vertex = vertex as usize;
        &self.corners[self.starts[vertex] as usize..self.starts[vertex + 1] as usize]
    }

    pub(super) fn triangle_of(&self, corner: u32) -> &Triangle {
        &self.triangles[corner as usize / 3]
    }

    /// The vertices of a corner's triangle, starting with its own.
    #[inline]
    pub(super) fn around(&self, corner: u32) -> [u32; 3] {
        let [a, b, c] = self.triangle_of(corner).vertices;
        [[a, b, c], [b, c, a], [c, a, b]][corner as usize % 3]
    }

    /// Calls `visit` with each vertex of each triangle at `vertex`, which repeats most of them.
    #[inline]
    pub(super) fn visit_near(&self, vertex: u32, mut visit: impl FnMut(u32)) {
        for &corner in self.corners_at(vertex) {
            for near in self.triangle_of(corner).vertices {
                visit(near);
            }
        }
    }
}
