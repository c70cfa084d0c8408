//! Checks that a reader can pose the rig in floats. Transforms that are finite one by one can
//! overflow when a reader composes or inverts them.

use super::builder::beyond_float;
use super::nodes::Tree;
use crate::base::error::{Result, quoted};
use crate::base::memory::{self, Gather};
use crate::model::{Bounds, Model, Motion, Trs};
use glam::{DMat4, Mat4, Vec3A};

/// The largest product that is allowed. It leaves room for the sums within a matrix product.
const LIMIT: f64 = f32::MAX as f64 / 64.0;

/// The largest scale that a node may pass on to its children. A reader squares it to find the
/// lengths of the axes.
const LARGEST_SCALE: f32 = 1e18;

/// The largest absolute value in a matrix, and at least 1.
fn magnitude(matrix: &DMat4) -> f64 {
    matrix.to_cols_array().iter().fold(1.0, |most, value| most.max(value.abs()))
}

/// Fails unless a reader can place each joint, and skin the model with it, in 32-bit floats.
pub(super) fn check_rig(model: &Model) -> Result<()> {
    let skeleton = model.skeleton();
    let extent = extent(model);
    let mut worlds = vec![DMat4::IDENTITY; skeleton.joints.len()];
    let (mut largest_inverse_bind, mut largest_undoing) = (1.0f64, 1.0f64);
    for bone in &skeleton.bones {
        // A scale of 0 hides nothing here, since a clip may undo it.
        let rest = skeleton.rest[bone.joint];
        let scale = Vec3A::select(rest.scale.recip().is_finite_mask(), rest.scale, Vec3A::ONE);
        let above = bone.parent.map_or(DMat4::IDENTITY, |parent| worlds[parent]);
        let world = above * Trs { scale, ..rest }.matrix().as_dmat4();
        let inverse_bind = bone.inverse_bind.as_dmat4();
        let skinning = world * inverse_bind;
        // A reader inverts a joint's matrix too, unless that has no inverse in floats.
        let inverse = Some(world.inverse()).filter(|inverse| inverse.as_mat4().is_finite());
        let is_in_range = skinning.is_finite()
            && inverse.is_none_or(|inverse| magnitude(&inverse) * extent <= LIMIT)
            && magnitude(&world) * magnitude(&inverse_bind) <= LIMIT
            && magnitude(&skinning) * extent <= LIMIT;
        if !is_in_range {
            return Err(beyond_float().within(format!("joint {}", bone.joint)));
        }
        worlds[bone.joint] = world;
        largest_inverse_bind = largest_inverse_bind.max(magnitude(&inverse_bind));
        // A reader may move the mesh to where a root rests, and undo that in every joint.
        let undoing = skinning.inverse();
        if bone.parent.is_none() && Mat4::is_finite(&undoing.as_mat4()) {
            largest_undoing = largest_undoing.max(magnitude(&undoing));
        }
    }
    if largest_inverse_bind * largest_undoing > LIMIT {
        return Err(beyond_float().within("the bind pose"));
    }
    Ok(())
}

/// Fails unless a reader can compose the world matrix of each node that is written.
pub(super) fn check_tree(tree: &Tree) -> Result<()> {
    let mut waiting = tree.roots.iter().map(|&root| (root, Mat4::IDENTITY)).gather()?;
    while let Some((number, above)) = waiting.pop() {
        let entry = &tree.entries[number];
        let world = above * entry.transform.matrix();
        let passes_on_too_much =
            !entry.children.is_empty() && entry.transform.scale.abs().max_element() > LARGEST_SCALE;
        if !world.is_finite() || passes_on_too_much {
            return Err(beyond_float().within(format!("node {}", quoted(&entry.name))));
        }
        memory::extend(&mut waiting, entry.children.iter().map(|&child| (child, world)))?;
    }
    Ok(())
}

/// The largest number among all that joints transform: vertices, their offsets and attachments.
fn extent(model: &Model) -> f64 {
    let bounds = Bounds::union(model.meshes().iter().map(|mesh| mesh.bounds));
    let mut largest = 1.0f32;
    let mut include = |values: &[f32]| {
        largest = values.iter().fold(largest, |most, value| most.max(value.abs()));
    };
    include([bounds.min, bounds.max].as_flattened());
    for shape in &model.morphs().shapes {
        include(&[shape.reach]);
    }
    for attachment in model.attachments() {
        include([attachment.rest.translation, attachment.rest.scale].as_flattened());
    }
    for clip in model.rig.animations.iter() {
        if let Motion::Packed(packed) = &clip.motion {
            for value in packed.others.attachments.iter().flat_map(|driver| &driver.curve.values) {
                include(value.as_ref());
            }
        }
    }
    largest.into()
}
