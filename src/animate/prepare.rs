//! Makes what the poses of a model share: its boxes at once, and its vertices for CPU skinning on demand.

use crate::base::error::Result;
use crate::base::memory::{self, Gather};
use crate::model::{
    AttributeId, BATCH_MIXES, Batch, Body, Bounds, Indices, Influence, LANES, Mesh, MeshReach, Mix,
    Model, Skin, SkinVertex, Vertices, used_vertices,
};
use foldhash::HashMap;
use glam::{Vec3A, Vec4};
use std::sync::{Arc, OnceLock};

impl Model {
    /// By joint: whether any vertex has weight on it.
    pub(super) fn joints_with_skin(&self) -> Result<Vec<bool>> {
        let mut has_skin = memory::zeroed(self.joints().len() + 1)?;
        for &(joint, _) in &self.body()?.reach {
            has_skin[joint] = true;
        }
        has_skin.pop();
        Ok(has_skin)
    }

    pub(crate) fn body(&self) -> Result<&Arc<Body>> {
        let cache = self.geometry.body();
        match cache.get() {
            Some(body) => Ok(body),
            None => Body::new(self).map(|body| cache.get_or_init(|| Arc::new(body))),
        }
    }
}

impl Body {
    /// Poses promise not to hold a baked file's memory, so borrowed buffers are copied.
    fn new(model: &Model) -> Result<Self> {
        let has_positions = model.layout().provides(AttributeId::POSITION);
        let vertex_count = if has_positions { model.vertex_count() } else { 0 };
        let mut boxes = JointBoxes::new(model, vertex_count)?;
        let reach = boxes.around(0..vertex_count as u32)?;
        let mut meshes = memory::with_room(model.meshes().len())?;
        for mesh in model.meshes() {
            meshes.push(boxes.of_mesh(mesh)?);
        }
        let detach =
            |indices: &Indices| indices.data.detached().map(|data| Indices { data, ..*indices });
        Ok(Self {
            vertex_count,
            joint_count: model.joints().len(),
            reach,
            totals: boxes.totals,
            meshes,
            vertices: Vertices {
                buffer: model.vertices().buffer.detached()?,
                ..model.vertices().clone()
            },
            indices: model.geometry.indices().map(detach).transpose()?,
            skin: OnceLock::new(),
        })
    }

    pub(crate) fn skin(&self) -> Result<&Skin> {
        match self.skin.get() {
            Some(skin) => Ok(skin),
            None => Skin::new(self).map(|skin| self.skin.get_or_init(|| skin)),
        }
    }
}

impl Skin {
    fn new(body: &Body) -> Result<Self> {
        let (count, layout) = (body.vertex_count, &body.vertices.layout);
        let padded = count.next_multiple_of(LANES);
        let values = |id| {
            let stored = 0..if layout.provides(id) { count as u32 } else { 0 };
            stored.map(move |vertex| Vec4::from_array(layout.decode(id, body.vertices.get(vertex))))
        };
        let mut skin = Self {
            vertex_count: count,
            has_normals: layout.provides(AttributeId::NORMAL),
            vertices: memory::filled(SkinVertex::default(), padded)?,
            mix_numbers: memory::with_room(padded)?,
            ..Self::default()
        };
        for (vertex, position) in skin.vertices.iter_mut().zip(values(AttributeId::POSITION)) {
            vertex.position = Vec3A::from_vec4(position);
        }
        for (vertex, normal) in skin.vertices.iter_mut().zip(values(AttributeId::NORMAL)) {
            vertex.normal = Vec3A::from_vec4(normal);
        }
        if layout.provides(AttributeId::TANGENT) {
            skin.tangents = memory::with_room(padded)?;
            skin.tangents.extend(values(AttributeId::TANGENT));
            skin.tangents.resize(padded, Vec4::ZERO);
        }
        let still = body.joint_count;
        let (mut numbers, mut all) = (HashMap::default(), Vec::new());
        for at in 0..count {
            all.clear();
            if body.joint_count > 0 {
                body.vertices.influences(at as u32, &mut all);
            }
            if all.is_empty() {
                all.push(Influence { joint: still as u16, weight: 1.0 });
            }
            let four = [0, 1, 2, 3].map(|slot| all.get(slot));
            let mix = Mix {
                joints: four.map(|influence| influence.map_or(0, |influence| influence.joint)),
                weights: four.map(|influence| influence.map_or(0.0, |influence| influence.weight)),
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
                batch.further.extend(further.iter().map(|&influence| (number, influence)));
                number
            }));
        }
        skin.mix_numbers.resize(padded, 0);
        for mesh in &body.meshes {
            let vertices = used_vertices(body.indices.as_ref(), mesh.corners.clone())?;
            let runs =
                vertices.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len() as u32);
            memory::push(&mut skin.runs, runs.gather()?)?;
        }
        Ok(skin)
    }
}

struct JointBoxes<'a> {
    model: &'a Model,
    vertex_count: usize,
    /// The box of each joint, and one more for the vertices without weights. All are `None` between
    /// calls.
    by_joint: Vec<Option<[Vec3A; 2]>>,
    used: Vec<usize>,
    /// The least and greatest total weight of a vertex so far.
    totals: [f32; 2],
}

impl<'a> JointBoxes<'a> {
    fn new(model: &'a Model, vertex_count: usize) -> Result<Self> {
        let by_joint = memory::filled(None, model.joints().len() + 1)?;
        Ok(Self { model, vertex_count, by_joint, used: Vec::new(), totals: [1.0; 2] })
    }

    fn of_mesh(&mut self, mesh: &Mesh) -> Result<MeshReach> {
        let (model, morphs) = (self.model, self.model.morphs());
        let is_rigid = self.vertex_count == 0 || !model.is_skinned() && morphs.is_empty();
        let vertices = if is_rigid { Vec::new() } else { model.geometry.vertices_of(mesh)? };
        let joints = self.around(vertices.iter().copied())?;
        let is_morphed = |&vertex: &u32| morphs.place(vertex as usize).is_some();
        Ok(MeshReach {
            corners: mesh.range(),
            is_skinned: joints.iter().any(|&(joint, _)| joint < model.joints().len()),
            is_morphed: !morphs.is_empty() && vertices.iter().any(is_morphed),
            joints,
            bounds: mesh.bounds,
            hidden: mesh.hidden,
            in_node_space: mesh.in_node_space,
        })
    }

    /// Each joint that has some of these vertices, with their box.
    fn around(&mut self, vertices: impl Iterator<Item = u32>) -> Result<Vec<(usize, Bounds)>> {
        let (still, mut influences) = (self.by_joint.len() - 1, Vec::new());
        for vertex in vertices {
            self.model.influences(vertex, &mut influences);
            if influences.is_empty() {
                influences.push(Influence { joint: still as u16, weight: 1.0 });
            }
            let position = Vec3A::from(self.model.position(vertex));
            for joint in influences.iter().map(|influence| usize::from(influence.joint)) {
                let [min, max] = self.by_joint[joint].get_or_insert_with(|| {
                    self.used.push(joint);
                    [position; 2]
                });
                (*min, *max) = (min.min(position), max.max(position));
            }
            let total: f32 = influences.iter().map(|influence| influence.weight).sum();
            self.totals = [self.totals[0].min(total), self.totals[1].max(total)];
        }
        let take = |joint: usize| {
            let [min, max] = self.by_joint[joint].take()?;
            Some((joint, Bounds { min: min.into(), max: max.into() }))
        };
        self.used.drain(..).filter_map(take).gather()
    }
}
