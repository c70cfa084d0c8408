//! What `meshbuf bake` prints about its results.

use meshbuf::tool::Printable;
use meshbuf::{AttributeId, Model};
use std::collections::HashSet;
use std::path::PathBuf;

/// Errors are printed with three digits. This factor rounds them up, so that each stays a bound.
const ROUND_UP: f32 = 1.005;

/// The lines of a model's summary that follow its size.
pub fn of_model(source: &Model, baked: &Model) -> String {
    let mut errors = Vec::new();
    for attribute in baked.layout().attributes.iter().filter(|attribute| attribute.error > 0.0) {
        let (name, error) = (Printable(&attribute.name), attribute.error * ROUND_UP);
        errors.push(match attribute.id {
            AttributeId::NORMAL | AttributeId::TANGENT | AttributeId::BITANGENT => {
                format!("{name} {:.2e} degrees", error.to_degrees())
            }
            _ => format!("{name} {error:.2e}"),
        });
    }
    let key_error = baked.animations().iter().map(|clip| clip.error).fold(0.0, f32::max);
    if key_error > 0.0 {
        errors.push(format!("animated skin {:.2e}", key_error * ROUND_UP));
    }
    let vertices =
        |model: &Model| format!("{} of {} bytes", model.vertex_count(), model.layout().stride);
    let mut text = format!(
        "  vertices       {}, from {}\n  cache misses   {:.2} a triangle, from {:.2}\n  largest error  {}",
        vertices(baked),
        vertices(source),
        baked.cache_miss_ratio(),
        source.cache_miss_ratio(),
        if errors.is_empty() { "none".to_owned() } else { errors.join(", ") },
    );
    for (level, lod) in baked.lods().enumerate().skip(1) {
        text += &format!(
            "\n  level {level:<8} {} triangles, error {:.2e}",
            lod.triangles,
            lod.error * ROUND_UP
        );
    }
    text
}

/// The size of some files together. A file that is listed twice counts once.
pub fn total_size<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> u64 {
    let distinct: HashSet<_> =
        files.into_iter().map(|file| std::path::absolute(file).ok()).collect();
    distinct.iter().flatten().filter_map(|file| file.metadata().ok()).map(|found| found.len()).sum()
}
