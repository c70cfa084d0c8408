//! The section of animations.

use super::keys::{self, Key};
use super::rig::{Bound, MOST_INDICES, angles};
use super::sections::{Record, Sections};
use super::vertices::Welded;
use crate::error::{Error, Result, quoted};
use crate::formats::mm3d::clips::WRAP;
use crate::formats::mm3d::container::Section;
use crate::formats::mm3d::rig::target;
use crate::formats::mm3d::tracks::Mode;
use crate::formats::save::Output;
use crate::model::{Animation, Curve, Curves, Driver, Interpolation, Model, Moment, Property, Trs};
use foldhash::HashMap;
use glam::{Quat, Vec3, Vec3A, Vec4, Vec4Swizzles};
use std::sync::Arc;

struct ObjectTrack {
    target: usize,
    property: Property,
    keys: Vec<Key>,
}

struct Clip<'a> {
    animation: &'a Animation,
    curves: Arc<Curves>,
    /// In the units of `curves`.
    timetable: Vec<f32>,
    /// Sorted by vertex.
    vertices: Vec<(usize, Vec<Key>)>,
    /// Of joints, then of points.
    objects: [Vec<ObjectTrack>; 2],
}

pub(super) fn write(
    model: &Model,
    welded: &Welded,
    joints: &[Bound],
    sections: &mut Sections,
    output: &mut Output,
) -> Result<()> {
    let mut members = vec![Vec::new(); model.morphs.patches.len()];
    for (vertex, &origin) in welded.origins.iter().enumerate() {
        model
            .morphs
            .place(origin as usize)
            .inspect(|&(patch, slot)| members[patch].push((vertex, slot)));
    }
    let mut clips = Vec::new();
    for animation in model.animations.iter() {
        let curves = animation.curves(&model.skeleton);
        let points = curves.attachments.iter().map(|driver| {
            let rest = driver.property.of(&model.attachments()[driver.target].rest.into());
            object_track(driver, &curves, animation, rest, |value| value)
        });
        let objects = [joint_tracks(model, animation, &curves, joints), points.collect()];
        let vertices = vertex_tracks(model, animation, &curves, welded, &members);

        let tracks =
            vertices.iter().map(|it| &it.1).chain(objects.iter().flatten().map(|it| &it.keys));
        let mut timetable: Vec<_> =
            tracks.flatten().map(|key| key.time).chain(curves.timetable.iter().copied()).collect();
        timetable.sort_by(f32::total_cmp);
        timetable.dedup();
        let name = quoted(&animation.name);
        if timetable.len() > MOST_INDICES {
            let cause = format!(
                "animation {name} needs {} frames, and MM3D holds {MOST_INDICES}",
                timetable.len()
            );
            return Err(Error::too_large(cause));
        }
        if curves.each_curve().any(|curve| curve.interpolation == Interpolation::Cubic) {
            output.warn(
                "curves",
                format!("the cubic curves of animation {name} become straight pieces"),
            );
        }
        let degrees = curves
            .each_curve()
            .map(|it| it.steady_turn_error(&curves))
            .fold(0.0, f32::max)
            .to_degrees();
        if degrees > 0.1 {
            let cause = format!(
                "MM3D 2.1 turns joints at a steady speed, which changes animation {name} between frames by up to {degrees:.1} degrees"
            );
            output.warn("curves", cause);
        }
        clips.push(Clip { animation, curves, timetable, vertices, objects });
    }
    sections
        .variable(Section::ANIMATIONS, clips, |out, clip| clip.write(welded.origins.len(), out));
    Ok(())
}

fn object_track(
    driver: &Driver,
    clip: &Curves,
    animation: &Animation,
    rest: Vec4,
    stored: impl Fn(Vec4) -> Vec4,
) -> ObjectTrack {
    let Driver { target, property, curve } = driver;
    let value = |moment| {
        let mut whole = Trs::IDENTITY;
        property.set(&mut whole, curve.sample(moment));
        property.of(&whole)
    };
    let times = clip.span(curve.bends(clip));
    let knots = times.into_iter().map(|time| (time, Moment::sides(time).map(value)));
    let mut keys = keys::fit(knots, rest, animation.loops);
    for Key { value, .. } in &mut keys {
        *value = stored(*value);
        if *property == Property::Rotation {
            *value = angles(Quat::from_vec4(*value)).extend(0.0);
        }
    }
    ObjectTrack { target: *target, property: *property, keys }
}

fn joint_tracks(
    model: &Model,
    animation: &Animation,
    clip: &Curves,
    joints: &[Bound],
) -> Vec<ObjectTrack> {
    let mut tracks = Vec::new();
    for (number, &Bound { bind, source: target, properties, .. }) in
        joints.iter().enumerate().filter(|_| animation.kind.moves_joints())
    {
        let shrink =
            Vec3A::select(bind.scale.recip().is_finite_mask(), bind.scale.recip(), Vec3A::ONE);
        for &property in properties {
            let (rest, bound) = (property.of(&model.skeleton.rest[target]), property.of(&bind));
            let held =
                (rest != bound).then(|| Driver { target, property, curve: Curve::constant(rest) });
            let driver = clip.drivers_of(target).iter().find(|it| it.property == property);
            let Some(driver) = driver.or(held.as_ref()) else { continue };
            let back = bind.rotation.conjugate();
            let track = object_track(driver, clip, animation, bound, |value| match property {
                Property::Translation => {
                    (back * Vec3A::from_vec4(value - bound) * shrink).extend(0.0)
                }
                Property::Rotation => (back * Quat::from_vec4(value)).into(),
                Property::Scale => value * shrink.extend(0.0),
            });
            tracks.push(ObjectTrack { target: number, ..track });
        }
    }
    tracks
}

/// `members` has each patch's welded vertices, with their slots.
fn vertex_tracks(
    model: &Model,
    animation: &Animation,
    clip: &Curves,
    welded: &Welded,
    members: &[Vec<(usize, usize)>],
) -> Vec<(usize, Vec<Key>)> {
    let (morphs, mut tracks) = (&model.morphs, Vec::new());
    let curve_of: HashMap<_, _> = clip.weights.iter().map(|it| (it.0, it)).collect();
    let sequences = clip.sequences.iter().enumerate();
    let sequence_of: HashMap<_, _> = sequences
        .flat_map(|(at, it)| it.weights.iter().flatten().map(move |&it| (it, at)))
        .collect();
    let mut weights = vec![0.0; morphs.weight_count];
    for (patch, members) in members.iter().enumerate() {
        let shapes = morphs.shapes_of(patch);
        let mut sequences: Vec<_> =
            shapes.iter().filter_map(|it| sequence_of.get(&it.weight)).collect();
        sequences.sort_unstable();
        sequences.dedup();
        let own = Curves {
            weights: shapes
                .iter()
                .filter_map(|it| curve_of.get(&(it.weight as usize)))
                .map(|&it| it.clone())
                .collect(),
            sequences: sequences.into_iter().map(|&at| clip.sequences[at].clone()).collect(),
            ..Curves::new(clip.rate, clip.length)
        };
        let times = own.frame_bends();
        if times.is_empty() {
            continue;
        }
        let mut active = |moment| -> Vec<_> {
            shapes.iter().for_each(|it| {
                weights[it.weight as usize] = morphs.rest_weight(it.weight as usize)
            });
            own.set_weights(&mut weights, moment);
            let change = |weight: usize| weights[weight] - morphs.rest_weight(weight);
            shapes
                .iter()
                .map(|it| (it, change(it.weight as usize)))
                .filter(|it| it.1 != 0.0)
                .collect()
        };
        let times = clip.span(times).into_iter();
        let knots: Vec<_> =
            times.map(|time| (time, Moment::sides(time).map(&mut active))).collect();
        for &(vertex, slot) in members {
            let rest = welded.positions[vertex];
            let place = |active: &Vec<_>| {
                let offsets = active
                    .iter()
                    .map(|&(shape, weight)| morphs.offset(shape, slot).position * weight);
                (rest + offsets.sum::<Vec3>()).extend(0.0)
            };
            let knots = knots.iter().map(|(time, sides)| (*time, sides.each_ref().map(place)));
            tracks.push((vertex, keys::fit(knots, rest.extend(0.0), animation.loops)));
        }
    }
    tracks.retain(|track| !track.1.is_empty());
    tracks.sort_by_key(|track| track.0);
    tracks
}

impl Clip<'_> {
    fn frame(&self, key: &Key) -> usize {
        self.timetable.partition_point(|&time| time < key.time)
    }

    fn write(&self, vertex_count: usize, out: &mut Record) {
        let Animation { name, kind, fps, loops, .. } = self.animation;
        out.u16(*kind as u16 | if *loops { WRAP } else { 0 }).text(name).floats(&[*fps]);
        out.u32(self.timetable.len());
        for time in self.timetable.iter().chain([&self.curves.length]) {
            out.floats(&[time * (fps / self.curves.rate)]);
        }
        let counts = self
            .objects
            .each_ref()
            .map(|tracks| tracks.iter().map(|it| it.keys.len()).sum::<usize>());
        let blocks = [
            (target::VERTEX, self.vertices.len()),
            (target::JOINT, counts[0]),
            (target::POINT, counts[1]),
        ];
        out.u32(blocks.into_iter().filter(|it| it.1 > 0).map(|it| 1 << it.0).sum());
        if !self.vertices.is_empty() {
            self.write_runs(vertex_count, out);
        }
        for (tracks, count) in self.objects.iter().zip(counts).filter(|it| it.1 > 0) {
            out.u32(count);
            for ObjectTrack { target, property, keys } in tracks {
                for key in keys {
                    out.bytes(&[key.mode as u8, 0, 1 << *property as u8, 4]);
                    out.u16(*target as u16)
                        .u16(self.frame(key) as u16)
                        .floats(key.value.xyz().as_ref());
                }
            }
        }
    }

    fn write_runs(&self, vertex_count: usize, out: &mut Record) {
        let mut frames = vec![Vec::new(); self.timetable.len()];
        for (vertex, keys) in &self.vertices {
            keys.iter().for_each(|key| frames[self.frame(key)].push((*vertex, key)));
        }
        let skip = |out: &mut Record, count| _ = (count > 0).then(|| out.u32(0).u32(count));
        for keys in frames {
            let mut next = 0;
            for run in keys.chunk_by(|a, b| a.0 + 1 == b.0 && a.1.mode == b.1.mode) {
                let (first, mode) = (run[0].0, run[0].1.mode);
                let floats = if mode == Mode::Copy { 0 } else { 3 };
                skip(out, first - next);
                out.bytes(&[mode as u8, 0, 0, floats as u8]).u32(run.len());
                run.iter().for_each(|(_, key)| _ = out.floats(&key.value.as_ref()[..floats]));
                next = first + run.len();
            }
            skip(out, vertex_count - next);
        }
    }
}
