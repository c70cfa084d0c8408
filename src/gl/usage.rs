//! How a texture is stored and sampled: its wrapping, filters, colour space and row order.

use super::capabilities::Capabilities;
use super::context::Context;
use crate::model::{MinFilter, Wrap};
use ::gl::types::GLenum;

const TEXTURE_MAX_ANISOTROPY: GLenum = 0x84FE;

/// Everything that makes two uses of an image differ on the GPU.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Usage {
    pub(super) wrap: [Wrap; 2],
    pub(super) nearest: bool,
    pub(super) min_filter: MinFilter,
    pub(super) anisotropy: u32,
    pub(super) srgb: bool,
    /// The image is flipped, for a model whose V runs upwards.
    pub(super) bottom_row_first: bool,
}

impl Usage {
    pub(super) fn allows(self, size: [u32; 2], can: &Capabilities) -> bool {
        can.has_mipmaps_at(size) || self.wrap == [Wrap::Clamp; 2] && can.any_size_exists
    }

    pub(super) fn wants_mipmaps(self) -> bool {
        self.min_filter != self.min_filter.without_mipmaps()
    }

    /// Sets how the bound texture is sampled.
    pub(super) fn apply(self, context: &Context, has_mipmaps: bool) {
        let filter = if has_mipmaps { self.min_filter } else { self.min_filter.without_mipmaps() };
        set_parameter(context, ::gl::TEXTURE_MIN_FILTER, filter.gl_enum());
        set_parameter(
            context,
            ::gl::TEXTURE_MAG_FILTER,
            if self.nearest { ::gl::NEAREST } else { ::gl::LINEAR },
        );
        for (axis, wrap) in [::gl::TEXTURE_WRAP_S, ::gl::TEXTURE_WRAP_T].into_iter().zip(self.wrap)
        {
            set_parameter(context, axis, wrap.gl_enum());
        }
        // Drivers differ on whether anisotropy smooths a texture that asks not to be.
        if self.anisotropy > 1 && !self.nearest && filter.without_mipmaps() == MinFilter::Linear {
            set_parameter(context, TEXTURE_MAX_ANISOTROPY, self.anisotropy);
        }
    }
}

pub(super) fn set_parameter(context: &Context, name: GLenum, value: GLenum) {
    context.api.texture_parameter(::gl::TEXTURE_2D, name, value as i32);
}
