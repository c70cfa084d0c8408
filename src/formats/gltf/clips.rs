//! Animations.

use super::data::Data;
use super::document::{extra, item};
use crate::error::{Error, Place, Result};
use crate::formats::job::Job;
use crate::formats::scene::Clip;
use crate::memory::{self, Gather};
use crate::model::{Curve, Curves, Driver, Interpolation, Property};
use glam::{Vec3, Vec4};
use gltf_json::Animation;
use gltf_json::animation::{Interpolation as Stored, Property as Path};
use gltf_json::validation::Checked;
use std::collections::hash_map::{Entry, HashMap};
use std::ops::Range;
use std::sync::Arc;

/// By the file's node, `numbers` has the scene's, and `targets` its morph targets.
pub(super) fn read(
    data: &Data,
    animation: &Animation,
    numbers: &[usize],
    targets: &[Range<usize>],
    job: &mut Job,
) -> Result<Clip> {
    let (mut curves, mut inputs) = (Curves::new(1.0, 0.0), HashMap::new());
    for channel in &animation.channels {
        let sampler = item(&animation.samplers, channel.sampler, "samplers")?;
        item(&data.root.nodes, channel.target.node, "nodes")?;
        let node = channel.target.node.value();
        let (Checked::Valid(path), Checked::Valid(stored)) =
            (channel.target.path, sampler.interpolation)
        else {
            job.warn(
                "skipped channels",
                Place::Whole,
                "a channel of an unknown path or interpolation is skipped",
            );
            continue;
        };
        if let Entry::Vacant(entry) = inputs.entry(sampler.input) {
            let times: Arc<[f32]> = data.finite::<1>(sampler.input)?.as_flattened().into();
            if times.is_empty() || !times.is_sorted() {
                return Err(Error::malformed(format!(
                    "the times in accessors[{}] do not rise",
                    sampler.input
                )));
            }
            curves.length = curves.length.max(times[times.len() - 1]);
            entry.insert(times);
        }
        let interpolation = match (stored, path) {
            (Stored::Step, _) => Interpolation::Step,
            (Stored::CubicSpline, _) => Interpolation::Cubic,
            (Stored::Linear, Path::Rotation) => Interpolation::Slerp,
            (Stored::Linear, _) => Interpolation::Linear,
        };
        let curve = |values: Vec<Vec4>| {
            let curve = Curve { interpolation, times: inputs[&sampler.input].clone(), values };
            let (found, keys) = (curve.values.len(), curve.times.len());
            let wrong = || {
                Error::malformed(format!(
                    "accessors[{}] has {found} values for {keys} keys",
                    sampler.output
                ))
            };
            Some(curve).filter(Curve::is_sound).ok_or_else(wrong)
        };
        let vectors = || {
            data.finite(sampler.output)
                .and_then(|all| all.into_iter().map(|it| Vec3::from(it).extend(0.0)).gather())
        };
        let (property, values) = match path {
            Path::Translation => (Property::Translation, vectors()?),
            Path::Scale => (Property::Scale, vectors()?),
            Path::Rotation => {
                let unit = |it: Vec4| {
                    if stored == Stored::CubicSpline { it } else { it.normalize_or(Vec4::W) }
                };
                (
                    Property::Rotation,
                    data.finite(sampler.output)?.into_iter().map(Vec4::from).map(unit).gather()?,
                )
            }
            Path::MorphTargetWeights => {
                let (times, own) = (&inputs[&sampler.input], targets[node].clone());
                if interpolation != Interpolation::Cubic
                    && let Some(stored) =
                        data.sparse_scalars(sampler.output, times.len() * own.len())?
                {
                    let columns = sparse_curves(stored, own.len(), times, interpolation)?;
                    curves.weights.extend(own.zip(columns));
                    memory::extend(&mut curves.timetable, times.iter().copied())?;
                    continue;
                }
                let all = data.finite::<1>(sampler.output)?;
                for (column, target) in own.clone().enumerate() {
                    let values =
                        all.iter().skip(column).step_by(own.len()).map(|it| Vec4::X * it[0]);
                    curves.weights.push((target, curve(values.gather()?)?));
                }
                continue;
            }
        };
        curves.joints.push(Driver { target: numbers[node], property, curve: curve(values)? });
    }
    Ok(Clip {
        name: animation.name.clone().unwrap_or_default(),
        curves,
        fps: extra(&animation.extras, "fps").as_f64().unwrap_or_default() as f32,
        loops: extra(&animation.extras, "loop") == true,
    })
}

/// A curve for each column of a table that is zero but for `stored`. Each has only the keys around
/// its own values, because a clip of frames has as many columns as keys.
fn sparse_curves(
    mut stored: Vec<(usize, f32)>,
    columns: usize,
    times: &[f32],
    interpolation: Interpolation,
) -> Result<Vec<Curve>> {
    stored.sort_by_key(|&(place, _)| place);
    let mut keys_by_column = memory::filled(Vec::<(usize, f32)>::new(), columns)?;
    for (place, value) in stored {
        if !value.is_finite() {
            return Err(Error::malformed(format!("weight {place} is not finite")));
        }
        let (keys, key) = (&mut keys_by_column[place % columns], place / columns);
        // The zero that followed the last value gives way to this one.
        while keys.pop_if(|(last, _)| *last >= key).is_some() {}
        if key > 0 && keys.last().is_none_or(|&(last, _)| last < key - 1) {
            memory::push(keys, (key - 1, 0.0))?;
        }
        memory::push(keys, (key, value))?;
        if key + 1 < times.len() {
            memory::push(keys, (key + 1, 0.0))?;
        }
    }
    let curve = |keys: Vec<(usize, f32)>| {
        let keys = if keys.is_empty() { vec![(0, 0.0)] } else { keys };
        let values = keys.iter().map(|&(_, value)| Vec4::X * value).gather()?;
        Ok(Curve {
            interpolation,
            times: keys.iter().map(|&(key, _)| times[key]).collect(),
            values,
        })
    };
    keys_by_column.into_iter().map(curve).collect()
}
