//! The third stage: from local transforms to joint matrices and the palette.

use crate::model::{Bone, Skeleton, Trs};
use glam::{Mat4, Vec4};

/// Brings some bones up to date. The parent of each is up to date already, or comes before it.
///
/// It composes matrices rather than transforms, since a parent's uneven scale shears its children.
pub(super) fn compose(
    skeleton: &Skeleton,
    bones: &[Bone],
    locals: &[Trs],
    matrices: &mut [Mat4],
    palette: &mut [Mat4],
) {
    #[cfg(target_arch = "x86_64")]
    if skeleton.stretched.is_empty() && super::avx2::compose(bones, locals, matrices, palette) {
        return;
    }
    compose_portably(skeleton, bones, locals, matrices, palette);
}

fn compose_portably(
    skeleton: &Skeleton,
    bones: &[Bone],
    locals: &[Trs],
    matrices: &mut [Mat4],
    palette: &mut [Mat4],
) {
    compose_matrices(skeleton, bones, locals, matrices);
    for bone in bones {
        palette[bone.joint] = times(&matrices[bone.joint], &bone.inverse_bind);
    }
}

/// The joint matrices alone, rounded alike on every processor. Short loops beat one long one, which
/// would wait on its own results.
pub(super) fn compose_matrices(
    skeleton: &Skeleton,
    bones: &[Bone],
    locals: &[Trs],
    matrices: &mut [Mat4],
) {
    for bone in bones {
        matrices[bone.joint] = skeleton.local_matrix(bone.joint, &locals[bone.joint]);
    }
    for bone in bones {
        if let Some(parent) = bone.parent {
            matrices[bone.joint] = times(&matrices[parent], &matrices[bone.joint]);
        }
    }
}

/// The product with a matrix whose last row is 0, 0, 0, 1.
#[inline(always)]
pub(super) fn times(left: &Mat4, right: &Mat4) -> Mat4 {
    let column =
        |right: &Vec4| left.x_axis * right.x + left.y_axis * right.y + left.z_axis * right.z;
    Mat4::from_cols(
        column(&right.x_axis),
        column(&right.y_axis),
        column(&right.z_axis),
        column(&right.w_axis) + left.w_axis,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::{Affine3A, Quat, Vec3, Vec3A};

    #[test]
    fn both_loops_give_the_product_of_each_joint_s_ancestors() {
        let local = |n: f32| Trs {
            translation: Vec3A::new(n, 1.0, -0.5 * n),
            rotation: Quat::from_scaled_axis(Vec3::new(0.3 * n, 1.0 - n, 0.7)),
            scale: Vec3A::new(1.1, -0.9, 1.0 + 0.1 * n),
        };
        let parents = [3, 1, 0, 1, 1, 4, 6, 6, 2, 7, 0].map(Some);
        let parents: Vec<_> = (0..)
            .zip(parents)
            .map(|(joint, parent)| parent.filter(|&parent| parent != joint))
            .collect();
        let parts = parents.into_iter().map(|parent| (String::new(), parent, local(0.5)));
        let skeleton = Skeleton::new(parts.collect(), Affine3A::IDENTITY).unwrap();
        let locals: Vec<_> = (0..11).map(|joint| local(0.4 * joint as f32)).collect();
        for stage in [compose, compose_portably] {
            let (mut matrices, mut palette) = ([Mat4::NAN; 11], [Mat4::NAN; 11]);
            stage(&skeleton, &skeleton.bones, &locals, &mut matrices, &mut palette);
            for bone in &skeleton.bones {
                let expected =
                    skeleton.ancestry(bone.joint).fold(Mat4::IDENTITY, |below, joint| {
                        let Trs { translation, rotation, scale } = locals[joint];
                        Mat4::from_scale_rotation_translation(
                            scale.into(),
                            rotation,
                            translation.into(),
                        ) * below
                    });
                assert!(matrices[bone.joint].abs_diff_eq(expected, 1e-5));
                assert!(palette[bone.joint].abs_diff_eq(expected * bone.inverse_bind, 1e-4));
            }
        }
    }
}
