//! Writes binary glTF.

mod builder;
mod clips;
mod materials;
mod meshes;
mod nodes;

use crate::error::{Error, Result};
use crate::formats::save::Output;
use crate::formats::{LoadOptions, TextureMode};
use crate::limits::Limits;
use crate::memory;
use crate::model::{Axis, Model, UvOrigin};
use crate::process::{self, Conversion};
use builder::Builder;
use serde_json::{Value, json};
use std::io::Write;

pub(in crate::formats) fn write(model: &Model, output: &mut Output) -> Result<()> {
    let images: usize = model.images.iter().map(|it| it.data.len()).sum();
    // JSON values take many times the room of what they describe.
    memory::probe(
        24 * model.list_bytes() + 3 * (model.geometry_bytes() + model.motion_bytes() + images),
    )?;
    let model = &in_gltf_conventions(model, output)?;
    let mut file = Builder::default();
    let mut asset = json!({"version": "2.0", "generator": "meshbuf"});
    if let Some((_, copyright)) =
        model.metadata.iter().find(|it| it.0.eq_ignore_ascii_case("copyright"))
    {
        asset["copyright"] = json!(copyright);
    }
    file.document.insert("asset".into(), asset);
    materials::write(model, &mut file, output)?;
    let mut tree = nodes::write(model, &mut file, output);
    let objects = meshes::write(model, &mut tree, &mut file, output);
    clips::write(model, &tree, &objects, &mut file, output);
    if file.has_overflowed {
        return Err(Error::too_large("in glTF's terms, a value goes beyond the range of a float"));
    }
    if !tree.roots.is_empty() {
        file.push("scenes", json!({"nodes": tree.roots}));
        file.document.insert("scene".into(), json!(0));
    }

    let (size, mut binary) = (file.binary.len(), std::mem::take(&mut file.binary));
    if size > 0 {
        file.push("buffers", json!({"byteLength": size}));
    }
    let mut text = Value::Object(file.document).to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    binary.resize(size.next_multiple_of(4), 0);
    let chunks =
        [(b"JSON", &text), (b"BIN\0", &binary)].into_iter().filter(|chunk| !chunk.1.is_empty());
    let total = u32::try_from(12 + chunks.clone().map(|chunk| 8 + chunk.1.len()).sum::<usize>());
    let total = total.map_err(|_| Error::too_large("the file would pass GLB's limit of 4 GiB"))?;
    let mut bytes = memory::with_room(total as usize)?;
    bytes.extend([*b"glTF", 2u32.to_le_bytes(), total.to_le_bytes()].as_flattened());
    for (kind, chunk) in chunks {
        bytes.extend([(chunk.len() as u32).to_le_bytes(), *kind].as_flattened());
        bytes.extend(chunk);
    }
    drop((text, binary));
    if !model.joints().is_empty() || !model.attachments().is_empty() {
        check_by_reading(&bytes)?;
    }
    output.add_main(|out| out.write_all(&bytes))
}

/// Transforms that are finite one by one can overflow when a reader composes or inverts them.
fn check_by_reading(file: &[u8]) -> Result<()> {
    let limits =
        Limits { memory: u64::MAX, frames: u32::MAX, node_depth: u32::MAX, ..Limits::default() };
    let options =
        LoadOptions { textures: TextureMode::Skip, threads: 1, limits, ..LoadOptions::default() };
    Model::from_bytes(file, &options)
        .map(drop)
        .map_err(|error| Error::new(error.kind(), error.cause()).within("in glTF's terms"))
}

fn in_gltf_conventions(model: &Model, output: &mut Output) -> Result<Model> {
    let (mut model, conversion) = (model.clone(), Conversion::new(model.up_axis, Axis::Y, 1.0));
    if model.up_axis != Axis::Y {
        process::convert(&mut model, conversion)?;
        crate::animate::change_space(&mut model, &conversion.matrix());
    }
    if model.uv_origin != UvOrigin::TopLeft {
        process::flip_v(&mut model)?;
    }
    if let Some(metres) = model.meters_per_unit.filter(|it| (it - 1.0).abs() > 1e-5) {
        output.warn(
            "units",
            format!(
                "glTF is in metres; set the scale to {} to keep the model's size",
                metres as f32
            ),
        );
    }
    Ok(model)
}
