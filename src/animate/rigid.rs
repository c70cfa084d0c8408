//! Rigid motions in double precision, which add up over many loops of a clip.

use crate::model::Transform;
use glam::{DQuat, DVec3};

/// A rotation, then a translation.
#[derive(Clone, Copy, Default)]
pub(super) struct Rigid {
    pub(super) rotation: DQuat,
    pub(super) translation: DVec3,
}

impl From<Rigid> for Transform {
    fn from(Rigid { rotation, translation }: Rigid) -> Self {
        let rotation = if rotation.w < 0.0 { -rotation } else { rotation };
        Self {
            translation: translation.as_vec3().into(),
            rotation: rotation.as_quat().into(),
            scale: [1.0; 3],
        }
    }
}

impl Rigid {
    pub(super) fn apply(self, point: DVec3) -> DVec3 {
        self.rotation * point + self.translation
    }

    pub(super) fn after(self, first: Self) -> Self {
        Self {
            rotation: (self.rotation * first.rotation).normalize(),
            translation: self.apply(first.translation),
        }
    }

    pub(super) fn inverse(self) -> Self {
        let rotation = self.rotation.inverse();
        Self { rotation, translation: rotation * -self.translation }
    }

    pub(super) fn repeated(self, times: i64) -> Self {
        let (mut result, mut square) =
            (Self::default(), if times < 0 { self.inverse() } else { self });
        for bit in 0..u64::BITS - times.unsigned_abs().leading_zeros() {
            if times.unsigned_abs() >> bit & 1 != 0 {
                result = result.after(square);
            }
            square = square.after(square);
        }
        result
    }
}
