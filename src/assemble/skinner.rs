//! Turns the influences that a reader gives into those of the model: its joints, strongest first.

use super::convert::{Block, Values};
use super::influences::{InfluenceLists, Influences, RawInfluence};
use super::placing::Placing;
use crate::model::Influence;
use glam::Vec4;

/// The number of slots in the cache of settled lists.
const RECENT_LISTS: usize = 256;

/// A list of influences that has already been turned into the model's joints and weights.
#[derive(Clone, Copy)]
struct SettledList {
    number: u32,
    strongest: [Vec4; 2],
    /// The list's place in `long_influences`, if it has more than four influences.
    long_place: Option<usize>,
}

pub(super) struct Skinner<'a> {
    influences: &'a Influences<'a>,
    placing: Option<&'a Placing>,
    /// The influences of the last vertex as they were given, and as they are stored.
    given: Vec<RawInfluence>,
    stored: Vec<Influence>,
    recent_lists: Vec<Option<SettledList>>,
    /// The vertices with more than four influences, by their number in the surface.
    pub(super) long_influences: Vec<(u32, Vec<Influence>)>,
}

impl<'a> Skinner<'a> {
    pub(super) fn new(influences: &'a Influences<'a>, placing: Option<&'a Placing>) -> Self {
        let (given, stored, recent_lists, long_influences) = Default::default();
        Self { influences, placing, given, stored, recent_lists, long_influences }
    }

    /// Gives each vertex of a block its four joints and four weights.
    pub(super) fn settle_vertices(
        &mut self,
        block: &Block,
        joints: &mut Values,
        weights: &mut Values,
    ) {
        let count = block.range.len();
        let is_settled = self.placing.is_some_and(|placing| {
            self.influences.read_four(block, joints, weights)
                && placing.settle_fours(&mut joints[..count], &mut weights[..count])
        });
        if is_settled {
            return;
        }
        match self.influences {
            Influences::Lists { lists, lists_of_vertices } => {
                for (at, vertex) in block.range.clone().enumerate() {
                    let number = lists_of_vertices[block.picks.get(at)];
                    [joints[at], weights[at]] = self.settle_list(lists, number, vertex as u32);
                }
            }
            _ => self.settle_block(block, joints, weights),
        }
    }

    fn settle_block(&mut self, block: &Block, joints: &mut Values, weights: &mut Values) {
        let (mut strongest, influences) = (None, self.influences);
        influences.each(block, |at, given| {
            // Neighbours mostly have the same influences.
            [joints[at], weights[at]] = match strongest {
                Some(known) if given == self.given => known,
                _ => {
                    given.clone_into(&mut self.given);
                    *strongest.insert(self.settle())
                }
            };
            if self.stored.len() > 4 {
                let vertex = (block.range.start + at) as u32;
                self.long_influences.push((vertex, self.stored.clone()));
            }
        });
    }

    /// Returns the four joints and four weights of a list. Results are cached, since several
    /// vertices have each list and they mostly lie close together.
    fn settle_list(&mut self, lists: &InfluenceLists, number: u32, vertex: u32) -> [Vec4; 2] {
        self.recent_lists.resize(RECENT_LISTS, None);
        let (slot, next_long) = (number as usize % RECENT_LISTS, self.long_influences.len());
        if let Some(known) = self.recent_lists[slot].filter(|known| known.number == number) {
            if let Some(place) = known.long_place {
                let (_, all) = &self.long_influences[place];
                self.long_influences.push((vertex, all.clone()));
            }
            return known.strongest;
        }
        self.given.clear();
        self.given.extend(lists.raw(number));
        let (strongest, long_place) = (self.settle(), (self.stored.len() > 4).then_some(next_long));
        if long_place.is_some() {
            self.long_influences.push((vertex, self.stored.clone()));
        }
        self.recent_lists[slot] = Some(SettledList { number, strongest, long_place });
        strongest
    }

    /// Turns `given` into `stored`, and returns the joints and the weights of the strongest four.
    fn settle(&mut self) -> [Vec4; 2] {
        self.stored.clear();
        for &RawInfluence { joint, weight } in &self.given {
            let joint = match self.placing {
                Some(placing) => placing.joints.get(joint as usize).copied(),
                None => Some(joint as u16),
            };
            self.stored.extend(joint.map(|joint| Influence { joint, weight }));
        }
        if let Some(placing) = self.placing {
            Influence::normalize(&mut self.stored);
            if self.stored.is_empty() {
                self.stored.extend(placing.carrier.map(|joint| Influence { joint, weight: 1.0 }));
            }
        }
        Influence::strongest(&self.stored).map(Vec4::from)
    }
}

impl Placing {
    /// Does what [`Influence::normalize`] does, for vertices of four influences, with few branches.
    /// Returns false, with the values spoilt, if one of them needs more than ordering and scaling.
    fn settle_fours(&self, joints: &mut [Vec4], weights: &mut [Vec4]) -> bool {
        let mut last = None;
        for (joints, weights) in joints.iter_mut().zip(weights) {
            let given = [*joints, *weights];
            [*joints, *weights] = match last {
                Some((known, settled)) if known == given => settled,
                _ => {
                    let Some(settled) = self.settle_four(given) else { return false };
                    last = Some((given, settled));
                    settled
                }
            };
        }
        true
    }

    /// Maps one vertex's joints to the model's, sorts them by weight and normalises the weights.
    /// Returns `None` if a joint repeats, no weight is left, or one rounds to 0.
    #[inline(always)]
    fn settle_four(&self, [joints, weights]: [Vec4; 2]) -> Option<[Vec4; 2]> {
        // A slot without weight gets a number of its own, so that it equals no other.
        let named =
            Vec4::select(weights.cmpgt(Vec4::ZERO), joints, Vec4::new(-1.0, -2.0, -3.0, -4.0));
        let (mut keys, mut own) = ([0u64; 4], [0u32; 4]);
        for slot in 0..4 {
            let joint = self.joints.get(named[slot] as i32 as usize);
            own[slot] = joint.map_or(u32::MAX - slot as u32, |&joint| joint.into());
            // The bits of positive floats are ordered as the floats are. The lower joint wins a tie.
            let key = u64::from(weights[slot].to_bits()) << 32 | u64::from(!own[slot]);
            keys[slot] = if joint.is_some() { key } else { u32::MAX.into() };
        }
        // A sorting network for four keys, which puts the largest first.
        let mut has_repeat = false;
        for (first, second) in [(0, 1), (2, 3), (0, 2), (1, 3), (1, 2)] {
            (keys[first], keys[second]) =
                (keys[first].max(keys[second]), keys[first].min(keys[second]));
            has_repeat |= own[first] == own[second];
        }
        let weights = Vec4::from_array(keys.map(|key| f32::from_bits((key >> 32) as u32)));
        let wide = weights.as_dvec4();
        let shares = (wide / (wide.x + wide.y + wide.z + wide.w)).as_vec4();
        let keeps_all = shares.cmpgt(Vec4::ZERO) == weights.cmpgt(Vec4::ZERO);
        if has_repeat || own[0] == own[3] || weights.x == 0.0 || !keeps_all {
            return None;
        }
        Some([keys.map(|key| f32::from(!key as u16)).into(), shares])
    }
}
