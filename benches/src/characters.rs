//! Times the animation runtime beside release 1.0's, through the C API, in turns on one thread.

use crate::animation::{Outputs, ROUNDS, nanoseconds};
use crate::library::{Handle, Layer, Library, heap_in_use};
use crate::{median, workloads};
use meshbuf::{AttributeId, LoadOptions, Model};
use std::path::{Path, PathBuf};
use std::process::Command;

const CROWD: usize = 500;
const WORK: [&str; 6] =
    ["Play", "Seek", "Blend two", "Blend three", "One of a crowd of 500", "Skin"];

struct Character {
    name: &'static str,
    file: PathBuf,
    clips_file: Option<PathBuf>,
    /// The one that plays, and two to blend with it. An empty name is the first clip.
    clips: [&'static str; 3],
}

/// A character in one of the two libraries.
struct Side<'a> {
    library: &'a Library,
    model: Handle,
    clips: [i32; 3],
    crowd: Vec<Handle>,
    vertices: Outputs,
}

impl<'a> Side<'a> {
    fn new(library: &'a Library, character: &Character, file: &Path) -> Self {
        let mut model = library.load(file);
        if let Some(clips) = &character.clips_file {
            model = library.join(model, library.load(clips));
        }
        let clips =
            character.clips.map(|name| if name.is_empty() { 0 } else { library.find(model, name) });
        assert!(!clips.contains(&-1), "a clip is missing");
        let own = Model::load(&character.file, &LoadOptions::default()).expect("no model");
        let room = |id| vec![[0.0; 3]; own.decode(id).map_or(0, |all| all.len())];
        let vertices = [AttributeId::POSITION, AttributeId::NORMAL].map(room);
        let crowd = (0..CROWD).map(|_| library.playing(model, clips[0])).collect();
        Self { library, model, clips, crowd, vertices }
    }

    /// The nanoseconds of one row of [`WORK`].
    fn time(&mut self, work: usize, round: usize) -> f64 {
        let (library, pose) = (self.library, self.crowd[0]);
        let time = |at: usize| (round + at) as f64 / 60.0;
        let layers = |at: usize| self.clips.map(|clip| Layer::new(clip, time(at), 0.5));
        match work {
            0 => nanoseconds(2000, 1, |at| library.set_time(pose, time(at))),
            1 => nanoseconds(2000, 1, |at| {
                library.set_time(pose, (at * at * 7919 % 100_003) as f64 / 997.0)
            }),
            2 | 3 => nanoseconds(1000, 1, |at| library.blend(pose, &layers(at)[..work])),
            4 => nanoseconds(4 * CROWD, 1, |at| library.set_time(self.crowd[at % CROWD], time(at))),
            _ => nanoseconds(100, 1, |_| library.skin(pose, &mut self.vertices)),
        }
    }

    fn positions(&mut self, pose: Handle, seconds: f64) -> &[f32] {
        self.library.set_time(pose, seconds);
        self.library.skin(pose, &mut self.vertices);
        self.vertices[0].as_flattened()
    }
}

fn race(name: &str, mut sides: [Side; 2]) {
    for (work, label) in WORK.into_iter().enumerate() {
        let rounds: Vec<_> =
            (0..ROUNDS).map(|round| sides.each_mut().map(|side| side.time(work, round))).collect();
        let [today, old] = [0, 1].map(|side| median(rounds.iter().map(|round| round[side])) / 1e3);
        println!("| {name} | {label} | {old:.2} | {today:.2} | {:.1} |", old / today);
    }
}

/// The farthest that a vertex is apart on the two sides, in any clip.
fn largest_gap([ours, theirs]: &mut [Side; 2], clip_count: usize) -> f32 {
    let mut largest = 0.0f32;
    for clip in 0..clip_count as i32 {
        let poses = [&*ours, &*theirs].map(|side| side.library.playing(side.model, clip));
        for seconds in (0..200).map(|step| 0.0173 * f64::from(step)) {
            let [one, other] =
                [ours.positions(poses[0], seconds), theirs.positions(poses[1], seconds)]
                    .map(|all| all.as_chunks::<3>().0);
            let squares = one
                .iter()
                .zip(other)
                .map(|(a, b)| (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum());
            largest = squares.fold(largest, f32::max);
        }
    }
    largest.sqrt()
}

fn bake(build: &Path, input: &Path, flags: &[&str], name: &str) -> PathBuf {
    let output = workloads::folder("characters").join(name);
    let mut command = Command::new(build.join("meshbuf"));
    command.args(["bake", "-q", "--skip-textures"]).args(flags).arg(input).arg(&output);
    assert!(command.status().expect("the tool does not start").success());
    output
}

/// The knight with long limbs has no clips, so the difference from it is what the clips take.
fn measure_clips(libraries: &[Library; 2], knight: &Path) {
    let (bare, builds) =
        (workloads::test_data().join("clips/knight_long_limbs.glb"), workloads::builds());
    println!(
        "\n| The knight | Clips as loaded, kB | Clips baked, kB | Baked load, ms |\n|---|--:|--:|--:|"
    );
    let baked = [0, 1].map(|side| bake(&builds[side], knight, &[], &format!("knight-{side}.mbuf")));
    let load = |side: usize| {
        let mut model = None;
        let time = nanoseconds(1, 1, |_| model = Some(libraries[side].load(&baked[side])));
        model.into_iter().for_each(|model| libraries[side].free(model));
        time / 1e6
    };
    let rounds: Vec<_> = (0..101).map(|_| [0, 1].map(load)).collect();
    for (side, name) in ["Today", "1.0"].into_iter().enumerate() {
        let held = |path: &Path| {
            let before = heap_in_use();
            libraries[side].load(path);
            heap_in_use() - before
        };
        let size = |path: &Path| path.metadata().expect("no baked file").len();
        let stored = size(&baked[side]) - size(&bake(&builds[side], &bare, &[], "bare.mbuf"));
        let milliseconds = median(rounds.iter().map(|round| round[side]));
        println!(
            "| {name} | {} | {} | {milliseconds:.2} |",
            (held(knight) - held(&bare)) / 1000,
            stored / 1000
        );
    }
}

pub fn run() {
    let (data, builds) = (workloads::test_data(), workloads::builds());
    let libraries = builds.each_ref().map(|folder| Library::open(folder));
    let character = |name, file: &str, clips_file: Option<&str>, clips| Character {
        name,
        file: data.join(file),
        clips_file: clips_file.map(|own| data.join(own)),
        clips,
    };
    let all = [
        character("The knight", "gltf/knight.glb", None, ["Running_A", "Walking_A", "Idle"]),
        character("The fox", "gltf/fox.glb", None, ["Run", "Walk", "Survey"]),
        character("Frankie", "iqm/frankie.iqm", Some("iqm/frankie_run.iqm"), [""; 3]),
    ];
    let sides = |own: &Character, files: [&Path; 2]| {
        [0, 1].map(|side| Side::new(&libraries[side], own, files[side]))
    };
    let (knight, mut gaps) = (&all[0], Vec::new());
    println!("\n| Character | Work | 1.0, µs | Today, µs | Speed |\n|---|---|--:|--:|--:|");
    for own in &all {
        let model = Model::load(&own.file, &LoadOptions::default()).expect("no model");
        let (mut both, bounds) = (sides(own, [&own.file; 2]), model.bounds());
        let size = (0..3).map(|axis| bounds.max[axis] - bounds.min[axis]).fold(0.0, f32::max);
        gaps.push(format!(
            "{:.1e}",
            largest_gap(&mut both, model.animations().len().max(1)) / size
        ));
        race(own.name, both);
    }
    let reduced = bake(&builds[0], &knight.file, &["--keep-order"], "reduced.mbuf");
    let mut both = sides(knight, [&reduced, &knight.file]);
    let error = largest_gap(&mut both, 76);
    race("The knight, baked", both);
    println!("\nThe poses differ from 1.0's by at most {} of each model's size.", gaps.join(", "));
    println!("Baking moves a vertex of the knight by at most {:.2} mm.", 1e3 * error);
    measure_clips(&libraries, &knight.file);
}
