//! Times posing and skinning beside a scalar loop, in turns, on one thread.

use crate::{counting, median, workloads};
use meshbuf::{AttributeId, LoadOptions, Model, Playback, Pose, SkinTargets, Strided};
use std::cell::Cell;
use std::hint::black_box;
use std::time::Instant;

pub const ROUNDS: usize = 41;
const CROWD: usize = 1000;

#[repr(C)]
struct Vertex {
    position: [f32; 3],
    normal: [f32; 3],
    joints: [u8; 4],
    weights: [u8; 4],
}

unsafe extern "C" {
    fn skinBaseline(
        vertices: *const Vertex,
        count: usize,
        palette: *const [[f32; 4]; 3],
        positions: *mut [f32; 3],
        normals: *mut [f32; 3],
    );
}

pub type Outputs = [Vec<[f32; 3]>; 2];

struct Baseline {
    vertices: Vec<Vertex>,
    palette: Vec<[[f32; 4]; 3]>,
}

impl Baseline {
    fn new(model: &Model, pose: &Pose) -> Self {
        let all = |id| model.decode(id).expect("an attribute is missing").collect::<Vec<_>>();
        let [positions, normals, joints, weights] =
            [AttributeId::POSITION, AttributeId::NORMAL, AttributeId::JOINTS, AttributeId::WEIGHTS]
                .map(all);
        let vertex = |at: usize| Vertex {
            position: [0, 1, 2].map(|axis| positions[at][axis]),
            normal: [0, 1, 2].map(|axis| normals[at][axis]),
            joints: joints[at].map(|joint| joint as u8),
            weights: weights[at].map(|weight| (weight * 255.0).round() as u8),
        };
        let rows =
            |it: &[f32; 16]| [0, 1, 2].map(|row| [0, 4, 8, 12].map(|column| it[column + row]));
        Self {
            vertices: (0..positions.len()).map(vertex).collect(),
            palette: pose.palette().iter().map(rows).collect(),
        }
    }

    fn skin(&self, [positions, normals]: &mut Outputs) {
        let (vertices, palette) = (&self.vertices, self.palette.as_ptr());
        assert!(positions.len().min(normals.len()) >= vertices.len());
        // SAFETY: the outputs have room, and a valid model's joints are all in its palette.
        unsafe {
            skinBaseline(
                vertices.as_ptr(),
                vertices.len(),
                palette,
                positions.as_mut_ptr(),
                normals.as_mut_ptr(),
            )
        }
    }
}

pub fn skin(pose: &Pose, [positions, normals]: &mut Outputs) {
    let mut targets = SkinTargets::default();
    targets.positions = Some(positions.as_mut_slice().into());
    targets.normals = Some(normals.as_mut_slice().into());
    pose.skin(&targets).expect("skinning failed");
}

fn skin_interleaved(pose: &Pose, vertices: &mut [f32]) {
    let cells = Cell::from_mut(vertices).as_slice_of_cells();
    let mut targets = SkinTargets::default();
    targets.positions = Some(Strided::new(cells, 6));
    targets.normals = Some(Strided::new(&cells[3..], 6));
    pose.skin(&targets).expect("skinning failed");
}

/// The file with four joints and a mix of its own on every vertex, which defeats all sharing.
fn without_shared_weights(mut file: Vec<u8>) -> Vec<u8> {
    let word =
        |file: &[u8], at: usize| u32::from_le_bytes([0, 1, 2, 3].map(|n| file[at + n])) as usize;
    for record in (0..word(&file, 44)).map(|n| word(&file, 52) + 20 * n).collect::<Vec<_>>() {
        let (role, start, joints) =
            (word(&file, record), word(&file, record + 16), word(&file, 68));
        for vertex in 0..word(&file, 48) {
            let shift = (vertex % 59) as u8;
            let bytes = match role {
                4 => [0, 1, 2, 3].map(|slot| ((vertex + slot) % joints) as u8),
                5 => [65 + shift, 70, 60, 60 - shift],
                _ => break,
            };
            file[start + 4 * vertex..][..4].copy_from_slice(&bytes);
        }
    }
    file
}

fn running(model: &Model) -> Pose {
    let mut pose = Pose::new(model).expect("no pose");
    pose.set_playback(Playback::Loop);
    pose.set_animation(Some(0), None).and_then(|()| pose.set_time(0.3)).expect("no clip");
    pose
}

pub fn nanoseconds(repeats: usize, items: usize, mut work: impl FnMut(usize)) -> f64 {
    let start = Instant::now();
    (0..repeats).for_each(|repeat| work(black_box(repeat)));
    start.elapsed().as_secs_f64() * 1e9 / (repeats * items) as f64
}

pub fn run() {
    let read = |name: &str| {
        std::fs::read(workloads::test_data().join(name)).expect("set MESHBUF_TEST_DATA")
    };
    let load = |bytes: &[u8]| Model::from_bytes(bytes, &LoadOptions::default()).expect("no model");
    let (file, clips) = (read("iqm/frankie.iqm"), load(&read("iqm/frankie_run.iqm")));
    let [model, worst] = [file.clone(), without_shared_weights(file)]
        .map(|it| load(&it).with_animations(&clips).expect("no fit"));
    let (vertices, joints) = (model.vertex_count(), model.joints().len());
    let (pose, worst_pose) = (running(&model), running(&worst));
    let (mut crowd, bytes) = counting::kept_by(|| vec![pose.clone(); CROWD]);
    let (baseline, mut moving) = (Baseline::new(&model, &pose), pose.clone());

    let mut out: Outputs = [(); 2].map(|()| vec![[0.0; 3]; vertices]);
    baseline.skin(&mut out);
    let expected = out[0].clone();
    skin(&pose, &mut out);
    let agree = expected
        .as_flattened()
        .iter()
        .zip(out[0].as_flattened())
        .all(|(a, b)| (a - b).abs() < 1e-4);
    assert!(agree, "meshbuf and the baseline disagree");

    let mut interleaved = vec![0.0; 6 * vertices];
    let mut seek = |seconds: f64| black_box(&mut moving).set_time(seconds).expect("no time");
    let mut round = |number: usize| {
        let time = |at: usize| (number + at) as f64 / 60.0;
        let mut advance = |at: usize, then: &mut dyn FnMut(&Pose)| {
            crowd[at].set_time(time(at)).expect("no time");
            then(&crowd[at]);
        };
        [
            nanoseconds(100, vertices, |_| baseline.skin(black_box(&mut out))),
            nanoseconds(100, vertices, |_| skin(&pose, black_box(&mut out))),
            nanoseconds(100, vertices, |_| skin_interleaved(&pose, black_box(&mut interleaved))),
            nanoseconds(100, vertices, |_| skin(&worst_pose, black_box(&mut out))),
            nanoseconds(3000, joints, |at| seek(time(at))),
            nanoseconds(3000, joints, |at| seek((at * at * 7919 % 100_003) as f64 / 997.0)),
            nanoseconds(CROWD, 1, |at| advance(at, &mut |_| {})),
            nanoseconds(CROWD, 1, |at| advance(at, &mut |pose| skin(pose, black_box(&mut out)))),
        ]
    };
    let rounds: Vec<_> = (0..ROUNDS).map(&mut round).collect();
    let figure = |row: usize| median(rounds.iter().map(|round| round[row]));

    println!("\nfrankie: {vertices} vertices, {joints} joints, one thread, {ROUNDS} rounds\n");
    println!(
        "| Work                                     | Median ns | Speed over the scalar loop |"
    );
    println!(
        "|------------------------------------------|----------:|---------------------------:|"
    );
    let names = [
        "Scalar loop, a vertex",
        "Skin position and normal, a vertex",
        "The same, into one interleaved buffer",
        "The same, no two vertices weighted alike",
        "Sample, compose and palette, a joint",
        "The same with random seeks",
    ];
    for (row, name) in names.into_iter().enumerate() {
        println!("| {name:40} | {:9.2} | {:26.2} |", figure(row), figure(0) / figure(row));
    }
    let [posed, skinned] = [6, 7].map(|row| figure(row) * CROWD as f64 / 1e6);
    println!(
        "\n{CROWD} characters a frame: {posed:.2} ms to pose, {skinned:.1} ms with CPU skinning too."
    );
    println!("A pose takes {} bytes.", bytes / CROWD);
}
