//! Meshes: named ranges of a model's indices.

use super::extras::Extras;
use glam::{Mat4, Vec3, Vec4};
use std::ops::Range;
use std::sync::Arc;

/// What a mesh is made of. Meshes are stored in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Primitive {
    /// Three indices each; the front is counter-clockwise.
    Triangles,
    /// Two indices each.
    Lines,
    /// One index each.
    Points,
}

impl Primitive {
    pub(crate) const ALL: [Self; 3] = [Self::Triangles, Self::Lines, Self::Points];

    /// How many indices one element takes.
    pub fn corners(self) -> usize {
        3 - self as usize
    }
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    /// The least x, y and z.
    pub min: [f32; 3],
    /// The greatest x, y and z.
    pub max: [f32; 3],
}

impl Bounds {
    /// The box around some points; all zero if there are none.
    pub(crate) fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        let boxes = points.into_iter().map(|point| (point, point));
        let join = |(min, max): (Vec3, Vec3), (low, high)| (min.min(low), max.max(high));
        let (min, max) = boxes.reduce(join).unwrap_or_default();
        Self { min: min.into(), max: max.into() }
    }

    /// The box around some boxes; all zero if there are none.
    pub fn union(boxes: impl IntoIterator<Item = Self>) -> Self {
        boxes.into_iter().reduce(Self::joined).unwrap_or_default()
    }

    pub(crate) fn joined(self, other: Self) -> Self {
        Self {
            min: Vec3::from(self.min).min(other.min.into()).into(),
            max: Vec3::from(self.max).max(other.max.into()).into(),
        }
    }

    /// The box around this one after a matrix has moved it.
    #[inline]
    pub(crate) fn moved(&self, matrix: &Mat4) -> Self {
        let (mut min, mut max) = (Vec4::ZERO, Vec4::ZERO);
        for axis in 0..3 {
            let [one, other] = [self.min, self.max].map(|corner| matrix.col(axis) * corner[axis]);
            (min, max) = (min + one.min(other), max + one.max(other));
        }
        let [min, max] = [min, max].map(|corner| (corner + matrix.w_axis).truncate().into());
        Self { min, max }
    }

    pub(crate) fn is_finite(&self) -> bool {
        Vec3::from(self.min).is_finite() && Vec3::from(self.max).is_finite()
    }

    pub(crate) fn corners(&self) -> impl Iterator<Item = Vec3> {
        let side = |corner: usize, axis: usize| [self.min, self.max][corner >> axis & 1][axis];
        (0..8).map(move |corner| Vec3::new(side(corner, 0), side(corner, 1), side(corner, 2)))
    }

    pub(crate) fn diagonal(&self) -> f32 {
        Vec3::from(self.max).distance(self.min.into())
    }

    pub(crate) fn centre(&self) -> Vec3 {
        Vec3::from(self.min) * 0.5 + Vec3::from(self.max) * 0.5
    }
}

/// The material that a mesh has in one variant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct VariantMaterial {
    pub(crate) variant: u32,
    pub(crate) material: u32,
}

/// A mesh's materials in variants, in ascending order of the variants. Copies of a mesh share the
/// list.
pub(crate) type VariantMaterials = Option<Arc<Vec<VariantMaterial>>>;

/// A range of elements that share a material.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// Its name, which may be empty or repeat. In OBJ: the group, or else the object.
    pub name: String,
    /// The object that it is part of, or an empty string.
    pub object: String,
    /// What it is made of.
    pub primitive: Primitive,
    /// Its first index, or its first vertex in a model without indices.
    pub first: usize,
    /// The number of its indices, or of its vertices in a model without indices.
    pub count: usize,
    /// An index into the model's materials.
    pub material: Option<usize>,
    /// The box around its vertices.
    pub bounds: Bounds,
    /// Whether the file hides every copy of it.
    pub hidden: bool,
    /// Whether its vertices and its box are in the space of the nodes that show it, as those of a
    /// kept scene's rigid meshes are. Otherwise they are in model space.
    pub in_node_space: bool,
    /// Its custom properties.
    pub extras: Option<Extras>,
    pub(crate) variants: VariantMaterials,
}

impl Mesh {
    /// A mesh without a name or a material, over a range of indices.
    pub fn new(primitive: Primitive, range: Range<usize>) -> Self {
        Self {
            name: String::new(),
            object: String::new(),
            primitive,
            first: range.start,
            count: range.len(),
            material: None,
            bounds: Bounds::default(),
            hidden: false,
            in_node_space: false,
            extras: None,
            variants: None,
        }
    }

    /// Its material in one of the model's variants, which may be its usual one.
    pub fn material_in(&self, variant: usize) -> Option<usize> {
        let own = self.variant_materials();
        let found = own.binary_search_by_key(&variant, |choice| choice.variant as usize);
        found.map_or(self.material, |at| Some(own[at].material as usize))
    }

    pub(crate) fn variant_materials(&self) -> &[VariantMaterial] {
        self.variants.as_deref().map_or(&[], Vec::as_slice)
    }

    /// The number of its triangles, segments or points.
    pub fn elements(&self) -> usize {
        self.count / self.primitive.corners()
    }

    /// `first..first + count`.
    pub fn range(&self) -> Range<usize> {
        self.first..self.first + self.count
    }
}
