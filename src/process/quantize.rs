//! Stores vertices in fewer bytes, and measures what that changes.

use super::rebuild::unpack;
use crate::assemble::{
    BLOCK_VERTICES, Block, Element, Field, NO_VALUES, Picks, Source, blocks, decode_bytes,
};
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::base::parallel::{self, Threads, lock};
use crate::model::{
    AttributeId, Bounds, Buffer, ComponentType, Layout, Model, Pack, Primitive, Shortcode, Vertices,
};
use glam::{Vec3, Vec4};
use std::sync::Mutex;

/// For an axis along which a model is flat. A position that is posed on the CPU is divided by it, and
/// must stay finite.
const LEAST_HALF_SIZE: f32 = 1e-24;

/// The most that a texture coordinate may move: an eighth of a pixel in 4,096.
const TEXCOORD_TOLERANCE: f32 = 1.0 / 32_768.0;
/// The vertices in one share of the work.
const SHARE: usize = 1 << 14;

impl Model {
    /// The same model with smaller vertices. Each attribute's `error` says how much it changed.
    ///
    /// An obj2buf `shortcode` chooses the storage of positions, texture coordinates and the tangent
    /// space. Without one, each is made as small as cannot be seen, and so are colours and weights.
    /// `threads` is as in [`LoadOptions`](crate::LoadOptions). The result needs its own poses.
    pub fn quantized(&self, shortcode: Option<u32>, threads: u32) -> Result<Self> {
        let layout = match shortcode {
            Some(code) => self.layout_of(Shortcode(code).adjusted(), self.stored_bounds())?,
            None => self.invisible_layout(None)?,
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
        let (own, Bounds { min, max }) = (self.stored_bounds(), bounds);
        if !bounds.is_finite() || Vec3::from(min).cmpgt(max.into()).any() {
            return Err(Error::argument(format!("the bounds {min:?} to {max:?} are no box")));
        }
        if self.vertex_count() > 0 && own.joined(bounds) != bounds {
            return Err(Error::argument(format!(
                "the vertices reach from {:?} to {:?}, which is outside the bounds {min:?} to {max:?}",
                own.min, own.max
            )));
        }
        let mut plain = self.clone();
        unpack(&mut plain)?;
        let layout = match shortcode.map(|code| Shortcode(code).adjusted()) {
            Some(code) => plain.layout_of(code, bounds)?,
            None => plain.invisible_layout(Some(bounds))?,
        };
        plain.in_layout(layout, threads)
    }

    fn in_layout(&self, mut layout: Layout, threads: u32) -> Result<Self> {
        if layout == *self.layout() {
            return Ok(self.clone());
        }
        let (stride, threads) =
            (layout.stride, Threads(threads).for_shares(self.vertex_count() / SHARE));
        let outcome = Mutex::new((0, vec![0.0f32; layout.attributes.len()]));
        let vertices = Buffer::of_vertices(self.vertex_count(), stride, |bytes| {
            let shares = bytes.chunks_mut(SHARE * stride).zip((0..).step_by(SHARE));
            parallel::for_each(threads, shares, |(share, first)| {
                let (mut clamped, mut errors) = (0, vec![0.0; layout.attributes.len()]);
                let every_vertex = Picks::Range(0..self.vertex_count());
                let own = blocks(&every_vertex, first..first + share.len() / stride);
                for (block, new) in own.zip(share.chunks_mut(BLOCK_VERTICES * stride)) {
                    clamped |= convert(self.vertices(), &block, &layout, new);
                    measure_errors(self.vertices(), &block, &layout, new, &mut errors);
                }
                let mut all = lock(&outcome);
                all.0 |= clamped;
                all.1.iter_mut().zip(errors).for_each(|(all, own)| *all = all.max(own));
            });
        })?;
        let (clamped, errors) = std::mem::take(&mut *lock(&outcome));
        if let Some(attribute) =
            layout.attributes.iter().find(|it| clamped >> it.id.0.min(31) & 1 != 0)
        {
            let cause =
                format!("the layout's storage cannot hold the range of the {}", attribute.name);
            return Err(Error::argument(cause));
        }
        memory::require_room(self.list_bytes())?;
        for (attribute, error) in layout.attributes.iter_mut().zip(errors) {
            // The length of a vast error overflows, and a baked file holds only finite numbers.
            attribute.error = (attribute.error + error).min(f32::MAX);
        }
        let mut model = self.clone();
        let own = model.geometry.vertices_mut();
        (own.layout, own.buffer) = (layout, vertices);
        model.geometry.measure()?;
        model.check_scene_range()?;
        model.check_size().map(|()| model)
    }

    /// Calls `visit` with an attribute's values, block by block. It is not called if there are none.
    fn each_block(&self, id: AttributeId, mut visit: impl FnMut(&[Vec4])) {
        let (all, mut room) = (0..self.vertex_count(), NO_VALUES);
        for block in blocks(&Picks::Range(all.clone()), all).filter(|_| self.layout().provides(id))
        {
            visit(Source::Decoded(self.vertices(), id).read(&block, &mut room));
        }
    }

    fn holds_for_all(&self, id: AttributeId, holds: impl Fn(Vec4) -> bool) -> bool {
        let mut all = true;
        self.each_block(id, |values| all &= values.iter().fold(true, |all, &own| all & holds(own)));
        all
    }

    /// Around the vertices as they are stored, in whatever space.
    fn stored_bounds(&self) -> Bounds {
        let (mut min, mut max) = (Vec4::INFINITY, Vec4::NEG_INFINITY);
        self.each_block(AttributeId::POSITION, |positions| {
            positions.iter().for_each(|&own| (min, max) = (min.min(own), max.max(own)));
        });
        Bounds::around([min, max].map(Vec4::truncate).into_iter().filter(|own| own.is_finite()))
    }

    /// With the attributes that a shortcode does not describe, and without those the model lacks.
    fn layout_of(&self, mut code: Shortcode, bounds: Bounds) -> Result<Layout> {
        for id in (0..4).map(AttributeId).filter(|&id| !self.layout().provides(id)) {
            code = code.with_storage(id.0.into(), None);
        }
        if !code.stores(AttributeId::POSITION) && self.layout().provides(AttributeId::POSITION) {
            return Err(Error::argument(format!("shortcode {:08X} stores no positions", code.0)));
        }
        let mut layout = code.layout()?;
        (layout.scale, layout.bias) = code.rescaling(bounds);
        if layout.bias != [0.0; 3] {
            layout.scale = covering(layout.scale.into(), &bounds).into();
        }
        for new in &mut layout.attributes {
            let old =
                self.layout().attribute(new.id).or(self.layout().attribute(AttributeId::TANGENT));
            (new.generated, new.error) = old.map_or((false, 0.0), |old| (old.generated, old.error));
        }
        let others = self.layout().attributes.iter().filter(|it| it.id > AttributeId::BITANGENT);
        let layout = Layout { sign_unknown: self.layout().sign_unknown, ..layout };
        layout.with_attributes(layout.attributes.iter().chain(others).cloned().collect())
    }

    /// With `given` bounds, positions are always quantised.
    fn invisible_layout(&self, given: Option<Bounds>) -> Result<Layout> {
        use ComponentType::{F16, F32, I16, U8, U16};
        let old = self.layout();
        if old.octahedral || old.attribute(AttributeId::POSITION).is_none_or(|it| it.kind != F32) {
            return Ok(old.clone());
        }
        let is_within = |id, least: f32| {
            self.holds_for_all(id, |own| own == own.clamp(Vec4::splat(least), Vec4::ONE))
        };
        let maps = self.look.materials.iter().flat_map(|material| &material.textures);
        let tolerance =
            TEXCOORD_TOLERANCE / maps.flat_map(|map| map.scale).fold(1.0f32, |a, b| a.max(b.abs()));
        let is_half = |it: f32| (half::f16::from_f32(it).to_f32() - it).abs() <= tolerance;
        let of_texcoords = |id| match () {
            () if tolerance >= 0.5 / 65_535.0 && is_within(id, 0.0) => (U16, true),
            () if tolerance >= 0.5 / 32_767.0 && is_within(id, -1.0) => (I16, true),
            () if self.holds_for_all(id, |own| is_half(own.x) && is_half(own.y)) => (F16, false),
            () => (F32, false),
        };

        let bounds = given.unwrap_or_else(|| self.stored_bounds());
        let half_size = (Vec3::from(bounds.max) * 0.5 - Vec3::from(bounds.min) * 0.5)
            .max(Vec3::splat(LEAST_HALF_SIZE));
        let has_room =
            given.is_some() || self.hides_position_error((half_size / 65_534.0).length());
        // An octahedral pair has no length, and frame data is added to the normal that it was made for.
        let is_unit =
            |id| self.holds_for_all(id, |own| (own.truncate().length_squared() - 1.0).abs() < 0.02);
        let vectors = [AttributeId::NORMAL, AttributeId::TANGENT];
        let packs = vectors.into_iter().all(is_unit);
        let vector = Some(if packs { (I16, true) } else { (F32, false) });
        let flags = Shortcode::SIGN_ONLY
            | if has_room { Shortcode::RESCALED } else { 0 }
            | if packs { Shortcode::OCTAHEDRAL } else { 0 };
        let storages = [
            Some(if has_room { (I16, true) } else { (F32, false) }),
            Some(of_texcoords(AttributeId::TEXCOORD)),
            vector,
            vector,
        ];
        let code = (0..)
            .zip(storages)
            .fold(Shortcode(flags), |code, (field, it)| code.with_storage(field, it));
        let mut layout = self.layout_of(code, bounds)?;
        if has_room {
            (layout.scale, layout.bias) =
                (covering(half_size, &bounds).into(), bounds.centre().into());
        }
        for attribute in layout.attributes.iter_mut().filter(|it| it.kind == F32) {
            (attribute.kind, attribute.normalized) = match attribute.id {
                AttributeId::COLOR if is_within(attribute.id, 0.0) => (U8, true),
                AttributeId::WEIGHTS if is_within(attribute.id, 0.0) => (U16, true),
                AttributeId::TEXCOORD1 => of_texcoords(attribute.id),
                _ => continue,
            };
        }
        layout.with_attributes(layout.attributes.clone())
    }

    /// Whether an error is small beside each mesh, and beside most of its edges.
    fn hides_position_error(&self, error: f32) -> bool {
        const SAMPLES: usize = 999;
        let stored = Bounds::union(self.meshes().iter().map(|mesh| mesh.bounds));
        // Far from the origin, adding the bias rounds more coarsely than the storage does.
        let is_exact = error >= 0.25 * f32::EPSILON * stored.centre().length();
        is_exact
            && self.geometry.meshes.iter().all(|mesh| {
                let size = Vec3::from(mesh.bounds.max).distance(mesh.bounds.min.into());
                let corners = mesh.primitive.corners();
                let starts = mesh.range().step_by(corners * mesh.elements().div_ceil(SAMPLES));
                let longest = |start: usize| {
                    let ends = |step| {
                        self.corners(start + step..start + step + 1)
                            .map(|it| self.position(it))
                            .sum::<Vec3>()
                    };
                    (1..corners).map(|step| ends(0).distance(ends(step))).fold(0.0, f32::max)
                };
                let edges = starts.map(longest).filter(|&length| length > 0.0);
                let (short, all) = edges.fold((0, 0), |(short, all), it| {
                    (short + usize::from(it < 16.0 * error), all + 1)
                });
                (size == 0.0 || size >= 512.0 * error)
                    && (mesh.primitive == Primitive::Points || 10 * short <= all)
            })
    }
}

/// Widens a scale where it does not reach from the centre of a box to both sides. That happens
/// along a side so thin that rounding moves the centre by much of its length.
fn covering(scale: Vec3, bounds: &Bounds) -> Vec3 {
    let centre = bounds.centre();
    let reach = (Vec3::from(bounds.max) - centre).max(centre - Vec3::from(bounds.min));
    Vec3::select(reach.cmpgt(scale * 1.000_01), reach, scale)
}

/// Writes one block in a new layout. Returns what [`Layout::encode`] does.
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
