//! The steps that the readers of scenes share: mending surfaces, and flattening into a model.

use super::job::Job;
use crate::assemble::{Marks, Repairs, Scene, Surface};
use crate::base::error::{Place, Result, quoted};
use crate::base::parallel::Threads;
use crate::base::warning::WarningKind;
use crate::model::{Format, Model};
use crate::process;

/// Checks and mends a surface, and warns of what it took.
pub(super) fn repair(
    surface: &mut Surface,
    name: &str,
    marks: &mut Marks,
    job: &mut Job,
) -> Result<()> {
    let Repairs { has_dropped_elements, cleared_values, has_replaced_normals } =
        surface.repair(marks)?;
    let mut warn = |what: &str| {
        job.warn(WarningKind::Repaired, Place::Whole, format!("in mesh {}, {what}", quoted(name)));
    };
    if has_dropped_elements {
        warn("elements whose positions are not finite are dropped");
    }
    if cleared_values > 0 {
        warn(&format!("{cleared_values} values are not finite and became 0"));
    }
    if has_replaced_normals {
        warn("normals of length 0 are replaced");
    }
    Ok(())
}

pub(super) fn flatten(scene: Scene, format: Format, job: &mut Job) -> Result<Model> {
    let (wants_normals, threads) = (job.options.wants_normals(), Threads(job.options.threads));
    let flat = scene
        .flatten(wants_normals, threads, &mut |kind, cause| job.warn(kind, Place::Whole, cause))?;
    let mut model = Model { rig: flat.rig, ..Model::new(format, flat.geometry) };
    for mesh in flat.meshes_without_tangents {
        process::fill_tangents(&mut model, mesh, threads)?;
    }
    Ok(model)
}
