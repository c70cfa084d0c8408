//! Chooses the layout that a model is quantised to: a shortcode's, or the smallest that shows no loss.

use crate::assemble::{NO_VALUES, Picks, Source, blocks};
use crate::base::error::{Error, Result};
use crate::model::{AttributeId, Bounds, ComponentType, Layout, Mesh, Model, Primitive, Shortcode};
use glam::{Vec3, Vec4};

/// The scale of an axis along which a model is flat. A position that is posed on the CPU is divided
/// by the scale, and must stay finite.
const LEAST_HALF_SIZE: f32 = 1e-24;

/// The most that a texture coordinate may move: an eighth of a pixel in 4,096.
const TEXCOORD_TOLERANCE: f32 = 1.0 / 32_768.0;

impl Model {
    /// Calls `visit` with an attribute's values, block by block. It is not called if there are none.
    fn each_block(&self, id: AttributeId, mut visit: impl FnMut(&[Vec4])) {
        if !self.layout().provides(id) {
            return;
        }
        let (all, mut room) = (0..self.vertex_count(), NO_VALUES);
        for block in blocks(&Picks::Range(all.clone()), all) {
            visit(Source::Decoded(self.vertices(), id).read(&block, &mut room));
        }
    }

    fn holds_for_all(&self, id: AttributeId, holds: impl Fn(Vec4) -> bool) -> bool {
        let mut all = true;
        self.each_block(id, |values| {
            all &= values.iter().fold(true, |all, &value| all & holds(value))
        });
        all
    }

    /// The box around the vertices as they are stored, in whatever space each is.
    pub(super) fn stored_bounds(&self) -> Bounds {
        let (mut min, mut max) = (Vec4::INFINITY, Vec4::NEG_INFINITY);
        self.each_block(AttributeId::POSITION, |positions| {
            for &position in positions {
                (min, max) = (min.min(position), max.max(position));
            }
        });
        Bounds::around(
            [min, max].map(Vec4::truncate).into_iter().filter(|corner| corner.is_finite()),
        )
    }

    /// The layout that a shortcode gives this model. It leaves out the attributes that the model
    /// lacks, and keeps those that a shortcode cannot describe.
    pub(super) fn layout_of_shortcode(
        &self,
        mut code: Shortcode,
        bounds: Bounds,
    ) -> Result<Layout> {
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
        let others = self
            .layout()
            .attributes
            .iter()
            .filter(|attribute| attribute.id > AttributeId::BITANGENT);
        let layout = Layout { sign_unknown: self.layout().sign_unknown, ..layout };
        layout.with_attributes(layout.attributes.iter().chain(others).cloned().collect())
    }

    /// The smallest layout whose error cannot be seen. With `given` bounds, positions are quantised
    /// within those, whatever the error.
    pub(super) fn quantized_layout(&self, given: Option<Bounds>) -> Result<Layout> {
        use ComponentType::{F16, F32, I16, U8, U16};
        let old = self.layout();
        if old.octahedral
            || old.attribute(AttributeId::POSITION).is_none_or(|position| position.kind != F32)
        {
            return Ok(old.clone());
        }
        let is_within = |id, least: f32| {
            self.holds_for_all(id, |value| value == value.clamp(Vec4::splat(least), Vec4::ONE))
        };
        let maps = self.look.materials.iter().flat_map(|material| &material.textures);
        let tolerance =
            TEXCOORD_TOLERANCE / maps.flat_map(|map| map.scale).fold(1.0f32, |a, b| a.max(b.abs()));
        let is_half = |value: f32| (half::f16::from_f32(value).to_f32() - value).abs() <= tolerance;
        let texcoord_storage = |id| {
            if tolerance >= 0.5 / 65_535.0 && is_within(id, 0.0) {
                (U16, true)
            } else if tolerance >= 0.5 / 32_767.0 && is_within(id, -1.0) {
                (I16, true)
            } else if self.holds_for_all(id, |value| is_half(value.x) && is_half(value.y)) {
                (F16, false)
            } else {
                (F32, false)
            }
        };

        let bounds = given.unwrap_or_else(|| self.stored_bounds());
        let half_size = (Vec3::from(bounds.max) * 0.5 - Vec3::from(bounds.min) * 0.5)
            .max(Vec3::splat(LEAST_HALF_SIZE));
        let quantizes_positions =
            given.is_some() || self.hides_position_error((half_size / 65_534.0).length());
        // An octahedral pair has no length, and frame data is added to the normal that it was made for.
        let is_unit = |id| {
            self.holds_for_all(id, |value| (value.truncate().length_squared() - 1.0).abs() < 0.02)
        };
        let vectors = [AttributeId::NORMAL, AttributeId::TANGENT];
        let is_octahedral = vectors.into_iter().all(is_unit);
        let vector = Some(if is_octahedral { (I16, true) } else { (F32, false) });
        let flags = Shortcode::SIGN_ONLY
            | if quantizes_positions { Shortcode::RESCALED } else { 0 }
            | if is_octahedral { Shortcode::OCTAHEDRAL } else { 0 };
        let storages = [
            Some(if quantizes_positions { (I16, true) } else { (F32, false) }),
            Some(texcoord_storage(AttributeId::TEXCOORD)),
            vector,
            vector,
        ];
        let mut code = Shortcode(flags);
        for (field, storage) in (0..).zip(storages) {
            code = code.with_storage(field, storage);
        }
        let mut layout = self.layout_of_shortcode(code, bounds)?;
        if quantizes_positions {
            (layout.scale, layout.bias) =
                (covering(half_size, &bounds).into(), bounds.centre().into());
        }
        for attribute in layout.attributes.iter_mut().filter(|attribute| attribute.kind == F32) {
            (attribute.kind, attribute.normalized) = match attribute.id {
                AttributeId::COLOR if is_within(attribute.id, 0.0) => (U8, true),
                AttributeId::WEIGHTS if is_within(attribute.id, 0.0) => (U16, true),
                AttributeId::TEXCOORD1 => texcoord_storage(attribute.id),
                _ => continue,
            };
        }
        layout.with_attributes(layout.attributes.clone())
    }

    /// Whether moving the positions by `error` would be small beside each mesh and most of its
    /// edges.
    fn hides_position_error(&self, error: f32) -> bool {
        let stored = Bounds::union(self.meshes().iter().map(|mesh| mesh.bounds));
        // Far from the origin, adding the bias rounds more coarsely than the storage does.
        let is_exact = error >= 0.25 * f32::EPSILON * stored.centre().length();
        is_exact && self.geometry.meshes.iter().all(|mesh| self.mesh_hides_error(mesh, error))
    }

    /// Whether a mesh is large beside `error`, and so are nine in ten of a sample of its elements.
    fn mesh_hides_error(&self, mesh: &Mesh, error: f32) -> bool {
        const SAMPLES: usize = 999;
        let size = mesh.bounds.diagonal();
        let corners = mesh.primitive.corners();
        let position = |corner: usize| {
            self.corners(corner..corner + 1).map(|vertex| self.position(vertex)).sum::<Vec3>()
        };
        let (mut short, mut measured) = (0, 0);
        for start in mesh.range().step_by(corners * mesh.elements().div_ceil(SAMPLES)) {
            let edges = (1..corners).map(|step| position(start).distance(position(start + step)));
            let longest = edges.fold(0.0, f32::max);
            if longest > 0.0 {
                short += usize::from(longest < 16.0 * error);
                measured += 1;
            }
        }
        (size == 0.0 || size >= 512.0 * error)
            && (mesh.primitive == Primitive::Points || 10 * short <= measured)
    }
}

/// Widens a scale where it does not reach from the centre of a box to both sides. That happens
/// along a side so thin that rounding moves the centre by much of its length.
fn covering(scale: Vec3, bounds: &Bounds) -> Vec3 {
    let centre = bounds.centre();
    let reach = (Vec3::from(bounds.max) - centre).max(centre - Vec3::from(bounds.min));
    Vec3::select(reach.cmpgt(scale * 1.000_01), reach, scale)
}
