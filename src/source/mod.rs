//! Where bytes come from: a folder, a zip archive, named blocks of memory, or the host.

mod archive;
mod cache;
mod contents;
mod folder;
mod handle;
mod host;
mod images;
mod index;
mod inventory;
pub(crate) mod path;
mod resolver;
mod store;
mod tree;

pub use cache::SourceCache;
pub(crate) use contents::{Contents, is_archive, refuse_lfs_pointer};
pub use handle::Source;
pub use host::FileSystem;
pub(crate) use images::DecodedImages;
pub(crate) use inventory::{Inventory, Obstacle};
pub(crate) use resolver::{Located, Miss, Resolver, Root};
