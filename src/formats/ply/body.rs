//! Reads the numbers after the header, from text or in either byte order.

use super::header::{Element, Encoding, Property};
use crate::assemble::ArrayType;
use crate::base::error::{Error, Place, Result, quoted};
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::formats::words::Words;
use byteorder::{BigEndian, ByteOrder, LittleEndian};

const ROWS_PER_REPORT: usize = 1 << 16;

/// In text, each row has a line of its own. A row with too few or too many values then shows at
/// once, and does not shift all that follows.
pub(super) struct Body<'a> {
    encoding: Encoding,
    file: &'a [u8],
    /// Where a text has been read to.
    words: Words<'a>,
    /// Where binary data has been read to.
    at: usize,
    /// The first line that has more values than the header declares.
    first_long_row: Option<Place>,
    /// The first line that lacks a list.
    first_lost_list: Option<Place>,
}

/// The number at the start of `bytes`.
#[inline]
pub(super) fn decode<Order: ByteOrder>(kind: ArrayType, bytes: &[u8]) -> f64 {
    match kind {
        ArrayType::I8 => (bytes[0] as i8).into(),
        ArrayType::U8 => bytes[0].into(),
        ArrayType::I16 => Order::read_i16(bytes).into(),
        ArrayType::U16 => Order::read_u16(bytes).into(),
        ArrayType::I32 => Order::read_i32(bytes).into(),
        ArrayType::U32 => Order::read_u32(bytes).into(),
        ArrayType::F64 => Order::read_f64(bytes),
        // PLY has no halves.
        ArrayType::F32 | ArrayType::F16 => Order::read_f32(bytes).into(),
    }
}

impl<'a> Body<'a> {
    /// Starts on the rows. `words` stands before the line end that closes the header.
    pub(super) fn new(file: &'a [u8], mut words: Words<'a>, encoding: Encoding) -> Self {
        // After a header whose lines end in CR alone, an LF is already data.
        let has_line_feeds = file[..words.offset()].contains(&b'\n');
        words.rest_of_line();
        let line_end = if has_line_feeds && words.rest().starts_with(b"\r\n") { 2 } else { 1 };
        let at = file.len().min(words.offset() + line_end);
        Self { encoding, file, words, at, first_long_row: None, first_lost_list: None }
    }

    fn is_text(&self) -> bool {
        self.encoding == Encoding::Text
    }

    fn offset(&self) -> usize {
        if self.is_text() { self.words.offset() } else { self.at }
    }

    fn place(&self) -> Place {
        if self.is_text() { self.words.place() } else { Place::Byte(self.at as u64) }
    }

    #[cold]
    pub(super) fn fault(&self, cause: impl Into<String>) -> Error {
        Error::malformed(cause).at(self.place())
    }

    /// Refuses a count of rows for which the rest of the file is too short.
    pub(super) fn check_room(&self, element: &Element) -> Result<()> {
        let least_bytes = |property: &Property| match property.length_kind {
            _ if self.is_text() => 1,
            Some(kind) => kind.bytes(),
            None => property.kind.bytes(),
        };
        let row: usize = element.properties.iter().map(least_bytes).sum();
        let left = self.file.len() - self.offset();
        if element.count.saturating_mul(row) <= left {
            return Ok(());
        }
        let (name, count) = (quoted(&element.name), element.count);
        let cause =
            format!("the element {name} has {count} rows, but only {left} bytes are left for them");
        Err(Error::malformed(cause).at(element.place))
    }

    /// Takes rows of one size without a copy, if they are little-endian. The caller must have
    /// passed [`Body::check_room`], so that the bytes are there.
    pub(super) fn take_rows(&mut self, bytes: usize) -> Option<&'a [u8]> {
        (self.encoding == Encoding::LittleEndian).then(|| {
            self.at += bytes;
            &self.file[self.at - bytes..self.at]
        })
    }

    /// Has `read_row` read each row of an element.
    pub(super) fn each_row(
        &mut self,
        element: &Element,
        job: &Job,
        mut read_row: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if element.properties.is_empty() {
            return Ok(());
        }
        for row in 0..element.count {
            if row % ROWS_PER_REPORT == 0 {
                let share = self.offset() as f32 / self.file.len() as f32;
                job.report_progress(Job::GEOMETRY_SHARE * share)?;
            }
            let outcome = self.start_row().and_then(|()| read_row(self));
            outcome.map_err(|error| error.within(format_args!("{} {row}", element.name)))?;
            if self.is_text() && !self.words.is_at_line_end() {
                self.first_long_row.get_or_insert_with(|| self.words.place());
                self.words.rest_of_line();
            }
        }
        Ok(())
    }

    #[inline]
    fn start_row(&mut self) -> Result<()> {
        if self.is_text() {
            while self.words.take("comment") {
                self.words.rest_of_line();
            }
            if self.words.is_at_end() {
                return Err(self.fault("the file ends before it"));
            }
        }
        Ok(())
    }

    /// Reads one number. In text it need not fit its type, which the caller checks if that matters.
    #[inline]
    pub(super) fn number(&mut self, kind: ArrayType) -> Result<f64> {
        if self.is_text() {
            return self.text_number(kind);
        }
        let Some(bytes) = self.file.get(self.at..self.at + kind.bytes()) else {
            return Err(self.fault("the file ends within it"));
        };
        self.at += bytes.len();
        if self.encoding == Encoding::BigEndian {
            Ok(decode::<BigEndian>(kind, bytes))
        } else {
            Ok(decode::<LittleEndian>(kind, bytes))
        }
    }

    fn text_number(&mut self, kind: ArrayType) -> Result<f64> {
        if self.words.is_at_line_end() {
            return Err(self.fault("its line has too few values"));
        }
        if kind == ArrayType::F32 {
            self.words.float::<f32>().map(f64::from)
        } else if let Some(whole) = self.words.take_digits() {
            Ok(whole.into())
        } else {
            self.words.float()
        }
    }

    /// The number of a property's values in this row, which is 1 unless it is a list.
    #[inline]
    pub(super) fn length(&mut self, property: &Property) -> Result<usize> {
        let Some(kind) = property.length_kind else { return Ok(1) };
        if self.is_text() && self.words.is_at_line_end() {
            self.first_lost_list.get_or_insert_with(|| self.words.place());
            return Ok(0);
        }
        let length = self.number(kind)?;
        if f64::from(length as u32) != length {
            return Err(self.fault(format!("a list has the length {length}")));
        }
        Ok(length as usize)
    }

    pub(super) fn skip(&mut self, property: &Property) -> Result<()> {
        for _ in 0..self.length(property)? {
            self.number(property.kind)?;
        }
        Ok(())
    }

    /// Warns of what did not agree with the header.
    pub(super) fn finish(mut self, job: &mut Job) {
        if let Some(place) = self.first_long_row {
            let cause = "a line has more values than the header declares; those are skipped";
            job.warn(WarningKind::SkippedGeometry, place, cause);
        }
        if let Some(place) = self.first_lost_list {
            job.warn(WarningKind::Repaired, place, "a line lacks a list, which is read as empty");
        }
        let is_all_read = if self.is_text() {
            self.start_row().is_err()
        } else {
            self.file[self.at..].trim_ascii().is_empty()
        };
        if !is_all_read {
            let cause =
                "the file goes on after the rows that the header counts; the rest is skipped";
            job.warn(WarningKind::SkippedGeometry, self.place(), cause);
        }
        self.words.warn_of_commas(job);
    }
}
