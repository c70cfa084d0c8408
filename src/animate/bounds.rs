//! The boxes around a posed model, and around each copy of its meshes.

use super::Pose;
use crate::base::error::{Error, Result};
use crate::model::{Bounds, PlacedMesh, Skin, bounds_of_copies, is_mirror};
use glam::{Mat4, Vec3, Vec3A};

impl Bounds {
    /// The box with each of its sides moved outwards by `margin`.
    pub(super) fn grown(self, margin: f32) -> Self {
        Self { min: self.min.map(|low| low - margin), max: self.max.map(|high| high + margin) }
    }
}

impl Pose {
    /// The box around the posed vertices. It costs about as much as skinning their positions, and
    /// without memory for that it is the loose box.
    pub fn bounds(&self) -> Bounds {
        let Ok(skin) = self.body.skin() else { return self.loose_bounds() };
        if self.nodes.scene.is_kept {
            return self.exact_bounds(skin, true);
        }
        let (mut min, mut max) = (Vec3A::MAX, Vec3A::MIN);
        self.each_position(skin, 0..self.vertex_count(), |position| {
            (min, max) = (min.min(position), max.max(position));
        });
        Bounds::union(
            (self.vertex_count() > 0).then_some(Bounds { min: min.into(), max: max.into() }),
        )
    }

    /// The same, without what is hidden.
    pub fn shown_bounds(&self) -> Bounds {
        let Ok(skin) = self.body.skin() else { return self.loose_shown_bounds() };
        self.exact_bounds(skin, false)
    }

    /// A box that holds [`Pose::bounds`], for culling. It costs one box transform for each joint,
    /// and in a kept scene one for each copy of a mesh.
    pub fn loose_bounds(&self) -> Bounds {
        if self.nodes.scene.is_kept {
            return self.loose_bounds_by_mesh(true);
        }
        self.around_joints(&self.body.reach, self.shapes.reach)
    }

    /// The same, without what is hidden.
    pub fn loose_shown_bounds(&self) -> Bounds {
        self.loose_bounds_by_mesh(false)
    }

    /// For the copy of a mesh that a node shows: the matrix that takes its skinned vertices to model
    /// space, and a loose box around them there. A mesh in model space needs no node.
    pub fn placed_mesh(&self, node: Option<usize>, mesh: usize) -> Result<([f32; 16], Bounds)> {
        let (all, nodes) = (&self.body.meshes, &self.nodes.scene.nodes);
        let own = all.get(mesh).ok_or_else(|| Error::out_of_range("mesh", mesh, all.len()))?;
        match node {
            Some(node) if node >= nodes.len() => {
                Err(Error::out_of_range("node", node, nodes.len()))
            }
            Some(node) if nodes[node].meshes.binary_search(&mesh).is_err() => {
                Err(Error::argument(format!("node {node} does not show mesh {mesh}")))
            }
            None if own.in_node_space => {
                Err(Error::argument(format!("mesh {mesh} needs its node")))
            }
            _ => {
                let matrix = self.copy_matrix(mesh, node);
                Ok((matrix.to_cols_array(), self.mesh_box(mesh).moved(&matrix)))
            }
        }
    }

    /// A loose box around a mesh's skinned vertices, in the space in which they are stored.
    pub(crate) fn mesh_box(&self, mesh: usize) -> Bounds {
        let own = &self.body.meshes[mesh];
        if !own.is_skinned && !own.is_morphed {
            return own.bounds;
        }
        self.around_joints(&own.joints, if own.is_morphed { self.shapes.reach } else { 0.0 })
    }

    /// Whether all joints of a skinned mesh mirror it.
    pub(crate) fn mirrors(&self, mesh: usize) -> bool {
        let own = &self.body.meshes[mesh];
        own.is_skinned && own.joints.iter().all(|&(joint, _)| is_mirror(&self.palette[joint]))
    }

    /// A box around the joints' posed boxes. `margin` is the farthest that shapes move a vertex.
    fn around_joints(&self, boxes: &[(usize, Bounds)], margin: f32) -> Bounds {
        let moved =
            |&(joint, bounds): &(usize, Bounds)| bounds.grown(margin).moved(&self.palette[joint]);
        let Bounds { min, max } = Bounds::union(boxes.iter().map(moved));
        if self.player.skeleton.blends_dual_quaternions && !boxes.is_empty() {
            // A vertex lies on an arc between points in those boxes, at most half a circle.
            let bulge = Vec3::from(min).distance(max.into()) / 2.0;
            return Bounds { min, max }.grown(bulge);
        }
        // A vertex is a mean of points in those boxes, times its total weight.
        let scaled = |total: f32| [min, max].map(|corner| Vec3::from(corner) * total);
        Bounds::around(self.body.totals.into_iter().flat_map(scaled))
    }

    fn copy_matrix(&self, mesh: usize, node: Option<usize>) -> Mat4 {
        match node {
            Some(node) if self.body.meshes[mesh].in_node_space => self.world_of(node),
            _ => Mat4::IDENTITY,
        }
    }

    fn copy_matrices(
        &self,
        mesh: usize,
        includes_hidden: bool,
    ) -> impl Iterator<Item = Mat4> + Clone {
        let is_hidden = move |node: Option<usize>| {
            node.map_or(self.body.meshes[mesh].hidden, |node| self.hides(node))
        };
        let wanted =
            self.nodes.scene.copies(mesh).filter(move |&node| includes_hidden || !is_hidden(node));
        wanted.map(move |node| self.copy_matrix(mesh, node))
    }

    fn loose_bounds_by_mesh(&self, includes_hidden: bool) -> Bounds {
        Bounds::union((0..self.body.meshes.len()).flat_map(|mesh| {
            let own = self.mesh_box(mesh);
            self.copy_matrices(mesh, includes_hidden).map(move |matrix| own.moved(&matrix))
        }))
    }

    fn exact_bounds(&self, skin: &Skin, includes_hidden: bool) -> Bounds {
        let all = self.body.meshes.iter().enumerate().filter(|_| self.vertex_count() > 0);
        let rigid = all.clone().filter(|(_, reach)| !reach.is_skinned && !reach.is_morphed);
        let copies = rigid.flat_map(|(mesh, reach)| {
            let vertex = skin.vertices[skin.runs[mesh][0].start as usize].position.into();
            let cost = skin.runs[mesh].iter().map(|run| run.len()).sum();
            let placed =
                move |matrix| PlacedMesh { mesh, matrix, bounds: reach.bounds, vertex, cost };
            self.copy_matrices(mesh, includes_hidden).map(placed)
        });
        let of_rigid = bounds_of_copies(copies, |copy| self.measure(skin, copy.mesh, &copy.matrix));
        let moving = all.filter(|(_, reach)| reach.is_skinned || reach.is_morphed);
        let of_moving = moving.flat_map(|(mesh, _)| {
            self.copy_matrices(mesh, includes_hidden)
                .map(move |matrix| self.measure(skin, mesh, &matrix))
        });
        Bounds::union(of_moving.chain(of_rigid))
    }

    fn measure(&self, skin: &Skin, mesh: usize, matrix: &Mat4) -> Bounds {
        let (mut min, mut max) = (Vec3A::MAX, Vec3A::MIN);
        for run in &skin.runs[mesh] {
            self.each_position(skin, run.start as usize..run.end as usize, |position| {
                let position = matrix.transform_point3a(position);
                (min, max) = (min.min(position), max.max(position));
            });
        }
        Bounds { min: min.into(), max: max.into() }
    }
}
