//! Writes a model's vertices in a layout of the caller's own.

use super::convert::{BLOCK_VERTICES, Field, NO_VALUES, Source, blocks};
use super::place::usual_value;
use super::stream::{Element, Picks};
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::base::order::Order;
use crate::model::{Attribute, AttributeId, ComponentType, Model};
use glam::Vec4;
use std::ops::Range;

/// Where and how one attribute is stored in the caller's vertex.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct VertexField {
    /// What it holds.
    pub id: AttributeId,
    /// The storage of each component. Integers are rounded, and clamped to their range.
    pub kind: ComponentType,
    /// From 1 to 4. Those that the model's attribute lacks are 0, 0, 0, 1.
    pub components: u8,
    /// Whether integers stand for 0 to 1, or -1 to 1.
    pub normalized: bool,
    /// Bytes from the start of the vertex.
    pub offset: usize,
    /// The value for a model that lacks the attribute. By default a colour is white, a normal is +Z,
    /// a tangent is +X, a bitangent is +Y, and all weight is on joint 0.
    pub fallback: Option<[f32; 4]>,
}

impl VertexField {
    /// A field that is not normalised and has the usual fallback.
    pub fn new(id: AttributeId, kind: ComponentType, components: u8, offset: usize) -> Self {
        Self { id, kind, components, normalized: false, offset, fallback: None }
    }

    fn is_fraction(&self) -> bool {
        self.normalized && !self.kind.is_float()
    }

    fn span(&self) -> Range<usize> {
        self.offset..self.offset.saturating_add(usize::from(self.components) * self.kind.bytes())
    }
}

impl Model {
    /// Writes every vertex to `out`, `stride` bytes apart, with all packing undone.
    ///
    /// Bytes that belong to no field are left alone. `out` is written in order and never read, so it
    /// may be mapped GPU memory.
    pub fn write_vertices(
        &self,
        fields: &[VertexField],
        stride: usize,
        out: &mut [u8],
    ) -> Result<()> {
        let spans = covered_spans(fields, stride)?;
        fields.iter().try_for_each(|field| self.check_joint_field(field))?;
        let needed = self.written_size(fields, stride);
        if out.len() < needed {
            let cause = format!("there is room for {} bytes; {needed} are needed", out.len());
            return Err(Error::argument(cause));
        }
        let columns: Vec<_> = fields.iter().map(|field| self.column(field, stride)).collect();
        let (mut room, mut staged) = (NO_VALUES, memory::zeroed(BLOCK_VERTICES * stride)?);
        let (all, targets) = (0..self.vertex_count(), out[..needed].chunks_mut(staged.len()));
        for (block, target) in blocks(&Picks::Range(all.clone()), all).zip(targets) {
            let staged = &mut staged[..block.range.len() * stride];
            for (given, (field, source)) in fields.iter().zip(&columns) {
                if let Some(stored) = self.large_integers_for(given) {
                    write_integers(stored, self, block.range.clone(), given, staged);
                } else if given.id == AttributeId::WEIGHTS && given.is_fraction() {
                    let weights = source.read(&block, &mut room);
                    let steps = given.kind.full_scale() as f32;
                    weights.iter_mut().for_each(|own| *own = rounded_weights(*own, steps));
                    field.write(weights, staged);
                } else {
                    field.convert(source, &block, &mut room, staged);
                }
            }
            if spans[0] == (0..stride) {
                target.copy_from_slice(staged);
                continue;
            }
            for (to, from) in target.chunks_mut(stride).zip(staged.chunks(stride)) {
                spans.iter().for_each(|span| to[span.clone()].copy_from_slice(&from[span.clone()]));
            }
        }
        Ok(())
    }

    /// The bytes up to the end of the last field of the last vertex.
    pub(crate) fn written_size(&self, fields: &[VertexField], stride: usize) -> usize {
        let end = fields.iter().map(|field| field.span().end).max().unwrap_or(0);
        let last = self.vertex_count().checked_sub(1);
        last.map_or(0, |last| last.saturating_mul(stride).saturating_add(end))
    }

    fn column(&self, field: &VertexField, stride: usize) -> (Field, Source<'_>) {
        let source = match field.id {
            id if !self.layout().provides(id) => {
                Source::Constant(field.fallback.map_or(usual_value(id), Into::into))
            }
            // These have no packing, so they can be copied.
            id if id >= AttributeId::FIRST_CUSTOM => Source::stored(self.vertices(), id),
            id => Source::Decoded(self.vertices(), id),
        };
        let element = Element::new(field.kind.into(), field.components.into(), field.normalized);
        (Field { element, offset: field.offset, stride }, source)
    }

    /// The stored attribute for a field, if both are 32-bit integers. Those must not pass through
    /// floats, which would round them.
    fn large_integers_for(&self, field: &VertexField) -> Option<&Attribute> {
        let is_large = |kind, normalized: bool| {
            matches!(kind, ComponentType::I32 | ComponentType::U32) && !normalized
        };
        let stored = self.layout().attribute(field.id)?;
        let is_custom = field.id >= AttributeId::FIRST_CUSTOM;
        (is_custom
            && is_large(field.kind, field.normalized)
            && is_large(stored.kind, stored.normalized))
        .then_some(stored)
    }

    /// Fails if a field for joints cannot hold every joint number exactly. A number that is clamped
    /// or rounded would bind its vertex to another joint.
    fn check_joint_field(&self, field: &VertexField) -> Result<()> {
        let most = match field.kind {
            ComponentType::F32 => f64::MAX,
            ComponentType::F16 => 2048.0,
            _ if field.normalized => 0.0,
            kind => kind.full_scale(),
        };
        let last = self.joints().len().saturating_sub(1);
        if field.id == AttributeId::JOINTS && self.is_skinned() && last as f64 > most {
            return Err(Error::argument(format!("the field for joints cannot hold joint {last}")));
        }
        Ok(())
    }
}

/// Fills a field in `out`, which holds a range of the model's vertices.
fn write_integers(
    stored: &Attribute,
    model: &Model,
    vertices: Range<usize>,
    field: &VertexField,
    out: &mut [u8],
) {
    let stride = out.len() / vertices.len();
    for (vertex, target) in vertices.zip(out.chunks_exact_mut(stride)) {
        let mut values = [0, 0, 0, 1];
        let numbers = model.vertex(vertex as u32)[stored.span()].as_chunks().0;
        for (value, &bytes) in values.iter_mut().zip(numbers) {
            *value = u32::from_ne_bytes(bytes);
            if stored.kind != field.kind && *value > i32::MAX as u32 {
                *value = if stored.kind == ComponentType::I32 { 0 } else { i32::MAX as u32 };
            }
        }
        let target = &mut target[field.span()];
        target.copy_from_slice(&bytemuck::bytes_of(&values)[..target.len()]);
    }
}

/// Rounds weights to multiples of 1 / `steps` that keep their sum. The strongest makes up the rest.
fn rounded_weights(weights: Vec4, steps: f32) -> Vec4 {
    let mut counts = (weights * steps).round();
    counts[weights.max_position()] +=
        (weights.element_sum() * steps).round() - counts.element_sum();
    counts / steps
}

/// Checks the fields, and returns the runs of bytes that they fill, in order.
fn covered_spans(fields: &[VertexField], stride: usize) -> Result<Vec<Range<usize>>> {
    const MOST_STRIDE: usize = 1 << 16;
    if fields.is_empty() || stride > MOST_STRIDE {
        return Err(Error::argument(format!(
            "there are {} fields and the stride is {stride}; expected at least 1 and at most {MOST_STRIDE}",
            fields.len()
        )));
    }
    let mut ordered: Vec<_> = fields.iter().enumerate().collect();
    ordered.order_by_key(|(_, field)| field.offset);
    let mut spans = Vec::<Range<usize>>::new();
    for (number, field) in ordered {
        let (span, fault) =
            (field.span(), |cause| Error::argument(format!("fields[{number}] {cause}")));
        if !(1..=4).contains(&field.components) {
            return Err(fault(format!("has {} components; expected 1 to 4", field.components)));
        }
        if span.end > stride {
            return Err(fault(format!("ends at byte {}, past the stride of {stride}", span.end)));
        }
        match spans.last_mut() {
            Some(last) if span.start < last.end => {
                return Err(fault(format!("starts at byte {}, within another field", span.start)));
            }
            Some(last) if span.start == last.end => last.end = span.end,
            _ => spans.push(span),
        }
    }
    Ok(spans)
}
