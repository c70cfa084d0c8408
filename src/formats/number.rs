//! Numbers in every spelling that text formats use.

use crate::base::error::quoted;
use crate::base::text;
use fast_float2::FastFloat;

/// The comma habits met while reading numbers, each worth a warning.
#[derive(Clone, Copy, Default)]
pub(super) struct Commas {
    separator: bool,
    decimal: bool,
}

impl Commas {
    /// Takes a separating comma off a word; `None` if nothing else is left.
    pub(super) fn strip<'a>(&mut self, word: &'a [u8]) -> Option<&'a [u8]> {
        let stripped = word.strip_suffix(b",");
        self.separator |= stripped.is_some();
        Some(stripped.unwrap_or(word)).filter(|word| !word.is_empty())
    }

    pub(super) fn warnings(self) -> impl Iterator<Item = &'static str> {
        let separator = self.separator.then_some("commas after numbers are read as separators");
        separator
            .into_iter()
            .chain(self.decimal.then_some("commas in numbers are read as decimal marks"))
    }

    /// A correctly rounded number, which may be infinite or NaN, or why the word is none.
    pub(super) fn float<T: FastFloat>(&mut self, word: &[u8]) -> Result<T, String> {
        if let Ok(value) = fast_float2::parse(word) {
            return Ok(value);
        }
        let respelt = match word.iter().position(|&byte| byte == b',') {
            _ if is_non_finite(word) => b"nan".to_vec(),
            Some(at) if is_decimal_comma(word, at) => {
                self.decimal = true;
                [&word[..at], b".", &word[at + 1..]].concat()
            }
            Some(_) => {
                let found = quoted(&text::decode(word));
                return Err(format!("the commas in {found} may be decimal marks or separators"));
            }
            None => Vec::new(),
        };
        fast_float2::parse(respelt).map_err(|_| expected("a number", word))
    }
}

pub(super) fn expected(what: &str, word: &[u8]) -> String {
    format!("expected {what}, found {}", quoted(&text::decode(word)))
}

/// A whole number with an optional sign; one beyond 64 bits saturates.
pub(super) fn integer(word: &[u8]) -> Option<i64> {
    let digits = word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(word);
    let mut value = 0i64;
    for digit in digits {
        value = value.saturating_mul(10).saturating_add(char::from(*digit).to_digit(10)?.into());
    }
    (!digits.is_empty()).then_some(if word[..].starts_with(b"-") { -value } else { value })
}

fn is_decimal_comma(word: &[u8], at: usize) -> bool {
    let digit = |at: Option<usize>| at.and_then(|at| word.get(at)).is_some_and(u8::is_ascii_digit);
    let marks = word.iter().filter(|byte| matches!(byte, b',' | b'.')).count();
    marks == 1 && digit(at.checked_sub(1)) && digit(Some(at + 1))
}

/// The spellings of C libraries: `nan(ind)`, `inf00`, `-1.#IND00`, `1.#J` and their like.
fn is_non_finite(word: &[u8]) -> bool {
    let word = word.to_ascii_lowercase();
    match word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(&word) {
        [b'1', b'.' | b',', b'#', b'i' | b'j' | b'q' | b'r' | b's', ..] => true,
        [b'n', b'a', b'n', b'(', rest @ ..] => {
            rest.iter().rev().find(|byte| !byte.is_ascii_digit()) == Some(&b')')
        }
        [b'n', b'a', b'n', rest @ ..] | [b'i', b'n', b'f', rest @ ..] => {
            rest.iter().all(u8::is_ascii_digit)
        }
        _ => false,
    }
}
