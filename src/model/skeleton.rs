//! Joints and attachments.

use super::influences::Influence;
use super::transform::{Transform, Trs, inverse};
use crate::base::error::Error;
use crate::base::order::Order;
use glam::{Affine3A, DMat4, Mat4, Vec3A};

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
    /// A joint for [`Model::from_arrays`](crate::Model::from_arrays). Its `inverse_bind` is all zero, which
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
    /// The joints that move the attachment, strongest first. Their weights add up to 1.
    pub(crate) influences: Vec<Influence>,
    /// Skinning leaves its axes of length 1.
    pub(crate) keeps_size: bool,
}

impl Attachment {
    /// The joint that has most weight on it.
    pub fn joint(&self) -> Option<usize> {
        self.influences.first().map(|strongest| strongest.joint.into())
    }
}

/// A joint as posing reads it.
#[derive(Clone, Copy)]
pub(crate) struct Bone {
    pub(crate) joint: usize,
    pub(crate) parent: Option<usize>,
    /// The number of bones below it, which follow it directly.
    pub(crate) descendants: usize,
    pub(crate) inverse_bind: Mat4,
}

#[derive(Clone, Default)]
pub(crate) struct Skeleton {
    pub(crate) joints: Vec<Joint>,
    pub(crate) rest: Vec<Trs>,
    /// The joints as posing reads them, in depth-first order.
    pub(crate) bones: Vec<Bone>,
    /// By joint: its place among the bones.
    pub(crate) places: Vec<usize>,
    /// From the file's space to the model's.
    pub(crate) space: Affine3A,
    pub(crate) attachments: Vec<Attachment>,
    /// Joints whose uneven rest scale keeps its axes while they turn, as in MM3D. Sorted.
    pub(crate) stretched: Vec<usize>,
    /// Normals go through the blended matrix and not its cofactors, as in classic MM3D.
    pub(crate) skins_normals_directly: bool,
    /// A vertex's joints are blended as dual quaternions and not as matrices, as some FBX skins ask.
    pub(crate) blends_dual_quaternions: bool,
}

impl Skeleton {
    /// Joint numbers must fit 16-bit attributes.
    pub(crate) const MOST_JOINTS: usize = 65_535;

    /// Makes a skeleton from the name, the parent and the rest transform of each joint. Its bind
    /// pose is the rest pose. Parents must be in range. If they form a cycle, the error is a joint
    /// on it.
    pub(crate) fn new(
        parts: Vec<(String, Option<usize>, Trs)>,
        space: Affine3A,
    ) -> Result<Self, usize> {
        let mut binds: Vec<Option<Mat4>> = vec![None; parts.len()];
        let mut bones = Vec::new();
        for start in 0..parts.len() {
            let parent_of = |&joint: &usize| {
                let (_, parent, _) = parts[joint];
                parent
            };
            let unplaced = std::iter::successors(Some(start), parent_of);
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
                let inverse_bind = inverse(bind).unwrap_or_default();
                bones.push(Bone { joint, parent, descendants: 0, inverse_bind });
            }
        }
        let rest = parts.iter().map(|&(.., rest)| rest).collect();
        let joint = |(name, parent, rest): (_, _, Trs)| Joint::new(name, parent, rest.into());
        let mut joints: Vec<_> = parts.into_iter().map(joint).collect();
        for bone in &bones {
            joints[bone.joint].inverse_bind = bone.inverse_bind.to_cols_array();
        }
        let places = order_depth_first(&mut bones);
        Ok(Self { joints, rest, bones, places, space, ..Self::default() })
    }

    /// The bones of a joint and of all below it.
    pub(crate) fn branch(&self, joint: usize) -> &[Bone] {
        let first = self.places[joint];
        &self.bones[first..=first + self.bones[first].descendants]
    }

    /// Whether `joint` is `top` or below it.
    pub(crate) fn is_in_branch(&self, joint: usize, top: usize) -> bool {
        self.places[joint].wrapping_sub(self.places[top]) < self.branch(top).len()
    }

    /// A joint, its parent, and so on to the root.
    pub(crate) fn ancestry(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&joint| self.joints[joint].parent)
    }

    /// From each joint's space to model space, in the rest pose.
    pub(crate) fn rest_matrices(&self) -> Vec<Mat4> {
        let mut matrices: Vec<_> = self.rest.iter().map(Trs::matrix).collect();
        for bone in &self.bones {
            if let Some(parent) = bone.parent {
                matrices[bone.joint] = matrices[parent] * matrices[bone.joint];
            }
        }
        matrices
    }

    /// From a joint's space to its parent's.
    #[inline]
    pub(crate) fn local_matrix(&self, joint: usize, local: &Trs) -> Mat4 {
        match self.stretched.binary_search(&joint) {
            Ok(_) => self.stretched_matrix(joint, local),
            Err(_) => local.matrix(),
        }
    }

    pub(crate) fn set_inverse_binds(&mut self, of_joint: impl Fn(usize, Mat4) -> Mat4) {
        for bone in &mut self.bones {
            bone.inverse_bind = of_joint(bone.joint, bone.inverse_bind);
            self.joints[bone.joint].inverse_bind = bone.inverse_bind.to_cols_array();
        }
    }

    /// The matrix of a line of joints that starts with the lowest, given each one's local transform.
    pub(crate) fn product(
        &self,
        line: impl Iterator<Item = usize>,
        local: impl Fn(usize) -> Trs,
    ) -> DMat4 {
        line.fold(DMat4::IDENTITY, |below, joint| {
            self.local_matrix(joint, &local(joint)).as_dmat4() * below
        })
    }

    /// The matrix of one of the `stretched` joints. It shears, so no transform can stand for it.
    fn stretched_matrix(&self, joint: usize, local: &Trs) -> Mat4 {
        let rest = &self.rest[joint];
        let change = Trs {
            translation: Vec3A::ZERO,
            rotation: rest.rotation.conjugate() * local.rotation,
            scale: local.scale / rest.scale,
        };
        Trs { translation: local.translation, ..*rest }.matrix() * change.matrix()
    }
}

/// Sorts bones that come with parents before children into depth-first order, and counts their
/// descendants. Returns the new place of each joint.
fn order_depth_first(bones: &mut [Bone]) -> Vec<usize> {
    let mut sizes = vec![1; bones.len()];
    for bone in bones.iter_mut().rev() {
        bone.descendants = sizes[bone.joint] - 1;
        if let Some(parent) = bone.parent {
            sizes[parent] += sizes[bone.joint];
        }
    }
    let (mut places, mut next_below, mut next_root) =
        (vec![0; bones.len()], vec![0; bones.len()], 0);
    for bone in bones.iter() {
        let next = bone.parent.map_or(&mut next_root, |parent| &mut next_below[parent]);
        places[bone.joint] = *next;
        *next += sizes[bone.joint];
        next_below[bone.joint] = places[bone.joint] + 1;
    }
    bones.order_by_key(|bone| places[bone.joint]);
    places
}

impl Error {
    pub(crate) fn too_many_joints(count: usize) -> Self {
        Self::too_large(format!(
            "{count} joints are more than the limit of {}",
            Skeleton::MOST_JOINTS.min(crate::base::limits::current().joints as usize)
        ))
    }
}
