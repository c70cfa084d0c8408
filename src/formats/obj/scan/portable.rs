//! The scanner's steps in plain Rust, for any processor.

use super::shape::{LEAD, Line, Sextet, Template, Triple};
use super::words::{HIGH_BITS, at_least};
use super::{Corner, Kernel};

#[derive(Clone, Copy)]
pub(super) struct Portable;

/// The index in the masked digits of eight bytes; 0 if it is absent, and `None` if it says 0.
#[inline(always)]
pub(super) fn index(bytes: &[u8], mask: u64, sign: i8) -> Option<i32> {
    let digits = u64::from_le_bytes(*bytes.first_chunk()?) & mask;
    let pairs = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
    let quads = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    let value = quads.wrapping_mul(10_000).wrapping_add(quads >> 32) as i32;
    (value != 0 || sign == 0).then_some(value * i32::from(sign))
}

impl Kernel for Portable {
    #[inline(always)]
    fn classify(self, bytes: &[u8; 64]) -> [u64; 2] {
        [b'0', b' '].map(|limit| {
            bytes.as_chunks().0.iter().enumerate().fold(0, |bits, (number, &word)| {
                let below = at_least(u64::from_le_bytes(word), limit) ^ HIGH_BITS;
                // The multiplication gathers the high bit of every byte in the top byte.
                bits | below.wrapping_mul(0x0002_0408_1020_4081) >> 56 << (8 * number)
            })
        })
    }

    #[inline(always)]
    fn fits(self, Template { least, range }: &Template, bytes: &[u8; 64]) -> bool {
        (0..64).fold(0, |excess, at| {
            excess | bytes[at].wrapping_sub(least[at]).saturating_sub(range[at])
        }) == 0
    }

    #[inline(never)]
    fn floats(self, line: &Line, triple: &Triple) -> Option<[f32; 4]> {
        let float = |lane: usize| {
            let word = line[LEAD..].get(triple.starts[lane].into()..triple.ends[lane].into())?;
            let size = fast_float2::parse(word).ok().filter(|it: &f32| it.is_finite())?;
            Some(if triple.scales[lane].is_sign_negative() { -size } else { size })
        };
        Some([float(0)?, float(1)?, float(2)?, 0.0])
    }

    #[inline(always)]
    fn indices(self, line: &Line, sextet: &Sextet) -> Option<[Corner; 2]> {
        let mut corners = [[0; 4]; 2];
        for (half, lane) in [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2)] {
            let (end, mask) = (sextet.ends[half][lane], sextet.masks[Sextet::MASKS[half][lane]]);
            corners[half][lane] = index(&line[end.into()..], mask, sextet.signs[half][lane])?;
        }
        Some(corners)
    }
}
