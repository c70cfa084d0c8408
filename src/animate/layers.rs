//! The layers of a blend, and their running sums.

use super::Playback;
use super::mixing::{self, Sum, Weights};
use super::sample::{Playhead, Values};
use crate::model::{AnimationType, Trs};

/// What an additive layer takes as no change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AdditiveBase {
    /// Its own clip at time 0.
    Start,
    /// The rest pose.
    Rest,
}

/// One clip's part in a blend.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Layer<'a> {
    /// The clip, or `None` for the rest pose.
    pub animation: Option<usize>,
    /// Which halves of a clip with both take part; `None` means all.
    pub mask: Option<AnimationType>,
    /// Its time.
    pub seconds: f64,
    /// What time does past its ends.
    pub playback: Playback,
    /// Not negative. Each joint takes the mean of the layers by these weights.
    pub weight: f32,
    /// A factor on `weight` for each joint. A layer that has them leaves frame data alone.
    pub joint_weights: Option<&'a [f32]>,
    /// Cover the layers before, fully at weight 1, instead of averaging with them.
    pub covers: bool,
    /// Take no part in the mean, and afterwards add how the clip differs from this.
    pub adds_from: Option<AdditiveBase>,
}

impl<'a> Layer<'a> {
    /// A layer over all joints that plays as its file says.
    pub fn new(animation: Option<usize>, seconds: f64, weight: f32) -> Self {
        Self {
            animation,
            mask: None,
            seconds,
            playback: Playback::AsFile,
            weight,
            joint_weights: None,
            covers: false,
            adds_from: None,
        }
    }

    pub(super) fn playhead(&self) -> Playhead {
        let Self { animation, mask, seconds, playback, .. } = *self;
        Playhead { animation, mask, seconds, playback }
    }

    pub(super) fn weights(&self) -> Weights<'a> {
        Weights { overall: self.weight, factors: self.joint_weights }
    }

    pub(super) fn moves_vertices(&self, played_type: AnimationType) -> bool {
        played_type.moves_vertices() && self.joint_weights.is_none()
    }

    pub(super) fn total_after(&self, total: f32) -> f32 {
        if self.covers { 1.0 } else { total + self.weight }
    }

    fn join(&self, sums: &mut [Sum], parts: &[Trs], rest: &[Trs]) {
        if self.covers {
            mixing::cover(sums, parts, self.weights(), rest);
        } else {
            mixing::accumulate(sums, parts, self.weights());
        }
    }
}

/// The layers of a blend so far.
#[derive(Clone)]
pub(super) struct Sums {
    joints: Vec<Sum>,
    attachments: Vec<Sum>,
    /// The morph weights, which are kept as a running mean and not as a sum.
    weights: Vec<f32>,
    /// The total weight of the layers that move joints.
    skeletal_weight: f32,
    /// The total weight of the layers that have frame data.
    frame_weight: f32,
    /// The total weight of all layers.
    pub(super) total_weight: f32,
}

impl Sums {
    pub(super) fn new(rest: &Values) -> Self {
        Self {
            joints: Sum::list(rest.locals.len()),
            attachments: Sum::list(rest.attachments.len()),
            weights: rest.weights.clone(),
            skeletal_weight: 0.0,
            frame_weight: 0.0,
            total_weight: 0.0,
        }
    }

    pub(super) fn clear(&mut self, rest: &Values) {
        self.joints.fill(Sum::ZERO);
        self.attachments.fill(Sum::ZERO);
        self.weights.copy_from_slice(&rest.weights);
        (self.skeletal_weight, self.frame_weight, self.total_weight) = (0.0, 0.0, 0.0);
    }

    pub(super) fn add_joints(&mut self, part: &Values, layer: &Layer, rest: &Values) {
        layer.join(&mut self.joints, &part.locals, &rest.locals);
        self.skeletal_weight = layer.total_after(self.skeletal_weight);
    }

    pub(super) fn add_frames(&mut self, part: &Values, layer: &Layer, rest: &Values) {
        layer.join(&mut self.attachments, &part.attachments, &rest.attachments);
        self.frame_weight = layer.total_after(self.frame_weight);
        let share = (layer.weight / self.frame_weight).min(1.0);
        for (mean, part) in self.weights.iter_mut().zip(&part.weights) {
            *mean = *mean * (1.0 - share) + part * share;
        }
    }

    /// Writes the means. The rest pose fills in for the layers that lack skeletal or frame data, so
    /// that each kind of data fades with the other layers.
    pub(super) fn finish(&mut self, values: &mut Values, rest: &Values) {
        let whole = self.total_weight.min(1.0);
        if self.skeletal_weight < whole {
            self.add_joints(rest, &Layer::new(None, 0.0, whole - self.skeletal_weight), rest);
        }
        if self.frame_weight < whole {
            self.add_frames(rest, &Layer::new(None, 0.0, whole - self.frame_weight), rest);
        }
        mixing::take_means(&self.joints, &rest.locals, &mut values.locals);
        mixing::take_means(&self.attachments, &rest.attachments, &mut values.attachments);
        values.weights.copy_from_slice(&self.weights);
    }
}
