//! Turns stored vertices back into floats. `gl/glsl.rs` does the same on the GPU.

use super::{Attribute, AttributeId, ComponentType, Layout, Pack};
use byteorder::{ByteOrder, NativeEndian};
use glam::Vec3;

impl ComponentType {
    /// The number at the start of `bytes`, not normalised.
    pub(crate) fn read<Order: ByteOrder>(self, bytes: &[u8]) -> f64 {
        match self {
            Self::I8 => (bytes[0] as i8).into(),
            Self::U8 => bytes[0].into(),
            Self::I16 => Order::read_i16(bytes).into(),
            Self::U16 => Order::read_u16(bytes).into(),
            Self::I32 => Order::read_i32(bytes).into(),
            Self::U32 => Order::read_u32(bytes).into(),
            Self::F16 => half::f16::from_bits(Order::read_u16(bytes)).into(),
            Self::F32 => Order::read_f32(bytes).into(),
        }
    }

    /// Stores a number at the start of `bytes`, clamped to the type's range.
    pub(crate) fn write(self, value: f64, bytes: &mut [u8]) {
        match self {
            Self::I8 => bytes[0] = value as i8 as u8,
            Self::U8 => bytes[0] = value as u8,
            Self::I16 => NativeEndian::write_i16(bytes, value as i16),
            Self::U16 => NativeEndian::write_u16(bytes, value as u16),
            Self::I32 => NativeEndian::write_i32(bytes, value as i32),
            Self::U32 => NativeEndian::write_u32(bytes, value as u32),
            Self::F16 => NativeEndian::write_u16(bytes, half::f16::from_f64(value).to_bits()),
            Self::F32 => NativeEndian::write_f32(bytes, value as f32),
        }
    }
}

impl Attribute {
    /// The components as current GL feeds them to a shader: missing ones are 0, 0, 0, 1.
    pub(crate) fn fetch(&self, vertex: &[u8]) -> [f32; 4] {
        let stored = &vertex[self.span()];
        // Choosing the type once for all components makes this several times as fast.
        match self.kind {
            ComponentType::F32 => numbers(stored, f32::from_ne_bytes),
            ComponentType::U8 => self.integers(stored, u8::from_ne_bytes),
            ComponentType::I8 => self.integers(stored, i8::from_ne_bytes),
            ComponentType::U16 => self.integers(stored, u16::from_ne_bytes),
            ComponentType::I16 => self.integers(stored, i16::from_ne_bytes),
            ComponentType::U32 => self.integers(stored, u32::from_ne_bytes),
            ComponentType::I32 => self.integers(stored, i32::from_ne_bytes),
            ComponentType::F16 => numbers(stored, |bytes| half::f16::from_ne_bytes(bytes).to_f32()),
        }
    }

    #[inline(always)]
    fn integers<const SIZE: usize, T: Into<f64>>(
        &self,
        stored: &[u8],
        read: impl Fn([u8; SIZE]) -> T,
    ) -> [f32; 4] {
        if !self.normalized {
            return numbers(stored, |bytes| read(bytes).into() as f32);
        }
        let full_scale = self.kind.full_scale();
        numbers(stored, |bytes| (read(bytes).into() / full_scale).max(-1.0) as f32)
    }
}

#[inline(always)]
fn numbers<const SIZE: usize>(stored: &[u8], read: impl Fn([u8; SIZE]) -> f32) -> [f32; 4] {
    let stored = stored.as_chunks().0;
    let component = |at: usize, otherwise| stored.get(at).map_or(otherwise, |&bytes| read(bytes));
    [component(0, 0.0), component(1, 0.0), component(2, 0.0), component(3, 1.0)]
}

impl Layout {
    /// The components with the legacy rule applied, and nothing else undone.
    pub(crate) fn components(&self, attribute: &Attribute, vertex: &[u8]) -> [f32; 4] {
        let mut out = attribute.fetch(vertex);
        if self.is_legacy(attribute) {
            let steps = 2.0 * attribute.kind.full_scale() + 1.0;
            let stored = vertex[attribute.span()].chunks_exact(attribute.kind.bytes());
            for (out, bytes) in out.iter_mut().zip(stored) {
                *out = ((2.0 * attribute.kind.read::<NativeEndian>(bytes) + 1.0) / steps) as f32;
            }
        }
        out
    }

    /// The meaning of an attribute in one vertex, or 0, 0, 0, 1 if the layout lacks it.
    /// A tangent's w is the bitangent's sign.
    pub(crate) fn decode(&self, id: AttributeId, vertex: &[u8]) -> [f32; 4] {
        match id {
            AttributeId::POSITION => self.position(vertex).extend(1.0).into(),
            AttributeId::TEXCOORD => {
                let [u, v, ..] = self.stored(id, vertex);
                [u, v, 0.0, 1.0]
            }
            AttributeId::NORMAL => self.direction(id, vertex).extend(1.0).into(),
            AttributeId::TANGENT => self.tangent(vertex).extend(self.sign(vertex)).into(),
            AttributeId::BITANGENT => {
                let bitangent = match self.bitangent_vector() {
                    Some(_) => self.direction(id, vertex),
                    None => self.normal_cross_tangent(vertex) * self.sign(vertex),
                };
                bitangent.extend(1.0).into()
            }
            _ => self.stored(id, vertex),
        }
    }

    /// Changes the byte order of whole vertices.
    pub(crate) fn swap_bytes(&self, vertices: &mut [u8]) {
        for vertex in vertices.chunks_exact_mut(self.stride.max(1)) {
            for attribute in &self.attributes {
                vertex[attribute.span()]
                    .chunks_exact_mut(attribute.kind.bytes())
                    .for_each(<[u8]>::reverse);
            }
        }
    }

    pub(crate) fn position(&self, vertex: &[u8]) -> Vec3 {
        let stored = Vec3::from_slice(&self.stored(AttributeId::POSITION, vertex));
        if self.is_rescaled() {
            stored * Vec3::from(self.scale) + Vec3::from(self.bias)
        } else {
            stored
        }
    }

    /// Where the position is in a vertex, if it is three floats that need no decoding.
    pub(crate) fn plain_position_offset(&self) -> Option<usize> {
        let stored = self.attribute(AttributeId::POSITION)?;
        let is_plain = stored.kind == ComponentType::F32 && stored.components >= 3;
        (is_plain && !self.is_rescaled()).then_some(stored.offset.into())
    }

    pub(crate) fn normal_cross_tangent(&self, vertex: &[u8]) -> Vec3 {
        self.direction(AttributeId::NORMAL, vertex).cross(self.tangent(vertex))
    }

    fn stored(&self, id: AttributeId, vertex: &[u8]) -> [f32; 4] {
        self.attribute(id).map_or([0.0, 0.0, 0.0, 1.0], |found| self.components(found, vertex))
    }

    fn direction(&self, id: AttributeId, vertex: &[u8]) -> Vec3 {
        let [x, y, z, _] = self.stored(id, vertex);
        if self.octahedral && self.attribute(id).is_some() {
            from_octahedral(x, y)
        } else {
            Vec3::new(x, y, z)
        }
    }

    fn tangent(&self, vertex: &[u8]) -> Vec3 {
        if self.tangent_pack == Pack::None {
            return self.direction(AttributeId::TANGENT, vertex);
        }
        let [_, _, x, y] = self.stored(AttributeId::NORMAL, vertex);
        from_octahedral(x, y)
    }

    fn sign(&self, vertex: &[u8]) -> f32 {
        let signed = match self.sign_place() {
            Some((holder, component)) => holder.fetch(vertex)[component],
            None => self
                .normal_cross_tangent(vertex)
                .dot(self.direction(AttributeId::BITANGENT, vertex)),
        };
        if signed < 0.0 { -1.0 } else { 1.0 }
    }
}

pub(crate) fn from_octahedral(x: f32, y: f32) -> Vec3 {
    let z = 1.0 - x.abs() - y.abs();
    let folded = |own: f32, other: f32| (1.0 - other.abs()) * if own < 0.0 { -1.0 } else { 1.0 };
    let vector =
        if z < 0.0 { Vec3::new(folded(x, y), folded(y, x), z) } else { Vec3::new(x, y, z) };
    vector.normalize_or(Vec3::Z)
}

pub(crate) fn to_octahedral(vector: Vec3) -> glam::Vec2 {
    let sum = vector.abs().element_sum();
    let flat = if sum > 0.0 { vector.truncate() / sum } else { glam::Vec2::ZERO };
    if vector.z > 0.0 {
        return flat;
    }
    let sign = |value: f32| if value >= 0.0 { 1.0 } else { -1.0 };
    glam::Vec2::new((1.0 - flat.y.abs()) * sign(flat.x), (1.0 - flat.x.abs()) * sign(flat.y))
}
