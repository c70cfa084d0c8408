//! The constants of the header, and the Rust values that they stand for.

// Some are here for C alone.
#![allow(dead_code)]

use crate::base::warning::WarningKind;
use crate::model::header;
use crate::model::{
    AlphaMode, AttributeId, Axis, Channel, ColorSpace, ComponentType, Format, Pack, Primitive,
    UvOrigin, Wrap,
};

/// The format that a model was read from.
pub const MESHBUF_FORMAT_OBJ2BUF: u32 = 1;
pub const MESHBUF_FORMAT_OBJ: u32 = 2;
pub const MESHBUF_FORMAT_IQM: u32 = 3;
pub const MESHBUF_FORMAT_MM3D: u32 = 4;
pub const MESHBUF_FORMAT_MBUF: u32 = 5;
pub const MESHBUF_FORMAT_GLTF: u32 = 6;
pub const MESHBUF_FORMAT_FBX: u32 = 7;
/// No file: meshbufCreateModel() made it. Since 1.1.
pub const MESHBUF_FORMAT_ARRAYS: u32 = 8;
/// Further formats, since 1.1.
pub const MESHBUF_FORMAT_PLY: u32 = 9;
pub const MESHBUF_FORMAT_STL: u32 = 10;
pub const MESHBUF_FORMAT_MD2: u32 = 11;
pub const MESHBUF_FORMAT_MD3: u32 = 12;
pub const MESHBUF_FORMAT_MD5: u32 = 13;

pub(super) const FORMATS: [(u32, Format); 13] = [
    (MESHBUF_FORMAT_OBJ2BUF, Format::Obj2buf),
    (MESHBUF_FORMAT_OBJ, Format::Obj),
    (MESHBUF_FORMAT_IQM, Format::Iqm),
    (MESHBUF_FORMAT_MM3D, Format::Mm3d),
    (MESHBUF_FORMAT_MBUF, Format::Mbuf),
    (MESHBUF_FORMAT_GLTF, Format::Gltf),
    (MESHBUF_FORMAT_FBX, Format::Fbx),
    (MESHBUF_FORMAT_ARRAYS, Format::Arrays),
    (MESHBUF_FORMAT_PLY, Format::Ply),
    (MESHBUF_FORMAT_STL, Format::Stl),
    (MESHBUF_FORMAT_MD2, Format::Md2),
    (MESHBUF_FORMAT_MD3, Format::Md3),
    (MESHBUF_FORMAT_MD5, Format::Md5),
];

/// Kinds of warning, since 1.1. A texture's file was not found, so its slot has no image.
pub const MESHBUF_WARNING_MISSING_TEXTURE: u32 = 1;
/// A texture's image is damaged, too large or of an unknown kind.
pub const MESHBUF_WARNING_BROKEN_TEXTURE: u32 = 2;
/// A material or its library was not found, so default values are used.
pub const MESHBUF_WARNING_MISSING_MATERIAL: u32 = 3;
/// A file was found, or written, at another path than the expected one.
pub const MESHBUF_WARNING_MOVED_FILE: u32 = 4;
/// Values that break the format's rules were replaced or dropped.
pub const MESHBUF_WARNING_REPAIRED: u32 = 5;
/// Meshes, elements or vertex attributes were left out.
pub const MESHBUF_WARNING_SKIPPED_GEOMETRY: u32 = 6;
/// Clips, channels or attachments were left out.
pub const MESHBUF_WARNING_SKIPPED_ANIMATION: u32 = 7;
/// A part of a material was left out.
pub const MESHBUF_WARNING_SKIPPED_MATERIAL: u32 = 8;
/// The file uses an extension, a statement or a section that meshbuf does not read.
pub const MESHBUF_WARNING_UNKNOWN_FEATURE: u32 = 9;
/// Something is kept only approximately.
pub const MESHBUF_WARNING_APPROXIMATED: u32 = 10;
/// The model's axes, units or distance from the origin may not be what its user expects.
pub const MESHBUF_WARNING_CONVENTION: u32 = 11;
/// An option could not be applied to this model.
pub const MESHBUF_WARNING_UNMET_OPTION: u32 = 12;
/// The file has no meshes.
pub const MESHBUF_WARNING_EMPTY: u32 = 13;
/// Nodes, cameras, lights, custom properties or whole scenes were left out.
pub const MESHBUF_WARNING_SKIPPED_SCENE: u32 = 14;

pub(super) const WARNING_KINDS: [(u32, WarningKind); 14] = [
    (MESHBUF_WARNING_MISSING_TEXTURE, WarningKind::MissingTexture),
    (MESHBUF_WARNING_BROKEN_TEXTURE, WarningKind::BrokenTexture),
    (MESHBUF_WARNING_MISSING_MATERIAL, WarningKind::MissingMaterial),
    (MESHBUF_WARNING_MOVED_FILE, WarningKind::MovedFile),
    (MESHBUF_WARNING_REPAIRED, WarningKind::Repaired),
    (MESHBUF_WARNING_SKIPPED_GEOMETRY, WarningKind::SkippedGeometry),
    (MESHBUF_WARNING_SKIPPED_ANIMATION, WarningKind::SkippedAnimation),
    (MESHBUF_WARNING_SKIPPED_MATERIAL, WarningKind::SkippedMaterial),
    (MESHBUF_WARNING_UNKNOWN_FEATURE, WarningKind::UnknownFeature),
    (MESHBUF_WARNING_APPROXIMATED, WarningKind::Approximated),
    (MESHBUF_WARNING_CONVENTION, WarningKind::Convention),
    (MESHBUF_WARNING_UNMET_OPTION, WarningKind::UnmetOption),
    (MESHBUF_WARNING_EMPTY, WarningKind::Empty),
    (MESHBUF_WARNING_SKIPPED_SCENE, WarningKind::SkippedScene),
];

/// The axis that points up.
pub const MESHBUF_AXIS_X: u32 = 1;
pub const MESHBUF_AXIS_Y: u32 = 2;
pub const MESHBUF_AXIS_Z: u32 = 3;

pub(super) const AXES: [(u32, Axis); 3] =
    [(MESHBUF_AXIS_X, Axis::X), (MESHBUF_AXIS_Y, Axis::Y), (MESHBUF_AXIS_Z, Axis::Z)];

/// The corner of an image that has the texture coordinate (0, 0).
pub const MESHBUF_UV_TOP_LEFT: u32 = 1;
pub const MESHBUF_UV_BOTTOM_LEFT: u32 = 2;

pub(super) const UV_ORIGINS: [(u32, UvOrigin); 2] =
    [(MESHBUF_UV_TOP_LEFT, UvOrigin::TopLeft), (MESHBUF_UV_BOTTOM_LEFT, UvOrigin::BottomLeft)];

/// What a texture is used for.
pub const MESHBUF_SLOT_DIFFUSE: u32 = 0;
pub const MESHBUF_SLOT_SPECULAR: u32 = 1;
pub const MESHBUF_SLOT_NORMAL: u32 = 2;
/// A height map by name, though many exporters put a normal map here.
pub const MESHBUF_SLOT_BUMP: u32 = 3;
pub const MESHBUF_SLOT_OPACITY: u32 = 4;
pub const MESHBUF_SLOT_EMISSIVE: u32 = 5;
pub const MESHBUF_SLOT_AMBIENT: u32 = 6;
pub const MESHBUF_SLOT_ROUGHNESS: u32 = 7;
pub const MESHBUF_SLOT_METALLIC: u32 = 8;
pub const MESHBUF_SLOT_SHININESS: u32 = 9;
pub const MESHBUF_SLOT_SHEEN: u32 = 10;
pub const MESHBUF_SLOT_DISPLACEMENT: u32 = 11;
pub const MESHBUF_SLOT_DECAL: u32 = 12;
pub const MESHBUF_SLOT_REFLECTION: u32 = 13;
pub const MESHBUF_SLOT_OCCLUSION: u32 = 14;
/// The slots of glTF's material extensions, from here on. Since 1.1.
pub const MESHBUF_SLOT_CLEARCOAT: u32 = 15;
pub const MESHBUF_SLOT_CLEARCOAT_ROUGHNESS: u32 = 16;
pub const MESHBUF_SLOT_CLEARCOAT_NORMAL: u32 = 17;
pub const MESHBUF_SLOT_SHEEN_COLOR: u32 = 18;
pub const MESHBUF_SLOT_SHEEN_ROUGHNESS: u32 = 19;
pub const MESHBUF_SLOT_TRANSMISSION: u32 = 20;
pub const MESHBUF_SLOT_THICKNESS: u32 = 21;
pub const MESHBUF_SLOT_SPECULAR_FACTOR: u32 = 22;
pub const MESHBUF_SLOT_SPECULAR_COLOR: u32 = 23;
/// A direction in red and green, and a strength in blue.
pub const MESHBUF_SLOT_ANISOTROPY: u32 = 24;
pub const MESHBUF_SLOT_IRIDESCENCE: u32 = 25;
pub const MESHBUF_SLOT_IRIDESCENCE_THICKNESS: u32 = 26;

/// What a screen is given, as in most image files. Since 1.1.
pub const MESHBUF_COLOR_SPACE_SRGB: u32 = 0;
/// Amounts of light, or data that is no colour. Since 1.1.
pub const MESHBUF_COLOR_SPACE_LINEAR: u32 = 1;

pub(super) const COLOR_SPACES: [(u32, ColorSpace); 2] = [
    (MESHBUF_COLOR_SPACE_SRGB, ColorSpace::Srgb),
    (MESHBUF_COLOR_SPACE_LINEAR, ColorSpace::Linear),
];

/// The channel that a one-value map is read from.
pub const MESHBUF_CHANNEL_UNSPECIFIED: u32 = 0;
pub const MESHBUF_CHANNEL_RED: u32 = 1;
pub const MESHBUF_CHANNEL_GREEN: u32 = 2;
pub const MESHBUF_CHANNEL_BLUE: u32 = 3;
pub const MESHBUF_CHANNEL_ALPHA: u32 = 4;
pub const MESHBUF_CHANNEL_LUMINANCE: u32 = 5;

pub(super) const CHANNELS: [(u32, Channel); 6] = [
    (MESHBUF_CHANNEL_UNSPECIFIED, Channel::Unspecified),
    (MESHBUF_CHANNEL_RED, Channel::Red),
    (MESHBUF_CHANNEL_GREEN, Channel::Green),
    (MESHBUF_CHANNEL_BLUE, Channel::Blue),
    (MESHBUF_CHANNEL_ALPHA, Channel::Alpha),
    (MESHBUF_CHANNEL_LUMINANCE, Channel::Luminance),
];

/// What a lookup finds beyond the edge of an image.
pub const MESHBUF_WRAP_REPEAT: u32 = 0;
pub const MESHBUF_WRAP_CLAMP: u32 = 1;
pub const MESHBUF_WRAP_MIRROR: u32 = 2;

pub(super) const WRAPS: [(u32, Wrap); 3] = [
    (MESHBUF_WRAP_REPEAT, Wrap::Repeat),
    (MESHBUF_WRAP_CLAMP, Wrap::Clamp),
    (MESHBUF_WRAP_MIRROR, Wrap::Mirror),
];

/// Alpha plays no part.
pub const MESHBUF_ALPHA_OPAQUE: u32 = 0;
/// A cut-out: drop what is less opaque than the material's alphaCutoff.
pub const MESHBUF_ALPHA_MASK: u32 = 1;
/// Blend, after everything opaque.
pub const MESHBUF_ALPHA_BLEND: u32 = 2;
/// Add to what is behind, after everything opaque.
pub const MESHBUF_ALPHA_ADD: u32 = 3;

pub(super) const ALPHA_MODES: [(u32, AlphaMode); 4] = [
    (MESHBUF_ALPHA_OPAQUE, AlphaMode::Opaque),
    (MESHBUF_ALPHA_MASK, AlphaMode::Mask),
    (MESHBUF_ALPHA_BLEND, AlphaMode::Blend),
    (MESHBUF_ALPHA_ADD, AlphaMode::Add),
];

/// What a mesh is made of. The values are GL's draw modes.
pub const MESHBUF_POINTS: u32 = 0;
pub const MESHBUF_LINES: u32 = 1;
pub const MESHBUF_TRIANGLES: u32 = 4;

pub(super) const PRIMITIVES: [(u32, Primitive); 3] = [
    (MESHBUF_POINTS, Primitive::Points),
    (MESHBUF_LINES, Primitive::Lines),
    (MESHBUF_TRIANGLES, Primitive::Triangles),
];

/// Offsets for meshbufGetBufMeta(). 2 bytes: MESHBUF_META_MAGIC.
pub const MESHBUF_META_MAGIC_TEST: u32 = 0;
/// 4 bytes: obj2buf's options, or those that describe the layout.
pub const MESHBUF_META_SHORTCODE: u32 = 2;
/// 4 bytes: where the vertices would start after the header.
pub const MESHBUF_META_VBUF_OFFSET: u32 = 6;
/// 4 bytes: the size of the vertices.
pub const MESHBUF_META_VBUF_BYTES: u32 = 10;
/// 4 bytes: where the indices would start after the vertices.
pub const MESHBUF_META_IBUF_OFFSET: u32 = 14;
/// 4 bytes: the size of the triangles' indices; 0 without indices.
pub const MESHBUF_META_IBUF_BYTES: u32 = 18;
/// 4 bytes: the number of the triangles' indices; 0 without indices.
pub const MESHBUF_META_NUM_INDICES: u32 = 22;
/// 3 floats.
pub const MESHBUF_META_MESH_SCALE: u32 = 26;
/// 3 floats.
pub const MESHBUF_META_MESH_BIAS: u32 = 38;
/// 1 byte: MESHBUF_PACK_*, for the tangent.
pub const MESHBUF_META_PACK_TANS: u32 = 50;
/// 1 byte: MESHBUF_PACK_*, for the bitangent's sign.
pub const MESHBUF_META_PACK_SIGN: u32 = 51;
/// 1 byte.
pub const MESHBUF_META_VERT_STRIDE: u32 = 52;
/// 1 byte.
pub const MESHBUF_META_NUM_ATTRIBS: u32 = 53;
/// The first attribute entry.
pub const MESHBUF_META_ATTR_OFFSET: u32 = 54;
/// The first two bytes of a header, and the same in the other byte order.
pub const MESHBUF_META_MAGIC: u32 = 0xBDA7;
pub const MESHBUF_META_CIGAM: u32 = 0xA7BD;

/// Offsets of the 1-byte fields of an attribute entry, then its size.
pub const MESHBUF_ATTR_INDEX: u32 = 0;
pub const MESHBUF_ATTR_COMPONENTS: u32 = 1;
pub const MESHBUF_ATTR_DATA_TYPE: u32 = 2;
pub const MESHBUF_ATTR_OFFSET: u32 = 3;
pub const MESHBUF_ATTR_ENTRY_SIZE: u32 = 4;

/// Attribute ids, which are also the default locations.
pub const MESHBUF_VERT_POSN_ID: u32 = 0;
pub const MESHBUF_VERT_TEX0_ID: u32 = 1;
pub const MESHBUF_VERT_NORM_ID: u32 = 2;
pub const MESHBUF_VERT_TANS_ID: u32 = 3;
pub const MESHBUF_VERT_BTAN_ID: u32 = 4;
pub const MESHBUF_VERT_COLOR_ID: u32 = 5;
pub const MESHBUF_VERT_JOINTS_ID: u32 = 6;
pub const MESHBUF_VERT_WEIGHTS_ID: u32 = 7;
pub const MESHBUF_VERT_TEX1_ID: u32 = 8;
/// The first of a file's own attributes.
pub const MESHBUF_VERT_CUSTOM_ID: u32 = 9;

/// Component types.
pub const MESHBUF_TYPE_INT8: u32 = 1;
pub const MESHBUF_TYPE_UINT8: u32 = 2;
pub const MESHBUF_TYPE_INT16: u32 = 3;
pub const MESHBUF_TYPE_UINT16: u32 = 4;
pub const MESHBUF_TYPE_INT32: u32 = 5;
pub const MESHBUF_TYPE_UINT32: u32 = 6;
pub const MESHBUF_TYPE_FLOAT16: u32 = 7;
pub const MESHBUF_TYPE_FLOAT32: u32 = 8;
/// Only for the arrays of meshbufCreateModel(). Since 1.1.
pub const MESHBUF_TYPE_FLOAT64: u32 = 9;
/// Set in an entry's type if integers stand for 0 to 1, or -1 to 1.
pub const MESHBUF_TYPE_NORMALIZED: u32 = 0x80;

/// The spare component that holds a packed value. A packed tangent takes z and w.
pub const MESHBUF_PACK_NONE: u32 = 0;
pub const MESHBUF_PACK_POSN_W: u32 = 1;
pub const MESHBUF_PACK_TEX0_Z: u32 = 2;
pub const MESHBUF_PACK_NORM_Z: u32 = 3;
pub const MESHBUF_PACK_NORM_W: u32 = 4;
pub const MESHBUF_PACK_TANS_Z: u32 = 5;
pub const MESHBUF_PACK_TANS_W: u32 = 6;

// These cross the boundary as plain numbers, so the two sides must agree.
const _: () = {
    assert!(MESHBUF_VERT_POSN_ID == AttributeId::POSITION.0 as u32);
    assert!(MESHBUF_VERT_TEX0_ID == AttributeId::TEXCOORD.0 as u32);
    assert!(MESHBUF_VERT_NORM_ID == AttributeId::NORMAL.0 as u32);
    assert!(MESHBUF_VERT_TANS_ID == AttributeId::TANGENT.0 as u32);
    assert!(MESHBUF_VERT_BTAN_ID == AttributeId::BITANGENT.0 as u32);
    assert!(MESHBUF_VERT_COLOR_ID == AttributeId::COLOR.0 as u32);
    assert!(MESHBUF_VERT_JOINTS_ID == AttributeId::JOINTS.0 as u32);
    assert!(MESHBUF_VERT_WEIGHTS_ID == AttributeId::WEIGHTS.0 as u32);
    assert!(MESHBUF_VERT_TEX1_ID == AttributeId::TEXCOORD1.0 as u32);
    assert!(MESHBUF_VERT_CUSTOM_ID == AttributeId::FIRST_CUSTOM.0 as u32);
    assert!(MESHBUF_TYPE_INT8 == ComponentType::I8 as u32);
    assert!(MESHBUF_TYPE_UINT8 == ComponentType::U8 as u32);
    assert!(MESHBUF_TYPE_INT16 == ComponentType::I16 as u32);
    assert!(MESHBUF_TYPE_UINT16 == ComponentType::U16 as u32);
    assert!(MESHBUF_TYPE_INT32 == ComponentType::I32 as u32);
    assert!(MESHBUF_TYPE_UINT32 == ComponentType::U32 as u32);
    assert!(MESHBUF_TYPE_FLOAT16 == ComponentType::F16 as u32);
    assert!(MESHBUF_TYPE_FLOAT32 == ComponentType::F32 as u32);
    assert!(MESHBUF_TYPE_FLOAT64 == crate::assemble::ArrayType::F64 as u32);
    assert!(MESHBUF_PACK_NONE == Pack::None as u32);
    assert!(MESHBUF_PACK_POSN_W == Pack::PositionW as u32);
    assert!(MESHBUF_PACK_TEX0_Z == Pack::TexcoordZ as u32);
    assert!(MESHBUF_PACK_NORM_Z == Pack::NormalZ as u32);
    assert!(MESHBUF_PACK_NORM_W == Pack::NormalW as u32);
    assert!(MESHBUF_PACK_TANS_Z == Pack::TangentZ as u32);
    assert!(MESHBUF_PACK_TANS_W == Pack::TangentW as u32);
    assert!(MESHBUF_META_MAGIC == header::MAGIC as u32);
    assert!(MESHBUF_META_ATTR_OFFSET == header::FIXED_BYTES as u32);
    assert!(MESHBUF_ATTR_ENTRY_SIZE == header::ENTRY_BYTES as u32);
};
