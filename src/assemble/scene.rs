//! A tree of nodes and what they show, as a glTF or FBX reader describes it.

use super::surface::Surface;
use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use crate::model::{
    Attribute, AttributeId, Curves, Extras, Layout, MorphTarget, Scene, Trs, Visibility,
    check_buffer_size,
};
use glam::Mat4;

pub(crate) struct SourceNode {
    pub(crate) name: String,
    /// The node's parent, which must come before it.
    pub(crate) parent: Option<usize>,
    pub(crate) rest: Trs,
    /// The same transform as `rest`, but with any shear.
    pub(crate) matrix: Mat4,
    pub(crate) role: Role,
    /// Whether the model reports it. A node of another scene is only here for skins and clips.
    pub(crate) is_listed: bool,
    pub(crate) visibility: Visibility,
    pub(crate) extras: Option<Extras>,
}

impl SourceNode {
    /// A node without a name that only holds other things.
    pub(crate) fn new(parent: Option<usize>, rest: Trs) -> Self {
        Self {
            name: String::new(),
            parent,
            rest,
            matrix: rest.matrix(),
            role: Role::Structure,
            is_listed: true,
            visibility: Visibility::Inherited,
            extras: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// The node becomes a joint, an attachment or neither, depending on how it is used.
    Plain,
    Bone,
    /// The node stays an attachment even if clips move it.
    Attachment,
    /// The node is neither a joint nor an attachment unless it has to be.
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

/// A surface with its material, which any number of nodes may show.
pub(crate) struct SourceMesh {
    pub(crate) surface: usize,
    /// With `None`, the mesh takes the name of its node.
    pub(crate) name: Option<String>,
    pub(crate) material: Option<usize>,
    pub(crate) variants: crate::model::VariantMaterials,
    pub(crate) extras: Option<Extras>,
    /// From the surface's space to its node's, if they differ.
    pub(crate) offset: Option<Mat4>,
}

/// One mesh, shown by one node.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub(crate) mesh: usize,
    pub(crate) node: usize,
    /// The node that the mesh is named after. For an instance, that is the parent of `node`.
    pub(crate) object: usize,
    pub(crate) skin: Option<usize>,
    /// The morph target of the surface's first shape.
    pub(crate) first_target: usize,
}

#[derive(Default)]
pub(crate) struct SceneBuilder<'a> {
    /// The resulting scene, still without its nodes. Until the builder finishes, its cameras and
    /// lights have indices into `nodes` below.
    pub(crate) scene: Scene,
    pub(crate) nodes: Temporary<SourceNode>,
    pub(crate) skins: Temporary<Temporary<SkinJoint>>,
    pub(crate) blends_dual_quaternions: bool,
    /// Each surface is described once, however many nodes show it.
    pub(crate) surfaces: Temporary<Surface<'a>>,
    pub(crate) meshes: Temporary<SourceMesh>,
    pub(super) placements: Temporary<Placement>,
    /// The attributes beyond the standard ones, in the order of their ids.
    pub(super) custom_attributes: Vec<Attribute>,
    pub(crate) targets: Vec<MorphTarget>,
    pub(crate) clips: Temporary<Clip>,
    /// The corners of all placements so far, which bound the index buffer from below.
    corner_count: usize,
    /// The corners of all surfaces that were passed to `expect`, each surface counted once.
    expected_corners: usize,
}

impl<'a> SceneBuilder<'a> {
    /// Fails if a surface that is to be shown makes the model too large, before any pass over it.
    pub(crate) fn expect(&mut self, surface: &Surface) -> Result<()> {
        self.expected_corners = self.expected_corners.saturating_add(surface.corners.count());
        check_buffer_size(self.expected_corners.saturating_mul(2))
    }

    /// Adds a placement, unless its surface has no corners. Fails if the model becomes too large:
    /// any number of nodes can show one surface, so a small file can ask for too much.
    pub(crate) fn place(&mut self, placement: Placement) -> Result<()> {
        let corners = self.surface_of(&placement).corners.count();
        if !self.scene.is_kept {
            self.corner_count = self.corner_count.saturating_add(corners);
            check_buffer_size(self.corner_count.saturating_mul(2))?;
        }
        if corners == 0 { Ok(()) } else { memory::push(&mut self.placements, placement) }
    }

    /// The id of an attribute that the file names. `None` if a vertex has no room left for it, or
    /// if another mesh has given it fewer components.
    pub(crate) fn custom_attribute(&mut self, name: &str, components: u8) -> Option<AttributeId> {
        const MOST_STANDARD_BYTES: usize = 96;
        let known = &mut self.custom_attributes;
        if let Some(same) = known.iter().find(|attribute| attribute.name == name) {
            return (components <= same.components).then_some(same.id);
        }
        let id = AttributeId(AttributeId::FIRST_CUSTOM.0 + known.len() as u8);
        let new = Attribute { name: name.to_owned().into(), ..Attribute::floats(id, components) };
        let bytes: usize = known.iter().chain([&new]).map(Attribute::bytes).sum();
        if MOST_STANDARD_BYTES + bytes > Layout::MAX_STRIDE {
            return None;
        }
        known.push(new);
        Some(id)
    }

    pub(super) fn surface_of(&self, placement: &Placement) -> &Surface<'a> {
        &self.surfaces[self.meshes[placement.mesh].surface]
    }
}
