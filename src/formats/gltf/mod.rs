//! glTF 2.0.

mod cameras;
mod clips;
mod cursor;
mod data;
mod document;
mod extras;
mod images;
mod json;
mod materials;
mod meshes;
mod nodes;
mod placing;
mod read;
mod schema;
mod sparse;
mod uri;
mod write;

pub(super) use read::read;
pub(super) use write::write;
