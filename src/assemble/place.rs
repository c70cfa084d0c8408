//! Writes a surface's vertices into the model's buffer, moved to where a node puts them.

use super::convert::{BLOCK_VERTICES, Block, Field, NO_VALUES, Source, Values, blocks};
use super::influences::RawInfluence;
use super::surface::Surface;
use crate::model::{AttributeId, Influence, Layout, Offset, are_finite};
use glam::{Affine2, Mat3, Mat3A, Mat4, Vec2, Vec3, Vec3A, Vec4, Vec4Swizzles};
use std::ops::Range;

/// One copy of a surface in the model.
pub(crate) struct Part<'a> {
    pub(crate) surface: &'a Surface<'a>,
    /// Without one, the values are stored as they are.
    pub(crate) placing: Option<Placing>,
    /// The morph target of the surface's first shape.
    pub(crate) first_target: usize,
    /// Whether it has one mesh, which uses all its vertices.
    pub(crate) is_one_mesh: bool,
}

/// How one copy of a surface goes into model space. Its normals and weights are normalised.
#[derive(Clone)]
pub(crate) struct Placing {
    pub(crate) matrix: Mat4,
    /// The model's joint for each of the surface's. Without any, its influences do not count.
    pub(crate) joints: Vec<u16>,
    /// The joint that vertices without weights follow.
    pub(crate) carrier: Option<u16>,
}

/// What a placing does to directions.
pub(super) struct Turn {
    axes: Mat3A,
    /// For normals, which must stay at right angles to the surface.
    cofactors: Mat3A,
    /// -1 if it mirrors, and else 1.
    side: f32,
}

impl Placing {
    pub(super) fn is_mirror(&self) -> bool {
        Mat3::from_mat4(self.matrix).determinant().signum() < 0.0
    }

    pub(super) fn turn(&self) -> Turn {
        let axes = Mat3::from_mat4(self.matrix);
        let (x, y, z, side) = (axes.x_axis, axes.y_axis, axes.z_axis, axes.determinant().signum());
        let cofactors = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * side;
        Turn { axes: axes.into(), cofactors: cofactors.into(), side }
    }
}

impl Turn {
    /// `normal` is the vertex's own, before it is turned and normalised.
    pub(super) fn offset(&self, offset: Offset, normal: Vec3) -> Offset {
        let turned = self.cofactors * offset.normal / (self.cofactors * normal).length();
        let normal = if turned.is_finite() { turned } else { Vec3::ZERO };
        Offset { position: self.axes * offset.position, normal }
    }
}

/// What is already of unit length keeps its digits.
#[inline(always)]
fn unit(vector: Vec3A) -> Vec3A {
    if (vector.length_squared() - 1.0).abs() <= 4e-7 {
        vector
    } else {
        Vec3::from(vector).normalize_or(Vec3::Z).into()
    }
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

/// What was learnt from writing some vertices.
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
    /// The influences of the last vertex as they were given, and as they are stored.
    given: Vec<RawInfluence>,
    stored: Vec<Influence>,
    written: Written,
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        layout: &'a Layout,
        surface: &'a Surface<'a>,
        placing: Option<&'a Placing>,
    ) -> Self {
        let placing = placing.map(|placing| (placing, placing.turn()));
        Self {
            layout,
            surface,
            placing,
            given: Vec::new(),
            stored: Vec::new(),
            written: Written::default(),
        }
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
                        field.write(self.any_tangents(&block, room), vertices)
                    }
                    (id, None) => {
                        field.convert(&Source::Constant(usual_value(id)), &block, room, vertices)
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
        self.written
    }

    fn changes(&self, id: AttributeId) -> bool {
        match id {
            AttributeId::POSITION => true,
            AttributeId::NORMAL | AttributeId::TANGENT => self.placing.is_some(),
            AttributeId::TEXCOORD => self.surface.texcoord_transform.is_some(),
            _ => false,
        }
    }

    fn change(&mut self, id: AttributeId, values: &mut [Vec4]) {
        match (id, &self.placing, self.surface.texcoord_transform) {
            (AttributeId::POSITION, ..) => self.place_positions(values),
            (AttributeId::NORMAL, Some((_, turn)), _) => {
                for normal in values {
                    *normal = unit(turn.cofactors * Vec3A::from_vec4(*normal)).extend(0.0);
                }
            }
            (AttributeId::TANGENT, Some((_, turn)), _) => {
                for tangent in values {
                    let direction = unit(turn.axes * Vec3A::from_vec4(*tangent));
                    *tangent = direction.extend(turn.side * tangent.w.signum());
                }
            }
            (AttributeId::TEXCOORD, _, Some(transform)) => transform_texcoords(&transform, values),
            _ => {}
        }
    }

    fn place_positions(&mut self, positions: &mut [Vec4]) {
        if let Some((Placing { matrix, .. }, _)) = self.placing
            && *matrix != Mat4::IDENTITY
        {
            for point in positions.iter_mut() {
                let axes = matrix.x_axis * point.xxxx() + matrix.y_axis * point.yyyy();
                *point = axes + matrix.z_axis * point.zzzz() + matrix.w_axis;
            }
            self.written.is_finite &= are_finite(positions);
        }
        let (mut min, mut max) = (self.written.min, self.written.max);
        for &point in &*positions {
            (min, max) = (min.min(point), max.max(point));
        }
        (self.written.min, self.written.max) = (min, max);
    }

    /// For a surface without tangents, in a model that has them.
    fn any_tangents<'v>(&mut self, block: &Block, room: &'v mut Values) -> &'v [Vec4] {
        let usual = Source::Constant(usual_value(AttributeId::NORMAL));
        let values = self.surface.source(AttributeId::NORMAL).unwrap_or(&usual).read(block, room);
        self.change(AttributeId::NORMAL, values);
        for value in values.iter_mut() {
            *value = value.truncate().any_orthonormal_vector().extend(1.0);
        }
        values
    }

    fn write_influences(&mut self, block: &Block, joints: &mut Values, vertices: &mut [u8]) {
        let (mut weights, mut strongest, surface) = (NO_VALUES, None, self.surface);
        let mut visit = |at: usize, given: &[RawInfluence]| {
            // Neighbours mostly have the same influences.
            let [own_joints, own_weights] = match strongest {
                Some(known) if given == self.given => known,
                _ => *strongest.insert(self.settle(given)),
            };
            (joints[at], weights[at]) = (own_joints, own_weights);
            if self.stored.len() > 4 {
                let vertex = (block.range.start + at) as u32;
                self.written.long_influences.push((vertex, self.stored.clone()));
            }
        };
        surface.influences.each(block, &mut visit);
        for (id, values) in [(AttributeId::JOINTS, &*joints), (AttributeId::WEIGHTS, &weights)] {
            if let Some(attribute) = self.layout.attribute(id) {
                Field::of(attribute, self.layout).write(values, vertices);
            }
        }
    }

    /// Works out a vertex's influences in the model, and returns its four joints and four weights.
    fn settle(&mut self, given: &[RawInfluence]) -> [Vec4; 2] {
        given.clone_into(&mut self.given);
        self.stored.clear();
        for &RawInfluence { joint, weight } in given {
            let joint = match self.placing {
                Some((placing, _)) => placing.joints.get(joint as usize).copied(),
                None => Some(joint as u16),
            };
            self.stored.extend(joint.map(|joint| Influence { joint, weight }));
        }
        if let Some((placing, _)) = self.placing {
            Influence::normalize(&mut self.stored);
            if self.stored.is_empty() {
                self.stored.extend(placing.carrier.map(|joint| Influence { joint, weight: 1.0 }));
            }
        }
        Influence::strongest(&self.stored).map(Vec4::from)
    }
}

fn transform_texcoords(transform: &Affine2, values: &mut [Vec4]) {
    for value in values {
        let moved = transform.transform_point2(value.xy());
        *value = if moved.is_finite() { moved } else { Vec2::ZERO }.extend(0.0).extend(1.0);
    }
}
