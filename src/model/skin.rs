//! A model's vertices as CPU skinning reads them. It is made with the first pose.

use super::{AttributeId, Influence, Model};
use crate::error::Result;
use crate::memory;
use foldhash::HashMap;
use glam::{Vec3A, Vec4};
use std::ops::Range;

/// The most distinct mixes in one batch; their matrices fit in the first-level cache.
pub(crate) const BATCH_MIXES: usize = 64;

/// The vertices that are skinned side by side. Every list by vertex is padded to a multiple.
pub(crate) const LANES: usize = 8;

/// Both fit one wide register, and are transformed together.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub(crate) struct SkinVertex {
    pub(crate) position: Vec3A,
    pub(crate) normal: Vec3A,
}

/// A vertex's four strongest joints and weights, in order. One without weights follows the joint
/// past the last, which never moves.
#[derive(Clone, Copy)]
pub(crate) struct Mix {
    pub(crate) joints: [u16; 4],
    pub(crate) weights: [f32; 4],
}

/// Consecutive vertices, a multiple of [`LANES`]. Neighbours mostly share their mix, which is then
/// blended only once.
pub(crate) struct Batch {
    pub(crate) vertices: Range<usize>,
    pub(crate) mixes: Range<usize>,
    /// Influences past the fourth, each with the number of its mix.
    pub(crate) further: Vec<(u8, Influence)>,
}

#[derive(Default)]
pub(crate) struct Skin {
    /// Without the padding.
    pub(crate) vertex_count: usize,
    pub(crate) has_normals: bool,
    pub(crate) vertices: Vec<SkinVertex>,
    /// Empty if the model lacks them.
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
        let count =
            if model.layout.provides(AttributeId::POSITION) { model.vertex_count() } else { 0 };
        let padded = count.next_multiple_of(LANES);
        let values = |id| model.decode(id).into_iter().flatten().map(Vec4::from);
        let mut skin = Self {
            vertex_count: count,
            has_normals: model.layout.provides(AttributeId::NORMAL),
            vertices: memory::filled(SkinVertex::default(), padded)?,
            mix_numbers: memory::with_room(padded)?,
            totals: [1.0; 2],
            ..Self::default()
        };
        for (vertex, position) in skin.vertices.iter_mut().zip(values(AttributeId::POSITION)) {
            vertex.position = Vec3A::from_vec4(position);
        }
        for (vertex, normal) in skin.vertices.iter_mut().zip(values(AttributeId::NORMAL)) {
            vertex.normal = Vec3A::from_vec4(normal);
        }
        if model.layout.provides(AttributeId::TANGENT) {
            skin.tangents = memory::with_room(padded)?;
            skin.tangents.extend(values(AttributeId::TANGENT).take(count));
            skin.tangents.resize(padded, Vec4::ZERO);
        }
        let still = model.skeleton.joints.len();
        let mut boxes = vec![None; still + 1];
        let (mut numbers, mut all) = (HashMap::default(), Vec::new());
        for (at, &SkinVertex { position, .. }) in skin.vertices[..count].iter().enumerate() {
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
            if at == 0 || at % LANES == 0 && numbers.len() + LANES > BATCH_MIXES {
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
            batch.vertices.end = (at + 1).next_multiple_of(LANES);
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
        skin.mix_numbers.resize(padded, 0);
        skin.reach =
            boxes.into_iter().enumerate().filter_map(|(joint, it)| Some((joint, it?))).collect();
        Ok(skin)
    }
}
