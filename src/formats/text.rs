//! Text from files: UTF-8, or failing that Windows-1252, and UTF-16 behind a byte order mark.

use crate::error::Result;
use crate::memory;
use std::borrow::Cow;

pub(super) const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Where Windows-1252 departs from Latin-1: bytes 0x80 to 0x9F.
const WINDOWS_1252: [u16; 32] = [
    0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160, 0x2039,
    0x0152, 0x008D, 0x017D, 0x008F, 0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
    0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178,
];

pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let letter = |&byte: &u8| match byte {
        0x80..=0x9F => char::from_u32(WINDOWS_1252[usize::from(byte - 0x80)].into()),
        _ => Some(byte.into()),
    };
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().filter_map(letter).collect(), Cow::Borrowed)
}

pub(super) fn is_utf16(start: &[u8]) -> bool {
    matches!(start, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
}

/// Transcodes a file that [`is_utf16`], and leaves any other as it is.
pub(super) fn without_utf16(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    if !is_utf16(bytes) {
        return Ok(Cow::Borrowed(bytes));
    }
    let unit = if bytes[0] == 0xFF { u16::from_le_bytes } else { u16::from_be_bytes };
    let units = bytes[2..].as_chunks().0.iter().map(|&pair| unit(pair));
    let mut text = String::new();
    memory::claim(2 * bytes.len())?;
    text.try_reserve(bytes.len() / 2)?;
    text.extend(char::decode_utf16(units).map(|it| it.unwrap_or(char::REPLACEMENT_CHARACTER)));
    Ok(Cow::Owned(text.into_bytes()))
}
