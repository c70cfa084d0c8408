//! Files that wait under hidden names until they are whole.

use crate::base::parallel::lock;
use crate::source::path;
use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use tempfile::TempPath;

/// The staged files of one save or of a whole batch. Those that are not committed are removed when
/// it is dropped.
#[derive(Default)]
pub struct Staging {
    files: Mutex<Files>,
}

/// Stands for one staged file.
#[derive(Clone, Copy)]
pub(super) struct Ticket(usize);

#[derive(Default)]
struct Files {
    by_ticket: Vec<Staged>,
    /// The companions by their folded path, since many disks ignore the case of letters.
    companions: HashMap<Vec<u8>, Ticket>,
}

struct Staged {
    target: PathBuf,
    state: State,
}

enum State {
    Waiting(TempPath),
    Committed,
    /// It was removed, or other content reached its target first.
    Lost,
}

impl Staging {
    /// Removes all staged files and runs `end`, meanwhile keeping other threads from staging or
    /// committing. A program that is about to end leaves nothing behind if it ends in `end`.
    pub fn abandon<T>(&self, end: impl FnOnce() -> T) -> T {
        let mut files = lock(&self.files);
        for file in &mut files.by_ticket {
            file.state = State::Lost;
        }
        end()
    }

    /// Makes an empty hidden file in `folder` that is to become `target`. If it will replace a file,
    /// it gets that file's owner and mode.
    pub(super) fn create(
        &self,
        folder: &Path,
        target: &Path,
        replaced: Option<&Metadata>,
    ) -> io::Result<(Ticket, File)> {
        let mut files = lock(&self.files);
        // Opening the file ourselves keeps the hidden name out of error messages.
        let (file, temporary) = tempfile::Builder::new()
            .prefix(".meshbuf-")
            .make_in(folder, |path| create_like(path, replaced))?
            .into_parts();
        files.by_ticket.push(Staged { target: target.into(), state: State::Waiting(temporary) });
        Ok((Ticket(files.by_ticket.len() - 1), file))
    }

    /// Keeps later companions from taking the target of this one for other content.
    pub(super) fn reserve_target(&self, ticket: Ticket) {
        let mut files = lock(&self.files);
        let key = folded(&files.by_ticket[ticket.0].target);
        files.companions.insert(key, ticket);
    }

    /// Tells whether a companion of this batch has `target`, and whether with this content.
    pub(super) fn find(&self, target: &Path, content: &[u8]) -> Reservation {
        let files = lock(&self.files);
        let Some(&ticket) = files.companions.get(&folded(target)) else { return Reservation::None };
        let staged = &files.by_ticket[ticket.0];
        match &staged.state {
            State::Lost => Reservation::None,
            _ if staged.target != target => Reservation::Other,
            State::Committed => Reservation::None,
            State::Waiting(temporary) if holds(temporary, content) => Reservation::Same(ticket),
            State::Waiting(_) => Reservation::Other,
        }
    }

    pub(super) fn discard(&self, ticket: Ticket) {
        let state = &mut lock(&self.files).by_ticket[ticket.0].state;
        if matches!(state, State::Waiting(_)) {
            *state = State::Lost;
        }
    }

    /// Gives the companions their names and then the main file, so that a model never appears before
    /// what it names. Returns false, with the main file untouched, if a companion's name is gone.
    pub(super) fn commit(&self, companions: &[Ticket], main: Option<Ticket>) -> io::Result<bool> {
        let mut files = lock(&self.files);
        for ticket in companions {
            if !files.by_ticket[ticket.0].commit_beside_others()? {
                return Ok(false);
            }
        }
        if let Some(Ticket(main)) = main {
            let Staged { target, state } = &mut files.by_ticket[main];
            match std::mem::replace(state, State::Lost) {
                State::Waiting(temporary) => temporary.persist(target)?,
                _ => return Err(io::ErrorKind::Interrupted.into()),
            }
        }
        Ok(true)
    }
}

/// Who has asked for the path of a companion.
pub(super) enum Reservation {
    /// No staged file is waiting for the path.
    None,
    /// A staged file with the same content, which can be shared.
    Same(Ticket),
    /// A staged file with other content, or whose path differs only in the case of letters.
    Other,
}

impl Staged {
    /// Commits without replacing anything. Returns whether the target now has this content.
    fn commit_beside_others(&mut self) -> io::Result<bool> {
        let temporary = match std::mem::replace(&mut self.state, State::Lost) {
            State::Waiting(temporary) => temporary,
            State::Lost => return Ok(false),
            State::Committed => {
                self.state = State::Committed;
                return Ok(true);
            }
        };
        if let Some(folder) = self.target.parent() {
            std::fs::create_dir_all(folder)?;
        }
        if let Err(refusal) = temporary.persist_noclobber(&self.target) {
            if self.target.symlink_metadata().is_ok() {
                return Ok(false);
            }
            // Some disks, such as those of memory cards, can only rename in the plain way.
            refusal.path.persist(&self.target)?;
        }
        self.state = State::Committed;
        Ok(true)
    }
}

fn folded(path: &Path) -> Vec<u8> {
    path::fold(path.as_os_str().as_encoded_bytes())
}

/// Whether a plain file has exactly this content.
pub(super) fn holds(path: &Path, content: &[u8]) -> bool {
    const STEP: usize = 1 << 16;
    let compare = || -> io::Result<bool> {
        let metadata = path.metadata()?;
        if !metadata.is_file() || metadata.len() != content.len() as u64 {
            return Ok(false);
        }
        let (mut file, mut found) = (File::open(path)?, vec![0; content.len().min(STEP)]);
        for expected in content.chunks(STEP) {
            file.read_exact(&mut found[..expected.len()])?;
            if found[..expected.len()] != *expected {
                return Ok(false);
            }
        }
        Ok(true)
    };
    compare().unwrap_or(false)
}

#[cfg(unix)]
fn create_like(path: &Path, replaced: Option<&Metadata>) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
    let Some(replaced) = replaced else { return File::create_new(path) };
    // Nobody else may open the file before it has the old one's mode.
    let file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
    // Only root may give a file away, and some disks have neither owners nor modes.
    if fchown(&file, Some(replaced.uid()), Some(replaced.gid())).is_err() {
        let _ = fchown(&file, None, Some(replaced.gid()));
    }
    let _ = file.set_permissions(replaced.permissions());
    Ok(file)
}

#[cfg(not(unix))]
fn create_like(path: &Path, _replaced: Option<&Metadata>) -> io::Result<File> {
    File::create_new(path)
}
