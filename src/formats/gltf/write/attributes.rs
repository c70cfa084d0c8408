//! The attributes of a primitive's vertices, other than its joints and weights.

use super::builder::{Builder, Use};
use super::grid::Grid;
use super::materials;
use crate::assemble::Turn;
use crate::base::error::Result;
use crate::base::warning::WarningKind;
use crate::formats::Output;
use crate::model::{Attribute, AttributeId, ColorSpace, ComponentType, Mesh, Model};
use glam::{Mat4, Vec3, Vec4};
use serde_json::{Value, json};

/// The custom attributes that floats can hold. Each of the others gets a warning.
pub(super) fn writable_customs<'a>(model: &'a Model, output: &mut Output) -> Vec<&'a Attribute> {
    const LARGEST_EXACT_INTEGER: f32 = 16_777_215.0;
    let mut customs = Vec::new();
    for attribute in model
        .layout()
        .attributes
        .iter()
        .filter(|attribute| attribute.id >= AttributeId::FIRST_CUSTOM)
    {
        let most = if attribute.kind.is_float() { f32::MAX } else { LARGEST_EXACT_INTEGER };
        if model
            .each_vertex()
            .flat_map(|vertex| attribute.fetch(vertex))
            .all(|value| value.abs() <= most)
        {
            customs.push(attribute);
        } else {
            let cause =
                format!("the {} attribute has values that glTF cannot hold", attribute.name);
            output.warn(WarningKind::SkippedGeometry, cause);
        }
    }
    customs
}

/// How positions are stored.
#[derive(Clone, Copy)]
pub(super) enum Positions {
    Floats,
    /// Shorts, to whose range the matrix into the node's space has brought the positions.
    Shorts,
    /// Floats that are rounded to a grid, so that they compress better. They serve a quantised mesh
    /// whose node may not be scaled.
    FloatsOn(Grid),
}

/// Writes an accessor of normalised `kind` in a quantised file, and of floats in any other.
fn write_values<const N: usize>(
    values: impl Iterator<Item = [f32; N]>,
    kind: ComponentType,
    file: &mut Builder,
) -> Result<Value> {
    let accessor = if file.quantizes && !kind.is_float() {
        file.rounded(values, (kind, true), Use::Vertices)?
    } else {
        file.floats(values, Use::Vertices)?
    };
    Ok(json!(accessor))
}

/// Writes a primitive's attributes, and returns their accessors by name. The vertices are
/// multiplied by `to_node` on the way.
pub(super) fn write(
    model: &Model,
    (mesh, vertices): (&Mesh, &[u32]),
    (to_node, storage): (Option<&Mat4>, Positions),
    customs: &[&Attribute],
    file: &mut Builder,
) -> Result<Value> {
    let has = |id| model.layout().provides(id);
    // With `Vec4::from`, Rust 1.95 at optimisation level 1 loads from a misaligned slot and crashes.
    let values = |id| {
        vertices
            .iter()
            .map(move |&vertex| Vec4::from_array(model.layout().decode(id, model.vertex(vertex))))
    };
    let (turn, precise) =
        (Turn::new(to_node.unwrap_or(&Mat4::IDENTITY)), to_node.map(Mat4::as_dmat4));
    let place = |position: Vec3| {
        precise.map_or(position, |matrix| matrix.transform_point3(position.as_dvec3()).as_vec3())
    };

    let positions = values(AttributeId::POSITION).map(|position| place(position.truncate()));
    let positions = match storage {
        Positions::Floats => file.floats(positions.map(Into::<[f32; 3]>::into), Use::Vertices),
        Positions::Shorts => file.rounded(
            positions.map(Into::<[f32; 3]>::into),
            (ComponentType::I16, false),
            Use::Vertices,
        ),
        Positions::FloatsOn(grid) => {
            file.floats(positions.map(|position| grid.nearest(position).to_array()), Use::Vertices)
        }
    }?;
    let mut attributes = json!({"POSITION": positions});
    if has(AttributeId::NORMAL) {
        let normals =
            values(AttributeId::NORMAL).map(|normal| turn.normal(normal.truncate()).to_array());
        attributes["NORMAL"] = write_values(normals, ComponentType::I8, file)?;
    }
    if has(AttributeId::NORMAL) && has(AttributeId::TANGENT) {
        let tangents = values(AttributeId::TANGENT).map(|tangent| turn.tangent(tangent).to_array());
        attributes["TANGENT"] = write_values(tangents, ComponentType::I8, file)?;
    }
    // A set that a map names must be there, and so must the sets before it.
    let sets = [AttributeId::TEXCOORD, AttributeId::TEXCOORD1];
    let maps = materials::of_mesh(model, mesh).flat_map(|material| &material.textures);
    let is_needed =
        |set: &usize| has(sets[*set]) || maps.clone().any(|map| usize::from(map.texcoord) == *set);
    let set_count = (0..sets.len()).rfind(is_needed).map_or(0, |last| last + 1);
    for (set, &id) in sets[..set_count].iter().enumerate() {
        let texcoords = values(id).map(|texcoord| [texcoord.x, texcoord.y]);
        // Tiled coordinates, and those that a map magnifies much, need floats.
        let fits_shorts = file.quantizes
            && maps.clone().flat_map(|map| map.scale).all(|scale| scale.abs() <= 4.0)
            && texcoords.clone().flatten().all(|value| (0.0..=1.0).contains(&value));
        let kind = if fits_shorts { ComponentType::U16 } else { ComponentType::F32 };
        attributes[format!("TEXCOORD_{set}")] = write_values(texcoords, kind, file)?;
    }
    if has(AttributeId::COLOR) {
        let colors = values(AttributeId::COLOR).map(|color| {
            let [red, green, blue, alpha] = color.clamp(Vec4::ZERO, Vec4::ONE).to_array();
            let [red, green, blue] =
                model.vertex_color_space().convert([red, green, blue], ColorSpace::Linear);
            [red, green, blue, alpha]
        });
        attributes["COLOR_0"] = write_values(colors, ComponentType::U16, file)?;
    }
    for custom in customs {
        let is_color = values(custom.id).all(|value| value == value.clamp(Vec4::ZERO, Vec4::ONE));
        let name = custom_name(custom, is_color, &attributes);
        let custom_values = values(custom.id);
        attributes[name] = json!(match custom.components {
            1 => file.floats(custom_values.map(|value| [value.x]), Use::Vertices),
            2 => file.floats(custom_values.map(|value| [value.x, value.y]), Use::Vertices),
            3 => file.floats(custom_values.map(|value| value.truncate().to_array()), Use::Vertices),
            _ => file.floats(custom_values.map(|value| value.to_array()), Use::Vertices),
        }?);
    }
    Ok(attributes)
}

/// The name that a custom attribute has in the file. A further set of texture coordinates or
/// colours keeps its name if the set before it was written. Any other name must start with `_`.
fn custom_name(custom: &Attribute, is_from_0_to_1: bool, written: &Value) -> String {
    let follows = |sets: &str| {
        let before = custom
            .name
            .strip_prefix(sets)
            .and_then(|number| number.parse::<u8>().ok()?.checked_sub(1));
        before.is_some_and(|set| {
            custom.name == format!("{sets}{}", set + 1)
                && written.get(format!("{sets}{set}")).is_some()
        })
    };
    let is_set = follows(Attribute::TEXCOORD_SETS) && custom.components == 2
        || follows(Attribute::COLOR_SETS) && custom.components >= 3 && is_from_0_to_1;
    let mut name = custom.name.to_string();
    if !is_set && !name.starts_with('_') {
        name.insert(0, '_');
    }
    while written.get(&name).is_some() {
        name.insert(0, '_');
    }
    name
}
