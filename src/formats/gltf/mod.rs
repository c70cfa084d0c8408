//! glTF 2.0. The gltf-json crate parses the document, and the data is read here, checked.

mod clips;
mod data;
mod document;
mod materials;
mod meshes;
mod write;

pub(super) use write::write;

use super::job::Job;
use super::scene::{Node, Role, Scene};
use super::textures;
use crate::error::{Error, Place, Result};
use crate::memory;
use crate::model::{Format, Model, MorphTarget, Transform, Trs};
use data::Data;
use document::{extra, item};
use glam::Mat4;
use gltf_json::{self as json, Root};

/// In a node's extras: clips that move it are frame data, as in MM3D.
const ATTACHMENT_MARK: &str = "meshbufAttachment";

pub(super) fn read(bytes: &[u8], job: &mut Job) -> Result<Model> {
    let (root, binary) = document::parse(bytes, job)?;
    let data = Data::load(&root, binary, job)?;
    let (materials, mappings, requests) = materials::read(&data, job)?;
    let (order, shown) = walk(&root)?;
    let mut scene = Scene::default();
    let mut numbers = vec![0; root.nodes.len()];
    for (number, &(source, parent)) in order.iter().enumerate() {
        numbers[source] = number;
        scene.nodes.push(read_node(
            &root.nodes[source],
            source,
            parent.map(|it| numbers[it]),
            shown[source],
        )?);
    }
    for (number, skin) in root.skins.iter().enumerate() {
        scene.skins.push(
            read_skin(&data, skin, &numbers).map_err(|it| it.within(format!("skins[{number}]")))?,
        );
    }

    let mut targets = vec![0..0; root.nodes.len()];
    for (done, &(source, _)) in order.iter().enumerate().filter(|it| shown[it.1.0]) {
        let (node, number) = (&root.nodes[source], numbers[source]);
        let Some(index) = node.mesh else { continue };
        job.report_progress(Job::GEOMETRY_SHARE * done as f32 / order.len() as f32)?;
        let mesh = item(&root.meshes, index, "meshes")?;
        let skin =
            node.skin.map(|it| item(&root.skins, it, "skins").map(|_| it.value())).transpose()?;
        let first = scene.targets.len();
        for target in morph_targets(node, mesh) {
            memory::charge::<u8>(target.name.len() + target.object.len())?;
            memory::push(&mut scene.targets, target)?;
        }
        targets[source] = first..scene.targets.len();
        for (at, primitive) in mesh.primitives.iter().enumerate() {
            let place = format!("meshes[{index}].primitives[{at}]");
            let joints = skin.map(|skin| scene.skins[skin].len());
            let part = meshes::read(&data, primitive, &mappings, joints, first as u32, job)
                .map_err(|it| it.within(&place))?;
            let Some(mut part) = part else {
                job.warn(
                    "skipped meshes",
                    Place::Whole,
                    format!("{place} has no positions and is skipped"),
                );
                continue;
            };
            (part.node, part.skin) = (number, skin.filter(|_| !part.influences.is_empty()));
            part.mesh.object = scene.nodes[number].name.clone();
            part.mesh.name = mesh.name.clone().unwrap_or_else(|| part.mesh.object.clone());
            scene.add(part)?;
        }
    }
    if !root.nodes.iter().any(|it| it.mesh.is_some()) && !root.meshes.is_empty() {
        job.warn("skipped meshes", Place::Whole, "no node shows the file's meshes");
    }
    for (at, animation) in root.animations.iter().enumerate() {
        let clip = clips::read(&data, animation, &numbers, &targets, job);
        scene.clips.push(clip.map_err(|it| it.within(format!("animations[{at}]")))?);
    }

    let mut model = scene.into_model(Format::Gltf, materials, job)?;
    model.meters_per_unit = Some(1.0);
    let notes = [("copyright", &root.asset.copyright), ("generator", &root.asset.generator)];
    model.metadata =
        notes.into_iter().filter_map(|(key, value)| Some((key.into(), value.clone()?))).collect();
    textures::attach(&mut model, &requests, job)?;
    Ok(model)
}

/// A node, and its parent.
type Link = (usize, Option<usize>);

/// All nodes with parents first, and by node whether the scene shows it.
fn walk(root: &Root) -> Result<(Vec<Link>, Vec<bool>)> {
    let children = |node: usize| root.nodes[node].children.iter().flatten();
    let mut parents = vec![None; root.nodes.len()];
    for node in 0..parents.len() {
        for &child in children(node) {
            item(&root.nodes, child, "nodes").map_err(|it| it.within(format!("nodes[{node}]")))?;
            if parents[child.value()].replace(node).is_some() {
                return Err(Error::malformed(format!("nodes[{child}] has two parents")));
            }
        }
    }
    let scene =
        root.scene.map(|it| item(&root.scenes, it, "scenes")).transpose()?.or(root.scenes.first());
    let mut shown = vec![scene.is_none(); parents.len()];
    for &node in scene.iter().flat_map(|scene| &scene.nodes) {
        item(&root.nodes, node, "nodes").map(|_| shown[node.value()] = true)?;
    }
    let (mut waiting, mut order): (Vec<_>, _) =
        ((0..parents.len()).rev().filter(|&it| parents[it].is_none()).collect(), Vec::new());
    while let Some(node) = waiting.pop() {
        shown[node] |= parents[node].is_some_and(|parent| shown[parent]);
        order.push((node, parents[node]));
        waiting.extend(children(node).rev().map(|child| child.value()));
    }
    if order.len() < parents.len() {
        order.iter().for_each(|link| parents[link.0] = None);
        let node = parents.iter().position(Option::is_some).unwrap_or_default();
        return Err(Error::malformed(format!("the parents of nodes[{node}] form a loop")));
    }
    Ok((order, shown))
}

fn read_node(
    node: &json::Node,
    number: usize,
    parent: Option<usize>,
    is_shown: bool,
) -> Result<Node> {
    let parts = Transform {
        translation: node.translation.unwrap_or_default(),
        rotation: node.rotation.unwrap_or_default().0,
        scale: node.scale.unwrap_or([1.0; 3]),
    };
    let given = node.matrix.map(|it| Mat4::from_cols_array(&it)).filter(|it| *it != Mat4::IDENTITY);
    if !parts.is_finite() || given.is_some_and(|it| !it.is_finite()) {
        return Err(Error::malformed(format!("the transform of nodes[{number}] is not finite")));
    }
    let flattened = |it: Mat4| Trs {
        translation: it.w_axis.truncate().into(),
        scale: glam::Vec3A::ZERO,
        ..Trs::IDENTITY
    };
    let rest = given.map_or(parts.into(), |it| Trs::from_matrix(&it).unwrap_or(flattened(it)));
    let role = match () {
        () if !is_shown || node.mesh.is_some() => Role::Structure,
        () if extra(&node.extras, ATTACHMENT_MARK) == true => Role::Attachment,
        () => Role::Plain,
    };
    Ok(Node {
        name: node.name.clone().unwrap_or_default(),
        parent,
        rest,
        matrix: given.unwrap_or(rest.matrix()),
        role,
    })
}

fn read_skin(data: &Data, skin: &json::Skin, numbers: &[usize]) -> Result<super::scene::Skin> {
    let count = skin.joints.len();
    let matrices = skin.inverse_bind_matrices.map(|it| data.finite::<16>(it)).transpose()?;
    if let Some(found) = matrices.as_ref().map(Vec::len).filter(|&found| found < count) {
        return Err(Error::malformed(format!("{count} joints have {found} inverse bind matrices")));
    }
    let joint = |(at, &node): (usize, &json::Index<json::Node>)| {
        item(&data.root.nodes, node, "nodes")?;
        let matrix =
            matrices.as_ref().map_or(Mat4::IDENTITY, |all| Mat4::from_cols_array(&all[at]));
        Ok((numbers[node.value()], glam::Affine3A::from_mat4(matrix).into()))
    };
    skin.joints.iter().enumerate().map(joint).collect()
}

fn morph_targets<'a>(
    node: &'a json::Node,
    mesh: &'a json::Mesh,
) -> impl Iterator<Item = MorphTarget> {
    let count =
        mesh.primitives.iter().map(|it| it.targets.as_ref().map_or(0, Vec::len)).max().unwrap_or(0);
    let (names, weights) =
        (extra(&mesh.extras, "targetNames"), node.weights.as_ref().or(mesh.weights.as_ref()));
    (0..count).map(move |at| MorphTarget {
        name: names[at].as_str().unwrap_or_default().into(),
        object: node.name.clone().unwrap_or_default(),
        weight: weights
            .and_then(|all| all.get(at))
            .copied()
            .filter(|it| it.is_finite())
            .unwrap_or(0.0),
    })
}
