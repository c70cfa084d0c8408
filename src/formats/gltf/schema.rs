//! The parts of a glTF document that meshbuf reads, under the specification's names.
//!
//! Those that a file may have by the thousand are structs. The others are [`Object`]s, which their
//! readers ask for each field. Whatever is not named here is skipped.

use super::json::{List, Map, Object, Text, Whole};
use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Root<'a> {
    #[serde(borrow)]
    pub(super) asset: Object<'a>,
    #[serde(default)]
    pub(super) extensions_used: List<Text<'a>>,
    #[serde(default)]
    pub(super) extensions_required: List<Text<'a>>,
    pub(super) scene: Option<Whole>,
    #[serde(default)]
    pub(super) scenes: List<Object<'a>>,
    #[serde(default)]
    pub(super) nodes: List<Node<'a>>,
    #[serde(default)]
    pub(super) meshes: List<Mesh<'a>>,
    #[serde(default)]
    pub(super) skins: List<Object<'a>>,
    #[serde(default)]
    pub(super) animations: List<Animation<'a>>,
    #[serde(default)]
    pub(super) materials: List<Object<'a>>,
    #[serde(default)]
    pub(super) textures: List<Object<'a>>,
    #[serde(default)]
    pub(super) samplers: List<Object<'a>>,
    #[serde(default)]
    pub(super) images: List<Object<'a>>,
    #[serde(default)]
    pub(super) accessors: List<Accessor<'a>>,
    #[serde(default)]
    pub(super) buffer_views: List<BufferView>,
    #[serde(default)]
    pub(super) buffers: List<Object<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Node<'a> {
    #[serde(borrow)]
    pub(super) name: Option<Text<'a>>,
    pub(super) children: Option<List<Whole>>,
    pub(super) matrix: Option<List<f32>>,
    pub(super) translation: Option<[f32; 3]>,
    pub(super) rotation: Option<[f32; 4]>,
    pub(super) scale: Option<[f32; 3]>,
    pub(super) mesh: Option<Whole>,
    pub(super) skin: Option<Whole>,
    pub(super) weights: Option<List<f32>>,
    pub(super) extras: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub(super) struct Mesh<'a> {
    #[serde(borrow)]
    pub(super) name: Option<Text<'a>>,
    pub(super) primitives: List<Primitive<'a>>,
    pub(super) weights: Option<List<f32>>,
    pub(super) extras: Option<&'a RawValue>,
}

/// The accessor of each attribute, by its name.
pub(super) type Attributes<'a> = Map<'a, Whole>;

#[derive(Deserialize)]
pub(super) struct Primitive<'a> {
    #[serde(borrow)]
    pub(super) attributes: Attributes<'a>,
    pub(super) indices: Option<Whole>,
    pub(super) material: Option<Whole>,
    pub(super) mode: Option<Whole>,
    pub(super) targets: Option<List<Attributes<'a>>>,
}

#[derive(Deserialize)]
pub(super) struct Animation<'a> {
    #[serde(borrow)]
    pub(super) name: Option<Text<'a>>,
    pub(super) channels: List<Channel<'a>>,
    pub(super) samplers: List<Sampler<'a>>,
    pub(super) extras: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub(super) struct Channel<'a> {
    pub(super) sampler: Whole,
    #[serde(borrow)]
    pub(super) target: Target<'a>,
}

#[derive(Deserialize)]
pub(super) struct Target<'a> {
    /// An extension may aim a channel at something other than a node.
    pub(super) node: Option<Whole>,
    #[serde(borrow)]
    pub(super) path: Text<'a>,
}

#[derive(Deserialize)]
pub(super) struct Sampler<'a> {
    pub(super) input: Whole,
    pub(super) output: Whole,
    #[serde(borrow)]
    pub(super) interpolation: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Accessor<'a> {
    pub(super) buffer_view: Option<Whole>,
    pub(super) byte_offset: Option<Whole>,
    pub(super) component_type: Whole,
    #[serde(default)]
    pub(super) normalized: bool,
    pub(super) count: Whole,
    #[serde(borrow, rename = "type")]
    pub(super) shape: Text<'a>,
    pub(super) sparse: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct BufferView {
    pub(super) buffer: Whole,
    pub(super) byte_offset: Option<Whole>,
    pub(super) byte_length: Whole,
    pub(super) byte_stride: Option<Whole>,
}

/// In a node's extras: clips that move it are frame data, as in MM3D.
pub(super) const ATTACHMENT_MARK: &str = "meshbufAttachment";
