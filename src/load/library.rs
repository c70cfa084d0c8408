//! Lists the models of a source, going by their names.

use crate::base::order::Order;
use crate::formats::table::FORMATS;
use crate::source::{Inventory, Obstacle, Source, path};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode, percent_encode};
use std::collections::HashMap;

/// Endings that obj2buf's output usually has. They count only in a source without other models.
const BUFFER_ENDINGS: &[&str] = &["bin", "inc", "zst"];

/// Release 1.0 did not take these for models, and packs often hold such a copy of their model. So they
/// give way to the other formats, and each to those before it, wherever they would make the
/// name of a baked file, or an archive's only model, ambiguous.
const YIELDING_ENDINGS: &[&str] = &["md5mesh", "md3", "md2", "ply", "stl", "md5anim"];

/// The bytes that are escaped, beside those outside ASCII, in a path that is not UTF-8.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

impl Source {
    /// The paths of all files whose names mark them as models, sorted.
    ///
    /// A path that is not UTF-8 is percent-encoded, and loads in that form. A folder that cannot be
    /// listed is given with a slash at its end, and loading that path tells why.
    pub fn models(&self) -> Vec<String> {
        let Inventory { files, obstacles } = self.model_inventory(false);
        let paths = files.into_iter().chain(obstacles.into_iter().map(|obstacle| obstacle.path));
        let mut names: Vec<_> = paths.map(|path| listed_name(&path)).collect();
        names.order_by(Ord::cmp);
        names.dedup();
        names
    }

    /// The models, sorted, and the obstacles that are or may hide models.
    pub(crate) fn model_inventory(&self, anywhere: bool) -> Inventory {
        let Inventory { mut files, mut obstacles } = self.inventory(anywhere);
        let has_models = files.iter().any(|file| is_model(file) && !yields(file));
        let is_listed =
            |path: &[u8]| is_model(path) || !has_models && ends_in(path, BUFFER_ENDINGS);
        files.retain(|file| is_listed(file));
        files.order_by(Ord::cmp);
        obstacles.retain(|obstacle: &Obstacle| obstacle.is_folder() || is_listed(&obstacle.path));
        obstacles.order_by(|a, b| a.path.cmp(&b.path));
        Inventory { files, obstacles }
    }
}

/// `None`, which comes first, for a format that gives way to no other.
fn rank(path: &[u8]) -> Option<usize> {
    YIELDING_ENDINGS.iter().position(|&ending| ends_in(path, &[ending]))
}

pub(super) fn yields(path: &[u8]) -> bool {
    rank(path).is_some()
}

/// Of the files that differ only in their endings, keeps those of the first rank, and returns the others.
pub(crate) fn take_copies(files: &mut Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    if !files.iter().any(|file| yields(file)) {
        return Vec::new();
    }
    let stem = |file: &[u8]| path::fold(path::split_ending(file).0);
    let mut first_ranks = HashMap::new();
    for file in files.iter() {
        let first = first_ranks.entry(stem(file)).or_insert(rank(file));
        *first = rank(file).min(*first);
    }
    files.extract_if(.., |file| first_ranks[&stem(file)] != rank(file)).collect()
}

fn is_model(path: &[u8]) -> bool {
    FORMATS.iter().any(|format| ends_in(path, format.endings))
}

fn ends_in(path: &[u8], endings: &[&str]) -> bool {
    let own = path::split_ending(path).1;
    endings.iter().any(|ending| own.eq_ignore_ascii_case(ending.as_bytes()))
}

/// A path as [`Source::models`] gives it.
pub(super) fn listed_name(path: &[u8]) -> String {
    match str::from_utf8(path) {
        Ok(text) => text.to_owned(),
        Err(_) => percent_encode(path, ESCAPED).to_string(),
    }
}

/// The path behind a listed name, if that path is not UTF-8.
pub(super) fn unescaped_path(name: &[u8]) -> Option<Vec<u8>> {
    let path: Vec<u8> = percent_decode(name).collect();
    str::from_utf8(&path).is_err().then_some(path)
}
