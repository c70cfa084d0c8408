//! The scanner's steps in plain Rust, for any processor.

use super::{Kernel, Window, load};

#[derive(Clone, Copy)]
pub(super) struct Portable;

const ONES: u64 = 0x0101_0101_0101_0101;
const HIGH_BITS: u64 = 0x80 * ONES;

/// A bit for each byte of `bytes` that is at most `limit` once `flip` is toggled in it.
#[inline(always)]
fn at_most(bytes: &[u8], flip: u8, limit: u8) -> u64 {
    bytes.as_chunks().0.iter().enumerate().fold(0, |bits, (number, &word)| {
        let word = u64::from_le_bytes(word) ^ (u64::from(flip) * ONES);
        let above = ((word & !HIGH_BITS) + u64::from(0x7F - limit) * ONES) | word;
        // The multiplication gathers the high bit of every byte in the top byte.
        bits | (!above & HIGH_BITS).wrapping_mul(0x0002_0408_1020_4081) >> 56 << (8 * number)
    })
}

impl Kernel for Portable {
    #[inline(always)]
    fn blanks(self, bytes: &[u8; 64]) -> u64 {
        at_most(bytes, 0, b' ')
    }

    #[inline(always)]
    fn slashes(self, text: &Window, start: u16, length: u16) -> u32 {
        (at_most(&load::<32>(text, start), b'/', 0) & ((1 << length.min(32)) - 1)) as u32
    }

    #[inline(never)]
    fn floats<const N: usize>(
        self,
        text: &Window,
        blanks: [u16; N],
        ends: [u16; N],
    ) -> Option<[f32; N]> {
        let mut values = [0.0; N];
        for (word, value) in values.iter_mut().enumerate() {
            let word = text.get(usize::from(blanks[word]) + 1..ends[word].into())?;
            *value = fast_float2::parse(word).ok().filter(|value: &f32| value.is_finite())?;
        }
        Some(values)
    }

    #[inline(always)]
    fn integers<const N: usize>(
        self,
        text: &Window,
        ends: [u16; N],
        lengths: [u16; N],
    ) -> Option<[i32; 4]> {
        let mut values = [0; 4];
        for field in (0..N).filter(|&field| lengths[field] != 0) {
            let negative = text[usize::from(ends[field].wrapping_sub(lengths[field]))] == b'-';
            let count = lengths[field] - u16::from(negative);
            if !(1..=8).contains(&count) {
                return None;
            }
            let word = u64::from_le_bytes(load(text, ends[field].wrapping_sub(8)));
            let digits = (word ^ (0x30 * ONES)) & u64::MAX << (64 - 8 * count);
            if (digits.wrapping_add(0x76 * ONES) | digits) & HIGH_BITS != 0 || digits == 0 {
                return None;
            }
            let pairs = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
            let quads = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
            let value = (quads.wrapping_mul(10_000) + (quads >> 32)) as i32;
            values[field] = if negative { -value } else { value };
        }
        Some(values)
    }
}
