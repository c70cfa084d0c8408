//! Makes a model's GL objects.

use super::allowance::Allowance;
use super::arrays::Arrays;
use super::attributes::Locations;
use super::context::Object;
use super::convert::Geometry;
use super::functions::Kind;
use super::handle::Gl;
use super::lod_errors::LodErrors;
use super::material::GpuMaterial;
use super::model::{GpuMesh, GpuModel};
use super::options::UploadOptions;
use super::preview::Shading;
use super::scratch::Scratch;
use super::skinning::GpuSkin;
use super::state::State;
use super::texture;
use super::transfer::{BufferBytes, Transfer};
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather};
use crate::base::warning::Warnings;
use crate::model::{
    AlphaMode, Attribute, AttributeId, Buffer, ColorSpace, Layout, Material, Mesh, Model,
};
use std::cell::Cell;
use std::collections::HashSet;
use std::rc::Rc;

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
        context.create_marker();
        let can = &context.can;
        let arrays = |locations, for_preview| Arrays {
            vertex_array: can.vertex_arrays.then(|| Object::new(context, Kind::VertexArray)),
            locations,
            for_preview,
            pointed_at: Cell::new(None),
        };
        let host_arrays = arrays(Locations::new(options.locations, can)?, false);
        let geometry = Geometry::new(model, can)?;

        let mut transfers = Vec::new();
        let mut plan = |target, data: &Buffer| {
            BufferBytes::plan(context, target, data.clone(), &mut transfers)
        };
        let vertex_buffer = plan(::gl::ARRAY_BUFFER, &geometry.vertices);
        let indices = geometry.indices.as_ref();
        let index_buffer =
            indices.map(|indices| (plan(::gl::ELEMENT_ARRAY_BUFFER, &indices.data), indices.width));
        let mut smooth_normals = None;
        if !can.derivatives && !model.layout().provides(AttributeId::NORMAL) {
            let of_model = model.smooth_normals()?;
            let normals =
                geometry.each_origin(model).flat_map(|vertex| of_model[vertex as usize].to_array());
            let normals = Buffer::from_words(normals.map(f32::to_bits).gather()?);
            let layout = Layout::packed(vec![Attribute::floats(AttributeId::NORMAL, 3)])?;
            smooth_normals = Some((plan(::gl::ARRAY_BUFFER, &normals), layout));
        }
        let skin = GpuSkin::new(context, model, &geometry, options.skinning, &mut transfers)?;

        let mut state = State::restoring(context);
        texture::create_stand_ins(&mut state)?;
        let is_textured = !options.skip_textures && !model.look.images.is_empty();
        let shading = Shading::new(context, model, options.srgb, is_textured);
        let mut warnings = Warnings::default();
        let materials =
            upload_materials(self, &mut state, model, shading.space, options, &mut warnings)?;
        let mut seen = HashSet::new();
        let textures = materials.iter().flat_map(GpuMaterial::shared_textures);
        transfers.extend(
            textures
                .filter(|texture| seen.insert(Rc::as_ptr(texture)))
                .cloned()
                .map(Transfer::Texture),
        );
        drop(state);

        let mut gpu = GpuModel {
            context: context.clone(),
            vertex_count: geometry.vertex_count(model),
            vertex_buffer,
            index_buffer,
            smooth_normals,
            preview_arrays: arrays(Locations::standard(can), true),
            host_arrays,
            bind_array: can.is_modern().then(|| Object::new(context, Kind::VertexArray)),
            meshes: describe_meshes(model),
            errors: LodErrors::new(model)?,
            range_starts: geometry.range_starts,
            materials,
            variant_count: model.variant_names().len(),
            transfers: transfers.into(),
            warnings: warnings.into_list(),
            owner: model.geometry.identity().clone(),
            blends_dual_quaternions: model.has_dual_quaternion_skin(),
            skins_normals_directly: model.skeleton().skins_normals_directly,
            skin,
            bound_posed: Cell::new(false),
            layout: geometry.layout,
            ranges: geometry.ranges,
            bounds: model.shown_bounds(),
            up_axis: model.origin.up_axis,
            uv_origin: model.origin.uv_origin,
            shading,
            previews: Default::default(),
            scene: model.scene.clone(),
            draw_order: draw_order(model)?,
            scratch: Scratch::new(model)?,
        };
        if !options.in_steps {
            gpu.continue_upload(usize::MAX)?;
        }
        Ok(gpu)
    }
}

impl GpuModel {
    /// Sends about `budget` more bytes of an upload [in steps](UploadOptions::in_steps), and returns
    /// how many are left. With none left, the model can be drawn. A step passes its budget by less than
    /// one row of a texture, or by one level of a compressed texture that the context takes only
    /// whole. All GL state is restored.
    pub fn continue_upload(&mut self, budget: usize) -> Result<usize> {
        self.context.enter()?;
        let mut state = State::restoring(&self.context);
        let mut allowance = Allowance { bytes: budget };
        // The index buffer's binding is part of the VAO.
        if !self.transfers.is_empty()
            && let Some(array) = &self.host_arrays.vertex_array
        {
            state.bind_vertex_array(array.name);
        }
        while let Some(transfer) = self.transfers.front_mut() {
            if allowance.bytes > 0 {
                transfer.advance(&mut state, &mut allowance)?;
            }
            if transfer.bytes_left() > 0 {
                break;
            }
            self.transfers.pop_front();
        }
        Ok(self.transfers.iter().map(Transfer::bytes_left).sum())
    }
}

fn upload_materials(
    gl: &Gl,
    state: &mut State,
    model: &Model,
    preview_space: ColorSpace,
    options: &UploadOptions,
    warnings: &mut Warnings,
) -> Result<Vec<GpuMaterial>> {
    let ignore_opacity = model.look.opacity_is_meaningless();
    let upload = |material: &Material| {
        let opacity = if ignore_opacity { 1.0 } else { material.opacity };
        GpuMaterial::upload(
            gl,
            state,
            model,
            Material { opacity, ..material.clone() },
            preview_space,
            options,
            warnings,
        )
    };
    let mut materials = model.look.materials.iter().map(upload).collect::<Result<Vec<_>>>()?;
    let colors = model.layout().attribute(AttributeId::COLOR);
    materials.push(GpuMaterial::plain(colors.is_some(), preview_space));
    for mesh in model.meshes_with_vertex_alpha() {
        let material = &mut materials[mesh.material.unwrap_or(model.look.materials.len())];
        if material.alpha_mode() == AlphaMode::Opaque {
            material.blend();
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

fn describe_meshes(model: &Model) -> Vec<GpuMesh> {
    let describe = |mesh: &Mesh| {
        let material = mesh.material.unwrap_or(model.look.materials.len());
        GpuMesh {
            material,
            usual_material: material,
            variants: mesh.variants.clone(),
            bounds: mesh.bounds,
            hidden: mesh.hidden,
            in_node_space: mesh.in_node_space,
        }
    };
    model.meshes().iter().map(describe).collect()
}
