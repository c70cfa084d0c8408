//! The table of sections, and checked reading within one.
//!
//! Real files have wrong size fields, so those are never used: records are read field by field,
//! and a section ends where the next begins.

use crate::base::error::{Error, Place, Result};
use crate::base::memory;
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use byteorder::{ByteOrder, LittleEndian};
use glam::Vec3;

pub(in crate::formats) const MAGICS: [&[u8]; 2] = [b"MISFIT3D", b"MM3D2020"];
pub(super) const HEADER_BYTES: usize = 12;
/// In a section's type: its records have one size, which is stated once.
pub(super) const UNIFORM: u16 = 0x8000;
pub(super) const NAME_BYTES: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Version {
    Classic,
    Fork20,
    Fork21,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Section(pub(super) u16);

macro_rules! sections {
    ($($constant:ident $id:literal $name:literal)*) => {
        impl Section {
            $(pub(super) const $constant: Self = Self($id);)*

            fn name(self) -> Option<&'static str> {
                match self.0 {
                    $($id => Some($name),)*
                    _ => None,
                }
            }
        }
    };
}

sections! {
    META 0x1001 "meta"
    VERTICES 0x0001 "vertices"
    TRIANGLES 0x0021 "triangles"
    NORMALS 0x0026 "normals"
    COLORS 0x0029 "corner colours"
    TEXCOORDS 0x0121 "texture coordinates"
    GROUPS 0x0101 "groups"
    ANGLES 0x0106 "smoothing angles"
    MATERIALS 0x0161 "materials"
    TEXTURES 0x0142 "textures"
    JOINTS 0x0041 "joints"
    JOINT_VERTICES 0x0046 "joint vertices"
    INFLUENCES 0x0146 "influences"
    POINTS 0x0061 "points"
    SCALES 0x0180 "scale factors"
    SKELETAL 0x0301 "skeletal animations"
    FRAMES 0x0321 "frame animations"
    FRAME_POINTS 0x0326 "frame points"
    ANIMATIONS 0x0342 "animations"
    UV_ANIMATIONS 0x0352 "UV animations"
    END 0x3FFF "end"
}

impl Section {
    fn label(self) -> String {
        format!("the {} section ({:#06x})", self.name().unwrap_or("unknown"), self.0)
    }
}

struct Entry {
    section: Section,
    is_uniform: bool,
    start: usize,
    end: usize,
}

pub(super) struct File<'a> {
    bytes: &'a [u8],
    pub(super) version: Version,
    entries: Vec<Entry>,
}

impl<'a> File<'a> {
    pub(super) fn new(bytes: &'a [u8], job: &mut Job) -> Result<Self> {
        let size = bytes.len();
        let table_end = HEADER_BYTES + bytes.get(11).map_or(0, |&count| 6 * usize::from(count));
        let Some(table) = bytes.get(HEADER_BYTES..table_end) else {
            let cause = format!("the file is cut in its header, which takes {table_end} bytes");
            return Err(Error::malformed(cause).at_byte(size));
        };
        let version = match (bytes.starts_with(MAGICS[0]), bytes[8], bytes[9]) {
            (true, 1, _) => Version::Classic,
            (false, 2, 0) => Version::Fork20,
            (false, 2, 1) => Version::Fork21,
            (_, major, minor) => {
                let cause =
                    format!("this is MM3D version {major}.{minor}; 1.x, 2.0 and 2.1 are read");
                return Err(Error::unsupported(cause).at_byte(8));
            }
        };
        let mut entries: Vec<Entry> = Vec::new();
        for (row, at) in table.chunks_exact(6).zip((HEADER_BYTES..).step_by(6)) {
            let (word, start) =
                (LittleEndian::read_u16(row), LittleEndian::read_u32(&row[2..]) as usize);
            let section = Section(word & Section::END.0);
            let earliest = entries.last().map_or(table_end, |last| last.start);
            if start < earliest {
                let cause = format!(
                    "{} starts at byte {start}; it cannot before {earliest}",
                    section.label()
                );
                return Err(Error::malformed(cause).at_byte(at + 2));
            }
            if start > size {
                let cut = entries.last().map_or(section, |last| last.section).label();
                let cause =
                    format!("the file is cut in {cut}, which its table runs to byte {start}");
                return Err(Error::malformed(cause).at_byte(size));
            }
            if section.name().is_some() && entries.iter().any(|it| it.section == section) {
                let cause = format!("{} comes twice; the first is used", section.label());
                job.warn(WarningKind::UnknownFeature, Place::Byte(at as u64), cause);
            }
            if let Some(last) = entries.last_mut() {
                last.end = start;
            }
            entries.push(Entry { section, is_uniform: word & UNIFORM != 0, start, end: size });
        }
        if entries.last().is_none_or(|last| last.section != Section::END) {
            return Err(Error::malformed("the table of sections has no end entry").at_byte(11));
        }
        Ok(Self { bytes, version, entries })
    }

    fn entry(&self, section: Section) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.section == section)
    }

    pub(super) fn offset(&self, section: Section) -> Option<usize> {
        self.entry(section).map(|entry| entry.start)
    }

    /// What `read` makes of each record. A section that is absent has none.
    pub(super) fn records<T>(
        &self,
        section: Section,
        mut read: impl FnMut(&mut Cursor<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut records = Vec::new();
        let Some(entry) = self.entry(section) else { return Ok(records) };
        let mut cursor = Cursor { bytes: &self.bytes[..entry.end], at: entry.start, section };
        cursor.u16()?;
        let count = cursor.u32()?;
        cursor.skip(if entry.is_uniform { 4 } else { 0 })?;
        for _ in 0..count {
            // Older editors wrote the number of materials as the count of textures.
            if section == Section::TEXTURES && cursor.at == entry.end {
                break;
            }
            cursor.skip(if entry.is_uniform { 0 } else { 4 })?;
            let record = read(&mut cursor)?;
            // A record takes more than four bytes, which bounds a count that is wrong.
            memory::reserve(&mut records, 1, (count as usize).min(entry.end / 4))?;
            records.push(record);
        }
        Ok(records)
    }

    /// For a fault that shows only when all of a section is known.
    pub(super) fn fault(&self, section: Section, at: usize, cause: String) -> Error {
        Cursor { bytes: self.bytes, at, section }.fault(at, cause)
    }
}

pub(super) struct Cursor<'a> {
    /// The file, up to the end of the section.
    bytes: &'a [u8],
    pub(super) at: usize,
    section: Section,
}

impl<'a> Cursor<'a> {
    #[cold]
    pub(super) fn fault(&self, at: usize, cause: String) -> Error {
        Error::malformed(format!("in {}, {cause}", self.section.label())).at_byte(at)
    }

    pub(super) fn place(&self) -> Place {
        Place::Byte(self.at as u64)
    }

    #[inline]
    pub(super) fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        let rest = &self.bytes[self.at..];
        let taken = rest.get(..count).ok_or_else(|| {
            self.fault(
                self.at,
                format!("a record needs {count} more bytes, and {} are left", rest.len()),
            )
        })?;
        self.at += count;
        Ok(taken)
    }

    pub(super) fn skip(&mut self, count: usize) -> Result<()> {
        self.take(count).map(drop)
    }

    pub(super) fn u8(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    pub(super) fn u16(&mut self) -> Result<u16> {
        self.take(2).map(LittleEndian::read_u16)
    }

    pub(super) fn u32(&mut self) -> Result<u32> {
        self.take(4).map(LittleEndian::read_u32)
    }

    pub(super) fn any_float(&mut self) -> Result<f32> {
        self.take(4).map(LittleEndian::read_f32)
    }

    pub(super) fn floats<const N: usize>(&mut self) -> Result<[f32; N]> {
        let mut values = [0.0; N];
        for value in &mut values {
            *value = self.any_float()?;
            if !value.is_finite() {
                return Err(self.fault(self.at - 4, format!("a number is {value}")));
            }
        }
        Ok(values)
    }

    pub(super) fn vector(&mut self) -> Result<Vec3> {
        self.floats().map(Vec3::from)
    }

    /// `at` is where the file has the index.
    pub(super) fn in_range(
        &self,
        at: usize,
        what: &str,
        index: usize,
        count: usize,
    ) -> Result<usize> {
        if index < count {
            return Ok(index);
        }
        Err(self.fault(at, format!("{what} {index} is out of range; there are {count}")))
    }

    pub(super) fn index(&mut self, what: &str, count: usize) -> Result<usize> {
        let index = self.u32()? as usize;
        self.in_range(self.at - 4, what, index, count)
    }

    pub(super) fn short_index(&mut self, what: &str, count: usize) -> Result<usize> {
        let index = self.u16()?.into();
        self.in_range(self.at - 2, what, index, count)
    }

    /// -1 means none.
    pub(super) fn optional_index(&mut self, what: &str, count: usize) -> Result<Option<usize>> {
        let index = Some(self.u32()?).filter(|&index| index != u32::MAX);
        index.map(|index| self.in_range(self.at - 4, what, index as usize, count)).transpose()
    }

    pub(super) fn raw_text(&mut self) -> Result<&'a [u8]> {
        let length = memchr::memchr(0, &self.bytes[self.at..]);
        let length = length.ok_or_else(|| self.fault(self.at, "a text has no end".into()))?;
        Ok(&self.take(length + 1)?[..length])
    }

    pub(super) fn text(&mut self) -> Result<String> {
        Ok(text::decode(self.raw_text()?).into_owned())
    }

    pub(super) fn name(&mut self) -> Result<String> {
        let field = self.take(NAME_BYTES)?;
        Ok(text::decode(&field[..memchr::memchr(0, field).unwrap_or(NAME_BYTES)]).into_owned())
    }
}
