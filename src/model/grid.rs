//! How a quantised key is stored in three shorts.

use glam::{Vec3A, Vec4};

const MOST_STEPS: f32 = i16::MAX as f32;

/// The values that the shorts of one curve can stand for.
#[derive(Clone, Copy)]
pub(crate) enum Grid {
    /// All rotations, by their stereographic projection: (x, y, z) / (1 + w), with w not negative. It
    /// is about as fine everywhere, and takes no square root to undo.
    Rotations,
    Vectors {
        centre: Vec3A,
        step: Vec3A,
    },
}

impl Grid {
    /// The finest grid that spans some vectors.
    pub(crate) fn spanning(values: &[Vec4]) -> Self {
        let least = values.iter().fold(Vec4::MAX, |least, &value| least.min(value));
        let most = values.iter().fold(Vec4::MIN, |most, &value| most.max(value));
        let [least, most] = [least, most].map(|corner| Vec3A::from_vec4(corner) * 0.5);
        Self::Vectors { centre: least + most, step: (most - least) / MOST_STEPS }
    }

    #[inline(always)]
    pub(super) fn stored(&[centre, step]: &[[f32; 3]; 2]) -> Self {
        Self::Vectors { centre: centre.into(), step: step.into() }
    }

    /// What [`Grid::stored`] takes. The grid of rotations is not stored.
    pub(super) fn to_stored(self) -> Option<[[f32; 3]; 2]> {
        let Self::Vectors { centre, step } = self else { return None };
        Some([centre.into(), step.into()])
    }

    /// Whether every value on the grid is finite.
    pub(crate) fn is_finite(&self) -> bool {
        self.decode([i16::MIN; 3]).is_finite() && self.decode([i16::MAX; 3]).is_finite()
    }

    pub(super) fn encode(&self, value: Vec4) -> [i16; 3] {
        let vector = Vec3A::from_vec4(value);
        let steps = match *self {
            Self::Rotations => {
                vector * (MOST_STEPS / (value.length() + value.w.abs())).copysign(value.w)
            }
            // On an axis without extent this is not a number, which becomes 0.
            Self::Vectors { centre, step } => (vector - centre) / step,
        };
        steps.round().to_array().map(|steps| steps as i16)
    }

    #[inline(always)]
    pub(super) fn decode(&self, [x, y, z]: [i16; 3]) -> Vec4 {
        let steps = Vec3A::new(x.into(), y.into(), z.into());
        match *self {
            Self::Rotations => {
                let point = (steps * MOST_STEPS.recip()).extend(1.0);
                point * (2.0 / point.dot_into_vec(point)) - Vec4::W
            }
            Self::Vectors { centre, step } => (centre + steps * step).extend(0.0),
        }
    }

    pub(crate) fn nearest(&self, value: Vec4) -> Vec4 {
        self.decode(self.encode(value))
    }
}
