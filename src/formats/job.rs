//! The state of one load, which every format's reader works with.

use super::LoadOptions;
use crate::error::{Error, ErrorKind, Place, Result, Warnings};
use crate::limits;
use crate::parallel::Threads;
use crate::source::{Resolver, Source, path};

pub(super) struct Job<'a> {
    pub(super) options: &'a LoadOptions<'a>,
    /// How messages name the model.
    pub(super) label: String,
    /// The model's path within the root.
    pub(super) path: Vec<u8>,
    pub(super) files: Resolver,
    pub(super) warnings: Warnings,
}

impl<'a> Job<'a> {
    /// The share of the progress that reading the geometry takes; images take the rest.
    pub(super) const GEOMETRY_SHARE: f32 = 0.8;

    pub(super) fn new(options: &'a LoadOptions<'a>, source: Option<Source>, path: &[u8]) -> Self {
        let files = Resolver::new(source, options.allow_outside_root);
        let label = files.label(path);
        Self { options, label, path: path.to_vec(), files, warnings: Warnings::default() }
    }

    /// The model's folder within the root.
    pub(super) fn folder(&self) -> Vec<u8> {
        path::split(&self.path).0.to_vec()
    }

    pub(super) fn threads(&self, shares: usize) -> usize {
        Threads(self.options.threads).for_shares(shares)
    }

    /// Warns about the model's own file.
    pub(super) fn warn(&mut self, topic: &'static str, place: Place, cause: impl Into<String>) {
        self.warnings.add(topic, &self.label, place, cause.into());
    }

    pub(super) fn report_progress(&self, fraction: f32) -> Result<()> {
        limits::check()?;
        match self.options.progress {
            Some(report) if !report(fraction) => {
                Err(Error::new(ErrorKind::Cancelled, "the progress callback cancelled the load"))
            }
            _ => Ok(()),
        }
    }
}
