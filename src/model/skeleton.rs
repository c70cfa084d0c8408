//! Joints and their transforms.

use super::{Influence, Property};
use crate::error::{Error, Result};
use glam::{Affine3A, Mat4, Quat, Vec3A, Vec4, Vec4Swizzles};

/// A joint's place relative to its parent: scale first, then rotation, then translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// In the parent's space.
    pub translation: [f32; 3],
    /// A unit quaternion: x, y, z, w.
    pub rotation: [f32; 4],
    /// Along the joint's own axes.
    pub scale: [f32; 3],
}

/// A [`Transform`] in SIMD registers.
#[derive(Clone, Copy)]
pub(crate) struct Trs {
    pub(crate) translation: Vec3A,
    pub(crate) rotation: Quat,
    pub(crate) scale: Vec3A,
}

impl From<Transform> for Trs {
    /// Normalises the rotation; one of length 0 becomes no rotation.
    fn from(transform: Transform) -> Self {
        let rotation = Vec4::from(transform.rotation).as_dvec4().try_normalize();
        Self {
            translation: transform.translation.into(),
            rotation: rotation.map_or(Quat::IDENTITY, |unit| Quat::from_vec4(unit.as_vec4())),
            scale: transform.scale.into(),
        }
    }
}

impl From<Trs> for Transform {
    fn from(trs: Trs) -> Self {
        Self {
            translation: trs.translation.into(),
            rotation: trs.rotation.into(),
            scale: trs.scale.into(),
        }
    }
}

impl Transform {
    pub(crate) fn is_finite(&self) -> bool {
        self.translation.iter().chain(&self.rotation).chain(&self.scale).all(|it| it.is_finite())
    }
}

impl Trs {
    pub(crate) const IDENTITY: Self =
        Self { translation: Vec3A::ZERO, rotation: Quat::IDENTITY, scale: Vec3A::ONE };

    /// `None` if the matrix flattens space. Any shear is lost.
    pub(crate) fn from_matrix(matrix: &Mat4) -> Option<Self> {
        let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
        let parts = Transform {
            translation: translation.into(),
            rotation: rotation.into(),
            scale: scale.into(),
        };
        parts.is_finite().then(|| parts.into())
    }

    /// `inner`, and then this. It is exact if this scales evenly.
    pub(crate) fn around(&self, inner: &Self) -> Self {
        Self {
            translation: self.translation + self.rotation * (self.scale * inner.translation),
            rotation: self.rotation * inner.rotation,
            scale: self.scale * inner.scale,
        }
    }

    /// Takes the short way round, and stays a rotation on the way.
    #[inline(always)]
    pub(crate) fn lerp(&self, to: &Self, share: f32) -> Self {
        Self {
            translation: self.translation + (to.translation - self.translation) * share,
            rotation: self.rotation.lerp(to.rotation, share),
            scale: self.scale + (to.scale - self.scale) * share,
        }
    }

    #[inline(always)]
    pub(crate) fn matrix(&self) -> Mat4 {
        // glam's own conversion works one float at a time.
        let (q, signs) = (Vec4::from(self.rotation), Vec4::new);
        let twice = q + q;
        let x = q.yxxx() * twice.yyzz() * signs(-1.0, 1.0, 1.0, 0.0)
            + q.zwww() * twice.zzyy() * signs(-1.0, 1.0, -1.0, 0.0);
        let y = q.yxyy() * twice.xxzz() * signs(1.0, -1.0, 1.0, 0.0)
            + q.wzww() * twice.zzxx() * signs(-1.0, -1.0, 1.0, 0.0);
        let z = q.xyxx() * twice.zzxx() * signs(1.0, 1.0, -1.0, 0.0)
            + q.wwyy() * twice.yxyy() * signs(1.0, -1.0, -1.0, 0.0);
        let [width, height, depth] = self.scale.to_array();
        Mat4::from_cols(
            (x + Vec4::X) * width,
            (y + Vec4::Y) * height,
            (z + Vec4::Z) * depth,
            self.translation.extend(1.0),
        )
    }

    /// The same transform after model space has had a quarter turn, a uniform scale and a shift.
    /// Each joint's own axes turn too, so that an attachment converted alike still fits.
    pub(crate) fn in_space(&self, change: &Affine3A, is_root: bool) -> Self {
        let [translation, rotation, scale] =
            Property::ALL.map(|it| it.in_space(it.of(self), change, is_root));
        Self {
            translation: Vec3A::from_vec4(translation),
            rotation: Quat::from_vec4(rotation),
            scale: Vec3A::from_vec4(scale),
        }
    }
}

impl Property {
    /// See [`Trs::in_space`].
    pub(crate) fn in_space(self, value: Vec4, change: &Affine3A, shifts: bool) -> Vec4 {
        let turn = change.matrix3 * change.matrix3.x_axis.length_recip();
        let vector = Vec3A::from_vec4(value);
        match self {
            Self::Translation if shifts => change.transform_point3a(vector),
            Self::Translation => change.matrix3 * vector,
            Self::Rotation => turn * vector,
            Self::Scale => turn.abs() * vector,
        }
        .extend(value.w)
    }
}

/// One joint of a skeleton.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Joint {
    /// Its name, which may be empty or repeat.
    pub name: String,
    /// Its parent, which may come before or after it.
    pub parent: Option<usize>,
    /// Its transform in the rest pose, which in glTF and FBX may differ from the bind pose.
    pub rest: Transform,
    /// From model space in the bind pose to the joint's space; column-major.
    pub inverse_bind: [f32; 16],
}

/// A named place that follows a model's animation, such as the grip of a hand.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Attachment {
    /// Its name, which may be empty or repeat.
    pub name: String,
    /// Its transform in the bind pose, in model space.
    pub rest: Transform,
    /// Strongest first, adding up to 1.
    pub(crate) influences: Vec<Influence>,
    /// Skinning leaves its axes of length 1.
    pub(crate) keeps_size: bool,
}

impl Attachment {
    /// The joint that has most weight on it.
    pub fn joint(&self) -> Option<usize> {
        self.influences.first().map(|it| it.joint.into())
    }
}

/// A joint as posing reads it.
#[derive(Clone, Copy)]
pub(crate) struct Bone {
    pub(crate) joint: usize,
    pub(crate) parent: Option<usize>,
    pub(crate) inverse_bind: Mat4,
}

/// Every load makes its own, even if it is empty, so that its address tells models apart.
#[derive(Clone, Default)]
pub(crate) struct Skeleton {
    pub(crate) joints: Vec<Joint>,
    pub(crate) rest: Vec<Trs>,
    /// Parents before children.
    pub(crate) bones: Vec<Bone>,
    /// From the file's space to the model's.
    pub(crate) space: Affine3A,
    pub(crate) attachments: Vec<Attachment>,
    /// Joints whose uneven rest scale keeps its axes while they turn, as in MM3D. Sorted.
    pub(crate) stretched: Vec<usize>,
    /// Normals go through the blended matrix and not its cofactors, as in classic MM3D.
    pub(crate) skins_normals_directly: bool,
}

impl Skeleton {
    /// Joint numbers must fit 16-bit attributes.
    pub(crate) const MOST_JOINTS: usize = 65_535;

    /// The bind pose is the rest pose. Parents must be in range; the error is a joint on a cycle.
    pub(crate) fn new(
        parts: Vec<(String, Option<usize>, Trs)>,
        space: Affine3A,
    ) -> Result<Self, usize> {
        let mut binds: Vec<Option<Mat4>> = vec![None; parts.len()];
        let mut bones = Vec::new();
        for start in 0..parts.len() {
            let unplaced = std::iter::successors(Some(start), |&joint| parts[joint].1);
            let chain: Vec<_> = unplaced
                .take_while(|&joint| binds[joint].is_none())
                .take(parts.len() + 1)
                .collect();
            if let Some(&repeated) = chain.get(parts.len()) {
                return Err(repeated);
            }
            for &joint in chain.iter().rev() {
                let (_, parent, rest) = parts[joint];
                let bind =
                    parent.and_then(|parent| binds[parent]).unwrap_or_default() * rest.matrix();
                binds[joint] = Some(bind);
                // A joint of scale 0 has no inverse, and its vertices can only follow it as they are.
                let inverse = Some(bind.as_dmat4().inverse().as_mat4()).filter(Mat4::is_finite);
                bones.push(Bone { joint, parent, inverse_bind: inverse.unwrap_or_default() });
            }
        }
        let rest = parts.iter().map(|part| part.2).collect();
        let joint = |(name, parent, rest): (_, _, Trs)| Joint {
            name,
            parent,
            rest: rest.into(),
            inverse_bind: [0.0; 16],
        };
        let mut joints: Vec<_> = parts.into_iter().map(joint).collect();
        for bone in &bones {
            joints[bone.joint].inverse_bind = bone.inverse_bind.to_cols_array();
        }
        Ok(Self { joints, rest, bones, space, ..Self::default() })
    }

    pub(crate) fn set_inverse_binds(&mut self, of_joint: impl Fn(usize, Mat4) -> Mat4) {
        for bone in &mut self.bones {
            bone.inverse_bind = of_joint(bone.joint, bone.inverse_bind);
            self.joints[bone.joint].inverse_bind = bone.inverse_bind.to_cols_array();
        }
    }

    /// The matrix of one of the `stretched` joints. It shears, so no transform can stand for it.
    pub(crate) fn stretched_matrix(&self, joint: usize, local: &Trs) -> Mat4 {
        let rest = &self.rest[joint];
        let change = Trs {
            translation: Vec3A::ZERO,
            rotation: rest.rotation.conjugate() * local.rotation,
            scale: local.scale / rest.scale,
        };
        Trs { translation: local.translation, ..*rest }.matrix() * change.matrix()
    }
}

impl Error {
    pub(crate) fn too_many_joints(count: usize) -> Self {
        Self::too_large(format!(
            "{count} joints are more than the limit of {}",
            Skeleton::MOST_JOINTS.min(crate::limits::current().joints as usize)
        ))
    }
}

impl super::Model {
    /// Fills in a weight for each joint: 1 for `joint` and all below it, 0 for the rest.
    pub fn branch_weights(&self, joint: usize, weights: &mut [f32]) -> Result<()> {
        let count = self.joints().len();
        if joint >= count {
            return Err(Error::out_of_range("joint", joint, count));
        }
        if weights.len() != count {
            return Err(Error::argument(format!(
                "there is room for {} weights, and {count} joints",
                weights.len()
            )));
        }
        for bone in &self.skeleton.bones {
            let inherited = bone.parent.map_or(0.0, |parent| weights[parent]);
            weights[bone.joint] = if bone.joint == joint { 1.0 } else { inherited };
        }
        Ok(())
    }
}
