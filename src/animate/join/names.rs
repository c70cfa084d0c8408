//! Pairs parts and joints by name: as the caller says, then exactly, then without namespaces.

use super::notes::Notes;
use super::pairs::Pairs;
use super::source::Source;
use crate::base::error::{Error, ErrorKind, Result, quoted};
use crate::base::warning::WarningKind;
use crate::model::Model;
use foldhash::HashMap;
use std::collections::VecDeque;

pub(super) fn pair(
    model: &Model,
    source: &Source,
    given: &[(&str, Option<&str>)],
    notes: &mut Notes,
) -> Result<Pairs> {
    let mut pairs = Pairs::new(model.joints().len(), source.parts.len());
    for &pair in given {
        pair_as_given(model, source, pair, &mut pairs, notes)?;
    }
    // Joints go first, since a mesh is often named like a bone.
    for are_joints in [true, false] {
        for key in [str::to_owned, bare_name] {
            pair_by_key(model, source, are_joints, key, &mut pairs);
        }
    }
    Ok(pairs)
}

fn pair_as_given(
    model: &Model,
    source: &Source,
    (theirs, ours): (&str, Option<&str>),
    pairs: &mut Pairs,
    notes: &mut Notes,
) -> Result<()> {
    let find = |name| {
        let cause = || format!("the model has no joint named {}", quoted(name));
        model.find_joint(name).ok_or_else(|| Error::new(ErrorKind::NotFound, cause()))
    };
    let joint = ours.map(find).transpose()?;
    let named = (0..source.parts.len()).filter(|&part| source.parts[part].name == theirs);
    let Some(part) = named.min_by_key(|&part| source.parts[part].joint.is_none()) else {
        notes.add(
            WarningKind::UnmetOption,
            format!("the clips have no joint named {}", quoted(theirs)),
        );
        return Ok(());
    };
    if !pairs.is_open(part) || joint.is_some_and(|joint| pairs.part_of_joint[joint].is_some()) {
        let cause = format!(
            "{} or {} is in two pairs of joints",
            quoted(theirs),
            quoted(ours.unwrap_or_default())
        );
        return Err(Error::argument(cause));
    }
    match joint {
        Some(joint) => pairs.link(joint, part),
        None => pairs.is_barred[part] = true,
    }
    Ok(())
}

/// A name in lower case, without its namespace, and without the separators that exporters replace.
pub(super) fn bare_name(name: &str) -> String {
    let name = name.rsplit([':', '|']).next().unwrap_or(name).to_lowercase();
    // Some exporters drop the colon of this one namespace, which may be numbered.
    let name = name
        .strip_prefix("mixamorig")
        .map_or(&*name, |rest| rest.trim_start_matches(char::is_numeric));
    name.replace([' ', '_', '.', '-'], "")
}

/// The free joints that have one key.
#[derive(Default)]
struct Namesakes {
    joints: VecDeque<usize>,
    by_parent: HashMap<Option<usize>, VecDeque<usize>>,
    /// The number of open parts with that key.
    part_count: usize,
}

fn pair_by_key(
    model: &Model,
    source: &Source,
    are_joints: bool,
    key: fn(&str) -> String,
    pairs: &mut Pairs,
) {
    let mut by_key = HashMap::<String, Namesakes>::default();
    for (number, joint) in model.joints().iter().enumerate() {
        if pairs.part_of_joint[number].is_none() {
            let namesakes = by_key.entry(key(&joint.name)).or_default();
            namesakes.joints.push_back(number);
            namesakes.by_parent.entry(joint.parent).or_default().push_back(number);
        }
    }
    by_key.remove("");
    let takes_part = |part: usize, pairs: &Pairs| {
        pairs.is_open(part) && source.parts[part].joint.is_some() == are_joints
    };
    for part in (0..source.parts.len()).filter(|&part| takes_part(part, pairs)) {
        if let Some(namesakes) = by_key.get_mut(&key(source.parts[part].name)) {
            namesakes.part_count += 1;
        }
    }

    let matched_parents = pairs.matched_parents(model.skeleton());
    let leads_to_match = pairs.have_match_in_branch(source);
    // By part: its joint, or that of the nearest part above it that has one.
    let mut nearest = vec![None; source.parts.len()];
    for (number, part) in source.parts.iter().enumerate() {
        let above = part.parent.and_then(|parent| nearest[parent]);
        let is_in_skeleton = are_joints || above.is_some() || leads_to_match[number];
        if takes_part(number, pairs)
            && is_in_skeleton
            && let Some(namesakes) = by_key.get_mut(&key(part.name))
        {
            let is_free = |&joint: &usize| pairs.part_of_joint[joint].is_none();
            let first = namesakes.joints.front().copied().filter(is_free);
            // Where the name alone does not decide, the joint must hang from the same parent.
            let is_clear = are_joints && namesakes.joints.len() == 1 && namesakes.part_count == 1;
            let found =
                first.filter(|&joint| is_clear || matched_parents[joint] == above).or_else(|| {
                    let children = namesakes.by_parent.get_mut(&above)?;
                    std::iter::from_fn(|| children.pop_front()).find(is_free)
                });
            if let Some(joint) = found {
                pairs.link(joint, number);
            }
        }
        nearest[number] = pairs.joint_of_part[number].or(above);
    }
}
