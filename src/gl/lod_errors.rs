//! How far each level of detail strays from the full model.

use crate::base::error::Result;
use crate::base::memory::Gather;
use crate::model::Model;

/// The errors of the levels from 1 on.
pub(super) struct LodErrors {
    /// The error of each mesh, by mesh and then by level.
    pub(super) of_meshes: Vec<f32>,
    /// The error of the whole model, by level.
    pub(super) of_model: Vec<f32>,
}

impl LodErrors {
    pub(super) fn new(model: &Model) -> Result<Self> {
        let levels = model.geometry.levels();
        let of_mesh = |mesh: usize| levels.iter().map(move |level| level.errors[mesh]);
        Ok(Self {
            of_meshes: (0..model.meshes().len()).flat_map(of_mesh).gather()?,
            of_model: levels.iter().map(|level| model.error_of(level)).collect(),
        })
    }

    pub(super) fn coarsest_level(&self) -> usize {
        self.of_model.len()
    }
}
