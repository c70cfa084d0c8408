//! A file that is ready to be read.

use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::base::parallel::{self, Threads};
use crate::model::Buffer;
use bytes::Bytes;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::sync::OnceLock;

pub(crate) enum Contents {
    OnDisk(DiskFile),
    Bytes(Vec<u8>),
}

impl Contents {
    pub(crate) fn of_file(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let when_opened = file.metadata()?;
        if when_opened.is_dir() {
            return Err(Error::argument("this is a folder; name a model inside it"));
        }
        Ok(Self::OnDisk(DiskFile { file, when_opened }))
    }

    pub(crate) fn into_bytes(self) -> Result<Vec<u8>> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            Self::OnDisk(file) => {
                let (mut bytes, size) = (Vec::new(), file.size());
                memory::read_to_end(file, size, &mut bytes)?;
                Ok(bytes)
            }
        }
    }
}

/// An open file. Reading it to its end fails if it has changed since it was opened, because text
/// that another program has cut short or rewritten meanwhile may still parse.
pub(crate) struct DiskFile {
    file: File,
    when_opened: Metadata,
}

impl DiskFile {
    /// The size when it was opened, which is 0 for a pipe.
    pub(crate) fn size(&self) -> u64 {
        self.when_opened.len()
    }

    /// Whether it is a plain file that starts as a zip archive does.
    pub(crate) fn is_archive(&self) -> bool {
        let mut start = [0; 4];
        self.when_opened.is_file()
            && read_at(&self.file, &mut start, 0).is_ok()
            && is_archive(&start)
    }

    fn check_unchanged(&self) -> io::Result<()> {
        if !self.when_opened.is_file() {
            return Ok(());
        }
        let now = self.file.metadata()?;
        if now.len() != self.size() {
            return Err(io::Error::other(format!(
                "the file changed from {} to {} bytes while it was read",
                self.size(),
                now.len()
            )));
        }
        if now.modified().ok() != self.when_opened.modified().ok() {
            return Err(io::Error::other("the file changed while it was read"));
        }
        Ok(())
    }

    /// Reads the file into aligned memory. Most of the time goes to the kernel's clearing and
    /// copying of pages, which threads share.
    pub(crate) fn read_whole(&self, threads: Threads) -> Result<Bytes> {
        const SHARE: usize = 2 << 20;
        let size = usize::try_from(self.size()).map_err(|_| Error::out_of_memory())?;
        // With room to start and end on a huge page, each share is one, and needs no small pages.
        let slack = if size > 2 * SHARE { SHARE } else { 0 };
        let (failure, mut start) = (OnceLock::new(), 0);
        let buffer = Buffer::filled(size.saturating_add(2 * slack), |bytes| {
            start = bytes.as_ptr().align_offset(slack.max(1)).min(slack);
            let shares = bytes[start..start + size].chunks_mut(SHARE).zip((0..).step_by(SHARE));
            parallel::for_each(threads.for_shares(size / SHARE), shares, |(share, at)| {
                if let Err(error) = read_at(&self.file, share, at) {
                    let _ = failure.set(error);
                }
            });
        })?;
        self.check_unchanged()?;
        match failure.into_inner() {
            Some(error) => Err(error.into()),
            None => Ok(Bytes::from_owner(buffer).slice(start..start + size)),
        }
    }
}

impl Read for DiskFile {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(into)?;
        if count == 0 && !into.is_empty() {
            self.check_unchanged()?;
        }
        Ok(count)
    }
}

#[cfg(unix)]
fn read_at(file: &File, into: &mut [u8], start: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, into, start)
}

#[cfg(not(unix))]
fn read_at(mut file: &File, into: &mut [u8], start: u64) -> io::Result<()> {
    use io::Seek;
    static POSITION: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _held = parallel::lock(&POSITION);
    let position = file.stream_position()?;
    file.seek(io::SeekFrom::Start(start))?;
    let outcome = file.read_exact(into);
    file.seek(io::SeekFrom::Start(position)).and(outcome)
}

/// Whether a file that starts with these bytes is a zip archive.
pub(crate) fn is_archive(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06")
}

/// A clone without Git LFS has such a short text in place of each large file.
pub(crate) fn refuse_lfs_pointer(file: &[u8]) -> Result<()> {
    if file.starts_with(b"version https://git-lfs.") {
        return Err(Error::unsupported(
            "this is a Git LFS pointer; `git lfs pull` fetches the file",
        ));
    }
    Ok(())
}
