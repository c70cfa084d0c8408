//! Numbers that are joined into sets.

use super::error::Result;
use super::memory::{Gather, Temporary};

/// Union-find. For each number, the list has another member of its set that is nearer to the set's
/// head. A head has itself.
pub(crate) struct DisjointSets(Temporary<usize>);

impl DisjointSets {
    /// Each number below `count` starts alone.
    pub(crate) fn new(count: usize) -> Result<Self> {
        (0..count).gather_temporary().map(Self)
    }

    pub(crate) fn head_of(&mut self, mut number: usize) -> usize {
        while self.0[number] != number {
            self.0[number] = self.0[self.0[number]];
            number = self.0[number];
        }
        number
    }

    /// Joins two sets. The head of `leader`'s set becomes the head of both.
    pub(crate) fn join(&mut self, leader: usize, other: usize) {
        let (head, old_head) = (self.head_of(leader), self.head_of(other));
        self.0[old_head] = head;
    }
}
