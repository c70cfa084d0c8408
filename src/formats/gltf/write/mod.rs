//! Writes binary glTF.

mod attributes;
mod bindings;
mod builder;
mod cameras;
mod clips;
mod extras;
mod grid;
mod images;
mod json;
mod materials;
mod meshes;
mod nodes;
mod skin;
mod targets;
mod views;

use super::schema::{ASSET_EXTRAS, DOCUMENT_EXTRAS};
use crate::base::error::Result;
use crate::base::memory;
use crate::base::warning::WarningKind;
use crate::formats::{Output, SaveOptions};
use crate::model::{Axis, Model, UvOrigin};
use crate::process::{self, Conversion};
use bindings::Bindings;
use builder::Builder;
use nodes::Tree;
use serde_json::json;
use skin::Skin;

pub(in crate::formats) fn write(
    model: &Model,
    options: &SaveOptions,
    output: &mut Output,
) -> Result<()> {
    // The steps below copy the model's lists.
    memory::require_room(4 * model.list_bytes())?;
    let model = &in_gltf_conventions(model, output)?;
    output.warn_of_dual_quaternions(model, "glTF");
    let mut file = Builder::new(options);
    materials::write(model, &mut file, output)?;
    let bindings = Bindings::new(model)?;
    let mut tree = Tree::new(model, &bindings, output)?;
    let mut skin = Skin::new(model, &bindings, &tree)?;
    let objects = meshes::write(model, &bindings, &mut tree, &mut skin, &mut file, output)?;
    skin.write(model, &mut tree, &mut file)?;
    clips::write(model, &tree, &objects, &mut file, output)?;

    let mut fields = json!({"asset": {"version": "2.0", "generator": "meshbuf"}});
    cameras::write(model, &mut tree, &mut fields, &mut file, output)?;
    materials::write_variants(model, &mut fields, &mut file);
    tree.write(&mut file, output)?;
    let metadata_value = |wanted: &str| {
        let found = model.metadata().iter().find(|(key, _)| key.eq_ignore_ascii_case(wanted));
        found.map(|(_, value)| value.as_str())
    };
    if let Some(copyright) = metadata_value("copyright") {
        fields["asset"]["copyright"] = json!(copyright);
    }
    extras::add_text(metadata_value(ASSET_EXTRAS), &mut fields["asset"], output)?;
    extras::add_text(metadata_value(DOCUMENT_EXTRAS), &mut fields, output)?;
    if !tree.roots.is_empty() {
        let mut scene = json!({"nodes": tree.roots});
        if let Some(name) =
            model.scene.names.get(model.scene.number).filter(|name| !name.is_empty())
        {
            scene["name"] = json!(name);
        }
        extras::add(model.extras(), &mut scene, output)?;
        file.list("scenes").push(&scene)?;
        fields["scene"] = json!(0);
    }
    file.finish(fields, output)
}

fn in_gltf_conventions(model: &Model, output: &mut Output) -> Result<Model> {
    let (mut model, conversion) =
        (model.try_clone()?, Conversion::new(model.origin.up_axis, Axis::Y, 1.0));
    // False bounds would give quantised positions a grid that cuts them off.
    if model.origin.takes_bounds_on_trust() {
        model.geometry.measure()?;
    }
    if model.origin.up_axis != Axis::Y {
        memory::require_room(model.motion_bytes())?;
        process::convert(&mut model, conversion)?;
        crate::animate::change_space(&mut model, &conversion.matrix())?;
    }
    if model.origin.uv_origin != UvOrigin::TopLeft {
        process::flip_v(&mut model)?;
    }
    materials::add_material_for_vertex_alpha(&mut model)?;
    if let Some(metres) = model.origin.meters_per_unit.filter(|unit| (unit - 1.0).abs() > 1e-5) {
        output.warn(
            WarningKind::Convention,
            format!(
                "glTF is in metres; set the scale to {} to keep the model's size",
                metres as f32
            ),
        );
    }
    Ok(model)
}
