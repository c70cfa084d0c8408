//! The first stage: a clip's local transforms at a time.

use crate::error::{Error, Result};
use crate::model::{Animation, Track, Trs};

/// What time does past the ends of a clip.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Playback {
    /// Loop or clamp, as the file says.
    #[default]
    AsFile,
    /// Start again, blending the last frame into the first.
    Loop,
    /// Hold the first or last frame.
    Clamp,
}

pub(super) fn check_time(seconds: f64) -> Result<()> {
    match seconds.is_finite() {
        true => Ok(()),
        false => Err(Error::argument(format!("the time is {seconds}; it must be finite"))),
    }
}

/// A clip at one time.
#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    tracks: &'a [Track],
    before: &'a [Trs],
    after: &'a [Trs],
    share: f32,
}

impl Animation {
    /// How many times the clip has played through at a time, and the frame that it is then at.
    pub(super) fn position(&self, seconds: f64, playback: Playback) -> (f64, f64) {
        let (frame, frames) =
            ((seconds * f64::from(self.fps)).clamp(-1e18, 1e18), self.frames as f64);
        match (playback, self.loops) {
            (Playback::Loop, _) | (Playback::AsFile, true) => {
                let cycles = (frame / frames).floor();
                (cycles, (frame - cycles * frames).clamp(0.0, frames))
            }
            _ => (0.0, frame.clamp(0.0, frames - 1.0)),
        }
    }

    pub(super) fn at_frame(&self, frame: f64) -> Sample<'_> {
        let before = (frame as usize).min(self.frames - 1);
        let after = if before + 1 < self.frames { before + 1 } else { 0 };
        Sample {
            tracks: &self.keys.tracks,
            before: self.keys.row(self.first_frame + before),
            after: self.keys.row(self.first_frame + after),
            share: (frame - before as f64) as f32,
        }
    }

    pub(super) fn at_time(&self, seconds: f64, playback: Playback) -> Sample<'_> {
        self.at_frame(self.position(seconds, playback).1)
    }
}

impl Sample<'_> {
    #[inline(always)]
    pub(super) fn joint(&self, joint: usize) -> Trs {
        match self.tracks[joint] {
            Track::Still(still) => still,
            Track::Moving(column) => self.before[column].lerp(&self.after[column], self.share),
        }
    }
}
