//! The first stage, for joints: from a clip's keys to local transforms.

use crate::model::{
    Interpolation, JointKeys, JointTables, Keys, Moment, Property, RowReader, Table, Trs, slerp,
};
use glam::{Quat, Vec3A, Vec4, Vec4Swizzles};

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

/// Replaces those properties of one joint alone.
pub(super) fn sample_joint(tables: &JointTables, time: f32, joint: usize, local: &mut Trs) {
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
        let (last, next, share) = Moment::At(self.time).between(times);
        let pairs = row(last).zip(row(next));
        match interpolation {
            Interpolation::Step => self.store(row(last)),
            Interpolation::Linear if share < 1.0 => {
                self.store(pairs.map(|(from, to)| from + (to - from) * share));
            }
            Interpolation::Nlerp if property == Property::Rotation => {
                let rest = 1.0 - share;
                self.store(pairs.map(|(from, to)| from * rest + to * share.copysign(from.dot(to))));
            }
            Interpolation::Slerp if property == Property::Rotation => {
                let turn = SteadyTurn::new(share);
                self.store(pairs.map(
                    #[inline(always)]
                    |(from, to)| turn.between(from, to),
                ));
            }
            _ => sample_one_by_one(self.table, self.time, self.locals),
        }
    }
}

impl Sampler<'_> {
    #[inline(always)]
    fn store(&mut self, values: impl Iterator<Item = Vec4>) {
        let pairs = self.table.joints.iter().map(|&joint| usize::from(joint)).zip(values);
        match self.table.property {
            Property::Rotation => {
                for (joint, value) in pairs {
                    self.locals[joint].rotation = Quat::from_vec4(value.normalize_or(Vec4::W));
                }
            }
            Property::Translation => {
                for (joint, value) in pairs {
                    self.locals[joint].translation = Vec3A::from_vec4(value);
                }
            }
            Property::Scale => {
                for (joint, value) in pairs {
                    self.locals[joint].scale = Vec3A::from_vec4(value);
                }
            }
        }
    }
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

/// Slerp by one share, without trigonometry.
///
/// A key's weight, sin(t a) / sin(a), is a series in cos(a) - 1 whose factors depend on t alone. So
/// they serve all curves of a table. Lane 0 is for the first key, and lane 1 for the second.
struct SteadyTurn {
    shares: Vec4,
    factors: [Vec4; 4],
}

impl SteadyTurn {
    /// Down to this cosine, four terms are as exact as a float.
    const LEAST_COSINE: f32 = 0.9;

    #[inline(always)]
    fn new(share: f32) -> Self {
        let shares = Vec4::new(1.0 - share, share, 0.0, 0.0);
        let factor = |n: f32| (shares * shares - n * n) * (n * (2.0 * n + 1.0)).recip();
        Self { shares, factors: [factor(4.0), factor(3.0), factor(2.0), factor(1.0)] }
    }

    #[inline(always)]
    fn between(&self, from: Vec4, to: Vec4) -> Vec4 {
        let cosine = from.dot_into_vec(to);
        if cosine.x.abs() < Self::LEAST_COSINE {
            return slerp(from, to, self.shares.y);
        }
        let gap = cosine.abs() - 1.0;
        let series = self.factors.iter().fold(Vec4::ONE, |sum, &factor| 1.0 + factor * gap * sum);
        let weights = self.shares * series;
        from * weights.xxxx() + to * weights.yyyy().copysign(cosine)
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
                for (joint, local) in locals.iter_mut().enumerate() {
                    *local = self.joint(joint);
                }
            },
        );
    }

    #[inline(always)]
    pub(super) fn joint(&self, joint: usize) -> Trs {
        match self.tracks[joint] {
            JointKeys::Still(still) => still,
            JointKeys::Moving(column) => self.before[column].lerp(&self.after[column], self.share),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::{DQuat, DVec3};

    #[test]
    fn the_series_turns_at_a_steady_speed_through_any_angle() {
        let start = DQuat::from_scaled_axis(DVec3::new(0.4, -1.0, 2.0));
        let turned = |angle: f64| start * DQuat::from_axis_angle(DVec3::new(0.6, 0.0, 0.8), angle);
        let single = |rotation: DQuat| Vec4::from(rotation.as_quat());
        for angle in (0..310).map(|step| 0.01 * f64::from(step)) {
            for (share, sign) in [(0.0, 1.0), (0.21, -1.0), (0.5, 1.0), (0.93, -1.0)] {
                let found =
                    SteadyTurn::new(share).between(single(start), single(turned(angle)) * sign);
                let expected = single(turned(angle * f64::from(share)));
                assert!(found.normalize().abs_diff_eq(expected, 4e-7), "{angle} {share}");
            }
        }
    }
}
