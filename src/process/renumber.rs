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

/// The same for one mesh, in time that follows its own size, however many vertices its model has.
pub(super) fn localize(indices: &mut [u32]) -> Result<Temporary<u32>> {
    let (least, most) =
        indices.iter().fold((u32::MAX, 0), |(least, most), &own| (own.min(least), own.max(most)));
    let span = most.saturating_sub(least) as usize + 1;
    if span <= 4 * indices.len() {
        indices.iter_mut().for_each(|index| *index -= least);
        let mut origins = number_by_first_use(indices, span)?;
        origins.iter_mut().for_each(|origin| *origin += least);
        return Ok(origins);
    }
    let mut used = indices.iter().copied().gather_temporary()?;
    used.sort_unstable();
    used.dedup();
    indices.iter_mut().for_each(|index| *index = used.partition_point(|own| own < index) as u32);
    Ok(used)
}
