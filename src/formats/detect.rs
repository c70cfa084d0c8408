//! Tells formats apart by their first bytes.

use super::{iqm, mbuf, mm3d, obj2buf, text};
use crate::error::{Error, ErrorKind, Result};
use crate::model::Format;

/// Enough of a file to tell its format.
pub(super) const PREFIX_BYTES: usize = 1024;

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

/// The format of data that has no wrapper around it.
pub(super) fn format(data: &[u8]) -> Result<Format> {
    let start = &data[..data.len().min(PREFIX_BYTES)];
    if start.is_empty() {
        return Err(Error::malformed("the file is empty"));
    }
    if mbuf::is_baked(start) {
        return Ok(Format::Mbuf);
    }
    if obj2buf::has_header(start) {
        return Ok(Format::Obj2buf);
    }
    if start.starts_with(iqm::MAGIC) {
        return Ok(Format::Iqm);
    }
    if mm3d::MAGICS.iter().any(|magic| start.starts_with(magic)) {
        return Ok(Format::Mm3d);
    }
    let letters = start.strip_prefix(text::UTF8_MARK).unwrap_or(start).trim_ascii_start();
    if start.starts_with(b"glTF") || letters.starts_with(b"{") {
        return Ok(Format::Gltf);
    }
    if [&b"Kaydara FBX Binary"[..], b";", b"FBXHeaderExtension:"]
        .iter()
        .any(|it| letters.starts_with(it))
        && memchr::memmem::find(start, b"FBX").is_some()
    {
        return Ok(Format::Fbx);
    }
    if let Some((_, what)) = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)) {
        return Err(Error::unsupported(format!("this is {what}, which meshbuf does not load")));
    }
    if text::is_utf16(start) || is_text(start) {
        return Ok(Format::Obj);
    }
    Err(Error::new(
        ErrorKind::UnknownFormat,
        "not a model in a known format (an obj2buf buffer without a header needs its shortcode)",
    ))
}

fn is_text(start: &[u8]) -> bool {
    let padding = start.iter().rev().take_while(|byte| matches!(byte, 0 | 0x1A)).count();
    let text = &start[..start.len() - padding];
    // Some exporters end a name with a NUL, so a few prove nothing.
    !text.is_empty() && memchr::memchr_iter(0, text).count() <= 1 + text.len() / 50
}
