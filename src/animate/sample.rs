//! Samples all that a clip sets at one time: joints, attachments and morph weights.

use super::keys::{self, Rows};
use super::mixing;
use super::time::Playback;
use super::travel::Travel;
use crate::base::error::Result;
use crate::model::{
    Animation, AnimationType, Axis, Curves, Driver, Model, Moment, Morphs, Motion, Packed,
    Skeleton, Trs,
};
use std::sync::Arc;

/// A clip, or the rest pose, at one time.
#[derive(Clone, Copy, Default)]
pub(super) struct Playhead {
    pub(super) animation: Option<usize>,
    pub(super) mask: Option<AnimationType>,
    pub(super) seconds: f64,
    pub(super) playback: Playback,
}

/// Everything that clips set.
#[derive(Clone)]
pub(super) struct Values {
    pub(super) locals: Vec<Trs>,
    /// The transforms of the attachments, in model space and before skinning.
    pub(super) attachments: Vec<Trs>,
    pub(super) weights: Vec<f32>,
}

impl Values {
    fn at_rest(skeleton: &Skeleton, morphs: &Morphs) -> Self {
        let weights = (0..morphs.weight_count).map(|weight| morphs.rest_weight(weight)).collect();
        let attachments =
            skeleton.attachments.iter().map(|attachment| attachment.rest.into()).collect();
        Self { locals: skeleton.rest.clone(), attachments, weights }
    }

    pub(super) fn copy_from(&mut self, other: &Self) {
        self.locals.copy_from_slice(&other.locals);
        self.attachments.copy_from_slice(&other.attachments);
        self.weights.copy_from_slice(&other.weights);
    }

    /// Blends these values with `other`. `share` is what remains of these.
    pub(super) fn fade_from(&mut self, other: &Self, share: f32) {
        mixing::fade(&mut self.locals, &other.locals, share);
        mixing::fade(&mut self.attachments, &other.attachments, share);
        for (to, from) in self.weights.iter_mut().zip(&other.weights) {
            *to = from + (*to - from) * share;
        }
    }
}

/// All that is needed to sample the values at a playhead.
#[derive(Clone)]
pub(super) struct Player {
    pub(super) skeleton: Arc<Skeleton>,
    pub(super) animations: Arc<[Animation]>,
    /// The values where no clip drives them. The host can change these by moving the nodes of a
    /// kept scene.
    pub(super) rest: Values,
    has_fixed_rest: bool,
    pub(super) in_place: Option<Travel>,
    up_axis: Axis,
}

impl Player {
    pub(super) fn new(model: &Model) -> Result<Self> {
        Ok(Self {
            skeleton: model.skeleton().clone(),
            animations: model.rig.detached_animations()?,
            rest: Values::at_rest(model.skeleton(), model.morphs()),
            has_fixed_rest: !model.keeps_scene(),
            in_place: None,
            up_axis: model.up_axis(),
        })
    }

    /// Samples a clip, and returns whether its skeletal data, its frame data or both played. The
    /// rest pose has both.
    pub(super) fn sample(&self, playhead: Playhead, out: &mut Values) -> AnimationType {
        let Some(clip) = playhead.animation.map(|clip| &self.animations[clip]) else {
            out.copy_from(&self.rest);
            return playhead.mask.unwrap_or(AnimationType::Both);
        };
        let played_type = clip.kind.masked(playhead.mask);
        let time = clip.position(playhead.seconds, playhead.playback).time;
        // A whole crowd finds the skeleton's own copy in the cache.
        let rest = if self.has_fixed_rest { &self.skeleton.rest } else { &self.rest.locals };
        out.attachments.copy_from_slice(&self.rest.attachments);
        out.weights.copy_from_slice(&self.rest.weights);
        match &clip.motion {
            Motion::Rows { keys, first_frame } => {
                Rows::new(keys, *first_frame, clip.frames, time).sample(&mut out.locals);
            }
            Motion::Packed(Packed { joints, others }) => {
                out.locals.copy_from_slice(rest);
                if played_type.moves_joints() {
                    keys::sample_tables(joints, time as f32, &mut out.locals);
                }
                if played_type.moves_vertices() {
                    let moment = Moment::At(time as f32);
                    for Driver { target, property, curve } in &others.attachments {
                        property.set(&mut out.attachments[*target], curve.sample(moment));
                    }
                    others.set_weights(&mut out.weights, moment);
                }
            }
        }
        if let Some(travel) = self.in_place.filter(|_| played_type.moves_joints()) {
            travel.remove(clip, &self.skeleton, self.up_axis, rest, &mut out.locals);
        }
        played_type
    }
}

impl Curves {
    /// Applies the clip's curves and sequences to `weights`, which must be those at rest.
    fn set_weights(&self, weights: &mut [f32], moment: Moment) {
        for (target, curve) in &self.weights {
            weights[*target] = curve.sample(moment).x;
        }
        for sequence in &self.sequences {
            let (last, next, share) = moment.between(&sequence.times);
            for (key, share) in [(last, 1.0 - share), (next, share)] {
                if let Some(weight) = sequence.weights[key] {
                    weights[weight as usize] += share;
                }
            }
        }
    }
}
