//! The properties that an artist has added, as JSON.

use crate::base::error::{Place, Result, quoted};
use crate::base::memory;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::Extras;
use serde_json::{Map, Value, json};
use ufbx::{Prop, PropFlags, PropType};

pub(super) fn read(properties: &ufbx::Props, job: &mut Job) -> Result<Option<Extras>> {
    read_with_fields(Map::new(), properties, job)
}

/// The custom properties of a node. For an LOD group they also give the distance or screen
/// percentage from which each level after the first is shown.
pub(super) fn of_node(node: &ufbx::Node, job: &mut Job) -> Result<Option<Extras>> {
    let mut fields = Map::new();
    if let Some(group) = node.all_attribs.iter().find_map(|own| ufbx::as_lod_group(own)) {
        let name = if group.relative_distances { "lodScreenPercentages" } else { "lodDistances" };
        fields.insert(
            name.into(),
            group.lod_levels.iter().skip(1).map(|level| level.distance).collect(),
        );
    }
    read_with_fields(fields, &node.element.props, job)
}

fn read_with_fields(
    mut fields: Map<String, Value>,
    properties: &ufbx::Props,
    job: &mut Job,
) -> Result<Option<Extras>> {
    for own in properties.props.iter().filter(|own| own.flags.has_any(PropFlags::USER_DEFINED)) {
        memory::require_room(16 * (own.name.len() + own.value_str.len()))?;
        if own.type_ == PropType::Blob {
            let cause = format!("the binary property {} is left out", quoted(&own.name));
            job.warn(WarningKind::SkippedScene, Place::Whole, cause);
        } else if own.type_ != PropType::Compound {
            fields.insert(own.name.to_string(), value(own));
        }
    }
    if fields.is_empty() {
        return Ok(None);
    }
    Extras::new(&Value::Object(fields).to_string()).map(Some)
}

fn value(own: &Prop) -> Value {
    let ufbx::Vec4 { x, y, z, w } = own.value_vec4;
    let has = |flags| own.flags.has_any(flags);
    match own.type_ {
        PropType::Boolean => json!(own.value_int != 0),
        PropType::Integer => json!(own.value_int),
        PropType::String | PropType::DateTime => json!(*own.value_str),
        _ if has(PropFlags::VALUE_VEC4) => json!([x, y, z, w]),
        _ if has(PropFlags::VALUE_VEC3) => json!([x, y, z]),
        _ if has(PropFlags::VALUE_VEC2) => json!([x, y]),
        _ if has(PropFlags::VALUE_REAL) => json!(x),
        _ if has(PropFlags::VALUE_STR) => json!(*own.value_str),
        _ => Value::Null,
    }
}
