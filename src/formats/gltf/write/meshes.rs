//! Meshes, with their skins and morph targets. Frame data becomes one target for each shape.

use super::builder::{Builder, INDICES, VERTICES};
use super::nodes::{self, Tree};
use crate::formats::save::Output;
use crate::model::{AttributeId, Influence, Mesh, Model, Offset};
use glam::{Vec3, Vec4};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// A node with a mesh.
pub(super) struct Object {
    pub(super) node: usize,
    /// The model's weight behind each of its morph targets.
    pub(super) weights: Vec<usize>,
}

pub(super) fn write(
    model: &Model,
    tree: &mut Tree,
    file: &mut Builder,
    output: &mut Output,
) -> Vec<Object> {
    for attribute in model.layout.attributes.iter().filter(|it| it.id >= AttributeId::FIRST_CUSTOM)
    {
        output.warn("attributes", format!("the {} attribute is not written", attribute.name));
    }
    let (mut objects, mut has_still_vertices) = (Vec::new(), false);
    for meshes in model.meshes.chunk_by(|a, b| (&a.name, &a.object) == (&b.name, &b.object)) {
        let vertices: Vec<_> = meshes.iter().map(|mesh| used_vertices(model, mesh)).collect();
        let patches: BTreeSet<_> = vertices
            .iter()
            .flatten()
            .filter_map(|&it| Some(model.morphs.place(it as usize)?.0))
            .collect();
        let shapes = patches.into_iter().flat_map(|patch| model.morphs.shapes_of(patch));
        let weights: Vec<_> = shapes
            .map(|shape| shape.weight as usize)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let primitives = meshes.iter().zip(&vertices).map(|(mesh, vertices)| {
            let mut primitive = primitive(model, mesh, vertices, file);
            if model.is_skinned() {
                has_still_vertices |=
                    write_influences(model, vertices, &mut primitive["attributes"], file);
            }
            if !weights.is_empty() {
                primitive["targets"] = targets(model, vertices, &weights, file);
            }
            primitive
        });
        let mut mesh = json!({"name": meshes[0].name, "primitives": primitives.collect::<Value>()});
        if !weights.is_empty() {
            let name = |&at: &usize| {
                model
                    .morphs
                    .targets
                    .get(at)
                    .map_or_else(|| format!("frame {at}"), |it| it.name.clone())
            };
            mesh["weights"] = weights.iter().map(|&at| model.morphs.rest_weight(at)).collect();
            mesh["extras"] = json!({"targetNames": weights.iter().map(name).collect::<Value>()});
        }
        let name = [&meshes[0].object, &meshes[0].name][usize::from(meshes[0].object.is_empty())];
        let mut node = json!({"name": name, "mesh": file.push("meshes", mesh)});
        if model.is_skinned() {
            node["skin"] = json!(0);
        }
        objects.push(Object { node: file.push("nodes", node), weights });
    }
    if !model.joints().is_empty() {
        nodes::write_skin(model, has_still_vertices, file);
    }
    tree.roots.extend(objects.iter().map(|object| object.node));
    objects
}

fn used_vertices(model: &Model, mesh: &Mesh) -> Vec<u32> {
    let mut vertices: Vec<_> = model.corners(mesh.range()).collect();
    vertices.sort_unstable();
    vertices.dedup();
    vertices
}

fn primitive(model: &Model, mesh: &Mesh, vertices: &[u32], file: &mut Builder) -> Value {
    fn column<const N: usize>(
        model: &Model,
        vertices: &[u32],
        id: AttributeId,
        convert: impl Fn(Vec4) -> [f32; N],
    ) -> Vec<[f32; N]> {
        vertices
            .iter()
            .map(|&it| convert(model.layout.decode(id, model.vertex(it)).into()))
            .collect()
    }
    let (has, unit) =
        (|id| model.layout.provides(id), |it: Vec4| it.truncate().normalize_or(Vec3::Z));
    let maps = || mesh.material.iter().flat_map(|&it| &model.materials[it].textures);
    let positions = column(model, vertices, AttributeId::POSITION, |it| it.truncate().into());
    let mut all = json!({"POSITION": file.floats::<3>(&positions, VERTICES)});
    if has(AttributeId::NORMAL) {
        all["NORMAL"] = json!(file.floats::<3>(
            &column(model, vertices, AttributeId::NORMAL, |it| unit(it).into()),
            VERTICES
        ));
    }
    if has(AttributeId::NORMAL) && has(AttributeId::TANGENT) {
        let tangents =
            column(model, vertices, AttributeId::TANGENT, |it| unit(it).extend(it.w).into());
        all["TANGENT"] = json!(file.floats::<4>(&tangents, VERTICES));
    }
    let ids = [AttributeId::TEXCOORD, AttributeId::TEXCOORD1];
    let last =
        (0..2).rfind(|&set| has(ids[set]) || maps().any(|map| usize::from(map.texcoord) == set));
    for (set, id) in ids.into_iter().enumerate().filter(|it| Some(it.0) <= last) {
        all[format!("TEXCOORD_{set}")] =
            json!(file.floats(&column(model, vertices, id, |it| [it.x, it.y]), VERTICES));
    }
    if has(AttributeId::COLOR) {
        let colors = column(model, vertices, AttributeId::COLOR, |it| {
            it.clamp(Vec4::ZERO, Vec4::ONE).into()
        });
        all["COLOR_0"] = json!(file.floats::<4>(&colors, VERTICES));
    }
    let indices: Vec<_> = model
        .corners(mesh.range())
        .map(|index| [vertices.partition_point(|&it| it < index) as u32])
        .collect();
    let mode = [gl::TRIANGLES, gl::LINES, gl::POINTS][mesh.primitive as usize];
    let mut primitive =
        json!({"attributes": all, "indices": file.integers(&indices, INDICES), "mode": mode});
    mesh.material.inspect(|material| primitive["material"] = json!(material));
    primitive
}

/// Returns whether any vertex has no weights, and so was given to the joint past the last.
fn write_influences(
    model: &Model,
    vertices: &[u32],
    attributes: &mut Value,
    file: &mut Builder,
) -> bool {
    let mut has_still_vertices = false;
    let mut list = |&vertex: &u32| {
        let mut all = Vec::new();
        model.influences(vertex, &mut all);
        Influence::normalize(&mut all);
        has_still_vertices |= all.is_empty();
        all.extend(
            all.is_empty().then_some(Influence { joint: model.joints().len() as u16, weight: 1.0 }),
        );
        all
    };
    let lists: Vec<_> = vertices.iter().map(&mut list).collect();
    for set in 0..lists.iter().map(Vec::len).max().unwrap_or(0).div_ceil(4) {
        let four = |all: &Vec<Influence>| [0, 1, 2, 3].map(|slot| all.get(4 * set + slot).copied());
        let joints: Vec<_> = lists
            .iter()
            .map(|all| four(all).map(|it| it.map_or(0, |it| it.joint.into())))
            .collect();
        let weights: Vec<_> =
            lists.iter().map(|all| four(all).map(|it| it.map_or(0.0, |it| it.weight))).collect();
        attributes[format!("JOINTS_{set}")] = json!(file.integers(&joints, VERTICES));
        attributes[format!("WEIGHTS_{set}")] = json!(file.floats(&weights, VERTICES));
    }
    has_still_vertices
}

fn targets(model: &Model, vertices: &[u32], weights: &[usize], file: &mut Builder) -> Value {
    let mut moved = BTreeMap::<_, Vec<_>>::new();
    for (at, &vertex) in vertices.iter().enumerate() {
        model
            .morphs
            .offsets_of(vertex as usize)
            .for_each(|(weight, offset)| moved.entry(weight).or_default().push((at, offset)));
    }
    let mut target = |weight| {
        let mut column = |part: fn(&Offset) -> Vec3| {
            let mut values = vec![[0.0; 3]; vertices.len()];
            moved
                .get(weight)
                .into_iter()
                .flatten()
                .for_each(|(at, offset)| values[*at] = part(offset).into());
            file.sparse(&values)
        };
        let mut target = json!({"POSITION": column(|it| it.position)});
        if model.layout.provides(AttributeId::NORMAL) {
            target["NORMAL"] = json!(column(|it| it.normal));
        }
        target
    };
    weights.iter().map(&mut target).collect()
}
