//! An `.md5anim` file: a base frame, and for each frame the channels that replace some of it.

use super::joints::{self, Link};
use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use crate::base::text;
use crate::formats::job::Job;
use crate::formats::surfaces;
use crate::formats::words::Words;
use crate::model::{
    Animation, AnimationType, Attribute, AttributeId, Format, JointKeys, Keys, Model, Motion, Rig,
};
use std::sync::Arc;

/// How a joint's channels are stored.
struct Channels {
    base: [f32; 6],
    /// A bit for each channel that the frames have.
    mask: u32,
    /// The place of the first of those in a frame.
    first: usize,
}

/// Reads a model that has joints, one clip and no meshes. `words` stands before the count of
/// frames.
pub(super) fn read(words: &mut Words, job: &mut Job) -> Result<Model> {
    let frames = joints::count(words, "frames")?;
    if frames == 0 {
        return Err(words.fault("the clip has no frames"));
    }
    let joint_count = joints::joint_count(words)?;
    words.expect("frameRate")?;
    let fps = Animation::usable_fps(words.finite()?);
    words.expect("numAnimatedComponents")?;
    let frame_length = joints::count(words, "channels")?;
    let (links, mut joint_channels) = read_hierarchy(words, joint_count, frame_length)?;
    if words.take("bounds") {
        words.expect("{")?;
        while !words.take("}") {
            joints::channels(words)?;
        }
    }
    words.expect("baseframe")?;
    words.expect("{")?;
    for channels in joint_channels.iter_mut() {
        channels.base = joints::channels(words)?;
    }
    words.expect("}")?;
    let keys = read_frames(words, &joint_channels, frames, frame_length, job)?;
    if !words.is_at_end() {
        return Err(words.unexpected(&format!("the end of the file after {frames} frames")));
    }

    // Exporters often leave the base frame at zero, so the first frame stands in for a rest pose.
    let first_frame = keys.tracks.iter().map(|track| match *track {
        JointKeys::Still(still) => still,
        JointKeys::Moving(column) => keys.rows[column],
    });
    let skeleton = joints::skeleton(&links, first_frame, words)?;
    let name = memory::text(&text::decode(job.stem()))?;
    let (kind, motion) =
        (AnimationType::Skeletal, Motion::Rows { keys: Arc::new(keys), first_frame: 0 });
    let clip = Animation { name, kind, frames, fps, loops: false, error: 0.0, motion };
    let attributes = vec![Attribute::floats(AttributeId::POSITION, 3)];
    let mut model = surfaces::assemble(Format::Md5, &mut [], attributes, job)?;
    model.rig = Rig::new(skeleton, vec![clip]);
    Ok(model)
}

fn read_hierarchy(
    words: &mut Words,
    joint_count: usize,
    frame_length: usize,
) -> Result<(Temporary<Link>, Temporary<Channels>)> {
    let (mut links, mut joint_channels, mut used) = (Temporary::new(), Temporary::new(), 0);
    words.expect("hierarchy")?;
    words.expect("{")?;
    for _ in 0..joint_count {
        memory::push(&mut links, Link::read(words, joint_count)?)?;
        let (mask, first) = (words.count()? as u32, words.integer()?);
        if mask >> 6 != 0 {
            return Err(words.fault(format!("the channel mask {mask} has unknown bits")));
        }
        let (count, first) =
            (mask.count_ones() as usize, usize::try_from(first).unwrap_or(usize::MAX));
        used += count;
        if count > 0 && first.saturating_add(count).max(used) > frame_length {
            return Err(words
                .fault(format!("a joint's channels do not fit in the {frame_length} of a frame")));
        }
        memory::push(&mut joint_channels, Channels { base: [0.0; 6], mask, first })?;
    }
    words.expect("}")?;
    Ok((links, joint_channels))
}

fn read_frames(
    words: &mut Words,
    joint_channels: &[Channels],
    frames: usize,
    frame_length: usize,
    job: &Job,
) -> Result<Keys> {
    let (mut keys, mut moving) =
        (Keys { tracks: Vec::new(), rows: Vec::new(), row_length: 0 }, Vec::new());
    for channels in joint_channels {
        if channels.mask == 0 {
            keys.tracks.push(JointKeys::Still(joints::transform(channels.base)));
        } else {
            keys.tracks.push(JointKeys::Moving(moving.len()));
            moving.push(channels);
        }
    }
    keys.row_length = moving.len();
    let mut stored = Temporary::from(memory::zeroed(frame_length)?);
    for frame in 0..frames {
        if frame % 1024 == 0 {
            job.report_progress(Job::GEOMETRY_SHARE * frame as f32 / frames as f32)?;
        }
        words.expect("frame")?;
        let number = words.count()?;
        if number != frame {
            return Err(words.fault(format!("expected frame {frame}, found frame {number}")));
        }
        words.expect("{")?;
        for value in stored.iter_mut() {
            *value = words.finite()?;
        }
        words.expect("}")?;
        for &&Channels { base: mut values, mask, first } in &moving {
            let places = (0..values.len()).filter(|channel| mask >> channel & 1 != 0);
            for (channel, &value) in places.zip(&stored[first..]) {
                values[channel] = value;
            }
            memory::push(&mut keys.rows, joints::transform(values))?;
        }
    }
    Ok(keys)
}
