//! The files that are timed. Each is made once, in a folder of its own.

use std::f64::consts::TAU;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub const ASSIMP_MODELS: &str = "/usr/share/assimp/models";
const HARD_COUNT: usize = 100_000;

/// Returns the OBJ text and the MTL text.
type Writer = fn() -> (String, String);

/// Shapes on which a careless loader takes quadratic time.
pub const HARD: [(&str, Writer); 6] = [
    ("convex polygon", || (polygon(|_| 1.0), String::new())),
    ("concave polygon", || {
        (polygon(|corner| 1.0 + 0.3 * (corner as f64 / 500.0).sin()), String::new())
    }),
    ("star polygon", || (polygon(|corner| if corner % 2 == 0 { 1.0 } else { 0.9 }), String::new())),
    ("materials", || {
        let library = (0..HARD_COUNT).map(|n| format!("newmtl m{n}\nKd 0.{n} 0.5 0.5\n")).collect();
        (format!("mtllib model.mtl\n{}", triangles("usemtl m")), library)
    }),
    ("groups", || (triangles("g g"), String::new())),
    ("flat-shaded cone", || (cone(), String::new())),
];

/// The Python of the tests, which can import the project's generators.
pub fn python() -> Command {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let paths = env::join_paths(["python", "tests", "scripts"].map(|name| root.join(name)));
    let mut command = Command::new(env::var_os("PYTHON").expect("run this through `make bench`"));
    command.env("PYTHONPATH", paths.expect("the project's path has a colon"));
    command
}

/// The folder with today's library and tool, and the one with those of release 1.0.
pub fn builds() -> [PathBuf; 2] {
    let today = env::var_os("MESHBUF_BUILD").expect("run this through `make bench`");
    [today.into(), Path::new(env!("CARGO_MANIFEST_DIR")).join("target/baseline/target/release")]
}

pub fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/workloads").join(name);
    fs::create_dir_all(&folder).expect("the workload folder cannot be made");
    folder
}

pub fn test_data() -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data");
    env::var_os("MESHBUF_TEST_DATA").map_or_else(beside, PathBuf::from)
}

/// Whether the files are all there. If one is not, it says that `subject` is skipped.
pub fn are_there(subject: &str, files: &[PathBuf]) -> bool {
    let missing = files.iter().find(|file| !file.exists());
    if let Some(file) = missing {
        eprintln!("Skipped: {subject}, which needs {}", file.display());
    }
    missing.is_none()
}

fn make_workload(file: &Path, kind: &str, sizes: &[usize]) {
    let mut command = python();
    command.args(["-m", "make_workload"]).arg(file).arg(kind);
    command.args(sizes.iter().map(usize::to_string));
    assert!(command.status().is_ok_and(|status| status.success()), "the generator failed");
}

/// An OBJ file of the kind `scan`, `asset` or `cad`.
pub fn generated(kind: &str, triangles: usize) -> PathBuf {
    generated_as(&format!("{kind}-{triangles}"), kind, triangles)
}

pub fn generated_as(name: &str, kind: &str, triangles: usize) -> PathBuf {
    let folder = folder(name);
    let (file, finished) = (folder.join("model.obj"), folder.join("finished"));
    if !finished.exists() {
        eprintln!("writing {}", file.display());
        make_workload(&file, kind, &[triangles]);
        fs::write(finished, "").expect("the workload folder cannot be written");
    }
    file
}

/// The OBJ asset of a million triangles, as meshbuf writes it in glTF.
pub fn asset_as_glb() -> PathBuf {
    let source = generated("asset", 1_000_000);
    let (file, model) =
        (source.with_extension("glb"), meshbuf::Model::load(&source, &Default::default()));
    model
        .and_then(|model| model.save(&file, &Default::default()))
        .expect("the asset cannot be converted");
    file
}

/// A file of the kind `copies` or `shared`. The sizes are the number of nodes or primitives, and
/// that of the mesh's vertices.
pub fn large_glb(kind: &str, sizes: [usize; 2]) -> PathBuf {
    let file = folder("large").join(format!("{kind}-{}.glb", sizes[0]));
    make_workload(&file, kind, &sizes);
    file
}

pub fn frames() -> PathBuf {
    let (file, mut command) = (folder("banner").join("banner.mm3d"), Command::new("python3"));
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../scripts/make_banner.py")).arg(&file);
    assert!(command.status().is_ok_and(|status| status.success()), "the generator failed");
    file
}

pub fn written(name: &str, (model, library): (String, String)) -> PathBuf {
    let file = folder(name).join("model.obj");
    fs::write(&file, model)
        .and_then(|()| fs::write(file.with_extension("mtl"), library))
        .expect("the workload cannot be written");
    file
}

/// The asset of half a million triangles, with each word changed, or left out for `None`.
pub fn respelt(name: &str, change: impl Fn(&str, &str) -> Option<String>) -> PathBuf {
    let source = generated("asset", 500_000);
    let read = |file: &Path| fs::read_to_string(file).expect("the workload cannot be read");
    let line = |line: &str| {
        let (keyword, rest) = line.split_once(' ')?;
        let words: Option<Vec<_>> = rest.split(' ').map(|word| change(keyword, word)).collect();
        Some(format!("{keyword} {}\n", words?.join(" ")))
    };
    written(
        name,
        (read(&source).lines().filter_map(line).collect(), read(&source.with_extension("mtl"))),
    )
}

/// A folder with a grid of `side` by `side` vertices in every format, from the tests' own writers.
pub fn of_every_format(side: usize) -> PathBuf {
    let folder = folder(&format!("formats-{side}"));
    if !["a.bin", "a.stl"].iter().all(|name| folder.join(name).exists()) {
        let mut command = python();
        command.args(["-m", "support.large"]).arg(&folder).arg(side.to_string());
        assert!(command.status().is_ok_and(|status| status.success()), "the generator failed");
    }
    folder
}

fn ring(keyword: &str, radius: impl Fn(usize) -> f64, z: f64) -> String {
    (0..HARD_COUNT).fold(String::new(), |mut text, corner| {
        let (sin, cos) = (TAU * corner as f64 / HARD_COUNT as f64).sin_cos();
        let radius = 100.0 * radius(corner);
        let _ = writeln!(text, "{keyword} {:.6} {:.6} {z:.6}", radius * cos, radius * sin);
        text
    })
}

fn polygon(radius: impl Fn(usize) -> f64) -> String {
    let corners: String = (1..=HARD_COUNT).map(|corner| format!(" {corner}")).collect();
    format!("{}f{corners}\n", ring("v", radius, 0.0))
}

fn triangles(statement: &str) -> String {
    let one = |n| format!("{statement}{n}\nv {n} 0 0\nv {n} 1 0\nv {n} 0 1\nf -3 -2 -1\n");
    (0..HARD_COUNT).map(one).collect()
}

fn cone() -> String {
    let tip = HARD_COUNT + 1;
    let face = |n| format!("f {tip}//{n} {n}//{n} {}//{n}\n", n % HARD_COUNT + 1);
    let faces: String = (1..=HARD_COUNT).map(face).collect();
    format!("{}v 0 0 100\n{}{faces}", ring("v", |_| 1.0, 0.0), ring("vn", |_| 1.0, 100.0))
}
