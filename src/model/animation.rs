//! Animation clips.

use super::curve::{Curve, Interpolation, Moment};
use super::driver::Driver;
use super::skeleton::Skeleton;
use super::tables::JointTables;
use super::transform::{Property, Trs};
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather};
use crate::base::order::{Order, sort_floats};
use std::fmt;
use std::sync::{Arc, OnceLock};

/// The straight pieces that stand in for one cubic piece.
const CUBIC_STEPS: usize = 8;

/// A model's skeleton, and the clips that move it and the model's vertices.
#[derive(Clone, Default)]
pub(crate) struct Rig {
    pub(crate) skeleton: Arc<Skeleton>,
    /// In the order of their types.
    pub(crate) animations: Arc<[Animation]>,
    /// The same clips for poses, which promise not to hold a baked file's memory.
    detached: Arc<OnceLock<Arc<[Animation]>>>,
}

impl Rig {
    pub(crate) fn new(skeleton: impl Into<Arc<Skeleton>>, mut animations: Vec<Animation>) -> Self {
        animations.order_by_key(|animation| animation.kind);
        Self { skeleton: skeleton.into(), animations: animations.into(), detached: Arc::default() }
    }

    pub(crate) fn animation(&self, number: usize) -> Result<&Animation> {
        let count = self.animations.len();
        self.animations.get(number).ok_or_else(|| Error::out_of_range("animation", number, count))
    }

    /// The clips, with a copy of any keys that are borrowed. All callers share that copy.
    pub(crate) fn detached_animations(&self) -> Result<Arc<[Animation]>> {
        if let Some(known) = self.detached.get() {
            return Ok(known.clone());
        }
        let mut animations = self.animations.iter().cloned().gather()?;
        for clip in &mut animations {
            if let Motion::Packed(packed) = &mut clip.motion {
                packed.joints.0 = packed.joints.0.detached()?;
            }
        }
        Ok(self.detached.get_or_init(|| animations.into()).clone())
    }
}

/// What a clip moves. A model keeps its clips in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum AnimationType {
    /// Joints.
    Skeletal = 1,
    /// Vertices.
    Frame = 2,
    /// Vertices, which the joints then skin.
    Both = 3,
}

impl AnimationType {
    pub(crate) fn from_code(code: u32) -> Option<Self> {
        [Self::Skeletal, Self::Frame, Self::Both].into_iter().find(|&kind| kind as u32 == code)
    }

    pub(crate) fn moves_joints(self) -> bool {
        self != Self::Frame
    }

    pub(crate) fn moves_vertices(self) -> bool {
        self != Self::Skeletal
    }

    /// What a clip of this type moves under a mask. The mask only counts for a clip that moves both
    /// joints and vertices.
    pub(crate) fn masked(self, mask: Option<Self>) -> Self {
        mask.filter(|_| self == Self::Both).unwrap_or(self)
    }
}

/// One clip.
#[derive(Clone)]
#[non_exhaustive]
pub struct Animation {
    /// Its name, which may be empty or repeat.
    pub name: String,
    /// What it moves.
    pub kind: AnimationType,
    /// The number of its frames, which need not be evenly spaced.
    pub frames: usize,
    /// Frames a second; 24 if the file gives no rate.
    pub fps: f32,
    /// Whether the file says that it repeats.
    pub loops: bool,
    /// The most that reducing its keys has moved the skin, in the model's units; else 0.
    pub error: f32,
    pub(crate) motion: Motion,
}

#[derive(Clone)]
pub(crate) enum Motion {
    /// The keys are shared by the clips of one file, whose frames may overlap.
    Rows {
        keys: Arc<Keys>,
        first_frame: usize,
    },
    Packed(Packed),
}

/// Curves as they are played.
#[derive(Clone)]
pub(crate) struct Packed {
    pub(crate) joints: JointTables,
    /// Everything else of the clip. Its list of joint drivers is empty.
    pub(crate) others: Arc<Curves>,
}

impl Motion {
    pub(crate) fn new(mut curves: Curves) -> Result<Self> {
        curves.sort_joints();
        let drivers = std::mem::take(&mut curves.joints);
        let joints = JointTables::pack(drivers.iter().map(|driver| (driver, None)))?;
        Ok(Self::Packed(Packed { joints, others: Arc::new(curves) }))
    }
}

impl Animation {
    pub(crate) const DEFAULT_FPS: f32 = 24.0;

    pub(crate) fn usable_fps(fps: f32) -> f32 {
        if fps.is_normal() && fps > 0.0 { fps } else { Self::DEFAULT_FPS }
    }

    /// Its length as the file plays it. A loop includes the way back to its start.
    pub fn seconds(&self) -> f64 {
        let (rate, length) = self.rate_and_length(self.loops);
        length / f64::from(rate)
    }

    /// Its units of time in a second, and its length in those.
    pub(crate) fn rate_and_length(&self, repeats: bool) -> (f32, f64) {
        match &self.motion {
            Motion::Rows { .. } => (self.fps, (self.frames - usize::from(!repeats)) as f64),
            Motion::Packed(Packed { others, .. }) => {
                let closing = if repeats { others.closing } else { 0.0 };
                (others.rate, f64::from(others.length) + f64::from(closing))
            }
        }
    }

    /// The time of each frame, in the units of [`Animation::curves`].
    pub(crate) fn frame_times(&self) -> Result<Vec<f32>> {
        match &self.motion {
            Motion::Rows { .. } => (0..self.frames).map(|frame| frame as f32).gather(),
            Motion::Packed(packed) => memory::copied(&packed.others.timetable),
        }
    }

    /// The clip as curves, as its file plays it, which is the one form that writers need to know.
    pub(crate) fn curves(&self, skeleton: &Skeleton) -> Result<Curves> {
        let mut curves = self.unpack(skeleton)?;
        let closing = std::mem::take(&mut curves.closing);
        if self.loops {
            curves.length += closing;
        } else if closing > 0.0 {
            for driver in curves.joints.iter_mut().chain(&mut curves.attachments) {
                driver.curve.end_at(curves.length);
            }
            for Sequence { times, weights } in &mut curves.sequences {
                let kept = times.partition_point(|&time| time <= curves.length).max(1);
                times.truncate(kept);
                weights.truncate(kept);
            }
        }
        Ok(curves)
    }

    /// The clip as curves that play alike, looped or not. Joints that stand still cost nothing by the
    /// frame, so such a clip has no timetable.
    pub(crate) fn unpack(&self, skeleton: &Skeleton) -> Result<Curves> {
        let (keys, first_frame) = match &self.motion {
            Motion::Rows { keys, first_frame } => (keys, *first_frame),
            Motion::Packed(Packed { joints, others }) => {
                memory::require_room(others.bytes())?;
                return Ok(Curves { joints: joints.unpack()?, ..Curves::clone(others) });
            }
        };
        let key_count = self.frames + 1;
        let mut curves = Curves { closing: 1.0, ..Curves::new(self.fps, (self.frames - 1) as f32) };
        let mut times: Arc<[f32]> = Arc::default();
        if keys.row_length > 0 {
            curves.timetable = self.frame_times()?;
            memory::require_room(4 * key_count)?;
            times = (0..key_count).map(|frame| frame as f32).collect();
        }
        for (target, (&track, rest)) in keys.tracks.iter().zip(&skeleton.rest).enumerate() {
            for property in Property::ALL {
                let values = match track {
                    JointKeys::Still(still) => vec![property.of(&still)],
                    JointKeys::Moving(column) => (0..key_count)
                        .map(|key| property.of(&keys.row(first_frame + key % self.frames)[column]))
                        .gather()?,
                };
                let curve = if values.iter().any(|&value| value != values[0]) {
                    let interpolation = property.blend(Interpolation::Nlerp);
                    Curve { interpolation, times: times.clone(), values }
                } else if values[0] != property.of(rest) {
                    Curve::constant(values[0])
                } else {
                    continue;
                };
                memory::push(&mut curves.joints, Driver { target, property, curve })?;
            }
        }
        Ok(curves)
    }
}

impl fmt::Debug for Animation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Animation")
            .field("name", &self.name)
            .field("frames", &self.frames)
            .finish_non_exhaustive()
    }
}

#[derive(Clone, Copy)]
pub(crate) enum JointKeys {
    Still(Trs),
    /// The joint moves, and this is the place of its key in each row.
    Moving(usize),
}

/// Evenly spaced keys. A row holds one frame of the joints that move, so a sample at any time
/// reads two runs of memory and searches nothing.
pub(crate) struct Keys {
    /// By joint.
    pub(crate) tracks: Vec<JointKeys>,
    pub(crate) rows: Vec<Trs>,
    pub(crate) row_length: usize,
}

impl Keys {
    pub(crate) fn row(&self, frame: usize) -> &[Trs] {
        &self.rows[frame * self.row_length..][..self.row_length]
    }
}

/// Frame animation: the vertices go from one shape to the next. Its times are like a curve's.
#[derive(Clone)]
pub(crate) struct Sequence {
    pub(crate) times: Vec<f32>,
    /// For each time, the morph weight that is then 1; `None` for the bind pose.
    pub(crate) weights: Vec<Option<u32>>,
}

/// Keys at any times. What no curve drives is at rest.
#[derive(Clone)]
pub(crate) struct Curves {
    /// Units of time in a second. They are the file's own, so that keys lie where it puts them.
    pub(crate) rate: f32,
    pub(crate) length: f32,
    /// The time that a loop adds to `length`, for the way from the last frame back to the first.
    pub(crate) closing: f32,
    /// The time of each frame, if the file has frames.
    pub(crate) timetable: Vec<f32>,
    /// The drivers of joints, and below those of attachments. Both lists are sorted by target.
    pub(crate) joints: Vec<Driver>,
    pub(crate) attachments: Vec<Driver>,
    /// Each morph target that is driven, with its curve. The weight is the curve's x.
    pub(crate) weights: Vec<(usize, Curve)>,
    pub(crate) sequences: Vec<Sequence>,
}

impl Curves {
    pub(crate) fn new(rate: f32, length: f32) -> Self {
        let (timetable, joints, attachments, weights, sequences) = Default::default();
        Self { rate, length, closing: 0.0, timetable, joints, attachments, weights, sequences }
    }

    pub(crate) fn each_curve(&self) -> impl Iterator<Item = &Curve> {
        let drivers = self.joints.iter().chain(&self.attachments);
        drivers.map(|driver| &driver.curve).chain(self.weights.iter().map(|(_, curve)| curve))
    }

    /// A clip with the same times, that moves nothing.
    pub(crate) fn without_keys(&self) -> Self {
        Self {
            closing: self.closing,
            timetable: self.timetable.clone(),
            ..Self::new(self.rate, self.length)
        }
    }

    /// About how many bytes a copy takes.
    pub(crate) fn bytes(&self) -> usize {
        let curves = self.each_curve().map(|curve| 64 + 20 * curve.values.len());
        let sequences = self.sequences.iter().map(|sequence| 48 + 12 * sequence.times.len());
        4 * self.timetable.len() + curves.chain(sequences).sum::<usize>()
    }

    /// Sorts the drivers of joints, and of two for the same property keeps the last.
    pub(crate) fn sort_joints(&mut self) {
        let aim = |driver: &Driver| (driver.target, driver.property);
        if !self.joints.is_sorted_by(|a, b| aim(a) < aim(b)) {
            self.joints.reverse();
            self.joints.order_by_key(aim);
            self.joints.dedup_by_key(|driver| aim(driver));
        }
    }

    /// Sorts times, drops repeats, and makes them run from the clip's start to its end.
    pub(crate) fn span(&self, mut times: Vec<f32>) -> Result<Vec<f32>> {
        times.retain(|&time| 0.0 < time && time < self.length);
        memory::extend(&mut times, [0.0, self.length])?;
        sort_floats(&mut times);
        times.dedup();
        Ok(times)
    }

    pub(crate) fn driver(&self, joint: usize, property: Property) -> Option<&Driver> {
        self.drivers_of(joint).iter().find(|driver| driver.property == property)
    }

    pub(crate) fn drivers_of(&self, joint: usize) -> &[Driver] {
        let before = |joint| self.joints.partition_point(|driver| driver.target < joint);
        &self.joints[before(joint)..before(joint + 1)]
    }
}

impl Curve {
    /// The times at which to cut the curve, so that straight pieces and steady turns between them
    /// come close to it.
    pub(crate) fn bends(&self, clip: &Curves) -> Result<Vec<f32>> {
        let mut times = memory::copied(&self.times)?;
        match self.interpolation {
            Interpolation::Nlerp => memory::extend(&mut times, clip.timetable.iter().copied())?,
            Interpolation::Cubic => {
                for span in self.times.windows(2) {
                    let time = |step| span[0] + (span[1] - span[0]) * step / CUBIC_STEPS as f32;
                    memory::extend(&mut times, (1..CUBIC_STEPS).map(|step| time(step as f32)))?;
                }
            }
            _ => {}
        }
        Ok(times)
    }

    /// About how far steady turns between its bends are from a normalised blend, in radians.
    pub(crate) fn steady_turn_error(&self, clip: &Curves) -> Result<f32> {
        if self.interpolation != Interpolation::Nlerp {
            return Ok(0.0);
        }
        let error = |span: &[f32]| {
            let ends = [Moment::At(span[0]), Moment::JustBefore(span[1])];
            let [from, to] = ends.map(|moment| self.sample(moment).normalize_or_zero());
            0.036 * from.dot(to).abs().min(1.0).acos().powi(3)
        };
        Ok(clip.span(self.bends(clip)?)?.windows(2).map(error).fold(0.0, f32::max))
    }
}
