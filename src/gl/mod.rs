//! Uploading and drawing, on OpenGL 2.1 and ES 2.0 and everything since. No GL is linked: each
//! context's functions come from the host's loader.

mod allowance;
mod arrays;
mod attributes;
mod block_support;
mod blocks;
mod camera;
mod capabilities;
mod context;
mod convert;
mod crowd;
mod data_texture;
mod draw;
mod frame;
mod functions;
mod glsl;
mod handle;
mod lod_errors;
mod lods;
mod material;
mod model;
mod morphing;
mod options;
mod passes;
mod pixels;
mod places;
mod platform;
mod posed;
mod preview;
mod program;
mod scratch;
mod shape_rows;
mod skinning;
mod state;
mod texture;
mod transfer;
mod uniforms;
mod upload;
mod usage;

pub use convert::DrawRange;
pub(crate) use crowd::Crowd;
pub use handle::{Gl, GlOptions};
pub use model::GpuModel;
pub use options::{DrawOptions, UploadOptions};
pub use skinning::Skinning;
