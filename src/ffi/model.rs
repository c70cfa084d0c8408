//! The model handle, and the getters for its descriptions.

use super::arguments::{self, Input, constant, create, free, get, lend, required, sized_up_to};
use super::constants::WARNING_KINDS;
use super::descriptions::*;
use super::materials::*;
use super::status::MeshbufStatus;
use super::tracks::TrackDescriptions;
use super::values::c_string;
use crate::base::error::Result;
use crate::base::memory;
use crate::model::{Image, Model};
use libc::{c_char, c_void};
use std::ffi::CString;
use std::sync::OnceLock;

/// A loaded model. It never changes, so any number of threads may read it.
pub struct MeshbufModel {
    pub(super) model: Model,
    pub(super) header: Vec<u8>,
    pub(super) described: Descriptions,
    glsl: OnceLock<CString>,
    /// For each clip, its tracks, once a caller has asked.
    pub(super) tracks: Vec<OnceLock<TrackDescriptions>>,
}

impl MeshbufModel {
    pub(super) fn new(model: Model) -> Result<Self> {
        memory::require_room(model.list_bytes())?;
        let (header, described) = (model.header(), Descriptions::new(&model));
        let tracks = model.animations().iter().map(|_| OnceLock::new()).collect();
        Ok(Self { model, header, described, glsl: OnceLock::new(), tracks })
    }
}

/// Frees a model. What was made from it lives on.
///
/// Any thread, once no other uses it. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufFreeModel(model: *mut MeshbufModel) {
    // SAFETY: the contract of this module.
    unsafe { free(model) }
}

/// Returns the model's counts, bounds and conventions.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetInfo(model: *const MeshbufModel) -> *const MeshbufInfo {
    // SAFETY: the contract of this module.
    unsafe { lend(model, |model| Some(&model.described.info)) }
}

/// Returns something that loading repaired or left out, as `file:line: cause`; NULL past the last.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetWarning(
    model: *const MeshbufModel,
    index: u32,
) -> *const c_char {
    // SAFETY: the contract of this module.
    unsafe { get(model, |model| Some(model.described.warnings.get(index as usize)?.as_ptr())) }
}

/// Returns the MESHBUF_WARNING_* kind of a warning, or 0 past the last.
///
/// Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetWarningKind(model: *const MeshbufModel, index: u32) -> u32 {
    let kind = |handle: &MeshbufModel| {
        Some(constant(handle.model.warnings().get(index as usize)?.kind(), &WARNING_KINDS))
    };
    // SAFETY: the contract of this module.
    unsafe { get(model, kind) }
}

/// Returns one of the file's notes, or NULL past the last.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetMetadata(
    model: *const MeshbufModel,
    index: u32,
) -> *const MeshbufMetadata {
    // SAFETY: the contract of this module.
    unsafe { lend(model, |model| model.described.metadata.get(index as usize)) }
}

/// Returns the stride of the model's vertices and how they are packed.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetLayout(model: *const MeshbufModel) -> *const MeshbufLayout {
    // SAFETY: the contract of this module.
    unsafe { lend(model, |model| Some(&model.described.layout.layout)) }
}

/// Returns a stored attribute, in the order of their ids; NULL past the last.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetAttribute(
    model: *const MeshbufModel,
    index: u32,
) -> *const MeshbufAttribute {
    // SAFETY: the contract of this module.
    unsafe { lend(model, |model| model.described.layout.attributes.get(index as usize)) }
}

/// Returns the stored attribute with a MESHBUF_VERT_*_ID, or NULL.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufFindAttribute(
    model: *const MeshbufModel,
    id: u32,
) -> *const MeshbufAttribute {
    // SAFETY: the contract of this module.
    unsafe {
        lend(model, |model| {
            model.described.layout.attributes.iter().find(|attribute| attribute.id == id)
        })
    }
}

/// Returns a mesh, or NULL past the last.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetMesh(
    model: *const MeshbufModel,
    index: u32,
) -> *const MeshbufMesh {
    // SAFETY: the contract of this module.
    unsafe { lend(model, |model| model.described.meshes.get(index as usize)) }
}

/// Returns a material, or NULL for -1 and past the last.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetMaterial(
    model: *const MeshbufModel,
    index: i32,
) -> *const MeshbufMaterial {
    // SAFETY: the contract of this module.
    unsafe { lend(model, |model| Some(&model.described.materials.get(index as usize)?.0)) }
}

/// Returns what a material has in a MESHBUF_SLOT_*, or NULL.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetTexture(
    model: *const MeshbufModel,
    material: i32,
    slot: u32,
) -> *const MeshbufTexture {
    // SAFETY: the contract of this module.
    unsafe {
        lend(model, |model| {
            let (_, textures) = model.described.materials.get(material as usize)?;
            textures.iter().find(|texture| texture.slot == slot)
        })
    }
}

/// Returns an image, or NULL for -1 and past the last.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetImage(
    model: *const MeshbufModel,
    index: i32,
) -> *const MeshbufImage {
    // SAFETY: the contract of this module.
    unsafe { lend(model, |model| model.described.images.get(index as usize)) }
}

/// Returns the blocks of one mip level of a compressed image and stores their size in `*bytes`, or
/// gives NULL and 0. Each level has half the width and height of the one before, rounded down.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetImageLevel(
    model: *const MeshbufModel,
    image: i32,
    level: u32,
    bytes: *mut usize,
) -> *const c_void {
    let blocks = |model: &Model| {
        let (_, blocks) = model.images().get(image as usize)?.levels().nth(level as usize)?;
        Some(std::ptr::from_ref(blocks))
    };
    // SAFETY: the contract of this module.
    unsafe {
        let found = get(model, |handle| Some(blocks(&handle.model)));
        if let Some(bytes) = bytes.as_mut() {
            *bytes = found.map_or(0, <*const [u8]>::len);
        }
        found.map_or(std::ptr::null(), <*const [u8]>::cast)
    }
}

/// Makes a model that shares this one's data and has a copy of `image` in a slot of one material.
///
/// With 0 channels, `image` is a file of any image format that is read. Its fields from `blockFormat`
/// to `reserved` must be 0, and later ones are not read. Material -1 gives a new, white material to the
/// meshes that have none.
///
/// Free `*out` with meshbufFreeModel(). Errors: INVALID_ARGUMENT, UNKNOWN_FORMAT, MALFORMED,
/// UNSUPPORTED, TOO_LARGE, OUT_OF_MEMORY. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufReplaceTexture(
    model: *const MeshbufModel,
    material: i32,
    slot: u32,
    image: *const MeshbufImage,
    out: *mut *mut MeshbufModel,
) -> MeshbufStatus {
    // SAFETY: the contract of this module; every field of an image is a number or a pointer.
    unsafe {
        create(out, || {
            let model = &required(model, "model")?.model;
            arguments::not_null(image, "image")?;
            let image = sized_up_to(image, MeshbufImage::FIRST_SIZE)?.to_image(Image::decode)?;
            let (material, slot) =
                (arguments::optional_index(material, "material")?, arguments::slot(slot)?);
            model.with_texture(material, slot, image).and_then(MeshbufModel::new)
        })
    }
}

/// Returns vertex shader text that declares the model's inputs and undoes all their packing. Put
/// it after the `#version` line, in any version of GLSL or GLSL ES. It defines:
///
/// - vec3 meshbufPosition(), vec2 meshbufTexCoord(), vec2 meshbufTexCoord1(), vec4 meshbufColor()
/// - vec3 meshbufNormal(), vec4 meshbufTangent(), vec3 meshbufBitangent()
///
/// Scale and bias are constants in it. Define MESHBUF_SCALE_UNIFORMS first to make them the
/// uniforms uScale and uBias, so that one program serves every model of the same layout.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetGlsl(model: *const MeshbufModel) -> *const c_char {
    let glsl = |handle: &MeshbufModel| {
        Some(handle.glsl.get_or_init(|| c_string(&handle.model.glsl())).as_ptr())
    };
    // SAFETY: the contract of this module.
    unsafe { get(model, glsl) }
}

/// Returns the name of a variant, in which meshes have other materials, or NULL past the last.
///
/// The model owns the result. Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetVariantName(
    model: *const MeshbufModel,
    variant: i32,
) -> *const c_char {
    let name = |model: &MeshbufModel| {
        Some(model.described.variants.get(usize::try_from(variant).ok()?)?.as_ptr())
    };
    // SAFETY: the contract of this module.
    unsafe { get(model, name) }
}

/// Returns the material that a mesh has in a variant. For -1, and where the variant does not change the
/// mesh, that is its usual one. The result is -1 for no material, and for a mesh or a variant that
/// does not exist.
///
/// Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetVariantMaterial(
    model: *const MeshbufModel,
    variant: i32,
    mesh: u32,
) -> i32 {
    // SAFETY: the contract of this module.
    let model = unsafe { model.as_ref() }.map(|handle| &handle.model);
    let material = model.and_then(|model| {
        let mesh = model.meshes().get(mesh as usize)?;
        match usize::try_from(variant) {
            Ok(variant) if variant < model.variant_names().len() => mesh.material_in(variant),
            _ => mesh.material.filter(|_| variant == -1),
        }
    });
    super::values::index_or_none(material)
}

/// Returns a file that the model was read from, or NULL past the last; reload the model when one changes.
/// That is a path on disk, which for a file in a zip archive is the archive's. For files from memory or
/// from callbacks it is the path within their source. A file that was not found is not listed.
///
/// The model owns the result. Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetFileRead(
    model: *const MeshbufModel,
    index: u32,
) -> *const c_char {
    // SAFETY: the contract of this module.
    unsafe { get(model, |model| Some(model.described.files.get(index as usize)?.as_ptr())) }
}
