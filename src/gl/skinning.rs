//! Gets a pose to the GPU, by whichever route the context has room for.

use super::capabilities::Capabilities;
use super::context::{Context, Object};
use super::convert::Geometry;
use super::data_texture::{self, Poses};
use super::functions::Kind;
use super::morphing::GpuMorphs;
use super::posed::PosedVertices;
use super::program::Program;
use super::shape_rows;
use super::state::State;
use super::transfer::Transfer;
use super::uniforms::Uniform;
use crate::animate::Pose;
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::model::{Layout, Model};
use ::gl::types::GLuint;
use glam::Mat4;
use std::cell::RefCell;
use std::rc::Rc;

/// Vertex uniform vectors that the palette leaves to the rest of a program.
const SPARE_UNIFORMS: usize = 24;

/// The joints in one row of the texture of palettes.
const JOINTS_IN_A_ROW: usize = 256;

/// How a model is posed. In the vertex shader, frame data needs OpenGL 3 or ES 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Skinning {
    /// In the vertex shader, with the palette in an array of uniforms.
    Uniforms,
    /// In the vertex shader, with the palette in a texture. It needs OpenGL 3 or ES 3.
    Texture,
    /// On the CPU, into a buffer that is refilled for each pose.
    Cpu,
}

impl Skinning {
    fn fits(self, joints: usize, can: &Capabilities) -> bool {
        match self {
            Self::Uniforms => 3 * joints + SPARE_UNIFORMS <= can.max_vertex_uniforms as usize,
            Self::Texture => can.is_modern() && joints <= can.max_texture_size as usize,
            Self::Cpu => true,
        }
    }
}

enum Route {
    Uniforms,
    Texture,
    Cpu { buffer: Object, posed: Box<PosedVertices> },
}

pub(super) struct GpuSkin {
    route: Route,
    /// The palettes of the texture route, which the preview program also takes for a crowd.
    palettes: Option<Object>,
    morphs: Option<GpuMorphs>,
    /// The length of the shader's palette, rounded up so that models can share a program.
    slots: usize,
    joints: usize,
    /// Palette rows, or posed vertices and after them any split copy.
    scratch: RefCell<Vec<f32>>,
}

impl GpuSkin {
    pub(super) fn new(
        context: &Rc<Context>,
        model: &Model,
        geometry: &Geometry,
        wanted: Option<Skinning>,
        transfers: &mut Vec<Transfer>,
    ) -> Result<Option<Self>> {
        let can = &context.can;
        let joints = if model.is_skinned() { model.joints().len() } else { 0 };
        let has_frames = !model.morphs().is_empty();
        if joints == 0 && !has_frames {
            return Ok(None);
        }
        let routes = [Skinning::Uniforms, Skinning::Texture, Skinning::Cpu].into_iter();
        let chosen = routes
            .filter(|&route| wanted.is_none_or(|wanted| wanted == route))
            .filter(|&route| route == Skinning::Cpu || !has_frames || GpuMorphs::fit(model, can))
            .find(|route| route.fits(joints, can));
        let mut floats = 12 * joints;
        let route = match chosen {
            Some(Skinning::Uniforms) => Route::Uniforms,
            Some(Skinning::Texture) => Route::Texture,
            Some(Skinning::Cpu) => {
                // A draw must not allocate, so it cannot be the first to skin.
                model.body()?.skin()?;
                let posed = Box::new(PosedVertices::new(model, geometry)?);
                floats = posed.room(model.vertex_count());
                Route::Cpu { buffer: Object::new(context, Kind::Buffer), posed }
            }
            None => {
                let frames = if has_frames { " and frame data" } else { "" };
                let cause = format!(
                    "this context cannot skin {joints} joints{frames} by the route that was asked for"
                );
                return Err(Error::unsupported(cause));
            }
        };
        let slots = Some(joints.next_multiple_of(32))
            .filter(|&rounded| Skinning::Uniforms.fits(rounded, can))
            .unwrap_or(joints);
        let on_gpu = has_frames && chosen != Some(Skinning::Cpu);
        let has_palettes =
            joints > 0 && chosen != Some(Skinning::Cpu) && Skinning::Texture.fits(joints, can);
        Ok(Some(Self {
            route,
            palettes: has_palettes.then(|| Object::new(context, Kind::Texture)),
            morphs: on_gpu.then(|| GpuMorphs::new(context, model, transfers)),
            slots,
            joints,
            scratch: RefCell::new(memory::zeroed(floats)?),
        }))
    }

    pub(super) fn route(&self) -> Skinning {
        match self.route {
            Route::Uniforms => Skinning::Uniforms,
            Route::Texture => Skinning::Texture,
            Route::Cpu { .. } => Skinning::Cpu,
        }
    }

    /// The buffer whose attributes take the place of the model's while it is posed.
    pub(super) fn posed_vertices(&self) -> Option<(GLuint, &Layout)> {
        match &self.route {
            Route::Cpu { buffer, posed } => Some((buffer.name, &posed.layout)),
            _ => None,
        }
    }

    /// The most poses that one draw call can take.
    pub(super) fn most_poses(&self, can: &Capabilities) -> usize {
        let of_joints = JOINTS_IN_A_ROW * can.max_texture_size as usize / self.joints.max(1);
        self.morphs.as_ref().map_or(of_joints, |morphs| morphs.most_poses(can).min(of_joints))
    }

    /// Writes the GLSL skinning functions, which have the same names on every route and for a model
    /// without a skin. For a crowd they read the texture of palettes if there is one, whatever the
    /// route.
    pub(super) fn glsl(skin: Option<&Self>, is_for_crowd: bool, is_dual: bool) -> String {
        let mut text = include_str!("shaders/poses.glsl").to_owned();
        if let Some(skin) = skin.filter(|skin| skin.joints > 0 && skin.route() != Skinning::Cpu) {
            if skin.route() == Skinning::Texture || is_for_crowd && skin.palettes.is_some() {
                text += &format!("#define MESHBUF_JOINTS_IN_A_ROW {JOINTS_IN_A_ROW}\n");
                text += include_str!("shaders/joint_map.glsl");
            } else {
                text += &format!("uniform vec4 uJointRows[{}];\n", 3 * skin.slots);
                text += "#define MESHBUF_JOINT_ROW(joint, row) uJointRows[3 * joint + row]\n";
            }
        }
        if skin.is_some_and(|skin| skin.morphs.is_some()) {
            text += &format!("#define MESHBUF_MORPH_ROW {}\n", shape_rows::ROW);
        }
        if is_dual {
            text += include_str!("shaders/dual_quaternions.glsl");
        }
        text + include_str!("shaders/morphing.glsl") + include_str!("shaders/skinning.glsl")
    }

    /// Sends the poses to `program`, which must be current. Only a program that poses by instance
    /// is given more than one pose.
    pub(super) fn apply<'a>(
        &self,
        state: &mut State,
        program: &Program,
        poses: impl Poses<'a>,
        first_unit: GLuint,
    ) -> Result<()> {
        let (api, pose) = (&state.context.api, poses.clone().next().flatten());
        let scratch = &mut *self.scratch.borrow_mut();
        let strides = [self.joints, self.morphs.as_ref().map_or(0, GpuMorphs::stride), 0, 0];
        let strides = strides.map(|stride| if poses.len() > 1 { stride as f32 } else { 0.0 });
        program.uniform(Uniform::PoseStrides).set(api, strides, 3);
        if let Some(morphs) = &self.morphs {
            morphs.apply(state, program, poses.clone(), first_unit);
        }
        if let Some(palettes) = &self.palettes
            && program.uniform(Uniform::JointMap).exists()
        {
            data_texture::bind(state, program, Uniform::JointMap, first_unit, palettes.name);
            let count = 3 * self.joints * poses.len();
            let rows = poses
                .flat_map(|pose| (0..self.joints).flat_map(move |joint| palette_rows(pose, joint)));
            data_texture::fill(state.context, 3 * JOINTS_IN_A_ROW, count, rows);
        }
        match &self.route {
            Route::Uniforms if program.uniform(Uniform::JointRows).exists() => {
                let rows = scratch.as_chunks_mut().0;
                for (joint, own) in rows.as_chunks_mut().0.iter_mut().enumerate() {
                    *own = palette_rows(pose, joint);
                }
                api.set_vectors(program.uniform(Uniform::JointRows).number, rows);
            }
            Route::Uniforms | Route::Texture => {}
            Route::Cpu { buffer, posed } => {
                let Some(pose) = pose else { return Ok(()) };
                let vertices = posed.fill(scratch, pose)?;
                state.bind_array_buffer(buffer.name);
                api.fill_buffer(
                    ::gl::ARRAY_BUFFER,
                    bytemuck::cast_slice(vertices),
                    ::gl::STREAM_DRAW,
                );
            }
        }
        Ok(())
    }
}

/// Three rows of a joint's matrix: the fourth never changes, and ES 2.0 has no `mat3x4`.
#[inline]
fn palette_rows(pose: Option<&Pose>, joint: usize) -> [[f32; 4]; 3] {
    let matrix = pose.map_or(Mat4::IDENTITY, |pose| Mat4::from_cols_array(&pose.palette()[joint]));
    let [x, y, z, _] = matrix.transpose().to_cols_array_2d();
    [x, y, z]
}
