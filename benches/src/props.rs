//! Times loading many small models that share their images, beside release 1.0.

use crate::library::{Library, heap_in_use};
use crate::{median, workloads};
use std::path::PathBuf;
use std::time::Instant;

const ROUNDS: usize = 11;

pub fn run() {
    let folder = workloads::test_data().join("gltf/props");
    let files = folder.read_dir().expect("no props").flatten();
    let mut names: Vec<PathBuf> = files.map(|file| file.file_name().into()).collect();
    names.retain(|name| name.extension().is_some_and(|ending| ending == "gltf"));
    let libraries = workloads::builds().map(|build| Library::open(&build));
    let (mut milliseconds, mut megabytes) = ([Vec::new(), Vec::new()], [0; 2]);
    for _ in 0..ROUNDS {
        for (side, library) in libraries.iter().enumerate() {
            let (heap_before, start) = (heap_in_use(), Instant::now());
            let models = library.load_all(&folder, &names);
            milliseconds[side].push(start.elapsed().as_secs_f64() * 1e3);
            megabytes[side] = (heap_in_use() - heap_before) / 1_000_000;
            models.into_iter().for_each(|model| library.free(model));
        }
    }
    let [today, released] = milliseconds.map(|all| median(all.into_iter()));
    println!("\n| {} props | ms | MB held |\n|---|--:|--:|", names.len());
    println!(
        "| 1.0 | {released:.1} | {} |\n| Today | {today:.1} | {} |",
        megabytes[1], megabytes[0]
    );
    println!("\nThey load {:.1} times as fast.", released / today);
}
