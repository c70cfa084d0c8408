//! Attachments are skinned like vertices, and keep their axes square.

use crate::model::{Attachment, Trs};
use glam::{Mat3, Mat4, Vec3};

impl Attachment {
    pub(super) fn posed(&self, transform: &Trs, palette: &[Mat4]) -> Mat4 {
        let parts = self
            .influences
            .iter()
            .map(|influence| palette[usize::from(influence.joint)] * influence.weight);
        let Some(blend) = parts.reduce(|sum, part| sum + part) else { return transform.matrix() };
        let skinned = blend * transform.matrix();
        let axes = Mat3::from_mat4(skinned);
        let lengths = [0, 1, 2].map(|axis| axes.col(axis).length());
        let scale = if self.keeps_size { Vec3::ONE } else { lengths.into() };
        let axes = squared(axes).map_or(axes, |rotation| rotation * Mat3::from_diagonal(scale));
        Mat4::from_mat3_translation(axes, skinned.w_axis.truncate())
    }
}

/// The rotation that MM3D's editors read from skewed axes, by way of Euler angles.
fn squared(axes: Mat3) -> Option<Mat3> {
    let [x, y, z] = [0, 1, 2].map(|axis| axes.col(axis).normalize_or_zero());
    let level = Vec3::Z.cross(x);
    // Where X points along Z, those angles are lost in rounding.
    let y = if level.length() > 0.01 {
        level * z.z + x.cross(level) * y.z
    } else {
        y.reject_from_normalized(x)
    };
    let y = y.try_normalize().filter(|_| axes.determinant() > 0.0)?;
    Some(Mat3::from_cols(x, y, x.cross(y)))
}
