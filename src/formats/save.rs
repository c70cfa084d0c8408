//! Writing a model to disk, whole or not at all.

use super::obj;
use crate::error::{Error, Result, Warning, Warnings};
use crate::model::{Image, Model};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

impl Model {
    /// Writes the format that the path's extension names, and returns what that could not hold.
    ///
    /// `.obj` also writes a `.mtl` file and the images beside it. On failure no file is left
    /// half-written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Vec<Warning>> {
        let path = path.as_ref();
        let (mut output, mut warnings) = (Output::default(), Warnings::default());
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match extension.as_str() {
            "obj" => obj::write(self, path, &mut output, &mut warnings),
            _ => Err(Error::argument("the name must end in .obj, the format that can be written")),
        }
        .and_then(|()| output.commit())
        .map_err(|error| error.in_file(&path.to_string_lossy()))?;
        Ok(warnings.into_list())
    }
}

impl Image {
    /// Writes a decoded image as a PNG file, whole or not at all.
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let mut output = Output::default();
        output.add(path, |out| self.write_png(out))?;
        output.commit().map_err(|error| error.in_file(&path.to_string_lossy()))
    }
}

/// Files that are written under temporary names and take their real ones together.
#[derive(Default)]
pub(super) struct Output {
    staged: Vec<(PathBuf, PathBuf)>,
}

impl Output {
    pub(super) fn add(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        let stage = || {
            if path.is_dir() {
                return Err(io::ErrorKind::IsADirectory.into());
            }
            let (temporary, file) = create_beside(path)?;
            self.staged.push((temporary, path.to_owned()));
            let mut file = BufWriter::with_capacity(1 << 16, file);
            write(&mut file)?;
            file.flush()
        };
        stage().map_err(|error| Error::from(error).in_file(&path.to_string_lossy()))
    }

    /// The last file added goes first, so that a model never appears before what it names.
    fn commit(&mut self) -> Result<()> {
        while let Some((temporary, path)) = self.staged.last() {
            fs::rename(temporary, path)?;
            self.staged.pop();
        }
        Ok(())
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        for (temporary, _) in &self.staged {
            let _ = fs::remove_file(temporary);
        }
    }
}

fn create_beside(path: &Path) -> io::Result<(PathBuf, File)> {
    let mut attempt = 0;
    loop {
        let temporary = path.with_file_name(format!(".meshbuf-{}-{attempt}", std::process::id()));
        match File::create_new(&temporary) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
            created => return Ok((temporary, created?)),
        }
    }
}
