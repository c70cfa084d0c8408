//! The joints that move each vertex, as a reader describes them.

use super::convert::{Block, NO_VALUES, Values, blocks};
use super::stream::{Element, Picks, Stream};
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Temporary};
use crate::model::{Influence, are_finite};
use glam::Vec4;
use std::sync::Arc;

/// Lists of influences, end to end.
#[derive(Default)]
pub(crate) struct InfluenceLists {
    influences: Temporary<Influence>,
    /// Where each list ends.
    ends: Temporary<usize>,
}

impl InfluenceLists {
    pub(crate) fn push(&mut self, list: impl IntoIterator<Item = Influence>) -> Result<()> {
        memory::extend(&mut self.influences, list)?;
        memory::push(&mut self.ends, self.influences.len())
    }

    /// The influences of a list whose weight is not 0.
    pub(super) fn raw(&self, number: u32) -> impl Iterator<Item = RawInfluence> + Clone {
        let weighted = self.get(number as usize).iter().filter(|one| one.weight != 0.0);
        weighted.map(|one| RawInfluence { joint: one.joint.into(), weight: one.weight })
    }

    /// A list past the last is empty.
    fn get(&self, number: usize) -> &[Influence] {
        let Some(&end) = self.ends.get(number) else { return &[] };
        &self.influences[number.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }
}

/// Four joints and their weights for each vertex.
#[derive(Clone)]
pub(crate) struct InfluenceSet<'a> {
    pub(crate) joints: Stream<'a>,
    pub(crate) weights: Stream<'a>,
}

/// A joint and its weight as a file has them, which may be any numbers.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct RawInfluence {
    pub(super) joint: f32,
    pub(super) weight: f32,
}

#[derive(Default)]
pub(crate) enum Influences<'a> {
    #[default]
    None,
    Sets(Vec<InfluenceSet<'a>>),
    /// Each vertex has the list whose number `lists_of_vertices` gives.
    Lists {
        lists: Arc<InfluenceLists>,
        lists_of_vertices: Temporary<u32>,
    },
}

impl Influences<'_> {
    /// The number of sets of four influences; 0 unless the influences come as sets.
    pub(crate) fn set_count(&self) -> usize {
        if let Self::Sets(sets) = self { sets.len() } else { 0 }
    }

    pub(crate) fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    /// Reads a block's joints and weights, unless a vertex may have more than four. Returns whether
    /// it did.
    pub(super) fn read_four(
        &self,
        block: &Block,
        joints: &mut Values,
        weights: &mut Values,
    ) -> bool {
        match self {
            Self::Sets(sets) if sets.len() == 1 => {
                sets[0].joints.read(&block.picks, joints);
                sets[0].weights.read(&block.picks, weights);
                true
            }
            _ => false,
        }
    }

    /// Sets each weight that is not finite to 0. Returns how many there were.
    pub(super) fn clear_non_finite_weights(&mut self) -> Result<usize> {
        let Self::Sets(sets) = self else { return Ok(0) };
        let mut cleared = 0;
        for set in sets {
            let mut weights = Temporary::from(set.weights.to_list()?);
            for four in weights.iter_mut() {
                cleared += (!four.is_finite_mask()).bitmask().count_ones() as usize;
                *four = Vec4::select(four.is_finite_mask(), *four, Vec4::ZERO);
            }
            set.weights = Stream::owning(weights, Element::floats(4));
        }
        Ok(cleared)
    }

    /// What a skin must offer the picked vertices.
    pub(super) fn reach(&self, picks: &Picks) -> JointReach {
        let (mut reach, [mut joints, mut weights]) = (JointReach::default(), [NO_VALUES; 2]);
        if let Self::Lists { lists, lists_of_vertices } = self {
            for vertex in (0..picks.len()).map(|at| picks.get(at)) {
                reach.include(vertex, lists.raw(lists_of_vertices[vertex]));
            }
            return reach;
        }
        for block in blocks(picks, 0..picks.len()) {
            let count = block.range.len();
            let is_done = self.read_four(&block, &mut joints, &mut weights)
                && reach.include_block(&block.picks, &joints[..count], &weights[..count]);
            if !is_done {
                self.each(&block, |at, influences| {
                    reach.include(block.picks.get(at), influences.iter().copied())
                });
            }
        }
        reach
    }

    /// Calls `visit` with each vertex's place in the block, and its influences whose weight is not 0.
    pub(super) fn each(&self, block: &Block, mut visit: impl FnMut(usize, &[RawInfluence])) {
        let (count, mut own) = (block.range.len(), Vec::new());
        match self {
            Self::None => (0..count).for_each(|at| visit(at, &[])),
            Self::Sets(sets) => {
                let mut values = vec![[NO_VALUES; 2]; sets.len()];
                for (set, [joints, weights]) in sets.iter().zip(&mut values) {
                    set.joints.read(&block.picks, joints);
                    set.weights.read(&block.picks, weights);
                }
                for at in 0..count {
                    own.clear();
                    for [joints, weights] in &values {
                        for (joint, weight) in
                            joints[at].to_array().into_iter().zip(weights[at].to_array())
                        {
                            if weight != 0.0 {
                                own.push(RawInfluence { joint, weight });
                            }
                        }
                    }
                    visit(at, &own);
                }
            }
            Self::Lists { lists, lists_of_vertices } => {
                for at in 0..count {
                    own.clear();
                    own.extend(lists.raw(lists_of_vertices[block.picks.get(at)]));
                    visit(at, &own);
                }
            }
        }
    }
}

/// What a skin must offer a surface.
#[derive(Clone, Copy, Default)]
pub(crate) struct JointReach {
    pub(crate) has_unweighted_vertices: bool,
    /// The influence on the highest joint, or the first that fits no skin, and its vertex.
    farthest: Option<(usize, RawInfluence)>,
    /// An influence fits no skin: its joint is negative or not a number, or its weight is not
    /// finite.
    pub(super) is_broken: bool,
}

impl JointReach {
    /// Takes in vertices of four influences at once. Returns false, having done nothing, if one of
    /// them may be broken.
    fn include_block(&mut self, vertices: &Picks, joints: &[Vec4], weights: &[Vec4]) -> bool {
        let (mut lowest, mut highest, mut has_unweighted) = (Vec4::ZERO, Vec4::NEG_ONE, false);
        for (&joints, &weights) in joints.iter().zip(weights) {
            lowest = lowest.min(joints);
            highest = highest.max(Vec4::select(weights.cmpne(Vec4::ZERO), joints, Vec4::NEG_ONE));
            has_unweighted |= !weights.cmpgt(Vec4::ZERO).any();
        }
        if lowest != Vec4::ZERO || !are_finite(joints) || !are_finite(weights) {
            return false;
        }
        let joint = highest.max_element();
        if joint > self.farthest.map_or(-1.0, |(_, other)| other.joint) {
            let is_highest = |&(at, slot): &(usize, usize)| {
                joints[at][slot] == joint && weights[at][slot] != 0.0
            };
            let mut places = (0..joints.len()).flat_map(|at| (0..4).map(move |slot| (at, slot)));
            if let Some((at, slot)) = places.find(is_highest) {
                self.include(
                    vertices.get(at),
                    [RawInfluence { joint, weight: weights[at][slot] }].into_iter(),
                );
            }
        }
        self.has_unweighted_vertices |= has_unweighted;
        true
    }

    fn include(&mut self, vertex: usize, influences: impl Iterator<Item = RawInfluence> + Clone) {
        self.has_unweighted_vertices |= !influences.clone().any(|influence| influence.weight > 0.0);
        if self.is_broken {
            return;
        }
        for influence in influences {
            let is_sound = influence.joint >= 0.0 && influence.weight.is_finite();
            if !is_sound || self.farthest.is_none_or(|(_, other)| influence.joint > other.joint) {
                self.farthest = Some((vertex, influence));
            }
            if !is_sound {
                self.is_broken = true;
                return;
            }
        }
    }

    pub(crate) fn check(&self, joint_count: usize) -> Result<()> {
        match self.farthest {
            Some((vertex, RawInfluence { joint, weight }))
                if self.is_broken || joint >= joint_count as f32 =>
            {
                Err(Error::malformed(format!(
                    "vertex {vertex} has weight {weight} on joint {joint}; the skin has {joint_count}"
                )))
            }
            _ => Ok(()),
        }
    }
}
