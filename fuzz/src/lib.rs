//! What the targets share. Each keeps to its own format, so that its corpus does not drift.

#[path = "../../tests/support/exercise.rs"]
mod exercise;

pub use exercise::{as_image, as_library, as_model};

use libfuzzer_sys::Corpus;
use meshbuf::{ErrorKind, LoadOptions, Model, SaveOptions};

/// Loads an input that `is_own` format, and writes it in one of the others.
pub fn model(bytes: &[u8], is_own: bool) -> Corpus {
    if !is_own {
        return Corpus::Reject;
    }
    as_model(bytes).inspect(|model| convert(model, bytes.len()));
    Corpus::Keep
}

/// Whatever can be written must load back.
fn convert(model: &Model, choice: usize) {
    let ending = ["mbuf", "glb", "obj", "mm3d", "ply", "stl"][choice % 6];
    if model.animations().iter().any(|clip| clip.frames > 100 || clip.seconds() > 100.0) {
        return;
    }
    let baked = || model.optimized(1)?.quantized(None, 1);
    let model =
        if choice % 12 < 6 { baked().unwrap_or_else(|_| model.clone()) } else { model.clone() };
    model.check().unwrap();
    let folder = std::env::temp_dir().join(format!("meshbuf-fuzz-{}", std::process::id()));
    let file = folder.join("model").with_extension(ending);
    std::fs::create_dir_all(&folder).unwrap();
    let mut options = SaveOptions::default();
    options.compressed = choice % 7 < 3 && matches!(ending, "mbuf" | "glb");
    options.quantized = choice % 5 < 2 && ending == "glb";
    let mut as_before = LoadOptions::default();
    as_before.keep_scene = model.keeps_scene();
    match model.save(&file, &options) {
        Ok(_) => drop(Model::load(&file, &as_before).unwrap()),
        Err(error) => assert_ne!(error.kind(), ErrorKind::Internal, "{error}"),
    }
    std::fs::remove_dir_all(folder).unwrap();
}
