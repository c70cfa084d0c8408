//! Memory as the destination of one save.

use crate::base::error::Result;
use crate::base::memory::{self, GrowingBytes};
use crate::base::warning::{Warning, Warnings};
use crate::formats::{Destination, Output};
use crate::source::path;
use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

/// The files of a save that touched no disk.
#[derive(Debug)]
#[non_exhaustive]
pub struct SavedFiles {
    /// The model's own file.
    pub main: Vec<u8>,
    /// The files that it names, such as images, each with its path from the main file's folder.
    pub companions: Vec<(String, Vec<u8>)>,
    /// What the format could not hold.
    pub warnings: Vec<Warning>,
}

impl SavedFiles {
    /// Collects what `write` writes for a main file of this name.
    pub(super) fn collect(
        name: &Path,
        write: impl FnOnce(&mut Output) -> Result<()>,
    ) -> Result<Self> {
        let (mut files, mut warnings) = (Files::default(), Warnings::default());
        write(&mut Output::new(name, &mut files, &mut warnings))?;
        let Files { main, companions, .. } = files;
        Ok(Self { main: main.0, companions, warnings: warnings.into_list() })
    }
}

#[derive(Default)]
struct Files {
    main: GrowingBytes,
    companions: Vec<(String, Vec<u8>)>,
    /// The place of each companion by its folded path, since they may end up on a disk that ignores
    /// the case of letters.
    places: HashMap<Vec<u8>, usize>,
}

impl Destination for Files {
    fn open_main(&mut self) -> Result<Box<dyn Write + '_>> {
        Ok(Box::new(&mut self.main))
    }

    fn add_companion(&mut self, name: &str, content: &[u8]) -> Result<bool> {
        let key = path::fold(name.as_bytes());
        if self.places.contains_key(&key) {
            return Ok(self.has_companion(name, content));
        }
        memory::push(&mut self.companions, (name.to_owned(), memory::copied(content)?))?;
        self.places.insert(key, self.companions.len() - 1);
        Ok(true)
    }

    fn has_companion(&self, name: &str, content: &[u8]) -> bool {
        self.places.get(&path::fold(name.as_bytes())).is_some_and(|&place| {
            let (own_name, own_content) = &self.companions[place];
            own_name == name && own_content == content
        })
    }
}
