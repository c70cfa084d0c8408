//! Saving: choosing the writer, staging its files, and committing them together.

mod disk;
mod extreme;
mod in_memory;
mod outside;
mod staging;
mod write;

pub use in_memory::SavedFiles;
pub use outside::OutsideImages;
pub use staging::Staging;

use crate::base::error::{Error, Result};
use crate::base::warning::{Warning, Warnings};
use crate::formats::{Output, SaveOptions};
use crate::model::{Image, Model};
use disk::Disk;
use std::io::Write;
use std::path::{Path, PathBuf};

impl Model {
    /// Writes the format that the path's extension names, and returns what that could not hold.
    ///
    /// `.mbuf` holds the model exactly, with its images as they were loaded. `.glb` holds them as PNG
    /// or JPEG. `.obj`, `.ply` and `.mm3d` put them beside the file, and `.obj` a `.mtl` file too.
    /// `.stl` holds only triangles.
    ///
    /// Only the file at `path` is ever replaced: a companion whose name is taken by other content
    /// gets another name. On failure no file is changed.
    pub fn save(&self, path: impl AsRef<Path>, options: &SaveOptions) -> Result<Vec<Warning>> {
        Staging::default().save(path.as_ref(), |save| save.write_model(self, options))
    }

    /// As [`Model::save`], but returns the files. The ending of `name` chooses the format, and its
    /// stem names the companions.
    pub fn save_memory(&self, name: &str, options: &SaveOptions) -> Result<SavedFiles> {
        SavedFiles::collect(Path::new(name), |output| write::model(self, options, output))
            .map_err(|error| error.in_file(name))
    }
}

impl Image {
    /// Writes the image as a PNG file, whole or not at all.
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<()> {
        Staging::default().save(path.as_ref(), |save| save.write_png(self)).map(drop)
    }
}

impl Staging {
    /// Stages what `write` writes and commits it. Returns the writer's warnings.
    pub fn save(
        &self,
        path: &Path,
        write: impl Fn(&mut Save) -> Result<()>,
    ) -> Result<Vec<Warning>> {
        loop {
            let mut save = Save::new(self, path);
            write(&mut save)?;
            if let Outcome::Saved(warnings) = save.commit()? {
                return Ok(warnings);
            }
        }
    }
}

/// How a commit went.
pub enum Outcome {
    /// The files have their names. The warnings say what the format could not hold.
    Saved(Vec<Warning>),
    /// Another program took the name of a companion meanwhile. A new save will choose another.
    NameTaken,
}

/// One file and its companions, from the first byte to the commit.
pub struct Save<'a> {
    path: PathBuf,
    disk: Disk<'a>,
    warnings: Warnings,
}

impl<'a> Save<'a> {
    /// Starts a save to `path`. Nothing has its real name before [`Save::commit`].
    pub fn new(staging: &'a Staging, path: &Path) -> Self {
        Self { path: path.into(), disk: Disk::new(staging, path), warnings: Warnings::default() }
    }

    /// Writes a model in the format that the path's extension names.
    pub fn write_model(&mut self, model: &Model, options: &SaveOptions) -> Result<()> {
        self.with_output(|output| write::model(model, options, output))
    }

    /// Makes companions of a model's images, and returns a model that only names them.
    pub fn move_images_out(&mut self, model: &Model, batch: &OutsideImages) -> Result<Model> {
        self.with_output(|output| batch.move_out(model, output))
    }

    /// Writes an image as a PNG file.
    pub fn write_png(&mut self, image: &Image) -> Result<()> {
        self.with_output(|output| output.write_main(|out| image.write_png(out)))
    }

    /// Writes a file of these bytes.
    pub fn write_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.with_output(|output| output.write_main(|out| out.write_all(bytes)))
    }

    /// Gives the files their real names.
    pub fn commit(self) -> Result<Outcome> {
        let is_saved = self.disk.commit().map_err(|error| self.named(error))?;
        Ok(if is_saved { Outcome::Saved(self.warnings.into_list()) } else { Outcome::NameTaken })
    }

    fn with_output<T>(&mut self, write: impl FnOnce(&mut Output) -> Result<T>) -> Result<T> {
        let result = write(&mut Output::new(&self.path, &mut self.disk, &mut self.warnings));
        result.map_err(|error| self.named(error))
    }

    fn named(&self, error: Error) -> Error {
        error.in_file(&self.path.to_string_lossy())
    }
}
