//! Custom properties.

use crate::base::error::Result;
use crate::base::memory;
use crate::base::warning::WarningKind;
use crate::formats::Output;
use crate::model::Extras;
use serde_json::Value;

/// Gives an object its extras, beside any that the writer has put there for itself.
pub(super) fn add(extras: Option<&Extras>, object: &mut Value, output: &mut Output) -> Result<()> {
    add_text(extras.map(Extras::as_str), object, output)
}

pub(super) fn add_text(json: Option<&str>, object: &mut Value, output: &mut Output) -> Result<()> {
    let Some(json) = json else { return Ok(()) };
    memory::require_room(size_of::<Value>() * json.len())?;
    match (serde_json::from_str(json), object.get_mut("extras")) {
        (Ok(value), None) => object["extras"] = value,
        (Ok(Value::Object(fields)), Some(Value::Object(existing))) => existing.extend(fields),
        (Ok(_), Some(_)) => {
            let cause =
                "extras that are no object make way for the names of morph targets or a mark";
            output.warn(WarningKind::SkippedScene, cause);
        }
        (Err(fault), _) => {
            output.warn(WarningKind::SkippedScene, format!("some extras are left out: {fault}"));
        }
    }
    Ok(())
}
