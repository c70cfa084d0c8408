//! Makes the curves of our joints from those of the other file's parts.
//!
//! A joint moves against its nearest matched parent as its part does against that parent's part. Where
//! all between the two parts stands still, that takes the same keys. Otherwise it is sampled anew.

use super::fit::Fit;
use super::notes::Notes;
use super::pairs::Pairs;
use super::retarget::Proportions;
use super::source::Source;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather};
use crate::base::order::sort_floats;
use crate::model::{
    Curve, Curves, Driver, Interpolation, Model, Moment, Property, Skeleton, Trs, are_alike,
    inverse,
};
use glam::{Mat3A, Mat4, Quat, Vec3A, Vec4};
use std::sync::Arc;

/// New keys are made this many times a second, since a parent's rotation moves its children along
/// arcs.
const SAMPLE_RATE: f32 = 60.0;
const MOST_STEPS_BETWEEN_KEYS: f32 = 64.0;

/// The most samples for each key of a clip. Long lines of parts with times of their own could
/// otherwise ask for the cube of their number.
const SAMPLES_FOR_A_KEY: usize = 2048;

/// How one joint follows its part.
struct Link {
    joint: usize,
    part: usize,
    /// The part of the nearest matched joint above, if any.
    anchor: Option<usize>,
    /// The transform from the anchor's space, or their model space, to that of the joint's parent.
    outer: Mat4,
    /// The transform from the joint's space to its part's.
    inner: Trs,
}

pub(super) struct Converter<'a> {
    skeleton: &'a Skeleton,
    source: &'a Source<'a>,
    links: Vec<Link>,
    /// The index of each part's link.
    link_of_part: Vec<Option<usize>>,
    /// The links that hang on more parts than their own, or that leave the rest pose without any curve.
    /// Every clip needs these, and of the others only those whose part it drives.
    always_needed: Vec<usize>,
    /// The factor from lengths in the other model to ours.
    pub(super) scale: f32,
    proportions: Option<Proportions>,
    /// Whether the scene is kept. The host can then change where the joints rest, so a clip must
    /// hold what it drives.
    is_kept: bool,
}

impl<'a> Converter<'a> {
    pub(super) fn new(
        model: &'a Model,
        source: &'a Source,
        mut pairs: Pairs,
        retargets: bool,
        notes: &mut Notes,
    ) -> Result<Self> {
        let (skeleton, is_kept) = (&**model.skeleton(), model.keeps_scene());
        let worlds = skeleton.rest_matrices();
        let fit = Fit::new(model, &worlds, source, &pairs, notes)?;
        let proportions = retargets
            .then(|| Proportions::new(model, &worlds, source, &pairs, &fit))
            .transpose()?;
        if let Some(proportions) = &proportions {
            proportions.warn_of_sliding(source, &pairs, notes);
        }
        if is_kept {
            release_still_tops(source, &mut pairs);
        }
        // By joint: the anchor of its children, and the matrix from that one's space to its own.
        let (mut links, mut above) = (Vec::new(), vec![(None, Mat4::IDENTITY); worlds.len()]);
        for bone in &skeleton.bones {
            let (joint, inner) = (bone.joint, fit.inner[bone.joint]);
            let (anchor, outer) = bone.parent.map_or((None, fit.outer), |parent| above[parent]);
            above[joint] = match pairs.part_of_joint[joint] {
                Some(part) => {
                    links.push(Link { joint, part, anchor, outer, inner });
                    (Some(part), inverse(inner.matrix()).unwrap_or_default())
                }
                None => {
                    (anchor, inverse(skeleton.rest[joint].matrix()).unwrap_or_default() * outer)
                }
            };
        }
        let mut link_of_part = vec![None; source.parts.len()];
        for (number, link) in links.iter().enumerate() {
            link_of_part[link.part] = Some(number);
        }
        let scale = (fit.outer * Mat4::from(source.change)).x_axis.length();
        if !scale.is_finite() {
            return Err(Error::beyond_float_in_rig());
        }
        let mut converter = Self {
            skeleton,
            source,
            links,
            link_of_part,
            always_needed: Vec::new(),
            scale,
            proportions,
            is_kept,
        };
        let (still, mut budget) = (Curves::new(1.0, 0.0), usize::MAX);
        for (number, link) in converter.links.iter().enumerate() {
            if source.parts[link.part].parent != link.anchor
                || !converter.drivers(link, &still, &mut budget)?.is_empty()
            {
                converter.always_needed.push(number);
            }
        }
        Ok(converter)
    }

    pub(super) fn convert(&self, clip: &Curves) -> Result<Vec<Driver>> {
        let driven = clip.joints.iter().filter_map(|driver| self.link_of_part[driver.target]);
        let mut needed = driven.chain(self.always_needed.iter().copied()).gather()?;
        needed.sort_unstable();
        needed.dedup();
        let key_count: usize = clip.joints.iter().map(|driver| driver.curve.times.len()).sum();
        let (mut all, mut budget) =
            (Vec::new(), SAMPLES_FOR_A_KEY * (key_count + self.source.parts.len()));
        for number in needed {
            memory::extend(&mut all, self.drivers(&self.links[number], clip, &mut budget)?)?;
        }
        Ok(all)
    }

    /// Makes the curves of one joint. `budget` is the number of samples of parts that may still be
    /// taken.
    fn drivers(&self, link: &Link, clip: &Curves, budget: &mut usize) -> Result<Vec<Driver>> {
        let mut drivers = match self.steady_outer(link, clip) {
            Some(outer) => self.same_keys(link, &outer, clip),
            None => self.new_keys(link, clip, budget)?,
        };
        if let Some(proportions) = &self.proportions {
            self.keep_lengths(link, proportions, &mut drivers);
        }
        let rest = &self.skeleton.rest[link.joint];
        drivers.retain(|driver| {
            let is_held = self.is_kept && clip.driver(link.part, driver.property).is_some();
            is_held
                || driver.constant_value().is_none_or(|value| !driver.property.is_near(value, rest))
        });
        Ok(drivers)
    }

    fn travel_scale(&self, part: usize) -> f32 {
        self.proportions.as_ref().map_or(1.0, |proportions| proportions.travel_scales[part])
    }

    fn local(&self, part: usize, clip: &Curves, moment: Moment) -> Trs {
        let mut local = self.source.parts[part].rest;
        for Driver { property, curve, .. } in clip.drivers_of(part) {
            property.set(&mut local, curve.sample(moment));
        }
        Trs { translation: local.translation * self.travel_scale(part), ..local }
    }

    /// The parts from `part` up to, and without, the first that is `top` or above it.
    fn line(&self, part: Option<usize>, top: Option<usize>) -> impl Iterator<Item = usize> + Clone {
        let is_in_line = move |&part: &usize| {
            top.is_none_or(|top| part != top && !self.source.is_below(top, Some(part)))
        };
        self.source.ancestry(part).take_while(is_in_line)
    }

    /// The transform from the space of a link's parent part to that of its joint's parent, if that never
    /// changes in a clip and scales evenly.
    fn steady_outer(&self, link: &Link, clip: &Curves) -> Option<Trs> {
        let between = self.line(self.source.parts[link.part].parent, link.anchor);
        let mut drivers = between.clone().flat_map(|part| clip.drivers_of(part));
        if !self.source.is_below(link.part, link.anchor)
            || drivers.any(|driver| driver.constant_value().is_none())
        {
            return None;
        }
        let matrix = link.outer * product(between, |part| self.local(part, clip, Moment::At(0.0)));
        if matrix.abs_diff_eq(Mat4::IDENTITY, 0.0) {
            return Some(Trs::IDENTITY);
        }
        let outer = Trs::from_matrix(&matrix)?;
        let even = Trs { scale: Vec3A::splat(outer.scale.y), ..outer };
        are_alike(even.matrix(), matrix).then_some(even)
    }

    fn same_keys(&self, link: &Link, outer: &Trs, clip: &Curves) -> Vec<Driver> {
        let Trs { rotation, scale, .. } = link.inner;
        let axes = Mat3A::from_quat(rotation).transpose();
        // Each of our axes takes the scale of those of theirs that it lies along.
        let shares = Mat3A::from_cols(
            axes.x_axis * axes.x_axis,
            axes.y_axis * axes.y_axis,
            axes.z_axis * axes.z_axis,
        );
        let convert = |property: Property| {
            let held = || Curve::constant(property.of(&self.source.parts[link.part].rest));
            let mut curve =
                clip.driver(link.part, property).map_or_else(held, |driver| driver.curve.clone());
            curve.change_values(|value, _| match property {
                Property::Translation => value * self.travel_scale(link.part),
                Property::Rotation => (Quat::from_vec4(value) * rotation).into(),
                Property::Scale => (shares * Vec3A::from_vec4(value) * scale).extend(0.0),
            });
            let mut driver = Driver { target: link.joint, property, curve };
            driver.fold(outer);
            driver
        };
        Property::ALL.map(convert).into()
    }

    /// A joint's local transform, given that of each part. `None` if that flattens space.
    fn follow(&self, link: &Link, local: impl Fn(usize) -> Trs) -> Option<Trs> {
        let down = product(self.line(Some(link.part), link.anchor), &local);
        let up = inverse(product(self.line(link.anchor, Some(link.part)), &local))?;
        Trs::from_matrix(&(link.outer * up * down * link.inner.matrix()))
    }

    fn new_keys(&self, link: &Link, clip: &Curves, budget: &mut usize) -> Result<Vec<Driver>> {
        let parts =
            self.line(Some(link.part), link.anchor).chain(self.line(link.anchor, Some(link.part)));
        let moments = moments(parts.clone().flat_map(|part| clip.drivers_of(part)), clip)?;
        *budget = budget.checked_sub(moments.len() * parts.count()).ok_or_else(|| {
            Error::too_large("too many moving nodes that the model lacks lie above its joints; leave them out by the joint options")
        })?;
        let (mut keys, mut last) =
            (memory::with_room(moments.len())?, self.skeleton.rest[link.joint]);
        for &moment in &moments {
            let flattened = Trs { scale: Vec3A::ZERO, ..last };
            last = self.follow(link, |part| self.local(part, clip, moment)).unwrap_or(flattened);
            keys.push(last);
        }
        let times: Arc<[f32]> = moments.iter().map(|moment| moment.time()).collect();
        let driver = |property: Property| {
            let interpolation = property.blend(Interpolation::Slerp);
            let values = keys.iter().map(|key| property.of(key)).gather()?;
            Ok(Driver {
                target: link.joint,
                property,
                curve: Curve { interpolation, times: times.clone(), values },
            })
        };
        Property::ALL.into_iter().map(driver).collect()
    }

    /// Leaves a bone where it rests in its parent, and lets it scale only as their bone changes its own.
    fn keep_lengths(&self, link: &Link, proportions: &Proportions, drivers: &mut Vec<Driver>) {
        drivers.retain(|driver| {
            driver.property != Property::Translation || proportions.travels[link.joint]
        });
        let Some(theirs) = self.follow(link, |part| self.source.parts[part].reference) else {
            return;
        };
        let factors: Vec4 = (self.skeleton.rest[link.joint].scale / theirs.scale).abs().extend(0.0);
        for driver in drivers
            .iter_mut()
            .filter(|driver| driver.property == Property::Scale && factors.is_finite())
        {
            driver.curve.change_values(|value, _| value * factors);
        }
    }
}

/// In a kept scene, the nodes above a character are joints too and may carry other things. So a joint
/// stays as it is unless the clips move its part or one above that.
fn release_still_tops(source: &Source, pairs: &mut Pairs) {
    let mut is_carried = vec![false; source.parts.len()];
    for (number, part) in source.parts.iter().enumerate() {
        is_carried[number] = part.is_moved || part.parent.is_some_and(|parent| is_carried[parent]);
        if !is_carried[number] {
            pairs.unlink(number);
        }
    }
}

/// The matrix of a line of parts, which starts with the lowest.
fn product(line: impl Iterator<Item = usize>, local: impl Fn(usize) -> Trs) -> Mat4 {
    line.fold(Mat4::IDENTITY, |below, part| local(part).matrix() * below)
}

/// The moments at which to sample some curves together. A jump has one on either side.
fn moments<'a>(drivers: impl Iterator<Item = &'a Driver>, clip: &Curves) -> Result<Vec<Moment>> {
    let (mut bends, mut jumps) = (vec![0.0], Vec::new());
    for driver in drivers {
        memory::extend(&mut bends, driver.curve.bends(clip)?)?;
        memory::extend(&mut jumps, driver.curve.jumps())?;
    }
    sort_floats(&mut bends);
    sort_floats(&mut jumps);
    bends.dedup();
    let mut moments = vec![Moment::At(bends[0])];
    for &[from, to] in bends.array_windows() {
        let steps =
            ((to - from) / clip.rate * SAMPLE_RATE).round().clamp(1.0, MOST_STEPS_BETWEEN_KEYS);
        let inside = (1..steps as u32).map(|step| from + (to - from) * (step as f32 / steps));
        memory::extend(&mut moments, inside.filter(|&time| time < to).map(Moment::At))?;
        let is_jump = jumps.binary_search_by(|jump| jump.total_cmp(&to)).is_ok();
        memory::extend(
            &mut moments,
            is_jump.then_some(Moment::JustBefore(to)).into_iter().chain([Moment::At(to)]),
        )?;
    }
    Ok(moments)
}
