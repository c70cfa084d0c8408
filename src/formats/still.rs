//! What the writers of formats without motion or scenes do first.

use super::output::Output;
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::base::warning::WarningKind;
use crate::model::{Attribute, AttributeId, Model};
use std::borrow::Cow;

/// Warns of what the format cannot hold, and returns the model with every copy in model space.
pub(super) fn prepare<'m>(
    model: &'m Model,
    format: &str,
    holds: fn(&Attribute) -> bool,
    output: &mut Output,
) -> Result<Cow<'m, Model>> {
    if model.meshes().is_empty() || !model.layout().provides(AttributeId::POSITION) {
        let cause = format!("the model has no meshes or no positions, which {format} needs");
        return Err(Error::unsupported(cause));
    }
    memory::require_room(model.list_bytes())?;
    output.warn_of_scene(model, format);
    let mut model = Cow::Borrowed(model);
    if model.keeps_scene() {
        model = Cow::Owned(model.with_copies_placed(false)?);
    }
    if !model.animations().is_empty() {
        let cause = format!("{format} cannot hold animations; the bind pose is written");
        output.warn(WarningKind::SkippedAnimation, cause);
    } else if !model.morph_targets().is_empty() {
        output.warn(WarningKind::SkippedAnimation, format!("{format} cannot hold morph targets"));
    }
    if !model.attachments().is_empty() {
        output.warn(WarningKind::SkippedAnimation, format!("{format} cannot hold attachments"));
    }
    for attribute in model.layout().attributes.iter().filter(|attribute| !holds(attribute)) {
        let cause = format!("{format} cannot hold the {} attribute", attribute.name);
        output.warn(WarningKind::SkippedGeometry, cause);
    }
    Ok(model)
}
