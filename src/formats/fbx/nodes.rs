//! The tree of nodes, and what it hides.

use super::extras;
use super::values::{is_from_blender, matrix, property, quaternion, vector};
use crate::assemble::{Role, SourceNode};
use crate::base::error::{Error, Result, quoted};
use crate::base::memory::{self, Temporary};
use crate::formats::job::Job;
use crate::model::{Transform, Visibility};

/// Reads every node, in ufbx's order, which has parents first.
pub(super) fn read(file: &ufbx::Scene, job: &mut Job) -> Result<Temporary<SourceNode>> {
    let mut nodes = Temporary::from(memory::with_room(file.nodes.len())?);
    for node in &file.nodes {
        nodes.push(read_node(node, job)?);
    }
    if file.nodes.iter().any(|node| !node.visible) {
        hide_invisible(file, &mut nodes)?;
    }
    for group in file.lod_groups.iter().flat_map(|group| &group.element.instances) {
        // The children are the levels, from the finest on.
        let holder = group.scale_helper.as_deref().filter(|_| group.children.len() == 1);
        let levels = holder.unwrap_or(group).children.iter().filter(|child| !child.is_scale_helper);
        for level in levels.skip(1) {
            nodes[level.element.typed_id as usize].visibility = Visibility::HidesBranch;
        }
    }
    Ok(nodes)
}

fn read_node(node: &ufbx::Node, job: &mut Job) -> Result<SourceNode> {
    let (name, ufbx::Transform { translation, rotation, scale }) =
        (memory::text(&node.element.name)?, node.local_transform);
    let rest = Transform {
        translation: vector(translation).into(),
        rotation: quaternion(rotation),
        scale: vector(scale).into(),
    };
    let parent = node.parent.as_ref().map(|parent| parent.element.typed_id as usize);
    if !rest.is_finite() || parent >= Some(node.element.typed_id as usize) {
        let cause = format!("node {} has a broken transform or parent", quoted(&name));
        return Err(Error::malformed(cause));
    }
    let role = if node.bone.is_some() {
        Role::Bone
    } else if node.mesh.is_some() || node.is_root || node.is_scale_helper {
        Role::Structure
    } else {
        Role::Plain
    };
    let shows_something = node.mesh.is_some() || node.camera.is_some() || node.light.is_some();
    Ok(SourceNode {
        name,
        parent,
        rest: rest.into(),
        matrix: matrix(&node.node_to_parent),
        role,
        is_listed: !node.is_root || shows_something,
        visibility: Visibility::Inherited,
        extras: extras::of_node(node, job)?,
    })
}

/// Sets the visibility of the nodes. An invisible node hides its children too, unless a child says
/// that it does not inherit visibility.
fn hide_invisible(file: &ufbx::Scene, nodes: &mut [SourceNode]) -> Result<()> {
    // Before version 6, nodes that their editor shows are read as invisible.
    if file.metadata.version < 6000 {
        return Ok(());
    }
    // Blender hides each object by itself, and an armature is often hidden above a mesh that is not.
    let inherits = |node: &ufbx::Node| {
        let stated = property(&node.element.props, "Visibility Inheritance") != Some(0.0);
        node.is_scale_helper || stated && !is_from_blender(file)
    };
    let mut is_hidden: Temporary<bool> = memory::zeroed(nodes.len())?.into();
    for (number, node) in file.nodes.iter().enumerate() {
        let is_below_hidden = nodes[number].parent.is_some_and(|parent| is_hidden[parent]);
        is_hidden[number] = !node.visible || is_below_hidden && inherits(node);
    }
    let mut is_all_hidden = Temporary::from(memory::copied(&is_hidden)?);
    for (number, node) in nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent {
            is_all_hidden[parent] &= is_all_hidden[number];
        }
    }
    for (number, (node, own)) in nodes.iter_mut().zip(&file.nodes).enumerate() {
        let is_covered = node.parent.is_some_and(|parent| is_all_hidden[parent]);
        if is_hidden[number] && !(is_covered && own.visible) {
            node.visibility = if is_all_hidden[number] {
                Visibility::HidesBranch
            } else {
                Visibility::HidesItself
            };
        }
    }
    Ok(())
}
