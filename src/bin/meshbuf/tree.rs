//! How `meshbuf info` shows nodes, cameras and lights.

use meshbuf::{Camera, Extras, Light, Model, Node};
use serde_json::{Value, json};
use std::io::{self, Write};

/// The shortest decimal that reads back as this float, rather than its exact expansion.
pub fn number(value: f32) -> Value {
    value.to_string().parse::<f64>().map_or(Value::Null, Value::from)
}

/// Custom properties as a JSON value, or as their text if they are too deep or too large for one.
pub fn extras(properties: Option<&Extras>) -> Value {
    let text = properties.map_or("null", Extras::as_str);
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

/// The name of an enum's variant, as the tool prints it.
pub fn lower_case(kind: impl std::fmt::Debug) -> String {
    format!("{kind:?}").to_lowercase()
}

/// A camera or a light without a name goes by its node's.
fn name<'a>(model: &'a Model, own_name: &'a str, node: usize) -> &'a str {
    if own_name.is_empty() { &model.nodes()[node].name } else { own_name }
}

pub fn describe_camera(model: &Model, camera: &Camera) -> Value {
    json!({
        "name": name(model, &camera.name, camera.node),
        "node": camera.node,
        "type": lower_case(camera.projection),
        "direction": camera.direction.map(number),
        "up": camera.up.map(number),
        "y_fov": camera.y_fov().map(number),
        "height": camera.height().map(number),
        "aspect": camera.aspect.map(number),
        "z_near": number(camera.z_near),
        "z_far": camera.z_far.map(number),
        "extras": extras(camera.extras.as_ref()),
    })
}

pub fn describe_light(model: &Model, light: &Light) -> Value {
    json!({
        "name": name(model, &light.name, light.node),
        "node": light.node,
        "type": lower_case(light.kind),
        "direction": light.direction.map(number),
        "color": light.color.map(number),
        "intensity": number(light.intensity),
        "range": light.range.map(number),
        "inner_angle": number(light.inner_angle),
        "outer_angle": number(light.outer_angle),
        "extras": extras(light.extras.as_ref()),
    })
}

/// A JSON list with a line for each node.
pub fn write_json(model: &Model, out: &mut impl Write) -> io::Result<()> {
    write!(out, "[")?;
    for (at, node) in model.nodes().iter().enumerate() {
        let fields = json!({
            "name": node.name,
            "parent": node.parent.map_or(-1, |parent| parent as i64),
            "meshes": node.meshes(),
            "world": node.world.map(number),
            "hidden": node.hidden,
            "camera": node.camera,
            "light": node.light,
            "joint": node.joint,
            "extras": extras(node.extras.as_ref()),
        });
        write!(out, "{}\n    {fields}", if at == 0 { "" } else { "," })?;
    }
    write!(out, "{}]", if model.nodes().is_empty() { "" } else { "\n  " })
}

/// The tree, indented. Of a long row of siblings that only show a mesh, the first few stand for all,
/// so that the doors and markers of a level are not lost among its props.
pub fn write_text(model: &Model, out: &mut impl Write) -> io::Result<()> {
    const MOST_LINES: usize = 100;
    const MOST_PROPS_IN_A_ROW: usize = 8;
    let nodes = model.nodes();
    if nodes.is_empty() {
        return Ok(());
    }
    let manner = if model.keeps_scene() { "kept" } else { "flattened" };
    writeln!(out, "nodes       {}, {manner}", nodes.len())?;
    let is_prop = |node: &Node| {
        let has_more = node.extras.is_some() || node.camera.or(node.light).is_some();
        node.descendants == 0 && !node.meshes().is_empty() && !node.hidden && !has_more
    };
    let (mut lines, mut passed) = (0, 0);
    for row in nodes.chunk_by(|a, b| is_prop(a) && is_prop(b) && a.parent == b.parent) {
        if lines >= MOST_LINES {
            return writeln!(out, "  and {} more, which --json lists", nodes.len() - passed);
        }
        let depth = std::iter::successors(row[0].parent, |&parent| nodes[parent].parent).count();
        let indent = "  ".repeat(1 + depth);
        for node in row.iter().take(MOST_PROPS_IN_A_ROW) {
            writeln!(out, "{indent}{:?}{}", node.name, notes(model, node))?;
            lines += 1;
        }
        if row.len() > MOST_PROPS_IN_A_ROW {
            writeln!(
                out,
                "{indent}and {} more with meshes, which --json lists",
                row.len() - MOST_PROPS_IN_A_ROW
            )?;
        }
        passed += row.len();
    }
    Ok(())
}

fn notes(model: &Model, node: &Node) -> String {
    const LONGEST_EXTRAS: usize = 80;
    let mut notes = Vec::new();
    notes
        .extend(node.meshes().first().map(|&mesh| format!("mesh {:?}", model.meshes()[mesh].name)));
    notes.extend(
        node.camera.map(|camera| lower_case(model.cameras()[camera].projection) + " camera"),
    );
    notes.extend(node.light.map(|light| lower_case(model.lights()[light].kind) + " light"));
    if node.hidden {
        notes.push("hidden".to_owned());
    }
    if node.extras.is_some() {
        let text = extras(node.extras.as_ref()).to_string().replace(char::is_control, " ");
        let end = text.floor_char_boundary(LONGEST_EXTRAS);
        notes.push(format!("{}{}", &text[..end], if end < text.len() { "..." } else { "" }));
    }
    if notes.is_empty() { String::new() } else { format!(": {}", notes.join(", ")) }
}
