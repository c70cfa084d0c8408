//! The joints that move a vertex, of which the vertex buffer has room for four.

use super::{Attribute, AttributeId, ComponentType, Model};

/// A joint, and its share in moving something.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Influence {
    pub(crate) joint: u16,
    pub(crate) weight: f32,
}

impl Influence {
    /// Leaves those that count, strongest first and adding up to 1.
    pub(crate) fn normalize(all: &mut Vec<Self>) {
        all.retain(|it| it.weight > 0.0);
        all.sort_by_key(|it| it.joint);
        all.dedup_by(|next, kept| {
            (next.joint == kept.joint)
                .then(|| kept.weight = (kept.weight + next.weight).min(f32::MAX))
                .is_some()
        });
        all.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let total: f64 = all.iter().map(|it| f64::from(it.weight)).sum();
        all.iter_mut().for_each(|it| it.weight = (f64::from(it.weight) / total) as f32);
        all.retain(|it| it.weight > 0.0);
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
        let total = if all.len() > 4 { all[..4].iter().map(|it| it.weight).sum() } else { 1.0 };
        let four = [0, 1, 2, 3].map(|slot| all.get(slot));
        [
            four.map(|it| it.map_or(0.0, |it| it.joint.into())),
            four.map(|it| it.map_or(0.0, |it| it.weight / total)),
        ]
    }
}

impl Model {
    /// Whether joints move its vertices.
    pub(crate) fn is_skinned(&self) -> bool {
        !self.skeleton.joints.is_empty() && self.layout.provides(AttributeId::WEIGHTS)
    }

    /// Replaces `all` with every influence of a vertex, strongest first.
    pub(crate) fn influences(&self, vertex: u32, all: &mut Vec<Influence>) {
        all.clear();
        if let Some(long) = self.long_influences.get(&vertex) {
            all.extend_from_slice(long);
        } else if self.is_skinned() {
            let [joints, weights] = [AttributeId::JOINTS, AttributeId::WEIGHTS]
                .map(|id| self.layout.decode(id, self.vertex(vertex)));
            let pairs = joints.into_iter().zip(weights).filter(|it| it.1 > 0.0);
            all.extend(pairs.map(|(joint, weight)| Influence { joint: joint as u16, weight }));
            all.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        }
    }
}
