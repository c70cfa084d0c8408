//! Joints, points and the weights that bind things to joints.

use super::container::{Cursor, File, Section, Version};
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather};
use crate::base::order::Order;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::{Attachment, Influence, Skeleton, Trs};
use glam::{Affine3A, Quat, Vec3, Vec3A};

/// What an index counts.
pub(super) mod target {
    pub const VERTEX: u8 = 0;
    pub const JOINT: u8 = 1;
    pub const POINT: u8 = 2;
}

/// The type of an influence that takes the weight which the others leave.
const REMAINDER: u8 = 2;

pub(super) struct Rig {
    pub(super) skeleton: Skeleton,
    /// By the file's vertex, normalised.
    pub(super) influences: Vec<Vec<Influence>>,
}

/// X first, then Y, then Z, about fixed axes.
pub(super) fn rotation(angles: Vec3) -> Quat {
    Quat::from_rotation_z(angles.z)
        * Quat::from_rotation_y(angles.y)
        * Quat::from_rotation_x(angles.x)
}

fn transform(cursor: &mut Cursor, version: Version) -> Result<Trs> {
    Ok(Trs {
        rotation: rotation(cursor.vector()?),
        translation: cursor.vector()?.into(),
        scale: if version == Version::Fork20 { cursor.vector()?.into() } else { Vec3A::ONE },
    })
}

pub(super) fn read(file: &File, vertices: usize, job: &mut Job) -> Result<Rig> {
    let mut parent_offsets = Vec::new();
    let mut joints = file.records(Section::JOINTS, |it| {
        let name = it.skip(2).and_then(|()| it.name())?;
        parent_offsets.push(it.at);
        Ok((name, usize::try_from(it.u32()? as i32).ok(), transform(it, file.version)?))
    })?;
    let mut points = file.records(Section::POINTS, |it| {
        let name = it.skip(2).and_then(|()| it.name())?;
        Ok((name, it.skip(8).and_then(|()| transform(it, file.version))?))
    })?;
    let count = joints.len();
    if let Some(&at) = parent_offsets.get(Skeleton::MOST_JOINTS) {
        return Err(Error::too_many_joints(count).at_byte(at));
    }
    let fault = |joint: usize, cause| file.fault(Section::JOINTS, parent_offsets[joint], cause);
    for (joint, part) in joints.iter().enumerate() {
        if let Some(parent) = part.1.filter(|&parent| parent >= count) {
            return Err(fault(
                joint,
                format!("parent {parent} is out of range; there are {count} joints"),
            ));
        }
    }
    if file.version == Version::Fork21 {
        file.records(Section::SCALES, |it| {
            let scaled = match u8::try_from(it.u16()?) {
                Ok(target::JOINT) => &mut joints[it.short_index("joint", count)?].2,
                Ok(target::POINT) => {
                    let point = it.short_index("point", points.len())?;
                    &mut points[point].1
                }
                _ => {
                    return Err(
                        it.fault(it.at - 2, "a scale is for neither a joint nor a point".into())
                    );
                }
            };
            it.vector().map(|scale| scaled.scale = scale.into())
        })?;
    }

    let mut skeleton = Skeleton::new(joints, Affine3A::IDENTITY)
        .map_err(|joint| fault(joint, format!("joint {joint} is its own ancestor")))?;
    let is_stretched = |scale: Vec3A| scale != Vec3A::splat(scale.x) && scale.recip().is_finite();
    skeleton.stretched = (0..count).filter(|&it| is_stretched(skeleton.rest[it].scale)).collect();
    skeleton.skins_normals_directly = file.version == Version::Classic;
    let [influences, of_points] = read_influences(file, [vertices, points.len()], count, job)?;
    let attachment = |((name, rest), influences): ((_, Trs), _)| Attachment {
        name,
        rest: rest.into(),
        influences,
        keeps_size: file.version == Version::Classic,
    };
    skeleton.attachments = points.into_iter().zip(of_points).map(attachment).collect();
    Ok(Rig { skeleton, influences })
}

/// Those of vertices, then those of points.
fn read_influences(
    file: &File,
    counts: [usize; 2],
    joints: usize,
    job: &mut Job,
) -> Result<[Vec<Vec<Influence>>; 2]> {
    let mut stored =
        [memory::filled(Vec::new(), counts[0])?, memory::filled(Vec::new(), counts[1])?];
    let influence = |joint: usize, weight| Influence { joint: joint as u16, weight };
    file.records(Section::INFLUENCES, |it| {
        let lists = match it.u8()? {
            target::VERTEX => &mut stored[0][it.index("vertex", counts[0])?],
            target::POINT => &mut stored[1][it.index("point", counts[1])?],
            _ => {
                return Err(
                    it.fault(it.at - 1, "an influence is on neither a vertex nor a point".into())
                );
            }
        };
        let (joint, kind, place) = (it.optional_index("joint", joints)?, it.u8()?, it.place());
        let percent = it.u8()? as i8;
        if percent < 0 && kind != REMAINDER {
            job.warn(WarningKind::Repaired, place, "a weight is negative; 0 is used");
        }
        let weight = f32::from(percent.max(0)) / 100.0;
        memory::extend(lists, joint.map(|joint| (influence(joint, weight), kind == REMAINDER)))
    })?;
    if file.offset(Section::INFLUENCES).is_none() {
        file.records(Section::JOINT_VERTICES, |it| {
            let list = &mut stored[0][it.index("vertex", counts[0])?];
            memory::extend(
                list,
                it.optional_index("joint", joints)?.map(|it| (influence(it, 1.0), false)),
            )
        })?;
    }
    let [of_vertices, of_points] = stored.map(|lists| lists.into_iter().map(resolve).gather());
    Ok([of_vertices?, of_points?])
}

/// Each comes with whether it is a remainder.
fn resolve(mut stored: Vec<(Influence, bool)>) -> Vec<Influence> {
    // The last for a joint counts.
    stored.reverse();
    stored.order_by_key(|it| it.0.joint);
    stored.dedup_by_key(|it| it.0.joint);
    let remainders = stored.iter().filter(|it| it.1).count() as f32;
    let left = 1.0 - stored.iter().filter(|it| !it.1).map(|it| it.0.weight).sum::<f32>();
    let share = |(influence, is_remainder)| match is_remainder && left > 1e-4 {
        true => Influence { weight: left / remainders, ..influence },
        false => influence,
    };
    let mut all = stored.into_iter().map(share).collect();
    Influence::normalize(&mut all);
    all
}
