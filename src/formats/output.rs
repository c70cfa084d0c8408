//! What a writer is handed: a place for its file and that file's companions, and for warnings.

use crate::base::error::{Error, ErrorKind, Place, Result, quoted};
use crate::base::memory::GrowingBytes;
use crate::base::warning::{WarningKind, Warnings};
use crate::model::{AlphaMode, Axis, Coverage, Image, Model, Node, TextureSlot};
use crate::texture;
use std::borrow::Cow;
use std::collections::hash_map::{Entry, HashMap};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Where the files of one save go.
pub(crate) trait Destination {
    /// Opens the file that the user named, which alone may be replaced.
    fn open_main(&mut self) -> Result<Box<dyn Write + '_>>;

    /// Puts a companion, such as an image, at a path from the main file's folder. Returns false if
    /// other content has that path, and true if this content is there already or will be.
    fn add_companion(&mut self, path: &str, content: &[u8]) -> Result<bool>;

    /// Whether this content is at such a path already.
    fn has_companion(&self, path: &str, content: &[u8]) -> bool;
}

pub(crate) struct Output<'a> {
    /// The main file, which messages and companions are named after.
    path: &'a Path,
    destination: &'a mut dyn Destination,
    warnings: &'a mut Warnings,
    /// For each name that this save has asked for, the last number that was tried in it.
    last_numbers: HashMap<String, usize>,
}

impl<'a> Output<'a> {
    pub(crate) fn new(
        path: &'a Path,
        destination: &'a mut dyn Destination,
        warnings: &'a mut Warnings,
    ) -> Self {
        Self { path, destination, warnings, last_numbers: HashMap::new() }
    }

    pub(crate) fn path(&self) -> &Path {
        self.path
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn warn(&mut self, kind: WarningKind, cause: impl Into<String>) {
        self.warnings.add(kind, &self.path.to_string_lossy(), Place::Whole, cause.into());
    }

    pub(super) fn warn_of_axis(&mut self, model: &Model, format: &str, usual: Axis) {
        if model.origin.up_axis != usual {
            let cause = format!(
                "{:?} is up, but most programs take {usual:?} for up in {format}; set the up axis to turn it",
                model.origin.up_axis
            );
            self.warn(WarningKind::Convention, cause);
        }
    }

    /// Warns of each part of the model's scene that a format without scenes loses.
    pub(super) fn warn_of_scene(&mut self, model: &Model, format: &str) {
        let (nodes, meshes) = (model.nodes(), model.meshes());
        let has_extras = model.extras().is_some()
            || nodes.iter().any(|node| node.extras.is_some())
            || meshes.iter().any(|mesh| mesh.extras.is_some())
            || model.materials().iter().any(|material| material.extras.is_some());
        let hides_mesh = |node: &Node| node.hidden && !node.meshes.is_empty();
        let hides = meshes.iter().any(|mesh| mesh.hidden) || nodes.iter().any(hides_mesh);
        for (is_lost, what) in [
            (nodes.len() > 1, "the tree of nodes; every mesh is written in model space"),
            (!model.cameras().is_empty(), "cameras"),
            (!model.lights().is_empty(), "lights"),
            (has_extras, "custom properties"),
            (hides, "which meshes are hidden; they are written like the others"),
        ] {
            if is_lost {
                self.warn(WarningKind::SkippedScene, format!("{format} cannot hold {what}"));
            }
        }
    }

    pub(super) fn warn_of_variants(&mut self, model: &Model, format: &str) {
        if !model.variant_names().is_empty() {
            self.warn(WarningKind::SkippedMaterial, format!("{format} cannot hold variants"));
        }
    }

    /// Warns of each material whose alpha a format without alpha modes would show in another way.
    pub(super) fn warn_of_alpha_modes(&mut self, model: &Model, format: &str) -> Result<()> {
        let mut coverages = HashMap::new();
        for material in model.materials() {
            let most_shown_alike = match material.stated_alpha_mode {
                Some(AlphaMode::Opaque) => Coverage::Full,
                Some(AlphaMode::Mask) => Coverage::CutOut,
                _ => continue,
            };
            let diffuse = material.texture(TextureSlot::Diffuse);
            let Some(image) = diffuse.and_then(|map| map.image) else { continue };
            let coverage = match coverages.entry(image) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(place) => *place.insert(alpha_of(&model.images()[image])?),
            };
            if coverage > most_shown_alike {
                let name = quoted(&material.name);
                let cause = format!(
                    "{format} cannot hold the alpha mode of material {name}; its map's alpha decides"
                );
                self.warn(WarningKind::SkippedMaterial, cause);
            }
        }
        Ok(())
    }

    pub(super) fn warn_of_dual_quaternions(&mut self, model: &Model, format: &str) {
        if model.has_dual_quaternion_skin() {
            let cause = format!("{format} blends joints linearly, and not as dual quaternions");
            self.warn(WarningKind::Approximated, cause);
        }
    }

    pub(crate) fn write_main(
        &mut self,
        write: impl FnOnce(&mut BufWriter<Box<dyn Write + '_>>) -> io::Result<()>,
    ) -> Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, self.destination.open_main()?);
        write(&mut out).and_then(|()| out.flush()).map_err(Error::from)
    }

    /// Adds a companion named `stem.ending`, or if other content has that name, `stem.2.ending` and
    /// so on. Returns the name that it got.
    pub(super) fn add_file(&mut self, stem: &str, ending: &str, content: &[u8]) -> Result<String> {
        let wanted = format!("{stem}.{ending}");
        let is_first_to_ask = !self.last_numbers.contains_key(&wanted.to_lowercase());
        let number = self.last_numbers.entry(wanted.to_lowercase()).or_insert(1);
        let mut name = wanted.clone();
        while !self.destination.add_companion(&name, content)? {
            *number += 1;
            name = format!("{stem}.{number}.{ending}");
        }
        if is_first_to_ask && name != wanted {
            let cause = format!(
                "{} has other content and is left alone; {} is used instead",
                quoted(&wanted),
                quoted(&name)
            );
            self.warn(WarningKind::MovedFile, cause);
        }
        Ok(name)
    }

    /// Adds an image under a name that starts with the main file's, and returns that name.
    pub(crate) fn add_image(&mut self, image: &Image) -> Result<String> {
        let ending = image.file_ending().unwrap_or_else(|| {
            let name = quoted(image.file());
            self.warn(
                WarningKind::BrokenTexture,
                format!("{name} is no known kind of image; it is copied as it is"),
            );
            "image"
        });
        let stem = format!("{}_{}", safe_stem(self.path), safe_stem(Path::new(image.file())));
        self.add_file(&stem, ending, &image.file_content()?)
    }

    /// Adds an image at a path, if that is safe and free. Returns whether it was.
    pub(crate) fn add_image_as(&mut self, path: &str, image: &Image) -> Result<bool> {
        if !is_plain_path(path) {
            return Ok(false);
        }
        let content = image.file_content()?;
        if !image.fits_ending_of(path) {
            return Ok(self.destination.has_companion(path, &content));
        }
        // A path that the disk refuses is no failure yet; a fault of the disk will recur.
        Ok(self.destination.add_companion(path, &content).unwrap_or(false))
    }
}

impl Image {
    /// The image as a file: the one that it was loaded from if that was kept, and else a PNG.
    pub(super) fn file_content(&self) -> Result<Cow<'_, [u8]>> {
        if let Some(file) = self.encoded().or(self.basis()) {
            return Ok(Cow::Borrowed(file));
        }
        let mut png = GrowingBytes::default();
        self.write_png(&mut png)?;
        Ok(Cow::Owned(png.0))
    }

    /// Whether a companion could have the path that the image was loaded from.
    pub(crate) fn has_usable_path(&self) -> bool {
        is_plain_path(self.file()) && self.fits_ending_of(self.file())
    }

    fn fits_ending_of(&self, path: &str) -> bool {
        let ending = path.rsplit('.').next().unwrap_or_default().to_lowercase();
        let usual = match ending.as_str() {
            "jpeg" => "jpg",
            "tiff" => "tif",
            other => other,
        };
        self.file_ending() == Some(usual)
    }

    /// The ending for [`Image::file_content`], which goes by the content. The ending that the model
    /// gave the file could be that of a program.
    fn file_ending(&self) -> Option<&'static str> {
        match self.encoded().or(self.basis()) {
            None | Some([0x89, b'P', ..]) => Some("png"),
            Some([0xFF, 0xD8, ..]) => Some("jpg"),
            Some([b'B', b'M', ..]) => Some("bmp"),
            Some(file) if texture::is_webp(file) => Some("webp"),
            Some(file) if texture::is_tiff(file) => Some("tif"),
            Some(file) if texture::is_pcx(file) => Some("pcx"),
            Some(file) => {
                let is_tga = self.file().to_lowercase().ends_with(".tga");
                texture::container_ending(file).or(is_tga.then_some("tga"))
            }
        }
    }
}

/// Whether a path from a model stays in its folder and means the same on every system.
fn is_plain_path(path: &str) -> bool {
    let has_odd_letter =
        path.contains(|letter: char| letter.is_control() || ":\\".contains(letter));
    !has_odd_letter && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

/// A file's stem, cut so that two of them fit in a name, with only harmless letters.
fn safe_stem(path: &Path) -> String {
    const LONGEST: usize = 110;
    let is_safe = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '.' | '-');
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem[..stem.floor_char_boundary(LONGEST)].replace(|letter| !is_safe(letter), "_")
}

/// What an image's alpha covers. A file is decoded only if it may have alpha, and a broken one has none.
fn alpha_of(image: &Image) -> Result<Coverage> {
    let Some(file) = image.encoded() else { return Ok(image.alpha()) };
    if texture::outline(file).is_some_and(|outline| !outline.has_alpha) {
        return Ok(Coverage::Full);
    }
    match image.to_pixels() {
        Ok(pixels) => Ok(pixels.alpha()),
        Err(error) if error.kind() == ErrorKind::OutOfMemory => Err(error),
        Err(_) => Ok(Coverage::Full),
    }
}
