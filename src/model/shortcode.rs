//! obj2buf's shortcode: the tool's options in 32 bits, and the layout that follows from them.

use super::{Attribute, AttributeId, ComponentType, IndexWidth, Layout, Pack};
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shortcode(pub(crate) u32);

/// A component type, and whether it is normalised.
type Storage = (ComponentType, bool);

/// Storage numbers 1 to 12; 0 means absent.
const STORAGES: [Storage; 12] = {
    use ComponentType::*;
    [
        (I8, true),
        (I8, false),
        (U8, true),
        (U8, false),
        (I16, true),
        (I16, false),
        (U16, true),
        (U16, false),
        (F16, false),
        (I32, false),
        (U32, false),
        (F32, false),
    ]
};

impl Shortcode {
    pub(crate) const RESCALED: u32 = 1 << 0;
    pub(crate) const OCTAHEDRAL: u32 = 1 << 3;
    pub(crate) const INVERTED_GREEN: u32 = 1 << 4;
    pub(crate) const SIGN_ONLY: u32 = 1 << 5;
    pub(crate) const HEADER: u32 = 1 << 6;
    pub(crate) const BIG_ENDIAN: u32 = 1 << 7;
    pub(crate) const LEGACY_SIGNED: u32 = 1 << 8;
    const INDEX_FIELD: u32 = 4;

    pub(crate) fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }

    /// Fields 0 to 3 belong to the attributes with those ids.
    fn field(self, field: u32) -> Option<Storage> {
        let number = (self.0 >> (12 + 4 * field) & 15).min(12) as usize;
        number.checked_sub(1).map(|index| STORAGES[index])
    }

    pub(crate) fn stores(self, id: AttributeId) -> bool {
        self.field(id.0.into()).is_some()
    }

    pub(crate) fn index_width(self) -> Result<Option<IndexWidth>> {
        match self.field(Self::INDEX_FIELD) {
            Some((kind, _)) if kind.is_float() => {
                Err(Error::argument(format!("shortcode {:08X} asks for float indices", self.0)))
            }
            storage => Ok(storage.and_then(|(kind, _)| IndexWidth::from_bytes(kind.bytes()))),
        }
    }

    /// The layout that the tool writes for these options.
    pub(crate) fn layout(self) -> Result<Layout> {
        let [position, texcoord, normal, tangent] = [0, 1, 2, 3].map(|field| self.field(field));
        let position = position.map(|(kind, scaled)| (kind, scaled && self.has(Self::RESCALED)));
        let octahedral = self.has(Self::OCTAHEDRAL);
        let vector = if octahedral { 2 } else { 3 };
        let packs_tangent =
            octahedral && normal == tangent && normal.is_some_and(|(kind, _)| kind.bytes() <= 2);
        let sign_only = self.has(Self::SIGN_ONLY) && tangent.is_some();

        let mut attributes = Vec::new();
        let mut sign_pack = Pack::None;
        for (id, storage, components) in [
            (AttributeId::POSITION, position, 3),
            (AttributeId::TEXCOORD, texcoord, 2),
            (AttributeId::NORMAL, normal, if packs_tangent { 4 } else { vector }),
            (AttributeId::TANGENT, tangent.filter(|_| !packs_tangent), vector),
        ] {
            let Some((kind, normalized)) = storage else { continue };
            let mut attribute = Attribute::new(id, components, kind, normalized);
            let may_take_sign = kind.is_signed() || id >= AttributeId::NORMAL;
            let has_room = !attribute.bytes().is_multiple_of(4);
            if sign_only && sign_pack == Pack::None && may_take_sign && has_room {
                sign_pack = Pack::at(id, components.into()).unwrap_or_default();
                attribute.components += 1;
            }
            attributes.push(attribute);
        }
        if let Some((kind, normalized)) = tangent.filter(|_| sign_pack == Pack::None) {
            let components = if sign_only { 1 } else { vector };
            attributes.push(Attribute::new(AttributeId::BITANGENT, components, kind, normalized));
        }
        Ok(Layout {
            octahedral,
            legacy_signed: self.has(Self::LEGACY_SIGNED),
            tangent_pack: if packs_tangent { Pack::NormalZ } else { Pack::None },
            sign_pack,
            ..Layout::packed(attributes)?
        })
    }

    /// The options that come closest to a layout, with a header and no wrapper.
    pub(crate) fn describing(layout: &Layout, indices: Option<IndexWidth>) -> Self {
        let number = |storage: Storage| {
            let exact = STORAGES.iter().position(|&known| known == storage);
            let plain = STORAGES.iter().position(|&known| known == (storage.0, false));
            exact.or(plain).map_or(0, |index| index as u32 + 1)
        };
        let field = |id| layout.attribute(id).map_or(0, |it| number((it.kind, it.normalized)));
        let tangent = match layout.tangent_pack {
            Pack::None => AttributeId::TANGENT,
            _ => AttributeId::NORMAL,
        };
        let index = indices.map_or(0, |width| match width {
            IndexWidth::U8 => number((ComponentType::U8, false)),
            IndexWidth::U16 => number((ComponentType::U16, false)),
            IndexWidth::U32 => number((ComponentType::U32, false)),
        });
        let flag = |flag: u32, set: bool| if set { flag } else { 0 };
        let normalized = layout.attribute(AttributeId::POSITION).is_some_and(|it| it.normalized);
        Self(
            Self::HEADER
                | flag(Self::RESCALED, layout.is_rescaled() || normalized)
                | flag(Self::OCTAHEDRAL, layout.octahedral)
                | flag(Self::SIGN_ONLY, layout.sign_place().is_some())
                | flag(Self::LEGACY_SIGNED, layout.legacy_signed)
                | field(AttributeId::POSITION) << 12
                | field(AttributeId::TEXCOORD) << 16
                | field(AttributeId::NORMAL) << 20
                | field(tangent) << 24
                | index << 28,
        )
    }
}
