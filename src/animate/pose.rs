//! One instance's animation state, and the third stage: from local transforms to matrices.

use super::blend::Sums;
use super::morphing::ActiveShapes;
use super::nodes::Nodes;
use super::sample::{Cue, Playback, Values, check_time};
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::model::{Animation, AnimationType, Identity, Model, Morphs, Skeleton, Skin, Transform};
use glam::{Mat4, Vec4};
use std::ops::Range;
use std::sync::Arc;

/// A cross-fade, and what it leaves behind.
#[derive(Clone, Copy)]
struct Fade {
    /// The clip that plays on, at its time when the fade began. Without one, the pose as it stood.
    outgoing: Option<Cue>,
    seconds: f64,
}

/// One instance of a model in motion. It shares the model's data and starts in the rest pose.
///
/// Each setter brings all later stages up to date, so reading never computes.
#[derive(Clone)]
pub struct Pose {
    owner: Identity,
    pub(crate) skeleton: Arc<Skeleton>,
    pub(super) animations: Arc<[Animation]>,
    pub(super) skin: Arc<Skin>,
    pub(super) morphs: Arc<Morphs>,
    /// The host can move the nodes of a kept scene, and so change where they rest.
    pub(super) rest: Values,
    cue: Cue,
    /// How the pose was last sampled, if it still is just that.
    sampled: Option<Cue>,
    fade: Option<Fade>,
    pub(super) values: Values,
    frozen: Values,
    pub(super) scratch: Values,
    pub(super) sums: Sums,
    pub(super) nodes: Nodes,
    pub(super) matrices: Vec<Mat4>,
    /// With one more at the end, the identity, for vertices without weights.
    pub(super) palette: Vec<Mat4>,
    pub(super) attachments: Vec<Mat4>,
    pub(crate) shapes: ActiveShapes,
}

impl Pose {
    /// The first pose of a model also prepares its vertices for skinning, for all poses to share.
    pub fn new(model: &Model) -> Result<Self> {
        let skin = match model.geometry.skin().get() {
            Some(skin) => skin,
            None => {
                Skin::new(model).map(|skin| model.geometry.skin().get_or_init(|| Arc::new(skin)))?
            }
        };
        let places = model.joints().len() + model.attachments().len();
        memory::require_room(
            512 * places + 32 * (model.morphs().weight_count + model.morphs().shapes.len()),
        )?;
        let (joints, rest) =
            (model.joints().len(), Values::at_rest(model.skeleton(), model.morphs()));
        let mut pose = Self {
            owner: model.geometry.identity().clone(),
            skeleton: model.skeleton().clone(),
            animations: model.rig.animations.clone(),
            skin: skin.clone(),
            morphs: model.morphs().clone(),
            cue: Cue::default(),
            sampled: None,
            fade: None,
            values: rest.clone(),
            frozen: rest.clone(),
            scratch: rest.clone(),
            sums: Sums::new(&rest),
            rest,
            nodes: Nodes::new(model)?,
            matrices: vec![Mat4::IDENTITY; joints],
            palette: vec![Mat4::IDENTITY; joints + 1],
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
    /// on meanwhile; a blend, an override or an unfinished fade is held as it stands.
    pub fn cross_fade(
        &mut self,
        animation: Option<usize>,
        mask: Option<AnimationType>,
        seconds: f64,
    ) -> Result<()> {
        self.check_animation(animation)?;
        if !(0.0..=f64::MAX).contains(&seconds) {
            return Err(Error::argument(format!(
                "the fade lasts {seconds} seconds; it must be 0 or more"
            )));
        }
        self.frozen.copy_from(&self.values);
        self.fade = (seconds > 0.0).then_some(Fade { outgoing: self.sampled, seconds });
        (self.cue.animation, self.cue.mask) = (animation, mask);
        self.set_time(0.0)
    }

    /// Chooses what time does past the ends of a clip, from the next time that is set.
    pub fn set_playback(&mut self, playback: Playback) {
        self.cue.playback = playback;
    }

    /// Poses the model at a time of the current clip, which replaces any blend or override.
    pub fn set_time(&mut self, seconds: f64) -> Result<()> {
        check_time(seconds)?;
        self.cue.seconds = seconds;
        self.sample();
        Ok(())
    }

    /// The time that was last set, neither wrapped nor clamped.
    pub fn time(&self) -> f64 {
        self.cue.seconds
    }

    /// The current clip.
    pub fn animation(&self) -> Option<usize> {
        self.cue.animation
    }

    fn sample(&mut self) {
        #[cfg(target_arch = "x86_64")]
        super::avx2::run(
            #[inline(always)]
            || self.sample_inline(),
        );
        #[cfg(not(target_arch = "x86_64"))]
        self.sample_inline();
    }

    #[inline(always)]
    fn sample_inline(&mut self) {
        let now = self.cue.seconds;
        self.values.sample(&self.animations, self.cue, &self.rest);
        self.fade.take_if(|fade| now >= fade.seconds);
        if let Some(Fade { outgoing, seconds }) = self.fade {
            let from = outgoing.map_or(&self.frozen, |cue| {
                let cue = Cue { seconds: cue.seconds + now, ..cue };
                self.scratch.sample(&self.animations, cue, &self.rest);
                &self.scratch
            });
            self.values.fade_from(from, (now / seconds).max(0.0) as f32);
        }
        self.compose();
        self.sampled = self.fade.is_none().then_some(self.cue);
    }

    /// Composes matrices rather than transforms: a parent's uneven scale shears its children.
    #[inline(always)]
    pub(super) fn compose(&mut self) {
        self.sampled = None;
        let (matrices, palette) = (self.matrices.as_mut_slice(), self.palette.as_mut_slice());
        // Three short loops beat one long one, which would wait on its own results.
        for (matrix, local) in matrices.iter_mut().zip(&self.values.locals) {
            *matrix = local.matrix();
        }
        for &joint in &self.skeleton.stretched {
            matrices[joint] = self.skeleton.stretched_matrix(joint, &self.values.locals[joint]);
        }
        for bone in &self.skeleton.bones {
            if let Some(parent) = bone.parent {
                matrices[bone.joint] = times(&matrices[parent], &matrices[bone.joint]);
            }
        }
        for bone in &self.skeleton.bones {
            palette[bone.joint] = times(&matrices[bone.joint], &bone.inverse_bind);
        }
        self.place_attachments();
        self.nodes.follow(&self.matrices);
        self.shapes.update(&self.morphs, &self.values.weights);
    }

    fn place_attachments(&mut self) {
        let sources = self.skeleton.attachments.iter().zip(&self.values.attachments);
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
        self.values.locals[range]
            .iter_mut()
            .zip(transforms)
            .for_each(|(local, new)| *local = new.into());
        self.compose();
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
        for bone in self.skeleton.bones.iter().filter(|bone| range.contains(&bone.joint)) {
            self.palette[bone.joint] = times(&self.matrices[bone.joint], &bone.inverse_bind);
        }
        self.place_attachments();
        self.nodes.follow(&self.matrices);
        Ok(())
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
        Ok(())
    }

    pub(super) fn check_animation(&self, animation: Option<usize>) -> Result<()> {
        let count = self.animations.len();
        animation
            .filter(|&clip| clip >= count)
            .map_or(Ok(()), |clip| Err(Error::out_of_range("animation", clip, count)))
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

fn require_finite(all_finite: bool) -> Result<()> {
    if all_finite { Ok(()) } else { Err(Error::argument("a value is not finite")) }
}

/// The product with a matrix whose last row is 0, 0, 0, 1.
#[inline(always)]
fn times(left: &Mat4, right: &Mat4) -> Mat4 {
    let column = |it: &Vec4| left.x_axis * it.x + left.y_axis * it.y + left.z_axis * it.z;
    Mat4::from_cols(
        column(&right.x_axis),
        column(&right.y_axis),
        column(&right.z_axis),
        column(&right.w_axis) + left.w_axis,
    )
}
