//! The header and the levels of a KTX2 file.

use super::parts::{part, unknown, words};
use crate::base::error::Result;
use crate::base::zstandard;
use byteorder::{ByteOrder, LittleEndian};
use bytes::Bytes;

const LEVEL_INDEX: usize = 80;
const LEVEL_ENTRY_BYTES: usize = 24;

pub(super) struct Ktx2<'a> {
    pub(super) file: &'a Bytes,
    /// With 0, the data format descriptor alone tells the format.
    pub(super) vulkan_format: u32,
    pub(super) size: [u32; 2],
    pub(super) level_count: u32,
    pub(super) bottom_row_first: bool,
    supercompression: u32,
}

impl<'a> Ktx2<'a> {
    pub(super) fn open(file: &'a Bytes) -> Result<Self> {
        let [vulkan_format, _, width, height, _, _, _, levels, supercompression] =
            words::<LittleEndian, 9>(file, 12)?;
        let [notes_at, notes_length] = words::<LittleEndian, 2>(file, 56)?;
        let notes = part(file, notes_at as usize, notes_length as usize)?;
        Ok(Self {
            file,
            vulkan_format,
            size: [width, height.max(1)],
            level_count: levels.max(1),
            bottom_row_first: memchr::memmem::find(&notes, b"KTXorientation\0ru").is_some(),
            supercompression,
        })
    }

    /// The part of the file whose start and length stand at `entry`, in 64 bits each.
    pub(super) fn indexed_part(&self, entry: usize) -> Result<Bytes> {
        let entry = part(self.file, entry, 16)?;
        let number =
            |at| usize::try_from(LittleEndian::read_u64(&entry[at..])).unwrap_or(usize::MAX);
        part(self.file, number(0), number(8))
    }

    /// A level's bytes as the file has them.
    pub(super) fn stored_level(&self, number: usize) -> Result<Bytes> {
        self.indexed_part(LEVEL_INDEX + LEVEL_ENTRY_BYTES * number)
    }

    /// The first `size` bytes of a level. The size that the file states for it is never trusted.
    pub(super) fn level(&self, number: usize, size: usize) -> Result<Bytes> {
        let stored = self.stored_level(number)?;
        let bytes = match self.supercompression {
            0 => stored,
            2 => zstandard::start_of(&stored, size)?.into(),
            other => return Err(unknown(format!("supercompression scheme {other}"))),
        };
        part(&bytes, 0, size)
    }
}
