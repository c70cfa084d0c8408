//! meshbuf's benchmark. `docs/performance.md` has the method and the current figures.

mod animation;
mod baking;
mod counting;
mod frames;
mod loaders;
mod loading;
mod weld;
mod workloads;

use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        [] => {
            loading::large(true);
            loading::small();
            loading::hard();
            animation::run();
            frames::run();
            loading::scenes();
            baking::run();
        }
        ["large"] => loading::large(true),
        ["quick"] => loading::large(false),
        ["small"] => loading::small(),
        ["hard"] => loading::hard(),
        ["animation"] => animation::run(),
        ["frames"] => frames::run(),
        ["bake"] => baking::run(),
        ["scenes"] => loading::scenes(),
        ["once", loader, file] => loading::run_once(loader, file),
        _ => {
            eprintln!(
                "usage: meshbuf-bench [large | quick | small | hard | animation | frames | scenes | bake | once LOADER FILE]"
            );
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
