//! Meshes, each written once and given to the nodes that show it.

use super::attributes::Positions;
use super::bindings::{Binding, Bindings};
use super::builder::{Builder, Use};
use super::grid::Grid;
use super::json::List;
use super::nodes::Tree;
use super::skin::Skin;
use super::{attributes, extras, materials, targets};
use crate::assemble::Turn;
use crate::base::error::Result;
use crate::base::memory::{self, Gather};
use crate::formats::Output;
use crate::formats::gltf::schema::VARIANTS;
use crate::model::{Attribute, Bounds, Mesh, Model, Primitive, Trs};
use glam::Mat4;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::rc::Rc;

/// A node with a mesh that has morph targets.
pub(super) struct Object {
    pub(super) node: usize,
    /// The model's weight behind each of its morph targets, in ascending order.
    pub(super) weights: Rc<[usize]>,
}

/// One of the model's meshes, which glTF calls a primitive.
struct Part<'a> {
    mesh: &'a Mesh,
    binding: Binding,
    /// The vertices that the mesh uses, in ascending order.
    vertices: Vec<u32>,
    /// The morph weights that move those vertices, in ascending order.
    weights: Vec<usize>,
}

impl Part<'_> {
    /// Whether the part's node must not be scaled, as quantised positions would need. Readers
    /// ignore the scale of a skinned mesh's node, and apply it to the thickness of a volume.
    fn forbids_scale(&self, model: &Model) -> bool {
        self.binding.is_skinned
            || materials::of_mesh(model, self.mesh).any(|material| material.optics.thickness > 0.0)
    }
}

/// One of the file's meshes.
struct Written {
    number: usize,
    /// The transform that a node must have to undo the quantising of the mesh's positions.
    placing: Trs,
    weights: Rc<[usize]>,
}

struct Writer<'a, 'w, 'f> {
    model: &'a Model,
    customs: Vec<&'a Attribute>,
    skin: &'w mut Skin,
    file: &'w mut Builder<'f>,
}

pub(super) fn write<'a>(
    model: &'a Model,
    bindings: &Bindings,
    tree: &mut Tree<'a>,
    skin: &mut Skin,
    file: &mut Builder,
    output: &mut Output,
) -> Result<Vec<Object>> {
    let mut writer =
        Writer { model, customs: attributes::writable_customs(model, output), skin, file };
    let (meshes, mut objects, mut known) = (model.meshes(), Vec::new(), HashMap::new());
    // Neighbouring meshes with the same key become the primitives of one glTF mesh.
    let key = |&number: &usize| {
        let mesh = &meshes[number];
        let Binding { is_skinned, is_on_node, .. } = bindings.of_meshes[number];
        (&mesh.name, &mesh.object, mesh.hidden, is_skinned, is_on_node)
    };
    // A model without nodes has all its meshes in one more list.
    let without_nodes = (0..meshes.len()).filter(|_| model.nodes().is_empty()).gather()?;
    let lists = model.nodes().iter().map(|node| &*node.meshes).chain([&*without_nodes]);
    for (node, list) in lists.enumerate() {
        let older_children = tree.entries.get(node).map_or(0, |entry| entry.children.len());
        for group in list.chunk_by(|a, b| key(a) == key(b)) {
            if !known.contains_key(group) {
                known.try_reserve(1)?;
                known.insert(group, writer.write_group(group, bindings, output)?);
            }
            let (first, binding) = (&meshes[group[0]], bindings.of_meshes[group[0]]);
            for Written { number, placing, weights } in &known[group] {
                let holder = if binding.is_on_node {
                    tree.holder(model, node, *placing, tree.entries[node].mesh.is_none())?
                } else {
                    let name = if first.object.is_empty() { &first.name } else { &first.object };
                    tree.add(name.as_str(), *placing, None)?
                };
                let entry = &mut tree.entries[holder];
                (entry.mesh, entry.is_skinned) = (Some(*number), binding.is_skinned);
                entry.is_hidden |= !binding.is_on_node && first.hidden;
                if !weights.is_empty() {
                    memory::push(&mut objects, Object { node: holder, weights: weights.clone() })?;
                }
            }
        }
        // Readers meet a node's meshes before those of its children, also if they have new nodes.
        if node < model.nodes().len() {
            tree.entries[node].children.rotate_left(older_children);
        }
    }
    Ok(objects)
}

/// Each primitive of a glTF mesh must list all of that mesh's targets. So a long row of meshes of
/// one name is cut wherever the weights before have nothing to do with those after.
fn split_by_weights<'p, 'a>(parts: &'p [Part<'a>]) -> Vec<&'p [Part<'a>]> {
    const MOST_KEPT_TOGETHER: usize = 32;
    if parts.len() <= MOST_KEPT_TOGETHER || parts.iter().all(|part| part.weights.is_empty()) {
        return vec![parts];
    }
    let mut least_from = vec![usize::MAX; parts.len() + 1];
    for (at, part) in parts.iter().enumerate().rev() {
        least_from[at] =
            least_from[at + 1].min(part.weights.first().copied().unwrap_or(usize::MAX));
    }
    let (mut groups, mut start, mut greatest) = (Vec::new(), 0, None);
    for (at, part) in parts.iter().enumerate() {
        greatest = greatest.max(part.weights.last().copied());
        if greatest < Some(least_from[at + 1]) {
            groups.push(&parts[start..=at]);
            start = at + 1;
        }
    }
    groups
}

/// One grid for the primitives of a mesh, in the space of its node.
fn grid_of(parts: &[Part]) -> Option<Grid> {
    let boxes = parts
        .iter()
        .map(|part| part.mesh.bounds.moved(&part.binding.to_node.unwrap_or(Mat4::IDENTITY)));
    let sizes = boxes.clone().map(|bounds| bounds.diagonal());
    Grid::around(&Bounds::union(boxes), sizes.filter(|&size| size > 0.0).fold(f32::MAX, f32::min))
}

impl Writer<'_, '_, '_> {
    fn write_group(
        &mut self,
        group: &[usize],
        bindings: &Bindings,
        output: &mut Output,
    ) -> Result<Vec<Written>> {
        let (model, mut parts) = (self.model, Vec::new());
        for &number in group {
            let (mesh, binding) = (&model.meshes()[number], bindings.of_meshes[number]);
            let vertices = model.geometry.vertices_of(mesh)?;
            let weights = targets::weights_of(model, &vertices)?;
            memory::push(&mut parts, Part { mesh, binding, vertices, weights })?;
        }
        split_by_weights(&parts).into_iter().map(|parts| self.write_mesh(parts, output)).collect()
    }

    fn write_mesh(&mut self, parts: &[Part], output: &mut Output) -> Result<Written> {
        let (model, first) = (self.model, parts[0].mesh);
        let mut weights = parts.iter().flat_map(|part| &part.weights).copied().gather()?;
        weights.sort_unstable();
        weights.dedup();
        let shares_extras = parts.iter().all(|part| part.mesh.extras == first.extras);
        let grid = self.file.quantizes.then(|| grid_of(parts)).flatten();
        let (storage, shorts) = match grid {
            Some(grid) if parts.iter().any(|part| part.forbids_scale(model)) => {
                (Positions::FloatsOn(grid), None)
            }
            Some(grid) => (Positions::Shorts, Some(grid)),
            None => (Positions::Floats, None),
        };
        let mut primitives = List::default();
        for part in parts {
            let mut to_node = part.binding.to_node;
            if let Some(grid) = shorts {
                to_node = Some(grid.to_shorts() * to_node.unwrap_or(Mat4::IDENTITY));
            }
            let turn = to_node.as_ref().map(Turn::new);
            let is_mirrored = turn.as_ref().is_some_and(Turn::is_mirror);
            let mut primitive =
                self.write_primitive(part, (to_node.as_ref(), storage), is_mirrored)?;
            extras::add(
                part.mesh.extras.as_ref().filter(|_| !shares_extras),
                &mut primitive,
                output,
            )?;
            let targets =
                targets::write(model, &part.vertices, &weights, turn.as_ref(), self.file)?;
            primitives.push_object(&primitive, [("targets", targets)])?;
        }
        let mut mesh = json!({"name": first.name});
        targets::describe(model, &weights, &mut mesh)?;
        extras::add(first.extras.as_ref().filter(|_| shares_extras), &mut mesh, output)?;
        let number = self.file.list("meshes").push_object(&mesh, [("primitives", primitives)])?;
        Ok(Written {
            number,
            placing: shorts.map_or(Trs::IDENTITY, Grid::placing),
            weights: weights.into(),
        })
    }

    fn write_primitive(
        &mut self,
        part: &Part,
        positions: (Option<&Mat4>, Positions),
        is_mirrored: bool,
    ) -> Result<Value> {
        let (model, Part { mesh, binding, vertices, .. }) = (self.model, part);
        let mut attributes =
            attributes::write(model, (mesh, vertices), positions, &self.customs, self.file)?;
        let is_gapless =
            (vertices[vertices.len() - 1] - vertices[0]) as usize + 1 == vertices.len();
        let order = if is_mirrored && mesh.primitive == Primitive::Triangles {
            [0, 2, 1]
        } else {
            [0, 1, 2]
        };
        let indices = (0..mesh.count).map(|at| {
            let corner = mesh.first + at / 3 * 3 + order[at % 3];
            let index = model.corners(corner..corner + 1).next().unwrap_or_default();
            if is_gapless {
                [index - vertices[0]]
            } else {
                [vertices.partition_point(|&vertex| vertex < index) as u32]
            }
        });
        let purpose =
            if mesh.primitive == Primitive::Triangles { Use::Triangles } else { Use::Indices };
        // Index 65,535 would restart the primitive, so shorts must stay below it.
        let indices = self.file.integers(indices, vertices.len() <= 65_535, purpose)?;
        if binding.is_skinned {
            self.skin.write_influences(model, vertices, &mut attributes, self.file)?;
        }
        let mode = [gl::TRIANGLES, gl::LINES, gl::POINTS][mesh.primitive as usize];
        let mut primitive = json!({"attributes": attributes, "indices": indices, "mode": mode});
        if let Some(material) = mesh.material {
            primitive["material"] = json!(material);
        }
        if mesh.variants.is_some() {
            let mappings = mesh.variant_materials().iter();
            let mappings = mappings
                .map(|choice| json!({"material": choice.material, "variants": [choice.variant]}));
            primitive["extensions"][VARIANTS]["mappings"] = mappings.collect();
        }
        Ok(primitive)
    }
}
