//! Moves clips to another skeleton, or a skeleton and its clips to another space.

use crate::error::{Error, Result, quoted};
use crate::model::{Animation, Joint, Keys, Model, Skeleton, Track};
use glam::Affine3A;
use std::collections::HashMap;
use std::sync::Arc;

impl Model {
    /// A model that shares this one's data and also has the clips of `other`, after its own.
    ///
    /// Joints are matched by name, or else by index, and must have the same parents. Joints that
    /// the clips do not name stay at rest. Poses and GPU models of this model fit the new one too.
    pub fn with_clips(&self, other: &Self) -> Result<Self> {
        if other.animations.is_empty() {
            return Err(Error::argument("the file of clips has no animations"));
        }
        let sources = match_joints(self.joints(), other.joints())
            .map_err(|how| Error::argument(format!("the clips do not fit the skeleton: {how}")))?;
        let change = self.skeleton.space * other.skeleton.space.inverse();
        let mut animations = self.animations.to_vec();
        animations.extend(retarget(&other.animations, &self.skeleton, &sources, &change));
        animations.sort_by_key(|animation| animation.kind);
        Ok(Self { animations: animations.into(), ..self.clone() })
    }
}

/// For each of our joints, the one of theirs that drives it; or how the two differ.
fn match_joints(ours: &[Joint], theirs: &[Joint]) -> Result<Vec<Option<usize>>, String> {
    let by_name: HashMap<_, _> =
        ours.iter().enumerate().map(|(at, joint)| (&joint.name, at)).collect();
    let named =
        |joint: &Joint| by_name.get(&joint.name).copied().filter(|_| !joint.name.is_empty());
    let agrees_with_index = |(at, joint): (usize, &Joint)| {
        named(joint).is_none() || ours.get(at).is_some_and(|own| own.name == joint.name)
    };
    let by_index = ours.len() == theirs.len() && theirs.iter().enumerate().all(agrees_with_index);
    if !by_index && theirs.iter().all(|joint| named(joint).is_none()) {
        let (theirs, ours) = (theirs.len(), ours.len());
        return Err(format!(
            "they have {theirs} joints and the model has {ours}, with no names in common"
        ));
    }
    let target = |(at, joint): (usize, &Joint)| {
        let found = if by_index { Some(at) } else { named(joint) };
        found.ok_or_else(|| format!("the model has no joint named {}", quoted(&joint.name)))
    };
    let targets = theirs.iter().enumerate().map(target).collect::<Result<Vec<_>, _>>()?;

    let label = |joint: Option<usize>| {
        joint.map_or("none".into(), |at| format!("{at} ({})", quoted(&ours[at].name)))
    };
    let mut sources = vec![None; ours.len()];
    for (source, (joint, &target)) in theirs.iter().zip(&targets).enumerate() {
        let (parent, own) = (joint.parent.map(|parent| targets[parent]), ours[target].parent);
        let [joint, in_clips, in_model] = [Some(target), parent, own].map(label);
        if parent != own {
            return Err(format!(
                "the parent of joint {joint} is {in_model} in the model and {in_clips} in the clips"
            ));
        }
        if sources[target].replace(source).is_some() {
            return Err(format!("two of their joints have the name of joint {joint}"));
        }
    }
    Ok(sources)
}

fn retarget(
    clips: &[Animation],
    skeleton: &Skeleton,
    sources: &[Option<usize>],
    change: &Affine3A,
) -> Vec<Animation> {
    let convert = |old: &Keys| {
        let mut keys =
            Keys { tracks: Vec::new(), rows: old.rows.clone(), row_length: old.row_length };
        for ((joint, &rest), source) in skeleton.joints.iter().zip(&skeleton.rest).zip(sources) {
            let is_root = joint.parent.is_none();
            keys.tracks.push(match source.map(|source| old.tracks[source]) {
                None => Track::Still(rest),
                Some(Track::Still(still)) => Track::Still(still.in_space(change, is_root)),
                Some(Track::Moving(column)) => {
                    let own = keys.rows.iter_mut().skip(column).step_by(old.row_length);
                    own.for_each(|key| *key = key.in_space(change, is_root));
                    Track::Moving(column)
                }
            });
        }
        Arc::new(keys)
    };
    let mut converted = HashMap::new();
    let moved = |clip: &Animation| Animation {
        keys: converted
            .entry(Arc::as_ptr(&clip.keys))
            .or_insert_with(|| convert(&clip.keys))
            .clone(),
        ..clip.clone()
    };
    clips.iter().map(moved).collect()
}

/// Follows the model's vertices into another space; see `Trs::in_space`.
pub(crate) fn change_space(model: &mut Model, change: &Affine3A) {
    let old = &model.skeleton;
    let parts = old.joints.iter().zip(&old.rest);
    let parts = parts
        .map(|(it, rest)| (it.name.clone(), it.parent, rest.in_space(change, it.parent.is_none())));
    let Ok(skeleton) = Skeleton::new(parts.collect(), *change * old.space) else { return };
    let sources: Vec<_> = (0..skeleton.joints.len()).map(Some).collect();
    model.animations = retarget(&model.animations, &skeleton, &sources, change).into();
    model.skeleton = Arc::new(skeleton);
}
