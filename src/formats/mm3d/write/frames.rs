//! The vertex keys of one clip. Each vertex's keys are fitted and go straight into their frames, so
//! a clip takes little more memory than its place in the file.

use super::keys::{self, Key};
use super::sections::{Record, beyond_mm3d};
use super::vertices::Welded;
use crate::animate::WeightTracks;
use crate::base::error::Result;
use crate::base::memory::{self, Gather};
use crate::base::order::Order;
use crate::formats::mm3d::tracks::Mode;
use crate::formats::pieces::Pieces;
use crate::model::{Curves, Model, Moment, Morphs};
use glam::Vec3;
use std::collections::HashMap;
use std::ops::Range;

/// Finds the welded vertices that each morph weight moves. One index serves all clips.
pub(super) struct WeightIndex<'a> {
    morphs: &'a Morphs,
    welded: &'a Welded,
    patches_of_weight: Vec<Vec<usize>>,
    members_of_patch: Vec<Vec<Member>>,
}

/// A welded vertex, and its place in a patch.
#[derive(Clone, Copy)]
struct Member {
    vertex: usize,
    patch: usize,
    slot: usize,
}

impl<'a> WeightIndex<'a> {
    pub(super) fn new(model: &'a Model, welded: &'a Welded) -> Result<Self> {
        let morphs = model.morphs();
        let mut members_of_patch = memory::filled(Vec::new(), morphs.patches.len())?;
        for (vertex, &origin) in welded.origins.iter().enumerate() {
            if let Some((patch, slot)) = morphs.place(origin as usize) {
                memory::push(&mut members_of_patch[patch], Member { vertex, patch, slot })?;
            }
        }
        let mut patches_of_weight = memory::filled(Vec::new(), morphs.weight_count)?;
        for patch in 0..morphs.patches.len() {
            for shape in morphs.shapes_of(patch) {
                memory::push(&mut patches_of_weight[shape.weight as usize], patch)?;
            }
        }
        Ok(Self { morphs, welded, patches_of_weight, members_of_patch })
    }

    pub(super) fn frames(&self, clip: &Curves, loops: bool) -> Result<Frames> {
        let tracks = clip.weight_tracks(|weight| &self.patches_of_weight[weight]);
        let members = tracks.keys().flat_map(|&patch| &self.members_of_patch[patch]);
        let mut members = members.copied().gather()?;
        members.order_by_key(|member| member.vertex);

        let mut frames = Frames { vertex_count: self.welded.origins.len(), ..Frames::default() };
        for members in members.chunk_by(|a, b| a.patch == b.patch) {
            let patch = members[0].patch;
            let motion = PatchMotion::new(self.morphs, patch, &tracks[&patch], clip)?;
            for member in members {
                let rest = self.welded.positions[member.vertex];
                let place = |terms: &Range<usize>| {
                    let offsets = motion.terms[terms.clone()].iter().map(|term| {
                        self.morphs.offsets[term.first_offset + member.slot].position * term.amount
                    });
                    (rest + offsets.sum::<Vec3>()).extend(0.0)
                };
                let knots = motion.knots.iter().map(|Knot { time, before, at }| {
                    let value = place(at);
                    (*time, [before.as_ref().map_or(value, place), value])
                });
                frames.add(member.vertex, keys::fit(knots, rest.extend(0.0), loops)?)?;
            }
        }
        frames.flush()?;
        Ok(frames)
    }
}

/// The shapes that move one patch at each time of a clip.
struct PatchMotion {
    knots: Vec<Knot>,
    terms: Vec<Term>,
}

/// A time, with the range of the terms that apply at it and, if there is a jump, just before it.
struct Knot {
    time: f32,
    before: Option<Range<usize>>,
    at: Range<usize>,
}

/// A shape, and how far its weight is from the one at rest.
struct Term {
    first_offset: usize,
    amount: f32,
}

impl PatchMotion {
    fn new(morphs: &Morphs, patch: usize, tracks: &WeightTracks, clip: &Curves) -> Result<Self> {
        let mut shapes = memory::copied(morphs.shapes_of(patch))?;
        shapes.order_by_key(|shape| shape.weight);
        let moments = tracks.moments(clip)?;
        let changes = tracks.changes(&moments, |weight| morphs.rest_weight(weight))?;
        let mut changes = changes.iter().peekable();
        let (mut knots, mut terms, mut before) = (Vec::new(), Vec::new(), None);
        for (number, moment) in (0..).zip(moments) {
            let start = terms.len();
            while let Some(change) = changes.next_if(|change| change.moment == number) {
                let first = shapes.partition_point(|shape| shape.weight < change.weight);
                for shape in
                    shapes[first..].iter().take_while(|shape| shape.weight == change.weight)
                {
                    let first_offset = shape.first_offset as usize;
                    memory::push(&mut terms, Term { first_offset, amount: change.amount })?;
                }
            }
            let applying = start..terms.len();
            match moment {
                Moment::JustBefore(_) => before = Some(applying),
                Moment::At(time) => {
                    memory::push(&mut knots, Knot { time, before: before.take(), at: applying })?;
                }
            }
        }
        Ok(Self { knots, terms })
    }
}

/// The frames of one clip that have vertex keys.
#[derive(Default)]
pub(super) struct Frames {
    vertex_count: usize,
    frames: Vec<Frame>,
    /// An index into `frames`, by the bits of the frame's time.
    numbers: HashMap<u32, usize, foldhash::fast::RandomState>,
    bytes: usize,
    waiting: Vec<Track>,
}

/// How many vertices wait before their keys go into the frames together. Visiting thousands of
/// frames for each vertex would miss the cache at every key.
const TRACKS_AT_ONCE: usize = 32;

/// The keys of one vertex.
struct Track {
    vertex: usize,
    keys: Vec<Key>,
    /// How many of the keys are in their frames already.
    written: usize,
}

impl Track {
    fn next_time(&self) -> Option<f32> {
        self.keys.get(self.written).map(|key| key.time)
    }
}

/// One frame's keys, as runs of consecutive vertices that have the same mode.
#[derive(Default)]
struct Frame {
    record: Record,
    /// The first vertex that no run covers yet.
    next_vertex: usize,
    last_run: Option<Run>,
}

struct Run {
    mode: Mode,
    first_vertex: usize,
    /// Where in the record its number of vertices stands.
    count_at: usize,
}

/// A time as a key for a map. Adding zero makes -0 and 0 the same time.
fn time_bits(time: f32) -> u32 {
    (time + 0.0).to_bits()
}

impl Frames {
    pub(super) fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    pub(super) fn times(&self) -> impl Iterator<Item = f32> {
        self.numbers.keys().map(|&bits| f32::from_bits(bits))
    }

    /// Queues the keys of a vertex. Vertices must come in ascending order.
    fn add(&mut self, vertex: usize, keys: Vec<Key>) -> Result<()> {
        self.waiting.push(Track { vertex, keys, written: 0 });
        if self.waiting.len() == TRACKS_AT_ONCE { self.flush() } else { Ok(()) }
    }

    /// Puts the keys of the waiting vertices into their frames, one frame after another.
    fn flush(&mut self) -> Result<()> {
        while let Some(time) = self.waiting.iter().filter_map(Track::next_time).reduce(f32::min) {
            self.numbers.try_reserve(1)?;
            let number = *self.numbers.entry(time_bits(time)).or_insert(self.frames.len());
            if number == self.frames.len() {
                memory::push(&mut self.frames, Frame::default())?;
            }
            let frame = &mut self.frames[number];
            let size_before = frame.record.len();
            for track in self.waiting.iter_mut().filter(|track| track.next_time() == Some(time)) {
                frame.add(track.vertex, &track.keys[track.written]);
                track.written += 1;
            }
            frame.record.check()?;
            self.bytes += frame.record.len() - size_before;
        }
        self.waiting.clear();
        u32::try_from(self.bytes).map_err(|_| beyond_mm3d())?;
        Ok(())
    }

    /// Writes a frame for each time of `timetable`, which has all of [`Frames::times`].
    pub(super) fn write(mut self, timetable: &[f32], out: &mut Pieces) -> Result<()> {
        for time in timetable {
            let number = self.numbers.get(&time_bits(*time));
            let mut frame =
                number.map_or_else(Frame::default, |&at| std::mem::take(&mut self.frames[at]));
            frame.skip_to(self.vertex_count);
            out.add(frame.record.finish()?)?;
        }
        Ok(())
    }
}

impl Frame {
    /// Adds a run without keys for the vertices before this one that no run covers yet.
    fn skip_to(&mut self, vertex: usize) {
        if vertex > self.next_vertex {
            self.record.u32(0).u32(vertex - self.next_vertex);
            self.last_run = None;
        }
    }

    fn add(&mut self, vertex: usize, key: &Key) {
        // A jump can fall on the frame of the key before it, and a vertex has room for one.
        if vertex < self.next_vertex {
            return;
        }
        self.skip_to(vertex);
        let floats = if key.mode == Mode::Copy { 0 } else { 3 };
        let run = match &mut self.last_run {
            Some(run) if run.mode == key.mode => run,
            ended => {
                let count_at = self.record.bytes(&[key.mode as u8, 0, 0, floats]).len();
                self.record.u32(0);
                ended.insert(Run { mode: key.mode, first_vertex: vertex, count_at })
            }
        };
        self.next_vertex = vertex + 1;
        self.record.set(run.count_at, self.next_vertex - run.first_vertex);
        if key.mode != Mode::Copy {
            self.record.floats(&key.value.truncate().to_array());
        }
    }
}
