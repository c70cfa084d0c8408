//! The header, and checked access to the sections and strings that it points at.

use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::base::text;
use byteorder::{ByteOrder, LittleEndian};

pub(in crate::formats) const MAGIC: &[u8] = b"INTERQUAKEMODEL\0";
const HEADER_BYTES: usize = 124;

/// The offsets of the header's fields.
pub(super) mod field {
    pub const VERSION: usize = 16;
    pub const FILE_SIZE: usize = 20;
    pub const TEXT: usize = 28;
    pub const MESHES: usize = 36;
    pub const ARRAY_COUNT: usize = 44;
    pub const VERTEX_COUNT: usize = 48;
    pub const ARRAYS_OFFSET: usize = 52;
    pub const TRIANGLES: usize = 56;
    pub const ADJACENCY_OFFSET: usize = 64;
    pub const JOINTS: usize = 68;
    pub const POSES: usize = 76;
    pub const ANIMATIONS: usize = 84;
    pub const FRAME_COUNT: usize = 92;
    pub const CHANNEL_COUNT: usize = 96;
    pub const FRAMES_OFFSET: usize = 100;
    pub const BOUNDS_OFFSET: usize = 104;
    pub const COMMENT: usize = 108;
    pub const EXTENSIONS: usize = 116;
}

/// The offsets of a section's records, all known to lie in the file.
pub(super) type Records = std::iter::StepBy<std::ops::Range<usize>>;

pub(super) struct File<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) version: usize,
    text: &'a [u8],
}

pub(super) fn fault(at: usize, cause: String) -> Error {
    Error::malformed(cause).at_byte(at)
}

impl<'a> File<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Result<Self> {
        let mut file = Self { bytes, version: 0, text: &[] };
        let size = bytes.len();
        let needed = if size < HEADER_BYTES { HEADER_BYTES } else { file.word(field::FILE_SIZE) };
        if size >= HEADER_BYTES {
            file.version = file.word(field::VERSION);
            if !matches!(file.version, 1 | 2) {
                let cause =
                    format!("this is IQM version {}; versions 1 and 2 are read", file.version);
                return Err(Error::unsupported(cause).at_byte(field::VERSION));
            }
        }
        if size < needed {
            return Err(fault(
                size,
                format!("the file is cut: it has {size} bytes, and its header calls for {needed}"),
            ));
        }
        file.text = file.span("the string table", file.word(field::TEXT), 1, field::TEXT + 4)?;
        file.check_unused_sections()?;
        Ok(file)
    }

    pub(super) fn word(&self, at: usize) -> usize {
        LittleEndian::read_u32(&self.bytes[at..]) as usize
    }

    /// The number of vertices. In a file that has only clips, some exporters still write the count
    /// of the mesh that they left out, so that count is ignored.
    pub(super) fn vertex_count(&self) -> usize {
        let is_stale =
            [field::ARRAY_COUNT, field::MESHES, field::TRIANGLES].map(|at| self.word(at)) == [0; 3];
        if is_stale { 0 } else { self.word(field::VERTEX_COUNT) }
    }

    pub(super) fn float(&self, at: usize) -> f32 {
        LittleEndian::read_f32(&self.bytes[at..])
    }

    /// The bytes of `count` items of `size` bytes each. The field at `offset_at` holds their
    /// offset.
    pub(super) fn span(
        &self,
        what: &str,
        count: usize,
        size: usize,
        offset_at: usize,
    ) -> Result<&'a [u8]> {
        let (offset, length) = (self.word(offset_at), count.saturating_mul(size));
        let inside = self
            .bytes
            .get(offset..offset.saturating_add(length))
            .filter(|_| offset >= HEADER_BYTES);
        inside.or((length == 0).then_some(&[])).ok_or_else(|| {
            let file = self.bytes.len();
            fault(offset_at, format!(
                "{what}: {count} times {size} bytes at offset {offset} do not lie between the header \
                 and the end of the file, at {file}"
            ))
        })
    }

    /// The offset of each item that [`File::span`] would return.
    pub(super) fn records(
        &self,
        what: &str,
        count: usize,
        size: usize,
        offset_at: usize,
    ) -> Result<Records> {
        let start = self.word(offset_at);
        Ok((start..start + self.span(what, count, size, offset_at)?.len()).step_by(size))
    }

    /// The records of a section whose count is the field at `count_at`, followed by its offset.
    pub(super) fn section(&self, what: &str, count_at: usize, size: usize) -> Result<Records> {
        self.records(what, self.word(count_at), size, count_at + 4)
    }

    /// The string at `offset` in the string table. `at` is the place that an error names.
    pub(super) fn raw_string(&self, offset: usize, at: usize) -> Result<&'a [u8]> {
        // Many records may point at one string, and each keeps a copy.
        const LONGEST: usize = 4096;
        let rest = self.text.get(offset..).unwrap_or_default();
        match memchr::memchr(0, &rest[..rest.len().min(LONGEST)]) {
            Some(end) => Ok(&rest[..end]),
            None if offset == 0 && rest.is_empty() => Ok(rest),
            None => Err(fault(
                at,
                format!(
                    "the string at offset {offset} does not end within {LONGEST} bytes and the table's {}",
                    self.text.len()
                ),
            )),
        }
    }

    pub(super) fn string(&self, at: usize) -> Result<String> {
        memory::text(&text::decode(self.raw_string(self.word(at), at)?))
    }

    /// Checks the ranges of the sections that are never read, since a bad one shows a damaged file.
    fn check_unused_sections(&self) -> Result<()> {
        for (what, count_at, size, offset_at) in [
            ("the adjacency", field::TRIANGLES, 12, field::ADJACENCY_OFFSET),
            ("the bounds", field::FRAME_COUNT, 32, field::BOUNDS_OFFSET),
            ("the comment", field::COMMENT, 1, field::COMMENT + 4),
        ] {
            if self.word(offset_at) != 0 {
                self.span(what, self.word(count_at), size, offset_at)?;
            }
        }
        let (mut link, mut seen) = (field::EXTENSIONS + 4, std::collections::HashSet::new());
        for _ in 0..self.word(field::EXTENSIONS) {
            self.span("an extension", 1, 16, link)?;
            let node = self.word(link);
            if !seen.insert(node) {
                return Err(fault(
                    link,
                    format!("the list of extensions returns to offset {node}"),
                ));
            }
            self.span("an extension's data", self.word(node + 4), 1, node + 8)?;
            link = node + 12;
        }
        Ok(())
    }
}
