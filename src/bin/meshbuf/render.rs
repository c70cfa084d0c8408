//! `meshbuf render`.

use crate::headless::Canvas;
use crate::input::Loading;
use crate::parse::finite;
use crate::posing::Posing;
use crate::{Failure, print_warnings, require_extension, staging};
use meshbuf::{Bounds, Camera, DrawOptions, Image, Model, Pose, TextureMode, UploadOptions};
use std::path::PathBuf;

const BACKGROUND: [u8; 4] = [77, 97, 125, 255];

const EXAMPLES: &str = "\
Examples:
  meshbuf render house.obj -o house.png
  meshbuf render level.glb --camera Intro -o intro.png
  meshbuf render walk.mm3d --animation walk --mode frame --frames 8 -o walk.png";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The model; it may be inside a zip archive
    file: PathBuf,
    /// The PNG file to write
    #[arg(short, long, value_name = "PNG")]
    output: PathBuf,
    /// The size of the picture, or of each frame [default: 800x600, or 300x300]
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = size)]
    size: Option<[u32; 2]>,
    /// Make a contact sheet of this many moments, spread over the animation
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    frames: Option<u32>,
    /// Degrees around the model, from its front to the viewer's right
    #[arg(long, default_value_t = 35.0, value_parser = finite::<f32>, allow_negative_numbers = true)]
    yaw: f32,
    /// Degrees above the model
    #[arg(long, default_value_t = 20.0, value_parser = finite::<f32>, allow_negative_numbers = true)]
    pitch: f32,
    /// Look through one of the file's cameras, given by its node's name, its own or its index
    #[arg(long, value_name = "NAME", conflicts_with_all = ["yaw", "pitch"])]
    camera: Option<String>,
    /// Show the materials of one of a glTF file's variants
    #[arg(long, value_name = "NAME|INDEX")]
    variant: Option<String>,
    /// Leave the background transparent
    #[arg(long)]
    transparent: bool,
    /// Show colours without lighting them
    #[arg(long)]
    unlit: bool,
    /// Light in linear space, with sRGB colour maps, as glTF always is
    #[arg(long)]
    srgb: bool,
    #[command(flatten)]
    posing: Posing,
    #[command(flatten)]
    loading: Loading,
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=8192).contains(side));
    let (width, height) = text.split_once(['x', 'X']).unwrap_or((text, text));
    side(width)
        .zip(side(height))
        .map(Into::into)
        .ok_or("expected a size such as 800x600, up to 8192")
}

fn find_camera(model: &Model, wanted: &str) -> Result<usize, Failure> {
    let all = model.cameras();
    let node_name = |camera: &Camera| &model.nodes()[camera.node].name;
    // An exporter may put the camera on a child of the node that has the artist's name.
    let is_below = |camera: &Camera| {
        model.nodes()[camera.node].parent.is_some_and(|parent| model.nodes()[parent].name == wanted)
    };
    let named = all.iter().position(|camera| node_name(camera) == wanted || camera.name == wanted);
    let found = named.or_else(|| all.iter().position(is_below)).or(wanted.parse().ok());
    found.filter(|&index| index < all.len()).ok_or_else(|| {
        let names: Vec<_> = all
            .iter()
            .enumerate()
            .map(|(at, camera)| format!("{:?} ({at})", node_name(camera)))
            .collect();
        let names = if names.is_empty() { "none".into() } else { names.join(", ") };
        Failure::Usage(format!("there is no camera {wanted:?}; the model has {names}"))
    })
}

fn find_variant(model: &Model, wanted: &str) -> Result<usize, Failure> {
    let all = model.variant_names();
    let found = all.iter().position(|name| name == wanted).or(wanted.parse().ok());
    found.filter(|&index| index < all.len()).ok_or_else(|| {
        let names = if all.is_empty() { "none".into() } else { format!("{all:?}") };
        Failure::Usage(format!("there is no variant {wanted:?}; the model has {names}"))
    })
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    require_extension(&arguments.output, &["png"])?;
    let model = arguments.loading.load(&arguments.file, TextureMode::Decode)?;
    print_warnings(model.warnings());
    let output = arguments.output.canonicalize().ok();
    if output.is_some()
        && model.source_files().iter().any(|file| file.canonicalize().ok() == output)
    {
        let name = arguments.output.display();
        return Err(Failure::Usage(format!(
            "{name} is a texture of the model; choose another output"
        )));
    }

    let (model, lod) = arguments.posing.with_lod(model, arguments.loading.thread_count())?;
    let camera = arguments.camera.as_deref().map(|name| find_camera(&model, name)).transpose()?;
    let variant =
        arguments.variant.as_deref().map(|name| find_variant(&model, name)).transpose()?;
    let mut poses = arguments.posing.poses(&model, arguments.frames)?;
    // A file's joints and morph targets need not rest where its vertices were bound.
    if poses.is_empty() && model.joints().len() + model.morph_targets().len() > 0 {
        poses.push(Pose::new(&model)?);
    }
    let cells = poses.len().max(1) as u32;
    // A sheet is about twice as wide as it is high, and up to four cells share one row.
    let columns =
        (1..).find(|columns| columns * columns >= 2 * cells).unwrap_or(1).max(4).min(cells);
    let default = if cells > 1 { [300, 300] } else { [800, 600] };
    let [width, height] = arguments.size.unwrap_or(default);
    let sheet = [columns * width, cells.div_ceil(columns) * height];
    if sheet.iter().any(|&side| side > 16_384) {
        return Err(Failure::Usage(format!(
            "a sheet of {} by {} pixels is too large",
            sheet[0], sheet[1]
        )));
    }

    let canvas = Canvas::new([width, height]).map_err(Failure::Environment)?;
    let mut upload = UploadOptions::default();
    upload.srgb = arguments.srgb || model.color_space() == meshbuf::ColorSpace::Linear;

    let named = |error: meshbuf::Error| Failure::File(arguments.file.clone(), error.to_string());
    let mut gpu = canvas.gl()?.upload(&model, &upload).map_err(named)?;
    gpu.set_variant(variant).map_err(named)?;
    print_warnings(gpu.warnings());
    // One framing for all cells, so that travel shows.
    let bounds = if poses.is_empty() {
        model.shown_bounds()
    } else {
        Bounds::union(poses.iter().map(Pose::shown_bounds))
    };
    let (yaw, pitch) = (arguments.yaw.to_radians(), arguments.pitch.to_radians());
    let aspect = width as f32 / height as f32;
    let framing = bounds.framing(model.up_axis(), aspect, yaw, pitch);

    let background = if arguments.transparent { [0; 4] } else { BACKGROUND };
    let mut pixels = vec![background; (sheet[0] * sheet[1]) as usize];
    for cell in 0..cells {
        let pose = poses.get(cell as usize);
        let view = match camera {
            Some(camera) => model.view_projection(camera, pose, aspect).map_err(named)?,
            None => framing,
        };
        let mut draw = DrawOptions::default();
        draw.view_projection = Some(&view);
        draw.pose = pose;
        draw.unlit = arguments.unlit;
        draw.cull_back_faces = meshbuf::tool::is_culled(&model);
        draw.lod = lod.unwrap_or(0);
        canvas.clear(background);
        gpu.draw(&draw).map_err(named)?;
        let corner = cell / columns * height * sheet[0] + cell % columns * width;
        let drawn = canvas.read().map_err(Failure::Environment)?;
        for (to, from) in pixels[corner as usize..]
            .chunks_mut(sheet[0] as usize)
            .zip(drawn.chunks(width as usize))
        {
            to[..from.len()].copy_from_slice(from);
        }
    }
    let channels = if arguments.transparent { 4 } else { 3 };
    let bytes = pixels.iter().flat_map(|pixel| &pixel[..usize::from(channels)]).copied().collect();
    let image = Image::from_pixels(sheet[0], sheet[1], channels, bytes)?;
    staging::get().save(&arguments.output, |save| save.write_png(&image))?;
    Ok(())
}
