//! Mends the surfaces that readers describe, and makes a model of those that no nodes place.

use super::job::Job;
use crate::assemble::{Builder, Marks, Part, Placing, Repairs, Surface};
use crate::base::error::{Place, Result, quoted};
use crate::base::parallel::Threads;
use crate::base::warning::WarningKind;
use crate::model::{Attribute, Format, Layout, Mesh, Model};
use glam::Mat4;

/// A surface in model space, which becomes one mesh.
pub(super) struct NamedSurface<'a> {
    pub(super) surface: Surface<'a>,
    pub(super) name: String,
    pub(super) material: Option<usize>,
}

/// Mends the surfaces and makes a model with a mesh for each. Surfaces of triangles must come
/// first. Influences must be normalised, and name the model's joints.
pub(super) fn assemble(
    format: Format,
    surfaces: &mut [NamedSurface],
    attributes: Vec<Attribute>,
    job: &mut Job,
) -> Result<Model> {
    let mut marks = Marks::default();
    for NamedSurface { surface, name, .. } in &mut *surfaces {
        repair(surface, name, &mut marks, job)?;
    }
    let mut builder = Builder::default();
    for NamedSurface { surface, name, material } in &*surfaces {
        let corners = 0..surface.corners.count();
        if corners.is_empty() {
            continue;
        }
        // A placing gives normals length 1. It would also renumber joints, which is not wanted.
        let placing = surface.influences.is_none().then(|| Placing {
            matrix: Mat4::IDENTITY,
            joints: Vec::new(),
            carrier: None,
        });
        builder.add_part(Part { surface, placing, first_target: 0, is_one_mesh: true })?;
        let mesh = Mesh::new(surface.primitive, corners);
        builder.add_mesh(Mesh { name: name.clone(), material: *material, ..mesh })?;
    }
    let (layout, threads) = (Layout::packed(attributes)?, Threads(job.options.threads));
    Ok(Model::new(format, builder.finish(layout, Vec::new(), threads)?))
}

pub(super) fn warn_if_empty(model: &Model, job: &mut Job) {
    if model.meshes().is_empty() {
        job.warn(WarningKind::Empty, Place::Whole, "the file has no meshes");
    }
}

/// Checks and mends a surface, and warns of each kind of repair.
pub(super) fn repair(
    surface: &mut Surface,
    name: &str,
    marks: &mut Marks,
    job: &mut Job,
) -> Result<()> {
    let Repairs { has_dropped_elements, cleared_values, has_replaced_normals } =
        surface.repair(marks)?;
    let mut warn = |what: &str| {
        let mesh = if name.is_empty() { "a mesh".into() } else { format!("mesh {}", quoted(name)) };
        job.warn(WarningKind::Repaired, Place::Whole, format!("in {mesh}, {what}"));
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
