//! Draws many instances of a model, each with a pose of its own.
//!
//! Where the context and the program allow, the poses go into textures that the shader reads by its
//! instance number, and the crowd takes the draw calls of one instance. Otherwise they are drawn in turn.

use super::frame::{Copies, Frame, Pass, Run};
use super::places::Places;
use super::scratch::{BATCH, Batch};
use crate::animate::Pose;
use crate::base::error::Result;
use glam::Mat4;

#[derive(Clone, Copy)]
pub(crate) struct Crowd<'a> {
    pub(crate) matrices: &'a [[f32; 16]],
    /// Returns the pose of the instance with this number.
    pub(crate) pose: &'a dyn Fn(usize) -> &'a Pose,
}

impl Crowd<'_> {
    fn world(&self, member: usize, model: &Mat4) -> Mat4 {
        Mat4::from_cols_array(&self.matrices[member]) * *model
    }

    /// The instances that culling leaves.
    fn visible(&self, places: &Places, model: Mat4) -> impl Iterator<Item = usize> {
        (0..self.matrices.len()).filter(move |&member| {
            let view = places.frustum.as_ref();
            view.is_none_or(|view| {
                view.may_show(&(self.pose)(member).loose_bounds(), &self.world(member, &model))
            })
        })
    }
}

impl Frame<'_> {
    /// The whole crowd's opaque meshes come before any blended one.
    pub(super) fn draw_crowd(
        &mut self,
        meshes: &[u32],
        crowd: &Crowd,
        places: &Places,
    ) -> Result<()> {
        let has_blended = meshes.iter().any(|&mesh| self.alpha_mode(mesh as usize).blends());
        for (is_blended, is_wanted) in
            [(false, !self.options.skip_opaque), (true, has_blended && !self.options.skip_blended)]
        {
            if !is_wanted {
                continue;
            }
            if matches!(self.copies, Copies::Crowd) {
                let finest = self.options.lod.min(self.gpu.errors.coarsest_level());
                let coarsest = self.chooser.map_or(finest, |_| self.gpu.errors.coarsest_level());
                // The far ones come first, which is the better order for blending.
                for level in (finest..=coarsest).rev() {
                    self.level = level;
                    self.draw_in_batches(meshes, is_blended, crowd, places)?;
                }
            } else {
                self.draw_in_turn(meshes, is_blended, crowd, places)?;
            }
        }
        Ok(())
    }

    fn draw_in_turn(
        &mut self,
        meshes: &[u32],
        is_blended: bool,
        crowd: &Crowd,
        places: &Places,
    ) -> Result<()> {
        let model = self.model;
        for member in crowd.visible(places, model) {
            let pose = (crowd.pose)(member);
            self.apply_poses([Some(pose)].into_iter())?;
            self.model = crowd.world(member, &model);
            self.set_model(self.model);
            if is_blended {
                self.draw_blended(meshes, &places.with_pose(pose));
            } else {
                self.draw_opaque(meshes, &places.with_pose(pose));
            }
        }
        self.model = model;
        Ok(())
    }

    /// Draws the instances that have the current level of detail.
    fn draw_in_batches(
        &mut self,
        meshes: &[u32],
        is_blended: bool,
        crowd: &Crowd,
        places: &Places,
    ) -> Result<()> {
        let (gpu, chooser, level, model) = (self.gpu, self.chooser, self.level, self.model);
        let mut visible = crowd.visible(places, model).filter(|&member| {
            chooser.is_none_or(|chooser| {
                let posed = (crowd.pose)(member).loose_bounds();
                chooser.level_of_model(&posed, &crowd.world(member, &model)) == level
            })
        });
        let batch = &mut *gpu.context.crowd_batch.borrow_mut();
        let size =
            gpu.skin.as_ref().map_or(BATCH, |skin| skin.most_poses(&gpu.context.can).min(BATCH));
        loop {
            batch.members.clear();
            batch.members.extend(visible.by_ref().take(size));
            if batch.members.is_empty() {
                return Ok(());
            }
            self.apply_poses(batch.members.iter().map(|&member| Some((crowd.pose)(member))))?;
            let mut members = Members { crowd, places, batch, waiting: None };
            if is_blended {
                self.draw_blended_members(meshes, &mut members);
            } else {
                self.begin_opaque();
                for mesh in meshes.iter().map(|&mesh| mesh as usize) {
                    if let Some(pass) = self.opaque_pass(mesh) {
                        members.add(mesh, pass, self);
                    }
                }
                members.draw_waiting(self);
            }
        }
    }

    /// The meshes go from far to near, and the instances in the host's order.
    fn draw_blended_members(&mut self, meshes: &[u32], members: &mut Members) {
        let gpu = self.gpu;
        let sorted = &mut *gpu.scratch.blended.borrow_mut();
        self.sort_blended(meshes, |_| [None], members.places, sorted);
        for copy in sorted.iter() {
            let mode = self.alpha_mode(copy.mesh);
            if members.waiting.as_ref().is_none_or(|run| self.alpha_mode(run.meshes.start) != mode)
            {
                members.draw_waiting(self);
                self.begin_blended(mode);
            }
            members.add(copy.mesh, Pass::Blended, self);
        }
        members.draw_waiting(self);
        self.end_blended();
    }
}

/// A batch whose poses are on the GPU.
struct Members<'a, 'c> {
    crowd: &'a Crowd<'c>,
    places: &'a Places<'a>,
    batch: &'a mut Batch,
    /// Meshes that all members show alike, and whose neighbours may yet join their draw call.
    waiting: Option<Run>,
}

impl Members<'_, '_> {
    fn add(&mut self, mesh: usize, pass: Pass, frame: &mut Frame) {
        let (gpu, crowd, places) = (frame.gpu, self.crowd, self.places);
        let is_plain = |&member: &usize| {
            let places = places.with_pose((crowd.pose)(member));
            places.shown(mesh).next().is_some() && !places.is_mirrored(mesh, &Mat4::IDENTITY)
        };
        let alone = Run { meshes: mesh..mesh + 1, pass, is_mirrored: false };
        if !gpu.meshes[mesh].in_node_space && self.batch.members.iter().all(is_plain) {
            if !self.waiting.as_mut().is_some_and(|run| run.take_in(&alone, frame)) {
                self.draw_waiting(frame);
                self.waiting = Some(alone);
            }
            return;
        }
        self.draw_waiting(frame);
        for node in gpu.scene.copies(mesh) {
            for is_mirrored in [false, true] {
                self.draw(&Run { is_mirrored, ..alone.clone() }, frame, |pose| {
                    let places = places.with_pose(pose);
                    let matrix = places.matrix(mesh, node);
                    (places.shows(mesh, node) && places.is_mirrored(mesh, &matrix) == is_mirrored)
                        .then_some(matrix)
                });
            }
        }
    }

    fn draw_waiting(&mut self, frame: &mut Frame) {
        if let Some(run) = self.waiting.take() {
            self.draw(&run, frame, |_| Some(Mat4::IDENTITY));
        }
    }

    /// Draws a run for all members. `placed` returns the matrix to model space for a pose, or
    /// `None` to leave that member out. Instance numbers must still match the poses, so such a
    /// member gets a matrix that shrinks it to nothing.
    fn draw(&mut self, run: &Run, frame: &mut Frame, placed: impl Fn(&Pose) -> Option<Mat4>) {
        let Batch { members, matrices } = &mut *self.batch;
        let mut count = 0;
        matrices.clear();
        for &member in members.iter() {
            let world = placed((self.crowd.pose)(member))
                .map(|matrix| self.crowd.world(member, &frame.model) * matrix);
            matrices.push(world.unwrap_or(Mat4::ZERO).to_cols_array());
            if world.is_some() {
                count = matrices.len();
            }
        }
        if count > 0 {
            frame.draw_instances(run, &matrices[..count]);
        }
    }
}
