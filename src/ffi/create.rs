//! Models from the caller's own arrays.

use super::arguments::{
    self, array, array_type, attribute_id, choice, converted, create, input_struct, not_null,
    sized, text,
};
use super::constants::COLOR_SPACES;
use super::descriptions::MeshbufMesh;
use super::load::{MeshbufLoadOptions, load};
use super::materials::{MeshbufImage, MeshbufMaterial, MeshbufTexture};
use super::model::MeshbufModel;
use super::rig::{MeshbufAnimation, MeshbufJoint};
use super::status::MeshbufStatus;
use super::tracks::MeshbufTrack;
use crate::assemble::ArrayType;
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::formats::LoadOptions;
use crate::formats::arrays::{AnimationData, Array, IndexArray, ModelData};
use crate::model::Image;
use crate::model::{Material, Model};
use libc::{c_char, c_void};
use std::sync::Arc;

/// One attribute of every vertex, in memory of any alignment. Since 1.1.
#[repr(C)]
#[derive(Default)]
pub struct MeshbufArray {
    pub struct_size: u32,
    /// MESHBUF_VERT_*_ID. For more than four joints a vertex, give joints and weights several times.
    pub id: u32,
    /// The first element.
    pub data: *const c_void,
    /// The bytes that may be read from `data` on.
    pub size: usize,
    /// The name of a custom attribute.
    pub name: *const c_char,
    /// MESHBUF_TYPE_*, with MESHBUF_TYPE_NORMALIZED if integers stand for 0 to 1, or -1 to 1. The
    /// default is MESHBUF_TYPE_FLOAT32.
    pub component_type: u32,
    /// From 1 to 4.
    pub components: u32,
    /// Bytes from one element to the next, or 0 if they lie end to end.
    pub stride: u32,
    /// For a later version.
    pub reserved: u32,
}

input_struct!(MeshbufArray, first ended with reserved);

/// All that meshbufCreateModel() makes a model from. Only positions are needed. Since 1.1.
///
/// Start each struct of each list from its _INIT macro, since zero is not the default of all their
/// fields. If you copy a struct that a getter returned, set its structSize to your own sizeof, because
/// that of a later library may be larger.
#[repr(C)]
#[derive(Default)]
pub struct MeshbufModelData {
    pub struct_size: u32,
    /// The number of elements in each array.
    pub vertex_count: u32,
    pub arrays: *const MeshbufArray,
    /// Without indices, the vertices are used in order.
    pub indices: *const c_void,
    /// Ranges of the indices. Their elementCount and bounds are ignored, and inNodeSpace gets a warning.
    /// Without any, all indices are one mesh of triangles.
    pub meshes: *const MeshbufMesh,
    /// Their textureSlots are ignored. An alphaMode counts as given, except that an opacity below 1
    /// makes MESHBUF_ALPHA_OPAQUE blend.
    pub materials: *const MeshbufMaterial,
    /// Each names its material, its slot and its image. No path is opened.
    pub textures: *const MeshbufTexture,
    /// Pixels or files, as meshbufReplaceTexture() takes them.
    pub images: *const MeshbufImage,
    /// An inverseBind that is all zero follows from the rest pose.
    pub joints: *const MeshbufJoint,
    /// Their type and frameCount are ignored. With 0 seconds, a clip ends with its last key.
    pub animations: *const MeshbufAnimation,
    /// Each names its clip, and moves a joint.
    pub tracks: *const MeshbufTrack,
    pub array_count: u32,
    pub index_count: u32,
    /// A MESHBUF_TYPE_* of integers; by default MESHBUF_TYPE_UINT32.
    pub index_type: u32,
    pub mesh_count: u32,
    pub material_count: u32,
    pub texture_count: u32,
    pub image_count: u32,
    pub joint_count: u32,
    pub animation_count: u32,
    pub track_count: u32,
    /// MESHBUF_COLOR_SPACE_*: the space of the colours of materials and vertices.
    pub color_space: u32,
    /// For a later version.
    pub reserved: u32,
}

input_struct!(MeshbufModelData, first ended with reserved);

/// Makes a model from your own arrays, which it copies. `options` apply as they do to a file, which
/// is taken to have Y up and (0, 0) at an image's top left.
///
/// Vertices keep their order, unless tangents are generated. Meshes of triangles are put first.
/// Standard attributes are stored as floats, with unit normals and with weights that add up to 1.
/// A wrong size, an index out of range or a value that is not finite is an error, which names the
/// array and the element.
///
/// Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, UNKNOWN_FORMAT, MALFORMED,
/// UNSUPPORTED, TOO_LARGE, OUT_OF_MEMORY, CANCELLED. Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufCreateModel(
    data: *const MeshbufModelData,
    options: *const MeshbufLoadOptions,
    out: *mut *mut MeshbufModel,
) -> MeshbufStatus {
    // SAFETY: the contract of this module; every field is a number or a nullable pointer.
    unsafe {
        create(out, || {
            not_null(data, "data")?;
            load(options, |options| sized(data)?.to_model(options))
        })
    }
}

impl MeshbufModelData {
    /// # Safety
    /// All that the struct points at is valid.
    unsafe fn to_model(&self, options: &LoadOptions) -> Result<Model> {
        arguments::reserved(self.reserved)?;
        // SAFETY: the caller's promise.
        let data = unsafe {
            ModelData {
                vertex_count: self.vertex_count as usize,
                arrays: &converted(self.arrays, self.array_count, "arrays", |array| {
                    array.to_array()
                })?,
                indices: self.index_array()?,
                color_space: choice(self.color_space, &COLOR_SPACES, "colorSpace")?,
                meshes: &converted(self.meshes, self.mesh_count, "meshes", |mesh| mesh.to_mesh())?,
                materials: &self.textured_materials()?,
                images: &converted(self.images, self.image_count, "images", |image| {
                    image.to_image(Image::undecoded).map(Arc::new)
                })?,
                joints: &converted(self.joints, self.joint_count, "joints", |joint| {
                    joint.to_joint()
                })?,
                animations: &self.clips()?,
            }
        };
        Model::from_arrays(&data, options)
    }

    /// # Safety
    /// As for [`Self::to_model`].
    unsafe fn index_array(&self) -> Result<Option<IndexArray<'_>>> {
        if self.indices.is_null() && self.index_count == 0 {
            return Ok(None);
        }
        let kind = if self.index_type == 0 {
            ArrayType::U32
        } else {
            array_type(self.index_type, "indexType")?.0
        };
        let size = (self.index_count as usize).saturating_mul(kind.bytes());
        // SAFETY: the caller's promise.
        let bytes = unsafe { array(self.indices.cast(), size, "indices") }?;
        Ok(Some(IndexArray { bytes, kind }))
    }

    /// # Safety
    /// As for [`Self::to_model`].
    unsafe fn textured_materials(&self) -> Result<Vec<Material>> {
        // SAFETY: the caller's promise.
        let (mut materials, textures) = unsafe {
            let with_owner = |given: MeshbufTexture| {
                Ok((owner(given.material, "material", self.material_count)?, given.to_texture()?))
            };
            (
                converted(self.materials, self.material_count, "materials", |material| {
                    material.to_material()
                })?,
                converted(self.textures, self.texture_count, "textures", with_owner)?,
            )
        };
        for (material, texture) in textures {
            memory::push(&mut materials[material].textures, texture)?;
        }
        Ok(materials)
    }

    /// # Safety
    /// As for [`Self::to_model`].
    unsafe fn clips(&self) -> Result<Vec<AnimationData>> {
        // SAFETY: the caller's promise.
        let (mut clips, tracks) = unsafe {
            let with_owner = |given: MeshbufTrack| {
                Ok((owner(given.animation, "animation", self.animation_count)?, given.to_track()?))
            };
            (
                converted(self.animations, self.animation_count, "animations", |clip| {
                    clip.to_clip()
                })?,
                converted(self.tracks, self.track_count, "tracks", with_owner)?,
            )
        };
        for (clip, track) in tracks {
            memory::push(&mut clips[clip].tracks, track)?;
        }
        Ok(clips)
    }
}

/// Checks the index of the material or the clip that a texture or a track belongs to.
fn owner(index: u32, what: &str, count: u32) -> Result<usize> {
    if index < count {
        Ok(index as usize)
    } else {
        Err(Error::out_of_range(what, index as usize, count as usize))
    }
}

impl MeshbufArray {
    /// # Safety
    /// Its data and its name are NULL, or valid for `'a`.
    unsafe fn to_array<'a>(&self) -> Result<Array<'a>> {
        arguments::reserved(self.reserved)?;
        let (kind, normalized) = array_type(self.component_type, "componentType")?;
        // SAFETY: the caller's promise.
        let (bytes, name) =
            unsafe { (array(self.data.cast(), self.size, "data")?, text(self.name, "name")?) };
        Ok(Array {
            name: name.unwrap_or_default(),
            normalized,
            stride: self.stride as usize,
            ..Array::new(attribute_id(self.id)?, bytes, kind, self.components as usize)
        })
    }
}
