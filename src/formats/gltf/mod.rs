//! glTF 2.0.

mod clips;
mod cursor;
mod data;
mod document;
mod images;
mod json;
mod materials;
mod meshes;
mod nodes;
mod read;
mod schema;
mod sparse;
mod uri;
mod write;

pub(super) use read::read;
pub(super) use write::write;
