//! Morph targets. Frame data becomes one target for each of its shapes.

use super::builder::{Builder, Element, Use, with_zeros};
use super::json::List;
use crate::assemble::Turn;
use crate::base::error::Result;
use crate::base::memory::{self, Gather};
use crate::model::{AttributeId, Model};
use glam::Vec3;
use serde_json::{Value, json};

/// The weights that move any of these vertices, in ascending order.
pub(super) fn weights_of(model: &Model, vertices: &[u32]) -> Result<Vec<usize>> {
    let places = vertices.iter().filter_map(|&vertex| model.morphs().place(vertex as usize));
    let mut patches = places.map(|(patch, _)| patch).gather()?;
    patches.sort_unstable();
    patches.dedup();
    let shapes = patches.into_iter().flat_map(|patch| model.morphs().shapes_of(patch));
    let mut weights = shapes.map(|shape| shape.weight as usize).gather()?;
    weights.sort_unstable();
    weights.dedup();
    Ok(weights)
}

/// Gives a mesh the names and usual weights of its targets.
pub(super) fn describe(model: &Model, weights: &[usize], mesh: &mut Value) -> Result<()> {
    if weights.is_empty() {
        return Ok(());
    }
    memory::require_room(4 * size_of::<Value>() * weights.len())?;
    let name = |&weight: &usize| match model.morphs().targets.get(weight) {
        Some(target) => target.name.clone(),
        None => format!("frame {weight}"),
    };
    mesh["weights"] = weights.iter().map(|&weight| model.morphs().rest_weight(weight)).collect();
    mesh["extras"]["targetNames"] = weights.iter().map(name).collect();
    Ok(())
}

/// The offsets of one target that are not zero.
#[derive(Clone, Default)]
struct Target {
    positions: Vec<Element<3>>,
    normals: Vec<Element<3>>,
}

/// One primitive's target for each of `weights`, which has all that move its vertices.
pub(super) fn write(
    model: &Model,
    vertices: &[u32],
    weights: &[usize],
    turn: Option<&Turn>,
    file: &mut Builder,
) -> Result<List> {
    let mut targets = memory::filled(Target::default(), weights.len())?;
    for (index, &vertex) in (0..).zip(vertices) {
        for (weight, offset) in model.morphs().offsets_of(vertex as usize) {
            let normal = || {
                Vec3::from_slice(&model.layout().decode(AttributeId::NORMAL, model.vertex(vertex)))
            };
            let offset = turn.map_or(offset, |turn| turn.offset(offset, normal()));
            let target = &mut targets[weights.partition_point(|&other| other < weight)];
            add_offset(&mut target.positions, index, offset.position)?;
            add_offset(&mut target.normals, index, offset.normal)?;
        }
    }
    let mut all_zero = None;
    let mut accessor = |elements: &[Element<3>]| match all_zero {
        Some(known) if elements.is_empty() => Ok(known),
        None if elements.is_empty() => {
            file.sparse(vertices.len(), elements).map(|new| *all_zero.insert(new))
        }
        _ if 2 * elements.len() > vertices.len() => {
            file.floats(with_zeros(vertices.len(), elements), Use::Vertices)
        }
        _ => file.sparse(vertices.len(), elements),
    };
    let mut list = List::default();
    for Target { positions, normals } in targets {
        let mut target = json!({"POSITION": accessor(&positions)?});
        if model.layout().provides(AttributeId::NORMAL) {
            target["NORMAL"] = json!(accessor(&normals)?);
        }
        list.push(&target)?;
    }
    Ok(list)
}

fn add_offset(elements: &mut Vec<Element<3>>, index: u32, offset: Vec3) -> Result<()> {
    if offset == Vec3::ZERO {
        return Ok(());
    }
    memory::push(elements, Element { index, value: offset.into() })
}
