//! Times OBJ loading. Every run is a fresh process, and the loaders take turns so that noise
//! falls on all alike.

use crate::{loaders, median, workloads};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const KINDS: [&str; 3] = ["scan", "asset", "cad"];

pub struct Sample {
    pub milliseconds: f64,
    pub peak_mebibytes: f64,
    pub triangles: usize,
}

/// The child's side: does one job and prints what `measure` reads.
pub fn run_once(loader: &str, file: &str) {
    let (_, job) = loaders::ALL
        .iter()
        .chain(&loaders::OTHERS)
        .find(|it| it.0 == loader)
        .expect("unknown loader");
    // A list stands for the files in it, which one process loads in turn.
    let list = file.ends_with(".list").then(|| std::fs::read_to_string(file).expect("no list"));
    let start = Instant::now();
    let each = list.as_deref().unwrap_or(file).lines().map(job);
    let (vertices, triangles) = each.fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    println!("{milliseconds} {} {triangles} {vertices}", peak.unwrap_or("NaN"));
}

/// The numbers that this program prints in a process of its own.
pub fn child(before: &[&str], file: &Path, after: &[&str]) -> Vec<f64> {
    let this = std::env::current_exe().expect("the benchmark cannot find itself");
    let output = Command::new(this).args(before).arg(file).args(after).output().expect("no child");
    assert!(output.status.success(), "{before:?}: {}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8_lossy(&output.stdout);
    text.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

pub fn measure(loader: &str, file: &Path) -> Sample {
    let values = child(&["once", loader], file, &[]);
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
    let close = [loaders::MESHBUF, loaders::MESHBUF_ALONE, loaders::FAST_OBJ, loaders::FLOOR];
    let expected = measure(loaders::FAST_OBJ, file).triangles;
    let mut samples: Vec<Vec<Sample>> = names.iter().map(|_| Vec::new()).collect();
    for round in 0..rounds {
        for turn in (0..names.len()).map(|turn| (turn + round) % names.len()) {
            if close.contains(&names[turn]) || round % 3 == 0 {
                let sample = measure(names[turn], file);
                let is_whole = sample.triangles == expected || names[turn] == loaders::FLOOR;
                assert!(is_whole, "{} lost triangles", names[turn]);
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
        let (file, names) =
            (workloads::generated(kind, 2_000_000), &names[..if with_slow_peers { 7 } else { 3 }]);
        let model = meshbuf::Model::load(&file, &Default::default()).expect("no model");
        let size = model.vertex_bytes().len() + model.index_bytes().len();
        std::fs::write(file.with_added_extension("size"), size.to_string()).expect("no room");
        drop(model);
        compare(kind, &file, &[names, &[loaders::FLOOR]].concat(), 21);
    }
}

/// The large files again, where each timed load directly follows one like it. A virtual machine gives
/// free memory back to its host within seconds, and is then slow to supply it as huge pages.
pub fn repeated() {
    println!("\nEach load follows one that is not timed: medians of 21 rounds\n");
    println!("| File | meshbuf ms | fast_obj ms | Speed over fast_obj |\n|---|--:|--:|--:|");
    for kind in KINDS {
        let file = workloads::generated(kind, 2_000_000);
        let turns = [loaders::MESHBUF, loaders::MESHBUF, loaders::FAST_OBJ, loaders::FAST_OBJ];
        let [_, ours, _, theirs] = median_milliseconds(turns.map(|loader| (loader, &*file)), 21);
        println!("| {kind} | {ours:.1} | {theirs:.1} | {:.1} |", theirs / ours);
    }
}

/// Files unlike the three large ones.
pub fn others() {
    let number =
        |keyword: &str, word: &str| word.parse::<f64>().ok().filter(|_| keyword.starts_with('v'));
    let respelt = |name, spell: fn(f64) -> String| {
        workloads::respelt(name, |keyword, word| {
            Some(number(keyword, word).map_or(word.into(), spell))
        })
    };
    let without_normals = |keyword: &str, word: &str| match keyword {
        "vn" => None,
        "f" => word.rsplit_once('/').map(|it| it.0.into()),
        _ => Some(word.into()),
    };
    let real = |name: &str| workloads::test_data().join("obj/real").join(name);
    let small = [
        "max_blob/max2009_blob.obj",
        "maya_cube/maya_subsurf_3x_cube.obj",
        "chest/chest_gold.obj",
        "max2obj_materials/regr01.obj",
    ];
    let list = workloads::written("list", Default::default()).with_extension("list");
    let small = small.map(real);
    let lines = small.each_ref().map(|file| format!("{}\n", file.display()));
    std::fs::write(&list, lines.concat().repeat(50)).expect("no room");
    let files = [
        ("Asset, 17 digits", respelt("long", |it| (it * 1.000_000_123_456_789).to_string())),
        ("Asset, shortest spellings", respelt("short", |it| (it as f32 * 1.1).to_string())),
        ("Asset, no normals", workloads::respelt("no normals", without_normals)),
        ("Scan, 4 MB", workloads::generated("scan", 110_000)),
        ("Asset, 4 MB", workloads::generated("asset", 50_000)),
        ("Cad, 4 MB", workloads::generated("cad", 45_000)),
        ("Asset, 1 MB", workloads::generated("asset", 14_000)),
        ("ZBrush model, 570 kB", real("zbrush_polygroups/zbrush_polygroup_mess_0_obj.obj")),
        ("plane.obj, 323 kB", real("plane/plane.obj")),
        ("200 real files of 50 to 170 kB", list),
    ];
    println!("\nOther OBJ files, without their images, by medians of 21 rounds\n");
    println!("| File | meshbuf ms | fast_obj ms | Speed over fast_obj |\n|---|--:|--:|--:|");
    for (name, file) in files {
        let is_list = file.extension() == Some("list".as_ref());
        if !workloads::are_there(name, if is_list { &small } else { std::slice::from_ref(&file) }) {
            continue;
        }
        let [ours, theirs] =
            median_milliseconds([(loaders::MESHBUF_SCENE, &file), (loaders::FAST_OBJ, &file)], 21);
        println!("| {name} | {ours:.1} | {theirs:.1} | {:.1} |", theirs / ours);
    }
}

/// Each format at two sizes, ten times apart.
pub fn scaling() {
    let folders = [224, 708].map(workloads::of_every_format);
    let formats = [
        "a.zip",
        "a.iqm",
        "a.mm3d",
        "a.mbuf",
        "zstd.mbuf",
        "a.bin",
        "a.glb",
        "a.fbx",
        "compressed.mbuf",
        "compressed.glb",
        "a.md2",
        "a.md3",
        "a.md5mesh",
        "a.md5anim",
    ];
    let asset = [2_000_000, 20_000_000].map(|it| workloads::generated("asset", it));
    let own =
        formats.map(|name| (name, loaders::MESHBUF, folders.each_ref().map(|it| it.join(name))));
    let of_asset = [loaders::MESHBUF, loaders::FAST_OBJ].map(|it| ("the asset", it, asset.clone()));
    println!(
        "\nA grid of 100,000 and of a million triangles, or the asset of 2M and 20M: medians of 5 rounds\n"
    );
    println!("| File | Loader | ms | Ten times: ms | Factor | MiB | Ten times: MiB | Factor |");
    println!("|---|---|--:|--:|--:|--:|--:|--:|");
    for (name, loader, files) in own.into_iter().chain(of_asset) {
        let rounds: Vec<_> =
            (0..5).map(|_| files.each_ref().map(|it| measure(loader, it))).collect();
        let columns = |figure: fn(&Sample) -> f64| {
            let [small, large] =
                [0, 1].map(|size| median(rounds.iter().map(|it| figure(&it[size]))));
            format!("{small:.1} | {large:.1} | {:.1}", large / small)
        };
        println!(
            "| {name} | {loader} | {} | {} |",
            columns(|it| it.milliseconds),
            columns(|it| it.peak_mebibytes)
        );
    }
}

pub fn hard() {
    println!("\nShapes of 100,000 corners, materials, groups or faces: meshbuf, 5 rounds\n");
    println!("| Shape             | Median ms | Triangles |");
    println!("|-------------------|----------:|----------:|");
    for (name, writer) in workloads::HARD {
        let file = workloads::written(name, writer());
        let samples: Vec<_> = (0..5).map(|_| measure(loaders::MESHBUF, &file)).collect();
        let time = median(samples.iter().map(|it| it.milliseconds));
        println!("| {name:17} | {time:9.1} | {:9} |", samples[0].triangles);
    }
}
