//! Every file of a source. Unlike the search for a lost texture, this walk has no bounds.

use crate::base::error::Error;

/// The paths of a source's files, and what kept others from being listed.
#[derive(Default)]
pub(crate) struct Inventory {
    pub(crate) files: Vec<Vec<u8>>,
    pub(crate) obstacles: Vec<Obstacle>,
}

/// A folder that cannot be listed, or a file that no path can reach.
pub(crate) struct Obstacle {
    /// The path of a folder ends in a slash.
    pub(crate) path: Vec<u8>,
    pub(crate) error: Error,
}

impl Obstacle {
    pub(crate) fn is_folder(&self) -> bool {
        self.path.ends_with(b"/")
    }
}
