//! Folder listings for a store that only has a flat list of paths.

use super::{Entry, EntryKind, path};
use std::collections::HashMap;

#[derive(Default)]
pub(super) struct Tree {
    files: HashMap<Vec<u8>, usize>,
    folders: HashMap<Vec<u8>, Vec<Entry>>,
}

impl Tree {
    /// No real path is this long, and each folder on the way keeps a copy of its own.
    const LONGEST_PATH: usize = 4096;

    /// Records that `name` is the store's file `number`. The first of two equal names wins.
    pub(super) fn add(&mut self, name: &[u8], number: usize) {
        let name = path::normalize(name);
        let name = name.strip_prefix(b"/").unwrap_or(&name);
        let usable = (1..=Self::LONGEST_PATH).contains(&name.len()) && !path::leaves_root(name);
        if !usable || self.files.contains_key(name) {
            return;
        }
        self.files.insert(name.to_vec(), number);
        let (mut rest, mut kind) = (name, EntryKind::File);
        loop {
            let (folder, last) = path::split(rest);
            let entries = self.folders.entry(folder.to_vec()).or_default();
            entries.push(Entry { name: last.to_vec(), kind });
            if entries.len() > 1 || folder.is_empty() {
                return;
            }
            (rest, kind) = (folder, EntryKind::Folder);
        }
    }

    pub(super) fn number(&self, path: &[u8]) -> Option<usize> {
        self.files.get(path).copied()
    }

    pub(super) fn list(&self, folder: &[u8]) -> Vec<Entry> {
        self.folders.get(folder).cloned().unwrap_or_default()
    }
}
