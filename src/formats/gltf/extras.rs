//! Custom properties.

use super::document::unless_broken;
use super::json::{Object, Raw};
use super::schema::{ATTACHMENT_MARK, Root, TARGET_NAMES};
use crate::base::error::{Place, Result};
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::Extras;

/// The extras of a part of the document, without the fields that meshbuf reads for itself. `part`
/// gives the part's name for the warning about broken extras.
pub(super) fn read(
    raw: Option<Raw>,
    part: impl FnOnce() -> String,
    job: &mut Job,
) -> Result<Option<Extras>> {
    let Some(raw) = raw else { return Ok(None) };
    let fields = Object::of_any(Some(raw));
    let reserved = [ATTACHMENT_MARK, TARGET_NAMES];
    let extras = if reserved.iter().any(|name| fields.get(name).is_some()) {
        let others = fields.entries().filter(|(name, _)| !reserved.contains(name));
        let others: Vec<_> = others
            .map(|(name, value)| format!("{}:{}", serde_json::json!(name), value.0))
            .collect();
        if others.is_empty() {
            return Ok(None);
        }
        Extras::new(&format!("{{{}}}", others.join(",")))
    } else {
        Extras::new(raw.0)
    };
    match extras {
        Ok(extras) => Ok(Some(extras)),
        broken => unless_broken(broken, format!("a part of {}", part()), job),
    }
}

/// Warns of the extras of animations, skins, textures and images, for which a model has no place.
pub(super) fn warn_of_others(root: &Root, job: &mut Job) {
    let has_extras = |all: &[Object]| all.iter().any(|part| part.get("extras").is_some());
    let clips_have_extras = root.animations.iter().any(|clip| {
        Object::of_any(clip.extras).entries().any(|(name, _)| !["fps", "loop"].contains(&name))
    });
    for (parts, has_any) in [
        ("animations", clips_have_extras),
        ("skins", has_extras(&root.skins)),
        ("textures", has_extras(&root.textures)),
        ("images", has_extras(&root.images)),
    ] {
        if has_any {
            let cause = format!("the extras of {parts} are left out");
            job.warn(WarningKind::SkippedScene, Place::Whole, cause);
        }
    }
}
