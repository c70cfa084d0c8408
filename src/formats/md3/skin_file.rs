//! `.skin` files, in which each line has a surface's name, a comma and an image.

use super::side_file::{SideFile, part_name};
use crate::base::error::{Place, Result};
use crate::base::memory;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::formats::words::Words;
use std::collections::HashMap;

pub(super) struct Entry {
    pub(super) image: Vec<u8>,
    pub(super) place: Place,
}

pub(super) struct SkinFile {
    pub(super) label: String,
    /// By the surface's name in lower case.
    entries: HashMap<Vec<u8>, Entry>,
}

impl SkinFile {
    /// The model's default skin, under any of the names that games give it.
    pub(super) fn find(job: &mut Job) -> Result<Option<Self>> {
        for stem in [job.stem().to_vec(), part_name(job)] {
            for ending in ["_default.skin", ".skin", ".md3_0.skin"] {
                let name = [&stem, ending.as_bytes()].concat();
                if let Some(file) = SideFile::open(&name, WarningKind::MissingMaterial, job)? {
                    return Self::read(file, job).map(Some);
                }
            }
        }
        Ok(None)
    }

    fn read(file: SideFile, job: &mut Job) -> Result<Self> {
        let (mut words, mut entries) = (Words::new(&file.text), HashMap::new());
        while !words.is_at_end() {
            let (line, place) = (words.rest_of_line(), words.place());
            let line = &line[..memchr::memmem::find(line, b"//").unwrap_or(line.len())];
            // Tags are listed too, and have no image.
            if line.starts_with(b"tag_") {
                continue;
            }
            let Some(comma) = memchr::memchr(b',', line) else {
                let cause = "a line without a comma is skipped".to_owned();
                job.warnings.add(WarningKind::UnknownFeature, &file.label, place, cause);
                continue;
            };
            let [surface, image] = [&line[..comma], &line[comma + 1..]].map(unquoted);
            if !image.is_empty() {
                entries.try_reserve(1)?;
                let entry = Entry { image: memory::copied(image)?, place };
                entries.entry(surface.to_ascii_lowercase()).or_insert(entry);
            }
        }
        Ok(Self { label: file.label, entries })
    }

    /// The surfaces of a level of detail, such as `u_torso_1`, have the entries of the full model.
    pub(super) fn entry(&self, surface: &[u8]) -> Option<&Entry> {
        let name = surface.to_ascii_lowercase();
        match (self.entries.get(&name), name.as_slice()) {
            (None, [start @ .., b'_', _]) => self.entries.get(start),
            (found, _) => found,
        }
    }
}

fn unquoted(field: &[u8]) -> &[u8] {
    match field.trim_ascii() {
        [b'"', inside @ .., b'"'] => inside,
        plain => plain,
    }
}
