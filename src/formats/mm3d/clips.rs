//! The animation sections of all versions.

use super::container::{Cursor, File, Section, Version};
use super::rig::target;
use super::tracks::{Mode, ObjectKey, Timing, Track, VertexTracks};
use crate::base::error::{Error, Result, quoted};
use crate::base::memory::{self, Gather, Temporary};
use crate::base::order::Order;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::{Animation, AnimationType, Curves, Property, Skeleton};
use glam::Vec3;
use std::ops::Range;

/// In the flags of a 2.1 animation, beside its type.
pub(super) const WRAP: u16 = 8;

/// A run of copy keys takes eight bytes however long it is, so the work needs its own limit.
const COPY_KEYS_PER_BYTE: usize = 256;

pub(super) struct Clip {
    pub(super) name: String,
    pub(super) kind: AnimationType,
    pub(super) frames: usize,
    pub(super) wraps: bool,
    /// Still without its sequences, which need the surface.
    pub(super) curves: Curves,
    pub(super) vertices: VertexTracks,
    vertex_keys: Vec<(u32, Track)>,
    joint_keys: Vec<ObjectKey>,
    point_keys: Vec<ObjectKey>,
}

struct Reader<'a> {
    version: Version,
    positions: &'a [Vec3],
    skeleton: &'a Skeleton,
    copy_keys_left: usize,
    /// For each vertex, whether the clip that is being read has moved it so far. The clips share
    /// this list, so that a clip with few keys costs little in a model with many vertices.
    is_moved: Temporary<bool>,
}

/// In the order of their types.
pub(super) fn read(
    file: &File,
    positions: &[Vec3],
    skeleton: &Skeleton,
    job: &mut Job,
) -> Result<Vec<Clip>> {
    let copy_keys_left = file.offset(Section::END).unwrap_or(0).saturating_mul(COPY_KEYS_PER_BYTE);
    let is_moved = Temporary::from(memory::zeroed(positions.len())?);
    let mut reader =
        Reader { version: file.version, positions, skeleton, copy_keys_left, is_moved };
    let mut clips = match file.version {
        Version::Fork21 => file.records(Section::ANIMATIONS, |it| reader.combined(it, job))?,
        _ => {
            let mut clips = file.records(Section::SKELETAL, |it| reader.skeletal(it, job))?;
            let mut frames = file.records(Section::FRAMES, |it| reader.frames(it, job))?;
            file.records(Section::FRAME_POINTS, |it| reader.frame_points(it, &mut frames))?;
            memory::extend(&mut clips, frames)?;
            clips
        }
    };
    clips.order_by_key(|clip| clip.kind);
    for Clip { kind, wraps, curves, vertices, vertex_keys, joint_keys, point_keys, .. } in
        &mut clips
    {
        let (timetable, length) = (&curves.timetable, curves.length);
        let timing = Timing { version: file.version, timetable, length, wraps: *wraps };
        let [joint_keys, point_keys] = [joint_keys, point_keys].map(std::mem::take);
        if kind.moves_joints() {
            curves.joints = timing.drivers(joint_keys, |joint| skeleton.rest[joint], true)?;
        }
        if kind.moves_vertices() {
            let rest = |point: usize| skeleton.attachments[point].rest.into();
            curves.attachments = timing.drivers(point_keys, rest, false)?;
            *vertices = timing.vertex_tracks(std::mem::take(vertex_keys))?;
        }
    }
    Ok(clips)
}

impl Reader<'_> {
    /// What follows the flags.
    fn header(
        &self,
        it: &mut Cursor,
        kind: AnimationType,
        wraps: bool,
        job: &mut Job,
    ) -> Result<Clip> {
        let (name, fps, frames) = (it.text()?, it.any_float()?, it.u32()? as usize);
        let mut curves = Curves::new(Animation::usable_fps(fps), frames as f32);
        if self.version != Version::Classic {
            let mut last = f32::MIN;
            for _ in 0..frames {
                let [time] = it.floats()?;
                if time < last {
                    return Err(it.fault(
                        it.at - 4,
                        format!("the timetable goes back from {last} to {time}"),
                    ));
                }
                memory::push(&mut curves.timetable, time)?;
                last = time;
            }
            let (place, [length]) = (it.place(), it.floats()?);
            curves.length = length.max(last).max(0.0);
            if curves.length != length {
                let cause = format!(
                    "animation {} ends before its last frame; it is made longer",
                    quoted(&name)
                );
                job.warn(WarningKind::Repaired, place, cause);
            }
        }
        let (vertices, vertex_keys, joint_keys, point_keys) = Default::default();
        Ok(Clip {
            name,
            kind,
            frames,
            wraps,
            curves,
            vertices,
            vertex_keys,
            joint_keys,
            point_keys,
        })
    }

    /// A classic frame is at its own number. The table grows with the data, not with a count.
    fn note_frame(&self, clip: &mut Clip, frame: usize) {
        if self.version == Version::Classic && frame == clip.curves.timetable.len() {
            clip.curves.timetable.push(frame as f32);
        }
    }

    fn skeletal(&self, it: &mut Cursor, job: &mut Job) -> Result<Clip> {
        let loops = it.u16()? & 1 != 0;
        let mut clip = self.header(it, AnimationType::Skeletal, loops, job)?;
        for frame in 0..clip.frames {
            self.note_frame(&mut clip, frame);
            self.keys_of_frame(it, frame, target::JOINT, &mut clip.joint_keys)?;
        }
        Ok(clip)
    }

    fn frames(&mut self, it: &mut Cursor, job: &mut Job) -> Result<Clip> {
        let loops = it.u16()? & 1 != 0;
        let mut clip = self.header(it, AnimationType::Frame, loops, job)?;
        if self.version == Version::Fork20 {
            clip.vertex_keys = self.runs(it, clip.frames)?;
        } else if clip.frames > 0 && !self.positions.is_empty() {
            clip.vertex_keys =
                (0..self.positions.len() as u32).map(|it| (it, Track::default())).gather()?;
            for frame in 0..clip.frames {
                self.note_frame(&mut clip, frame);
                for (_, track) in &mut clip.vertex_keys {
                    track.push(frame as u32, Mode::Step, it.vector()?)?;
                }
            }
            for (_, Track { keys, values }) in &mut clip.vertex_keys {
                if values.iter().all(|&value| value == values[0]) {
                    (*keys, *values) = (vec![keys[0]], vec![values[0]]);
                }
            }
        }
        Ok(clip)
    }

    fn frame_points(&self, it: &mut Cursor, clips: &mut [Clip]) -> Result<()> {
        it.skip(2)?;
        let clip = &mut clips[it.index("frame animation", clips.len())?];
        let (frames, points) = (it.u32()? as usize, self.skeleton.attachments.len());
        if frames > clip.frames {
            let cause =
                format!("the points have {frames} frames, and their animation {}", clip.frames);
            return Err(it.fault(it.at - 4, cause));
        }
        if self.version == Version::Fork20 {
            let mut read =
                |frame| self.keys_of_frame(it, frame, target::POINT, &mut clip.point_keys);
            return (0..frames).try_for_each(&mut read);
        }
        for frame in 0..if points > 0 { frames } else { 0 } {
            self.note_frame(clip, frame);
            for target in 0..points {
                for property in [Property::Rotation, Property::Translation] {
                    let (frame, value) = (frame as u32, it.vector()?);
                    let key = ObjectKey { target, property, frame, mode: Mode::Step, value };
                    memory::push(&mut clip.point_keys, key)?;
                }
            }
        }
        Ok(())
    }

    fn targets(&self, kind: u8) -> (&'static str, usize) {
        match kind {
            target::JOINT => ("joint", self.skeleton.joints.len()),
            _ => ("point", self.skeleton.attachments.len()),
        }
    }

    /// The keys of 1.x and 2.0.
    fn keys_of_frame(
        &self,
        it: &mut Cursor,
        frame: usize,
        kind: u8,
        keys: &mut Vec<ObjectKey>,
    ) -> Result<()> {
        let (what, count) = self.targets(kind);
        for _ in 0..it.u32()? {
            let (at, word) = (it.at, it.u32()?);
            let (index, mode) = match self.version {
                Version::Classic => (word, Some(Mode::Lerp)),
                _ => (word & 0xFFFF, Mode::from_code((word >> 24) as u8)),
            };
            let property = match it.u8()? {
                0 => Property::Rotation,
                1 => Property::Translation,
                2 if self.version == Version::Fork20 => Property::Scale,
                other => {
                    return Err(it.fault(at + 4, format!("a key is of the unknown kind {other}")));
                }
            };
            let value = key_value(it, mode)?;
            if let Some(mode) = mode {
                let target = it.in_range(at, what, index as usize, count)?;
                memory::push(
                    keys,
                    ObjectKey { target, property, frame: frame as u32, mode, value },
                )?;
            }
        }
        Ok(())
    }

    /// An animation of 2.1.
    fn combined(&mut self, it: &mut Cursor, job: &mut Job) -> Result<Clip> {
        let flags = it.u16()?;
        let kind = AnimationType::from_code((flags & 7).into()).ok_or_else(|| {
            it.fault(
                it.at - 2,
                format!("an animation is of type {}; expected 1, 2 or 3", flags & 7),
            )
        })?;
        let mut clip = self.header(it, kind, flags & WRAP != 0, job)?;
        let blocks = it.u32()?;
        if blocks >> 3 != 0 {
            return Err(it.fault(it.at - 4, format!("the key mask {blocks:#x} has unknown bits")));
        }
        if blocks & 1 << target::VERTEX != 0 {
            clip.vertex_keys = self.runs(it, clip.frames)?;
        }
        for (kind, keys) in
            [(target::JOINT, &mut clip.joint_keys), (target::POINT, &mut clip.point_keys)]
        {
            for _ in 0..if blocks & 1 << kind != 0 { it.u32()? } else { 0 } {
                memory::extend(keys, self.object_key(it, kind, clip.frames)?)?;
            }
        }
        Ok(clip)
    }

    fn object_key(&self, it: &mut Cursor, kind: u8, frames: usize) -> Result<Option<ObjectKey>> {
        let (mode, property) = match *it.take(4)? {
            [mode @ 0..=3, 0, bit @ (1 | 2 | 4), 4] => {
                (Mode::from_code(mode), Property::ALL[bit.ilog2() as usize])
            }
            ref other => {
                return Err(
                    it.fault(it.at - 4, format!("a key starts with the unknown bytes {other:?}"))
                );
            }
        };
        let (what, count) = self.targets(kind);
        let (target, frame) =
            (it.short_index(what, count)?, it.short_index("frame", frames)? as u32);
        let value = key_value(it, mode)?;
        Ok(mode.map(|mode| ObjectKey { target, property, frame, mode, value }))
    }

    /// The tracks of the vertices that leave their place.
    fn runs(&mut self, it: &mut Cursor, frames: usize) -> Result<Vec<(u32, Track)>> {
        let total = self.positions.len();
        let mut runs: Vec<(usize, Mode, Range<usize>)> = Vec::new();
        let (mut values, mut moved) = (Temporary::new(), Temporary::<u32>::new());
        for frame in 0..frames {
            let mut first = 0;
            while first < total {
                // The draft's 32-bit mode differs only in the last byte, so the mode decides.
                let mode = match *it.take(4)? {
                    [mode @ 0..=3, 0, 0, 0 | 3] => Mode::from_code(mode),
                    ref other => {
                        return Err(it.fault(
                            it.at - 4,
                            format!("a run starts with the unknown bytes {other:?}"),
                        ));
                    }
                };
                let count = it.u32()? as usize;
                if count > total - first {
                    let cause = format!(
                        "a run of {count} vertices from vertex {first} on overshoots the {total} there are"
                    );
                    return Err(it.fault(it.at - 4, cause));
                }
                for vertex in (first..first + count).take_while(|_| has_value(mode)) {
                    memory::push(&mut values, it.vector()?)?;
                    if !self.is_moved[vertex] && values.last() != Some(&self.positions[vertex]) {
                        self.is_moved[vertex] = true;
                        memory::push(&mut moved, vertex as u32)?;
                    }
                }
                memory::extend(&mut runs, mode.map(|mode| (frame, mode, first..first + count)))?;
                first += count;
            }
        }
        moved.sort_unstable();
        for &vertex in moved.iter() {
            self.is_moved[vertex as usize] = false;
        }
        let mut tracks = moved.iter().map(|&vertex| (vertex, Track::default())).gather()?;
        let mut values = values.as_slice();
        for (frame, mode, range) in runs {
            let own = values.split_off(..if mode == Mode::Copy { 0 } else { range.len() });
            let [first, end] = [range.start, range.end]
                .map(|bound| moved.partition_point(|&vertex| (vertex as usize) < bound));
            for (vertex, track) in &mut tracks[first..end] {
                let value = own.and_then(|own| own.get(*vertex as usize - range.start));
                track.push(frame as u32, mode, value.copied().unwrap_or_default())?;
                self.copy_keys_left = self.copy_keys_left.checked_sub(value.is_none().into()).ok_or_else(|| {
                    let cause = format!("the animations have more than {COPY_KEYS_PER_BYTE} copy keys for each byte of the file");
                    Error::too_large(cause).at_byte(it.at)
                })?;
            }
        }
        Ok(tracks)
    }
}

fn has_value(mode: Option<Mode>) -> bool {
    matches!(mode, Some(Mode::Step | Mode::Lerp))
}

/// What other keys store may be anything.
fn key_value(it: &mut Cursor, mode: Option<Mode>) -> Result<Vec3> {
    if has_value(mode) { it.vector() } else { it.skip(12).map(|()| Vec3::ZERO) }
}
