//! Writes binary glTF.

mod builder;
mod clips;
mod images;
mod json;
mod materials;
mod meshes;
mod nodes;
mod range;
mod targets;

use crate::base::error::Result;
use crate::base::memory;
use crate::base::warning::WarningKind;
use crate::formats::Output;
use crate::model::{Axis, Model, UvOrigin};
use crate::process::{self, Conversion};
use builder::Builder;
use serde_json::json;

pub(in crate::formats) fn write(model: &Model, output: &mut Output) -> Result<()> {
    // The steps below copy the model's lists, and hold its joints as JSON values.
    memory::require_room(8 * model.list_bytes())?;
    let model = &in_gltf_conventions(model, output)?;
    range::check_rig(model)?;
    let mut file = Builder::default();
    materials::write(model, &mut file, output)?;
    let mut tree = nodes::write(model, &mut file, output)?;
    let objects = meshes::write(model, &mut tree, &mut file, output)?;
    clips::write(model, &tree, &objects, &mut file, output)?;

    let mut fields = json!({"asset": {"version": "2.0", "generator": "meshbuf"}});
    let copyright =
        model.origin.metadata.iter().find(|(key, _)| key.eq_ignore_ascii_case("copyright"));
    if let Some((_, copyright)) = copyright {
        fields["asset"]["copyright"] = json!(copyright);
    }
    if !tree.roots.is_empty() {
        file.list("scenes").push(&json!({"nodes": tree.roots}))?;
        fields["scene"] = json!(0);
    }
    file.finish(fields, output)
}

fn in_gltf_conventions(model: &Model, output: &mut Output) -> Result<Model> {
    let (mut model, conversion) =
        (model.clone(), Conversion::new(model.origin.up_axis, Axis::Y, 1.0));
    if model.origin.up_axis != Axis::Y {
        memory::require_room(model.motion_bytes())?;
        process::convert(&mut model, conversion)?;
        crate::animate::change_space(&mut model, &conversion.matrix())?;
    }
    if model.origin.uv_origin != UvOrigin::TopLeft {
        process::flip_v(&mut model)?;
    }
    if let Some(metres) = model.origin.meters_per_unit.filter(|it| (it - 1.0).abs() > 1e-5) {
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
