//! The second stage: a weighted mean of clips.

use super::sample::check_time;
use super::{Playback, Pose};
use crate::error::{Error, Result};
use crate::model::Trs;
use glam::{Quat, Vec3A};

/// One clip's part in a blend.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Layer<'a> {
    /// The clip, or `None` for the bind pose.
    pub animation: Option<usize>,
    /// Its time.
    pub seconds: f64,
    /// What time does past its ends.
    pub playback: Playback,
    /// Not negative. Each joint takes the mean of the layers by these weights.
    pub weight: f32,
    /// A factor on `weight` for each joint.
    pub joint_weights: Option<&'a [f32]>,
    /// Cover the layers before, fully at weight 1, instead of averaging with them.
    pub covers: bool,
}

impl Layer<'_> {
    /// A layer over all joints that plays as its file says.
    pub fn new(animation: Option<usize>, seconds: f64, weight: f32) -> Self {
        Self {
            animation,
            seconds,
            playback: Playback::AsFile,
            weight,
            joint_weights: None,
            covers: false,
        }
    }
}

/// A sum of weighted transforms.
#[derive(Clone, Copy)]
pub(super) struct Sum {
    values: Trs,
    weight: f32,
}

impl Sum {
    pub(super) const ZERO: Self = Self {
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

impl Pose {
    /// Poses the joints by a blend of layers. A joint that no layer has weight on is at rest. The
    /// current clip and its time are kept, and take over again when the time is next set.
    pub fn blend(&mut self, layers: &[Layer]) -> Result<()> {
        self.blend_each(layers.iter().copied().map(Ok))
    }

    /// The pose is unchanged if any layer is refused.
    pub(crate) fn blend_each<'a>(
        &mut self,
        layers: impl Iterator<Item = Result<Layer<'a>>>,
    ) -> Result<()> {
        self.sums.fill(Sum::ZERO);
        for layer in layers {
            let layer = layer?;
            self.check_layer(&layer)?;
            let sample = layer
                .animation
                .map(|clip| self.animations[clip].at_time(layer.seconds, layer.playback));
            for (joint, (sum, rest)) in self.sums.iter_mut().zip(&self.skeleton.rest).enumerate() {
                let mut weight =
                    layer.weight * layer.joint_weights.map_or(1.0, |factors| factors[joint]);
                if weight > 0.0 {
                    if layer.covers {
                        weight = weight.min(1.0);
                        let below = std::mem::replace(sum, Sum::ZERO).mean(rest);
                        sum.add(&below, 1.0 - weight);
                    }
                    sum.add(&sample.map_or(*rest, |sample| sample.joint(joint)), weight);
                }
            }
        }
        for ((local, sum), rest) in self.locals.iter_mut().zip(&self.sums).zip(&self.skeleton.rest)
        {
            *local = sum.mean(rest);
        }
        self.compose();
        Ok(())
    }

    fn check_layer(&self, layer: &Layer) -> Result<()> {
        self.check_animation(layer.animation)?;
        check_time(layer.seconds)?;
        let (factors, joints) = (layer.joint_weights, self.locals.len());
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
