//! Chooses levels of detail by their error on the screen.

use super::camera::Camera;
use super::model::GpuModel;
use super::options::DrawOptions;
use crate::base::error::{Error, Result};
use crate::model::{Bounds, largest_scale};
use glam::{Mat4, Vec3, Vec4};

/// What one draw needs to choose the level of each copy.
#[derive(Clone, Copy)]
pub(super) struct Chooser<'a> {
    gpu: &'a GpuModel,
    finest: usize,
    /// The row of the camera's matrix that gives a point's w.
    depth: Vec4,
    /// The length in world space that takes the allowed number of pixels where w is 1.
    allowed: f32,
}

impl<'a> Chooser<'a> {
    /// Returns `None` if the draw has one level for all copies.
    pub(super) fn new(
        gpu: &'a GpuModel,
        options: &DrawOptions,
        camera: Option<&Camera>,
    ) -> Result<Option<Self>> {
        let Some(pixels) = options.lod_pixels else { return Ok(None) };
        if !(pixels > 0.0 && pixels.is_finite()) {
            return Err(Error::argument(format!(
                "the error on screen is {pixels}; it must be positive"
            )));
        }
        let needs_camera =
            || Error::argument("choosing levels of detail needs a view-projection matrix");
        let matrix = camera.ok_or_else(needs_camera)?.view_projection;
        if options.lod >= gpu.errors.coarsest_level() {
            return Ok(None);
        }
        let [_, _, _, height] = gpu.context.api.integers(::gl::VIEWPORT);
        let pixels_in_a_unit = 0.5 * height as f32 * matrix.row(1).truncate().length();
        Ok(Some(Self {
            gpu,
            finest: options.lod,
            depth: matrix.row(3),
            allowed: pixels / pixels_in_a_unit,
        }))
    }

    /// The level for one copy of a mesh. `posed` is the mesh's box before `world` moves it.
    pub(super) fn level_of_mesh(&self, mesh: usize, posed: &Bounds, world: &Mat4) -> usize {
        let count = self.gpu.errors.coarsest_level();
        let errors = &self.gpu.errors.of_meshes[mesh * count..][..count];
        self.choose(errors, [&self.gpu.meshes[mesh].bounds, posed], world)
    }

    /// The level for all meshes of an instance. `posed` is its box before `world` moves it.
    pub(super) fn level_of_model(&self, posed: &Bounds, world: &Mat4) -> usize {
        self.choose(&self.gpu.errors.of_model, [&self.gpu.bounds, posed], world)
    }

    /// The coarsest level whose error is allowed at the nearest point of the box.
    fn choose(&self, errors: &[f32], [bound, posed]: [&Bounds; 2], world: &Mat4) -> usize {
        let size = |bounds: &Bounds| Vec3::from(bounds.max).distance(bounds.min.into());
        // A pose may scale the whole model, and its errors with it.
        let growth =
            Some(size(posed) / size(bound)).filter(|ratio| ratio.is_finite()).unwrap_or(1.0);
        let Bounds { min, max } = posed.moved(world);
        let [min, max] = [min, max].map(|corner| Vec3::from(corner).extend(1.0) * self.depth);
        let allowed =
            self.allowed * min.min(max).element_sum().max(0.0) / (growth * largest_scale(world));
        errors.iter().take_while(|&&error| error <= allowed).count().max(self.finest)
    }
}
