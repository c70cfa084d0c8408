//! Values that change over time, with keys at any times.

use super::Curves;
use crate::error::Result;
use crate::memory;
use glam::Vec4;
use std::sync::Arc;

/// The straight pieces that stand in for one cubic piece.
const CUBIC_STEPS: usize = 8;

/// How a curve gets from one key to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interpolation {
    Step,
    Linear,
    /// Quaternions, by a normalised blend the short way round.
    Nlerp,
    /// Quaternions, at a steady speed the short way round.
    Slerp,
    /// Hermite. A key has three values: the slope before it, its own, and the slope after it.
    Cubic,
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

    /// The keys on either side, and how far it is from one to the other.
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

/// It holds its first and last values beyond its ends. Two keys at one time make a jump.
#[derive(Clone)]
pub(crate) struct Curve {
    pub(crate) interpolation: Interpolation,
    /// Never empty, and never falling.
    pub(crate) times: Arc<[f32]>,
    pub(crate) values: Vec<Vec4>,
}

impl Curve {
    pub(crate) fn constant(value: Vec4) -> Self {
        Self { interpolation: Interpolation::Step, times: [0.0].into(), values: vec![value] }
    }

    pub(crate) fn values_per_key(&self) -> usize {
        if self.interpolation == Interpolation::Cubic { 3 } else { 1 }
    }

    /// `change` is also told whether a value is a slope.
    pub(crate) fn change_values(&mut self, change: impl Fn(Vec4, bool) -> Vec4) {
        let each = self.values_per_key();
        for (at, value) in self.values.iter_mut().enumerate() {
            *value = change(*value, at % each != each / 2);
        }
    }

    /// The times between which straight pieces and steady turns come close to it.
    pub(crate) fn bends(&self, clip: &Curves) -> Result<Vec<f32>> {
        let mut times = memory::copied(&self.times)?;
        match self.interpolation {
            Interpolation::Nlerp => memory::extend(&mut times, clip.timetable.iter().copied())?,
            Interpolation::Cubic => {
                for span in self.times.windows(2) {
                    let time = |step| span[0] + (span[1] - span[0]) * step / CUBIC_STEPS as f32;
                    memory::extend(&mut times, (1..CUBIC_STEPS).map(|step| time(step as f32)))?;
                }
            }
            _ => {}
        }
        Ok(times)
    }

    /// About how far steady turns between its bends are from a normalised blend, in radians.
    pub(crate) fn steady_turn_error(&self, clip: &Curves) -> Result<f32> {
        if self.interpolation != Interpolation::Nlerp {
            return Ok(0.0);
        }
        let error = |span: &[f32]| {
            let ends = [Moment::At(span[0]), Moment::JustBefore(span[1])];
            let [from, to] = ends.map(|moment| self.sample(moment).normalize_or_zero());
            0.036 * from.dot(to).abs().min(1.0).acos().powi(3)
        };
        Ok(clip.span(self.bends(clip)?)?.windows(2).map(error).fold(0.0, f32::max))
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

    pub(crate) fn is_sound(&self) -> bool {
        are_key_times(&self.times)
            && self.values.len() == self.times.len() * self.values_per_key()
            && self.values.iter().all(|value| value.is_finite())
    }

    #[inline]
    pub(crate) fn sample(&self, moment: Moment) -> Vec4 {
        let (last, next, share) = moment.between(&self.times);
        let (from, to) = (self.values[last], self.values[next]);
        match self.interpolation {
            Interpolation::Cubic => {
                let (from, to) = (&self.values[3 * last..], &self.values[3 * next..]);
                let (span, rest) = (self.times[next] - self.times[last], 1.0 - share);
                from[1].lerp(to[1], share * share * (3.0 - 2.0 * share))
                    + (from[2] * rest - to[0] * share) * (span * share * rest)
            }
            Interpolation::Step => from,
            _ if share >= 1.0 => to,
            Interpolation::Linear => from + (to - from) * share,
            Interpolation::Nlerp => from * (1.0 - share) + to * share.copysign(from.dot(to)),
            Interpolation::Slerp => slerp(from, to, share),
        }
    }
}

pub(crate) fn are_key_times(times: &[f32]) -> bool {
    !times.is_empty() && times.is_sorted() && times.iter().all(|time| time.is_finite())
}

/// Not normalised. glam's own trades accuracy for speed.
pub(crate) fn slerp(from: Vec4, to: Vec4, share: f32) -> Vec4 {
    let cosine = from.dot(to);
    let mut shares = [1.0 - share, share];
    if cosine.abs() < 0.9995 {
        let angle = cosine.abs().acos();
        shares = shares.map(|share| (share * angle).sin());
    }
    from * shares[0] + to * shares[1].copysign(cosine)
}
