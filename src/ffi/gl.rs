//! GL contexts, and uploading and binding models.

use super::arguments::{
    self, array, create, free, get, input_struct, lend, nonzero, present, required, required_mut,
    sized,
};
use super::constants::WARNING_KINDS;
use super::descriptions::{LayoutDescription, MeshbufAttribute, MeshbufLayout};
use super::model::MeshbufModel;
use super::status::{MeshbufStatus, status};
use super::values::{c_string, size};
use crate::base::error::Result;
use crate::gl::{DrawRange, Gl, GlOptions, GpuModel, Skinning, UploadOptions};
use crate::model::IndexWidth;
use libc::{c_char, c_void};
use std::ffi::CString;

/// One GL context: its functions and capabilities, and the programs and textures that its models
/// share. meshbuf never reads or clears the context's error flag.
pub struct MeshbufGl(Gl);

/// A model's GL objects. Once its upload is finished, it keeps no CPU copy of static vertices or of
/// pixels.
pub struct MeshbufGpuModel {
    pub(super) gpu: GpuModel,
    info: MeshbufGpuInfo,
    layout: LayoutDescription,
    ranges: Vec<MeshbufDrawRange>,
    pub(super) skinning_glsl: CString,
    warnings: Vec<CString>,
}

/// Returns the address of a GL function, as glfwGetProcAddress() and eglGetProcAddress() do.
///
/// emscripten_webgl_get_proc_address() serves too, and so does wglGetProcAddress() on 64-bit Windows.
/// On 32-bit Windows that has another calling convention, so wrap it in a function of your own.
pub type MeshbufGetProcAddress = Option<unsafe extern "C" fn(name: *const c_char) -> *mut c_void>;

/// Settings for one context.
#[repr(C)]
#[derive(Default)]
pub struct MeshbufGlOptions {
    pub struct_size: u32,
    /// Halve larger textures until they fit this size. By default, the context's own limit.
    pub max_texture_size: u32,
}

input_struct!(MeshbufGlOptions, first ended with max_texture_size);

/// Colour maps are sRGB, and the preview program lights in linear space.
pub const MESHBUF_UPLOAD_SRGB: u32 = 1 << 0;
/// Upload no images.
pub const MESHBUF_UPLOAD_SKIP_TEXTURES: u32 = 1 << 1;
/// Make the GL objects, and leave their data to meshbufContinueUpload(). Since 1.1.
pub const MESHBUF_UPLOAD_IN_STEPS: u32 = 1 << 2;

/// Posing in the vertex shader, with the palette in an array of uniforms. For a model with frame
/// data, it needs OpenGL 3 or ES 3.
pub const MESHBUF_SKINNING_UNIFORMS: u32 = 1;
/// In the vertex shader, with the palette in a texture. It needs OpenGL 3 or ES 3.
pub const MESHBUF_SKINNING_TEXTURE: u32 = 2;
/// On the CPU, into a buffer that is refilled for each pose.
pub const MESHBUF_SKINNING_CPU: u32 = 3;

const SKINNING: [(u32, Skinning); 3] = [
    (MESHBUF_SKINNING_UNIFORMS, Skinning::Uniforms),
    (MESHBUF_SKINNING_TEXTURE, Skinning::Texture),
    (MESHBUF_SKINNING_CPU, Skinning::Cpu),
];

/// How to upload a model.
#[repr(C)]
#[derive(Default)]
pub struct MeshbufUploadOptions {
    pub struct_size: u32,
    /// MESHBUF_UPLOAD_*.
    pub flags: u32,
    /// By attribute id: its location in the host's programs. -1, or an id past the end, leaves
    /// that attribute out. By default each id is its own location.
    pub locations: *const i32,
    pub location_count: u32,
    /// MESHBUF_SKINNING_*: skin by this route or fail. By default, by the first that fits.
    pub skinning: u32,
    /// Filter textures with up to this many samples, as far as the context can. Since 1.1.
    pub anisotropy: u32,
    /// For a later version.
    pub reserved: u32,
}

input_struct!(MeshbufUploadOptions, first ended with skinning);

/// A model's GL names, and what its buffers hold after any conversion.
#[repr(C)]
pub struct MeshbufGpuInfo {
    pub struct_size: u32,
    pub vertex_buffer: u32,
    /// 0 without indices.
    pub index_buffer: u32,
    /// The VAO that meshbufBind() binds; 0 before OpenGL 3 and ES 3.
    pub vertex_array: u32,
    /// The GL type of the indices; 0 without indices.
    pub index_type: u32,
    pub vertex_count: u32,
    /// One for each mesh; more where 32-bit indices had to be split.
    pub range_count: u32,
    /// 1 if colour maps have sRGB formats. ES 2.0 has none, so there a shader must decode them.
    pub srgb_textures: u32,
    /// MESHBUF_SKINNING_*, or 0 for a model with neither a skin nor frame data.
    pub skinning: u32,
}

/// What one draw call covers.
#[repr(C)]
pub struct MeshbufDrawRange {
    pub struct_size: u32,
    /// The mesh that it is, or is part of.
    pub mesh: u32,
    /// The GL draw mode.
    pub primitive: u32,
    /// Its first index and their number; vertices, in a model without indices.
    pub first: u32,
    pub count: u32,
    /// The vertex that index 0 means, which meshbufBindRange() applies. 0 unless it was split.
    pub base_vertex: u32,
}

impl MeshbufGpuModel {
    fn new(gpu: GpuModel) -> Self {
        let describe = |range: &DrawRange| MeshbufDrawRange {
            struct_size: size::<MeshbufDrawRange>(),
            mesh: range.mesh as u32,
            primitive: range.primitive.gl_enum(),
            first: range.first as u32,
            count: range.count as u32,
            base_vertex: range.base_vertex as u32,
        };
        Self {
            info: MeshbufGpuInfo {
                struct_size: size::<MeshbufGpuInfo>(),
                vertex_buffer: gpu.vertex_buffer(),
                index_buffer: gpu.index_buffer(),
                vertex_array: gpu.vertex_array(),
                index_type: gpu.index_width().map_or(0, IndexWidth::gl_enum),
                vertex_count: gpu.vertex_count() as u32,
                range_count: gpu.ranges().len() as u32,
                srgb_textures: gpu.has_srgb_textures().into(),
                skinning: gpu.skinning().map_or(0, |route| arguments::constant(route, &SKINNING)),
            },
            layout: LayoutDescription::new(gpu.layout(), |attribute| gpu.gl_type(attribute)),
            ranges: gpu.ranges().iter().map(describe).collect(),
            warnings: gpu.warnings().iter().map(|warning| c_string(&warning.to_string())).collect(),
            skinning_glsl: c_string(&gpu.skinning_glsl()),
            gpu,
        }
    }
}

/// # Safety
/// `options` is NULL or valid, with all that it points at.
unsafe fn with_upload_options<T>(
    options: *const MeshbufUploadOptions,
    body: impl FnOnce(&UploadOptions) -> Result<T>,
) -> Result<T> {
    // SAFETY: the caller's promise; every field is a number or a pointer.
    let given = unsafe { sized(options) }?;
    // SAFETY: the caller's promise.
    let locations = unsafe { array(given.locations, given.location_count as usize, "locations") }?;
    let locations: Vec<_> =
        locations.iter().map(|&location| (location != -1).then_some(location as u32)).collect();
    let has = arguments::flags(
        given.flags,
        MESHBUF_UPLOAD_SRGB | MESHBUF_UPLOAD_SKIP_TEXTURES | MESHBUF_UPLOAD_IN_STEPS,
        "MeshbufUploadOptions",
    )?;
    arguments::reserved(given.reserved)?;
    body(&UploadOptions {
        anisotropy: given.anisotropy,
        in_steps: has(MESHBUF_UPLOAD_IN_STEPS),
        locations: &locations,
        skinning: arguments::optional_choice(given.skinning, &SKINNING, "skinning")?,
        srgb: has(MESHBUF_UPLOAD_SRGB),
        skip_textures: has(MESHBUF_UPLOAD_SKIP_TEXTURES),
    })
}

/// Takes on the context that is current on this thread: OpenGL 2.1, ES 2.0, or later. It changes
/// no GL state, and calls `loader` only now. Make one for each context.
///
/// Free `*out` with meshbufFreeGl(). Errors: INVALID_ARGUMENT, UNSUPPORTED, NO_CONTEXT, GL. The
/// context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufCreateGl(
    loader: MeshbufGetProcAddress,
    options: *const MeshbufGlOptions,
    out: *mut *mut MeshbufGl,
) -> MeshbufStatus {
    // SAFETY: the contract of this module, under which the host keeps the context current.
    unsafe {
        create(out, || {
            let loader = present(loader, "loader")?;
            let given = sized(options)?;
            let options = GlOptions { max_texture_size: nonzero(given.max_texture_size) };
            Gl::new(|name| loader(name.as_ptr()), &options).map(MeshbufGl)
        })
    }
}

/// Frees the handle, with its context current. Its GL objects go with the last of its models.
///
/// The context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufFreeGl(gl: *mut MeshbufGl) {
    // SAFETY: the contract of this module.
    unsafe { free(gl) }
}

/// Forgets a lost context. From now on neither `gl` nor its models make any GL call, so they can
/// be freed while a new context, which reuses the old names, is current.
///
/// The context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufAbandonGl(gl: *mut MeshbufGl) {
    // SAFETY: the contract of this module.
    if let Some(gl) = unsafe { gl.as_ref() } {
        gl.0.abandon();
    }
}

/// Gives a program's aPosn, aTex0, aNorm, aTans, aBtan, aColor, aJoints, aWeights, aTex1 and
/// aInstance the locations that an upload with the same `options` feeds.
///
/// Call it before linking. A linked program whose inputs are elsewhere is linked again, which
/// resets its uniforms.
///
/// Errors: INVALID_ARGUMENT, UNSUPPORTED, NO_CONTEXT. The context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufBindAttributes(
    gl: *mut MeshbufGl,
    program: u32,
    options: *const MeshbufUploadOptions,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    status(|| unsafe {
        with_upload_options(options, |options| {
            required(gl, "gl")?.0.bind_attributes(program, options.locations)
        })
    })
}

/// Uploads a model's buffers and textures, converting what the context lacks. All GL state is
/// restored.
///
/// Free `*out` with meshbufFreeGpuModel(). Errors: INVALID_ARGUMENT, UNSUPPORTED, TOO_LARGE,
/// OUT_OF_MEMORY, NO_CONTEXT. The context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufUpload(
    gl: *mut MeshbufGl,
    model: *const MeshbufModel,
    options: *const MeshbufUploadOptions,
    out: *mut *mut MeshbufGpuModel,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe { create(out, || upload(gl, model, options)) }
}

/// # Safety
/// The contract of this module.
unsafe fn upload(
    gl: *mut MeshbufGl,
    model: *const MeshbufModel,
    options: *const MeshbufUploadOptions,
) -> Result<MeshbufGpuModel> {
    // SAFETY: the caller's promise.
    unsafe {
        let (gl, model) = (&required(gl, "gl")?.0, &required(model, "model")?.model);
        with_upload_options(options, |options| gl.upload(model, options)).map(MeshbufGpuModel::new)
    }
}

/// Sends about `budget` more bytes of an upload with MESHBUF_UPLOAD_IN_STEPS, and stores in `*left`,
/// unless that is NULL, how many remain. The GPU model can be drawn and bound once that is 0.
///
/// A step passes its budget by less than one row of a texture, or by one level of a compressed
/// texture that the context takes only whole. A budget of 0 only asks. The model may be freed
/// meanwhile. All GL state is restored.
///
/// Errors: INVALID_ARGUMENT, OUT_OF_MEMORY, NO_CONTEXT. The context's thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufContinueUpload(
    gpu: *mut MeshbufGpuModel,
    budget: usize,
    left: *mut usize,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    status(|| unsafe {
        let bytes = required_mut(gpu, "gpu")?.gpu.continue_upload(budget)?;
        if let Some(left) = left.as_mut() {
            *left = bytes;
        }
        Ok(())
    })
}

/// Gives the meshes the materials of one of the model's variants, or with -1 their usual ones. It
/// makes no GL call, so you can change the variant from one draw to the next.
///
/// Errors: INVALID_ARGUMENT. The context's thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufSetGpuVariant(
    gpu: *mut MeshbufGpuModel,
    variant: i32,
) -> MeshbufStatus {
    status(|| {
        // SAFETY: the contract of this module.
        let handle = unsafe { required_mut(gpu, "gpu") }?;
        handle.gpu.set_variant(arguments::optional_index(variant, "variant")?)
    })
}

/// Returns something that the upload had to leave out, or NULL past the last.
///
/// The GPU model owns the result. The context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetGpuWarning(
    gpu: *const MeshbufGpuModel,
    index: u32,
) -> *const libc::c_char {
    // SAFETY: the contract of this module.
    unsafe { arguments::get(gpu, |gpu| Some(gpu.warnings.get(index as usize)?.as_ptr())) }
}

/// Returns the MESHBUF_WARNING_* kind of an upload's warning, or 0 past the last.
///
/// The context's thread. Since 1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetGpuWarningKind(gpu: *const MeshbufGpuModel, index: u32) -> u32 {
    let kind = |handle: &MeshbufGpuModel| {
        Some(arguments::constant(handle.gpu.warnings().get(index as usize)?.kind(), &WARNING_KINDS))
    };
    // SAFETY: the contract of this module.
    unsafe { arguments::get(gpu, kind) }
}

/// meshbufUpload(), then meshbufBind().
///
/// Free `*out` with meshbufFreeGpuModel(). Errors: INVALID_ARGUMENT, UNSUPPORTED, TOO_LARGE,
/// OUT_OF_MEMORY, NO_CONTEXT. The context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufUploadAndBind(
    gl: *mut MeshbufGl,
    model: *const MeshbufModel,
    options: *const MeshbufUploadOptions,
    out: *mut *mut MeshbufGpuModel,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    unsafe {
        create(out, || {
            let handle = upload(gl, model, options)?;
            handle.gpu.bind()?;
            Ok(handle)
        })
    }
}

/// Readies a model for the host's own draw calls, and leaves it so: both buffers are bound, and an
/// array is pointed and enabled for each attribute.
///
/// On OpenGL 3 and ES 3 that is in the model's own VAO. Before, it is outside any VAO, and the
/// arrays that an earlier bind enabled and this one does not need are disabled.
///
/// Errors: INVALID_ARGUMENT, NO_CONTEXT. The context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufBind(gpu: *const MeshbufGpuModel) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    status(|| unsafe { required(gpu, "gpu") }?.gpu.bind())
}

/// Binds for one draw range, which only differs from meshbufBind() if the model was split.
///
/// Errors: INVALID_ARGUMENT, NO_CONTEXT. The context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufBindRange(
    gpu: *const MeshbufGpuModel,
    range: u32,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    status(|| unsafe { required(gpu, "gpu") }?.gpu.bind_range(range as usize))
}

/// Deletes a model's GL objects, with its context current. A texture goes with its last user.
///
/// The context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufFreeGpuModel(gpu: *mut MeshbufGpuModel) {
    // SAFETY: the contract of this module.
    unsafe { free(gpu) }
}

/// Returns a model's GL names.
///
/// The GPU model owns the result. The context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetGpuInfo(gpu: *const MeshbufGpuModel) -> *const MeshbufGpuInfo {
    // SAFETY: the contract of this module.
    unsafe { lend(gpu, |gpu| Some(&gpu.info)) }
}

/// Returns the layout of the vertex buffer, which differs from the model's after a conversion.
///
/// The GPU model owns the result. The context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetGpuLayout(gpu: *const MeshbufGpuModel) -> *const MeshbufLayout {
    // SAFETY: the contract of this module.
    unsafe { lend(gpu, |gpu| Some(&gpu.layout.layout)) }
}

/// Returns an attribute of the vertex buffer, or NULL past the last.
///
/// The GPU model owns the result. The context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetGpuAttribute(
    gpu: *const MeshbufGpuModel,
    index: u32,
) -> *const MeshbufAttribute {
    // SAFETY: the contract of this module.
    unsafe { lend(gpu, |gpu| gpu.layout.attributes.get(index as usize)) }
}

/// Returns a draw range, or NULL past the last.
///
/// The GPU model owns the result. The context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetDrawRange(
    gpu: *const MeshbufGpuModel,
    index: u32,
) -> *const MeshbufDrawRange {
    // SAFETY: the contract of this module.
    unsafe { lend(gpu, |gpu| gpu.ranges.get(index as usize)) }
}

/// Returns the GL name of the texture in a MESHBUF_SLOT_*, or 0. Its rows are in the order that
/// the model's texture coordinates expect. Other models may share it, so leave it unchanged.
///
/// The context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetGlTexture(
    gpu: *const MeshbufGpuModel,
    material: i32,
    slot: u32,
) -> u32 {
    let name = |handle: &MeshbufGpuModel| {
        handle.gpu.texture(
            arguments::optional_index(material, "material").ok()?,
            arguments::slot(slot).ok()?,
        )
    };
    // SAFETY: the contract of this module.
    unsafe { get(gpu, name) }
}

/// Draws a slot with a 2D texture of the host's, which stays the host's to delete, or with none if
/// `texture` is 0. Material -1 stands for the meshes that have none. It makes no GL state change.
///
/// Errors: INVALID_ARGUMENT. The context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufSetGlTexture(
    gpu: *mut MeshbufGpuModel,
    material: i32,
    slot: u32,
    texture: u32,
) -> MeshbufStatus {
    status(|| {
        // SAFETY: the contract of this module.
        let gpu = &mut unsafe { required_mut(gpu, "gpu") }?.gpu;
        gpu.set_texture(
            arguments::optional_index(material, "material")?,
            arguments::slot(slot)?,
            nonzero(texture),
        )
    })
}
