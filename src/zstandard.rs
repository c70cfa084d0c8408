//! Unpacks Zstandard.

use crate::error::{Error, ErrorKind, Result};
use crate::memory;
use ruzstd::decoding::StreamingDecoder;
use std::io::Read;

pub(crate) const MAGIC: &[u8] = b"\x28\xB5\x2F\xFD";
/// No header can describe more.
const MOST_UNPACKED_BYTES: u64 = u32::MAX as u64;

fn damaged(cause: &str) -> Error {
    Error::malformed(format!("the Zstandard data is cut or damaged: {cause}"))
}

/// Up to `size` bytes of the first frame.
pub(crate) fn start_of(packed: &[u8], size: usize) -> Result<Vec<u8>> {
    let (frame, mut bytes) =
        (StreamingDecoder::new(packed).map_err(|it| damaged(&it.to_string()))?, Vec::new());
    memory::read_to_end(frame.take(size as u64), 0, &mut bytes)
        .map_err(|it| damaged(it.cause()))?;
    Ok(bytes)
}

pub(crate) fn decompress(mut packed: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while packed.starts_with(MAGIC) {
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
