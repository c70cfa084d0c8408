//! Finds equal vertices.

use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use crate::model::check_buffer_size;
use foldhash::fast::RandomState;
use glam::Vec3;
use std::hash::{BuildHasher, Hash};
use std::hint::black_box;

/// A vector as a key that can be hashed. Adding zero makes -0 and 0 the same key.
#[inline]
pub(crate) fn vector_key(vector: Vec3) -> [u32; 3] {
    (vector + 0.0).to_array().map(f32::to_bits)
}

/// For each number below `count`, returns the first number that has the same key.
///
/// The table holds only numbers, so that it stays in the cache where a map of the keys would not.
/// The bits of an entry that its number leaves free hold more of the hash, which spares most
/// comparisons of keys.
pub(crate) fn first_equals<K: Hash + Eq>(
    count: usize,
    key: impl Fn(u32) -> K,
) -> Result<Temporary<u32>> {
    const FREE: u32 = u32::MAX;
    const BATCH: usize = 64;
    let (size, hasher) = ((count + count / 2 + 1).next_power_of_two(), RandomState::default());
    let number_bits = u32::try_from(size - 1).unwrap_or(u32::MAX);
    let mut table = Temporary::from(memory::filled(FREE, size)?);
    let mut firsts = Temporary::from(memory::with_room(count)?);
    for start in (0..count).step_by(BATCH) {
        let numbers = start as u32..count.min(start + BATCH) as u32;
        let mut hashes = [0; BATCH];
        for (hash, number) in hashes.iter_mut().zip(numbers.clone()) {
            *hash = hasher.hash_one(key(number));
        }
        // Reading a batch's entries at once lets their cache misses overlap.
        black_box(hashes.iter().fold(0, |all, &hash| all | table[hash as usize & (size - 1)]));

        for (hash, number) in hashes.into_iter().zip(numbers) {
            let (mut place, tag) = (hash as usize & (size - 1), (hash >> 32) as u32 & !number_bits);
            let is_equal =
                |entry: u32| entry & !number_bits == tag && key(entry & number_bits) == key(number);
            while table[place] != FREE && !is_equal(table[place]) {
                place = (place + 1) & (size - 1);
            }
            if table[place] == FREE {
                table[place] = tag | number;
            }
            firsts.push(table[place] & number_bits);
        }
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
