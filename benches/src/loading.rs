//! Times OBJ loading. Every run is a fresh process, and the loaders take turns so that noise
//! falls on all alike.

use crate::{loaders, median, workloads};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const KINDS: [&str; 3] = ["scan", "asset", "cad"];

struct Sample {
    milliseconds: f64,
    peak_mebibytes: f64,
    triangles: usize,
}

/// The child's side: does one job and prints what `measure` reads.
pub fn run_once(loader: &str, file: &str) {
    let (_, job) = loaders::ALL
        .iter()
        .chain(&loaders::OF_SCENES)
        .find(|it| it.0 == loader)
        .expect("unknown loader");
    let start = Instant::now();
    let (vertices, triangles) = job(file);
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    println!("{milliseconds} {} {triangles} {vertices}", peak.unwrap_or("NaN"));
}

fn measure(loader: &str, file: &Path) -> Sample {
    let this = std::env::current_exe().expect("the benchmark cannot find itself");
    let output = Command::new(this).args(["once", loader]).arg(file).output().expect("no child");
    assert!(output.status.success(), "{loader}: {}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8_lossy(&output.stdout);
    let values: Vec<f64> = text.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    Sample {
        milliseconds: values[0],
        peak_mebibytes: values[1] / 1024.0,
        triangles: values[2] as usize,
    }
}

/// Each job is a loader and its file.
pub fn median_milliseconds<const N: usize>(jobs: [(&str, &Path); N], rounds: usize) -> [f64; N] {
    let rounds: Vec<_> =
        (0..rounds).map(|_| jobs.map(|it| measure(it.0, it.1).milliseconds)).collect();
    std::array::from_fn(|job| median(rounds.iter().map(|round| round[job])))
}

/// One table. The slow peers, which decide no close call, run a third as often.
fn compare(title: &str, file: &Path, names: &[&str], rounds: usize) {
    let close = [loaders::MESHBUF, loaders::MESHBUF_ALONE, loaders::FAST_OBJ];
    let expected = measure(loaders::FAST_OBJ, file).triangles;
    let mut samples: Vec<Vec<Sample>> = names.iter().map(|_| Vec::new()).collect();
    for round in 0..rounds {
        for turn in (0..names.len()).map(|turn| (turn + round) % names.len()) {
            if close.contains(&names[turn]) || round % 3 == 0 {
                let sample = measure(names[turn], file);
                assert_eq!(sample.triangles, expected, "{} lost triangles", names[turn]);
                samples[turn].push(sample);
            }
        }
    }
    let time = |samples: &[Sample]| median(samples.iter().map(|it| it.milliseconds));
    let baseline =
        names.iter().position(|&name| name == loaders::FAST_OBJ).map(|at| time(&samples[at]));
    let megabytes = file.metadata().map_or(0, |it| it.len()) as f64 / 1e6;
    println!("\n{title}: {megabytes:.1} MB, {expected} triangles, {rounds} rounds\n");
    println!("| Loader            | Median ms | Best ms | Speed over fast_obj | Peak MiB |");
    println!("|-------------------|----------:|--------:|--------------------:|---------:|");
    for (name, samples) in names.iter().zip(&samples) {
        let best = samples.iter().map(|it| it.milliseconds).fold(f64::INFINITY, f64::min);
        let peak = median(samples.iter().map(|it| it.peak_mebibytes));
        let (time, ratio) = (time(samples), baseline.unwrap_or(f64::NAN) / time(samples));
        println!("| {name:17} | {time:9.1} | {best:7.1} | {ratio:19.2} | {peak:8.0} |");
    }
}

pub fn large(with_slow_peers: bool) {
    let names = loaders::ALL.map(|loader| loader.0);
    for kind in KINDS {
        let names = if with_slow_peers { &names[..] } else { &names[..3] };
        compare(kind, &workloads::generated(kind, 2_000_000), names, 13);
    }
}

pub fn small() {
    let names = loaders::ALL.map(|loader| loader.0);
    for (kind, sizes) in
        KINDS.into_iter().zip([[30_000, 110_000], [14_000, 50_000], [12_000, 45_000]])
    {
        for triangles in sizes {
            compare(kind, &workloads::generated(kind, triangles), &names[..3], 41);
        }
    }
}

/// glTF and FBX. Neither loader decodes images here, since assimp never does.
pub fn scenes() {
    let large = workloads::generated("asset", 1_000_000);
    let saved = meshbuf::Model::load(&large, &Default::default())
        .and_then(|it| it.save(large.with_extension("glb"), &Default::default()));
    saved.expect("the asset cannot be converted");
    let models = Path::new("/usr/share/assimp/models");
    let files = [
        workloads::test_data().join("gltf/robot.glb"),
        models.join("glTF2/2CylinderEngine-glTF-Binary/2CylinderEngine.glb"),
        large.with_extension("glb"),
        models.join("FBX/huesitos.fbx"),
        models.join("FBX/spider.fbx"),
        models.join("FBX/animation_with_skeleton.fbx"),
    ];
    println!("\nglTF and FBX, in ms, by medians of 21 rounds\n");
    println!("| File                        |    MB | meshbuf |  assimp | Speed over assimp |");
    println!("|-----------------------------|------:|--------:|--------:|------------------:|");
    for file in files {
        let [ours, theirs] = median_milliseconds(
            [(loaders::MESHBUF_SCENE, &file), (loaders::ASSIMP_SCENE, &file)],
            21,
        );
        let (name, megabytes) = (
            file.file_name().unwrap_or_default().display().to_string(),
            file.metadata().map_or(0, |it| it.len()) as f64 / 1e6,
        );
        println!(
            "| {name:27} | {megabytes:5.1} | {ours:7.1} | {theirs:7.1} | {:17.1} |",
            theirs / ours
        );
    }
}

pub fn hard() {
    println!("\nShapes of 100,000 corners, materials, groups or faces: meshbuf, 5 rounds\n");
    println!("| Shape             | Median ms | Triangles |");
    println!("|-------------------|----------:|----------:|");
    for (name, writer) in workloads::HARD {
        let file = workloads::written(name, writer);
        let samples: Vec<_> = (0..5).map(|_| measure(loaders::MESHBUF, &file)).collect();
        let time = median(samples.iter().map(|it| it.milliseconds));
        println!("| {name:17} | {time:9.1} | {:9} |", samples[0].triangles);
    }
}
