//! Times frame and combined posing beside a plain copy of the bytes that they write.

use crate::animation::{Outputs, ROUNDS, nanoseconds, skin};
use crate::{median, workloads};
use meshbuf::{AnimationType, LoadOptions, Model, Pose};
use std::hint::black_box;

pub fn run() {
    let path = workloads::frames();
    let start = std::time::Instant::now();
    let model = Model::load(&path, &LoadOptions::default()).expect("no model");
    let (loading, vertices) = (start.elapsed().as_secs_f64() * 1e3, model.vertex_count());
    let mut out: Outputs = [(); 2].map(|()| vec![[0.0; 3]; vertices]);
    let mut pose = Pose::new(&model).expect("no pose");
    skin(&pose, &mut out);
    let source = out.clone();

    let mut round = |_| {
        let copy = nanoseconds(50, vertices, |_| {
            black_box(&mut out)
                .iter_mut()
                .zip(&source)
                .for_each(|(to, from)| to.copy_from_slice(from));
        });
        let masks = [AnimationType::Skeletal, AnimationType::Frame, AnimationType::Both];
        let [skeletal, frame, both] = masks.map(|mask| {
            pose.set_animation(Some(0), Some(mask)).expect("no clip");
            nanoseconds(50, vertices, |at| {
                pose.set_time((at as f64 + 0.5) / 60.0).expect("no time");
                skin(&pose, black_box(&mut out));
            })
        });
        [copy, skeletal, frame, both]
    };
    let rounds: Vec<_> = (0..ROUNDS).map(&mut round).collect();
    let figure = |row: usize| median(rounds.iter().map(|round| round[row]));

    let frames = model.animations()[0].frames;
    println!(
        "\nbanner: {vertices} vertices, all keyed at {frames} frames; loads in {loading:.0} ms\n"
    );
    println!("| Position and normal, a vertex | Median ns | Times the copy |");
    println!("|-------------------------------|----------:|---------------:|");
    for (row, name) in ["Plain copy", "Skeletal half", "Frame half", "Both"].into_iter().enumerate()
    {
        println!("| {name:29} | {:9.2} | {:14.1} |", figure(row), figure(row) / figure(0));
    }
}
