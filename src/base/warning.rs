//! Warnings: what a load, a save or an upload repaired, changed or left out.

use super::error::{Message, Place};
use std::collections::HashMap;

/// What a warning is about, for a program to test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WarningKind {
    /// A texture's file was not found, so its slot has no image.
    MissingTexture,
    /// A texture's image is damaged, too large or of an unknown kind.
    BrokenTexture,
    /// A material or its library was not found, so default values are used.
    MissingMaterial,
    /// A file was found, or written, at another path than the expected one.
    MovedFile,
    /// Values that break the format's rules were replaced or dropped.
    Repaired,
    /// Meshes, elements or vertex attributes were left out.
    SkippedGeometry,
    /// Clips, channels or attachments were left out.
    SkippedAnimation,
    /// A part of a material was left out.
    SkippedMaterial,
    /// The file uses an extension, a statement or a section that meshbuf does not read.
    UnknownFeature,
    /// Something is kept only approximately.
    Approximated,
    /// The model's axes, units or distance from the origin may not be what its user expects.
    Convention,
    /// An option could not be applied to this model.
    UnmetOption,
    /// The file has no meshes.
    Empty,
    /// Nodes, cameras, lights, custom properties or whole scenes were left out.
    SkippedScene,
}

impl WarningKind {
    /// The kind's name in lower case, such as `"missing_texture"`.
    pub fn name(self) -> &'static str {
        match self {
            Self::MissingTexture => "missing_texture",
            Self::BrokenTexture => "broken_texture",
            Self::MissingMaterial => "missing_material",
            Self::MovedFile => "moved_file",
            Self::Repaired => "repaired",
            Self::SkippedGeometry => "skipped_geometry",
            Self::SkippedAnimation => "skipped_animation",
            Self::SkippedMaterial => "skipped_material",
            Self::UnknownFeature => "unknown_feature",
            Self::Approximated => "approximated",
            Self::Convention => "convention",
            Self::UnmetOption => "unmet_option",
            Self::Empty => "empty",
            Self::SkippedScene => "skipped_scene",
        }
    }
}

/// Something that was repaired, changed or left out. It prints like an [`Error`](crate::Error).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Warning {
    kind: WarningKind,
    message: Message,
}

impl Warning {
    /// What it is about.
    pub fn kind(&self) -> WarningKind {
        self.kind
    }

    /// The file that needed the repair.
    pub fn file(&self) -> &str {
        &self.message.file
    }

    /// The first place affected.
    pub fn place(&self) -> Place {
        self.message.place
    }

    /// What was wrong and what was done about it.
    pub fn cause(&self) -> &str {
        &self.message.cause
    }
}

/// Collects warnings: each cause once for a file, and only so many of one kind.
#[derive(Default)]
pub(crate) struct Warnings {
    list: Vec<Warning>,
    /// The places in `list` of the warnings of each kind.
    places: HashMap<WarningKind, Vec<usize>>,
}

impl Warnings {
    const MOST_OF_A_KIND: usize = 32;

    #[cold]
    #[inline(never)]
    pub(crate) fn add(&mut self, kind: WarningKind, file: &str, place: Place, mut cause: String) {
        let earlier = self.places.entry(kind).or_default();
        let is_same = |&at: &usize| self.list[at].cause() == cause && self.list[at].file() == file;
        if earlier.len() > Self::MOST_OF_A_KIND || earlier.iter().any(is_same) {
            return;
        }
        if earlier.len() == Self::MOST_OF_A_KIND {
            cause = format!("further warnings of the kind {} are not listed", kind.name());
        }
        earlier.push(self.list.len());
        self.list.push(Warning { kind, message: Message { file: file.to_owned(), place, cause } });
    }

    pub(crate) fn into_list(self) -> Vec<Warning> {
        self.list
    }
}
