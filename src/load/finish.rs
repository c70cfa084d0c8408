//! What follows every reader: the limits, the options and the checker.

use crate::animate;
use crate::base::error::{Error, Place, Result, quoted};
use crate::base::limits;
use crate::base::parallel::Threads;
use crate::base::warning::WarningKind;
use crate::formats::Job;
use crate::model::{AttributeId, Format, Model, Primitive};
use crate::process::{self, Conversion};
use glam::Affine3A;
use std::collections::HashSet;
use std::path::PathBuf;

pub(super) fn run(mut job: Job, read: impl FnOnce(&mut Job) -> Result<Model>) -> Result<Model> {
    let steps = |job: &mut Job| {
        job.report_progress(0.0)?;
        let mut model = read(job)?;
        limits::keep_memory(model.held_bytes());
        check_limits(&model)?;
        apply_options(&mut model, job)?;
        if model.origin.format == Format::Obj {
            job.warn_of_lost_precision(model.bounds());
        }
        warn_of_long_influences(&model, job);
        model.check_structure()?;
        if cfg!(debug_assertions) {
            model.check()?;
        }
        job.report_progress(1.0)?;
        Ok(model)
    };
    let mut model = steps(&mut job).map_err(|error: Error| error.in_file(&job.label))?;
    model.origin.source_files = each_once(job.files.opened);
    model.origin.further_files = each_once(job.files.hosted);
    model.origin.warnings = job.warnings.into_list();
    Ok(model)
}

fn each_once(mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    if files.len() > 1 {
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(file.clone()));
    }
    files
}

/// A reader may have done some of this already, where it can do better than a general step.
fn apply_options(model: &mut Model, job: &mut Job) -> Result<()> {
    let options = job.options;
    let has = |model: &Model, id| model.layout().provides(id);
    if options.scene.is_some() && model.origin.format != Format::Gltf {
        let cause = "only a glTF file has scenes to choose from";
        job.warn(WarningKind::UnmetOption, Place::Whole, cause);
    }
    if options.keep_scene && !model.keeps_scene() && !model.nodes().is_empty() {
        let cause = "the scene was flattened when it was baked; bake it with the scene kept";
        job.warn(WarningKind::UnmetOption, Place::Whole, cause);
    }
    let mut change = Affine3A::IDENTITY;
    if options.recenter && model.origin.format != Format::Obj {
        change = process::recenter(model)?;
    }
    if options.wants_normals() && has(model, AttributeId::POSITION) {
        process::generate_normals(model)?;
    }
    if options.generate_tangents && !has(model, AttributeId::TANGENT) {
        let needs = [AttributeId::POSITION, AttributeId::TEXCOORD];
        if model.count(Primitive::Triangles) > 0 && needs.iter().all(|&id| has(model, id)) {
            process::generate_tangents(model, Threads(options.threads))?;
        } else {
            let cause = "no tangents were generated: they need triangles with texture coordinates";
            job.warn(WarningKind::UnmetOption, Place::Whole, cause);
        }
    }
    let from = options.file_up_axis.unwrap_or(model.origin.up_axis);
    let to = options.up_axis.unwrap_or(from);
    let scale = options.scale.unwrap_or(1.0);
    let unit = model.origin.meters_per_unit.filter(|_| options.meters);
    if options.meters && unit.is_none() {
        let cause = "the file does not state its unit, so the model is not scaled to metres";
        job.warn(WarningKind::UnmetOption, Place::Whole, cause);
    }
    let conversion = Conversion::new(from, to, (f64::from(scale) * unit.unwrap_or(1.0)) as f32);
    process::convert(model, conversion)?;
    if unit.is_some() {
        // The factor was rounded to a float, which must not show in the result.
        model.origin.meters_per_unit = Some(1.0 / f64::from(scale));
    }
    change = conversion.matrix() * change;
    if options.left_handed && !model.origin.is_left_handed {
        change = process::mirror(model)? * change;
    }
    if change != Affine3A::IDENTITY {
        animate::change_space(model, &change)?;
    }
    if options.uv_origin.is_some_and(|origin| origin != model.origin.uv_origin) {
        process::flip_v(model)?;
    }
    options.index_width.map_or(Ok(()), |width| process::set_index_width(model, width))
}

fn warn_of_long_influences(model: &Model, job: &mut Job) {
    if let Some(most) = model.vertices().long_influences.values().map(Vec::len).max() {
        let cause = format!(
            "{} vertices have more than four joints, up to {most}; skinning on the GPU keeps the strongest four",
            model.vertices().long_influences.len()
        );
        job.warn(WarningKind::Approximated, Place::Whole, cause);
    }
}

/// The limits on what costs little to load, but much to play or export.
fn check_limits(model: &Model) -> Result<()> {
    let most = limits::current();
    if model.joints().len() > most.joints as usize {
        return Err(Error::too_many_joints(model.joints().len()));
    }
    if let Some(clip) = model.animations().iter().find(|it| it.frames > most.frames as usize) {
        let (name, frames, most) = (quoted(&clip.name), clip.frames, most.frames);
        return Err(Error::too_large(format!(
            "animation {name} has {frames} frames, more than the limit of {most} frames"
        )));
    }
    limits::check_depth(
        model.joints().len(),
        model.skeleton().bones.iter().map(|it| (it.joint, it.parent)),
    )
}
