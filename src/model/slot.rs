//! The table of texture slots. A slot's numbers in C and in baked files are its place here.

use super::color::ColorSpace;

/// What the pixels of a slot's map are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Content {
    Color,
    Values,
    Normals,
    Directions,
}

struct Row {
    slot: TextureSlot,
    name: &'static str,
    /// The slot's part in the names of its uniforms, such as `Diffuse` in `uDiffuseMap`.
    uniform_stem: &'static str,
    content: Content,
}

macro_rules! slots {
    ($($(#[$note:meta])* $slot:ident: $name:literal, $content:ident;)*) => {
        /// What a texture is used for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum TextureSlot {
            $($(#[$note])* $slot,)*
        }

        const TABLE: &[Row] = &[$(Row {
            slot: TextureSlot::$slot,
            name: $name,
            uniform_stem: stringify!($slot),
            content: Content::$content,
        },)*];
    };
}

slots! {
    Diffuse: "diffuse", Color;
    Specular: "specular", Color;
    Normal: "normal", Normals;
    /// A height map by name, though many exporters put a normal map here.
    Bump: "bump", Values;
    Opacity: "opacity", Values;
    Emissive: "emissive", Color;
    Ambient: "ambient", Color;
    Roughness: "roughness", Values;
    Metallic: "metallic", Values;
    Shininess: "shininess", Values;
    Sheen: "sheen", Values;
    Displacement: "displacement", Values;
    Decal: "decal", Color;
    Reflection: "reflection", Color;
    Occlusion: "occlusion", Values;
    Clearcoat: "clearcoat", Values;
    ClearcoatRoughness: "clearcoat_roughness", Values;
    ClearcoatNormal: "clearcoat_normal", Normals;
    SheenColor: "sheen_color", Color;
    SheenRoughness: "sheen_roughness", Values;
    Transmission: "transmission", Values;
    Thickness: "thickness", Values;
    SpecularFactor: "specular_factor", Values;
    SpecularColor: "specular_color", Color;
    /// A direction in red and green, and a strength in blue.
    Anisotropy: "anisotropy", Directions;
    Iridescence: "iridescence", Values;
    IridescenceThickness: "iridescence_thickness", Values;
}

impl TextureSlot {
    pub(crate) const COUNT: usize = TABLE.len();

    /// Every slot, in the order of their numbers in the C API.
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|row| row.slot)
    }

    pub(crate) fn with_number(number: usize) -> Option<Self> {
        TABLE.get(number).map(|row| row.slot)
    }

    /// The slot's name in lower case.
    pub fn name(self) -> &'static str {
        TABLE[self as usize].name
    }

    /// The space of its map's red, green and blue. Alpha is always linear.
    pub fn color_space(self) -> ColorSpace {
        if self.content() == Content::Color { ColorSpace::Srgb } else { ColorSpace::Linear }
    }

    pub(crate) fn uniform_stem(self) -> &'static str {
        TABLE[self as usize].uniform_stem
    }

    pub(crate) fn content(self) -> Content {
        TABLE[self as usize].content
    }
}
