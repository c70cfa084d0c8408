//! The records of version 1 of each chunk.
//!
//! They are the file format, so they never change and use no type of the model. A chunk that needs
//! more gets new records and a new version. `records.rs` converts to and from the model.

use super::wire::{Cursor, Wire, codes, records};
use crate::base::error::Result;

codes! {
    Axis { X = 0, Y = 1, Z = 2 }
    UvOrigin { TopLeft = 0, BottomLeft = 1 }
    Primitive { Triangles = 0, Lines = 1, Points = 2 }
    AlphaMode { Opaque = 0, Mask = 1, Blend = 2, Add = 3 }
    Wrap { Repeat = 0, Clamp = 1, Mirror = 2 }
    Channel { Unspecified = 0, Red = 1, Green = 2, Blue = 3, Alpha = 4, Luminance = 5 }
    Coverage { Full = 0, CutOut = 1, Partial = 2 }
    AnimationType { Skeletal = 0, Frame = 1, Both = 2 }
    Property { Translation = 0, Rotation = 1, Scale = 2 }
    Interpolation { Step = 0, Linear = 1, Nlerp = 2, Slerp = 3, Cubic = 4 }
}

/// The number that the C API has for a slot.
#[derive(Clone, Copy)]
pub(super) struct TextureSlot(pub(super) u8);

impl TextureSlot {
    /// The last slot that the MATL chunk can hold, which is that of the occlusion map.
    pub(super) const LAST: u8 = 14;
}

impl Wire for TextureSlot {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
    }

    fn take(from: &mut Cursor) -> Result<Self> {
        from.get().map(Self)
    }
}

records! {
    ModelChunk {
        up_axis: Axis,
        uv_origin: UvOrigin,
        offset: [f64; 3],
        meters_per_unit: Option<f64>,
        octahedral: bool,
        legacy_signed: bool,
        sign_unknown: bool,
        attributes: Vec<AttributeNotes>,
        index_size: u8,
        meshes: Vec<Mesh>,
        metadata: Vec<(String, String)>,
    }

    /// What the header's entry does not say about an attribute.
    AttributeNotes { name: String, generated: bool, error: f32 }

    Mesh {
        name: String,
        object: String,
        primitive: Primitive,
        first: u32,
        count: u32,
        material: Option<u32>,
        bounds: Bounds,
        smoothing: Option<Smoothing>,
    }

    Bounds { min: [f32; 3], max: [f32; 3] }

    #[derive(Clone, Copy)]
    Smoothing { degrees: u8, amount: u8 }

    /// The MATL chunk is a list of these.
    Material {
        name: String,
        diffuse: [f32; 3],
        specular: [f32; 3],
        ambient: [f32; 3],
        emissive: [f32; 3],
        transmission: [f32; 3],
        opacity: f32,
        stated_alpha_mode: Option<AlphaMode>,
        alpha_cutoff: f32,
        double_sided: bool,
        unlit: bool,
        shininess: f32,
        refractive_index: f32,
        illumination: Option<u8>,
        sharpness: f32,
        roughness: Option<f32>,
        metallic: Option<f32>,
        sheen: f32,
        clearcoat: f32,
        clearcoat_roughness: f32,
        anisotropy: f32,
        anisotropy_rotation: f32,
        textures: Vec<Texture>,
    }

    Texture {
        slot: TextureSlot,
        path: String,
        image: Option<u32>,
        scale: [f32; 2],
        offset: [f32; 2],
        wrap: [Wrap; 2],
        texcoord: u8,
        nearest: bool,
        strength: f32,
        base: f32,
        gain: f32,
        channel: Channel,
    }

    /// The image's bytes follow it, aligned.
    ImageChunk {
        file: String,
        size: [u32; 2],
        form: Form,
        traits: Traits,
        content_hash: u64,
        byte_count: u64,
    }

    Traits { coverages: [Coverage; 4], is_normal_map: bool }

    SkeletonChunk {
        joints: Vec<Joint>,
        attachments: Vec<Attachment>,
        long_influences: Vec<(u32, Vec<Influence>)>,
        space: [f32; 12],
        skins_normals_directly: bool,
    }

    Joint {
        name: String,
        parent: Option<u32>,
        rest: Transform,
        inverse_bind: [f32; 16],
        is_stretched: bool,
    }

    Transform { translation: [f32; 3], rotation: [f32; 4], scale: [f32; 3] }

    Attachment { name: String, rest: Transform, influences: Vec<Influence>, keeps_size: bool }

    Influence { joint: u16, weight: f32 }

    MorphChunk {
        targets: Vec<MorphTarget>,
        weight_count: u32,
        // For each patch, the weight of each of its shapes.
        patches: Vec<Vec<u32>>,
        runs: Vec<Run>,
        offsets: Vec<Offset>,
    }

    MorphTarget { name: String, object: String, weight: f32 }

    Run { first_vertex: u32, vertex_count: u32, patch: u32 }

    Offset { position: [f32; 3], normal: [f32; 3] }

    /// The ANIM chunk is a list of these tables, and then a list of clips.
    Keys { tracks: Vec<Track>, row_length: u32, rows: Vec<Transform> }

    /// Without `rows`, its curves follow it.
    Clip {
        name: String,
        kind: AnimationType,
        frames: u32,
        fps: f32,
        loops: bool,
        rows: Option<Rows>,
    }

    Rows { table: u32, first_frame: u32 }

    Curves {
        rate: f32,
        length: f32,
        timetable: Vec<f32>,
        joints: Vec<Driver>,
        attachments: Vec<Driver>,
        weights: Vec<(u32, Curve)>,
        sequences: Vec<Sequence>,
    }

    Driver { target: u32, property: Property, curve: Curve }

    Curve { interpolation: Interpolation, times: Vec<f32>, values: Vec<[f32; 4]> }

    Sequence { times: Vec<f32>, weights: Vec<Option<u32>> }
}

pub(super) enum Track {
    Still(Transform),
    Moving { column: u32 },
}

impl Wire for Track {
    fn put(&self, out: &mut Vec<u8>) {
        matches!(self, Self::Moving { .. }).put(out);
        match self {
            Self::Still(transform) => transform.put(out),
            Self::Moving { column } => column.put(out),
        }
    }

    fn take(from: &mut Cursor) -> Result<Self> {
        let is_moving = from.get()?;
        Ok(if is_moving { Self::Moving { column: from.get()? } } else { Self::Still(from.get()?) })
    }
}

pub(super) enum Form {
    File,
    Pixels { channels: u8 },
    Blocks { gl_format: u32, bottom_row_first: bool },
}

impl Wire for Form {
    fn put(&self, out: &mut Vec<u8>) {
        match *self {
            Self::File => 0u8.put(out),
            Self::Pixels { channels } => (1u8, channels).put(out),
            Self::Blocks { gl_format, bottom_row_first } => {
                2u8.put(out);
                (gl_format, bottom_row_first).put(out);
            }
        }
    }

    fn take(from: &mut Cursor) -> Result<Self> {
        match from.get::<u8>()? {
            0 => Ok(Self::File),
            1 => Ok(Self::Pixels { channels: from.get()? }),
            2 => Ok(Self::Blocks { gl_format: from.get()?, bottom_row_first: from.get()? }),
            other => Err(from.fault(format!("an image has the unknown form {other}"))),
        }
    }
}

codes! {
    Visibility { Inherited = 0, HidesBranch = 1, HidesItself = 2 }
    Projection { Perspective = 0, Orthographic = 1 }
    LightType { Directional = 0, Point = 1, Spot = 2 }
}

// The SCEN chunk, which came with meshbuf 1.1.
records! {
    /// Meshes and materials name their extras by a place in `texts`, since copies share them.
    SceneChunk {
        is_kept: bool,
        name: Option<String>,
        extras: Option<String>,
        nodes: Vec<Node>,
        cameras: Vec<Camera>,
        lights: Vec<Light>,
        texts: Vec<String>,
        meshes: Vec<MeshNotes>,
        material_extras: Vec<Option<u32>>,
    }

    Node {
        name: String,
        parent: Option<u32>,
        local: Transform,
        sheared: Option<[f32; 12]>,
        visibility: Visibility,
        meshes: Vec<u32>,
        joint: Option<u32>,
        attachment: Option<u32>,
        extras: Option<String>,
    }

    Camera {
        name: String,
        node: u32,
        projection: Projection,
        direction: [f32; 3],
        up: [f32; 3],
        extent: f32,
        aspect: Option<f32>,
        z_near: f32,
        z_far: Option<f32>,
        extras: Option<String>,
    }

    Light {
        name: String,
        node: u32,
        kind: LightType,
        direction: [f32; 3],
        color: [f32; 3],
        intensity: f32,
        range: Option<f32>,
        inner_angle: f32,
        outer_angle: f32,
        extras: Option<String>,
    }

    MeshNotes { hidden: bool, in_node_space: bool, extras: Option<u32> }
}

records! {
    /// What MATL and MODL do not say about a model's look. `materials` has an entry for each
    /// material and `variant_materials` one for each mesh, or they are empty.
    LookChunk {
        are_material_colors_linear: bool,
        are_vertex_colors_linear: bool,
        is_strict: bool,
        materials: Vec<MaterialNotes>,
        variants: Vec<String>,
        variant_materials: Vec<Vec<VariantMaterial>>,
    }

    /// `textures` is for those in MATL. The `further` ones have slots that MATL lacks.
    MaterialNotes {
        optics: Optics,
        textures: Vec<TextureNotes>,
        further: Vec<FurtherTexture>,
    }

    /// The filter is a GL enum.
    TextureNotes { rotation: f32, min_filter: u32 }

    /// The slot in `texture` is not used.
    FurtherTexture { slot: u8, texture: Texture, notes: TextureNotes }

    VariantMaterial { variant: u32, material: u32 }

    Optics {
        sheen_color: [f32; 3],
        sheen_roughness: f32,
        transmission_factor: f32,
        thickness: f32,
        attenuation_distance: f32,
        attenuation_color: [f32; 3],
        specular_factor: f32,
        specular_color: [f32; 3],
        iridescence: f32,
        iridescence_index: f32,
        iridescence_thickness: [f32; 2],
    }
}
