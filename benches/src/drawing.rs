//! Times the way to a first frame, and a frame's GL calls. The C++ files beside this do the work.

use crate::loaders::c_path;
use crate::{loading, median, workloads};
use meshbuf::{LoadOptions, Model, TextureMode};
use std::ffi::{c_char, c_long};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Instant;

#[repr(C)]
struct Frame {
    loading: f64,
    drawing: f64,
    covered: usize,
    page_faults: c_long,
}

unsafe extern "C" {
    fn firstFrame(path: *const c_char, camera: &[f32; 16], uses_assimp: bool) -> Frame;
    fn writeTexture(path: *const c_char, side: i32, seed: u32) -> bool;
    fn openScene(path: *const c_char, camera: &[f32; 16]) -> bool;
    safe fn countCalls(way: i32) -> usize;
    safe fn timeDraws(way: i32, copies: i32) -> f64;
}

fn camera(file: &Path, aspect: f32) -> [f32; 16] {
    let mut options = LoadOptions::default();
    options.textures = TextureMode::Skip;
    let model = Model::load(file, &options).expect("no model");
    model.bounds().framing(model.up_axis(), aspect, 0.6, 0.35)
}

/// Writes the textures that the generator's materials name.
fn with_textures(file: PathBuf, side: i32) -> PathBuf {
    let folder = file.with_file_name("textures");
    std::fs::create_dir_all(&folder).expect("the workload folder cannot be written");
    for number in 0..24 {
        let path = folder.join(format!("colour_{number:03}.png"));
        // SAFETY: the path is a C string.
        assert!(path.exists() || unsafe { writeTexture(c_path(&path).as_ptr(), side, number) });
    }
    file
}

/// The child's side of `first_frames`. The camera comes as text, since a load would warm it up.
pub fn run_once(loader: &str, file: &str, camera: &str) {
    let camera: Vec<f32> = camera.split(' ').filter_map(|it| it.parse().ok()).collect();
    let camera = camera.first_chunk().expect("no camera");
    // SAFETY: the path is a C string.
    let frame = unsafe { firstFrame(c_path(file).as_ptr(), camera, loader == "assimp") };
    println!("{} {} {} {}", frame.loading, frame.drawing, frame.covered, frame.page_faults);
}

/// The child's side too: only the decoding of the model's images, on every core.
pub fn decode_once(file: &str) {
    let mut options = LoadOptions::default();
    options.textures = TextureMode::Encoded;
    let model = Model::load(file, &options).expect("no model");
    let (next, start) = (AtomicUsize::new(0), Instant::now());
    let work = || {
        while let Some(image) = model.images().get(next.fetch_add(1, Ordering::Relaxed)) {
            std::mem::forget(image.to_pixels().expect("a broken image"));
        }
    };
    thread::scope(|scope| {
        for _ in 1..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
        work();
    });
    println!("{}", start.elapsed().as_secs_f64() * 1e3);
}

pub fn first_frames() {
    let textured = |triangles, side| {
        let name = format!("textured-{triangles}-{side}");
        with_textures(workloads::generated_as(&name, "asset", triangles), side)
    };
    let files = [
        ("spider.obj, 5 JPEGs", Path::new(workloads::ASSIMP_MODELS).join("OBJ/spider.obj")),
        ("200k triangles, 24 PNGs of 1024²", textured(200_000, 1024)),
        ("2M triangles, 24 PNGs of 512²", textured(2_000_000, 512)),
    ];
    println!("\nFrom a path to the first frame, in ms, by medians of 9 rounds\n");
    println!(
        "| Model | Decoding alone | meshbuf: load | GL | assimp and stb_image: load | GL | Speed, load | Speed, all | Page faults in GL: meshbuf | Peer |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
    for (name, file) in files {
        let camera = camera(&file, 4.0 / 3.0).map(|it| it.to_string()).join(" ");
        let round = |_| {
            let [ours, theirs] =
                ["meshbuf", "assimp"].map(|it| loading::child(&["frame", it], &file, &[&camera]));
            assert!(
                ours[2] > 1000.0 && (ours[2] / theirs[2] - 1.0).abs() < 0.01,
                "the frames differ"
            );
            let decoding = loading::child(&["decode"], &file, &[])[0];
            [decoding, ours[0], ours[1], theirs[0], theirs[1], ours[3], theirs[3]]
        };
        let rounds: Vec<_> = (0..9).map(round).collect();
        let [decoding, load, gl, their_load, their_gl, faults, their_faults] =
            std::array::from_fn(|at| median(rounds.iter().map(|round| round[at])));
        println!(
            "| {name} | {decoding:.1} | {load:.1} | {gl:.0} | {their_load:.1} | {their_gl:.0} | {:.1} | {:.1} | {faults} | {their_faults} |",
            their_load / load,
            (their_load + their_gl) / (load + gl)
        );
    }
}

/// Quads that each have a material and a texture of their own.
fn quads(count: usize) -> PathBuf {
    let (mut model, mut library) =
        (String::from("mtllib model.mtl\nvt 0 0\nvn 0 1 0\n"), String::new());
    for n in 0..count {
        let _ = writeln!(model, "v {n} 0 0\nv {n} 1 0\nv {n} 1 1\nv {n} 0 1\nusemtl {n}");
        model += "f -4/1/1 -3/1/1 -2/1/1 -1/1/1\n";
        let _ = writeln!(library, "newmtl {n}\nKd 1 0.{n}1 0\nmap_Kd textures/colour_{n:03}.png");
    }
    with_textures(workloads::written(&format!("quads-{count}"), (model, library)), 16)
}

pub fn draw_calls() {
    let ways = [
        "A hand-written loop",
        "`SKIP_RESTORE`, `SAME_PROGRAM`, `KEEP_RASTER_STATE`",
        "`SKIP_RESTORE`, `SAME_PROGRAM`",
        "`SKIP_RESTORE`",
        "No flags",
    ];
    for count in [1, 24] {
        let file = quads(count);
        // SAFETY: the path is a C string.
        let is_alike = unsafe { openScene(c_path(&file).as_ptr(), &camera(&file, 1.0)) };
        assert!(is_alike, "the frames differ");
        let round = |_| [0, 1, 2, 3, 4].map(|way| timeDraws(way, 2400 / count as i32));
        let rounds: Vec<_> = (0..101).map(round).collect();
        println!("\nDrawing {count} textured quads: CPU time, by medians of 101 rounds\n");
        println!("| Way | GL calls | µs | Time over the loop's |\n|---|--:|--:|--:|");
        for (way, name) in ways.into_iter().enumerate() {
            let (calls, time) = (countCalls(way as i32), median(rounds.iter().map(|it| it[way])));
            let ratio = median(rounds.iter().map(|it| it[way] / it[0]));
            println!("| {name} | {calls} | {time:.2} | {ratio:.2} |");
        }
    }
}
