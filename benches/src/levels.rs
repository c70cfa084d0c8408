//! Times kept scenes: loading beside cgltf, moving a node, and the CPU's part of a frame.

use crate::scenes::{self, Loader, load_kept};
use crate::{loaders, loading, median, workloads};
use meshbuf::{DrawOptions, Gl, GlOptions, Model, Pose, UploadOptions};
use std::any::Any;
use std::ffi::{CStr, c_char, c_void};
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

unsafe extern "C" {
    safe fn openContext();
    fn eglGetProcAddress(name: *const c_char) -> *const c_void;
}

fn kept(path: &Path) -> (usize, Box<dyn Any>) {
    let model = load_kept(path);
    let shown = model.nodes().iter().flat_map(|node| node.meshes());
    (shown.map(|&mesh| model.meshes()[mesh].elements()).sum(), Box::new(model))
}

extern "system" fn draw_nothing(_: u32, _: i32, _: u32, _: usize, _: i32) {}

/// The context's functions, but for the draw call, in which llvmpipe would do a GPU's work.
fn loader(name: &CStr) -> *const c_void {
    if name == c"glDrawElementsInstanced" {
        return draw_nothing as *const c_void;
    }
    // SAFETY: the name is a C string.
    unsafe { eglGetProcAddress(name.as_ptr()) }
}

fn microseconds(mut work: impl FnMut()) -> f64 {
    let round = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64() * 1e6
    };
    median((0..101).map(round))
}

fn time_frames(gl: &Gl, model: &Model) {
    let gpu = gl.upload(model, &UploadOptions::default()).expect("no upload");
    let (mut pose, count) = (Pose::new(model).expect("no pose"), model.nodes().len());
    let one_move = microseconds(|| {
        for node in (0..1000).map(|at| at * 7919 % count) {
            black_box(pose.set_node_transform(node, model.nodes()[node].local)).expect("no move");
        }
    });
    let mut seen = model.bounds();
    let whole = seen.framing(model.up_axis(), 1.0, 0.0, 0.0);
    (seen.max[0], seen.max[1]) = (seen.max[0] / 4.0, seen.max[1] / 4.0);
    let corner = seen.framing(model.up_axis(), 1.0, 0.0, 0.0);
    let [plain, culled, cornered] =
        [(&whole, false), (&whole, true), (&corner, true)].map(|(camera, culls)| {
            let mut draw = DrawOptions::default();
            (draw.pose, draw.view_projection, draw.frustum_cull) =
                (Some(&pose), Some(camera), culls);
            microseconds(|| gpu.draw(&draw).expect("no draw"))
        });
    println!("| {count} | {one_move:.0} | {plain:.0} | {culled:.0} | {cornered:.0} |");
}

pub fn run() {
    let files = [workloads::large_glb("copies", [9900, 232])];
    let [peer, ours] = scenes::race([(scenes::cgltf as Loader, &files[..]), (kept, &files[..])]);
    println!(
        "\n9,900 nodes: cgltf flattens them in {peer:.1} ms, and meshbuf keeps them in {ours:.1} ms on one thread: {:.1} times as fast.",
        peer / ours
    );
    let large =
        loading::measure(loaders::MESHBUF_KEPT, &workloads::large_glb("copies", [100_000, 10_000]));
    println!(
        "100,000 copies of 10,000 vertices: {:.0} ms, and the whole process peaks at {:.0} MiB.",
        large.milliseconds, large.peak_mebibytes
    );

    openContext();
    // SAFETY: the loader gives the functions of the context, which stays current.
    let gl = unsafe { Gl::new(loader, &GlOptions::default()) }.expect("no context");
    println!(
        "\n| Copies | Moving one, ns | A frame, µs | Culled, all in view | Culled, a corner in view |"
    );
    println!("|--:|--:|--:|--:|--:|");
    for copies in [1000, 10_000, 100_000] {
        time_frames(&gl, &load_kept(&workloads::large_glb("copies", [copies, 232])));
    }
}
