//! Writes OBJ, with an MTL library and the images beside it.

use super::mtl::{CHANNEL_LETTERS, MAP_KEYWORDS};
use crate::base::error::Result;
use crate::base::memory::GrowingBytes;
use crate::base::warning::WarningKind;
use crate::formats::{Output, still};
use crate::model::{
    Attribute, AttributeId, Axis, Channel, Material, Model, Optics, Primitive, SourceSmoothing,
    Texture, UvOrigin, Wrap,
};
use std::collections::HashSet;
use std::io::{self, Write};

pub(in crate::formats) fn write(model: &Model, output: &mut Output) -> Result<()> {
    output.warn_of_axis(model, "OBJ", Axis::Y);
    let holds = |attribute: &Attribute| {
        use AttributeId as Id;
        [Id::POSITION, Id::TEXCOORD, Id::NORMAL, Id::COLOR].contains(&attribute.id)
    };
    let model = &*still::prepare(model, "OBJ", holds, output)?;
    if matches!(model.origin.smoothing, SourceSmoothing::UnusedGroups) {
        output.warn(
            WarningKind::SkippedGeometry,
            "smoothing groups are not written; generate normals to keep their effect",
        );
    }
    warn_of_bare_elements(model, output);
    warn_of_materials(model, output);
    output.warn_of_alpha_modes(model, "OBJ")?;
    let materials = material_names(&model.look.materials);
    let library = if materials.is_empty() {
        String::new()
    } else {
        write_library(model, &materials, output)?
    };
    output.write_main(|out| write_geometry(model, &library, &materials, out))
}

/// Warns of what OBJ's points and lines cannot refer to. Beside triangles, their values are mostly
/// mere fillers.
fn warn_of_bare_elements(model: &Model, output: &mut Output) {
    let has = |id| model.layout().provides(id);
    let loses_texcoords = model.count(Primitive::Points) > 0 && has(AttributeId::TEXCOORD);
    let has_only_bare = model.count(Primitive::Triangles) == 0 && !model.meshes().is_empty();
    if has_only_bare && (has(AttributeId::NORMAL) || loses_texcoords) {
        let cause = "in OBJ, lines have no normals, and points have neither normals nor texture coordinates";
        output.warn(WarningKind::SkippedGeometry, cause);
    }
}

fn warn_of_materials(model: &Model, output: &mut Output) {
    output.warn_of_variants(model, "OBJ");
    let mut lose = |cause: String| output.warn(WarningKind::SkippedMaterial, cause);
    for material in model.materials() {
        if material.optics != Optics::default() {
            lose("OBJ cannot hold the values of glTF's further material extensions".into());
        }
        for map in &material.textures {
            if !matches!(map.wrap, [Wrap::Repeat, Wrap::Repeat] | [Wrap::Clamp, Wrap::Clamp]) {
                lose(
                    "in OBJ a texture repeats or clamps as a whole; others are made to repeat"
                        .into(),
                );
            }
            if !MAP_KEYWORDS.iter().any(|&(_, slot)| slot == map.slot) {
                lose(format!("OBJ cannot hold {} maps", map.slot.name()));
            } else if map.rotation != 0.0 || map.texcoord != 0 {
                lose("in OBJ a texture cannot rotate, nor have a second set of coordinates".into());
            }
        }
    }
}

/// A name of its own for each material, whatever the case of its letters.
fn material_names(materials: &[Material]) -> Vec<String> {
    let (mut names, mut taken) = (Vec::new(), HashSet::new());
    for (mut number, material) in materials.iter().enumerate() {
        let mut wanted = name(&material.name);
        if matches!(wanted.as_str(), "" | "(null)") {
            wanted = "material".into();
        }
        let mut candidate = wanted.clone();
        while !taken.insert(candidate.to_lowercase()) {
            candidate = format!("{wanted}.{number}");
            number += 1;
        }
        names.push(candidate);
    }
    names
}

/// Adds the images and the MTL library, and returns the library's name.
fn write_library(model: &Model, names: &[String], output: &mut Output) -> Result<String> {
    let mut images = Vec::new();
    for image in &model.look.images {
        images.push(output.add_image(image)?);
    }
    let mut text = GrowingBytes::default();
    for (material, name) in model.look.classic_materials().iter().zip(names) {
        write_material(model, material, name, &images, &mut text)?;
    }
    let stem = name(&output.path().file_stem().unwrap_or_default().to_string_lossy());
    output.add_file(&stem.replace(['\\', '"'], "_"), "mtl", &text.0)
}

/// A name that reads back as itself: no line end, no comment, no continuation.
fn name(text: &str) -> String {
    let mut text = text.trim().replace(char::is_control, "_");
    if text.ends_with('\\') {
        text.push('_');
    }
    let words = text.split(' ').map(|word| if word == "#" { "_" } else { word });
    words.collect::<Vec<_>>().join(" ")
}

fn write_geometry(
    model: &Model,
    library: &str,
    materials: &[String],
    out: &mut impl Write,
) -> io::Result<()> {
    let layout = model.layout();
    if model.origin.offset != [0.0; 3] {
        let [x, y, z] = model.origin.offset;
        writeln!(out, "# Add {x} {y} {z} to a position to undo the recentring.")?;
    }
    if !materials.is_empty() {
        writeln!(out, "mtllib {library}")?;
    }
    let channels = layout.attribute(AttributeId::COLOR).map_or(0, |color| color.components.into());
    let classic_color = model.look.classic_vertex_color();
    for vertex in model.each_vertex() {
        let [x, y, z] = layout.position(vertex).into();
        write!(out, "v {x} {y} {z}")?;
        if channels > 0 {
            let color = classic_color(layout.decode(AttributeId::COLOR, vertex));
            color[..channels].iter().try_for_each(|value| write!(out, " {value}"))?;
        }
        writeln!(out)?;
    }
    for [u, v, ..] in model.decode(AttributeId::TEXCOORD).into_iter().flatten() {
        writeln!(
            out,
            "vt {u} {}",
            if model.origin.uv_origin == UvOrigin::TopLeft { 1.0 - v } else { v }
        )?;
    }
    for [x, y, z, _] in model.decode(AttributeId::NORMAL).into_iter().flatten() {
        writeln!(out, "vn {x} {y} {z}")?;
    }

    let has = [AttributeId::TEXCOORD, AttributeId::NORMAL].map(|id| layout.provides(id));
    let (mut object, mut group, mut material) = ("", "", None);
    for mesh in &model.geometry.meshes {
        if mesh.object != object {
            (object, group) = (&mesh.object, &mesh.object);
            writeln!(out, "o {}", name(object))?;
        }
        if mesh.name != group {
            group = &mesh.name;
            writeln!(out, "g {}", name(group))?;
        }
        if mesh.material != material {
            material = mesh.material;
            writeln!(out, "usemtl {}", material.map_or("(null)", |index| &materials[index]))?;
        }
        let corners = mesh.primitive.corners();
        for (at, n) in model.corners(mesh.range()).map(|index| u64::from(index) + 1).enumerate() {
            if at % corners == 0 {
                out.write_all(&b"flp"[mesh.primitive as usize..][..1])?;
            }
            match (mesh.primitive, has) {
                (Primitive::Triangles, [true, true]) => write!(out, " {n}/{n}/{n}"),
                (Primitive::Triangles, [false, true]) => write!(out, " {n}//{n}"),
                (Primitive::Triangles | Primitive::Lines, [true, _]) => write!(out, " {n}/{n}"),
                _ => write!(out, " {n}"),
            }?;
            if at % corners == corners - 1 {
                writeln!(out)?;
            }
        }
    }
    Ok(())
}

fn write_material(
    model: &Model,
    material: &Material,
    name: &str,
    images: &[String],
    out: &mut impl Write,
) -> io::Result<()> {
    let colors = |it: &Material| {
        [("Ka", it.ambient), ("Ks", it.specular), ("Ke", it.emissive), ("Tf", it.transmission)]
    };
    let scalars = |it: &Material| {
        [
            ("d", Some(it.opacity)),
            ("Ns", Some(it.shininess)),
            ("Ni", Some(it.refractive_index)),
            ("illum", it.illumination.map(f32::from)),
            ("sharpness", Some(it.sharpness)),
            ("Pr", it.roughness),
            ("Pm", it.metallic),
            ("Ps", Some(it.sheen)),
            ("Pc", Some(it.clearcoat)),
            ("Pcr", Some(it.clearcoat_roughness)),
            ("aniso", Some(it.anisotropy)),
            ("anisor", Some(it.anisotropy_rotation)),
        ]
    };
    let default = Material::named(String::new());
    writeln!(out, "newmtl {name}")?;
    let changed = colors(material).into_iter().filter(|it| !colors(&default).contains(it));
    for (keyword, [red, green, blue]) in [("Kd", material.diffuse)].into_iter().chain(changed) {
        writeln!(out, "{keyword} {red} {green} {blue}")?;
    }
    for (keyword, value) in
        scalars(material).into_iter().filter(|it| !scalars(&default).contains(it))
    {
        value.map_or(Ok(()), |value| writeln!(out, "{keyword} {value}"))?;
    }
    for texture in &material.textures {
        let mut texture = texture.clone();
        if model.origin.uv_origin == UvOrigin::TopLeft {
            texture.flip_v();
        }
        write_map(&texture, images, out)?;
    }
    writeln!(out)
}

fn write_map(texture: &Texture, images: &[String], out: &mut impl Write) -> io::Result<()> {
    let Some((keyword, _)) = MAP_KEYWORDS.iter().find(|it| it.1 == texture.slot) else {
        return Ok(());
    };
    write!(out, "{keyword}")?;
    for (option, [first, second], default, ending) in [
        ("-s", texture.scale, [1.0, 1.0], " 1"),
        ("-o", texture.offset, [0.0, 0.0], " 0"),
        ("-mm", [texture.base, texture.gain], [0.0, 1.0], ""),
    ] {
        if [first, second] != default {
            write!(out, " {option} {first} {second}{ending}")?;
        }
    }
    if texture.strength != 1.0 {
        write!(out, " -bm {}", texture.strength)?;
    }
    if texture.wrap == [Wrap::Clamp; 2] {
        write!(out, " -clamp on")?;
    }
    let chosen = |it: &&(&str, Channel)| it.1 == texture.channel && it.1 != Channel::Unspecified;
    if let Some((letter, _)) = CHANNEL_LETTERS.iter().find(chosen) {
        write!(out, " -imfchan {letter}")?;
    }
    writeln!(out, " {}", texture.image.map_or_else(|| name(&texture.path), |it| images[it].clone()))
}
