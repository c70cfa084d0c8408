//! What a folder, an archive and the host each provide: finding, opening and listing files.

use super::{Contents, Inventory, path};
use crate::base::error::Result;
use std::path::PathBuf;

pub(super) enum Probe {
    Missing,
    /// The file exists, but a link leads out of the root to it.
    Outside,
    Present,
    /// The store could only find the file by reading it, and this is the outcome.
    Read(Result<Vec<u8>>),
}

#[derive(Clone)]
pub(super) struct Entry {
    pub(super) name: Vec<u8>,
    pub(super) kind: EntryKind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum EntryKind {
    File,
    Folder,
    /// A link to a folder, which is followed when a path names it, but not by a search.
    LinkedFolder,
}

/// One kind of source. Paths are [`path::normalize`]d, and `anywhere` lifts the limit of the root.
pub(super) trait Store: Send + Sync {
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
