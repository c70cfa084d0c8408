//! The structs that describe a model to C. Later versions may append fields to any of them.

use super::arguments::{choice, constant, extras, input_struct, name, optional_index};
use super::constants::{AXES, COLOR_SPACES, FORMATS, PRIMITIVES, UV_ORIGINS};
use super::materials::*;
use super::rig::*;
use super::scene_descriptions::SceneDescriptions;
use super::values::{Strings, c_string, index_or_none, size};
use crate::base::error::Result;
use crate::model::{Attribute, IndexWidth, Layout, Lod, Mesh, Model, Primitive};
use libc::{c_char, c_void};
use std::ffi::CString;

/// A model at a glance.
#[repr(C)]
pub struct MeshbufInfo {
    pub struct_size: u32,
    /// MESHBUF_FORMAT_*.
    pub format: u32,
    pub vertex_count: u32,
    /// The indices of all meshes; 0 if the vertices are drawn in order.
    pub index_count: u32,
    /// 1, 2 or 4 bytes; 0 without indices.
    pub index_size: u32,
    pub triangle_count: u32,
    pub line_count: u32,
    pub point_count: u32,
    pub mesh_count: u32,
    pub material_count: u32,
    pub image_count: u32,
    pub joint_count: u32,
    pub attachment_count: u32,
    pub morph_target_count: u32,
    pub animation_count: u32,
    pub metadata_count: u32,
    pub warning_count: u32,
    /// MESHBUF_AXIS_*.
    pub up_axis: u32,
    /// MESHBUF_UV_*.
    pub uv_origin: u32,
    /// 0 if the file does not say.
    pub meters_per_unit: f32,
    /// The box around all meshes, and in a kept scene around all their copies.
    pub bounds_min: [f32; 3],
    pub bounds_max: [f32; 3],
    /// What recentring took off every position, in the model's final axes and units.
    pub offset: [f64; 3],
    /// 1 if MESHBUF_LOAD_LEFT_HANDED has mirrored it. Since 1.1.
    pub left_handed: u32,
    /// 1 if each rigid mesh is stored once, for its nodes to place. Since 1.1, as are the rest.
    pub keeps_scene: u32,
    pub node_count: u32,
    pub camera_count: u32,
    pub light_count: u32,
    /// The scenes that the file has; see meshbufGetSceneName().
    pub scene_count: u32,
    /// The bounds without what the file hides. Use these to frame the model.
    pub shown_min: [f32; 3],
    pub shown_max: [f32; 3],
    /// 1 if meshbufSkin() and our GLSL blend a vertex's joints as dual quaternions, not as matrices.
    pub dual_quaternion_skin: u32,
    /// MESHBUF_COLOR_SPACE_*: the space of the colours of materials, and that of the colours of vertices.
    pub color_space: u32,
    pub vertex_color_space: u32,
    pub variant_count: u32,
    /// The scene's custom properties as JSON text, or "".
    pub extras: *const c_char,
    /// The levels of detail, of which the full model is one.
    pub lod_count: u32,
    /// For a later version.
    pub reserved: u32,
}

/// Normals, tangents and bitangents are two-component octahedral vectors.
pub const MESHBUF_LAYOUT_OCTAHEDRAL: u32 = 1 << 0;
/// A signed normalised value q of b bits stands for (2q + 1) / (2^b - 1).
pub const MESHBUF_LAYOUT_LEGACY_SIGNED: u32 = 1 << 1;
/// The file lost the bitangent's sign, and the stored one is an estimate.
pub const MESHBUF_LAYOUT_SIGN_UNKNOWN: u32 = 1 << 2;

/// The interleaved vertex as a whole.
#[repr(C)]
pub struct MeshbufLayout {
    pub struct_size: u32,
    /// MESHBUF_LAYOUT_*.
    pub flags: u32,
    pub stride: u32,
    pub attribute_count: u32,
    /// MESHBUF_PACK_*: where the tangent is, if it has no attribute of its own.
    pub tangent_pack: u32,
    /// MESHBUF_PACK_*: where the bitangent's sign is, if another attribute carries it.
    pub sign_pack: u32,
    /// A position is the stored value times `scale`, plus `bias`.
    pub scale: [f32; 3],
    pub bias: [f32; 3],
}

/// One attribute of the vertex.
#[repr(C)]
pub struct MeshbufAttribute {
    pub struct_size: u32,
    /// MESHBUF_VERT_*_ID.
    pub id: u32,
    /// Such as "position", or the file's name for an attribute of its own.
    pub name: *const c_char,
    pub components: u32,
    /// MESHBUF_TYPE_*, without MESHBUF_TYPE_NORMALIZED.
    pub component_type: u32,
    /// The type to give glVertexAttribPointer().
    pub gl_type: u32,
    /// 1 if integers stand for 0 to 1, or -1 to 1.
    pub normalized: u32,
    /// Bytes from the start of the vertex.
    pub offset: u32,
    /// 1 if meshbuf made it because the file had none.
    pub generated: u32,
    /// The most that quantising changed a value: as a distance for positions and directions.
    pub error: f32,
    /// For a later version.
    pub reserved: u32,
}

/// A range of elements that share a material. Triangle meshes come first, then lines, then points.
#[repr(C)]
pub struct MeshbufMesh {
    pub struct_size: u32,
    /// MESHBUF_TRIANGLES, MESHBUF_LINES or MESHBUF_POINTS.
    pub primitive: u32,
    /// It may be empty or repeat. In OBJ: the group, or else the object.
    pub name: *const c_char,
    /// The object that it is part of, or "".
    pub object: *const c_char,
    /// Its first index and their number; vertices, in a model without indices.
    pub first: u32,
    pub count: u32,
    /// The number of its triangles, segments or points.
    pub element_count: u32,
    /// For meshbufGetMaterial(), or -1.
    pub material: i32,
    pub bounds_min: [f32; 3],
    pub bounds_max: [f32; 3],
    /// Its custom properties as JSON text, or "". Since 1.1, as are the rest.
    pub extras: *const c_char,
    /// 1 if the file hides every copy of it.
    pub hidden: u32,
    /// 1 if its vertices and bounds are in the space of the nodes that show it, as those of a kept
    /// scene's rigid meshes are; 0 if they are in model space. meshbufCreateModel() ignores it.
    pub in_node_space: u32,
}

/// A level of detail: indices for every mesh, over the model's own vertices. Since 1.1.
#[repr(C)]
pub struct MeshbufLod {
    pub struct_size: u32,
    pub triangle_count: u32,
    /// How far its surface is at most from that of level 0, in the model's units, before joints move it.
    pub error: f32,
    /// Where its indices start in the index buffer of an upload.
    pub first_gpu_index: u32,
    /// As meshbufGetIndexData() gives those of level 0; NULL in a model without indices.
    pub indices: *const c_void,
    /// Where each mesh starts in `indices`, and then the number of all indices.
    pub mesh_starts: *const u32,
    /// The error of each mesh, in the space that the mesh is stored in.
    pub mesh_errors: *const f32,
}

/// One of a file's notes about itself, such as its copyright.
#[repr(C)]
pub struct MeshbufMetadata {
    pub struct_size: u32,
    /// For a later version.
    pub reserved: u32,
    /// It may repeat.
    pub key: *const c_char,
    pub value: *const c_char,
}

pub(super) struct LayoutDescription {
    pub(super) layout: MeshbufLayout,
    pub(super) attributes: Vec<MeshbufAttribute>,
    _strings: Strings,
}

impl LayoutDescription {
    pub(super) fn new(layout: &Layout, gl_type: impl Fn(&Attribute) -> u32) -> Self {
        let mut strings = Strings::default();
        let describe = |attribute: &Attribute| MeshbufAttribute {
            struct_size: size::<MeshbufAttribute>(),
            id: attribute.id.0.into(),
            name: strings.keep(&attribute.name),
            components: attribute.components.into(),
            component_type: attribute.kind as u32,
            gl_type: gl_type(attribute),
            normalized: attribute.normalized.into(),
            offset: attribute.offset.into(),
            generated: attribute.generated.into(),
            error: attribute.error,
            reserved: 0,
        };
        Self {
            layout: MeshbufLayout {
                struct_size: size::<MeshbufLayout>(),
                flags: (u32::from(layout.octahedral) * MESHBUF_LAYOUT_OCTAHEDRAL)
                    | (u32::from(layout.legacy_signed) * MESHBUF_LAYOUT_LEGACY_SIGNED)
                    | (u32::from(layout.sign_unknown) * MESHBUF_LAYOUT_SIGN_UNKNOWN),
                stride: layout.stride as u32,
                attribute_count: layout.attributes.len() as u32,
                tangent_pack: layout.tangent_pack as u32,
                sign_pack: layout.sign_pack as u32,
                scale: layout.scale,
                bias: layout.bias,
            },
            attributes: layout.attributes.iter().map(describe).collect(),
            _strings: strings,
        }
    }
}

pub(super) struct LodDescription {
    pub(super) lod: MeshbufLod,
    _lists: (Vec<u32>, Vec<f32>),
}

fn describe_lods(model: &Model) -> Vec<LodDescription> {
    let mut all = Vec::new();
    for Lod { triangles, error, first_gpu_index, index_bytes, mesh_starts, mesh_errors } in
        model.lods()
    {
        let lod = MeshbufLod {
            struct_size: size::<MeshbufLod>(),
            triangle_count: triangles as u32,
            error,
            first_gpu_index: first_gpu_index as u32,
            indices: if index_bytes.is_empty() {
                std::ptr::null()
            } else {
                index_bytes.as_ptr().cast()
            },
            mesh_starts: mesh_starts.as_ptr(),
            mesh_errors: mesh_errors.as_ptr(),
        };
        all.push(LodDescription { lod, _lists: (mesh_starts, mesh_errors) });
    }
    all
}

pub(super) struct Descriptions {
    pub(super) info: MeshbufInfo,
    pub(super) scene: SceneDescriptions,
    pub(super) layout: LayoutDescription,
    pub(super) meshes: Vec<MeshbufMesh>,
    pub(super) lods: Vec<LodDescription>,
    pub(super) materials: Vec<(MeshbufMaterial, Vec<MeshbufTexture>)>,
    pub(super) images: Vec<MeshbufImage>,
    pub(super) joints: Vec<MeshbufJoint>,
    pub(super) attachments: Vec<MeshbufAttachment>,
    pub(super) metadata: Vec<MeshbufMetadata>,
    pub(super) morph_targets: Vec<MeshbufMorphTarget>,
    pub(super) animations: Vec<MeshbufAnimation>,
    pub(super) warnings: Vec<CString>,
    pub(super) variants: Vec<CString>,
    pub(super) files: Vec<CString>,
    _strings: Strings,
}

// SAFETY: the pointers lead to immutable data that this value or its model owns.
unsafe impl Send for Descriptions {}
// SAFETY: as for `Send`.
unsafe impl Sync for Descriptions {}

impl Descriptions {
    pub(super) fn new(model: &Model) -> Self {
        let mut strings = Strings::default();
        let text = &mut strings;
        Self {
            info: describe_model(model, text),
            scene: SceneDescriptions::new(model, text),
            layout: LayoutDescription::new(model.layout(), |attribute| attribute.kind.gl_enum()),
            meshes: model.meshes().iter().map(|mesh| describe_mesh(mesh, text)).collect(),
            lods: describe_lods(model),
            materials: model
                .materials()
                .iter()
                .zip(0..)
                .map(|(material, number)| describe_material(material, number, text))
                .collect(),
            images: model
                .images()
                .iter()
                .zip(model.look.image_color_spaces())
                .map(|(image, space)| describe_image(image, space, text))
                .collect(),
            variants: model.variant_names().iter().map(|name| c_string(name)).collect(),
            files: model.files_read().map(c_path).collect(),
            joints: model.joints().iter().map(|joint| describe_joint(joint, text)).collect(),
            attachments: model
                .attachments()
                .iter()
                .map(|attachment| describe_attachment(attachment, text))
                .collect(),
            metadata: model
                .metadata()
                .iter()
                .map(|(key, value)| MeshbufMetadata {
                    struct_size: size::<MeshbufMetadata>(),
                    reserved: 0,
                    key: text.keep(key),
                    value: text.keep(value),
                })
                .collect(),
            morph_targets: model
                .morph_targets()
                .iter()
                .map(|target| describe_morph_target(target, text))
                .collect(),
            animations: model
                .animations()
                .iter()
                .map(|clip| describe_animation(clip, text))
                .collect(),
            warnings: model
                .warnings()
                .iter()
                .map(|warning| c_string(&warning.to_string()))
                .collect(),
            _strings: strings,
        }
    }
}

/// The bytes that the system has for a path, which meshbufLoadFile() takes as they are.
fn c_path(path: &std::path::Path) -> CString {
    CString::new(path.as_os_str().as_encoded_bytes()).unwrap_or_default()
}

fn describe_model(model: &Model, strings: &mut Strings) -> MeshbufInfo {
    let shown = model.shown_bounds();
    let (index_size, bounds) = (model.index_width().map_or(0, IndexWidth::bytes), model.bounds());
    MeshbufInfo {
        struct_size: size::<MeshbufInfo>(),
        format: constant(model.format(), &FORMATS),
        vertex_count: model.vertex_count() as u32,
        index_count: model.index_bytes().len().checked_div(index_size).unwrap_or(0) as u32,
        index_size: index_size as u32,
        triangle_count: model.count(Primitive::Triangles) as u32,
        line_count: model.count(Primitive::Lines) as u32,
        point_count: model.count(Primitive::Points) as u32,
        mesh_count: model.meshes().len() as u32,
        material_count: model.materials().len() as u32,
        image_count: model.images().len() as u32,
        joint_count: model.joints().len() as u32,
        attachment_count: model.attachments().len() as u32,
        metadata_count: model.metadata().len() as u32,
        morph_target_count: model.morph_targets().len() as u32,
        meters_per_unit: model.meters_per_unit().unwrap_or(0.0) as f32,
        animation_count: model.animations().len() as u32,
        warning_count: model.warnings().len() as u32,
        up_axis: constant(model.up_axis(), &AXES),
        uv_origin: constant(model.uv_origin(), &UV_ORIGINS),
        bounds_min: bounds.min,
        bounds_max: bounds.max,
        offset: model.offset(),
        left_handed: model.is_left_handed().into(),
        dual_quaternion_skin: model.has_dual_quaternion_skin().into(),
        color_space: constant(model.color_space(), &COLOR_SPACES),
        vertex_color_space: constant(model.vertex_color_space(), &COLOR_SPACES),
        variant_count: model.variant_names().len() as u32,
        keeps_scene: model.keeps_scene().into(),
        node_count: model.nodes().len() as u32,
        camera_count: model.cameras().len() as u32,
        light_count: model.lights().len() as u32,
        scene_count: model.scene_names().len() as u32,
        shown_min: shown.min,
        shown_max: shown.max,
        extras: strings.keep_extras(model.extras()),
        lod_count: model.geometry.levels().len() as u32 + 1,
        reserved: 0,
    }
}

fn describe_mesh(mesh: &Mesh, strings: &mut Strings) -> MeshbufMesh {
    MeshbufMesh {
        struct_size: size::<MeshbufMesh>(),
        primitive: mesh.primitive.gl_enum(),
        name: strings.keep(&mesh.name),
        object: strings.keep(&mesh.object),
        first: mesh.first as u32,
        count: mesh.count as u32,
        element_count: mesh.elements() as u32,
        material: index_or_none(mesh.material),
        bounds_min: mesh.bounds.min,
        bounds_max: mesh.bounds.max,
        extras: strings.keep_extras(mesh.extras.as_ref()),
        hidden: mesh.hidden.into(),
        in_node_space: mesh.in_node_space.into(),
    }
}

input_struct!(MeshbufMesh, first ended with bounds_max);

impl Default for MeshbufMesh {
    fn default() -> Self {
        describe_mesh(&Mesh::new(Primitive::Triangles, 0..0), &mut Strings::default())
    }
}

impl MeshbufMesh {
    /// # Safety
    /// Its strings are NULL or valid.
    pub(super) unsafe fn to_mesh(&self) -> Result<Mesh> {
        // SAFETY: the caller's promise.
        let (name, object) = unsafe { (name(self.name, "name")?, name(self.object, "object")?) };
        Ok(Mesh {
            name,
            object,
            first: self.first as usize,
            count: self.count as usize,
            material: optional_index(self.material, "material")?,
            hidden: self.hidden != 0,
            in_node_space: self.in_node_space != 0,
            // SAFETY: the caller's promise.
            extras: unsafe { extras(self.extras) }?,
            ..Mesh::new(choice(self.primitive, &PRIMITIVES, "primitive")?, 0..0)
        })
    }
}
