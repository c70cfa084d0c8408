//! The steps that the readers of scenes share: choosing attributes, and making the model.

use super::job::Job;
use crate::assemble::SceneBuilder;
use crate::base::error::{Place, Result, quoted};
use crate::base::parallel::Threads;
use crate::base::warning::WarningKind;
use crate::model::{AttributeId, Format, Model};
use crate::process;

/// The id for an attribute beyond the standard ones, or a warning that it is left out.
/// `count_components` is only called if it is wanted.
pub(super) fn further_attribute(
    name: &str,
    count_components: impl FnOnce() -> Result<usize>,
    scene: &mut SceneBuilder,
    job: &mut Job,
) -> Option<AttributeId> {
    let reason = match job.options.keep_attributes.then(count_components) {
        None => "the option to keep attributes keeps it".to_owned(),
        Some(Err(error)) => error.cause().to_owned(),
        Some(Ok(components)) => match scene.custom_attribute(name, components as u8) {
            Some(id) => return Some(id),
            None => "a vertex has no room for it".to_owned(),
        },
    };
    let cause = format!("the attribute {} is left out; {reason}", quoted(name));
    job.warn(WarningKind::SkippedGeometry, Place::Whole, cause);
    None
}

pub(super) fn finish(scene: SceneBuilder, format: Format, job: &mut Job) -> Result<Model> {
    let (wants_normals, threads) = (job.options.wants_normals(), Threads(job.options.threads));
    let whole = scene
        .finish(wants_normals, threads, &mut |kind, cause| job.warn(kind, Place::Whole, cause))?;
    let mut model = Model::new(format, whole.geometry);
    (model.scene, model.rig) = (whole.scene.into(), whole.rig);
    for mesh in whole.meshes_without_tangents {
        process::fill_tangents(&mut model, mesh, threads)?;
    }
    Ok(model)
}
