//! From local transforms to matrices, with two columns or two joints in each register.

use super::is_present;
use crate::model::{Bone, Trs};
use bytemuck::cast;
use glam::{Mat4, Vec4};
use std::arch::x86_64::*;

/// Returns false, having done nothing, if the processor lacks the instructions.
pub(in crate::animate) fn compose(
    bones: &[Bone],
    locals: &[Trs],
    matrices: &mut [Mat4],
    palette: &mut [Mat4],
) -> bool {
    // SAFETY: the features have been detected.
    is_present().then(|| unsafe { compose_bones(bones, locals, matrices, palette) }).is_some()
}

/// Three short loops beat one long one, which would wait on its own results.
#[target_feature(enable = "avx2,fma")]
fn compose_bones(bones: &[Bone], locals: &[Trs], matrices: &mut [Mat4], palette: &mut [Mat4]) {
    for pair in bones.chunks(2) {
        let (one, other) = (pair[0].joint, pair[pair.len() - 1].joint);
        [matrices[one], matrices[other]] = local_matrices(&locals[one], &locals[other]);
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

/// The argument of `_mm256_permute_ps` that picks these components, as in GLSL's `q.yxxx`.
const fn picking(name: &[u8; 4]) -> i32 {
    let (mut order, mut at) = (0, 0);
    while at < 4 {
        let component = if name[at] == b'w' { 3 } else { name[at] - b'x' };
        order |= (component as i32) << (2 * at);
        at += 1;
    }
    order
}

macro_rules! pick {
    ($vector:expr, $name:literal) => {
        _mm256_permute_ps::<{ picking($name) }>($vector)
    };
}

/// [`Trs::matrix`] of two transforms at once.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn local_matrices(one: &Trs, other: &Trs) -> [Mat4; 2] {
    let both = |values: [f32; 4]| cast::<_, __m256>([values; 2]);
    let q = _mm256_set_m128(other.rotation.into(), one.rotation.into());
    let scale = _mm256_set_m128(other.scale.into(), one.scale.into());
    let add = |sum, a, b, signs| _mm256_fmadd_ps(_mm256_mul_ps(a, b), both(signs), sum);

    let x = add(
        both([1.0, 0.0, 0.0, 0.0]),
        pick!(q, b"yxxx"),
        pick!(q, b"yyzz"),
        [-2.0, 2.0, 2.0, 0.0],
    );
    let x = add(x, pick!(q, b"zwww"), pick!(q, b"zzyy"), [-2.0, 2.0, -2.0, 0.0]);
    let y = add(
        both([0.0, 1.0, 0.0, 0.0]),
        pick!(q, b"yxyy"),
        pick!(q, b"xxzz"),
        [2.0, -2.0, 2.0, 0.0],
    );
    let y = add(y, pick!(q, b"wzww"), pick!(q, b"zzxx"), [-2.0, -2.0, 2.0, 0.0]);
    let z = add(
        both([0.0, 0.0, 1.0, 0.0]),
        pick!(q, b"xyxx"),
        pick!(q, b"zzxx"),
        [2.0, 2.0, -2.0, 0.0],
    );
    let z = add(z, pick!(q, b"wwyy"), pick!(q, b"yxyy"), [2.0, -2.0, -2.0, 0.0]);

    let x = _mm256_mul_ps(x, pick!(scale, b"xxxx"));
    let y = _mm256_mul_ps(y, pick!(scale, b"yyyy"));
    let z = _mm256_mul_ps(z, pick!(scale, b"zzzz"));
    let origin = _mm256_set_m128(other.translation.into(), one.translation.into());
    let origin = _mm256_blend_ps::<0b1000_1000>(origin, _mm256_set1_ps(1.0));
    [
        cast([_mm256_permute2f128_ps::<0x20>(x, y), _mm256_permute2f128_ps::<0x20>(z, origin)]),
        cast([_mm256_permute2f128_ps::<0x31>(x, y), _mm256_permute2f128_ps::<0x31>(z, origin)]),
    ]
}

/// The product with a matrix whose last row is 0, 0, 0, 1.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn times(left: &Mat4, right: &Mat4) -> Mat4 {
    let twice = |column: Vec4| _mm256_set_m128(column.into(), column.into());
    let (x, y, z) = (twice(left.x_axis), twice(left.y_axis), twice(left.z_axis));
    let product = |columns: __m256, start: __m256| {
        let sum = _mm256_fmadd_ps(x, pick!(columns, b"xxxx"), start);
        _mm256_fmadd_ps(
            z,
            pick!(columns, b"zzzz"),
            _mm256_fmadd_ps(y, pick!(columns, b"yyyy"), sum),
        )
    };
    let [first, second]: [__m256; 2] = cast(*right);
    let shift = _mm256_set_m128(left.w_axis.into(), _mm_setzero_ps());
    cast([product(first, _mm256_setzero_ps()), product(second, shift)])
}
