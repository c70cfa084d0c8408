//! A model's data in the forms that a host's own renderer wants.

use super::arguments::{
    self, array, array_type, attribute_id, choice, converted, index, input_struct, output,
    required, required_mut,
};
use super::model::MeshbufModel;
use super::status::{MeshbufStatus, status};
use super::tracks::{MeshbufTrack, TrackDescriptions};
use crate::assemble::VertexField;
use crate::base::error::{Error, Result};
use crate::texture::Mips;
use libc::c_void;
use std::ptr;

/// Where and how one attribute is stored in your own vertex. Since 1.1.
#[repr(C)]
#[derive(Default)]
pub struct MeshbufVertexField {
    pub struct_size: u32,
    /// MESHBUF_VERT_*_ID.
    pub id: u32,
    /// MESHBUF_TYPE_*, with MESHBUF_TYPE_NORMALIZED if integers stand for 0 to 1, or -1 to 1.
    /// Integers are rounded, and clamped to their range. The default is MESHBUF_TYPE_FLOAT32.
    pub component_type: u32,
    /// From 1 to 4. Those that the model's attribute lacks are 0, 0, 0, 1.
    pub components: u32,
    /// Bytes from the start of the vertex.
    pub offset: usize,
    /// One float for each component, for a model that lacks the attribute. With NULL a colour is
    /// white, a normal is +Z, a tangent is +X, a bitangent is +Y, and all weight is on joint 0.
    pub fallback: *const f32,
}

input_struct!(MeshbufVertexField, first ended with fallback);

impl MeshbufVertexField {
    /// # Safety
    /// Its fallback is NULL, or has a float for each component.
    unsafe fn to_field(&self) -> Result<VertexField> {
        let (kind, normalized) = array_type(self.component_type, "componentType")?;
        let kind =
            kind.component_type().ok_or_else(|| Error::argument("a vertex cannot hold doubles"))?;
        let components = self.components.try_into().unwrap_or(u8::MAX);
        let mut field = VertexField::new(attribute_id(self.id)?, kind, components, self.offset);
        field.normalized = normalized;
        if !self.fallback.is_null() && components <= 4 {
            // SAFETY: the caller's promise.
            let given = unsafe { array(self.fallback, components.into(), "fallback") }?;
            field.fallback.insert([0.0; 4])[..given.len()].copy_from_slice(given);
        }
        Ok(field)
    }
}

/// Writes every vertex in a layout of your own, `stride` bytes apart, with all packing undone.
/// `capacity` counts the bytes that `out` holds.
///
/// Bytes that belong to no field are left alone. `out` is written in order and never read, so it may
/// be mapped GPU memory. A field for joints that cannot hold every joint is an error.
///
/// Errors: INVALID_ARGUMENT, UNSUPPORTED, OUT_OF_MEMORY. Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufWriteVertices(
    model: *const MeshbufModel,
    fields: *const MeshbufVertexField,
    field_count: u32,
    stride: usize,
    out: *mut c_void,
    capacity: usize,
) -> MeshbufStatus {
    // SAFETY: the contract of this module; every field is a number or a nullable pointer.
    status(|| unsafe {
        let model = &required(model, "model")?.model;
        let fields = converted(fields, field_count, "fields", |field| field.to_field())?;
        // If `out` is too short, the model says so, after any fault in the fields.
        let size = model.written_size(&fields, stride).min(capacity);
        model.write_vertices(&fields, stride, output(out.cast(), capacity, size)?)
    })
}

/// How meshbufDecodeImage() makes mip levels, since 1.1. With this value it makes none.
pub const MESHBUF_MIPS_NONE: u32 = 0;
/// Each channel is averaged by itself.
pub const MESHBUF_MIPS_DATA: u32 = 1;
/// Colours in sRGB are averaged as light, and those that cannot be seen do not bleed.
pub const MESHBUF_MIPS_COLOR: u32 = 2;
/// The mean of unit vectors is made a unit vector again.
pub const MESHBUF_MIPS_NORMALS: u32 = 3;
/// As MESHBUF_MIPS_COLOR, for an image whose alpha hides nothing: all pixels count alike.
pub const MESHBUF_MIPS_OPAQUE_COLOR: u32 = 4;

/// Writes an image as 8-bit RGBA, top row first and with no padding, whether it holds pixels or
/// blocks. `*bytes`, unless NULL, gets the size of the result; pass NULL for `out` to learn only that.
///
/// With a MESHBUF_MIPS_* other than NONE, smaller levels follow end to end, down to one pixel. Each
/// has half the width and height of the one before, rounded down, and at least 1. An image that
/// MESHBUF_TEXTURES_ENCODED has left as a file has no size, and is an error.
///
/// Errors: INVALID_ARGUMENT, MALFORMED, UNSUPPORTED, OUT_OF_MEMORY. Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufDecodeImage(
    model: *const MeshbufModel,
    image: i32,
    mips: u32,
    out: *mut c_void,
    capacity: usize,
    bytes: *mut usize,
) -> MeshbufStatus {
    let ways = [
        (MESHBUF_MIPS_NONE, None),
        (MESHBUF_MIPS_DATA, Some(Mips::Data)),
        (MESHBUF_MIPS_COLOR, Some(Mips::Color)),
        (MESHBUF_MIPS_NORMALS, Some(Mips::Normals)),
        (MESHBUF_MIPS_OPAQUE_COLOR, Some(Mips::OpaqueColor)),
    ];
    status(|| {
        // SAFETY: the contract of this module.
        let mut bytes = unsafe { bytes.as_mut() };
        if let Some(bytes) = &mut bytes {
            **bytes = 0;
        }
        // SAFETY: the contract of this module.
        let images = unsafe { required(model, "model") }?.model.images();
        let (number, mips) = (index(image, "image")?, choice(mips, &ways, "mips")?);
        let image =
            images.get(number).ok_or_else(|| Error::out_of_range("image", number, images.len()))?;
        let size = image.rgba_size(mips)?;
        if let Some(bytes) = bytes {
            *bytes = size;
            if out.is_null() {
                return Ok(());
            }
        }
        // SAFETY: the contract of this module.
        image.write_rgba(mips, unsafe { output(out.cast(), capacity, size) }?)
    })
}

/// Writes three floats for each vertex: what a morph target adds at weight 1 to the attribute `id`,
/// which is MESHBUF_VERT_POSN_ID or MESHBUF_VERT_NORM_ID. `capacity` counts the floats that `out`
/// holds.
///
/// Errors: INVALID_ARGUMENT. Any thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetMorphOffsets(
    model: *const MeshbufModel,
    target: i32,
    id: u32,
    out: *mut f32,
    capacity: usize,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    status(|| unsafe {
        let model = &required(model, "model")?.model;
        let out = output(out, capacity, 3 * model.vertex_count())?.as_chunks_mut().0;
        model.morph_offsets(arguments::index(target, "morph target")?, attribute_id(id)?, out)
    })
}

/// Stores one track of a clip in `*track`, or NULL past the last. The model owns it. What has no
/// track is at rest. The vertex frames of an MM3D clip are not among the tracks.
///
/// The first call for a clip copies its keys. Errors: INVALID_ARGUMENT, OUT_OF_MEMORY. Any thread.
/// Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetTrack(
    model: *const MeshbufModel,
    animation: i32,
    index: u32,
    track: *mut *const MeshbufTrack,
) -> MeshbufStatus {
    status(|| {
        // SAFETY: the contract of this module.
        let track = unsafe { required_mut(track, "track") }?;
        *track = ptr::null();
        // SAFETY: the contract of this module.
        let MeshbufModel { model, tracks, .. } = unsafe { required(model, "model") }?;
        let number = arguments::index(animation, "animation")?;
        let kept = tracks
            .get(number)
            .ok_or_else(|| Error::out_of_range("animation", number, tracks.len()))?;
        let described = match kept.get() {
            Some(described) => described,
            None => {
                let made = TrackDescriptions::new(number, model.tracks(number)?)?;
                kept.get_or_init(|| made)
            }
        };
        *track = described.tracks.get(index as usize).map_or(ptr::null(), ptr::from_ref);
        Ok(())
    })
}
