//! Turns Rust's texts, sizes and indices into the values that C is given.

use crate::model::Extras;
use libc::c_char;
use std::collections::HashMap;
use std::ffi::CString;

/// A NUL inside a name would cut it short in C.
pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{FFFD}")).unwrap_or_default()
}

/// Owns the strings that descriptions point at.
#[derive(Default)]
pub(super) struct Strings {
    all: Vec<CString>,
    /// By the address of their text, which many copies of a mesh may share.
    extras: HashMap<*const u8, *const c_char>,
}

impl Strings {
    pub(super) fn keep(&mut self, text: &str) -> *const c_char {
        if text.is_empty() {
            return c"".as_ptr();
        }
        self.all.push(c_string(text));
        self.all[self.all.len() - 1].as_ptr()
    }

    pub(super) fn keep_extras(&mut self, extras: Option<&Extras>) -> *const c_char {
        let Some(text) = extras.map(Extras::as_str) else { return c"".as_ptr() };
        let kept = self.extras.get(&text.as_ptr()).copied().unwrap_or_else(|| self.keep(text));
        self.extras.insert(text.as_ptr(), kept);
        kept
    }
}

pub(super) fn size<T>() -> u32 {
    size_of::<T>() as u32
}

pub(super) fn index_or_none(index: Option<usize>) -> i32 {
    index.map_or(-1, |index| index as i32)
}
