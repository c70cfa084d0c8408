//! Drawing.

use super::arguments::{self, array, choice, input_struct, nonzero, output, required, sized};
use super::constants::AXES;
use super::gl::MeshbufGpuModel;
use super::pose::MeshbufPose;
use super::status::{MeshbufStatus, status};
use crate::base::error::{Error, Result};
use crate::gl::{Crowd, DrawOptions};
use crate::model::Bounds;
use libc::{c_char, c_void};

/// Leave out the meshes that are opaque or cut out.
pub const MESHBUF_DRAW_SKIP_OPAQUE: u32 = 1 << 0;
/// Leave out the meshes that are blended.
pub const MESHBUF_DRAW_SKIP_BLENDED: u32 = 1 << 1;
/// Do not touch blending, the depth test or depth writes.
pub const MESHBUF_DRAW_KEEP_RASTER_STATE: u32 = 1 << 2;
/// Restore nothing, which saves the queries that restoring needs. No VAO is left bound.
pub const MESHBUF_DRAW_SKIP_RESTORE: u32 = 1 << 3;
/// The preview program shows colours without lighting them.
pub const MESHBUF_DRAW_UNLIT: u32 = 1 << 4;
/// The framebuffer encodes sRGB itself, so the preview program must not where it lights in linear space.
pub const MESHBUF_DRAW_SRGB_FRAMEBUFFER: u32 = 1 << 5;
/// `program` has not been linked again, or deleted, since it last drew. That saves looking
/// up its uniforms. meshbufBindAttributes() makes the next draw ask anyway.
pub const MESHBUF_DRAW_SAME_PROGRAM: u32 = 1 << 6;
/// Leave out each copy of a mesh whose box lies outside the view. With a host's program it needs
/// `viewProjection`. Instances without matrices, which only your shader places, are all drawn.
/// Since 1.1.
pub const MESHBUF_DRAW_FRUSTUM_CULL: u32 = 1 << 7;
/// Cull the back faces of each material that is not double-sided, and of no other. Since 1.1.
pub const MESHBUF_DRAW_CULL_BACK_FACES: u32 = 1 << 8;
/// Leave the host's sampler objects on the texture units of materials. Since 1.1.
pub const MESHBUF_DRAW_KEEP_SAMPLERS: u32 = 1 << 9;
/// Give `program` the maps of all slots and all values of a material, as docs/materials.md lists them,
/// and not just the basic ones. Since 1.1.
pub const MESHBUF_DRAW_WHOLE_MATERIALS: u32 = 1 << 10;
/// Draw only the `meshCount` meshes of `meshes`, and so with a count of 0 nothing. Since 1.1.
pub const MESHBUF_DRAW_LISTED_MESHES: u32 = 1 << 11;

/// Runs before each draw call for a mesh, when its material has been set. It may set uniforms of the
/// current program and bind textures to units of its own. It must change no other GL state, and must
/// not use this context's handles. It runs on the drawing thread. Since 1.1.
pub type MeshbufMeshCallback = Option<unsafe extern "C" fn(user: *mut c_void, mesh: u32)>;

/// How to draw a model.
#[repr(C)]
#[derive(Default)]
pub struct MeshbufDrawOptions {
    pub struct_size: u32,
    /// MESHBUF_DRAW_*.
    pub flags: u32,
    /// World space to clip space. Without it the preview program frames the model in the viewport,
    /// and a host's program keeps its own uViewProjection.
    pub view_projection: *const f32,
    /// Model space to world space; the identity by default.
    pub model: *const f32,
    /// A pose of this model; the bind pose by default. All instances share it.
    pub pose: *const MeshbufPose,
    /// `instanceCount` matrices, which apply after `model`: a copy is drawn for each.
    pub instances: *const f32,
    /// Without `instances`: this many copies, for a program that reads gl_InstanceID. Then 0 is
    /// the default, which is one copy; so skip the draw when a list is empty.
    pub instance_count: usize,
    /// The host's own linked program, instead of the preview program.
    pub program: u32,
    /// The first of the texture units that are used.
    pub first_texture_unit: u32,
    /// The meshes to draw, with MESHBUF_DRAW_LISTED_MESHES. One that the file hides is drawn if it
    /// is listed here, unless the pose has hidden its node. Since 1.1.
    pub meshes: *const u32,
    pub mesh_count: usize,
    /// Instead of `pose`: a pose of this model for each of `instances`. Since 1.1.
    pub poses: *const *const MeshbufPose,
    /// With this, no two meshes share a draw call. Since 1.1.
    pub before_mesh: MeshbufMeshCallback,
    pub before_mesh_user: *mut c_void,
    /// The level of detail to draw, or the model's coarsest if it has fewer. Since 1.1.
    pub lod: u32,
    /// Unless it is 0, each copy gets its coarsest level whose error takes at most so many pixels of the
    /// viewport, and none finer than `lod`. With a host's program it needs `viewProjection`. Since 1.1.
    pub lod_pixels: f32,
}

input_struct!(MeshbufDrawOptions, first ended with first_texture_unit);

/// Draws, with `mesh` in the place of the options' list if it is given.
///
/// # Safety
/// The contract of this module.
unsafe fn draw(
    gpu: *const MeshbufGpuModel,
    options: *const MeshbufDrawOptions,
    mesh: Option<u32>,
) -> Result<()> {
    // SAFETY: the caller's promise; every field is a number or a pointer.
    let (gpu, given) = unsafe { (&required(gpu, "gpu")?.gpu, sized(options)?) };
    // SAFETY: the caller's promise.
    let mut options = unsafe { read_options(&given) }?;
    // The pointer travels as a number, since Rust's options may be shared between threads.
    let user = given.before_mesh_user.expose_provenance();
    let callback = given.before_mesh.map(|function| {
        // SAFETY: the caller's own function gets the caller's own pointer, on the caller's thread.
        move |mesh: usize| unsafe {
            function(std::ptr::with_exposed_provenance_mut(user), mesh as u32)
        }
    });
    options.before_mesh = callback.as_ref().map(|callback| callback as &(dyn Fn(usize) + Sync));
    options.meshes = mesh.as_ref().map(std::slice::from_ref).or(options.meshes);
    if given.poses.is_null() {
        return gpu.draw(&options);
    }
    // SAFETY: the caller's promise.
    let poses = unsafe { array(given.poses, given.instance_count, "poses") }?;
    if let Some(member) = poses.iter().position(|pose| pose.is_null()) {
        return Err(Error::argument(format!("`poses[{member}]` is NULL")));
    }
    let matrices = arguments::present(options.instances, "instances")?;
    // SAFETY: the caller's promise, and no pose is NULL.
    gpu.draw_crowd(&options, &Crowd { matrices, pose: &|member| unsafe { &(*poses[member]).pose } })
}

/// Converts all options but `poses` and `beforeMesh`, whose Rust forms would not outlive this call.
///
/// # Safety
/// All that `given` points at is valid for `'a`.
unsafe fn read_options<'a>(given: &MeshbufDrawOptions) -> Result<DrawOptions<'a>> {
    let matrices = |floats: *const f32, count, name| {
        // SAFETY: the caller's promise.
        (!floats.is_null())
            .then(|| unsafe { array(floats.cast::<[f32; 16]>(), count, name) })
            .transpose()
    };
    let known = arguments::flags_up_to(MESHBUF_DRAW_LISTED_MESHES);
    let has = arguments::flags(given.flags, known, "MeshbufDrawOptions")?;
    // A list needs a flag, since an empty one often has no address.
    let meshes = if has(MESHBUF_DRAW_LISTED_MESHES) {
        // SAFETY: the caller's promise.
        Some(unsafe { array(given.meshes, given.mesh_count, "meshes") }?)
    } else if given.meshes.is_null() && given.mesh_count == 0 {
        None
    } else {
        return Err(Error::argument("`meshes` and `meshCount` need MESHBUF_DRAW_LISTED_MESHES"));
    };
    Ok(DrawOptions {
        view_projection: matrices(given.view_projection, 1, "viewProjection")?
            .and_then(<[_]>::first),
        model: matrices(given.model, 1, "model")?.and_then(<[_]>::first),
        // SAFETY: the caller's promise.
        pose: unsafe { given.pose.as_ref() }.map(|handle| &handle.pose),
        poses: None,
        before_mesh: None,
        lod: given.lod as usize,
        lod_pixels: (given.lod_pixels != 0.0).then_some(given.lod_pixels),
        cull_back_faces: has(MESHBUF_DRAW_CULL_BACK_FACES),
        keep_samplers: has(MESHBUF_DRAW_KEEP_SAMPLERS),
        whole_materials: has(MESHBUF_DRAW_WHOLE_MATERIALS),
        program: nonzero(given.program),
        instances: matrices(given.instances, given.instance_count, "instances")?,
        instance_count: nonzero(given.instance_count.try_into().unwrap_or(u32::MAX)),
        first_texture_unit: given.first_texture_unit,
        meshes,
        frustum_cull: has(MESHBUF_DRAW_FRUSTUM_CULL),
        skip_opaque: has(MESHBUF_DRAW_SKIP_OPAQUE),
        skip_blended: has(MESHBUF_DRAW_SKIP_BLENDED),
        keep_raster_state: has(MESHBUF_DRAW_KEEP_RASTER_STATE),
        skip_restore: has(MESHBUF_DRAW_SKIP_RESTORE),
        same_program: has(MESHBUF_DRAW_SAME_PROGRAM),
        unlit: has(MESHBUF_DRAW_UNLIT),
        srgb_framebuffer: has(MESHBUF_DRAW_SRGB_FRAMEBUFFER),
    })
}

/// Draws every mesh that is not hidden, with its material: the opaque ones, then the blended ones
/// from far to near. In a kept scene it draws each copy where its node is.
/// The preview program's pixels may change between releases.
///
/// It uses the host's framebuffer, viewport, depth function and culling. It changes and restores
/// the program, vertex arrays, textures, samplers, blending, the depth test, depth writes, and for
/// mirrored nodes the front face. In a host's program it sets the uniforms that docs/drawing.md lists,
/// and those keep their values.
///
/// Errors: INVALID_ARGUMENT, UNSUPPORTED, TOO_LARGE, NO_CONTEXT, GL. The context's thread.
/// Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufDraw(
    gpu: *const MeshbufGpuModel,
    options: *const MeshbufDrawOptions,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    status(|| unsafe { draw(gpu, options, None) })
}

/// Draws one mesh, as meshbufDraw() would with a list of that one alone.
///
/// Errors: INVALID_ARGUMENT, UNSUPPORTED, TOO_LARGE, NO_CONTEXT, GL. The context's thread.
/// Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufDrawMesh(
    gpu: *const MeshbufGpuModel,
    mesh: u32,
    options: *const MeshbufDrawOptions,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    status(|| unsafe { draw(gpu, options, Some(mesh)) })
}

/// Returns vertex shader text, to follow meshbufGetGlsl(), that poses a vertex:
///
/// - vec3 meshbufSkinPosition(vec3), vec3 meshbufSkinNormal(vec3), vec4 meshbufSkinTangent(vec4)
///
/// They apply frame data and then the skeleton, on every route, and also work for a model with
/// neither. GPU models that return the same text can share a program. The texture route, and frame
/// data on any but the CPU route, need GLSL 1.30 or ES 3.00.
///
/// The GPU model owns the result. The context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufGetSkinningGlsl(gpu: *const MeshbufGpuModel) -> *const c_char {
    // SAFETY: the contract of this module.
    unsafe { arguments::get(gpu, |gpu| Some(gpu.skinning_glsl.as_ptr())) }
}

/// Readies a pose, or with NULL the bind pose, for the host's own draw calls. It binds as
/// meshbufBind() does, makes `program` current and gives it the pose. Any textures for that
/// are left bound, 8 to 10 units after `firstTextureUnit`, and one of them active.
///
/// Errors: INVALID_ARGUMENT, NO_CONTEXT. The context's thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufBindPose(
    gpu: *const MeshbufGpuModel,
    pose: *const MeshbufPose,
    program: u32,
    first_texture_unit: u32,
) -> MeshbufStatus {
    // SAFETY: the contract of this module.
    status(|| unsafe {
        required(gpu, "gpu")?.gpu.bind_pose(
            pose.as_ref().map(|handle| &handle.pose),
            program,
            first_texture_unit,
        )
    })
}

/// Writes to `out` a view-projection matrix that fills a picture with a box (3 floats a corner).
///
/// The camera starts in front (on +Z when Y is up, on -Y when Z is up), goes `yaw` radians around
/// to its right and rises by `pitch`. `aspect` is the picture's width over its height.
///
/// Errors: INVALID_ARGUMENT. Any thread. Since 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meshbufFrameBounds(
    bounds_min: *const f32,
    bounds_max: *const f32,
    up_axis: u32,
    aspect: f32,
    yaw: f32,
    pitch: f32,
    out: *mut f32,
) -> MeshbufStatus {
    status(|| {
        // SAFETY: the contract of this module.
        let bounds = unsafe {
            Bounds {
                min: *required(bounds_min.cast(), "boundsMin")?,
                max: *required(bounds_max.cast(), "boundsMax")?,
            }
        };
        let matrix = bounds.framing(choice(up_axis, &AXES, "upAxis")?, aspect, yaw, pitch);
        if aspect <= 0.0 || !matrix.iter().all(|value| value.is_finite()) {
            return Err(Error::argument(
                "the bounds and angles must be finite, and `aspect` positive",
            ));
        }
        // SAFETY: the contract of this module.
        unsafe { output(out, 16, 16) }?.copy_from_slice(&matrix);
        Ok(())
    })
}
