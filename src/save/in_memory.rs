//! Memory as the destination of one save.

use super::write;
use crate::base::error::Result;
use crate::base::memory::{self, GrowingBytes};
use crate::base::warning::{Warning, Warnings};
use crate::formats::{Destination, Output, SaveOptions};
use crate::model::Model;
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

impl Model {
    /// As [`Model::save`], but returns the files. The ending of `name` chooses the format, and its
    /// stem names the companions.
    pub fn save_memory(&self, name: &str, options: &SaveOptions) -> Result<SavedFiles> {
        let (mut files, mut warnings) = (Files::default(), Warnings::default());
        let mut output = Output::new(Path::new(name), &mut files, &mut warnings);
        write::model(self, options, &mut output).map_err(|error| error.in_file(name))?;
        let Files { main, companions, .. } = files;
        Ok(SavedFiles { main: main.0, companions, warnings: warnings.into_list() })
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
