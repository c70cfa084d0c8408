//! The second stage: means of local transforms, and differences that are added to them.

use super::rotations::Rotations;
use crate::model::{Trs, slerp};
use glam::{Quat, Vec3A, Vec4};

/// The sums of weighted transforms for four neighbours in a list.
#[derive(Clone, Copy)]
pub(super) struct Sum {
    translations: [Vec3A; 4],
    rotations: Rotations,
    scales: [Vec3A; 4],
    weights: Vec4,
}

impl Sum {
    pub(super) const ZERO: Self = Self {
        translations: [Vec3A::ZERO; 4],
        rotations: Rotations::ZERO,
        scales: [Vec3A::ZERO; 4],
        weights: Vec4::ZERO,
    };

    /// Room for a list of this length.
    pub(super) fn list(length: usize) -> Vec<Self> {
        vec![Self::ZERO; length.div_ceil(4)]
    }

    #[inline(always)]
    fn add(&mut self, parts: &[Trs], weights: Vec4) {
        for (at, part) in parts.iter().enumerate().take(4) {
            self.translations[at] += part.translation * weights[at];
            self.scales[at] += part.scale * weights[at];
        }
        self.rotations = self.rotations.plus_nearest(&Rotations::of(parts), weights);
        self.weights += weights;
    }

    /// Writes the weighted means. A transform that has no weight is at rest.
    #[inline(always)]
    fn write_means(&self, rest: &[Trs], means: &mut [Trs]) {
        let factors = self.weights.recip();
        let rotations = self.rotations.times(factors).normalized().split();
        for (at, mean) in means.iter_mut().enumerate().take(4) {
            let factor = factors[at];
            *mean = Trs {
                translation: self.translations[at] * factor,
                rotation: rotations[at],
                scale: self.scales[at] * factor,
            };
        }
        let is_weighted = factors.cmpgt(Vec4::ZERO) & factors.cmplt(Vec4::INFINITY);
        if !is_weighted.all() {
            (0..means.len())
                .filter(|&at| !is_weighted.test(at))
                .for_each(|at| means[at] = rest[at]);
        }
    }
}

/// How much a layer counts for each of a list of transforms.
#[derive(Clone, Copy)]
pub(super) struct Weights<'a> {
    pub(super) overall: f32,
    pub(super) factors: Option<&'a [f32]>,
}

impl Weights<'_> {
    #[inline(always)]
    fn of(&self, at: usize) -> f32 {
        self.factors.map_or(self.overall, |factors| self.overall * factors.get(at).unwrap_or(&1.0))
    }

    /// The weights of the four transforms in one [`Sum`].
    #[inline(always)]
    fn of_sum(&self, sum: usize) -> Vec4 {
        Vec4::new(
            self.of(4 * sum),
            self.of(4 * sum + 1),
            self.of(4 * sum + 2),
            self.of(4 * sum + 3),
        )
    }
}

pub(super) fn accumulate(sums: &mut [Sum], parts: &[Trs], weights: Weights) {
    super::with_wide_registers(
        #[inline(always)]
        || {
            let (fours, odd) = parts.as_chunks::<4>();
            for (at, (sum, parts)) in sums.iter_mut().zip(fours).enumerate() {
                sum.add(parts, weights.of_sum(at));
            }
            if let Some(sum) = sums.get_mut(fours.len()) {
                sum.add(odd, weights.of_sum(fours.len()));
            }
        },
    );
}

/// Replaces the mean so far, fully at weight 1.
pub(super) fn cover(sums: &mut [Sum], parts: &[Trs], weights: Weights, rest: &[Trs]) {
    for (at, (sum, (parts, rest))) in
        sums.iter_mut().zip(parts.chunks(4).zip(rest.chunks(4))).enumerate()
    {
        let (shares, mut room) = (weights.of_sum(at).min(Vec4::ONE), [Trs::IDENTITY; 4]);
        let below = &mut room[..parts.len()];
        sum.write_means(rest, below);
        // Where the layer has no weight, the sum keeps its own.
        let kept = Vec4::select(shares.cmpgt(Vec4::ZERO), 1.0 - shares, sum.weights);
        *sum = Sum::ZERO;
        sum.add(below, kept);
        sum.add(parts, shares);
    }
}

pub(super) fn take_means(sums: &[Sum], rest: &[Trs], means: &mut [Trs]) {
    super::with_wide_registers(
        #[inline(always)]
        || {
            let ((fours, odd), (rests, odd_rest)) =
                (means.as_chunks_mut::<4>(), rest.as_chunks::<4>());
            for (sum, (means, rest)) in sums.iter().zip(fours.iter_mut().zip(rests)) {
                sum.write_means(rest, means);
            }
            if let Some(sum) = sums.get(fours.len()) {
                sum.write_means(odd_rest, odd);
            }
        },
    );
}

/// Blends `values` with `others`. `share` is what remains of `values`.
pub(super) fn fade(values: &mut [Trs], others: &[Trs], share: f32) {
    for (values, others) in values.chunks_mut(4).zip(others.chunks(4)) {
        let rotations =
            Rotations::of(others).towards(&Rotations::of(values), share).normalized().split();
        for ((value, other), rotation) in values.iter_mut().zip(others).zip(rotations) {
            value.translation = other.translation + (value.translation - other.translation) * share;
            value.rotation = rotation;
            value.scale = other.scale + (value.scale - other.scale) * share;
        }
    }
}

/// Changes each value as its part differs from its reference. Rotations are about the joint's own
/// axes.
pub(super) fn add_differences(
    values: &mut [Trs],
    parts: &[Trs],
    references: &[Trs],
    weights: Weights,
) {
    for (at, (value, (part, reference))) in
        values.iter_mut().zip(parts.iter().zip(references)).enumerate()
    {
        let weight = weights.of(at);
        if weight == 0.0 {
            continue;
        }
        let rotation =
            slerp(Vec4::W, (reference.rotation.conjugate() * part.rotation).into(), weight);
        let growth = part.scale / reference.scale;
        let growth = Vec3A::select(growth.is_finite_mask(), growth, Vec3A::ONE);
        value.translation += (part.translation - reference.translation) * weight;
        value.rotation =
            (value.rotation * Quat::from_vec4(rotation.normalize_or(Vec4::W))).normalize();
        value.scale *= Vec3A::ONE.lerp(growth, weight);
    }
}
