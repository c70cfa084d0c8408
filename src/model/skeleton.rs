//! Joints and attachments.

use super::influences::Influence;
use super::transform::{Transform, Trs};
use crate::base::error::Error;
use glam::{Affine3A, Mat4, Vec3A};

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

impl Joint {
    /// A joint for [`Model::create`](crate::Model::create). Its `inverse_bind` is all zero, which
    /// there means that the rest pose is the bind pose.
    pub fn new(name: String, parent: Option<usize>, rest: Transform) -> Self {
        Self { name, parent, rest, inverse_bind: [0.0; 16] }
    }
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
            Skeleton::MOST_JOINTS.min(crate::base::limits::current().joints as usize)
        ))
    }
}
