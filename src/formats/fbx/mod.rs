//! FBX, binary and text, through ufbx.

mod cameras;
mod clips;
mod extrapolation;
mod extras;
mod maps;
mod materials;
mod meshes;
mod nodes;
mod parse;
mod shape_keys;
mod skins;
mod values;
mod weld;

use super::job::Job;
use super::{scenes, textures};
use crate::assemble::SceneBuilder;
use crate::base::error::{Place, Result};
use crate::base::memory::{self, Lease};
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::model::{Axis, ColorSpace, Format, Model, UvOrigin};
use parse::{mended_text, parse};
use ufbx::CoordinateAxes;
use values::{is_from_blender, up_axis};

pub(super) fn read(bytes: &[u8], job: &mut Job) -> Result<Model> {
    let bytes = bytes.strip_prefix(text::UTF8_MARK).unwrap_or(bytes);
    let mended = mended_text(bytes)?;
    let bytes = mended.as_ref().map_or(bytes, |mended| mended);
    let mut file = parse(bytes, None, job)?;
    if up_axis(file.settings.axes).is_none() {
        drop(file);
        file = parse(bytes, Some(CoordinateAxes::right_handed_y_up()), job)?;
    }
    let _parsed = Lease::taken(file.metadata.result_memory_used)?;
    warn_of_repairs(&file, job);
    let mut scene = SceneBuilder::default();
    let look = materials::read(&file, job)?;
    if job.options.like_obj2buf {
        meshes::read_like_obj2buf(&file, &mut scene, job)?;
    } else {
        scene.scene.is_kept = job.options.keep_scene;
        scene.scene.extras = extras::read(&file.metadata.scene_props, job)?;
        scene.nodes = nodes::read(&file, job)?;
        let mut meshes = meshes::Reader::new(&look.mappings);
        for node in &file.nodes {
            cameras::add(node, &mut scene.scene, job)?;
            if let Some(mesh) = &node.mesh {
                meshes.place(node, mesh, &mut scene, job)?;
            }
        }
        scene.blends_dual_quaternions = skins::choose_dual_quaternions(&file, job);
        let channels = meshes.into_blends();
        for stack in &file.anim_stacks {
            // Exporters write a take even when nothing moves.
            let clip = clips::read(&file, stack, &channels, job)?;
            if clip.curves.each_curve().next().is_some() {
                memory::push(&mut scene.clips, clip)?;
            }
        }
    }
    warn_of_unread_parts(&file, job);
    let mut model = scenes::finish(scene, Format::Fbx, job)?;
    model.look.materials = look.materials;
    // FBX does not state a colour space. Blender writes the linear colours that its materials hold.
    if is_from_blender(&file) {
        model.look.conventions.material_colors = ColorSpace::Linear;
    }
    if job.options.like_obj2buf {
        model.origin.uv_origin = UvOrigin::BottomLeft;
    }
    model.origin.up_axis = up_axis(file.settings.axes).unwrap_or(Axis::Y);
    model.origin.meters_per_unit =
        Some(file.settings.unit_meters).filter(|meters| meters.is_normal() && *meters > 0.0);
    if !file.metadata.creator.is_empty() {
        model.origin.metadata.push(("generator".into(), file.metadata.creator.to_string()));
    }
    textures::attach(&mut model, &look.requests, job)?;
    Ok(model)
}

fn warn_of_repairs(file: &ufbx::Scene, job: &mut Job) {
    // MotionBuilder keeps binary data in strings, so bad text only counts in a name.
    let has_bad_name = || {
        let nodes = file.nodes.iter().map(|own| &own.element);
        let materials = file.materials.iter().map(|own| &own.element);
        let takes = file.anim_stacks.iter().map(|own| &own.element);
        let shapes = file.blend_channels.iter().map(|own| &own.element);
        let mut named = nodes.chain(materials).chain(takes).chain(shapes);
        named.any(|own| own.name.contains(char::REPLACEMENT_CHARACTER))
    };
    for warning in &file.metadata.warnings {
        let cause = match warning.type_ {
            ufbx::WarningType::BadUnicode if !has_bad_name() => continue,
            ufbx::WarningType::BadUnicode => {
                "some names are not UTF-8, and lose letters".to_owned()
            }
            _ => format!("ufbx repaired the file: {}", warning.description),
        };
        job.warn(WarningKind::Repaired, Place::Whole, cause);
    }
}

fn warn_of_unread_parts(file: &ufbx::Scene, job: &mut Job) {
    use WarningKind::{SkippedAnimation, SkippedGeometry};
    let curves = file.nurbs_surfaces.len() + file.line_curves.len() + file.nurbs_curves.len();
    let unplaced = file.meshes.iter().filter(|mesh| mesh.element.instances.is_empty()).count();
    let is_bare = |mesh: &&ufbx::Mesh| mesh.num_vertices > 0 && mesh.num_faces == 0;
    let bare = (&file.meshes).into_iter().filter(is_bare).count();
    for (count, kind, cause) in [
        (curves, SkippedGeometry, "curves and NURBS surfaces are skipped"),
        (unplaced, SkippedGeometry, "meshes that no node shows are skipped"),
        (bare, SkippedGeometry, "meshes with vertices but no faces are skipped"),
        (file.constraints.len(), SkippedAnimation, "constraints are skipped"),
        (file.cache_deformers.len(), SkippedAnimation, "geometry caches are skipped"),
    ] {
        if count > 0 {
            job.warn(kind, Place::Whole, cause);
        }
    }
}
