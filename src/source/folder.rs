//! A folder on disk.

use super::inventory::{Inventory, Obstacle};
use super::store::{Entry, EntryKind, Probe, Store};
use super::{Contents, path};
use crate::base::error::{Error, Result};
use crate::base::order::Order;
use std::collections::{HashSet, VecDeque};
use std::fs::DirEntry;
use std::io;
use std::path::{Path, PathBuf};

pub(super) struct Folder {
    /// The folder's path with links resolved, so that containment is a comparison of prefixes.
    root: PathBuf,
    /// The folder's path as the caller spelt it, made absolute. Models name absolute paths in this
    /// spelling too.
    spelt: PathBuf,
    given: PathBuf,
    label: String,
}

impl Folder {
    pub(super) fn open(folder: &Path) -> Result<Self> {
        let named = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        Ok(Self {
            root: named.canonicalize()?,
            spelt: std::path::absolute(named)?,
            given: folder.into(),
            label: folder.to_string_lossy().into_owned(),
        })
    }

    fn resolve(&self, path: &[u8]) -> Option<PathBuf> {
        // Resolving costs a system call for each part of the path, and most paths have no link.
        let is_plain = |part: &Path| {
            part.as_os_str().is_empty()
                || self
                    .root
                    .join(part)
                    .symlink_metadata()
                    .is_ok_and(|metadata| !metadata.is_symlink())
        };
        let path = path::to_native(path);
        if cfg!(target_os = "linux") && path.is_relative() && path.ancestors().all(is_plain) {
            Some(self.root.join(path))
        } else {
            self.root.join(path).canonicalize().ok()
        }
    }

    /// All entries of one folder, sorted by name.
    fn entries(&self, folder: &[u8]) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for entry in self.root.join(path::to_native(folder)).read_dir()? {
            entries.push(describe(entry?));
        }
        entries.order_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }
}

impl Store for Folder {
    fn anchor(&self, path: Vec<u8>, anywhere: bool) -> Option<Vec<u8>> {
        if !path::leaves_root(&path) {
            return Some(path);
        }
        let absolute = if !path::is_absolute(&path) {
            path::normalize(&path::join(&to_bytes(&self.root), &path))
        } else if path::to_native(&path).is_absolute() {
            path
        } else {
            // The path is absolute only on another system, as one with a drive letter is.
            return None;
        };
        let inside = |root: &PathBuf| {
            absolute.strip_prefix(path::join(&to_bytes(root), b"").as_slice()).map(<[u8]>::to_vec)
        };
        inside(&self.root).or_else(|| inside(&self.spelt)).or(anywhere.then_some(absolute))
    }

    fn probe(&self, path: &[u8], anywhere: bool) -> Probe {
        // Opening a pipe or a device could wait for ever.
        if !self.root.join(path::to_native(path)).is_file() {
            return Probe::Missing;
        }
        let is_inside = || self.resolve(path).is_some_and(|real| real.starts_with(&self.root));
        if anywhere || is_inside() { Probe::Present } else { Probe::Outside }
    }

    fn open(&self, path: &[u8]) -> Result<Contents> {
        Contents::of_file(&self.root.join(path::to_native(path)))
    }

    fn list(&self, folder: &[u8], anywhere: bool) -> Vec<Entry> {
        const MOST_ENTRIES: usize = 200_000;
        let real = self.resolve(folder).filter(|real| anywhere || real.starts_with(&self.root));
        let entries = real.and_then(|real| real.read_dir().ok()).into_iter().flatten().flatten();
        let mut entries: Vec<_> = entries.take(MOST_ENTRIES).map(describe).collect();
        entries.order_by(|a, b| a.name.cmp(&b.name));
        entries
    }

    fn inventory(&self, anywhere: bool) -> Inventory {
        let mut inventory = Inventory::default();
        let mut waiting = VecDeque::from([(Vec::new(), self.root.clone())]);
        let mut walked = HashSet::new();
        while let Some((folder, real)) = waiting.pop_front() {
            if !walked.insert(real.clone()) {
                continue;
            }
            let entries = self.entries(&folder).unwrap_or_else(|error| {
                let error = Error::from(error).within("the folder cannot be listed");
                let name = if folder.is_empty() { &b"."[..] } else { &folder };
                inventory.obstacles.push(Obstacle { path: [name, b"/"].concat(), error });
                Vec::new()
            });
            for Entry { name, kind } in entries {
                let (path, real) = (path::join(&folder, &name), real.join(path::to_native(&name)));
                match kind {
                    EntryKind::File => inventory.files.push(path),
                    // Links wait at the back, so that a folder is listed under its own name.
                    EntryKind::Folder => waiting.push_front((path, real)),
                    EntryKind::LinkedFolder => {
                        // A link to a folder above the root is a loop.
                        match real
                            .canonicalize()
                            .ok()
                            .filter(|target| !self.root.starts_with(target))
                        {
                            Some(target) if anywhere => waiting.push_back((path, target)),
                            Some(target) if !target.starts_with(&self.root) => {
                                let error = Error::unsupported("the link leads out of the folder");
                                inventory
                                    .obstacles
                                    .push(Obstacle { path: [&path[..], b"/"].concat(), error });
                            }
                            _ => {}
                        }
                    }
                }
            }
        }
        inventory
    }

    fn origin(&self, path: &[u8]) -> String {
        let real = self.resolve(path).unwrap_or_else(|| self.root.join(path::to_native(path)));
        to_bytes(&real).escape_ascii().to_string()
    }

    fn on_disk(&self, path: &[u8]) -> Option<PathBuf> {
        Some(self.given.join(path::to_native(path)))
    }

    fn label(&self) -> &str {
        &self.label
    }
}

fn describe(entry: DirEntry) -> Entry {
    let kind = match entry.file_type() {
        Ok(kind) if kind.is_dir() => EntryKind::Folder,
        Ok(kind) if kind.is_symlink() && entry.path().is_dir() => EntryKind::LinkedFolder,
        _ => EntryKind::File,
    };
    Entry { name: entry.file_name().into_encoded_bytes(), kind }
}

fn to_bytes(path: &Path) -> Vec<u8> {
    let bytes = path.as_os_str().as_encoded_bytes();
    path::normalize(bytes.strip_prefix(br"\\?\").unwrap_or(bytes))
}
