//! Geometry steps that work on any model.

mod normals;
mod rebuild;
mod sweep;
mod tangents;
mod transform;
mod triangulate;

pub(crate) use normals::{generate_normals, polygon_normal};
pub(crate) use rebuild::freeze;
pub(crate) use tangents::generate_tangents;
pub(crate) use transform::{Conversion, convert, flip_v, recentre, set_index_width};
pub(crate) use triangulate::{Triangulator, fan_covers_quad};
