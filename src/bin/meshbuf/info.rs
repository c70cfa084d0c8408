//! `meshbuf info`.

use crate::Failure;
use crate::input::Loading;
use crate::tree::{self, extras, lower_case, number};
use meshbuf::{AttributeId, Material, Mesh, Model, Primitive, TextureMode, UvOrigin};
use serde_json::{Value, json};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  meshbuf info house.obj
  meshbuf info --json assets.zip/hero.glb";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The model; it may be inside a zip archive
    file: PathBuf,
    /// Print everything, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    loading: Loading,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let model = arguments.loading.load(&arguments.file, TextureMode::Decode)?;
    let mut out = BufWriter::new(io::stdout().lock());
    if arguments.json {
        // A level's nodes as JSON values would take ten times the room of the model.
        let all_but_nodes = format!("{:#}", describe(&model));
        write!(out, "{},\n  \"nodes\": ", all_but_nodes.trim_end_matches('}').trim_end())?;
        tree::write_json(&model, &mut out)?;
        writeln!(out, "\n}}")?;
    } else {
        summarize(&model, &mut out)?;
    }
    Ok(out.flush()?)
}

fn count(mesh: &Mesh, primitive: Primitive) -> usize {
    if mesh.primitive == primitive { mesh.elements() } else { 0 }
}

fn triangles_by_material(model: &Model) -> Vec<usize> {
    let mut triangles = vec![0; model.materials().len()];
    for mesh in model.meshes() {
        if let Some(material) = mesh.material {
            triangles[material] += count(mesh, Primitive::Triangles);
        }
    }
    triangles
}

/// The names of the attributes in the order of their ids, with a tangent that is packed into the
/// normal.
fn attribute_names(model: &Model) -> Vec<&str> {
    let layout = model.layout();
    let mut names: Vec<_> =
        layout.attributes.iter().map(|attribute| (attribute.id, &*attribute.name)).collect();
    if layout.provides(AttributeId::TANGENT) && layout.attribute(AttributeId::TANGENT).is_none() {
        names.push((AttributeId::TANGENT, "tangent"));
    }
    names.sort();
    names.into_iter().map(|(_, name)| name).collect()
}

fn uv_origin(model: &Model) -> &'static str {
    if model.uv_origin() == UvOrigin::TopLeft { "top-left" } else { "bottom-left" }
}

fn describe(model: &Model) -> Value {
    let (layout, bounds) = (model.layout(), model.bounds());
    let shown = model.shown_bounds();
    let generated = layout
        .attributes
        .iter()
        .filter(|attribute| attribute.generated)
        .map(|attribute| &attribute.name);
    let meshes = model.meshes().iter().map(|mesh| {
        json!({
            "name": mesh.name,
            "object": mesh.object,
            "material": mesh.material.map(|index| &model.materials()[index].name),
            "triangles": count(mesh, Primitive::Triangles),
            "lines": count(mesh, Primitive::Lines),
            "points": count(mesh, Primitive::Points),
            "hidden": mesh.hidden,
            "extras": extras(mesh.extras.as_ref()),
        })
    });
    let joints = model.joints().iter().map(|joint| {
        json!({"name": joint.name, "parent": joint.parent.map_or(-1, |parent| parent as i64)})
    });
    let animations = model.animations().iter().map(|clip| {
        json!({
            "name": clip.name,
            "type": clip.kind as u8,
            "frames": clip.frames,
            "fps": number(clip.fps),
            "seconds": clip.seconds(),
            "loop": clip.loops,
        })
    });
    let materials = model.materials().iter().zip(triangles_by_material(model));
    json!({
        "format": model.format().name(),
        "vertices": model.vertex_count(),
        "triangles": model.count(Primitive::Triangles),
        "lines": model.count(Primitive::Lines),
        "points": model.count(Primitive::Points),
        "bounds": [bounds.min.map(number), bounds.max.map(number)],
        "shown_bounds": [shown.min.map(number), shown.max.map(number)],
        "offset": model.offset(),
        "up_axis": lower_case(model.up_axis()),
        "color_space": lower_case(model.color_space()),
        "lods": model.lods().map(|lod| json!({"triangles": lod.triangles, "error": number(lod.error)})).collect::<Value>(),
        "variants": model.variant_names(),
        "left_handed": model.is_left_handed(),
        "meters_per_unit": model.meters_per_unit(),
        "uv_origin": uv_origin(model),
        "stride": layout.stride,
        "index_size": model.index_width().map_or(0, |width| width.bytes()),
        "attributes": attribute_names(model),
        "generated": generated.collect::<Vec<_>>(),
        "meshes": meshes.collect::<Value>(),
        "materials": materials.map(|(material, triangles)| describe_material(model, material, triangles)).collect::<Value>(),
        "joints": joints.collect::<Value>(),
        "attachments": model.attachments().iter().map(|attachment| json!({"name": attachment.name})).collect::<Value>(),
        "morph_targets": model.morph_targets().iter().map(|target| json!({"name": target.name, "object": target.object})).collect::<Value>(),
        "animations": animations.collect::<Value>(),
        "keeps_scene": model.keeps_scene(),
        "scenes": model.scene_names(),
        "extras": extras(model.extras()),
        "cameras": model.cameras().iter().map(|camera| tree::describe_camera(model, camera)).collect::<Value>(),
        "lights": model.lights().iter().map(|light| tree::describe_light(model, light)).collect::<Value>(),
        "metadata": model.metadata(),
        "warnings": model.warnings().iter().map(ToString::to_string).collect::<Value>(),
        "warning_kinds": model.warnings().iter().map(|warning| warning.kind().name()).collect::<Value>(),
    })
}

fn describe_material(model: &Model, material: &Material, triangles: usize) -> Value {
    let textures = material.textures.iter().filter_map(|texture| {
        let image = &model.images()[texture.image?];
        let mut about =
            json!({"file": image.file(), "width": image.width(), "height": image.height()});
        if let Some(format) = image.block_format() {
            about["blocks"] = lower_case(format).into();
            about["levels"] = image.levels().count().into();
        }
        if image.basis().is_some() {
            about["blocks"] = "basis".into();
        }
        Some((texture.slot.name(), about))
    });
    json!({
        "name": material.name,
        "triangles": triangles,
        "diffuse": material.diffuse.map(number),
        "opacity": number(material.opacity),
        "alpha_mode": lower_case(material.alpha_mode),
        "textures": textures.collect::<Value>(),
        "extras": extras(material.extras.as_ref()),
    })
}

fn summarize(model: &Model, out: &mut impl Write) -> io::Result<()> {
    let (layout, bounds) = (model.layout(), model.bounds());
    let indices =
        model.index_width().map_or("no".into(), |width| format!("{}-bit", 8 * width.bytes()));
    writeln!(
        out,
        "format      {}, {} up, UV origin {}",
        model.format().name(),
        lower_case(model.up_axis()),
        uv_origin(model)
    )?;
    writeln!(
        out,
        "vertices    {} of {} bytes, {indices} indices",
        model.vertex_count(),
        layout.stride
    )?;
    writeln!(out, "attributes  {}", attribute_names(model).join(", ").escape_debug())?;
    let kinds = [
        (Primitive::Triangles, "triangles"),
        (Primitive::Lines, "lines"),
        (Primitive::Points, "points"),
    ];
    for (primitive, name) in kinds.into_iter().filter(|&(primitive, _)| model.count(primitive) > 0)
    {
        writeln!(out, "{name:11} {}", model.count(primitive))?;
    }
    for (level, lod) in model.lods().enumerate().skip(1) {
        writeln!(out, "level {level:<5} {} triangles, error {}", lod.triangles, lod.error)?;
    }
    writeln!(out, "bounds      {:?} to {:?}", bounds.min, bounds.max)?;
    if let Some(metres) = model.meters_per_unit() {
        writeln!(out, "unit        {} m", metres as f32)?;
    }
    if model.offset() != [0.0; 3] {
        writeln!(out, "offset      {:?}", model.offset())?;
    }
    list(out, "meshes", model.meshes().iter(), |mesh| {
        let material =
            mesh.material.map(|index| format!(", material {:?}", model.materials()[index].name));
        let kind = kinds
            .iter()
            .find(|(primitive, _)| *primitive == mesh.primitive)
            .map_or("", |(_, name)| name);
        let hidden = if mesh.hidden { ", hidden" } else { "" };
        format!(
            "{:?}: {} {kind}{}{hidden}",
            mesh.name,
            mesh.elements(),
            material.unwrap_or_default()
        )
    })?;
    list(out, "materials", model.materials().iter(), |material| {
        let maps = material.textures.iter().map(|texture| {
            let slot = texture.slot.name();
            match texture.image.map(|index| &model.images()[index]) {
                Some(image) => {
                    format!(
                        "\n    {slot} map {:?}, {} by {}",
                        image.file(),
                        image.width(),
                        image.height()
                    )
                }
                None => format!("\n    {slot} map {:?}, not loaded", texture.path),
            }
        });
        let Material { name, diffuse, opacity, .. } = material;
        format!("{name:?}: diffuse {diffuse:?}, opacity {opacity}{}", maps.collect::<String>())
    })?;
    if model.scene_names().len() > 1 {
        list(out, "scenes", model.scene_names().iter(), |name| format!("{name:?}"))?;
    }
    tree::write_text(model, out)?;
    list(out, "joints", model.joints().iter(), |joint| format!("{:?}", joint.name))?;
    list(out, "attachments", model.attachments().iter(), |attachment| {
        format!("{:?}", attachment.name)
    })?;
    list(out, "morphs", model.morph_targets().iter(), |target| {
        format!("{:?} of {:?}", target.name, target.object)
    })?;
    list(out, "animations", model.animations().iter(), |clip| {
        let (name, seconds, loops) =
            (&clip.name, clip.seconds(), if clip.loops { ", loops" } else { "" });
        let kind = ["skeletal", "frame", "both"][clip.kind as usize - 1];
        format!(
            "{name:?}: {kind}, {} frames at {} a second, {seconds:.2} s{loops}",
            clip.frames, clip.fps
        )
    })?;
    list(out, "metadata", model.metadata().iter(), |(key, value)| format!("{key:?}: {value:?}"))?;
    for warning in model.warnings() {
        writeln!(out, "warning: {warning}")?;
    }
    Ok(())
}

fn list<T>(
    out: &mut impl Write,
    title: &str,
    items: impl ExactSizeIterator<Item = T>,
    line: impl Fn(T) -> String,
) -> io::Result<()> {
    const SHOWN: usize = 20;
    let count = items.len();
    if count > 0 {
        writeln!(out, "{title:11} {count}")?;
    }
    for item in items.take(SHOWN) {
        writeln!(out, "  {}", line(item))?;
    }
    if count > SHOWN {
        writeln!(out, "  and {} more, which --json lists", count - SHOWN)?;
    }
    Ok(())
}
