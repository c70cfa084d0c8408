//! The box around all copies of a model's meshes.

use super::mesh::{Bounds, Mesh};
use super::whole::Model;
use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use glam::{Mat3A, Mat4, Vec3};

/// One copy of a mesh, with a box in the mesh's own space that its vertices touch on all sides.
pub(crate) struct PlacedMesh {
    pub(crate) mesh: usize,
    pub(crate) matrix: Mat4,
    pub(crate) bounds: Bounds,
    /// Any one of its vertices.
    pub(crate) vertex: Vec3,
    /// The vertices or corners that measuring it has to visit.
    pub(crate) cost: usize,
}

/// Whether a matrix keeps boxes aligned with the axes, so that a moved box is exact without
/// visiting any vertex.
fn keeps_boxes(matrix: &Mat4) -> bool {
    let rows = Mat3A::from_mat4(*matrix).transpose();
    (0..3).all(|row| rows.col(row).cmpne(glam::Vec3A::ZERO).bitmask().count_ones() <= 1)
}

/// The box around some copies, or `None` without any. `measure` gives the exact box of one.
///
/// A level may have a hundred thousand turned copies, so only those that reach past all the others
/// are measured. Should that take too long, the rest count with the box around their box.
pub(crate) fn bounds_of_copies(
    copies: impl Iterator<Item = PlacedMesh> + Clone,
    measure: impl Fn(&PlacedMesh) -> Bounds,
) -> Option<Bounds> {
    const MOST_VISITS: usize = 1 << 22;
    let surely_inside = |copy: PlacedMesh| {
        if keeps_boxes(&copy.matrix) {
            copy.bounds.moved(&copy.matrix)
        } else {
            Bounds::around([copy.matrix.transform_point3(copy.vertex)])
        }
    };
    let mut whole = copies.clone().map(surely_inside).reduce(Bounds::joined)?;
    let mut visits = 0;
    for copy in copies {
        let mut own = copy.bounds.moved(&copy.matrix);
        if whole.joined(own) != whole && visits < MOST_VISITS {
            own = measure(&copy);
            visits += copy.cost;
        }
        whole = whole.joined(own);
    }
    Some(whole)
}

impl Model {
    /// The box around all meshes, in a kept scene around all their copies.
    pub fn bounds(&self) -> Bounds {
        self.placed_bounds(true)
    }

    /// The same, without what the file hides.
    pub fn shown_bounds(&self) -> Bounds {
        self.placed_bounds(false)
    }

    /// By vertex, whether a mesh in the space of its nodes uses it. It is empty unless the scene is kept.
    pub(crate) fn vertices_in_node_space(&self) -> Result<Temporary<bool>> {
        let count = if self.scene.is_kept { self.vertex_count() } else { 0 };
        let mut marks: Temporary<bool> = memory::zeroed(count)?.into();
        for mesh in self.meshes().iter().filter(|mesh| mesh.in_node_space) {
            self.corners(mesh.range()).for_each(|vertex| marks[vertex as usize] = true);
        }
        Ok(marks)
    }

    fn placed_bounds(&self, includes_hidden: bool) -> Bounds {
        let is_wanted = |mesh: &Mesh| includes_hidden || !mesh.hidden;
        if !self.scene.is_kept {
            let meshes = self.meshes().iter().filter(|mesh| is_wanted(mesh));
            return Bounds::union(meshes.map(|mesh| mesh.bounds));
        }
        let copies = self.meshes().iter().enumerate().flat_map(|(number, mesh)| {
            let first = self.corners(mesh.first..mesh.first + 1).next().unwrap_or_default();
            let vertex = self.position(first);
            let nodes = self.scene.copies(number).flatten().map(|node| &self.scene.nodes[node]);
            nodes.filter(move |node| includes_hidden || !node.hidden).map(move |node| PlacedMesh {
                mesh: number,
                matrix: if mesh.in_node_space { node.world_matrix() } else { Mat4::IDENTITY },
                bounds: mesh.bounds,
                vertex,
                cost: mesh.count,
            })
        });
        let measure = |copy: &PlacedMesh| {
            let corners = self.corners(self.meshes()[copy.mesh].range());
            Bounds::around(
                corners.map(|vertex| copy.matrix.transform_point3(self.position(vertex))),
            )
        };
        bounds_of_copies(copies, measure).unwrap_or_default()
    }
}
