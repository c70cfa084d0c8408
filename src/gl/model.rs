//! A model on the GPU: binding its objects, and telling the host their names.

use super::arrays::{self, Arrays, Vertices};
use super::context::{Context, Object};
use super::convert::DrawRange;
use super::lod_errors::LodErrors;
use super::material::GpuMaterial;
use super::preview::Shading;
use super::program::Program;
use super::scratch::Scratch;
use super::skinning::{GpuSkin, Skinning};
use super::state::State;
use super::transfer::Transfer;
use crate::animate::Pose;
use crate::base::error::{Error, Result};
use crate::base::warning::Warning;
use crate::model::{
    Attribute, Axis, Bounds, Identity, IndexWidth, Layout, Scene, TextureSlot, UvOrigin,
    VariantMaterials,
};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

pub(super) struct GpuMesh {
    /// An index into the GPU model's materials, whose last is for meshes without one.
    pub(super) material: usize,
    pub(super) usual_material: usize,
    pub(super) variants: VariantMaterials,
    pub(super) bounds: Bounds,
    pub(super) hidden: bool,
    pub(super) in_node_space: bool,
}

/// A model on the GPU. Once its upload is finished, it keeps no CPU copy of vertices or pixels.
pub struct GpuModel {
    pub(super) context: Rc<Context>,
    pub(super) layout: Layout,
    pub(super) vertex_count: usize,
    pub(super) vertex_buffer: Object,
    pub(super) index_buffer: Option<(Object, IndexWidth)>,
    /// Normals for the preview program, where the model has none and GLSL has no derivatives.
    pub(super) smooth_normals: Option<(Object, Layout)>,
    /// Drawing has its own arrays, so that nothing the host does after a bind call can harm it.
    pub(super) preview_arrays: Arrays,
    pub(super) host_arrays: Arrays,
    pub(super) bind_array: Option<Object>,
    /// The ranges and their starts are as in [`Geometry`](super::convert::Geometry).
    pub(super) ranges: Vec<DrawRange>,
    pub(super) range_starts: Vec<usize>,
    pub(super) errors: LodErrors,
    pub(super) meshes: Vec<GpuMesh>,
    pub(super) materials: Vec<GpuMaterial>,
    pub(super) warnings: Vec<Warning>,
    /// The box around the meshes that the file does not hide.
    pub(super) bounds: Bounds,
    pub(super) up_axis: Axis,
    pub(super) uv_origin: UvOrigin,
    pub(super) shading: Shading,
    pub(super) variant_count: usize,
    /// What an upload in steps has not sent yet.
    pub(super) transfers: VecDeque<Transfer>,
    /// The vertices that a pose must have been made for.
    pub(super) owner: Identity,
    pub(super) skins_normals_directly: bool,
    pub(super) blends_dual_quaternions: bool,
    pub(super) skin: Option<GpuSkin>,
    /// Whether the last bind call came with a pose.
    pub(super) bound_posed: Cell<bool>,
    /// The preview programs, by whether they are instanced, and then by whether they take no pose,
    /// one pose, or a crowd's.
    pub(super) previews: [[RefCell<Option<Rc<Program>>>; 3]; 2],
    pub(super) scene: Arc<Scene>,
    /// All meshes, in the order in which they are drawn.
    pub(super) draw_order: Vec<u32>,
    pub(super) scratch: Scratch,
}

impl GpuModel {
    /// Binds the buffers and points and enables the attribute arrays, for the host's own draw
    /// calls. On OpenGL 3 and ES 3 that is in a VAO of the model's; before, it is in none.
    pub fn bind(&self) -> Result<()> {
        self.bound_posed.set(false);
        self.bind_range(0)
    }

    /// Binds as [`GpuModel::bind`] does, makes `program` current, and gives it a pose, or with
    /// `None` the bind pose. Its textures are left bound, 8 to 10 units after `first_texture_unit`.
    pub fn bind_pose(
        &self,
        pose: Option<&Pose>,
        program: u32,
        first_texture_unit: u32,
    ) -> Result<()> {
        let context = &*self.context;
        context.enter()?;
        self.check_uploaded()?;
        if let Some(pose) = pose {
            pose.check_owner(&self.owner)?;
        }
        let program = context.program_for_posing(program)?;
        program.check_units(first_texture_unit, &context.can)?;
        let mut state = State::new(context, false);
        state.use_program(program.name);
        if let Some(skin) = &self.skin {
            skin.apply(&mut state, &program, [pose].into_iter(), first_texture_unit)?;
        }
        self.bound_posed.set(pose.is_some());
        self.bind_range(0)
    }

    /// Vertex shader text, to follow [`crate::Model::glsl`], with `meshbufSkinPosition(vec3)`,
    /// `meshbufSkinNormal(vec3)` and `meshbufSkinTangent(vec4)`. They work on every route.
    pub fn skinning_glsl(&self) -> String {
        self.posing_glsl(false)
    }

    pub(super) fn posing_glsl(&self, is_for_crowd: bool) -> String {
        let normals =
            if self.skins_normals_directly { "#define MESHBUF_DIRECT_NORMALS\n" } else { "" };
        normals.to_owned()
            + &GpuSkin::glsl(self.skin.as_ref(), is_for_crowd, self.blends_dual_quaternions)
    }

    /// How the model is skinned, if it has a skin or frame data.
    pub fn skinning(&self) -> Option<Skinning> {
        self.skin.as_ref().map(GpuSkin::route)
    }

    /// Binds for one of [`GpuModel::ranges`], which only matters when the model was split.
    pub fn bind_range(&self, range: usize) -> Result<()> {
        let context = &*self.context;
        context.enter()?;
        self.check_uploaded()?;
        let range = self
            .ranges()
            .get(range)
            .ok_or_else(|| Error::out_of_range("range", range, self.ranges().len()))?;
        let mut state = State::new(context, false);
        if context.can.vertex_arrays {
            state.bind_vertex_array(self.vertex_array());
        }
        self.point(
            &mut state,
            &self.host_arrays,
            Vertices { base: range.base_vertex, posed: self.bound_posed.get() },
        );
        if self.bind_array.is_none() {
            let stale =
                context.bound_arrays.replace(state.enabled_arrays()) & !state.enabled_arrays();
            for bit in (0..32).filter(|bit| stale >> bit & 1 != 0) {
                state.enable_array(bit, false);
            }
        }
        Ok(())
    }

    /// Makes `arrays` current for a draw.
    pub(super) fn select(
        &self,
        state: &mut State,
        arrays: &Arrays,
        vertices: Vertices,
        first_use: bool,
    ) {
        if first_use {
            match &arrays.vertex_array {
                Some(array) => state.bind_vertex_array(array.name),
                None => arrays.pointed_at.set(None),
            }
        }
        if arrays.pointed_at.replace(Some(vertices)) != Some(vertices) {
            self.point(state, arrays, vertices);
        }
    }

    fn point(&self, state: &mut State, arrays: &Arrays, vertices: Vertices) {
        let smooth = self.smooth_normals.as_ref().filter(|_| arrays.for_preview);
        let buffers = [
            smooth.map(|(buffer, layout)| (buffer.name, layout)),
            Some((self.vertex_buffer.name, &self.layout)),
            self.skin.as_ref().and_then(GpuSkin::posed_vertices).filter(|_| vertices.posed),
        ];
        for (buffer, layout) in buffers.into_iter().flatten() {
            arrays::point(state, buffer, layout, &arrays.locations, vertices.base);
        }
        state.bind_index_buffer(self.index_buffer());
    }

    /// What the upload had to leave out.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The layout of the vertex buffer, which differs from the model's after a conversion.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The number of vertices in the buffer, which is more than the model's after a split.
    pub fn vertex_count(&self) -> usize {
        self.vertex_count
    }

    /// The size of an index in the index buffer, if there is one.
    pub fn index_width(&self) -> Option<IndexWidth> {
        self.index_buffer.as_ref().map(|(_, width)| *width)
    }

    /// One range for each mesh of the full model; more where 32-bit indices had to be split.
    pub fn ranges(&self) -> &[DrawRange] {
        self.ranges_of(0..self.meshes.len(), 0)
    }

    pub(super) fn ranges_of(&self, meshes: Range<usize>, level: usize) -> &[DrawRange] {
        let start = |mesh: usize| self.range_starts[level * self.meshes.len() + mesh];
        &self.ranges[start(meshes.start)..start(meshes.end)]
    }

    /// The GL name of the vertex buffer.
    pub fn vertex_buffer(&self) -> u32 {
        self.vertex_buffer.name
    }

    /// The GL name of the index buffer, or 0.
    pub fn index_buffer(&self) -> u32 {
        self.index_buffer.as_ref().map_or(0, |(buffer, _)| buffer.name)
    }

    /// The GL name of the VAO that [`GpuModel::bind`] binds, or 0.
    pub fn vertex_array(&self) -> u32 {
        self.bind_array.as_ref().map_or(0, |array| array.name)
    }

    /// Whether colour maps have sRGB formats, as asked for and where the context has them.
    pub fn has_srgb_textures(&self) -> bool {
        self.shading.has_srgb_textures
    }

    /// How this context names the type of an attribute of [`GpuModel::layout`].
    pub(crate) fn gl_type(&self, attribute: &Attribute) -> u32 {
        self.context.can.attribute_type(attribute.kind).unwrap_or(::gl::FLOAT)
    }

    /// The GL name of the texture in a slot. `None` for `material` means the meshes without one.
    pub fn texture(&self, material: Option<usize>, slot: TextureSlot) -> Option<u32> {
        self.materials[self.material_number(material).ok()?].texture(slot)
    }

    /// Draws a slot with a texture of the host's, which stays the host's to delete, or with none.
    /// `None` for `material` means the meshes without one.
    pub fn set_texture(
        &mut self,
        material: Option<usize>,
        slot: TextureSlot,
        name: Option<u32>,
    ) -> Result<()> {
        let number = self.material_number(material)?;
        self.materials[number].set_texture(slot, name);
        if !std::mem::replace(&mut self.shading.is_textured, true) {
            self.previews = Default::default();
        }
        Ok(())
    }

    /// Gives the meshes the materials of one of the model's variants, or with `None` their usual ones.
    pub fn set_variant(&mut self, variant: Option<usize>) -> Result<()> {
        if let Some(variant) = variant.filter(|&variant| variant >= self.variant_count) {
            return Err(Error::out_of_range("variant", variant, self.variant_count));
        }
        for mesh in &mut self.meshes {
            let mut choices = mesh.variants.iter().flat_map(|all| all.iter());
            let choice = choices.find(|choice| Some(choice.variant as usize) == variant);
            mesh.material = choice.map_or(mesh.usual_material, |choice| choice.material as usize);
        }
        Ok(())
    }

    pub(super) fn check_uploaded(&self) -> Result<()> {
        if self.transfers.is_empty() {
            return Ok(());
        }
        Err(Error::argument(
            "the model's upload is not finished; continue it until no bytes are left",
        ))
    }

    fn material_number(&self, material: Option<usize>) -> Result<usize> {
        let count = self.materials.len() - 1;
        match material {
            Some(index) if index >= count => Err(Error::out_of_range("material", index, count)),
            _ => Ok(material.unwrap_or(count)),
        }
    }
}
