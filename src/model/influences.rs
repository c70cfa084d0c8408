//! The joints that move a vertex, of which the vertex buffer has room for four.

use super::{Attribute, AttributeId, ComponentType};
use crate::base::order::Order;

/// A joint, and its share in moving something.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Influence {
    pub(crate) joint: u16,
    pub(crate) weight: f32,
}

impl Influence {
    /// Drops influences without weight and merges those of one joint. The rest are left strongest
    /// first, with weights that add up to 1.
    pub(crate) fn normalize(all: &mut Vec<Self>) {
        all.retain(|influence| influence.weight > 0.0);
        if let [only] = all.as_mut_slice() {
            only.weight = 1.0;
            return;
        }
        let is_repeated = |at: usize| all[..at].iter().any(|other| other.joint == all[at].joint);
        if all.len() > 16 || (1..all.len()).any(is_repeated) {
            all.order_by_key(|influence| influence.joint);
            all.dedup_by(|next, kept| {
                if next.joint == kept.joint {
                    kept.weight = (kept.weight + next.weight).min(f32::MAX);
                }
                next.joint == kept.joint
            });
        }
        all.sort_unstable_by_key(|influence| (!influence.weight.to_bits(), influence.joint));
        let total: f64 = all.iter().map(|influence| f64::from(influence.weight)).sum();
        for influence in all.iter_mut() {
            influence.weight = (f64::from(influence.weight) / total) as f32;
        }
        while all.pop_if(|influence| influence.weight == 0.0).is_some() {}
    }

    /// The attributes that [`Influence::strongest`] fills.
    pub(crate) fn attributes(joints: usize) -> [Attribute; 2] {
        let kind = if joints <= 256 { ComponentType::U8 } else { ComponentType::U16 };
        [
            Attribute::new(AttributeId::JOINTS, 4, kind, false),
            Attribute::floats(AttributeId::WEIGHTS, 4),
        ]
    }

    /// The joints and weights of the first four of a normalised list, again adding up to 1.
    pub(crate) fn strongest(all: &[Self]) -> [[f32; 4]; 2] {
        let total = if all.len() > 4 {
            all[..4].iter().map(|influence| influence.weight).sum()
        } else {
            1.0
        };
        let four = [0, 1, 2, 3].map(|slot| all.get(slot));
        [
            four.map(|slot| slot.map_or(0.0, |influence| influence.joint.into())),
            four.map(|slot| slot.map_or(0.0, |influence| influence.weight / total)),
        ]
    }
}
