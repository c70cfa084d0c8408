//! Four quaternions side by side, with one component of all four in each register.
//!
//! One quaternion at a time, a dot product and a square root use one lane and wait on each other.

use crate::model::{Trs, slerp};
use glam::{Mat4, Quat, Vec4};

#[derive(Clone, Copy)]
pub(super) struct Rotations([Vec4; 4]);

#[inline(always)]
fn transposed([a, b, c, d]: [Vec4; 4]) -> [Vec4; 4] {
    let Mat4 { x_axis, y_axis, z_axis, w_axis } = Mat4::from_cols(a, b, c, d).transpose();
    [x_axis, y_axis, z_axis, w_axis]
}

impl Rotations {
    pub(super) const ZERO: Self = Self([Vec4::ZERO; 4]);
    const IDENTITY: Self = Self([Vec4::ZERO, Vec4::ZERO, Vec4::ZERO, Vec4::ONE]);

    #[inline(always)]
    pub(super) fn new(four: [Vec4; 4]) -> Self {
        Self(transposed(four))
    }

    /// The rotations of up to four transforms.
    #[inline(always)]
    pub(super) fn of(transforms: &[Trs]) -> Self {
        let one =
            |at: usize| transforms.get(at).map_or(Vec4::W, |transform| transform.rotation.into());
        Self::new([one(0), one(1), one(2), one(3)])
    }

    #[inline(always)]
    pub(super) fn split(self) -> [Quat; 4] {
        let [a, b, c, d] = transposed(self.0);
        [Quat::from_vec4(a), Quat::from_vec4(b), Quat::from_vec4(c), Quat::from_vec4(d)]
    }

    #[inline(always)]
    fn dot(&self, other: &Self) -> Vec4 {
        let (a, b) = (&self.0, &other.0);
        (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
    }

    #[inline(always)]
    pub(super) fn times(&self, factors: Vec4) -> Self {
        let [x, y, z, w] = self.0;
        Self([x * factors, y * factors, z * factors, w * factors])
    }

    #[inline(always)]
    fn plus(&self, other: &Self) -> Self {
        let (a, b) = (&self.0, &other.0);
        Self([a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]])
    }

    /// Adds each of `others` by its weight, or its opposite if that is nearer.
    #[inline(always)]
    pub(super) fn plus_nearest(&self, others: &Self, weights: Vec4) -> Self {
        self.plus(&others.times(weights.copysign(self.dot(others))))
    }

    /// A straight blend, the short way round. It is not normalised.
    #[inline(always)]
    pub(super) fn towards(&self, others: &Self, share: f32) -> Self {
        let weights = Vec4::splat(share).copysign(self.dot(others));
        self.times(Vec4::splat(1.0 - share)).plus(&others.times(weights))
    }

    /// Normalises the quaternions. One without a usable length becomes the identity.
    #[inline(always)]
    pub(super) fn normalized(&self) -> Self {
        let squares = self.dot(self);
        let unit = self.times(squares.sqrt().recip());
        let is_usable = squares.cmpgt(Vec4::ZERO) & squares.cmplt(Vec4::INFINITY);
        let part = |at: usize| Vec4::select(is_usable, unit.0[at], Self::IDENTITY.0[at]);
        Self([part(0), part(1), part(2), part(3)])
    }
}

/// Slerp by one share, without trigonometry.
///
/// A key's weight, sin(t a) / sin(a), is a series in cos(a) - 1 whose factors depend on t alone. So
/// they serve all curves of a table.
pub(super) struct SlerpSeries {
    share: f32,
    /// For the first key and for the second: t, and the factors of four powers.
    series: [(f32, [f32; 4]); 2],
}

impl SlerpSeries {
    /// Down to this cosine, four terms are as exact as a float.
    const LEAST_COSINE: f32 = 0.9;

    #[inline(always)]
    pub(super) fn new(share: f32) -> Self {
        let n = Vec4::new(1.0, 2.0, 3.0, 4.0);
        let series = |t: f32| {
            let [a, b, c, d] = ((t * t - n * n) * (n * (2.0 * n + 1.0)).recip()).to_array();
            (t, [t * a, t * a * b, (t * a) * (b * c), (t * a) * (b * c) * d])
        };
        Self { share, series: [series(1.0 - share), series(share)] }
    }

    /// Interpolates four pairs of keys. The result is not normalised.
    #[inline(always)]
    pub(super) fn between(&self, from: &Rotations, to: &Rotations) -> Rotations {
        let cosines = from.dot(to);
        if cosines.abs().cmplt(Vec4::splat(Self::LEAST_COSINE)).any() {
            return self.one_by_one(from, to);
        }
        let gap = cosines.abs() - 1.0;
        let weights = |(t, [a, b, c, d]): (f32, [f32; 4])| {
            (t + a * gap) + (gap * gap) * ((b + c * gap) + d * (gap * gap))
        };
        from.times(weights(self.series[0]))
            .plus(&to.times(weights(self.series[1]).copysign(cosines)))
    }

    #[cold]
    fn one_by_one(&self, from: &Rotations, to: &Rotations) -> Rotations {
        let (from, to) = (transposed(from.0), transposed(to.0));
        Rotations::new(std::array::from_fn(|at| slerp(from[at], to[at], self.share)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::{DQuat, DVec3};

    #[test]
    fn the_series_turns_at_a_steady_speed_through_any_angle() {
        let start = DQuat::from_scaled_axis(DVec3::new(0.4, -1.0, 2.0));
        let turned = |angle: f64| {
            (start * DQuat::from_axis_angle(DVec3::new(0.6, 0.0, 0.8), angle)).as_quat()
        };
        for angle in (0..310).map(|step| 0.01 * f64::from(step)) {
            let ends = [angle, 0.0, -angle, 0.1 * angle];
            let from = Rotations::new([turned(0.0).into(); 4]);
            let to = Rotations::new(ends.map(|end| turned(end).into()))
                .times(Vec4::new(1.0, 1.0, -1.0, -1.0));
            for share in [0.0, 0.21, 0.5, 0.93] {
                let found = SlerpSeries::new(share).between(&from, &to).normalized().split();
                for (found, end) in found.into_iter().zip(ends) {
                    assert!(
                        found.abs_diff_eq(turned(end * f64::from(share)), 1e-6),
                        "{end} {share}"
                    );
                }
            }
        }
    }
}
