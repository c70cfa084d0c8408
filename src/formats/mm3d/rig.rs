//! Joints, points and the weights that bind things to joints.

use super::container::{Cursor, File, Section, Version};
use crate::assemble::InfluenceLists;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Temporary};
use crate::base::order::Order;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::{Attachment, Influence, Skeleton, Trs};
use glam::{Affine3A, Quat, Vec3, Vec3A};
use std::sync::Arc;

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
    /// The normalised influences of each of the file's vertices, unless none has any.
    pub(super) influences: Option<Arc<InfluenceLists>>,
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
    let [stored_of_vertices, stored_of_points] =
        read_influences(file, [vertices, points.len()], count, job)?;
    let (mut lists, mut has_any) = (InfluenceLists::default(), false);
    if !stored_of_vertices.is_empty() {
        resolve_each(stored_of_vertices, vertices, |list| {
            has_any |= !list.is_empty();
            lists.push(list.iter().copied())
        })?;
    }
    let mut of_points = Vec::new();
    resolve_each(stored_of_points, points.len(), |list| {
        memory::push(&mut of_points, memory::copied(list)?)
    })?;
    let attachment = |((name, rest), influences): ((_, Trs), _)| Attachment {
        name,
        rest: rest.into(),
        influences,
        keeps_size: file.version == Version::Classic,
    };
    skeleton.attachments = points.into_iter().zip(of_points).map(attachment).collect();
    Ok(Rig { skeleton, influences: has_any.then(|| Arc::new(lists)) })
}

/// An influence as the file has it.
#[derive(Clone, Copy)]
struct Stored {
    /// The vertex or point that it moves.
    target: u32,
    joint: u16,
    weight: f32,
    is_remainder: bool,
}

/// The influences on vertices, and those on points, in the file's order.
fn read_influences(
    file: &File,
    [vertices, points]: [usize; 2],
    joints: usize,
    job: &mut Job,
) -> Result<[Temporary<Stored>; 2]> {
    let (mut of_vertices, mut of_points) = (Temporary::new(), Temporary::new());
    let stored = |target: usize, joint: usize, weight, is_remainder| Stored {
        target: target as u32,
        joint: joint as u16,
        weight,
        is_remainder,
    };
    file.records(Section::INFLUENCES, |it| {
        let (list, target) = match it.u8()? {
            target::VERTEX => (&mut of_vertices, it.index("vertex", vertices)?),
            target::POINT => (&mut of_points, it.index("point", points)?),
            _ => {
                let cause = "an influence is on neither a vertex nor a point";
                return Err(it.fault(it.at - 1, cause.into()));
            }
        };
        let (joint, kind, place) = (it.optional_index("joint", joints)?, it.u8()?, it.place());
        let percent = it.u8()? as i8;
        if percent < 0 && kind != REMAINDER {
            job.warn(WarningKind::Repaired, place, "a weight is negative; 0 is used");
        }
        let weight = f32::from(percent.max(0)) / 100.0;
        memory::extend(list, joint.map(|joint| stored(target, joint, weight, kind == REMAINDER)))
    })?;
    if file.offset(Section::INFLUENCES).is_none() {
        file.records(Section::JOINT_VERTICES, |it| {
            let (vertex, joint) =
                (it.index("vertex", vertices)?, it.optional_index("joint", joints)?);
            memory::extend(&mut of_vertices, joint.map(|joint| stored(vertex, joint, 1.0, false)))
        })?;
    }
    Ok([of_vertices, of_points])
}

/// Calls `take` with the normalised influences of each of `count` targets in turn.
fn resolve_each(
    mut stored: Temporary<Stored>,
    count: usize,
    mut take: impl FnMut(&[Influence]) -> Result<()>,
) -> Result<()> {
    memory::require_room(size_of::<u32>() * stored.len())?;
    stored.order_by_key(|one| (one.target, one.joint));
    // The last influence of a joint on a target counts.
    stored.dedup_by(|later, earlier| {
        let repeats = (later.target, later.joint) == (earlier.target, earlier.joint);
        if repeats {
            *earlier = *later;
        }
        repeats
    });
    let (mut rest, mut resolved) = (stored.as_slice(), Vec::new());
    for target in 0..count as u32 {
        let own_count = rest.iter().take_while(|one| one.target == target).count();
        let own = rest.split_off(..own_count).unwrap_or_default();
        let remainders = own.iter().filter(|one| one.is_remainder).count() as f32;
        let given: f32 = own.iter().filter(|one| !one.is_remainder).map(|one| one.weight).sum();
        let left = 1.0 - given;
        resolved.clear();
        resolved.extend(own.iter().map(|one| Influence {
            joint: one.joint,
            weight: if one.is_remainder && left > 1e-4 { left / remainders } else { one.weight },
        }));
        Influence::normalize(&mut resolved);
        take(&resolved)?;
    }
    Ok(())
}
