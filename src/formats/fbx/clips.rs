//! Takes, which ufbx bakes into linear keys.

use super::extrapolation::Extrapolated;
use super::parse::{allocator, describe};
use super::shape_keys::{Blend, PERCENT};
use super::values::{quaternion, vector};
use crate::assemble::Clip;
use crate::base::error::{Error, Place, Result, quoted};
use crate::base::memory::{self, Gather};
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::{Curve, Curves, Driver, Interpolation, Property};
use glam::Vec4;
use std::collections::HashSet;

/// The fewest keys a second that stand in for curves which are not straight.
const LEAST_SAMPLE_RATE: f64 = 60.0;

/// The most keys that stand in for the stretch between two of the file's keys.
const MOST_KEYS_BETWEEN: usize = 512;

/// One take, and what ufbx has baked of it.
struct Take<'a> {
    file: &'a ufbx::Scene,
    stack: &'a ufbx::AnimStack,
    baked: &'a ufbx::BakedAnim,
    extrapolated: Extrapolated<'a>,
}

/// The keys a second to bake at: a whole multiple of the frame rate, so that each frame is exactly
/// what the artist saw.
fn sample_rate(file: &ufbx::Scene) -> f64 {
    match file.settings.frames_per_second {
        fps @ 1.0..=240.0 => fps * (LEAST_SAMPLE_RATE / fps - 0.01).ceil(),
        _ => LEAST_SAMPLE_RATE,
    }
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
        resample_rate: sample_rate(file),
        max_keyframe_segments: MOST_KEYS_BETWEEN,
        key_reduction_enabled: true,
        key_reduction_rotation: true,
        ..Default::default()
    };
    let baked = ufbx::bake_anim(file, &stack.anim, options).map_err(|error| describe(&error))?;
    let extrapolated = Extrapolated::new(file, &stack.anim, sample_rate(file));
    let take = Take { file, stack, baked: &baked, extrapolated };

    let mut curves = Curves::new(1.0, 0.0);
    for node in &baked.nodes {
        let target = node.typed_id as usize;
        let drivers = Property::ALL.into_iter().zip(take.node_curves(node)?);
        let drivers = drivers.map(|(property, curve)| Driver { target, property, curve });
        memory::extend(&mut curves.joints, drivers)?;
    }
    for blend in blends {
        let Some(percent) = take.property_curve(blend.driver())? else { continue };
        for (target, curve) in blend.weights(&percent) {
            if !curve.is_sound() {
                return Err(Error::beyond_float_in_rig());
            }
            memory::count(&curve.values[..])?;
            memory::push(&mut curves.weights, (target, curve))?;
        }
    }
    take.warn_of_other_properties(blends, job);
    let last_key =
        curves.each_curve().map(|curve| curve.times[curve.times.len() - 1]).fold(0.0, f32::max);
    curves.length = Some(baked.playback_duration as f32)
        .filter(|seconds| seconds.is_normal() && *seconds > 0.0)
        .unwrap_or(last_key);
    let (name, fps) = (stack.element.name.to_string(), file.settings.frames_per_second as f32);
    Ok(Clip { name, curves, fps, loops: false })
}

impl Take<'_> {
    /// The translation, rotation and scale of a node.
    fn node_curves(&self, baked: &ufbx::BakedNode) -> Result<[Curve; 3]> {
        let ufbx::BakedNode { translation_keys, rotation_keys, scale_keys, .. } = baked;
        let times = translation_keys.iter().chain(scale_keys).map(|key| key.time);
        let times = times.chain(rotation_keys.iter().map(|key| key.time));
        let Some(times) = self.extrapolated.times(baked.element_id, times)? else {
            return Ok([
                self.vector_curve(translation_keys.iter().map(|key| (key.time, key.value)))?,
                self.rotation_curve(rotation_keys.iter().map(|key| (key.time, key.value)))?,
                self.vector_curve(scale_keys.iter().map(|key| (key.time, key.value)))?,
            ]);
        };
        let node = &self.file.nodes[baked.typed_id as usize];
        let at = |&time: &f64| (time, self.extrapolated.transform(node, time));
        let keys = times.iter().map(at).gather_temporary()?;
        Ok([
            self.vector_curve(keys.iter().map(|&(time, own)| (time, own.translation)))?,
            self.rotation_curve(keys.iter().map(|&(time, own)| (time, own.rotation)))?,
            self.vector_curve(keys.iter().map(|&(time, own)| (time, own.scale)))?,
        ])
    }

    /// The curve of an element's property, if the take animates that property.
    fn property_curve(&self, (element, name): (&ufbx::Element, &str)) -> Result<Option<Curve>> {
        let all = &self.baked.elements;
        let found = all.binary_search_by_key(&element.element_id, |own| own.element_id).ok();
        let Some(baked) = found.and_then(|at| all[at].props.iter().find(|own| own.name == name))
        else {
            return Ok(None);
        };
        let times = baked.keys.iter().map(|key| key.time);
        let Some(times) = self.extrapolated.times(element.element_id, times)? else {
            return self.vector_curve(baked.keys.iter().map(|key| (key.time, key.value))).map(Some);
        };
        let at = |&time: &f64| {
            let x = ufbx::evaluate_prop(&self.stack.anim, element, name, time).value_vec4.x;
            (time, ufbx::Vec3 { x, ..Default::default() })
        };
        self.vector_curve(times.iter().map(at).gather_temporary()?.iter().copied()).map(Some)
    }

    fn vector_curve(&self, keys: impl Iterator<Item = (f64, ufbx::Vec3)> + Clone) -> Result<Curve> {
        self.curve(Interpolation::Linear, keys.map(|(time, own)| (time, vector(own).extend(0.0))))
    }

    fn rotation_curve(
        &self,
        keys: impl Iterator<Item = (f64, ufbx::Quat)> + Clone,
    ) -> Result<Curve> {
        let keys = keys.map(|(time, own)| (time, Vec4::from_array(quaternion(own))));
        self.curve(Interpolation::Slerp, keys)
    }

    /// A curve from keys that each have a time in the file and a value.
    fn curve(
        &self,
        interpolation: Interpolation,
        keys: impl Iterator<Item = (f64, Vec4)> + Clone,
    ) -> Result<Curve> {
        // ufbx's own `trim_start_time` ignores a start before 0, and gets inherited scales wrong after 0.
        let times =
            keys.clone().map(|(time, _)| (time - self.stack.anim.time_begin) as f32).collect();
        let curve = Curve { interpolation, times, values: keys.map(|(_, value)| value).gather()? };
        if !curve.is_sound() {
            let name = quoted(&self.stack.element.name);
            return Err(Error::malformed(format!("animation {name} has a key that is not finite")));
        }
        memory::count(&*curve.times).map(|()| curve)
    }

    fn warn_of_other_properties(&self, blends: &[Blend], job: &mut Job) {
        let drivers = blends.iter().map(Blend::driver);
        let drivers: HashSet<_> =
            drivers.map(|(element, name)| (element.element_id, name)).collect();
        for element in &self.baked.elements {
            for ufbx::BakedProp { name, constant_value, .. } in &element.props {
                let is_read = *name == PERCENT
                    || name.starts_with("Lcl ")
                    || drivers.contains(&(element.element_id, name));
                if !is_read && !constant_value {
                    let cause =
                        format!("the animation of the property {} is left out", quoted(name));
                    job.warn(WarningKind::SkippedAnimation, Place::Whole, cause);
                }
            }
        }
    }
}
