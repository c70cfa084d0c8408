//! Frame data on the GPU: all shapes in one texture, and a pose's weights in another.
//! `shaders/morphing.glsl` reads them.

use super::capabilities::Capabilities;
use super::context::{Context, Object};
use super::data_texture::{self, Poses};
use super::functions::Kind;
use super::program::Program;
use super::shape_rows::{ROW, ShapeRows, shape_texels};
use super::state::State;
use super::transfer::Transfer;
use super::uniforms::Uniform;
use crate::model::{Model, Morphs};
use ::gl::types::GLuint;
use std::rc::Rc;

pub(super) struct GpuMorphs {
    shapes: Object,
    weights: Object,
    vertices: usize,
    patches: usize,
    /// The most texels that the weights of one pose take.
    pose_texels: usize,
}

/// The most texels for one pose, counting an empty patch at the end for the vertices in no patch.
fn weight_texels(morphs: &Morphs) -> usize {
    morphs.patches.len() + 1 + morphs.shapes.len()
}

/// The most texels in one texture. The shader numbers them with floats, which are exact up to 2^24.
fn most_texels(can: &Capabilities) -> usize {
    (ROW * can.max_texture_size as usize).min(1 << 24)
}

impl GpuMorphs {
    pub(super) fn fit(model: &Model, can: &Capabilities) -> bool {
        can.is_modern()
            && shape_texels(model).max(weight_texels(model.morphs())) <= most_texels(can)
    }

    /// Adds the filling of the shapes to `transfers`.
    pub(super) fn new(context: &Rc<Context>, model: &Model, transfers: &mut Vec<Transfer>) -> Self {
        let (morphs, vertices) = (model.morphs(), model.vertex_count());
        let [shapes, weights] = [(); 2].map(|()| Object::new(context, Kind::Texture));
        transfers.push(Transfer::Shapes(ShapeRows::new(shapes.name, model)));
        Self {
            shapes,
            weights,
            vertices,
            patches: morphs.patches.len(),
            pose_texels: weight_texels(morphs),
        }
    }

    pub(super) fn most_poses(&self, can: &Capabilities) -> usize {
        most_texels(can) / self.pose_texels
    }

    /// How far apart the patches of two poses are.
    pub(super) fn stride(&self) -> usize {
        self.patches + 1
    }

    /// Sends the poses' morph weights and binds both textures. `program` must be current.
    pub(super) fn apply<'a>(
        &self,
        state: &mut State,
        program: &Program,
        poses: impl Poses<'a>,
        first_unit: GLuint,
    ) {
        if !program.uniform(Uniform::ShapeMap).exists() {
            return;
        }
        let mut next = poses.len() * self.stride();
        let by_patch = poses.flat_map(|pose| {
            let active = move |patch| {
                pose.filter(|_| patch < self.patches).map_or(&[][..], |pose| pose.shapes.of(patch))
            };
            (0..self.stride()).map(active)
        });
        let count = next + by_patch.clone().map(<[_]>::len).sum::<usize>();
        let ranges = by_patch.clone().map(|active| {
            next += active.len();
            [(next - active.len()) as f32, next as f32, 0.0]
        });
        let shapes = by_patch.flatten().map(|shape| {
            [(self.vertices + 2 * shape.first_offset as usize) as f32, shape.weight, 0.0]
        });
        data_texture::bind(state, program, Uniform::ShapeMap, first_unit, self.shapes.name);
        data_texture::bind(state, program, Uniform::ShapeWeightMap, first_unit, self.weights.name);
        data_texture::fill(state.context, ROW, count, ranges.chain(shapes));
    }
}
