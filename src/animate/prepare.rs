//! Arranges a model's vertices for CPU skinning.

use crate::base::error::Result;
use crate::base::memory;
use crate::model::{
    AttributeId, BATCH_MIXES, Batch, Influence, LANES, Mix, Model, Skin, SkinVertex,
};
use foldhash::HashMap;
use glam::{Vec3A, Vec4};

impl Skin {
    pub(crate) fn new(model: &Model) -> Result<Self> {
        let count =
            if model.layout().provides(AttributeId::POSITION) { model.vertex_count() } else { 0 };
        let padded = count.next_multiple_of(LANES);
        let values = |id| model.decode(id).into_iter().flatten().map(Vec4::from);
        let mut skin = Self {
            vertex_count: count,
            has_normals: model.layout().provides(AttributeId::NORMAL),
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
        if model.layout().provides(AttributeId::TANGENT) {
            skin.tangents = memory::with_room(padded)?;
            skin.tangents.extend(values(AttributeId::TANGENT).take(count));
            skin.tangents.resize(padded, Vec4::ZERO);
        }
        let still = model.skeleton().joints.len();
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
