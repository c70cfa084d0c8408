//! Bytes to [`Model`] and back, one module a format.

mod detect;
#[cfg(feature = "fbx")]
mod fbx;
#[cfg(feature = "gltf")]
mod gltf;
mod iqm;
mod job;
mod library;
mod mbuf;
mod mm3d;
mod obj;
mod obj2buf;
mod open;
mod options;
mod output;
mod pieces;
mod scene;
mod text;
mod textures;

#[cfg(feature = "cli")]
pub use obj2buf::Obj2buf;
pub use options::{LoadOptions, SaveOptions, TextureMode};
pub(crate) use output::{Destination, Output};

use crate::error::{Error, Place, Result, quoted};
use crate::limits::{self, Budget};
use crate::model::{AttributeId, Buffer, Format, Model, Primitive};
use crate::parallel::Threads;
use crate::process::{self, Conversion};
use crate::source::{Contents, Source, is_archive, path};
use crate::{animate, memory};
use bytes::Bytes;
use glam::{Affine3A, Vec3};
use job::Job;
use std::borrow::Cow;
use std::collections::HashSet;
use std::io::Read;
use std::path::Path;

impl Model {
    /// Loads a file of any known format, which is told from its content.
    ///
    /// The path may lead into a zip archive, as `assets.zip/models/house.obj` does, or name an
    /// archive that holds one model. With [`LoadOptions::source`] it is a path within that
    /// source, or empty for the only model there.
    pub fn load(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self> {
        let path = path.as_ref();
        options.validate()?;
        Budget::new(options.limits).covering(|| {
            let (job, contents) = open::file(path, options)
                .map_err(|error| error.in_file(&path.to_string_lossy()))?;
            run(job, |job| read_contents(contents, job))
        })
    }

    /// Loads a model, or a zip archive that holds one, from memory. Files that the model names
    /// come from [`LoadOptions::source`] or the archive, never from the disk.
    pub fn from_bytes(bytes: &[u8], options: &LoadOptions) -> Result<Self> {
        Budget::new(options.limits).covering(|| Self::from_memory(bytes, None, options))
    }

    /// As [`Model::from_bytes`], but a baked file is not copied: the model's vertices, indices and
    /// images stay in `owner`, which is dropped with their last user. It should be aligned to 4.
    pub fn from_borrowed(
        owner: impl AsRef<[u8]> + Send + 'static,
        options: &LoadOptions,
    ) -> Result<Self> {
        let shared = Bytes::from_owner(owner);
        Budget::new(options.limits).covering(|| Self::from_memory(&shared, Some(&shared), options))
    }

    fn from_memory(bytes: &[u8], shared: Option<&Bytes>, options: &LoadOptions) -> Result<Self> {
        let name = options.name.unwrap_or("(memory)");
        options.validate()?;
        if options.root.is_some() {
            return Err(Error::argument("a model in memory has no root; give it a source"));
        }
        if is_archive(bytes) {
            let source = memory::copied(bytes)
                .and_then(|it| Source::from_named_archive(it, name))
                .map_err(|it| it.in_file(name))?;
            let (job, contents) = open::entry(&source, Path::new(""), options)?;
            return run(job, |job| read_contents(contents, job));
        }
        let mut job = Job::new(options, options.source.cloned(), &path::normalize(name.as_bytes()));
        job.label = name.to_owned();
        run(job, |job| read_bytes(bytes, shared, job))
    }
}

/// Writes the format that a file's ending names, given in lower case.
pub(crate) fn write(
    model: &Model,
    ending: &str,
    options: &SaveOptions,
    output: &mut Output,
) -> Result<()> {
    match ending {
        #[cfg(feature = "gltf")]
        "glb" => gltf::write(model, output),
        #[cfg(not(feature = "gltf"))]
        "glb" => Err(Error::lacks_feature("gltf")),
        "mbuf" => mbuf::write(model, options, output),
        "mm3d" => mm3d::write(model, output),
        "obj" => obj::write(model, output),
        _ => Err(Error::argument("the name must end in .glb, .mbuf, .mm3d or .obj")),
    }
}

fn run(mut job: Job, read: impl FnOnce(&mut Job) -> Result<Model>) -> Result<Model> {
    let steps = |job: &mut Job| {
        job.report_progress(0.0)?;
        let mut model = read(job)?;
        check_limits(&model)?;
        apply_options(&mut model, job)?;
        warn_of_lost_precision(&model, job);
        warn_of_long_influences(&model, job);
        model.check_size()?;
        model.check_range()?;
        if cfg!(debug_assertions) {
            model.check()?;
        }
        job.report_progress(1.0)?;
        Ok(model)
    };
    let model = steps(&mut job).map_err(|error: Error| error.in_file(&job.label))?;
    let (mut source_files, mut seen) = (job.files.opened, HashSet::new());
    source_files.retain(|file| seen.insert(file.clone()));
    Ok(Model { warnings: job.warnings.into_list(), source_files, ..model })
}

fn read_contents(contents: Contents, job: &mut Job) -> Result<Model> {
    let mut file = match contents {
        Contents::Bytes(bytes) => return read_shared(bytes.into(), job),
        Contents::OnDisk(file) => file,
    };
    let size = file.size();
    let mut bytes = Vec::with_capacity(detect::PREFIX_BYTES);
    file.by_ref().take(detect::PREFIX_BYTES as u64).read_to_end(&mut bytes)?;
    let is_plain = job.options.shortcode.is_none() && !obj2buf::is_wrapped(&bytes);
    // Holding a large OBJ file whole would cost as much time as parsing it.
    if is_plain && detect::format(&bytes)? == Format::Obj && !text::is_utf16(&bytes) {
        return obj::read(&mut bytes.as_slice().chain(file), size, job);
    }
    if size > 0 && mbuf::is_baked(&bytes) {
        return read_shared(file.read_whole(Threads(job.options.threads))?, job);
    }
    memory::read_to_end(file, size, &mut bytes)?;
    read_shared(bytes.into(), job)
}

fn read_shared(bytes: Bytes, job: &mut Job) -> Result<Model> {
    read_bytes(&bytes, Some(&bytes), job)
}

/// `shared` holds the same bytes, if the model may keep them.
fn read_bytes(bytes: &[u8], shared: Option<&Bytes>, job: &mut Job) -> Result<Model> {
    let bytes = obj2buf::unwrap(bytes)?;
    if let Some(shortcode) = obj2buf::headerless_shortcode(&bytes, job.options) {
        return obj2buf::read_headerless(&bytes, shortcode, job);
    }
    match detect::format(&bytes)? {
        Format::Obj2buf => obj2buf::read(&bytes, job),
        Format::Mbuf => match (bytes, shared) {
            (Cow::Borrowed(_), Some(shared)) => mbuf::read(shared, job),
            (Cow::Borrowed(bytes), None) => {
                let copy = Buffer::filled(bytes.len(), |copy| copy.copy_from_slice(bytes))?;
                mbuf::read(&Bytes::from_owner(copy), job)
            }
            (Cow::Owned(unpacked), _) => mbuf::read(&unpacked.into(), job),
        },
        #[cfg(feature = "gltf")]
        Format::Gltf => gltf::read(&bytes, job),
        #[cfg(feature = "fbx")]
        Format::Fbx => fbx::read(&bytes, job),
        #[cfg(not(feature = "gltf"))]
        Format::Gltf => Err(Error::lacks_feature("gltf")),
        #[cfg(not(feature = "fbx"))]
        Format::Fbx => Err(Error::lacks_feature("fbx")),
        Format::Iqm => iqm::read(&bytes, job),
        Format::Mm3d => mm3d::read(&bytes, job),
        Format::Obj => {
            let text = text::without_utf16(&bytes)?;
            obj::read(&mut &*text, text.len() as u64, job)
        }
    }
}

/// A reader may have done some of this already, where it can do better than a general step.
fn apply_options(model: &mut Model, job: &mut Job) -> Result<()> {
    let options = job.options;
    let has = |model: &Model, id| model.layout.provides(id);
    let mut change = Affine3A::IDENTITY;
    if options.recenter && model.format != Format::Obj {
        change = process::recenter(model)?;
    }
    if options.wants_normals() && has(model, AttributeId::POSITION) {
        process::generate_normals(model)?;
    }
    if options.generate_tangents && !has(model, AttributeId::TANGENT) {
        let needs = [AttributeId::POSITION, AttributeId::TEXCOORD];
        if model.count(Primitive::Triangles) > 0 && needs.iter().all(|&id| has(model, id)) {
            process::generate_tangents(model, Threads(options.threads))?;
        } else {
            let cause = "no tangents were generated: they need triangles with texture coordinates";
            job.warn("unmet options", Place::Whole, cause);
        }
    }
    let from = options.file_up_axis.unwrap_or(model.up_axis);
    let to = options.up_axis.unwrap_or(from);
    let conversion = Conversion::new(from, to, options.scale.unwrap_or(1.0));
    process::convert(model, conversion)?;
    change = conversion.matrix() * change;
    if change != Affine3A::IDENTITY {
        memory::probe(model.list_bytes() + 2 * model.motion_bytes())?;
        animate::change_space(model, &change);
    }
    if options.uv_origin.is_some_and(|origin| origin != model.uv_origin) {
        process::flip_v(model)?;
    }
    options.index_width.map_or(Ok(()), |width| process::set_index_width(model, width))
}

/// This far out, floats are over a thousandth of a unit apart and leave the model under 16 bits.
fn warn_of_lost_precision(model: &Model, job: &mut Job) {
    let bounds = model.bounds();
    let size = (Vec3::from(bounds.max) - Vec3::from(bounds.min)).max_element();
    let distance = bounds.centre().abs().max_element();
    if model.format == Format::Obj && distance > (256.0 * size).max(16_384.0) {
        let cause = format!(
            "the model lies {distance:.0} from the origin, where floats lose its detail; the recenter option keeps it"
        );
        job.warn("far models", Place::Whole, cause);
    }
}

fn warn_of_long_influences(model: &Model, job: &mut Job) {
    if let Some(most) = model.long_influences.values().map(Vec::len).max() {
        let cause = format!(
            "{} vertices have more than four joints, up to {most}; skinning on the GPU keeps the strongest four",
            model.long_influences.len()
        );
        job.warn("influences", Place::Whole, cause);
    }
}

/// The limits on what costs little to load, but much to play or export.
fn check_limits(model: &Model) -> Result<()> {
    let most = limits::current();
    if model.joints().len() > most.joints as usize {
        return Err(Error::too_many_joints(model.joints().len()));
    }
    if let Some(clip) = model.animations().iter().find(|it| it.frames > most.frames as usize) {
        let (name, frames, most) = (quoted(&clip.name), clip.frames, most.frames);
        return Err(Error::too_large(format!(
            "animation {name} has {frames} frames, more than the limit of {most} frames"
        )));
    }
    limits::check_depth(
        model.joints().len(),
        model.skeleton.bones.iter().map(|it| (it.joint, it.parent)),
    )
}
