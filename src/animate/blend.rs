//! The second stage: a weighted mean of clips.

use super::sample::{Cue, Values, check_time};
use super::{Playback, Pose};
use crate::base::error::{Error, Result};
use crate::model::{AnimationType, Trs};
use glam::{Quat, Vec3A};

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
}

impl Layer<'_> {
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
        }
    }

    fn total_after(&self, total: f32) -> f32 {
        if self.covers { 1.0 } else { total + self.weight }
    }
}

/// A sum of weighted transforms.
#[derive(Clone, Copy)]
struct Sum {
    values: Trs,
    weight: f32,
}

impl Sum {
    const ZERO: Self = Self {
        values: Trs {
            translation: Vec3A::ZERO,
            rotation: Quat::from_xyzw(0.0, 0.0, 0.0, 0.0),
            scale: Vec3A::ZERO,
        },
        weight: 0.0,
    };

    fn add(&mut self, part: &Trs, weight: f32) {
        let sum = &mut self.values;
        sum.translation += part.translation * weight;
        sum.rotation += part.rotation * weight.copysign(sum.rotation.dot(part.rotation));
        sum.scale += part.scale * weight;
        self.weight += weight;
    }

    fn add_layer(&mut self, part: &Trs, weight: f32, covers: bool, rest: &Trs) {
        if weight > 0.0 && covers {
            let below = std::mem::replace(self, Self::ZERO).mean(rest);
            self.add(&below, 1.0 - weight.min(1.0));
            self.add(part, weight.min(1.0));
        } else if weight > 0.0 {
            self.add(part, weight);
        }
    }

    fn mean(&self, rest: &Trs) -> Trs {
        let (sum, factor) = (&self.values, self.weight.recip());
        let rotation = (sum.rotation * factor).normalize();
        match rotation.is_finite() {
            true => {
                Trs { translation: sum.translation * factor, rotation, scale: sum.scale * factor }
            }
            false => *rest,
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
            joints: vec![Sum::ZERO; rest.locals.len()],
            attachments: vec![Sum::ZERO; rest.attachments.len()],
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
        for (joint, sum) in self.joints.iter_mut().enumerate() {
            let weight = layer.weight * layer.joint_weights.map_or(1.0, |factors| factors[joint]);
            sum.add_layer(&part.locals[joint], weight, layer.covers, &rest.locals[joint]);
        }
        self.skeletal_weight = layer.total_after(self.skeletal_weight);
    }

    fn add_frames(&mut self, part: &Values, layer: &Layer, rest: &Values) {
        for (at, sum) in self.attachments.iter_mut().enumerate() {
            sum.add_layer(&part.attachments[at], layer.weight, layer.covers, &rest.attachments[at]);
        }
        self.frame_weight = layer.total_after(self.frame_weight);
        let share = (layer.weight / self.frame_weight).min(1.0);
        for (mean, part) in self.weights.iter_mut().zip(&part.weights) {
            *mean = *mean * (1.0 - share) + part * share;
        }
    }

    /// The rest pose fills in for the layers that lack a half, so that it fades with the others.
    fn finish(&mut self, values: &mut Values, rest: &Values) {
        let filler = |weight: f32| {
            Some(Layer::new(None, 0.0, self.total_weight.min(1.0) - weight))
                .filter(|it| it.weight > 0.0)
        };
        let [skeletal, frame] = [self.skeletal_weight, self.frame_weight].map(filler);
        skeletal.inspect(|layer| self.add_joints(rest, layer, rest));
        frame.inspect(|layer| self.add_frames(rest, layer, rest));
        for (means, sums, rest) in [
            (&mut values.locals, &self.joints, &rest.locals),
            (&mut values.attachments, &self.attachments, &rest.attachments),
        ] {
            for ((mean, sum), rest) in means.iter_mut().zip(sums).zip(rest) {
                *mean = sum.mean(rest);
            }
        }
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
        layers: impl Iterator<Item = Result<Layer<'a>>>,
    ) -> Result<()> {
        self.sums.clear(&self.rest);
        for layer in layers {
            let layer @ Layer { animation, mask, seconds, playback, .. } = layer?;
            self.check_layer(&layer)?;
            if layer.weight == 0.0 {
                continue;
            }
            let cue = Cue { animation, mask, seconds, playback };
            let halves = self.scratch.sample(&self.animations, cue, &self.rest);
            if halves.moves_joints() {
                self.sums.add_joints(&self.scratch, &layer, &self.rest);
            }
            if halves.moves_vertices() && layer.joint_weights.is_none() {
                self.sums.add_frames(&self.scratch, &layer, &self.rest);
            }
            self.sums.total_weight = layer.total_after(self.sums.total_weight);
        }
        self.sums.finish(&mut self.values, &self.rest);
        self.compose();
        Ok(())
    }

    fn check_layer(&self, layer: &Layer) -> Result<()> {
        self.check_animation(layer.animation)?;
        check_time(layer.seconds)?;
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
