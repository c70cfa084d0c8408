//! Tells formats apart by their first bytes.

use super::foreign;
use crate::base::error::{Error, ErrorKind, Result};
use crate::formats::table::{FORMATS, PREFIX_BYTES, Row, is_binary_stl};
use crate::source::refuse_lfs_pointer;

/// The format of a file that has no wrapper around it, from its start and its size.
pub(super) fn format(start: &[u8], size: u64) -> Result<&'static Row> {
    let prefix = &start[..start.len().min(PREFIX_BYTES)];
    if prefix.is_empty() {
        return Err(Error::malformed("the file is empty"));
    }
    refuse_lfs_pointer(prefix)?;
    // The title of a binary STL file may start like anything.
    if let Some(refusal) = foreign::refusal(prefix).filter(|_| !is_binary_stl(prefix, size)) {
        return Err(refusal);
    }
    FORMATS.iter().find(|row| (row.recognizes)(prefix, size)).ok_or_else(|| {
        Error::new(
            ErrorKind::UnknownFormat,
            "not a model in a known format (an obj2buf buffer without a header needs its shortcode)",
        )
    })
}
