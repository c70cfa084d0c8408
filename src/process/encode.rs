//! Stores a vertex in any layout, rounding as obj2buf does. `model/decode.rs` is the way back.

use crate::model::{Attribute, AttributeId, ComponentType, Layout, Pack, from_octahedral};
use glam::{Vec2, Vec3};

/// The attributes that a shortcode describes, as plain floats.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Corner {
    pub(crate) position: Vec3,
    pub(crate) texcoord: Vec2,
    pub(crate) normal: Vec3,
    pub(crate) tangent: Vec3,
    pub(crate) bitangent: Vec3,
    pub(crate) sign: f32,
}

impl Layout {
    /// Writes those attributes. Returns a bit for the id of each that could not hold its value.
    ///
    /// Octahedral vectors get the best of four neighbours if `searches`, and else the nearest.
    pub(crate) fn encode(&self, corner: &Corner, searches: bool, vertex: &mut [u8]) -> u32 {
        let (mut clamped, sign_place) = (0, self.sign_place().map(|(holder, at)| (holder.id, at)));
        for attribute in self.attributes.iter().take_while(|it| it.id <= AttributeId::BITANGENT) {
            let direction = |vector: Vec3| match self.octahedral {
                true => self.octahedral_pair(attribute, vector, searches).extend(0.0),
                false => vector,
            };
            let mut values = match attribute.id {
                AttributeId::POSITION if self.is_rescaled() => {
                    (corner.position - Vec3::from(self.bias)) / Vec3::from(self.scale)
                }
                AttributeId::POSITION => corner.position,
                AttributeId::TEXCOORD => corner.texcoord.extend(0.0),
                AttributeId::NORMAL => direction(corner.normal),
                AttributeId::TANGENT => direction(corner.tangent),
                _ => direction(corner.bitangent),
            }
            .extend(0.0);
            if attribute.id == AttributeId::NORMAL && self.tangent_pack != Pack::None {
                [values.z, values.w] =
                    self.octahedral_pair(attribute, corner.tangent, searches).into();
            }
            if let Some((_, at)) = sign_place.filter(|it| it.0 == attribute.id) {
                values[at] = corner.sign;
            }
            let slots = vertex[attribute.span()].chunks_exact_mut(attribute.kind.bytes());
            for (slot, value) in slots.zip(values.to_array()) {
                let (stored, fits) = self.round(attribute, value);
                attribute.kind.write(stored, slot);
                clamped |= u32::from(!fits) << attribute.id.0;
            }
        }
        clamped
    }

    /// Also says whether the value is in range.
    fn round(&self, attribute: &Attribute, value: f32) -> (f64, bool) {
        let (kind, most) = (attribute.kind, attribute.kind.full_scale());
        if kind.is_float() {
            return (value.into(), kind == ComponentType::F32 || value.abs() < 65_520.0);
        }
        let (scaled, least) = match (attribute.normalized, kind.is_signed()) {
            _ if self.is_legacy(attribute) => {
                ((value * (2.0 * most as f32 + 1.0) - 1.0) / 2.0, -most - 1.0)
            }
            (true, true) => (value * most as f32, -most),
            (true, false) => (value * most as f32, 0.0),
            (false, true) => (value, -most - 1.0),
            (false, false) => (value, 0.0),
        };
        let rounded = f64::from(scaled.round());
        (rounded.clamp(least, most), (least..=most).contains(&rounded))
    }

    /// Of the four nearest pairs that the storage holds, the one closest in angle.
    fn octahedral_pair(&self, attribute: &Attribute, vector: Vec3, searches: bool) -> Vec2 {
        let sum = vector.abs().element_sum();
        let mut exact = if sum > 0.0 { vector.truncate() / sum } else { Vec2::ZERO };
        if vector.z <= 0.0 {
            let sign = |value: f32| if value >= 0.0 { 1.0 } else { -1.0 };
            exact = Vec2::new(
                (1.0 - exact.y.abs()) * sign(exact.x),
                (1.0 - exact.x.abs()) * sign(exact.y),
            );
        }
        if !searches {
            return exact;
        }
        let most = attribute.kind.full_scale() as f32;
        let (steps, shift) = match attribute.kind {
            ComponentType::F16 => (511.0, 0.0),
            ComponentType::F32 => (4_194_303.0, 0.0),
            _ if self.is_legacy(attribute) => (most + 0.5, 0.5),
            _ if attribute.normalized => (most, 0.0),
            _ => (1.0, 0.0),
        };
        let scaled = exact * steps - shift;
        let [down, up] = [scaled.floor(), scaled.ceil()]
            .map(|it| ((it + shift) / steps).clamp(-Vec2::ONE, Vec2::ONE));
        let mut best = (exact, [f32::INFINITY; 2]);
        for pair in [down, Vec2::new(down.x, up.y), Vec2::new(up.x, down.y), up] {
            let decoded = from_octahedral(pair.x, pair.y);
            let error = [
                vector.cross(decoded).length().atan2(vector.dot(decoded)),
                (1.0 - decoded.length()).abs(),
            ];
            if error < best.1 {
                best = (pair, error);
            }
        }
        best.0
    }
}
