//! Which triangles meet at each of the file's vertices.

use super::geometry::Triangle;
use crate::assemble::Uses;
use crate::base::error::{Error, Result};

pub(super) struct Adjacency<'a> {
    triangles: &'a [Triangle],
    uses: Uses,
}

impl<'a> Adjacency<'a> {
    pub(super) fn new(triangles: &'a [Triangle], vertex_count: usize) -> Result<Self> {
        if triangles.len() > u32::MAX as usize / 3 {
            return Err(Error::too_large("the file has more than 2^32 corners"));
        }
        let indices = triangles.iter().flat_map(|triangle| triangle.vertices);
        Ok(Self { triangles, uses: Uses::new(indices, vertex_count)? })
    }

    pub(super) fn corners_at(&self, vertex: u32) -> &[u32] {
        self.uses.of(vertex)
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
