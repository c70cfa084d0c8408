//! A scene's cameras and lights.

use super::extras::Extras;
use glam::{DMat4, DVec3, DVec4, Mat3A, Mat4, Vec3, Vec3A};

/// How a camera maps what it sees to the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Projection {
    /// What is far is small.
    Perspective,
    /// Sizes do not depend on distance.
    Orthographic,
}

/// A camera at the origin of a node. The node's scale does not change its lengths.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// Its own name, which may be empty and differ from its node's.
    pub name: String,
    /// The node that carries it.
    pub node: usize,
    /// Its kind.
    pub projection: Projection,
    /// Where it looks, in the node's space.
    pub direction: [f32; 3],
    /// The top of the picture, in the node's space.
    pub up: [f32; 3],
    /// From the bottom of the picture to its top: an angle in radians, or a length if it is
    /// orthographic.
    pub(crate) extent: f32,
    /// The picture's width over its height, if the file says.
    pub aspect: Option<f32>,
    /// The least distance that it sees.
    pub z_near: f32,
    /// The greatest, if there is one.
    pub z_far: Option<f32>,
    /// Its custom properties.
    pub extras: Option<Extras>,
}

/// The shape of a light.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LightType {
    /// Parallel rays, as from the sun.
    Directional,
    /// Rays in all directions.
    Point,
    /// A cone of rays.
    Spot,
}

/// A light at the origin of a node. The node's scale does not change its lengths.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Light {
    /// Its own name, which may be empty and differ from its node's.
    pub name: String,
    /// The node that carries it.
    pub node: usize,
    /// Its shape.
    pub kind: LightType,
    /// Where it shines, in the node's space.
    pub direction: [f32; 3],
    /// Linear red, green and blue.
    pub color: [f32; 3],
    /// In glTF, lux for a directional light and else candela. FBX has no unit, and 1 is usual.
    pub intensity: f32,
    /// The distance at which it ends, if it does.
    pub range: Option<f32>,
    /// For a spot: the angle from its direction at which it starts to fade, in radians.
    pub inner_angle: f32,
    /// For a spot: the angle from its direction at which it ends.
    pub outer_angle: f32,
    /// Its custom properties.
    pub extras: Option<Extras>,
}

fn is_length(value: f32) -> bool {
    value.is_finite() && value > 0.0
}

/// Takes directions in a node's space through a change of space. Returns the factor by which
/// lengths change.
fn change_directions(change: &Mat3A, directions: &mut [&mut [f32; 3]]) -> f32 {
    let scale = change.x_axis.abs().max_element();
    for direction in directions {
        **direction = (*change / scale * Vec3A::from(**direction)).into();
    }
    scale
}

impl Camera {
    /// For a perspective camera: the angle from the bottom of the picture to its top, in radians.
    pub fn y_fov(&self) -> Option<f32> {
        (self.projection == Projection::Perspective).then_some(self.extent)
    }

    /// For an orthographic camera: the length from the bottom of the picture to its top.
    pub fn height(&self) -> Option<f32> {
        (self.projection == Projection::Orthographic).then_some(self.extent)
    }

    pub(crate) fn is_sound(&self) -> bool {
        let is_parallel = self.projection == Projection::Orthographic;
        Vec3::from(self.direction).cross(self.up.into()).is_normalized()
            && is_length(self.extent)
            && (is_parallel || self.extent < std::f32::consts::PI)
            && self.aspect.is_none_or(is_length)
            && (is_length(self.z_near) || is_parallel && self.z_near == 0.0)
            && self.z_far.map_or(!is_parallel, |far| is_length(far - self.z_near))
    }

    pub(crate) fn change_space(&mut self, change: &Mat3A) {
        let scale = change_directions(change, &mut [&mut self.direction, &mut self.up]);
        self.z_near *= scale;
        self.z_far = self.z_far.map(|far| far * scale);
        if self.projection == Projection::Orthographic {
            self.extent *= scale;
        }
    }

    /// From model space to clip space. `world` is the matrix of its node. The result is not finite
    /// if that has a scale of 0.
    pub(crate) fn view_projection(&self, world: &Mat4, aspect: f32, is_left_handed: bool) -> Mat4 {
        let world = world.as_dmat4();
        let in_world = |own: [f32; 3]| world.transform_vector3(Vec3::from(own).as_dvec3());
        let back = -in_world(self.direction).normalize();
        let up = in_world(self.up).reject_from_normalized(back).normalize();
        let right = if is_left_handed { back.cross(up) } else { up.cross(back) };
        let [x, y, z] = [right, up, back].map(|axis: DVec3| axis.extend(0.0));
        let view = DMat4::from_cols(x, y, z, world.w_axis).inverse();

        let (near, half) = (f64::from(self.z_near), f64::from(self.extent) / 2.0);
        let (half, depth, shift) = match (self.projection, self.z_far.map(f64::from)) {
            (Projection::Orthographic, Some(far)) => (
                half,
                DVec4::new(0.0, 0.0, 2.0 / (near - far), 0.0),
                DVec4::new(0.0, 0.0, (near + far) / (near - far), 1.0),
            ),
            (_, Some(far)) => (
                half.tan(),
                DVec4::new(0.0, 0.0, (near + far) / (near - far), -1.0),
                DVec4::Z * (2.0 * near * far / (near - far)),
            ),
            (_, None) => (half.tan(), DVec4::new(0.0, 0.0, -1.0, -1.0), DVec4::Z * (-2.0 * near)),
        };
        let width = half * f64::from(aspect);
        (DMat4::from_cols(DVec4::X / width, DVec4::Y / half, depth, shift) * view).as_mat4()
    }
}

impl Light {
    pub(crate) fn is_sound(&self) -> bool {
        Vec3::from(self.direction).is_normalized()
            && self.color.iter().chain([&self.intensity]).all(|value| value.is_finite())
            && self.range.is_none_or(is_length)
            && (0.0..=self.outer_angle).contains(&self.inner_angle)
            && self.outer_angle <= std::f32::consts::FRAC_PI_2
    }

    pub(crate) fn change_space(&mut self, change: &Mat3A) {
        let scale = change_directions(change, &mut [&mut self.direction]);
        self.range = self.range.map(|range| range * scale);
    }
}
