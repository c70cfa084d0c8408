//! The records of version 1. The order of fields and cases here is the file format.

use super::wire::{Cursor, Wire, listed, record, stored_as};
use crate::error::Result;
use crate::model::*;
use glam::Quat;

listed!(Axis: X Y Z);
listed!(UvOrigin: TopLeft BottomLeft);
listed!(Primitive: Triangles Lines Points);
listed!(AlphaMode: Opaque Mask Blend Add);
listed!(Wrap: Repeat Clamp Mirror);
listed!(Channel: Unspecified Red Green Blue Alpha Luminance);
listed!(Coverage: Full CutOut Partial);
listed!(AnimationType: Skeletal Frame Both);
listed!(Property: Translation Rotation Scale);
listed!(Interpolation: Step Linear Nlerp Slerp Cubic);
stored_as!(TextureSlot: u8, |it| *it as u8, |at| TextureSlot::all().nth(at.into()));
stored_as!(BlockFormat: u32, |it| it.gl_enum(), BlockFormat::from_gl_enum);

record!(Bounds: min max);
record!(Smoothing: degrees amount);
record!(Mesh: name object primitive first count material bounds smoothing);
record!(Texture: slot path image scale offset wrap texcoord nearest strength base gain channel);
record!(Material: name diffuse specular ambient emissive transmission opacity stated_alpha_mode alpha_cutoff double_sided unlit
    shininess refractive_index illumination sharpness roughness metallic sheen clearcoat clearcoat_roughness anisotropy
    anisotropy_rotation textures; Material::named(String::new()));
record!(Traits: coverages is_normal_map);

record!(Transform: translation rotation scale);
// Normalising again would change the last bits.
stored_as!(Trs: Transform, |it| (*it).into(), |Transform { translation, rotation, scale }| {
    let rotation = Some(Quat::from_array(rotation)).filter(|it| it.is_normalized())?;
    Some(Trs { translation: translation.into(), rotation, scale: scale.into() })
});
record!(Influence: joint weight);
record!(Attachment: name rest influences keeps_size);
record!(MorphTarget: name object weight);
record!(Offset: position normal);

record!(Curve: interpolation times values);
record!(Driver: target property curve);
record!(Sequence: times weights);
record!(Curves: rate length timetable joints attachments weights sequences);
record!(Keys: tracks row_length rows);

impl Wire for Track {
    fn put(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Still(still) => (false, still).put(out),
            Self::Moving(column) => (true, column).put(out),
        }
    }

    fn take(from: &mut Cursor) -> Result<Self> {
        if from.get()? { from.get().map(Self::Moving) } else { from.get().map(Self::Still) }
    }
}

impl Wire for Form {
    fn put(&self, out: &mut Vec<u8>) {
        match *self {
            Self::File => 0u8.put(out),
            Self::Pixels { channels } => (1u8, channels).put(out),
            Self::Blocks { format, bottom_row_first } => (2u8, (format, bottom_row_first)).put(out),
        }
    }

    fn take(from: &mut Cursor) -> Result<Self> {
        match from.get::<u8>()? {
            0 => Ok(Self::File),
            1 => Ok(Self::Pixels { channels: from.get()? }),
            2 => Ok(Self::Blocks { format: from.get()?, bottom_row_first: from.get()? }),
            other => Err(from.fault(format!("an image has the unknown form {other}"))),
        }
    }
}

/// What the header's entry does not say about an attribute.
pub(super) struct AttributeNotes {
    pub(super) name: String,
    pub(super) generated: bool,
    pub(super) error: f32,
}

record!(AttributeNotes: name generated error);

pub(super) struct ModelChunk {
    pub(super) up_axis: Axis,
    pub(super) uv_origin: UvOrigin,
    pub(super) offset: [f64; 3],
    pub(super) meters_per_unit: Option<f64>,
    pub(super) octahedral: bool,
    pub(super) legacy_signed: bool,
    pub(super) sign_unknown: bool,
    pub(super) attributes: Vec<AttributeNotes>,
    pub(super) index_size: u8,
    pub(super) meshes: Vec<Mesh>,
    pub(super) metadata: Vec<(String, String)>,
}

record!(ModelChunk: up_axis uv_origin offset meters_per_unit octahedral legacy_signed sign_unknown attributes index_size meshes metadata);

/// Its bytes follow it, aligned.
pub(super) struct ImageChunk {
    pub(super) file: String,
    pub(super) size: [u32; 2],
    pub(super) form: Form,
    pub(super) traits: Traits,
    pub(super) content: u64,
    pub(super) bytes: u64,
}

record!(ImageChunk: file size form traits content bytes);

pub(super) struct StoredJoint {
    pub(super) name: String,
    pub(super) parent: Option<usize>,
    pub(super) rest: Trs,
    pub(super) inverse_bind: [f32; 16],
    pub(super) is_stretched: bool,
}

record!(StoredJoint: name parent rest inverse_bind is_stretched);

pub(super) struct SkeletonChunk {
    pub(super) joints: Vec<StoredJoint>,
    pub(super) attachments: Vec<Attachment>,
    pub(super) long_influences: Vec<(u32, Vec<Influence>)>,
    pub(super) space: [f32; 12],
    pub(super) skins_normals_directly: bool,
}

record!(SkeletonChunk: joints attachments long_influences space skins_normals_directly);

/// The list of offsets follows it.
pub(super) struct MorphChunk {
    pub(super) targets: Vec<MorphTarget>,
    pub(super) weight_count: usize,
    /// The weight of each shape of each patch.
    pub(super) patches: Vec<Vec<u32>>,
    /// The first vertex, the number of vertices, and the patch.
    pub(super) runs: Vec<[usize; 3]>,
}

record!(MorphChunk: targets weight_count patches runs);

pub(super) struct StoredClip {
    pub(super) name: String,
    pub(super) kind: AnimationType,
    pub(super) frames: usize,
    pub(super) fps: f32,
    pub(super) loops: bool,
    /// A table of keys and the first frame there. Without one, curves follow.
    pub(super) rows: Option<[usize; 2]>,
}

record!(StoredClip: name kind frames fps loops rows);
