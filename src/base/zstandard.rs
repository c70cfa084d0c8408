//! Unpacks Zstandard.

use super::error::{Error, ErrorKind, Result};
use super::limits::{self, Resource};
use super::memory::{self, Lease};
use ruzstd::decoding::errors::FrameDecoderError;
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};
use std::io::Read;

const MAGIC: &[u8] = b"\x28\xB5\x2F\xFD";

pub(crate) fn is_frame(start: &[u8]) -> bool {
    start.starts_with(MAGIC) || skipped_size(start).is_some()
}

/// The size of a frame that is not for the decoder, such as pzstd's hints or a seek table.
fn skipped_size(start: &[u8]) -> Option<usize> {
    let &[0x50..=0x5F, 0x2A, 0x4D, 0x18, a, b, c, d, ..] = start else { return None };
    Some((u32::from_le_bytes([a, b, c, d]) as usize).saturating_add(8))
}

fn damaged(cause: &str) -> Error {
    Error::malformed(format!("the Zstandard data is cut or damaged: {cause}"))
}

/// Reports a failed read as damaged data, unless the cause is a lack of memory or a limit.
fn unreadable(error: Error) -> Error {
    match error.kind() {
        ErrorKind::OutOfMemory | ErrorKind::TooLarge => error,
        _ => damaged(error.cause()),
    }
}

/// Unpacks up to `size` bytes from the start of the first frame.
pub(crate) fn start_of(packed: &[u8], size: usize) -> Result<Vec<u8>> {
    let (frame, mut bytes) = (open(packed)?, Vec::new());
    let declared = frame.decoder.content_size();
    if (1..size as u64).contains(&declared) {
        return Err(damaged(&format!("it declares {declared} bytes of {size}")));
    }
    limits::spend(Resource::UnpackedBytes, size as u64)?;
    let _window = lease_window(packed, size as u64)?;
    memory::read_to_end(frame.take(size as u64), size as u64, &mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

/// Counts the memory for the decoder's window, and checks beforehand that it is there: the window
/// grows by doubling, and the decoder cannot report a failed allocation. `declared` is the size of
/// the frame's content, or 0 if the frame does not state it.
fn lease_window(frame: &[u8], declared: u64) -> Result<Lease> {
    const SINGLE_SEGMENT: u8 = 0x20;
    let window = match *frame {
        [_, _, _, _, flags, size, ..] if flags & SINGLE_SEGMENT == 0 => 2048 << (size >> 3),
        _ => declared,
    };
    let used = window.min(if declared > 0 { declared } else { 64 << 20 });
    let bytes = |count: u64| usize::try_from(count).unwrap_or(usize::MAX);
    memory::require_room(bytes(used.saturating_mul(4).saturating_add(declared)))?;
    // A frame that does not state its size may use next to none of its window.
    Lease::taken(bytes(window.min(declared).saturating_mul(2)))
}

fn open<R: Read>(packed: R) -> Result<StreamingDecoder<R, FrameDecoder>> {
    // The decoder holds back up to a window of output, out of sight of the limits.
    let room = limits::left(Resource::Memory).min(limits::left(Resource::UnpackedBytes));
    let largest_window = room.clamp(8 << 20, 1 << 31);
    StreamingDecoder::new_with_max_window_size(packed, largest_window).or_else(|error| {
        if let FrameDecoderError::WindowSizeTooBig { requested, .. } = error {
            // If one of the load's limits is in the way, the error names that limit.
            limits::spend(Resource::UnpackedBytes, requested)?;
            limits::spend(Resource::Memory, requested)?;
        }
        Err(damaged(&error.to_string()))
    })
}

pub(crate) fn decompress(mut packed: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while is_frame(packed) {
        if let Some(size) = skipped_size(packed) {
            packed = packed.get(size..).ok_or_else(|| damaged("a skippable frame is cut"))?;
            continue;
        }
        let start = packed;
        let mut frame = open(&mut packed)?;
        let (declared, before) = (frame.decoder.content_size(), bytes.len());
        limits::spend(Resource::UnpackedBytes, declared)?;
        let _window = lease_window(start, declared)?;
        let room = if declared > 0 { declared } else { limits::left(Resource::UnpackedBytes) };
        memory::read_to_end(frame.by_ref().take(room.saturating_add(1)), declared, &mut bytes)
            .map_err(unreadable)?;
        let unpacked = (bytes.len() - before) as u64;
        limits::spend(Resource::UnpackedBytes, unpacked.saturating_sub(declared))?;
        if declared != 0 && declared != unpacked {
            let held = if unpacked > declared { "more".into() } else { unpacked.to_string() };
            return Err(damaged(&format!("it declares {declared} bytes and holds {held}")));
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
