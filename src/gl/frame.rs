//! The GL calls of one draw, once its program and camera are chosen.

use super::arrays::{Arrays, Vertices};
use super::camera::Camera;
use super::context::Context;
use super::convert::DrawRange;
use super::data_texture::Poses;
use super::lods::Chooser;
use super::model::GpuModel;
use super::options::DrawOptions;
use super::program::Program;
use super::skinning::Skinning;
use super::state::State;
use super::uniforms::{MapUniform, Uniform};
use crate::base::error::Result;
use crate::model::{Primitive, UvOrigin};
use ::gl::types::GLuint;
use glam::{Mat3, Mat4};
use std::ops::Range;

/// How the copies of a model get to their places.
#[derive(Clone, Copy)]
pub(super) enum Copies<'a> {
    One,
    /// One draw call makes this many copies.
    Instanced(i32),
    /// Each copy has its own draw call, with `uModel` set anew.
    Looped(&'a [[f32; 16]]),
    /// Each mesh has its own list of copies. One call draws the list if `is_instanced`; otherwise
    /// each copy takes a call.
    Batched {
        is_instanced: bool,
    },
    /// Each copy has a matrix in the instance buffer and a pose in the textures.
    Crowd,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pass {
    Opaque,
    /// The parts of a blended mesh that hide what is behind them, and so need no sorting.
    SolidParts,
    Blended,
}

/// The state of one call to draw.
pub(super) struct Frame<'a> {
    pub(super) gpu: &'a GpuModel,
    pub(super) options: &'a DrawOptions<'a>,
    pub(super) state: State<'a>,
    pub(super) program: &'a Program,
    pub(super) arrays: &'a Arrays,
    pub(super) camera: Option<Camera>,
    pub(super) model: Mat4,
    pub(super) copies: Copies<'a>,
    pub(super) chooser: Option<Chooser<'a>>,
    /// The level of detail of the next draw calls.
    pub(super) level: usize,
    /// The material and the pass whose uniforms and textures are set.
    pub(super) applied: Option<(usize, Pass)>,
    /// Whether `uModel` is known to be the identity.
    pub(super) is_model_identity: bool,
    /// Whether the instance buffer holds just the identity.
    pub(super) is_instance_identity: bool,
}

/// Neighbouring meshes that are drawn alike, and so can share their draw calls.
#[derive(Clone, PartialEq)]
pub(super) struct Run {
    pub(super) meshes: Range<usize>,
    pub(super) pass: Pass,
    pub(super) is_mirrored: bool,
}

impl Run {
    /// Grows by the run that follows it, if both are drawn alike and the host need not see each mesh.
    pub(super) fn take_in(&mut self, next: &Self, frame: &Frame) -> bool {
        let gpu = frame.gpu;
        let material = |run: &Self| gpu.meshes[run.meshes.start].material;
        let is_alike = (self.pass, self.is_mirrored, material(self))
            == (next.pass, next.is_mirrored, material(next));
        // A crowd has one level for all the meshes of an instance.
        let shares_level = frame.chooser.is_none() || matches!(frame.copies, Copies::Crowd);
        let follows = is_alike
            && shares_level
            && frame.options.before_mesh.is_none()
            && self.meshes.end == next.meshes.start;
        if follows {
            self.meshes.end = next.meshes.end;
        }
        follows
    }
}

impl Frame<'_> {
    fn set<const N: usize>(&self, uniform: Uniform, values: [f32; N]) {
        let (api, location) = (&self.state.context.api, self.program.uniform(uniform));
        match N {
            ..=4 => location.set(api, std::array::from_fn(|at| values[at % N]), N),
            _ => api.set_uniform(location.number, &values),
        }
    }

    pub(super) fn set_model(&mut self, model: Mat4) {
        let is_identity = model == Mat4::IDENTITY;
        if std::mem::replace(&mut self.is_model_identity, is_identity) && is_identity {
            return;
        }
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

    pub(super) fn begin(&mut self, base_vertex: usize) {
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
                self.set(Uniform::PreviewUp, camera.up().to_array());
            }
        }
        for (_, slot) in self.program.slots() {
            let unit = self.options.first_texture_unit.wrapping_add(slot.unit as GLuint);
            slot.get(MapUniform::Map).set_sampler(api, unit);
        }
        self.state.keeps_samplers = self.options.keep_samplers;
        let has_points =
            self.gpu.ranges.last().is_some_and(|range| range.primitive == Primitive::Points);
        if has_points && !can.es && self.options.program.is_none() {
            self.state.set_feature(::gl::PROGRAM_POINT_SIZE, true);
        }
        if !self.options.keep_raster_state {
            self.state.set_feature(::gl::DEPTH_TEST, true);
        }
        self.select(base_vertex, true);
        if let (Copies::Instanced(_), Some(matrices)) = (self.copies, self.options.instances) {
            self.fill_instances(matrices);
        }
    }

    pub(super) fn apply_poses<'p>(&mut self, poses: impl Poses<'p>) -> Result<()> {
        let Some(skin) = &self.gpu.skin else { return Ok(()) };
        skin.apply(&mut self.state, self.program, poses, self.options.first_texture_unit)
    }

    fn fill_instances(&mut self, matrices: &[[f32; 16]]) {
        let context = self.state.context;
        self.state.bind_array_buffer(context.instance_buffer());
        context.api.fill_buffer(
            ::gl::ARRAY_BUFFER,
            bytemuck::cast_slice(matrices),
            ::gl::STREAM_DRAW,
        );
    }

    fn instance_columns(&self) -> impl Iterator<Item = (usize, GLuint)> + use<> {
        self.program.instance_input.into_iter().flat_map(|first| (first..first + 4).enumerate())
    }

    fn point_instances(&mut self) {
        let context = self.state.context;
        let has_matrices = match self.copies {
            Copies::Instanced(_) => self.options.instances.is_some(),
            Copies::Batched { is_instanced } => is_instanced,
            Copies::Crowd => true,
            Copies::One | Copies::Looped(_) => false,
        };
        if has_matrices {
            self.state.bind_array_buffer(context.instance_buffer());
        }
        for (column, location) in self.instance_columns() {
            self.state.enable_array(location, has_matrices);
            if has_matrices {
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

    /// Draws meshes that are in model space, once for each of the host's instances.
    pub(super) fn draw_run(&mut self, run: &Run) {
        match self.copies {
            Copies::One | Copies::Batched { .. } | Copies::Crowd => self.draw_ranges(run, None),
            Copies::Instanced(count) => self.draw_ranges(run, Some(count)),
            Copies::Looped(matrices) => {
                for matrix in matrices {
                    self.set_model(Mat4::from_cols_array(matrix) * self.model);
                    self.draw_ranges(run, None);
                }
            }
        }
    }

    /// Draws a copy of the meshes for each of these matrices, which lead to world space.
    pub(super) fn draw_batch(&mut self, run: &Run, matrices: &[[f32; 16]]) {
        let is_instanced = matches!(self.copies, Copies::Batched { is_instanced: true });
        if is_instanced && matrices.len() > 1 {
            return self.draw_instances(run, matrices);
        }
        for matrix in matrices {
            // For a single copy, a uniform costs less than refilling the buffer.
            if is_instanced && !std::mem::replace(&mut self.is_instance_identity, true) {
                self.fill_instances(&[Mat4::IDENTITY.to_cols_array()]);
            }
            self.set_model(Mat4::from_cols_array(matrix));
            self.draw_run(run);
        }
    }

    /// Draws a copy of the meshes for each matrix in one call. The instance buffer must be in use.
    pub(super) fn draw_instances(&mut self, run: &Run, matrices: &[[f32; 16]]) {
        self.set_model(Mat4::IDENTITY);
        self.fill_instances(matrices);
        self.is_instance_identity = false;
        self.draw_ranges(run, Some(matrices.len() as i32));
    }

    fn draw_ranges(&mut self, run: &Run, instances: Option<i32>) {
        let (gpu, options) = (self.gpu, self.options);
        let first = &gpu.meshes[run.meshes.start];
        let material = &gpu.materials[first.material];
        if self.applied.replace((first.material, run.pass)) != Some((first.material, run.pass)) {
            material.apply(
                &mut self.state,
                self.program,
                options.first_texture_unit,
                options.program.is_none(),
            );
            if run.pass == Pass::SolidParts {
                self.set(Uniform::AlphaCutoff, [0.99]);
            }
        }
        self.state.reverse_fronts(run.is_mirrored);
        if options.cull_back_faces {
            self.state.cull_back_faces(!material.is_double_sided());
        }
        if let Some(before_mesh) = options.before_mesh {
            self.state.let_host_run(|| before_mesh(run.meshes.start));
            // What the host has overridden must not reach the next mesh.
            self.program.forget_values();
            (self.applied, self.is_model_identity) = (None, false);
        }
        let ranges = gpu.ranges_of(run.meshes.clone(), self.level);
        for alike in
            ranges.chunk_by(|a, b| (a.primitive, a.base_vertex) == (b.primitive, b.base_vertex))
        {
            let DrawRange { primitive, first, base_vertex, .. } = alike[0];
            let lit = !options.unlit && !material.is_unlit() && primitive == Primitive::Triangles;
            let switches =
                [lit, run.pass == Pass::Blended, !options.srgb_framebuffer, material.is_physical()];
            self.set(Uniform::PreviewMode, switches.map(f32::from));
            self.select(base_vertex, false);

            let (api, mode) = (&self.state.context.api, primitive.gl_enum());
            let count = alike.iter().map(|range| range.count).sum::<usize>() as i32;
            // SAFETY: `select` has bound the model's index buffer and pointed every enabled array at
            // our buffers. The ranges lie end to end in them, the model's indices were checked, and
            // an instance buffer that is read has been filled for this many copies.
            unsafe {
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
            }
        }
    }
}
