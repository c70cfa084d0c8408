//! The grid that the positions of a quantised mesh are rounded to.

use crate::model::{Bounds, Trs};
use glam::{Mat4, Quat, Vec3, Vec3A};

/// A grid whose step is a power of two and whose centre is a multiple of the step. So rounded
/// positions are exact as floats, and neighbouring meshes of like size round their common vertices
/// alike.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    centre: Vec3,
    step: f32,
}

impl Grid {
    /// The finest grid on which shorts reach a whole box. Returns `None` if floats cannot describe
    /// that grid, or if it is too coarse for a part of the size `least`.
    pub(super) fn around(bounds: &Bounds, least: f32) -> Option<Self> {
        let reach = (Vec3::from(bounds.max) - Vec3::from(bounds.min)).max_element() * 0.5;
        let step = (reach / 32_760.0).log2().ceil().exp2();
        let centre = (bounds.centre() / step).round() * step;
        let is_exact =
            step.is_normal() && step.recip().is_normal() && centre.abs().max_element() < 4e6 * step;
        // Rounding to the grid must not take a vertex beyond the largest float.
        let is_in_range = (centre.abs().max_element() + 32_768.0 * step).is_finite();
        (is_exact && is_in_range && least >= 512.0 * step).then_some(Self { centre, step })
    }

    /// The matrix from the mesh's own space to that of the shorts.
    pub(super) fn to_shorts(self) -> Mat4 {
        Mat4::from_scale(Vec3::splat(self.step.recip())) * Mat4::from_translation(-self.centre)
    }

    /// The transform from the shorts back to the mesh's space, for the node that shows the mesh.
    pub(super) fn placing(self) -> Trs {
        Trs {
            translation: self.centre.into(),
            rotation: Quat::IDENTITY,
            scale: Vec3A::splat(self.step),
        }
    }

    pub(super) fn nearest(self, position: Vec3) -> Vec3 {
        (position / self.step).round() * self.step
    }
}
