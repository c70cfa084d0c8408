//! The arguments that say which model to load and how, shared by all commands.

use crate::clips::Clips;
use crate::parse::{hexadecimal, positive};
use crate::{Failure, batch};
use clap::{Args, ValueEnum};
use meshbuf::tool::{self, SourceCache};
use meshbuf::{
    Axis, Image, IndexWidth, Limits, LoadOptions, Model, TextureMode, TextureSlot, UvOrigin,
};
use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A load shows its progress only once it has taken this long.
const PATIENCE: Duration = Duration::from_millis(200);

#[derive(Args, Clone)]
#[command(next_help_heading = "Loading")]
pub struct Loading {
    /// The folder that holds everything the model may name [default: the model's own]
    #[arg(long, value_name = "FOLDER")]
    root: Option<PathBuf>,
    /// Follow paths and links out of the root; only for files that you trust
    #[arg(long)]
    allow_outside_root: bool,
    /// Do not look for textures
    #[arg(long)]
    skip_textures: bool,
    /// Use an image as the diffuse map of the material or mesh NAME, or of all; may be repeated
    #[arg(long, value_name = "[NAME=]IMAGE")]
    texture: Vec<String>,
    #[command(flatten)]
    clips: Clips,
    /// Make normals if the file has none
    #[arg(long)]
    pub generate_normals: bool,
    /// Make MikkTSpace tangents if the file has none
    #[arg(long)]
    pub generate_tangents: bool,
    /// Move the centre of the bounds to the origin, in double precision
    #[arg(long, alias = "recentre")]
    recenter: bool,
    /// Turn the model so that this axis points up
    #[arg(long, value_name = "AXIS", ignore_case = true)]
    up_axis: Option<AxisName>,
    /// What points up in the file, where its format's custom is wrong
    #[arg(long, value_name = "AXIS", ignore_case = true)]
    file_up_axis: Option<AxisName>,
    /// Multiply positions by this number
    #[arg(long, value_parser = positive, allow_negative_numbers = true)]
    scale: Option<f32>,
    /// Scale the model to metres if the file states its unit
    #[arg(long, alias = "metres")]
    meters: bool,
    /// Mirror the model for left-handed axes; of the formats that are written, only .mbuf keeps that
    #[arg(long)]
    left_handed: bool,
    /// Store each mesh of a glTF or FBX file once, for its nodes to place
    #[arg(long)]
    keep_scene: bool,
    /// Keep further sets of texture coordinates and colours, and the file's own attributes
    #[arg(long)]
    keep_attributes: bool,
    /// Neither swap nor rotate texture coordinates for the sake of a material's first map
    #[arg(long)]
    keep_texcoords: bool,
    /// The glTF scene to load [default: the file's choice]
    #[arg(long, value_name = "NAME|INDEX")]
    scene: Option<String>,
    /// Flip V if need be, so that this corner of an image is (0, 0)
    #[arg(long, value_name = "CORNER")]
    uv_origin: Option<Corner>,
    /// Use indices of this many bytes
    #[arg(long, value_name = "1|2|4", value_parser = index_width)]
    index_size: Option<IndexWidth>,
    /// The most threads to use [default: by the machine]
    #[arg(long, value_name = "N")]
    threads: Option<u32>,
    /// The shortcode of an obj2buf buffer that has no header
    #[arg(long, value_name = "HEX", value_parser = hexadecimal)]
    shortcode: Option<u32>,
    /// With --shortcode, for an indexed buffer: its number of vertices
    #[arg(long, value_name = "N", requires = "shortcode")]
    vertex_count: Option<u32>,
    /// With --shortcode, instead of --vertex-count: its number of indices
    #[arg(long, value_name = "N", requires = "shortcode")]
    index_count: Option<u32>,
    /// Change memory, unpacked-bytes, pixels, joints, frames, node-depth or files; may be repeated
    #[arg(long, value_name = "NAME=N", value_parser = limit)]
    limit: Vec<(SetLimit, u64)>,
}

type SetLimit = fn(&mut Limits, u64);

fn limit(text: &str) -> Result<(SetLimit, u64), &'static str> {
    fn small(value: u64) -> u32 {
        value.try_into().unwrap_or(u32::MAX)
    }
    let (name, value) = text.split_once('=').ok_or("expected NAME=N")?;
    let set: SetLimit = match name {
        "memory" => |all, value| all.memory = value,
        "unpacked-bytes" => |all, value| all.unpacked_bytes = value,
        "pixels" => |all, value| all.pixels = value,
        "joints" => |all, value| all.joints = small(value),
        "frames" => |all, value| all.frames = small(value),
        "node-depth" => |all, value| all.node_depth = small(value),
        "files" => |all, value| all.files = small(value),
        _ => {
            return Err(
                "expected memory, unpacked-bytes, pixels, joints, frames, node-depth or files",
            );
        }
    };
    match value.parse().map_err(|_| "expected a whole number after the =")? {
        // As in the C API, 0 is the default.
        0 => Ok((|_, _| {}, 0)),
        value => Ok((set, value)),
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum AxisName {
    X,
    Y,
    Z,
}

#[derive(Clone, Copy, ValueEnum)]
enum Corner {
    TopLeft,
    BottomLeft,
}

fn index_width(text: &str) -> Result<IndexWidth, &'static str> {
    let widths = [IndexWidth::U8, IndexWidth::U16, IndexWidth::U32];
    widths.into_iter().find(|width| text.parse() == Ok(width.bytes())).ok_or("expected 1, 2 or 4")
}

impl Loading {
    pub fn thread_count(&self) -> usize {
        let of_machine = || std::thread::available_parallelism().map_or(1, Into::into);
        self.threads.filter(|&count| count > 0).map_or_else(of_machine, |count| count as usize)
    }

    pub fn load(&self, file: &Path, textures: TextureMode) -> Result<Model, Failure> {
        let (start, bar) = (Instant::now(), OnceCell::new());
        let progress = |fraction: f32| {
            if start.elapsed() > PATIENCE {
                let bar = bar.get_or_init(|| batch::progress_bar(100).with_message("loading"));
                bar.set_position((100.0 * fraction) as u64);
            }
            true
        };
        let loaded = self.load_with_sources(file, textures, &progress, &SourceCache::default());
        if let Some(bar) = bar.get() {
            bar.finish_and_clear();
        }
        let (model, _) = loaded?;
        Ok(model)
    }

    /// Loads a model with its further clips and textures. Returns it and all files that were read.
    pub fn load_with_sources(
        &self,
        file: &Path,
        textures: TextureMode,
        progress: &dyn Fn(f32) -> bool,
        open_sources: &SourceCache,
    ) -> Result<(Model, Vec<PathBuf>), Failure> {
        let axis = |name: AxisName| [Axis::X, Axis::Y, Axis::Z][name as usize];
        let mut options = LoadOptions::default();
        tool::share_sources(&mut options, open_sources);
        options.progress = Some(progress);
        options.root = self.root.as_deref();
        options.allow_outside_root = self.allow_outside_root;
        options.textures = if self.skip_textures { TextureMode::Skip } else { textures };
        options.generate_normals = self.generate_normals;
        options.generate_tangents = self.generate_tangents;
        options.recenter = self.recenter;
        options.up_axis = self.up_axis.map(axis);
        options.file_up_axis = self.file_up_axis.map(axis);
        options.scale = self.scale;
        options.meters = self.meters;
        options.left_handed = self.left_handed;
        options.keep_scene = self.keep_scene;
        options.keep_attributes = self.keep_attributes;
        options.keep_texcoords = self.keep_texcoords;
        options.scene = self.scene.as_deref();
        for (set, value) in &self.limit {
            set(&mut options.limits, *value);
        }
        options.uv_origin =
            self.uv_origin.map(|corner| [UvOrigin::TopLeft, UvOrigin::BottomLeft][corner as usize]);
        options.index_width = self.index_size;
        options.threads = self.threads.unwrap_or(0);
        options.shortcode = self.shortcode;
        options.vertex_count = self.vertex_count;
        options.index_count = self.index_count;
        let model = Model::load(file, &options)?;
        let mut sources = model.source_files().to_vec();
        let mut clip_options = LoadOptions::default();
        clip_options.textures = TextureMode::Skip;
        clip_options.limits = options.limits;
        clip_options.threads = options.threads;
        clip_options.allow_outside_root = self.allow_outside_root;
        tool::share_sources(&mut clip_options, open_sources);
        let mut model = self.clips.join(model, |file| {
            // A file of clips that lies elsewhere has its own folder as its root.
            clip_options.root =
                options.root.filter(|root| matches!(tool::folder_within(root, file), Ok(Some(_))));
            let clips = Model::load(file, &clip_options)?;
            sources.extend_from_slice(clips.source_files());
            Ok(clips)
        })?;
        for argument in &self.texture {
            model = with_texture(model, argument, textures, &mut sources)?;
        }
        Ok((model, sources))
    }
}

/// Applies one `--texture`, and adds the image's file to `sources`.
fn with_texture(
    mut model: Model,
    argument: &str,
    mode: TextureMode,
    sources: &mut Vec<PathBuf>,
) -> Result<Model, Failure> {
    let (name, file) = match argument.split_once('=').filter(|_| !Path::new(argument).exists()) {
        Some((name, file)) => (Some(name), file),
        None => (None, argument),
    };
    let is_named = |mesh: &&meshbuf::Mesh| {
        let material = mesh.material.map(|index| model.materials()[index].name.as_str());
        name.is_none() || name == material || name == Some(&mesh.name)
    };
    let mut materials: Vec<_> =
        model.meshes().iter().filter(is_named).map(|mesh| mesh.material).collect();
    materials.sort();
    materials.dedup();
    if materials.is_empty() {
        let name = name.unwrap_or_default();
        return Err(Failure::Usage(format!(
            "no material or mesh is named \"{name}\"; `meshbuf info` lists them"
        )));
    }
    let bytes =
        std::fs::read(file).map_err(|error| Failure::File(file.into(), error.to_string()))?;
    sources.push(file.into());
    // Decoding also shows that the file is a sound image.
    let mut image = Image::decode(&bytes, file)?;
    if mode == TextureMode::Encoded {
        image = tool::undecoded_image(&bytes, file)?;
    }
    let image = Arc::new(image);
    for material in materials {
        model = model.with_texture(material, TextureSlot::Diffuse, image.clone())?;
    }
    Ok(model)
}
