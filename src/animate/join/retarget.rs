//! What retargeting needs to know of a body: which joints travel, and how long its legs are.

use super::fit::Fit;
use super::names::bare_name;
use super::notes::{Notes, listed};
use super::pairs::Pairs;
use super::source::Source;
use crate::base::error::Result;
use crate::base::warning::WarningKind;
use crate::model::{Driver, Model, Moment, Property};
use glam::Mat4;

pub(super) struct Proportions {
    /// By joint: whether its translation carries the body, and is not the length of a bone.
    pub(super) travels: Vec<bool>,
    /// By part: the factor on its translation.
    pub(super) travel_scales: Vec<f32>,
}

impl Proportions {
    /// Warns of the bones whose part slides within its parent, since they will not.
    pub(super) fn warn_of_sliding(&self, source: &Source, pairs: &Pairs, notes: &mut Notes) {
        let mut slides = vec![false; source.parts.len()];
        let drivers = source.clips.iter().flat_map(|clip| &clip.joints);
        for Driver { target, curve, .. } in
            drivers.filter(|driver| driver.property == Property::Translation)
        {
            let start = curve.sample(Moment::At(0.0));
            let is_bone = pairs.joint_of_part[*target].is_some_and(|joint| !self.travels[joint]);
            slides[*target] |= is_bone
                && curve.times.iter().any(|&time| {
                    curve.sample(Moment::At(time)).distance(start) > 0.02 * start.length()
                });
        }
        let names = source
            .parts
            .iter()
            .zip(slides)
            .filter_map(|(part, slides)| slides.then_some(part.name));
        if let Some(names) = listed(names) {
            notes.add(WarningKind::SkippedAnimation, format!("retargeting keeps the lengths of bones, so the translation of {names} is left out"));
        }
    }

    pub(super) fn new(
        model: &Model,
        worlds: &[Mat4],
        source: &Source,
        pairs: &Pairs,
        fit: &Fit,
    ) -> Result<Self> {
        let has_skin =
            if model.is_skinned() { model.joints_with_skin()? } else { vec![true; worlds.len()] };
        let travels = travelling_joints(model, &has_skin);
        let scale = leg_ratio(model, worlds, &has_skin, &travels, source, pairs, fit);
        let mut carries: Vec<_> = pairs
            .joint_of_part
            .iter()
            .map(|joint| joint.is_some_and(|joint| travels[joint]))
            .collect();
        source.mark_ancestors(&mut carries);
        let travel_scales =
            carries.into_iter().map(|carries| if carries { scale } else { 1.0 }).collect();
        Ok(Self { travels, travel_scales })
    }
}

/// Finds the joints that carry the body: those with no skin above them. A root may have some skin
/// too, so a joint that is named as the hips also counts, with all above it.
fn travelling_joints(model: &Model, has_skin: &[bool]) -> Vec<bool> {
    let (skeleton, mut travels) = (model.skeleton(), vec![false; model.joints().len()]);
    for bone in &skeleton.bones {
        travels[bone.joint] = bone.parent.is_none_or(|parent| travels[parent] && !has_skin[parent]);
    }
    let is_hips = |&joint: &usize| {
        matches!(&*bare_name(&skeleton.joints[joint].name), "hips" | "hip" | "pelvis")
    };
    if let Some(hips) = skeleton.bones.iter().map(|bone| bone.joint).find(is_hips) {
        for joint in skeleton.ancestry(hips) {
            travels[joint] = true;
        }
    }
    travels
}

/// How much higher our hips stand above the feet than theirs would in the same pose.
fn leg_ratio(
    model: &Model,
    worlds: &[Mat4],
    has_skin: &[bool],
    travels: &[bool],
    source: &Source,
    pairs: &Pairs,
    fit: &Fit,
) -> f32 {
    let (skeleton, up) = (model.skeleton(), model.up_axis() as usize);
    let height = |joint: usize| worlds[joint].w_axis[up] - fit.outer.w_axis[up];
    let body = (0..worlds.len()).filter(|&joint| {
        has_skin[joint] && !travels[joint] && pairs.part_of_joint[joint].is_some()
    });
    let Some(foot) = body.min_by(|&a, &b| height(a).total_cmp(&height(b))) else { return 1.0 };

    let (mut ours, mut theirs) = (0.0, 0.0);
    for bone in fit
        .bones
        .iter()
        .filter(|bone| !travels[bone.joint] && skeleton.is_in_branch(foot, bone.joint))
    {
        let (own, other) =
            (bone.ours.in_model_space, fit.outer.transform_vector3(bone.theirs.in_model_space));
        ours -= own[up];
        theirs -= own[up] * other.length() / own.length();
    }
    // A body without legs has only the height of its hips to go by.
    if ours <= 0.0
        && let Some(hips) = skeleton.ancestry(foot).find(|&joint| travels[joint])
        && let Some(part) = pairs.part_of_joint[hips]
    {
        ours = height(hips);
        theirs = fit.outer.transform_vector3(source.parts[part].world.w_axis.truncate())[up];
    }
    if ours > 0.0 && theirs > 0.0 && (ours / theirs).is_normal() { ours / theirs } else { 1.0 }
}
