//! Animation clips.

use super::Trs;
use std::fmt;
use std::sync::Arc;

/// What a clip moves. A model keeps its clips in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AnimationType {
    /// Joints.
    Skeletal = 1,
    /// Vertices.
    Frame = 2,
    /// Vertices, which the joints then skin.
    Both = 3,
}

/// One clip.
#[derive(Clone)]
#[non_exhaustive]
pub struct Animation {
    /// Its name, which may be empty or repeat.
    pub name: String,
    /// What it moves.
    pub kind: AnimationType,
    /// The number of its frames.
    pub frames: usize,
    /// Frames a second; 24 if the file gives no rate.
    pub fps: f32,
    /// Whether the file says that it repeats.
    pub loops: bool,
    /// Shared by the clips of one file, whose frames may overlap.
    pub(crate) keys: Arc<Keys>,
    pub(crate) first_frame: usize,
}

impl Animation {
    pub(crate) const DEFAULT_FPS: f32 = 24.0;

    /// Its length as the file plays it. A loop takes one frame longer, to return to its start.
    pub fn seconds(&self) -> f64 {
        (self.frames - usize::from(!self.loops)) as f64 / f64::from(self.fps)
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
pub(crate) enum Track {
    Still(Trs),
    /// Its place in each row.
    Moving(usize),
}

/// Evenly spaced keys. A row holds one frame of the joints that move, so a sample at any time
/// reads two runs of memory and searches nothing.
pub(crate) struct Keys {
    /// By joint.
    pub(crate) tracks: Vec<Track>,
    pub(crate) rows: Vec<Trs>,
    pub(crate) row_length: usize,
}

impl Keys {
    pub(crate) fn row(&self, frame: usize) -> &[Trs] {
        &self.rows[frame * self.row_length..][..self.row_length]
    }
}
