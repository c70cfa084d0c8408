//! Makes a model of one level of detail.

use super::rebuild::rebuild;
use crate::assemble::Picks;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather, Temporary};
use crate::model::{Indices, Model, used_vertices};

impl Model {
    /// A model whose only level of detail is one of this model's. It has just the vertices that the
    /// level uses, so it needs its own poses.
    pub fn extract_lod(&self, lod: usize) -> Result<Self> {
        let levels = self.geometry.levels();
        if lod > levels.len() {
            return Err(Error::out_of_range("level of detail", lod, levels.len() + 1));
        }
        memory::require_room(self.list_bytes() + self.motion_bytes())?;
        let mut model = self.try_clone()?;
        let Some(level) = lod.checked_sub(1).map(|number| &levels[number]) else {
            model.geometry.set_levels(Vec::new());
            return Ok(model);
        };
        let all = 0..level.indices.len();
        let origins = used_vertices(Some(&level.indices), all.clone())?;
        let mut numbers: Temporary<u32> = memory::zeroed(self.vertex_count())?.into();
        for (new, &old) in (0..).zip(&origins) {
            numbers[old as usize] = new;
        }
        let indices = level.indices.values(all).map(|index| numbers[index as usize]).gather()?;
        rebuild(&mut model, Picks::List(&origins), &[])?;
        model.geometry.set_indices(Some(Indices::new(indices, level.indices.width)?));
        for (number, mesh) in model.geometry.meshes.iter_mut().enumerate() {
            (mesh.first, mesh.count) = (level.range(number).start, level.range(number).len());
        }
        model.geometry.measure()?;
        model.check_scene_range()?;
        Ok(model)
    }
}
