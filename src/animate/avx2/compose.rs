//! From local transforms to matrices, with eight joints or two columns in each register.

use super::is_present;
use crate::model::{Bone, Trs};
use bytemuck::cast;
use glam::{Mat4, Vec4};
use std::arch::x86_64::*;

/// Computes the matrices and the palette of these bones. Returns false, having done nothing, if the
/// processor lacks the instructions.
pub(in crate::animate) fn compose(
    bones: &[Bone],
    locals: &[Trs],
    matrices: &mut [Mat4],
    palette: &mut [Mat4],
) -> bool {
    if !is_present() {
        return false;
    }
    // SAFETY: the function needs only AVX2 and FMA, which the processor was just found to have.
    unsafe { compose_bones(bones, locals, matrices, palette) };
    true
}

/// Three short loops beat one long one, which would wait on its own results.
#[target_feature(enable = "avx2,fma")]
fn compose_bones(bones: &[Bone], locals: &[Trs], matrices: &mut [Mat4], palette: &mut [Mat4]) {
    let (eights, odd) = bones.as_chunks();
    for eight in eights {
        write_local_matrices(eight, locals, matrices);
    }
    for bone in odd {
        matrices[bone.joint] = locals[bone.joint].matrix();
    }
    for bone in bones {
        if let Some(parent) = bone.parent {
            matrices[bone.joint] = times(&matrices[parent], &matrices[bone.joint]);
        }
    }
    for bone in bones {
        palette[bone.joint] = times(&matrices[bone.joint], &bone.inverse_bind);
    }
}

/// Turns four vectors into four components, or back, in each half of the registers.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn transposed([a, b, c, d]: [__m256; 4]) -> [__m256; 4] {
    let (first, second) = (_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d));
    let (third, fourth) = (_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d));
    const LOW_PAIRS: i32 = 0b01_00_01_00;
    const HIGH_PAIRS: i32 = 0b11_10_11_10;
    [
        _mm256_shuffle_ps::<LOW_PAIRS>(first, second),
        _mm256_shuffle_ps::<HIGH_PAIRS>(first, second),
        _mm256_shuffle_ps::<LOW_PAIRS>(third, fourth),
        _mm256_shuffle_ps::<HIGH_PAIRS>(third, fourth),
    ]
}

/// [`Trs::matrix`] for eight bones. Bone n is in half n / 4 of vector n % 4.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn write_local_matrices(bones: &[Bone; 8], locals: &[Trs], matrices: &mut [Mat4]) {
    let (mut rotations, mut scales) = ([_mm256_setzero_ps(); 4], [_mm256_setzero_ps(); 4]);
    for at in 0..4 {
        let (low, high) = (&locals[bones[at].joint], &locals[bones[at + 4].joint]);
        rotations[at] = _mm256_set_m128(high.rotation.into(), low.rotation.into());
        scales[at] = _mm256_set_m128(high.scale.into(), low.scale.into());
    }
    let ([x, y, z, w], [width, height, depth, _]) = (transposed(rotations), transposed(scales));
    let (one, zero) = (_mm256_set1_ps(1.0), _mm256_setzero_ps());
    let (x2, y2, z2) = (_mm256_add_ps(x, x), _mm256_add_ps(y, y), _mm256_add_ps(z, z));
    // Each of these is twice the product of two components.
    let (xy, xz, yz) = (_mm256_mul_ps(x2, y), _mm256_mul_ps(x2, z), _mm256_mul_ps(y2, z));
    let plus = |product, twice| _mm256_fmadd_ps(w, twice, product);
    let minus = |product, twice| _mm256_fnmadd_ps(w, twice, product);
    let diagonal = |a, a2, b, b2| _mm256_fnmadd_ps(a, a2, _mm256_fnmadd_ps(b, b2, one));
    let column = |[x, y, z]: [__m256; 3], scale| {
        transposed([
            _mm256_mul_ps(x, scale),
            _mm256_mul_ps(y, scale),
            _mm256_mul_ps(z, scale),
            zero,
        ])
    };
    let x_axes = column([diagonal(y, y2, z, z2), plus(xy, z2), minus(xz, y2)], width);
    let y_axes = column([minus(xy, z2), diagonal(x, x2, z, z2), plus(yz, x2)], height);
    let z_axes = column([plus(xz, y2), minus(yz, x2), diagonal(x, x2, y, y2)], depth);
    for at in 0..4 {
        let (low, high) = (bones[at].joint, bones[at + 4].joint);
        let origins =
            _mm256_set_m128(locals[high].translation.into(), locals[low].translation.into());
        let (x, y, z, origins) =
            (x_axes[at], y_axes[at], z_axes[at], _mm256_blend_ps::<0b1000_1000>(origins, one));
        matrices[low] = cast([
            _mm256_permute2f128_ps::<0x20>(x, y),
            _mm256_permute2f128_ps::<0x20>(z, origins),
        ]);
        matrices[high] = cast([
            _mm256_permute2f128_ps::<0x31>(x, y),
            _mm256_permute2f128_ps::<0x31>(z, origins),
        ]);
    }
}

/// The product with a matrix whose last row is 0, 0, 0, 1.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn times(left: &Mat4, right: &Mat4) -> Mat4 {
    let twice = |column: Vec4| _mm256_set_m128(column.into(), column.into());
    let (x, y, z) = (twice(left.x_axis), twice(left.y_axis), twice(left.z_axis));
    let product = |columns: __m256, start: __m256| {
        let sum = _mm256_fmadd_ps(x, _mm256_permute_ps::<0x00>(columns), start);
        let sum = _mm256_fmadd_ps(y, _mm256_permute_ps::<0x55>(columns), sum);
        _mm256_fmadd_ps(z, _mm256_permute_ps::<0xAA>(columns), sum)
    };
    let [first, second]: [__m256; 2] = cast(*right);
    let shift = _mm256_set_m128(left.w_axis.into(), _mm_setzero_ps());
    cast([product(first, _mm256_setzero_ps()), product(second, shift)])
}
