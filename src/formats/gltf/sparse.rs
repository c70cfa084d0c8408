//! The values of an accessor, which may be sparse.

use crate::assemble::{NO_VALUES, Picks, Stream, blocks};
use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use glam::{Vec3, Vec4};

/// An accessor's values: those of `base`, except where `changes` has others.
pub(super) struct Values<'a> {
    pub(super) base: Stream<'a>,
    /// The changes of a sparse accessor, in ascending order of their places.
    pub(super) changes: Option<Temporary<Change>>,
}

#[derive(Clone, Copy)]
pub(super) struct Change {
    pub(super) place: usize,
    pub(super) value: Vec4,
}

impl Values<'_> {
    pub(super) fn changes(&self) -> &[Change] {
        self.changes.as_ref().map_or(&[], |changes| changes)
    }

    pub(super) fn to_list(&self) -> Result<Vec<Vec4>> {
        let mut list = self.base.to_list()?;
        for change in self.changes() {
            list[change.place] = change.value;
        }
        Ok(list)
    }

    /// Whether all values but the changes are zero, so that nothing else need be looked at.
    pub(super) fn is_sparse(&self) -> bool {
        self.base.is_constant()
    }

    /// The picked values that are not zero, each with its place among the picks. The picks must ascend.
    /// If the base is all zero, only the changes are looked at.
    pub(super) fn non_zero(&self, picks: &Picks) -> Result<Temporary<Change>> {
        let (mut found, mut room) = (Temporary::new(), NO_VALUES);
        let mut add = |place, value: Vec4| {
            if value.truncate() == Vec3::ZERO {
                Ok(())
            } else {
                memory::push(&mut found, Change { place, value })
            }
        };
        let Some(last) = picks.len().checked_sub(1) else { return Ok(Temporary::new()) };
        let from = |place| self.changes().partition_point(|change| change.place < place);
        let mut changes =
            self.changes()[from(picks.get(0))..from(picks.get(last) + 1)].iter().peekable();
        if self.is_sparse() {
            for change in changes {
                if let Some(place) = picks.find(change.place) {
                    add(place, change.value)?;
                }
            }
            return Ok(found);
        }
        for block in blocks(picks, 0..picks.len()) {
            self.base.read(&block.picks, &mut room);
            for (place, &value) in block.range.zip(&room) {
                while changes.next_if(|change| change.place < picks.get(place)).is_some() {}
                let change = changes.next_if(|change| change.place == picks.get(place));
                add(place, change.map_or(value, |change| change.value))?;
            }
        }
        Ok(found)
    }
}
