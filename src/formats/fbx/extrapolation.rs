//! Curves that cycle, mirror or slope beyond their keys. ufbx evaluates that, but does not bake it.

use crate::base::error::Result;
use crate::base::memory::{Gather, Temporary};
use crate::base::order::Order;
use std::collections::HashSet;

/// The most steps in the grid over one take. A take that would need more is sampled less often.
const MOST_SAMPLES: f64 = 65_536.0;

/// ufbx's `IGNORE_SCALE_HELPER` and `IGNORE_COMPONENTWISE_SCALE`, whose Rust type hides their bits.
const WITHOUT_HELPERS: u32 = 0x1 | 0x2;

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
            // Where scale is not inherited, ufbx moves a node's scale to a helper node. From there it
            // goes into the transforms of the node's children, and into the helpers further down.
            // Parents come before their children.
            for node in &file.nodes {
                let Some(parent) = node.parent.as_deref() else { continue };
                let scaler = if node.is_scale_helper {
                    parent.inherit_scale_node.as_deref()
                } else {
                    Some(parent)
                };
                let helper = scaler.and_then(|scaler| scaler.scale_helper.as_deref());
                if helper.is_some_and(|helper| elements.contains(&helper.element.element_id)) {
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

    /// A node's transform at a time, with the scale that helper nodes pass on to it. ufbx can apply
    /// that scale itself, but then takes 0 for a node whose file states none.
    pub(super) fn transform(&self, node: &ufbx::Node, time: f64) -> ufbx::Transform {
        let mut transform = self.own_transform(node, time);
        let parent = node.parent.as_deref();
        if node.is_scale_helper {
            let above = parent.and_then(|parent| parent.inherit_scale_node.as_deref());
            self.apply_helpers(above, time, &mut transform.scale);
        } else {
            self.apply_helpers(parent, time, &mut transform.translation);
        }
        transform
    }

    fn own_transform(&self, node: &ufbx::Node, time: f64) -> ufbx::Transform {
        ufbx::evaluate_transform_flags(self.anim, node, time, WITHOUT_HELPERS)
    }

    /// Multiplies a vector by the scale in a node's helper, and by the scales that this inherits.
    fn apply_helpers(&self, mut node: Option<&ufbx::Node>, time: f64, vector: &mut ufbx::Vec3) {
        while let Some(owner) = node
            && let Some(helper) = &owner.scale_helper
        {
            let scale = self.own_transform(helper, time).scale;
            *vector =
                ufbx::Vec3 { x: vector.x * scale.x, y: vector.y * scale.y, z: vector.z * scale.z };
            node = owner.inherit_scale_node.as_deref();
        }
    }
}
