//! A folder on disk.

use super::{Contents, Entry, EntryKind, Probe, Store, path};
use crate::error::Result;
use std::path::{Path, PathBuf};

pub(super) struct Folder {
    /// With links resolved, so that containment is a comparison of prefixes.
    root: PathBuf,
    /// As the caller spelt it, made absolute: files name absolute paths in this spelling too.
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
                || self.root.join(part).symlink_metadata().is_ok_and(|it| !it.is_symlink())
        };
        let path = to_path(path);
        match cfg!(target_os = "linux") && path.is_relative() && path.ancestors().all(is_plain) {
            true => Some(self.root.join(path)),
            false => self.root.join(path).canonicalize().ok(),
        }
    }
}

impl Store for Folder {
    fn anchor(&self, path: Vec<u8>, anywhere: bool) -> Option<Vec<u8>> {
        if !path::leaves_root(&path) {
            return Some(path);
        }
        let absolute = match path::is_absolute(&path) {
            true if to_path(&path).is_absolute() => path,
            true => return None,
            false => path::normalize(&path::join(&to_bytes(&self.root), &path)),
        };
        let inside = |root: &PathBuf| {
            absolute.strip_prefix(path::join(&to_bytes(root), b"").as_slice()).map(<[u8]>::to_vec)
        };
        inside(&self.root).or_else(|| inside(&self.spelt)).or(anywhere.then_some(absolute))
    }

    fn probe(&self, path: &[u8], anywhere: bool) -> Probe {
        // Opening a pipe or a device could wait for ever.
        if !self.root.join(to_path(path)).is_file() {
            return Probe::Missing;
        }
        let is_inside = || self.resolve(path).is_some_and(|real| real.starts_with(&self.root));
        if anywhere || is_inside() { Probe::Present } else { Probe::Outside }
    }

    fn open(&self, path: &[u8]) -> Result<Contents> {
        Contents::of_file(&self.root.join(to_path(path)))
    }

    fn list(&self, folder: &[u8], anywhere: bool) -> Vec<Entry> {
        const MOST_ENTRIES: usize = 200_000;
        let real = self.resolve(folder).filter(|real| anywhere || real.starts_with(&self.root));
        let entries = real.and_then(|real| real.read_dir().ok()).into_iter().flatten().flatten();
        let describe = |entry: std::fs::DirEntry| {
            let kind = match entry.file_type() {
                Ok(kind) if kind.is_dir() => EntryKind::Folder,
                Ok(kind) if kind.is_symlink() && entry.path().is_dir() => EntryKind::LinkedFolder,
                _ => EntryKind::File,
            };
            Entry { name: entry.file_name().into_encoded_bytes(), kind }
        };
        let mut entries: Vec<_> = entries.take(MOST_ENTRIES).map(describe).collect();
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        entries
    }

    fn origin(&self, path: &[u8]) -> String {
        let real = self.resolve(path).unwrap_or_else(|| self.root.join(to_path(path)));
        to_bytes(&real).escape_ascii().to_string()
    }

    fn on_disk(&self, path: &[u8]) -> Option<PathBuf> {
        Some(self.given.join(to_path(path)))
    }

    fn label(&self) -> &str {
        &self.label
    }
}

fn to_bytes(path: &Path) -> Vec<u8> {
    let bytes = path.as_os_str().as_encoded_bytes();
    path::normalize(bytes.strip_prefix(br"\\?\").unwrap_or(bytes))
}

#[cfg(unix)]
fn to_path(path: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path).into()
}

#[cfg(not(unix))]
fn to_path(path: &[u8]) -> PathBuf {
    String::from_utf8_lossy(path).replace('/', std::path::MAIN_SEPARATOR_STR).into()
}
