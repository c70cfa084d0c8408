//! Text from files: UTF-8, or failing that Windows-1252, and UTF-16 behind a byte order mark.

use super::error::Result;
use super::memory;
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use std::borrow::Cow;

pub(crate) const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";

pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => WINDOWS_1252.decode_without_bom_handling(bytes).0,
    }
}

pub(crate) fn is_utf16(start: &[u8]) -> bool {
    Encoding::for_bom(start).is_some_and(|(encoding, _)| encoding != UTF_8)
}

/// Transcodes a file that [`is_utf16`], and leaves any other as it is.
pub(crate) fn without_utf16(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    if !is_utf16(bytes) {
        return Ok(Cow::Borrowed(bytes));
    }
    memory::require_room(2 * bytes.len())?;
    // The mark overrides the encoding that is named here.
    let mut text = UTF_8.decode(bytes).0.into_owned().into_bytes();
    text.shrink_to_fit();
    memory::count(&text[..])?;
    Ok(Cow::Owned(text))
}
