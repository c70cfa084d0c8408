//! Loads bytes that may be damaged, and uses whatever loads. The sweeps and the fuzzers share it.

use meshbuf::{BlockFormat, ErrorKind, JoinOptions, LoadOptions, Model, Pose, SkinTargets, Source};
use std::sync::LazyLock;

const QUAD: &[u8] = include_bytes!("../golden/maps.obj");

/// What the samples name.
const COMPANIONS: [(&str, &[u8]); 5] = [
    ("animation.cfg", b"0 2 2 10 // up\n1 -3 0 10 // down\n"),
    ("model.mtl", include_bytes!("../golden/model.mtl")),
    ("grey.png", include_bytes!("../golden/grey.png")),
    ("n.png", include_bytes!("../golden/n.png")),
    ("everything.bin", include_bytes!("../seeds/everything.bin")),
];

/// The companions, with `changed` in place of the one of its name.
fn companions(changed: (&str, &[u8])) -> Source {
    let files = COMPANIONS.map(|it| if it.0 == changed.0 { changed } else { it });
    Source::from_files(files.map(|(name, bytes)| (name.to_owned(), bytes.to_vec())))
}

pub fn as_model(bytes: &[u8]) -> Option<Model> {
    static UNCHANGED: LazyLock<Source> = LazyLock::new(|| companions(("", &[])));
    load(bytes, &UNCHANGED)
}

pub fn as_library(bytes: &[u8]) -> Option<Model> {
    load(QUAD, &companions(("model.mtl", bytes)))
}

pub fn as_image(bytes: &[u8]) -> Option<Model> {
    let model = load(QUAD, &companions(("n.png", bytes)))?;
    use BlockFormat::{Astc, Bc1, Bc3, Bc5, Bc7, EacRg, Etc2Rgba};
    let offers: [&[BlockFormat]; 4] = [&[Bc7, Bc5], &[Astc(4, 4)], &[Etc2Rgba, EacRg], &[Bc1, Bc3]];
    for formats in [&[], offers[usize::from(checksum(bytes) % 4)]] {
        match model.with_transcoded_images(formats, 1) {
            Ok(made) => made.check().unwrap(),
            Err(error) => assert_ne!(error.kind(), ErrorKind::Internal, "{error}"),
        }
    }
    Some(model)
}

/// The input chooses the options, so that one input always does the same.
fn checksum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, &byte| sum.wrapping_add(byte))
}

fn load(bytes: &[u8], source: &Source) -> Option<Model> {
    let mut options = LoadOptions::default();
    let choice = checksum(bytes);
    options.source = Some(source);
    options.threads = 1;
    options.generate_tangents = choice & 3 == 0;
    options.recenter = choice & 12 == 0;
    options.keep_scene = choice & 16 == 0;
    options.keep_attributes = choice & 32 == 0;
    options.limits.memory = 1 << 26;
    options.limits.pixels = 1 << 16;
    let loaded = Model::from_bytes(bytes, &options).inspect_err(|error| {
        assert_ne!(error.kind(), ErrorKind::Internal, "{error}");
        assert!(error.to_string().contains("(memory)"), "this names no file: {error}");
    });
    let model = loaded.ok()?;
    model.check().unwrap();
    pose(&model);
    if choice & 192 == 0 {
        rework_clips(&model);
    }
    if choice % 16 == 1 {
        rework_levels(&model);
    }
    Some(model)
}

fn pose(model: &Model) {
    let (mut pose, mut positions) =
        (Pose::new(model).unwrap(), vec![[0.0; 3]; model.vertex_count()]);
    let mut targets = SkinTargets::default();
    targets.positions = Some(positions.as_mut_slice().into());
    for (index, clip) in model.animations().iter().enumerate().take(4) {
        pose.set_animation(Some(index), None).unwrap();
        pose.set_time(0.37 * clip.seconds()).unwrap();
        // A buffer may have no positions.
        assert!(pose.skin(&targets).err().is_none_or(|it| it.kind() == ErrorKind::NotFound));
        pose.loose_bounds();
    }
    for (number, node) in model.nodes().iter().enumerate().take(20) {
        assert_eq!(pose.set_node_transform(number, node.local).is_ok(), model.keeps_scene());
        pose.set_node_hidden(number, number % 3 == 2).unwrap();
    }
    model.shown_bounds();
    pose.shown_bounds();
}

fn rework_clips(model: &Model) {
    let mut options = JoinOptions::default();
    options.retarget = model.joints().len().is_multiple_of(2);
    for outcome in [model.with_reduced_keys(None, 1), model.with_joined_animations(model, &options)]
    {
        match outcome {
            Ok(made) => made.check().map(|()| pose(&made)).unwrap(),
            Err(error) => assert_ne!(error.kind(), ErrorKind::Internal, "{error}"),
        }
    }
}

fn rework_levels(model: &Model) {
    let coarsest = model.lods().count() - 1;
    for outcome in [model.with_lods(2, 1), model.extract_lod(coarsest), model.optimized(1)] {
        match outcome {
            Ok(made) => made.check().map(|()| pose(&made)).unwrap(),
            Err(error) => assert_ne!(error.kind(), ErrorKind::Internal, "{error}"),
        }
    }
}
