//! Curves that cycle, mirror or slope beyond their keys. ufbx evaluates that, but does not bake it.

use crate::base::error::Result;
use crate::base::memory::{Gather, Temporary};
use crate::base::order::Order;
use std::collections::HashSet;

/// The most steps in the grid over one take. A take that would need more is sampled less often.
const MOST_SAMPLES: f64 = 65_536.0;

/// The elements whose animation goes on beyond their keys, within one take.
pub(super) struct Extrapolated<'a> {
    anim: &'a ufbx::Anim,
    elements: HashSet<u32>,
    rate: f64,
}

fn is_extrapolated(curve: &ufbx::AnimCurve, anim: &ufbx::Anim) -> bool {
    let moves = |own: &ufbx::Extrapolation| own.mode != ufbx::ExtrapolationMode::Constant;
    curve.keyframes.len() > 1
        && (moves(&curve.pre_extrapolation) && anim.time_begin < curve.min_time
            || moves(&curve.post_extrapolation) && anim.time_end > curve.max_time)
}

impl<'a> Extrapolated<'a> {
    /// `rate` is the number of samples in a second.
    pub(super) fn new(file: &ufbx::Scene, anim: &'a ufbx::Anim, rate: f64) -> Self {
        let mut elements = HashSet::new();
        for property in anim.layers.iter().flat_map(|layer| &layer.anim_props) {
            if property.anim_value.curves.iter().flatten().any(|curve| is_extrapolated(curve, anim))
            {
                elements.insert(property.element.element_id);
            }
        }
        if !elements.is_empty() {
            // Where scale is not inherited, a node's scale goes into the transforms of those below it.
            for node in &file.nodes {
                let parent = node.parent.as_ref().filter(|parent| parent.scale_helper.is_some());
                if parent.is_some_and(|parent| elements.contains(&parent.element.element_id)) {
                    elements.insert(node.element.element_id);
                }
            }
        }
        Self { anim, elements, rate }
    }

    /// The times at which to evaluate an element: those of its baked keys, and a grid over the whole
    /// take. `None` if the baked keys are all that it needs.
    pub(super) fn times(
        &self,
        element: u32,
        baked: impl Iterator<Item = f64>,
    ) -> Result<Option<Temporary<f64>>> {
        if !self.elements.contains(&element) {
            return Ok(None);
        }
        let (start, length) = (self.anim.time_begin, self.anim.time_end - self.anim.time_begin);
        let steps = (length * self.rate).round().clamp(1.0, MOST_SAMPLES);
        let grid = (0..=steps as usize).map(|step| start + length * step as f64 / steps);
        let mut times = grid.chain(baked).gather_temporary()?;
        times.order_by(f64::total_cmp);
        times.dedup_by(|later, earlier| *later - *earlier < 1e-6);
        Ok(Some(times))
    }
}
