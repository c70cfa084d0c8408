//! Translation, rotation and scale.

use glam::{Affine3A, Mat3A, Mat4, Quat, Vec3A, Vec4, Vec4Swizzles};

/// A joint's place relative to its parent: scale first, then rotation, then translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// In the parent's space.
    pub translation: [f32; 3],
    /// A unit quaternion: x, y, z, w.
    pub rotation: [f32; 4],
    /// Along the joint's own axes.
    pub scale: [f32; 3],
}

impl Default for Transform {
    /// The transform that changes nothing.
    fn default() -> Self {
        Trs::IDENTITY.into()
    }
}

/// A [`Transform`] in SIMD registers.
#[derive(Clone, Copy)]
pub(crate) struct Trs {
    pub(crate) translation: Vec3A,
    pub(crate) rotation: Quat,
    pub(crate) scale: Vec3A,
}

impl From<Transform> for Trs {
    /// Normalises the rotation; one of length 0 becomes no rotation.
    fn from(transform: Transform) -> Self {
        let rotation = Vec4::from(transform.rotation).as_dvec4().try_normalize();
        Self {
            translation: transform.translation.into(),
            rotation: rotation.map_or(Quat::IDENTITY, |unit| Quat::from_vec4(unit.as_vec4())),
            scale: transform.scale.into(),
        }
    }
}

impl From<Trs> for Transform {
    fn from(trs: Trs) -> Self {
        Self {
            translation: trs.translation.into(),
            rotation: trs.rotation.into(),
            scale: trs.scale.into(),
        }
    }
}

impl Transform {
    pub(crate) fn is_finite(&self) -> bool {
        self.translation
            .iter()
            .chain(&self.rotation)
            .chain(&self.scale)
            .all(|value| value.is_finite())
    }
}

impl Trs {
    pub(crate) const IDENTITY: Self =
        Self { translation: Vec3A::ZERO, rotation: Quat::IDENTITY, scale: Vec3A::ONE };

    /// Converts a transform whose rotation already has length 1.
    pub(crate) fn of_unit(Transform { translation, rotation, scale }: Transform) -> Self {
        let rotation = Quat::from_array(rotation);
        Self { translation: translation.into(), rotation, scale: scale.into() }
    }

    pub(crate) fn is_identity(&self) -> bool {
        self.translation == Vec3A::ZERO
            && self.rotation == Quat::IDENTITY
            && self.scale == Vec3A::ONE
    }

    /// Decomposes a matrix, and loses any shear. `None` if the matrix flattens space.
    pub(crate) fn from_matrix(matrix: &Mat4) -> Option<Self> {
        let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
        let parts = Transform {
            translation: translation.into(),
            rotation: rotation.into(),
            scale: scale.into(),
        };
        parts.is_finite().then(|| parts.into())
    }

    /// The transform that applies `inner` and then `self`. It is exact if `self` scales evenly.
    pub(crate) fn around(&self, inner: &Self) -> Self {
        Self {
            translation: self.translation + self.rotation * (self.scale * inner.translation),
            rotation: self.rotation * inner.rotation,
            scale: self.scale * inner.scale,
        }
    }

    /// Blends towards `to`. The rotation takes the short way round, and keeps length 1.
    #[inline(always)]
    pub(crate) fn lerp(&self, to: &Self, share: f32) -> Self {
        Self {
            translation: self.translation + (to.translation - self.translation) * share,
            rotation: self.rotation.lerp(to.rotation, share),
            scale: self.scale + (to.scale - self.scale) * share,
        }
    }

    #[inline(always)]
    pub(crate) fn matrix(&self) -> Mat4 {
        // glam's own conversion works one float at a time.
        let (q, signs) = (Vec4::from(self.rotation), Vec4::new);
        let twice = q + q;
        let x = q.yxxx() * twice.yyzz() * signs(-1.0, 1.0, 1.0, 0.0)
            + q.zwww() * twice.zzyy() * signs(-1.0, 1.0, -1.0, 0.0);
        let y = q.yxyy() * twice.xxzz() * signs(1.0, -1.0, 1.0, 0.0)
            + q.wzww() * twice.zzxx() * signs(-1.0, -1.0, 1.0, 0.0);
        let z = q.xyxx() * twice.zzxx() * signs(1.0, 1.0, -1.0, 0.0)
            + q.wwyy() * twice.yxyy() * signs(1.0, -1.0, -1.0, 0.0);
        let [width, height, depth] = self.scale.to_array();
        Mat4::from_cols(
            (x + Vec4::X) * width,
            (y + Vec4::Y) * height,
            (z + Vec4::Z) * depth,
            self.translation.extend(1.0),
        )
    }

    /// The same transform after model space has had a quarter turn, a mirroring, a uniform scale and a shift.
    /// Each joint's own axes turn too, so that an attachment converted alike still fits.
    pub(crate) fn in_space(&self, change: &Affine3A, is_root: bool) -> Self {
        let [translation, rotation, scale] =
            Property::ALL.map(|property| property.in_space(property.of(self), change, is_root));
        Self {
            translation: Vec3A::from_vec4(translation),
            rotation: Quat::from_vec4(rotation),
            scale: Vec3A::from_vec4(scale),
        }
    }
}

impl Property {
    /// See [`Trs::in_space`].
    pub(crate) fn in_space(self, value: Vec4, change: &Affine3A, shifts: bool) -> Vec4 {
        let turn = change.matrix3 * change.matrix3.x_axis.length_recip();
        let vector = Vec3A::from_vec4(value);
        match self {
            Self::Translation if shifts => change.transform_point3a(vector),
            Self::Translation => change.matrix3 * vector,
            // An axis of rotation points the other way in a mirror.
            Self::Rotation => turn * vector * turn.determinant().signum(),
            Self::Scale => turn.abs() * vector,
        }
        .extend(value.w)
    }
}

/// Whether two matrices differ by no more than rounding makes them.
pub(crate) fn are_alike(a: Mat4, b: Mat4) -> bool {
    let size = |column: Vec4| column.truncate().abs().max_element();
    let axes = size(a.x_axis).max(size(a.y_axis)).max(size(a.z_axis));
    (0..4).all(|at| a.col(at).abs_diff_eq(b.col(at), 1e-5 * axes.max(size(a.col(at)))))
}

/// The inverse, worked out in doubles. `None` for a matrix that flattens space.
pub(crate) fn inverse(matrix: Mat4) -> Option<Mat4> {
    Some(matrix.as_dmat4().inverse().as_mat4()).filter(Mat4::is_finite)
}

/// Whether a matrix turns space inside out. The test is made in doubles, since the determinant of a
/// vast or a tiny scale does not fit a float.
pub(crate) fn is_mirror(matrix: &Mat4) -> bool {
    Mat3A::from_mat4(*matrix).as_dmat3().determinant() < 0.0
}

/// A part of a transform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Property {
    Translation,
    Rotation,
    Scale,
}

impl Property {
    pub(crate) const ALL: [Self; 3] = [Self::Translation, Self::Rotation, Self::Scale];

    pub(crate) fn of(self, transform: &Trs) -> Vec4 {
        match self {
            Self::Translation => transform.translation.extend(0.0),
            Self::Rotation => transform.rotation.into(),
            Self::Scale => transform.scale.extend(0.0),
        }
    }

    /// Whether a value differs from that of a transform by no more than rounding makes it.
    #[inline]
    pub(crate) fn is_near(self, value: Vec4, transform: &Trs) -> bool {
        let own = self.of(transform);
        let is_near = |value: Vec4| value.abs_diff_eq(own, 3e-7 * own.abs().max_element());
        is_near(value) || self == Self::Rotation && is_near(-value)
    }

    /// Whether all these keys are at a joint's rest. Exporters leave rounding errors in the
    /// rotations and scales of still joints, so those need only be near. Translations must be
    /// equal, since one may be large compared with the model.
    #[inline]
    pub(crate) fn is_held(self, mut keys: impl Iterator<Item = Vec4>, rest: &Trs) -> bool {
        keys.all(|key| {
            if self == Self::Translation { key == self.of(rest) } else { self.is_near(key, rest) }
        })
    }

    #[inline]
    pub(crate) fn set(self, transform: &mut Trs, value: Vec4) {
        match self {
            Self::Translation => transform.translation = Vec3A::from_vec4(value),
            Self::Rotation => transform.rotation = Quat::from_vec4(value.normalize_or(Vec4::W)),
            Self::Scale => transform.scale = Vec3A::from_vec4(value),
        }
    }
}
