//! A model's GL objects: uploading them, binding them and telling the host their names.

use super::attributes::{self, Locations};
use super::context::{Context, Gl, Object};
use super::convert::{DrawRange, Geometry};
use super::functions::Kind;
use super::material::GpuMaterial;
use super::program::Program;
use super::skinning::{GpuSkin, Skinning};
use super::state::State;
use super::texture;
use crate::animate::Pose;
use crate::error::{Error, ErrorKind, Result, Warning, Warnings};
use crate::memory::{self, Gather};
use crate::model::{
    AlphaMode, Attribute, AttributeId, Axis, Bounds, IndexWidth, Layout, Material, Mesh, Model,
    Skeleton, TextureSlot, UvOrigin,
};
use ::gl::types::GLenum;
use glam::Vec3;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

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
}

pub(super) struct GpuMesh {
    pub(super) ranges: Range<usize>,
    /// The last of the GPU materials stands in for none.
    pub(super) material: usize,
    pub(super) centre: Vec3,
}

/// A set of attribute pointers, in a VAO where the context has them.
pub(super) struct Arrays {
    vertex_array: Option<Object>,
    pub(super) locations: Locations,
    /// Whether it feeds the preview program.
    for_preview: bool,
    /// What the VAO is known to point at.
    pub(super) pointed_at: Cell<Option<Vertices>>,
}

/// Which vertices a draw call reads.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Vertices {
    pub(super) base: usize,
    /// Those that the CPU has skinned, if the model takes that route.
    pub(super) posed: bool,
}

/// A model on the GPU. It keeps no CPU copy of vertices or pixels.
pub struct GpuModel {
    pub(super) context: Rc<Context>,
    pub(super) layout: Layout,
    vertex_count: usize,
    vertex_buffer: Object,
    pub(super) index_buffer: Option<(Object, IndexWidth)>,
    /// For the preview program, where the model has no normals and GLSL has no derivatives.
    smooth_normals: Option<(Object, Layout)>,
    /// Drawing has its own arrays, so that nothing the host does after a bind call can harm it.
    pub(super) preview_arrays: Arrays,
    pub(super) host_arrays: Arrays,
    bind_array: Option<Object>,
    pub(super) ranges: Vec<DrawRange>,
    pub(super) meshes: Vec<GpuMesh>,
    pub(super) materials: Vec<GpuMaterial>,
    warnings: Vec<Warning>,
    pub(super) bounds: Bounds,
    pub(super) up_axis: Axis,
    pub(super) uv_origin: UvOrigin,
    pub(super) srgb: bool,
    pub(super) textured: bool,
    pub(super) skeleton: Arc<Skeleton>,
    pub(super) skin: Option<GpuSkin>,
    /// Whether the last bind call came with a pose.
    bound_posed: Cell<bool>,
    /// By whether they are instanced, then by whether they skin.
    pub(super) previews: [[RefCell<Option<Rc<Program>>>; 2]; 2],
    /// Room to sort the blended meshes in, so that a frame allocates nothing.
    pub(super) sorted: RefCell<Vec<(f32, usize)>>,
}

impl Gl {
    /// Uploads a model, converting what the context lacks. All GL state is restored.
    pub fn upload(&self, model: &Model, options: &UploadOptions) -> Result<GpuModel> {
        let context = &self.context;
        context.enter()?;
        if model.meshes.is_empty() {
            return Err(Error::unsupported(
                "the model has no meshes; add its clips to one that has",
            ));
        }
        memory::probe(4 * model.list_bytes())?;
        let can = &context.can;
        let arrays = |locations, for_preview| Arrays {
            vertex_array: can.vertex_arrays.then(|| Object::new(context, Kind::VertexArray)),
            locations,
            for_preview,
            pointed_at: Cell::new(None),
        };
        let host_arrays = arrays(Locations::new(options.locations, can)?, false);
        let geometry = Geometry::new(model, can)?;

        let mut state = State::restoring(context);
        host_arrays.vertex_array.as_ref().inspect(|array| state.bind_vertex_array(array.name));
        let mut upload = |target, bytes: &[u8]| upload_buffer(context, &mut state, target, bytes);
        let vertex_buffer = upload(::gl::ARRAY_BUFFER, geometry.vertices.bytes())?;
        let mut index_buffer = None;
        if let Some(indices) = &geometry.indices {
            index_buffer =
                Some((upload(::gl::ELEMENT_ARRAY_BUFFER, indices.data.bytes())?, indices.width));
        }
        let mut smooth_normals = None;
        if !can.derivatives && !model.layout.provides(AttributeId::NORMAL) {
            let of_model = model.smooth_normals()?;
            let normals =
                geometry.each_origin(model).map(|it| of_model[it as usize].to_array()).gather()?;
            let layout = Layout::packed(vec![Attribute::floats(AttributeId::NORMAL, 3)])?;
            smooth_normals =
                Some((upload(::gl::ARRAY_BUFFER, bytemuck::cast_slice(&normals))?, layout));
        }
        texture::create_stand_ins(&mut state);
        let mut warnings = Warnings::default();

        Ok(GpuModel {
            context: context.clone(),
            vertex_count: geometry.vertex_count(model),
            vertex_buffer,
            index_buffer,
            smooth_normals,
            preview_arrays: arrays(Locations::standard(can), true),
            host_arrays,
            bind_array: can.is_modern().then(|| Object::new(context, Kind::VertexArray)),
            meshes: describe_meshes(model, &geometry.ranges),
            materials: upload_materials(context, &mut state, model, options, &mut warnings)?,
            warnings: warnings.into_list(),
            skeleton: model.skeleton.clone(),
            skin: GpuSkin::new(context, &mut state, model, &geometry, options.skinning)?,
            bound_posed: Cell::new(false),
            layout: geometry.layout,
            ranges: geometry.ranges,
            bounds: model.bounds(),
            up_axis: model.up_axis,
            uv_origin: model.uv_origin,
            srgb: options.srgb,
            textured: !options.skip_textures && !model.images.is_empty(),
            previews: Default::default(),
            sorted: RefCell::new(Vec::with_capacity(model.meshes.len())),
        })
    }
}

fn upload_buffer(
    context: &Rc<Context>,
    state: &mut State,
    target: GLenum,
    bytes: &[u8],
) -> Result<Object> {
    let buffer = Object::new(context, Kind::Buffer);
    match target {
        ::gl::ARRAY_BUFFER => state.bind_array_buffer(buffer.name),
        _ => state.bind_index_buffer(buffer.name),
    }
    context.api.fill_buffer(target, bytes, ::gl::STATIC_DRAW);
    // The error flag belongs to the host, so the size has to tell whether this worked.
    if i32::try_from(bytes.len()).is_ok_and(|size| size != context.api.buffer_size(target)) {
        let cause = format!("GL did not take a buffer of {} bytes", bytes.len());
        return Err(Error::new(ErrorKind::OutOfMemory, cause));
    }
    Ok(buffer)
}

fn upload_materials(
    context: &Rc<Context>,
    state: &mut State,
    model: &Model,
    options: &UploadOptions,
    warnings: &mut Warnings,
) -> Result<Vec<GpuMaterial>> {
    let ignore_opacity = model.opacity_is_meaningless();
    let upload = |material: &Material| {
        let opacity = if ignore_opacity { 1.0 } else { material.opacity };
        GpuMaterial::upload(
            context,
            state,
            model,
            Material { opacity, ..material.clone() },
            options,
            warnings,
        )
    };
    let mut materials = model.materials.iter().map(upload).collect::<Result<Vec<_>>>()?;
    let colors = model.layout.attribute(AttributeId::COLOR);
    materials.push(GpuMaterial::plain(colors.is_some()));
    // An alpha channel that is zero throughout is unused, not invisible.
    if let Some(colors) = colors.filter(|it| it.components == 4)
        && model.each_vertex().any(|vertex| colors.fetch(vertex)[3] > 0.0)
    {
        for mesh in &model.meshes {
            let material = &mut materials[mesh.material.unwrap_or(model.materials.len())];
            let translucent = |index| colors.fetch(model.vertex(index))[3] < 1.0;
            if material.alpha_mode() == AlphaMode::Opaque
                && !mesh.material.is_some_and(|it| model.materials[it].is_literal())
                && model.corners(mesh.range()).any(translucent)
            {
                material.blend();
            }
        }
    }
    Ok(materials)
}

fn describe_meshes(model: &Model, ranges: &[DrawRange]) -> Vec<GpuMesh> {
    let mut next = 0;
    let describe = |(mesh, own): (&Mesh, &[DrawRange])| {
        next += own.len();
        let material = mesh.material.unwrap_or(model.materials.len());
        GpuMesh { ranges: next - own.len()..next, material, centre: mesh.bounds.centre() }
    };
    model.meshes.iter().zip(ranges.chunk_by(|a, b| a.mesh == b.mesh)).map(describe).collect()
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
        pose.map_or(Ok(()), |pose| pose.check_owner(&self.skeleton))?;
        let program = Program::for_posing(context, program)?;
        program.check_units(first_texture_unit, &context.can)?;
        let mut state = State::new(context, false);
        state.use_program(program.name);
        if let Some(skin) = &self.skin {
            skin.apply(&mut state, &program, pose, first_texture_unit)?;
        }
        self.bound_posed.set(pose.is_some());
        self.bind_range(0)
    }

    /// Vertex shader text, to follow [`Model::glsl`], that defines `meshbufSkinPosition(vec3)`,
    /// `meshbufSkinNormal(vec3)` and `meshbufSkinTangent(vec4)`. They work on every route.
    pub fn skinning_glsl(&self) -> String {
        let normals = if self.skeleton.skins_normals_directly {
            "#define MESHBUF_DIRECT_NORMALS\n"
        } else {
            ""
        };
        normals.to_owned() + &GpuSkin::glsl(self.skin.as_ref())
    }

    /// How the model is skinned, if it has a skin or frame data.
    pub fn skinning(&self) -> Option<Skinning> {
        self.skin.as_ref().map(GpuSkin::route)
    }

    /// Binds for one of [`GpuModel::ranges`], which only matters when the model was split.
    pub fn bind_range(&self, range: usize) -> Result<()> {
        let context = &*self.context;
        context.enter()?;
        let range = self
            .ranges
            .get(range)
            .ok_or_else(|| Error::out_of_range("range", range, self.ranges.len()))?;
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
            (0..32)
                .filter(|bit| stale >> bit & 1 != 0)
                .for_each(|bit| state.enable_array(bit, false));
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
        match &arrays.vertex_array {
            Some(array) if first_use => state.bind_vertex_array(array.name),
            None if first_use => arrays.pointed_at.set(None),
            _ => {}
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
            attributes::point(state, buffer, layout, &arrays.locations, vertices.base);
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

    /// One range for each mesh; more where 32-bit indices had to be split.
    pub fn ranges(&self) -> &[DrawRange] {
        &self.ranges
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
        self.srgb && self.context.can.srgb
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
        if !std::mem::replace(&mut self.textured, true) {
            self.previews = Default::default();
        }
        Ok(())
    }

    fn material_number(&self, material: Option<usize>) -> Result<usize> {
        let count = self.materials.len() - 1;
        match material {
            Some(index) if index >= count => Err(Error::out_of_range("material", index, count)),
            _ => Ok(material.unwrap_or(count)),
        }
    }
}
