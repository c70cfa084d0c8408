//! Blends joints as dual quaternions, which keeps the volume of a limb that bends or twists.
//! `gl/shaders/dual_quaternions.glsl` does the same on the GPU.

use glam::{Mat3A, Mat4, Quat, Vec3A, Vec4};

/// A weighted sum of matrices, each taken apart into a stretch and then a rigid motion.
#[derive(Default)]
pub(super) struct DualQuaternionSum {
    rotation: Vec4,
    /// The dual part, doubled.
    translation: Vec4,
    /// Scale, shear and mirroring are blended linearly.
    stretch: [Vec3A; 3],
}

impl DualQuaternionSum {
    pub(super) fn add(&mut self, matrix: &Mat4, weight: f32) {
        if weight == 0.0 {
            return;
        }
        let axes = Mat3A::from_mat4(*matrix);
        let [x, y, z] = [axes.x_axis, axes.y_axis, axes.z_axis].map(Vec3A::normalize_or_zero);
        let x = if x.cross(y).dot(z) < 0.0 { -x } else { x };
        let rotation = Quat::from_mat3a(&Mat3A::from_cols(x, y, z)).normalize();
        let stretch = Mat3A::from_quat(rotation).transpose() * axes * weight;
        for (number, sum) in self.stretch.iter_mut().enumerate() {
            *sum += stretch.col(number);
        }
        // A quaternion and its negative are one rotation, and the nearer of them takes the short way.
        let signed = if self.rotation.dot(rotation.into()) < 0.0 { -weight } else { weight };
        self.rotation += Vec4::from(rotation) * signed;
        self.translation +=
            Vec4::from(Quat::from_vec4(matrix.w_axis.with_w(0.0)) * rotation) * signed;
    }

    pub(super) fn matrix(&self) -> Mat4 {
        let unit = self.rotation.length().max(1e-18).recip();
        let rotation = Quat::from_vec4(self.rotation * unit);
        let origin = Quat::from_vec4(self.translation * unit) * rotation.conjugate();
        let rotation_matrix = Mat3A::from_quat(rotation);
        let [x, y, z] = self.stretch.map(|axis| (rotation_matrix * axis).extend(0.0));
        Mat4::from_cols(x, y, z, Vec4::from(origin).with_w(1.0))
    }
}
