//! Single values of ufbx's scene, with its doubles as our floats.

use crate::model::Axis;
use glam::{Mat4, Vec3};
use ufbx::{CoordinateAxes, CoordinateAxis};

pub(super) fn vector(value: ufbx::Vec3) -> Vec3 {
    glam::DVec3::new(value.x, value.y, value.z).as_vec3()
}

pub(super) fn quaternion(value: ufbx::Quat) -> [f32; 4] {
    [value.x, value.y, value.z, value.w].map(|component| component as f32)
}

pub(super) fn matrix(value: &ufbx::Matrix) -> Mat4 {
    let columns = [
        value.m00, value.m10, value.m20, value.m01, value.m11, value.m21, value.m02, value.m12,
        value.m22, value.m03, value.m13, value.m23,
    ];
    glam::Affine3A::from_cols_array(&columns.map(|entry| entry as f32)).into()
}

/// The number in a property, or `None` if the file lacks the property.
pub(super) fn property(all: &ufbx::Props, name: &str) -> Option<f64> {
    ufbx::find_prop(all, name).map(|own| own.value_vec4.x)
}

pub(super) fn is_from_blender(file: &ufbx::Scene) -> bool {
    matches!(file.metadata.exporter, ufbx::Exporter::BlenderBinary | ufbx::Exporter::BlenderAscii)
}

/// The axis that points up. `None` for axes that a model cannot state: left-handed ones, or with up
/// along a negative axis.
pub(super) fn up_axis(CoordinateAxes { right, up, front }: CoordinateAxes) -> Option<Axis> {
    let direction = |axis: CoordinateAxis| {
        Some(*Vec3::AXES.get(axis as usize / 2)? * [1.0, -1.0][axis as usize % 2])
    };
    let [Some(right), Some(up), Some(front)] = [right, up, front].map(direction) else {
        return Some(Axis::Y);
    };
    let axis = [Axis::X, Axis::Y, Axis::Z][up.abs().max_position()];
    (right.cross(up).dot(front) >= 0.0 && up.max_element() > 0.0).then_some(axis)
}
