// What this release added to the Rust API. It must compile, unchanged, with every later version.

use meshbuf::*;
use std::fmt::Debug;
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

promise! { Model:
    from_arrays: fn(&ModelData, &LoadOptions) -> Result<Model>;
    is_left_handed: fn(&Model) -> bool;
    has_dual_quaternion_skin: fn(&Model) -> bool;
    write_vertices: fn(&Model, &[VertexField], usize, &mut [u8]) -> Result<()>;
    morph_offsets: fn(&Model, usize, AttributeId, &mut [[f32; 3]]) -> Result<()>;
    tracks: fn(&Model, usize) -> Result<Vec<Track>>;
    save_memory: fn(&Model, &str, &SaveOptions) -> Result<SavedFiles>;
}

promise! { ModelData:
    is Send, Sync, Clone, Copy, Default;
    has vertex_count: usize, arrays: &[Array], indices: Option<IndexArray>, meshes: &[Mesh],
        materials: &[Material], images: &[Arc<Image>], joints: &[Joint], animations: &[AnimationData];
}

promise! { Array:
    is Send, Sync, Clone, Copy, Debug;
    has id: AttributeId, name: &str, bytes: &[u8], kind: ArrayType, components: usize,
        normalized: bool, stride: usize;
    new: fn(AttributeId, &'static [u8], ArrayType, usize) -> Array<'static>;
    floats: fn(AttributeId, &'static [[f32; 3]]) -> Array<'static>;
}

promise! { ArrayType:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq, From<ComponentType>;
    names I8, U8, I16, U16, I32, U32, F16, F32, F64;
}

promise! { IndexArray:
    is Send, Sync, Clone, Copy, Debug, From<&'static [u32]>, From<&'static [u16]>;
    has bytes: &[u8], kind: ArrayType;
    new: fn(&'static [u8], ArrayType) -> IndexArray<'static>;
}

promise! { AnimationData:
    is Send, Sync, Clone, Debug, Default;
    has name: String, seconds: f64, fps: f32, loops: bool, tracks: Vec<Track>;
}

promise! { Track:
    is Send, Sync, Clone, Debug, PartialEq;
    has target_type: TargetType, target: usize, property: TrackProperty,
        interpolation: Interpolation, times: Vec<f32>, values: Vec<f32>;
    new: fn(usize, TrackProperty, Vec<f32>, Vec<f32>) -> Track;
}

promise! { TargetType:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq;
    names Joint, Attachment, MorphTarget;
}

promise! { TrackProperty:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq;
    names Translation, Rotation, Scale, Weight;
    components: fn(TrackProperty) -> usize;
}

promise! { Interpolation:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq;
    names Step, Linear, Nlerp, Slerp, Cubic;
}

promise! { VertexField:
    is Send, Sync, Clone, Copy, Debug;
    has id: AttributeId, kind: ComponentType, components: u8, normalized: bool, offset: usize,
        fallback: Option<[f32; 4]>;
    new: fn(AttributeId, ComponentType, u8, usize) -> VertexField;
}

promise! { Image:
    rgba_size: fn(&Image, Option<Mips>) -> Result<usize>;
    write_rgba: fn(&Image, Option<Mips>, &mut [u8]) -> Result<()>;
}

promise! { Mips:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq;
    names Data, Color, Normals, OpaqueColor;
}

promise! { SavedFiles:
    is Send, Sync, Debug;
    has main: Vec<u8>, companions: Vec<(String, Vec<u8>)>, warnings: Vec<Warning>;
}

promise! { WarningKind:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Hash;
    names MissingTexture, BrokenTexture, MissingMaterial, MovedFile, Repaired, SkippedGeometry,
        SkippedAnimation, SkippedMaterial, UnknownFeature, Approximated, Convention, UnmetOption,
        Empty, SkippedScene;
    name: fn(WarningKind) -> &'static str;
}

promise! { Warning: kind: fn(&Warning) -> WarningKind; }
promise! { LoadOptions: has meters: bool, left_handed: bool, keep_scene: bool, keep_attributes: bool, scene: Option<&str>; }
promise! { Format: names Arrays; }
promise! { Mesh: has hidden: bool, in_node_space: bool, extras: Option<Extras>; new: fn(Primitive, Range<usize>) -> Mesh; }
promise! { Material: has extras: Option<Extras>; new: fn(String) -> Material; }
promise! { Texture: new: fn(TextureSlot, String) -> Texture; }
promise! { Transform: is Default; }

promise! { Joint: new: fn(String, Option<usize>, Transform) -> Joint; }
promise! { DrawOptions: has meshes: Option<&[u32]>, frustum_cull: bool; }

promise! { Model:
    nodes: fn(&Model) -> &[Node];
    find_node: fn(&Model, &str) -> Option<usize>;
    cameras: fn(&Model) -> &[Camera];
    lights: fn(&Model) -> &[Light];
    extras: fn(&Model) -> Option<&Extras>;
    scene_names: fn(&Model) -> &[String];
    keeps_scene: fn(&Model) -> bool;
    shown_bounds: fn(&Model) -> Bounds;
    view_projection: fn(&Model, usize, Option<&Pose>, f32) -> Result<[f32; 16]>;
}

promise! { Pose:
    node_matrix: fn(&Pose, usize) -> Result<[f32; 16]>;
    node_transform: fn(&Pose, usize) -> Result<Transform>;
    set_node_transform: fn(&mut Pose, usize, Transform) -> Result<()>;
    is_node_hidden: fn(&Pose, usize) -> Result<bool>;
    set_node_hidden: fn(&mut Pose, usize, bool) -> Result<()>;
    placed_mesh: fn(&Pose, Option<usize>, usize) -> Result<([f32; 16], Bounds)>;
    shown_bounds: fn(&Pose) -> Bounds;
    loose_shown_bounds: fn(&Pose) -> Bounds;
}

promise! { Node:
    is Send, Sync, Clone, Debug, PartialEq;
    has name: String, parent: Option<usize>, descendants: usize, local: Transform, world: [f32; 16],
        hidden: bool, camera: Option<usize>, light: Option<usize>,
        joint: Option<usize>, extras: Option<Extras>;
    meshes: fn(&Node) -> &[usize];
}

promise! { Camera:
    is Send, Sync, Clone, Debug, PartialEq;
    has name: String, node: usize, projection: Projection, direction: [f32; 3], up: [f32; 3],
        aspect: Option<f32>, z_near: f32, z_far: Option<f32>, extras: Option<Extras>;
    y_fov: fn(&Camera) -> Option<f32>;
    height: fn(&Camera) -> Option<f32>;
}

promise! { Light:
    is Send, Sync, Clone, Debug, PartialEq;
    has name: String, node: usize, kind: LightType, direction: [f32; 3], color: [f32; 3],
        intensity: f32, range: Option<f32>, inner_angle: f32, outer_angle: f32, extras: Option<Extras>;
}

promise! { Projection:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq;
    names Perspective, Orthographic;
}

promise! { LightType:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq;
    names Directional, Point, Spot;
}

promise! { Extras:
    is Send, Sync, Clone, Debug, PartialEq, Eq;
    new: fn(&str) -> Result<Extras>;
    as_str: fn(&Extras) -> &str;
}

promise! { Model:
    with_joined_animations: fn(&Model, &Model, &JoinOptions) -> Result<Model>;
    with_reduced_keys: fn(&Model, Option<f32>, u32) -> Result<Model>;
    with_transcoded_images: fn(&Model, &[BlockFormat], u32) -> Result<Model>;
    travel: fn(&Model, usize, Travel, [f64; 2], Playback) -> Result<Transform>;
}

promise! { Image:
    basis: fn(&Image) -> Option<&[u8]>;
}

promise! { Pose:
    cross_fade_at: fn(&mut Pose, Option<usize>, Option<AnimationType>, f64, f64) -> Result<()>;
    matching_time: fn(&Pose, usize) -> Result<f64>;
    set_in_place: fn(&mut Pose, Option<Travel>) -> Result<()>;
    solve_limb: fn(&mut Pose, [usize; 3], [f32; 3], Option<[f32; 3]>, f32) -> Result<()>;
    aim_joint: fn(&mut Pose, usize, [f32; 3], [f32; 3], f32) -> Result<()>;
    copy_from: fn(&mut Pose, &Pose) -> Result<()>;
}

promise! { JoinOptions:
    is Send, Sync, Clone, Copy, Debug, Default;
    has clips: &[(&str, Option<&str>)], joints: &[(&str, Option<&str>)], retarget: bool;
}

promise! { Travel:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq;
    has joint: usize, axes: [bool; 3], turn: bool;
    new: fn(usize, [bool; 3], bool) -> Travel;
}

promise! { AdditiveBase:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq;
    names Start, Rest;
}

promise! { Layer: has adds_from: Option<AdditiveBase>; }
promise! { Animation: has error: f32; }
promise! { DrawOptions: has poses: Option<&[&Pose]>; }

promise! { ColorSpace:
    is Send, Sync, Clone, Copy, Debug, Default, PartialEq, Eq;
    names Srgb, Linear;
}

promise! { MinFilter:
    is Send, Sync, Clone, Copy, Debug, Default, PartialEq, Eq;
    gl_enum: fn(MinFilter) -> u32;
}

promise! { Optics:
    is Send, Sync, Clone, Debug, Default, PartialEq;
    has sheen_color: [f32; 3], sheen_roughness: f32, transmission_factor: f32, thickness: f32,
        attenuation_distance: f32, attenuation_color: [f32; 3], specular_factor: f32,
        specular_color: [f32; 3], iridescence: f32, iridescence_index: f32,
        iridescence_thickness: [f32; 2];
}

promise! { TextureSlot:
    names Clearcoat, ClearcoatRoughness, ClearcoatNormal, SheenColor, SheenRoughness, Transmission,
        Thickness, SpecularFactor, SpecularColor, Anisotropy, Iridescence, IridescenceThickness;
    color_space: fn(TextureSlot) -> ColorSpace;
}

promise! { Model:
    color_space: fn(&Model) -> ColorSpace;
    vertex_color_space: fn(&Model) -> ColorSpace;
    variant_names: fn(&Model) -> &[String];
}

promise! { GpuModel:
    continue_upload: fn(&mut GpuModel, usize) -> Result<usize>;
    set_variant: fn(&mut GpuModel, Option<usize>) -> Result<()>;
}

promise! { Material: has optics: Optics; }
promise! { Texture: has rotation: f32, min_filter: MinFilter; }
promise! { Mesh: material_in: fn(&Mesh, usize) -> Option<usize>; }
promise! { LoadOptions: has keep_texcoords: bool; }
promise! { UploadOptions: has in_steps: bool, anisotropy: u32; }
promise! { DrawOptions:
    has cull_back_faces: bool, keep_samplers: bool, whole_materials: bool,
        before_mesh: Option<&(dyn Fn(usize) + Sync)>;
}

promise! { Model:
    with_lods: fn(&Model, usize, u32) -> Result<Model>;
    extract_lod: fn(&Model, usize) -> Result<Model>;
    quantized_within: fn(&Model, Bounds, Option<u32>, u32) -> Result<Model>;
}

promise! { Lod:
    has triangles: usize, error: f32, first_gpu_index: usize, index_bytes: &[u8], mesh_starts: Vec<u32>,
        mesh_errors: Vec<f32>;
}

promise! { DrawOptions: has lod: usize, lod_pixels: Option<f32>; }
promise! { SaveOptions: has compressed: bool, quantized: bool; }
