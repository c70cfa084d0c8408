//! A model's vertices, indices and meshes, and what is derived from them.

use super::buffer::{IndexWidth, Indices};
use super::mesh::{Bounds, Mesh};
use super::shortcode::Shortcode;
use super::skin::Body;
use super::vertices::{Vertices, used_vertices};
use crate::base::error::Result;
use crate::base::memory::{self, Gather};
use glam::{Vec3, Vec3A};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// Tells which vertices a pose or a GPU model was made for.
#[derive(Clone, Default)]
pub(crate) struct Identity(Arc<()>);

impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// What holds only as long as the vertices stay as they are.
#[derive(Clone, Default)]
struct Derived {
    identity: Identity,
    body: Arc<OnceLock<Arc<Body>>>,
    /// The file's own shortcode, which describes the indices too.
    shortcode: Option<Shortcode>,
}

/// A model's vertices, indices and meshes. The vertices and indices change only through methods
/// that forget what was derived from them.
#[derive(Clone)]
pub(crate) struct Geometry {
    vertices: Vertices,
    indices: Option<Indices>,
    pub(crate) meshes: Vec<Mesh>,
    /// The levels of detail from 1 on.
    levels: Arc<[Level]>,
    /// A load option asked for the width of the indices.
    pub(crate) has_chosen_index_width: bool,
    derived: Derived,
}

/// A coarser level of detail. It has every mesh, in the model's order, and indices of the model's width.
#[derive(Clone)]
pub(crate) struct Level {
    pub(crate) indices: Indices,
    /// The first index of each mesh, and then the number of all.
    pub(crate) starts: Vec<u32>,
    /// The error of each mesh, in the space that the mesh is stored in.
    pub(crate) errors: Vec<f32>,
}

impl Level {
    pub(crate) fn range(&self, mesh: usize) -> Range<usize> {
        self.starts[mesh] as usize..self.starts[mesh + 1] as usize
    }
}

impl Geometry {
    pub(crate) fn new(vertices: Vertices, indices: Option<Indices>, meshes: Vec<Mesh>) -> Self {
        Self {
            vertices,
            indices,
            meshes,
            levels: Arc::default(),
            has_chosen_index_width: false,
            derived: Derived::default(),
        }
    }

    pub(crate) fn vertices(&self) -> &Vertices {
        &self.vertices
    }

    /// Gives the vertices for changing. Poses and GPU models that were made before do not fit the
    /// result.
    pub(crate) fn vertices_mut(&mut self) -> &mut Vertices {
        self.derived = Derived::default();
        &mut self.vertices
    }

    pub(crate) fn indices(&self) -> Option<&Indices> {
        self.indices.as_ref()
    }

    /// Replaces the indices, and drops the coarser levels, which belonged to the old ones.
    pub(crate) fn set_indices(&mut self, indices: Option<Indices>) {
        (self.indices, self.levels, self.derived.shortcode) = (indices, Arc::default(), None);
    }

    pub(crate) fn levels(&self) -> &[Level] {
        &self.levels
    }

    pub(crate) fn set_levels(&mut self, levels: Vec<Level>) {
        self.levels = levels.into();
    }

    /// The vertex of every corner, level after level.
    pub(crate) fn indices_of_all_levels(&self) -> Result<Vec<u32>> {
        let coarser: usize = self.levels.iter().map(|level| level.indices.len()).sum();
        let mut all = memory::with_room(self.corner_count() + coarser)?;
        match &self.indices {
            Some(indices) => indices.append_to(&mut all),
            None => all.extend(0..self.corner_count() as u32),
        }
        self.levels.iter().for_each(|level| level.indices.append_to(&mut all));
        Ok(all)
    }

    /// Replaces the indices of all levels with a list that is laid out like that of
    /// [`Geometry::indices_of_all_levels`].
    pub(crate) fn set_indices_of_all_levels(
        &mut self,
        mut all: Vec<u32>,
        width: IndexWidth,
    ) -> Result<()> {
        let mut levels = self.levels.to_vec();
        for level in levels.iter_mut().rev() {
            let first = all.len() - level.indices.len();
            level.indices = Indices::new(memory::copied(&all[first..])?, width)?;
            all.truncate(first);
        }
        self.set_indices(Some(Indices::new(all, width)?));
        self.set_levels(levels);
        Ok(())
    }

    pub(crate) fn identity(&self) -> &Identity {
        &self.derived.identity
    }

    /// What poses need of the vertices, once a pose has asked.
    pub(crate) fn body(&self) -> &OnceLock<Arc<Body>> {
        &self.derived.body
    }

    pub(crate) fn shortcode(&self) -> Option<Shortcode> {
        self.derived.shortcode
    }

    /// Records the shortcode that a file gives for the data as it is now.
    pub(crate) fn set_shortcode(&mut self, shortcode: Option<Shortcode>) {
        self.derived.shortcode = shortcode;
    }

    pub(crate) fn index_width(&self) -> Option<IndexWidth> {
        self.indices.as_ref().map(|indices| indices.width)
    }

    pub(crate) fn corner_count(&self) -> usize {
        self.indices.as_ref().map_or(self.vertices.count(), Indices::len)
    }

    /// The vertex of each corner in a range, whether or not there are indices.
    pub(crate) fn corners(&self, range: Range<usize>) -> impl ExactSizeIterator<Item = u32> {
        range.map(|at| self.indices.as_ref().map_or(at as u32, |indices| indices.get(at)))
    }

    pub(crate) fn position(&self, index: u32) -> Vec3 {
        self.vertices.layout.position(self.vertices.get(index))
    }

    /// The box around the vertices of a range of corners.
    pub(crate) fn bounds_of(&self, range: Range<usize>) -> Bounds {
        let Some(offset) = self.vertices.layout.plain_position_offset() else {
            return Bounds::around(self.corners(range).map(|index| self.position(index)));
        };
        let (bytes, stride) = (self.vertices.buffer.bytes(), self.vertices.layout.stride);
        let position = |index: u32| {
            bytemuck::pod_read_unaligned(
                &bytes[index as usize * stride + offset..][..size_of::<Vec3>()],
            )
        };
        Bounds::around(self.corners(range).map(position))
    }

    /// The vertices that a mesh uses, in ascending order.
    pub(crate) fn vertices_of(&self, mesh: &Mesh) -> Result<Vec<u32>> {
        used_vertices(self.indices(), mesh.range())
    }

    /// Recomputes the bounds of every mesh.
    pub(crate) fn measure(&mut self) -> Result<()> {
        // A vertex has several corners, and decoding it is most of the work.
        let every_vertex = 0..self.vertices.count() as u32;
        let positions =
            every_vertex.map(|vertex| Vec3A::from(self.position(vertex))).gather_temporary()?;
        for number in 0..self.meshes.len() {
            let own =
                self.corners(self.meshes[number].range()).map(|index| positions[index as usize]);
            let (min, max) = own
                .fold((Vec3A::INFINITY, Vec3A::NEG_INFINITY), |(min, max), point| {
                    (min.min(point), max.max(point))
                });
            self.meshes[number].bounds = Bounds { min: min.into(), max: max.into() };
        }
        Ok(())
    }
}
