//! Mends a surface whose values are not finite, and gives normals to one that lacks them.
//!
//! These steps copy what they change. A sound surface only passes the checks at their start.

use super::convert::Source;
use super::corners::{Corners, Marks};
use super::stream::{Element, Stream};
use super::surface::{Moved, Surface};
use super::uses::Uses;
use crate::base::error::Result;
use crate::base::memory::{self, Gather, Temporary};
use crate::model::{AttributeId, Offset, Primitive};
use glam::{Quat, Vec3, Vec4};

/// What was mended in a surface.
#[derive(Clone, Copy, Default)]
pub(crate) struct Repairs {
    pub(crate) has_dropped_elements: bool,
    pub(crate) cleared_values: usize,
    pub(crate) has_replaced_normals: bool,
}

fn final_vectors(vectors: Temporary<Vec3>) -> Source<'static> {
    Source::Final(Stream::owning(vectors, Element::floats(3)))
}

fn face_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a)
}

impl Surface<'_> {
    /// Checks the indices, drops unused vertices, and mends the values of the others.
    pub(crate) fn repair(&mut self, marks: &mut Marks) -> Result<Repairs> {
        let mut repairs = Repairs::default();
        self.drop_unused_vertices(marks)?;
        if self.has_non_finite(AttributeId::POSITION) {
            self.drop_elements_without_position()?;
            self.drop_unused_vertices(marks)?;
            repairs.has_dropped_elements = true;
        }
        for number in 0..self.columns.len() {
            let id = self.columns[number].id;
            if id != AttributeId::POSITION && self.has_non_finite(id) {
                let mut values = self.values(id, |value| value)?;
                for value in values.iter_mut().filter(|value| !value.is_finite()) {
                    *value = Vec4::ZERO;
                    repairs.cleared_values += 1;
                }
                self.columns[number].source =
                    Source::Final(Stream::owning(values, Element::floats(4)));
            }
        }
        repairs.has_replaced_normals = self.replace_zero_normals()?;
        Ok(repairs)
    }

    /// Gives each normal of length 0 the mean direction of its triangles. Returns whether any was.
    pub(crate) fn replace_zero_normals(&mut self) -> Result<bool> {
        if !self.has_zero_normals() {
            return Ok(false);
        }
        let (mut normals, sums) = (self.vectors(AttributeId::NORMAL)?, self.mean_face_normals()?);
        for (normal, &mean) in normals.iter_mut().zip(&*sums) {
            if *normal == Vec3::ZERO {
                *normal = mean;
            }
        }
        self.set(AttributeId::NORMAL, final_vectors(normals));
        Ok(true)
    }

    fn has_non_finite(&self, id: AttributeId) -> bool {
        self.source(id).is_some_and(|source| self.first_non_finite(source).is_some())
    }

    fn has_zero_normals(&self) -> bool {
        let mut has_zero = false;
        if let Some(source) = self.source(AttributeId::NORMAL) {
            self.each_block(source, |_, normals| {
                let is_zero = |normal: &Vec4| normal.cmpeq(Vec4::ZERO).bitmask() & 7 == 7;
                has_zero |= normals.iter().fold(false, |any, normal| any | is_zero(normal));
            });
        }
        has_zero
    }

    fn drop_elements_without_position(&mut self) -> Result<()> {
        let is_finite = self.values(AttributeId::POSITION, Vec4::is_finite)?;
        let corners = self.corners.to_list()?;
        let elements = corners.chunks_exact(self.primitive.corners());
        let kept =
            elements.filter(|element| element.iter().all(|&vertex| is_finite[vertex as usize]));
        self.corners =
            Corners::indexed(Stream::owning_indices(kept.flatten().copied().gather_temporary()?));
        Ok(())
    }

    fn triangles(&self) -> Result<Temporary<u32>> {
        if self.primitive == Primitive::Triangles {
            self.corners.to_list()
        } else {
            Ok(Temporary::new())
        }
    }

    /// For each vertex, the mean direction of its triangles.
    fn mean_face_normals(&self) -> Result<Temporary<Vec3>> {
        let positions = self.vectors(AttributeId::POSITION)?;
        let mut sums = Temporary::from(memory::zeroed::<Vec3>(positions.len())?);
        for triangle in self.triangles()?.as_chunks::<3>().0 {
            let normal = face_normal(triangle.map(|vertex| positions[vertex as usize]));
            triangle.iter().for_each(|&vertex| sums[vertex as usize] += normal);
        }
        sums.iter_mut().for_each(|sum| *sum = sum.normalize_or(Vec3::Z));
        Ok(sums)
    }

    /// Gives each corner a vertex of its own, with the normal of its face.
    pub(super) fn add_flat_normals(&mut self) -> Result<()> {
        if self.corners.indices.is_some() {
            self.split_corners()?;
        }
        let normals = self.mean_face_normals()?;
        self.set(AttributeId::NORMAL, final_vectors(normals));
        self.derive_shape_normals()
    }

    fn split_corners(&mut self) -> Result<()> {
        let origins = self.corners.to_list()?;
        for number in 0..self.columns.len() {
            if matches!(self.columns[number].source, Source::Final(_)) {
                let old = self.values(self.columns[number].id, |value| value)?;
                let new = origins.iter().map(|&vertex| old[vertex as usize]).gather_temporary()?;
                self.columns[number].source =
                    Source::Final(Stream::owning(new, Element::floats(4)));
            }
        }
        if !self.shapes.is_empty() {
            let uses = Uses::new(origins.iter().copied(), self.vertex_count())?;
            for shape in self.shapes.iter_mut() {
                let copies = shape.iter().flat_map(|moved| {
                    uses.of(moved.vertex).iter().map(|&vertex| Moved { vertex, ..*moved })
                });
                *shape = copies.gather_temporary()?;
                shape.sort_unstable_by_key(|moved| moved.vertex);
            }
        }
        self.corners = Corners::in_order(origins.len());
        self.keep_vertices(origins);
        Ok(())
    }

    /// Turns the normals with the surface, in each shape that says nothing about them. A shape costs
    /// only the triangles around the vertices that it moves.
    pub(crate) fn derive_shape_normals(&mut self) -> Result<()> {
        if self.shapes.is_empty() || !self.has(AttributeId::NORMAL) {
            return Ok(());
        }
        let (rest, normals) =
            (self.vectors(AttributeId::POSITION)?, self.vectors(AttributeId::NORMAL)?);
        let (before, corners) = (self.mean_face_normals()?, self.triangles()?);
        let uses = Uses::new(corners.iter().copied(), rest.len())?;
        let triangle = |corner: u32| corners.as_chunks::<3>().0[corner as usize / 3];
        let mut shifts = Temporary::from(memory::zeroed::<Vec3>(rest.len())?);
        let mut is_near = Temporary::from(memory::zeroed::<bool>(rest.len())?);
        for shape in self.shapes.iter_mut() {
            if shape.iter().any(|moved| moved.offset.normal != Vec3::ZERO) {
                continue;
            }
            let mut near = Temporary::new();
            for moved in shape.iter() {
                shifts[moved.vertex as usize] = moved.offset.position;
                let ring = uses.of(moved.vertex).iter().flat_map(|&corner| triangle(corner));
                let is_new =
                    |&vertex: &u32| !std::mem::replace(&mut is_near[vertex as usize], true);
                memory::extend(&mut near, ring.chain([moved.vertex]).filter(is_new))?;
            }
            near.sort_unstable();
            let with_normal = |&vertex: &u32| {
                let place = |vertex: u32| rest[vertex as usize] + shifts[vertex as usize];
                let faces =
                    uses.of(vertex).iter().map(|&corner| face_normal(triangle(corner).map(place)));
                let (at, after) = (vertex as usize, faces.sum::<Vec3>().normalize_or(Vec3::Z));
                let mut offset = Offset { position: shifts[at], normal: Vec3::ZERO };
                if after != before[at] {
                    offset.normal =
                        Quat::from_rotation_arc(before[at], after) * normals[at] - normals[at];
                }
                Moved { vertex, offset }
            };
            let moved =
                near.iter().map(with_normal).filter(|moved| moved.offset != Offset::default());
            *shape = moved.gather_temporary()?;
            for &vertex in near.iter() {
                (shifts[vertex as usize], is_near[vertex as usize]) = (Vec3::ZERO, false);
            }
        }
        Ok(())
    }
}
