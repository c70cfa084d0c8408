//! The GL calls of one draw, once its program and camera are chosen.

use super::DrawOptions;
use super::camera::Camera;
use super::context::Context;
use super::model::{Arrays, GpuModel, Vertices};
use super::program::{Program, Uniform};
use super::skinning::Skinning;
use super::state::State;
use crate::base::error::Result;
use crate::model::{AlphaMode, Primitive, UvOrigin};
use ::gl::types::GLuint;
use glam::{Mat3, Mat4, Vec3};
use std::cell::LazyCell;
use std::ops::Range;

/// How the copies of a model get to their places.
#[derive(Clone, Copy)]
pub(super) enum Copies<'a> {
    One,
    /// One draw call makes this many.
    Instanced(i32),
    /// A draw call for each, with `uModel` set anew.
    Looped(&'a [[f32; 16]]),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pass {
    Opaque,
    /// The parts of a blended mesh that hide what is behind them, and so need no sorting.
    SolidParts,
    Blended,
}

pub(super) struct Frame<'a> {
    pub(super) gpu: &'a GpuModel,
    pub(super) options: &'a DrawOptions<'a>,
    pub(super) state: State<'a>,
    pub(super) program: &'a Program,
    pub(super) arrays: &'a Arrays,
    pub(super) camera: Option<Camera>,
    pub(super) model: Mat4,
    pub(super) copies: Copies<'a>,
    pub(super) applied: Option<(usize, Pass)>,
}

impl Frame<'_> {
    fn set<const N: usize>(&self, uniform: Uniform, values: [f32; N]) {
        let (api, location) = (&self.state.context.api, self.program.uniform(uniform));
        match N {
            ..=4 => location.set(api, std::array::from_fn(|at| values[at % N]), N),
            _ => api.set_uniform(location.number, &values),
        }
    }

    fn set_model(&self, model: Mat4) {
        self.set(Uniform::Model, model.to_cols_array());
        if self.program.uniform(Uniform::NormalMatrix).exists() {
            self.set(
                Uniform::NormalMatrix,
                Mat3::from_mat4(model).inverse().transpose().to_cols_array(),
            );
        }
    }

    fn select(&mut self, base: usize, first_use: bool) {
        let posed = self.options.pose.is_some() && self.gpu.skinning() == Some(Skinning::Cpu);
        let vertices = Vertices { base, posed };
        // The instance matrix goes last: it may share locations with attributes that go unused.
        if first_use || self.arrays.pointed_at.get() != Some(vertices) {
            self.gpu.select(&mut self.state, self.arrays, vertices, first_use);
            self.point_instances();
        }
    }

    pub(super) fn begin(&mut self, base_vertex: usize) -> Result<()> {
        let Context { api, can, .. } = self.state.context;
        self.state.use_program(self.program.name);
        self.set(Uniform::Scale, self.gpu.layout.scale);
        self.set(Uniform::Bias, self.gpu.layout.bias);
        self.set_model(self.model);
        if let Some(camera) = &self.camera {
            self.set(Uniform::ViewProjection, camera.view_projection.to_cols_array());
            if self.program.uniform(Uniform::Eye).exists() {
                self.set(Uniform::Eye, camera.eye().to_array());
            }
            if self.options.program.is_none() {
                let v_direction =
                    if self.gpu.uv_origin == UvOrigin::BottomLeft { 1.0 } else { -1.0 };
                self.set(Uniform::PreviewLight, camera.key_light().extend(v_direction).to_array());
            }
        }
        for ((sampler, _), unit) in
            self.program.samplers.iter().zip(self.options.first_texture_unit..)
        {
            sampler.set_sampler(api, unit);
        }
        let has_points =
            self.gpu.ranges.last().is_some_and(|range| range.primitive == Primitive::Points);
        if has_points && !can.es && self.options.program.is_none() {
            self.state.set_feature(::gl::PROGRAM_POINT_SIZE, true);
        }
        if !self.options.keep_raster_state {
            self.state.set_feature(::gl::DEPTH_TEST, true);
        }
        if let Some(skin) = &self.gpu.skin {
            let DrawOptions { pose, first_texture_unit, .. } = *self.options;
            skin.apply(&mut self.state, self.program, pose, first_texture_unit)?;
        }
        self.select(base_vertex, true);
        Ok(())
    }

    fn instance_columns(&self) -> impl Iterator<Item = (usize, GLuint)> + use<> {
        self.program.instance_input.into_iter().flat_map(|first| (first..first + 4).enumerate())
    }

    fn point_instances(&mut self) {
        let context = self.state.context;
        let matrices =
            self.options.instances.filter(|_| matches!(self.copies, Copies::Instanced(_)));
        if let Some(matrices) = matrices {
            self.state.bind_array_buffer(context.instance_buffer());
            context.api.fill_buffer(
                ::gl::ARRAY_BUFFER,
                bytemuck::cast_slice(matrices),
                ::gl::STREAM_DRAW,
            );
        }
        for (column, location) in self.instance_columns() {
            self.state.enable_array(location, matrices.is_some());
            if matrices.is_some() {
                // SAFETY: the instance buffer was bound above, so the offset is no address.
                unsafe {
                    context.api.attribute_pointer(
                        location,
                        4,
                        ::gl::FLOAT,
                        ::gl::FALSE,
                        64,
                        16 * column,
                    );
                }
                context.api.attribute_divisor(location, 1);
            } else {
                context.api.attribute_constant(location, Mat4::IDENTITY.col(column).as_ref());
            }
        }
    }

    pub(super) fn end(&mut self) {
        for (_, location) in self.instance_columns() {
            self.state.enable_array(location, false);
            if self.state.context.can.instancing {
                self.state.context.api.attribute_divisor(location, 0);
            }
            // The columns may have taken the place of an attribute that another program reads.
            self.arrays.pointed_at.set(None);
        }
        // Later draws trust this VAO, so the host's next glBindBuffer must not land in it.
        if self.options.skip_restore && self.arrays.vertex_array.is_some() {
            self.state.bind_vertex_array(0);
        }
    }

    pub(super) fn draw_opaque(&mut self, meshes: Range<usize>) {
        let gpu = self.gpu;
        if !self.options.keep_raster_state {
            self.state.set_feature(::gl::BLEND, false);
            self.state.write_depth(true);
        }
        for mesh in meshes {
            let material = &gpu.materials[gpu.meshes[mesh].material];
            if !material.alpha_mode().blends() {
                self.draw_mesh(mesh, Pass::Opaque);
            } else if material.has_solid_parts() && self.options.program.is_none() {
                self.draw_mesh(mesh, Pass::SolidParts);
            }
        }
    }

    pub(super) fn draw_blended(&mut self, meshes: Range<usize>) {
        let gpu = self.gpu;
        let mut sorted = gpu.sorted.borrow_mut();
        sorted.clear();
        let mode = |mesh: usize| gpu.materials[gpu.meshes[mesh].material].alpha_mode();
        let blended = meshes.filter(|&mesh| mode(mesh).blends());
        let forwards = LazyCell::new(|| self.camera.as_ref().map_or(Vec3::ZERO, Camera::forwards));
        sorted.extend(blended.map(|mesh| {
            // Adding 0 makes -0 sort as 0.
            (forwards.dot(self.model.transform_point3(gpu.meshes[mesh].centre)) + 0.0, mesh)
        }));
        sorted.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        for alike in sorted.chunk_by(|a, b| mode(a.1) == mode(b.1)) {
            if !self.options.keep_raster_state {
                self.state.blend(mode(alike[0].1) == AlphaMode::Add);
                self.state.write_depth(false);
            }
            alike.iter().for_each(|&(_, mesh)| self.draw_mesh(mesh, Pass::Blended));
        }
        // Even without restoring: the host's next glClear would leave the depth buffer alone.
        if !sorted.is_empty() && !self.options.keep_raster_state {
            self.state.write_depth(true);
        }
    }

    fn draw_mesh(&mut self, mesh: usize, pass: Pass) {
        let (gpu, options) = (self.gpu, self.options);
        let mesh = &gpu.meshes[mesh];
        if self.applied.replace((mesh.material, pass)) != Some((mesh.material, pass)) {
            gpu.materials[mesh.material].apply(
                &mut self.state,
                self.program,
                options.first_texture_unit,
            );
            if pass == Pass::SolidParts {
                self.set(Uniform::AlphaCutoff, [0.99]);
            }
        }
        for range in &gpu.ranges[mesh.ranges.clone()] {
            let lit = !options.unlit
                && !gpu.materials[mesh.material].is_unlit()
                && range.primitive == Primitive::Triangles;
            let switches = [lit, pass == Pass::Blended, !options.srgb_framebuffer];
            self.set(Uniform::PreviewMode, switches.map(f32::from));
            self.select(range.base_vertex, false);

            let api = &self.state.context.api;
            let (mode, first, count) = (range.primitive.gl_enum(), range.first, range.count as i32);
            // SAFETY: `select` has bound the model's index buffer and pointed every enabled array
            // at our buffers. The range lies in them, and the model's indices were checked.
            let draw = |instances: Option<i32>| unsafe {
                match (gpu.index_width(), instances) {
                    (Some(width), None) => {
                        api.draw_elements(mode, count, width.gl_enum(), first * width.bytes())
                    }
                    (Some(width), Some(copies)) => {
                        api.draw_elements_instanced(
                            mode,
                            count,
                            width.gl_enum(),
                            first * width.bytes(),
                            copies,
                        );
                    }
                    (None, None) => api.draw_arrays(mode, first as i32, count),
                    (None, Some(copies)) => {
                        api.draw_arrays_instanced(mode, first as i32, count, copies)
                    }
                }
            };
            match self.copies {
                Copies::One => draw(None),
                Copies::Instanced(copies) => draw(Some(copies)),
                Copies::Looped(matrices) => matrices.iter().for_each(|matrix| {
                    self.set_model(Mat4::from_cols_array(matrix) * self.model);
                    draw(None);
                }),
            }
        }
    }
}
