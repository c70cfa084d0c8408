//! Turns keys and their modes into plain curves: straight between knots, with a jump where two
//! knots share a time. Wrap and each version's rules for the ends are settled here, once.

use super::container::Version;
use super::rig::rotation;
use crate::base::error::Result;
use crate::base::memory;
use crate::base::order::Order;
use crate::model::{Curve, Driver, Interpolation, Moment, Property, Trs};
use foldhash::HashMap;
use glam::Vec3;

/// How a track arrives at a key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Mode {
    /// The key repeats the value before it, to end a pause.
    Copy = 1,
    Step = 2,
    Lerp = 3,
}

impl Mode {
    pub(super) fn from_code(code: u8) -> Option<Self> {
        [Self::Copy, Self::Step, Self::Lerp].into_iter().find(|&mode| mode as u8 == code)
    }
}

/// The keys of one vertex, or of one property of a joint or a point.
#[derive(Clone, Default)]
pub(super) struct Track {
    /// The frame and mode of each, in order.
    pub(super) keys: Vec<(u32, Mode)>,
    /// Of those that are not copies.
    pub(super) values: Vec<Vec3>,
}

impl Track {
    pub(super) fn push(&mut self, frame: u32, mode: Mode, value: Vec3) -> Result<()> {
        // Of a row of copies, the last ends the pause. A track's first key also decides its start.
        if matches!((mode, &self.keys[..]), (Mode::Copy, [_, .., (_, Mode::Copy)])) {
            self.keys.pop();
        }
        memory::push(&mut self.keys, (frame, mode))?;
        if mode == Mode::Copy { Ok(()) } else { memory::push(&mut self.values, value) }
    }
}

pub(super) struct Timing<'a> {
    pub(super) version: Version,
    pub(super) timetable: &'a [f32],
    pub(super) length: f32,
    pub(super) wraps: bool,
}

/// A curve without its values.
#[derive(Default)]
pub(super) struct Knots {
    pub(super) times: Vec<f32>,
    /// Which of the track's values each has; `None` for the value at rest.
    values: Vec<Option<u32>>,
}

impl Knots {
    fn push(&mut self, time: f32, value: Option<u32>) {
        self.times.push(time.clamp(f32::MIN, f32::MAX));
        self.values.push(value);
    }

    /// Two values and the share of the second, in one form for each result.
    pub(super) fn blend(&self, moment: Moment) -> ([Option<u32>; 2], f32) {
        let (last, next, share) = moment.between(&self.times);
        match [self.values[last], self.values[next]] {
            [_, to] if share >= 1.0 => ([to; 2], 0.0),
            [from, to] if share <= 0.0 || from == to => ([from; 2], 0.0),
            both => (both, share),
        }
    }
}

impl Timing<'_> {
    /// There is at least one key.
    fn knots(&self, keys: &[(u32, Mode)]) -> Knots {
        let time = |key: &(u32, Mode)| self.timetable[key.0 as usize];
        let (start, end) = (time(&keys[0]), time(&keys[keys.len() - 1]));
        let stored = keys.iter().filter(|key| key.1 != Mode::Copy).count() as u32;
        let (ramps_in, is_classic) = (keys[0].1 == Mode::Lerp, self.version == Version::Classic);

        let mut knots = Knots::default();
        let mut value = stored.checked_sub(1).filter(|_| self.wraps);
        match self.wraps {
            _ if start <= 0.0 => {}
            true if ramps_in && is_classic => knots.push(end - self.length, value),
            true => {}
            false => knots.push(if ramps_in && !is_classic { 0.0 } else { start }, None),
        }
        let mut values = 0..;
        for (number, key) in keys.iter().enumerate() {
            if key.1 == Mode::Step && number > 0 {
                knots.push(time(key), value);
            }
            if key.1 != Mode::Copy {
                value = values.next();
            }
            knots.push(time(key), value);
        }
        if self.wraps && ramps_in && start + self.length > end {
            knots.push(start + self.length, Some(0));
        }
        knots
    }

    /// `absolute` gives a property's value for a key's.
    fn curve(
        &self,
        property: Property,
        track: &Track,
        rest: &Trs,
        absolute: impl Fn(Trs) -> Trs,
    ) -> Curve {
        let knots = self.knots(&track.keys);
        let value = |index: &Option<u32>| {
            let Some(stored) = index.map(|index| track.values[index as usize]) else {
                return property.of(rest);
            };
            let mut key = Trs::IDENTITY;
            let is_rotation = property == Property::Rotation;
            property.set(
                &mut key,
                if is_rotation { rotation(stored).into() } else { stored.extend(0.0) },
            );
            property.of(&absolute(key))
        };
        let turning = if self.version == Version::Classic {
            Interpolation::Nlerp
        } else {
            Interpolation::Slerp
        };
        Curve {
            interpolation: property.blend(turning),
            values: knots.values.iter().map(value).collect(),
            times: knots.times.into(),
        }
    }

    /// Joint keys are `relative` to the bind pose, and those of points are not.
    pub(super) fn drivers(
        &self,
        mut keys: Vec<ObjectKey>,
        rest: impl Fn(usize) -> Trs,
        relative: bool,
    ) -> Result<Vec<Driver>> {
        // The sort and the curves together take less than twice the keys.
        memory::require_room(2 * size_of_val(&keys[..]))?;
        // The last key for a frame counts.
        keys.reverse();
        keys.order_by_key(|key| (key.target, key.property, key.frame));
        keys.dedup_by_key(|key| (key.target, key.property, key.frame));
        let driver = |keys: &[ObjectKey]| {
            let (ObjectKey { target, property, .. }, mut track) = (keys[0], Track::default());
            keys.iter().try_for_each(|key| track.push(key.frame, key.mode, key.value))?;
            let rest = rest(target);
            let base = if relative { rest } else { Trs::IDENTITY };
            let curve = self.curve(property, &track, &rest, |key| base.around(&key));
            memory::count(&curve.values[..])?;
            Ok(Driver { target, property, curve })
        };
        keys.chunk_by(|a, b| (a.target, a.property) == (b.target, b.property)).map(driver).collect()
    }

    pub(super) fn vertex_tracks(&self, tracks: Vec<(u32, Track)>) -> Result<VertexTracks> {
        let (mut all, mut numbers) = (VertexTracks::default(), HashMap::default());
        for (vertex, Track { keys, values }) in tracks {
            numbers.try_reserve(1)?;
            let pattern = *numbers.entry(keys).or_insert_with_key(|keys| {
                all.patterns.push(self.knots(keys));
                all.patterns.len() - 1
            });
            memory::push(&mut all.tracks, VertexTrack { vertex, pattern, values })?;
        }
        Ok(all)
    }
}

#[derive(Clone, Copy)]
pub(super) struct ObjectKey {
    pub(super) target: usize,
    pub(super) property: Property,
    pub(super) frame: u32,
    pub(super) mode: Mode,
    pub(super) value: Vec3,
}

pub(super) struct VertexTrack {
    pub(super) vertex: u32,
    pub(super) pattern: usize,
    pub(super) values: Vec<Vec3>,
}

/// One clip's frame data. Vertices that have keys at the same frames share a pattern.
#[derive(Default)]
pub(super) struct VertexTracks {
    pub(super) patterns: Vec<Knots>,
    /// Sorted by vertex.
    pub(super) tracks: Vec<VertexTrack>,
}

impl VertexTracks {
    pub(super) fn of(&self, vertex: u32) -> Option<&VertexTrack> {
        // Most clips move every vertex, which spares the search.
        if let Some(track) = self.tracks.get(vertex as usize).filter(|track| track.vertex == vertex)
        {
            return Some(track);
        }
        Some(&self.tracks[self.tracks.binary_search_by_key(&vertex, |track| track.vertex).ok()?])
    }

    pub(super) fn position(&self, track: &VertexTrack, rest: Vec3, moment: Moment) -> Vec3 {
        let (values, share) = self.patterns[track.pattern].blend(moment);
        let [from, to] = values.map(|it| it.map_or(rest, |index| track.values[index as usize]));
        from + (to - from) * share
    }
}
