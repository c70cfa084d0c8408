//! Tells formats apart by their first bytes.

use crate::base::error::{Error, ErrorKind, Result};
use crate::formats::table::{FORMATS, PREFIX_BYTES, Row};

/// Formats that people will try, so that the refusal can name them.
const FOREIGN: [(&[u8], &str); 8] = [
    (b"# Inter-Quake Export", "IQM's text form, IQE"),
    (b"ply\n", "a PLY model"),
    (b"ply\r", "a PLY model"),
    (b"solid ", "an STL model"),
    (b"BLENDER", "a Blender file"),
    (b"\x89PNG", "a PNG image"),
    (b"\xFF\xD8\xFF", "a JPEG image"),
    (b"\x1F\x8B\x08", "a gzip file"),
];

/// The format of a file that has no wrapper around it, from its start and its size.
pub(super) fn format(start: &[u8], size: u64) -> Result<&'static Row> {
    let prefix = &start[..start.len().min(PREFIX_BYTES)];
    if prefix.is_empty() {
        return Err(Error::malformed("the file is empty"));
    }
    if let Some((_, what)) = FOREIGN.iter().find(|(magic, _)| prefix.starts_with(magic)) {
        return Err(Error::unsupported(format!("this is {what}, which meshbuf does not load")));
    }
    FORMATS.iter().find(|row| (row.recognizes)(prefix, size)).ok_or_else(|| {
        Error::new(
            ErrorKind::UnknownFormat,
            "not a model in a known format (an obj2buf buffer without a header needs its shortcode)",
        )
    })
}
