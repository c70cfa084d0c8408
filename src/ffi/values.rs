//! Turns Rust's texts, sizes and indices into the values that C is given.

use crate::model::Extras;
use libc::c_char;
use std::collections::HashMap;
use std::ffi::CString;

const BLOCK_BYTES: usize = 1000;

/// A NUL inside a name would cut it short in C.
fn without_nul(text: &str) -> String {
    text.replace('\0', "\u{FFFD}")
}

pub(super) fn c_string(text: &str) -> CString {
    CString::new(without_nul(text)).unwrap_or_default()
}

/// Owns the strings that descriptions point at.
#[derive(Default)]
pub(super) struct Strings {
    /// Texts end to end, each with its NUL. A block never grows past its capacity, so they stay put.
    blocks: Vec<Vec<u8>>,
    /// The extras that have been kept, by the address of their text. Many copies of a mesh may
    /// share one text.
    extras: HashMap<*const u8, *const c_char>,
}

impl Strings {
    /// Returns a C string with the text, which lasts as long as `self`.
    pub(super) fn keep(&mut self, text: &str) -> *const c_char {
        if text.is_empty() {
            return c"".as_ptr();
        }
        if text.contains('\0') {
            return self.keep(&without_nul(text));
        }
        if self.blocks.last().is_none_or(|block| block.capacity() - block.len() <= text.len()) {
            self.blocks.push(Vec::with_capacity(BLOCK_BYTES.max(text.len() + 1)));
        }
        let last = self.blocks.len() - 1;
        let (start, block) = (self.blocks[last].len(), &mut self.blocks[last]);
        block.extend_from_slice(text.as_bytes());
        block.push(0);
        block.as_ptr().wrapping_add(start).cast()
    }

    pub(super) fn keep_extras(&mut self, extras: Option<&Extras>) -> *const c_char {
        let Some(text) = extras.map(Extras::as_str) else { return c"".as_ptr() };
        let kept = self.extras.get(&text.as_ptr()).copied().unwrap_or_else(|| self.keep(text));
        self.extras.insert(text.as_ptr(), kept);
        kept
    }
}

/// The `structSize` of a description.
pub(super) fn size<T>() -> u32 {
    size_of::<T>() as u32
}

pub(super) fn index_or_none(index: Option<usize>) -> i32 {
    index.map_or(-1, |index| index as i32)
}
