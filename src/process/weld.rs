//! Finds equal vertices.

use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use crate::model::check_buffer_size;
use foldhash::fast::RandomState;
use std::hash::{BuildHasher, Hash};

/// For each number below `count`: the first number that has the same key.
///
/// The table holds only numbers, so that it stays in the cache where a map of the keys would not.
pub(crate) fn first_equals<K: Hash + Eq>(
    count: usize,
    key: impl Fn(u32) -> K,
) -> Result<Temporary<u32>> {
    const FREE: u32 = u32::MAX;
    let (size, hasher) = ((count + count / 2 + 1).next_power_of_two(), RandomState::default());
    let mut table = Temporary::from(memory::filled(FREE, size)?);
    let mut firsts = Temporary::from(memory::with_room(count)?);
    for number in 0..count as u32 {
        let own = key(number);
        let mut place = hasher.hash_one(&own) as usize & (size - 1);
        while table[place] != FREE && key(table[place]) != own {
            place = (place + 1) & (size - 1);
        }
        if table[place] == FREE {
            table[place] = number;
        }
        firsts.push(table[place]);
    }
    Ok(firsts)
}

/// Corners that have been joined into vertices.
pub(crate) struct Welded {
    /// By corner: its vertex. Vertices are numbered in the order of their first use.
    pub(crate) indices: Temporary<u32>,
    /// By vertex: its first corner.
    pub(crate) first_corners: Temporary<u32>,
}

/// Joins those of `count` corners that have the same key.
pub(crate) fn weld<K: Hash + Eq>(count: usize, key: impl Fn(u32) -> K) -> Result<Welded> {
    check_buffer_size(count.saturating_mul(size_of::<u32>()))?;
    let mut indices = first_equals(count, key)?;
    let is_first = |&(corner, &first): &(u32, &u32)| corner == first;
    let vertex_count = (0..).zip(indices.iter()).filter(is_first).count();
    let mut first_corners = Temporary::from(memory::with_room(vertex_count)?);
    for corner in 0..count {
        let first = indices[corner] as usize;
        if first == corner {
            indices[corner] = first_corners.len() as u32;
            first_corners.push(corner as u32);
        } else {
            indices[corner] = indices[first];
        }
    }
    Ok(Welded { indices, first_corners })
}
