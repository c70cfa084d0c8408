//! The scanner's steps with AVX2. All numbers of a line are converted side by side.

use super::portable::Portable;
use super::shape::{LEAD, Line, Sextet, Template, Triple};
use super::{Corner, Kernel, Scanner};
use bytemuck::cast;
use std::arch::x86_64::*;

/// Proof that the processor has the instructions.
#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2");
        present.then_some(Self(()))
    }

    pub(super) fn run(self, scanner: Scanner) {
        #[target_feature(enable = "avx2,bmi1,bmi2")]
        fn compiled_for_avx2(kernel: Avx2, scanner: Scanner) {
            scanner.run(kernel);
        }
        // SAFETY: `detect` found these features.
        unsafe { compiled_for_avx2(self, scanner) }
    }

    /// Turns each eight digits into a number. Each half has two from `first`, then two from `second`.
    #[inline(always)]
    fn eights(self, first: __m256i, second: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2, and these instructions touch no memory.
        unsafe {
            let (tens, hundreds) = (_mm256_set1_epi16(0x010A), _mm256_set1_epi32(0x0001_0064));
            let first = _mm256_madd_epi16(_mm256_maddubs_epi16(first, tens), hundreds);
            let second = _mm256_madd_epi16(_mm256_maddubs_epi16(second, tens), hundreds);
            _mm256_madd_epi16(_mm256_packus_epi32(first, second), _mm256_set1_epi32(0x0001_2710))
        }
    }
}

#[inline(always)]
fn load<const N: usize>(line: &[u8], at: u8) -> [u8; N] {
    line[at.into()..].first_chunk().copied().unwrap_or([0; N])
}

impl Kernel for Avx2 {
    #[inline(always)]
    fn classify(self, bytes: &[u8; 64]) -> [u64; 2] {
        let [low, high]: [__m256i; 2] = cast(*bytes);
        let mut masks = [0; 2];
        for (mask, limit) in masks.iter_mut().zip([b'0', b' ']) {
            // SAFETY: `self` proves AVX2, and these instructions touch no memory.
            *mask = unsafe {
                let limit = _mm256_set1_epi8(limit as i8);
                u64::from(_mm256_movemask_epi8(_mm256_cmpgt_epi8(limit, low)) as u32)
                    | u64::from(_mm256_movemask_epi8(_mm256_cmpgt_epi8(limit, high)) as u32) << 32
            };
        }
        masks
    }

    #[inline(always)]
    fn fits(self, template: &Template, bytes: &[u8; 64]) -> bool {
        let [bytes, least, range]: [[__m256i; 2]; 3] =
            [cast(*bytes), cast(template.least), cast(template.range)];
        // SAFETY: `self` proves AVX2, and these instructions touch no memory.
        unsafe {
            let excess = _mm256_or_si256(
                _mm256_subs_epu8(_mm256_sub_epi8(bytes[0], least[0]), range[0]),
                _mm256_subs_epu8(_mm256_sub_epi8(bytes[1], least[1]), range[1]),
            );
            _mm256_testz_si256(excess, excess) != 0
        }
    }

    /// Multiplies each number's digits by its power of ten in double precision. That is off by a
    /// few units of the 53rd bit, so it settles the float unless a rounding boundary is that near.
    #[inline(always)]
    fn floats(self, line: &Line, triple: &Triple) -> Option<[f32; 4]> {
        const MARGIN: f64 = 8.0 * f64::EPSILON;
        let word = |lane: usize| cast::<_, __m128i>(load::<16>(&line[LEAD..], triple.starts[lane]));
        let shuffle = |lane: usize| cast::<_, __m128i>(triple.shuffles[lane]);
        let power = |lane: usize| {
            let mut text = u32::from_le_bytes(load(&line[LEAD - 3..], triple.ends[lane]));
            // SAFETY: it has no instructions. It keeps the compiler from doing all three in a vector,
            // which takes longer.
            unsafe {
                std::arch::asm!("/* {:e} */", inout(reg) text, options(pure, nomem, nostack, preserves_flags))
            };
            // The multiplication puts the sign's two low bits and both digits side by side.
            let place = ((text ^ 3) & 0x0F_0F03).wrapping_mul(0x0100_1001) >> 16;
            POWERS[usize::from(place as u16 & triple.exponent_masks[lane]) % POWERS.len()]
        };
        // SAFETY: `self` proves AVX2, and these instructions touch no memory.
        let (mut floats, doubts) = unsafe {
            let nibbles = _mm256_set1_epi8(0x0F);
            let outer = _mm256_and_si256(_mm256_set_m128i(word(2), word(0)), nibbles);
            let outer = _mm256_shuffle_epi8(outer, _mm256_set_m128i(shuffle(2), shuffle(0)));
            let middle = _mm_and_si128(word(1), _mm256_castsi256_si128(nibbles));
            let halves =
                self.eights(outer, _mm256_zextsi128_si256(_mm_shuffle_epi8(middle, shuffle(1))));
            let high = _mm256_mul_epu32(halves, _mm256_set1_epi64x(100_000_000));
            let whole = _mm256_add_epi64(high, _mm256_srli_epi64::<32>(halves));
            // The low bits of 2^52 count in ones.
            let offset = _mm256_set1_pd((1u64 << 52) as f64);
            let whole = _mm256_sub_pd(_mm256_or_pd(_mm256_castsi256_pd(whole), offset), offset);
            let mut scales = cast(triple.scales);
            if triple.has_exponents {
                scales = _mm256_mul_pd(scales, _mm256_setr_pd(power(0), power(1), power(2), 0.0));
            }
            let below = _mm256_mul_pd(whole, _mm256_mul_pd(scales, _mm256_set1_pd(1.0 - MARGIN)));
            let above = _mm256_mul_pd(
                _mm256_add_pd(whole, cast(triple.slack)),
                _mm256_mul_pd(scales, _mm256_set1_pd(1.0 + MARGIN)),
            );
            let (below, above) = (_mm256_cvtpd_ps(below), _mm256_cvtpd_ps(above));
            (below, _mm_movemask_ps(_mm_cmpneq_ps(below, above)))
        };
        if doubts != 0 {
            std::hint::cold_path();
            floats = cast(Portable.floats(line, triple)?);
        }
        Some(cast(floats))
    }

    #[inline(always)]
    fn indices(self, line: &Line, sextet: &Sextet) -> Option<[Corner; 2]> {
        let [[a, b, c], [d, e, f]] = sextet.ends;
        let word = |end| i64::from_le_bytes(load(line, end));
        let masks: [__m256i; 2] = cast(sextet.masks);
        // SAFETY: `self` proves AVX2, and these instructions touch no memory.
        unsafe {
            let pairs = _mm256_setr_epi64x(word(a), word(b), word(d), word(e));
            let thirds = _mm256_set_m128i(cast(load::<16>(line, f)), cast(load::<16>(line, c)));
            let sizes =
                self.eights(_mm256_and_si256(pairs, masks[0]), _mm256_and_si256(thirds, masks[1]));
            let signs = _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(cast(sextet.signs)));
            let zeros = _mm256_cmpeq_epi32(sizes, _mm256_setzero_si256());
            (_mm256_testz_si256(zeros, signs) != 0).then_some(cast(_mm256_sign_epi32(sizes, signs)))
        }
    }
}

/// By an exponent's sign (0 for plus, 2 for minus), tens and units, four bits each. NaN where 15
/// digits could give a subnormal or an infinite float.
static POWERS: [f64; 1024] = {
    let mut powers = [f64::NAN; 1024];
    let mut exponent = 0;
    while exponent <= 22 {
        let place = exponent / 10 * 16 + exponent % 10;
        powers[place] = 10u128.pow(exponent as u32) as f64;
        powers[0x200 + place] = 1.0 / powers[place];
        exponent += 1;
    }
    powers
};
