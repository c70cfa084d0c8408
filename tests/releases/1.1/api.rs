// What this release added to the Rust API. It must compile, unchanged, with every later version.

use meshbuf::*;
use std::fmt::Debug;
use std::hash::Hash;
use std::ops::Range;

promise! { Model:
    create: fn(&ModelData, &LoadOptions) -> Result<Model>;
    is_left_handed: fn(&Model) -> bool;
    write_vertices: fn(&Model, &[VertexField], usize, &mut [u8]) -> Result<()>;
    morph_offsets: fn(&Model, usize, AttributeId, &mut [[f32; 3]]) -> Result<()>;
    tracks: fn(&Model, usize) -> Result<Vec<Track>>;
    save_to_memory: fn(&Model, &str, &SaveOptions) -> Result<SavedFiles>;
}

promise! { ModelData:
    is Send, Sync, Clone, Copy, Default;
    has vertex_count: usize, arrays: &[Array], indices: Option<IndexArray>, meshes: &[Mesh],
        materials: &[Material], images: &[Image], joints: &[Joint], animations: &[ClipData];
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
    is Send, Sync, Clone, Copy, Debug, From<&'static [u32]>;
    has bytes: &[u8], kind: ArrayType;
}

promise! { ClipData:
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
    names Data, Color, Normals;
}

promise! { SavedFiles:
    is Send, Sync, Debug;
    has main: Vec<u8>, companions: Vec<(String, Vec<u8>)>, warnings: Vec<Warning>;
}

promise! { WarningKind:
    is Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Hash;
    names MissingTexture, BrokenTexture, MissingMaterial, MovedFile, Repaired, SkippedGeometry,
        SkippedAnimation, SkippedMaterial, UnknownFeature, Approximated, Convention, UnmetOption,
        Empty;
    name: fn(WarningKind) -> &'static str;
}

promise! { Warning: kind: fn(&Warning) -> WarningKind; }
promise! { LoadOptions: has meters: bool, left_handed: bool; }
promise! { Format: names Arrays; }
promise! { Mesh: new: fn(Primitive, Range<usize>) -> Mesh; }
promise! { Material: new: fn(String) -> Material; }
promise! { Texture: new: fn(TextureSlot, String) -> Texture; }
promise! { Joint: new: fn(String, Option<usize>, Transform) -> Joint; }
