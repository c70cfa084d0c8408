//! Drawing: its options, and the choice of program, camera and instancing.

use super::camera::Camera;
use super::context::Context;
use super::crowd::Crowd;
use super::frame::{Copies, Frame};
use super::lods::Chooser;
use super::model::GpuModel;
use super::options::DrawOptions;
use super::places::Places;
use super::preview::{self, Variant};
use super::program::Program;
use super::skinning::Skinning;
use super::state::State;
use crate::base::error::{Error, Result};
use crate::model::{Bounds, Primitive};
use glam::Mat4;
use std::rc::Rc;

impl Primitive {
    /// The GL draw mode.
    pub fn gl_enum(self) -> u32 {
        match self {
            Self::Triangles => ::gl::TRIANGLES,
            Self::Lines => ::gl::LINES,
            Self::Points => ::gl::POINTS,
        }
    }
}

impl GpuModel {
    /// Draws every mesh that is not hidden, with its material: the opaque ones, then the blended
    /// ones from far to near. In a kept scene it draws each copy where its node is.
    pub fn draw(&self, options: &DrawOptions) -> Result<()> {
        let Some(poses) = options.poses else { return self.draw_listed(options, None) };
        let (matrices, count) = (options.instances.unwrap_or_default(), poses.len());
        if matrices.len() != count {
            return Err(Error::argument(format!(
                "there are {count} poses for {} instances",
                matrices.len()
            )));
        }
        self.draw_crowd(options, &Crowd { matrices, pose: &|member| poses[member] })
    }

    /// The crowd takes the place of the options' poses and instances.
    pub(crate) fn draw_crowd(&self, options: &DrawOptions, crowd: &Crowd) -> Result<()> {
        if options.pose.is_some() {
            return Err(Error::argument("give `pose` or `poses`, not both"));
        }
        for member in 0..crowd.matrices.len() {
            let outcome = (crowd.pose)(member).check_owner(&self.owner);
            outcome.map_err(|error| error.within(format!("poses[{member}]")))?;
        }
        if crowd.matrices.is_empty() {
            return self.context.enter();
        }
        let first = DrawOptions {
            pose: Some((crowd.pose)(0)),
            instances: None,
            instance_count: None,
            ..*options
        };
        self.draw_listed(&first, Some(crowd))
    }

    fn draw_listed(&self, options: &DrawOptions, crowd: Option<&Crowd>) -> Result<()> {
        if options.skip_restore {
            self.context.enter_unmarked()?;
        } else {
            self.context.enter()?;
        }
        self.check_uploaded()?;
        if let Some(pose) = options.pose {
            pose.check_owner(&self.owner)?;
        }
        let count = self.meshes.len();
        if let Some(&mesh) =
            options.meshes.unwrap_or_default().iter().find(|&&mesh| mesh as usize >= count)
        {
            return Err(Error::out_of_range("mesh", mesh as usize, count));
        }
        if options.frustum_cull && options.view_projection.is_none() && options.program.is_some() {
            return Err(Error::argument("culling against the view needs a view-projection matrix"));
        }
        let mut by_material = self.scratch.meshes.borrow_mut();
        let meshes = match options.meshes {
            None => &self.draw_order,
            Some([]) => return Ok(()),
            Some(listed) if self.scene.is_kept => {
                listed.clone_into(&mut by_material);
                by_material
                    .sort_unstable_by_key(|&mesh| (self.meshes[mesh as usize].material, mesh));
                &by_material[..]
            }
            Some(listed) => listed,
        };
        self.draw_meshes(meshes, options, crowd)
    }

    /// Draws one mesh, as [`GpuModel::draw`] would with a list of that one alone.
    pub fn draw_mesh(&self, mesh: usize, options: &DrawOptions) -> Result<()> {
        let listed = [u32::try_from(mesh).unwrap_or(u32::MAX)];
        self.draw(&DrawOptions { meshes: Some(&listed), ..*options })
    }

    fn draw_meshes(
        &self,
        meshes: &[u32],
        options: &DrawOptions,
        crowd: Option<&Crowd>,
    ) -> Result<()> {
        let context = &*self.context;
        let is_crowd =
            crowd.is_some() && context.can.instancing && self.skinning() != Some(Skinning::Cpu);
        let program = match options.program {
            Some(name) => {
                &*context.host_program(name, options.same_program, options.whole_materials)?
            }
            None => &*self.preview(options, is_crowd)?,
        };
        let model = options.model.map_or(Mat4::IDENTITY, Mat4::from_cols_array);
        let camera = self.camera(options, model);
        // Copies that only the host's shader places are nowhere that we know of.
        let is_placed = options.instances.is_some() || options.instance_count.unwrap_or(1) == 1;
        let chooser = Chooser::new(self, options, camera.as_ref())?.filter(|_| is_placed);
        let is_batched = self.scene.is_kept
            || chooser.is_some()
            || options.frustum_cull && options.instances.is_some();
        let copies = if is_crowd && program.instance_input.is_some() && program.poses_by_instance()
        {
            Copies::Crowd
        } else {
            plan_copies(context, program, options, is_batched)?
        };
        program.check_units(options.first_texture_unit, &context.can)?;
        let places = Places::new(self, options, camera.as_ref().filter(|_| is_placed));
        let mut frame = Frame {
            gpu: self,
            options,
            state: State::new(context, !options.skip_restore),
            program,
            arrays: if options.program.is_some() {
                &self.host_arrays
            } else {
                &self.preview_arrays
            },
            camera,
            model,
            copies,
            chooser,
            level: options.lod.min(self.errors.coarsest_level()),
            applied: None,
            is_model_identity: false,
            is_instance_identity: false,
        };
        let first = meshes[0] as usize;
        frame.begin(self.ranges_of(first..first + 1, frame.level)[0].base_vertex);
        let outcome = match crowd {
            Some(crowd) => frame.draw_crowd(meshes, crowd, &places),
            None => frame.draw_passes(meshes, &places),
        };
        frame.end();
        outcome
    }

    fn preview(&self, options: &DrawOptions, is_crowd: bool) -> Result<Rc<Program>> {
        let context = &*self.context;
        let instanced = (is_crowd || options.instances.is_some() || self.scene.is_kept)
            && context.can.instancing
            && context.can.max_attributes >= 16;
        let skins =
            options.pose.is_some() && self.skinning().is_some_and(|route| route != Skinning::Cpu);
        let posing = usize::from(skins) + usize::from(skins && is_crowd);
        let mut cached = self.previews[usize::from(instanced)][posing].borrow_mut();
        let program = match &mut *cached {
            Some(program) => program,
            None => {
                let skinning = skins.then(|| self.posing_glsl(is_crowd));
                let variant =
                    Variant { skinning: skinning.as_deref(), instanced, shading: self.shading };
                cached.insert(preview::program(context, &self.layout, variant)?)
            }
        };
        Ok(program.clone())
    }

    fn camera(&self, options: &DrawOptions, model: Mat4) -> Option<Camera> {
        let framing = || {
            let [_, _, width, height] =
                self.context.api.integers(::gl::VIEWPORT).map(|value| value.max(1) as f32);
            let [yaw, pitch] = Bounds::DEFAULT_VIEW;
            let placed =
                Bounds::around(self.bounds.corners().map(|corner| model.transform_point3(corner)));
            placed.framing(self.up_axis, width / height, yaw, pitch)
        };
        let matrix =
            options.view_projection.copied().or_else(|| options.program.is_none().then(framing));
        matrix.map(|matrix| Camera { view_projection: Mat4::from_cols_array(&matrix) })
    }
}

fn plan_copies<'a>(
    context: &Context,
    program: &Program,
    options: &DrawOptions<'a>,
    is_batched: bool,
) -> Result<Copies<'a>> {
    let instanced = |count: usize| {
        i32::try_from(count)
            .map(Copies::Instanced)
            .map_err(|_| Error::too_large(format!("{count} instances are too many")))
    };
    let takes_matrices = context.can.instancing && program.instance_input.is_some();
    match (options.instances, options.instance_count) {
        (Some(_), _) | (None, None | Some(1)) if is_batched => {
            Ok(Copies::Batched { is_instanced: takes_matrices })
        }
        (Some(all), _) if takes_matrices => instanced(all.len()),
        (Some(all), _) => Ok(Copies::Looped(all)),
        (None, None | Some(1)) => Ok(Copies::One),
        (None, Some(count)) if context.can.instancing => instanced(count as usize),
        (None, Some(_)) => Err(Error::unsupported(
            "this context has no instancing; pass a matrix for each instance and they are drawn in turn",
        )),
    }
}
