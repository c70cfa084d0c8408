//! Text from files: UTF-8, or failing that Windows-1252, and UTF-16 behind a byte order mark.

use super::error::Result;
use super::memory::{self, Gather};
use std::borrow::Cow;
use yore::code_pages::CP1252;

pub(crate) const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";

pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => CP1252.decode(bytes),
    }
}

pub(crate) fn is_utf16(start: &[u8]) -> bool {
    matches!(start, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
}

/// Transcodes a file that [`is_utf16`], and leaves any other as it is.
pub(crate) fn without_utf16(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    if !is_utf16(bytes) {
        return Ok(Cow::Borrowed(bytes));
    }
    let unit = if bytes[0] == 0xFF { u16::from_le_bytes } else { u16::from_be_bytes };
    let units = bytes[2..].as_chunks().0.iter().map(|&pair| unit(pair)).gather_temporary()?;
    memory::require_room(3 * bytes.len())?;
    let mut text = String::from_utf16_lossy(&units).into_bytes();
    text.shrink_to_fit();
    memory::count(&text[..])?;
    Ok(Cow::Owned(text))
}
