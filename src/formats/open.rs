//! Works out which file a caller means, and what its root is.

use super::LoadOptions;
use super::job::Job;
use crate::error::{Error, ErrorKind, Result};
use crate::source::{Contents, Source, is_archive, path};
use std::io::Read;
use std::path::Path;

/// Endings that only models have, then those that obj2buf's output usually has.
const MODEL_ENDINGS: [&[&str]; 2] =
    [&[".obj", ".iqm", ".mm3d", ".mbuf", ".gltf", ".glb", ".fbx"], &[".bin", ".inc", ".zst"]];

impl Source {
    /// The paths of the files whose names mark them as models, sorted.
    pub fn models(&self) -> Vec<String> {
        let mut files = self.files();
        let ends_in = |file: &String, endings: &[&str]| {
            let file = file.to_ascii_lowercase();
            endings.iter().any(|ending| file.ends_with(ending))
        };
        let found = MODEL_ENDINGS.iter().find(|it| files.iter().any(|file| ends_in(file, it)));
        files.retain(|file| found.is_some_and(|endings| ends_in(file, endings)));
        files.sort();
        files
    }
}

pub(super) fn file<'a>(file: &Path, options: &'a LoadOptions<'a>) -> Result<(Job<'a>, Contents)> {
    if let Some(source) = options.source {
        return entry(source, file, options);
    }
    if file.as_os_str().is_empty() {
        return Err(Error::argument("the path is empty"));
    }
    let archive = file.ancestors().find(|part| part.exists()).filter(|part| is_archive_file(part));
    if let Some(archive) = archive {
        let inside = file.strip_prefix(archive).unwrap_or(file);
        return entry(&Source::open(archive)?, inside, options);
    }
    let contents = Contents::of_file(file)?;
    let folder = file.parent().unwrap_or(Path::new(""));
    let name = Path::new(file.file_name().unwrap_or_default());
    let (source, inside) = match options.root {
        None => (Source::open(folder).ok(), name.to_owned()),
        Some(root) => {
            let source = Source::open(root)?;
            let (root, folder) = (
                Path::new(".").join(root).canonicalize()?,
                Path::new(".").join(folder).canonicalize()?,
            );
            let inside = folder.strip_prefix(&root).map_err(|_| {
                Error::argument(format!("the model is not inside the root, {}", root.display()))
            })?;
            (Some(source), inside.join(name))
        }
    };
    let mut job = Job::new(options, source, &normalized(&inside));
    job.files.opened.push(file.into());
    job.label = file.to_string_lossy().into_owned();
    Ok((job, contents))
}

/// An empty path stands for the source's only model.
pub(super) fn entry<'a>(
    source: &Source,
    entry: &Path,
    options: &'a LoadOptions<'a>,
) -> Result<(Job<'a>, Contents)> {
    let mut wanted = normalized(entry);
    if wanted.is_empty() {
        wanted = only_model(source).map_err(|error| error.in_file(source.label()))?.into_bytes();
    }
    let mut job = Job::new(options, Some(source.clone()), &wanted);
    let Some(found) = job.files.at(b"", &wanted) else {
        let cause = match source.models().as_slice() {
            [] => "no such file in the source".to_owned(),
            models => format!("no such file; the models here are {}", listed(models)),
        };
        return Err(Error::new(ErrorKind::NotFound, cause).in_file(&job.label));
    };
    let contents = job.files.open(&found).map_err(|error| error.in_file(&job.label))?;
    job.label = job.files.label(&found);
    job.path = found;
    Ok((job, contents))
}

fn only_model(source: &Source) -> Result<String> {
    match source.models().as_slice() {
        [only] => Ok(only.clone()),
        [] => Err(Error::new(ErrorKind::NotFound, "it holds no file that is named like a model")),
        models => Err(Error::argument(format!(
            "it holds {} models; name one of {}",
            models.len(),
            listed(models)
        ))),
    }
}

fn listed(names: &[String]) -> String {
    const SHOWN: usize = 8;
    let more = if names.len() > SHOWN { ", ..." } else { "" };
    names[..names.len().min(SHOWN)].join(", ") + more
}

fn normalized(path: &Path) -> Vec<u8> {
    path::normalize(path.as_os_str().as_encoded_bytes())
}

fn is_archive_file(file: &Path) -> bool {
    let mut start = [0; 4];
    let mut read = || std::fs::File::open(file)?.read_exact(&mut start);
    file.is_file() && read().is_ok() && is_archive(&start)
}
