//! Skins.

use super::data::Data;
use super::document::unless_broken;
use super::json::{List, Object, Whole};
use super::nodes::Tree;
use crate::assemble::{SkinJoint, SourceNode};
use crate::base::error::{Error, Place, Result};
use crate::base::memory::{self, Gather, Temporary};
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model;
use glam::{Affine3A, Mat4};

/// A joint as the file has it, where either part may be missing.
struct StatedJoint {
    node: Option<usize>,
    inverse_bind: Option<Mat4>,
}

/// The joints of each skin. A skin that has none is empty, and its meshes stay unskinned.
pub(super) fn read(
    data: &Data,
    tree: &Tree,
    nodes: &[SourceNode],
    job: &mut Job,
) -> Result<Temporary<Temporary<SkinJoint>>> {
    let (mut skins, mut worlds) = (Temporary::new(), Temporary::new());
    for (number, skin) in data.root.skins.iter().enumerate() {
        let in_skin = |error: Error| error.within(format!("skins[{number}]"));
        let stated = stated_joints(data, tree, skin, number, job).map_err(in_skin)?;
        let is_whole = |joint: &StatedJoint| joint.node.is_some() && joint.inverse_bind.is_some();
        let (count, whole) = (stated.len(), stated.iter().filter(|joint| is_whole(joint)).count());
        let mut warn = |cause| job.warn(WarningKind::Repaired, Place::Whole, cause);
        if stated.iter().all(|joint| joint.node.is_none()) {
            warn(format!("skins[{number}] has no joints, and is left out"));
        } else if whole < count {
            let lacking = count - whole;
            warn(format!(
                "{lacking} of the {count} joints of skins[{number}] lack a node or a finite inverse bind matrix, and are bound as they rest"
            ));
            if worlds.is_empty() {
                worlds = rest_places(nodes)?;
            }
        }
        memory::push(&mut skins, completed(&stated, &worlds)?)?;
    }
    Ok(skins)
}

fn stated_joints(
    data: &Data,
    tree: &Tree,
    skin: &Object,
    number: usize,
    job: &mut Job,
) -> Result<Temporary<StatedJoint>> {
    let nodes: List<Option<Whole>> = skin.field("joints")?.unwrap_or_default();
    let matrices = match skin.field("inverseBindMatrices")? {
        Some(accessor) => {
            let part = format_args!("the bind pose of skins[{number}]");
            unless_broken(data.matrices(accessor), part, job)?.unwrap_or_default()
        }
        None => memory::filled(Mat4::IDENTITY, nodes.len())?.into(),
    };
    let mut joints = Temporary::from(memory::with_room(nodes.len())?);
    for (at, &node) in nodes.iter().enumerate() {
        if let Some(node) = node {
            tree.nodes.item(node, "nodes")?;
        }
        let inverse_bind = matrices.get(at).filter(|matrix| node.is_some() && matrix.is_finite());
        joints.push(StatedJoint {
            node: node.map(|node| tree.numbers[node.0]),
            inverse_bind: inverse_bind.map(|&matrix| Affine3A::from_mat4(matrix).into()),
        });
    }
    Ok(joints)
}

/// Where each node rests in the scene.
fn rest_places(nodes: &[SourceNode]) -> Result<Temporary<Mat4>> {
    let mut worlds = Temporary::from(memory::with_room::<Mat4>(nodes.len())?);
    for node in nodes {
        let world = node.parent.map_or(node.matrix, |parent| worlds[parent] * node.matrix);
        worlds.push(world);
    }
    Ok(worlds)
}

/// Fills in what a skin's joints lack. A joint without a node takes the first node of the skin. A joint
/// without a matrix gets one that, at rest, moves its vertices as the first whole joint does. `worlds`
/// is only needed for such joints.
fn completed(stated: &[StatedJoint], worlds: &[Mat4]) -> Result<Temporary<SkinJoint>> {
    let Some(first_node) = stated.iter().find_map(|joint| joint.node) else {
        return Ok(Temporary::new());
    };
    let first_whole = stated.iter().find_map(|joint| joint.node.zip(joint.inverse_bind));
    let from_rest = |node: usize| {
        let placed = first_whole.map_or(Mat4::IDENTITY, |(node, matrix)| worlds[node] * matrix);
        let matrix = model::inverse(worlds[node]).unwrap_or_default() * placed;
        if matrix.is_finite() { matrix } else { Mat4::IDENTITY }
    };
    let complete = |joint: &StatedJoint| {
        let node = joint.node.unwrap_or(first_node);
        SkinJoint { node, inverse_bind: joint.inverse_bind.unwrap_or_else(|| from_rest(node)) }
    };
    stated.iter().map(complete).gather_temporary()
}
