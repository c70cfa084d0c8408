//! Geometry steps that work on any model.

mod encode;
mod mikktspace;
mod normals;
#[cfg(feature = "optimize")]
mod optimize;
mod quantize;
mod rebuild;
mod sweep;
mod tangents;
mod texturing;
mod transform;
mod triangulate;

pub(crate) use mikktspace::frames as tangent_frames;
pub(crate) use normals::{generate_normals, polygon_normal};
#[cfg(feature = "cli")]
pub(crate) use optimize::{number_by_first_use, order_triangles};
pub(crate) use rebuild::freeze;
pub(crate) use tangents::{fill_tangents, generate_tangents};
pub(crate) use transform::{Conversion, convert, flip_v, mirror, recenter, set_index_width};
pub(crate) use triangulate::{Triangulator, fan_covers_quad};

#[cfg(not(feature = "optimize"))]
impl crate::model::Model {
    /// Fails: this build lacks the `optimize` feature.
    pub fn optimized(&self, _threads: u32) -> crate::base::error::Result<Self> {
        Err(crate::base::error::Error::lacks_feature("optimize"))
    }
}
