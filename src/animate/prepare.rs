//! Arranges a model's vertices for CPU skinning.

use crate::base::error::Result;
use crate::base::memory::{self, Gather};
use crate::model::{
    AttributeId, BATCH_MIXES, Batch, Bounds, Influence, LANES, MeshReach, Mix, Model, Skin,
    SkinVertex,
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
        let (mut numbers, mut all) = (HashMap::default(), Vec::new());
        for at in 0..count {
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
        }
        skin.mix_numbers.resize(padded, 0);
        skin.measure(model)?;
        Ok(skin)
    }

    /// Finds the box of each joint's vertices, in the whole model and in each mesh.
    fn measure(&mut self, model: &Model) -> Result<()> {
        let mut boxes =
            JointBoxes { model, by_joint: vec![None; model.joints().len() + 1], used: Vec::new() };
        self.reach = boxes.around(0..self.vertex_count as u32, &self.vertices)?;
        for mesh in model.meshes() {
            let mut vertices = model.geometry.vertices_of(mesh)?;
            vertices.truncate(self.vertex_count);
            let runs =
                vertices.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len() as u32);
            let joints = boxes.around(vertices.iter().copied(), &self.vertices)?;
            let is_morphed = |&vertex: &u32| model.morphs().place(vertex as usize).is_some();
            let reach = MeshReach {
                runs: runs.gather()?,
                is_skinned: joints.iter().any(|&(joint, _)| joint < model.joints().len()),
                is_morphed: !model.morphs().is_empty() && vertices.iter().any(is_morphed),
                joints,
                bounds: mesh.bounds,
                hidden: mesh.hidden,
                in_node_space: mesh.in_node_space,
            };
            memory::push(&mut self.meshes, reach)?;
        }
        Ok(())
    }
}

struct JointBoxes<'a> {
    model: &'a Model,
    /// With one more for the vertices without weights. All are `None` between calls.
    by_joint: Vec<Option<[Vec3A; 2]>>,
    used: Vec<usize>,
}

impl JointBoxes<'_> {
    /// Each joint that has some of these vertices, with their box.
    fn around(
        &mut self,
        vertices: impl Iterator<Item = u32>,
        all: &[SkinVertex],
    ) -> Result<Vec<(usize, Bounds)>> {
        let (still, mut influences) = (self.by_joint.len() - 1, Vec::new());
        for vertex in vertices {
            self.model.influences(vertex, &mut influences);
            let position = all[vertex as usize].position;
            let joints = influences.iter().map(|influence| usize::from(influence.joint));
            for joint in joints.chain(influences.is_empty().then_some(still)) {
                let [min, max] = self.by_joint[joint].get_or_insert_with(|| {
                    self.used.push(joint);
                    [position; 2]
                });
                (*min, *max) = (min.min(position), max.max(position));
            }
        }
        let take = |joint: usize| {
            let [min, max] = self.by_joint[joint].take()?;
            Some((joint, Bounds { min: min.into(), max: max.into() }))
        };
        self.used.drain(..).filter_map(take).gather()
    }
}
