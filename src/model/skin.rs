//! A model's vertices as CPU skinning reads them. It is made with the first pose.

use super::{AttributeId, Model};
use foldhash::HashMap;
use glam::{Vec3A, Vec4};
use std::ops::Range;

/// The most distinct mixes in one batch; their matrices fit in the first-level cache.
pub(crate) const BATCH_MIXES: usize = 128;

/// A vertex's joints and weights, strongest first. One without weights follows the joint past the last, which
/// never moves.
#[derive(Clone, Copy)]
pub(crate) struct Mix {
    pub(crate) joints: [u16; 4],
    pub(crate) weights: [f32; 4],
}

/// Consecutive vertices. Neighbours mostly share their mix, which is then blended only once.
pub(crate) struct Batch {
    pub(crate) vertices: Range<usize>,
    pub(crate) mixes: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Skin {
    pub(crate) positions: Vec<Vec3A>,
    /// These two are empty if the model lacks them.
    pub(crate) normals: Vec<Vec3A>,
    pub(crate) tangents: Vec<Vec4>,
    /// By vertex: its mix, counted within its batch.
    pub(crate) mix_numbers: Vec<u8>,
    pub(crate) mixes: Vec<Mix>,
    pub(crate) batches: Vec<Batch>,
    /// Each joint that has vertices, with their box in the bind pose.
    pub(crate) reach: Vec<(usize, [Vec3A; 2])>,
    /// The least and greatest total weight of a vertex.
    pub(crate) totals: [f32; 2],
}

impl Model {
    /// Whether joints move its vertices.
    pub(crate) fn is_skinned(&self) -> bool {
        !self.skeleton.joints.is_empty() && self.layout.provides(AttributeId::WEIGHTS)
    }

    fn mix(&self, vertex: &[u8]) -> Mix {
        if self.is_skinned() {
            let weights = self.layout.decode(AttributeId::WEIGHTS, vertex);
            if weights != [0.0; 4] {
                let joints = self.layout.decode(AttributeId::JOINTS, vertex);
                let mut order = [0, 1, 2, 3];
                order.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
                let joint = |slot: usize| if weights[slot] > 0.0 { joints[slot] as u16 } else { 0 };
                return Mix { joints: order.map(joint), weights: order.map(|slot| weights[slot]) };
            }
        }
        Mix { joints: [self.skeleton.joints.len() as u16; 4], weights: [1.0, 0.0, 0.0, 0.0] }
    }
}

impl Skin {
    pub(crate) fn new(model: &Model) -> Self {
        let values = |id| model.decode(id).into_iter().flatten().map(Vec4::from);
        let mut skin = Self {
            positions: values(AttributeId::POSITION).map(Vec3A::from_vec4).collect(),
            normals: values(AttributeId::NORMAL).map(Vec3A::from_vec4).collect(),
            tangents: values(AttributeId::TANGENT).collect(),
            totals: [1.0; 2],
            ..Self::default()
        };
        let mut boxes = vec![None; model.skeleton.joints.len() + 1];
        let mut numbers = HashMap::default();
        for (at, (vertex, &position)) in model.each_vertex().zip(&skin.positions).enumerate() {
            let mix = model.mix(vertex);
            let key = (mix.joints, mix.weights.map(f32::to_bits));
            if at == 0 || numbers.len() == BATCH_MIXES && !numbers.contains_key(&key) {
                numbers.clear();
                skin.batches
                    .push(Batch { vertices: at..at, mixes: skin.mixes.len()..skin.mixes.len() });
            }
            let last = skin.batches.len() - 1;
            let batch = &mut skin.batches[last];
            batch.vertices.end += 1;
            skin.mix_numbers.push(*numbers.entry(key).or_insert_with(|| {
                skin.mixes.push(mix);
                batch.mixes.end += 1;
                batch.mixes.len() as u8 - 1
            }));

            let total: f32 = mix.weights.iter().sum();
            skin.totals = [skin.totals[0].min(total), skin.totals[1].max(total)];
            for (joint, _) in mix.joints.into_iter().zip(mix.weights).filter(|it| it.1 > 0.0) {
                let [min, max] = boxes[usize::from(joint)].get_or_insert([position; 2]);
                (*min, *max) = (min.min(position), max.max(position));
            }
        }
        skin.reach =
            boxes.into_iter().enumerate().filter_map(|(joint, it)| Some((joint, it?))).collect();
        skin
    }
}
