//! Finds how the axes of each joint lie to those of its part.
//!
//! Mostly both files come from one rig, and all joints differ by the same rotation or by none. Rigs from
//! other tools point each joint their own way, and then the two poses have to tell.

use super::bones::{SharedBone, agree, shared_bones};
use super::pairs::Pairs;
use super::source::Source;
use crate::base::error::Result;
use crate::model::{Model, Trs, inverse};
use glam::{Mat4, Quat, Vec3};

/// One joint may be odd by chance, so it takes this many to show another rig.
const LEAST_ODD_JOINTS: usize = 2;
/// In radians: more than the poses of one rig differ in twist, and less than a quarter turn.
const ODD_ANGLE: f32 = 0.8;

/// The rotation from the axes of their parts to those of our joints, if it is the same for all. `rotation` is
/// that between the two model spaces, which an exporter gives either to every joint or to the root alone.
pub(super) fn common_rotation(bones: &[SharedBone], rotation: Quat) -> Quat {
    if odd_offsets(bones, Quat::IDENTITY) < odd_offsets(bones, rotation) {
        Quat::IDENTITY
    } else {
        rotation
    }
}

fn odd_offsets(bones: &[SharedBone], rotation: Quat) -> usize {
    bones
        .iter()
        .filter(|bone| !agree(bone.ours.in_parent_space, rotation * bone.theirs.in_parent_space))
        .count()
}

/// By joint, the rotation from its space to its part's; or `None` if the common rotation fits all.
/// `resting` has the bones of the two rest poses.
pub(super) fn rotations_by_joint(
    model: &Model,
    source: &Source,
    pairs: &Pairs,
    resting: &[SharedBone],
    rotation: Quat,
) -> Result<Option<Vec<Quat>>> {
    let common = common_rotation(resting, rotation);
    // A file may rest in any frame of a clip, but a skin is bound in a plain pose.
    let has_bind_poses = model.is_skinned() && source.model.is_skinned();
    let skeleton = model.skeleton();
    let bound =
        |inverse_bind: &[f32; 16]| inverse(Mat4::from_cols_array(inverse_bind)).unwrap_or_default();
    let ours = if has_bind_poses {
        model.joints().iter().map(|joint| bound(&joint.inverse_bind)).collect()
    } else {
        skeleton.rest_matrices()
    };
    let (change, back) =
        (Mat4::from(source.change), Mat4::from_mat3a(source.change.matrix3.inverse()));
    let theirs = |part: usize| match source.parts[part].joint.filter(|_| has_bind_poses) {
        Some(joint) => change * bound(&source.model.joints()[joint].inverse_bind) * back,
        None => source.parts[part].world,
    };
    let bones = shared_bones(model, &ours, source, theirs, pairs);
    let mut below = vec![Vec::new(); ours.len()];
    for bone in &bones {
        below[bone.parent].push(bone);
    }

    let (mut swings, mut rotations) =
        (vec![rotation; ours.len()], vec![common.conjugate(); ours.len()]);
    for joint in skeleton.bones.iter().map(|bone| bone.joint) {
        let inherited = skeleton.joints[joint].parent.map_or(rotation, |parent| swings[parent]);
        below[joint].sort_by_key(|bone| std::cmp::Reverse(skeleton.branch(bone.joint).len()));
        swings[joint] = swing(&below[joint], inherited);
        let part = pairs.part_of_joint[joint].and_then(|part| Trs::from_matrix(&theirs(part)));
        if let (Some(part), Some(own)) = (part, Trs::from_matrix(&ours[joint])) {
            rotations[joint] =
                ((swings[joint] * part.rotation).conjugate() * own.rotation).normalize();
        }
    }

    let odd_in_model_space = bones
        .iter()
        .filter(|bone| !agree(bone.ours.in_model_space, rotation * bone.theirs.in_model_space))
        .count();
    let explains_offsets = |odd: usize| odd + LEAST_ODD_JOINTS <= odd_offsets(resting, common);
    if explains_offsets(if has_bind_poses { 0 } else { odd_in_model_space }) {
        return Ok(Some(rotations));
    }
    // Bones that run along the same axis can still be rolled about it, which only like poses show.
    let is_odd = |&joint: &usize| {
        !below[joint].is_empty() && rotations[joint].angle_between(common.conjugate()) > ODD_ANGLE
    };
    let mut odd: Vec<_> = (0..ours.len()).filter(is_odd).collect();
    if has_bind_poses && odd.len() >= LEAST_ODD_JOINTS {
        let (our_skin, their_skin) = (model.joints_with_skin()?, source.model.joints_with_skin()?);
        let their_joint = |joint: usize| source.parts[pairs.part_of_joint[joint]?].joint;
        odd.retain(|&joint| {
            our_skin[joint] && their_joint(joint).is_some_and(|other| their_skin[other])
        });
    }
    let are_alike = has_bind_poses || odd_in_model_space == 0;
    Ok((are_alike && odd.len() >= LEAST_ODD_JOINTS).then_some(rotations))
}

/// The rotation in model space that lays their bones below one joint onto ours, as from a T pose to an A
/// pose. It adds as little as it can to that of the joint's parent. The main bone comes first.
fn swing(below: &[&SharedBone], inherited: Quat) -> Quat {
    let directions = |bone: &SharedBone, swing: Quat| {
        ((swing * bone.theirs.in_model_space).normalize(), bone.ours.in_model_space.normalize())
    };
    let is_laid =
        |bone: &SharedBone| agree(inherited * bone.theirs.in_model_space, bone.ours.in_model_space);
    // At a fork, as at the hips, the bones of two bodies never agree exactly, so near is enough.
    let laid_count = below.iter().filter(|bone| is_laid(bone)).count();
    let Some(main) = below.first().filter(|_| below.len() == 1 || 2 * laid_count < below.len())
    else {
        return inherited;
    };
    let (from, line) = directions(main, inherited);
    let swung = (Quat::from_rotation_arc(from, line) * inherited).normalize();

    let sides = below
        .iter()
        .map(|bone| directions(bone, swung))
        .map(|(from, to)| [from, to].map(|side: Vec3| side.reject_from_normalized(line)));
    let width = |[from, to]: &[Vec3; 2]| from.length().min(to.length());
    match sides.max_by(|a, b| width(a).total_cmp(&width(b))).filter(|widest| width(widest) > 0.2) {
        Some([from, to]) => {
            Quat::from_axis_angle(line, from.cross(to).dot(line).atan2(from.dot(to))) * swung
        }
        None => swung,
    }
}
