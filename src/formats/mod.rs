//! Bytes to a model and back: one module a format, their table, and what each is handed.

pub(crate) mod arrays;
#[cfg(feature = "fbx")]
mod fbx;
#[cfg(feature = "gltf")]
mod gltf;
mod iqm;
mod job;
#[cfg(any(feature = "fbx", feature = "gltf"))]
mod mapping;
mod mbuf;
mod mm3d;
mod obj;
pub(crate) mod obj2buf;
mod options;
mod output;
mod pieces;
#[cfg(any(feature = "fbx", feature = "gltf"))]
mod scenes;
pub(crate) mod table;
mod textures;

pub(crate) use job::{FileData, Job};
pub use options::{LoadOptions, SaveOptions, TextureMode};
pub(crate) use output::{Destination, Output};
