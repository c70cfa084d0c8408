//! The parts of a glTF document that meshbuf reads, under the specification's names.
//!
//! Those that a file may have by the thousand are structs. The others are [`Object`]s, which their
//! readers ask for each field. Whatever is not named here is skipped.

use super::cursor::Cursor;
use super::json::{FromJson, List, Map, Object, Offset, Raw, Text, Whole, missing, records};
use crate::base::error::Result;

records! {
    Root<'a> {
        asset: Object<'a> = "asset",
        extensions_used: List<Text<'a>> = "extensionsUsed",
        extensions_required: List<Text<'a>> = "extensionsRequired",
        scene: Option<Whole> = "scene",
        scenes: List<Object<'a>> = "scenes",
        nodes: List<Node<'a>> = "nodes",
        meshes: List<Mesh<'a>> = "meshes",
        skins: List<Object<'a>> = "skins",
        animations: List<Animation<'a>> = "animations",
        materials: List<Object<'a>> = "materials",
        textures: List<Object<'a>> = "textures",
        samplers: List<Object<'a>> = "samplers",
        images: List<Object<'a>> = "images",
        accessors: List<Accessor<'a>> = "accessors",
        buffer_views: List<BufferView<'a>> = "bufferViews",
        buffers: List<Object<'a>> = "buffers",
        cameras: Option<Raw<'a>> = "cameras",
        extensions: Option<Raw<'a>> = "extensions",
        extras: Option<Raw<'a>> = "extras",
    }

    Node<'a> {
        name: Option<Text<'a>> = "name",
        children: Option<List<Whole>> = "children",
        matrix: Option<List<f32>> = "matrix",
        translation: Option<[f32; 3]> = "translation",
        rotation: Option<[f32; 4]> = "rotation",
        scale: Option<[f32; 3]> = "scale",
        mesh: Option<Whole> = "mesh",
        skin: Option<Whole> = "skin",
        camera: Option<Whole> = "camera",
        extensions: Option<Raw<'a>> = "extensions",
        weights: Option<List<f32>> = "weights",
        extras: Option<Raw<'a>> = "extras",
    }

    Mesh<'a> {
        name: Option<Text<'a>> = "name",
        primitives: List<Primitive<'a>> = "primitives",
        weights: Option<List<f32>> = "weights",
        extras: Option<Raw<'a>> = "extras",
    }

    Primitive<'a> {
        attributes: Attributes<'a> = "attributes",
        indices: Option<Whole> = "indices",
        material: Option<Whole> = "material",
        mode: Option<Whole> = "mode",
        targets: Option<List<Attributes<'a>>> = "targets",
        extensions: Option<Raw<'a>> = "extensions",
        extras: Option<Raw<'a>> = "extras",
    }

    Animation<'a> {
        name: Option<Text<'a>> = "name",
        channels: List<Channel<'a>> = "channels",
        samplers: List<Sampler<'a>> = "samplers",
        extras: Option<Raw<'a>> = "extras",
    }

    Channel<'a> {
        sampler: Option<Whole> = "sampler",
        target: Option<Target<'a>> = "target",
    }

    Target<'a> {
        /// An extension may aim a channel at something other than a node.
        node: Option<Whole> = "node",
        path: Option<Text<'a>> = "path",
    }

    Sampler<'a> {
        input: Option<Whole> = "input",
        output: Option<Whole> = "output",
        interpolation: Option<Text<'a>> = "interpolation",
    }

    Accessor<'a> {
        buffer_view: Option<Whole> = "bufferView",
        byte_offset: Offset = "byteOffset",
        component_type: Whole = "componentType",
        normalized: bool = "normalized",
        count: Whole = "count",
        shape: Text<'a> = "type",
        sparse: Option<Raw<'a>> = "sparse",
    }

    BufferView<'a> {
        buffer: Whole = "buffer",
        byte_offset: Offset = "byteOffset",
        byte_length: Whole = "byteLength",
        byte_stride: Option<Whole> = "byteStride",
        extensions: Option<Raw<'a>> = "extensions",
    }

    MeshoptView<'a> {
        buffer: Whole = "buffer",
        byte_offset: Offset = "byteOffset",
        byte_length: Whole = "byteLength",
        byte_stride: Whole = "byteStride",
        count: Whole = "count",
        mode: Text<'a> = "mode",
        filter: Option<Text<'a>> = "filter",
    }

    DracoPrimitive<'a> {
        buffer_view: Whole = "bufferView",
        /// The number that each attribute has within the compressed data.
        attributes: Attributes<'a> = "attributes",
    }
}

/// The accessor of each attribute, by its name.
pub(super) type Attributes<'a> = Map<'a, Whole>;

/// In a node's extras: clips that move it are frame data, as in MM3D.
pub(super) const ATTACHMENT_MARK: &str = "meshbufAttachment";

/// In a mesh's extras: the names of its morph targets.
pub(super) const TARGET_NAMES: &str = "targetNames";

/// The keys of the model's metadata that hold the extras of the asset and of the whole document.
pub(super) const ASSET_EXTRAS: &str = "asset.extras";
pub(super) const DOCUMENT_EXTRAS: &str = "extras";

pub(super) const LIGHTS: &str = "KHR_lights_punctual";
pub(super) const VISIBILITY: &str = "KHR_node_visibility";
pub(super) const BASIS: &str = "KHR_texture_basisu";
pub(super) const WEBP: &str = "EXT_texture_webp";
pub(super) const DRACO: &str = "KHR_draco_mesh_compression";
pub(super) const MESHOPT: [&str; 2] = ["KHR_meshopt_compression", "EXT_meshopt_compression"];
pub(super) const VARIANTS: &str = "KHR_materials_variants";
