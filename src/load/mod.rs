//! Loading: opening a file, telling its format, reading it and applying the options.

mod detect;
mod finish;
mod foreign;
mod library;
mod open;
mod read;

pub(crate) use library::take_copies;

use crate::base::error::{Error, Result};
use crate::base::limits::Budget;
use crate::base::memory;
use crate::formats::arrays::{self, ModelData};
use crate::formats::{FileData, Job, LoadOptions};
use crate::model::Model;
use crate::source::{Root, Source, is_archive, path};
use bytes::Bytes;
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
            finish::run(job, |job| read::from_contents(contents, job))
        })
    }

    /// Loads a model, or a zip archive that holds one, from memory. Files that the model names
    /// come from [`LoadOptions::source`] or the archive, never from the disk.
    pub fn from_bytes(bytes: &[u8], options: &LoadOptions) -> Result<Self> {
        Budget::new(options.limits)
            .covering(|| Self::from_memory(FileData { bytes, shared: None }, options))
    }

    /// As [`Model::from_bytes`], but a baked file is not copied: the model's vertices, indices and
    /// images stay in `owner`, which is dropped with their last user. It should be aligned to 4.
    pub fn from_borrowed(
        owner: impl AsRef<[u8]> + Send + 'static,
        options: &LoadOptions,
    ) -> Result<Self> {
        let shared = Bytes::from_owner(owner);
        Budget::new(options.limits).covering(|| Self::from_memory((&shared).into(), options))
    }

    /// Makes a model from the caller's own arrays, which it copies. The options apply as they do to a
    /// file; those about files play no part.
    ///
    /// Vertices keep their order, unless tangents are generated. Meshes of triangles are put first.
    pub fn from_arrays(data: &ModelData, options: &LoadOptions) -> Result<Self> {
        options.validate()?;
        let mut job = Job::new(options, Root::None, b"");
        job.label = options.name.unwrap_or("(arrays)").to_owned();
        Budget::new(options.limits).covering(|| finish::run(job, |job| arrays::read(data, job)))
    }

    fn from_memory(file: FileData, options: &LoadOptions) -> Result<Self> {
        let name = options.name.unwrap_or("(memory)");
        options.validate()?;
        if options.root.is_some() {
            return Err(Error::argument("a model in memory has no root; give it a source"));
        }
        if is_archive(file.bytes) {
            let source = memory::copied(file.bytes)
                .and_then(|it| Source::from_named_archive(it, name))
                .map_err(|it| it.in_file(name))?;
            let (job, contents) = open::entry(&source, Path::new(""), options)?;
            return finish::run(job, |job| read::from_contents(contents, job));
        }
        let root = options.source.cloned().map_or(Root::None, Root::Source);
        let mut job = Job::new(options, root, &path::normalize(name.as_bytes()));
        job.label = name.to_owned();
        finish::run(job, |job| read::from_memory(file, job))
    }
}
