//! Writes a surface's vertices into the model's buffer, moved to where a node puts them.

use super::convert::{BLOCK_VERTICES, Block, Field, NO_VALUES, Source, Values, blocks};
use super::placing::{Placing, Turn, turn_directions};
use super::skinner::Skinner;
use super::surface::Surface;
use crate::model::{Attribute, AttributeId, Influence, Layout};
use glam::{Affine2, Mat4, Vec2, Vec4, Vec4Swizzles};
use std::ops::Range;

/// One copy of a surface in the model.
pub(crate) struct Part<'a> {
    pub(crate) surface: &'a Surface<'a>,
    /// How the surface goes into model space. With `None`, its values are stored as they are.
    pub(crate) placing: Option<Placing>,
    /// The morph target of the surface's first shape.
    pub(crate) first_target: usize,
    /// Whether it has one mesh, which uses all its vertices.
    pub(crate) is_one_mesh: bool,
}

/// The value of an attribute in a surface or a model that lacks it.
pub(super) fn usual_value(id: AttributeId) -> Vec4 {
    match id {
        AttributeId::NORMAL => Vec4::new(0.0, 0.0, 1.0, 1.0),
        AttributeId::TANGENT => Vec4::new(1.0, 0.0, 0.0, 1.0),
        AttributeId::BITANGENT => Vec4::new(0.0, 1.0, 0.0, 1.0),
        AttributeId::COLOR => Vec4::ONE,
        AttributeId::JOINTS => Vec4::ZERO,
        AttributeId::WEIGHTS => Vec4::X,
        _ => Vec4::W,
    }
}

/// What writing some vertices has found: the box around their positions, and whether those stayed
/// finite.
pub(super) struct Written {
    pub(super) min: Vec4,
    pub(super) max: Vec4,
    pub(super) is_finite: bool,
    /// The vertices with more than four influences, by their number in the surface.
    pub(super) long_influences: Vec<(u32, Vec<Influence>)>,
}

impl Default for Written {
    fn default() -> Self {
        Self {
            min: Vec4::INFINITY,
            max: Vec4::NEG_INFINITY,
            is_finite: true,
            long_influences: Vec::new(),
        }
    }
}

pub(super) struct Writer<'a> {
    layout: &'a Layout,
    surface: &'a Surface<'a>,
    placing: Option<(&'a Placing, Turn)>,
    skinner: Skinner<'a>,
    written: Written,
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        layout: &'a Layout,
        surface: &'a Surface<'a>,
        placing: Option<&'a Placing>,
    ) -> Self {
        let skinner = Skinner::new(&surface.influences, placing);
        let placing = placing.map(|placing| (placing, placing.turn()));
        Self { layout, surface, placing, skinner, written: Written::default() }
    }

    /// Fills `bytes` with a range of the surface's vertices.
    pub(super) fn write(
        mut self,
        range: Range<usize>,
        bytes: &mut [u8],
        room: &mut Values,
    ) -> Written {
        let (layout, surface) = (self.layout, self.surface);
        let targets = bytes.chunks_mut(BLOCK_VERTICES * layout.stride);
        for (block, vertices) in blocks(&surface.picks(), range).zip(targets) {
            for attribute in &layout.attributes {
                let field = Field::of(attribute, layout);
                match (attribute.id, surface.source(attribute.id)) {
                    (AttributeId::JOINTS, None) => self.write_influences(&block, room, vertices),
                    (AttributeId::WEIGHTS, None) => {}
                    (AttributeId::TANGENT, None) => {
                        field.write(self.arbitrary_tangents(&block, room), vertices)
                    }
                    (id, None) => {
                        let like = if attribute.is_further(Attribute::COLOR_SETS) {
                            AttributeId::COLOR
                        } else {
                            id
                        };
                        field.convert(&Source::Constant(usual_value(like)), &block, room, vertices)
                    }
                    (id, Some(source)) if self.changes(id) => {
                        let values = source.read(&block, room);
                        self.change(id, values);
                        field.write(values, vertices);
                    }
                    (_, Some(source)) => field.convert(source, &block, room, vertices),
                }
            }
        }
        Written { long_influences: self.skinner.long_influences, ..self.written }
    }

    fn changes(&self, id: AttributeId) -> bool {
        match id {
            AttributeId::POSITION => true,
            AttributeId::NORMAL | AttributeId::TANGENT | AttributeId::BITANGENT => {
                self.placing.is_some()
            }
            AttributeId::TEXCOORD => self.surface.texcoord_transform.is_some(),
            _ => false,
        }
    }

    fn change(&mut self, id: AttributeId, values: &mut [Vec4]) {
        match (id, &self.placing, self.surface.texcoord_transform) {
            (AttributeId::POSITION, ..) => self.place_positions(values),
            (AttributeId::NORMAL, Some((_, turn)), _) => turn_directions(&turn.cofactors, values),
            (AttributeId::BITANGENT, Some((_, turn)), _) => turn_directions(&turn.axes, values),
            (AttributeId::TANGENT, Some((_, turn)), _) => {
                turn_directions(&turn.axes, values);
                values
                    .iter_mut()
                    .for_each(|tangent| tangent.w = turn.side * 1f32.copysign(tangent.w));
            }
            (AttributeId::TEXCOORD, _, Some(transform)) => transform_texcoords(&transform, values),
            _ => {}
        }
    }

    fn place_positions(&mut self, positions: &mut [Vec4]) {
        let Written { mut min, mut max, .. } = self.written;
        match self.placing {
            Some((&Placing { matrix, .. }, _)) if matrix != Mat4::IDENTITY => {
                // Infinity times zero is not a number, which then stays in the sum.
                let mut zeros = Vec4::ZERO;
                for point in positions {
                    let axes = matrix.x_axis * point.xxxx() + matrix.y_axis * point.yyyy();
                    *point = axes + matrix.z_axis * point.zzzz() + matrix.w_axis;
                    (min, max, zeros) = (min.min(*point), max.max(*point), zeros + *point * 0.0);
                }
                self.written.is_finite &= zeros == Vec4::ZERO;
            }
            _ => positions.iter().for_each(|&point| (min, max) = (min.min(point), max.max(point))),
        }
        (self.written.min, self.written.max) = (min, max);
    }

    /// Returns some tangent at right angles to each normal, for a surface without tangents in a
    /// model that has them.
    fn arbitrary_tangents<'v>(&mut self, block: &Block, room: &'v mut Values) -> &'v [Vec4] {
        let usual = Source::Constant(usual_value(AttributeId::NORMAL));
        let values = self.surface.source(AttributeId::NORMAL).unwrap_or(&usual).read(block, room);
        self.change(AttributeId::NORMAL, values);
        for value in values.iter_mut() {
            *value = value.truncate().any_orthonormal_vector().extend(1.0);
        }
        values
    }

    fn write_influences(&mut self, block: &Block, joints: &mut Values, vertices: &mut [u8]) {
        let mut weights = NO_VALUES;
        self.skinner.settle_vertices(block, joints, &mut weights);
        for (id, values) in [(AttributeId::JOINTS, &*joints), (AttributeId::WEIGHTS, &weights)] {
            if let Some(attribute) = self.layout.attribute(id) {
                Field::of(attribute, self.layout).write(values, vertices);
            }
        }
    }
}

fn transform_texcoords(transform: &Affine2, values: &mut [Vec4]) {
    for value in values {
        let moved = transform.transform_point2(value.xy());
        *value = if moved.is_finite() { moved } else { Vec2::ZERO }.extend(0.0).extend(1.0);
    }
}
