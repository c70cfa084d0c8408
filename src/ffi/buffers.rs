//! A model's vertices and indices: raw, described as obj2buf describes them, or decoded.

use super::arguments::{attribute_id, get, output, required};
use super::model::MeshbufModel;
use super::status::{MeshbufStatus, status};
use crate::base::error::Error;
use crate::model::{Attribute, ComponentType, IndexWidth, Model};
use byteorder::{ByteOrder, NativeEndian};
use libc::c_void;

/// Reads an unsigned field of 1, 2 or 4 `bytes` from the obj2buf header that describes the model,
/// whatever its format. It is in native byte order and has the MESHBUF_VERT_* ids, whichever
/// revision of obj2buf wrote the file. Returns 0 for another size or out of range.
///
/// Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetBufMeta(
    model: *const MeshbufModel,
    offset: u32,
    bytes: u32,
) -> u32 {
    let read = |model: &MeshbufModel| {
        let field = model.header.get(offset as usize..)?.get(..bytes as usize)?;
        matches!(bytes, 1 | 2 | 4).then(|| NativeEndian::read_uint(field, field.len()) as u32)
    };
    // SAFETY: the contract of this module.
    unsafe { get(model, read) }
}

/// Returns the GL type of the model's indices, or 0 if it has none.
///
/// Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetIndexType(model: *const MeshbufModel) -> u32 {
    // SAFETY: the contract of this module.
    unsafe { get(model, |model| model.model.index_width().map(IndexWidth::gl_enum)) }
}

/// Returns the GL type for the type of an attribute entry, ignoring MESHBUF_TYPE_NORMALIZED.
/// An unknown type gives GL_FLOAT.
///
/// Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub extern "C" fn meshbufGetDataType(r#type: u32) -> u32 {
    let code = u8::try_from(r#type & !u32::from(Attribute::NORMALIZED_BIT)).ok();
    code.and_then(ComponentType::from_code).unwrap_or(ComponentType::F32).gl_enum()
}

/// # Safety
/// `model` is NULL or live, and `bytes` is NULL or writable.
unsafe fn lend_bytes(
    model: *const MeshbufModel,
    bytes: *mut usize,
    data: fn(&Model) -> &[u8],
) -> *const c_void {
    // SAFETY: the caller's promise.
    let (model, bytes) = unsafe { (model.as_ref(), bytes.as_mut()) };
    let data = model.map_or(&[][..], |model| data(&model.model));
    if let Some(bytes) = bytes {
        *bytes = data.len();
    }
    if data.is_empty() { std::ptr::null() } else { data.as_ptr().cast() }
}

/// Returns the interleaved vertices, aligned to 4, and stores their size in `*bytes` if that is
/// not NULL.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetVertexData(
    model: *const MeshbufModel,
    bytes: *mut usize,
) -> *const c_void {
    // SAFETY: the contract of this module.
    unsafe { lend_bytes(model, bytes, Model::vertex_bytes) }
}

/// Returns the indices of all meshes, or NULL if there are none, and stores their size in `*bytes` if
/// that is not NULL. Those of lines and points follow the triangles', which are all that the obj2buf
/// header counts.
///
/// The model owns the result. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetIndexData(
    model: *const MeshbufModel,
    bytes: *mut usize,
) -> *const c_void {
    // SAFETY: the contract of this module.
    unsafe { lend_bytes(model, bytes, Model::index_bytes) }
}

/// Writes `components` floats (1 to 4) for each vertex, with all packing undone. `capacity` counts
/// the floats that `out` holds. Missing components are 0, 0, 0, 1.
///
/// A tangent's w is the bitangent's sign. Both decode even where they are packed or implied.
/// NOT_FOUND means that the model lacks the attribute.
///
/// Errors: INVALID_ARGUMENT, NOT_FOUND. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufDecodeAttribute(
    model: *const MeshbufModel,
    id: u32,
    components: u32,
    out: *mut f32,
    capacity: usize,
) -> MeshbufStatus {
    status(|| {
        // SAFETY: the contract of this module.
        let model = &unsafe { required(model, "model") }?.model;
        let components @ 1..=4 = components as usize else {
            return Err(Error::argument(format!("`components` is {components}; expected 1 to 4")));
        };
        let values = model.decode(attribute_id(id)?)?;
        // SAFETY: the contract of this module.
        let out = unsafe { output(out, capacity, values.len() * components) }?;
        out.chunks_exact_mut(components)
            .zip(values)
            .for_each(|(to, from)| to.copy_from_slice(&from[..components]));
        Ok(())
    })
}

/// Writes the vertex of every corner of every mesh as 32 bits, even for a model without indices.
/// `capacity` counts the values that `out` holds.
///
/// Errors: INVALID_ARGUMENT. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufDecodeIndices(
    model: *const MeshbufModel,
    out: *mut u32,
    capacity: usize,
) -> MeshbufStatus {
    status(|| {
        // SAFETY: the contract of this module.
        let indices = unsafe { required(model, "model") }?.model.indices();
        // SAFETY: the contract of this module.
        let out = unsafe { output(out, capacity, indices.len()) }?;
        out.iter_mut().zip(indices).for_each(|(to, from)| *to = from);
        Ok(())
    })
}
