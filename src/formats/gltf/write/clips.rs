//! Animations. glTF has no jumps and no wrap, so both are spelt out in keys.

use super::builder::{Builder, Element, Use, with_zeros};
use super::json::List;
use super::meshes::Object;
use super::nodes::{Target, Tree};
use crate::animate::{WeightChange, WeightTracks, merge_changes};
use crate::base::error::{Error, Result, quoted};
use crate::base::memory::{self, Gather};
use crate::base::warning::WarningKind;
use crate::formats::Output;
use crate::model::{
    ComponentType, Curve, Curves, Driver, Interpolation, Model, Moment, Property, slerp,
};
use glam::{Vec4, Vec4Swizzles};
use serde_json::json;

/// How far a component of a quaternion may depart from its curve between the written keys.
const ROTATION_TOLERANCE: f32 = 1e-5;
const MOST_HALVINGS: u32 = 7;

/// Not every reader takes sparse weights, so a table with fewer values than this stays dense.
const LEAST_SPARSE_TABLE: usize = 1 << 16;

/// The channels of one animation, as they are written.
struct Channels<'a, 'b> {
    clip: &'a Curves,
    file: &'a mut Builder<'b>,
    samplers: List,
    channels: List,
}

pub(super) fn write(
    model: &Model,
    tree: &Tree,
    objects: &[Object],
    file: &mut Builder,
    output: &mut Output,
) -> Result<()> {
    let mut objects_of_weight = memory::filled(Vec::new(), model.morphs().weight_count)?;
    for (number, object) in objects.iter().enumerate() {
        for &weight in object.weights.iter() {
            memory::push(&mut objects_of_weight[weight], number)?;
        }
    }
    let first_morphing = objects.first();
    for animation in model.rig.animations.iter() {
        let clip = &animation.curves(model.skeleton())?;
        let mut out = Channels { clip, file, samplers: List::default(), channels: List::default() };
        for driver in &clip.joints {
            if let Some(target) = &tree.joints[driver.target] {
                out.add_transform(driver, target)?;
            }
        }
        // A clip that counts as skeletal needs a joint's channel to load as such again, even if
        // that only holds the rest pose.
        if clip.joints.is_empty()
            && animation.kind.moves_joints()
            && let Some(Some(target)) = tree.joints.first()
        {
            let curve = Curve::constant(Property::Rotation.of(&model.skeleton().rest[0]));
            let driver = Driver { target: 0, property: Property::Rotation, curve };
            out.add_transform(&driver, target)?;
        }
        for driver in &clip.attachments {
            out.add_transform(driver, &tree.attachments[driver.target])?;
        }
        if animation.kind.moves_vertices() {
            let driven = clip.weight_tracks(|weight| &objects_of_weight[weight]);
            if let Some(object) = first_morphing.filter(|_| driven.is_empty()) {
                out.add_weights(model, object, &WeightTracks::default())?;
            }
            for (object, tracks) in driven {
                out.add_weights(model, &objects[object], &tracks)?;
            }
        }

        let Channels { samplers, channels, .. } = out;
        if channels.len() == 0 {
            let name = quoted(&animation.name);
            let cause = format!("animation {name} moves nothing, which glTF cannot hold");
            output.warn(WarningKind::SkippedAnimation, cause);
            continue;
        }
        let extras = json!({"fps": animation.fps, "loop": animation.loops});
        let fields = json!({"name": animation.name, "extras": extras});
        let lists = [("samplers", samplers), ("channels", channels)];
        file.list("animations").push_object(&fields, lists)?;
    }
    Ok(())
}

/// The keys of a channel: times in seconds that rise strictly, and the moment that each shows.
#[derive(Default)]
struct Timeline {
    seconds: Vec<f32>,
    moments: Vec<Moment>,
}

impl Timeline {
    /// glTF has no jumps, so the moment just before a time gets the next float below it.
    fn new(moments: impl IntoIterator<Item = Moment>, clip: &Curves) -> Result<Self> {
        let mut timeline = Self::default();
        for moment in moments {
            let mut seconds = (f64::from(moment.time()) / f64::from(clip.rate)) as f32;
            if matches!(moment, Moment::JustBefore(_)) {
                seconds = seconds.next_down();
            }
            if seconds >= 0.0 && timeline.seconds.last().is_none_or(|&last| last < seconds) {
                memory::push(&mut timeline.seconds, seconds)?;
                memory::push(&mut timeline.moments, moment)?;
            }
        }
        Ok(timeline)
    }
}

impl Channels<'_, '_> {
    fn add(
        &mut self,
        (node, path): (usize, &str),
        interpolation: Interpolation,
        seconds: &[f32],
        values: usize,
    ) -> Result<()> {
        let name = match interpolation {
            Interpolation::Step => "STEP",
            Interpolation::Cubic => "CUBICSPLINE",
            _ => "LINEAR",
        };
        let times = self.file.floats(seconds.iter().map(|&time| [time]), Use::Other)?;
        let sampler = json!({"input": times, "output": values, "interpolation": name});
        let sampler = self.samplers.push(&sampler)?;
        self.channels.push(&json!({"sampler": sampler, "target": {"node": node, "path": path}}))?;
        Ok(())
    }

    /// Whether a curve can be written key for key.
    fn is_native(&self, curve: &Curve) -> bool {
        let times = &curve.times;
        let is_in_range = times[0] >= 0.0 && times[times.len() - 1] <= self.clip.length;
        matches!(curve.interpolation, Interpolation::Step | Interpolation::Cubic)
            && (self.clip.rate == 1.0 && is_in_range && times.len() > 1)
            && times.is_sorted_by(|a, b| a < b)
    }

    /// Whether a curve that is written key for key needs one more key at the end of the clip. A glTF
    /// animation lasts until its latest key, so the first channel always runs to the end.
    fn needs_last_key(&self, curve: &Curve) -> bool {
        self.channels.len() == 0 && curve.times[curve.times.len() - 1] < self.clip.length
    }

    fn add_transform(&mut self, driver: &Driver, target: &Target) -> Result<()> {
        let property = driver.property;
        let (node, folded) = match property {
            Property::Translation => (target.pivot, &target.pivot_fold),
            _ => (target.node, &target.node_fold),
        };
        let values = memory::copied(&driver.curve.values)?;
        let curve = Curve { values, times: driver.curve.times.clone(), ..driver.curve };
        let mut driver = Driver { curve, ..*driver };
        driver.fold(folded);

        let curve = if !self.is_native(&driver.curve) {
            linearized(&driver, self.clip)?
        } else if self.needs_last_key(&driver.curve) {
            held_until(&driver.curve, self.clip.length)?
        } else {
            driver.curve
        };
        let values = match property {
            // The slopes of a cubic curve may pass 1.
            Property::Rotation
                if self.file.quantizes && curve.interpolation != Interpolation::Cubic =>
            {
                let keys = curve.values.iter().map(Vec4::to_array);
                self.file.rounded(keys, (ComponentType::I16, true), Use::Other)?
            }
            Property::Rotation => {
                self.file.floats(curve.values.iter().map(Vec4::to_array), Use::Other)?
            }
            _ => {
                self.file.floats(curve.values.iter().map(|key| key.xyz().to_array()), Use::Other)?
            }
        };
        let path = ["translation", "rotation", "scale"][property as usize];
        self.add((node, path), curve.interpolation, &curve.times, values)
    }

    /// Writes a curve for each weight of an object. All of them have keys like `first`.
    fn add_native_weights<'c>(
        &mut self,
        channel: (usize, &str),
        first: &Curve,
        curves: impl Iterator<Item = &'c Curve> + Clone,
    ) -> Result<()> {
        let rows = 0..first.values.len();
        let values = rows.flat_map(|row| curves.clone().map(move |curve| [curve.values[row].x]));
        let values = self.file.floats(values, Use::Other)?;
        self.add(channel, first.interpolation, &first.times, values)
    }

    fn add_weights(&mut self, model: &Model, object: &Object, tracks: &WeightTracks) -> Result<()> {
        let (channel, columns) = ((object.node, "weights"), object.weights.len());
        let curves = tracks.curves.values();
        if let Some(&first) = curves.clone().next()
            && tracks.sequences.is_empty()
            && curves.len() == columns
            && self.is_native(first)
            && curves.clone().all(|curve| curve.has_keys_like(first))
        {
            if !self.needs_last_key(first) {
                return self.add_native_weights(channel, first, curves.copied());
            }
            let mut held = memory::with_room(columns)?;
            for curve in curves {
                held.push(held_until(curve, self.clip.length)?);
            }
            return self.add_native_weights(channel, &held[0], held.iter());
        }

        let timeline = Timeline::new(tracks.moments(self.clip)?, self.clip)?;
        let (keys, count) =
            (timeline.seconds.len(), timeline.seconds.len().saturating_mul(columns));
        if u32::try_from(count).is_err() {
            let cause = format!("{keys} keys of {columns} morph weights are more than glTF holds");
            return Err(Error::too_large(cause));
        }
        let mut changes = tracks.changes(&timeline.moments, |_| 0.0)?;
        for &weight in object.weights.iter().filter(|weight| !tracks.curves.contains_key(weight)) {
            let (amount, weight) = (model.morphs().rest_weight(weight), weight as u32);
            if amount != 0.0 {
                let held = (0..keys as u32).map(|moment| WeightChange { moment, weight, amount });
                memory::extend(&mut changes, held)?;
            }
        }
        merge_changes(&mut changes);
        let element = |change: WeightChange| {
            let column = object.weights.binary_search(&(change.weight as usize)).ok()?;
            let index = change.moment * columns as u32 + column as u32;
            Some(Element { index, value: [change.amount] })
        };
        let elements = changes.into_iter().filter_map(element).gather()?;
        let values = if count >= LEAST_SPARSE_TABLE && count > 4 * elements.len() {
            self.file.sparse(count, &elements)?
        } else {
            self.file.floats(with_zeros(count, &elements), Use::Other)?
        };
        self.add(channel, Interpolation::Linear, &timeline.seconds, values)
    }
}

/// A copy of a step or cubic curve, with one more key that holds its last value until `end`.
fn held_until(curve: &Curve, end: f32) -> Result<Curve> {
    let mut values = memory::copied(&curve.values)?;
    let last = values.len() - 1;
    if curve.interpolation == Interpolation::Cubic {
        // A cubic key is a slope, a value and a slope. The curve must leave its old end flat.
        values[last] = Vec4::ZERO;
        let value = values[last - 1];
        memory::extend(&mut values, [Vec4::ZERO, value, Vec4::ZERO])?;
    } else {
        let value = values[last];
        memory::push(&mut values, value)?;
    }
    let times = curve.times.iter().copied().chain([end]).gather()?;
    memory::require_room(size_of_val(&times[..]))?;
    Ok(Curve { interpolation: curve.interpolation, times: times.into(), values })
}

/// A curve in seconds that follows the driver's own with glTF's linear interpolation, which is a
/// slerp for rotations.
fn linearized(Driver { property, curve, .. }: &Driver, clip: &Curves) -> Result<Curve> {
    let value = |moment| match property {
        Property::Rotation => curve.sample(moment).normalize_or(Vec4::W),
        _ => curve.sample(moment),
    };
    let mut times = clip.span(curve.bends(clip)?)?;
    if curve.interpolation == Interpolation::Nlerp {
        for piece in 1..times.len() {
            subdivide(curve, [times[piece - 1], times[piece]], 0, &mut times)?;
        }
        times = clip.span(times)?;
    }
    let moments = times.into_iter().flat_map(|time| {
        let [before, at] = Moment::sides(time);
        (value(before) != value(at)).then_some(before).into_iter().chain([at])
    });
    let timeline = Timeline::new(moments, clip)?;
    let values = timeline.moments.into_iter().map(value).gather()?;
    memory::require_room(size_of_val(&timeline.seconds[..]))?;
    Ok(Curve { interpolation: Interpolation::Linear, times: timeline.seconds.into(), values })
}

/// Adds times between two keys until a slerp between them follows the curve's nlerp.
fn subdivide(
    curve: &Curve,
    [start, end]: [f32; 2],
    depth: u32,
    times: &mut Vec<f32>,
) -> Result<()> {
    let at = |moment| curve.sample(moment).normalize_or(Vec4::W);
    let (from, to) = (at(Moment::At(start)), at(Moment::JustBefore(end)));
    let is_close = |share: f32| {
        let slerped = slerp(from, to, share).normalize();
        let sampled = at(Moment::At(start + (end - start) * share));
        slerped.abs_diff_eq(sampled * slerped.dot(sampled).signum(), ROTATION_TOLERANCE)
    };
    if depth < MOST_HALVINGS && !(is_close(0.25) && is_close(0.6)) {
        let middle = start.midpoint(end);
        memory::push(times, middle)?;
        subdivide(curve, [start, middle], depth + 1, times)?;
        subdivide(curve, [middle, end], depth + 1, times)?;
    }
    Ok(())
}
