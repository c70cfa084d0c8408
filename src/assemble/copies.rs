//! Flattens a kept scene, for the formats that cannot place a mesh.

use super::builder::Builder;
use super::convert::Source;
use super::corners::{Corners, Marks};
use super::influences::{InfluenceSet, Influences};
use super::place::Part;
use super::placing::Placing;
use super::stream::Stream;
use super::surface::{Moved, Surface};
use crate::base::error::Result;
use crate::base::memory::{self, Gather, Temporary};
use crate::base::parallel::Threads;
use crate::model::{
    Attribute, AttributeId, Influence, Layout, Mesh, Model, Node, Offset, Pack, Primitive, inverse,
};
use glam::Mat4;
use std::collections::BTreeMap;
use std::sync::Arc;

/// One of the model's meshes, described as a reader would.
struct Described<'a> {
    surface: Surface<'a>,
    first_target: usize,
}

impl Model {
    /// A model without nodes that has every copy of a kept scene's meshes in model space. With
    /// `follows_joints`, a copy below a joint is bound to it, so that clips still move it.
    pub(crate) fn with_copies_placed(&self, follows_joints: bool) -> Result<Self> {
        let mut marks = Marks::default();
        let described = self.meshes().iter().map(|mesh| self.describe(mesh, &mut marks));
        let described = described.collect::<Result<Vec<_>>>()?;
        let (mut builder, mut has_weights) = (Builder::default(), self.is_skinned());
        let (mut long_influences, mut vertex_count) = (BTreeMap::new(), 0);
        for primitive in Primitive::ALL {
            for (number, node) in self.nodes().iter().enumerate() {
                for &mesh in node.meshes() {
                    let own = &self.meshes()[mesh];
                    if own.primitive != primitive {
                        continue;
                    }
                    let Described { surface, first_target } = &described[mesh];
                    let object = if node.name.is_empty() { &own.object } else { &node.name };
                    let placing = self.placing(own, number, follows_joints)?;
                    has_weights |= placing.carrier.is_some();
                    let first_target = *first_target;
                    builder.add_part(Part {
                        surface,
                        placing: Some(placing),
                        first_target,
                        is_one_mesh: true,
                    })?;
                    builder.add_mesh(Mesh {
                        name: memory::text(&own.name)?,
                        object: memory::text(object)?,
                        material: own.material,
                        variants: own.variants.clone(),
                        ..Mesh::new(primitive, 0..own.count)
                    })?;
                    // The surfaces have only the four influences that the buffer holds.
                    let picks = surface.picks();
                    if !own.in_node_space {
                        let stored = &self.vertices().long_influences;
                        for at in 0..picks.len() {
                            if let Some(all) = stored.get(&(picks.get(at) as u32)) {
                                let vertex = (vertex_count + at) as u32;
                                long_influences.insert(vertex, memory::copied(all)?);
                            }
                        }
                    }
                    vertex_count += picks.len();
                }
            }
        }
        let (layout, targets) = (self.plain_layout(has_weights)?, self.morph_targets().to_vec());
        let mut geometry = builder.finish(layout, targets, Threads(1))?;
        let vertices = geometry.vertices_mut();
        vertices.long_influences = Arc::new(long_influences);
        Arc::make_mut(&mut vertices.morphs).weight_count = self.morphs().weight_count;
        let (look, rig, origin) = (self.look.clone(), self.rig.clone(), self.origin.clone());
        Ok(Self { geometry, look, scene: Arc::default(), rig, origin })
    }

    fn placing(&self, mesh: &Mesh, node: usize, follows_joints: bool) -> Result<Placing> {
        let mut placing = Placing { matrix: Mat4::IDENTITY, joints: Vec::new(), carrier: None };
        if !mesh.in_node_space {
            placing.joints = (0..self.joints().len()).map(|joint| joint as u16).gather()?;
            return Ok(placing);
        }
        placing.matrix = self.nodes()[node].world_matrix();
        if follows_joints
            && let (Some(&Node { joint: Some(joint), .. }), below) = self.scene.anchor(Some(node))
            && let Some(bind) = inverse(Mat4::from_cols_array(&self.joints()[joint].inverse_bind))
        {
            (placing.matrix, placing.carrier) = (bind * below, Some(joint as u16));
        }
        Ok(placing)
    }

    /// The model's attributes with no packing.
    fn plain_layout(&self, has_weights: bool) -> Result<Layout> {
        let mut attributes = Vec::new();
        for id in self.plain_attributes() {
            let stored = self.layout().attribute(id);
            let components = match id {
                AttributeId::POSITION | AttributeId::NORMAL => 3,
                AttributeId::TEXCOORD => 2,
                AttributeId::TANGENT => 4,
                _ => stored.map_or(4, |own| own.components),
            };
            let mut own = Attribute::floats(id, components);
            if let Some(stored) = stored {
                (own.name, own.generated) = (stored.name.clone(), stored.generated);
            }
            attributes.push(own);
        }
        if has_weights {
            attributes.extend(Influence::attributes(self.joints().len()));
        }
        let mut layout = Layout::packed(attributes)?;
        if layout.provides(AttributeId::TANGENT) {
            layout.sign_pack = Pack::TangentW;
        }
        Ok(layout)
    }

    fn plain_attributes(&self) -> impl Iterator<Item = AttributeId> {
        let derived = [AttributeId::BITANGENT, AttributeId::JOINTS, AttributeId::WEIGHTS];
        let all = (0..=u8::MAX).map(AttributeId).filter(move |id| !derived.contains(id));
        all.filter(|&id| self.layout().provides(id))
    }

    fn describe(&self, mesh: &Mesh, marks: &mut Marks) -> Result<Described<'_>> {
        let indices = Stream::owning_indices(self.corners(mesh.range()).gather_temporary()?);
        let mut surface =
            Surface::new(mesh.primitive, self.vertex_count(), Corners::indexed(indices));
        surface.drop_unused_vertices(marks)?;
        for id in self.plain_attributes() {
            surface.set(id, Source::Decoded(self.vertices(), id));
        }
        let stream = |id| Some(Stream::of_attribute(self.vertices(), self.layout().attribute(id)?));
        if let Some((joints, weights)) =
            stream(AttributeId::JOINTS).zip(stream(AttributeId::WEIGHTS))
        {
            surface.influences = Influences::Sets(vec![InfluenceSet { joints, weights }]);
        }

        let picks = surface.picks();
        let offsets = |at: usize| self.morphs().offsets_of(picks.get(at));
        let first_target =
            (0..picks.len()).flat_map(offsets).map(|(weight, _)| weight).min().unwrap_or(0);
        let mut shapes = Temporary::<Temporary<Moved>>::new();
        for at in 0..picks.len() {
            for (weight, offset) in offsets(at).filter(|(_, offset)| *offset != Offset::default()) {
                while shapes.len() <= weight - first_target {
                    memory::push(&mut shapes, Temporary::new())?;
                }
                memory::push(
                    &mut shapes[weight - first_target],
                    Moved { vertex: at as u32, offset },
                )?;
            }
        }
        surface.shapes = shapes;
        Ok(Described { surface, first_target })
    }
}
