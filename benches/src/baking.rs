//! Times baking stage by stage, and loading what it makes.

use crate::library::Library;
use crate::{loaders, loading, median, workloads};
use meshbuf::{LoadOptions, Model, Primitive, SaveOptions};
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (black_box(work()), start.elapsed().as_secs_f64() * 1e3)
}

/// The model before and after, and the milliseconds of each stage.
fn bake(file: &Path, tangents: bool, threads: u32) -> ([Model; 2], [f64; 5]) {
    let mut options = LoadOptions::default();
    options.threads = threads;
    let (plain, loading) = timed(|| Model::load(file, &options).expect("no model"));
    options.generate_tangents = tangents;
    let (source, with_tangents) = timed(|| Model::load(file, &options).expect("no model"));
    let (optimized, optimizing) = timed(|| source.optimized(threads).expect("not optimised"));
    let (baked, quantizing) = timed(|| optimized.quantized(None, threads).expect("not quantised"));
    let (_, writing) = timed(|| {
        baked.save(file.with_extension("mbuf"), &SaveOptions::default()).expect("not saved")
    });
    drop(plain);
    ([source, baked], [loading, with_tangents - loading, optimizing, quantizing, writing])
}

pub fn run() {
    stages();
    loads();
}

/// Every writer, and batches, at two sizes.
pub fn growth() {
    let mut command = workloads::python();
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("growth.py"));
    command.args(workloads::builds().map(|build| build.join("meshbuf")));
    command.arg(workloads::folder("growth"));
    assert!(command.status().is_ok_and(|status| status.success()), "the growth benchmark failed");
}

/// Single calls at two sizes.
pub fn calls() {
    let (mut command, root) = (workloads::python(), Path::new(env!("CARGO_MANIFEST_DIR")));
    command.arg(root.join("calls.py"));
    command.env("MESHBUF_LIBRARY", workloads::builds()[0].join("libmeshbuf.so"));
    assert!(command.status().is_ok_and(|status| status.success()), "the benchmark of calls failed");
}

/// The tool beside gltfpack and release 1.0, and loading what they make.
pub fn packing() {
    let (mut command, folder) = (workloads::python(), workloads::folder("packing"));
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("packing.py"));
    command.args(workloads::builds().map(|build| build.join("meshbuf")));
    command.args([&workloads::generated("asset", 1_000_000), &workloads::test_data(), &folder]);
    assert!(command.status().is_ok_and(|status| status.success()), "the packing benchmark failed");

    let libraries = workloads::builds().map(|build| Library::open(&build));
    let files = ["compressed.mbuf", "released.mbuf"].map(|name| folder.join(name));
    let load = |side: usize| {
        let (model, milliseconds) = timed(|| libraries[side].load(&files[side]));
        libraries[side].free(model);
        milliseconds
    };
    let rounds: Vec<_> = (0..21).map(|_| [load(0), load(1)]).collect();
    let [today, released] = [0, 1].map(|side| median(rounds.iter().map(|round| round[side])));
    println!(
        "The compressed asset loads in {today:.1} ms, and 1.0 loads its --zstd file in {released:.1} ms: {:.1} times as long.",
        released / today
    );
}

fn stages() {
    let file = workloads::generated("asset", 1_000_000);
    println!("\nBaking the asset of 1M triangles with tangents, in ms, by medians of 5 rounds\n");
    println!("| Threads |   Load | Tangents | Optimise | Quantise |  Write |");
    println!("|--------:|-------:|---------:|---------:|---------:|-------:|");
    for threads in [1, 2] {
        let rounds: Vec<_> = (0..5).map(|_| bake(&file, true, threads).1).collect();
        let [a, b, c, d, e] =
            [0, 1, 2, 3, 4].map(|stage| median(rounds.iter().map(|it| it[stage])));
        println!("| {threads:7} | {a:6.0} | {b:8.0} | {c:8.0} | {d:8.0} | {e:6.0} |");
    }
    for tangents in [false, true] {
        let models = bake(&file, tangents, 0).0;
        let [before, after] = models.each_ref().map(|it| it.layout().stride);
        let [old, new] = models.each_ref().map(Model::cache_miss_ratio);
        let with = if tangents { "With" } else { "Without" };
        println!(
            "{with} tangents: {before} to {after} bytes a vertex, cache miss ratio {old:.3} to {new:.3}"
        );
    }
}

fn loads() {
    let file = workloads::generated("asset", 2_000_000);
    let (model, baked) = (&bake(&file, false, 0).0[1], file.with_extension("mbuf"));
    let jobs =
        [(loaders::FAST_OBJ, &*file), (loaders::MESHBUF, &baked), (loaders::MESHBUF_ALONE, &baked)];
    let [peer, ours, alone] = loading::median_milliseconds(jobs, 21);
    let bytes: &'static [u8] = std::fs::read(&baked).expect("no file").leak();
    let (triangles, megabytes) = (model.count(Primitive::Triangles), bytes.len() as f64 / 1e6);
    println!(
        "\nThe baked asset: {triangles} triangles, {megabytes:.1} MB, by medians of 21 rounds\n"
    );
    println!(
        "From disk: {ours:.1} ms, or {alone:.1} ms on one thread. fast_obj takes {peer:.0} ms for the OBJ:"
    );
    println!("{:.1} and {:.1} times as long.", peer / ours, peer / alone);

    let borrow = |threads| {
        let mut options = LoadOptions::default();
        options.threads = threads;
        options.textures = meshbuf::TextureMode::Skip;
        timed(|| Model::from_borrowed(bytes, &options).expect("no model"))
    };
    let round = |_| {
        let ((model, ours), (_, alone)) = (borrow(0), borrow(1));
        let indices = black_box(model.index_bytes()).as_chunks().0.iter();
        [
            timed(|| indices.fold(0u32, |sum, it| sum.wrapping_add(u32::from_ne_bytes(*it)))).1,
            ours,
            alone,
        ]
    };
    let rounds: Vec<_> = (0..21).map(round).collect();
    let [pass, ours, alone] = [0, 1, 2].map(|job| median(rounds.iter().map(|it| it[job])));
    println!(
        "Borrowed: {ours:.2} ms, or {alone:.2} ms on one thread. Summing its indices takes {pass:.2} ms:"
    );
    println!("{:.2} and {:.2} times one pass.", ours / pass, alone / pass);
}
