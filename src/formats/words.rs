//! Reads the words and numbers of a text format, and knows their lines.

use super::job::Job;
use super::number::{self, Commas};
use crate::base::error::{Error, Place, Result};
use crate::base::text;
use crate::base::warning::WarningKind;
use fast_float2::FastFloat;
use std::cell::Cell;

/// A place in a text. Comments are passed over: from `#` or `//` to the line's end, and `/* ... */`.
pub(super) struct Words<'a> {
    text: &'a [u8],
    at: usize,
    /// An offset and its line. Lines are counted only for messages, and go on from the last one.
    counted: Cell<(usize, u64)>,
    commas: Commas,
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// A bracket is a word of its own, with or without blanks around it.
fn is_bracket(byte: u8) -> bool {
    matches!(byte, b'(' | b')' | b'{' | b'}')
}

fn ends_word(byte: u8) -> bool {
    byte <= b' ' || byte == b'/' || is_bracket(byte)
}

impl<'a> Words<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        let at = if text.starts_with(text::UTF8_MARK) { text::UTF8_MARK.len() } else { 0 };
        Self { text, at, counted: Cell::new((0, 1)), commas: Commas::default() }
    }

    pub(super) fn offset(&self) -> usize {
        self.at
    }

    /// All that has not been read.
    pub(super) fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// Passes over blanks and comments within the line, and tells whether nothing else is left of it.
    #[inline]
    pub(super) fn is_at_line_end(&mut self) -> bool {
        loop {
            match self.rest() {
                [] | [b'\n' | b'\r', ..] => return true,
                [..=b' ', ..] => self.at += 1,
                [b'#', ..] | [b'/', b'/' | b'*', ..] => self.skip_comment(),
                _ => return false,
            }
        }
    }

    /// Kept out of line, so that the check before each word stays small enough to be inlined.
    #[cold]
    #[inline(never)]
    fn skip_comment(&mut self) {
        if let Some(inside) = self.rest().strip_prefix(b"/*") {
            let length = memchr::memmem::find(inside, b"*/");
            self.at += 2 + length.map_or(inside.len(), |length| length + 2);
        } else {
            self.rest_of_line();
        }
    }

    /// Goes on to the next word, and tells whether the text has ended instead.
    #[inline]
    pub(super) fn is_at_end(&mut self) -> bool {
        while self.is_at_line_end() {
            if self.at == self.text.len() {
                return true;
            }
            self.at += 1;
        }
        false
    }

    /// Takes what is left of the line, comments included, without the blanks around it.
    pub(super) fn rest_of_line(&mut self) -> &'a [u8] {
        let rest = self.rest();
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        self.at += length;
        rest[..length].trim_ascii()
    }

    /// The next word, which is empty at the end of the text.
    pub(super) fn peek(&mut self) -> &'a [u8] {
        if self.is_at_end() {
            return &[];
        }
        let rest = self.rest();
        if is_bracket(rest[0]) {
            return &rest[..1];
        }
        let further = rest[1..].iter().take_while(|&&byte| !ends_word(byte)).count();
        &rest[..1 + further]
    }

    pub(super) fn word(&mut self) -> &'a [u8] {
        let word = self.peek();
        self.at += word.len();
        word
    }

    /// Takes the next word if it is this one, in any case of letters.
    #[inline]
    pub(super) fn take(&mut self, keyword: &str) -> bool {
        self.is_at_end();
        let Some((start, after)) = self.rest().split_at_checked(keyword.len()) else {
            return false;
        };
        let is_found = (start == keyword.as_bytes()
            || start.eq_ignore_ascii_case(keyword.as_bytes()))
            && (is_bracket(start[0]) || after.first().is_none_or(|&byte| ends_word(byte)));
        if is_found {
            self.at += keyword.len();
        }
        is_found
    }

    #[inline]
    pub(super) fn expect(&mut self, keyword: &str) -> Result<()> {
        if self.take(keyword) { Ok(()) } else { Err(self.unexpected(&format!("\"{keyword}\""))) }
    }

    /// A name in quotes, or a word.
    pub(super) fn name(&mut self) -> Result<&'a [u8]> {
        if self.is_at_end() {
            return Err(self.unexpected("a name"));
        }
        let Some(inside) = self.rest().strip_prefix(b"\"") else { return Ok(self.word()) };
        match inside.iter().position(|&byte| byte == b'"' || is_line_end(byte)) {
            Some(length) if inside[length] == b'"' => {
                self.at += length + 2;
                Ok(&inside[..length])
            }
            _ => Err(self.fault("a name has no closing quote")),
        }
    }

    /// A correctly rounded number, which may be infinite or NaN.
    #[inline]
    pub(super) fn float<T: FastFloat>(&mut self) -> Result<T> {
        self.is_at_end();
        let rest = self.rest();
        match fast_float2::parse_partial(rest) {
            Ok((value, length))
                if rest.get(length).is_none_or(|&byte| ends_word(byte) && byte != b'(') =>
            {
                self.at += length;
                Ok(value)
            }
            _ => self.odd_float(),
        }
    }

    /// Takes the word at this very place if it has only digits, and at most nine of them. That is far
    /// cheaper than reading a float.
    #[inline]
    pub(super) fn take_digits(&mut self) -> Option<u32> {
        let mut value = 0;
        for (length, &byte) in self.rest().iter().enumerate() {
            if byte.is_ascii_digit() && length < 9 {
                value = 10 * value + u32::from(byte - b'0');
            } else if byte <= b' ' && length > 0 {
                self.at += length;
                return Some(value);
            } else {
                break;
            }
        }
        None
    }

    #[cold]
    fn odd_float<T: FastFloat>(&mut self) -> Result<T> {
        let mut word = self.peek();
        // Some C libraries write "nan(ind)".
        if word.to_ascii_lowercase().ends_with(b"nan") {
            word = self.rest().split(u8::is_ascii_whitespace).next().unwrap_or(word);
        }
        let Some(digits) = self.commas.strip(word) else { return Err(self.unexpected("a number")) };
        let value = self.commas.float(digits).map_err(|cause| self.fault(cause))?;
        self.at += word.len();
        Ok(value)
    }

    pub(super) fn finite(&mut self) -> Result<f32> {
        let (start, value) = (self.at, self.float::<f32>()?);
        if value.is_finite() {
            return Ok(value);
        }
        self.at = start;
        Err(self.unexpected("a finite number"))
    }

    pub(super) fn integer(&mut self) -> Result<i64> {
        let word = self.peek();
        let value = number::integer(word).ok_or_else(|| self.unexpected("a whole number"))?;
        self.at += word.len();
        Ok(value)
    }

    /// A whole number that is not negative, and fits 32 bits.
    pub(super) fn count(&mut self) -> Result<usize> {
        let value = self.integer()?;
        let count = u32::try_from(value)
            .map_err(|_| self.fault(format!("expected a count or an index, found {value}")))?;
        Ok(count as usize)
    }

    fn line_of(&self, offset: usize) -> u64 {
        let (from, line) = Some(self.counted.get())
            .filter(|&(counted_to, _)| counted_to <= offset)
            .unwrap_or((0, 1));
        let ends = memchr::memchr2_iter(b'\n', b'\r', &self.text[from..offset]);
        let line =
            line + ends.filter(|end| !self.text[from + end..].starts_with(b"\r\n")).count() as u64;
        self.counted.set((offset, line));
        line
    }

    pub(super) fn place(&self) -> Place {
        Place::Line(self.line_of(self.at))
    }

    #[cold]
    pub(super) fn fault(&self, cause: impl Into<String>) -> Error {
        self.fault_at(self.at, cause)
    }

    #[cold]
    pub(super) fn fault_at(&self, offset: usize, cause: impl Into<String>) -> Error {
        Error::malformed(cause).at(Place::Line(self.line_of(offset)))
    }

    /// The error for a next word that is not what the format asks for.
    #[cold]
    pub(super) fn unexpected(&mut self, wanted: &str) -> Error {
        match self.peek() {
            [] => self.fault(format!("expected {wanted}, but the file ends")),
            word => self.fault(number::expected(wanted, word)),
        }
    }

    pub(super) fn warn_of_commas(&self, job: &mut Job) {
        for cause in self.commas.warnings() {
            job.warn(WarningKind::Repaired, Place::Whole, cause);
        }
    }
}
