//! Little-endian records of fixed sizes, which a header counts and points to, as in MD2 and MD3.

use crate::base::error::{Error, Place, Result};
use byteorder::{ByteOrder, LittleEndian};
use glam::Vec3;

/// A part of a file. Its fields are given by their offsets within it, which must be in range.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub(super) bytes: &'a [u8],
    /// Where it starts in the file.
    start: usize,
}

/// Records of one size, end to end.
#[derive(Clone, Copy)]
pub(super) struct Records<'a> {
    all: Record<'a>,
    pub(super) count: usize,
    size: usize,
}

impl<'a> Record<'a> {
    /// A whole file, with a header that has its version after four bytes of signature.
    pub(super) fn file(bytes: &'a [u8], header_bytes: usize, version: usize) -> Result<Self> {
        let file = Self { bytes, start: 0 };
        if bytes.len() < header_bytes {
            return Err(file.fault(bytes.len(), "the file ends within its header"));
        }
        if file.word(4) != version {
            let cause = format!("the version is {}; expected {version}", file.word(4));
            return Err(Error::unsupported(cause).at_byte(4));
        }
        Ok(file)
    }

    pub(super) fn word(&self, at: usize) -> usize {
        LittleEndian::read_u32(&self.bytes[at..]) as usize
    }

    pub(super) fn short(&self, at: usize) -> u16 {
        LittleEndian::read_u16(&self.bytes[at..])
    }

    pub(super) fn float(&self, at: usize) -> f32 {
        LittleEndian::read_f32(&self.bytes[at..])
    }

    pub(super) fn vector(&self, at: usize) -> Vec3 {
        Vec3::new(self.float(at), self.float(at + 4), self.float(at + 8))
    }

    /// A text in a field of `room` bytes, up to its first zero.
    pub(super) fn name(&self, at: usize, room: usize) -> &'a [u8] {
        let field = &self.bytes[at..at + room];
        field[..memchr::memchr(0, field).unwrap_or(room)].trim_ascii()
    }

    /// Checks an index that was read from the field at `at`.
    pub(super) fn index(&self, at: usize, index: usize, count: usize, what: &str) -> Result<usize> {
        if index >= count {
            return Err(
                self.fault(at, format!("index {index} is out of range; there are {count} {what}"))
            );
        }
        Ok(index)
    }

    /// The part from an offset on, with at most `length` bytes.
    pub(super) fn part(&self, at: usize, length: usize) -> Self {
        let (at, end) = (at.min(self.bytes.len()), at.saturating_add(length).min(self.bytes.len()));
        Self { bytes: &self.bytes[at..end], start: self.start + at }
    }

    /// The records that the field at `offset_field` points to, which must lie within this part.
    pub(super) fn array(
        &self,
        what: &str,
        count: usize,
        size: usize,
        offset_field: usize,
    ) -> Result<Records<'a>> {
        let (offset, length) = (self.word(offset_field), count.saturating_mul(size));
        let all = self.part(offset, length);
        if all.bytes.len() < length {
            let room = self.bytes.len().saturating_sub(offset);
            let cause = format!(
                "{count} {what} need {length} bytes at offset {offset}, where {room} are left"
            );
            return Err(self.fault(offset_field, cause));
        }
        Ok(Records { all, count, size })
    }

    pub(super) fn place(&self, at: usize) -> Place {
        Place::Byte((self.start + at) as u64)
    }

    pub(super) fn fault(&self, at: usize, cause: impl Into<String>) -> Error {
        Error::malformed(cause).at(self.place(at))
    }
}

impl<'a> Records<'a> {
    pub(super) fn get(&self, number: usize) -> Record<'a> {
        self.all.part(number * self.size, self.size)
    }

    pub(super) fn iter(self) -> impl ExactSizeIterator<Item = Record<'a>> {
        (0..self.count).map(move |number| self.get(number))
    }
}
