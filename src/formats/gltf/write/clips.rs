//! Animations. glTF has no jumps and no wrap, so both are spelt out in keys.

use super::builder::{Builder, append};
use super::meshes::Object;
use super::nodes::Tree;
use crate::error::quoted;
use crate::formats::save::Output;
use crate::model::{Curve, Curves, Driver, Interpolation, Model, Moment, Property, slerp};
use glam::{Vec4, Vec4Swizzles};
use serde_json::{Value, json};

/// How far a component of a quaternion may depart from its curve between the written keys.
const TURN_TOLERANCE: f32 = 1e-5;
const MOST_HALVINGS: u32 = 7;

pub(super) fn write(
    model: &Model,
    tree: &Tree,
    objects: &[Object],
    file: &mut Builder,
    output: &mut Output,
) {
    for clip in model.animations.iter() {
        let mut curves = Curves::clone(&clip.curves(&model.skeleton));
        // A clip needs a channel, even if it holds the bind pose.
        if curves.joints.is_empty() && clip.kind.moves_joints() && !tree.joints.is_empty() {
            let curve = Curve::constant(Property::Rotation.of(&model.skeleton.rest[0]));
            curves.joints.push(Driver { target: 0, property: Property::Rotation, curve });
        }
        let mut animation =
            json!({"name": clip.name, "extras": {"fps": clip.fps, "loop": clip.loops}});
        let joints = curves.joints.iter().map(|it| (it, &tree.joints[it.target]));
        for (driver, target) in
            joints.chain(curves.attachments.iter().map(|it| (it, &tree.attachments[it.target])))
        {
            let (mut driver, is_place) = (driver.clone(), driver.property == Property::Translation);
            driver.fold(&target.folded[usize::from(!is_place)]);
            let path = ["translation", "rotation", "scale"][driver.property as usize];
            let sampler = transform_sampler(&driver, &curves, file);
            add_channel(
                &mut animation,
                if is_place { target.pivot } else { target.node },
                path,
                sampler,
            );
        }
        for object in
            objects.iter().filter(|it| !it.weights.is_empty() && clip.kind.moves_vertices())
        {
            add_channel(
                &mut animation,
                object.node,
                "weights",
                weight_sampler(model, &curves, &object.weights, file),
            );
        }
        match animation["channels"].is_null() {
            true => output.warn(
                "animations",
                format!("animation {} moves nothing, which glTF cannot hold", quoted(&clip.name)),
            ),
            false => _ = file.push("animations", animation),
        }
    }
}

fn add_channel(animation: &mut Value, node: usize, path: &str, sampler: Value) {
    let sampler = append(&mut animation["samplers"], sampler);
    append(
        &mut animation["channels"],
        json!({"sampler": sampler, "target": {"node": node, "path": path}}),
    );
}

fn sampler(
    times: &[f32],
    interpolation: Interpolation,
    output: usize,
    file: &mut Builder,
) -> Value {
    let name = match interpolation {
        Interpolation::Step => "STEP",
        Interpolation::Cubic => "CUBICSPLINE",
        _ => "LINEAR",
    };
    json!({"input": file.floats(times.as_chunks::<1>().0, None), "output": output, "interpolation": name})
}

/// Whether it can be written key for key.
fn is_native(curve: &Curve, clip: &Curves) -> bool {
    let is_in_range = curve.times[0] >= 0.0 && curve.times[curve.times.len() - 1] <= clip.length;
    matches!(curve.interpolation, Interpolation::Step | Interpolation::Cubic)
        && (clip.rate == 1.0 && is_in_range && curve.times.len() > 1)
        && curve.times.is_sorted_by(|a, b| a < b)
}

/// Times in seconds that rise strictly, and their values. A jump takes the least step there is.
fn keys<T: PartialEq>(
    bends: Vec<f32>,
    clip: &Curves,
    mut value: impl FnMut(Moment) -> T,
) -> (Vec<f32>, Vec<T>) {
    let (mut times, mut values) = (Vec::<f32>::new(), Vec::new());
    for time in clip.span(bends) {
        let (seconds, [before, at]) =
            ((f64::from(time) / f64::from(clip.rate)) as f32, Moment::sides(time).map(&mut value));
        let jump = (before != at && seconds > 0.0).then(|| (seconds.next_down(), before));
        for (seconds, value) in jump.into_iter().chain([(seconds, at)]) {
            if times.last().is_none_or(|&last| last < seconds) {
                times.push(seconds);
                values.push(value);
            }
        }
    }
    (times, values)
}

/// Adds times until steady turns follow a normalised blend.
fn halve(curve: &Curve, [start, end]: [f32; 2], depth: u32, times: &mut Vec<f32>) {
    let at = |moment| curve.sample(moment).normalize_or(Vec4::W);
    let (from, to) = (at(Moment::At(start)), at(Moment::JustBefore(end)));
    let is_close = |share: f32| {
        let (steady, own) =
            (slerp(from, to, share).normalize(), at(Moment::At(start + (end - start) * share)));
        steady.abs_diff_eq(own * steady.dot(own).signum(), TURN_TOLERANCE)
    };
    if depth < MOST_HALVINGS && !(is_close(0.25) && is_close(0.6)) {
        let middle = start.midpoint(end);
        times.push(middle);
        [[start, middle], [middle, end]]
            .into_iter()
            .for_each(|half| halve(curve, half, depth + 1, times));
    }
}

fn transform_sampler(
    Driver { property, curve, .. }: &Driver,
    clip: &Curves,
    file: &mut Builder,
) -> Value {
    let is_turn = *property == Property::Rotation;
    let unit = |value: Vec4| if is_turn { value.normalize_or(Vec4::W) } else { value };
    let (interpolation, (times, values)) = match is_native(curve, clip) {
        true => (curve.interpolation, (curve.times.to_vec(), curve.values.clone())),
        false => {
            let mut bends = curve.bends(clip);
            if curve.interpolation == Interpolation::Nlerp {
                clip.span(bends.clone())
                    .windows(2)
                    .for_each(|it| halve(curve, [it[0], it[1]], 0, &mut bends));
            }
            (Interpolation::Linear, keys(bends, clip, |moment| unit(curve.sample(moment))))
        }
    };
    let output = match is_turn {
        true => file.floats(&values.iter().map(Vec4::to_array).collect::<Vec<_>>(), None),
        false => {
            file.floats(&values.iter().map(|it| it.xyz().to_array()).collect::<Vec<_>>(), None)
        }
    };
    sampler(&times, interpolation, output, file)
}

fn weight_sampler(model: &Model, clip: &Curves, weights: &[usize], file: &mut Builder) -> Value {
    let is_own = |weight: usize| weights.binary_search(&weight).is_ok();
    let own = Curves {
        weights: clip.weights.iter().filter(|it| is_own(it.0)).cloned().collect(),
        sequences: clip
            .sequences
            .iter()
            .filter(|it| it.weights.iter().flatten().any(|&it| is_own(it as usize)))
            .cloned()
            .collect(),
        ..Curves::new(clip.rate, clip.length)
    };
    let is_like = |a: &Curve, b: &Curve| a.interpolation == b.interpolation && a.times == b.times;
    let native = own.weights.first().map(|it| &it.1).filter(|first| {
        is_native(first, clip)
            && own.weights.iter().map(|it| it.0).eq(weights.iter().copied())
            && own.weights.iter().all(|it| is_like(first, &it.1))
    });
    let (interpolation, (times, rows)) = if let Some(first) = native {
        let row = |at: usize| own.weights.iter().map(|it| it.1.values[at].x).collect();
        (first.interpolation, (first.times.to_vec(), (0..first.values.len()).map(row).collect()))
    } else {
        let mut all = vec![0.0; model.morphs.weight_count];
        let row = |moment| -> Vec<f32> {
            weights.iter().for_each(|&at| all[at] = model.morphs.rest_weight(at));
            own.set_weights(&mut all, moment);
            weights.iter().map(|&at| all[at]).collect()
        };
        (Interpolation::Linear, keys(own.frame_bends(), clip, row))
    };
    let output = file.floats(rows.concat().as_chunks::<1>().0, None);
    sampler(&times, interpolation, output, file)
}
