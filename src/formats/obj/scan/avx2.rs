//! The scanner's steps with AVX2. All numbers of a line are converted side by side.

use super::portable::Portable;
use super::{Kernel, Scanner, Window, load};
use bytemuck::cast;
use std::arch::x86_64::*;

/// Proof that the processor has the instructions.
#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }

    pub(super) fn run(self, scanner: Scanner) {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn compiled_for_avx2(kernel: Avx2, scanner: Scanner) {
            scanner.run(kernel);
        }
        // SAFETY: `detect` found these features.
        unsafe { compiled_for_avx2(self, scanner) }
    }

    /// The digits of a word as bytes 0 to 9, right-aligned, and the signed power of ten that
    /// scales them. Anything else in the word shows as a byte above 9.
    #[inline(always)]
    fn digits(self, text: &Window, blank: u16, end: u16) -> Option<(__m128i, f64)> {
        let negative = text[usize::from(blank) + 1] == b'-';
        let (end, exponent) = split_exponent(text, end);
        let length = usize::from(end.wrapping_sub(blank).wrapping_sub(1 + u16::from(negative)));
        let shuffles = SHUFFLES.get(length.wrapping_sub(1))?;
        let word = cast(load::<16>(text, end.wrapping_sub(16)));
        // SAFETY: `self` proves AVX2, and these instructions touch no memory.
        unsafe {
            let dots = _mm_movemask_epi8(_mm_cmpeq_epi8(word, _mm_set1_epi8(b'.' as i8)));
            let decimals = ((dots as u32) << 16 | 0x8000).leading_zeros() as usize;
            let power = exponent - if decimals < length { decimals as i32 } else { 0 };
            let scale = POWERS[usize::from(negative)].get((power - LEAST_POWER) as usize)?;
            let digits = _mm_sub_epi8(word, _mm_set1_epi8(b'0' as i8));
            Some((_mm_shuffle_epi8(digits, cast(shuffles[decimals])), *scale))
        }
    }

    /// Multiplies each word's digits by its power of ten in double precision. That is off by a
    /// few units of the 53rd bit, so it settles the float unless a rounding boundary is that near.
    #[inline(always)]
    fn short_floats<const N: usize>(
        self,
        text: &Window,
        blanks: [u16; N],
        ends: [u16; N],
    ) -> Option<[f32; N]> {
        const MARGIN: f64 = 8.0 * f64::EPSILON;
        let a = self.digits(text, blanks[0], ends[0])?;
        let b = if N > 1 { self.digits(text, blanks[1 % N], ends[1 % N])? } else { a };
        let c = if N > 2 { self.digits(text, blanks[2 % N], ends[2 % N])? } else { b };
        // SAFETY: `self` proves AVX2, and these instructions touch no memory.
        unsafe {
            let greatest = _mm_max_epu8(_mm_max_epu8(a.0, b.0), c.0);
            let not_digits = _mm_movemask_epi8(_mm_adds_epu8(greatest, _mm_set1_epi8(0x76)));
            let (tens, hundreds) = (_mm_set1_epi16(0x010A), _mm_set1_epi32(0x0001_0064));
            let fours_a = _mm_madd_epi16(_mm_maddubs_epi16(a.0, tens), hundreds);
            let fours_b = _mm_madd_epi16(_mm_maddubs_epi16(b.0, tens), hundreds);
            let fours_c = _mm_madd_epi16(_mm_maddubs_epi16(c.0, tens), hundreds);
            let myriads = _mm_set1_epi32(0x0001_2710);
            let ab = _mm_castsi128_ps(_mm_madd_epi16(_mm_packus_epi32(fours_a, fours_b), myriads));
            let cc = _mm_castsi128_ps(_mm_madd_epi16(_mm_packus_epi32(fours_c, fours_c), myriads));
            let high = _mm256_cvtepi32_pd(_mm_castps_si128(_mm_shuffle_ps::<0x88>(ab, cc)));
            let low = _mm256_cvtepi32_pd(_mm_castps_si128(_mm_shuffle_ps::<0xDD>(ab, cc)));
            let whole = _mm256_add_pd(_mm256_mul_pd(high, _mm256_set1_pd(1e8)), low);
            let value = _mm256_mul_pd(whole, _mm256_setr_pd(a.1, b.1, c.1, c.1));
            let below = _mm256_cvtpd_ps(_mm256_mul_pd(value, _mm256_set1_pd(1.0 - MARGIN)));
            let above = _mm256_cvtpd_ps(_mm256_mul_pd(value, _mm256_set1_pd(1.0 + MARGIN)));
            if not_digits | _mm_movemask_ps(_mm_cmpneq_ps(below, above)) != 0 {
                return None;
            }
            cast::<_, [f32; 4]>(below).first_chunk().copied()
        }
    }

    /// For two right-aligned fields: their groups of four digits, their minus signs, and bytes
    /// whose high bit marks a fault.
    #[inline(always)]
    fn two_integers(self, words: __m128i, masks: __m128i) -> [__m128i; 3] {
        // SAFETY: `self` proves AVX2, and these instructions touch no memory.
        unsafe {
            let first_bytes = _mm_andnot_si128(_mm_slli_epi64::<8>(masks), masks);
            let minus =
                _mm_and_si128(_mm_cmpeq_epi8(words, _mm_set1_epi8(b'-' as i8)), first_bytes);
            let digits = _mm_sub_epi8(words, _mm_set1_epi8(b'0' as i8));
            let digits = _mm_and_si128(digits, _mm_xor_si128(masks, minus));
            let not_digits = _mm_adds_epu8(digits, _mm_set1_epi8(0x76));
            let only_zeros = _mm_and_si128(_mm_cmpeq_epi64(digits, _mm_setzero_si128()), masks);
            let twos = _mm_maddubs_epi16(digits, _mm_set1_epi16(0x010A));
            [
                _mm_madd_epi16(twos, _mm_set1_epi32(0x0001_0064)),
                minus,
                _mm_or_si128(not_digits, only_zeros),
            ]
        }
    }
}

impl Kernel for Avx2 {
    #[inline(always)]
    fn blanks(self, bytes: &[u8; 64]) -> u64 {
        let [low, high]: [__m256i; 2] = cast(*bytes);
        // SAFETY: `self` proves AVX2, and these instructions touch no memory.
        unsafe {
            let space = _mm256_set1_epi8(b' ' as i8);
            let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_min_epu8(low, space), low));
            let high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_min_epu8(high, space), high));
            u64::from(low as u32) | u64::from(high as u32) << 32
        }
    }

    #[inline(always)]
    fn slashes(self, text: &Window, start: u16, length: u16) -> u32 {
        let word = cast(load::<32>(text, start));
        // SAFETY: `self` proves AVX2 and BMI2, and these instructions touch no memory.
        unsafe {
            let slashes = _mm256_cmpeq_epi8(word, _mm256_set1_epi8(b'/' as i8));
            _bzhi_u32(_mm256_movemask_epi8(slashes) as u32, length.into())
        }
    }

    #[inline(always)]
    fn floats<const N: usize>(
        self,
        text: &Window,
        blanks: [u16; N],
        ends: [u16; N],
    ) -> Option<[f32; N]> {
        match self.short_floats(text, blanks, ends) {
            None => {
                std::hint::cold_path();
                Portable.floats(text, blanks, ends)
            }
            values => values,
        }
    }

    #[inline(always)]
    fn integers<const N: usize>(
        self,
        text: &Window,
        ends: [u16; N],
        lengths: [u16; N],
    ) -> Option<[i32; 4]> {
        let (mut words, mut masks) = ([0u64; 4], [0u64; 4]);
        for field in 0..N {
            masks[field] = *LAST_BYTES.get(usize::from(lengths[field]))?;
            words[field] = u64::from_le_bytes(load(text, ends[field].wrapping_sub(8)));
        }
        let (words, masks): ([__m128i; 2], [__m128i; 2]) = (cast(words), cast(masks));
        let low = self.two_integers(words[0], masks[0]);
        let high = if N > 2 { self.two_integers(words[1], masks[1]) } else { [cast([0u8; 16]); 3] };
        // SAFETY: `self` proves AVX2, and these instructions touch no memory.
        unsafe {
            if _mm_movemask_epi8(_mm_or_si128(low[2], high[2])) != 0 {
                return None;
            }
            let values =
                _mm_madd_epi16(_mm_packus_epi32(low[0], high[0]), _mm_set1_epi32(0x0001_2710));
            let signs = _mm_packs_epi16(low[1], high[1]);
            let positive = _mm_cmpeq_epi32(signs, _mm_setzero_si128());
            Some(cast(_mm_sub_epi32(positive, _mm_xor_si128(values, positive))))
        }
    }
}

/// Takes an exponent of the form that printf writes, `e+05`, off the end of a word.
#[inline(always)]
fn split_exponent(text: &Window, end: u16) -> (u16, i32) {
    let [letter, sign, tens, units] = load(text, end.wrapping_sub(4));
    let [tens, units] = [tens.wrapping_sub(b'0'), units.wrapping_sub(b'0')];
    // '+' and '-' lie on either side of ',', and which one comes is not predictable.
    let factor = i32::from(b',') - i32::from(sign);
    if letter | 0x20 == b'e' && factor * factor == 1 && tens <= 9 && units <= 9 {
        (end.wrapping_sub(4), factor * i32::from(tens * 10 + units))
    } else {
        (end, 0)
    }
}

/// With 1 to 16 digits, these powers give neither a subnormal float nor an infinite one.
const LEAST_POWER: i32 = -37;
const POWER_COUNT: usize = 60;

/// Positive, then negative. Each is within one unit in the last place.
static POWERS: [[f64; POWER_COUNT]; 2] = {
    let mut powers = [[0.0; POWER_COUNT]; 2];
    let mut index = 0;
    while index < POWER_COUNT {
        let power = index as i32 + LEAST_POWER;
        let magnitude = 10u128.pow(power.unsigned_abs()) as f64;
        powers[0][index] = if power < 0 { 1.0 / magnitude } else { magnitude };
        powers[1][index] = -powers[0][index];
        index += 1;
    }
    powers
};

/// By a word's length less one and the bytes after the last dot in sight: the shuffle that drops
/// the dot and zeroes what lies before the word.
static SHUFFLES: [[[u8; 16]; 17]; 16] = {
    let mut shuffles = [[[0x80; 16]; 17]; 16];
    let mut entry = 0;
    while entry < 16 * 17 * 16 {
        let (length, decimals, place) = (entry / (17 * 16) + 1, entry / 16 % 17, entry % 16);
        // A dot on its own is kept, so that it fails as a digit.
        let from = place + (place >= decimals && decimals < length && length > 1) as usize;
        if from < length {
            shuffles[length - 1][decimals][15 - place] = 15 - from as u8;
        }
        entry += 1;
    }
    shuffles
};

/// By count: a mask of the last bytes of a little-endian word.
static LAST_BYTES: [u64; 9] = {
    let mut masks = [0; 9];
    let mut count = 1;
    while count <= 8 {
        masks[count] = u64::MAX << (64 - 8 * count);
        count += 1;
    }
    masks
};
