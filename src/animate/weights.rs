//! A clip's morph weights as a sparse table, for writers.
//!
//! A clip of frames has as many weights as keys, and nearly all of them are 0 at each key. So the
//! work here follows the values that are not 0, never the keys times the weights.

use crate::base::error::Result;
use crate::base::memory;
use crate::base::order::{Order, sort_floats};
use crate::model::{Curve, Curves, Moment, Sequence};
use std::collections::BTreeMap;

/// The curves and sequences of one clip that drive a group of weights.
#[derive(Default)]
pub(crate) struct WeightTracks<'a> {
    /// By the weight that each drives.
    pub(crate) curves: BTreeMap<usize, &'a Curve>,
    pub(crate) sequences: Vec<&'a Sequence>,
}

/// How far one weight is from its base at one moment.
#[derive(Clone, Copy)]
pub(crate) struct WeightChange {
    /// An index into the moments that were asked for.
    pub(crate) moment: u32,
    pub(crate) weight: u32,
    pub(crate) amount: f32,
}

impl Curves {
    /// The tracks of each group that this clip drives. `groups_of` gives a weight's groups.
    pub(crate) fn weight_tracks<'g>(
        &self,
        groups_of: impl Fn(usize) -> &'g [usize],
    ) -> BTreeMap<usize, WeightTracks<'_>> {
        let mut by_group = BTreeMap::<usize, WeightTracks>::new();
        for (weight, curve) in &self.weights {
            for &group in groups_of(*weight) {
                by_group.entry(group).or_default().curves.insert(*weight, curve);
            }
        }
        for sequence in &self.sequences {
            for &weight in sequence.weights.iter().flatten() {
                for &group in groups_of(weight as usize) {
                    let sequences = &mut by_group.entry(group).or_default().sequences;
                    if !sequences.last().is_some_and(|&last| std::ptr::eq(last, sequence)) {
                        sequences.push(sequence);
                    }
                }
            }
        }
        by_group
    }
}

impl WeightTracks<'_> {
    /// The moments between which all these weights run straight, from the clip's start to its end.
    /// A time at which any of them jumps is there twice: just before it, and at it.
    pub(crate) fn moments(&self, clip: &Curves) -> Result<Vec<Moment>> {
        let (mut bends, mut jumps) = (Vec::new(), Vec::new());
        let mut previous: Option<&Curve> = None;
        for &curve in self.curves.values() {
            if !previous.replace(curve).is_some_and(|other| curve.has_keys_like(other)) {
                memory::extend(&mut bends, curve.bends(clip)?)?;
            }
            memory::extend(&mut jumps, curve.jumps())?;
        }
        for Sequence { times, weights } in &self.sequences {
            memory::extend(&mut bends, times.iter().copied())?;
            let is_jump =
                |&key: &usize| times[key - 1] == times[key] && weights[key - 1] != weights[key];
            memory::extend(&mut jumps, (1..times.len()).filter(is_jump).map(|key| times[key]))?;
        }
        sort_floats(&mut jumps);
        let mut moments = Vec::new();
        for time in clip.span(bends)? {
            if time > 0.0 && jumps.binary_search_by(|jump| jump.total_cmp(&time)).is_ok() {
                memory::push(&mut moments, Moment::JustBefore(time))?;
            }
            memory::push(&mut moments, Moment::At(time))?;
        }
        Ok(moments)
    }

    /// Every change that is not 0, sorted by moment and weight. A curve's is from `base` of its
    /// weight, and a sequence's is what it adds.
    pub(crate) fn changes(
        &self,
        moments: &[Moment],
        base: impl Fn(usize) -> f32,
    ) -> Result<Vec<WeightChange>> {
        let mut changes = Vec::new();
        let mut add = |moment: usize, weight: u32, amount: f32| {
            if amount == 0.0 {
                return Ok(());
            }
            memory::push(&mut changes, WeightChange { moment: moment as u32, weight, amount })
        };
        for (&weight, curve) in &self.curves {
            let base = base(weight);
            let is_busy = |key: usize| curve.values_per_key() > 1 || curve.values[key].x != base;
            for moment in moments_near(&curve.times, is_busy, moments) {
                add(moment, weight as u32, curve.sample(moments[moment]).x - base)?;
            }
        }
        for Sequence { times, weights } in &self.sequences {
            for moment in moments_near(times, |key| weights[key].is_some(), moments) {
                let (last, next, share) = moments[moment].between(times);
                for (key, share) in [(last, 1.0 - share), (next, share)] {
                    if let Some(weight) = weights[key] {
                        add(moment, weight, share)?;
                    }
                }
            }
        }
        merge_changes(&mut changes);
        Ok(changes)
    }
}

/// Sorts changes by moment and weight, and adds up those that have both in common.
pub(crate) fn merge_changes(changes: &mut Vec<WeightChange>) {
    changes.order_by_key(|change| (change.moment, change.weight));
    changes.dedup_by(|next, kept| {
        let is_same_cell = (next.moment, next.weight) == (kept.moment, kept.weight);
        if is_same_cell {
            kept.amount += next.amount;
        }
        is_same_cell
    });
}

/// The index of each moment that a busy key has a say in, once: from the key before to the next.
fn moments_near(
    times: &[f32],
    is_busy: impl Fn(usize) -> bool,
    moments: &[Moment],
) -> impl Iterator<Item = usize> {
    let mut covered = 0;
    (0..times.len()).filter(move |&key| is_busy(key)).flat_map(move |key| {
        let from = key.checked_sub(1).map_or(f32::NEG_INFINITY, |before| times[before]);
        let to = times.get(key + 1).copied().unwrap_or(f32::INFINITY);
        let start = moments.partition_point(|moment| moment.time() < from).max(covered);
        covered = moments.partition_point(|moment| moment.time() <= to);
        start..covered
    })
}
