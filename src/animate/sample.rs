//! The first stage: what a clip sets at a time.

use crate::base::error::{Error, Result};
use crate::model::{
    Animation, AnimationType, Curves, Driver, JointKeys, Keys, Moment, Morphs, Motion, Skeleton,
    Trs,
};

/// What time does past the ends of a clip.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Playback {
    /// Loop or clamp, as the file says.
    #[default]
    AsFile,
    /// Start again.
    Loop,
    /// Hold the start or the end.
    Clamp,
}

pub(super) fn check_time(seconds: f64) -> Result<()> {
    match seconds.is_finite() {
        true => Ok(()),
        false => Err(Error::argument(format!("the time is {seconds}; it must be finite"))),
    }
}

/// A clip, or the rest pose, at one time.
#[derive(Clone, Copy, Default)]
pub(super) struct Cue {
    pub(super) animation: Option<usize>,
    pub(super) mask: Option<AnimationType>,
    pub(super) seconds: f64,
    pub(super) playback: Playback,
}

/// Everything that clips set.
#[derive(Clone)]
pub(super) struct Values {
    pub(super) locals: Vec<Trs>,
    /// In model space, before skinning.
    pub(super) attachments: Vec<Trs>,
    pub(super) weights: Vec<f32>,
}

impl Values {
    pub(super) fn at_rest(skeleton: &Skeleton, morphs: &Morphs) -> Self {
        let weights = (0..morphs.weight_count).map(|it| morphs.rest_weight(it)).collect();
        let attachments = skeleton.attachments.iter().map(|it| it.rest.into()).collect();
        Self { locals: skeleton.rest.clone(), attachments, weights }
    }

    pub(super) fn copy_from(&mut self, other: &Self) {
        self.locals.copy_from_slice(&other.locals);
        self.attachments.copy_from_slice(&other.attachments);
        self.weights.copy_from_slice(&other.weights);
    }

    /// Returns the halves that the cue plays. The rest pose has both.
    #[inline(always)]
    pub(super) fn sample(&mut self, clips: &[Animation], cue: Cue, rest: &Self) -> AnimationType {
        let Some(clip) = cue.animation.map(|clip| &clips[clip]) else {
            self.copy_from(rest);
            return cue.mask.unwrap_or(AnimationType::Both);
        };
        let (halves, time) =
            (clip.kind.masked(cue.mask), clip.position(cue.seconds, cue.playback).1);
        match &clip.motion {
            Motion::Rows { keys, first_frame } => {
                let rows = Rows::new(keys, *first_frame, clip.frames, time);
                for (joint, local) in self.locals.iter_mut().enumerate() {
                    *local = rows.joint(joint);
                }
                self.attachments.copy_from_slice(&rest.attachments);
                self.weights.copy_from_slice(&rest.weights);
            }
            Motion::Curves(curves) => {
                self.copy_from(rest);
                let moment = Moment::At(time as f32);
                if halves.moves_joints() {
                    drive(&mut self.locals, &curves.joints, moment);
                }
                if halves.moves_vertices() {
                    drive(&mut self.attachments, &curves.attachments, moment);
                    curves.set_weights(&mut self.weights, moment);
                }
            }
        }
        halves
    }

    /// `share` is what remains of these values; `other` gets the rest.
    #[inline(always)]
    pub(super) fn fade_from(&mut self, other: &Self, share: f32) {
        for (ours, theirs) in
            [(&mut self.locals, &other.locals), (&mut self.attachments, &other.attachments)]
        {
            ours.iter_mut().zip(theirs).for_each(|(to, from)| *to = from.lerp(to, share));
        }
        for (to, from) in self.weights.iter_mut().zip(&other.weights) {
            *to = from + (*to - from) * share;
        }
    }
}

fn drive(transforms: &mut [Trs], drivers: &[Driver], moment: Moment) {
    for Driver { target, property, curve } in drivers {
        property.set(&mut transforms[*target], curve.sample(moment));
    }
}

impl Curves {
    /// `weights` are those at rest.
    fn set_weights(&self, weights: &mut [f32], moment: Moment) {
        for (target, curve) in &self.weights {
            weights[*target] = curve.sample(moment).x;
        }
        for sequence in &self.sequences {
            let (last, next, share) = moment.between(&sequence.times);
            for (key, share) in [(last, 1.0 - share), (next, share)] {
                sequence.weights[key].inspect(|&weight| weights[weight as usize] += share);
            }
        }
    }
}

/// The two rows around one time.
struct Rows<'a> {
    tracks: &'a [JointKeys],
    before: &'a [Trs],
    after: &'a [Trs],
    share: f32,
}

impl<'a> Rows<'a> {
    #[inline(always)]
    fn new(keys: &'a Keys, first_frame: usize, frames: usize, frame: f64) -> Self {
        let before = (frame as usize).min(frames - 1);
        let after = if before + 1 < frames { before + 1 } else { 0 };
        Self {
            tracks: &keys.tracks,
            before: keys.row(first_frame + before),
            after: keys.row(first_frame + after),
            share: (frame - before as f64) as f32,
        }
    }

    #[inline(always)]
    fn joint(&self, joint: usize) -> Trs {
        match self.tracks[joint] {
            JointKeys::Still(still) => still,
            JointKeys::Moving(column) => self.before[column].lerp(&self.after[column], self.share),
        }
    }
}

impl Animation {
    /// How many times the clip has played through, and where it then is, in its own units.
    pub(super) fn position(&self, seconds: f64, playback: Playback) -> (f64, f64) {
        let repeats = playback == Playback::Loop || playback == Playback::AsFile && self.loops;
        let (rate, length) = match &self.motion {
            Motion::Rows { .. } => (self.fps, (self.frames - usize::from(!repeats)) as f64),
            Motion::Curves(curves) => (curves.rate, curves.length.into()),
        };
        let time = (seconds * f64::from(rate)).clamp(-1e18, 1e18);
        let cycles = if repeats && length > 0.0 { (time / length).floor() } else { 0.0 };
        (cycles, (time - cycles * length).clamp(0.0, length))
    }

    /// One joint alone, at a time in the clip's own units.
    pub(super) fn local_transform(&self, joint: usize, time: f64, mut rest: Trs) -> Trs {
        match &self.motion {
            Motion::Rows { keys, first_frame } => {
                Rows::new(keys, *first_frame, self.frames, time).joint(joint)
            }
            Motion::Curves(curves) => {
                for Driver { property, curve, .. } in curves.drivers_of(joint) {
                    property.set(&mut rest, curve.sample(Moment::At(time as f32)));
                }
                rest
            }
        }
    }
}
