//! Times PLY and STL beside assimp, at two sizes.

use crate::{loaders, loading, median, workloads};
use meshbuf::{AttributeId, Model};
use std::fmt::Write;
use std::path::PathBuf;

const FILES: [&str; 4] = ["binary.ply", "text.ply", "binary.stl", "text.stl"];

pub fn run() {
    let folders = [100_000, 1_000_000].map(write_files);
    println!("\nThe scan of a million triangles, and of a tenth as many: medians of 5 rounds\n");
    println!(
        "| File | meshbuf ms | assimp ms | Speed | MiB | assimp MiB | Time factor | Memory factor |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for name in FILES {
        let [small, large] = folders.each_ref().map(|folder| folder.join(name));
        let jobs = [(loaders::MESHBUF, &small), (loaders::MESHBUF, &large), ("assimp", &large)];
        let rounds = [(); 5].map(|()| jobs.map(|(loader, file)| loading::measure(loader, file)));
        assert_eq!(rounds[0][1].triangles, rounds[0][2].triangles, "the loaders disagree");
        let medians = |figure: fn(&loading::Sample) -> f64| {
            [0, 1, 2].map(|job| median(rounds.iter().map(|round| figure(&round[job]))))
        };
        let [small_time, time, their_time] = medians(|sample| sample.milliseconds);
        let [small_peak, peak, their_peak] = medians(|sample| sample.peak_mebibytes);
        let (speed, factors) = (their_time / time, [time / small_time, peak / small_peak]);
        println!(
            "| {name} | {time:.0} | {their_time:.0} | {speed:.1} | {peak:.0} | {their_peak:.0} | {:.1} | {:.1} |",
            factors[0], factors[1]
        );
    }
}

fn write_files(triangles: usize) -> PathBuf {
    let source = workloads::generated("scan", triangles);
    let (model, folder) = (Model::load(&source, &Default::default()), source.with_file_name(""));
    let model = model.expect("the scan does not load");
    for name in ["binary.ply", "binary.stl"] {
        model.save(folder.join(name), &Default::default()).expect("the scan cannot be saved");
    }
    let positions: Vec<_> = model.decode(AttributeId::POSITION).expect("no positions").collect();
    let indices: Vec<_> = model.indices().collect();
    let mut ply = format!(
        "ply\nformat ascii 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n\
         element face {}\nproperty list uchar int vertex_indices\nend_header\n",
        positions.len(),
        indices.len() / 3
    );
    positions.iter().for_each(|[x, y, z, _]| _ = writeln!(ply, "{x:.6} {y:.6} {z:.6}"));
    let mut stl = String::from("solid scan\n");
    for &[a, b, c] in indices.as_chunks().0 {
        _ = writeln!(ply, "3 {a} {b} {c}");
        let corners = [a, b, c].map(|vertex| positions[vertex as usize]);
        let [x, y, z] = normal(corners);
        _ = writeln!(stl, "facet normal {x:.6e} {y:.6e} {z:.6e}\n  outer loop");
        corners
            .iter()
            .for_each(|[x, y, z, _]| _ = writeln!(stl, "    vertex {x:.6e} {y:.6e} {z:.6e}"));
        stl += "  endloop\nendfacet\n";
    }
    for (name, text) in [("text.ply", ply), ("text.stl", stl + "endsolid scan\n")] {
        std::fs::write(folder.join(name), text).expect("the workload cannot be written");
    }
    folder
}

fn normal([a, b, c]: [[f32; 4]; 3]) -> [f32; 3] {
    let cross = [(1, 2), (2, 0), (0, 1)]
        .map(|(i, j)| (b[i] - a[i]) * (c[j] - a[j]) - (b[j] - a[j]) * (c[i] - a[i]));
    let length = cross.iter().map(|value| value * value).sum::<f32>().sqrt();
    cross.map(|value| value / length.max(f32::MIN_POSITIVE))
}
