//! Keeps folders and archives open from one load of a batch to the next.

use super::Source;
use crate::base::error::Result;
use crate::base::parallel::lock;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// The sources that a batch used last. Each is opened and listed once, however many models it
/// holds, so files that are added to a folder meanwhile may be missed by a search.
#[derive(Default)]
pub struct SourceCache {
    /// The open sources with their paths. The one that was used last comes last.
    recent: Mutex<Vec<(PathBuf, Source)>>,
}

impl SourceCache {
    /// Each archive holds a file descriptor, of which a process may have as few as 256.
    const MOST_SOURCES: usize = 64;

    /// Opens a source through the cache, if there is one.
    pub(crate) fn open_in(cache: Option<&Self>, path: &Path) -> Result<Source> {
        match cache {
            Some(cache) => cache.open(path),
            None => Source::open(path),
        }
    }

    fn open(&self, path: &Path) -> Result<Source> {
        let mut recent = lock(&self.recent);
        let known = recent.iter().position(|(opened, _)| opened.as_os_str() == path.as_os_str());
        let mut source = match known {
            Some(place) => recent.remove(place).1,
            None => Source::open(path)?,
        };
        source.index.get_or_insert_default();
        if recent.len() == Self::MOST_SOURCES {
            recent.remove(0);
        }
        recent.push((path.to_owned(), source.clone()));
        Ok(source)
    }
}
