//! What a caller says about a model of its own.

use crate::assemble::ArrayType;
use crate::model::{AttributeId, Image, Joint, Material, Mesh, Track};
use std::sync::Arc;

/// One attribute of every vertex, in this machine's byte order and with any alignment.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Array<'a> {
    /// What it holds. Joints and weights may come in several arrays, which are paired in order.
    pub id: AttributeId,
    /// The name of a custom attribute.
    pub name: &'a str,
    /// From the first element to the end of the last, or further.
    pub bytes: &'a [u8],
    /// The type of each component.
    pub kind: ArrayType,
    /// From 1 to 4.
    pub components: usize,
    /// Whether integers stand for 0 to 1, or -1 to 1.
    pub normalized: bool,
    /// Bytes from one element to the next, or 0 if they lie end to end.
    pub stride: usize,
}

impl<'a> Array<'a> {
    /// An array whose elements lie end to end, and are not normalised.
    pub fn new(id: AttributeId, bytes: &'a [u8], kind: ArrayType, components: usize) -> Self {
        Self { id, name: "", bytes, kind, components, normalized: false, stride: 0 }
    }

    /// Whether these are positions with more digits than floats hold.
    pub(super) fn has_precise_positions(&self) -> bool {
        self.id == AttributeId::POSITION && self.kind == ArrayType::F64
    }

    /// An array of floats.
    pub fn floats<const N: usize>(id: AttributeId, values: &'a [[f32; N]]) -> Self {
        Self::new(id, bytemuck::cast_slice(values.as_flattened()), ArrayType::F32, N)
    }
}

/// Vertex numbers that lie end to end.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct IndexArray<'a> {
    /// In this machine's byte order.
    pub bytes: &'a [u8],
    /// Any type of integer.
    pub kind: ArrayType,
}

impl<'a> IndexArray<'a> {
    /// Indices of any type of integer.
    pub fn new(bytes: &'a [u8], kind: ArrayType) -> Self {
        Self { bytes, kind }
    }
}

impl<'a> From<&'a [u16]> for IndexArray<'a> {
    fn from(indices: &'a [u16]) -> Self {
        Self::new(bytemuck::cast_slice(indices), ArrayType::U16)
    }
}

impl<'a> From<&'a [u32]> for IndexArray<'a> {
    fn from(indices: &'a [u32]) -> Self {
        Self::new(bytemuck::cast_slice(indices), ArrayType::U32)
    }
}

/// One clip of joints. Start from `default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AnimationData {
    /// Its name.
    pub name: String,
    /// Its length, or 0 to end with its last key.
    pub seconds: f64,
    /// Frames a second, or 0 for 24.
    pub fps: f32,
    /// Whether it repeats.
    pub loops: bool,
    /// At most one for each property of a joint.
    pub tracks: Vec<Track>,
}

/// All that [`Model::from_arrays`](crate::Model::from_arrays) makes a model from. Start from `default()`.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct ModelData<'a> {
    /// The number of elements in each array.
    pub vertex_count: usize,
    /// Positions, and any other attributes.
    pub arrays: &'a [Array<'a>],
    /// Without indices, the vertices are used in order.
    pub indices: Option<IndexArray<'a>>,
    /// Ranges of the indices, whose bounds are ignored. Without any, all are one mesh of triangles.
    pub meshes: &'a [Mesh],
    /// An alpha mode counts as given, except that an opacity below 1 makes `Opaque` blend.
    pub materials: &'a [Material],
    /// The images of the materials' textures.
    pub images: &'a [Arc<Image>],
    /// The space of the colours of materials and vertices.
    pub color_space: crate::model::ColorSpace,
    /// The skeleton. An inverse bind matrix that is all zero follows from the rest pose.
    pub joints: &'a [Joint],
    /// The clips that move the skeleton.
    pub animations: &'a [AnimationData],
}
