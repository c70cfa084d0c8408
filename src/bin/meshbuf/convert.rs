//! `meshbuf convert`.

use crate::input::Loading;
use crate::posing::Posing;
use crate::{Failure, print_warnings, require_extension, staging};
use meshbuf::TextureMode;
use meshbuf::tool::Save;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  meshbuf convert walk.mm3d walk.glb
  meshbuf convert hero.fbx --animation run --time 0.4 posed.obj";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The model; it may be inside a zip archive
    input: PathBuf,
    /// The file to write: .obj or .mm3d, with the images beside it, or .glb or .mbuf
    output: PathBuf,
    #[command(flatten)]
    posing: Posing,
    #[command(flatten)]
    loading: Loading,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    require_extension(&arguments.output, &["glb", "mbuf", "mm3d", "obj"])?;
    let mut model = arguments.loading.load(&arguments.input, TextureMode::Encoded)?;
    print_warnings(model.warnings());
    if let Some(pose) = arguments.posing.poses(&model, None)?.first() {
        model = model.posed(pose)?;
    }
    let write = |save: &mut Save| save.write_model(&model, &Default::default());
    print_warnings(&staging::get().save(&arguments.output, write)?);
    Ok(())
}
