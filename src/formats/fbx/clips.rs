//! Takes, which ufbx bakes into linear keys.

use super::parse::{allocator, describe};
use super::values::{quaternion, vector};
use crate::assemble::Clip;
use crate::base::error::{Error, Place, Result, quoted};
use crate::base::memory::{self, Gather};
use crate::base::order::sort_floats;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::{Curve, Curves, Driver, Interpolation, Moment, Property};
use glam::Vec4;

/// The keys a second that stand in for curves which are not straight.
const SAMPLE_RATE: f64 = 60.0;

/// A blend channel, whose shapes are morph targets from `first_target` on.
pub(super) struct Blend<'a> {
    pub(super) channel: &'a ufbx::BlendChannel,
    pub(super) first_target: usize,
}

pub(super) fn read(
    file: &ufbx::Scene,
    stack: &ufbx::AnimStack,
    blends: &[Blend],
    job: &mut Job,
) -> Result<Clip> {
    let options = ufbx::BakeOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        resample_rate: SAMPLE_RATE,
        key_reduction_enabled: true,
        ..Default::default()
    };
    let baked = ufbx::bake_anim(file, &stack.anim, options).map_err(|error| describe(&error))?;
    let name = stack.element.name.to_string();
    // ufbx's own `trim_start_time` ignores a start before 0, and gets inherited scales wrong after 0.
    let start = stack.anim.time_begin;
    let linear = |keys: &[ufbx::BakedVec3]| {
        let keys = keys.iter().map(|key| (key.time - start, vector(key.value).extend(0.0)));
        curve(Interpolation::Linear, keys, &name)
    };

    let mut curves = Curves::new(1.0, 0.0);
    for node in &baked.nodes {
        let turns =
            node.rotation_keys.iter().map(|key| (key.time - start, quaternion(key.value).into()));
        let all = [
            linear(&node.translation_keys)?,
            curve(Interpolation::Slerp, turns, &name)?,
            linear(&node.scale_keys)?,
        ];
        let drivers = Property::ALL.into_iter().zip(all);
        let target = node.typed_id as usize;
        memory::extend(
            &mut curves.joints,
            drivers.map(|(property, curve)| Driver { target, property, curve }),
        )?;
    }
    for blend in blends {
        let own = baked
            .elements
            .binary_search_by_key(&blend.channel.element.element_id, |it| it.element_id);
        let keys = own
            .ok()
            .and_then(|at| baked.elements[at].props.iter().find(|it| it.name == "DeformPercent"));
        if let Some(percent) = keys.map(|it| linear(&it.keys)).transpose()? {
            for (target, curve) in blend.weights(&percent) {
                if !curve.is_sound() {
                    return Err(Error::beyond_float_in_rig());
                }
                memory::count(&curve.values[..])?;
                memory::push(&mut curves.weights, (target, curve))?;
            }
        }
    }
    for property in baked.elements.iter().flat_map(|element| &element.props) {
        let is_read = property.name == "DeformPercent" || property.name.starts_with("Lcl ");
        if !is_read && !property.constant_value {
            let cause =
                format!("the animation of the property {} is left out", quoted(&property.name));
            job.warn(WarningKind::SkippedAnimation, Place::Whole, cause);
        }
    }
    let last_key = curves.each_curve().map(|it| it.times[it.times.len() - 1]).fold(0.0, f32::max);
    curves.length = Some(baked.playback_duration as f32)
        .filter(|it| it.is_normal() && *it > 0.0)
        .unwrap_or(last_key);
    Ok(Clip { name, curves, fps: file.settings.frames_per_second as f32, loops: false })
}

/// A curve from keys that each have a time and a value. `clip` is for the error.
fn curve(
    interpolation: Interpolation,
    keys: impl Iterator<Item = (f64, Vec4)> + Clone,
    clip: &str,
) -> Result<Curve> {
    let values = keys.clone().map(|(_, value)| value).gather()?;
    let curve = Curve { interpolation, times: keys.map(|(time, _)| time as f32).collect(), values };
    if !curve.is_sound() {
        return Err(Error::malformed(format!(
            "animation {} has a key that is not finite",
            quoted(clip)
        )));
    }
    memory::count(&*curve.times).map(|()| curve)
}

impl Blend<'_> {
    /// A channel goes through its shapes in turn, each of which is whole at its own percentage.
    fn weights(&self, percent: &Curve) -> impl Iterator<Item = (usize, Curve)> {
        let mut stops: Vec<_> = self
            .channel
            .keyframes
            .iter()
            .map(|it| 100.0 * it.target_weight as f32)
            .zip((0..).map(Some))
            .collect();
        stops.insert(stops.partition_point(|stop| stop.0 < 0.0), (0.0, None));
        let mut times = percent.times.to_vec();
        for (span, ends) in percent.times.windows(2).zip(percent.values.windows(2)) {
            let shares = stops[1..stops.len() - 1]
                .iter()
                .map(|stop| (stop.0 - ends[0].x) / (ends[1].x - ends[0].x));
            times.extend(
                shares
                    .filter(|it| *it > 0.0 && *it < 1.0)
                    .map(|it| span[0] + (span[1] - span[0]) * it),
            );
        }
        sort_floats(&mut times);
        let weight = move |shape, value: f32| {
            let upper = stops.partition_point(|stop| stop.0 < value).clamp(1, stops.len() - 1);
            let (from, to) = (stops[upper - 1], stops[upper]);
            let share =
                Some((value - from.0) / (to.0 - from.0)).filter(|it| it.is_finite()).unwrap_or(1.0);
            [(from.1, 1.0 - share), (to.1, share)]
                .into_iter()
                .find(|it| it.0 == Some(shape))
                .map_or(0.0, |it| it.1)
        };
        let curves = (0..self.channel.keyframes.len()).map(move |shape| {
            let values = times
                .iter()
                .map(|&time| Vec4::X * weight(shape, percent.sample(Moment::At(time)).x))
                .collect();
            Curve { interpolation: Interpolation::Linear, times: times[..].into(), values }
        });
        (self.first_target..).zip(curves)
    }
}
