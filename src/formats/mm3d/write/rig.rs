//! Joints, points and weights.

use super::sections::Sections;
use super::vertices::Welded;
use crate::base::error::{Error, Result, quoted};
use crate::base::warning::WarningKind;
use crate::formats::Output;
use crate::formats::mm3d::container::{NAME_BYTES, Section};
use crate::formats::mm3d::rig::target;
use crate::model::{Influence, Model, Property, Skeleton, Trs};
use glam::{EulerRot, Mat4, Quat, Vec3, Vec3A};

/// Keys name their joint, point and frame by 16-bit numbers.
pub(super) const MOST_INDICES: usize = 1 << 16;

pub(super) fn euler_angles(rotation: Quat) -> Vec3 {
    let (z, y, x) = rotation.as_dquat().normalize().to_euler(EulerRot::ZYX);
    Vec3::new(x as f32, y as f32, z as f32)
}

/// A joint of the file.
pub(super) struct FileJoint {
    name: String,
    parent: Option<usize>,
    pub(super) bind: Trs,
    /// The model's joint that this one follows.
    pub(super) source: usize,
    /// The properties in which it follows that joint. A pivot and its child share them out.
    pub(super) properties: &'static [Property],
}

pub(super) fn write(
    model: &Model,
    welded: &Welded,
    sections: &mut Sections,
    output: &mut Output,
) -> Result<Vec<FileJoint>> {
    let (joints, points) = (file_joints(model.skeleton(), output), model.attachments());
    let most = joints.len().max(points.len());
    if most >= MOST_INDICES {
        return Err(Error::too_large(format!(
            "{most} joints or attachments are more than MM3D holds"
        )));
    }
    let names =
        joints.iter().map(|joint| &joint.name).chain(points.iter().map(|point| &point.name));
    for name in names.filter(|name| name.len() >= NAME_BYTES) {
        output.warn(
            WarningKind::Approximated,
            format!("the name {} is cut to MM3D's {} bytes", quoted(name), NAME_BYTES - 1),
        );
    }
    sections.uniform(Section::JOINTS, &joints, |out, FileJoint { name, parent, bind, .. }| {
        out.u16(0).name(name).index(*parent);
        out.floats(euler_angles(bind.rotation).as_ref()).floats(bind.translation.as_ref());
    })?;
    sections.uniform(Section::POINTS, points, |out, point| {
        out.u16(0).name(&point.name).u32(0).index(None);
        out.floats(euler_angles(Quat::from_array(point.rest.rotation)).as_ref())
            .floats(&point.rest.translation);
    })?;

    let (mut records, mut influences, mut worst) = (Vec::new(), Vec::new(), 0.0);
    let mut add = |kind: u8, index: usize, influences: &[Influence]| {
        let (percents, error) = percents(influences);
        records.extend(
            influences
                .iter()
                .zip(percents)
                .map(|(influence, percent)| (kind, index, influence.joint, percent)),
        );
        worst = error.max(worst);
    };
    for (vertex, &origin) in welded.origins.iter().enumerate() {
        model.influences(origin, &mut influences);
        Influence::normalize(&mut influences);
        add(target::VERTEX, vertex, &influences);
    }
    for (number, point) in points.iter().enumerate() {
        add(target::POINT, number, &point.influences);
    }
    if worst > 1e-4 {
        output.warn(
            WarningKind::Approximated,
            format!("MM3D holds weights as whole percents, which changes them by up to {worst:.4}"),
        );
    }
    sections.uniform(Section::INFLUENCES, records, |out, (kind, index, joint, percent)| {
        out.bytes(&[kind]).u32(index).u32(joint.into()).bytes(&[0, percent]);
    })?;

    let of_joints = joints.iter().map(|joint| (target::JOINT, joint.bind.scale)).zip(0..=u16::MAX);
    let of_points =
        points.iter().map(|point| (target::POINT, point.rest.scale.into())).zip(0..=u16::MAX);
    let scales = of_joints.chain(of_points).filter(|((_, scale), _)| *scale != Vec3A::ONE);
    sections.uniform(Section::SCALES, scales, |out, ((kind, scale), index)| {
        out.u16(kind.into()).u16(index).floats(scale.as_ref());
    })?;
    Ok(joints)
}

/// The model's joints, and then a pivot for each that has an uneven bind scale. MM3D would not
/// rotate such a scale with its joint, so the pivot becomes the joint's parent and rotates it.
fn file_joints(skeleton: &Skeleton, output: &mut Output) -> Vec<FileJoint> {
    let (mut joints, mut pivots) = (Vec::new(), Vec::new());
    for (source, (joint, bind)) in skeleton.joints.iter().zip(bind_pose(skeleton)).enumerate() {
        let (name, parent) = (joint.name.clone(), joint.parent);
        let mut written = FileJoint { name, parent, bind, source, properties: &Property::ALL };
        let is_even = bind.scale.abs_diff_eq(Vec3A::splat(bind.scale.x), 1e-4 * bind.scale.x.abs());
        if !is_even && skeleton.stretched.binary_search(&source).is_err() {
            output.warn(
                WarningKind::Approximated,
                format!(
                    "joint {} gets a parent of its own, to turn its uneven scale",
                    quoted(&written.name)
                ),
            );
            let (name, bind) =
                (format!("pivot of {}", written.name), Trs { scale: Vec3A::ONE, ..bind });
            pivots.push(FileJoint { name, bind, properties: &Property::ALL[..2], ..written });
            written.parent = Some(skeleton.joints.len() + pivots.len() - 1);
            (written.bind, written.properties) =
                (Trs { scale: written.bind.scale, ..Trs::IDENTITY }, &[Property::Scale]);
        }
        joints.push(written);
    }
    joints.append(&mut pivots);
    joints
}

/// Each joint's local transform in the bind pose. MM3D's joints stand where the vertices were
/// bound, which need not be where the model's joints rest.
fn bind_pose(skeleton: &Skeleton) -> Vec<Trs> {
    let inverse =
        |joint: usize| Mat4::from_cols_array(&skeleton.joints[joint].inverse_bind).as_dmat4();
    let bind = |(joint, rest): (usize, &Trs)| {
        let above = skeleton.joints[joint].parent.map(inverse).unwrap_or_default();
        let local = (above * inverse(joint).inverse()).as_mat4();
        let tolerance = 1e-4 * rest.translation.abs().max(rest.scale.abs()).max_element();
        let differs = !local.abs_diff_eq(rest.matrix(), tolerance);
        Trs::from_matrix(&local).filter(|_| differs).unwrap_or(*rest)
    };
    skeleton.rest.iter().enumerate().map(bind).collect()
}

/// Rounds weights to whole percents, and returns those and the largest error. A reader uses only
/// their ratios, so they need not add up to 100; the total that fits best is taken.
fn percents(influences: &[Influence]) -> (Vec<u8>, f32) {
    let rounded = |total: u8| {
        influences.iter().map(move |influence| (influence.weight * f32::from(total)).round())
    };
    let error = |total| {
        let sum = rounded(total).sum::<f32>().max(1.0);
        rounded(total)
            .zip(influences)
            .map(|(part, influence)| (part / sum - influence.weight).abs())
            .fold(0.0, f32::max)
    };
    let most = influences.first().map_or(100, |strongest| (100.0 / strongest.weight) as u8);
    let (mut best_total, mut least_error) = (100, error(100));
    for total in (50..=most).rev() {
        if least_error < 1e-6 {
            break;
        }
        let candidate_error = error(total);
        if candidate_error < least_error {
            (best_total, least_error) = (total, candidate_error);
        }
    }
    (rounded(best_total).map(|percent| percent as u8).collect(), least_error)
}
