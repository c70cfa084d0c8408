//! The public handle to a store, with what the loads from it share.

use super::index::Index;
use super::store::Store;
use super::{DecodedImages, FileSystem, Inventory, archive, folder, host};
use crate::base::error::Result;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

/// A set of files to load models from. Open it once and load as many as you like, from any thread.
/// Models that name the same image share its pixels.
#[derive(Clone)]
pub struct Source {
    pub(super) store: Arc<dyn Store>,
    /// What searches have listed, shared by all loads. Without it each load lists anew, and so
    /// sees the files that a folder has gained.
    pub(super) index: Option<Arc<Index>>,
    pub(super) images: Arc<DecodedImages>,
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

    /// Lists every file. Links to folders outside the root are followed only with `anywhere`.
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
