//! What the poses of one model share of its vertices.

use super::buffer::Indices;
use super::influences::Influence;
use super::mesh::Bounds;
use super::vertices::Vertices;
use glam::{Vec3A, Vec4};
use std::ops::Range;
use std::sync::OnceLock;

/// The most distinct mixes in one batch; their matrices fit in the first-level cache.
pub(crate) const BATCH_MIXES: usize = 64;

/// The vertices that are skinned side by side. Every list by vertex is padded to a multiple.
pub(crate) const LANES: usize = 8;

/// A position and a normal, which together fit one wide register and are transformed at once.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub(crate) struct SkinVertex {
    pub(crate) position: Vec3A,
    pub(crate) normal: Vec3A,
}

/// A vertex's four strongest joints and weights, in order. One without weights follows the joint
/// past the last, which never moves.
#[derive(Clone, Copy)]
pub(crate) struct Mix {
    pub(crate) joints: [u16; 4],
    pub(crate) weights: [f32; 4],
}

/// Consecutive vertices, a multiple of [`LANES`]. Neighbours mostly share their mix, which is then
/// blended only once.
pub(crate) struct Batch {
    pub(crate) vertices: Range<usize>,
    pub(crate) mixes: Range<usize>,
    /// Influences past the fourth, each with the number of its mix.
    pub(crate) further: Vec<(u8, Influence)>,
}

/// What a pose needs of one mesh, to find its box.
pub(crate) struct MeshReach {
    pub(crate) corners: Range<usize>,
    /// Each joint that has some of its vertices, with their box in the bind pose.
    pub(crate) joints: Vec<(usize, Bounds)>,
    /// Whether joints move any of them, and whether shapes do.
    pub(crate) is_skinned: bool,
    pub(crate) is_morphed: bool,
    pub(crate) bounds: Bounds,
    pub(crate) hidden: bool,
    pub(crate) in_node_space: bool,
}

/// The vertices as CPU skinning reads them.
#[derive(Default)]
pub(crate) struct Skin {
    /// Without the padding.
    pub(crate) vertex_count: usize,
    pub(crate) has_normals: bool,
    pub(crate) vertices: Vec<SkinVertex>,
    /// Empty if the model lacks them.
    pub(crate) tangents: Vec<Vec4>,
    /// By vertex: its mix, counted within its batch.
    pub(crate) mix_numbers: Vec<u8>,
    pub(crate) mixes: Vec<Mix>,
    pub(crate) batches: Vec<Batch>,
    /// By mesh: the vertices that it uses, in ascending order.
    pub(crate) runs: Vec<Vec<Range<u32>>>,
}

/// What the poses of a model share of its vertices. It is made with the model's first pose.
pub(crate) struct Body {
    /// 0 if the model has no positions.
    pub(crate) vertex_count: usize,
    pub(crate) joint_count: usize,
    /// Each joint that has vertices, with their box in the bind pose. The joint past the last has
    /// those without weights.
    pub(crate) reach: Vec<(usize, Bounds)>,
    /// The least and greatest total weight of a vertex.
    pub(crate) totals: [f32; 2],
    pub(crate) meshes: Vec<MeshReach>,
    /// `skin` is made from these two when a pose is first skinned on the CPU.
    pub(crate) vertices: Vertices,
    pub(crate) indices: Option<Indices>,
    pub(crate) skin: OnceLock<Skin>,
}
