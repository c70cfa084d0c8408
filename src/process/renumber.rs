//! Numbers the vertices that some indices use from 0 on.

use crate::base::error::Result;
use crate::base::memory::{self, Gather, Temporary};

/// Renumbers `indices` from 0, and returns the old number of each vertex that is used.
pub(crate) fn number_by_first_use(
    indices: &mut [u32],
    vertex_count: usize,
) -> Result<Temporary<u32>> {
    let mut numbers = Temporary::from(memory::filled(u32::MAX, vertex_count)?);
    let mut origins = Temporary::from(memory::with_room(vertex_count.min(indices.len()))?);
    for index in indices {
        let number = &mut numbers[*index as usize];
        if *number == u32::MAX {
            *number = origins.len() as u32;
            origins.push(*index);
        }
        *index = *number;
    }
    Ok(origins)
}

/// Renumbers one mesh's `indices` from 0, and returns the old number of each vertex. The time
/// follows the mesh's own size, however many vertices its model has.
pub(super) fn localize(indices: &mut [u32]) -> Result<Temporary<u32>> {
    let (least, most) = indices
        .iter()
        .fold((u32::MAX, 0), |(least, most), &index| (index.min(least), index.max(most)));
    let span = most.saturating_sub(least) as usize + 1;
    if span <= 4 * indices.len() {
        for index in indices.iter_mut() {
            *index -= least;
        }
        let mut origins = number_by_first_use(indices, span)?;
        for origin in origins.iter_mut() {
            *origin += least;
        }
        return Ok(origins);
    }
    // The vertices lie too far apart for a table by number, so they are sorted and searched.
    let mut used = indices.iter().copied().gather_temporary()?;
    used.sort_unstable();
    used.dedup();
    for index in indices {
        *index = used.partition_point(|vertex| vertex < index) as u32;
    }
    Ok(used)
}
