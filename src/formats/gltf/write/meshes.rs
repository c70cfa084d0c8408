//! Meshes, with their vertices and skins.

use super::builder::{Builder, INDICES, VERTICES};
use super::json::List;
use super::nodes::{self, Tree};
use super::targets;
use crate::base::error::Result;
use crate::base::memory::{self, Gather};
use crate::base::warning::WarningKind;
use crate::formats::Output;
use crate::model::{AttributeId, Influence, Mesh, Model};
use glam::{Vec3, Vec4};
use serde_json::{Value, json};

/// A node with a mesh.
pub(super) struct Object {
    pub(super) node: usize,
    /// The model's weight behind each of its morph targets, in ascending order.
    pub(super) weights: Vec<usize>,
}

/// One of the model's meshes, which glTF calls a primitive.
struct Part<'a> {
    mesh: &'a Mesh,
    /// The vertices that it uses and the weights that move them, both in ascending order.
    vertices: Vec<u32>,
    weights: Vec<usize>,
}

pub(super) fn write(
    model: &Model,
    tree: &mut Tree,
    file: &mut Builder,
    output: &mut Output,
) -> Result<Vec<Object>> {
    for attribute in &model.layout().attributes {
        if attribute.id >= AttributeId::FIRST_CUSTOM {
            output.warn(
                WarningKind::SkippedGeometry,
                format!("the {} attribute is not written", attribute.name),
            );
        }
    }
    let (mut objects, mut has_still_vertices) = (Vec::new(), false);
    for meshes in
        model.geometry.meshes.chunk_by(|a, b| (&a.name, &a.object) == (&b.name, &b.object))
    {
        let parts = meshes.iter().map(|mesh| Part::new(model, mesh)).collect::<Result<Vec<_>>>()?;
        for parts in split_by_weights(&parts) {
            let object = write_object(model, parts, &mut has_still_vertices, file)?;
            memory::push(&mut objects, object)?;
        }
    }
    if !model.joints().is_empty() {
        nodes::write_skin(model, has_still_vertices, file)?;
    }
    tree.roots.extend(objects.iter().map(|object| object.node));
    Ok(objects)
}

impl<'a> Part<'a> {
    fn new(model: &Model, mesh: &'a Mesh) -> Result<Self> {
        let mut vertices = model.corners(mesh.range()).gather()?;
        vertices.sort_unstable();
        vertices.dedup();
        vertices.shrink_to_fit();
        let weights = targets::weights_of(model, &vertices)?;
        Ok(Self { mesh, vertices, weights })
    }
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

fn write_object(
    model: &Model,
    parts: &[Part],
    has_still_vertices: &mut bool,
    file: &mut Builder,
) -> Result<Object> {
    let mut weights = parts.iter().flat_map(|part| &part.weights).copied().gather()?;
    weights.sort_unstable();
    weights.dedup();
    let mut primitives = List::default();
    for part in parts {
        let mut primitive = write_primitive(model, part, file)?;
        if model.is_skinned() {
            let attributes = &mut primitive["attributes"];
            *has_still_vertices |= write_influences(model, &part.vertices, attributes, file)?;
        }
        let targets = targets::write(model, &part.vertices, &weights, file)?;
        primitives.push_object(&primitive, [("targets", targets)])?;
    }
    let Mesh { name, object, .. } = parts[0].mesh;
    let mut mesh = json!({"name": name});
    targets::describe(model, &weights, &mut mesh)?;
    let mesh = file.list("meshes").push_object(&mesh, [("primitives", primitives)])?;
    let mut node = json!({"name": if object.is_empty() { name } else { object }, "mesh": mesh});
    if model.is_skinned() {
        node["skin"] = json!(0);
    }
    Ok(Object { node: file.list("nodes").push(&node)?, weights })
}

fn write_primitive(model: &Model, part: &Part, file: &mut Builder) -> Result<Value> {
    let Part { mesh, vertices, .. } = part;
    let has = |id| model.layout().provides(id);
    let values = |id| {
        vertices
            .iter()
            .map(move |&vertex| Vec4::from(model.layout().decode(id, model.vertex(vertex))))
    };
    let unit = |vector: Vec4| vector.truncate().normalize_or(Vec3::Z);

    let positions = values(AttributeId::POSITION).map(|position| position.truncate().to_array());
    let mut attributes = json!({"POSITION": file.floats(positions, VERTICES)?});
    if has(AttributeId::NORMAL) {
        let normals = values(AttributeId::NORMAL).map(|normal| unit(normal).to_array());
        attributes["NORMAL"] = json!(file.floats(normals, VERTICES)?);
    }
    if has(AttributeId::NORMAL) && has(AttributeId::TANGENT) {
        let tangents =
            values(AttributeId::TANGENT).map(|tangent| unit(tangent).extend(tangent.w).to_array());
        attributes["TANGENT"] = json!(file.floats(tangents, VERTICES)?);
    }
    // A set that a map names must be there, and so must the sets before it.
    let sets = [AttributeId::TEXCOORD, AttributeId::TEXCOORD1];
    let maps = mesh.material.map_or(&[][..], |material| &model.look.materials[material].textures);
    let is_needed =
        |set: &usize| has(sets[*set]) || maps.iter().any(|map| usize::from(map.texcoord) == *set);
    let set_count = (0..sets.len()).rfind(is_needed).map_or(0, |last| last + 1);
    for (set, &id) in sets[..set_count].iter().enumerate() {
        let texcoords = values(id).map(|texcoord| [texcoord.x, texcoord.y]);
        attributes[format!("TEXCOORD_{set}")] = json!(file.floats(texcoords, VERTICES)?);
    }
    if has(AttributeId::COLOR) {
        let colors =
            values(AttributeId::COLOR).map(|color| color.clamp(Vec4::ZERO, Vec4::ONE).to_array());
        attributes["COLOR_0"] = json!(file.floats(colors, VERTICES)?);
    }

    let is_gapless = (vertices[vertices.len() - 1] - vertices[0]) as usize + 1 == vertices.len();
    let indices = model.corners(mesh.range()).map(|index| {
        if is_gapless {
            [index - vertices[0]]
        } else {
            [vertices.partition_point(|&vertex| vertex < index) as u32]
        }
    });
    // The largest short would restart a primitive.
    let indices = file.integers(indices, vertices.len() <= 65_535, INDICES)?;
    let mode = [gl::TRIANGLES, gl::LINES, gl::POINTS][mesh.primitive as usize];
    let mut primitive = json!({"attributes": attributes, "indices": indices, "mode": mode});
    if let Some(material) = mesh.material {
        primitive["material"] = json!(material);
    }
    Ok(primitive)
}

/// Returns whether any vertex has no weights, and so was given to the joint past the last.
fn write_influences(
    model: &Model,
    vertices: &[u32],
    attributes: &mut Value,
    file: &mut Builder,
) -> Result<bool> {
    let (mut all, mut ends) = (Vec::new(), memory::with_room(vertices.len() + 1)?);
    let (mut own, mut longest, mut has_still_vertices) = (Vec::new(), 0, false);
    ends.push(0);
    for &vertex in vertices {
        model.influences(vertex, &mut own);
        Influence::normalize(&mut own);
        if own.is_empty() {
            own.push(Influence { joint: model.joints().len() as u16, weight: 1.0 });
            has_still_vertices = true;
        }
        longest = longest.max(own.len());
        memory::extend(&mut all, own.iter().copied())?;
        ends.push(all.len());
    }
    for set in 0..longest.div_ceil(4) {
        let fours = ends.windows(2).map(|span| {
            let own = &all[span[0]..span[1]];
            let none = Influence { joint: 0, weight: 0.0 };
            [0, 1, 2, 3].map(|slot| own.get(4 * set + slot).copied().unwrap_or(none))
        });
        let joints = fours.clone().map(|four| four.map(|influence| influence.joint.into()));
        let weights = fours.map(|four| four.map(|influence| influence.weight));
        attributes[format!("JOINTS_{set}")] = json!(file.integers(joints, true, VERTICES)?);
        attributes[format!("WEIGHTS_{set}")] = json!(file.floats(weights, VERTICES)?);
    }
    Ok(has_still_vertices)
}
