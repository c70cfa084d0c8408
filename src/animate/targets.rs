//! Where CPU skinning writes its vertices.

use crate::base::error::{Error, ErrorKind, Result};
use std::cell::Cell;

/// Somewhere to write one vector for each vertex. Cells let several interleave in one buffer.
#[derive(Clone, Copy, Debug)]
pub struct Strided<'a> {
    pub(super) floats: &'a [Cell<f32>],
    pub(super) stride: usize,
}

impl<'a> Strided<'a> {
    /// Vertex n goes to `floats[n * stride..]`.
    pub fn new(floats: &'a [Cell<f32>], stride: usize) -> Self {
        Self { floats, stride }
    }

    pub(super) fn check(
        &self,
        name: &str,
        components: usize,
        vertices: usize,
        stored: usize,
    ) -> Result<()> {
        if stored < vertices {
            return Err(Error::new(ErrorKind::NotFound, format!("the model has no {name}")));
        }
        let needed = vertices
            .checked_sub(1)
            .map_or(0, |last| last.saturating_mul(self.stride).saturating_add(components));
        if self.stride < components || self.floats.len() < needed {
            let (stride, room) = (self.stride, self.floats.len());
            return Err(Error::argument(format!(
                "{vertices} {name} of {components} floats do not fit {room} floats at a stride of {stride}"
            )));
        }
        Ok(())
    }

    #[cfg(target_arch = "x86_64")]
    pub(super) fn starting_at(self, vertex: usize) -> Self {
        Self { floats: &self.floats[vertex * self.stride..], ..self }
    }

    #[inline(always)]
    pub(super) fn set<const N: usize>(&self, vertex: usize, values: [f32; N]) {
        let at = vertex * self.stride;
        self.floats[at..at + N].iter().zip(values).for_each(|(cell, value)| cell.set(value));
    }
}

impl<'a, const N: usize> From<&'a mut [[f32; N]]> for Strided<'a> {
    fn from(vectors: &'a mut [[f32; N]]) -> Self {
        Self::new(Cell::from_mut(vectors.as_flattened_mut()).as_slice_of_cells(), N)
    }
}

/// What to skin, and where to put it. Start from `default()`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct SkinTargets<'a> {
    /// Three floats a vertex.
    pub positions: Option<Strided<'a>>,
    /// Three floats a vertex, of unit length.
    pub normals: Option<Strided<'a>>,
    /// Four floats a vertex: a unit vector, and the bitangent's sign.
    pub tangents: Option<Strided<'a>>,
}
