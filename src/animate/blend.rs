//! How a pose blends layers: it takes their mean, and then adds the additive ones.

use super::Pose;
use super::layers::{AdditiveBase, Layer};
use super::mixing;
use super::sample::Playhead;
use super::time::check_time;
use crate::base::error::{Error, Result};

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
            for layer in layers.flatten() {
                self.add_difference(&layer);
            }
        }
        self.compose();
        Ok(())
    }

    fn add_to_mean(&mut self, layer: &Layer) {
        let (part, rest) = (&mut self.scratch, &self.player.rest);
        let played_type = self.player.sample(layer.playhead(), part);
        if played_type.moves_joints() {
            self.sums.add_joints(part, layer, rest);
        }
        if layer.moves_vertices(played_type) {
            self.sums.add_frames(part, layer, rest);
        }
        self.sums.total_weight = layer.total_after(self.sums.total_weight);
    }

    fn add_difference(&mut self, layer: &Layer) {
        let reference = match layer.adds_from.filter(|_| layer.weight > 0.0) {
            None => return,
            Some(AdditiveBase::Rest) => &self.player.rest,
            Some(AdditiveBase::Start) => {
                self.player
                    .sample(Playhead { seconds: 0.0, ..layer.playhead() }, &mut self.reference);
                &self.reference
            }
        };
        let (values, part, weights) = (&mut self.values, &mut self.scratch, layer.weights());
        let played_type = self.player.sample(layer.playhead(), part);
        if played_type.moves_joints() {
            mixing::add_differences(&mut values.locals, &part.locals, &reference.locals, weights);
        }
        if layer.moves_vertices(played_type) {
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
