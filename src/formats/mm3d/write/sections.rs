//! The bytes of records, sections and their table.

use crate::base::error::{Error, Result};
use crate::formats::mm3d::container::{HEADER_BYTES, MAGICS, NAME_BYTES, Section, UNIFORM};
use crate::formats::pieces::Pieces;

/// Bytes that are being put together. A failure is kept until [`Record::finish`], so that calls
/// can be chained.
#[derive(Default)]
pub(super) struct Record {
    bytes: Vec<u8>,
    failure: Option<Error>,
}

pub(super) fn beyond_mm3d() -> Error {
    Error::too_large("the file would pass MM3D's limit of 4 GiB")
}

impl Record {
    pub(super) fn len(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub(super) fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        if self.bytes.capacity() - self.len() >= bytes.len() || self.grow(bytes.len()) {
            self.bytes.extend_from_slice(bytes);
        }
        self
    }

    /// Makes room, and returns whether there is any. A clip fills thousands of records at once, so
    /// each grows by a quarter and does not double.
    #[cold]
    fn grow(&mut self, needed: usize) -> bool {
        if self.failure.is_none() {
            let room = needed.max(self.len() / 4).max(64);
            self.failure = self.bytes.try_reserve_exact(room).err().map(Error::from);
        }
        self.failure.is_none()
    }

    pub(super) fn check(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    pub(super) fn finish(mut self) -> Result<Vec<u8>> {
        self.check()?;
        self.bytes.shrink_to_fit();
        Ok(self.bytes)
    }

    pub(super) fn u16(&mut self, value: u16) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    /// Adds a 32-bit number. A value that does not fit only occurs in a file so large that
    /// [`Sections::finish`] refuses it.
    pub(super) fn u32(&mut self, value: usize) -> &mut Self {
        self.bytes(&(value as u32).to_le_bytes())
    }

    /// Adds an index, or -1 for none.
    pub(super) fn index(&mut self, value: Option<usize>) -> &mut Self {
        self.u32(value.unwrap_or(usize::MAX))
    }

    #[inline]
    pub(super) fn floats(&mut self, values: &[f32]) -> &mut Self {
        for value in values {
            if !value.is_finite() {
                let cause = "in MM3D's terms, a value goes beyond the range of a float";
                self.failure.get_or_insert_with(|| Error::too_large(cause));
            }
            self.bytes(&value.to_le_bytes());
        }
        self
    }

    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        self.bytes(text.replace('\0', "_").as_bytes()).bytes(&[0])
    }

    /// Adds a name, cut or padded to the format's fixed size.
    pub(super) fn name(&mut self, name: &str) -> &mut Self {
        let kept = name.floor_char_boundary(NAME_BYTES - 1);
        self.text(&name[..kept]).bytes(&[0; NAME_BYTES][kept + 1..])
    }

    /// Overwrites the 32-bit number at an offset.
    pub(super) fn set(&mut self, at: usize, value: usize) {
        if let Some(bytes) = self.bytes.get_mut(at..at + 4) {
            bytes.copy_from_slice(&(value as u32).to_le_bytes());
        }
    }
}

/// The sections of a file as it grows. Sections without records are left out.
#[derive(Default)]
pub(super) struct Sections {
    /// The type of each section, and where in `body` it starts.
    table: Vec<(u16, usize)>,
    body: Pieces<'static>,
}

impl Sections {
    /// Adds a section whose records all have one size, which is stored once.
    pub(super) fn uniform<T>(
        &mut self,
        section: Section,
        items: impl IntoIterator<Item = T>,
        write: impl FnMut(&mut Record, T),
    ) -> Result<()> {
        self.add(section.0 | UNIFORM, items, write)
    }

    /// Adds a section in which each record is preceded by its size.
    pub(super) fn variable<T>(
        &mut self,
        section: Section,
        items: impl IntoIterator<Item = T>,
        write: impl FnMut(&mut Record, T),
    ) -> Result<()> {
        self.add(section.0, items, write)
    }

    fn add<T>(
        &mut self,
        word: u16,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Record, T),
    ) -> Result<()> {
        let (mut records, mut count, mut size_at) = (Record::default(), 0, 0);
        for item in items {
            if count == 0 || word & UNIFORM == 0 {
                size_at = records.len();
                records.u32(0);
            }
            let start = records.len();
            write(&mut records, item);
            records.check()?;
            records.set(size_at, records.len() - start);
            count += 1;
        }
        self.start(word, count)?;
        self.body.add(records.finish()?)
    }

    /// Starts a section, to which [`Sections::add_record`] must then add `count` records.
    pub(super) fn start(&mut self, word: u16, count: usize) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        self.table.push((word, self.body.len()));
        let mut head = Record::default();
        head.u16(0).u32(count);
        self.body.add(head.finish()?)
    }

    pub(super) fn add_record(&mut self, record: Pieces<'static>) -> Result<()> {
        u32::try_from(self.body.len().saturating_add(record.len())).map_err(|_| beyond_mm3d())?;
        self.body.extend(&(record.len() as u32).to_le_bytes())?;
        self.body.append(record)
    }

    pub(super) fn finish(mut self) -> Result<Pieces<'static>> {
        self.table.push((Section::END.0, self.body.len()));
        let first = HEADER_BYTES + 6 * self.table.len();
        u32::try_from(first + self.body.len()).map_err(|_| beyond_mm3d())?;
        let mut header = Record::default();
        header.bytes(MAGICS[1]).bytes(&[2, 1, 0, self.table.len() as u8]);
        for (word, start) in self.table {
            header.u16(word).u32(first + start);
        }
        let mut file = Pieces::default();
        file.add(header.finish()?)?;
        file.append(self.body)?;
        Ok(file)
    }
}
