//! The vertices of the CPU skinning route.
//!
//! They are floats, but shaders undo the packing of the model's own vertices. So a packed model's posed
//! vertices are packed alike, without being rounded.

use super::convert::Geometry;
use crate::animate::{Pose, SkinTargets, Strided};
use crate::base::error::Result;
use crate::base::memory;
use crate::model::{Attribute, AttributeId, Layout, Model, Pack, to_octahedral};
use glam::{Vec3, Vec4};
use std::cell::Cell;

const POSED: [AttributeId; 4] =
    [AttributeId::POSITION, AttributeId::NORMAL, AttributeId::TANGENT, AttributeId::BITANGENT];

pub(super) struct PosedVertices {
    pub(super) layout: Layout,
    /// The model's own layout, if a shader does more with it than to read floats.
    packing: Option<Layout>,
    /// After a split: the model's vertex behind each of the buffer's.
    origins: Option<Vec<u32>>,
}

fn is_packed(layout: &Layout) -> bool {
    layout.is_rescaled()
        || layout.octahedral
        || layout.legacy_signed
        || layout.attribute(AttributeId::BITANGENT).is_some()
        || !matches!(layout.sign_pack, Pack::None | Pack::TangentW)
}

impl PosedVertices {
    pub(super) fn new(model: &Model, geometry: &Geometry) -> Result<Self> {
        let stored = model.layout();
        let packing = is_packed(stored).then(|| stored.clone());
        let is_posed = |&id: &AttributeId| match id {
            AttributeId::BITANGENT => stored.bitangent_vector().is_some(),
            _ => stored.provides(id),
        };
        let floats = |id| {
            Attribute::floats(
                id,
                if packing.is_some() || id == AttributeId::TANGENT { 4 } else { 3 },
            )
        };
        let layout = Layout::packed(POSED.into_iter().filter(is_posed).map(floats).collect())?;
        Ok(Self {
            layout,
            packing,
            origins: geometry.origins.as_deref().map(memory::copied).transpose()?,
        })
    }

    /// The floats that [`PosedVertices::fill`] needs for a model with so many vertices.
    pub(super) fn room(&self, vertices: usize) -> usize {
        self.layout.stride / 4 * (vertices + self.origins.as_ref().map_or(0, Vec::len))
    }

    pub(super) fn fill<'a>(&self, room: &'a mut [f32], pose: &Pose) -> Result<&'a [f32]> {
        let stride = self.layout.stride / 4;
        let (posed, split) = room.split_at_mut(stride * pose.vertex_count());
        let starts = POSED
            .map(|id| self.layout.attribute(id).map(|attribute| usize::from(attribute.offset) / 4));
        let cells = Cell::from_mut(&mut *posed).as_slice_of_cells();
        let [positions, normals, tangents, _] =
            starts.map(|start| Some(Strided::new(&cells[start?..], stride)));
        pose.skin(&SkinTargets { positions, normals, tangents })?;
        if let Some(packing) = &self.packing {
            let packer = Packer::new(packing);
            for vertex in posed.chunks_exact_mut(stride) {
                let values = starts
                    .map(|start| start.map_or(Vec4::ZERO, |at| Vec4::from_slice(&vertex[at..])));
                for (start, value) in starts.into_iter().zip(packer.pack(values)) {
                    if let Some(at) = start {
                        value.write_to_slice(&mut vertex[at..]);
                    }
                }
            }
        }
        let Some(origins) = &self.origins else { return Ok(posed) };
        for (copy, &origin) in split.chunks_exact_mut(stride).zip(origins) {
            copy.copy_from_slice(&posed[origin as usize * stride..][..stride]);
        }
        Ok(split)
    }
}

/// The inverse of what `glsl.rs` writes. Values are in the order of [`POSED`].
struct Packer<'a> {
    layout: &'a Layout,
    /// The largest integer of each attribute that is under the legacy rule.
    legacy_scales: [Option<f32>; 4],
    /// Which value holds the bitangent's sign, and in which component.
    sign_place: Option<(usize, usize)>,
}

impl<'a> Packer<'a> {
    fn new(layout: &'a Layout) -> Self {
        let legacy = |id| layout.attribute(id).filter(|attribute| layout.is_legacy(attribute));
        let sign_place = layout.sign_place().and_then(|(holder, component)| {
            Some((POSED.iter().position(|&id| id == holder.id)?, component))
        });
        Self {
            layout,
            legacy_scales: POSED.map(|id| Some(legacy(id)?.kind.full_scale() as f32)),
            sign_place,
        }
    }

    fn pack(&self, [position, normal, tangent, _]: [Vec4; 4]) -> [Vec4; 4] {
        let (layout, sign) = (self.layout, tangent.w);
        let [normal, tangent] = [normal, tangent].map(Vec4::truncate);
        let direction = |vector: Vec3| {
            let stored = if layout.octahedral { to_octahedral(vector).extend(0.0) } else { vector };
            stored.extend(1.0)
        };
        // A flat model has no extent to measure one axis by.
        let place = (position.truncate() - Vec3::from(layout.bias)) / Vec3::from(layout.scale);
        let place =
            Vec3::select(place.is_nan_mask(), Vec3::ZERO, place).clamp(Vec3::MIN, Vec3::MAX);
        let bitangent = normal.cross(tangent) * sign;
        let mut values =
            [place.extend(1.0), direction(normal), direction(tangent), direction(bitangent)];
        if layout.tangent_pack != Pack::None {
            let [pair, tangent] = [normal, tangent].map(to_octahedral);
            values[1] = Vec4::new(pair.x, pair.y, tangent.x, tangent.y);
        }
        for (value, most) in values.iter_mut().zip(self.legacy_scales) {
            if let Some(most) = most {
                *value += (*value - 1.0) / (2.0 * most);
            }
        }
        if let Some((holder, component)) = self.sign_place {
            values[holder][component] = sign;
        }
        values
    }
}
