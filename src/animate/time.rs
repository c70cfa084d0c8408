//! Where a time in seconds falls in a clip that loops or holds its ends.

use crate::base::error::{Error, Result};
use crate::model::Animation;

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
    if !seconds.is_finite() {
        return Err(Error::argument(format!("the time is {seconds}; it must be finite")));
    }
    Ok(())
}

/// Where a time falls in a clip.
pub(super) struct Position {
    /// How often the clip has played through.
    pub(super) loops: f64,
    /// The time and the length are in the clip's own units.
    pub(super) time: f64,
    pub(super) length: f64,
}

impl Animation {
    pub(super) fn repeats(&self, playback: Playback) -> bool {
        playback == Playback::Loop || playback == Playback::AsFile && self.loops
    }

    pub(super) fn position(&self, seconds: f64, playback: Playback) -> Position {
        let repeats = self.repeats(playback);
        let (rate, length) = self.rate_and_length(repeats);
        let time = (seconds * f64::from(rate)).clamp(-1e18, 1e18);
        let loops = if repeats && length > 0.0 { (time / length).floor() } else { 0.0 };
        Position { loops, time: (time - loops * length).clamp(0.0, length), length }
    }
}
