//! The skeleton and its clips.

use super::file::{File, Records, fault, field};
use crate::base::error::{Error, Place, Result, quoted};
use crate::base::memory;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::{Animation, AnimationType, JointKeys, Keys, Motion, Skeleton, Transform, Trs};
use byteorder::{ByteOrder, LittleEndian};
use glam::Affine3A;
use std::sync::Arc;

/// How a joint's channels are stored in each frame.
struct Channels {
    /// Where the joint's pose record starts in the file.
    at: usize,
    /// A bit for each channel that the frames store. The others keep their offset as their value.
    mask: usize,
    offsets: [f32; 10],
    scales: [f32; 10],
}

/// An animation's record, whose frames are known to lie in the file.
struct ClipRecord {
    /// Where the record starts in the file.
    at: usize,
    name: String,
    first_frame: usize,
    frames: usize,
}

impl File<'_> {
    /// The number of floats in a transform. Version 1 leaves out the quaternion's w, so it has 9.
    fn channels(&self) -> usize {
        8 + self.version
    }

    fn channel_floats(&self, at: usize) -> [f32; 10] {
        std::array::from_fn(|channel| {
            if channel < self.channels() { self.float(at + 4 * channel) } else { 0.0 }
        })
    }

    /// Makes a transform of a joint's channels. `at` is the place that an error names.
    fn transform(&self, values: [f32; 10], at: usize) -> Result<Trs> {
        let [x, y, z, i, j, k, rest @ ..] = values;
        let implied_w = -(1.0 - i * i - j * j - k * k).max(0.0).sqrt();
        let (w, scale) =
            if self.version == 1 { (implied_w, &rest[..3]) } else { (rest[0], &rest[1..]) };
        let transform = Transform {
            translation: [x, y, z],
            rotation: [i, j, k, w],
            scale: [scale[0], scale[1], scale[2]],
        };
        if transform.is_finite() {
            Ok(transform.into())
        } else {
            Err(fault(at, "a joint's transform is not finite".into()))
        }
    }

    fn parent(&self, at: usize, count: usize) -> Result<Option<usize>> {
        match usize::try_from(self.word(at) as i32) {
            Ok(parent) if parent >= count => {
                Err(fault(at, format!("parent {parent} is out of range; there are {count} joints")))
            }
            parent => Ok(parent.ok()),
        }
    }
}

pub(super) fn read(file: &File, job: &mut Job) -> Result<(Skeleton, Vec<Animation>)> {
    let joints = file.section("the joints", field::JOINTS, 8 + 4 * file.channels())?;
    let poses = file.section("the poses", field::POSES, 8 + 8 * file.channels())?;
    let count = joints.len().max(poses.len());
    if count > Skeleton::MOST_JOINTS {
        return Err(Error::too_many_joints(count).at_byte(if joints.len() == count {
            field::JOINTS
        } else {
            field::POSES
        }));
    }
    if joints.len() > 0 && poses.len() > 0 && joints.len() != poses.len() {
        return Err(fault(
            field::POSES,
            format!("there are {} poses for {} joints", poses.len(), joints.len()),
        ));
    }
    let channels = read_channels(file, poses.clone())?;

    let mut parts = Vec::new();
    for at in joints.clone() {
        parts.push((
            file.string(at)?,
            file.parent(at + 4, count)?,
            file.transform(file.channel_floats(at + 8), at + 8)?,
        ));
    }
    for (joint, pose) in channels.iter().enumerate() {
        let parent = file.parent(pose.at, count)?;
        match parts.get(joint) {
            // A file of clips alone has no bind pose; the model that it joins supplies one.
            None => parts.push((String::new(), parent, file.transform(pose.offsets, pose.at + 8)?)),
            Some((_, joint_parent, _)) if *joint_parent != parent => {
                return Err(fault(
                    pose.at,
                    format!("pose {joint} and its joint have different parents"),
                ));
            }
            Some(_) => {}
        }
    }
    let skeleton = Skeleton::new(parts, Affine3A::IDENTITY).map_err(|joint| {
        let at = joints.clone().nth(joint).map(|at| at + 4).or(poses.clone().nth(joint));
        fault(at.unwrap_or(0), format!("joint {joint} is its own ancestor"))
    })?;
    Ok((skeleton, read_animations(file, &channels, job)?))
}

fn read_channels(file: &File, poses: Records) -> Result<Vec<Channels>> {
    let mut channels = Vec::new();
    for at in poses {
        let mask = file.word(at + 4);
        if mask >> file.channels() != 0 {
            return Err(fault(at + 4, format!("the channel mask {mask:#x} has unknown bits")));
        }
        channels.push(Channels {
            at,
            mask,
            offsets: file.channel_floats(at + 8),
            scales: file.channel_floats(at + 8 + 4 * file.channels()),
        });
    }
    let used: usize = channels.iter().map(|pose| pose.mask.count_ones() as usize).sum();
    let declared = file.word(field::CHANNEL_COUNT);
    if used != declared {
        return Err(fault(
            field::CHANNEL_COUNT,
            format!("a frame has {declared} channels, but the poses use {used}"),
        ));
    }
    Ok(channels)
}

fn read_animations(file: &File, channels: &[Channels], job: &mut Job) -> Result<Vec<Animation>> {
    let records = file.section("the animations", field::ANIMATIONS, 20)?;
    let frame_count = file.word(field::FRAME_COUNT);
    let data = file.span(
        "the frames",
        frame_count,
        file.word(field::CHANNEL_COUNT).saturating_mul(2),
        field::FRAMES_OFFSET,
    )?;
    let mut clips = Vec::new();
    for at in records {
        let (name, first_frame, frames) = (file.string(at)?, file.word(at + 4), file.word(at + 8));
        if first_frame.saturating_add(frames) > frame_count {
            return Err(fault(
                at + 4,
                format!(
                    "animation {} has {frames} frames from frame {first_frame} on; the file has {frame_count}",
                    quoted(&name)
                ),
            ));
        }
        if frames == 0 || channels.is_empty() {
            job.warn(
                WarningKind::SkippedAnimation,
                Place::Byte(at as u64),
                format!("animation {} is empty and is skipped", quoted(&name)),
            );
        } else {
            clips.push(ClipRecord { at, name, first_frame, frames });
        }
    }
    let keys = Arc::new(read_keys(file, channels, data)?);
    let animation = |ClipRecord { at, name, first_frame, frames }| Animation {
        name,
        kind: AnimationType::Skeletal,
        frames,
        fps: Animation::usable_fps(file.float(at + 12)),
        loops: file.word(at + 16) & 1 != 0,
        error: 0.0,
        motion: Motion::Rows { keys: keys.clone(), first_frame },
    };
    Ok(clips.into_iter().map(animation).collect())
}

/// Decodes the frames of all clips. Only joints that move get keys, so the memory taken follows the
/// size of the data and not the count of frames that the header claims.
fn read_keys(file: &File, channels: &[Channels], data: &[u8]) -> Result<Keys> {
    let mut keys = Keys { tracks: Vec::new(), rows: Vec::new(), row_length: 0 };
    for pose in channels {
        keys.tracks.push(match pose.mask {
            0 => JointKeys::Still(file.transform(pose.offsets, pose.at + 8)?),
            _ => JointKeys::Moving(keys.row_length),
        });
        keys.row_length += usize::from(pose.mask != 0);
    }
    let key_count = keys.row_length * file.word(field::FRAME_COUNT);
    memory::reserve(&mut keys.rows, key_count, 0)?;
    let mut stored = data.chunks_exact(2).map(LittleEndian::read_u16);
    let moving: Vec<_> = channels.iter().filter(|pose| pose.mask != 0).collect();
    for pose in moving.iter().cycle().take(key_count) {
        let mut values = pose.offsets;
        for channel in (0..values.len()).filter(|channel| pose.mask >> channel & 1 != 0) {
            values[channel] += f32::from(stored.next().unwrap_or(0)) * pose.scales[channel];
        }
        keys.rows.push(file.transform(values, pose.at + 8)?);
    }
    Ok(keys)
}
