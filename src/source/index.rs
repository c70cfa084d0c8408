//! What the search for a misspelt or moved file has listed of a store.

use super::path;
use super::store::{Entry, EntryKind, Store};
use crate::base::parallel::lock;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, OnceLock};

/// A search of the whole root stops after this many files or folders, or this deep.
const SEARCH_FILES: usize = 100_000;
const SEARCH_FOLDERS: usize = 4_000;
const SEARCH_DEPTH: usize = 16;

/// The entries of one folder, by their folded name.
pub(super) type Listing = HashMap<Vec<u8>, Vec<Entry>>;

#[derive(PartialEq, Eq, Hash)]
struct ListingKey {
    folder: Vec<u8>,
    anywhere: bool,
}

#[derive(Default)]
pub(super) struct Index {
    listings: Mutex<HashMap<ListingKey, Arc<Listing>>>,
    /// The path of every file that the search finds, by its folded name.
    by_name: OnceLock<HashMap<Vec<u8>, Vec<Vec<u8>>>>,
}

impl Index {
    pub(super) fn listing(&self, store: &dyn Store, folder: &[u8], anywhere: bool) -> Arc<Listing> {
        let list = || {
            let mut listing = Listing::new();
            for entry in store.list(folder, anywhere) {
                listing.entry(path::fold(&entry.name)).or_default().push(entry);
            }
            Arc::new(listing)
        };
        let key = ListingKey { folder: folder.to_vec(), anywhere };
        lock(&self.listings).entry(key).or_insert_with(list).clone()
    }

    /// The files anywhere in the root whose folded name is that of `name`.
    pub(super) fn files_named_like(&self, store: &dyn Store, name: &[u8]) -> &[Vec<u8>] {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            for file in search(store) {
                by_name.entry(path::fold(path::split(&file).1)).or_default().push(file);
            }
            by_name
        });
        by_name.get(&path::fold(name)).map_or(&[], Vec::as_slice)
    }
}

/// The search goes breadth first, so that it has seen the nearest files when it hits a bound.
fn search(store: &dyn Store) -> Vec<Vec<u8>> {
    let mut files = Vec::new();
    let mut folders = VecDeque::from([(Vec::new(), 0)]);
    for _ in 0..SEARCH_FOLDERS {
        let Some((folder, depth)) = folders.pop_front() else { break };
        for entry in store.list(&folder, false) {
            let path = path::join(&folder, &entry.name);
            match entry.kind {
                EntryKind::File => files.push(path),
                EntryKind::Folder if depth < SEARCH_DEPTH => folders.push_back((path, depth + 1)),
                _ => {}
            }
        }
        if files.len() >= SEARCH_FILES {
            break;
        }
    }
    files
}
