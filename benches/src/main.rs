//! meshbuf's benchmark. `docs/performance.md` has the method and the current figures.

mod animation;
mod baking;
mod characters;
mod counting;
mod draco;
mod drawing;
mod frames;
mod levels;
mod library;
mod loaders;
mod loading;
mod props;
mod scans;
mod scenes;
mod ufbx_job;
mod weld;
mod workloads;

use std::process::ExitCode;

/// What a part cannot do without, beside the project's own generators.
enum Need {
    TestData,
    FirstRelease,
}

use Need::{FirstRelease, TestData};

type Part = (&'static str, fn(), &'static [Need]);

const PARTS: [Part; 20] = [
    ("large", || loading::large(true), &[]),
    ("repeated", loading::repeated, &[]),
    ("others", loading::others, &[]),
    ("hard", loading::hard, &[]),
    ("gltf", scenes::gltf, &[]),
    ("draco", draco::run, &[]),
    ("fbx", scenes::fbx, &[]),
    ("scans", scans::run, &[]),
    ("levels", levels::run, &[]),
    ("props", props::run, &[TestData, FirstRelease]),
    ("scaling", loading::scaling, &[]),
    ("first-frame", drawing::first_frames, &[]),
    ("draw", drawing::draw_calls, &[]),
    ("bake", baking::run, &[]),
    ("packing", baking::packing, &[FirstRelease]),
    ("growth", baking::growth, &[FirstRelease]),
    ("calls", baking::calls, &[]),
    ("characters", characters::run, &[TestData, FirstRelease]),
    ("animation", animation::run, &[TestData]),
    ("frames", frames::run, &[]),
];

fn run_part((name, run, needs): &Part) {
    let place = |need: &Need| match need {
        TestData => workloads::test_data(),
        FirstRelease => workloads::builds()[1].join("meshbuf"),
    };
    let places: Vec<_> = needs.iter().map(place).collect();
    if workloads::are_there(&format!("the part `{name}`"), &places) {
        run();
    }
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match *arguments.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        [] => PARTS.iter().for_each(run_part),
        [name] if let Some(part) = PARTS.iter().find(|part| part.0 == name) => run_part(part),
        ["quick"] => loading::large(false),
        ["once", loader, file] => loading::run_once(loader, file),
        ["decode", file] => drawing::decode_once(file),
        ["frame", loader, file, camera] => drawing::run_once(loader, file, camera),
        _ => {
            eprintln!("usage: meshbuf-bench [quick | {}]", PARTS.map(|part| part.0).join(" | "));
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
