//! The section of animations.

use super::frames::{Frames, WeightIndex};
use super::keys::{self, Key};
use super::rig::{FileJoint, MOST_INDICES, euler_angles};
use super::sections::{Record, Sections};
use super::vertices::Welded;
use crate::base::error::{Error, Result, quoted};
use crate::base::memory;
use crate::base::order::sort_floats;
use crate::base::warning::WarningKind;
use crate::formats::Output;
use crate::formats::mm3d::clips::WRAP;
use crate::formats::mm3d::container::Section;
use crate::formats::mm3d::rig::target;
use crate::formats::pieces::Pieces;
use crate::model::{Animation, Curve, Curves, Driver, Interpolation, Model, Moment, Property, Trs};
use glam::{Quat, Vec3A, Vec4, Vec4Swizzles};

/// The keys of one property of a joint or a point.
struct ObjectTrack {
    target: usize,
    property: Property,
    keys: Vec<Key>,
}

/// The joints of the file, and which of them a clip has to key.
struct Joints<'a> {
    file_joints: &'a [FileJoint],
    /// For each of the model's joints, the joints of the file that follow it.
    followers: Vec<Vec<usize>>,
    /// The joints of the file that rest away from their bind pose, and so need a key in every clip.
    displaced: Vec<usize>,
}

struct Clip<'a> {
    model: &'a Model,
    animation: &'a Animation,
    curves: &'a Curves,
}

pub(super) fn write(
    model: &Model,
    welded: &Welded,
    file_joints: &[FileJoint],
    sections: &mut Sections,
    output: &mut Output,
) -> Result<()> {
    let (joints, weight_index) =
        (Joints::new(model, file_joints), WeightIndex::new(model, welded)?);
    if joints.rest_away_visibly(model) {
        let cause = "MM3D cannot hold a rest pose; outside skeletal animations the bind pose shows";
        output.warn(WarningKind::Approximated, cause);
    }
    sections.start(Section::ANIMATIONS.0, model.rig.animations.len())?;
    for animation in model.rig.animations.iter() {
        check_frame_count(animation, animation.frames)?;
        let curves = &animation.curves(model.skeleton())?;
        let clip = Clip { model, animation, curves };
        clip.warn_of_changed_curves(output)?;
        let objects = [clip.joint_tracks(&joints)?, clip.point_tracks()?];
        sections
            .add_record(clip.record(weight_index.frames(curves, animation.loops)?, &objects)?)?;
    }
    Ok(())
}

fn check_frame_count(animation: &Animation, count: usize) -> Result<()> {
    if count <= MOST_INDICES {
        return Ok(());
    }
    let name = quoted(&animation.name);
    Err(Error::too_large(format!(
        "animation {name} needs {count} frames, and MM3D holds {MOST_INDICES}"
    )))
}

impl<'a> Joints<'a> {
    fn new(model: &Model, file_joints: &'a [FileJoint]) -> Self {
        let (mut followers, mut displaced) = (vec![Vec::new(); model.joints().len()], Vec::new());
        for (number, joint) in file_joints.iter().enumerate() {
            followers[joint.source].push(number);
            let rest = &model.skeleton().rest[joint.source];
            if joint.properties.iter().any(|part| part.of(rest) != part.of(&joint.bind)) {
                displaced.push(number);
            }
        }
        Self { file_joints, followers, displaced }
    }

    /// Whether a joint rests away from its bind pose by more than an exporter's rounding.
    fn rest_away_visibly(&self, model: &Model) -> bool {
        const ROUNDING: f32 = 1e-3;
        let offsets = self.file_joints.iter().map(|joint| joint.bind.translation.length());
        let longest_bone = offsets.fold(0.0, f32::max);
        self.displaced.iter().map(|&number| &self.file_joints[number]).any(|joint| {
            joint.properties.iter().any(|&property| {
                let (rest, bind) =
                    (property.of(&model.skeleton().rest[joint.source]), property.of(&joint.bind));
                match property {
                    Property::Translation => rest.distance(bind) > ROUNDING * longest_bone,
                    // A quaternion and its negative are the same rotation.
                    Property::Rotation => rest.distance(bind).min(rest.distance(-bind)) > ROUNDING,
                    Property::Scale => rest.distance(bind) > ROUNDING * bind.length(),
                }
            })
        })
    }
}

impl Clip<'_> {
    fn warn_of_changed_curves(&self, output: &mut Output) -> Result<()> {
        let name = quoted(&self.animation.name);
        if self.curves.each_curve().any(|curve| curve.interpolation == Interpolation::Cubic) {
            let cause = format!("the cubic curves of animation {name} become straight pieces");
            output.warn(WarningKind::Approximated, cause);
        }
        let mut degrees = 0.0f32;
        for curve in self.curves.each_curve() {
            degrees = degrees.max(curve.steady_turn_error(self.curves)?.to_degrees());
        }
        if degrees > 0.1 {
            let cause = format!(
                "MM3D 2.1 turns joints at a steady speed, which changes animation {name} between frames by up to {degrees:.1} degrees"
            );
            output.warn(WarningKind::Approximated, cause);
        }
        Ok(())
    }

    /// The keys that follow a driver's curve. `stored` turns a value of the curve into the one that
    /// the file holds.
    fn fit(&self, driver: &Driver, rest: Vec4, stored: impl Fn(Vec4) -> Vec4) -> Result<Vec<Key>> {
        let Driver { property, curve, .. } = driver;
        let value = |moment| {
            let mut whole = Trs::IDENTITY;
            property.set(&mut whole, curve.sample(moment));
            property.of(&whole)
        };
        let times = self.curves.span(curve.bends(self.curves)?)?;
        let knots = times.into_iter().map(|time| (time, Moment::sides(time).map(value)));
        let mut keys = keys::fit(knots, rest, self.animation.loops)?;
        keys.shrink_to_fit();
        for Key { value, .. } in &mut keys {
            *value = stored(*value);
            if *property == Property::Rotation {
                *value = euler_angles(Quat::from_vec4(*value)).extend(0.0);
            }
        }
        Ok(keys)
    }

    fn point_tracks(&self) -> Result<Vec<ObjectTrack>> {
        let mut tracks = Vec::new();
        for driver @ &Driver { target, property, .. } in &self.curves.attachments {
            let rest = property.of(&self.model.attachments()[target].rest.into());
            let keys = self.fit(driver, rest, |value| value)?;
            memory::push(&mut tracks, ObjectTrack { target, property, keys })?;
        }
        Ok(tracks)
    }

    fn joint_tracks(&self, joints: &Joints) -> Result<Vec<ObjectTrack>> {
        let mut tracks = Vec::new();
        if !self.animation.kind.moves_joints() {
            return Ok(tracks);
        }
        let driven = self.curves.joints.iter().flat_map(|driver| &joints.followers[driver.target]);
        let mut keyed: Vec<usize> = driven.chain(&joints.displaced).copied().collect();
        keyed.sort_unstable();
        keyed.dedup();
        for target in keyed {
            for &property in joints.file_joints[target].properties {
                let keys = self.joint_keys(&joints.file_joints[target], property)?;
                memory::push(&mut tracks, ObjectTrack { target, property, keys })?;
            }
        }
        Ok(tracks)
    }

    /// The keys of one property of a joint, which the file holds relative to the bind pose.
    fn joint_keys(&self, joint: &FileJoint, property: Property) -> Result<Vec<Key>> {
        let FileJoint { bind, source, .. } = *joint;
        let (rest, bind_value) =
            (property.of(&self.model.skeleton().rest[source]), property.of(&bind));
        let found =
            self.curves.drivers_of(source).iter().find(|driver| driver.property == property);
        let driver = match found {
            Some(driver) => driver,
            None if rest == bind_value => return Ok(Vec::new()),
            None => &Driver { target: source, property, curve: Curve::constant(rest) },
        };
        let inverse_scale = bind.scale.recip();
        let inverse_scale =
            Vec3A::select(inverse_scale.is_finite_mask(), inverse_scale, Vec3A::ONE);
        let inverse_rotation = bind.rotation.conjugate();
        self.fit(driver, bind_value, |value| match property {
            Property::Translation => {
                (inverse_rotation * Vec3A::from_vec4(value - bind_value) * inverse_scale)
                    .extend(0.0)
            }
            Property::Rotation => (inverse_rotation * Quat::from_vec4(value)).into(),
            Property::Scale => value * inverse_scale.extend(0.0),
        })
    }

    /// The clip's whole record. `objects` has the tracks of the joints, and then those of the
    /// points.
    fn record(&self, frames: Frames, objects: &[Vec<ObjectTrack>; 2]) -> Result<Pieces<'static>> {
        let mut timetable = self.animation.frame_times()?;
        memory::extend(&mut timetable, frames.times())?;
        for track in objects.iter().flatten() {
            memory::extend(&mut timetable, track.keys.iter().map(|key| key.time))?;
        }
        sort_floats(&mut timetable);
        timetable.dedup();
        check_frame_count(self.animation, timetable.len())?;

        let Animation { name, kind, fps, loops, .. } = self.animation;
        let mut head = Record::default();
        head.u16(*kind as u16 | if *loops { WRAP } else { 0 }).text(name).floats(&[*fps]);
        head.u32(timetable.len());
        for time in timetable.iter().chain([&self.curves.length]) {
            head.floats(&[time * (fps / self.curves.rate)]);
        }
        let [joint_keys, point_keys] = objects.each_ref().map(|tracks| key_count(tracks));
        head.u32(
            usize::from(!frames.is_empty()) << target::VERTEX
                | usize::from(joint_keys > 0) << target::JOINT
                | usize::from(point_keys > 0) << target::POINT,
        );
        let mut record = Pieces::default();
        record.add(head.finish()?)?;
        if !frames.is_empty() {
            frames.write(&timetable, &mut record)?;
        }
        for tracks in objects.iter().filter(|tracks| key_count(tracks) > 0) {
            record.add(object_keys(tracks, &timetable)?)?;
        }
        Ok(record)
    }
}

fn key_count(tracks: &[ObjectTrack]) -> usize {
    tracks.iter().map(|track| track.keys.len()).sum()
}

fn object_keys(tracks: &[ObjectTrack], timetable: &[f32]) -> Result<Vec<u8>> {
    let mut out = Record::default();
    out.u32(key_count(tracks));
    for ObjectTrack { target, property, keys } in tracks {
        for key in keys {
            let frame = timetable.partition_point(|&time| time < key.time);
            out.bytes(&[key.mode as u8, 0, 1 << *property as u8, 4]);
            out.u16(*target as u16).u16(frame as u16).floats(key.value.xyz().as_ref());
        }
    }
    out.finish()
}
