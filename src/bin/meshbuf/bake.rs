//! `meshbuf bake`.

use crate::input::{Loading, hexadecimal};
use crate::{Failure, batch, bcn, print_warnings};
use clap::ValueEnum;
use meshbuf::{AttributeId, Model, SaveOptions, Source, TextureMode, Warning, tool};
use std::collections::HashMap;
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

struct Baked {
    summary: String,
    warnings: Vec<Warning>,
    sources: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let jobs = jobs(&arguments.paths)?;
    let threads = arguments.loading.thread_count();
    let bar = batch::progress_bar(STAGES * jobs.len() as u64);
    let outcomes = batch::map(jobs.len(), threads, |number| {
        let ((input, output), mut stages) = (&jobs[number], 0);
        let outcome = bake(arguments, input, output, threads, |stage| {
            bar.inc(u64::from(stages > 0));
            bar.set_message(format!("{stage} {}", input.to_string_lossy().escape_debug()));
            stages += 1;
        });
        bar.inc(STAGES + 1 - stages);
        bar.suspend(|| match &outcome {
            Ok(baked) => {
                print_warnings(&baked.warnings);
                _ = (!arguments.quiet).then(|| write!(io::stdout(), "{}", baked.summary));
            }
            Err(failure) if jobs.len() > 1 => _ = writeln!(io::stderr(), "{failure}"),
            Err(_) => {}
        });
        outcome
    });
    bar.finish_and_clear();

    let made = || {
        jobs.iter()
            .zip(&outcomes)
            .filter_map(|(job, it)| Some((&job.1, &it.as_ref().ok()?.sources)))
    };
    let count = made().count();
    if let Some(depfile) = arguments.depfile.as_ref().filter(|_| count > 0) {
        tool::write_file(depfile, || {
            made()
                .map(|(output, sources)| rule(output, sources))
                .collect::<io::Result<Vec<_>>>()
                .map(|it| it.concat())
        })?;
    }
    match outcomes.into_iter().find_map(Result::err) {
        Some(failure) if jobs.len() == 1 => Err(failure),
        Some(_) => Err(Failure::Environment(format!(
            "{} of {} models could not be baked",
            jobs.len() - count,
            jobs.len()
        ))),
        None => Ok(()),
    }
}

fn is_baked(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("mbuf"))
}

/// Each model, with the file that it becomes.
fn jobs(paths: &[PathBuf]) -> Result<Vec<(PathBuf, PathBuf)>, Failure> {
    let Some((output, inputs @ [_, ..])) = paths.split_last() else {
        return Err(Failure::Usage("name a .mbuf file or a folder after the models".into()));
    };
    match inputs {
        [only] if is_baked(output) && !only.is_dir() => {
            return Ok(vec![(only.clone(), output.clone())]);
        }
        _ if is_baked(output) => {
            return Err(Failure::Usage("several models need a folder as the output".into()));
        }
        _ if output.extension().is_some() && !output.is_dir() => {
            return Err(Failure::Usage(format!(
                "the output, {}, must end in .mbuf or be a folder",
                output.display()
            )));
        }
        _ => {}
    }
    let (mut jobs, mut taken) = (Vec::new(), HashMap::new());
    for input in inputs {
        let found: Vec<(PathBuf, PathBuf)> = match Source::open(input) {
            Ok(source) => source
                .models()
                .iter()
                .map(Path::new)
                .filter(|it| !is_baked(it))
                .map(|it| (input.join(it), it.into()))
                .collect(),
            Err(_) => vec![(input.clone(), input.file_name().unwrap_or_default().into())],
        };
        if found.is_empty() {
            return Err(Failure::File(
                input.clone(),
                "it holds no file that is named like a model".into(),
            ));
        }
        for (model, name) in found {
            let target = output.join(name).with_extension("mbuf");
            if let Some(other) = taken.insert(target.clone(), model.clone()) {
                let [one, other, target] = [&model, &other, &target].map(|it| it.display());
                return Err(Failure::Usage(format!(
                    "{other} and {one} would both become {target}"
                )));
            }
            jobs.push((model, target));
        }
    }
    Ok(jobs)
}

fn bake(
    arguments: &Arguments,
    input: &Path,
    output: &Path,
    threads: usize,
    mut stage: impl FnMut(&str),
) -> Result<Baked, Failure> {
    let named = |error: meshbuf::Error| Failure::File(input.into(), error.to_string());
    stage("loading");
    let mut loading = arguments.loading.clone();
    loading.generate_tangents |= arguments.layout.is_some_and(|code| code >> 24 & 15 != 0);
    loading.generate_normals |= arguments.layout.is_some_and(|code| code >> 20 & 15 != 0);
    let decodes = matches!(arguments.textures, Textures::Pixels | Textures::Bc);
    let (source, sources) = loading.load_with_sources(
        input,
        if decodes { TextureMode::Decode } else { TextureMode::Encoded },
        &|_| true,
    )?;
    stage("optimising");
    let mut model = if arguments.keep_order {
        source.clone()
    } else {
        source.optimized(threads as u32).map_err(named)?
    };
    stage("quantising");
    if !arguments.lossless {
        model = model.quantized(arguments.layout, threads as u32).map_err(named)?;
    }
    stage("encoding the textures of");
    if arguments.textures == Textures::Bc {
        model = bcn::encode(&model, threads).map_err(named)?;
    }
    stage("writing");
    let compress = |bytes: &[u8]| zstd::bulk::compress(bytes, ZSTANDARD_LEVEL);
    let mut options = SaveOptions::default();
    options.textures_outside = arguments.textures == Textures::Outside;
    options.compress = arguments.zstd.then_some(&compress);
    if let Some(folder) =
        output.parent().filter(|_| arguments.paths.last().is_some_and(|it| it != output))
    {
        std::fs::create_dir_all(folder)
            .map_err(|error| Failure::File(folder.into(), error.to_string()))?;
    }
    let warnings = [source.warnings(), &model.save(output, &options)?].concat();
    let summary =
        if arguments.quiet { String::new() } else { summary(&source, &sources, &model, output) };
    Ok(Baked { summary, warnings, sources })
}

fn summary(source: &Model, sources: &[PathBuf], model: &Model, output: &Path) -> String {
    let size = |path: &Path| path.metadata().map_or(0, |it| it.len());
    let vertices = |it: &Model| format!("{} of {} bytes", it.vertex_count(), it.layout().stride);
    let errors =
        model.layout().attributes.iter().filter(|it| it.error > 0.0).map(|it| match it.id {
            AttributeId::NORMAL | AttributeId::TANGENT | AttributeId::BITANGENT => {
                format!("{} {:.2e} degrees", it.name, it.error.to_degrees() * 1.005)
            }
            // Rounded up, so that it stays a bound.
            _ => format!("{} {:.2e}", it.name.escape_debug(), it.error * 1.005),
        });
    let errors = Some(errors.collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty());
    format!(
        "{}\n  bytes          {}, from {}\n  vertices       {}, from {}\n  cache misses   {:.2} a triangle, from {:.2}\n  largest error  {}\n",
        output.to_string_lossy().escape_debug(),
        size(output),
        sources.iter().map(|path| size(path)).sum::<u64>(),
        vertices(model),
        vertices(source),
        model.cache_miss_ratio(),
        source.cache_miss_ratio(),
        errors.as_deref().unwrap_or("none"),
    )
}

/// One line of a depfile.
fn rule(output: &Path, sources: &[PathBuf]) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    for (number, path) in
        std::iter::once(output).chain(sources.iter().map(PathBuf::as_path)).enumerate()
    {
        for &byte in path.as_os_str().as_encoded_bytes() {
            match byte {
                b'\\' if cfg!(windows) => line.push(b'/'),
                // Make and ninja have no common way to escape these, and `;` would start a command.
                0..0x20 | b';' | b'=' | b'|' | b'\\' => {
                    return Err(io::Error::other(format!(
                        "a depfile cannot hold the name {path:?}"
                    )));
                }
                b'$' => line.extend(b"$$"),
                b' ' | b'#' | b':' => line.extend([b'\\', byte]),
                _ => line.push(byte),
            }
        }
        line.extend(if number == 0 { &b": "[..] } else { b" " });
    }
    line.pop();
    line.push(b'\n');
    Ok(line)
}
