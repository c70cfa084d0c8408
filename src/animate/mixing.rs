//! The second stage: means of local transforms, and differences that are added to them.

use crate::model::{Trs, slerp};
use glam::{Quat, Vec3A, Vec4};

/// A sum of weighted transforms.
#[derive(Clone, Copy)]
pub(super) struct Sum {
    translation: Vec3A,
    rotation: Vec4,
    scale: Vec3A,
    weight: f32,
}

impl Sum {
    pub(super) const ZERO: Self =
        Self { translation: Vec3A::ZERO, rotation: Vec4::ZERO, scale: Vec3A::ZERO, weight: 0.0 };

    #[inline(always)]
    fn add(&mut self, part: &Trs, weight: f32) {
        let rotation = Vec4::from(part.rotation);
        self.translation += part.translation * weight;
        self.rotation +=
            rotation * Vec4::splat(weight).copysign(self.rotation.dot_into_vec(rotation));
        self.scale += part.scale * weight;
        self.weight += weight;
    }

    #[inline(always)]
    fn mean(&self, rest: &Trs) -> Trs {
        let factor = self.weight.recip();
        let Some(rotation) = (self.rotation * factor).try_normalize() else { return *rest };
        let rotation = Quat::from_vec4(rotation);
        Trs { translation: self.translation * factor, rotation, scale: self.scale * factor }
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
        self.factors.map_or(self.overall, |factors| self.overall * factors[at])
    }
}

pub(super) fn accumulate(sums: &mut [Sum], parts: &[Trs], weights: Weights) {
    super::with_wide_registers(
        #[inline(always)]
        || {
            for (at, (sum, part)) in sums.iter_mut().zip(parts).enumerate() {
                let weight = weights.of(at);
                if weight > 0.0 {
                    sum.add(part, weight);
                }
            }
        },
    );
}

/// Replaces the mean so far, fully at weight 1.
pub(super) fn cover(sums: &mut [Sum], parts: &[Trs], weights: Weights, rest: &[Trs]) {
    for (at, (sum, part)) in sums.iter_mut().zip(parts).enumerate() {
        let weight = weights.of(at).min(1.0);
        if weight > 0.0 {
            let below = std::mem::replace(sum, Sum::ZERO).mean(&rest[at]);
            sum.add(&below, 1.0 - weight);
            sum.add(part, weight);
        }
    }
}

/// What has no weight is at rest.
pub(super) fn take_means(sums: &[Sum], rest: &[Trs], means: &mut [Trs]) {
    super::with_wide_registers(
        #[inline(always)]
        || {
            for ((mean, sum), rest) in means.iter_mut().zip(sums).zip(rest) {
                *mean = sum.mean(rest);
            }
        },
    );
}

/// `share` is what remains of `values`, and `others` get the rest.
pub(super) fn fade(values: &mut [Trs], others: &[Trs], share: f32) {
    super::with_wide_registers(
        #[inline(always)]
        || {
            for (value, other) in values.iter_mut().zip(others) {
                *value = other.lerp(value, share);
            }
        },
    );
}

/// Changes each value as its part differs from its reference. Turns are about the joint's own axes.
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
        let turn = slerp(Vec4::W, (reference.rotation.conjugate() * part.rotation).into(), weight);
        let growth = part.scale / reference.scale;
        let growth = Vec3A::select(growth.is_finite_mask(), growth, Vec3A::ONE);
        value.translation += (part.translation - reference.translation) * weight;
        value.rotation = (value.rotation * Quat::from_vec4(turn.normalize_or(Vec4::W))).normalize();
        value.scale *= Vec3A::ONE.lerp(growth, weight);
    }
}
