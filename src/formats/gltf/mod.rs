//! glTF 2.0.

mod buffers;
mod cameras;
mod clips;
mod container;
mod cursor;
mod data;
mod document;
mod draco;
mod extensions;
mod extras;
mod images;
mod json;
mod keys;
mod layers;
mod materials;
mod meshes;
mod meshopt;
mod nodes;
mod placing;
mod read;
mod schema;
mod skins;
mod sparse;
mod uri;
mod variants;
mod vertices;
mod write;

pub(super) use read::read;
pub(super) use write::write;
