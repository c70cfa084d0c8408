//! FBX, binary and text, through ufbx.

mod clips;
mod materials;
mod meshes;

use super::job::Job;
use super::scene::{Node, Role, Scene};
use super::{TextureMode, textures};
use crate::error::{Error, ErrorKind, Place, Result, quoted};
use crate::limits::{self, Resource};
use crate::model::{Axis, Format, Model, Transform, UvOrigin};
use glam::{Mat4, Vec3};
use std::cell::RefCell;
use ufbx::{CoordinateAxes, CoordinateAxis, ErrorType};

pub(super) fn read(bytes: &[u8], job: &mut Job) -> Result<Model> {
    let mut file = parse(bytes, None, job)?;
    if up_axis(file.settings.axes).is_none() {
        file = parse(bytes, Some(CoordinateAxes::right_handed_y_up()), job)?;
    }
    for warning in &file.metadata.warnings {
        job.warn(
            "repairs",
            Place::Whole,
            format!("ufbx repaired the file: {}", warning.description),
        );
    }
    let mut scene = Scene::default();
    let (materials, requests) = materials::read(&file, job);
    let mut channels = Vec::new();
    if job.options.like_obj2buf {
        meshes::read_like_obj2buf(&file, &mut scene)?;
    } else {
        scene.nodes = (&file.nodes).into_iter().map(read_node).collect::<Result<_>>()?;
        for node in &file.nodes {
            node.mesh
                .as_ref()
                .map_or(Ok(()), |mesh| meshes::read(node, mesh, &mut scene, &mut channels, job))?;
        }
        for stack in &file.anim_stacks {
            // Exporters write a take even when nothing moves.
            let clip = clips::read(&file, stack, &channels)?;
            scene.clips.extend(Some(clip).filter(|it| it.curves.each_curve().next().is_some()));
        }
    }
    if !file.nurbs_surfaces.is_empty()
        || !file.line_curves.is_empty()
        || !file.nurbs_curves.is_empty()
    {
        job.warn("skipped meshes", Place::Whole, "curves and NURBS surfaces are skipped");
    }
    let mut model = scene.into_model(Format::Fbx, materials, job)?;
    if job.options.like_obj2buf {
        model.uv_origin = UvOrigin::BottomLeft;
    }
    model.up_axis = up_axis(file.settings.axes).unwrap_or(Axis::Y);
    model.meters_per_unit =
        Some(file.settings.unit_meters).filter(|it| it.is_normal() && *it > 0.0);
    model.metadata.extend(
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

fn parse(bytes: &[u8], axes: Option<CoordinateAxes>, job: &Job) -> Result<ufbx::SceneRoot> {
    let cancelled = RefCell::new(None);
    let progress = |done: &ufbx::Progress| {
        if cancelled.borrow().is_some() {
            return ufbx::ProgressResult::Cancel;
        }
        let share = if axes.is_some() { 1.0 } else { done.bytes_read as f32 / bytes.len() as f32 };
        match job
            .report_progress(0.9 * Job::GEOMETRY_SHARE * share.min(1.0))
            .map_err(|it| cancelled.replace(Some(it)))
        {
            Ok(()) => ufbx::ProgressResult::Continue,
            Err(_) => ufbx::ProgressResult::Cancel,
        }
    };
    let options = ufbx::LoadOpts {
        file_format: ufbx::FileFormat::Fbx,
        ignore_embedded: job.options.textures == TextureMode::Skip,
        use_blender_pbr_material: true,
        // With these, a node's matrix is its parent's times its own.
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        target_axes: axes.unwrap_or_default(),
        node_depth_limit: job.options.limits.node_depth,
        temp_allocator: allocator(),
        result_allocator: allocator(),
        progress_cb: ufbx::ProgressCb::Ref(&progress),
        ..Default::default()
    };
    let parsed = ufbx::load_memory(bytes, options);
    // Near its end, ufbx goes on whatever the answer.
    let file = cancelled.take().map_or(parsed.map_err(|error| describe(&error)), Err)?;
    limits::spend(Resource::Memory, file.metadata.result_memory_used as u64).map(|()| file)
}

fn allocator() -> ufbx::AllocatorOpts {
    let room = usize::try_from(limits::left(Resource::Memory)).unwrap_or(usize::MAX);
    ufbx::AllocatorOpts { memory_limit: room.max(1), ..Default::default() }
}

fn describe(error: &ufbx::Error) -> Error {
    let kind = match error.type_ {
        ErrorType::OutOfMemory => ErrorKind::OutOfMemory,
        ErrorType::MemoryLimit if let Err(refusal) = limits::spend(Resource::Memory, u64::MAX) => {
            return refusal;
        }
        ErrorType::NodeDepthLimit => return limits::too_deep(),
        ErrorType::UnsupportedVersion => ErrorKind::Unsupported,
        _ => ErrorKind::Malformed,
    };
    let mut text = [0; 512];
    let length = ufbx::format_error(&mut text, error).min(text.len());
    let cause = String::from_utf8_lossy(&text[..length]);
    Error::new(
        kind,
        format!("the FBX data cannot be read: {}", cause.lines().next().unwrap_or_default()),
    )
}

fn vector(value: ufbx::Vec3) -> Vec3 {
    glam::DVec3::new(value.x, value.y, value.z).as_vec3()
}

fn quaternion(value: ufbx::Quat) -> [f32; 4] {
    [value.x, value.y, value.z, value.w].map(|it| it as f32)
}

fn matrix(it: &ufbx::Matrix) -> Mat4 {
    let columns = [
        it.m00, it.m10, it.m20, it.m01, it.m11, it.m21, it.m02, it.m12, it.m22, it.m03, it.m13,
        it.m23,
    ];
    glam::Affine3A::from_cols_array(&columns.map(|value| value as f32)).into()
}

fn read_node(node: &ufbx::Node) -> Result<Node> {
    let (name, ufbx::Transform { translation, rotation, scale }) =
        (node.element.name.to_string(), node.local_transform);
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
