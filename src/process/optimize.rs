//! Orders triangles for the vertex cache and against overdraw, and vertices for fetching.

use super::rebuild::rebuild;
use crate::assemble::Picks;
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::base::parallel::{self, Threads};
use crate::model::{IndexWidth, Indices, Mesh, Model, Primitive};
use foldhash::HashMap;
use meshoptimizer_rs::{Limits, Positions, Workspace};
use std::sync::OnceLock;

/// How much of the cache's gain may go to reducing overdraw.
const OVERDRAW_THRESHOLD: f32 = 1.01;

impl Model {
    /// The same triangles in an order that draws faster, with equal vertices merged. Blended meshes
    /// keep their order. `threads` is as in [`LoadOptions`](crate::LoadOptions).
    ///
    /// The vertices are numbered anew, so the result needs its own poses.
    pub fn optimized(&self, threads: u32) -> Result<Self> {
        memory::require_room(self.list_bytes() + self.motion_bytes() + 5 * self.geometry_bytes())?;
        let mut indices = self.merged_indices(&self.vertices_in_node_space()?);
        let (mut rest, mut jobs) = (indices.as_mut_slice(), Vec::new());
        for mesh in &self.geometry.meshes {
            let own = rest.split_off_mut(..mesh.count).unwrap_or_default();
            jobs.extend(self.may_reorder(mesh).then_some(own));
        }
        let (failure, threads) =
            (OnceLock::new(), Threads(threads).for_shares(self.corner_count() >> 16));
        parallel::for_each(threads, jobs.into_iter(), |own| {
            _ = order_triangles(own, |vertex| self.position(vertex).into())
                .map_err(|it| failure.set(it));
        });
        failure.into_inner().map_or(Ok(()), Err)?;

        let mut origins = number_by_first_use(&mut indices, self.vertex_count());
        if !self.morphs().is_empty() {
            // Vertices that move together stay together.
            let mut order: Vec<_> = (0..origins.len() as u32).collect();
            order.sort_by_cached_key(|&it| {
                self.morphs().place(origins[it as usize] as usize).map(|it| it.0)
            });
            origins = order.iter().map(|&it| origins[it as usize]).collect();
            let mut numbers = vec![0; order.len()];
            (0..).zip(order).for_each(|(new, old)| numbers[old as usize] = new);
            indices.iter_mut().for_each(|index| *index = numbers[*index as usize]);
        }
        let mut model = self.clone();
        rebuild(&mut model, Picks::List(&origins), &[])?;
        let width = IndexWidth::usual_for(origins.len());
        let width = self
            .index_width()
            .filter(|it| origins.len() as u64 <= it.reach() && self.geometry.has_chosen_index_width)
            .unwrap_or(width);
        model.geometry.set_indices(Some(Indices::new(indices, width)?));
        model.check_size().map(|()| model)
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
        found.map_or(f32::NAN, |it| it.acmr)
    }

    fn may_reorder(&self, mesh: &Mesh) -> bool {
        let blends = mesh.material.is_some_and(|it| self.look.materials[it].alpha_mode.blends());
        mesh.primitive == Primitive::Triangles && !blends
    }

    /// Vertices that animation could part are left apart, and so are those of different spaces.
    fn merged_indices(&self, in_node_space: &[bool]) -> Vec<u32> {
        let mut known = HashMap::with_capacity_and_hasher(self.vertex_count(), Default::default());
        let first_alike = |vertex: u32| {
            let is_alone = self.morphs().place(vertex as usize).is_some()
                || self.vertices().long_influences.contains_key(&vertex);
            let origin = self.vertices().file_vertices.get(vertex as usize);
            let key = (self.vertex(vertex), origin, in_node_space.get(vertex as usize));
            if is_alone { vertex } else { *known.entry(key).or_insert(vertex) }
        };
        let merged: Vec<_> = (0..self.vertex_count() as u32).map(first_alike).collect();
        self.indices().map(|index| merged[index as usize]).collect()
    }
}

fn workspace() -> Workspace {
    Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX })
}

/// Renumbers `indices` from 0, and returns the old number of each vertex that is used.
pub(crate) fn number_by_first_use(indices: &mut [u32], vertex_count: usize) -> Vec<u32> {
    let (mut numbers, mut origins) = (vec![u32::MAX; vertex_count], Vec::new());
    for index in indices {
        let number = &mut numbers[*index as usize];
        if *number == u32::MAX {
            *number = origins.len() as u32;
            origins.push(*index);
        }
        *index = *number;
    }
    origins
}

/// Ordering takes time with the square of the triangles at a vertex. So while it runs, a vertex of
/// very many triangles counts as several, each with a few of them. `origins` gets the new ones.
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

/// The work follows the mesh's own size, however many vertices its model has.
pub(crate) fn order_triangles(
    indices: &mut [u32],
    position: impl Fn(u32) -> [f32; 3],
) -> Result<()> {
    let (least, most) =
        indices.iter().fold((u32::MAX, 0), |(least, most), &it| (it.min(least), it.max(most)));
    let mut origins: Vec<u32> = match (most.saturating_sub(least) as usize) < 4 * indices.len() {
        true => {
            indices.iter_mut().for_each(|index| *index -= least);
            number_by_first_use(indices, (most - least) as usize + 1)
                .iter()
                .map(|it| it + least)
                .collect()
        }
        false => {
            let mut used = indices.to_vec();
            used.sort_unstable();
            used.dedup();
            indices
                .iter_mut()
                .for_each(|index| *index = used.partition_point(|it| it < index) as u32);
            used
        }
    };
    split_hubs(indices, &mut origins);
    let (positions, workspace): (Vec<_>, _) =
        (origins.iter().map(|&it| position(it)).collect(), &mut workspace());
    let failed = |error| Error::too_large(format!("the triangles cannot be ordered: {error}"));
    let cached = meshoptimizer_rs::optimize_vertex_cache(indices, origins.len(), workspace)
        .map_err(failed)?;
    let sorted = meshoptimizer_rs::optimize_overdraw(
        &cached,
        Positions::from_packed(&positions),
        OVERDRAW_THRESHOLD,
        workspace,
    );
    // Coordinates near the end of the range of floats leave no measure of overdraw.
    indices
        .iter_mut()
        .zip(sorted.unwrap_or(cached))
        .for_each(|(to, from)| *to = origins[from as usize]);
    Ok(())
}
