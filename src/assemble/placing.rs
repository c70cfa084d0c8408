//! How one copy of a surface goes into model space.

use crate::model::{Offset, is_mirror};
use glam::{Mat3, Mat3A, Mat4, Vec3, Vec4};

/// How one copy of a surface goes into model space. Its normals and weights are normalised.
#[derive(Clone)]
pub(crate) struct Placing {
    pub(crate) matrix: Mat4,
    /// The model's joint for each of the surface's joints. If the list is empty, the surface's
    /// influences are ignored.
    pub(crate) joints: Vec<u16>,
    /// The joint that vertices without weights follow.
    pub(crate) carrier: Option<u16>,
}

/// What a matrix does to directions.
pub(crate) struct Turn {
    pub(super) axes: Mat3A,
    /// The matrix for normals, which must stay at right angles to the surface.
    pub(super) cofactors: Mat3A,
    /// -1 if the matrix mirrors, and else 1.
    pub(super) side: f32,
}

impl Placing {
    pub(super) fn is_mirror(&self) -> bool {
        is_mirror(&self.matrix)
    }

    pub(super) fn turn(&self) -> Turn {
        Turn::new(&self.matrix)
    }
}

impl Turn {
    pub(crate) fn new(matrix: &Mat4) -> Self {
        let axes = Mat3::from_mat4(*matrix);
        let (x, y, z) = (axes.x_axis, axes.y_axis, axes.z_axis);
        let side = if is_mirror(matrix) { -1.0 } else { 1.0 };
        let cofactors = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * side;
        Self { axes: axes.into(), cofactors: cofactors.into(), side }
    }

    pub(crate) fn is_mirror(&self) -> bool {
        self.side < 0.0
    }

    pub(crate) fn normal(&self, normal: Vec3) -> Vec3 {
        (self.cofactors * normal).normalize_or(Vec3::Z)
    }

    /// Turns a tangent, whose w is the bitangent's sign.
    pub(crate) fn tangent(&self, tangent: Vec4) -> Vec4 {
        (self.axes * tangent.truncate()).normalize_or(Vec3::Z).extend(tangent.w * self.side)
    }

    /// Turns a morph offset. `normal` is the vertex's own normal, before it is turned and
    /// normalised.
    pub(crate) fn offset(&self, offset: Offset, normal: Vec3) -> Offset {
        let turned = self.cofactors * offset.normal / (self.cofactors * normal).length();
        let normal = if turned.is_finite() { turned } else { Vec3::ZERO };
        Offset { position: self.axes * offset.position, normal }
    }
}

/// Multiplies the x, y and z of each value by a matrix, and gives them length 1. What already has
/// that length keeps its digits. Four values go at a time, each in a lane of its own.
pub(super) fn turn_directions(matrix: &Mat3A, values: &mut [Vec4]) {
    let turn_four = |four: &mut [Vec4; 4]| {
        let lanes = Mat4::from_cols(four[0], four[1], four[2], four[3]).transpose();
        let [x, y, z] = [0, 1, 2].map(|axis| {
            lanes.x_axis * matrix.x_axis[axis]
                + lanes.y_axis * matrix.y_axis[axis]
                + lanes.z_axis * matrix.z_axis[axis]
        });
        let squares = x * x + y * y + z * z;
        let is_unit = (squares - 1.0).abs().cmple(Vec4::splat(4e-7));
        let factors = Vec4::select(is_unit, Vec4::ONE, squares.sqrt().recip());
        let has_direction = factors.cmpgt(Vec4::ZERO) & factors.cmplt(Vec4::INFINITY);
        let [x, y, z] = [(x, Vec4::ZERO), (y, Vec4::ZERO), (z, Vec4::ONE)]
            .map(|(own, otherwise)| Vec4::select(has_direction, own * factors, otherwise));
        let turned = Mat4::from_cols(x, y, z, lanes.w_axis).transpose();
        *four = [turned.x_axis, turned.y_axis, turned.z_axis, turned.w_axis];
    };
    let (fours, rest) = values.as_chunks_mut();
    let mut last = [Vec4::Z; 4];
    last[..rest.len()].copy_from_slice(rest);
    for four in fours.iter_mut().chain([&mut last]) {
        turn_four(four);
    }
    rest.copy_from_slice(&last[..rest.len()]);
}
