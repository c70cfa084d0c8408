//! Stores vertices in any layout, rounding as obj2buf does. `model/decode.rs` is the way back.

use crate::assemble::{Element, Field, NO_VALUES};
use crate::model::{
    Attribute, AttributeId, ComponentType, Layout, Pack, from_octahedral, to_octahedral,
};
use glam::{BVec4A, Vec2, Vec3, Vec4};

impl Layout {
    /// Writes the attributes that a shortcode describes into one block of vertices. `read` fills a
    /// list with the values of an attribute, as [`Layout::decode`] gives them. Returns a bit for the
    /// id of each attribute that could not hold its values.
    ///
    /// Octahedral vectors get the best of four neighbours if `searches`, and else the nearest.
    pub(crate) fn encode(
        &self,
        searches: bool,
        vertices: &mut [u8],
        read: impl Fn(AttributeId, &mut [Vec4]),
    ) -> u32 {
        let count = vertices.len() / self.stride;
        let (mut values, mut tangents, mut clamped) = (NO_VALUES, NO_VALUES, 0);
        let (values, tangents) = (&mut values[..count], &mut tangents[..count]);
        if self.provides(AttributeId::TANGENT) || self.sign_place().is_some() {
            read(AttributeId::TANGENT, tangents);
        }
        for attribute in
            self.attributes.iter().take_while(|attribute| attribute.id <= AttributeId::BITANGENT)
        {
            if attribute.components > 1 {
                read(attribute.id, values);
                self.pack(attribute, searches, values, tangents);
            }
            if let Some((_, component)) =
                self.sign_place().filter(|(holder, _)| holder.id == attribute.id)
            {
                for (value, tangent) in values.iter_mut().zip(&*tangents) {
                    value[component] = tangent.w;
                }
            }
            clamped |= u32::from(!self.round(attribute, values)) << attribute.id.0;
            let element = Element { normalized: false, ..Element::of(attribute) };
            Field { element, ..Field::of(attribute, self) }.write(values, vertices);
        }
        clamped
    }

    /// Applies the scale and bias, or the octahedral encoding.
    fn pack(&self, attribute: &Attribute, searches: bool, values: &mut [Vec4], tangents: &[Vec4]) {
        let pair = |vector: &Vec4| self.octahedral_pair(attribute, vector.truncate(), searches);
        match attribute.id {
            AttributeId::POSITION if self.is_rescaled() => {
                let (bias, scale) =
                    (Vec3::from(self.bias).extend(0.0), Vec3::from(self.scale).extend(1.0));
                for position in values {
                    *position = (*position - bias) / scale;
                }
            }
            AttributeId::POSITION | AttributeId::TEXCOORD => {}
            AttributeId::NORMAL if self.tangent_pack != Pack::None => {
                for (normal, tangent) in values.iter_mut().zip(tangents) {
                    *normal = (pair(normal), pair(tangent)).into();
                }
            }
            _ if self.octahedral => {
                for vector in values {
                    *vector = (pair(vector), Vec2::ZERO).into();
                }
            }
            _ => {}
        }
    }

    /// Turns values into the numbers that are stored. Returns whether all were in range.
    fn round(&self, attribute: &Attribute, values: &mut [Vec4]) -> bool {
        let is_unused = BVec4A::from_array([0, 1, 2, 3].map(|at| at >= attribute.components));
        let (kind, most) = (attribute.kind, attribute.kind.full_scale() as f32);
        if kind.is_float() {
            let fits_half =
                |value: &Vec4| (value.abs().cmplt(Vec4::splat(65_520.0)) | is_unused).all();
            return kind == ComponentType::F32 || values.iter().all(fits_half);
        }
        let (factor, shift, least) = match (attribute.normalized, kind.is_signed()) {
            _ if self.is_legacy(attribute) => (most + 0.5, 0.5, -most - 1.0),
            (true, true) => (most, 0.0, -most),
            (true, false) => (most, 0.0, 0.0),
            (false, true) => (1.0, 0.0, -most - 1.0),
            (false, false) => (1.0, 0.0, 0.0),
        };
        let mut fit = BVec4A::TRUE;
        for value in values {
            let rounded = round_half_away(*value * factor - shift);
            *value = rounded.clamp(Vec4::splat(least), Vec4::splat(most));
            fit &= value.cmpeq(rounded) | is_unused;
        }
        fit.all()
    }

    /// A vector's octahedral pair. If `searches`, it is the one closest in angle of the four
    /// nearest pairs that the storage holds, and else it is exact.
    fn octahedral_pair(&self, attribute: &Attribute, vector: Vec3, searches: bool) -> Vec2 {
        let exact = to_octahedral(vector);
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
            .map(|rounded| ((rounded + shift) / steps).clamp(-Vec2::ONE, Vec2::ONE));
        // Errors compare by the angle first, and then by the length.
        let (mut best_pair, mut least_error) = (exact, [f32::INFINITY; 2]);
        for pair in [down, Vec2::new(down.x, up.y), Vec2::new(up.x, down.y), up] {
            let decoded = from_octahedral(pair.x, pair.y);
            let error = [
                vector.cross(decoded).length().atan2(vector.dot(decoded)),
                (1.0 - decoded.length()).abs(),
            ];
            if error < least_error {
                (best_pair, least_error) = (pair, error);
            }
        }
        best_pair
    }
}

/// Rounds halves away from zero, as C's `roundf` does. It adds the largest float below a half,
/// since adding a half would round a value just below a half up.
fn round_half_away(value: Vec4) -> Vec4 {
    (value + Vec4::splat(0.5f32.next_down()).copysign(value)).trunc()
}
