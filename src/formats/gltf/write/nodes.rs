//! Joints and attachments as nodes, and the skin.

use super::builder::{Builder, beyond_float};
use crate::base::error::{Result, quoted};
use crate::base::warning::WarningKind;
use crate::formats::Output;
use crate::formats::gltf::schema::ATTACHMENT_MARK;
use crate::model::{Model, Transform, Trs};
use glam::{Mat4, Vec3A};
use serde_json::{Value, json};

/// Where the keys of a joint or an attachment go, and what is done to them on the way.
pub(super) struct Target {
    pub(super) node: usize,
    /// For its translation, if that is another.
    pub(super) pivot: usize,
    /// For its translation, then for its rotation and scale.
    pub(super) folded: [Trs; 2],
}

#[derive(Default)]
pub(super) struct Tree {
    pub(super) roots: Vec<usize>,
    pub(super) joints: Vec<Target>,
    pub(super) attachments: Vec<Target>,
}

fn node(name: &str, transform: Trs) -> Result<Value> {
    let transform = Transform::from(Trs::from(Transform::from(transform)));
    if !transform.is_finite() {
        return Err(beyond_float().within(format!("node {}", quoted(name))));
    }
    let Transform { translation, rotation, scale } = transform;
    Ok(json!({"name": name, "translation": translation, "rotation": rotation, "scale": scale}))
}

fn add_child(parent: &mut Value, child: usize) {
    match &mut parent["children"] {
        Value::Array(children) => children.push(child.into()),
        none => *none = json!([child]),
    }
}

/// Joint n is node n. One more node, which never moves, is above them all and is the skin's last joint.
pub(super) fn write(model: &Model, file: &mut Builder, output: &mut Output) -> Result<Tree> {
    let (skeleton, mut tree) = (model.skeleton(), Tree::default());
    let root = skeleton.joints.len();
    let mut nodes: Vec<_> = skeleton
        .joints
        .iter()
        .zip(&skeleton.rest)
        .map(|(it, rest)| node(&it.name, *rest))
        .collect::<Result<_>>()?;
    if root > 0 {
        nodes.push(json!({"name": "skeleton"}));
        tree.roots.push(root);
    }
    for (at, (joint, &rest)) in skeleton.joints.iter().zip(&skeleton.rest).enumerate() {
        let mut target = Target { node: at, pivot: at, folded: [Trs::IDENTITY; 2] };
        // A joint that turns within its scale needs a parent to hold that scale.
        if skeleton.stretched.binary_search(&at).is_ok() {
            target.pivot = nodes.len();
            target.folded[1] = Trs {
                translation: Vec3A::ZERO,
                rotation: rest.rotation.conjugate(),
                scale: rest.scale.recip(),
            };
            nodes[at] = json!({"name": joint.name});
            nodes.push(node(&format!("pivot of {}", joint.name), rest)?);
            add_child(&mut nodes[target.pivot], at);
        }
        add_child(&mut nodes[joint.parent.unwrap_or(root)], target.pivot);
        tree.joints.push(target);
    }
    for attachment in &skeleton.attachments {
        let (at, joint) = (nodes.len(), attachment.joint());
        let to_joint = joint.map_or(Mat4::IDENTITY, |joint| {
            Mat4::from_cols_array(&skeleton.joints[joint].inverse_bind)
        });
        let rest = Trs::from(attachment.rest);
        nodes.push(node(
            &attachment.name,
            Trs::from_matrix(&(to_joint * rest.matrix())).unwrap_or(rest),
        )?);
        nodes[at]["extras"] = json!({ATTACHMENT_MARK: true});
        match joint {
            Some(joint) => add_child(&mut nodes[joint], at),
            None => tree.roots.push(at),
        }
        if attachment.influences.len() > 1 {
            output.warn(
                WarningKind::SkippedAnimation,
                format!(
                    "in glTF, attachment {} follows only its strongest joint",
                    quoted(&attachment.name)
                ),
            );
        }
        tree.attachments.push(Target {
            node: at,
            pivot: at,
            folded: [Trs::from_matrix(&to_joint).unwrap_or(Trs::IDENTITY); 2],
        });
    }
    for node in nodes {
        file.list("nodes").push(&node)?;
    }
    Ok(tree)
}

/// `has_still_vertices` adds the last joint.
pub(super) fn write_skin(
    model: &Model,
    has_still_vertices: bool,
    file: &mut Builder,
) -> Result<()> {
    let affine = |matrix: &[f32; 16]| {
        Mat4::from(glam::Affine3A::from_mat4(Mat4::from_cols_array(matrix))).to_cols_array()
    };
    let mut matrices: Vec<_> =
        model.joints().iter().map(|joint| affine(&joint.inverse_bind)).collect();
    matrices.extend(has_still_vertices.then_some(Mat4::IDENTITY.to_cols_array()));
    let joints: Vec<_> = (0..matrices.len()).collect();
    let accessor = file.floats(matrices, None)?;
    file.list("skins").push(&json!({"joints": joints, "inverseBindMatrices": accessor}))?;
    Ok(())
}
