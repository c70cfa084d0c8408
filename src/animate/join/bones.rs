//! The bones that both files have, by which their poses are compared.

use super::pairs::Pairs;
use super::source::Source;
use crate::model::{Model, inverse};
use glam::{Mat4, Vec3};

/// Two directions with a smaller cosine do not agree.
const AGREEING: f32 = 0.9;

pub(super) fn agree(one: Vec3, other: Vec3) -> bool {
    one.normalize().dot(other.normalize()) >= AGREEING
}

/// The way from a matched joint to the next matched one below it, in one of the two files.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// This is the same in every pose that only turns joints.
    pub(super) in_parent_space: Vec3,
    pub(super) in_model_space: Vec3,
}

impl Span {
    /// `None` for a span that is lost in rounding.
    pub(super) fn new(parent: &Mat4, child: &Mat4) -> Option<Self> {
        let (from, to) = (parent.w_axis.truncate(), child.w_axis.truncate());
        let span = Self {
            in_parent_space: inverse(*parent)?.transform_vector3(to - from),
            in_model_space: to - from,
        };
        let is_long = span.in_model_space.length() > 1e-4 * from.length();
        (is_long && span.in_parent_space.length().is_normal()).then_some(span)
    }
}

pub(super) struct SharedBone {
    pub(super) parent: usize,
    pub(super) joint: usize,
    pub(super) ours: Span,
    pub(super) theirs: Span,
}

/// `ours` has a matrix in model space for each joint, and `theirs` gives one for each part.
pub(super) fn shared_bones(
    model: &Model,
    ours: &[Mat4],
    source: &Source,
    theirs: impl Fn(usize) -> Mat4,
    pairs: &Pairs,
) -> Vec<SharedBone> {
    let parents = pairs.matched_parents(model.skeleton());
    let shared = |joint: usize| {
        let (parent, part) = (parents[joint]?, pairs.part_of_joint[joint]?);
        let above =
            pairs.part_of_joint[parent].filter(|&above| source.is_below(part, Some(above)))?;
        let theirs = Span::new(&theirs(above), &theirs(part))?;
        Some(SharedBone { parent, joint, ours: Span::new(&ours[parent], &ours[joint])?, theirs })
    };
    (0..ours.len()).filter_map(shared).collect()
}
