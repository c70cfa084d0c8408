//! Geometry steps that work on any model.

#[cfg(feature = "optimize")]
mod distance;
mod encode;
mod extract;
mod mikktspace;
mod normals;
#[cfg(feature = "optimize")]
mod optimize;
mod quantize;
mod quantized_layout;
mod rebuild;
mod renumber;
#[cfg(feature = "optimize")]
mod simplify;
mod sweep;
mod tangents;
mod texturing;
mod transform;
mod triangulate;
mod weld;

#[cfg(feature = "cli")]
pub(crate) use mikktspace::{Frame, Frames, Point};
pub(crate) use normals::{generate_normals, polygon_normal};
pub(crate) use rebuild::freeze;
pub(crate) use tangents::{fill_tangents, generate_tangents};
pub(crate) use transform::{Conversion, convert, flip_v, mirror, recenter, set_index_width};
pub(crate) use triangulate::{Triangulator, fan_covers_quad};
pub(crate) use weld::{vector_key, weld};
#[cfg(feature = "cli")]
pub(crate) use {
    optimize::{Aim, order_triangles},
    renumber::number_by_first_use,
    weld::first_equals,
};

#[cfg(not(feature = "optimize"))]
impl crate::model::Model {
    /// Fails: this build lacks the `optimize` feature.
    pub fn optimized(&self, _threads: u32) -> crate::base::error::Result<Self> {
        Err(crate::base::error::Error::lacks_feature("optimize"))
    }

    /// Fails: this build lacks the `optimize` feature.
    pub fn with_lods(&self, _count: usize, _threads: u32) -> crate::base::error::Result<Self> {
        Err(crate::base::error::Error::lacks_feature("optimize"))
    }
}
