//! The host's options for an upload and for a draw.

use super::skinning::Skinning;
use crate::animate::Pose;

/// How to upload a model. Start from `default()`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct UploadOptions<'a> {
    /// By attribute id: its location in the host's programs. `None`, or an id past the end, leaves
    /// that attribute out. If this is empty, each id is its own location.
    pub locations: &'a [Option<u32>],
    /// Colour maps are sRGB, and the preview program lights in linear space.
    pub srgb: bool,
    /// Upload no images.
    pub skip_textures: bool,
    /// Skin by this route or fail. By default, by the first that the context has room for.
    pub skinning: Option<Skinning>,
    /// Filter textures with up to this many samples, as far as the context can. 0 and 1 are off.
    pub anisotropy: u32,
    /// Make the objects, and leave their data to
    /// [`GpuModel::continue_upload`](super::GpuModel::continue_upload).
    pub in_steps: bool,
}

/// How to draw a model. Start from `default()`. Matrices are column-major.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct DrawOptions<'a> {
    /// World space to clip space. Without it the preview program frames the model in the viewport,
    /// and a host's program keeps its own `uViewProjection`.
    pub view_projection: Option<&'a [f32; 16]>,
    /// Model space to world space; the identity by default.
    pub model: Option<&'a [f32; 16]>,
    /// A pose of this model; the bind pose by default. All instances share it.
    pub pose: Option<&'a Pose>,
    /// Instead of `pose`: one for each of `instances`.
    pub poses: Option<&'a [&'a Pose]>,
    /// The host's own linked program, instead of the preview program.
    pub program: Option<u32>,
    /// Draw one copy for each of these matrices, which apply after `model`.
    pub instances: Option<&'a [[f32; 16]]>,
    /// Without `instances`: this many copies, for a program that reads `gl_InstanceID`.
    pub instance_count: Option<u32>,
    /// Draw only these meshes. One that the file hides is drawn if it is listed here.
    pub meshes: Option<&'a [u32]>,
    /// Leave out each copy of a mesh whose box lies outside the view. It needs `view_projection`.
    pub frustum_cull: bool,
    /// The first of the texture units that are used.
    pub first_texture_unit: u32,
    /// Leave out the meshes that are opaque or cut out.
    pub skip_opaque: bool,
    /// Leave out the meshes that are blended.
    pub skip_blended: bool,
    /// Do not touch blending, the depth test or depth writes.
    pub keep_raster_state: bool,
    /// Restore nothing, which saves the queries that restoring needs. No VAO is left bound.
    pub skip_restore: bool,
    /// `program` has not been linked again, or deleted, since it last drew. That saves looking up
    /// its uniforms.
    pub same_program: bool,
    /// The preview program shows colours without lighting them.
    pub unlit: bool,
    /// The framebuffer encodes sRGB itself, so the preview program must not where it lights in linear
    /// space.
    pub srgb_framebuffer: bool,
    /// Cull the back faces of each material that is not double-sided, and of no other.
    pub cull_back_faces: bool,
    /// Leave the host's sampler objects on the texture units of materials.
    pub keep_samplers: bool,
    /// Give `program` the maps of all slots and all values of a material, and not just the basic ones.
    pub whole_materials: bool,
    /// Gets a mesh's number before each draw call for it, when its material has been set. It may set
    /// uniforms and bind textures to units of its own, and must not use this context's handles.
    pub before_mesh: Option<&'a (dyn Fn(usize) + Sync)>,
    /// The level of detail to draw, or the model's coarsest if it has fewer.
    pub lod: usize,
    /// Draw each copy at its coarsest level whose error takes at most so many pixels of the viewport,
    /// and at none finer than `lod`. With a host's program it needs `view_projection`.
    pub lod_pixels: Option<f32>,
}
