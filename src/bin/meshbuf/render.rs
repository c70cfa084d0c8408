//! `meshbuf render`.

use crate::headless::Canvas;
use crate::input::{Loading, finite};
use crate::{Failure, print_warnings, require_extension};
use meshbuf::{DrawOptions, Image, TextureMode, UploadOptions};
use std::path::PathBuf;

const BACKGROUND: [f32; 4] = [0.30, 0.38, 0.49, 1.0];

#[derive(clap::Args)]
pub struct Arguments {
    /// The model; it may be inside a zip archive
    file: PathBuf,
    /// The PNG file to write
    #[arg(short, long, value_name = "PNG")]
    output: PathBuf,
    /// The size of the picture in pixels
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "800x600", value_parser = size)]
    size: [u32; 2],
    /// Degrees around the model, from its front to the viewer's right
    #[arg(long, default_value_t = 35.0, value_parser = finite, allow_negative_numbers = true)]
    yaw: f32,
    /// Degrees above the model
    #[arg(long, default_value_t = 20.0, value_parser = finite, allow_negative_numbers = true)]
    pitch: f32,
    /// Leave the background transparent
    #[arg(long)]
    transparent: bool,
    /// Show colours without lighting them
    #[arg(long)]
    unlit: bool,
    /// Light in linear space, with sRGB colour maps
    #[arg(long)]
    srgb: bool,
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

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    require_extension(&arguments.output, &["png"])?;
    let model = arguments.loading.load(&arguments.file, TextureMode::Decode)?;
    print_warnings(model.warnings());

    let [width, height] = arguments.size;
    let canvas = Canvas::new(arguments.size).map_err(Failure::Environment)?;
    let mut upload = UploadOptions::default();
    upload.srgb = arguments.srgb;
    let gpu = canvas.gl()?.upload(&model, &upload)?;
    let (yaw, pitch) = (arguments.yaw.to_radians(), arguments.pitch.to_radians());
    let camera = model.bounds().framing(model.up_axis(), width as f32 / height as f32, yaw, pitch);
    let mut draw = DrawOptions::default();
    draw.view_projection = Some(&camera);
    draw.unlit = arguments.unlit;

    canvas.clear(if arguments.transparent { [0.0; 4] } else { BACKGROUND });
    gpu.draw(&draw)?;
    let pixels = canvas.read().map_err(Failure::Environment)?;
    let image = match arguments.transparent {
        true => Image::from_pixels(width, height, 4, pixels.into_flattened()),
        false => Image::from_pixels(
            width,
            height,
            3,
            pixels.iter().flat_map(|it| &it[..3]).copied().collect(),
        ),
    };
    Ok(image?.save_png(&arguments.output)?)
}
