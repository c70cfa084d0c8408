//! Tells whether a model has numbers that come near the limits of a float. Numbers that are finite
//! one by one can overflow when a reader composes or inverts the transforms that hold them.

use crate::base::error::Result;
use crate::base::memory;
use crate::model::{Model, Trs};
use glam::DMat4;

/// The largest ordinary number. Skinning multiplies a vertex by an inverse bind matrix, a joint's
/// matrix and the inverse of the mesh's, and a product of four such numbers still fits a float.
const LARGEST_ORDINARY: f32 = 1e9;

pub(super) fn has_extreme_numbers(model: &Model) -> Result<bool> {
    Ok(has_extreme_vertices(model)
        || has_extreme_nodes(model)
        || has_extreme_attachments(model)
        || has_extreme_joints(model)?
        || has_extreme_keys(model)?)
}

fn has_extreme_vertices(model: &Model) -> bool {
    // The stored bounds would be quicker, but those of a baked file may be false.
    let mut positions = model.each_vertex().map(|vertex| model.layout().position(vertex));
    positions.any(|position| is_vast(&position.to_array()))
        || model.morphs().shapes.iter().any(|shape| is_vast(&[shape.reach]))
}

fn has_extreme_nodes(model: &Model) -> bool {
    model.nodes().iter().any(|node| {
        is_extreme(Trs::from(node.local).matrix().as_dmat4())
            || is_extreme(node.world_matrix().as_dmat4())
    })
}

fn has_extreme_attachments(model: &Model) -> bool {
    let mut rests = model.attachments().iter().map(|attachment| Trs::from(attachment.rest));
    rests.any(|rest| is_extreme(rest.matrix().as_dmat4()))
}

fn has_extreme_joints(model: &Model) -> Result<bool> {
    let skeleton = model.skeleton();
    let mut worlds = memory::filled(DMat4::IDENTITY, skeleton.joints.len())?;
    for bone in &skeleton.bones {
        let local = skeleton.rest[bone.joint].matrix().as_dmat4();
        let world = bone.parent.map_or(local, |parent| worlds[parent] * local);
        if [local, world, bone.inverse_bind.as_dmat4()].into_iter().any(is_extreme) {
            return Ok(true);
        }
        worlds[bone.joint] = world;
    }
    Ok(false)
}

fn has_extreme_keys(model: &Model) -> Result<bool> {
    for clip in model.animations() {
        let curves = clip.unpack(model.skeleton())?;
        let drivers = curves.joints.iter().chain(&curves.attachments);
        if drivers.flat_map(|driver| &driver.curve.values).any(|key| is_vast(key.as_ref())) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether a matrix or its inverse has a vast number. A matrix without an inverse counts too, since
/// a clip may undo a scale of 0 and so reveal what lies below it.
fn is_extreme(matrix: DMat4) -> bool {
    [matrix, matrix.inverse()].iter().any(|matrix| is_vast(&matrix.as_mat4().to_cols_array()))
}

fn is_vast(numbers: &[f32]) -> bool {
    !numbers.iter().all(|number| number.abs() <= LARGEST_ORDINARY)
}
