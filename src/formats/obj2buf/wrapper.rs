//! The two wrappers that obj2buf can put around a buffer: hex text outside, Zstandard within.

use crate::base::error::{Error, Result, quoted};
use crate::base::memory;
use crate::base::text;
use crate::base::zstandard::{self, decompress};
use std::borrow::Cow;

pub(crate) fn is_wrapped(start: &[u8]) -> bool {
    is_hex(start) || zstandard::is_frame(start)
}

/// Takes off whichever wrappers the data has.
pub(crate) fn unwrap(data: &[u8]) -> Result<Cow<'_, [u8]>> {
    let data = if is_hex(data) { Cow::Owned(read_hex(data)?) } else { Cow::Borrowed(data) };
    if zstandard::is_frame(&data) { decompress(&data).map(Cow::Owned) } else { Ok(data) }
}

fn is_hex(start: &[u8]) -> bool {
    let text = start.strip_prefix(text::UTF8_MARK).unwrap_or(start).trim_ascii_start();
    text.get(..4).and_then(hex_byte).is_some() && text.get(4) == Some(&b',')
}

fn hex_byte(token: &[u8]) -> Option<u8> {
    let &[b'0', b'x' | b'X', high, low] = token else { return None };
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}

fn read_hex(text: &[u8]) -> Result<Vec<u8>> {
    let text = text.strip_prefix(text::UTF8_MARK).unwrap_or(text);
    let mut bytes = memory::with_room(text.len() / 5 + 1)?;
    for (line, number) in text.split(|&byte| byte == b'\n').zip(1..) {
        let tokens = line.split(|&byte| byte == b',' || byte.is_ascii_whitespace());
        for token in tokens.filter(|token| !token.is_empty()) {
            bytes.push(hex_byte(token).ok_or_else(|| {
                let found = quoted(&text::decode(token));
                Error::malformed(format!("expected a byte such as 0x1F, found {found}"))
                    .at_line(number)
            })?);
        }
    }
    Ok(bytes)
}
