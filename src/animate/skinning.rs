//! The last stage: posed vertices, on the CPU.
//!
//! The loops here are the portable ones, on glam's vectors; `avx2` has faster ones.

use super::Pose;
use super::dual_quaternions::DualQuaternionSum;
use super::morphing::{GROUP, Group, Morpher};
use super::targets::SkinTargets;
use crate::base::error::Result;
use crate::model::{BATCH_MIXES, Influence, Mix, Skin};
use glam::{Mat3A, Mat4, Vec3A};
use std::ops::Range;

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
        self.body.vertex_count
    }

    /// Writes the posed vertices, in model space; those of a mesh in its nodes' space stay there.
    ///
    /// The first call for a model arranges its vertices, for all its poses to share.
    pub fn skin(&self, targets: &SkinTargets) -> Result<()> {
        let (skin, count) = (self.body.skin()?, self.vertex_count());
        if let Some(positions) = targets.positions {
            positions.check("positions", 3, count, count)?;
        }
        if let Some(normals) = targets.normals {
            normals.check("normals", 3, count, count * usize::from(skin.has_normals))?;
        }
        if let Some(tangents) = targets.tangents {
            tangents.check("tangents", 4, count, skin.tangents.len())?;
        }
        #[cfg(target_arch = "x86_64")]
        if !self.player.skeleton.blends_dual_quaternions {
            let deformation = super::avx2::Deformation {
                palette: &self.palette,
                morphs: &self.morphs,
                shapes: &self.shapes,
                skins_normals_directly: self.player.skeleton.skins_normals_directly,
            };
            if super::avx2::skin(&deformation, skin, targets) {
                return Ok(());
            }
        }
        self.skin_portably(skin, targets);
        Ok(())
    }

    fn skin_portably(&self, skin: &Skin, targets: &SkinTargets) {
        self.each_vertex(skin, 0..self.vertex_count(), targets, |vertex, blended, group, at| {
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

    /// Visits a range of vertices. `visit` gets a vertex's number, its matrix, its group and its
    /// place in that group.
    #[inline(always)]
    fn each_vertex(
        &self,
        skin: &Skin,
        vertices: Range<usize>,
        targets: &SkinTargets,
        mut visit: impl FnMut(usize, &Blended, &Group, usize),
    ) {
        let mut table = [Blended { axes: Mat3A::ZERO, origin: Vec3A::ZERO, cofactors: Mat3A::ZERO };
            BATCH_MIXES];
        let mut morpher =
            Morpher::new(skin, &self.morphs, &self.shapes, targets.tangents.is_some());
        morpher.skip_to(vertices.start);
        let passed = skin.batches.partition_point(|batch| batch.vertices.end <= vertices.start);
        for batch in
            skin.batches[passed..].iter().take_while(|batch| batch.vertices.start < vertices.end)
        {
            let mut further = batch.further.iter().peekable();
            let mixes = skin.mixes[batch.mixes.clone()].iter();
            for ((blended, mix), number) in table.iter_mut().zip(mixes).zip(0..) {
                let more = std::iter::from_fn(|| further.next_if(|(owner, _)| *owner == number));
                let sum = self.blended(mix, more.map(|(_, influence)| *influence));
                let Mat3A { x_axis: x, y_axis: y, z_axis: z } = Mat3A::from_mat4(sum);
                (blended.axes, blended.origin) =
                    (Mat3A::from_cols(x, y, z), Vec3A::from_vec4(sum.w_axis));
                if self.player.skeleton.skins_normals_directly {
                    blended.cofactors = blended.axes;
                } else if targets.normals.is_some() {
                    blended.cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
                }
            }
            let end = batch.vertices.end.min(vertices.end);
            for first in (batch.vertices.start.max(vertices.start)..end).step_by(GROUP) {
                let range = first..end.min(first + GROUP);
                let group = morpher.group(range.clone());
                let numbers = &skin.mix_numbers[range];
                for (at, &number) in numbers.iter().enumerate() {
                    visit(first + at, &table[usize::from(number) % BATCH_MIXES], &group, at);
                }
            }
        }
    }

    /// The matrix of the vertices with these four influences, and any further ones.
    #[inline(always)]
    fn blended(&self, mix: &Mix, further: impl Iterator<Item = Influence>) -> Mat4 {
        let matrix = |joint: u16| &self.palette[usize::from(joint)];
        if self.player.skeleton.blends_dual_quaternions {
            let mut sum = DualQuaternionSum::default();
            (0..4).for_each(|slot| sum.add(matrix(mix.joints[slot]), mix.weights[slot]));
            further.for_each(|more| sum.add(matrix(more.joint), more.weight));
            return sum.matrix();
        }
        let mut sum: Mat4 = (0..4).map(|slot| *matrix(mix.joints[slot]) * mix.weights[slot]).sum();
        further.for_each(|more| sum += *matrix(more.joint) * more.weight);
        sum
    }

    /// Calls `visit` with the posed position of each vertex of a range.
    pub(super) fn each_position(
        &self,
        skin: &Skin,
        vertices: Range<usize>,
        mut visit: impl FnMut(Vec3A),
    ) {
        self.each_vertex(skin, vertices, &SkinTargets::default(), |_, blended, group, at| {
            visit(blended.point(group.vertices[at].position));
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Model;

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
                values.each_mut().map(|vectors| Some(vectors.as_mut_slice().into()));
            let targets = SkinTargets { positions, normals, tangents };
            if dispatched {
                pose.skin(&targets).unwrap()
            } else {
                pose.skin_portably(pose.body.skin().unwrap(), &targets)
            }
            values.concat().into_flattened()
        });
        assert!(best.iter().zip(&portable).all(|(a, b)| (a - b).abs() < 1e-5));
        assert_eq!(portable.iter().filter(|&&value| value == 9.0).count(), 2 * pose.vertex_count());
    }
}
