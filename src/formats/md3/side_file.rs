//! The text files that lie beside an MD3 model.

use crate::base::error::{ErrorKind, Place, Result};
use crate::base::memory::{self, Temporary};
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;

pub(super) struct SideFile {
    /// How messages name it.
    pub(super) label: String,
    pub(super) text: Temporary<u8>,
}

impl SideFile {
    /// The file of this name beside the model. One that cannot be read is a warning of this kind.
    pub(super) fn open(name: &[u8], kind: WarningKind, job: &mut Job) -> Result<Option<Self>> {
        let Some(path) = job.files.at(&job.folder(), name) else { return Ok(None) };
        let label = job.files.label(&path);
        match job.files.open(&path).and_then(|contents| contents.into_bytes()) {
            Ok(bytes) => {
                let text = memory::copied(&text::narrowed(&Temporary::from(bytes))?)?.into();
                Ok(Some(Self { label, text }))
            }
            Err(error) if error.kind() == ErrorKind::OutOfMemory => Err(error),
            Err(error) => {
                let cause = format!("it cannot be read: {}", error.cause());
                job.warnings.add(kind, &label, Place::Whole, cause);
                Ok(None)
            }
        }
    }
}

/// The model's name without the ending of a level of detail: `upper_1` has the files of `upper`.
pub(super) fn part_name(job: &Job) -> Vec<u8> {
    match job.stem() {
        [name @ .., b'_', b'1'..=b'9'] => name.to_vec(),
        name => name.to_vec(),
    }
}
