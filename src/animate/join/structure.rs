//! Pairs the joints that names leave open, by their place in two skeletons of the same size.

use super::notes::{Notes, listed};
use super::pairs::Pairs;
use super::source::Source;
use crate::base::error::quoted;
use crate::base::warning::WarningKind;
use crate::model::{Joint, Model};
use foldhash::HashMap;
use glam::Vec3A;

/// The [`Trees::distance`] up to which two joints are taken for the same bone.
const SAME_BONE: f32 = 0.1;
/// How much nearer a sibling must be to win over the joint with the same index.
const CLEARLY_NEARER: f32 = 0.25;
/// Among more siblings than this, only the index counts.
const MOST_SIBLINGS: usize = 256;

struct Trees<'a> {
    model: &'a Model,
    source: &'a Source<'a>,
    ours: &'a [Joint],
    theirs: &'a [Joint],
}

/// Pairs the joints that are still open. If after that no joint of theirs has one of ours, the
/// error says how the skeletons differ.
pub(super) fn pair_the_rest(
    model: &Model,
    source: &Source,
    pairs: &mut Pairs,
    notes: &mut Notes,
) -> Result<(), String> {
    let trees = Trees { model, source, ours: model.joints(), theirs: source.model.joints() };
    let named =
        trees.joint_parts().filter_map(|(joint, part)| Some((joint, pairs.joint_of_part[part]?)));
    let (named_count, agrees_with_index) = named
        .fold((0, true), |(count, agrees), (theirs, ours)| (count + 1, agrees && theirs == ours));
    let (their_count, our_count) = (trees.theirs.len(), trees.ours.len());
    let mut how = format!(
        "they have {their_count} joints and the model has {our_count}, with no names in common"
    );

    let open: Vec<_> = trees.joint_parts().filter(|&(_, part)| pairs.is_open(part)).collect();
    if their_count == our_count && agrees_with_index && !open.is_empty() {
        let is_nameless = open.iter().all(|&(joint, _)| {
            trees.theirs[joint].name.is_empty() || trees.ours[joint].name.is_empty()
        });
        let other_parent =
            (0..our_count).find(|&joint| trees.ours[joint].parent != trees.theirs[joint].parent);
        match (is_nameless, other_parent) {
            (true, None) => pair_by_index(&open, pairs),
            (true, Some(joint)) => {
                how = trees.describe_parents(joint);
                trees.pair_reordered(&open, pairs, &how, notes);
            }
            (false, None) => trees.pair_renamed(&open, named_count > 0, pairs, notes),
            (false, Some(_)) => {}
        }
    }
    let is_used = pairs.have_match_in_branch(source);
    if trees.joint_parts().any(|(_, part)| is_used[part]) { Ok(()) } else { Err(how) }
}

fn pair_by_index(open: &[(usize, usize)], pairs: &mut Pairs) {
    for &(joint, part) in open {
        if pairs.is_open(part) && pairs.part_of_joint[joint].is_none() {
            pairs.link(joint, part);
        }
    }
}

impl Trees<'_> {
    /// Each of their joints with its part, parents first.
    fn joint_parts(&self) -> impl Iterator<Item = (usize, usize)> {
        let bones = self.source.model.skeleton().bones.iter();
        bones.filter_map(|bone| Some((bone.joint, self.source.of_joint[bone.joint]?)))
    }

    /// How far apart two joints are in their parents' spaces, from 0 to 1.
    fn distance(&self, joint: usize, part: usize) -> f32 {
        let ours = Vec3A::from(self.ours[joint].rest.translation);
        let theirs = self.source.parts[part].reference.translation;
        ours.distance(theirs) / (ours.length() + theirs.length()).max(f32::MIN_POSITIVE)
    }

    /// From the roots down, gives each open joint the most alike of the free children of its parent's
    /// partner, if `accepts` that pair. Its own index has a head start of `margin`.
    fn pair_by_shape(
        &self,
        open: &[(usize, usize)],
        margin: f32,
        accepts: impl Fn(usize, usize) -> bool,
        pairs: &mut Pairs,
    ) {
        let mut children = HashMap::<_, Vec<_>>::default();
        for (number, joint) in self.ours.iter().enumerate() {
            children.entry(joint.parent).or_default().push(number);
        }
        for &(theirs, part) in open {
            let partner = |parent: usize| pairs.joint_of_part[self.source.of_joint[parent]?];
            let parent = self.theirs[theirs].parent.map(partner);
            let Some(siblings) = children.get(&parent.flatten()).filter(|_| parent != Some(None))
            else {
                continue;
            };
            let size = self.source.model.skeleton().branch(theirs).len();
            let cost = |joint: usize| {
                let is_other_size = self.model.skeleton().branch(joint).len() != size;
                self.distance(joint, part) + f32::from(is_other_size)
                    - if joint == theirs { margin } else { 0.0 }
            };
            let candidates = if siblings.len() > MOST_SIBLINGS { &[theirs][..] } else { siblings };
            let free =
                candidates.iter().copied().filter(|&joint| pairs.part_of_joint[joint].is_none());
            if let Some(joint) = free
                .min_by(|&a, &b| cost(a).total_cmp(&cost(b)))
                .filter(|&joint| accepts(joint, part))
            {
                pairs.link(joint, part);
            }
        }
    }

    /// Pairs nameless joints whose parents differ. Exporters often only list the same bones in
    /// another order, where the index would move the wrong one.
    fn pair_reordered(
        &self,
        open: &[(usize, usize)],
        pairs: &mut Pairs,
        how: &str,
        notes: &mut Notes,
    ) {
        self.pair_by_shape(open, 1e-4, |_, _| true, pairs);
        let is_convincing = |&&(joint, part): &&(usize, usize)| {
            pairs.joint_of_part[part]
                .is_some_and(|ours| self.distance(ours, part) <= SAME_BONE || ours == joint)
        };
        if 2 * open.iter().filter(is_convincing).count() <= open.len() {
            for &(_, part) in open {
                pairs.unlink(part);
            }
            return;
        }
        pair_by_index(open, pairs);
        notes.add(
            WarningKind::Repaired,
            format!("{how}, so the joints are matched by the shape of the skeleton"),
        );
    }

    /// Pairs joints with other names and the same parents. Where other names do match, an odd one
    /// is more likely another bone, unless it lies in the same place or leads to a match.
    fn pair_renamed(
        &self,
        open: &[(usize, usize)],
        has_named_pairs: bool,
        pairs: &mut Pairs,
        notes: &mut Notes,
    ) {
        let leads_to_match = pairs.have_match_in_branch(self.source);
        let accepts = |joint, part: usize| {
            !has_named_pairs || leads_to_match[part] || self.distance(joint, part) <= SAME_BONE
        };
        self.pair_by_shape(open, CLEARLY_NEARER, accepts, pairs);
        let paired = open.iter().filter(|&&(_, part)| !pairs.is_open(part));
        if let Some(names) = listed(paired.map(|&(_, part)| self.source.parts[part].name)) {
            let cause = format!(
                "the model has no joints named {names}, so they are matched by their place in the skeleton"
            );
            notes.add(WarningKind::Repaired, cause);
        }
    }

    fn describe_parents(&self, joint: usize) -> String {
        let label = |joint: Option<usize>| {
            joint.map_or("none".into(), |at| format!("{at} ({})", quoted(&self.ours[at].name)))
        };
        let [joint, in_model, in_clips] =
            [Some(joint), self.ours[joint].parent, self.theirs[joint].parent].map(label);
        format!(
            "the parent of joint {joint} is {in_model} in the model and {in_clips} in the clips"
        )
    }
}
