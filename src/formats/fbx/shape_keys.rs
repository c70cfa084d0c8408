//! Turns the percentage of a blend channel into the weights of its shapes.

use crate::base::order::sort_floats;
use crate::model::{Curve, Interpolation, Moment};
use glam::Vec4;

pub(super) const PERCENT: &str = "DeformPercent";

/// A blend channel with at least one shape. Its shapes are morph targets from `first_target` on.
pub(super) struct Blend<'a> {
    pub(super) channel: &'a ufbx::BlendChannel,
    pub(super) first_target: usize,
}

/// A percentage of a channel at which one of its shapes has weight 1.
#[derive(Clone, Copy)]
struct Stop {
    percent: f32,
    /// `None` for the mesh without any shape, which is at 0 percent.
    shape: Option<usize>,
}

/// The weight of a shape while its channel is at `percent`. The outermost pairs of stops also
/// serve the percentages beyond them.
fn weight_at(stops: &[Stop], shape: usize, percent: f32) -> f32 {
    let upper = stops.partition_point(|stop| stop.percent < percent).clamp(1, stops.len() - 1);
    let (from, to) = (stops[upper - 1], stops[upper]);
    let share = (percent - from.percent) / (to.percent - from.percent);
    if !share.is_finite() {
        // Between two stops at one percentage, ufbx gives no weight to either, also at rest.
        0.0
    } else if from.shape == Some(shape) {
        1.0 - share
    } else if to.shape == Some(shape) {
        share
    } else {
        0.0
    }
}

impl Blend<'_> {
    /// The element and the property whose animation gives the channel's percentage. Up to version
    /// 7100 that is a property of the mesh, under the shape's name.
    pub(super) fn driver(&self) -> (&ufbx::Element, &str) {
        let own = &self.channel.element;
        let is_driver =
            |link: &&ufbx::Connection| link.dst_prop == PERCENT && !link.src_prop.is_empty();
        match own.connections_dst.iter().find(is_driver) {
            Some(link) => (&link.src, &link.src_prop),
            None => (own, PERCENT),
        }
    }

    /// Returns each of the channel's morph targets with the curve of its weight. A channel goes
    /// through its shapes in turn, each of which has weight 1 at its own percentage.
    pub(super) fn weights(&self, percent: &Curve) -> impl Iterator<Item = (usize, Curve)> {
        let stops = self.stops();
        // The weights bend wherever the percentage passes a stop, so they need a key there too.
        let mut times = percent.times.to_vec();
        for (span, ends) in percent.times.windows(2).zip(percent.values.windows(2)) {
            for stop in &stops[1..stops.len() - 1] {
                let share = (stop.percent - ends[0].x) / (ends[1].x - ends[0].x);
                if share > 0.0 && share < 1.0 {
                    times.push(span[0] + (span[1] - span[0]) * share);
                }
            }
        }
        sort_floats(&mut times);
        let curves = (0..self.channel.keyframes.len()).map(move |shape| {
            let weight = |time| weight_at(&stops, shape, percent.sample(Moment::At(time)).x);
            let values = times.iter().map(|&time| Vec4::X * weight(time)).collect();
            Curve { interpolation: Interpolation::Linear, times: times[..].into(), values }
        });
        (self.first_target..).zip(curves)
    }

    /// A stop for each of the channel's shapes, and one at 0 percent.
    fn stops(&self) -> Vec<Stop> {
        let mut stops = Vec::new();
        for (shape, key) in self.channel.keyframes.iter().enumerate() {
            stops.push(Stop { percent: 100.0 * key.target_weight as f32, shape: Some(shape) });
        }
        let negative_count = stops.partition_point(|stop| stop.percent < 0.0);
        stops.insert(negative_count, Stop { percent: 0.0, shape: None });
        stops
    }
}
