//! A folder on disk as the destination of one save.

use super::staging::{Reservation, Staging, Ticket, holds};
use crate::base::error::{Error, Result};
use crate::formats::Destination;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(super) struct Disk<'a> {
    staging: &'a Staging,
    /// The main file as the user named it.
    path: PathBuf,
    /// The staged main file. A pipe or a device has none.
    main: Option<Ticket>,
    companions: Vec<Ticket>,
}

impl<'a> Disk<'a> {
    pub(super) fn new(staging: &'a Staging, path: &Path) -> Self {
        Self { staging, path: path.into(), main: None, companions: Vec::new() }
    }

    /// Gives the staged files their names. Returns false if the name of a companion was taken
    /// meanwhile.
    pub(super) fn commit(&self) -> Result<bool> {
        Ok(self.staging.commit(&self.companions, self.main)?)
    }

    /// The folder of the companions, with links resolved so that it has one spelling.
    fn folder(&self) -> io::Result<PathBuf> {
        folder_of(&self.path).canonicalize()
    }

    /// Stages a companion unless its content is there already. Returns false if its name is not
    /// free.
    fn stage_companion(&mut self, name: &str, content: &[u8]) -> io::Result<bool> {
        let folder = self.folder()?;
        let target = folder.join(name);
        let ticket = match self.staging.find(&target, content) {
            Reservation::Same(ticket) => ticket,
            Reservation::Other => return Ok(false),
            Reservation::None if !stays_inside(&target, &folder)? => return Ok(false),
            Reservation::None if target.exists() => return Ok(holds(&target, content)),
            Reservation::None => {
                let (ticket, mut file) = self.staging.create(&folder, &target, None)?;
                file.write_all(content)?;
                self.staging.reserve_target(ticket);
                ticket
            }
        };
        self.companions.push(ticket);
        Ok(true)
    }
}

impl Destination for Disk<'_> {
    fn open_main(&mut self) -> Result<Box<dyn Write + '_>> {
        let replaced = self.path.metadata().ok();
        match &replaced {
            Some(found) if found.is_dir() => {
                return Err(io::Error::from(io::ErrorKind::IsADirectory).into());
            }
            // A device or a pipe must not be replaced.
            Some(found) if !found.is_file() => {
                return Ok(Box::new(File::options().write(true).open(&self.path)?));
            }
            _ => {}
        }
        let target = follow_links(&self.path)?;
        let (ticket, file) = self.staging.create(folder_of(&target), &target, replaced.as_ref())?;
        self.main = Some(ticket);
        Ok(Box::new(file))
    }

    fn add_companion(&mut self, name: &str, content: &[u8]) -> Result<bool> {
        self.stage_companion(name, content).map_err(|error| Error::from(error).within(name))
    }

    fn has_companion(&self, name: &str, content: &[u8]) -> bool {
        self.folder().is_ok_and(|folder| {
            let target = folder.join(name);
            stays_inside(&target, &folder).unwrap_or(false) && holds(&target, content)
        })
    }
}

impl Drop for Disk<'_> {
    /// Companions stay staged, since another save of the batch may share them.
    fn drop(&mut self) {
        if let Some(main) = self.main {
            self.staging.discard(main);
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The path that writing to `path` reaches. Unlike `canonicalize`, this needs no file there.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        match path.read_link() {
            Ok(target) => path = folder_of(&path).join(target),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

/// Whether `target` is really in `folder`, with no link that leads out of it or nowhere. A load
/// would not follow such a link.
fn stays_inside(target: &Path, folder: &Path) -> io::Result<bool> {
    for part in target.ancestors() {
        match part.symlink_metadata() {
            Ok(_) => return Ok(part.canonicalize().is_ok_and(|real| real.starts_with(folder))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
    }
    Ok(false)
}
