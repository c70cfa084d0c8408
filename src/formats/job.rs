//! The state of one load, which every format's reader works with.

use super::options::LoadOptions;
use crate::base::error::{Error, ErrorKind, Place, Result};
use crate::base::limits;
use crate::base::parallel::Threads;
use crate::base::warning::{WarningKind, Warnings};
use crate::model::Bounds;
use crate::source::{Resolver, Root, path};
use bytes::Bytes;
use glam::Vec3;

/// The most bytes of a file that a format gets, to tell whether the file is one of its own.
pub(crate) const PREFIX_BYTES: usize = 1024;

/// A whole file in memory.
#[derive(Clone, Copy)]
pub(crate) struct FileData<'a> {
    pub(crate) bytes: &'a [u8],
    /// The same bytes, if the model may keep them.
    pub(crate) shared: Option<&'a Bytes>,
}

impl<'a> From<&'a Bytes> for FileData<'a> {
    fn from(shared: &'a Bytes) -> Self {
        Self { bytes: shared, shared: Some(shared) }
    }
}

pub(crate) struct Job<'a> {
    pub(crate) options: &'a LoadOptions<'a>,
    /// How messages name the model.
    pub(crate) label: String,
    /// The model's path within the root.
    pub(crate) path: Vec<u8>,
    pub(crate) files: Resolver<'a>,
    pub(crate) warnings: Warnings,
}

impl<'a> Job<'a> {
    /// The share of the progress that reading the geometry takes; images take the rest.
    pub(crate) const GEOMETRY_SHARE: f32 = 0.8;

    pub(crate) fn new(options: &'a LoadOptions<'a>, root: Root<'a>, path: &[u8]) -> Self {
        let files = Resolver::new(root, options.allow_outside_root);
        let label = files.label(path);
        Self { options, label, path: path.to_vec(), files, warnings: Warnings::default() }
    }

    /// The model's folder within the root.
    pub(crate) fn folder(&self) -> Vec<u8> {
        path::split(&self.path).0.to_vec()
    }

    /// The name of the model's file, without its ending.
    pub(crate) fn stem(&self) -> &[u8] {
        path::split_ending(path::split(&self.path).1).0
    }

    pub(crate) fn threads(&self, shares: usize) -> usize {
        Threads(self.options.threads).for_shares(shares)
    }

    /// Warns about the model's own file.
    #[cold]
    #[inline(never)]
    pub(crate) fn warn(&mut self, kind: WarningKind, place: Place, cause: impl Into<String>) {
        self.warnings.add(kind, &self.label, place, cause.into());
    }

    /// Warns if positions that were given more precisely than floats lie too far out for floats.
    /// That is where floats are over a thousandth of a unit apart, and leave the model under 16
    /// bits.
    pub(crate) fn warn_of_lost_precision(&mut self, bounds: Bounds) {
        let size = (Vec3::from(bounds.max) - Vec3::from(bounds.min)).max_element();
        let distance = bounds.centre().abs().max_element();
        if distance > (256.0 * size).max(16_384.0) {
            let cause = format!(
                "the model lies {distance:.0} from the origin, where floats lose its detail; the recenter option keeps it"
            );
            self.warn(WarningKind::Convention, Place::Whole, cause);
        }
    }

    pub(crate) fn report_progress(&self, fraction: f32) -> Result<()> {
        limits::check()?;
        match self.options.progress {
            Some(report) if !limits::without_account(|| report(fraction)) => {
                Err(Error::new(ErrorKind::Cancelled, "the progress callback cancelled the load"))
            }
            _ => Ok(()),
        }
    }
}
