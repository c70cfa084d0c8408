//! The warnings of a join.

use crate::base::error::{Place, quoted};
use crate::base::warning::{WarningKind, Warnings};

pub(super) struct Notes {
    /// The file of the clips.
    pub(super) file: String,
    pub(super) warnings: Warnings,
}

impl Notes {
    pub(super) fn add(&mut self, kind: WarningKind, cause: String) {
        self.warnings.add(kind, &self.file, Place::Whole, cause);
    }
}

/// The first few of some names, for a message. `None` without any.
pub(super) fn listed<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<String> {
    let first =
        names.by_ref().take(5).map(quoted).reduce(|list, name| format!("{list}, {name}"))?;
    Some(match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    })
}
