//! Normals for a model whose format has no smoothing rules of its own.

use super::rebuild::{Replacement, rebuild, unpack};
use super::weld::vector_key;
use crate::assemble::Picks;
use crate::base::error::Result;
use crate::base::memory::{self, Gather, Temporary};
use crate::model::{Attribute, AttributeId, Model, Primitive};
use foldhash::HashMap;
use glam::{DVec3, Vec3};

/// The normal of a polygon's mean plane; its length is twice the area projected on that plane.
pub(crate) fn polygon_normal(mut corners: impl Iterator<Item = DVec3>) -> DVec3 {
    // Relative to a corner, so that a small face far from the origin keeps its precision.
    let first = corners.next().unwrap_or_default();
    let (mut sum, mut previous_edge) = (DVec3::ZERO, DVec3::ZERO);
    for corner in corners {
        let edge = corner - first;
        sum += previous_edge.cross(edge);
        previous_edge = edge;
    }
    sum
}

impl Model {
    /// For each vertex, the mean direction of the triangles that meet at its position.
    pub(crate) fn smooth_normals(&self) -> Result<Vec<Vec3>> {
        let mut places = HashMap::default();
        places.try_reserve(self.vertex_count())?;
        let place_of = (0..self.vertex_count() as u32)
            .map(|vertex| {
                let next = places.len();
                *places.entry(vector_key(self.position(vertex))).or_insert(next)
            })
            .gather_temporary()?;
        let mut sums = Temporary::from(memory::filled(DVec3::ZERO, places.len())?);
        for triangle in 0..self.count(Primitive::Triangles) {
            let corners = || self.corners(3 * triangle..3 * triangle + 3);
            let normal = polygon_normal(corners().map(|vertex| self.position(vertex).as_dvec3()));
            for vertex in corners() {
                sums[place_of[vertex as usize]] += normal;
            }
        }
        place_of.iter().map(|&place| sums[place].normalize_or(DVec3::Z).as_vec3()).gather()
    }
}

/// Adds smooth normals to a model that has triangles and no normals.
pub(crate) fn generate_normals(model: &mut Model) -> Result<()> {
    if model.layout().provides(AttributeId::NORMAL) || model.count(Primitive::Triangles) == 0 {
        return Ok(());
    }
    unpack(model)?;
    let attribute = Attribute { generated: true, ..Attribute::floats(AttributeId::NORMAL, 3) };
    let normals = Replacement::new(attribute, model.smooth_normals()?.into());
    rebuild(model, Picks::Range(0..model.vertex_count()), &[normals])
}
