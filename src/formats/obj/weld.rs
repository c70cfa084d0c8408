//! Gives each distinct position, texture coordinate and normal triple one vertex number.

use crate::base::error::{Error, Result};
use crate::base::memory;
use foldhash::HashMap;

/// What a vertex is made of. Indices count from 1, and 0 means absent.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Key {
    pub(super) position: u32,
    pub(super) texcoord: u32,
    pub(super) normal: u32,
    /// The next vertex at this position, plus one.
    next: u32,
}

impl Key {
    #[inline(always)]
    pub(super) fn new([position, texcoord, normal]: [u32; 3]) -> Self {
        Self { position, texcoord, normal, next: 0 }
    }

    pub(super) fn of_position(number: u32) -> Self {
        Self::new([number + 1, 0, 0])
    }

    /// Where its position is in the list.
    #[inline(always)]
    pub(super) fn place(&self) -> usize {
        self.position as usize - 1
    }
}

/// Each position heads a short chain of its vertices, which is far kinder to the cache than a hash
/// table. Only the vertices of a crowded position, such as the tip of a cone, overflow into one.
#[derive(Default)]
pub(super) struct Welder {
    /// By position index: its first vertex, plus one.
    heads: Vec<u32>,
    keys: Vec<Key>,
    overflow: HashMap<[u32; 3], u32>,
}

impl Welder {
    const LONGEST_CHAIN: usize = 12;

    /// Makes room for `corners` more vertices on a list of `positions`.
    pub(super) fn reserve(
        &mut self,
        positions: usize,
        corners: usize,
        expected: usize,
    ) -> Result<()> {
        if self.keys.len().saturating_add(corners) >= i32::MAX as usize {
            return Err(Error::too_large("the file has more than 2^31 vertices"));
        }
        if let Some(missing) = (positions + 1).checked_sub(self.heads.len()) {
            memory::reserve(&mut self.heads, missing, expected)?;
            self.heads.resize(positions + 1, 0);
        }
        memory::reserve(&mut self.keys, corners, expected)
    }

    #[inline(always)]
    pub(super) fn vertex(&mut self, key: Key) -> u32 {
        let new = self.keys.len() as u32;
        let mut link = &mut self.heads[key.position as usize];
        for _ in 0..Self::LONGEST_CHAIN {
            let Some(vertex) = link.checked_sub(1) else {
                *link = new + 1;
                return self.unwelded(key);
            };
            let held = &mut self.keys[vertex as usize];
            if (held.texcoord ^ key.texcoord) | (held.normal ^ key.normal) == 0 {
                return vertex;
            }
            link = &mut held.next;
        }
        self.crowded_vertex(key)
    }

    #[cold]
    fn crowded_vertex(&mut self, key: Key) -> u32 {
        *self.overflow.entry([key.position, key.texcoord, key.normal]).or_insert_with(|| {
            self.keys.push(key);
            self.keys.len() as u32 - 1
        })
    }

    /// A vertex of its own, for a key whose position has yet to be read.
    #[inline(always)]
    pub(super) fn unwelded(&mut self, key: Key) -> u32 {
        self.keys.push(key);
        self.keys.len() as u32 - 1
    }

    pub(super) fn into_keys(self) -> Vec<Key> {
        self.keys
    }
}
