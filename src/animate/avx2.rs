//! Skinning with AVX2 and fused multiply-adds, for the processors that have them.

use super::Pose;
use super::morphing::GROUP;
use super::skinning::{SkinTargets, Strided};
use crate::model::{BATCH_MIXES, Mix};
use bytemuck::cast;
use glam::Mat4;
use std::arch::x86_64::*;
use std::ops::Range;

/// The columns of a blended matrix, then those of its cofactors.
type Table = [[__m128; 8]; BATCH_MIXES];

fn is_present() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

/// Runs portable code compiled for these instructions, if they are there. `work` must be marked
/// for inlining, or it keeps the baseline's.
#[inline(always)]
pub(super) fn run(work: impl FnOnce()) {
    #[target_feature(enable = "avx2,fma")]
    fn compiled_for_avx2(work: impl FnOnce()) {
        work();
    }
    // SAFETY: the features have been detected.
    if is_present() { unsafe { compiled_for_avx2(work) } } else { work() }
}

/// Returns false, having done nothing, if the processor lacks the instructions.
pub(super) fn skin(pose: &Pose, targets: &SkinTargets) -> bool {
    // SAFETY: the features have been detected.
    is_present().then(|| unsafe { skin_batches(pose, targets) }).is_some()
}

#[target_feature(enable = "avx2,fma")]
fn skin_batches(pose: &Pose, targets: &SkinTargets) {
    let (skin, palette, mut morpher) = (&*pose.skin, &*pose.palette, pose.morpher(targets));
    let mut table: Table = bytemuck::Zeroable::zeroed();
    let mut vectors = [_mm_setzero_ps(); GROUP];
    let (splats, is_direct) = (Splats::new(), pose.skeleton.skins_normals_directly);
    let point = |columns: &[__m128], point| splats.transform(columns, point, Some(columns[3]));
    let direction = |columns: &[__m128], direction| splats.transform(columns, direction, None);
    for batch in &skin.batches {
        for (entry, mix) in table.iter_mut().zip(&skin.mixes[batch.mixes.clone()]) {
            entry[..4].copy_from_slice(&blend(mix, palette));
        }
        for (number, more) in &batch.further {
            let part: [__m128; 4] = cast(palette[usize::from(more.joint)] * more.weight);
            for (sum, part) in table[usize::from(*number)].iter_mut().zip(part) {
                *sum = _mm_add_ps(*sum, part);
            }
        }
        for entry in table[..batch.mixes.len()].iter_mut().filter(|_| targets.normals.is_some()) {
            let [x, y, z, ..] = *entry;
            let turn = |it| _mm_permute_ps::<0b11_00_10_01>(it);
            let cross = |a, b| turn(_mm_fmsub_ps(a, turn(b), _mm_mul_ps(turn(a), b)));
            entry[4..7].copy_from_slice(&if is_direct {
                [x, y, z]
            } else {
                [cross(y, z), cross(z, x), cross(x, y)]
            });
        }
        for first in batch.vertices.clone().step_by(GROUP) {
            let range = || first..batch.vertices.end.min(first + GROUP);
            let entries = || {
                skin.mix_numbers[range()].iter().map(|&it| &table[usize::from(it) % BATCH_MIXES])
            };
            let group = morpher.group(range());
            let positions = || bytemuck::cast_slice::<_, __m128>(group.positions);
            let normals = || group.normals;
            match (targets.positions.map(|it| Output::<3>::new(it, range())), targets.normals) {
                (Some(out), Some(_)) => {
                    let inputs = entries().zip(positions()).zip(normals()).zip(&mut vectors);
                    for (at, (((entry, &position), normal), vector)) in inputs.enumerate() {
                        *vector = direction(&entry[4..], cast(*normal));
                        // SAFETY: `at` counts the vertices of the range.
                        unsafe { out.set(at, point(entry, position)) };
                    }
                }
                (Some(out), None) => {
                    for (at, (entry, &position)) in entries().zip(positions()).enumerate() {
                        // SAFETY: `at` counts the vertices of the range.
                        unsafe { out.set(at, point(entry, position)) };
                    }
                }
                (None, Some(_)) => {
                    for ((entry, normal), vector) in entries().zip(normals()).zip(&mut vectors) {
                        *vector = direction(&entry[4..], cast(*normal));
                    }
                }
                (None, None) => {}
            }
            if let Some(out) = targets.normals {
                write_units::<3>(&vectors, out, range());
            }
            if let Some(out) = targets.tangents {
                for ((entry, tangent), vector) in entries().zip(group.tangents).zip(&mut vectors) {
                    *vector = _mm_blend_ps::<8>(direction(entry, cast(*tangent)), cast(*tangent));
                }
                write_units::<4>(&vectors, out, range());
            }
        }
    }
}

/// Byte shuffles that fill a vector with its x, y or z. The compiler would turn constant ones into
/// three loads instead of one, and loads are the limit here.
#[derive(Clone, Copy)]
struct Splats([__m128i; 3]);

impl Splats {
    fn new() -> Self {
        Self(std::hint::black_box(cast([[0x0302_0100u32; 4], [0x0706_0504; 4], [0x0B0A_0908; 4]])))
    }

    #[inline]
    #[target_feature(enable = "avx2,fma")]
    fn transform(self, columns: &[__m128], vector: __m128, origin: Option<__m128>) -> __m128 {
        let axis =
            |at: usize| _mm_castsi128_ps(_mm_shuffle_epi8(_mm_castps_si128(vector), self.0[at]));
        let sum = match origin {
            Some(origin) => _mm_fmadd_ps(columns[0], axis(0), origin),
            None => _mm_mul_ps(columns[0], axis(0)),
        };
        _mm_fmadd_ps(columns[2], axis(2), _mm_fmadd_ps(columns[1], axis(1), sum))
    }
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn blend(mix: &Mix, palette: &[Mat4]) -> [__m128; 4] {
    let add = |sum: [__m256; 2], slot: usize| {
        let halves: [__m256; 2] = cast(palette[usize::from(mix.joints[slot])]);
        let weight = _mm256_set1_ps(mix.weights[slot]);
        [_mm256_fmadd_ps(halves[0], weight, sum[0]), _mm256_fmadd_ps(halves[1], weight, sum[1])]
    };
    let mut sum = add(add([_mm256_setzero_ps(); 2], 0), 1);
    if mix.weights[2].to_bits() != 0 {
        sum = add(add(sum, 2), 3);
    }
    cast(sum)
}

/// Normalises x, y and z. Short loops beat one long one here, which would wait on its own results.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn write_units<const N: usize>(vectors: &[__m128; GROUP], target: Strided, range: Range<usize>) {
    let mut factors = [_mm_setzero_ps(); GROUP / 4];
    let used = &mut factors[..range.len().div_ceil(4)];
    for (factor, &[a, b, c, d]) in used.iter_mut().zip(vectors.as_chunks().0) {
        let (low, high) = (_mm_unpacklo_ps(a, b), _mm_unpacklo_ps(c, d));
        let (x, y) = (_mm_movelh_ps(low, high), _mm_movehl_ps(high, low));
        let z = _mm_movelh_ps(_mm_unpackhi_ps(a, b), _mm_unpackhi_ps(c, d));
        // The small term keeps a vector of length 0 at 0.
        *factor = _mm_fmadd_ps(x, x, _mm_fmadd_ps(y, y, _mm_fmadd_ps(z, z, _mm_set1_ps(1e-36))));
    }
    for factor in used {
        let estimate = _mm_rsqrt_ps(*factor);
        let error = _mm_fnmadd_ps(_mm_mul_ps(*factor, estimate), estimate, _mm_set1_ps(3.0));
        *factor = _mm_mul_ps(_mm_mul_ps(estimate, _mm_set1_ps(0.5)), error);
    }
    let (factors, out) =
        (&bytemuck::cast_slice(&factors)[..range.len()], Output::<N>::new(target, range));
    for (at, (&vector, &factor)) in vectors.iter().zip(factors).enumerate() {
        let unit = _mm_mul_ps(vector, _mm_set1_ps(factor));
        // SAFETY: there is a factor for each vertex of the range, and no more.
        unsafe { out.set(at, if N == 4 { _mm_blend_ps::<8>(unit, vector) } else { unit }) };
    }
}

/// A target whose room for a range of vertices is checked once, not for each vertex.
struct Output<const N: usize> {
    start: *mut f32,
    stride: usize,
}

impl<const N: usize> Output<N> {
    fn new(target: Strided, range: Range<usize>) -> Self {
        let (first, count) = (range.start, range.len());
        let cells = &target.floats[first * target.stride..][..(count - 1) * target.stride + N];
        Self { start: cells.as_ptr().cast::<f32>().cast_mut(), stride: target.stride }
    }

    /// # Safety
    /// `at` is less than the length of that range, and its target is still borrowed.
    #[inline(always)]
    unsafe fn set(&self, at: usize, value: __m128) {
        // SAFETY: the floats lie in the checked cells, which may be written through a shared borrow.
        unsafe {
            self.start.add(at * self.stride).copy_from_nonoverlapping((&raw const value).cast(), N)
        }
    }
}
