//! Stores vertices in fewer bytes, and measures what that changes.

use super::encode::Corner;
use crate::error::{Error, Result};
use crate::memory;
use crate::model::{
    Attribute, AttributeId, Bounds, Buffer, ComponentType, Layout, Model, Pack, Primitive,
    Shortcode,
};
use crate::parallel::{self, Threads, lock};
use glam::{Vec2, Vec3, Vec4};
use std::sync::{Arc, Mutex};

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
            Some(code) => self.layout_of(Shortcode(code).adjusted())?,
            None => self.invisible_layout()?,
        };
        if layout == self.layout {
            return Ok(self.clone());
        }
        let (stride, threads) =
            (layout.stride, Threads(threads).for_shares(self.vertex_count() / SHARE));
        let outcome = Mutex::new((0, vec![0.0f32; layout.attributes.len()]));
        let vertices = Buffer::of_vertices(self.vertex_count(), stride, |bytes| {
            let shares = bytes
                .chunks_mut(SHARE * stride)
                .zip(self.vertex_bytes().chunks(SHARE * self.layout.stride));
            parallel::for_each(threads, shares, |(new, old)| {
                let (mut clamped, mut errors) = (0, vec![0.0; layout.attributes.len()]);
                for (new, old) in
                    new.chunks_exact_mut(stride).zip(old.chunks_exact(self.layout.stride))
                {
                    clamped |= convert(&self.layout, old, &layout, new, &mut errors);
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
        memory::probe(self.list_bytes())?;
        let skeleton = Arc::new((*self.skeleton).clone());
        let mut model = Self {
            layout,
            vertices,
            skeleton,
            shortcode: None,
            skin: Arc::default(),
            ..self.clone()
        };
        for (attribute, error) in model.layout.attributes.iter_mut().zip(errors) {
            // The length of a vast error overflows, and a baked file holds only finite numbers.
            attribute.error = (attribute.error + error).min(f32::MAX);
        }
        model.measure();
        model.check_size().map(|()| model)
    }

    /// With the attributes that a shortcode does not describe, and without those the model lacks.
    fn layout_of(&self, mut code: Shortcode) -> Result<Layout> {
        for id in (0..4).map(AttributeId).filter(|&id| !self.layout.provides(id)) {
            code = code.with_storage(id.0.into(), None);
        }
        if !code.stores(AttributeId::POSITION) && self.layout.provides(AttributeId::POSITION) {
            return Err(Error::argument(format!("shortcode {:08X} stores no positions", code.0)));
        }
        let mut layout = code.layout()?;
        let all = || self.each_vertex().map(|vertex| self.layout.position(vertex));
        let bounds = Bounds::around(all());
        (layout.scale, layout.bias) = code.rescaling(bounds);
        if layout.bias != [0.0; 3] {
            layout.scale = covering(layout.scale.into(), &bounds).into();
        }
        for new in &mut layout.attributes {
            let old = self.layout.attribute(new.id).or(self.layout.attribute(AttributeId::TANGENT));
            (new.generated, new.error) = old.map_or((false, 0.0), |old| (old.generated, old.error));
        }
        let others = self.layout.attributes.iter().filter(|it| it.id > AttributeId::BITANGENT);
        let layout = Layout { sign_unknown: self.layout.sign_unknown, ..layout };
        layout.with_attributes(layout.attributes.iter().chain(others).cloned().collect())
    }

    fn invisible_layout(&self) -> Result<Layout> {
        use ComponentType::{F16, F32, I16, U8, U16};
        let old = &self.layout;
        if old.octahedral || old.attribute(AttributeId::POSITION).is_none_or(|it| it.kind != F32) {
            return Ok(old.clone());
        }
        let values = |id| self.decode(id).into_iter().flatten().map(Vec4::from);
        let is_within = |id, least: f32| {
            values(id).all(|it| it.min_element() >= least && it.max_element() <= 1.0)
        };
        let maps = self.materials.iter().flat_map(|material| &material.textures);
        let tolerance =
            TEXCOORD_TOLERANCE / maps.flat_map(|map| map.scale).fold(1.0f32, |a, b| a.max(b.abs()));
        let is_half = |it: f32| (half::f16::from_f32(it).to_f32() - it).abs() <= tolerance;
        let of_texcoords = |id| match () {
            () if tolerance >= 0.5 / 65_535.0 && is_within(id, 0.0) => (U16, true),
            () if tolerance >= 0.5 / 32_767.0 && is_within(id, -1.0) => (I16, true),
            () if values(id).all(|it| is_half(it.x) && is_half(it.y)) => (F16, false),
            () => (F32, false),
        };

        let bounds = Bounds::around(values(AttributeId::POSITION).map(Vec4::truncate));
        let half_size = (Vec3::from(bounds.max) * 0.5 - Vec3::from(bounds.min) * 0.5)
            .max(Vec3::splat(f32::MIN_POSITIVE));
        let has_room = self.hides_position_error((half_size / 65_534.0).length());
        // An octahedral pair has no length, and frame data is added to the normal that it was made for.
        let is_unit = |id| values(id).all(|it| (it.truncate().length_squared() - 1.0).abs() < 0.02);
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
        let mut layout = self.layout_of(code)?;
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
        // Far from the origin, adding the bias rounds more coarsely than the storage does.
        let is_exact = error >= 0.25 * f32::EPSILON * self.bounds().centre().length();
        is_exact
            && self.meshes.iter().all(|mesh| {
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

/// Raises `errors`, which has an entry for each new attribute. Returns what [`Layout::encode`] does.
fn convert(from: &Layout, old: &[u8], to: &Layout, new: &mut [u8], errors: &mut [f32]) -> u32 {
    let value = |id| Vec4::from(from.decode(id, old));
    let mut corner = Corner {
        position: from.position(old),
        texcoord: Vec2::from_slice(value(AttributeId::TEXCOORD).as_ref()),
        normal: value(AttributeId::NORMAL).truncate(),
        ..Corner::default()
    };
    if to.provides(AttributeId::TANGENT) {
        let tangent = value(AttributeId::TANGENT);
        (corner.tangent, corner.sign) = (tangent.truncate(), tangent.w);
    }
    if to.bitangent_vector().is_some() {
        corner.bitangent = value(AttributeId::BITANGENT).truncate();
    }
    let is_same = |it: &Attribute| {
        from.attribute(it.id).filter(|old| (old.kind, old.normalized) == (it.kind, it.normalized))
    };
    let clamped =
        to.encode(&corner, to.attributes.iter().any(|it| it.kind == ComponentType::I8), new);
    for (attribute, error) in to.attributes.iter().zip(errors) {
        let id = attribute.id;
        match is_same(attribute) {
            _ if id <= AttributeId::BITANGENT => {}
            Some(same) => new[attribute.span()].copy_from_slice(&old[same.span()]),
            None => attribute.store(value(id).into(), new),
        }
        let change = |id| Vec4::from(to.decode(id, new)) - value(id);
        *error = error.max(match id {
            AttributeId::NORMAL if to.tangent_pack != Pack::None => {
                change(id).length().max(change(AttributeId::TANGENT).length())
            }
            AttributeId::BITANGENT if attribute.components == 1 => 0.0,
            AttributeId::POSITION
            | AttributeId::NORMAL
            | AttributeId::TANGENT
            | AttributeId::BITANGENT => change(id).length(),
            _ => change(id).abs().max_element(),
        });
    }
    clamped
}
