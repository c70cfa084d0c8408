//! The order of a draw: the opaque meshes, then the blended ones from far to near.

use super::camera::Camera;
use super::frame::{Copies, Frame, Pass, Run};
use super::places::Places;
use super::scratch::Blended;
use crate::base::error::Result;
use crate::model::{AlphaMode, Bounds};
use glam::{Mat4, Vec3};
use std::cell::LazyCell;

impl Frame<'_> {
    pub(super) fn alpha_mode(&self, mesh: usize) -> AlphaMode {
        self.gpu.materials[self.gpu.meshes[mesh].material].alpha_mode()
    }

    pub(super) fn begin_opaque(&mut self) {
        if !self.options.keep_raster_state {
            self.state.set_feature(::gl::BLEND, false);
            self.state.write_depth(true);
        }
    }

    pub(super) fn begin_blended(&mut self, mode: AlphaMode) {
        if !self.options.keep_raster_state {
            self.state.blend(mode == AlphaMode::Add);
            self.state.write_depth(false);
        }
    }

    /// Turns depth writes on again, even in a draw that restores nothing. Otherwise the host's next
    /// `glClear` would leave the depth buffer alone.
    pub(super) fn end_blended(&mut self) {
        if !self.options.keep_raster_state {
            self.state.write_depth(true);
        }
    }

    /// What is drawn of a mesh among the opaque ones, if anything.
    pub(super) fn opaque_pass(&self, mesh: usize) -> Option<Pass> {
        let material = &self.gpu.materials[self.gpu.meshes[mesh].material];
        if !material.alpha_mode().blends() {
            return Some(Pass::Opaque);
        }
        (material.has_solid_parts() && self.options.program.is_none()).then_some(Pass::SolidParts)
    }

    pub(super) fn draw_passes(&mut self, meshes: &[u32], places: &Places) -> Result<()> {
        self.apply_poses([self.options.pose].into_iter())?;
        if !self.options.skip_opaque {
            self.draw_opaque(meshes, places);
        }
        if !self.options.skip_blended {
            self.draw_blended(meshes, places);
        }
        Ok(())
    }

    pub(super) fn draw_opaque(&mut self, meshes: &[u32], places: &Places) {
        self.begin_opaque();
        let mut waiting = None;
        for mesh in meshes.iter().map(|&mesh| mesh as usize) {
            let Some(pass) = self.opaque_pass(mesh) else { continue };
            if self.gpu.meshes[mesh].in_node_space {
                self.draw_waiting(&mut waiting, places);
                self.draw_all_copies(mesh, pass, places);
            } else if places.shown(mesh).next().is_some() {
                self.queue(mesh, pass, &mut waiting, places);
            }
        }
        self.draw_waiting(&mut waiting, places);
    }

    pub(super) fn draw_blended(&mut self, meshes: &[u32], places: &Places) {
        let gpu = self.gpu;
        let mut sorted = gpu.scratch.blended.borrow_mut();
        self.sort_blended(meshes, |mesh| places.shown(mesh), places, &mut sorted);
        let mode = |copy: &Blended| gpu.materials[gpu.meshes[copy.mesh].material].alpha_mode();
        for of_one_mode in sorted.chunk_by(|a, b| mode(a) == mode(b)) {
            self.begin_blended(mode(&of_one_mode[0]));
            let mut waiting = None;
            for alike in
                of_one_mode.chunk_by(|a, b| (a.mesh, a.is_mirrored) == (b.mesh, b.is_mirrored))
            {
                let Blended { mesh, is_mirrored, .. } = alike[0];
                if gpu.meshes[mesh].in_node_space {
                    self.draw_waiting(&mut waiting, places);
                    let run = Run { meshes: mesh..mesh + 1, pass: Pass::Blended, is_mirrored };
                    self.draw_copies(
                        &run,
                        alike.iter().map(|copy| places.matrix(mesh, copy.node)),
                        places,
                    );
                } else {
                    self.queue(mesh, Pass::Blended, &mut waiting, places);
                }
            }
            self.draw_waiting(&mut waiting, places);
        }
        if !sorted.is_empty() {
            self.end_blended();
        }
    }

    /// Lists the copies of the blended meshes from far to near. `copies` gives the node of each
    /// copy of a mesh that is to be drawn.
    pub(super) fn sort_blended<I: IntoIterator<Item = Option<usize>>>(
        &self,
        meshes: &[u32],
        copies: impl Fn(usize) -> I,
        places: &Places,
        sorted: &mut Vec<Blended>,
    ) {
        sorted.clear();
        let forwards = LazyCell::new(|| self.camera.as_ref().map_or(Vec3::ZERO, Camera::forwards));
        for mesh in
            meshes.iter().map(|&mesh| mesh as usize).filter(|&mesh| self.alpha_mode(mesh).blends())
        {
            let centre = places.bounds(mesh).centre();
            for node in copies(mesh) {
                let matrix = places.matrix(mesh, node);
                // Adding 0 makes -0 sort as 0.
                let depth = forwards
                    .dot(self.model.transform_point3(matrix.transform_point3(centre)))
                    + 0.0;
                sorted.push(Blended {
                    depth,
                    mesh,
                    node,
                    is_mirrored: places.is_mirrored(mesh, &matrix),
                });
            }
        }
        sorted.sort_unstable_by(|a, b| {
            b.depth.total_cmp(&a.depth).then((a.mesh, a.node).cmp(&(b.mesh, b.node)))
        });
    }

    /// Adds a mesh in model space to the run that waits, or draws that run and starts another.
    fn queue(&mut self, mesh: usize, pass: Pass, waiting: &mut Option<Run>, places: &Places) {
        let frustum = places.frustum.as_ref().filter(|_| self.options.instances.is_none());
        if frustum.is_some_and(|view| !view.may_show(&places.bounds(mesh), &self.model)) {
            return;
        }
        let is_mirrored = places.is_mirrored(mesh, &Mat4::IDENTITY);
        let alone = Run { meshes: mesh..mesh + 1, pass, is_mirrored };
        if !waiting.as_mut().is_some_and(|run| run.take_in(&alone, self)) {
            self.draw_waiting(waiting, places);
            *waiting = Some(alone);
        }
    }

    fn draw_waiting(&mut self, waiting: &mut Option<Run>, places: &Places) {
        let Some(run) = waiting.take() else { return };
        if self.gpu.scene.is_kept || matches!(self.copies, Copies::Batched { .. }) {
            self.draw_copies(&run, [Mat4::IDENTITY].into_iter(), places);
        } else {
            self.draw_run(&run);
        }
    }

    /// The mirrored copies of a mesh need a call of their own.
    fn draw_all_copies(&mut self, mesh: usize, pass: Pass, places: &Places) {
        for is_mirrored in [false, true] {
            let mut has_others = false;
            let is_wanted = |matrix: &Mat4| {
                let is_same = places.is_mirrored(mesh, matrix) == is_mirrored;
                has_others |= !is_same;
                is_same
            };
            let matrices =
                places.shown(mesh).map(|node| places.matrix(mesh, node)).filter(is_wanted);
            self.draw_copies(&Run { meshes: mesh..mesh + 1, pass, is_mirrored }, matrices, places);
            if !has_others {
                break;
            }
        }
    }

    /// Draws a run once for each matrix of `placed`, which leads to model space, and repeats that
    /// for each of the host's instances.
    fn draw_copies(&mut self, run: &Run, placed: impl Iterator<Item = Mat4>, places: &Places) {
        let (model, instances) = (self.model, self.options.instances);
        let mut batch = self.gpu.scratch.matrices.borrow_mut();
        let bounds =
            LazyCell::new(|| Bounds::union(run.meshes.clone().map(|mesh| places.bounds(mesh))));
        batch.clear();
        let mut add = |world: Mat4| {
            if places.frustum.as_ref().is_none_or(|view| view.may_show(&bounds, &world)) {
                if batch.len() == batch.capacity() {
                    self.draw_by_level(run, &mut batch, places);
                    batch.clear();
                }
                batch.push(world.to_cols_array());
            }
        };
        for matrix in placed.map(|matrix| model * matrix) {
            match instances {
                Some(all) => {
                    for instance in all {
                        add(Mat4::from_cols_array(instance) * matrix);
                    }
                }
                None => add(matrix),
            }
        }
        self.draw_by_level(run, &mut batch, places);
    }

    /// Copies of one level of detail share a call. Blended ones do so only where they are neighbours.
    fn draw_by_level(&mut self, run: &Run, mut batch: &mut [[f32; 16]], places: &Places) {
        let Some(chooser) = self.chooser else { return self.draw_batch(run, batch) };
        let (mesh, bounds) = (run.meshes.start, places.bounds(run.meshes.start));
        let level_of =
            |world: &[f32; 16]| chooser.level_of_mesh(mesh, &bounds, &Mat4::from_cols_array(world));
        while let Some(first) = batch.first() {
            self.level = level_of(first);
            let mut count = 1;
            for at in 1..batch.len() {
                if level_of(&batch[at]) == self.level {
                    batch.swap(count, at);
                    count += 1;
                } else if run.pass == Pass::Blended {
                    break;
                }
            }
            self.draw_batch(run, batch.split_off_mut(..count).unwrap_or_default());
        }
    }
}
