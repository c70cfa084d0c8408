//! The first stage, for joints: from a clip's keys to local transforms.

use super::rotations::{Rotations, SlerpSeries};
use crate::model::{
    Animation, Interpolation, JointKeys, JointTables, Keys, Moment, Motion, Property, RowReader,
    Table, Trs,
};
use glam::{Vec3A, Vec4};

/// Replaces the properties that the tables drive.
pub(super) fn sample_tables(tables: &JointTables, time: f32, locals: &mut [Trs]) {
    super::with_wide_registers(
        #[inline(always)]
        || {
            for table in tables.iter() {
                table.read_rows(Sampler { table: &table, time, locals });
            }
        },
    );
}

/// Replaces the properties of one joint that the tables drive.
fn sample_joint(tables: &JointTables, time: f32, joint: usize, local: &mut Trs) {
    for table in tables.iter() {
        if let Ok(curve) = table.joints.binary_search(&(joint as u16)) {
            let value = |row| table.value(row, curve);
            table
                .property
                .set(local, table.interpolation.sample(table.times, Moment::At(time), value));
        }
    }
}

struct Sampler<'a> {
    table: &'a Table<'a>,
    time: f32,
    locals: &'a mut [Trs],
}

impl RowReader for Sampler<'_> {
    #[inline(always)]
    fn read<I: Iterator<Item = Vec4>>(mut self, row: impl Fn(usize) -> I) {
        let Table { property, interpolation, times, .. } = *self.table;
        let (last, next, share) = keys_around(self.time, times);
        let (from, to) = (row(last), row(next));
        match (property == Property::Rotation, interpolation) {
            (false, Interpolation::Step) => self.store_vectors(from),
            (false, Interpolation::Linear) if share < 1.0 => {
                self.store_vectors(from.zip(to).map(|(from, to)| from + (to - from) * share));
            }
            (true, Interpolation::Step) => self.store_rotations(
                from,
                to,
                #[inline(always)]
                |from, _| *from,
            ),
            (true, Interpolation::Nlerp) => self.store_rotations(
                from,
                to,
                #[inline(always)]
                |from, to| from.towards(to, share),
            ),
            (true, Interpolation::Slerp) => {
                let slerp = SlerpSeries::new(share);
                self.store_rotations(
                    from,
                    to,
                    #[inline(always)]
                    |from, to| slerp.between(from, to),
                );
            }
            _ => sample_one_by_one(self.table, self.time, self.locals),
        }
    }
}

impl Sampler<'_> {
    #[inline(always)]
    fn store_vectors(&mut self, values: impl Iterator<Item = Vec4>) {
        let is_scale = self.table.property == Property::Scale;
        for (&joint, value) in self.table.joints.iter().zip(values) {
            let Trs { translation, scale, .. } = &mut self.locals[usize::from(joint)];
            *if is_scale { scale } else { translation } = Vec3A::from_vec4(value);
        }
    }

    #[inline(always)]
    fn store_rotations<I: Iterator<Item = Vec4>>(
        &mut self,
        mut from: I,
        mut to: I,
        mix: impl Fn(&Rotations, &Rotations) -> Rotations,
    ) {
        for joints in self.table.joints.chunks(4) {
            let mixed = mix(&next_four(&mut from), &next_four(&mut to)).normalized().split();
            for (&joint, rotation) in joints.iter().zip(mixed) {
                self.locals[usize::from(joint)].rotation = rotation;
            }
        }
    }
}

/// Most keys are evenly spaced, and then a guess saves the search.
#[inline(always)]
fn keys_around(time: f32, times: &[f32]) -> (usize, usize, f32) {
    let last = times.len() - 1;
    let guess = (time / times[last] * last as f32) as u32 as usize;
    match times.get(guess..) {
        Some(&[from, to, ..]) if from <= time && time < to => {
            (guess, guess + 1, (time - from) / (to - from))
        }
        _ => Moment::At(time).between(times),
    }
}

#[inline(always)]
fn next_four(values: &mut impl Iterator<Item = Vec4>) -> Rotations {
    let mut four = [Vec4::W; 4];
    for (place, value) in four.iter_mut().zip(values) {
        *place = value;
    }
    Rotations::new(four)
}

#[inline(never)]
fn sample_one_by_one(table: &Table, time: f32, locals: &mut [Trs]) {
    for (curve, &joint) in table.joints.iter().enumerate() {
        let value = table
            .interpolation
            .sample(table.times, Moment::At(time), |row| table.value(row, curve));
        table.property.set(&mut locals[usize::from(joint)], value);
    }
}

/// The two rows around one time.
pub(super) struct Rows<'a> {
    tracks: &'a [JointKeys],
    before: &'a [Trs],
    after: &'a [Trs],
    share: f32,
}

impl<'a> Rows<'a> {
    pub(super) fn new(keys: &'a Keys, first_frame: usize, frames: usize, frame: f64) -> Self {
        let before = (frame as usize).min(frames - 1);
        let after = if before + 1 < frames { before + 1 } else { 0 };
        Self {
            tracks: &keys.tracks,
            before: keys.row(first_frame + before),
            after: keys.row(first_frame + after),
            share: (frame - before as f64) as f32,
        }
    }

    pub(super) fn sample(&self, locals: &mut [Trs]) {
        super::with_wide_registers(
            #[inline(always)]
            || {
                for (tracks, locals) in self.tracks.chunks(4).zip(locals.chunks_mut(4)) {
                    let (mut from, mut to) = ([Vec4::W; 4], [Vec4::W; 4]);
                    for (at, (track, local)) in tracks.iter().zip(&mut *locals).enumerate() {
                        let (before, after) = self.keys(track);
                        local.translation = before.translation
                            + (after.translation - before.translation) * self.share;
                        local.scale = before.scale + (after.scale - before.scale) * self.share;
                        (from[at], to[at]) = (before.rotation.into(), after.rotation.into());
                    }
                    let mixed = Rotations::new(from)
                        .towards(&Rotations::new(to), self.share)
                        .normalized()
                        .split();
                    for (local, rotation) in locals.iter_mut().zip(mixed) {
                        local.rotation = rotation;
                    }
                }
            },
        );
    }

    pub(super) fn joint(&self, joint: usize) -> Trs {
        let (before, after) = self.keys(&self.tracks[joint]);
        before.lerp(after, self.share)
    }

    #[inline(always)]
    fn keys(&self, track: &'a JointKeys) -> (&'a Trs, &'a Trs) {
        match track {
            JointKeys::Still(still) => (still, still),
            JointKeys::Moving(column) => (&self.before[*column], &self.after[*column]),
        }
    }
}

impl Animation {
    /// Samples one joint alone, at a time in the clip's own units.
    pub(super) fn local_transform(&self, joint: usize, time: f64, mut rest: Trs) -> Trs {
        match &self.motion {
            Motion::Rows { keys, first_frame } => {
                Rows::new(keys, *first_frame, self.frames, time).joint(joint)
            }
            Motion::Packed(packed) => {
                sample_joint(&packed.joints, time as f32, joint, &mut rest);
                rest
            }
        }
    }
}
