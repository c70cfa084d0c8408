//! Orders triangles for the vertex cache and against overdraw, and vertices for fetching.

use super::rebuild::rebuild;
use super::renumber::{localize, number_by_first_use};
use super::weld::first_equals;
use crate::assemble::Picks;
use crate::base::error::Result;
use crate::base::memory::{self, Gather};
use crate::base::meshopt::{self, workspace};
use crate::base::parallel::{self, Threads};
use crate::model::{IndexWidth, Mesh, Model, Primitive};
use foldhash::HashMap;
use meshoptimizer_rs::Positions;
use std::sync::OnceLock;

/// How much of the cache's gain may go to reducing overdraw.
const OVERDRAW_THRESHOLD: f32 = 1.01;

/// What the order of triangles is to be best for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Aim {
    Drawing,
    /// Long strips compress better, and miss the cache a little more often.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    Compression,
}

impl Model {
    /// The same triangles in an order that draws faster, with equal vertices merged. Blended meshes
    /// keep their order. `threads` is as in [`LoadOptions`](crate::LoadOptions).
    ///
    /// The vertices are numbered anew, so the result needs its own poses.
    pub fn optimized(&self, threads: u32) -> Result<Self> {
        self.optimized_for(Aim::Drawing, threads)
    }

    pub(crate) fn optimized_for(&self, aim: Aim, threads: u32) -> Result<Self> {
        memory::require_room(self.list_bytes() + self.motion_bytes() + 5 * self.geometry_bytes())?;
        let mut indices = self.merged_indices()?;
        let (mut rest, mut jobs) = (indices.as_mut_slice(), Vec::new());
        for mesh in &self.geometry.meshes {
            let of_mesh = rest.split_off_mut(..mesh.count).unwrap_or_default();
            if self.may_reorder(mesh) {
                jobs.push(of_mesh);
            }
        }
        let threads = Threads(threads).for_shares(self.corner_count() >> 16);
        let failure = OnceLock::new();
        parallel::for_each(threads, jobs.into_iter(), |of_mesh| {
            if let Err(error) = order_triangles(of_mesh, |vertex| self.position(vertex).into(), aim)
            {
                failure.get_or_init(|| error);
            }
        });
        if let Some(error) = failure.into_inner() {
            return Err(error);
        }

        let mut origins = number_by_first_use(&mut indices, self.vertex_count())?;
        if !self.morphs().is_empty() {
            // The vertices of one morph patch stay next to each other.
            let mut order: Vec<_> = (0..origins.len() as u32).collect();
            order.sort_by_cached_key(|&vertex| {
                self.morphs().place(origins[vertex as usize] as usize).map(|(patch, _)| patch)
            });
            origins = order.iter().map(|&vertex| origins[vertex as usize]).gather_temporary()?;
            let mut numbers = vec![0; order.len()];
            for (new, old) in (0..).zip(order) {
                numbers[old as usize] = new;
            }
            for index in &mut indices {
                *index = numbers[*index as usize];
            }
        }
        let mut model = self.try_clone()?;
        rebuild(&mut model, Picks::List(&origins), &[])?;
        let chosen = self.index_width().filter(|_| self.geometry.has_chosen_index_width);
        let width = match chosen {
            Some(width) if origins.len() as u64 <= width.reach() => width,
            _ => IndexWidth::usual_for(origins.len()),
        };
        model.geometry.set_indices_of_all_levels(indices, width)?;
        model.check_size()?;
        Ok(model)
    }

    /// How many vertices a triangle costs with a cache of 16: from about 0.5 at best, to 3.
    pub fn cache_miss_ratio(&self) -> f32 {
        let triangles: Vec<_> = self.corners(0..3 * self.count(Primitive::Triangles)).collect();
        let found = meshoptimizer_rs::analyze_vertex_cache(
            &triangles,
            self.vertex_count(),
            16,
            0,
            0,
            &mut workspace(),
        );
        found.map_or(f32::NAN, |statistics| statistics.acmr)
    }

    /// Whether a mesh looks the same with its triangles in any order, which a blended one does not.
    pub(super) fn may_reorder(&self, mesh: &Mesh) -> bool {
        let blends =
            mesh.material.is_some_and(|material| self.look.materials[material].alpha_mode.blends());
        mesh.primitive == Primitive::Triangles && !blends
    }

    /// The indices of all levels, with equal vertices merged. Vertices that animation could part are
    /// left apart, and so are those of different spaces.
    pub(super) fn merged_indices(&self) -> Result<Vec<u32>> {
        let (vertices, in_node_space) = (self.vertices(), self.vertices_in_node_space()?);
        let (bytes, stride) = (self.vertex_bytes(), self.layout().stride);
        let key = |vertex: u32| {
            let number = vertex as usize;
            let is_alone = vertices.morphs.place(number).is_some()
                || vertices.long_influences.contains_key(&vertex);
            let origin = vertices.file_vertices.get(number).copied().unwrap_or_default();
            let identity = u64::from(if is_alone { vertex } else { origin }) << 2
                | u64::from(is_alone) << 1
                | u64::from(in_node_space.get(number) == Some(&true));
            (&bytes[number * stride..][..stride], identity)
        };
        let firsts = first_equals(self.vertex_count(), key)?;
        let mut indices = self.geometry.indices_of_all_levels()?;
        for index in &mut indices {
            *index = firsts[*index as usize];
        }
        Ok(indices)
    }
}

/// Splits each vertex of very many triangles into copies that have a few of them, because ordering
/// takes time with the square of the triangles at a vertex. The copies are added to `origins`, so
/// they become one vertex again afterwards.
fn split_hubs(indices: &mut [u32], origins: &mut Vec<u32>) {
    const MOST_CORNERS: u32 = 128;
    const CORNERS_OF_A_COPY: u32 = 16;
    let mut uses = vec![0u32; origins.len()];
    for &index in &*indices {
        uses[index as usize] += 1;
    }
    let mut copies = HashMap::default();
    for index in indices.iter_mut().filter(|index| uses[**index as usize] > MOST_CORNERS) {
        let (copy, corners) = copies.entry(*index).or_insert((*index, 0));
        if *corners == CORNERS_OF_A_COPY {
            (*copy, *corners) = (origins.len() as u32, 0);
            origins.push(origins[*index as usize]);
        }
        *corners += 1;
        *index = *copy;
    }
}

/// Reorders the triangles of one mesh in place. The time follows the mesh's own size, however many
/// vertices its model has.
pub(crate) fn order_triangles(
    indices: &mut [u32],
    position: impl Fn(u32) -> [f32; 3],
    aim: Aim,
) -> Result<()> {
    let mut origins = localize(indices)?;
    split_hubs(indices, &mut origins);
    let workspace = &mut workspace();
    let ordered = match aim {
        Aim::Drawing => meshoptimizer_rs::optimize_vertex_cache(indices, origins.len(), workspace),
        Aim::Compression => {
            meshoptimizer_rs::optimize_vertex_cache_strip(indices, origins.len(), workspace)
        }
    };
    let mut ordered =
        ordered.map_err(|fault| meshopt::failure("the triangles cannot be ordered", fault))?;
    if aim == Aim::Drawing {
        let positions: Vec<_> = origins.iter().map(|&vertex| position(vertex)).collect();
        let positions = Positions::from_packed(&positions);
        // Coordinates near the end of the range of floats leave no measure of overdraw.
        let sorted =
            meshoptimizer_rs::optimize_overdraw(&ordered, positions, OVERDRAW_THRESHOLD, workspace);
        ordered = sorted.unwrap_or(ordered);
    }
    for (index, local) in indices.iter_mut().zip(ordered) {
        *index = origins[local as usize];
    }
    Ok(())
}
