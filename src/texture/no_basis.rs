//! Stands in for `basis.rs` in a build without that feature.

use super::decoded::Decoded;
use super::ktx2::Ktx2;
use crate::base::error::{Error, Result};

pub(super) fn read(_: Ktx2) -> Result<Decoded> {
    Err(Error::lacks_feature("basis"))
}
