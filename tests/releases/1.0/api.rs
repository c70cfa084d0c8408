// The Rust API of this release. It must compile, unchanged, with every later version.

use meshbuf::*;
use std::borrow::Cow;
use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

type Matrix = [f32; 16];

promise! { Layer:
    is Send, Sync, Clone, Copy, Debug;
    has animation: Option<usize>, mask: Option<AnimationType>, seconds: f64, playback: Playback,
        weight: f32, joint_weights: Option<&[f32]>, covers: bool;
    new: fn(Option<usize>, f64, f32) -> Layer<'static>;
}

promise! { Playback:
    is Send, Sync, Clone, Copy, Debug, Default, PartialEq, Eq;
    names AsFile, Loop, Clamp;
}

promise! { Pose:
    is Send, Sync, Clone;
    blend: fn(&mut Pose, &[Layer]) -> Result<()>;
    new: fn(&Model) -> Result<Pose>;
    set_animation: fn(&mut Pose, Option<usize>, Option<AnimationType>) -> Result<()>;
    cross_fade: fn(&mut Pose, Option<usize>, Option<AnimationType>, f64) -> Result<()>;
    set_playback: fn(&mut Pose, Playback);
    set_time: fn(&mut Pose, f64) -> Result<()>;
    time: fn(&Pose) -> f64;
    animation: fn(&Pose) -> Option<usize>;
    attachment_matrices: fn(&Pose) -> &[Matrix];
    set_local_transforms: fn(&mut Pose, usize, std::vec::IntoIter<Transform>) -> Result<()>;
    morph_weights: fn(&Pose) -> &[f32];
    set_morph_weights: fn(&mut Pose, usize, &[f32]) -> Result<()>;
    joint_matrices: fn(&Pose) -> &[Matrix];
    set_joint_matrices: fn(&mut Pose, usize, &[Matrix]) -> Result<()>;
    palette: fn(&Pose) -> &[Matrix];
    set_palette: fn(&mut Pose, usize, &[Matrix]) -> Result<()>;
    vertex_count: fn(&Pose) -> usize;
    skin: fn(&Pose, &SkinTargets) -> Result<()>;
    bounds: fn(&Pose) -> Bounds;
    loose_bounds: fn(&Pose) -> Bounds;
}

promise! { SkinTargets:
    is Clone, Copy, Debug, Default;
    has positions: Option<Strided>, normals: Option<Strided>, tangents: Option<Strided>;
}

promise! { Strided:
    is Clone, Copy, Debug;
    new: fn(&'static [Cell<f32>], usize) -> Strided<'static>;
}

promise! { Error:
    is Send, Sync, Clone, Debug, PartialEq, Eq, std::error::Error, Display;
    kind: fn(&Error) -> ErrorKind;
    file: fn(&Error) -> &str;
    place: fn(&Error) -> Place;
    cause: fn(&Error) -> &str;
}

promise! { ErrorKind:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq;
    names InvalidArgument, NotFound, Io, UnknownFormat, Malformed, Unsupported, TooLarge,
        OutOfMemory, Cancelled, NoContext, Gl, Internal;
}

promise! { Place:
    is Send, Sync, Clone, Copy, Debug, Default, PartialEq, Eq;
    names Whole, Line, Byte;
}

promise! { Warning:
    is Send, Sync, Clone, Debug, PartialEq, Eq, std::error::Error, Display;
    file: fn(&Warning) -> &str;
    place: fn(&Warning) -> Place;
    cause: fn(&Warning) -> &str;
}

promise! { LoadOptions:
    is Clone, Copy, Default;
    has source: Option<&Source>, root: Option<&Path>, name: Option<&str>, allow_outside_root: bool,
        textures: TextureMode, generate_normals: bool, generate_tangents: bool, recenter: bool,
        up_axis: Option<Axis>, file_up_axis: Option<Axis>, scale: Option<f32>,
        uv_origin: Option<UvOrigin>, index_width: Option<IndexWidth>, threads: u32,
        shortcode: Option<u32>, vertex_count: Option<u32>, index_count: Option<u32>,
        progress: Option<&dyn Fn(f32) -> bool>, limits: Limits;
}

promise! { SaveOptions:
    is Clone, Copy, Default;
    has textures_outside: bool, compress: Option<&dyn Fn(&[u8]) -> io::Result<Vec<u8>>>;
}

promise! { TextureMode:
    is Send, Sync, Clone, Copy, Debug, Default, PartialEq, Eq;
    names Decode, Encoded, Skip;
}

promise! { DrawOptions:
    is Send, Sync, Clone, Copy, Default;
    has view_projection: Option<&Matrix>, model: Option<&Matrix>, pose: Option<&Pose>,
        program: Option<u32>, instances: Option<&[Matrix]>, instance_count: Option<u32>,
        first_texture_unit: u32, skip_opaque: bool, skip_blended: bool, keep_raster_state: bool,
        skip_restore: bool, same_program: bool, unlit: bool, srgb_framebuffer: bool;
}

promise! { DrawRange:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq;
    has mesh: usize, primitive: Primitive, first: usize, count: usize, base_vertex: usize;
}

promise! { Gl:
    is Sized;
    new: unsafe fn(fn(&CStr) -> *const c_void, &GlOptions) -> Result<Gl>;
    abandon: fn(&Gl);
    bind_attributes: fn(&Gl, u32, &[Option<u32>]) -> Result<()>;
    upload: fn(&Gl, &Model, &UploadOptions) -> Result<GpuModel>;
}

promise! { GlOptions:
    is Send, Sync, Clone, Copy, Debug, Default;
    has max_texture_size: Option<u32>;
}

promise! { GpuModel:
    is Sized;
    draw: fn(&GpuModel, &DrawOptions) -> Result<()>;
    draw_mesh: fn(&GpuModel, usize, &DrawOptions) -> Result<()>;
    bind: fn(&GpuModel) -> Result<()>;
    bind_pose: fn(&GpuModel, Option<&Pose>, u32, u32) -> Result<()>;
    skinning_glsl: fn(&GpuModel) -> String;
    skinning: fn(&GpuModel) -> Option<Skinning>;
    bind_range: fn(&GpuModel, usize) -> Result<()>;
    warnings: fn(&GpuModel) -> &[Warning];
    layout: fn(&GpuModel) -> &Layout;
    vertex_count: fn(&GpuModel) -> usize;
    index_width: fn(&GpuModel) -> Option<IndexWidth>;
    ranges: fn(&GpuModel) -> &[DrawRange];
    vertex_buffer: fn(&GpuModel) -> u32;
    index_buffer: fn(&GpuModel) -> u32;
    vertex_array: fn(&GpuModel) -> u32;
    has_srgb_textures: fn(&GpuModel) -> bool;
    texture: fn(&GpuModel, Option<usize>, TextureSlot) -> Option<u32>;
    set_texture: fn(&mut GpuModel, Option<usize>, TextureSlot, Option<u32>) -> Result<()>;
}

promise! { Skinning:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq;
    names Uniforms, Texture, Cpu;
}

promise! { UploadOptions:
    is Send, Sync, Clone, Copy, Debug, Default;
    has locations: &[Option<u32>], srgb: bool, skip_textures: bool, skinning: Option<Skinning>;
}

promise! { Limits:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Default;
    has memory: u64, unpacked_bytes: u64, pixels: u64, joints: u32, frames: u32, node_depth: u32,
        files: u32;
}

promise! { AlphaMode:
    is Send, Sync, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord;
    names Opaque, Mask, Blend, Add;
}

promise! { Animation:
    is Send, Sync, Clone, Debug;
    has name: String, kind: AnimationType, frames: usize, fps: f32, loops: bool;
    seconds: fn(&Animation) -> f64;
}

promise! { AnimationType:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord;
    names Skeletal, Frame, Both;
}

promise! { Attachment:
    is Send, Sync, Clone, Debug, PartialEq;
    has name: String, rest: Transform;
    joint: fn(&Attachment) -> Option<usize>;
}

promise! { Attribute:
    is Send, Sync, Clone, Debug, PartialEq;
    has id: AttributeId, name: Cow<'static, str>, components: u8, kind: ComponentType,
        normalized: bool, offset: u8, generated: bool, error: f32;
    bytes: fn(&Attribute) -> usize;
}

promise! { AttributeId:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash;
    names POSITION, TEXCOORD, NORMAL, TANGENT, BITANGENT, COLOR, JOINTS, WEIGHTS, TEXCOORD1,
        FIRST_CUSTOM;
    name: fn(AttributeId) -> Option<&'static str>;
}

promise! { Axis:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq;
    names X, Y, Z;
}

promise! { BlockFormat:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Hash;
    names Bc1, Bc1Rgb, Bc2, Bc3, Bc4, Bc5, Bc6h, Bc6hSigned, Bc7, Etc1, Etc2Rgb, Etc2RgbA1,
        Etc2Rgba, EacR, EacRg, Pvrtc2, Pvrtc4, Astc;
    gl_enum: fn(BlockFormat) -> u32;
}

promise! { Bounds:
    is Send, Sync, Clone, Copy, Debug, Default, PartialEq;
    has min: [f32; 3], max: [f32; 3];
    framing: fn(&Bounds, Axis, f32, f32, f32) -> Matrix;
    union: fn(Vec<Bounds>) -> Bounds;
}

promise! { Channel:
    is Send, Sync, Clone, Copy, Debug, Default, PartialEq, Eq, Hash;
    names Unspecified, Red, Green, Blue, Alpha, Luminance;
}

promise! { ComponentType:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Hash;
    names I8, U8, I16, U16, I32, U32, F16, F32;
    gl_enum: fn(ComponentType) -> u32;
    bytes: fn(ComponentType) -> usize;
}

promise! { Format:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq;
    names Obj2buf, Obj, Iqm, Mm3d, Mbuf, Gltf, Fbx;
    name: fn(Format) -> &'static str;
}

promise! { Image:
    is Send, Sync, Clone, Debug;
    save_png: fn(&Image, PathBuf) -> Result<()>;
    from_pixels: fn(u32, u32, u8, Vec<u8>) -> Result<Image>;
    file: fn(&Image) -> &str;
    width: fn(&Image) -> u32;
    height: fn(&Image) -> u32;
    channels: fn(&Image) -> u8;
    pixels: fn(&Image) -> Option<&[u8]>;
    encoded: fn(&Image) -> Option<&[u8]>;
    block_format: fn(&Image) -> Option<BlockFormat>;
    is_bottom_row_first: fn(&Image) -> bool;
    to_pixels: fn(&Image) -> Result<Cow<Image>>;
    decode: fn(&[u8], &str) -> Result<Image>;
}

promise! { IndexWidth:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord;
    names U8, U16, U32;
    gl_enum: fn(IndexWidth) -> u32;
    bytes: fn(IndexWidth) -> usize;
}

promise! { Joint:
    is Send, Sync, Clone, Debug, PartialEq;
    has name: String, parent: Option<usize>, rest: Transform, inverse_bind: Matrix;
}

promise! { Layout:
    is Send, Sync, Clone, Debug, PartialEq;
    has attributes: Vec<Attribute>, stride: usize, scale: [f32; 3], bias: [f32; 3],
        octahedral: bool, legacy_signed: bool, tangent_pack: Pack, sign_pack: Pack,
        sign_unknown: bool;
    attribute: fn(&Layout, AttributeId) -> Option<&Attribute>;
    provides: fn(&Layout, AttributeId) -> bool;
}

promise! { Material:
    is Send, Sync, Clone, Debug, PartialEq;
    has name: String, diffuse: [f32; 3], specular: [f32; 3], ambient: [f32; 3], emissive: [f32; 3],
        transmission: [f32; 3], opacity: f32, alpha_mode: AlphaMode, alpha_cutoff: f32,
        double_sided: bool, unlit: bool, shininess: f32, refractive_index: f32,
        illumination: Option<u8>, sharpness: f32, roughness: Option<f32>, metallic: Option<f32>,
        sheen: f32, clearcoat: f32, clearcoat_roughness: f32, anisotropy: f32,
        anisotropy_rotation: f32, textures: Vec<Texture>;
    texture: fn(&Material, TextureSlot) -> Option<&Texture>;
}

promise! { Mesh:
    is Send, Sync, Clone, Debug, PartialEq;
    has name: String, object: String, primitive: Primitive, first: usize, count: usize,
        material: Option<usize>, bounds: Bounds;
    elements: fn(&Mesh) -> usize;
    range: fn(&Mesh) -> Range<usize>;
}

promise! { Model:
    is Send, Sync, Clone, Debug;
    with_animations: fn(&Model, &Model) -> Result<Model>;
    root_motion: fn(&Model, usize, usize, [f64; 2], Playback) -> Result<Transform>;
    posed: fn(&Model, &Pose) -> Result<Model>;
    save: fn(&Model, PathBuf, &SaveOptions) -> Result<Vec<Warning>>;
    load: fn(PathBuf, &LoadOptions) -> Result<Model>;
    from_bytes: fn(&[u8], &LoadOptions) -> Result<Model>;
    from_borrowed: fn(Vec<u8>, &LoadOptions) -> Result<Model>;
    glsl: fn(&Model) -> String;
    check: fn(&Model) -> Result<()>;
    header: fn(&Model) -> Vec<u8>;
    branch_weights: fn(&Model, usize, &mut [f32]) -> Result<()>;
    with_texture: fn(&Model, Option<usize>, TextureSlot, Image) -> Result<Model>;
    format: fn(&Model) -> Format;
    layout: fn(&Model) -> &Layout;
    vertex_bytes: fn(&Model) -> &[u8];
    vertex_count: fn(&Model) -> usize;
    index_bytes: fn(&Model) -> &[u8];
    index_width: fn(&Model) -> Option<IndexWidth>;
    meshes: fn(&Model) -> &[Mesh];
    count: fn(&Model, Primitive) -> usize;
    bounds: fn(&Model) -> Bounds;
    materials: fn(&Model) -> &[Material];
    images: fn(&Model) -> &[Arc<Image>];
    joints: fn(&Model) -> &[Joint];
    attachments: fn(&Model) -> &[Attachment];
    find_attachment: fn(&Model, &str) -> Option<usize>;
    morph_targets: fn(&Model) -> &[MorphTarget];
    find_morph_target: fn(&Model, &str) -> Option<usize>;
    metadata: fn(&Model) -> &[(String, String)];
    animations: fn(&Model) -> &[Animation];
    find_joint: fn(&Model, &str) -> Option<usize>;
    find_animation: fn(&Model, &str) -> Option<usize>;
    up_axis: fn(&Model) -> Axis;
    meters_per_unit: fn(&Model) -> Option<f64>;
    uv_origin: fn(&Model) -> UvOrigin;
    offset: fn(&Model) -> [f64; 3];
    source_files: fn(&Model) -> &[PathBuf];
    warnings: fn(&Model) -> &[Warning];
    optimized: fn(&Model, u32) -> Result<Model>;
    cache_miss_ratio: fn(&Model) -> f32;
    quantized: fn(&Model, Option<u32>, u32) -> Result<Model>;
}

promise! { MorphTarget:
    is Send, Sync, Clone, Debug, PartialEq;
    has name: String, object: String, weight: f32;
}

promise! { Pack:
    is Send, Sync, Clone, Copy, Debug, Default, PartialEq, Eq;
    names None, PositionW, TexcoordZ, NormalZ, NormalW, TangentZ, TangentW;
}

promise! { Primitive:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash;
    names Triangles, Lines, Points;
    gl_enum: fn(Primitive) -> u32;
    corners: fn(Primitive) -> usize;
}

promise! { Texture:
    is Send, Sync, Clone, Debug, PartialEq;
    has slot: TextureSlot, path: String, image: Option<usize>, scale: [f32; 2], offset: [f32; 2],
        wrap: [Wrap; 2], texcoord: u8, nearest: bool, strength: f32, base: f32, gain: f32,
        channel: Channel;
}

promise! { TextureSlot:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord;
    names Diffuse, Specular, Normal, Bump, Opacity, Emissive, Ambient, Roughness, Metallic,
        Shininess, Sheen, Displacement, Decal, Reflection, Occlusion;
    name: fn(TextureSlot) -> &'static str;
}

promise! { Transform:
    is Send, Sync, Clone, Copy, Debug, PartialEq;
    has translation: [f32; 3], rotation: [f32; 4], scale: [f32; 3];
}

promise! { UvOrigin:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Hash;
    names TopLeft, BottomLeft;
}

promise! { Wrap:
    is Send, Sync, Clone, Copy, Debug, Default, PartialEq, Eq, Hash;
    names Repeat, Clamp, Mirror;
    gl_enum: fn(Wrap) -> u32;
}

promise! { Source:
    is Send, Sync, Clone, Debug;
    models: fn(&Source) -> Vec<String>;
    open: fn(PathBuf) -> Result<Source>;
    from_archive: fn(Vec<u8>) -> Result<Source>;
    from_files: fn(Vec<(String, Vec<u8>)>) -> Source;
    from_file_system: fn(Files) -> Source;
}

struct Files;

impl FileSystem for Files {
    fn read(&self, _: &str) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn list(&self) -> Option<Vec<String>> {
        None
    }
}

// What has no name for its type, and what a program may build or match in full.
const _: fn(&Model, &Pose, &Image, &mut [[f32; 3]]) -> Result<()> = |model, pose, image, room| {
    fn sized<T>(_: impl ExactSizeIterator<Item = T>) {}
    sized::<u32>(model.indices());
    sized::<[f32; 4]>(model.decode(AttributeId(0))?);
    sized::<Transform>(pose.local_transforms());
    let _: Option<([u32; 2], &[u8])> = image.levels().next();
    let _: Option<TextureSlot> = TextureSlot::all().next();
    let _ = Strided::from(room);
    let _ = Bounds { min: [0.0; 3], max: [0.0; 3] };
    let _ = Transform { translation: [0.0; 3], rotation: [0.0; 4], scale: [0.0; 3] };
    let (UvOrigin::TopLeft | UvOrigin::BottomLeft) = model.uv_origin();
    Ok(())
};
