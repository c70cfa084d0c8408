//! Makes levels of detail, and measures how far each is from the full surface.

use super::distance;
use super::optimize::{Aim, order_triangles};
use super::renumber::localize;
use super::weld::{first_equals, vector_key};
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather, Temporary};
use crate::base::meshopt::{self, workspace};
use crate::base::order::Order;
use crate::base::parallel::{self, Threads};
use crate::model::{AttributeId, IndexWidth, Indices, Level, MOST_LODS, Mesh, Model, Primitive};
use foldhash::fast::FixedState;
use glam::{Vec2, Vec3};
use meshoptimizer_rs::{Attributes, Positions, SimplifyOptions, SimplifySettings, VertexFlags};
use std::collections::BTreeMap;
use std::hash::BuildHasher;

/// The most that level 1 may change a mesh, as a share of its size. Each further level may double that.
/// So a mesh that has little to lose, such as a box, stays whole instead of being halved.
const FIRST_TOLERANCE: f32 = 0.014;

/// The morph targets or frames in which errors are measured, besides the bind pose.
const MEASURED_SHAPES: usize = 3;

/// What the simplifier tries to keep at each vertex, besides its position.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct VertexAttributes {
    normal: Vec3,
    texcoord: Vec2,
    color: Vec3,
    /// A made-up vector that is alike for vertices which joints and morph targets move alike.
    motion: Vec3,
}

const ATTRIBUTE_FLOATS: usize = size_of::<VertexAttributes>() / 4;

/// One mesh by itself, with its vertices numbered from 0.
struct Surface {
    /// The model's number of each vertex.
    origins: Temporary<u32>,
    positions: Temporary<[f32; 3]>,
    /// The indices of each level, from 0 on.
    levels: Vec<Vec<u32>>,
    /// The simplifier's own idea of each level's error.
    estimates: Vec<f32>,
    /// The positions in the shapes that move the mesh most.
    shapes: Vec<Temporary<[f32; 3]>>,
}

impl Model {
    /// A model that shares this one's vertices, and has `count` coarser levels of detail in the place of
    /// any that this one has. Poses work across the two. `threads` is as in the load options.
    ///
    /// Each level aims at half the triangles of the one before. The borders of meshes stay where they
    /// are, and seams in texture coordinates, colours and weights stay seams.
    pub fn with_lods(&self, count: usize, threads: u32) -> Result<Self> {
        if count > MOST_LODS {
            return Err(Error::argument(format!("{count} levels are more than {MOST_LODS}")));
        }
        memory::require_room(self.list_bytes() + 12 * self.geometry_bytes())?;
        let mut model = self.extract_lod(0)?;
        if count == 0 || self.count(Primitive::Triangles) == 0 {
            return Ok(model);
        }
        let (merged, threads) =
            (model.merged_indices()?, Threads(threads).for_shares(self.corner_count() >> 12));
        let simplify = |mesh: &Mesh| Surface::simplified(self, mesh, &merged[mesh.range()], count);
        let surfaces =
            parallel::map(threads, self.meshes().iter().gather()?, simplify, |_| Ok(()))?;
        let surfaces = surfaces.into_iter().collect::<Result<Vec<_>>>()?;
        let finish = |(level, mesh): (usize, usize)| {
            surfaces[mesh].finish(level, self.may_reorder(&self.meshes()[mesh]))
        };
        let parts =
            (1..=count).flat_map(|level| (0..surfaces.len()).map(move |mesh| (level, mesh)));
        let mut parts = parallel::map(threads, parts.gather()?, finish, |_| Ok(()))?.into_iter();

        let width = self.index_width().unwrap_or(IndexWidth::usual_for(self.vertex_count()));
        if self.index_width().is_none() {
            model.geometry.set_indices(Some(Indices::new(self.indices().gather()?, width)?));
        }
        let (mut levels, mut errors) = (Vec::new(), memory::filled(0.0f32, surfaces.len())?);
        for _ in 0..count {
            let (mut indices, mut starts) = (Vec::new(), vec![0]);
            for (error, part) in errors.iter_mut().zip(&mut parts) {
                let (own_indices, own_error) = part?;
                memory::extend(&mut indices, own_indices)?;
                memory::push(&mut starts, indices.len() as u32)?;
                // A draw relies on errors that never fall from one level to the next.
                *error = error.max(own_error);
            }
            let (indices, errors) = (Indices::new(indices, width)?, memory::copied(&errors)?);
            levels.push(Level { indices, starts, errors });
        }
        model.geometry.set_levels(levels);
        model.check_size()?;
        Ok(model)
    }
}

/// A direction that stands for a joint or a morph weight. Two different ones are seldom close.
fn signature(number: usize) -> Vec3 {
    let [x, y, z, ..] = FixedState::default().hash_one(number).to_le_bytes();
    Vec3::from_array([x, y, z].map(|byte| f32::from(byte) - 127.5)).normalize()
}

/// What the simplifier is told about a vertex. `size` is the diagonal of its mesh.
fn attributes_of(model: &Model, vertex: u32, size: f32) -> VertexAttributes {
    let value = |id| model.layout().decode(id, model.vertex(vertex));
    let (joints, weights) = (value(AttributeId::JOINTS), value(AttributeId::WEIGHTS));
    let mut motion = Vec3::ZERO;
    for (joint, weight) in joints.into_iter().zip(weights).filter(|_| model.is_skinned()) {
        // A vertex moves by its weight times its position, so even a steady change of weight bends.
        motion += signature(joint as usize) * weight * weight;
    }
    for (weight, offset) in model.morphs().offsets_of(vertex as usize) {
        motion += signature(weight).cross(offset.position) / size + offset.position / size;
    }
    VertexAttributes {
        normal: Vec3::from_slice(&value(AttributeId::NORMAL)).normalize_or_zero(),
        texcoord: Vec2::from_slice(&value(AttributeId::TEXCOORD)),
        color: Vec3::from_slice(&value(AttributeId::COLOR)),
        motion: if motion.is_finite() { motion } else { Vec3::ZERO },
    }
}

/// How much each number in [`VertexAttributes`] counts. One that is the same everywhere is left out.
fn attribute_weights(values: &[VertexAttributes]) -> [f32; ATTRIBUTE_FLOATS] {
    let rows: &[[f32; ATTRIBUTE_FLOATS]] = bytemuck::cast_slice(values);
    let spans: [f32; ATTRIBUTE_FLOATS] = std::array::from_fn(|column| {
        let floats = rows.iter().map(|row| row[column]);
        floats.clone().fold(f32::MIN, f32::max) - floats.fold(f32::MAX, f32::min)
    });
    let wanted = VertexAttributes {
        normal: Vec3::splat(0.25),
        texcoord: Vec2::splat(0.5),
        color: Vec3::splat(0.5),
        motion: Vec3::splat(0.5),
    };
    let wanted: [f32; ATTRIBUTE_FLOATS] = bytemuck::cast(wanted);
    // Tiled coordinates must not outweigh the shape.
    std::array::from_fn(
        |at| if spans[at] > 0.0 { wanted[at] / (0.5 * spans[at]).max(1.0) } else { 0.0 },
    )
}

impl Surface {
    fn simplified(model: &Model, mesh: &Mesh, indices: &[u32], count: usize) -> Result<Self> {
        let mut indices = memory::copied(indices)?;
        let origins = localize(&mut indices)?;
        let positions =
            origins.iter().map(|&vertex| model.position(vertex).to_array()).gather_temporary()?;
        let mut surface = Self {
            origins,
            positions,
            levels: vec![indices],
            estimates: vec![0.0],
            shapes: Vec::new(),
        };
        if mesh.primitive != Primitive::Triangles {
            return Ok(surface);
        }
        let size = mesh.bounds.diagonal();
        let values = surface
            .origins
            .iter()
            .map(|&vertex| attributes_of(model, vertex, size))
            .gather_temporary()?;
        let (weights, seams) = (attribute_weights(&values), surface.seams(model, &values)?);
        surface.shapes = surface.strongest_shapes(model)?;
        let longest_side =
            (Vec3::from(mesh.bounds.max) - Vec3::from(mesh.bounds.min)).max_element();
        for level in 0..count {
            let finer = &surface.levels[level];
            let settings = SimplifySettings {
                target_index_count: 3
                    * (mesh.elements() >> (level + 1)).max(1).min(finer.len() / 3),
                target_error: (FIRST_TOLERANCE * (1 << level) as f32).min(1.0),
                options: SimplifyOptions::LOCK_BORDER | SimplifyOptions::PERMISSIVE,
            };
            let positions = Positions::from_packed(&surface.positions);
            let floats = bytemuck::cast_slice(&values[..]);
            let coarser = Attributes::from_interleaved(
                floats,
                values.len(),
                ATTRIBUTE_FLOATS,
                ATTRIBUTE_FLOATS,
                0,
            )
            .and_then(|attributes| {
                meshoptimizer_rs::simplify_with_attributes(
                    finer,
                    positions,
                    attributes,
                    &weights,
                    Some(&seams),
                    settings,
                    &mut workspace(),
                )
            });
            let coarser =
                coarser.map_err(|fault| meshopt::failure("a mesh cannot be simplified", fault))?;
            let indices =
                if coarser.indices.is_empty() { memory::copied(finer)? } else { coarser.indices };
            surface
                .estimates
                .push((surface.estimates[level] + coarser.error * longest_side).min(f32::MAX));
            surface.levels.push(indices);
        }
        Ok(surface)
    }

    /// The mesh's positions in each of the few shapes that move it most.
    fn strongest_shapes(&self, model: &Model) -> Result<Vec<Temporary<[f32; 3]>>> {
        let offsets = |vertex: u32| model.morphs().offsets_of(vertex as usize);
        let mut strengths = BTreeMap::<usize, f32>::new();
        for (weight, offset) in self.origins.iter().flat_map(|&vertex| offsets(vertex)) {
            *strengths.entry(weight).or_default() += offset.position.length();
        }
        let mut ranked = strengths.into_iter().gather()?;
        ranked.order_by(|(_, first), (_, second)| second.total_cmp(first));
        let shape = |&(weight, _): &(usize, f32)| {
            let moved = |&vertex: &u32| {
                let of_shape = offsets(vertex).filter(|&(other, _)| other == weight);
                (model.position(vertex) + of_shape.map(|(_, offset)| offset.position).sum::<Vec3>())
                    .to_array()
            };
            self.origins.iter().map(moved).gather_temporary()
        };
        ranked.iter().take(MEASURED_SHAPES).map(shape).collect()
    }

    /// Protects the vertices that share a position but differ in more than their normals.
    fn seams(&self, model: &Model, values: &[VertexAttributes]) -> Result<Temporary<VertexFlags>> {
        let place = |vertex: u32| vector_key(self.positions[vertex as usize].into());
        let side = |vertex: usize| {
            let VertexAttributes { texcoord, color, motion, .. } = values[vertex];
            let second_set =
                model.layout().decode(AttributeId::TEXCOORD1, model.vertex(self.origins[vertex]));
            (texcoord, second_set, color, motion)
        };
        let mut flags = Temporary::from(memory::filled(VertexFlags::EMPTY, values.len())?);
        for (vertex, &first) in first_equals(values.len(), place)?.iter().enumerate() {
            if first as usize != vertex && side(vertex) != side(first as usize) {
                flags[vertex] = VertexFlags::PROTECT;
            }
        }
        Ok(flags)
    }

    /// The indices of a level in the model's numbers, and its measured error. A level that is the
    /// same as the one before reports 0, and the caller keeps the earlier error.
    fn finish(&self, level: usize, may_reorder: bool) -> Result<(Vec<u32>, f32)> {
        let level = level.min(self.levels.len() - 1);
        let mut indices = memory::copied(&self.levels[level])?;
        let has_changed = level > 0 && self.levels[level - 1] != indices;
        let mut error = 0.0f32;
        if has_changed {
            for positions in std::iter::once(&self.positions).chain(&self.shapes) {
                let measured = distance::between(&self.levels[0], &indices, positions)?;
                error = error.max(measured.unwrap_or(self.estimates[level]));
            }
        }
        if may_reorder {
            order_triangles(&mut indices, |vertex| self.positions[vertex as usize], Aim::Drawing)?;
        }
        for index in &mut indices {
            *index = self.origins[*index as usize];
        }
        Ok((indices, error))
    }
}
