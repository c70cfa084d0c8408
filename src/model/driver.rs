//! A curve that moves a joint or an attachment.

use super::curve::{Curve, Interpolation};
use super::transform::{Property, Trs};
use glam::{Affine3A, Quat, Vec3A, Vec4};

/// A curve that replaces one property of a joint or an attachment.
#[derive(Clone)]
pub(crate) struct Driver {
    pub(crate) target: usize,
    pub(crate) property: Property,
    pub(crate) curve: Curve,
}

impl Driver {
    /// Folds a parent's transform into the curve: each key becomes `outer.around(key)`.
    pub(crate) fn fold(&mut self, outer: &Trs) {
        let property = self.property;
        self.curve.change_values(|value, is_slope| match property {
            Property::Translation => {
                let shift = if is_slope { Vec3A::ZERO } else { outer.translation };
                (outer.rotation * (outer.scale * Vec3A::from_vec4(value)) + shift).extend(0.0)
            }
            Property::Rotation => (outer.rotation * Quat::from_vec4(value)).into(),
            Property::Scale => value * outer.scale.extend(0.0),
        });
    }

    /// Takes its keys to another space; see [`Trs::in_space`].
    pub(crate) fn change_space(&mut self, change: &Affine3A, is_root: bool) {
        let property = self.property;
        self.curve.change_values(|value, is_slope| {
            property.in_space(value, change, is_root && !is_slope)
        });
    }

    /// Whether the curve keeps its property at the value in `rest` at all times.
    pub(crate) fn holds(&self, rest: &Trs) -> bool {
        if self.curve.interpolation == Interpolation::Cubic {
            return self.constant_value() == Some(self.property.of(rest));
        }
        self.property.is_held(self.curve.values.iter().copied(), rest)
    }

    /// The one value that it has at all times, if it never changes.
    pub(crate) fn constant_value(&self) -> Option<Vec4> {
        let values = &self.curve.values;
        if self.curve.interpolation == Interpolation::Cubic {
            let still = [Vec4::ZERO, *values.get(1)?, Vec4::ZERO];
            return values.as_chunks().0.iter().all(|key| *key == still).then_some(still[1]);
        }
        values.first().copied().filter(|first| values.iter().all(|value| value == first))
    }
}
