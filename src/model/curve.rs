//! Values that change over time, with keys at any times.

use super::transform::Property;
use glam::Vec4;
use std::sync::Arc;

/// How a curve gets from one key to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// Each value holds until the next key.
    Step,
    /// In a straight line.
    Linear,
    /// Quaternions, by a normalised blend the short way round.
    Nlerp,
    /// Quaternions, at a steady speed the short way round.
    Slerp,
    /// Hermite. A key has three values: the slope before it, its own, and the slope after it.
    Cubic,
}

impl Interpolation {
    pub(crate) fn values_per_key(self) -> usize {
        if self == Self::Cubic { 3 } else { 1 }
    }

    /// The value at a moment. `value` gives a curve's values by their number.
    #[inline]
    pub(crate) fn sample(
        self,
        times: &[f32],
        moment: Moment,
        value: impl Fn(usize) -> Vec4,
    ) -> Vec4 {
        let (last, next, share) = moment.between(times);
        if self != Self::Cubic {
            return self.mix(value(last), value(next), share);
        }
        let (span, rest) = (times[next] - times[last], 1.0 - share);
        value(3 * last + 1).lerp(value(3 * next + 1), share * share * (3.0 - 2.0 * share))
            + (value(3 * last + 2) * rest - value(3 * next) * share) * (span * share * rest)
    }

    /// Goes a share of the way between two keys that have no slopes. Rotations are not normalised.
    #[inline]
    pub(crate) fn mix(self, from: Vec4, to: Vec4, share: f32) -> Vec4 {
        match self {
            Self::Step => from,
            _ if share >= 1.0 => to,
            Self::Linear | Self::Cubic => from + (to - from) * share,
            Self::Nlerp => from * (1.0 - share) + to * share.copysign(from.dot(to)),
            Self::Slerp => slerp(from, to, share),
        }
    }
}

impl Property {
    /// The interpolation for this property: `for_rotation` for a rotation, and else linear.
    pub(crate) fn blend(self, for_rotation: Interpolation) -> Interpolation {
        if self == Self::Rotation { for_rotation } else { Interpolation::Linear }
    }
}

/// A time, and which side of a jump at that time is meant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Moment {
    At(f32),
    JustBefore(f32),
}

impl Moment {
    pub(crate) fn sides(time: f32) -> [Self; 2] {
        [Self::JustBefore(time), Self::At(time)]
    }

    pub(crate) fn time(self) -> f32 {
        let (Self::At(time) | Self::JustBefore(time)) = self;
        time
    }

    /// The keys before and after this moment, and the share of the way from the first to the
    /// second.
    #[inline]
    pub(crate) fn between(self, times: &[f32]) -> (usize, usize, f32) {
        let (time, passed) = match self {
            Self::At(time) => (time, times.partition_point(|&key| key <= time)),
            Self::JustBefore(time) => (time, times.partition_point(|&key| key < time)),
        };
        match (passed.checked_sub(1), times.get(passed)) {
            (Some(last), Some(next)) => (last, passed, (time - times[last]) / (next - times[last])),
            (Some(last), None) => (last, last, 0.0),
            (None, _) => (0, 0, 0.0),
        }
    }
}

/// A value over time. It holds its first and last values beyond its ends. Two keys at one time make
/// a jump.
#[derive(Clone)]
pub(crate) struct Curve {
    pub(crate) interpolation: Interpolation,
    /// The time of each key. The list is never empty, and never falls.
    pub(crate) times: Arc<[f32]>,
    pub(crate) values: Vec<Vec4>,
}

impl Curve {
    pub(crate) fn constant(value: Vec4) -> Self {
        Self { interpolation: Interpolation::Step, times: [0.0].into(), values: vec![value] }
    }

    pub(crate) fn values_per_key(&self) -> usize {
        self.interpolation.values_per_key()
    }

    /// Replaces each value with what `change` makes of it. `change` is also told whether the value
    /// is a slope.
    pub(crate) fn change_values(&mut self, change: impl Fn(Vec4, bool) -> Vec4) {
        let each = self.values_per_key();
        for (at, value) in self.values.iter_mut().enumerate() {
            *value = change(*value, at % each != each / 2);
        }
    }

    /// Whether two curves have keys at the same times, and get from one to the next alike.
    pub(crate) fn has_keys_like(&self, other: &Self) -> bool {
        self.interpolation == other.interpolation && self.times == other.times
    }

    /// The times at which its value changes at once.
    pub(crate) fn jumps(&self) -> impl Iterator<Item = f32> {
        let value =
            |key: usize| self.values[self.values_per_key() * key + self.values_per_key() / 2];
        let is_jump = move |&key: &usize| {
            let is_sudden =
                self.interpolation == Interpolation::Step || self.times[key - 1] == self.times[key];
            is_sudden && value(key - 1) != value(key)
        };
        (1..self.times.len()).filter(is_jump).map(|key| self.times[key])
    }

    /// Whether it has keys, and the right number of values for them.
    pub(crate) fn is_whole(&self) -> bool {
        !self.times.is_empty() && self.values.len() == self.times.len() * self.values_per_key()
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.is_whole() && are_key_times(&self.times) && are_finite(&self.values)
    }

    #[inline]
    pub(crate) fn sample(&self, moment: Moment) -> Vec4 {
        self.interpolation.sample(&self.times, moment, |at| self.values[at])
    }

    /// Drops the keys after a time, and ends the curve with its value then. A cubic curve stays as
    /// it is.
    pub(crate) fn end_at(&mut self, end: f32) {
        let (last, kept) =
            (self.sample(Moment::At(end)), self.times.partition_point(|&time| time < end));
        if kept < self.times.len() && self.interpolation != Interpolation::Cubic {
            self.times = self.times[..kept].iter().copied().chain([end]).collect();
            self.values.truncate(kept + 1);
            self.values[kept] = last;
        }
    }
}

/// Whether all values are finite. Infinity times zero is not a number, which then stays in the sum.
pub(crate) fn are_finite(values: &[Vec4]) -> bool {
    values.iter().fold(Vec4::ZERO, |sum, &value| sum + value * 0.0) == Vec4::ZERO
}

pub(crate) fn are_key_times(times: &[f32]) -> bool {
    !times.is_empty() && times.is_sorted() && times.iter().all(|time| time.is_finite())
}

/// Blends two rotations at a steady speed, without normalising the result. glam's own slerp trades
/// accuracy for speed.
pub(crate) fn slerp(from: Vec4, to: Vec4, share: f32) -> Vec4 {
    let cosine = from.dot(to);
    let mut shares = [1.0 - share, share];
    if cosine.abs() < 0.9995 {
        let angle = cosine.abs().acos();
        shares = shares.map(|share| (share * angle).sin());
    }
    from * shares[0] + to * shares[1].copysign(cosine)
}
