//! Writing a model to disk, whole or not at all.

use super::{mbuf, mm3d, obj};
use crate::error::{Error, Place, Result, Warning, Warnings, quoted};
use crate::model::{Axis, Image, ImageKey, Model};
use crate::source::path;
use crate::texture;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How to save a model. Start from `default()`. Both settings are for `.mbuf` files.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct SaveOptions<'a> {
    /// Name the images instead of holding them. Those that are not at their paths from the new
    /// file's folder are written there.
    pub textures_outside: bool,
    /// Gets the file's bytes, and returns them as Zstandard frames.
    pub compress: Option<&'a Compressor<'a>>,
}

type Compressor<'a> = dyn Fn(&[u8]) -> io::Result<Vec<u8>> + 'a;

impl Model {
    /// Writes the format that the path's extension names, and returns what that could not hold.
    ///
    /// `.mbuf` holds the model exactly, with its images as they were loaded. `.glb` holds them as PNG
    /// or JPEG. `.obj` and `.mm3d` put them beside the file, and `.obj` a `.mtl` file too. On
    /// failure no file is changed.
    pub fn save(&self, path: impl AsRef<Path>, options: &SaveOptions) -> Result<Vec<Warning>> {
        let path = path.as_ref();
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Output::write(path, |output| match extension.as_str() {
            #[cfg(feature = "gltf")]
            "glb" => super::gltf::write(self, output),
            #[cfg(not(feature = "gltf"))]
            "glb" => Err(Error::lacks_feature("gltf")),
            "mbuf" => mbuf::write(self, options, output),
            "mm3d" => mm3d::write(self, output),
            "obj" => obj::write(self, output),
            _ => Err(Error::argument("the name must end in .glb, .mbuf, .mm3d or .obj")),
        })
    }
}

impl Image {
    /// Writes the image as a PNG file, whole or not at all.
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<()> {
        Output::write(path.as_ref(), |output| output.add_main(|out| self.write_png(out))).map(drop)
    }

    /// Never the file's own ending, which could be that of the model or of a program.
    fn extension(&self) -> Option<&'static str> {
        match self.encoded() {
            None | Some([0x89, b'P', ..]) => Some("png"),
            Some([0xFF, 0xD8, ..]) => Some("jpg"),
            Some([b'B', b'M', ..]) => Some("bmp"),
            Some(file) => texture::container_ending(file).or(self
                .file()
                .to_lowercase()
                .ends_with(".tga")
                .then_some("tga")),
        }
    }
}

/// Joins each start and ending, with a number between them where the result is taken.
pub(super) fn distinct(names: impl Iterator<Item = (String, String)>) -> Vec<String> {
    let mut taken = HashSet::new();
    let unique = |(number, (start, ending)): (usize, (String, String))| {
        let numbered = (number..).map(|number| format!("{start}.{number}{ending}"));
        let mut candidates = std::iter::once(format!("{start}{ending}")).chain(numbered);
        candidates.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default()
    };
    names.enumerate().map(unique).collect()
}

fn safe_stem(path: &Path) -> String {
    let safe = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '.' | '-');
    path.file_stem().unwrap_or_default().to_string_lossy().replace(|letter| !safe(letter), "_")
}

/// Files that are written under temporary names and take their real ones together.
pub(crate) struct Output<'a> {
    /// Of the main file. The others go beside it.
    pub(super) path: &'a Path,
    staged: Vec<(PathBuf, PathBuf)>,
    warnings: Warnings,
}

impl<'a> Output<'a> {
    pub(crate) fn write(
        path: &'a Path,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Vec<Warning>> {
        let mut output = Self { path, staged: Vec::new(), warnings: Warnings::default() };
        fill(&mut output)
            .and_then(|()| output.commit())
            .map_err(|it| it.in_file(&path.to_string_lossy()))?;
        Ok(std::mem::take(&mut output.warnings).into_list())
    }

    pub(super) fn warn(&mut self, topic: &'static str, cause: impl Into<String>) {
        self.warnings.add(topic, &self.path.to_string_lossy(), Place::Whole, cause.into());
    }

    pub(super) fn warn_of_axis(&mut self, model: &Model, format: &str) {
        if model.up_axis != Axis::Y {
            let cause = format!(
                "{:?} is up, but most programs take Y for up in {format}; set the up axis to turn it",
                model.up_axis
            );
            self.warn("axes", cause);
        }
    }

    /// A name of its own for each of the model's images.
    pub(super) fn image_names(&self, model: &Model) -> Vec<String> {
        distinct(model.images.iter().map(|image| {
            let stems = [self.path, Path::new(image.file())].map(safe_stem);
            (stems.join("_"), format!(".{}", image.extension().unwrap_or("image")))
        }))
    }

    /// Makes the materials name their images, and returns those that have yet to be written. An
    /// image keeps its path unless another file is there.
    pub(super) fn move_images_out(&self, model: &mut Model) -> Vec<(String, Arc<Image>)> {
        let (mut names, mut missing) = (self.image_names(model), Vec::new());
        for (name, image) in names.iter_mut().zip(std::mem::take(&mut model.images)) {
            let (own, folder) =
                (image.file().as_bytes(), self.path.parent().unwrap_or(Path::new("")));
            let ending =
                image.file().rsplit('.').next().map(|it| it.to_lowercase().replace("jpeg", "jpg"));
            let is_safe = path::normalize(own) == own
                && !path::leaves_root(own)
                && !path::is_absolute(own)
                && !own.contains(&b':');
            let there =
                is_safe.then(|| fs::read(folder.join(image.file())).map_err(|error| error.kind()));
            let is_there = matches!(&there, Some(Ok(file)) if ImageKey::new(String::new(), file).content == image.key.content);
            if is_there
                || there == Some(Err(io::ErrorKind::NotFound))
                    && ending.as_deref() == image.extension()
            {
                image.file().clone_into(name);
            }
            missing.extend((!is_there).then(|| (name.clone(), image)));
        }
        for texture in model.materials.iter_mut().flat_map(|material| &mut material.textures) {
            texture.image.take().inspect(|&image| texture.path.clone_from(&names[image]));
        }
        missing
    }

    pub(super) fn add_image(&mut self, name: &str, image: &Image) -> Result<()> {
        if image.extension().is_none() {
            let cause = format!(
                "{} is no known kind of image; it is copied as it is",
                quoted(image.file())
            );
            self.warn("unknown images", cause);
        }
        let path = self.path.with_file_name(name);
        if let Some(folder) = path.parent().filter(|_| name.contains('/')) {
            fs::create_dir_all(folder)?;
        }
        self.add(&path, |out| match image.encoded() {
            Some(bytes) => out.write_all(bytes),
            None => image.write_png(out),
        })
    }

    pub(crate) fn add_main(
        &mut self,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        self.add(self.path, write)
    }

    pub(super) fn add(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        let stage = || {
            let file = match path.metadata() {
                Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
                // A device or a pipe must not be replaced.
                Ok(found) if !found.is_file() => File::options().write(true).open(path)?,
                _ => {
                    let (temporary, file) = create_beside(path)?;
                    self.staged.push((temporary, path.to_owned()));
                    file
                }
            };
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

impl Drop for Output<'_> {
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
