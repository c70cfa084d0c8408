//! `meshbuf bake`.

use crate::batch::{self, Turn, Turns};
use crate::blocks::{self, Family};
use crate::input::Loading;
use crate::jobs::{self, Job, Plan};
use crate::parse::{finite, hexadecimal, positive};
use crate::record::Record;
use crate::{Failure, depfile, figures, print_error, print_warnings, staging};
use clap::ValueEnum;
use indicatif::ProgressBar;
use meshbuf::tool::{self, Outcome, OutsideImages, Printable, Save, SourceCache};
use meshbuf::{Bounds, LoadOptions, Model, SaveOptions, TextureMode, Warning, WarningKind};
use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The steps of one job on the progress bar: loading, quantising, optimising, simplifying, encoding
/// textures and writing.
const STAGES: u64 = 6;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "meshbuf bake [OPTIONS] <IN>... <OUT>")]
pub struct Arguments {
    // One list, since clap allows no flag between a list and a last argument of its own.
    /// Models, or folders or zip archives of them; last, a .mbuf file for one model, or a folder
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Keep every value as it is
    #[arg(long, conflicts_with = "layout")]
    lossless: bool,
    /// Store vertices as this obj2buf shortcode says [default: as small as cannot be seen]
    #[arg(long, value_name = "HEX", value_parser = hexadecimal)]
    layout: Option<u32>,
    /// Quantise positions within this box, so that models which share it meet exactly
    #[arg(long, value_name = "X,Y,Z,X,Y,Z", value_parser = bounds, conflicts_with = "lossless", allow_hyphen_values = true)]
    bounds: Option<Bounds>,
    /// The most that reducing keys may move the skin, in the model's units [default: 1/1500 of its reach]
    #[arg(long, value_name = "DISTANCE", value_parser = positive, conflicts_with = "lossless", allow_negative_numbers = true)]
    key_error: Option<f32>,
    /// Keep the order and numbers of triangles and vertices
    #[arg(long)]
    keep_order: bool,
    /// Add this many coarser levels of detail, each with about half the triangles of the one before
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=16))]
    lods: Option<u8>,
    /// Compress vertices, indices and keys with meshoptimizer's codecs; a load then has to decode them
    #[arg(long)]
    compress: bool,
    /// Compress the file with Zstandard; a load then has to unpack it
    #[arg(long)]
    zstd: bool,
    /// What to do with images
    #[arg(long, value_name = "HOW", default_value = "files")]
    textures: Textures,
    /// Write the files that each output was made from, for make or ninja
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    /// Skip the models whose files and options are as at the last run with this flag
    #[arg(short, long)]
    update: bool,
    /// Print only errors and warnings
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    loading: Loading,
}

const EXAMPLES: &str = "\
Examples:
  meshbuf bake house.obj house.mbuf
  meshbuf bake hero.iqm --clips run.iqm --textures bc hero.mbuf
  meshbuf bake statue.glb --lods 3 --compress statue.mbuf
  meshbuf bake models baked --update";

fn bounds(text: &str) -> Result<Bounds, &'static str> {
    let numbers: Option<Vec<f32>> = text.split(',').map(|part| finite(part.trim()).ok()).collect();
    match numbers.as_deref() {
        Some(&[a, b, c, x, y, z]) if a <= x && b <= y && c <= z => {
            Ok(Bounds { min: [a, b, c], max: [x, y, z] })
        }
        _ => Err("expected the least and then the greatest corner, such as -8,0,-8,8,4,8"),
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Textures {
    /// Hold their files, which a load decodes
    Files,
    /// Hold their pixels, which a load need not decode or copy
    Pixels,
    /// Hold BCn blocks with mipmaps, which a load need not decode or copy
    Bc,
    /// Hold ETC2 blocks with mipmaps, the same for OpenGL ES and Android
    Etc,
    /// Name them; those missing from the output's folder are copied there
    Outside,
}

/// A model whose files are staged.
struct Baked {
    save: Save<'static>,
    load_warnings: Vec<Warning>,
    /// The files that it was made from.
    sources: Vec<PathBuf>,
    /// The lines of its summary that follow the size.
    figures: String,
}

/// An output that exists, whether this run made it or found it up to date.
struct Done {
    /// The files that it was made from.
    sources: Vec<PathBuf>,
    /// Whether the output was up to date already.
    is_skipped: bool,
    /// Whether the model names a file that was not found. That file may appear at any time, so the
    /// output is never recorded as up to date.
    lacks_files: bool,
}

struct Batch<'a> {
    arguments: &'a Arguments,
    plan: &'a Plan,
    record: Option<Record>,
    open_sources: SourceCache,
    outside_images: OutsideImages,
    bar: ProgressBar,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let plan = &jobs::plan(&arguments.paths)?;
    for failure in &plan.failures {
        print_error(failure);
    }
    for copy in &plan.copies {
        let copy = copy.display();
        print_error(format_args!(
            "warning: {copy}: it is not baked, since another model has its name"
        ));
    }
    let bar = batch::progress_bar(STAGES * plan.jobs.len() as u64);
    let batch = Batch {
        arguments,
        plan,
        record: arguments.update.then(|| Record::open(&plan.folder, &arguments.paths)),
        open_sources: SourceCache::default(),
        outside_images: OutsideImages::default(),
        bar,
    };
    let outcomes = batch.bake_all();
    batch.bar.finish_and_clear();

    let made: Vec<_> = plan
        .jobs
        .iter()
        .zip(&outcomes)
        .filter_map(|(job, outcome)| Some((job, outcome.as_ref().ok()?)))
        .collect();
    if let Some(depfile) = arguments.depfile.as_ref().filter(|_| !made.is_empty()) {
        staging::get().save(depfile, |save| {
            let mut text = Vec::new();
            for (job, done) in &made {
                depfile::add_rule(&job.output, &done.sources, &mut text)?;
            }
            save.write_bytes(&text)
        })?;
    }
    if let Some(record) = batch.record.filter(|_| made.iter().any(|(_, done)| !done.is_skipped)) {
        update_record(record, &made, arguments.textures)?;
    }
    if !arguments.quiet && !made.is_empty() && (plan.has_output_folder || arguments.update) {
        print_summary(&made);
    }
    let made = made.len();
    let total = plan.jobs.len() + plan.failures.len();
    match outcomes.into_iter().find_map(Result::err) {
        Some(failure) if total == 1 => Err(failure),
        None if made == total => Ok(()),
        _ => Err(Failure::Environment(format!(
            "{} of {total} models could not be baked",
            total - made
        ))),
    }
}

fn update_record(
    mut record: Record,
    made: &[(&Job, &Done)],
    textures: Textures,
) -> Result<(), Failure> {
    let mut undecoded = LoadOptions::default();
    undecoded.textures = TextureMode::Encoded;
    for (job, done) in made.iter().filter(|(_, done)| !done.is_skipped && !done.lacks_files) {
        if textures != Textures::Outside {
            record.add(job, &done.sources, std::slice::from_ref(&job.output));
        } else if let Ok(baked) = Model::load(&job.output, &undecoded) {
            record.add(job, &done.sources, baked.source_files());
        }
    }
    record.save()
}

fn print_summary(made: &[(&Job, &Done)]) {
    let skipped = made.iter().filter(|(_, done)| done.is_skipped).count();
    let size = figures::total_size(made.iter().map(|(job, _)| &job.output));
    let source_size = figures::total_size(made.iter().flat_map(|(_, done)| &done.sources));
    let baked = made.len() - skipped;
    let _ = writeln!(
        io::stdout(),
        "{baked} baked, {skipped} up to date: {size} bytes, from {source_size}"
    );
}

impl Batch<'_> {
    /// Returns the outcome of each job. The jobs run in parallel, but the steps whose result
    /// depends on their order happen in the plan's order: naming images, committing and printing.
    fn bake_all(&self) -> Vec<Result<Done, Failure>> {
        let (all, threads) = (&self.plan.jobs, self.arguments.loading.thread_count());
        let fresh: Vec<_> =
            all.iter().map(|job| self.record.as_ref()?.sources_if_fresh(job)).collect();
        let jobs: Vec<_> = all
            .iter()
            .zip(&fresh)
            .filter(|(_, sources)| sources.is_none())
            .map(|(job, _)| job)
            .collect();
        self.bar.set_length(STAGES * jobs.len() as u64);
        let mut outcomes = VecDeque::new();
        let mut finish = |number: usize, baked: Result<Baked, Failure>| {
            let outcome = baked.and_then(|baked| self.commit(jobs[number], baked));
            if let Err(failure) = &outcome
                && all.len() + self.plan.failures.len() > 1
            {
                self.bar.suspend(|| print_error(failure));
            }
            outcomes.push_back(outcome);
        };
        if self.arguments.textures == Textures::Outside {
            // No image may appear while another model's search for its own could find it.
            let turns = Turns::default();
            let bake = |number| self.bake(jobs[number], Some(turns.of(number)));
            for (number, baked) in batch::map(jobs.len(), threads, bake).into_iter().enumerate() {
                finish(number, baked);
            }
        } else {
            batch::in_order(jobs.len(), threads, |number| self.bake(jobs[number], None), finish);
        }
        let outcome = |fresh: Option<Vec<PathBuf>>| match fresh {
            Some(sources) => Some(Ok(Done { sources, is_skipped: true, lacks_files: false })),
            None => outcomes.pop_front(),
        };
        fresh.into_iter().filter_map(outcome).collect()
    }

    fn bake(&self, job: &Job, turn: Option<Turn>) -> Result<Baked, Failure> {
        let mut stages_begun = 0;
        let outcome = self.run_stages(job, turn, |stage| {
            self.bar.inc(u64::from(stages_begun > 0));
            self.bar.set_message(format!("{stage} {}", Printable(&job.input.to_string_lossy())));
            stages_begun += 1;
        });
        self.bar.inc(STAGES + 1 - stages_begun);
        outcome
    }

    fn run_stages(
        &self,
        Job { input, output }: &Job,
        turn: Option<Turn>,
        mut begin: impl FnMut(&str),
    ) -> Result<Baked, Failure> {
        let (arguments, threads) = (self.arguments, self.arguments.loading.thread_count());
        let named = |error: meshbuf::Error| Failure::File(input.into(), error.to_string());
        begin("loading");
        let (source, sources) = self.load(input)?;
        if let Some(folder) = output.parent().filter(|_| self.plan.has_output_folder) {
            std::fs::create_dir_all(folder)
                .map_err(|error| Failure::File(folder.into(), error.to_string()))?;
        }
        let (mut save, mut model) = (Save::new(staging::get(), output), source.clone());
        if arguments.textures == Textures::Outside {
            if let Some(turn) = &turn {
                turn.wait();
            }
            model = save.move_images_out(&model, &self.outside_images)?;
        }
        drop(turn);
        begin("quantising");
        if !arguments.lossless {
            model = model.with_reduced_keys(arguments.key_error, threads as u32).map_err(named)?;
            let quantized = match arguments.bounds {
                Some(bounds) => model.quantized_within(bounds, arguments.layout, threads as u32),
                None => model.quantized(arguments.layout, threads as u32),
            };
            model = quantized.map_err(named)?;
        }
        // Quantising goes first, because it makes more vertices equal.
        begin("optimising");
        if !arguments.keep_order {
            let optimize =
                if arguments.compress { tool::optimized_for_compression } else { Model::optimized };
            model = optimize(&model, threads as u32).map_err(named)?;
        }
        begin("simplifying");
        if let Some(count) = arguments.lods {
            model = model.with_lods(count.into(), threads as u32).map_err(named)?;
        }
        begin("encoding the textures of");
        match arguments.textures {
            Textures::Bc => model = blocks::encode(&model, Family::Bc, threads).map_err(named)?,
            Textures::Etc => model = blocks::encode(&model, Family::Etc, threads).map_err(named)?,
            Textures::Pixels => model = with_basis_decoded(&model).map_err(named)?,
            Textures::Files | Textures::Outside => {}
        }
        begin("writing");
        // What the codecs leave is small enough for a slower level.
        let level = if arguments.compress { 19 } else { 15 };
        let compress = |bytes: &[u8]| zstd::bulk::compress(bytes, level);
        let mut options = SaveOptions::default();
        options.compress = arguments.zstd.then_some(&compress);
        options.compressed = arguments.compress;
        save.write_model(&model, &options)?;
        let figures =
            if arguments.quiet { String::new() } else { figures::of_model(&source, &model) };
        Ok(Baked { save, load_warnings: source.warnings().to_vec(), sources, figures })
    }

    fn load(&self, input: &Path) -> Result<(Model, Vec<PathBuf>), Failure> {
        let Arguments { layout, textures, loading, .. } = self.arguments;
        let mut loading = loading.clone();
        // A shortcode that stores tangents (bits 24 to 27) or normals (20 to 23) needs the model to
        // have them.
        loading.generate_tangents |= layout.is_some_and(|code| code >> 24 & 15 != 0);
        loading.generate_normals |= layout.is_some_and(|code| code >> 20 & 15 != 0);
        let mode = match textures {
            Textures::Pixels | Textures::Bc | Textures::Etc => TextureMode::Decode,
            Textures::Files | Textures::Outside => TextureMode::Encoded,
        };
        loading.load_with_sources(input, mode, &|_| true, &self.open_sources)
    }

    /// Gives a job's files their names, and prints its warnings and its summary.
    fn commit(&self, job: &Job, baked: Baked) -> Result<Done, Failure> {
        let Baked { save, load_warnings, sources, figures } = baked;
        let source_size = figures::total_size(&sources);
        let Outcome::Saved(save_warnings) = save.commit()? else {
            return self.commit(job, self.bake(job, None)?);
        };
        self.bar.suspend(|| {
            print_warnings(&load_warnings);
            print_warnings(&save_warnings);
            if !self.arguments.quiet {
                let (name, size) =
                    (job.output.to_string_lossy(), figures::total_size([&job.output]));
                let head =
                    format!("{}\n  bytes          {size}, from {source_size}", Printable(&name));
                let _ = writeln!(io::stdout(), "{head}\n{figures}");
            }
        });
        let is_lost = |warning: &Warning| {
            matches!(warning.kind(), WarningKind::MissingTexture | WarningKind::MissingMaterial)
        };
        Ok(Done { sources, is_skipped: false, lacks_files: load_warnings.iter().any(is_lost) })
    }
}

/// Decodes the Basis images to pixels. Block textures stay as they are, since a load need not
/// decode them either.
fn with_basis_decoded(model: &Model) -> meshbuf::Result<Model> {
    let mut images = model.images().to_vec();
    for image in images.iter_mut().filter(|image| image.basis().is_some()) {
        *image = image.to_pixels()?.into_owned().into();
    }
    Ok(tool::with_images(model, images))
}
