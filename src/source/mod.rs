//! Where bytes come from: a folder, a zip archive, named blocks of memory, or the host.

mod archive;
mod cache;
mod contents;
mod folder;
mod host;
mod images;
mod index;
mod inventory;
pub(crate) mod path;
mod resolver;
mod tree;

pub(crate) use archive::is_archive;
pub use cache::SourceCache;
pub(crate) use contents::{Contents, refuse_lfs_pointer};
pub use host::FileSystem;
pub(crate) use images::DecodedImages;
pub(crate) use inventory::{Inventory, Obstacle};
pub(crate) use resolver::{Located, Miss, Resolver, Root};

use crate::base::error::Result;
use index::Index;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A set of files to load models from. Open it once and load as many as you like, from any thread.
/// Models that name the same image share its pixels.
#[derive(Clone)]
pub struct Source {
    store: Arc<dyn Store>,
    /// What searches have listed, shared by all loads. Without it each load lists anew, and so
    /// sees the files that a folder has gained.
    index: Option<Arc<Index>>,
    images: Arc<DecodedImages>,
}

impl Source {
    /// Opens a folder, or a zip archive on disk.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let label = path.to_string_lossy();
        let opened = if path.is_dir() || path.as_os_str().is_empty() {
            folder::Folder::open(path).map(|folder| Self {
                store: Arc::new(folder),
                index: None,
                images: Arc::default(),
            })
        } else {
            archive::Archive::on_disk(path).map(Self::unchanging)
        };
        opened.map_err(|error| error.in_file(&label))
    }

    /// Opens a zip archive in memory.
    pub fn from_archive(bytes: Vec<u8>) -> Result<Self> {
        Self::from_named_archive(bytes, "")
    }

    pub(crate) fn from_named_archive(bytes: Vec<u8>, label: &str) -> Result<Self> {
        archive::Archive::in_memory(bytes, label).map(Self::unchanging)
    }

    /// Serves files from memory, each under a relative path.
    pub fn from_files(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Self {
        Self::from_file_system(host::MemoryFiles::new(files))
    }

    /// Serves files through the host's own code.
    pub fn from_file_system(files: impl FileSystem + 'static) -> Self {
        Self::unchanging(host::Hosted::new(files))
    }

    fn unchanging(store: impl Store + 'static) -> Self {
        Self { store: Arc::new(store), index: Some(Arc::default()), images: Arc::default() }
    }

    /// Every file. Links to folders outside the root are followed only with `anywhere`.
    pub(crate) fn inventory(&self, anywhere: bool) -> Inventory {
        self.store.inventory(anywhere)
    }

    /// How messages name the source itself.
    pub(crate) fn label(&self) -> &str {
        self.store.label()
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Source").field(&self.label()).finish()
    }
}

enum Probe {
    Missing,
    /// It exists, but a link leads out of the root to it.
    Outside,
    Present,
    /// The store could only tell by reading it.
    Read(Result<Vec<u8>>),
}

#[derive(Clone)]
struct Entry {
    name: Vec<u8>,
    kind: EntryKind,
}

#[derive(Clone, Copy, PartialEq)]
enum EntryKind {
    File,
    Folder,
    /// Followed when a path names it, but not by a search.
    LinkedFolder,
}

/// One kind of source. Paths are [`path::normalize`]d, and `anywhere` lifts the limit of the root.
trait Store: Send + Sync {
    /// The form in which this store knows a path, or `None` if the path is out of its reach.
    fn anchor(&self, path: Vec<u8>, _anywhere: bool) -> Option<Vec<u8>> {
        (!path::leaves_root(&path)).then_some(path)
    }

    fn probe(&self, path: &[u8], anywhere: bool) -> Probe;

    fn open(&self, path: &[u8]) -> Result<Contents>;

    /// The entries of one folder, as far as a search needs them: a vast folder may be cut short.
    fn list(&self, folder: &[u8], anywhere: bool) -> Vec<Entry>;

    fn inventory(&self, anywhere: bool) -> Inventory;

    /// The same text for every spelling of one file, and different text for different files.
    fn origin(&self, path: &[u8]) -> String {
        path.escape_ascii().to_string()
    }

    /// The file on disk that holds a path.
    fn on_disk(&self, _path: &[u8]) -> Option<PathBuf> {
        None
    }

    fn label(&self) -> &str {
        ""
    }
}
