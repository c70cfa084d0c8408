//! One instance's animation state, which owns the slices that the stages work on.

use super::compose::{compose, times};
use super::layers::Sums;
use super::morphing::ActiveShapes;
use super::node_state::Nodes;
use super::sample::{Player, Playhead, Values};
use super::time::{Playback, check_time};
use super::travel::Travel;
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::model::{AnimationType, Body, Identity, Model, Morphs, Transform};
use glam::Mat4;
use std::ops::Range;
use std::sync::Arc;

/// A cross-fade, and what it leaves behind.
#[derive(Clone, Copy)]
pub(super) struct Fade {
    /// The clip that plays on, at its time when the fade began. Without one, the pose as it stood.
    pub(super) outgoing: Option<Playhead>,
    /// The time of the new clip when the fade began.
    pub(super) start: f64,
    pub(super) seconds: f64,
}

/// One instance of a model in motion. It shares the model's data and starts in the rest pose.
///
/// Each setter brings all later stages up to date, so reading never computes.
#[derive(Clone)]
pub struct Pose {
    owner: Identity,
    pub(super) player: Player,
    pub(super) body: Arc<Body>,
    pub(super) morphs: Arc<Morphs>,
    pub(super) playhead: Playhead,
    /// The clip and time that were last sampled, unless a blend, a fade or an edit has changed the
    /// values since.
    pub(super) sampled: Option<Playhead>,
    pub(super) fade: Option<Fade>,
    pub(super) values: Values,
    /// The values as they stood when the fade began.
    pub(super) frozen: Values,
    /// Room for a sample of another clip, and for the reference of an additive one.
    pub(super) scratch: Values,
    pub(super) reference: Values,
    pub(super) sums: Sums,
    pub(super) nodes: Nodes,
    pub(super) matrices: Vec<Mat4>,
    /// The skinning matrix of each joint, and then the identity, for vertices without weights.
    pub(super) palette: Vec<Mat4>,
    /// Whether the host has set matrices or the palette, which then do not follow from `values`.
    pub(super) has_overrides: bool,
    pub(super) attachments: Vec<Mat4>,
    pub(crate) shapes: ActiveShapes,
}

impl Pose {
    /// A pose at rest. The first of a model also measures its vertices, for all poses to share.
    pub fn new(model: &Model) -> Result<Self> {
        let (body, joints) = (model.body()?.clone(), model.joints().len());
        let places = joints + model.attachments().len();
        memory::require_room(
            512 * places + 32 * (model.morphs().weight_count + model.morphs().shapes.len()),
        )?;
        let player = Player::new(model)?;
        let rest = &player.rest;
        let mut pose = Self {
            owner: model.geometry.identity().clone(),
            body,
            morphs: model.morphs().clone(),
            playhead: Playhead::default(),
            sampled: None,
            fade: None,
            values: rest.clone(),
            frozen: rest.clone(),
            scratch: rest.clone(),
            reference: rest.clone(),
            sums: Sums::new(rest),
            player,
            nodes: Nodes::new(model)?,
            matrices: vec![Mat4::IDENTITY; joints],
            palette: vec![Mat4::IDENTITY; joints + 1],
            has_overrides: false,
            attachments: vec![Mat4::IDENTITY; model.attachments().len()],
            shapes: ActiveShapes::new(model.morphs()),
        };
        pose.sample();
        Ok(pose)
    }

    /// Starts a clip, or with `None` the rest pose, at time 0.
    ///
    /// `mask` chooses which halves of a clip of type [`AnimationType::Both`] apply, and `None`
    /// means all. Any other clip plays as what it is.
    pub fn set_animation(
        &mut self,
        animation: Option<usize>,
        mask: Option<AnimationType>,
    ) -> Result<()> {
        self.cross_fade(animation, mask, 0.0)
    }

    /// Starts a clip at time 0, and fades to it as its time goes to `seconds`. The old clip plays
    /// on meanwhile; a blend, an edited transform or an unfinished fade is held as it stands.
    pub fn cross_fade(
        &mut self,
        animation: Option<usize>,
        mask: Option<AnimationType>,
        seconds: f64,
    ) -> Result<()> {
        self.cross_fade_at(animation, mask, seconds, 0.0)
    }

    /// The same, but the clip starts at the time `start`, and the fade ends `seconds` after that.
    pub fn cross_fade_at(
        &mut self,
        animation: Option<usize>,
        mask: Option<AnimationType>,
        seconds: f64,
        start: f64,
    ) -> Result<()> {
        self.check_animation(animation)?;
        check_time(start)?;
        if !(0.0..=f64::MAX).contains(&seconds) {
            return Err(Error::argument(format!(
                "the fade lasts {seconds} seconds; it must be 0 or more"
            )));
        }
        self.frozen.copy_from(&self.values);
        self.fade = (seconds > 0.0).then_some(Fade { outgoing: self.sampled, start, seconds });
        (self.playhead.animation, self.playhead.mask) = (animation, mask);
        self.set_time(start)
    }

    /// The time at which a clip is as far through as the current one is. A fade that starts there
    /// keeps the feet of two gaits in step.
    pub fn matching_time(&self, animation: usize) -> Result<f64> {
        self.check_animation(Some(animation))?;
        let (clips, Playhead { seconds, playback, .. }) = (&self.player.animations, self.playhead);
        let now = self.playhead.animation.map(|current| clips[current].position(seconds, playback));
        let phase = now.filter(|now| now.length > 0.0).map_or(0.0, |now| now.time / now.length);
        let (rate, length) = clips[animation].rate_and_length(clips[animation].repeats(playback));
        Ok(phase * length / f64::from(rate))
    }

    /// Chooses what time does past the ends of a clip, from the next time that is set.
    pub fn set_playback(&mut self, playback: Playback) {
        self.playhead.playback = playback;
    }

    /// Makes clips and layers play without some travel, from the next time or blend that is set. The
    /// joint then stays where each clip starts it, in those respects. `None` ends that.
    pub fn set_in_place(&mut self, travel: Option<Travel>) -> Result<()> {
        if let Some(travel) = travel {
            travel.check(&self.player.skeleton)?;
        }
        self.player.in_place = travel;
        Ok(())
    }

    /// Poses the model at a time of the current clip, which replaces any blend or override.
    pub fn set_time(&mut self, seconds: f64) -> Result<()> {
        check_time(seconds)?;
        self.playhead.seconds = seconds;
        self.sample();
        Ok(())
    }

    /// The time that was last set, neither wrapped nor clamped.
    pub fn time(&self) -> f64 {
        self.playhead.seconds
    }

    /// The current clip.
    pub fn animation(&self) -> Option<usize> {
        self.playhead.animation
    }

    fn sample(&mut self) {
        let now = self.playhead.seconds;
        self.player.sample(self.playhead, &mut self.values);
        self.fade.take_if(|fade| now - fade.start >= fade.seconds);
        if let Some(Fade { outgoing, start, seconds }) = self.fade {
            let elapsed = now - start;
            let from = outgoing.map_or(&self.frozen, |playhead| {
                self.player.sample(
                    Playhead { seconds: playhead.seconds + elapsed, ..playhead },
                    &mut self.scratch,
                );
                &self.scratch
            });
            self.values.fade_from(from, (elapsed / seconds).max(0.0) as f32);
        }
        self.compose();
        self.sampled = self.fade.is_none().then_some(self.playhead);
    }

    /// Brings all that follows from `values` up to date.
    pub(super) fn compose(&mut self) {
        (self.sampled, self.has_overrides) = (None, false);
        let (skeleton, locals) = (&*self.player.skeleton, &self.values.locals);
        compose(skeleton, &skeleton.bones, locals, &mut self.matrices, &mut self.palette);
        self.place_attachments();
        self.nodes.follow(&self.player.skeleton.bones, &self.matrices);
        self.shapes.update(&self.morphs, &self.values.weights);
    }

    /// Brings the pose up to date after the local transforms of only these joints have changed.
    pub(super) fn compose_branches(&mut self, joints: Range<usize>) {
        // Each branch costs a pass over the attachments, and branches may lie within each other.
        const FEW: usize = 4;
        if self.has_overrides || joints.len() > FEW {
            return self.compose();
        }
        self.sampled = None;
        for joint in joints {
            self.compose_branch(joint);
        }
    }

    pub(super) fn compose_branch(&mut self, top: usize) {
        let (skeleton, values) = (&*self.player.skeleton, &self.values);
        compose(
            skeleton,
            skeleton.branch(top),
            &values.locals,
            &mut self.matrices,
            &mut self.palette,
        );
        for (at, attachment) in skeleton.attachments.iter().enumerate() {
            if attachment
                .influences
                .iter()
                .any(|influence| skeleton.is_in_branch(influence.joint.into(), top))
            {
                self.attachments[at] = attachment.posed(&values.attachments[at], &self.palette);
            }
        }
        self.nodes.follow(skeleton.branch(top), &self.matrices);
    }

    fn place_attachments(&mut self) {
        let sources = self.player.skeleton.attachments.iter().zip(&self.values.attachments);
        for (matrix, (attachment, transform)) in self.attachments.iter_mut().zip(sources) {
            *matrix = attachment.posed(transform, &self.palette);
        }
    }

    /// From each attachment's space to model space.
    pub fn attachment_matrices(&self) -> &[[f32; 16]] {
        bytemuck::cast_slice(&self.attachments)
    }

    /// Each joint's transform relative to its parent.
    pub fn local_transforms(&self) -> impl ExactSizeIterator<Item = Transform> {
        self.values.locals.iter().map(|&local| local.into())
    }

    /// Overrides the transforms of the joints from `first` on, until the next time or blend.
    pub fn set_local_transforms(
        &mut self,
        first: usize,
        transforms: impl ExactSizeIterator<Item = Transform> + Clone,
    ) -> Result<()> {
        let range = self.joint_range(first, transforms.len())?;
        require_finite(transforms.clone().all(|transform| transform.is_finite()))?;
        for (local, new) in self.values.locals[range.clone()].iter_mut().zip(transforms) {
            *local = new.into();
        }
        self.compose_branches(range);
        Ok(())
    }

    /// The weight of each morph target.
    pub fn morph_weights(&self) -> &[f32] {
        &self.values.weights[..self.morphs.targets.len()]
    }

    /// Overrides the weights of the morph targets from `first` on, until the next time or blend.
    pub fn set_morph_weights(&mut self, first: usize, weights: &[f32]) -> Result<()> {
        let (end, count) = (first.saturating_add(weights.len()), self.morphs.targets.len());
        if end > count {
            return Err(Error::out_of_range("morph target", end - 1, count));
        }
        require_finite(weights.iter().all(|weight| weight.is_finite()))?;
        self.values.weights[first..end].copy_from_slice(weights);
        self.shapes.update(&self.morphs, &self.values.weights);
        self.sampled = None;
        Ok(())
    }

    /// From each joint's space to model space.
    pub fn joint_matrices(&self) -> &[[f32; 16]] {
        bytemuck::cast_slice(&self.matrices)
    }

    /// Overrides the matrices of the joints from `first` on, as a ragdoll does. Their children do
    /// not follow.
    pub fn set_joint_matrices(&mut self, first: usize, matrices: &[[f32; 16]]) -> Result<()> {
        let range = self.joint_range(first, matrices.len())?;
        require_finite(matrices.as_flattened().iter().all(|value| value.is_finite()))?;
        bytemuck::cast_slice_mut(&mut self.matrices[range.clone()]).copy_from_slice(matrices);
        self.derive_palette(range);
        self.follow_overrides();
        Ok(())
    }

    pub(super) fn derive_palette(&mut self, joints: Range<usize>) {
        let skeleton = &self.player.skeleton;
        for joint in joints {
            self.palette[joint] =
                times(&self.matrices[joint], &skeleton.branch(joint)[0].inverse_bind);
        }
    }

    pub(super) fn follow_overrides(&mut self) {
        self.has_overrides = true;
        self.place_attachments();
        self.nodes.follow(&self.player.skeleton.bones, &self.matrices);
    }

    /// For each joint, the matrix that takes its vertices from the bind pose to this one.
    pub fn palette(&self) -> &[[f32; 16]] {
        bytemuck::cast_slice(&self.palette[..self.values.locals.len()])
    }

    /// Overrides the palette from joint `first` on, for skinning and bounds alone.
    pub fn set_palette(&mut self, first: usize, matrices: &[[f32; 16]]) -> Result<()> {
        let range = self.joint_range(first, matrices.len())?;
        require_finite(matrices.as_flattened().iter().all(|value| value.is_finite()))?;
        bytemuck::cast_slice_mut(&mut self.palette[range]).copy_from_slice(matrices);
        self.has_overrides = true;
        Ok(())
    }

    pub(super) fn check_animation(&self, animation: Option<usize>) -> Result<()> {
        let count = self.player.animations.len();
        match animation {
            Some(clip) if clip >= count => Err(Error::out_of_range("animation", clip, count)),
            _ => Ok(()),
        }
    }

    pub(crate) fn joint_range(&self, first: usize, count: usize) -> Result<Range<usize>> {
        let (end, joints) = (first.saturating_add(count), self.values.locals.len());
        if end > joints {
            Err(Error::out_of_range("joint", end - 1, joints))
        } else {
            Ok(first..end)
        }
    }

    /// Fails unless the pose was made for a model with these very vertices.
    pub(crate) fn check_owner(&self, owner: &Identity) -> Result<()> {
        if self.owner == *owner {
            Ok(())
        } else {
            Err(Error::argument("the pose was created for another model"))
        }
    }
}

pub(super) fn require_finite(all_finite: bool) -> Result<()> {
    if all_finite { Ok(()) } else { Err(Error::argument("a value is not finite")) }
}
