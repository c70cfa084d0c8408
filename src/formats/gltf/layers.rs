//! The material extensions that map one to one onto a model's values and slots. Reading and writing
//! both go by this table.

use crate::model::{Channel, Material, TextureSlot};
use std::f32::consts::TAU;
use std::slice::from_mut;

/// One extension, with the values and the textures that it adds to a material.
pub(super) struct Layer {
    pub(super) extension: &'static str,
    pub(super) values: &'static [Value],
    pub(super) maps: &'static [LayerMap],
}

/// A number or a colour. Its default is that of [`Material::named`].
pub(super) struct Value {
    pub(super) field: &'static str,
    /// Where a material holds the value.
    pub(super) place: fn(&mut Material) -> &mut [f32],
    /// The file's number is the model's number times this.
    pub(super) unit: f32,
    /// The least and the greatest value that the specification allows.
    pub(super) range: [f32; 2],
}

pub(super) struct LayerMap {
    pub(super) field: &'static str,
    pub(super) slot: TextureSlot,
    pub(super) channel: Channel,
}

/// A value from 0 to 1.
const fn share(field: &'static str, place: fn(&mut Material) -> &mut [f32]) -> Value {
    Value { field, place, unit: 1.0, range: [0.0, 1.0] }
}

/// A value of 0 or more.
const fn amount(field: &'static str, place: fn(&mut Material) -> &mut [f32]) -> Value {
    Value { field, place, unit: 1.0, range: [0.0, f32::MAX] }
}

const fn map(field: &'static str, slot: TextureSlot, channel: Channel) -> LayerMap {
    LayerMap { field, slot, channel }
}

use {Channel::*, TextureSlot::*};

pub(super) static LAYERS: [Layer; 7] = [
    Layer {
        extension: "KHR_materials_clearcoat",
        values: &[
            share("clearcoatFactor", |material| from_mut(&mut material.clearcoat)),
            share("clearcoatRoughnessFactor", |material| {
                from_mut(&mut material.clearcoat_roughness)
            }),
        ],
        maps: &[
            map("clearcoatTexture", Clearcoat, Red),
            map("clearcoatRoughnessTexture", ClearcoatRoughness, Green),
            map("clearcoatNormalTexture", ClearcoatNormal, Unspecified),
        ],
    },
    Layer {
        extension: "KHR_materials_sheen",
        values: &[
            share("sheenColorFactor", |material| &mut material.optics.sheen_color),
            share("sheenRoughnessFactor", |material| {
                from_mut(&mut material.optics.sheen_roughness)
            }),
        ],
        maps: &[
            map("sheenColorTexture", SheenColor, Unspecified),
            map("sheenRoughnessTexture", SheenRoughness, Alpha),
        ],
    },
    Layer {
        extension: "KHR_materials_transmission",
        values: &[share("transmissionFactor", |material| {
            from_mut(&mut material.optics.transmission_factor)
        })],
        maps: &[map("transmissionTexture", Transmission, Red)],
    },
    Layer {
        extension: "KHR_materials_volume",
        values: &[
            amount("thicknessFactor", |material| from_mut(&mut material.optics.thickness)),
            amount("attenuationDistance", |material| {
                from_mut(&mut material.optics.attenuation_distance)
            }),
            share("attenuationColor", |material| &mut material.optics.attenuation_color),
        ],
        maps: &[map("thicknessTexture", Thickness, Green)],
    },
    Layer {
        extension: "KHR_materials_specular",
        values: &[
            share("specularFactor", |material| from_mut(&mut material.optics.specular_factor)),
            amount("specularColorFactor", |material| &mut material.optics.specular_color),
        ],
        maps: &[
            map("specularTexture", SpecularFactor, Alpha),
            map("specularColorTexture", SpecularColor, Unspecified),
        ],
    },
    Layer {
        extension: "KHR_materials_anisotropy",
        values: &[
            share("anisotropyStrength", |material| from_mut(&mut material.anisotropy)),
            Value {
                field: "anisotropyRotation",
                place: |material| from_mut(&mut material.anisotropy_rotation),
                unit: TAU,
                range: [f32::MIN, f32::MAX],
            },
        ],
        maps: &[map("anisotropyTexture", Anisotropy, Unspecified)],
    },
    Layer {
        extension: "KHR_materials_iridescence",
        values: &[
            share("iridescenceFactor", |material| from_mut(&mut material.optics.iridescence)),
            Value {
                range: [1.0, f32::MAX],
                ..amount("iridescenceIor", |material| {
                    from_mut(&mut material.optics.iridescence_index)
                })
            },
            amount("iridescenceThicknessMinimum", |material| {
                &mut material.optics.iridescence_thickness[..1]
            }),
            amount("iridescenceThicknessMaximum", |material| {
                &mut material.optics.iridescence_thickness[1..]
            }),
        ],
        maps: &[
            map("iridescenceTexture", Iridescence, Red),
            map("iridescenceThicknessTexture", IridescenceThickness, Green),
        ],
    },
];
