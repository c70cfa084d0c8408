//! Times a load of Draco data beside the reference decoder, which reports its own time.

use crate::{median, workloads};
use meshbuf::{LoadOptions, Model, Primitive};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 9;

fn run_tool(tool: &str, input: &Path, output: &Path, flags: &[&str]) -> String {
    let done = Command::new(tool).arg("-i").arg(input).arg("-o").arg(output).args(flags).output();
    let done = done.unwrap_or_else(|_| panic!("{tool} is missing; `make bench` installs it"));
    assert!(done.status.success(), "{tool} failed");
    String::from_utf8_lossy(&done.stdout).into_owned()
}

/// The asset as bare Draco data, and a glTF file that names that as its buffer.
fn encoded(triangles: usize, level: &str) -> [PathBuf; 2] {
    let source = workloads::generated("asset", triangles);
    let [bare, document] = ["drc", "gltf"].map(|ending| source.with_extension(ending));
    run_tool("draco_encoder", &source, &bare, &["-cl", level]);
    let model = Model::load(&source, &LoadOptions::default()).expect("meshbuf failed");
    let (vertices, corners) = (model.vertex_count(), 3 * model.count(Primitive::Triangles));
    let size = bare.metadata().expect("the encoder wrote nothing").len();
    let text = format!(
        r#"{{"asset": {{"version": "2.0"}}, "nodes": [{{"mesh": 0}}],
        "extensionsRequired": ["KHR_draco_mesh_compression"],
        "buffers": [{{"uri": "model.drc", "byteLength": {size}}}],
        "bufferViews": [{{"buffer": 0, "byteLength": {size}}}],
        "accessors": [{{"componentType": 5126, "type": "VEC3", "count": {vertices}}},
            {{"componentType": 5126, "type": "VEC2", "count": {vertices}}},
            {{"componentType": 5125, "type": "SCALAR", "count": {corners}}}],
        "meshes": [{{"primitives": [{{"indices": 2,
            "attributes": {{"POSITION": 0, "TEXCOORD_0": 1, "NORMAL": 0}},
            "extensions": {{"KHR_draco_mesh_compression": {{"bufferView": 0,
                "attributes": {{"POSITION": 0, "TEXCOORD_0": 1, "NORMAL": 2}}}}}}}}]}}]}}"#
    );
    fs::write(&document, text).expect("the workload cannot be written");
    [bare, document]
}

fn peer_milliseconds(bare: &Path) -> f64 {
    let report = run_tool("draco_decoder", bare, &bare.with_extension("ply"), &[]);
    let time = report.rsplit_once('(').and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
    time.expect("draco_decoder reports no time")
}

fn own_milliseconds(document: &Path) -> f64 {
    let start = Instant::now();
    let model = Model::load(document, &LoadOptions::default()).expect("meshbuf failed");
    let time = start.elapsed().as_secs_f64() * 1e3;
    assert!(model.warnings().is_empty(), "{:?}", model.warnings());
    time
}

pub fn run() {
    println!(
        "\n| Triangles | Level | draco_decoder ms | meshbuf ms | Speed |\n|--:|--:|--:|--:|--:|"
    );
    for (triangles, level) in [(100_000, "7"), (1_000_000, "7"), (1_000_000, "10")] {
        let [bare, document] = encoded(triangles, level);
        let round = |_| [peer_milliseconds(&bare), own_milliseconds(&document)];
        let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
        let [peer, own] = [0, 1].map(|loader| median(rounds.iter().map(|round| round[loader])));
        println!("| {triangles} | {level} | {peer:.0} | {own:.0} | {:.2} |", peer / own);
    }
}
