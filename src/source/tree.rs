//! Folder listings for a store that only has a flat list of paths.

use super::inventory::{Inventory, Obstacle};
use super::path;
use super::store::{Entry, EntryKind};
use crate::base::error::Error;
use std::collections::HashMap;

#[derive(Default)]
pub(super) struct Tree {
    /// The store's number for each path, aliases included.
    numbers: HashMap<Vec<u8>, usize>,
    folders: HashMap<Vec<u8>, Vec<Entry>>,
    /// Each file once, under its own path.
    files: Vec<Vec<u8>>,
    /// The names that did not become paths, each with the reason.
    refused: Vec<(Vec<u8>, &'static str)>,
}

impl Tree {
    /// No real path is this long, and each folder on the way keeps a copy of its own.
    const LONGEST_PATH: usize = 4096;

    /// Records that `name` is the store's file `number`. The first of two equal names wins.
    pub(super) fn add(&mut self, name: &[u8], number: usize) {
        match self.insert(name, number) {
            Ok(path) => self.files.push(path),
            Err(reason) => self.refused.push((name.to_vec(), reason)),
        }
    }

    /// Lets a second name lead to a file, if that name is free.
    pub(super) fn add_alias(&mut self, name: &[u8], number: usize) {
        let _ = self.insert(name, number);
    }

    fn insert(&mut self, name: &[u8], number: usize) -> Result<Vec<u8>, &'static str> {
        let name = path::normalize(name);
        let name = name.strip_prefix(b"/").unwrap_or(&name);
        if name.len() > Self::LONGEST_PATH {
            return Err("its path is longer than 4,096 bytes");
        }
        if name.is_empty() || path::leaves_root(name) {
            return Err("its path leads out of the source");
        }
        if self.numbers.contains_key(name) {
            return Err("another file of the source has the same path");
        }
        self.numbers.insert(name.to_vec(), number);
        let (mut rest, mut kind) = (name, EntryKind::File);
        loop {
            let (folder, last) = path::split(rest);
            let entries = self.folders.entry(folder.to_vec()).or_default();
            entries.push(Entry { name: last.to_vec(), kind });
            if entries.len() > 1 || folder.is_empty() {
                return Ok(name.to_vec());
            }
            (rest, kind) = (folder, EntryKind::Folder);
        }
    }

    pub(super) fn number(&self, path: &[u8]) -> Option<usize> {
        self.numbers.get(path).copied()
    }

    pub(super) fn list(&self, folder: &[u8]) -> Vec<Entry> {
        self.folders.get(folder).cloned().unwrap_or_default()
    }

    pub(super) fn inventory(&self) -> Inventory {
        let mut inventory = Inventory { files: self.files.clone(), obstacles: Vec::new() };
        for (name, reason) in &self.refused {
            let error = Error::malformed(format!("the file cannot be reached: {reason}"));
            inventory.obstacles.push(Obstacle { path: name.clone(), error });
        }
        inventory
    }
}
