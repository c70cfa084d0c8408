//! Stable sorting for lists that are short, or mostly in order already.
//!
//! The standard library compiles its sort anew, in 8 KB and more, for each type and comparison. These
//! methods share one copy, which sorts places.

use std::cmp::Ordering;

pub(crate) trait Order<T> {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        if self.is_sorted_by(|a, b| compare(a, b).is_le()) {
            return;
        }
        let mut sources = sorted_places(self.len(), &|a, b| compare(&self[a], &self[b]));
        // Each cycle of the permutation is walked once, and its places are marked as done.
        for start in 0..self.len() {
            let mut place = start;
            loop {
                let source = std::mem::replace(&mut sources[place], place as u32) as usize;
                if source == start {
                    break;
                }
                self.swap(place, source);
                place = source;
            }
        }
    }
}

/// Returns the numbers below `count` in stable sorted order. They fit 32 bits, since no list of a
/// model has 2^32 items.
#[inline(never)]
fn sorted_places(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<u32> {
    let mut places: Vec<u32> = (0..count as u32).collect();
    places.sort_unstable_by(|&a, &b| compare(a as usize, b as usize).then(a.cmp(&b)));
    places
}

/// The one copy of the sort for times and other floats.
#[inline(never)]
pub(crate) fn sort_floats(values: &mut [f32]) {
    values.sort_unstable_by(f32::total_cmp);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        for length in 0..200u32 {
            let mut ours: Vec<_> =
                (0..length).map(|at| (at.wrapping_mul(2_654_435_761) % 7, at)).collect();
            let mut expected = ours.clone();
            ours.order_by_key(|&(key, _)| key);
            expected.sort_by_key(|&(key, _)| key);
            assert_eq!(ours, expected);
        }
    }
}
