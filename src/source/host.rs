//! Files that the host supplies, from memory or through its own code.

use super::store::{Entry, Probe, Store};
use super::tree::Tree;
use super::{Contents, Inventory};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::{limits, memory};
use std::collections::HashMap;
use std::io;

/// The host's own files. Its methods run on the thread that called meshbuf.
pub trait FileSystem: Send + Sync {
    /// Returns a whole file, or an error of kind [`io::ErrorKind::NotFound`].
    ///
    /// `path` is relative, with forward slashes and no `.` or `..` parts.
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// The paths of all files, asked for once. With them, a path in the wrong letter case or the
    /// wrong folder is still found, and `read` only gets paths from this list.
    fn list(&self) -> Option<Vec<String>> {
        None
    }
}

pub(super) struct MemoryFiles {
    names: Vec<String>,
    contents: HashMap<String, Vec<u8>>,
}

impl MemoryFiles {
    pub(super) fn new(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Self {
        let mut all = Self { names: Vec::new(), contents: HashMap::new() };
        for (name, bytes) in files {
            all.names.push(name.clone());
            all.contents.entry(name).or_insert(bytes);
        }
        all
    }
}

impl FileSystem for MemoryFiles {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.contents.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn list(&self) -> Option<Vec<String>> {
        Some(self.names.clone())
    }
}

pub(super) struct Hosted<F> {
    files: F,
    listed: Option<(Vec<String>, Tree)>,
}

impl<F: FileSystem> Hosted<F> {
    pub(super) fn new(files: F) -> Self {
        let listed = files.list().map(|names| {
            let mut tree = Tree::default();
            for (number, name) in names.iter().enumerate() {
                tree.add(name.as_bytes(), number);
            }
            (names, tree)
        });
        Self { files, listed }
    }

    fn read(&self, path: &[u8]) -> Result<Vec<u8>> {
        let name = match &self.listed {
            Some((names, tree)) => tree.number(path).map(|number| names[number].as_str()),
            None => str::from_utf8(path).ok(),
        };
        let name = name.ok_or_else(|| Error::new(ErrorKind::NotFound, "no such file"))?;
        let bytes = limits::without_account(|| self.files.read(name))?;
        memory::count(&bytes[..]).map(|()| bytes)
    }
}

impl<F: FileSystem> Store for Hosted<F> {
    fn probe(&self, path: &[u8], _: bool) -> Probe {
        match &self.listed {
            Some((_, tree)) => tree.number(path).map_or(Probe::Missing, |_| Probe::Present),
            None => match self.read(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => Probe::Missing,
                outcome => Probe::Read(outcome),
            },
        }
    }

    fn open(&self, path: &[u8]) -> Result<Contents> {
        self.read(path).map(Contents::Bytes)
    }

    fn list(&self, folder: &[u8], _: bool) -> Vec<Entry> {
        self.listed.as_ref().map(|(_, tree)| tree.list(folder)).unwrap_or_default()
    }

    fn inventory(&self, _: bool) -> Inventory {
        self.listed.as_ref().map(|(_, tree)| tree.inventory()).unwrap_or_default()
    }
}
