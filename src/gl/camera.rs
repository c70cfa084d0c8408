//! A camera that frames a box, and what the preview program needs to know of any camera.

use crate::model::{Axis, Bounds};
use glam::{DMat4, DQuat, DVec3, DVec4, Mat4, Vec3, Vec4};

impl Bounds {
    pub(crate) const DEFAULT_VIEW: [f32; 2] = [0.6, 0.35];

    /// A column-major view-projection matrix that fills a picture with this box.
    ///
    /// The camera starts in front (on +Z when Y is up, on -Y when Z is up), goes `yaw` radians
    /// around to its right and rises by `pitch`. `aspect` is the picture's width over its height.
    pub fn framing(&self, up: Axis, aspect: f32, yaw: f32, pitch: f32) -> [f32; 16] {
        const SLOPE: f64 = 0.27;
        const FILL: f64 = 0.92;
        let quarter = std::f64::consts::FRAC_PI_2;
        let upright = match up {
            Axis::X => DQuat::from_rotation_z(quarter),
            Axis::Y => DQuat::IDENTITY,
            Axis::Z => DQuat::from_rotation_x(-quarter),
        };
        let rotation =
            DQuat::from_rotation_x(pitch.into()) * DQuat::from_rotation_y((-yaw).into()) * upright;
        let (min, max) = (Vec3::from(self.min).as_dvec3(), Vec3::from(self.max).as_dvec3());
        let radius = Some(min.distance(max) / 2.0).filter(|&radius| radius > 0.0).unwrap_or(1.0);
        let slopes = [SLOPE * f64::from(aspect), SLOPE];
        // Distances are in radii, so the matrix is as good for a molecule as for a county.
        let distance = self.corners().fold(1.5f64, |distance, corner| {
            let at = rotation * ((corner.as_dvec3() - min.midpoint(max)) / radius);
            distance.max(at.z + (at.x.abs() / slopes[0]).max(at.y.abs() / slopes[1]) / FILL)
        });
        let view = DMat4::from_translation(DVec3::NEG_Z * distance)
            * DMat4::from_quat(rotation)
            * DMat4::from_scale(DVec3::splat(radius.recip()))
            * DMat4::from_translation(-min.midpoint(max));
        let (near, far) = ((distance - 2.0).max(0.2), distance + 2.0);
        let projection = DMat4::from_cols(
            DVec4::X / slopes[0],
            DVec4::Y / slopes[1],
            DVec4::new(0.0, 0.0, (near + far) / (near - far), -1.0),
            DVec4::Z * (2.0 * near * far / (near - far)),
        );
        (projection * view).as_mat4().to_cols_array()
    }
}

pub(super) struct Camera {
    pub(super) view_projection: Mat4,
}

/// The six planes around what a camera sees. Their normals point inwards.
#[derive(Clone, Copy)]
pub(super) struct Frustum([Vec4; 6]);

impl Frustum {
    /// Whether any of a box may be in view, after a matrix has moved it.
    #[inline]
    pub(super) fn may_show(&self, bounds: &Bounds, matrix: &Mat4) -> bool {
        let Bounds { min, max } = bounds.moved(matrix);
        let [min, max] = [min, max].map(|corner| Vec3::from(corner).extend(1.0));
        let is_behind = |plane: &Vec4| (*plane * min).max(*plane * max).element_sum() < 0.0;
        !self.0.iter().any(is_behind)
    }
}

impl Camera {
    pub(super) fn frustum(&self) -> Frustum {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| self.view_projection.row(row));
        Frustum([w + x, w - x, w + y, w - y, w + z, w - z])
    }

    /// The camera's position with w = 1, or for a parallel projection the direction towards the
    /// camera with w = 0.
    pub(super) fn eye(&self) -> Vec4 {
        // The eye is the one point that projects to x = y = w = 0.
        let eye = self.view_projection.as_dmat4().inverse() * DVec4::NEG_Z;
        let eye = match self.view_projection.row(3).truncate() {
            Vec3::ZERO => eye.truncate().normalize().extend(0.0),
            _ => eye / eye.w,
        };
        Some(eye.as_vec4()).filter(|eye| eye.is_finite()).unwrap_or(Vec4::Z)
    }

    pub(super) fn forwards(&self) -> Vec3 {
        self.view_projection
            .row(3)
            .truncate()
            .try_normalize()
            .unwrap_or_else(|| -self.eye().truncate())
    }

    pub(super) fn up(&self) -> Vec3 {
        self.view_projection.row(1).truncate().normalize_or(Vec3::Y)
    }

    /// The direction towards a light over the viewer's left shoulder.
    pub(super) fn key_light(&self) -> Vec3 {
        let [right, up] =
            [0, 1].map(|row| self.view_projection.row(row).truncate().normalize_or_zero());
        (0.6 * up - 0.45 * right - 0.65 * self.forwards()).normalize_or(Vec3::Z)
    }
}
