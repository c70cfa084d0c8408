//! Finds the keys and modes that make a track follow a curve.

use crate::formats::mm3d::tracks::Mode;
use crate::model::{Curve, Curves, Interpolation, Moment};
use glam::Vec4;

/// The straight pieces that stand in for one cubic piece.
const CUBIC_STEPS: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Key {
    pub(super) time: f32,
    pub(super) mode: Mode,
    pub(super) value: Vec4,
}

/// Where a curve bends, or departs from the blend that MM3D would make.
pub(super) fn bends(curve: &Curve, clip: &Curves) -> Vec<f32> {
    let mut times = curve.times.to_vec();
    match curve.interpolation {
        Interpolation::Nlerp => times.extend(&clip.timetable),
        Interpolation::Cubic => times.extend(curve.times.windows(2).flat_map(|span| {
            (1..CUBIC_STEPS)
                .map(|step| span[0] + (span[1] - span[0]) * step as f32 / CUBIC_STEPS as f32)
        })),
        _ => {}
    }
    times
}

/// In radians: about the most that turning at a steady speed departs from a curve between keys.
pub(super) fn slerp_error(curve: &Curve, clip: &Curves) -> f32 {
    if curve.interpolation != Interpolation::Nlerp {
        return 0.0;
    }
    let error = |span: &[f32]| {
        let ends = [Moment::At(span[0]), Moment::JustBefore(span[1])];
        let [from, to] = ends.map(|moment| curve.sample(moment).normalize_or_zero());
        0.036 * from.dot(to).abs().min(1.0).acos().powi(3)
    };
    within(bends(curve, clip), clip.length).windows(2).map(error).fold(0.0, f32::max)
}

/// Sorted, distinct, and running from the start of a clip to its end.
pub(super) fn within(mut times: Vec<f32>, length: f32) -> Vec<f32> {
    times.retain(|&time| 0.0 < time && time < length);
    times.extend([0.0, length]);
    times.sort_by(f32::total_cmp);
    times.dedup();
    times
}

pub(super) fn sides(time: f32) -> [Moment; 2] {
    [Moment::JustBefore(time), Moment::At(time)]
}

/// `knots` has a time, and the values on both its sides, for each time of [`within`].
pub(super) fn fit(
    knots: impl Iterator<Item = (f32, [Vec4; 2])>,
    rest: Vec4,
    wraps: bool,
) -> Vec<Key> {
    let same = |a: Vec4, b: Vec4| a.abs_diff_eq(b, 4e-7 * a.abs().max_element());
    let (mut keys, mut pause, mut end) = (Vec::<Key>::new(), None, 0.0);
    for (time, [before, value]) in knots {
        end = time;
        let Some(&last) = keys.last() else {
            keys.push(Key { time, mode: Mode::Step, value });
            continue;
        };
        let jumps = !same(before, value);
        if !same(last.value, before) {
            keys.extend(pause.map(|time| Key { time, mode: Mode::Copy, ..last }));
            keys.push(Key {
                time: if jumps { time.next_down() } else { time },
                mode: Mode::Lerp,
                value: before,
            });
        }
        keys.extend(jumps.then_some(Key { time, mode: Mode::Step, value }));
        pause = keys.last().filter(|key| key.time < time).map(|_| time);
    }
    match keys[..] {
        [first, ..] if (!wraps || keys.len() == 1) && same(first.value, rest) => _ = keys.remove(0),
        // Wrap makes the way back by itself.
        [first, _, .., last]
            if wraps
                && last.mode == Mode::Lerp
                && last.time == end
                && same(first.value, last.value) =>
        {
            keys.pop();
            keys[0].mode = Mode::Lerp;
        }
        _ => {}
    }
    keys
}
