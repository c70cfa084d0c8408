//! Levels of detail: further lists of indices over a model's vertices.

use super::geometry::Level;
use super::mesh::Primitive;
use super::whole::Model;
use glam::Mat4;

/// How many coarser levels a model may have.
pub(crate) const MOST_LODS: usize = 16;

/// One level of detail of a model. Level 0 is the model itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lod<'a> {
    /// The number of triangles in all meshes.
    pub triangles: usize,
    /// How far its surface is at most from that of level 0, in the model's units, before joints move it.
    pub error: f32,
    /// Where its indices start in the index buffer of a GPU model, which holds every level.
    pub first_gpu_index: usize,
    /// Like [`Model::index_bytes`].
    pub index_bytes: &'a [u8],
    /// The first index of each mesh, and then the number of all.
    pub mesh_starts: Vec<u32>,
    /// The error of each mesh, in the space that the mesh is stored in.
    pub mesh_errors: Vec<f32>,
}

/// The most that a matrix scales one of its axes.
pub(crate) fn largest_scale(matrix: &Mat4) -> f32 {
    let square = |axis| matrix.col(axis).truncate().length_squared();
    square(0).max(square(1)).max(square(2)).sqrt()
}

impl Model {
    /// The levels of detail, from the full model on. [`Model::with_lods`] makes the others.
    pub fn lods(&self) -> impl Iterator<Item = Lod<'_>> {
        let firsts = self.meshes().iter().map(|mesh| mesh.first).chain([self.corner_count()]);
        let full = Lod {
            triangles: self.count(Primitive::Triangles),
            error: 0.0,
            first_gpu_index: 0,
            index_bytes: self.index_bytes(),
            mesh_starts: firsts.map(|first| first as u32).collect(),
            mesh_errors: vec![0.0; self.meshes().len()],
        };
        let levels = self.geometry.levels();
        let coarser = levels.iter().enumerate().map(move |(number, level)| Lod {
            first_gpu_index: self.corner_count()
                + levels[..number].iter().map(|finer| finer.indices.len()).sum::<usize>(),
            triangles: level.starts[self.triangle_mesh_count()] as usize / 3,
            error: self.error_of(level),
            index_bytes: level.indices.data.bytes(),
            mesh_starts: level.starts.clone(),
            mesh_errors: level.errors.clone(),
        });
        std::iter::once(full).chain(coarser)
    }

    pub(crate) fn triangle_mesh_count(&self) -> usize {
        self.meshes().partition_point(|mesh| mesh.primitive == Primitive::Triangles)
    }

    /// The largest error of any copy of a mesh, in model space.
    pub(crate) fn error_of(&self, level: &Level) -> f32 {
        let mut largest = 0.0f32;
        for (number, (mesh, &error)) in self.meshes().iter().zip(&level.errors).enumerate() {
            for node in self.scene.copies(number) {
                let world =
                    node.filter(|_| mesh.in_node_space).map(|own| self.nodes()[own].world_matrix());
                largest = largest.max(error * world.as_ref().map_or(1.0, largest_scale));
            }
        }
        largest.min(f32::MAX)
    }
}
