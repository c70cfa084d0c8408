//! Sends the shapes of frame data to their texture, in bands of rows.

use super::allowance::Allowance;
use super::data_texture;
use super::state::State;
use crate::model::{Model, Morphs};
use ::gl::types::GLuint;
use std::sync::Arc;

/// The width of the textures of shapes and of weights, which every context that has them allows.
pub(super) const ROW: usize = 1024;

/// Each vertex takes one texel, and each offset two.
pub(super) fn shape_texels(model: &Model) -> usize {
    model.vertex_count() + 2 * model.morphs().offsets.len()
}

/// The texture of shapes on its way to the GPU.
pub(super) struct ShapeRows {
    name: GLuint,
    morphs: Arc<Morphs>,
    vertices: usize,
    texels: usize,
    sent_rows: usize,
}

impl ShapeRows {
    pub(super) fn new(name: GLuint, model: &Model) -> Self {
        let (morphs, vertices) = (model.morphs().clone(), model.vertex_count());
        Self { name, morphs, vertices, texels: shape_texels(model), sent_rows: 0 }
    }

    fn size(&self) -> [usize; 2] {
        let width = ROW.min(self.texels).max(1);
        [width, self.texels.div_ceil(width)]
    }

    pub(super) fn bytes_left(&self) -> usize {
        let [width, height] = self.size();
        (height - self.sent_rows) * width * size_of::<[f32; 3]>()
    }

    fn texel(&self, number: usize) -> [f32; 3] {
        let Some(offset) = number.checked_sub(self.vertices) else {
            let (patch, slot) = self.morphs.place(number).unwrap_or((self.morphs.patches.len(), 0));
            return [patch as f32, slot as f32, 0.0];
        };
        bytemuck::cast_slice(&self.morphs.offsets).get(offset).copied().unwrap_or_default()
    }

    pub(super) fn advance(&mut self, state: &mut State, allowance: &mut Allowance) {
        let size @ [width, height] = self.size();
        let count = allowance.take_rows(width * size_of::<[f32; 3]>(), height - self.sent_rows);
        let rows = self.sent_rows..self.sent_rows + count;
        let texels = (rows.start * width..rows.end * width).map(|number| self.texel(number));
        state.bind_texture(0, 0, self.name);
        data_texture::fill_rows(state.context, size, rows.clone(), texels);
        self.sent_rows = rows.end;
    }
}
