//! `meshbuf convert`.

use crate::input::Loading;
use crate::posing::Posing;
use crate::{Failure, print_warnings, require_extension, staging};
use meshbuf::tool::{self, Save};
use meshbuf::{SaveOptions, TextureMode};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  meshbuf convert walk.mm3d walk.glb
  meshbuf convert statue.obj --lod 2 --compress statue.glb
  meshbuf convert hero.fbx --animation run --time 0.4 posed.obj";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The model; it may be inside a zip archive
    input: PathBuf,
    /// The file to write: .obj, .ply or .mm3d, with the images beside it, or .glb, .mbuf or .stl
    output: PathBuf,
    /// In a .glb file, store vertices and rotations in integers (KHR_mesh_quantization)
    #[arg(long)]
    quantize: bool,
    /// In a .glb file, quantise, reorder and compress the data (EXT_meshopt_compression)
    #[arg(long)]
    compress: bool,
    #[command(flatten)]
    posing: Posing,
    #[command(flatten)]
    loading: Loading,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    require_extension(&arguments.output, &["glb", "mbuf", "mm3d", "obj", "ply", "stl"])?;
    if (arguments.quantize || arguments.compress)
        && require_extension(&arguments.output, &["glb"]).is_err()
    {
        let cause = "--quantize and --compress need an output that ends in .glb; for .mbuf, use `meshbuf bake`";
        return Err(Failure::Usage(cause.into()));
    }
    let model = arguments.loading.load(&arguments.input, TextureMode::Encoded)?;
    print_warnings(model.warnings());
    let threads = arguments.loading.thread_count();
    let (mut model, lod) = arguments.posing.with_lod(model, threads)?;
    if let Some(lod) = lod {
        model = model.extract_lod(lod)?;
    }
    if let Some(pose) = arguments.posing.poses(&model, None)?.first() {
        model = model.posed(pose)?;
    }
    if arguments.compress {
        model = tool::optimized_for_compression(&model, threads as u32)?;
    }
    let mut options = SaveOptions::default();
    options.compressed = arguments.compress;
    options.quantized = arguments.quantize || arguments.compress;
    let write = |save: &mut Save| save.write_model(&model, &options);
    print_warnings(&staging::get().save(&arguments.output, write)?);
    Ok(())
}
