//! Models from the caller's own arrays. A fault is the caller's, and names the array and the element.

mod data;
mod look;
mod rig;
mod vertices;

pub use data::{AnimationData, Array, IndexArray, ModelData};

use super::job::Job;
use crate::base::error::{Place, Result};
use crate::base::warning::WarningKind;
use crate::model::{Format, Model};

pub(crate) fn read(data: &ModelData, job: &mut Job) -> Result<Model> {
    let rig = rig::read(data)?;
    let (geometry, offset) = vertices::read(data, job)?;
    let mut model = Model { rig, ..Model::new(Format::Arrays, geometry) };
    model.origin.offset = offset.into();
    if data.arrays.iter().any(Array::has_precise_positions) && !job.options.recenter {
        job.warn_of_lost_precision(model.bounds());
    }
    if data.meshes.iter().any(|mesh| mesh.in_node_space) {
        let cause = "some meshes are in the space of a node, and are taken to be in model space";
        job.warn(WarningKind::SkippedScene, Place::Whole, cause);
    }
    look::read(data, job.options.textures, &mut model)?;
    Ok(model)
}
