//! Writes binary PLY, with the diffuse maps beside it.

use super::header::TYPES;
use crate::assemble::ArrayType;
use crate::base::error::Result;
use crate::base::warning::WarningKind;
use crate::formats::{Output, still};
use crate::model::{
    Attribute, AttributeId, Axis, Material, Mesh, Model, Primitive, TextureSlot, UvOrigin,
};
use byteorder::{ByteOrder, LittleEndian, NativeEndian, WriteBytesExt};
use glam::Affine2;
use std::collections::HashMap;
use std::io::{self, Write};

/// The standard attributes that are written as floats, with the names of their properties.
const FLOATS: [(AttributeId, &[&str]); 3] = [
    (AttributeId::POSITION, &["x", "y", "z"]),
    (AttributeId::NORMAL, &["nx", "ny", "nz"]),
    (AttributeId::TEXCOORD, &["s", "t"]),
];

/// The images that the file names.
#[derive(Default)]
struct Textures {
    files: Vec<String>,
    /// For each mesh of triangles, the number of its file or -1. The list is empty if the faces
    /// need no numbers, because there are no files or all have the first.
    numbers: Vec<i32>,
}

pub(in crate::formats) fn write(model: &Model, output: &mut Output) -> Result<()> {
    let holds = |attribute: &Attribute| {
        is_custom(attribute)
            || attribute.id == AttributeId::COLOR
            || FLOATS.iter().any(|(id, _)| *id == attribute.id)
    };
    let model = &*still::prepare(model, "PLY", holds, output)?;
    if model.up_axis() != Axis::Y {
        let cause = format!(
            "PLY cannot say that {:?} is up, and meshbuf takes Y for up in it",
            model.up_axis()
        );
        output.warn(WarningKind::Convention, cause);
    }
    let point_count = model.count(Primitive::Points);
    if point_count > 0 && point_count < model.corner_count() {
        let cause = "beside faces or edges, points are only vertices that nothing uses";
        output.warn(WarningKind::SkippedGeometry, cause);
    }
    output.warn_of_variants(model, "PLY");
    if !model.materials().iter().all(is_only_a_map) {
        let cause = "of a material, PLY holds only the image of its diffuse map";
        output.warn(WarningKind::SkippedMaterial, cause);
    }
    let textures = add_textures(model, output)?;
    output.write_main(|out| {
        write_header(model, &textures, out)?;
        write_vertices(model, out)?;
        write_faces(model, &textures, out)
    })
}

fn is_custom(attribute: &Attribute) -> bool {
    attribute.id >= AttributeId::FIRST_CUSTOM
}

/// The type that a custom attribute is written as. Integers that are not normalised keep theirs.
fn custom_type(attribute: &Attribute) -> ArrayType {
    if attribute.normalized || attribute.kind.is_float() {
        ArrayType::F32
    } else {
        attribute.kind.into()
    }
}

fn is_only_a_map(material: &Material) -> bool {
    let is_plain_map = matches!(&material.textures[..], [map]
        if map.slot == TextureSlot::Diffuse && map.texcoord == 0 && map.transform() == Affine2::IDENTITY);
    is_plain_map
        && Material { textures: Vec::new(), alpha_mode: Default::default(), ..material.clone() }
            == Material::new(material.name.clone())
}

fn triangle_meshes(model: &Model) -> impl Iterator<Item = &Mesh> {
    model.meshes().iter().filter(|mesh| mesh.primitive == Primitive::Triangles)
}

fn add_textures(model: &Model, output: &mut Output) -> Result<Textures> {
    let (mut textures, mut known) = (Textures::default(), HashMap::new());
    if !model.layout().provides(AttributeId::TEXCOORD) {
        return Ok(textures);
    }
    for mesh in triangle_meshes(model) {
        let map = mesh
            .material
            .and_then(|material| model.materials()[material].texture(TextureSlot::Diffuse));
        let Some(map) = map.filter(|map| map.image.is_some() || !map.path.trim().is_empty()) else {
            textures.numbers.push(-1);
            continue;
        };
        // A map whose image was not loaded keeps its path.
        let key = map.image.ok_or(&map.path);
        let number = *known.entry(key).or_insert(textures.files.len());
        if number == textures.files.len() {
            textures.files.push(match key {
                Ok(image) => output.add_image(&model.images()[image])?,
                Err(path) => path.replace(char::is_control, "_"),
            });
        }
        textures.numbers.push(number as i32);
    }
    if textures.files.is_empty() || textures.numbers.iter().all(|&number| number == 0) {
        textures.numbers.clear();
    }
    Ok(textures)
}

fn write_header(model: &Model, textures: &Textures, out: &mut impl Write) -> io::Result<()> {
    let layout = model.layout();
    writeln!(out, "ply\nformat binary_little_endian 1.0")?;
    if model.offset() != [0.0; 3] {
        let [x, y, z] = model.offset();
        writeln!(out, "comment Add {x} {y} {z} to a position to undo the recentring.")?;
    }
    for file in &textures.files {
        writeln!(out, "comment TextureFile {file}")?;
    }
    writeln!(out, "element vertex {}", model.vertex_count())?;
    let mut properties = Vec::new();
    for (_, names) in FLOATS.iter().filter(|(id, _)| layout.provides(*id)) {
        properties.extend(names.iter().map(|name| (ArrayType::F32, name.to_string())));
    }
    if layout.provides(AttributeId::COLOR) {
        properties
            .extend(["red", "green", "blue", "alpha"].map(|name| (ArrayType::U8, name.into())));
    }
    for attribute in layout.attributes.iter().filter(|attribute| is_custom(attribute)) {
        let stem = attribute
            .name
            .replace(|letter: char| letter.is_whitespace() || letter.is_control(), "_");
        for component in 0..attribute.components {
            let mut name = if attribute.components == 1 {
                stem.clone()
            } else {
                format!("{stem}_{component}")
            };
            while name.is_empty()
                || properties.iter().any(|(_, other)| other.eq_ignore_ascii_case(&name))
            {
                name.push('_');
            }
            properties.push((custom_type(attribute), name));
        }
    }
    for (kind, name) in properties {
        let names = TYPES.iter().find(|(listed, _)| *listed == kind).map(|(_, names)| names);
        writeln!(out, "property {} {name}", names.map_or("float", |names| names[0]))?;
    }
    if let count @ 1.. = model.count(Primitive::Triangles) {
        writeln!(out, "element face {count}\nproperty list uchar int vertex_indices")?;
    }
    if !textures.numbers.is_empty() {
        writeln!(out, "property int texnumber")?;
    }
    if let count @ 1.. = model.count(Primitive::Lines) {
        writeln!(out, "element edge {count}\nproperty int vertex1\nproperty int vertex2")?;
    }
    writeln!(out, "end_header")
}

fn write_floats(values: &[f32], out: &mut impl Write) -> io::Result<()> {
    values.iter().try_for_each(|&value| out.write_f32::<LittleEndian>(value))
}

fn write_vertices(model: &Model, out: &mut impl Write) -> io::Result<()> {
    let (layout, classic_color) = (model.layout(), model.look.classic_vertex_color());
    let [has_normals, has_texcoords, has_colors] =
        [AttributeId::NORMAL, AttributeId::TEXCOORD, AttributeId::COLOR]
            .map(|id| layout.provides(id));
    for vertex in model.each_vertex() {
        write_floats(&layout.position(vertex).to_array(), out)?;
        if has_normals {
            write_floats(&layout.decode(AttributeId::NORMAL, vertex)[..3], out)?;
        }
        if has_texcoords {
            let [u, v, ..] = layout.decode(AttributeId::TEXCOORD, vertex);
            write_floats(
                &[u, if model.uv_origin() == UvOrigin::TopLeft { 1.0 - v } else { v }],
                out,
            )?;
        }
        if has_colors {
            let color = classic_color(layout.decode(AttributeId::COLOR, vertex));
            out.write_all(&color.map(|channel| (channel * 255.0).round() as u8))?;
        }
        for attribute in layout.attributes.iter().filter(|attribute| is_custom(attribute)) {
            if custom_type(attribute) == ArrayType::F32 {
                write_floats(
                    &layout.decode(attribute.id, vertex)[..attribute.components.into()],
                    out,
                )?;
                continue;
            }
            for number in vertex[attribute.span()].chunks(attribute.kind.bytes()) {
                out.write_uint::<LittleEndian>(
                    NativeEndian::read_uint(number, number.len()),
                    number.len(),
                )?;
            }
        }
    }
    Ok(())
}

fn write_faces(model: &Model, textures: &Textures, out: &mut impl Write) -> io::Result<()> {
    for (at, mesh) in triangle_meshes(model).enumerate() {
        for first in mesh.range().step_by(3) {
            out.write_u8(3)?;
            for vertex in model.corners(first..first + 3) {
                out.write_u32::<LittleEndian>(vertex)?;
            }
            if let Some(&number) = textures.numbers.get(at) {
                out.write_i32::<LittleEndian>(number)?;
            }
        }
    }
    for mesh in model.meshes().iter().filter(|mesh| mesh.primitive == Primitive::Lines) {
        for vertex in model.corners(mesh.range()) {
            out.write_u32::<LittleEndian>(vertex)?;
        }
    }
    Ok(())
}
