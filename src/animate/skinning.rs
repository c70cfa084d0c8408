//! The last stage: posed vertices and their bounds, on the CPU.
//!
//! The loops here are the portable ones, on glam's vectors; `avx2` has faster ones.

use super::Pose;
use super::morphing::{GROUP, Group, Morpher};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::memory;
use crate::model::{
    Attachment, AttributeId, BATCH_MIXES, Bounds, Mix, Model, Skeleton, Transform, Trs,
};
use crate::process;
use glam::{Mat3A, Mat4, Vec3A};
use std::cell::Cell;
use std::sync::Arc;

/// Somewhere to write one vector for each vertex. Cells let several interleave in one buffer.
#[derive(Clone, Copy, Debug)]
pub struct Strided<'a> {
    pub(super) floats: &'a [Cell<f32>],
    pub(super) stride: usize,
}

impl<'a> Strided<'a> {
    /// Vertex n goes to `floats[n * stride..]`.
    pub fn new(floats: &'a [Cell<f32>], stride: usize) -> Self {
        Self { floats, stride }
    }

    fn check(&self, name: &str, components: usize, vertices: usize, stored: usize) -> Result<()> {
        if stored < vertices {
            return Err(Error::new(ErrorKind::NotFound, format!("the model has no {name}")));
        }
        let needed = vertices
            .checked_sub(1)
            .map_or(0, |last| last.saturating_mul(self.stride).saturating_add(components));
        if self.stride < components || self.floats.len() < needed {
            let (stride, room) = (self.stride, self.floats.len());
            return Err(Error::argument(format!(
                "{vertices} {name} of {components} floats do not fit {room} floats at a stride of {stride}"
            )));
        }
        Ok(())
    }

    #[cfg(target_arch = "x86_64")]
    pub(super) fn starting_at(self, vertex: usize) -> Self {
        Self { floats: &self.floats[vertex * self.stride..], ..self }
    }

    #[inline(always)]
    pub(super) fn set<const N: usize>(&self, vertex: usize, values: [f32; N]) {
        let at = vertex * self.stride;
        self.floats[at..at + N].iter().zip(values).for_each(|(cell, value)| cell.set(value));
    }
}

impl<'a, const N: usize> From<&'a mut [[f32; N]]> for Strided<'a> {
    fn from(vectors: &'a mut [[f32; N]]) -> Self {
        Self::new(Cell::from_mut(vectors.as_flattened_mut()).as_slice_of_cells(), N)
    }
}

/// What to skin, and where to put it. Start from `default()`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct SkinTargets<'a> {
    /// Three floats a vertex.
    pub positions: Option<Strided<'a>>,
    /// Three floats a vertex, of unit length.
    pub normals: Option<Strided<'a>>,
    /// Four floats a vertex: a unit vector, and the bitangent's sign.
    pub tangents: Option<Strided<'a>>,
}

/// The blended matrix of one mix, and its cofactors, which keep normals square to the surface
/// under uneven scale.
#[derive(Clone, Copy)]
struct Blended {
    axes: Mat3A,
    origin: Vec3A,
    cofactors: Mat3A,
}

impl Blended {
    #[inline(always)]
    fn point(&self, point: Vec3A) -> Vec3A {
        self.axes * point + self.origin
    }
}

impl Pose {
    /// The number of vertices that skinning writes.
    pub fn vertex_count(&self) -> usize {
        self.skin.vertex_count
    }

    /// Writes the posed vertices, in model space.
    pub fn skin(&self, targets: &SkinTargets) -> Result<()> {
        let (skin, count) = (&*self.skin, self.vertex_count());
        targets.positions.map_or(Ok(()), |it| it.check("positions", 3, count, count))?;
        targets.normals.map_or(Ok(()), |it| {
            it.check("normals", 3, count, count * usize::from(skin.has_normals))
        })?;
        targets
            .tangents
            .map_or(Ok(()), |it| it.check("tangents", 4, count, skin.tangents.len()))?;
        #[cfg(target_arch = "x86_64")]
        if super::avx2::skin(self, targets) {
            return Ok(());
        }
        self.skin_portably(targets);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn morpher(&self, targets: &SkinTargets) -> Morpher<'_> {
        Morpher::new(&self.skin, &self.morphs, &self.shapes, targets.tangents.is_some())
    }

    fn skin_portably(&self, targets: &SkinTargets) {
        self.each_vertex(targets, |vertex, blended, group, at| {
            if let Some(out) = targets.positions {
                out.set(vertex, blended.point(group.vertices[at].position).to_array());
            }
            if let Some(out) = targets.normals {
                let unit = (blended.cofactors * group.vertices[at].normal).normalize_or_zero();
                out.set(vertex, unit.to_array());
            }
            if let Some(out) = targets.tangents {
                let tangent = group.tangents[at];
                let unit = (blended.axes * Vec3A::from_vec4(tangent)).normalize_or_zero();
                out.set(vertex, unit.extend(tangent.w).to_array());
            }
        });
    }

    /// `visit` gets a vertex's number, its matrix, its group and its place there.
    #[inline(always)]
    fn each_vertex(
        &self,
        targets: &SkinTargets,
        mut visit: impl FnMut(usize, &Blended, &Group, usize),
    ) {
        let mut table = [Blended { axes: Mat3A::ZERO, origin: Vec3A::ZERO, cofactors: Mat3A::ZERO };
            BATCH_MIXES];
        let mut morpher = self.morpher(targets);
        let part = |joint: u16, weight: f32| self.palette[usize::from(joint)] * weight;
        for batch in &self.skin.batches {
            let mut further = batch.further.iter().peekable();
            let mixes = self.skin.mixes[batch.mixes.clone()].iter();
            for ((blended, Mix { joints, weights }), number) in table.iter_mut().zip(mixes).zip(0..)
            {
                let mut sum: Mat4 = (0..4).map(|slot| part(joints[slot], weights[slot])).sum();
                while let Some((_, more)) = further.next_if(|it| it.0 == number) {
                    sum += part(more.joint, more.weight);
                }
                let Mat3A { x_axis: x, y_axis: y, z_axis: z } = Mat3A::from_mat4(sum);
                (blended.axes, blended.origin) =
                    (Mat3A::from_cols(x, y, z), Vec3A::from_vec4(sum.w_axis));
                if self.skeleton.skins_normals_directly {
                    blended.cofactors = blended.axes;
                } else if targets.normals.is_some() {
                    blended.cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
                }
            }
            for first in batch.vertices.clone().step_by(GROUP) {
                let range = first..batch.vertices.end.min(first + GROUP);
                let group = morpher.group(range.clone());
                let numbers = &self.skin.mix_numbers[first..range.end.min(self.vertex_count())];
                for (at, &number) in numbers.iter().enumerate() {
                    visit(first + at, &table[usize::from(number) % BATCH_MIXES], &group, at);
                }
            }
        }
    }

    /// The box around the posed vertices. It costs about as much as skinning their positions.
    pub fn bounds(&self) -> Bounds {
        let (mut min, mut max) = (Vec3A::MAX, Vec3A::MIN);
        self.each_vertex(&SkinTargets::default(), |_, blended, group, at| {
            let position = blended.point(group.vertices[at].position);
            (min, max) = (min.min(position), max.max(position));
        });
        if self.vertex_count() == 0 {
            Bounds::default()
        } else {
            Bounds { min: min.into(), max: max.into() }
        }
    }

    /// A box that holds [`Pose::bounds`], for culling. It costs one box transform for each joint.
    pub fn loose_bounds(&self) -> Bounds {
        let corners = self.skin.reach.iter().flat_map(|&(joint, [min, max])| {
            let matrix = &self.palette[joint];
            let centre = matrix.transform_point3a(min.midpoint(max));
            let extent = Mat3A::from_mat4(*matrix).abs() * ((max - min) * 0.5 + self.shapes.reach);
            [centre - extent, centre + extent].map(Into::into)
        });
        // A vertex is a mean of points in those boxes, times its total weight.
        let Bounds { min, max } = Bounds::around(corners);
        Bounds::around(
            self.skin
                .totals
                .into_iter()
                .flat_map(|total| [min, max].map(|it| glam::Vec3::from(it) * total)),
        )
    }
}

impl Model {
    /// A copy of the model frozen in a pose, without skeleton or clips.
    pub fn posed(&self, pose: &Pose) -> Result<Self> {
        pose.check_owner(self.geometry.identity())?;
        memory::require_room(self.list_bytes() + self.geometry_bytes())?;
        let ids = [AttributeId::POSITION, AttributeId::NORMAL, AttributeId::TANGENT];
        let mut values =
            ids.map(|id| self.layout().provides(id).then(|| vec![[0.0; 4]; pose.vertex_count()]));
        let [positions, normals, tangents] =
            values.each_mut().map(|it| it.as_deref_mut().map(Strided::from));
        pose.skin(&SkinTargets { positions, normals, tangents })?;
        let streams = ids.into_iter().zip(values).filter_map(|(id, values)| Some((id, values?)));
        let mut frozen = process::freeze(self, streams.collect())?;
        let still = |(attachment, matrix): (&Attachment, _)| {
            let matrix = Mat4::from_cols_array(matrix);
            let moved =
                Transform { translation: matrix.w_axis.truncate().into(), ..attachment.rest };
            let rest = Trs::from_matrix(&matrix).map_or(moved, Into::into);
            Attachment { rest, influences: Vec::new(), ..attachment.clone() }
        };
        let attachments =
            self.attachments().iter().zip(pose.attachment_matrices()).map(still).collect();
        frozen.rig.skeleton = Arc::new(Skeleton { attachments, ..Skeleton::default() });
        Ok(frozen)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_portable_loops_give_the_same_vertices() {
        ["robot.iqm", "walker.mm3d"].into_iter().for_each(compare_loops);
    }

    fn compare_loops(sample: &str) {
        let path = format!("{}/c-examples/assets/{sample}", env!("CARGO_MANIFEST_DIR"));
        let options = crate::LoadOptions { generate_tangents: true, ..Default::default() };
        let mut pose = Pose::new(&Model::load(path, &options).unwrap()).unwrap();
        pose.set_animation(Some(0), None).and_then(|()| pose.set_time(0.31)).unwrap();
        let [best, portable] = [true, false].map(|dispatched| {
            let mut values = [(); 3].map(|()| vec![[9.0; 4]; pose.vertex_count()]);
            let [positions, normals, tangents] =
                values.each_mut().map(|it| Some(it.as_mut_slice().into()));
            let targets = SkinTargets { positions, normals, tangents };
            if dispatched {
                pose.skin(&targets).unwrap()
            } else {
                pose.skin_portably(&targets)
            }
            values.concat().into_flattened()
        });
        assert!(best.iter().zip(&portable).all(|(a, b)| (a - b).abs() < 1e-5));
        assert_eq!(portable.iter().filter(|&&it| it == 9.0).count(), 2 * pose.vertex_count());
    }
}
