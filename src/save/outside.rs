//! Images that baked files only name, and that the models of a batch may share.

use crate::base::error::{Result, quoted};
use crate::base::parallel::lock;
use crate::base::warning::WarningKind;
use crate::formats::Output;
use crate::model::{Image, ImageKey, Model};
use crate::source::path;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// What the models of one batch have named so far.
///
/// A load looks for a lost texture by its file name, in the model's folder and below. So no model
/// may put an image where another model's missing texture would be looked for.
#[derive(Default)]
pub struct OutsideImages(Mutex<Names>);

/// A file name that a load would search for in a folder and below it.
#[derive(PartialEq, Eq, Hash)]
struct SearchKey {
    folder: PathBuf,
    /// The name in folded case and without its ending, since a load tries other endings too.
    stem: Vec<u8>,
}

#[derive(Default)]
struct Names {
    /// The searches that would find an image of this batch.
    present: HashSet<SearchKey>,
    /// The searches that must find nothing, because a model's texture is missing.
    missing: HashSet<SearchKey>,
    /// By folder and image, the name that an image got instead of its own path.
    substitutes: HashMap<(PathBuf, ImageKey), String>,
}

impl OutsideImages {
    /// Makes companions of a model's images, and returns a model that only names them.
    pub(super) fn move_out(&self, model: &Model, output: &mut Output) -> Result<Model> {
        let (mut names, mut paths) = (lock(&self.0), Vec::new());
        let folder = output.path().parent().unwrap_or(Path::new("")).to_owned();
        for image in &model.look.images {
            paths.push(names.add(image, &folder, output)?);
        }
        let mut model = model.try_clone()?;
        model.look.images.clear();
        for texture in model.look.materials.iter_mut().flat_map(|material| &mut material.textures) {
            match texture.image.take() {
                Some(image) => texture.path.clone_from(&paths[image]),
                None => names.keep_missing(&mut texture.path, &folder, output),
            }
        }
        Ok(model)
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or_default()
}

fn search_key(folder: &Path, path: &str) -> SearchKey {
    let (stem, _) = path::split_ending(file_name(path).as_bytes());
    SearchKey { folder: folder.to_owned(), stem: path::fold(stem) }
}

impl Names {
    /// Adds an image as a companion, under its own path if it can. Returns its path from `folder`.
    fn add(&mut self, image: &Image, folder: &Path, output: &mut Output) -> Result<String> {
        let search_keys: Vec<_> =
            folder.ancestors().map(|above| search_key(above, image.file())).collect();
        let is_missed = search_keys.iter().any(|key| self.missing.contains(key));
        if !is_missed && output.add_image_as(image.file(), image)? {
            self.present.extend(search_keys);
            return Ok(image.file().to_owned());
        }
        let key = (folder.to_owned(), ImageKey::new(image.file().to_owned(), &image.data));
        let name = match self.substitutes.get(&key) {
            Some(name) if output.add_image_as(name, image)? => name.clone(),
            _ => output.add_image(image)?,
        };
        if self.substitutes.insert(key, name.clone()).is_none() && image.has_usable_path() {
            let cause = format!(
                "{} stands for another image there; {} is used instead",
                quoted(image.file()),
                quoted(&name)
            );
            output.warn(WarningKind::MovedFile, cause);
        }
        Ok(name)
    }

    /// Renames a texture without an image, if a load would find another model's image for it.
    fn keep_missing(&mut self, path: &mut String, folder: &Path, output: &mut Output) {
        let key = search_key(folder, path);
        if !self.present.contains(&key) {
            self.missing.insert(key);
            return;
        }
        let stem = output.path().file_stem().unwrap_or_default().to_string_lossy();
        let renamed = format!("{stem}_{}", file_name(path));
        let cause = format!(
            "the missing texture {} is named {}, since another model's image has its name",
            quoted(path),
            quoted(&renamed)
        );
        output.warn(WarningKind::MovedFile, cause);
        *path = renamed;
    }
}
