//! Joins the vertices that only their texture coordinates keep apart, as MM3D has them.

use crate::model::{AttributeId, Model, Primitive};
use crate::process::vector_key;
use foldhash::HashMap;
use glam::Vec3;

pub(super) struct Welded {
    /// The welded vertex that each of the model's vertices became.
    pub(super) numbers: Vec<usize>,
    /// For each welded vertex, one of the model's vertices that it stands for.
    pub(super) origins: Vec<u32>,
    /// The position of each welded vertex, with morph targets at their rest weights.
    pub(super) positions: Vec<Vec3>,
}

impl Welded {
    pub(super) fn new(model: &Model) -> Self {
        let mut used = vec![false; model.vertex_count()];
        for vertex in model.corners(0..3 * model.count(Primitive::Triangles)) {
            used[vertex as usize] = true;
        }
        let mut order: Vec<_> =
            (0..used.len() as u32).filter(|&vertex| used[vertex as usize]).collect();
        order.sort_unstable_by_key(|&vertex| {
            (model.vertices().file_vertices.get(vertex as usize), vertex)
        });

        let mut welded =
            Self { numbers: vec![0; used.len()], origins: Vec::new(), positions: Vec::new() };
        let (mut known, mut influences) = (HashMap::default(), Vec::new());
        for vertex in order {
            let mut position = model.position(vertex);
            // A model that remembers its file's vertices is welded back into those. In any other,
            // vertices are the same if they lie, shade and move alike.
            let mut identity: Vec<u32> =
                model.vertices().file_vertices.get(vertex as usize).into_iter().copied().collect();
            if identity.is_empty() {
                let normal = Vec3::from_slice(
                    &model.layout().decode(AttributeId::NORMAL, model.vertex(vertex)),
                );
                identity
                    .extend([position, (normal * 1024.0).round()].into_iter().flat_map(vector_key));
                model.influences(vertex, &mut influences);
                identity.extend(
                    influences
                        .iter()
                        .flat_map(|influence| [influence.joint.into(), influence.weight.to_bits()]),
                );
                for (weight, offset) in model.morphs().offsets_of(vertex as usize) {
                    identity.extend(vector_key(offset.position).into_iter().chain([weight as u32]));
                    position += offset.position * model.morphs().rest_weight(weight);
                }
            }
            welded.numbers[vertex as usize] = *known.entry(identity).or_insert_with(|| {
                welded.origins.push(vertex);
                welded.positions.push(position);
                welded.origins.len() - 1
            });
        }
        welded
    }
}
