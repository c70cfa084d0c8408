//! Geometry steps that work on any model.

mod encode;
mod normals;
#[cfg(feature = "optimize")]
mod optimize;
mod quantize;
mod rebuild;
mod sweep;
mod tangents;
mod transform;
mod triangulate;

pub(crate) use normals::{generate_normals, polygon_normal};
pub(crate) use rebuild::freeze;
pub(crate) use tangents::{frames as tangent_frames, generate_tangents};
pub(crate) use transform::{Conversion, convert, flip_v, recenter, set_index_width};
pub(crate) use triangulate::{Triangulator, fan_covers_quad};
#[cfg(feature = "cli")]
pub(crate) use {
    encode::Corner,
    optimize::{number_by_first_use, order_triangles},
};

#[cfg(not(feature = "optimize"))]
impl crate::model::Model {
    /// Fails: this build lacks the `optimize` feature.
    pub fn optimized(&self, _threads: u32) -> crate::error::Result<Self> {
        Err(crate::error::Error::lacks_feature("optimize"))
    }
}
