//! The converter: takes values from streams to their places in interleaved vertices.
//!
//! It works on blocks of vertices that stay in the first-level cache, and chooses its loop by type
//! once for each block.

use super::decode::decode;
use super::stream::{ArrayType, Element, Picks, Stream};
use crate::base::error::Result;
use crate::model::{Attribute, AttributeId, Buffer, Layout, Vertices};
use glam::Vec4;
use std::ops::Range;

pub(crate) const BLOCK_VERTICES: usize = 128;

/// From 2^23 on, floats are 1 apart. So adding this to a small number leaves that number, rounded,
/// in the low bits of the sum.
const ROUNDING_BIAS: f32 = 8_388_608.0;

/// Room for one attribute of a block.
pub(crate) type Values = [Vec4; BLOCK_VERTICES];
pub(crate) const NO_VALUES: Values = [Vec4::ZERO; BLOCK_VERTICES];

/// Some consecutive vertices of the result.
pub(crate) struct Block<'a> {
    /// Their numbers in the result.
    pub(crate) range: Range<usize>,
    /// The source's vertex behind each.
    pub(crate) picks: Picks<'a>,
}

/// Cuts a range of the result into blocks. `picks` has the source of every vertex of the result.
pub(crate) fn blocks<'a>(
    picks: &Picks<'a>,
    range: Range<usize>,
) -> impl Iterator<Item = Block<'a>> {
    range.clone().step_by(BLOCK_VERTICES).map(move |first| {
        let range = first..range.end.min(first + BLOCK_VERTICES);
        Block { picks: picks.slice(range.clone()), range }
    })
}

/// Where the values of one attribute come from.
#[derive(Clone)]
pub(crate) enum Source<'a> {
    /// One value for each vertex of the source.
    Picked(Stream<'a>),
    /// One value for each vertex of the result.
    Final(Stream<'a>),
    /// An attribute of a model, with all packing undone.
    Decoded(&'a Vertices, AttributeId),
    Constant(Vec4),
}

impl<'a> Source<'a> {
    /// An attribute of a model as it is stored, with no packing undone.
    pub(crate) fn stored(vertices: &'a Vertices, id: AttributeId) -> Self {
        match vertices.layout.attribute(id) {
            Some(attribute) => Self::Picked(Stream::of_attribute(vertices, attribute)),
            None => Self::Constant(Vec4::W),
        }
    }

    pub(crate) fn read<'v>(&self, block: &Block, room: &'v mut [Vec4]) -> &'v mut [Vec4] {
        let values = &mut room[..block.range.len()];
        match self {
            Self::Picked(stream) => stream.read(&block.picks, values),
            Self::Final(stream) => stream.read(&Picks::Range(block.range.clone()), values),
            Self::Decoded(vertices, id) => decode(vertices, *id, &block.picks, values),
            Self::Constant(value) => values.fill(*value),
        }
        values
    }

    /// The value of one vertex of the result.
    pub(crate) fn get(&self, vertex: usize, picks: &Picks) -> Vec4 {
        let range = vertex..vertex + 1;
        self.read(&Block { picks: picks.slice(range.clone()), range }, &mut [Vec4::ZERO])[0]
    }
}

/// The place of one attribute in a vertex.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub(crate) element: Element,
    pub(crate) offset: usize,
    /// Bytes from one vertex to the next.
    pub(crate) stride: usize,
}

impl Field {
    pub(crate) fn of(attribute: &Attribute, layout: &Layout) -> Self {
        Self {
            element: Element::of(attribute),
            offset: attribute.offset.into(),
            stride: layout.stride,
        }
    }

    fn targets<'v>(&self, vertices: &'v mut [u8]) -> impl Iterator<Item = &'v mut [u8]> + use<'v> {
        let offset = self.offset;
        vertices.chunks_exact_mut(self.stride).map(move |vertex| &mut vertex[offset..])
    }

    /// Fills this field in a block's vertices. Values that need no change are copied bit for bit.
    pub(crate) fn convert(
        &self,
        source: &Source,
        block: &Block,
        room: &mut Values,
        vertices: &mut [u8],
    ) {
        let targets = self.targets(vertices);
        let is_copied = match source {
            Source::Picked(stream) => stream.copy(self.element, &block.picks, targets),
            Source::Final(stream) => {
                stream.copy(self.element, &Picks::Range(block.range.clone()), targets)
            }
            _ => {
                drop(targets);
                false
            }
        };
        if !is_copied {
            self.write(source.read(block, room), vertices);
        }
    }

    /// Stores one value in each vertex. Integers are rounded, and clamped to their range.
    pub(crate) fn write(&self, values: &[Vec4], vertices: &mut [u8]) {
        let kind = self.element.kind.component_type().filter(|_| self.element.normalized);
        let scale = kind.map_or(1.0, |kind| kind.full_scale());
        // A cast drops the fraction, so adding a half first rounds.
        let whole = |value: f32| f64::from(value) * scale + 0.5f64.copysign(value.into());
        match (self.element.kind, self.element.components) {
            (ArrayType::F32, 1) => self.write_floats::<4>(values, vertices),
            (ArrayType::F32, 2) => self.write_floats::<8>(values, vertices),
            (ArrayType::F32, 3) => self.write_floats::<12>(values, vertices),
            (ArrayType::F32, _) => self.write_floats::<16>(values, vertices),
            (ArrayType::F64, _) => {
                self.write_numbers(values, vertices, |value| f64::from(value).to_ne_bytes())
            }
            (ArrayType::F16, _) => self
                .write_numbers(values, vertices, |value| half::f16::from_f32(value).to_ne_bytes()),
            (ArrayType::I8, _) => {
                self.write_numbers(values, vertices, |value| (whole(value) as i8).to_ne_bytes())
            }
            // Joint numbers, which most skinned vertices have.
            (ArrayType::U8, 4) if !self.element.normalized => {
                for (target, value) in self.targets(vertices).zip(values) {
                    let rounded = value.clamp(Vec4::ZERO, Vec4::splat(255.0)) + ROUNDING_BIAS;
                    target[..4].copy_from_slice(&rounded.to_array().map(|sum| sum.to_bits() as u8));
                }
            }
            (ArrayType::U8, _) => {
                self.write_numbers(values, vertices, |value| [whole(value) as u8])
            }
            (ArrayType::I16, _) => {
                self.write_numbers(values, vertices, |value| (whole(value) as i16).to_ne_bytes())
            }
            (ArrayType::U16, _) => {
                self.write_numbers(values, vertices, |value| (whole(value) as u16).to_ne_bytes())
            }
            (ArrayType::I32, _) => {
                self.write_numbers(values, vertices, |value| (whole(value) as i32).to_ne_bytes())
            }
            (ArrayType::U32, _) => {
                self.write_numbers(values, vertices, |value| (whole(value) as u32).to_ne_bytes())
            }
        }
    }

    fn write_floats<const SIZE: usize>(&self, values: &[Vec4], vertices: &mut [u8]) {
        for (target, value) in self.targets(vertices).zip(values) {
            target[..SIZE].copy_from_slice(&bytemuck::bytes_of(value)[..SIZE]);
        }
    }

    fn write_numbers<const SIZE: usize>(
        &self,
        values: &[Vec4],
        vertices: &mut [u8],
        number: impl Fn(f32) -> [u8; SIZE],
    ) {
        for component in 0..self.element.components {
            let own = Self { offset: self.offset + component * SIZE, ..*self };
            for (target, value) in own.targets(vertices).zip(values) {
                target[..SIZE].copy_from_slice(&number(value[component]));
            }
        }
    }
}

/// Makes vertices in a layout. `source_of` gives the values of each of its attributes.
pub(crate) fn interleave<'a>(
    layout: &Layout,
    picks: &Picks,
    source_of: impl Fn(&Attribute) -> Source<'a>,
) -> Result<Buffer> {
    let columns: Vec<_> = layout
        .attributes
        .iter()
        .map(|attribute| (Field::of(attribute, layout), source_of(attribute)))
        .collect();
    Buffer::of_vertices(picks.len(), layout.stride, |bytes| {
        let mut room = NO_VALUES;
        let targets = bytes.chunks_mut(BLOCK_VERTICES * layout.stride);
        for (block, vertices) in blocks(picks, 0..picks.len()).zip(targets) {
            for (field, source) in &columns {
                field.convert(source, &block, &mut room, vertices);
            }
        }
    })
}
