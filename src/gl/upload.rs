//! Makes a model's GL objects.

use super::attributes::Locations;
use super::context::{Context, Gl, Object};
use super::convert::{DrawRange, Geometry};
use super::functions::Kind;
use super::material::GpuMaterial;
use super::model::{Arrays, GpuMesh, GpuModel};
use super::passes::Scratch;
use super::skinning::{GpuSkin, Skinning};
use super::state::State;
use super::texture;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::memory::{self, Gather};
use crate::base::warning::Warnings;
use crate::model::{AlphaMode, Attribute, AttributeId, Layout, Material, Mesh, Model};
use ::gl::types::GLenum;
use std::cell::Cell;
use std::rc::Rc;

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

impl Gl {
    /// Uploads a model, converting what the context lacks. All GL state is restored.
    pub fn upload(&self, model: &Model, options: &UploadOptions) -> Result<GpuModel> {
        let context = &self.context;
        context.enter()?;
        if model.geometry.meshes.is_empty() {
            return Err(Error::unsupported(
                "the model has no meshes; add its clips to one that has",
            ));
        }
        memory::require_room(4 * model.list_bytes())?;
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
        if !can.derivatives && !model.layout().provides(AttributeId::NORMAL) {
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
            owner: model.geometry.identity().clone(),
            blends_dual_quaternions: model.has_dual_quaternion_skin(),
            skins_normals_directly: model.skeleton().skins_normals_directly,
            skin: GpuSkin::new(context, &mut state, model, &geometry, options.skinning)?,
            bound_posed: Cell::new(false),
            layout: geometry.layout,
            ranges: geometry.ranges,
            bounds: model.shown_bounds(),
            up_axis: model.origin.up_axis,
            uv_origin: model.origin.uv_origin,
            srgb: options.srgb,
            textured: !options.skip_textures && !model.look.images.is_empty(),
            previews: Default::default(),
            scene: model.scene.clone(),
            draw_order: draw_order(model)?,
            scratch: Scratch::new(model)?,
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
    let ignore_opacity = model.look.opacity_is_meaningless();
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
    let mut materials = model.look.materials.iter().map(upload).collect::<Result<Vec<_>>>()?;
    let colors = model.layout().attribute(AttributeId::COLOR);
    materials.push(GpuMaterial::plain(colors.is_some()));
    // An alpha channel that is zero throughout is unused, not invisible.
    if let Some(colors) = colors.filter(|it| it.components == 4)
        && model.each_vertex().any(|vertex| colors.fetch(vertex)[3] > 0.0)
    {
        for mesh in &model.geometry.meshes {
            let material = &mut materials[mesh.material.unwrap_or(model.look.materials.len())];
            let translucent = |index| colors.fetch(model.vertex(index))[3] < 1.0;
            if material.alpha_mode() == AlphaMode::Opaque
                && !mesh.material.is_some_and(|it| model.look.materials[it].is_literal())
                && model.corners(mesh.range()).any(translucent)
            {
                material.blend();
            }
        }
    }
    Ok(materials)
}

/// A kept scene is drawn by material, and any other model as its file has it.
fn draw_order(model: &Model) -> Result<Vec<u32>> {
    let mut order = (0..model.meshes().len() as u32).gather()?;
    if model.keeps_scene() {
        order.sort_unstable_by_key(|&mesh| (model.meshes()[mesh as usize].material, mesh));
    }
    Ok(order)
}

fn describe_meshes(model: &Model, ranges: &[DrawRange]) -> Vec<GpuMesh> {
    let mut next = 0;
    let describe = |(mesh, own): (&Mesh, &[DrawRange])| {
        next += own.len();
        let material = mesh.material.unwrap_or(model.look.materials.len());
        GpuMesh {
            ranges: next - own.len()..next,
            material,
            bounds: mesh.bounds,
            hidden: mesh.hidden,
            in_node_space: mesh.in_node_space,
        }
    };
    model
        .geometry
        .meshes
        .iter()
        .zip(ranges.chunk_by(|a, b| a.mesh == b.mesh))
        .map(describe)
        .collect()
}
