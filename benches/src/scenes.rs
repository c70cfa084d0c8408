//! Times glTF beside cgltf and FBX beside ufbx. Loads repeat in one process, the loaders take
//! turns, and results are freed outside the timing.

use crate::loaders::{self, c_path};
use crate::{loading, median, ufbx_job, workloads};
use gltfpack_sys as _;
use meshbuf::{LoadOptions, Model, Primitive, TextureMode};
use std::any::Any;
use std::ffi::{c_char, c_void};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Returns the number of triangles, and the result to free.
pub type Loader = fn(&Path) -> (usize, Box<dyn Any>);

unsafe extern "C" {
    fn cgltfLoad(path: *const c_char, triangle_count: &mut usize) -> *mut c_void;
    fn cgltfFree(result: *mut c_void);
}

struct CgltfResult(*mut c_void);

impl Drop for CgltfResult {
    fn drop(&mut self) {
        // SAFETY: it came from `cgltfLoad`, and is freed once.
        unsafe { cgltfFree(self.0) }
    }
}

pub fn cgltf(path: &Path) -> (usize, Box<dyn Any>) {
    let mut triangles = 0;
    // SAFETY: the path is a C string.
    let result = unsafe { cgltfLoad(c_path(path).as_ptr(), &mut triangles) };
    assert!(!result.is_null(), "cgltf failed");
    (triangles, Box::new(CgltfResult(result)))
}

fn ufbx(path: &Path) -> (usize, Box<dyn Any>) {
    let loaded = ufbx_job::load(&path.to_string_lossy());
    (loaded.triangle_count(), Box::new(loaded))
}

fn load(path: &Path, threads: u32) -> Model {
    let mut options = LoadOptions::default();
    (options.threads, options.textures) = (threads, TextureMode::Skip);
    Model::load(path, &options).expect("meshbuf failed")
}

pub fn load_kept(path: &Path) -> Model {
    let mut options = LoadOptions::default();
    (options.threads, options.keep_scene) = (1, true);
    Model::load(path, &options).expect("meshbuf failed")
}

fn meshbuf<const THREADS: u32>(path: &Path) -> (usize, Box<dyn Any>) {
    let model = load(path, THREADS);
    (model.count(Primitive::Triangles), Box::new(model))
}

/// The median milliseconds that each loader takes for its files.
pub fn race<const N: usize>(jobs: [(Loader, &[PathBuf]); N]) -> [f64; N] {
    const LEAST_ROUNDS: usize = 31;
    let (began, mut times) = (Instant::now(), [const { Vec::new() }; N]);
    while times[0].len() < LEAST_ROUNDS || began.elapsed().as_secs() < 2 {
        let (round, mut triangles) = (times[0].len(), [0; N]);
        for turn in (0..N).map(|turn| (turn + round) % N) {
            let ((loader, files), start) = (jobs[turn], Instant::now());
            let results: Vec<_> = files.iter().map(|file| loader(file)).collect();
            times[turn].push(start.elapsed().as_secs_f64() * 1e3);
            triangles[turn] = results.iter().map(|(count, _)| count).sum();
        }
        assert!(triangles.iter().all(|&count| count == triangles[0]), "triangles: {triangles:?}");
    }
    times.map(|own| median(own.into_iter()))
}

fn mebibytes(bytes: usize) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}

/// The peak of a process that loads the file, less that of one that loads next to nothing.
fn peak_mebibytes(file: &Path) -> f64 {
    let tiny = workloads::large_glb("copies", [1, 4]);
    let [own, base] =
        [file, &tiny].map(|file| loading::measure(loaders::MESHBUF_SCENE, file).peak_mebibytes);
    own - base
}

pub fn gltf() {
    let (data, asset) = (workloads::test_data().join("gltf"), workloads::asset_as_glb());
    let pieces = data.join("pieces");
    let pieces = match pieces.read_dir() {
        Ok(entries) => {
            let paths = entries.flatten().map(|entry| entry.path());
            paths.filter(|path| path.extension() == Some("glb".as_ref())).collect()
        }
        Err(_) => vec![pieces],
    };
    let engine = "glTF2/2CylinderEngine-glTF-Binary/2CylinderEngine.glb";
    let copies = workloads::large_glb("copies", [9900, 232]);
    let inputs = [
        ("The knight, with 76 clips", vec![data.join("knight.glb")]),
        ("15 small pieces", pieces),
        ("The fox", vec![data.join("fox.glb")]),
        ("2CylinderEngine", vec![Path::new(workloads::ASSIMP_MODELS).join(engine)]),
        ("The asset, a million triangles", vec![asset.clone()]),
        ("9,900 nodes that show one mesh", vec![copies.clone()]),
    ];
    println!("\n| glTF | cgltf ms | 1 thread: ms | Speed | All threads: ms | Speed |");
    println!("|---|--:|--:|--:|--:|--:|");
    for (name, files) in inputs.iter().filter(|(name, files)| workloads::are_there(name, files)) {
        let [peer, alone, all] =
            race([(cgltf as Loader, files), (meshbuf::<1>, files), (meshbuf::<0>, files)]);
        println!(
            "| {name} | {peer:.2} | {alone:.2} | {:.2} | {all:.2} | {:.2} |",
            peer / alone,
            peer / all
        );
    }

    println!("\n| glTF | File MiB | Result MiB | Peak MiB | Peak less the file, over the result |");
    println!("|---|--:|--:|--:|--:|");
    for (name, file) in [("The asset", &asset), ("9,900 nodes", &copies)] {
        let (model, peak) = (load(file, 0), peak_mebibytes(file));
        let size = mebibytes(file.metadata().map_or(0, |found| found.len() as usize));
        let result = mebibytes(model.vertex_bytes().len() + model.index_bytes().len());
        println!(
            "| {name} | {size:.1} | {result:.1} | {peak:.1} | {:.2} |",
            (peak - size) / result
        );
    }

    let [many, one] = [500, 1].map(|count| [workloads::large_glb("shared", [count, 200_000])]);
    let times = race([(meshbuf::<0> as Loader, &many[..]), (meshbuf::<0>, &one[..])]);
    let peaks = [&many, &one].map(|[file]| peak_mebibytes(file));
    println!("\n| 200,000 vertices | 500 primitives that share them | One primitive | Factor |");
    println!("|---|--:|--:|--:|");
    for (name, [many, one]) in [("ms", times), ("Peak MiB", peaks)] {
        println!("| {name} | {many:.1} | {one:.1} | {:.2} |", many / one);
    }
}

pub fn fbx() {
    let models = Path::new(workloads::ASSIMP_MODELS).join("FBX");
    let files = [
        workloads::test_data().join("clips/arnaud.fbx"),
        workloads::test_data().join("fbx/blender_suzanne_multimaterial_7400_binary.fbx"),
        models.join("huesitos.fbx"),
        models.join("spider.fbx"),
        models.join("animation_with_skeleton.fbx"),
        workloads::of_every_format(224).join("a.fbx"),
    ];
    println!("\n| FBX | ufbx ms | 1 thread: ms | Speed |\n|---|--:|--:|--:|");
    for file in files {
        let (name, files) =
            (file.file_name().unwrap_or_default().display(), std::slice::from_ref(&file));
        if !workloads::are_there(&name.to_string(), files) {
            continue;
        }
        let [peer, ours] = race([(ufbx as Loader, files), (meshbuf::<1>, files)]);
        println!("| {name} | {peer:.2} | {ours:.2} | {:.2} |", peer / ours);
    }
}
