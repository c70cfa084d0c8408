//! Walks along JSON text, for the schema to take each value as the type that it expects.
//!
//! JSON is most of the work in a file with many clips, and `serde` is too slow to load such a file
//! twice as fast as cgltf. Numbers with fractions, and strings with escapes, are left to crates.

use crate::base::error::{Error, Result};
use crate::base::memory;
use std::borrow::Cow;
use std::cell::Cell;

/// The ways in which a document has been found to break the rules, and was read all the same.
#[derive(Default)]
pub(super) struct Lapses {
    pub(super) has_nulls: Cell<bool>,
    pub(super) has_minus_one: Cell<bool>,
    pub(super) has_bad_escapes: Cell<bool>,
}

pub(super) struct Cursor<'a> {
    text: &'a str,
    /// The next byte. After a failure, it is the place of the fault.
    at: usize,
    /// Where lapses are noted. `None` within extras, which have no rules.
    pub(super) lapses: Option<&'a Lapses>,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str, lapses: Option<&'a Lapses>) -> Self {
        Self { text, at: 0, lapses }
    }

    pub(super) fn place(&self) -> usize {
        self.at
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// Passes blanks, and returns the byte after them, or 0 at the end.
    #[inline(always)]
    fn peek(&mut self) -> u8 {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(&byte) if byte > b' ' => return byte,
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                _ => return 0,
            }
        }
    }

    #[inline(always)]
    fn take(&mut self, sign: u8) -> bool {
        // Adding the comparison's result to `at` would be shorter, but Rust 1.95 miscompiles that.
        if self.peek() != sign {
            return false;
        }
        self.at += 1;
        true
    }

    /// Passes `null`, `true` or `false`, if that is next.
    #[inline(always)]
    pub(super) fn take_word(&mut self, word: &str) -> bool {
        let is_next = self.peek() == word.as_bytes()[0] && self.rest().starts_with(word.as_bytes());
        if is_next {
            self.at += word.len();
        }
        is_next
    }

    /// Passes `null`, if that is next.
    #[inline(always)]
    pub(super) fn take_null(&mut self) -> bool {
        let is_next = self.take_word("null");
        if is_next {
            self.note(|lapses| &lapses.has_nulls);
        }
        is_next
    }

    /// Passes the -1 that many exporters write for no index, if that is next.
    #[inline(always)]
    pub(super) fn take_minus_one(&mut self) -> bool {
        self.peek() == b'-' && self.take_if_minus_one()
    }

    #[cold]
    fn take_if_minus_one(&mut self) -> bool {
        let start = self.at;
        if self.number() != Ok(-1.0) {
            self.at = start;
            return false;
        }
        self.note(|lapses| &lapses.has_minus_one);
        true
    }

    #[cold]
    fn note(&self, which: fn(&Lapses) -> &Cell<bool>) {
        if let Some(lapses) = self.lapses {
            which(lapses).set(true);
        }
    }

    #[cold]
    pub(super) fn unexpected(&self, expected: &str) -> Error {
        const SHOWN: usize = 24;
        let rest = self.text.get(self.at..).unwrap_or_default();
        let Some(first) = rest.chars().next() else {
            return Error::malformed(format!("expected {expected}, but the text ends"));
        };
        let length = rest.find([',', ':', '[', ']', '{', '}', '\n', '\r']).unwrap_or(rest.len());
        let found = &rest[..rest.floor_char_boundary(length.clamp(first.len_utf8(), SHOWN))];
        Error::malformed(format!("expected {expected}, found `{}`", found.trim_end()))
    }

    pub(super) fn expect_end(&mut self) -> Result<()> {
        self.peek();
        if self.rest().is_empty() { Ok(()) } else { Err(self.unexpected("the end of the text")) }
    }

    /// Calls `read_item` at each item of a list.
    #[inline(always)]
    pub(super) fn list(&mut self, read_item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if !self.take(b'[') {
            return Err(self.unexpected("a list"));
        }
        self.items_until(b']', read_item)
    }

    /// Calls `read_value` with each name of an object, at its value.
    #[inline(always)]
    pub(super) fn object(
        &mut self,
        mut read_value: impl FnMut(&mut Self, Cow<'a, str>) -> Result<()>,
    ) -> Result<()> {
        if !self.take(b'{') {
            return self.empty_list_for_object();
        }
        self.items_until(b'}', |cursor| {
            let name = cursor.string()?;
            if !cursor.take(b':') {
                return Err(cursor.unexpected("a colon"));
            }
            read_value(cursor, name)
        })
    }

    /// Writers in Lua and PHP cannot tell an empty object from an empty list.
    #[cold]
    fn empty_list_for_object(&mut self) -> Result<()> {
        let start = self.at;
        if self.take(b'[') && self.take(b']') {
            return Ok(());
        }
        self.at = start;
        Err(self.unexpected("an object"))
    }

    #[inline(always)]
    fn items_until(
        &mut self,
        close: u8,
        mut read_item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.take(close) {
            return Ok(());
        }
        loop {
            read_item(self)?;
            if self.take(b',') {
                continue;
            }
            return if self.take(close) {
                Ok(())
            } else {
                Err(self.unexpected("a comma or a closing bracket"))
            };
        }
    }

    /// A string, which is copied only if it has escapes.
    #[inline(always)]
    pub(super) fn string(&mut self) -> Result<Cow<'a, str>> {
        if self.peek() != b'"' {
            return Err(self.unexpected("a string"));
        }
        let start = self.at + 1;
        let end = start + plain_length(&self.text.as_bytes()[start..]);
        if self.text.as_bytes().get(end) != Some(&b'"') {
            return self.escaped_string().map(Cow::Owned);
        }
        self.at = end + 1;
        Ok(Cow::Borrowed(&self.text[start..end]))
    }

    #[cold]
    fn escaped_string(&mut self) -> Result<String> {
        let start = self.at;
        self.skip_string()?;
        let written = &self.text[start..self.at];
        memory::count(written)?;
        memory::require_room(3 * written.len())?;
        Ok(serde_json::from_str(written).unwrap_or_else(|_| {
            // Some exporters write Windows paths without doubling the backslashes.
            self.note(|lapses| &lapses.has_bad_escapes);
            written[1..written.len() - 1].to_owned()
        }))
    }

    fn skip_string(&mut self) -> Result<()> {
        let (bytes, mut end) = (self.text.as_bytes(), self.at + 1);
        while let Some(rest) = bytes.get(end..).filter(|rest| !rest.is_empty()) {
            end += plain_length(rest);
            if bytes.get(end) == Some(&b'"') {
                self.at = end + 1;
                return Ok(());
            }
            end += 2;
        }
        Err(self.unexpected("a string that ends"))
    }

    /// An index, a count or an offset. The specification lets it be written as `4.0` or `4e0` too.
    #[inline(always)]
    pub(super) fn whole_number(&mut self) -> Result<usize> {
        const MOST_DIGITS: usize = 9;
        self.peek();
        let (rest, mut value, mut digits) = (self.rest(), 0, 0);
        while let Some(&digit @ b'0'..=b'9') = rest.get(digits).filter(|_| digits < MOST_DIGITS) {
            value = 10 * value + usize::from(digit - b'0');
            digits += 1;
        }
        if digits == 0 || matches!(rest.get(digits), Some(b'0'..=b'9' | b'.' | b'e' | b'E')) {
            return self.unusual_whole_number();
        }
        self.at += digits;
        Ok(value)
    }

    #[cold]
    fn unusual_whole_number(&mut self) -> Result<usize> {
        let start = self.at;
        match self.number() {
            Ok(value) if value >= 0.0 && value.fract() == 0.0 => Ok(value as usize),
            _ => {
                self.at = start;
                Err(self.unexpected("a whole number from 0 on"))
            }
        }
    }

    pub(super) fn number(&mut self) -> Result<f64> {
        self.peek();
        let (value, length) =
            fast_float2::parse_partial(self.rest()).map_err(|_| self.unexpected("a number"))?;
        self.at += length;
        Ok(value)
    }

    /// Passes any value, and returns its text. Only its strings and its brackets are checked.
    pub(super) fn skip(&mut self) -> Result<&'a str> {
        let (first, start) = (self.peek(), self.at);
        match first {
            b'"' => self.skip_string()?,
            b'[' | b'{' => self.skip_brackets()?,
            _ => {
                let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
                match self.rest().iter().take_while(is_part).count() {
                    0 => return Err(self.unexpected("a value")),
                    length => self.at += length,
                }
            }
        }
        Ok(&self.text[start..self.at])
    }

    fn skip_brackets(&mut self) -> Result<()> {
        let mut depth = 0usize;
        loop {
            // Square and curly brackets differ in one bit.
            let is_sign = |&byte: &u8| byte == b'"' || matches!(byte | 0x20, b'{' | b'}');
            let rest = self.rest();
            let Some(distance) = rest.iter().position(is_sign) else {
                self.at = self.text.len();
                return Err(self.unexpected("a closing bracket"));
            };
            self.at += distance;
            match rest[distance] {
                b'"' => self.skip_string()?,
                b'[' | b'{' => (self.at, depth) = (self.at + 1, depth + 1),
                _ => (self.at, depth) = (self.at + 1, depth - 1),
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }
}

/// The number of bytes before the first quote or backslash.
#[inline(always)]
fn plain_length(bytes: &[u8]) -> usize {
    const ONES: u128 = u128::MAX / 255;
    // Nearly all strings are short names, whose end one look at 16 bytes finds.
    if let Some(&start) = bytes.first_chunk() {
        // Bytes equal to `sign` become zero, and the first zero byte gets its top bit set.
        let marks_of = |sign: u8| {
            let differences = u128::from_le_bytes(start) ^ (ONES * u128::from(sign));
            differences.wrapping_sub(ONES) & !differences & (ONES << 7)
        };
        let marks = marks_of(b'"') | marks_of(b'\\');
        if marks != 0 {
            return marks.trailing_zeros() as usize / 8;
        }
    }
    memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len())
}
