//! Turns Rust's texts, sizes and indices into the values that C is given.

use libc::c_char;
use std::ffi::CString;

/// A NUL inside a name would cut it short in C.
pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{FFFD}")).unwrap_or_default()
}

/// Owns the strings that descriptions point at.
#[derive(Default)]
pub(super) struct Strings(Vec<CString>);

impl Strings {
    pub(super) fn keep(&mut self, text: &str) -> *const c_char {
        if text.is_empty() {
            return c"".as_ptr();
        }
        self.0.push(c_string(text));
        self.0[self.0.len() - 1].as_ptr()
    }
}

pub(super) fn size<T>() -> u32 {
    size_of::<T>() as u32
}

pub(super) fn index_or_none(index: Option<usize>) -> i32 {
    index.map_or(-1, |index| index as i32)
}
