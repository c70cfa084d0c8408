//! Finds equal vertices.

use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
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
