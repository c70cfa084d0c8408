//! Where each copy of a mesh is in one draw, and whether it is to be drawn.

use super::camera::{Camera, Frustum};
use super::model::GpuModel;
use super::options::DrawOptions;
use crate::animate::Pose;
use crate::model::{Bounds, is_mirror};
use glam::Mat4;

#[derive(Clone, Copy)]
pub(super) struct Places<'a> {
    gpu: &'a GpuModel,
    pose: Option<&'a Pose>,
    is_listed: bool,
    /// What can be seen, if the draw culls.
    pub(super) frustum: Option<Frustum>,
}

impl<'a> Places<'a> {
    pub(super) fn new(
        gpu: &'a GpuModel,
        options: &DrawOptions<'a>,
        camera: Option<&Camera>,
    ) -> Self {
        let frustum = camera.filter(|_| options.frustum_cull).map(Camera::frustum);
        Self { gpu, pose: options.pose, is_listed: options.meshes.is_some(), frustum }
    }

    pub(super) fn with_pose<'b>(&self, pose: &'b Pose) -> Places<'b>
    where
        'a: 'b,
    {
        Places { pose: Some(pose), ..*self }
    }

    /// The node of each copy of a mesh that is drawn.
    pub(super) fn shown(&self, mesh: usize) -> impl Iterator<Item = Option<usize>> {
        let is_forced = self.is_forced(mesh);
        self.gpu.scene.copies(mesh).filter(move |&node| self.is_drawn(mesh, node, is_forced))
    }

    pub(super) fn shows(&self, mesh: usize, node: Option<usize>) -> bool {
        self.is_drawn(mesh, node, self.is_forced(mesh))
    }

    /// Whether a list asks for a mesh that the file hides, and of which the host has shown no copy.
    fn is_forced(&self, mesh: usize) -> bool {
        self.is_listed
            && self.gpu.meshes[mesh].hidden
            && !self.gpu.scene.copies(mesh).any(|node| self.is_drawn(mesh, node, false))
    }

    fn is_drawn(&self, mesh: usize, node: Option<usize>, is_forced: bool) -> bool {
        match (node, self.pose) {
            (Some(node), Some(pose)) if is_forced => !pose.is_hidden_by_host(node),
            (Some(node), Some(pose)) => !pose.hides(node),
            (Some(node), None) => is_forced || !self.gpu.scene.nodes[node].hidden,
            (None, _) => is_forced || !self.gpu.meshes[mesh].hidden,
        }
    }

    /// The matrix from a mesh's stored space to model space.
    pub(super) fn matrix(&self, mesh: usize, node: Option<usize>) -> Mat4 {
        match (node.filter(|_| self.gpu.meshes[mesh].in_node_space), self.pose) {
            (Some(node), Some(pose)) => pose.world_of(node),
            (Some(node), None) => self.gpu.scene.nodes[node].world_matrix(),
            (None, _) => Mat4::IDENTITY,
        }
    }

    /// Whether a copy is turned inside out, given its [`Places::matrix`].
    pub(super) fn is_mirrored(&self, mesh: usize, matrix: &Mat4) -> bool {
        if self.gpu.meshes[mesh].in_node_space {
            is_mirror(matrix)
        } else {
            self.pose.is_some_and(|pose| pose.mirrors(mesh))
        }
    }

    /// A box around a posed mesh, in its stored space.
    pub(super) fn bounds(&self, mesh: usize) -> Bounds {
        self.pose.map_or(self.gpu.meshes[mesh].bounds, |pose| pose.mesh_box(mesh))
    }
}
