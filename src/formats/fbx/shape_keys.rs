//! Turns the percentage of a blend channel into the weights of its shapes.

use crate::base::order::sort_floats;
use crate::model::{Curve, Interpolation, Moment};
use glam::Vec4;

pub(super) const PERCENT: &str = "DeformPercent";

/// A blend channel, whose shapes are morph targets from `first_target` on.
pub(super) struct Blend<'a> {
    pub(super) channel: &'a ufbx::BlendChannel,
    pub(super) first_target: usize,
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

    /// A channel goes through its shapes in turn, each of which is whole at its own percentage.
    pub(super) fn weights(&self, percent: &Curve) -> impl Iterator<Item = (usize, Curve)> {
        let mut stops: Vec<_> = self
            .channel
            .keyframes
            .iter()
            .map(|it| 100.0 * it.target_weight as f32)
            .zip((0..).map(Some))
            .collect();
        stops.insert(stops.partition_point(|stop| stop.0 < 0.0), (0.0, None));
        let mut times = percent.times.to_vec();
        for (span, ends) in percent.times.windows(2).zip(percent.values.windows(2)) {
            let shares = stops[1..stops.len() - 1]
                .iter()
                .map(|stop| (stop.0 - ends[0].x) / (ends[1].x - ends[0].x));
            times.extend(
                shares
                    .filter(|it| *it > 0.0 && *it < 1.0)
                    .map(|it| span[0] + (span[1] - span[0]) * it),
            );
        }
        sort_floats(&mut times);
        let weight = move |shape, value: f32| {
            let upper = stops.partition_point(|stop| stop.0 < value).clamp(1, stops.len() - 1);
            let (from, to) = (stops[upper - 1], stops[upper]);
            let share =
                Some((value - from.0) / (to.0 - from.0)).filter(|it| it.is_finite()).unwrap_or(1.0);
            [(from.1, 1.0 - share), (to.1, share)]
                .into_iter()
                .find(|it| it.0 == Some(shape))
                .map_or(0.0, |it| it.1)
        };
        let curves = (0..self.channel.keyframes.len()).map(move |shape| {
            let values = times
                .iter()
                .map(|&time| Vec4::X * weight(shape, percent.sample(Moment::At(time)).x))
                .collect();
            Curve { interpolation: Interpolation::Linear, times: times[..].into(), values }
        });
        (self.first_target..).zip(curves)
    }
}
