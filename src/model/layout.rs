//! How a vertex is laid out, in the terms of an obj2buf header.

use crate::base::error::{Error, Result};
use crate::base::order::Order;
use std::borrow::Cow;

/// What an attribute holds. The number is also its default GL location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AttributeId(pub u8);

impl AttributeId {
    /// Position, `aPosn`.
    pub const POSITION: Self = Self(0);
    /// Texture coordinate, `aTex0`.
    pub const TEXCOORD: Self = Self(1);
    /// Normal, `aNorm`.
    pub const NORMAL: Self = Self(2);
    /// Tangent, `aTans`.
    pub const TANGENT: Self = Self(3);
    /// Bitangent, or with one component its sign, `aBtan`.
    pub const BITANGENT: Self = Self(4);
    /// Colour, `aColor`.
    pub const COLOR: Self = Self(5);
    /// Joint numbers, `aJoints`.
    pub const JOINTS: Self = Self(6);
    /// Joint weights, `aWeights`.
    pub const WEIGHTS: Self = Self(7);
    /// Second texture coordinate, `aTex1`.
    pub const TEXCOORD1: Self = Self(8);
    /// The first attribute that a file defines for itself.
    pub const FIRST_CUSTOM: Self = Self(9);

    /// The name of a standard attribute, such as `"texcoord"`.
    pub fn name(self) -> Option<&'static str> {
        const NAMES: [&str; 9] = [
            "position",
            "texcoord",
            "normal",
            "tangent",
            "bitangent",
            "color",
            "joints",
            "weights",
            "texcoord1",
        ];
        NAMES.get(usize::from(self.0)).copied()
    }
}

/// The storage of one component. The numbers are those of an obj2buf header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ComponentType {
    I8 = 1,
    U8 = 2,
    I16 = 3,
    U16 = 4,
    I32 = 5,
    U32 = 6,
    F16 = 7,
    F32 = 8,
}

impl ComponentType {
    pub(crate) fn from_code(code: u8) -> Option<Self> {
        use ComponentType::*;
        [I8, U8, I16, U16, I32, U32, F16, F32].into_iter().find(|&kind| kind as u8 == code)
    }

    /// The size in bytes.
    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
        }
    }

    pub(crate) fn is_signed(self) -> bool {
        !matches!(self, Self::U8 | Self::U16 | Self::U32)
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32)
    }

    /// The stored integer that stands for 1 when normalised.
    pub(crate) fn full_scale(self) -> f64 {
        ((1u64 << (8 * self.bytes() - usize::from(self.is_signed()))) - 1) as f64
    }
}

/// One attribute of the interleaved vertex.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Attribute {
    /// What it holds.
    pub id: AttributeId,
    /// The standard name, or the file's name for a custom attribute.
    pub name: Cow<'static, str>,
    /// Stored components, 1 to 4.
    pub components: u8,
    /// The storage of each component.
    pub kind: ComponentType,
    /// Whether integers stand for 0 to 1, or -1 to 1.
    pub normalized: bool,
    /// Bytes from the start of the vertex.
    pub offset: u8,
    /// Whether meshbuf made it because the file had none.
    pub generated: bool,
    /// The most that quantising changed a value: as a distance for positions and directions.
    pub error: f32,
}

impl Attribute {
    pub(crate) const NORMALIZED_BIT: u8 = 0x80;
    /// Further sets of colours and of texture coordinates are custom attributes with glTF's names.
    pub(crate) const COLOR_SETS: &str = "COLOR_";
    pub(crate) const TEXCOORD_SETS: &str = "TEXCOORD_";

    /// Whether this attribute is a further set whose name starts with `sets`, which is one of the
    /// two prefixes above.
    pub(crate) fn is_further(&self, sets: &str) -> bool {
        self.name.strip_prefix(sets).is_some_and(|number| number.parse::<u8>().is_ok())
    }

    pub(crate) fn new(
        id: AttributeId,
        components: u8,
        kind: ComponentType,
        normalized: bool,
    ) -> Self {
        let name = Cow::Borrowed(id.name().unwrap_or_default());
        Self { id, name, components, kind, normalized, offset: 0, generated: false, error: 0.0 }
    }

    pub(crate) fn floats(id: AttributeId, components: u8) -> Self {
        Self::new(id, components, ComponentType::F32, false)
    }

    /// The size in bytes, without padding.
    pub fn bytes(&self) -> usize {
        usize::from(self.components) * self.kind.bytes()
    }

    pub(crate) fn span(&self) -> std::ops::Range<usize> {
        usize::from(self.offset)..usize::from(self.offset) + self.bytes()
    }

    /// The type byte of an obj2buf header entry.
    pub(crate) fn type_byte(&self) -> u8 {
        self.kind as u8 | if self.normalized { Self::NORMALIZED_BIT } else { 0 }
    }
}

/// The spare component that holds a packed value. The numbers are those of the obj2buf wiki.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Pack {
    #[default]
    None = 0,
    PositionW = 1,
    TexcoordZ = 2,
    NormalZ = 3,
    NormalW = 4,
    TangentZ = 5,
    TangentW = 6,
}

impl Pack {
    const PLACES: [(Self, AttributeId, usize); 6] = [
        (Self::PositionW, AttributeId::POSITION, 3),
        (Self::TexcoordZ, AttributeId::TEXCOORD, 2),
        (Self::NormalZ, AttributeId::NORMAL, 2),
        (Self::NormalW, AttributeId::NORMAL, 3),
        (Self::TangentZ, AttributeId::TANGENT, 2),
        (Self::TangentW, AttributeId::TANGENT, 3),
    ];

    pub(crate) fn from_code(code: u8) -> Option<Self> {
        let mut all = Self::PLACES.into_iter().map(|(pack, ..)| pack).chain([Self::None]);
        all.find(|&pack| pack as u8 == code)
    }

    pub(crate) fn at(id: AttributeId, component: usize) -> Option<Self> {
        let mut places = Self::PLACES.into_iter();
        let (pack, ..) = places.find(|&(_, own_id, own)| (own_id, own) == (id, component))?;
        Some(pack)
    }

    /// The attribute and component that this names.
    pub(crate) fn place(self) -> Option<(AttributeId, usize)> {
        let (_, id, component) = Self::PLACES.into_iter().find(|&(pack, ..)| pack == self)?;
        Some((id, component))
    }
}

/// The attributes of a vertex, and what it takes to decode them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Layout {
    /// In the order of their ids.
    pub attributes: Vec<Attribute>,
    /// Bytes from one vertex to the next; a multiple of 4.
    pub stride: usize,
    /// A position is the stored value times this, plus `bias`.
    pub scale: [f32; 3],
    /// See `scale`.
    pub bias: [f32; 3],
    /// Normals, tangents and bitangents are two-component octahedral vectors.
    pub octahedral: bool,
    /// A signed normalised value q of b bits stands for (2q + 1) / (2^b - 1).
    pub legacy_signed: bool,
    /// [`Pack::NormalZ`] when the tangent is in the normal's z and w.
    pub tangent_pack: Pack,
    /// Where the bitangent's sign is, when another attribute carries it.
    pub sign_pack: Pack,
    /// The file lost the bitangent's sign, and the stored one is an estimate.
    pub sign_unknown: bool,
}

impl Layout {
    pub(crate) const MAX_STRIDE: usize = 252;
    /// What the custom attributes of an IQM or PLY file may take. It leaves room for every standard
    /// attribute but a second UV set, which those formats do not have.
    pub(crate) const MOST_CUSTOM_BYTES: usize = Self::MAX_STRIDE - 88;

    /// Lays the attributes end to end in the order of their ids, each padded to 4 bytes.
    pub(crate) fn packed(attributes: Vec<Attribute>) -> Result<Self> {
        Self {
            attributes: Vec::new(),
            stride: 0,
            scale: [1.0; 3],
            bias: [0.0; 3],
            octahedral: false,
            legacy_signed: false,
            tangent_pack: Pack::None,
            sign_pack: Pack::None,
            sign_unknown: false,
        }
        .with_attributes(attributes)
    }

    /// The same encodings over other attributes, laid out as by [`Layout::packed`].
    pub(crate) fn with_attributes(&self, mut attributes: Vec<Attribute>) -> Result<Self> {
        attributes.order_by_key(|attribute| attribute.id);
        let mut stride = 0;
        for attribute in &mut attributes {
            attribute.offset = stride as u8;
            stride += attribute.bytes().next_multiple_of(4);
        }
        if stride > Self::MAX_STRIDE {
            let most = Self::MAX_STRIDE;
            return Err(Error::too_large(format!(
                "a vertex would take {stride} bytes; the most is {most}"
            )));
        }
        Ok(Self { attributes, stride, ..self.clone() })
    }

    /// The stored attribute with this id.
    pub fn attribute(&self, id: AttributeId) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.id == id)
    }

    /// Whether the attribute is stored, packed into another, or follows from others.
    pub fn provides(&self, id: AttributeId) -> bool {
        match id {
            AttributeId::TANGENT if self.tangent_pack != Pack::None => true,
            AttributeId::BITANGENT if self.bitangent_vector().is_none() => {
                self.sign_place().is_some()
                    && self.provides(AttributeId::NORMAL)
                    && self.provides(AttributeId::TANGENT)
            }
            _ => self.attribute(id).is_some(),
        }
    }

    /// The bitangent, where it is stored as a vector and not as a sign.
    pub(crate) fn bitangent_vector(&self) -> Option<&Attribute> {
        self.attribute(AttributeId::BITANGENT).filter(|stored| stored.components > 1)
    }

    /// The attribute and component that hold the bitangent's sign.
    pub(crate) fn sign_place(&self) -> Option<(&Attribute, usize)> {
        match self.sign_pack.place() {
            Some((id, component)) => Some((self.attribute(id)?, component)),
            None => {
                let own = self.attribute(AttributeId::BITANGENT);
                own.filter(|stored| stored.components == 1).map(|stored| (stored, 0))
            }
        }
    }

    /// Whether the attribute is a signed normalised one under the legacy rule.
    pub(crate) fn is_legacy(&self, attribute: &Attribute) -> bool {
        self.legacy_signed
            && attribute.normalized
            && matches!(attribute.kind, ComponentType::I8 | ComponentType::I16)
    }

    /// Whether stored positions need `scale` and `bias`.
    pub(crate) fn is_rescaled(&self) -> bool {
        self.scale != [1.0; 3] || self.bias != [0.0; 3]
    }
}
