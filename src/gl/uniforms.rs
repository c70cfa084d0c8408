//! The uniforms that drawing sets, and how their names are told.

use super::functions::Functions;
use crate::model::TextureSlot;
use ::gl::types::{GLint, GLuint};
use std::cell::Cell;

macro_rules! uniforms {
    ($($(#[$note:meta])* $uniform:ident: $name:literal,)*) => {
        #[derive(Clone, Copy, PartialEq, PartialOrd)]
        pub(super) enum Uniform {
            $($(#[$note])* $uniform,)*
        }

        impl Uniform {
            pub(super) const COUNT: usize = [$(Self::$uniform),*].len();

            fn named(name: &[u8]) -> Option<Self> {
                match name {
                    $($name => Some(Self::$uniform),)*
                    _ => None,
                }
            }
        }
    };
}

uniforms! {
    ViewProjection: b"uViewProjection",
    Model: b"uModel",
    NormalMatrix: b"uNormalMatrix",
    Eye: b"uEye",
    Scale: b"uScale",
    Bias: b"uBias",
    JointRows: b"uJointRows",
    JointMap: b"uJointMap",
    ShapeMap: b"uShapeMap",
    ShapeWeightMap: b"uShapeWeightMap",
    PoseStrides: b"meshbufPoseStrides",
    PreviewLight: b"meshbufLight",
    PreviewMode: b"meshbufMode",
    PreviewUp: b"meshbufUp",
    PreviewNormalRows: b"meshbufNormalRows",
    /// The uniforms from here on belong to a material.
    Diffuse: b"uDiffuse",
    Specular: b"uSpecular",
    Emissive: b"uEmissive",
    Ambient: b"uAmbient",
    Shininess: b"uShininess",
    Roughness: b"uRoughness",
    Metallic: b"uMetallic",
    Opacity: b"uOpacity",
    AlphaCutoff: b"uAlphaCutoff",
    /// The uniforms from here on are only set for a program that wants whole materials.
    RefractiveIndex: b"uRefractiveIndex",
    Clearcoat: b"uClearcoat",
    ClearcoatRoughness: b"uClearcoatRoughness",
    SheenColor: b"uSheenColor",
    SheenRoughness: b"uSheenRoughness",
    TransmissionFactor: b"uTransmissionFactor",
    Thickness: b"uThickness",
    AttenuationDistance: b"uAttenuationDistance",
    AttenuationColor: b"uAttenuationColor",
    SpecularFactor: b"uSpecularFactor",
    SpecularColor: b"uSpecularColor",
    Anisotropy: b"uAnisotropy",
    AnisotropyRotation: b"uAnisotropyRotation",
    Iridescence: b"uIridescence",
    IridescenceIndex: b"uIridescenceIndex",
    IridescenceThickness: b"uIridescenceThickness",
}

/// The uniforms that each slot has, such as `uDiffuseMap`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MapUniform {
    Map,
    Transform,
    Lookup,
    Set,
    Channel,
    Strength,
}

impl MapUniform {
    pub(super) const COUNT: usize = Self::ENDINGS.len();
    const ENDINGS: [(Self, &[u8]); 6] = [
        (Self::Map, b"Map"),
        (Self::Transform, b"Transform"),
        (Self::Lookup, b"Lookup"),
        (Self::Set, b"Set"),
        (Self::Channel, b"Channel"),
        (Self::Strength, b"Strength"),
    ];
}

/// The slots that have a texture unit of their own, in the order of those.
pub(super) const FIXED_SLOTS: [TextureSlot; 8] = [
    TextureSlot::Diffuse,
    TextureSlot::Specular,
    TextureSlot::Normal,
    TextureSlot::Opacity,
    TextureSlot::Emissive,
    TextureSlot::Roughness,
    TextureSlot::Metallic,
    TextureSlot::Ambient,
];

/// The samplers that carry a pose, with their texture units: those after the fixed slots'.
pub(super) const DATA_MAPS: [(Uniform, usize); 3] =
    [(Uniform::JointMap, 8), (Uniform::ShapeMap, 9), (Uniform::ShapeWeightMap, 10)];

/// What a name in a program stands for.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Plain(Uniform),
    OfSlot(TextureSlot, MapUniform),
}

impl Meaning {
    pub(super) fn of(name: &[u8]) -> Option<Self> {
        let name = name.strip_suffix(b"[0]").unwrap_or(name);
        if let Some(uniform) = Uniform::named(name) {
            return Some(Self::Plain(uniform));
        }
        MapUniform::ENDINGS.into_iter().find_map(|(part, ending)| {
            let stem = name.strip_prefix(b"u")?.strip_suffix(ending)?;
            let slot = TextureSlot::all().find(|slot| slot.uniform_stem().as_bytes() == stem)?;
            Some(Self::OfSlot(slot, part))
        })
    }

    /// Whether the uniform is set in every program. The others have names that a program for
    /// meshbuf 1.0 may use for its own ends.
    pub(super) fn is_basic(self) -> bool {
        match self {
            Self::Plain(uniform) => uniform < Uniform::RefractiveIndex,
            Self::OfSlot(slot, MapUniform::Map | MapUniform::Transform) => {
                FIXED_SLOTS.contains(&slot)
            }
            Self::OfSlot(slot, MapUniform::Channel) => slot == TextureSlot::Opacity,
            Self::OfSlot(slot, MapUniform::Strength) => slot == TextureSlot::Normal,
            Self::OfSlot(..) => false,
        }
    }
}

/// Where a uniform is, and the value that it is known to have.
#[derive(Clone)]
pub(super) struct Location {
    /// GL's location of the uniform, or -1 if the program lacks it.
    pub(super) number: GLint,
    /// The value that was last set, or NaN while that is unknown.
    value: Cell<[f32; 4]>,
}

impl Location {
    pub(super) const fn new(number: GLint) -> Self {
        Self { number, value: Cell::new([f32::NAN; 4]) }
    }

    pub(super) fn forget(&self) {
        self.value.set([f32::NAN; 4]);
    }

    pub(super) fn exists(&self) -> bool {
        self.number >= 0
    }

    /// Sets a float, or a vector of `size` components.
    #[inline]
    pub(super) fn set(&self, api: &Functions, value: [f32; 4], size: usize) {
        if self.exists() && self.value.replace(value) != value {
            api.set_uniform(self.number, &value[..size]);
        }
    }

    /// Sets a `mat3`. Only one that shifts and scales, as most do, is remembered.
    #[inline]
    pub(super) fn set_transform(&self, api: &Functions, matrix: &[f32; 9]) {
        let is_turned = matrix[1] != 0.0 || matrix[3] != 0.0;
        let value =
            if is_turned { [f32::NAN; 4] } else { [matrix[0], matrix[4], matrix[6], matrix[7]] };
        if self.exists() && self.value.replace(value) != value {
            api.set_uniform(self.number, matrix);
        }
    }

    pub(super) fn set_sampler(&self, api: &Functions, unit: GLuint) {
        if self.exists() && self.value.replace([unit as f32; 4])[0] != unit as f32 {
            api.uniform_int(self.number, unit as GLint);
        }
    }
}
