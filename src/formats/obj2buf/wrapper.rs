//! The tool's two wrappers: hex text on the outside, Zstandard within.

use crate::error::{Error, ErrorKind, Result, quoted};
use crate::formats::text;
use crate::memory;
use ruzstd::decoding::StreamingDecoder;
use std::borrow::Cow;
use std::io::Read;

const ZSTANDARD_MAGIC: &[u8] = b"\x28\xB5\x2F\xFD";
/// No header can describe more.
const MOST_UNPACKED_BYTES: u64 = u32::MAX as u64;

pub(in crate::formats) fn is_wrapped(start: &[u8]) -> bool {
    is_hex(start) || start.starts_with(ZSTANDARD_MAGIC)
}

/// Takes off whichever wrappers the data has.
pub(in crate::formats) fn unwrap(data: &[u8]) -> Result<Cow<'_, [u8]>> {
    let data = if is_hex(data) { Cow::Owned(read_hex(data)?) } else { Cow::Borrowed(data) };
    if data.starts_with(ZSTANDARD_MAGIC) { decompress(&data).map(Cow::Owned) } else { Ok(data) }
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
    let mut bytes = Vec::new();
    bytes.try_reserve(text.len() / 5 + 1)?;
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

fn decompress(mut packed: &[u8]) -> Result<Vec<u8>> {
    let damaged =
        |cause: &str| Error::malformed(format!("the Zstandard data is cut or damaged: {cause}"));
    let mut bytes = Vec::new();
    while packed.starts_with(ZSTANDARD_MAGIC) {
        let mut frame = StreamingDecoder::new_with_max_window_size(&mut packed, 1 << 31)
            .map_err(|error| damaged(&error.to_string()))?;
        let (declared, before) = (frame.decoder.content_size(), bytes.len());
        let room = MOST_UNPACKED_BYTES - before as u64;
        if declared <= room {
            memory::read_to_end(frame.by_ref().take(room + 1), declared, &mut bytes).map_err(
                |error| {
                    if error.kind() == ErrorKind::OutOfMemory {
                        error
                    } else {
                        damaged(error.cause())
                    }
                },
            )?;
        }
        let unpacked = (bytes.len() - before) as u64;
        if declared.max(unpacked) > room {
            return Err(Error::too_large("the Zstandard data unpacks to more than 4 GiB"));
        }
        if declared != 0 && declared != unpacked {
            return Err(damaged(&format!("it declares {declared} bytes and holds {unpacked}")));
        }
        let stored = frame.decoder.get_checksum_from_data();
        if stored.is_some() && stored != frame.decoder.get_calculated_checksum() {
            return Err(damaged("its checksum is wrong"));
        }
    }
    match packed.len() {
        0 => Ok(bytes),
        extra => Err(damaged(&format!("{extra} bytes follow its last frame"))),
    }
}
