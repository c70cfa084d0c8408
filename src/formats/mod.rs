//! Bytes to a model and back: one module a format, their table, and what each is handed.

pub(crate) mod arrays;
#[cfg(feature = "fbx")]
mod fbx;
mod frames;
mod game_skins;
#[cfg(feature = "gltf")]
mod gltf;
mod iqm;
mod job;
#[cfg(any(feature = "fbx", feature = "gltf"))]
mod mapping;
mod mbuf;
mod md2;
mod md3;
mod md5;
mod mm3d;
mod number;
mod obj;
pub(crate) mod obj2buf;
mod options;
mod output;
mod pieces;
mod ply;
mod records;
#[cfg(any(feature = "fbx", feature = "gltf"))]
mod scenes;
mod still;
mod stl;
mod surfaces;
pub(crate) mod table;
mod textures;
mod words;

pub(crate) use job::{FileData, Job};
pub use options::{LoadOptions, SaveOptions, TextureMode};
pub(crate) use output::{Destination, Output};
