//! obj2buf's shortcode: the tool's options in 32 bits, and the layout that follows from them.

use super::{Attribute, AttributeId, Bounds, ComponentType, IndexWidth, Layout, Pack};
use crate::base::error::{Error, Result};
use glam::Vec3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shortcode(pub(crate) u32);

/// A component type, and whether it is normalised.
pub(crate) type Storage = (ComponentType, bool);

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
    const UNIFORM: u32 = 1 << 1;
    const NO_BIAS: u32 = 1 << 2;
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

    /// A normalised form that has no number is taken as the plain one.
    pub(crate) fn with_storage(self, field: u32, storage: Option<Storage>) -> Self {
        let find = |wanted| STORAGES.iter().position(|&known| known == wanted);
        let index =
            storage.and_then(|(kind, normalized)| find((kind, normalized)).or(find((kind, false))));
        let shift = 12 + 4 * field;
        Self(self.0 & !(15 << shift) | index.map_or(0, |index| index as u32 + 1) << shift)
    }

    pub(crate) fn with_index_width(self, width: Option<IndexWidth>) -> Self {
        let kind = |width| match width {
            IndexWidth::U8 => ComponentType::U8,
            IndexWidth::U16 => ComponentType::U16,
            IndexWidth::U32 => ComponentType::U32,
        };
        self.with_storage(Self::INDEX_FIELD, width.map(|width| (kind(width), false)))
    }

    /// Clears what has no effect, and writes each storage in its one proper form.
    pub(crate) fn adjusted(mut self) -> Self {
        for field in 0..Self::INDEX_FIELD {
            let may_scale = field != 0 || self.has(Self::RESCALED);
            self = self.with_storage(
                field,
                self.field(field).map(|(kind, scaled)| (kind, scaled && may_scale)),
            );
        }
        for (id, flag) in
            [(AttributeId::POSITION, Self::RESCALED), (AttributeId::TANGENT, Self::SIGN_ONLY)]
        {
            if !self.stores(id) {
                self.0 &= !flag;
            }
        }
        self.with_index_width(self.index_width().unwrap_or_default())
    }

    /// The scale and the bias for positions within these bounds.
    pub(crate) fn rescaling(self, bounds: Bounds) -> ([f32; 3], [f32; 3]) {
        if !self.has(Self::RESCALED) {
            return ([1.0; 3], [0.0; 3]);
        }
        let (min, max) = (Vec3::from(bounds.min), Vec3::from(bounds.max));
        let (scale, bias) = if self.has(Self::NO_BIAS) {
            (max - min, Vec3::ZERO)
        } else {
            (max * 0.5 - min * 0.5, bounds.centre())
        };
        let even = |scale: Vec3| {
            if self.has(Self::UNIFORM) { Vec3::splat(scale.max_element()) } else { scale }
        };
        let mut scale = even(scale.clamp(Vec3::splat(1.0 / 127.0), Vec3::MAX));
        // obj2buf would clamp a mesh that lies off the origin.
        if self.has(Self::NO_BIAS) && self.field(0).is_some_and(|(_, normalized)| normalized) {
            scale = even(scale.max(min.abs()).max(max.abs()));
        }
        (scale.into(), bias.into())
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
        let tangent = if layout.tangent_pack == Pack::None {
            AttributeId::TANGENT
        } else {
            AttributeId::NORMAL
        };
        let flag = |flag: u32, set: bool| if set { flag } else { 0 };
        let normalized =
            layout.attribute(AttributeId::POSITION).is_some_and(|position| position.normalized);
        let flags = Self::HEADER
            | flag(Self::RESCALED, layout.is_rescaled() || normalized)
            | flag(Self::OCTAHEDRAL, layout.octahedral)
            | flag(Self::SIGN_ONLY, layout.sign_place().is_some())
            | flag(Self::LEGACY_SIGNED, layout.legacy_signed);
        let fields =
            (0..).zip([AttributeId::POSITION, AttributeId::TEXCOORD, AttributeId::NORMAL, tangent]);
        fields.fold(Self(flags).with_index_width(indices), |code, (field, id)| {
            code.with_storage(
                field,
                layout.attribute(id).map(|stored| (stored.kind, stored.normalized)),
            )
        })
    }
}
