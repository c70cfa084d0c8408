//! One primitive's vertices and indices.

use super::data::Data;
use super::materials::Mapping;
use crate::error::{Error, Place, Result};
use crate::formats::job::Job;
use crate::formats::scene::Part;
use crate::memory::{self, Gather};
use crate::model::{Influence, Offset, Primitive};
use glam::{Vec2, Vec3, Vec4};
use gltf_json::mesh::{self, Mode, Semantic};
use gltf_json::validation::Checked;
use gltf_json::{Accessor, Index};
use std::sync::Arc;

struct Vertices<'a> {
    data: &'a Data<'a>,
    primitive: &'a mesh::Primitive,
    count: usize,
}

impl Vertices<'_> {
    /// Empty if there is no accessor.
    fn checked<const N: usize, T: From<[f32; N]>>(
        &self,
        index: Option<Index<Accessor>>,
        read: impl Fn(Index<Accessor>) -> Result<Vec<[f32; N]>>,
    ) -> Result<Vec<T>> {
        let Some(index) = index else { return Ok(Vec::new()) };
        let values = read(index)?;
        if values.len() != self.count {
            return Err(Error::malformed(format!(
                "accessors[{index}] has {} elements for {} vertices",
                values.len(),
                self.count
            )));
        }
        values.into_iter().map(T::from).gather()
    }

    fn accessor(&self, semantic: Semantic) -> Option<Index<Accessor>> {
        self.primitive.attributes.get(&Checked::Valid(semantic)).copied()
    }

    fn attribute<const N: usize, T: From<[f32; N]>>(&self, semantic: Semantic) -> Result<Vec<T>> {
        self.checked(self.accessor(semantic), |index| self.data.floats(index))
    }

    fn influences(&self, joint_count: usize) -> Result<Vec<Arc<[Influence]>>> {
        let mut sets: Vec<[Vec<[f32; 4]>; 2]> = Vec::new();
        for set in 0.. {
            match [self.attribute(Semantic::Joints(set))?, self.attribute(Semantic::Weights(set))?]
            {
                both if both.iter().any(Vec::is_empty) => break,
                both => sets.push(both),
            }
        }
        let (mut lists, mut all) = (Vec::<Arc<[_]>>::new(), Vec::new());
        memory::claim(self.count * sets.len() * 96)?;
        for vertex in (0..self.count).filter(|_| !sets.is_empty()) {
            all.clear();
            for (joint, weight) in sets
                .iter()
                .flat_map(|[joints, weights]| joints[vertex].into_iter().zip(weights[vertex]))
            {
                if weight != 0.0
                    && !((0.0..joint_count as f32).contains(&joint) && weight.is_finite())
                {
                    return Err(Error::malformed(format!(
                        "vertex {vertex} has weight {weight} on joint {joint}; the skin has {joint_count}"
                    )));
                }
                all.extend((weight > 0.0).then_some(Influence { joint: joint as u16, weight }));
            }
            lists.push(
                lists
                    .last()
                    .filter(|last| ***last == all[..])
                    .cloned()
                    .unwrap_or_else(|| all[..].into()),
            );
        }
        Ok(lists)
    }

    fn shape(&self, target: &mesh::MorphTarget) -> Result<Vec<(u32, Offset)>> {
        let read = |index| self.checked::<3, Vec3>(index, |index| self.data.finite(index));
        let (positions, normals) = (read(target.positions)?, read(target.normals)?);
        let offset = |at: usize| {
            let [position, normal] =
                [&positions, &normals].map(|all| all.get(at).copied().unwrap_or_default());
            (at as u32, Offset { position, normal })
        };
        (0..positions.len().max(normals.len()))
            .map(offset)
            .filter(|it| it.1 != Offset::default())
            .gather()
    }
}

/// `joints` is the size of the node's skin. The part is not yet on a node.
pub(super) fn read(
    data: &Data,
    primitive: &mesh::Primitive,
    mappings: &[Mapping],
    joints: Option<usize>,
    first_target: u32,
    job: &mut Job,
) -> Result<Option<Part>> {
    let Some(&positions) = primitive.attributes.get(&Checked::Valid(Semantic::Positions)) else {
        return Ok(None);
    };
    let positions: Vec<Vec3> = bytemuck::cast_vec(data.floats::<3>(positions)?);
    let (count, material) = (positions.len(), primitive.material.map(|it| it.value()));
    let indices =
        primitive.indices.map_or_else(|| (0..count as u32).gather(), |it| data.indices(it))?;
    if let Some(index) = indices.iter().find(|&&index| index as usize >= count) {
        return Err(Error::malformed(format!(
            "index {index} is out of range; there are {count} vertices"
        )));
    }
    let Checked::Valid(mode) = primitive.mode else {
        return Err(Error::malformed("its mode is unknown"));
    };
    let (kind, mut indices) = as_list(mode, indices)?;
    if let extra @ 1.. = indices.len() % kind.corners() {
        job.warn(
            "broken meshes",
            Place::Whole,
            format!(
                "{extra} of a mesh's {} corners make no whole element, and are dropped",
                indices.len()
            ),
        );
        indices.truncate(indices.len() - extra);
    }
    primitive.material.map(|it| super::item(&data.root.materials, it, "materials")).transpose()?;
    let (from, mapping) =
        (Vertices { data, primitive, count }, material.map_or(Mapping::PLAIN, |it| mappings[it]));

    let mut part = Part {
        indices,
        positions,
        normals: from.attribute(Semantic::Normals)?,
        tangents: from.attribute::<4, Vec4>(Semantic::Tangents)?,
        texcoords: [
            from.attribute::<2, Vec2>(Semantic::TexCoords(mapping.sets[0]))?,
            from.attribute::<2, Vec2>(Semantic::TexCoords(mapping.sets[1]))?,
        ],
        colors: from.checked(from.accessor(Semantic::Colors(0)), |index| data.colors(index))?,
        influences: joints.map_or(Ok(Vec::new()), |joints| from.influences(joints))?,
        ..Part::new(kind, 0)
    };
    part.mesh.material = material;
    if part.normals.is_empty() {
        part.tangents.clear();
    }
    mapping.turn.inspect(|turn| {
        part.texcoords[0].iter_mut().for_each(|it| *it = turn.transform_point2(*it))
    });
    for (weight, target) in (first_target..).zip(primitive.targets.iter().flatten()) {
        part.shapes.push((weight, from.shape(target)?));
    }
    Ok(Some(part))
}

fn as_list(mode: Mode, mut all: Vec<u32>) -> Result<(Primitive, Vec<u32>)> {
    let triangles = 0..all.len().saturating_sub(2);
    // Strips repeat a vertex to start anew.
    let proper = |[a, b, c]: &[u32; 3]| a != b && b != c && a != c;
    Ok(match mode {
        Mode::Points => (Primitive::Points, all),
        Mode::Lines => (Primitive::Lines, all),
        Mode::Triangles => (Primitive::Triangles, all),
        Mode::LineLoop | Mode::LineStrip => {
            let closing = all.first().copied().filter(|_| mode == Mode::LineLoop && all.len() > 1);
            memory::extend(&mut all, closing)?;
            (Primitive::Lines, all.windows(2).flatten().copied().gather()?)
        }
        Mode::TriangleStrip => {
            let corners = triangles.map(|at| [all[at], all[at + 1 + at % 2], all[at + 2 - at % 2]]);
            (Primitive::Triangles, corners.filter(proper).flatten().gather()?)
        }
        Mode::TriangleFan => (
            Primitive::Triangles,
            triangles.flat_map(|at| [all[at + 1], all[at + 2], all[0]]).gather()?,
        ),
    })
}
