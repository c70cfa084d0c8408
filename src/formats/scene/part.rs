//! The geometry of one mesh on one node, and its way into model space.

use crate::error::{Place, quoted};
use crate::formats::job::Job;
use crate::model::{Influence, Mesh, Offset, Primitive};
use glam::{Mat3, Mat4, Vec2, Vec3, Vec4};
use std::sync::Arc;

/// Each list by vertex is as long as `positions`, or empty.
#[derive(Clone)]
pub(in crate::formats) struct Part {
    /// Its range and bounds are not yet known.
    pub(in crate::formats) mesh: Mesh,
    pub(in crate::formats) primitive: Primitive,
    pub(in crate::formats) node: usize,
    pub(in crate::formats) skin: Option<usize>,
    pub(in crate::formats) indices: Vec<u32>,
    pub(in crate::formats) positions: Vec<Vec3>,
    pub(in crate::formats) normals: Vec<Vec3>,
    pub(in crate::formats) tangents: Vec<Vec4>,
    pub(in crate::formats) texcoords: [Vec<Vec2>; 2],
    pub(in crate::formats) colors: Vec<Vec4>,
    /// The joints are places in the skin. Empty for vertices that only follow the node.
    pub(in crate::formats) influences: Vec<Arc<[Influence]>>,
    /// Each morph target, with the vertices that it moves in ascending order.
    pub(in crate::formats) shapes: Vec<(u32, Vec<(u32, Offset)>)>,
}

impl Part {
    pub(in crate::formats) fn new(primitive: Primitive, node: usize) -> Self {
        let (indices, positions, normals, tangents, texcoords, colors, influences, shapes) =
            Default::default();
        let mesh = Mesh::new(primitive, 0..0);
        Self {
            mesh,
            primitive,
            node,
            skin: None,
            indices,
            positions,
            normals,
            tangents,
            texcoords,
            colors,
            influences,
            shapes,
        }
    }

    /// At most what the steps before `place` take for a while.
    pub(super) fn working_bytes(&self) -> usize {
        48 * self.positions.len() + 8 * self.indices.len()
    }

    /// At most what they take and keep, if each corner gets a vertex of its own.
    pub(super) fn split_bytes(&self) -> usize {
        self.positions.len().max(self.indices.len()).saturating_mul(120 + 56 * self.shapes.len())
    }

    pub(super) fn repair(&mut self, job: &mut Job) {
        fn clear<T: Copy + Default>(values: &mut [T], is_finite: impl Fn(T) -> bool) -> usize {
            values.iter_mut().filter(|it| !is_finite(**it)).map(|it| *it = T::default()).count()
        }
        let (name, corners) = (quoted(&self.mesh.name), self.primitive.corners());
        if self.positions.iter().any(|position| !position.is_finite()) {
            let is_finite = |element: &&[u32]| {
                element.iter().all(|&it| self.positions[it as usize].is_finite())
            };
            self.indices =
                self.indices.chunks_exact(corners).filter(is_finite).flatten().copied().collect();
            clear(&mut self.positions, Vec3::is_finite);
            job.warn(
                "broken values",
                Place::Whole,
                format!("in mesh {name}, elements whose positions are not finite are dropped"),
            );
        }
        let mut cleared = clear(&mut self.normals, Vec3::is_finite)
            + clear(&mut self.tangents, Vec4::is_finite)
            + clear(&mut self.colors, Vec4::is_finite);
        cleared += self.texcoords.iter_mut().map(|set| clear(set, Vec2::is_finite)).sum::<usize>();
        if cleared > 0 {
            job.warn(
                "broken values",
                Place::Whole,
                format!("in mesh {name}, {cleared} values are not finite and became 0"),
            );
        }
        if self.normals.contains(&Vec3::ZERO) {
            let faces = self.face_sums(|vertex| self.positions[vertex]);
            for (normal, sum) in self.normals.iter_mut().zip(faces).filter(|it| *it.0 == Vec3::ZERO)
            {
                *normal = sum;
            }
            job.warn(
                "broken values",
                Place::Whole,
                format!("in mesh {name}, normals of length 0 are replaced"),
            );
        }
    }

    /// For each vertex, the mean direction of its triangles.
    fn face_sums(&self, position: impl Fn(usize) -> Vec3) -> Vec<Vec3> {
        let mut sums = vec![Vec3::ZERO; self.positions.len()];
        for triangle in self
            .indices
            .as_chunks::<3>()
            .0
            .iter()
            .filter(|_| self.primitive == Primitive::Triangles)
        {
            let [a, b, c] = triangle.map(|vertex| position(vertex as usize));
            triangle.iter().for_each(|&vertex| sums[vertex as usize] += (b - a).cross(c - a));
        }
        sums.into_iter().map(|sum| sum.normalize_or(Vec3::Z)).collect()
    }

    /// New vertex n copies old vertex `origins[n]`. The caller renumbers the indices.
    fn gather(&mut self, origins: &[u32]) {
        fn pick<T: Clone>(values: &mut Vec<T>, origins: &[u32]) {
            *values = origins.iter().filter_map(|&it| values.get(it as usize)).cloned().collect();
        }
        [&mut self.positions, &mut self.normals].into_iter().for_each(|it| pick(it, origins));
        [&mut self.tangents, &mut self.colors].into_iter().for_each(|it| pick(it, origins));
        self.texcoords.iter_mut().for_each(|it| pick(it, origins));
        pick(&mut self.influences, origins);
        for (_, moved) in &mut self.shapes {
            let offset =
                |(new, old)| Some((new, moved[moved.binary_search_by_key(old, |it| it.0).ok()?].1));
            *moved = (0..).zip(origins).filter_map(offset).collect();
        }
    }

    /// Several meshes may share one list of vertices, of which each uses a part.
    pub(super) fn drop_unused_vertices(&mut self) {
        let mut numbers = vec![0u32; self.positions.len()];
        self.indices.iter().for_each(|&index| numbers[index as usize] = 1);
        if numbers.contains(&0) {
            let origins: Vec<_> =
                (0..).zip(&numbers).filter(|it| *it.1 != 0).map(|it| it.0).collect();
            (0..).zip(&origins).for_each(|(new, &old)| numbers[old as usize] = new);
            self.indices.iter_mut().for_each(|index| *index = numbers[*index as usize]);
            self.gather(&origins);
        }
    }

    pub(super) fn add_flat_normals(&mut self) {
        let origins = std::mem::take(&mut self.indices);
        self.indices.extend(0..origins.len() as u32);
        self.gather(&origins);
        self.normals = self.face_sums(|vertex| self.positions[vertex]);
        self.derive_shape_normals();
    }

    /// Turns the normals with the surface, in each shape that says nothing about them.
    pub(in crate::formats) fn derive_shape_normals(&mut self) {
        if self.shapes.is_empty() || self.normals.is_empty() {
            return;
        }
        let (mut shapes, before) =
            (std::mem::take(&mut self.shapes), self.face_sums(|vertex| self.positions[vertex]));
        for (_, moved) in
            shapes.iter_mut().filter(|shape| shape.1.iter().all(|it| it.1.normal == Vec3::ZERO))
        {
            let mut offsets = vec![Offset::default(); self.positions.len()];
            moved.iter().for_each(|&(vertex, offset)| offsets[vertex as usize] = offset);
            let after = self.face_sums(|vertex| self.positions[vertex] + offsets[vertex].position);
            for (at, offset) in
                offsets.iter_mut().enumerate().filter(|it| before[it.0] != after[it.0])
            {
                offset.normal = glam::Quat::from_rotation_arc(before[at], after[at])
                    * self.normals[at]
                    - self.normals[at];
            }
            *moved = (0..).zip(offsets).filter(|it| it.1 != Offset::default()).collect();
        }
        self.shapes = shapes;
    }

    /// `joints` has the model's joint for each of the skin's, and then the one that the node follows.
    pub(super) fn place(&mut self, matrix: Mat4, joints: &[Option<u16>]) {
        let axes = Mat3::from_mat4(matrix);
        let (x, y, z) = (axes.x_axis, axes.y_axis, axes.z_axis);
        let side = axes.determinant().signum();
        let cofactors = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * side;
        for (vertex, offset) in self.shapes.iter_mut().flat_map(|shape| &mut shape.1) {
            let length =
                self.normals.get(*vertex as usize).map_or(0.0, |&it| (cofactors * it).length());
            let normal = Some(cofactors * offset.normal / length).filter(|it| it.is_finite());
            *offset =
                Offset { position: axes * offset.position, normal: normal.unwrap_or_default() };
        }
        if matrix != Mat4::IDENTITY {
            self.positions.iter_mut().for_each(|it| *it = matrix.transform_point3(*it));
        }
        // What is already of unit length keeps its digits.
        let unit = |it: Vec3| {
            if (it.length_squared() - 1.0).abs() <= 4e-7 { it } else { it.normalize_or(Vec3::Z) }
        };
        self.normals.iter_mut().for_each(|it| *it = unit(cofactors * *it));
        self.tangents
            .iter_mut()
            .for_each(|it| *it = unit(axes * it.truncate()).extend(side * it.w.signum()));
        if side < 0.0 && self.primitive == Primitive::Triangles {
            self.indices.chunks_exact_mut(3).for_each(|triangle| triangle.swap(1, 2));
        }

        let rigid: Arc<[_]> = joints
            .last()
            .into_iter()
            .flatten()
            .map(|&joint| Influence { joint, weight: 1.0 })
            .collect();
        if !rigid.is_empty() {
            self.influences.resize(self.positions.len(), rigid.clone());
        }
        let (mut last, mut all) = ((rigid.clone(), rigid.clone()), Vec::new());
        for list in self.influences.iter_mut().filter(|list| !Arc::ptr_eq(list, &rigid)) {
            if *list != last.0 || Arc::ptr_eq(&last.0, &rigid) {
                all.clear();
                all.extend(list.iter().filter_map(|it| {
                    Some(Influence { joint: joints[usize::from(it.joint)]?, ..*it })
                }));
                Influence::normalize(&mut all);
                last = (list.clone(), if all.is_empty() { rigid.clone() } else { all[..].into() });
            }
            *list = last.1.clone();
        }
    }
}
