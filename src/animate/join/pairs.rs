//! Which part of the other file drives which of the model's joints.

use super::source::Source;
use crate::model::Skeleton;

pub(super) struct Pairs {
    pub(super) part_of_joint: Vec<Option<usize>>,
    pub(super) joint_of_part: Vec<Option<usize>>,
    /// By part: whether the caller has said that it drives nothing.
    pub(super) is_barred: Vec<bool>,
}

impl Pairs {
    pub(super) fn new(joints: usize, parts: usize) -> Self {
        Self {
            part_of_joint: vec![None; joints],
            joint_of_part: vec![None; parts],
            is_barred: vec![false; parts],
        }
    }

    pub(super) fn link(&mut self, joint: usize, part: usize) {
        (self.part_of_joint[joint], self.joint_of_part[part]) = (Some(part), Some(joint));
    }

    pub(super) fn unlink(&mut self, part: usize) {
        if let Some(joint) = self.joint_of_part[part].take() {
            self.part_of_joint[joint] = None;
        }
    }

    /// Whether a part still looks for a joint.
    pub(super) fn is_open(&self, part: usize) -> bool {
        self.joint_of_part[part].is_none() && !self.is_barred[part]
    }

    /// By part: whether it, or one below it, has a joint.
    pub(super) fn have_match_in_branch(&self, source: &Source) -> Vec<bool> {
        let mut found: Vec<_> = self.joint_of_part.iter().map(Option::is_some).collect();
        source.mark_ancestors(&mut found);
        found
    }

    /// By joint: the nearest joint above it that has a part.
    pub(super) fn matched_parents(&self, skeleton: &Skeleton) -> Vec<Option<usize>> {
        let mut found = vec![None; skeleton.joints.len()];
        for bone in &skeleton.bones {
            let nearest =
                |parent: usize| self.part_of_joint[parent].map_or(found[parent], |_| Some(parent));
            found[bone.joint] = bone.parent.and_then(nearest);
        }
        found
    }
}
