//! Our samples, cut at each length and with each byte and number changed. None may panic, and whatever loads
//! must be sound, pose and upload.

#![allow(unsafe_code)]
#![cfg(feature = "library")]

#[path = "../support/exercise.rs"]
mod exercise;
#[cfg(feature = "cli")]
#[path = "../../src/bin/meshbuf/headless.rs"]
mod headless;

use meshbuf::Model;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

fn damaged_copies(whole: &[u8]) -> impl Iterator<Item = (String, Vec<u8>)> {
    (0..whole.len()).flat_map(move |at| {
        let scattered = ((at as u32).wrapping_mul(0x9E37_79B9) >> 24) as u8;
        let values = [0, 0xFF, whole[at].wrapping_add(1), whole[at].wrapping_sub(1), scattered];
        let changed = values.into_iter().filter(move |&it| it != whole[at]).map(move |value| {
            (format!("byte {at} as {value}"), [&whole[..at], &[value], &whole[at + 1..]].concat())
        });
        let mut largest = whole.to_vec();
        largest[at..].iter_mut().take(4).for_each(|byte| *byte = 0xFF);
        changed.chain([
            (format!("cut at {at}"), whole[..at].to_vec()),
            (format!("the largest word at {at}"), largest),
        ])
    })
}

/// Each number of a file's text in turn becomes one whose sums or products overflow 32 bits.
fn copies_with_large_numbers(whole: &[u8]) -> Vec<(String, Vec<u8>)> {
    // A GLB file states its own length at byte 8, and that of its text at byte 12.
    let word = |at: usize| u32::from_le_bytes(whole[at..at + 4].try_into().unwrap());
    let is_glb = whole.starts_with(b"glTF");
    let is_text = |byte: &&u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let text_start = if is_glb { 20 } else { 0 };
    let text_end = text_start + whole[text_start..].iter().take_while(is_text).count();

    let mut copies = Vec::new();
    for at in text_start + 1..text_end {
        let digits = whole[at..text_end].iter().take_while(|byte| byte.is_ascii_digit()).count();
        if digits == 0 || whole[at - 1].is_ascii_digit() || whole[at - 1] == b'.' {
            continue;
        }
        for number in [u32::MAX, (1 << 31) + 1, (1 << 30) + 1, 357_913_942] {
            // Twelve more bytes keep the chunks aligned.
            let spelt = format!("{number:>width$}", width = digits + 12);
            let mut copy = [&whole[..at], spelt.as_bytes(), &whole[at + digits..]].concat();
            for length_at in [8, 12].into_iter().filter(|_| is_glb) {
                copy[length_at..][..4].copy_from_slice(&(word(length_at) + 12).to_le_bytes());
            }
            copies.push((format!("the number at {at} as {number}"), copy));
        }
    }
    copies
}

type Load = fn(&[u8]) -> Option<Model>;

#[cfg(feature = "cli")]
fn sweep(names: &str, load: Load) {
    let canvas = headless::Canvas::new([1, 1]).unwrap();
    let gl = canvas.gl().unwrap();
    let upload = |model: Model| {
        if let Err(refusal) = gl.upload(&model, &Default::default()) {
            assert_eq!(refusal.kind(), meshbuf::ErrorKind::Unsupported, "{refusal}");
        }
    };
    for name in names.split_whitespace() {
        sweep_and(name, load, upload);
        // Reading the picture reports any GL error.
        canvas.clear([0; 4]);
        canvas.read().unwrap_or_else(|error| panic!("a damaged copy of {name}: {error}"));
    }
}

/// The context is the tool's, which the build for 32 bits leaves out.
#[cfg(not(feature = "cli"))]
fn sweep(names: &str, load: Load) {
    sweep_and(names, load, drop);
}

fn sweep_and(names: &str, load: Load, upload: impl Fn(Model)) {
    let mut failures = Vec::new();
    for name in names.split_whitespace() {
        let whole = std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name));
        let (whole, mut tried, mut loaded) = (whole.unwrap(), 0, 0);
        assert!(load(&whole).is_some(), "{name} does not load whole");
        for (damage, bytes) in damaged_copies(&whole).chain(copies_with_large_numbers(&whole)) {
            tried += 1;
            match catch_unwind(AssertUnwindSafe(|| load(&bytes).map(&upload))) {
                Ok(outcome) => loaded += usize::from(outcome.is_some()),
                Err(_) => failures.push(format!("{name}, {damage}")),
            }
        }
        println!("{name}: {tried} inputs, of which {loaded} loaded");
    }
    assert!(
        failures.is_empty(),
        "{} panics: {:#?}",
        failures.len(),
        &failures[..failures.len().min(20)]
    );
}

#[test]
fn our_own_parsers() {
    let models = "seeds/statements.obj seeds/floats.bin seeds/big-endian.bin seeds/packed.inc
        golden/arm.iqm golden/flap.mm3d golden/flap.mbuf golden/maps.mbuf golden/everything.mbuf
        golden/maps-bc-zstd.mbuf seeds/stage.mbuf seeds/reduced.mbuf seeds/layered.mbuf
        seeds/lods.mbuf seeds/compressed.mbuf";
    sweep(models, exercise::as_model);
    sweep("seeds/statements.mtl", exercise::as_library);
}

#[test]
fn scans_and_id_formats() {
    let models = "seeds/text.ply seeds/little.ply seeds/big.ply seeds/text.stl seeds/binary.stl
        seeds/rise.md2 seeds/rise.md3 seeds/arm.md5mesh seeds/wave.md5anim";
    sweep(models, exercise::as_model);
}

#[test]
fn formats_read_through_crates() {
    sweep("golden/everything.glb golden/shapes.fbx seeds/quad.zip", exercise::as_model);
    sweep("seeds/stage.glb seeds/stage.fbx seeds/twisted.fbx", exercise::as_model);
    sweep("seeds/layered.glb", exercise::as_model);
}

#[test]
fn compressed_geometry() {
    sweep("seeds/draco.glb seeds/draco-in-order.glb seeds/meshopt.glb", exercise::as_model);
}

#[test]
fn images() {
    let images = "golden/n.png seeds/pattern.jpg seeds/pattern.tga seeds/pattern.bmp seeds/bc1.dds
        seeds/etc2.ktx seeds/astc.ktx2 seeds/bc7.ktx2 seeds/pvrtc.pvr seeds/etc1s.ktx2
        seeds/etc1s-alpha.ktx2 seeds/uastc.ktx2 seeds/uastc-alpha.ktx2 seeds/pattern.webp
        seeds/pattern.lossy.webp seeds/pattern.tif seeds/pattern.pcx";
    sweep(images, exercise::as_image);
}
