//! FBX, binary and text, through ufbx.

mod clips;
mod materials;
mod meshes;
mod parse;
mod values;
mod weld;

use super::job::Job;
use super::{flatten, textures};
use crate::assemble::{Node, Role, Scene};
use crate::base::error::{Error, Place, Result, quoted};
use crate::base::memory::{self, Lease};
use crate::base::warning::WarningKind;
use crate::model::{Axis, Format, Model, Transform, UvOrigin};
use glam::Vec3;
use parse::parse;
use ufbx::{CoordinateAxes, CoordinateAxis};
use values::{matrix, quaternion, vector};

pub(super) fn read(bytes: &[u8], job: &mut Job) -> Result<Model> {
    let mut file = parse(bytes, None, job)?;
    if up_axis(file.settings.axes).is_none() {
        drop(file);
        file = parse(bytes, Some(CoordinateAxes::right_handed_y_up()), job)?;
    }
    let _parsed = Lease::taken(file.metadata.result_memory_used)?;
    for warning in &file.metadata.warnings {
        job.warn(
            WarningKind::Repaired,
            Place::Whole,
            format!("ufbx repaired the file: {}", warning.description),
        );
    }
    let mut scene = Scene::default();
    let (materials, requests) = materials::read(&file, job)?;
    if job.options.like_obj2buf {
        meshes::read_like_obj2buf(&file, &mut scene, job)?;
    } else {
        for node in &file.nodes {
            memory::push(&mut scene.nodes, read_node(node)?)?;
        }
        let mut meshes = meshes::Reader::default();
        for node in &file.nodes {
            if let Some(mesh) = &node.mesh {
                meshes.place(node, mesh, &mut scene, job)?;
            }
        }
        let channels = meshes.into_blends();
        for stack in &file.anim_stacks {
            // Exporters write a take even when nothing moves.
            let clip = clips::read(&file, stack, &channels)?;
            if clip.curves.each_curve().next().is_some() {
                memory::push(&mut scene.clips, clip)?;
            }
        }
    }
    if !file.nurbs_surfaces.is_empty()
        || !file.line_curves.is_empty()
        || !file.nurbs_curves.is_empty()
    {
        job.warn(
            WarningKind::SkippedGeometry,
            Place::Whole,
            "curves and NURBS surfaces are skipped",
        );
    }
    let mut model = flatten::flatten(scene, Format::Fbx, job)?;
    model.look.materials = materials;
    if job.options.like_obj2buf {
        model.origin.uv_origin = UvOrigin::BottomLeft;
    }
    model.origin.up_axis = up_axis(file.settings.axes).unwrap_or(Axis::Y);
    model.origin.meters_per_unit =
        Some(file.settings.unit_meters).filter(|it| it.is_normal() && *it > 0.0);
    model.origin.metadata.extend(
        Some(("generator".into(), file.metadata.creator.to_string())).filter(|it| !it.1.is_empty()),
    );
    textures::attach(&mut model, &requests, job)?;
    Ok(model)
}

/// `None` for axes that a model cannot state: left-handed ones, or with up along a negative axis.
fn up_axis(CoordinateAxes { right, up, front }: CoordinateAxes) -> Option<Axis> {
    let direction = |axis: CoordinateAxis| {
        Some(*Vec3::AXES.get(axis as usize / 2)? * [1.0, -1.0][axis as usize % 2])
    };
    let [Some(right), Some(up), Some(front)] = [right, up, front].map(direction) else {
        return Some(Axis::Y);
    };
    let axis = [Axis::X, Axis::Y, Axis::Z][up.abs().max_position()];
    (right.cross(up).dot(front) >= 0.0 && up.max_element() > 0.0).then_some(axis)
}

fn read_node(node: &ufbx::Node) -> Result<Node> {
    let (name, ufbx::Transform { translation, rotation, scale }) =
        (memory::text(&node.element.name)?, node.local_transform);
    let rest = Transform {
        translation: vector(translation).into(),
        rotation: quaternion(rotation),
        scale: vector(scale).into(),
    };
    let parent = node.parent.as_ref().map(|parent| parent.element.typed_id as usize);
    if !rest.is_finite() || parent >= Some(node.element.typed_id as usize) {
        return Err(Error::malformed(format!(
            "node {} has a broken transform or parent",
            quoted(&name)
        )));
    }
    let role = match () {
        () if node.bone.is_some() => Role::Bone,
        () if node.mesh.is_some() || node.is_root || node.is_scale_helper => Role::Structure,
        () => Role::Plain,
    };
    Ok(Node { name, parent, rest: rest.into(), matrix: matrix(&node.node_to_parent), role })
}
