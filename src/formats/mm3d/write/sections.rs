//! The bytes of records, sections and their table.

use crate::error::{Error, Result};
use crate::formats::mm3d::container::{HEADER_BYTES, MAGICS, NAME_BYTES, Section, UNIFORM};

#[derive(Default)]
pub(super) struct Record {
    bytes: Vec<u8>,
    has_overflowed: bool,
}

impl Record {
    pub(super) fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.extend_from_slice(bytes);
        self
    }

    pub(super) fn u16(&mut self, value: u16) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    /// A larger value makes a file that [`Sections::finish`] refuses.
    pub(super) fn u32(&mut self, value: usize) -> &mut Self {
        self.bytes(&(value as u32).to_le_bytes())
    }

    pub(super) fn index(&mut self, value: Option<usize>) -> &mut Self {
        self.u32(value.unwrap_or(usize::MAX))
    }

    pub(super) fn floats(&mut self, values: &[f32]) -> &mut Self {
        self.has_overflowed |= values.iter().any(|value| !value.is_finite());
        self.bytes.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        self
    }

    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        self.bytes(text.replace('\0', "_").as_bytes()).bytes(&[0])
    }

    pub(super) fn name(&mut self, name: &str) -> &mut Self {
        let kept = name.floor_char_boundary(NAME_BYTES - 1);
        self.text(&name[..kept]).bytes(&[0; NAME_BYTES][kept + 1..])
    }

    fn set(&mut self, at: usize, value: usize) {
        self.bytes[at..at + 4].copy_from_slice(&(value as u32).to_le_bytes());
    }
}

/// Sections without records are left out.
#[derive(Default)]
pub(super) struct Sections {
    /// The type of each, and where in `body` it starts.
    table: Vec<(u16, usize)>,
    body: Record,
}

impl Sections {
    pub(super) fn uniform<T>(
        &mut self,
        section: Section,
        items: impl IntoIterator<Item = T>,
        write: impl FnMut(&mut Record, T),
    ) {
        self.add(section.0 | UNIFORM, items, write);
    }

    pub(super) fn variable<T>(
        &mut self,
        section: Section,
        items: impl IntoIterator<Item = T>,
        write: impl FnMut(&mut Record, T),
    ) {
        self.add(section.0, items, write);
    }

    fn add<T>(
        &mut self,
        word: u16,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Record, T),
    ) {
        let (start, body) = (self.body.bytes.len(), &mut self.body);
        let mut size_at = start;
        for (number, item) in items.into_iter().enumerate() {
            if number == 0 {
                self.table.push((word, start));
                body.u16(0).u32(0);
            }
            if number == 0 || word & UNIFORM == 0 {
                size_at = body.bytes.len();
                body.u32(0);
            }
            let before = body.bytes.len();
            write(body, item);
            body.set(size_at, body.bytes.len() - before);
            body.set(start + 2, number + 1);
        }
    }

    pub(super) fn finish(mut self) -> Result<Vec<u8>> {
        self.table.push((Section::END.0, self.body.bytes.len()));
        let (mut file, first) = (Record::default(), HEADER_BYTES + 6 * self.table.len());
        if first + self.body.bytes.len() > u32::MAX as usize {
            return Err(Error::too_large("the file would pass MM3D's limit of 4 GiB"));
        }
        if self.body.has_overflowed {
            return Err(Error::too_large(
                "in MM3D's terms, a value goes beyond the range of a float",
            ));
        }
        file.bytes(MAGICS[1]).bytes(&[2, 1, 0, self.table.len() as u8]);
        self.table.iter().for_each(|&(word, start)| _ = file.u16(word).u32(first + start));
        file.bytes(&self.body.bytes);
        Ok(file.bytes)
    }
}
