//! Tests on the eight bytes of a word, side by side.

pub(super) const ONES: u64 = 0x0101_0101_0101_0101;
pub(super) const HIGH_BITS: u64 = 0x80 * ONES;

/// The high bit of each byte that is at least `limit`.
#[inline(always)]
pub(super) fn at_least(word: u64, limit: u8) -> u64 {
    (((word & !HIGH_BITS) + u64::from(0x80 - limit) * ONES) | word) & HIGH_BITS
}

/// The high bit of each byte that is no digit.
#[inline(always)]
pub(super) fn non_digits(bytes: [u8; 8]) -> u64 {
    at_least(u64::from_le_bytes(bytes) ^ (0x30 * ONES), 10)
}
