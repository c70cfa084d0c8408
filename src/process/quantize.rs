//! Stores vertices in fewer bytes, and measures what that changes.

use super::rebuild::unpack;
use crate::assemble::{
    BLOCK_VERTICES, Block, Element, Field, NO_VALUES, Picks, Source, blocks, decode_bytes,
};
use crate::base::error::{Error, Result};
use crate::base::parallel::{self, Threads, lock};
use crate::model::{
    AttributeId, Bounds, Buffer, ComponentType, Layout, Model, Pack, Shortcode, Vertices,
};
use glam::{Vec3, Vec4};
use std::sync::Mutex;

/// The vertices in one share of the work.
const SHARE: usize = 1 << 14;

impl Model {
    /// The same model with smaller vertices. Each attribute's `error` says how much it changed.
    ///
    /// An obj2buf `shortcode` chooses the storage of positions, texture coordinates and the tangent
    /// space. Without one, they and the colours and weights each get a small type whose loss is
    /// seldom visible. Very dark gradients in linear vertex colours can show bands.
    /// `threads` is as in [`LoadOptions`](crate::LoadOptions). The result needs its own poses.
    pub fn quantized(&self, shortcode: Option<u32>, threads: u32) -> Result<Self> {
        let layout = match shortcode {
            Some(code) => {
                self.layout_of_shortcode(Shortcode(code).adjusted(), self.stored_bounds())?
            }
            None => self.quantized_layout(None)?,
        };
        self.in_layout(layout, threads)
    }

    /// As [`Model::quantized`], but positions go on the grid that `bounds` gives, whatever its error.
    /// Models that are given the same box keep their common vertices in common.
    pub fn quantized_within(
        &self,
        bounds: Bounds,
        shortcode: Option<u32>,
        threads: u32,
    ) -> Result<Self> {
        let (stored, Bounds { min, max }) = (self.stored_bounds(), bounds);
        if !bounds.is_finite() || Vec3::from(min).cmpgt(max.into()).any() {
            return Err(Error::argument(format!("the bounds {min:?} to {max:?} are no box")));
        }
        if self.vertex_count() > 0 && stored.joined(bounds) != bounds {
            return Err(Error::argument(format!(
                "the vertices reach from {:?} to {:?}, which is outside the bounds {min:?} to {max:?}",
                stored.min, stored.max
            )));
        }
        let mut plain = self.try_clone()?;
        unpack(&mut plain)?;
        let layout = match shortcode.map(|code| Shortcode(code).adjusted()) {
            Some(code) => plain.layout_of_shortcode(code, bounds)?,
            None => plain.quantized_layout(Some(bounds))?,
        };
        plain.in_layout(layout, threads)
    }

    /// The model with its vertices converted to `layout`, and each attribute's error measured.
    fn in_layout(&self, mut layout: Layout, threads: u32) -> Result<Self> {
        if layout == *self.layout() {
            return self.try_clone();
        }
        let (stride, threads) =
            (layout.stride, Threads(threads).for_shares(self.vertex_count() / SHARE));
        let outcome = Mutex::new((0, vec![0.0f32; layout.attributes.len()]));
        let vertices = Buffer::of_vertices(self.vertex_count(), stride, |bytes| {
            let shares = bytes.chunks_mut(SHARE * stride).zip((0..).step_by(SHARE));
            parallel::for_each(threads, shares, |(share, first)| {
                let (mut clamped, mut errors) = (0, vec![0.0; layout.attributes.len()]);
                let every_vertex = Picks::Range(0..self.vertex_count());
                let in_share = blocks(&every_vertex, first..first + share.len() / stride);
                for (block, new) in in_share.zip(share.chunks_mut(BLOCK_VERTICES * stride)) {
                    clamped |= convert(self.vertices(), &block, &layout, new);
                    measure_errors(self.vertices(), &block, &layout, new, &mut errors);
                }
                let (all_clamped, all_errors) = &mut *lock(&outcome);
                *all_clamped |= clamped;
                for (largest, error) in all_errors.iter_mut().zip(errors) {
                    *largest = largest.max(error);
                }
            });
        })?;
        let (clamped, errors) = std::mem::take(&mut *lock(&outcome));
        if let Some(attribute) =
            layout.attributes.iter().find(|attribute| clamped >> attribute.id.0.min(31) & 1 != 0)
        {
            let cause =
                format!("the layout's storage cannot hold the range of the {}", attribute.name);
            return Err(Error::argument(cause));
        }
        for (attribute, error) in layout.attributes.iter_mut().zip(errors) {
            // The length of a vast error overflows, and a baked file holds only finite numbers.
            attribute.error = (attribute.error + error).min(f32::MAX);
        }
        let mut model = self.try_clone()?;
        let stored = model.geometry.vertices_mut();
        (stored.layout, stored.buffer) = (layout, vertices);
        model.geometry.measure()?;
        model.check_scene_range()?;
        model.check_size()?;
        Ok(model)
    }
}

/// Writes one block in a new layout. Returns a bit for the id of each attribute that was clamped.
fn convert(old: &Vertices, block: &Block, layout: &Layout, new: &mut [u8]) -> u32 {
    let has_bytes = layout.attributes.iter().any(|attribute| attribute.kind == ComponentType::I8);
    let clamped = layout
        .encode(has_bytes, new, |id, values| _ = Source::Decoded(old, id).read(block, values));
    let mut room = NO_VALUES;
    for attribute in
        layout.attributes.iter().filter(|attribute| attribute.id > AttributeId::BITANGENT)
    {
        let source = match old.layout.attribute(attribute.id) {
            Some(same) if Element::of(same) == Element::of(attribute) => {
                Source::stored(old, same.id)
            }
            _ => Source::Decoded(old, attribute.id),
        };
        Field::of(attribute, layout).convert(&source, block, &mut room, new);
    }
    clamped
}

/// Raises `errors`, which has an entry for each new attribute, to the most that a block has changed.
fn measure_errors(old: &Vertices, block: &Block, layout: &Layout, new: &[u8], errors: &mut [f32]) {
    let (mut before, mut after) = (NO_VALUES, NO_VALUES);
    let mut largest_change = |id| {
        let before = Source::Decoded(old, id).read(block, &mut before);
        decode_bytes(layout, new, id, &Picks::Range(0..before.len()), &mut after[..before.len()]);
        let changes = before.iter().zip(&after).map(|(&before, &after)| after - before);
        if id <= AttributeId::BITANGENT && id != AttributeId::TEXCOORD {
            changes.map(Vec4::length_squared).fold(0.0, f32::max).sqrt()
        } else {
            changes.map(Vec4::abs).fold(Vec4::ZERO, Vec4::max).max_element()
        }
    };
    for (attribute, error) in layout.attributes.iter().zip(errors) {
        if attribute.id == AttributeId::NORMAL && layout.tangent_pack != Pack::None {
            *error = error.max(largest_change(AttributeId::TANGENT));
        }
        if attribute.id != AttributeId::BITANGENT || attribute.components > 1 {
            *error = error.max(largest_change(attribute.id));
        }
    }
}
