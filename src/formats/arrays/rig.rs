//! The caller's skeleton and clips.

use super::data::{AnimationData, ModelData};
use crate::assemble;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather};
use crate::base::order::Order;
use crate::model::{
    Animation, AnimationType, Curve, Curves, Driver, Interpolation, Joint, Motion, Property, Rig,
    Skeleton, TargetType, Track,
};
use glam::{Affine3A, Mat4, Vec4};

pub(super) fn read(data: &ModelData) -> Result<Rig> {
    let skeleton = skeleton(data.joints)?;
    let mut animations = Vec::new();
    for (number, given) in data.animations.iter().enumerate() {
        let clip = clip(given, data.joints.len())
            .map_err(|error| error.within(format!("animations[{number}]")))?;
        memory::push(&mut animations, clip)?;
    }
    Ok(Rig::new(skeleton, animations))
}

fn skeleton(joints: &[Joint]) -> Result<Skeleton> {
    if joints.len() > Skeleton::MOST_JOINTS {
        return Err(Error::too_many_joints(joints.len()));
    }
    for (number, joint) in joints.iter().enumerate() {
        let within = |error: Error| error.within(format!("joints[{number}]"));
        if let Some(parent) = joint.parent.filter(|&parent| parent >= joints.len()) {
            return Err(within(Error::out_of_range("parent", parent, joints.len())));
        }
        if !joint.rest.is_finite() || !joint.inverse_bind.iter().all(|value| value.is_finite()) {
            return Err(within(Error::argument("its transform or its matrix is not finite")));
        }
    }
    let parts = joints.iter().map(|joint| (joint.name.clone(), joint.parent, joint.rest.into()));
    let mut skeleton = Skeleton::new(parts.gather()?, Affine3A::IDENTITY)
        .map_err(|joint| Error::argument(format!("joints[{joint}] is its own ancestor")))?;
    skeleton.set_inverse_binds(|joint, of_rest_pose| {
        let given = Mat4::from_cols_array(&joints[joint].inverse_bind);
        if given == Mat4::ZERO { of_rest_pose } else { given }
    });
    Ok(skeleton)
}

fn clip(given: &AnimationData, joint_count: usize) -> Result<Animation> {
    if joint_count == 0 {
        return Err(Error::argument("the model has no joints to move"));
    }
    if !(0.0..=f32::MAX.into()).contains(&given.seconds) {
        return Err(Error::argument(format!(
            "it lasts {} seconds; expected 0 or more",
            given.seconds
        )));
    }
    let mut curves = Curves::new(1.0, given.seconds as f32);
    for (number, track) in given.tracks.iter().enumerate() {
        let driver =
            driver(track, joint_count).map_err(|error| error.within(format!("track {number}")))?;
        memory::push(&mut curves.joints, driver)?;
    }
    let aim = |driver: &Driver| (driver.target, driver.property);
    curves.joints.order_by_key(aim);
    if let Some([twin, _]) = curves.joints.array_windows().find(|[a, b]| aim(a) == aim(b)) {
        let (joint, property) = aim(twin);
        return Err(Error::argument(
            format!("joint {joint} has two tracks of {property:?}").to_lowercase(),
        ));
    }
    curves.timetable.push(0.0);
    curves.timetable = assemble::key_times(&curves)?;
    if given.seconds == 0.0 {
        curves.length = curves.timetable.last().copied().unwrap_or(0.0);
    }
    // Keys outside the clip shape its ends, but are none of its frames.
    curves.timetable.retain(|time| (0.0..=curves.length).contains(time));
    Ok(Animation {
        name: memory::text(&given.name)?,
        kind: AnimationType::Skeletal,
        frames: curves.timetable.len(),
        fps: Animation::usable_fps(given.fps),
        loops: given.loops,
        error: 0.0,
        motion: Motion::new(curves)?,
    })
}

fn driver(track: &Track, joint_count: usize) -> Result<Driver> {
    let property = track.property.of_transform().filter(|_| track.target_type == TargetType::Joint);
    let property = property.ok_or_else(|| {
        Error::argument("only the translation, rotation or scale of a joint can be given")
    })?;
    if track.target >= joint_count {
        return Err(Error::out_of_range("joint", track.target, joint_count));
    }
    let interpolation = match track.interpolation {
        Interpolation::Linear | Interpolation::Slerp => property.blend(Interpolation::Slerp),
        Interpolation::Nlerp => property.blend(Interpolation::Nlerp),
        other => other,
    };
    check_times(&track.times)?;
    memory::require_room(size_of_val(&track.times[..]))?;
    let mut curve = Curve { interpolation, times: track.times[..].into(), values: Vec::new() };
    let (components, each) = (track.property.components(), curve.values_per_key());
    let expected = track.times.len() * each * components;
    if track.values.len() != expected {
        let (found, keys) = (track.values.len(), track.times.len());
        return Err(Error::argument(format!(
            "values has {found} floats; its {keys} keys need {expected}"
        )));
    }
    for (at, floats) in track.values.chunks_exact(components).enumerate() {
        let mut value = Vec4::ZERO;
        value.as_mut()[..components].copy_from_slice(floats);
        if !value.is_finite() {
            return Err(Error::argument(format!(
                "values[{at}] is {floats:?}, which is not finite"
            )));
        }
        // A cubic curve is normalised after it is sampled, and its slopes have any length.
        if property == Property::Rotation && each == 1 {
            value = value.try_normalize().ok_or_else(|| {
                Error::argument(format!("values[{at}] is {floats:?}, which is no rotation"))
            })?;
        }
        memory::push(&mut curve.values, value)?;
    }
    Ok(Driver { target: track.target, property, curve })
}

fn check_times(times: &[f32]) -> Result<()> {
    if times.is_empty() {
        return Err(Error::argument("it has no keys"));
    }
    let is_sound = |at: usize| times[at].is_finite() && times[at] >= times[at.saturating_sub(1)];
    match (0..times.len()).find(|&at| !is_sound(at)) {
        Some(at) => Err(Error::argument(format!(
            "times[{at}] is {}; times must be finite and never fall",
            times[at]
        ))),
        None => Ok(()),
    }
}
