//! A tree of nodes and what they show, as a glTF or FBX reader describes it.

use super::surface::Surface;
use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use crate::model::{Curves, Mesh, MorphTarget, Trs, check_buffer_size};
use glam::Mat4;

pub(crate) struct Node {
    pub(crate) name: String,
    /// It comes before the node.
    pub(crate) parent: Option<usize>,
    pub(crate) rest: Trs,
    /// The same, with any shear.
    pub(crate) matrix: Mat4,
    pub(crate) role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// What it becomes follows from how it is used.
    Plain,
    Bone,
    /// It stays an attachment even if clips move it.
    Attachment,
    /// It is neither a joint nor an attachment unless it has to be.
    Structure,
}

/// One joint of a skin.
#[derive(Clone, Copy)]
pub(crate) struct SkinJoint {
    pub(crate) node: usize,
    /// From the mesh's space to the node's.
    pub(crate) inverse_bind: Mat4,
}

pub(crate) struct Clip {
    pub(crate) name: String,
    /// Its joint drivers aim at nodes. Time is in seconds.
    pub(crate) curves: Curves,
    pub(crate) fps: f32,
    pub(crate) loops: bool,
}

/// One surface, shown by one node.
pub(crate) struct Placement {
    pub(crate) surface: usize,
    pub(crate) node: usize,
    pub(crate) skin: Option<usize>,
    /// The morph target of the surface's first shape.
    pub(crate) first_target: usize,
    /// Its names and its material. The range and the bounds are not yet known.
    pub(crate) mesh: Mesh,
}

#[derive(Default)]
pub(crate) struct Scene<'a> {
    pub(crate) nodes: Temporary<Node>,
    pub(crate) skins: Temporary<Temporary<SkinJoint>>,
    /// Each is described once, however many nodes show it.
    pub(crate) surfaces: Temporary<Surface<'a>>,
    pub(super) placements: Temporary<Placement>,
    pub(crate) targets: Vec<MorphTarget>,
    pub(crate) clips: Temporary<Clip>,
    /// The corners of all placements so far, which bound the index buffer from below.
    corner_count: usize,
    /// The same for the surfaces, each counted once.
    expected_corners: usize,
}

impl Scene<'_> {
    /// Fails if a surface that is to be shown makes the model too large, before any pass over it.
    pub(crate) fn expect(&mut self, surface: &Surface) -> Result<()> {
        self.expected_corners = self.expected_corners.saturating_add(surface.corners.count());
        check_buffer_size(self.expected_corners.saturating_mul(2))
    }

    /// Any number of nodes can show one surface, so a small file can ask for too much.
    pub(crate) fn place(&mut self, placement: Placement) -> Result<()> {
        let corners = self.surfaces[placement.surface].corners.count();
        self.corner_count = self.corner_count.saturating_add(corners);
        check_buffer_size(self.corner_count.saturating_mul(2))?;
        if corners == 0 { Ok(()) } else { memory::push(&mut self.placements, placement) }
    }
}
