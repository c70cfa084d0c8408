//! The joints that move each vertex, as a reader describes them.

use super::convert::{Block, NO_VALUES};
use super::stream::Stream;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Temporary};
use crate::model::Influence;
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
    pub(crate) fn is_none(&self) -> bool {
        matches!(self, Self::None)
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
                    let list = lists.get(lists_of_vertices[block.picks.get(at)] as usize);
                    for &Influence { joint, weight } in list.iter().filter(|one| one.weight != 0.0)
                    {
                        own.push(RawInfluence { joint: joint.into(), weight });
                    }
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
    is_broken: bool,
}

impl JointReach {
    pub(super) fn include(&mut self, vertex: usize, influences: &[RawInfluence]) {
        self.has_unweighted_vertices |= !influences.iter().any(|influence| influence.weight > 0.0);
        if self.is_broken {
            return;
        }
        for &influence in influences {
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
