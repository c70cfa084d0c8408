//! The text rules that OBJ and MTL share: lines, keywords, comments and names.

use crate::base::text::UTF8_MARK;
use std::borrow::Cow;

pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | 0x0B | 0x0C)
}

pub(super) fn trim(text: &[u8]) -> &[u8] {
    trim_end(&text[text.iter().take_while(|&&byte| is_blank(byte)).count()..])
}

pub(super) fn trim_end(text: &[u8]) -> &[u8] {
    &text[..text.len() - text.iter().rev().take_while(|&&byte| is_blank(byte)).count()]
}

/// Takes off what DOS editors and ZBrush leave at the end of a file.
pub(super) fn trim_file_end(text: &[u8]) -> &[u8] {
    let padding = text.iter().rev().take_while(|&&byte| matches!(byte, 0 | 9..=13 | 0x1A | b' '));
    &text[..text.len() - padding.count()]
}

pub(super) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    text.split(|&byte| is_blank(byte)).filter(|word| !word.is_empty())
}

/// Splits trimmed text after its first word.
pub(super) fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    let (word, rest) = text.split_at(text.iter().take_while(|&&byte| !is_blank(byte)).count());
    (word, trim(rest))
}

pub(super) fn unquote(path: &[u8]) -> &[u8] {
    match path {
        [b'"', inner @ .., b'"'] if !inner.contains(&b'"') => inner,
        _ => path,
    }
}

/// A keyword in lower case. None is longer than this, so longer words stay unknown.
pub(super) struct Keyword([u8; 16], usize);

impl Keyword {
    pub(super) fn new(word: &[u8]) -> Self {
        let mut keyword = Self([0; 16], word.len().min(16));
        keyword.0.iter_mut().zip(word).for_each(|(to, from)| *to = from.to_ascii_lowercase());
        keyword
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.0[..self.1]
    }

    /// Whether a name or a path follows, in which `#` is an ordinary letter.
    fn takes_text(&self) -> bool {
        let known: [&[u8]; 10] = [
            b"o", b"g", b"usemtl", b"mtllib", b"newmtl", b"bump", b"norm", b"disp", b"decal",
            b"refl",
        ];
        self.bytes().starts_with(b"map_") || known.contains(&self.bytes())
    }
}

/// One statement, with continued lines joined and any comment after it removed. A line that is
/// all comment stays whole.
pub(super) struct Line<'a> {
    pub(super) text: Cow<'a, [u8]>,
    /// What it takes up in the file, line ends included.
    pub(super) bytes: usize,
    pub(super) physical_lines: u32,
}

impl<'a> Line<'a> {
    pub(super) fn first_of(text: &'a [u8]) -> Self {
        let (first, bytes) = physical_line(text);
        let first = trim(first.strip_prefix(UTF8_MARK).unwrap_or(first));
        let mut line = Self { text: Cow::Borrowed(first), bytes, physical_lines: 1 };
        if first.starts_with(b"#") || memchr::memchr2(b'#', b'\\', first).is_none() {
            return line;
        }
        let in_text = Keyword::new(split_word(first).0).takes_text();
        let (mut joined, mut part) = (Vec::new(), first);
        loop {
            let comment = comment_start(part, in_text);
            match part.strip_suffix(b"\\").filter(|_| comment.is_none()) {
                Some(start) => joined.extend([trim_end(start), b" "].concat()),
                None => break joined.extend(&part[..comment.unwrap_or(part.len())]),
            }
            if line.bytes == text.len() {
                break;
            }
            let (next, bytes) = physical_line(&text[line.bytes..]);
            part = trim(next);
            line.bytes += bytes;
            line.physical_lines = line.physical_lines.saturating_add(1);
        }
        Self { text: Cow::Owned(trim(&joined).to_vec()), ..line }
    }
}

fn physical_line(text: &[u8]) -> (&[u8], usize) {
    match memchr::memchr2(b'\n', b'\r', text) {
        // Some exporters write the NUL that ends a name.
        Some(end) => (
            text[..end].strip_suffix(b"\0").unwrap_or(&text[..end]),
            end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 },
        ),
        None => (text, text.len()),
    }
}

fn comment_start(part: &[u8], in_text: bool) -> Option<usize> {
    memchr::memchr_iter(b'#', part).find(|&at| {
        let blank_before = at == 0 || is_blank(part[at - 1]);
        blank_before && (!in_text || part.get(at + 1).is_some_and(|&next| is_blank(next)))
    })
}
