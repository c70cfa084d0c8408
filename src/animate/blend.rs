//! Layers, and how a pose blends them.

use super::mixing::{self, Sum, Weights};
use super::sample::{Cue, Values, check_time};
use super::{Playback, Pose};
use crate::base::error::{Error, Result};
use crate::model::{AnimationType, Trs};

/// What an additive layer takes as no change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reference {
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
    pub adds_from: Option<Reference>,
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

    fn cue(&self) -> Cue {
        let Self { animation, mask, seconds, playback, .. } = *self;
        Cue { animation, mask, seconds, playback }
    }

    fn weights(&self) -> Weights<'a> {
        Weights { overall: self.weight, factors: self.joint_weights }
    }

    fn moves_vertices(&self, halves: AnimationType) -> bool {
        halves.moves_vertices() && self.joint_weights.is_none()
    }

    fn total_after(&self, total: f32) -> f32 {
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
    /// Already a mean.
    weights: Vec<f32>,
    /// Of the layers that have each half, and of all.
    skeletal_weight: f32,
    frame_weight: f32,
    total_weight: f32,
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

    fn clear(&mut self, rest: &Values) {
        self.joints.fill(Sum::ZERO);
        self.attachments.fill(Sum::ZERO);
        self.weights.copy_from_slice(&rest.weights);
        (self.skeletal_weight, self.frame_weight, self.total_weight) = (0.0, 0.0, 0.0);
    }

    fn add_joints(&mut self, part: &Values, layer: &Layer, rest: &Values) {
        layer.join(&mut self.joints, &part.locals, &rest.locals);
        self.skeletal_weight = layer.total_after(self.skeletal_weight);
    }

    fn add_frames(&mut self, part: &Values, layer: &Layer, rest: &Values) {
        layer.join(&mut self.attachments, &part.attachments, &rest.attachments);
        self.frame_weight = layer.total_after(self.frame_weight);
        let share = (layer.weight / self.frame_weight).min(1.0);
        for (mean, part) in self.weights.iter_mut().zip(&part.weights) {
            *mean = *mean * (1.0 - share) + part * share;
        }
    }

    /// The rest pose fills in for the layers that lack a half, so that it fades with the others.
    fn finish(&mut self, values: &mut Values, rest: &Values) {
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

impl Pose {
    /// Poses the model by a blend of layers. Each takes part in the halves that it plays, and what
    /// none has weight on is at rest. The current clip takes over again when the time is next set.
    pub fn blend(&mut self, layers: &[Layer]) -> Result<()> {
        self.blend_each(layers.iter().copied().map(Ok))
    }

    /// The pose is unchanged if any layer is refused.
    pub(crate) fn blend_each<'a>(
        &mut self,
        layers: impl Iterator<Item = Result<Layer<'a>>> + Clone,
    ) -> Result<()> {
        self.sums.clear(&self.player.rest);
        let mut has_additive_layers = false;
        for layer in layers.clone() {
            let layer = layer?;
            self.check_layer(&layer)?;
            has_additive_layers |= layer.adds_from.is_some();
            if layer.weight > 0.0 && layer.adds_from.is_none() {
                self.add_to_mean(&layer);
            }
        }
        self.sums.finish(&mut self.values, &self.player.rest);
        if has_additive_layers {
            layers.flatten().for_each(|layer| self.add_difference(&layer));
        }
        self.compose();
        Ok(())
    }

    fn add_to_mean(&mut self, layer: &Layer) {
        let (part, rest) = (&mut self.scratch, &self.player.rest);
        let halves = self.player.sample(layer.cue(), part);
        if halves.moves_joints() {
            self.sums.add_joints(part, layer, rest);
        }
        if layer.moves_vertices(halves) {
            self.sums.add_frames(part, layer, rest);
        }
        self.sums.total_weight = layer.total_after(self.sums.total_weight);
    }

    fn add_difference(&mut self, layer: &Layer) {
        let reference = match layer.adds_from.filter(|_| layer.weight > 0.0) {
            None => return,
            Some(Reference::Rest) => &self.player.rest,
            Some(Reference::Start) => {
                self.player.sample(Cue { seconds: 0.0, ..layer.cue() }, &mut self.reference);
                &self.reference
            }
        };
        let (values, part, weights) = (&mut self.values, &mut self.scratch, layer.weights());
        let halves = self.player.sample(layer.cue(), part);
        if halves.moves_joints() {
            mixing::add_differences(&mut values.locals, &part.locals, &reference.locals, weights);
        }
        if layer.moves_vertices(halves) {
            mixing::add_differences(
                &mut values.attachments,
                &part.attachments,
                &reference.attachments,
                weights,
            );
            for (at, weight) in values.weights.iter_mut().enumerate() {
                *weight += (part.weights[at] - reference.weights[at]) * layer.weight;
            }
        }
    }

    fn check_layer(&self, layer: &Layer) -> Result<()> {
        self.check_animation(layer.animation)?;
        check_time(layer.seconds)?;
        if layer.covers && layer.adds_from.is_some() {
            return Err(Error::argument("a layer cannot both cover and add"));
        }
        let (factors, joints) = (layer.joint_weights, self.values.locals.len());
        if let Some(count) = factors.map(<[_]>::len).filter(|&count| count != joints) {
            return Err(Error::argument(format!(
                "a layer has {count} joint weights for {joints} joints"
            )));
        }
        let mut weights = factors.unwrap_or_default().iter().chain([&layer.weight]);
        match weights.find(|weight| !(0.0..=f32::MAX).contains(*weight)) {
            Some(weight) => Err(Error::argument(format!(
                "a layer has the weight {weight}; it must be 0 or more"
            ))),
            None => Ok(()),
        }
    }
}
