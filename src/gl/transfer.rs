//! The bulk data of an upload, which goes to the GPU at once or in steps.

use super::allowance::Allowance;
use super::context::{Context, Object};
use super::functions::Kind;
use super::shape_rows::ShapeRows;
use super::state::State;
use super::texture::GlTexture;
use crate::base::error::{Error, ErrorKind, Result};
use crate::model::Buffer;
use ::gl::types::{GLenum, GLuint};
use std::rc::Rc;

pub(super) enum Transfer {
    Buffer(BufferBytes),
    Shapes(ShapeRows),
    /// Any model that shares the texture may be the one to send it.
    Texture(Rc<GlTexture>),
}

impl Transfer {
    pub(super) fn bytes_left(&self) -> usize {
        match self {
            Self::Buffer(own) => own.data.bytes().len() - own.sent,
            Self::Shapes(own) => own.bytes_left(),
            Self::Texture(own) => own.bytes_left(),
        }
    }

    /// Where VAOs exist, one of the model's must be bound.
    pub(super) fn advance(&mut self, state: &mut State, allowance: &mut Allowance) -> Result<()> {
        match self {
            Self::Buffer(own) => own.advance(state, allowance),
            Self::Shapes(own) => {
                own.advance(state, allowance);
                Ok(())
            }
            Self::Texture(own) => own.advance(state, allowance),
        }
    }
}

pub(super) struct BufferBytes {
    name: GLuint,
    target: GLenum,
    data: Buffer,
    sent: usize,
}

impl BufferBytes {
    /// Makes a buffer object, and adds its filling to `transfers`.
    pub(super) fn plan(
        context: &Rc<Context>,
        target: GLenum,
        data: Buffer,
        transfers: &mut Vec<Transfer>,
    ) -> Object {
        let object = Object::new(context, Kind::Buffer);
        transfers.push(Transfer::Buffer(Self { name: object.name, target, data, sent: 0 }));
        object
    }

    fn advance(&mut self, state: &mut State, allowance: &mut Allowance) -> Result<()> {
        let (api, all) = (&state.context.api, self.data.bytes());
        match self.target {
            ::gl::ARRAY_BUFFER => state.bind_array_buffer(self.name),
            _ => state.bind_index_buffer(self.name),
        }
        let part = &all[self.sent..][..allowance.take_rows(1, all.len() - self.sent)];
        if part.len() == all.len() {
            api.fill_buffer(self.target, all, ::gl::STATIC_DRAW);
        } else if self.sent == 0 {
            api.size_buffer(self.target, all.len(), ::gl::STATIC_DRAW);
        }
        // The error flag belongs to the host, so the size has to tell whether that worked.
        if self.sent == 0
            && i32::try_from(all.len()).is_ok_and(|size| size != api.buffer_size(self.target))
        {
            let cause = format!("GL did not take a buffer of {} bytes", all.len());
            return Err(Error::new(ErrorKind::OutOfMemory, cause));
        }
        if part.len() < all.len() {
            api.fill_buffer_part(self.target, self.sent, part);
        }
        self.sent += part.len();
        Ok(())
    }
}
