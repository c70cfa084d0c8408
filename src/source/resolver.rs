//! Finds the file that a path in a model means. Every source goes through here.

use super::index::Index;
use super::store::{EntryKind, Probe};
use super::{Contents, DecodedImages, Source, SourceCache, path};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::{self, Resource};
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

/// A file that exists in the source.
#[derive(Clone)]
pub(crate) struct Located {
    pub(crate) path: Vec<u8>,
    /// The file is not where the model's path says, which deserves a warning.
    pub(crate) moved: bool,
}

/// Why a path led nowhere.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Miss {
    NoSource,
    NotFound,
    Outside,
    Ambiguous,
}

impl fmt::Display for Miss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::NoSource => "was not found: a model in memory has only the files of its source",
            Self::NotFound => "was not found",
            Self::Outside => "lies outside the root; set a wider root to reach it",
            Self::Ambiguous => "is not at that path, and several files have its name",
        })
    }
}

/// Where the files that a model names come from.
pub(crate) enum Root<'a> {
    None,
    Source(Source),
    /// Opening a folder takes longer than loading a small model, so it waits until a file is named.
    Folder(&'a Path, Option<&'a SourceCache>),
}

/// One load's view of a source. It remembers what it has listed.
pub(crate) struct Resolver<'a> {
    root: Root<'a>,
    opened_root: OnceCell<Option<Source>>,
    anywhere: bool,
    /// The index that this load uses if the source has none of its own.
    own_index: Arc<Index>,
    probed: HashSet<Vec<u8>>,
    read_early: HashMap<Vec<u8>, Result<Vec<u8>>>,
    met_outside: bool,
    /// The files on disk that have been read.
    pub(crate) opened: Vec<std::path::PathBuf>,
    /// The other files that have been read, by their paths within the source.
    pub(crate) hosted: Vec<std::path::PathBuf>,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(root: Root<'a>, anywhere: bool) -> Self {
        Self {
            root,
            opened_root: OnceCell::new(),
            anywhere,
            own_index: Arc::default(),
            probed: HashSet::new(),
            read_early: HashMap::new(),
            met_outside: false,
            opened: Vec::new(),
            hosted: Vec::new(),
        }
    }

    fn source(&self) -> Option<&Source> {
        match &self.root {
            Root::None => None,
            Root::Source(source) => Some(source),
            Root::Folder(path, cache) => {
                self.opened_root.get_or_init(|| SourceCache::open_in(*cache, path).ok()).as_ref()
            }
        }
    }

    fn index(&self) -> &Index {
        self.source().and_then(|source| source.index.as_ref()).unwrap_or(&self.own_index)
    }

    /// Looks for a path, given in one or more spellings, from each of `folders` in turn: as
    /// written, then by ever shorter tails, then by its name anywhere in the root.
    pub(crate) fn locate(
        &mut self,
        spellings: &[&[u8]],
        folders: &[&[u8]],
    ) -> Result<Located, Miss> {
        const LONGEST_TAIL: usize = 32;
        if self.source().is_none() {
            return Err(Miss::NoSource);
        }
        self.met_outside = false;
        let mut paths = Vec::new();
        for path in spellings.iter().map(|path| path::normalize(path)) {
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
        let mut folders = folders.to_vec();
        folders.dedup();

        let mut from_folders = |tail: &[u8]| folders.iter().find_map(|from| self.at(from, tail));
        if let Some(path) = paths.iter().find_map(|path| from_folders(path)) {
            return Ok(Located { path, moved: false });
        }
        for path in &paths {
            let slashes: Vec<_> = memchr::memrchr_iter(b'/', path).take(LONGEST_TAIL).collect();
            let mut tails = slashes.iter().rev().map(|slash| &path[slash + 1..]);
            if let Some(path) = tails.find_map(&mut from_folders) {
                return Ok(Located { path, moved: true });
            }
        }
        let mut miss = Miss::NotFound;
        for path in &paths {
            match self.named(path::split(path).1).as_slice() {
                [only] if self.exists(only) => {
                    return Ok(Located { path: only.clone(), moved: true });
                }
                [_, _, ..] => miss = Miss::Ambiguous,
                _ => {}
            }
        }
        Err(if self.met_outside && miss == Miss::NotFound { Miss::Outside } else { miss })
    }

    /// The file at `path` from `folder`: exactly, or else the only one that differs in no more
    /// than letter case and Unicode composition.
    pub(crate) fn at(&mut self, folder: &[u8], path: &[u8]) -> Option<Vec<u8>> {
        let absolute = path::is_absolute(path);
        let joined =
            if absolute { path.to_vec() } else { path::normalize(&path::join(folder, path)) };
        let Some(anchored) = self.source()?.store.anchor(joined, self.anywhere) else {
            // An absolute path is usually from the artist's computer, and no root would help.
            self.met_outside |= !absolute;
            return None;
        };
        if self.exists(&anchored) {
            return Some(anchored);
        }
        let [only] = <[_; 1]>::try_from(self.alike(&anchored)).ok()?;
        self.exists(&only).then_some(only)
    }

    pub(crate) fn open(&mut self, path: &[u8]) -> Result<Contents> {
        limits::spend(Resource::Files, 1)?;
        match self.source().and_then(|source| source.store.on_disk(path)) {
            Some(on_disk) => self.opened.push(on_disk),
            None => self.hosted.push(path::to_native(path)),
        }
        match (self.read_early.remove(path), self.source()) {
            (Some(read), _) => read.map(Contents::Bytes),
            (None, Some(source)) => source.store.open(path),
            (None, None) => Err(Error::new(ErrorKind::NotFound, "no such file")),
        }
    }

    /// The images that earlier loads from the source have decoded, if this load has opened it.
    pub(crate) fn decoded_images(&self) -> Option<Arc<DecodedImages>> {
        let source = match &self.root {
            Root::Source(source) => Some(source),
            _ => self.opened_root.get()?.as_ref(),
        };
        source.map(|source| source.images.clone())
    }

    /// The same text for every spelling of one file.
    pub(crate) fn origin(&self, path: &[u8]) -> String {
        self.source().map(|source| source.store.origin(path)).unwrap_or_default()
    }

    /// How messages name a file.
    pub(crate) fn label(&self, path: &[u8]) -> String {
        let source = match &self.root {
            _ if path::is_absolute(path) => "".into(),
            Root::None => "".into(),
            Root::Source(source) => source.label().into(),
            Root::Folder(folder, _) => folder.to_string_lossy(),
        };
        let source = source.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(&source);
        path::display(&path::join(source.as_bytes(), path))
    }

    fn exists(&mut self, path: &[u8]) -> bool {
        let Some(source) = self.source().filter(|_| !path.is_empty()) else { return false };
        if self.probed.contains(path) {
            return true;
        }
        match source.store.probe(path, self.anywhere) {
            Probe::Missing => return false,
            Probe::Outside => {
                self.met_outside = true;
                return false;
            }
            Probe::Present => {}
            Probe::Read(outcome) => _ = self.read_early.insert(path.to_vec(), outcome),
        }
        self.probed.insert(path.to_vec());
        true
    }

    /// The files whose folded path equals that of `path`.
    fn alike(&self, path: &[u8]) -> Vec<Vec<u8>> {
        const MOST_BRANCHES: usize = 64;
        let Some(source) = self.source() else { return Vec::new() };
        let (start, rest) = path.split_at(usize::from(path.starts_with(b"/")));
        let mut reached = vec![start.to_vec()];
        let mut parts = rest.split(|&byte| byte == b'/').peekable();
        while let Some(part) = parts.next() {
            let (folded, wants_file) = (path::fold(part), parts.peek().is_none());
            for folder in std::mem::take(&mut reached).into_iter().take(MOST_BRANCHES) {
                let listing = self.index().listing(&*source.store, &folder, self.anywhere);
                let entries = listing.get(&folded).into_iter().flatten();
                let fitting = entries.filter(|entry| (entry.kind == EntryKind::File) == wants_file);
                reached.extend(fitting.map(|entry| path::join(&folder, &entry.name)));
            }
        }
        reached
    }

    /// The files of exactly this name, or if there are none, those of the same folded name.
    fn named(&self, name: &[u8]) -> Vec<Vec<u8>> {
        let Some(source) = self.source() else { return Vec::new() };
        let alike = self.index().files_named_like(&*source.store, name).iter();
        let exact: Vec<_> =
            alike.clone().filter(|file| path::split(file).1 == name).take(2).cloned().collect();
        if exact.is_empty() { alike.take(2).cloned().collect() } else { exact }
    }
}
