//! `meshbuf bake`.

use crate::batch::{self, Turn, Turns};
use crate::input::{Loading, hexadecimal, positive};
use crate::jobs::{self, Job, Plan};
use crate::{Failure, bcn, depfile, print_error, print_warnings, staging};
use clap::ValueEnum;
use indicatif::ProgressBar;
use meshbuf::tool::{Outcome, OutsideImages, Printable, Save, SourceCache};
use meshbuf::{AttributeId, Model, SaveOptions, TextureMode, Warning};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Loading, optimising, quantising, textures and writing.
const STAGES: u64 = 5;
const ZSTANDARD_LEVEL: i32 = 15;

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
    /// The most that reducing keys may move the skin, in the model's units [default: 1/1500 of its reach]
    #[arg(long, value_name = "DISTANCE", value_parser = positive, conflicts_with = "lossless", allow_negative_numbers = true)]
    key_error: Option<f32>,
    /// Keep the order and numbers of triangles and vertices
    #[arg(long)]
    keep_order: bool,
    /// Compress the file with Zstandard; a load then has to unpack it
    #[arg(long)]
    zstd: bool,
    /// What to do with images
    #[arg(long, value_name = "HOW", default_value = "files")]
    textures: Textures,
    /// Write the files that each output was made from, for make or ninja
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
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
  meshbuf bake models baked --depfile baked.d";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Textures {
    /// Hold their files, which a load decodes
    Files,
    /// Hold their pixels, which a load need not decode or copy
    Pixels,
    /// Hold BCn blocks with mipmaps, which a load need not decode or copy
    Bc,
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

struct Batch<'a> {
    arguments: &'a Arguments,
    plan: &'a Plan,
    open_sources: SourceCache,
    outside_images: OutsideImages,
    bar: ProgressBar,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let plan = &jobs::plan(&arguments.paths)?;
    plan.failures.iter().for_each(print_error);
    let bar = batch::progress_bar(STAGES * plan.jobs.len() as u64);
    let batch = Batch {
        arguments,
        plan,
        open_sources: SourceCache::default(),
        outside_images: OutsideImages::default(),
        bar,
    };
    let outcomes = batch.bake_all();
    batch.bar.finish_and_clear();

    let made = outcomes.iter().flatten().count();
    if let Some(depfile) = arguments.depfile.as_ref().filter(|_| made > 0) {
        staging::get().save(depfile, |save| {
            let mut text = Vec::new();
            for (job, outcome) in plan.jobs.iter().zip(&outcomes) {
                if let Ok(sources) = outcome {
                    depfile::add_rule(&job.output, sources, &mut text)?;
                }
            }
            save.write_bytes(&text)
        })?;
    }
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

impl Batch<'_> {
    /// Returns, for each job, the files that its output was made from. Whatever can differ with the
    /// order of jobs happens in their own order: naming images, committing and printing.
    fn bake_all(&self) -> Vec<Result<Vec<PathBuf>, Failure>> {
        let (jobs, threads) = (&self.plan.jobs, self.arguments.loading.thread_count());
        let mut outcomes = Vec::new();
        let mut finish = |number: usize, baked: Result<Baked, Failure>| {
            let outcome = baked.and_then(|baked| self.commit(&jobs[number], baked));
            if let Err(failure) = &outcome
                && jobs.len() + self.plan.failures.len() > 1
            {
                self.bar.suspend(|| print_error(failure));
            }
            outcomes.push(outcome);
        };
        if self.arguments.textures == Textures::Outside {
            // No image may appear while another model's search for its own could find it.
            let turns = Turns::default();
            let bake = |number| self.bake(&jobs[number], Some(turns.of(number)));
            for (number, baked) in batch::map(jobs.len(), threads, bake).into_iter().enumerate() {
                finish(number, baked);
            }
        } else {
            batch::in_order(jobs.len(), threads, |number| self.bake(&jobs[number], None), finish);
        }
        outcomes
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
            model = model.quantized(arguments.layout, threads as u32).map_err(named)?;
        }
        // Quantising goes first, because it makes more vertices equal.
        begin("optimising");
        if !arguments.keep_order {
            model = model.optimized(threads as u32).map_err(named)?;
        }
        begin("encoding the textures of");
        match arguments.textures {
            Textures::Bc => model = bcn::encode(&model, threads).map_err(named)?,
            Textures::Pixels => model = with_basis_decoded(&model).map_err(named)?,
            Textures::Files | Textures::Outside => {}
        }
        begin("writing");
        let compress = |bytes: &[u8]| zstd::bulk::compress(bytes, ZSTANDARD_LEVEL);
        let mut options = SaveOptions::default();
        options.compress = arguments.zstd.then_some(&compress);
        save.write_model(&model, &options)?;
        let figures = if arguments.quiet { String::new() } else { figures(&source, &model) };
        Ok(Baked { save, load_warnings: source.warnings().to_vec(), sources, figures })
    }

    fn load(&self, input: &Path) -> Result<(Model, Vec<PathBuf>), Failure> {
        let Arguments { layout, textures, loading, .. } = self.arguments;
        let mut loading = loading.clone();
        loading.generate_tangents |= layout.is_some_and(|code| code >> 24 & 15 != 0);
        loading.generate_normals |= layout.is_some_and(|code| code >> 20 & 15 != 0);
        let mode = match textures {
            Textures::Pixels | Textures::Bc => TextureMode::Decode,
            Textures::Files | Textures::Outside => TextureMode::Encoded,
        };
        loading.load_with_sources(input, mode, &|_| true, &self.open_sources)
    }

    /// Gives a job's files their names, and prints its warnings and its summary.
    fn commit(&self, job: &Job, baked: Baked) -> Result<Vec<PathBuf>, Failure> {
        let Baked { save, load_warnings, sources, figures } = baked;
        let size = |path: &PathBuf| path.metadata().map_or(0, |found| found.len());
        let source_size: u64 = sources.iter().map(size).sum();
        let Outcome::Saved(save_warnings) = save.commit()? else {
            return self.commit(job, self.bake(job, None)?);
        };
        self.bar.suspend(|| {
            print_warnings(&load_warnings);
            print_warnings(&save_warnings);
            if !self.arguments.quiet {
                let (name, size) = (job.output.to_string_lossy(), size(&job.output));
                let head =
                    format!("{}\n  bytes          {size}, from {source_size}", Printable(&name));
                let _ = writeln!(io::stdout(), "{head}\n{figures}");
            }
        });
        Ok(sources)
    }
}

fn figures(source: &Model, baked: &Model) -> String {
    let mut errors = Vec::new();
    for attribute in baked.layout().attributes.iter().filter(|attribute| attribute.error > 0.0) {
        // The error is rounded up, so that it stays a bound.
        let (name, error) = (Printable(&attribute.name), attribute.error * 1.005);
        errors.push(match attribute.id {
            AttributeId::NORMAL | AttributeId::TANGENT | AttributeId::BITANGENT => {
                format!("{name} {:.2e} degrees", error.to_degrees())
            }
            _ => format!("{name} {error:.2e}"),
        });
    }
    let key_error = baked.animations().iter().map(|clip| clip.error).fold(0.0, f32::max);
    if key_error > 0.0 {
        errors.push(format!("animated skin {:.2e}", key_error * 1.005));
    }
    let vertices =
        |model: &Model| format!("{} of {} bytes", model.vertex_count(), model.layout().stride);
    format!(
        "  vertices       {}, from {}\n  cache misses   {:.2} a triangle, from {:.2}\n  largest error  {}",
        vertices(baked),
        vertices(source),
        baked.cache_miss_ratio(),
        source.cache_miss_ratio(),
        if errors.is_empty() { "none".to_owned() } else { errors.join(", ") },
    )
}

/// Block textures stay as they are, since a load need not decode them either.
fn with_basis_decoded(model: &Model) -> meshbuf::Result<Model> {
    let mut images = model.images().to_vec();
    for image in images.iter_mut().filter(|image| image.basis().is_some()) {
        *image = image.to_pixels()?.into_owned().into();
    }
    Ok(meshbuf::tool::with_images(model, images))
}
