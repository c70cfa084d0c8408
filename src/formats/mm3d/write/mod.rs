//! Writes the 2.1 layout, with the images beside it.

mod clips;
mod frames;
mod keys;
mod rig;
mod sections;
mod vertices;

use super::container::Section;
use super::geometry::DEFAULT_SMOOTHING;
use super::materials::{ADDITIVE, CLAMP, UNTEXTURED};
use crate::base::error::{Result, quoted};
use crate::base::memory;
use crate::base::warning::WarningKind;
use crate::formats::Output;
use crate::model::{
    AlphaMode, AttributeId, Axis, Model, Primitive, Smoothing, TextureSlot, UvOrigin, Wrap,
};
use sections::Sections;
use vertices::Welded;

pub(in crate::formats) fn write(model: &Model, output: &mut Output) -> Result<()> {
    output.warn_of_scene(model, "MM3D");
    output.warn_of_dual_quaternions(model, "MM3D");
    memory::require_room(model.list_bytes())?;
    let placed = model.keeps_scene().then(|| model.with_copies_placed(true)).transpose()?;
    let model = placed.as_ref().unwrap_or(model);
    // Welding and the lists of weights cannot report a lack of memory.
    memory::require_room(
        2 * model.list_bytes() + 12 * (model.geometry_bytes() + model.motion_bytes()),
    )?;
    warn_of_losses(model, output);
    let (mut sections, welded) = (Sections::default(), Welded::new(model));
    sections.variable(Section::META, &model.origin.metadata, |out, (key, value)| {
        out.text(key).text(value);
    })?;
    write_geometry(model, &welded, &mut sections)?;
    write_materials(model, &mut sections, output)?;
    let joints = rig::write(model, &welded, &mut sections, output)?;
    clips::write(model, &welded, &joints, &mut sections, output)?;
    let file = sections.finish()?;
    output.write_main(|out| file.write_to(out))
}

fn warn_of_losses(model: &Model, output: &mut Output) {
    output.warn_of_axis(model, "MM3D", Axis::Y);
    for (primitive, name) in [(Primitive::Lines, "lines"), (Primitive::Points, "points")] {
        if model.count(primitive) > 0 {
            output
                .warn(WarningKind::SkippedGeometry, format!("MM3D cannot hold the model's {name}"));
        }
    }
    for attribute in &model.layout().attributes {
        use AttributeId as Id;
        let cause = match attribute.id {
            Id::POSITION | Id::TEXCOORD | Id::COLOR | Id::JOINTS | Id::WEIGHTS => continue,
            Id::NORMAL if attribute.generated => continue,
            Id::NORMAL => "MM3D's readers compute normals from the faces; creases are kept".into(),
            _ => format!("MM3D cannot hold the {} attribute", attribute.name),
        };
        output.warn(WarningKind::SkippedGeometry, cause);
    }
    if !model.morphs().targets.is_empty() {
        output.warn(
            WarningKind::SkippedAnimation,
            "MM3D cannot hold morph targets, only the frames that they make",
        );
    }
}

fn write_geometry(model: &Model, welded: &Welded, sections: &mut Sections) -> Result<()> {
    sections.uniform(Section::VERTICES, &welded.positions, |out, position| {
        out.u16(0).floats(position.as_ref());
    })?;
    let triangles = || 0..model.count(Primitive::Triangles);
    let corners = |triangle: usize| model.corners(3 * triangle..3 * triangle + 3);
    let values = |triangle, id| {
        corners(triangle).map(move |vertex| model.layout().decode(id, model.vertex(vertex)))
    };
    // A section for an attribute that the model lacks gets no triangles, and so is left out.
    let having = |id| triangles().filter(move |_| model.layout().provides(id));
    sections.uniform(Section::TRIANGLES, triangles(), |out, triangle| {
        out.u16(0);
        for vertex in corners(triangle) {
            out.u32(welded.numbers[vertex as usize]);
        }
    })?;
    sections.uniform(Section::NORMALS, having(AttributeId::NORMAL), |out, triangle| {
        out.u16(0).u32(triangle);
        for normal in values(triangle, AttributeId::NORMAL) {
            out.floats(&normal[..3]);
        }
    })?;
    sections.uniform(Section::TEXCOORDS, having(AttributeId::TEXCOORD), |out, triangle| {
        let upwards =
            |v: f32| if model.origin.uv_origin == UvOrigin::TopLeft { 1.0 - v } else { v };
        out.u16(0).u32(triangle);
        // A record has the U of all three corners, and then their V.
        for [u, ..] in values(triangle, AttributeId::TEXCOORD) {
            out.floats(&[u]);
        }
        for [_, v, ..] in values(triangle, AttributeId::TEXCOORD) {
            out.floats(&[upwards(v)]);
        }
    })?;
    let classic_color = model.look.classic_vertex_color();
    sections.uniform(Section::COLORS, having(AttributeId::COLOR), |out, triangle| {
        out.u32(triangle);
        for color in values(triangle, AttributeId::COLOR) {
            out.floats(&classic_color(color));
        }
    })?;

    // Welding has left the creases open, so whatever is joined is smooth.
    let usual = if model.layout().provides(AttributeId::NORMAL) {
        Smoothing { degrees: 180, ..DEFAULT_SMOOTHING }
    } else {
        DEFAULT_SMOOTHING
    };
    let groups = || {
        model.meshes().iter().enumerate().filter(|(_, mesh)| mesh.primitive == Primitive::Triangles)
    };
    let smoothing = |mesh| model.origin.smoothing.of_mesh(mesh).unwrap_or(usual);
    sections.variable(Section::GROUPS, groups(), |out, (number, mesh)| {
        out.u16(0).text(&mesh.name).u32(mesh.elements());
        for corner in mesh.range().step_by(3) {
            out.u32(corner / 3);
        }
        out.bytes(&[smoothing(number).amount]).index(mesh.material);
    })?;
    sections.uniform(Section::ANGLES, groups(), |out, (number, _)| {
        out.u32(number).bytes(&[smoothing(number).degrees]);
    })
}

fn write_materials(model: &Model, sections: &mut Sections, output: &mut Output) -> Result<()> {
    let mut names = vec![String::new(); model.look.images.len()];
    for material in &model.look.materials {
        let image = material.texture(TextureSlot::Diffuse).and_then(|map| map.image);
        if let Some(image) = image.filter(|&image| names[image].is_empty()) {
            names[image] = output.add_image(&model.look.images[image])?;
        }
    }
    let mut paths = Vec::new();
    output.warn_of_variants(model, "MM3D");
    output.warn_of_alpha_modes(model, "MM3D")?;
    let materials = model.look.classic_materials();
    sections.variable(Section::MATERIALS, &materials, |out, material| {
        let mut lose = |what: &str| {
            output.warn(
                WarningKind::SkippedMaterial,
                format!("MM3D cannot hold the {what} of material {}", quoted(&material.name)),
            );
        };
        let is_held = |slot| {
            slot == TextureSlot::Diffuse
                || slot == TextureSlot::Emissive && material.emits_its_diffuse_map()
        };
        for other in material.textures.iter().filter(|map| !is_held(map.slot)) {
            lose(&format!("{} map", other.slot.name()));
        }
        if material.roughness.or(material.metallic).is_some()
            || material.optics != Default::default()
        {
            lose("PBR values");
        }
        let mut flags = if material.alpha_mode == AlphaMode::Add { ADDITIVE } else { 0 };
        let texture = material.texture(TextureSlot::Diffuse).map(|map| {
            if map.is_transformed() || map.wrap.contains(&Wrap::Mirror) {
                lose("texture transform");
            }
            for (wrap, clamp_flag) in map.wrap.into_iter().zip(CLAMP) {
                if wrap == Wrap::Clamp {
                    flags |= clamp_flag;
                }
            }
            paths.push(map.image.map_or(&map.path, |image| &names[image]));
            paths.len() - 1
        });
        if texture.is_none() {
            flags |= UNTEXTURED;
        }
        out.u16(flags).index(texture).text(&material.name);
        out.floats(&material.ambient)
            .floats(&[1.0])
            .floats(&material.diffuse)
            .floats(&[material.opacity]);
        out.floats(&material.specular)
            .floats(&[1.0])
            .floats(&material.emissive)
            .floats(&[1.0, material.shininess]);
    })?;
    sections.variable(Section::TEXTURES, paths, |out, path| {
        out.u16(0).text(path);
    })
}
