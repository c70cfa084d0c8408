//! The fast path. One pass marks every blank and line end of a block; a second takes tidy `v`,
//! `vt`, `vn` and `f` lines straight from those marks. Any other line goes to `statement`, alone.
//!
//! Offsets are 16 bits wide and the arrays a little longer, so indexing needs no bounds checks.

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2;
mod portable;

use super::block::Block;
use super::parsed::{Corner, NO_COLOR, Parsed};
use super::statement;
use crate::model::Primitive;

/// The offset of a block's text; kernels read up to 16 bytes back from the end of a word.
pub(super) const START: usize = 64;
/// The most text that the scanner takes at once.
pub(super) const BLOCK_BYTES: usize = (1 << 16) - 3 * 64;
pub(super) const WINDOW_BYTES: usize = (1 << 16) + 64;
const MARK_COUNT: usize = (1 << 16) + 64;

type Window = [u8; WINDOW_BYTES];

/// The offsets of all bytes up to 0x20, in order.
pub(super) struct Marks(Box<[u16; MARK_COUNT]>);

impl Default for Marks {
    fn default() -> Self {
        Self(bytemuck::zeroed_box())
    }
}

/// The steps that have a SIMD form. A kernel may decline anything: the line is then parsed slowly.
trait Kernel: Copy {
    /// Bit n is set if byte n is at most 0x20.
    fn blanks(self, bytes: &[u8; 64]) -> u64;

    /// Bit n is set if byte n of a word is a slash. Bits from `length` up are clear.
    fn slashes(self, text: &Window, start: u16, length: u16) -> u32;

    /// The correctly rounded, finite numbers in the words that follow `blanks` and stop at `ends`.
    fn floats<const N: usize>(
        self,
        text: &Window,
        blanks: [u16; N],
        ends: [u16; N],
    ) -> Option<[f32; N]>;

    /// The non-zero whole numbers in the fields that stop at `ends`; 0 for an empty field.
    fn integers<const N: usize>(
        self,
        text: &Window,
        ends: [u16; N],
        lengths: [u16; N],
    ) -> Option<[i32; 4]>;
}

/// Which code parses the tidy lines. All give the same result.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(test), allow(dead_code))]
pub(super) enum Engine {
    Best,
    Portable,
    StatementsOnly,
}

/// `precise` also keeps positions in double precision.
pub(super) fn parse(block: &mut Block, engine: Engine, precise: bool) {
    let out = &mut block.parsed;
    out.clear();
    let window = block.buffer.first_chunk().filter(|_| block.end <= START + BLOCK_BYTES + 1);
    let Some(text) = window.filter(|_| engine != Engine::StatementsOnly) else {
        let mut rest = &block.buffer[START..block.end];
        while let Some(bytes) = statement::parse(rest, precise, out).filter(|&it| it < rest.len()) {
            rest = &rest[bytes..];
        }
        return out.finish();
    };
    let scanner = Scanner { text, end: block.end as u16, marks: &mut block.marks.0, precise, out };
    #[cfg(target_arch = "x86_64")]
    if let Some(kernel) = avx2::Avx2::detect().filter(|_| engine == Engine::Best) {
        return kernel.run(scanner);
    }
    scanner.run(portable::Portable);
}

struct Scanner<'a> {
    text: &'a Window,
    end: u16,
    marks: &'a mut [u16; MARK_COUNT],
    precise: bool,
    out: &'a mut Parsed,
}

/// The start of a line, and the number of the first mark in it.
#[derive(Clone, Copy)]
struct Cursor {
    line: u16,
    mark: u16,
}

impl Scanner<'_> {
    #[inline(always)]
    fn run<K: Kernel>(mut self, kernel: K) {
        self.find_marks(kernel);
        let mut at = Cursor { line: START as u16, mark: 0 };
        // Whether the corners of the face on the line before have slashes.
        let mut open_run = None;
        while at.line < self.end {
            let previous_run = open_run.take();
            let next = match self.bytes(at.line) {
                [b'f', b' ', next, _] => {
                    self.face(kernel, at.mark + u16::from(next == b' ')).map(|face| {
                        let (next, has_slashes, corners) = face;
                        if previous_run != Some(has_slashes) {
                            self.out.begin_run(Primitive::Triangles, has_slashes, corners);
                        }
                        self.out.sizes.push(corners as u32);
                        open_run = Some(has_slashes);
                        next
                    })
                }
                [b'v', b' ', next, _] => self.position(kernel, at.mark + u16::from(next == b' ')),
                [b'v', b'n', b' ', next] => self.normal(kernel, at.mark + u16::from(next == b' ')),
                [b'v', b't', b' ', next] => {
                    self.texcoord(kernel, at.mark + u16::from(next == b' '))
                }
                _ => None,
            };
            if let Some(next) = next {
                self.out.lines += 1;
                at = next;
                continue;
            }
            let rest = &self.text[at.line.into()..self.end.into()];
            let Some(bytes) = statement::parse(rest, self.precise, self.out) else { break };
            at.line += bytes as u16;
            while self.marks[usize::from(at.mark)] < at.line {
                at.mark += 1;
            }
        }
        self.out.finish();
    }

    #[inline(always)]
    fn find_marks<K: Kernel>(&mut self, kernel: K) {
        let mut count = 0u16;
        let text = &self.text[START..usize::from(self.end).next_multiple_of(64)];
        for (bytes, base) in text.as_chunks().0.iter().zip((START as u16..).step_by(64)) {
            let mut blanks = kernel.blanks(bytes);
            let next = count.wrapping_add(blanks.count_ones() as u16);
            // Writing a fixed number of marks, and counting the real ones, avoids a mispredicted
            // branch for each 64 bytes.
            let mut write = |slots: &mut [u16]| {
                for slot in slots {
                    *slot = base + blanks.trailing_zeros() as u16;
                    blanks &= blanks.wrapping_sub(1);
                }
                blanks != 0
            };
            let slots = &mut self.marks[count.into()..][..64];
            if write(&mut slots[..8]) && write(&mut slots[8..12]) && write(&mut slots[12..20]) {
                write(&mut slots[20..]);
            }
            count = next;
        }
        self.marks[usize::from(count)] = u16::MAX;
    }

    #[inline(always)]
    fn bytes(&self, at: u16) -> [u8; 4] {
        load(self.text, at)
    }

    #[inline(always)]
    fn is_space(&self, at: u16) -> bool {
        self.text[usize::from(at)] == b' '
    }

    /// The blanks in front of the `N` words after mark `mark`, and the ends of those words, if
    /// single spaces part them. The block ends with a line end, so stale marks never pass.
    #[inline(always)]
    fn words<const N: usize>(&self, mark: u16) -> Option<([u16; N], [u16; N])> {
        let marks = &self.marks[mark.into()..];
        let (blanks, ends) = (*marks.first_chunk::<N>()?, *marks[1..].first_chunk::<N>()?);
        blanks[1..].iter().all(|&at| self.is_space(at)).then_some((blanks, ends))
    }

    /// The next line, if this one ends at mark `mark` or one space later.
    #[inline(always)]
    fn line_end(&self, mark: u16) -> Option<Cursor> {
        let at = self.marks[usize::from(mark)];
        let blanks = match self.bytes(at) {
            [b'\n', ..] => 1,
            [b'\r', b'\n', ..] | [b' ', b'\n', ..] => 2,
            [b' ', b'\r', b'\n', _] => 3,
            [b'\r', ..] => 1,
            _ => return None,
        };
        Some(Cursor { line: at + blanks, mark: mark + blanks })
    }

    #[inline(always)]
    fn floats<K: Kernel, const N: usize>(&self, kernel: K, mark: u16) -> Option<[f32; N]> {
        let (blanks, ends) = self.words(mark)?;
        kernel.floats(self.text, blanks, ends)
    }

    /// The numbers after mark `mark`, which has yet to prove a space, if they end the line.
    #[inline(always)]
    fn last_floats<K: Kernel, const N: usize>(
        &self,
        kernel: K,
        mark: u16,
    ) -> Option<([f32; N], Cursor)> {
        if !self.is_space(self.marks[usize::from(mark)]) {
            return None;
        }
        Some((self.floats(kernel, mark)?, self.line_end(mark + N as u16)?))
    }

    #[inline(always)]
    fn position<K: Kernel>(&mut self, kernel: K, mark: u16) -> Option<Cursor> {
        if self.precise {
            return None;
        }
        let position = self.floats(kernel, mark)?;
        if let Some(next) = self.line_end(mark + 3) {
            self.out.positions.push(position);
            return Some(next);
        }
        let ([red, green, blue], next) = self.last_floats(kernel, mark + 3)?;
        self.out.positions.push(position);
        self.out.color([red, green, blue, NO_COLOR[3]]);
        Some(next)
    }

    #[inline(always)]
    fn texcoord<K: Kernel>(&mut self, kernel: K, mark: u16) -> Option<Cursor> {
        let texcoord = self.floats(kernel, mark)?;
        let next = match self.line_end(mark + 2) {
            Some(next) => next,
            None => self.last_floats::<K, 1>(kernel, mark + 2)?.1,
        };
        self.out.texcoords.push(texcoord);
        Some(next)
    }

    #[inline(always)]
    fn normal<K: Kernel>(&mut self, kernel: K, mark: u16) -> Option<Cursor> {
        let normal: [f32; 3] = self.floats(kernel, mark)?;
        let next = self.line_end(mark + 3)?;
        if (normal[0].to_bits() | normal[1].to_bits() | normal[2].to_bits()) << 1 == 0 {
            return None;
        }
        self.out.normals.push(normal);
        Some(next)
    }

    /// Pushes the corners, and returns the next line, whether they have slashes, and their number.
    #[inline(always)]
    fn face<K: Kernel>(&mut self, kernel: K, mark: u16) -> Option<(Cursor, bool, usize)> {
        let (blanks, ends) = self.words::<3>(mark)?;
        let length = |word: usize| ends[word].wrapping_sub(blanks[word]).wrapping_sub(1);
        let has_slashes = kernel.slashes(self.text, blanks[0].wrapping_add(1), length(0)) != 0;
        let before = if has_slashes { self.out.corners.len() } else { self.out.plain.len() };
        if has_slashes {
            let a = self.corner(kernel, blanks[0], ends[0])?;
            let b = self.corner(kernel, blanks[1], ends[1])?;
            let c = self.corner(kernel, blanks[2], ends[2])?;
            self.out.corners.extend_from_slice(&[a, b, c]);
        } else {
            let lengths = [length(0), length(1), length(2)];
            let [a, b, c, _] = kernel.integers(self.text, ends, lengths)?;
            if lengths[0] == 0 || lengths[1] == 0 || lengths[2] == 0 {
                return None;
            }
            self.out.plain.extend_from_slice(&[a, b, c]);
        }
        let mut mark = mark + 3;
        if let Some(next) = self.line_end(mark) {
            return Some((next, has_slashes, 3));
        }
        let mut corners = 3;
        while self.more(kernel, mark, has_slashes).is_some() {
            (mark, corners) = (mark + 1, corners + 1);
            if let Some(next) = self.line_end(mark) {
                return Some((next, has_slashes, corners));
            }
        }
        if has_slashes {
            self.out.corners.truncate(before)
        } else {
            self.out.plain.truncate(before)
        }
        None
    }

    /// Pushes the corner after mark `mark`.
    #[inline(always)]
    fn more<K: Kernel>(&mut self, kernel: K, mark: u16, has_slashes: bool) -> Option<()> {
        let ([blank], [end]) = self.words(mark).filter(|([blank], _)| self.is_space(*blank))?;
        if has_slashes {
            let corner = self.corner(kernel, blank, end)?;
            self.out.corners.push(corner);
        } else {
            let length = Some(end.wrapping_sub(blank).wrapping_sub(1)).filter(|&it| it > 0)?;
            self.out.plain.push(kernel.integers(self.text, [end], [length])?[0]);
        }
        Some(())
    }

    #[inline(always)]
    fn corner<K: Kernel>(&self, kernel: K, blank: u16, end: u16) -> Option<Corner> {
        let start = blank.wrapping_add(1);
        let length = end.wrapping_sub(start);
        if length >= 32 {
            return None;
        }
        // With the word's end as two more slashes, every form of corner has three fields.
        let slashes = u64::from(kernel.slashes(self.text, start, length)) | 3 << length;
        let first = slashes.trailing_zeros() as u16;
        let second = (slashes & (slashes - 1)).trailing_zeros() as u16;
        if first == 0 {
            return None;
        }
        let lengths = [first, second - first - 1, length.saturating_sub(second + 1)];
        let ends = [start.wrapping_add(first), start.wrapping_add(second), end];
        if lengths[1] == 0 {
            // Two fields fit one register.
            let [position, normal, ..] =
                kernel.integers(self.text, [ends[0], end], [first, lengths[2]])?;
            return Some([position, 0, normal, 0]);
        }
        kernel.integers(self.text, ends, lengths)
    }
}

#[inline(always)]
fn load<const N: usize>(text: &Window, at: u16) -> [u8; N] {
    text[at.into()..].first_chunk().copied().unwrap_or([0; N])
}
