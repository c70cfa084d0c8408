//! A model's vertices as CPU skinning reads them. It is made with the first pose.

use super::{AttributeId, Influence, Model};
use crate::error::Result;
use crate::memory::{self, Gather};
use foldhash::HashMap;
use glam::{Vec3A, Vec4};
use std::ops::Range;

/// The most distinct mixes in one batch; their matrices fit in the first-level cache.
pub(crate) const BATCH_MIXES: usize = 128;

/// A vertex's four strongest joints and weights, in order. One without weights follows the joint
/// past the last, which never moves.
#[derive(Clone, Copy)]
pub(crate) struct Mix {
    pub(crate) joints: [u16; 4],
    pub(crate) weights: [f32; 4],
}

/// Consecutive vertices. Neighbours mostly share their mix, which is then blended only once.
pub(crate) struct Batch {
    pub(crate) vertices: Range<usize>,
    pub(crate) mixes: Range<usize>,
    /// Influences past the fourth, each with the number of its mix.
    pub(crate) further: Vec<(u8, Influence)>,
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

impl Skin {
    pub(crate) fn new(model: &Model) -> Result<Self> {
        let values = |id| model.decode(id).into_iter().flatten().map(Vec4::from);
        let mut skin = Self {
            positions: values(AttributeId::POSITION).map(Vec3A::from_vec4).gather()?,
            normals: values(AttributeId::NORMAL).map(Vec3A::from_vec4).gather()?,
            tangents: values(AttributeId::TANGENT).gather()?,
            mix_numbers: memory::with_room(model.vertex_count())?,
            totals: [1.0; 2],
            ..Self::default()
        };
        let still = model.skeleton.joints.len();
        let mut boxes = vec![None; still + 1];
        let (mut numbers, mut all) = (HashMap::default(), Vec::new());
        for (at, &position) in skin.positions.iter().enumerate() {
            model.influences(at as u32, &mut all);
            if all.is_empty() {
                all.push(Influence { joint: still as u16, weight: 1.0 });
            }
            let four = [0, 1, 2, 3].map(|slot| all.get(slot));
            let mix = Mix {
                joints: four.map(|it| it.map_or(0, |it| it.joint)),
                weights: four.map(|it| it.map_or(0.0, |it| it.weight)),
            };
            let further = all.get(4..).unwrap_or_default();
            let key = (mix.joints, mix.weights.map(f32::to_bits), further.first().map(|_| at));
            if at == 0 || numbers.len() == BATCH_MIXES && !numbers.contains_key(&key) {
                numbers.clear();
                let mixes = skin.mixes.len()..skin.mixes.len();
                memory::reserve(&mut skin.mixes, BATCH_MIXES, 0)?;
                memory::push(
                    &mut skin.batches,
                    Batch { vertices: at..at, mixes, further: Vec::new() },
                )?;
            }
            let last = skin.batches.len() - 1;
            let batch = &mut skin.batches[last];
            batch.vertices.end += 1;
            skin.mix_numbers.push(*numbers.entry(key).or_insert_with(|| {
                let number = batch.mixes.len() as u8;
                skin.mixes.push(mix);
                batch.mixes.end += 1;
                batch.further.extend(further.iter().map(|&it| (number, it)));
                number
            }));

            let total: f32 = all.iter().map(|it| it.weight).sum();
            skin.totals = [skin.totals[0].min(total), skin.totals[1].max(total)];
            for influence in &all {
                let [min, max] = boxes[usize::from(influence.joint)].get_or_insert([position; 2]);
                (*min, *max) = (min.min(position), max.max(position));
            }
        }
        skin.reach =
            boxes.into_iter().enumerate().filter_map(|(joint, it)| Some((joint, it?))).collect();
        Ok(skin)
    }
}
