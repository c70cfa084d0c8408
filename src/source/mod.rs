//! Where bytes come from: a folder, a zip archive, named blocks of memory, or the host.

mod archive;
mod folder;
mod host;
pub(crate) mod path;
mod resolver;
mod tree;

pub(crate) use archive::is_archive;
pub use host::FileSystem;
pub(crate) use resolver::{Located, Miss, Resolver};

use crate::error::{Error, Result};
use crate::memory;
use crate::model::Buffer;
use crate::parallel::{self, Threads};
use bytes::Bytes;
use std::fmt;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// A set of files to load models from. Open it once and load as many as you like, from any thread.
#[derive(Clone)]
pub struct Source {
    store: Arc<dyn Store>,
}

impl Source {
    /// Opens a folder, or a zip archive on disk.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let label = path.to_string_lossy();
        let opened = match path.is_dir() || path.as_os_str().is_empty() {
            true => folder::Folder::open(path).map(Self::of),
            false => archive::Archive::on_disk(path).map(Self::of),
        };
        opened.map_err(|error| error.in_file(&label))
    }

    /// Opens a zip archive in memory.
    pub fn from_archive(bytes: Vec<u8>) -> Result<Self> {
        Self::from_named_archive(bytes, "")
    }

    pub(crate) fn from_named_archive(bytes: Vec<u8>, label: &str) -> Result<Self> {
        archive::Archive::in_memory(bytes, label).map(Self::of)
    }

    /// Serves files from memory, each under a relative path.
    pub fn from_files(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Self {
        Self::from_file_system(host::MemoryFiles::new(files))
    }

    /// Serves files through the host's own code.
    pub fn from_file_system(files: impl FileSystem + 'static) -> Self {
        Self::of(host::Hosted::new(files))
    }

    fn of(store: impl Store + 'static) -> Self {
        Self { store: Arc::new(store) }
    }

    /// The paths of its files, as far as a bounded search finds them.
    pub(crate) fn files(&self) -> Vec<String> {
        let files = Resolver::new(Some(self.clone()), false).all_files();
        files.into_iter().filter_map(|path| String::from_utf8(path).ok()).collect()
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

/// A file that is ready to be read.
pub(crate) enum Contents {
    /// With its size, which is 0 for a pipe.
    OnDisk(File, u64),
    Bytes(Vec<u8>),
}

impl Contents {
    pub(crate) fn of_file(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(Error::argument("this is a folder; name a model inside it"));
        }
        Ok(Self::OnDisk(file, metadata.len()))
    }

    pub(crate) fn into_bytes(self) -> Result<Vec<u8>> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            Self::OnDisk(file, size) => {
                let mut bytes = Vec::new();
                memory::read_to_end(file, size, &mut bytes)?;
                Ok(bytes)
            }
        }
    }
}

enum Probe {
    Missing,
    /// It exists, but a link leads out of the root to it.
    Outside,
    Present,
    /// The store could only tell by reading it.
    Read(Result<Vec<u8>>),
}

#[derive(Clone)]
struct Entry {
    name: Vec<u8>,
    kind: EntryKind,
}

#[derive(Clone, Copy, PartialEq)]
enum EntryKind {
    File,
    Folder,
    /// Followed when a path names it, but not by a search.
    LinkedFolder,
}

/// One kind of source. Paths are [`path::normalize`]d, and `anywhere` lifts the limit of the root.
trait Store: Send + Sync {
    /// The form in which this store knows a path, or `None` if the path is out of its reach.
    fn anchor(&self, path: Vec<u8>, _anywhere: bool) -> Option<Vec<u8>> {
        (!path::leaves_root(&path)).then_some(path)
    }

    fn probe(&self, path: &[u8], anywhere: bool) -> Probe;

    fn open(&self, path: &[u8]) -> Result<Contents>;

    fn list(&self, folder: &[u8], anywhere: bool) -> Vec<Entry>;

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

/// Reads a file into aligned memory. Most of the time goes to the kernel's clearing and copying of
/// pages, which threads share.
pub(crate) fn read_whole(file: &File, size: u64, threads: Threads) -> Result<Bytes> {
    const SHARE: usize = 2 << 20;
    let size = usize::try_from(size).map_err(|_| Error::out_of_memory())?;
    // With room to start and end on a huge page, each share is one, and no small pages are needed.
    let (slack, failure, mut start) =
        (if size > 2 * SHARE { SHARE } else { 0 }, OnceLock::new(), 0);
    let buffer = Buffer::filled(size.saturating_add(2 * slack), |bytes| {
        start = bytes.as_ptr().align_offset(slack.max(1)).min(slack);
        let shares = bytes[start..start + size].chunks_mut(SHARE).zip((0..).step_by(SHARE));
        parallel::for_each(threads.for_shares(size / SHARE), shares, |(share, at)| {
            _ = read_at(file, share, at).map_err(|error| failure.set(error));
        });
    })?;
    failure
        .into_inner()
        .map_or(Ok(Bytes::from_owner(buffer).slice(start..start + size)), |error| Err(error.into()))
}

#[cfg(unix)]
fn read_at(file: &File, into: &mut [u8], start: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, into, start)
}

#[cfg(not(unix))]
fn read_at(mut file: &File, into: &mut [u8], start: u64) -> io::Result<()> {
    use io::{Read, Seek};
    static POSITION: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _held = parallel::lock(&POSITION);
    file.seek(io::SeekFrom::Start(start))?;
    file.read_exact(into)
}
