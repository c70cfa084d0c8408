//! Text from files: UTF-8, or failing that Windows-1252, and UTF-16 or UTF-32 behind a byte
//! order mark.

use super::error::Result;
use super::memory;
use std::borrow::Cow;
use yore::code_pages::CP1252;

pub(crate) const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";

pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => CP1252.decode(bytes),
    }
}

/// Whether a file starts with the byte order mark of UTF-16 or UTF-32.
pub(crate) fn is_wide(start: &[u8]) -> bool {
    matches!(start, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, 0, 0xFE, 0xFF, ..])
}

/// Turns a file that [`is_wide`] into UTF-8, and leaves any other as it is.
pub(crate) fn narrowed(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    if !is_wide(bytes) {
        return Ok(Cow::Borrowed(bytes));
    }
    memory::require_room(4 * bytes.len())?;
    let mut text = match bytes {
        [0xFF, 0xFE, 0, 0, rest @ ..] => from_utf32(rest, u32::from_le_bytes),
        [0, 0, 0xFE, 0xFF, rest @ ..] => from_utf32(rest, u32::from_be_bytes),
        [0xFF, ..] => from_utf16(&bytes[2..], u16::from_le_bytes),
        _ => from_utf16(&bytes[2..], u16::from_be_bytes),
    };
    text.shrink_to_fit();
    memory::count(text.as_str())?;
    Ok(Cow::Owned(text.into_bytes()))
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let letters = char::decode_utf16(bytes.as_chunks().0.iter().map(|&pair| unit(pair)));
    letters.map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

fn from_utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> String {
    let letters = bytes.as_chunks().0.iter().map(|&four| char::from_u32(unit(four)));
    letters.map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}
