//! Works out which file a caller means, and what its root is.

use super::foreign;
use super::library::{listed_name, take_copies, unescaped_path, yields};
use crate::base::error::{Error, ErrorKind, Result};
use crate::formats::{Job, LoadOptions};
use crate::source::{Contents, Inventory, Root, Source, SourceCache, path};
use std::path::Path;

pub(super) fn file<'a>(
    file: &'a Path,
    options: &'a LoadOptions<'a>,
) -> Result<(Job<'a>, Contents)> {
    if let Some(source) = options.source {
        return entry(source, file, options);
    }
    if file.as_os_str().is_empty() {
        return Err(Error::argument("the path is empty"));
    }
    let opened = Contents::of_file(file);
    let archive = match &opened {
        Ok(contents) => Some(file).filter(|_| is_archive(contents)),
        Err(_) => file.ancestors().find(|part| part.exists()).filter(|part| {
            part.is_file() && Contents::of_file(part).is_ok_and(|contents| is_archive(&contents))
        }),
    };
    if let Some(archive) = archive {
        let inside = file.strip_prefix(archive).unwrap_or(file);
        return entry(&SourceCache::open_in(options.open_sources, archive)?, inside, options);
    }
    let contents = opened?;
    let folder = file.parent().unwrap_or(Path::new(""));
    let name = Path::new(file.file_name().unwrap_or_default());
    let (root, inside) = match options.root {
        None => (Root::Folder(folder, options.open_sources), name.to_owned()),
        Some(root) => {
            let source = SourceCache::open_in(options.open_sources, root)?;
            let inside = path::folder_within(root, file)?.ok_or_else(|| {
                Error::argument(format!("the model is not inside the root, {}", root.display()))
            })?;
            (Root::Source(source), inside.join(name))
        }
    };
    let mut job = Job::new(options, root, &normalized(&inside));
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
        wanted = only_model(source).map_err(|error| error.in_file(source.label()))?;
    }
    let mut job = Job::new(options, Root::Source(source.clone()), &wanted);
    let found = job.files.at(b"", &wanted).or_else(|| job.files.at(b"", &unescaped_path(&wanted)?));
    let Some(found) = found else {
        return Err(explain_miss(source, &wanted).in_file(&job.label));
    };
    let contents = job.files.open(&found).map_err(|error| error.in_file(&job.label))?;
    job.label = job.files.label(&found);
    job.path = found;
    Ok((job, contents))
}

fn explain_miss(source: &Source, wanted: &[u8]) -> Error {
    let Inventory { files, obstacles } = source.model_inventory(false);
    let is_wanted = |path: &[u8]| path::normalize(listed_name(path).as_bytes()) == wanted;
    if let Some(obstacle) = obstacles.into_iter().find(|obstacle| is_wanted(&obstacle.path)) {
        return obstacle.error;
    }
    let cause = if files.is_empty() {
        "no such file in the source".to_owned()
    } else if files.iter().any(|file| is_wanted(file)) {
        "it is no plain file, or a link that leads nowhere or out of the root".to_owned()
    } else {
        format!("no such file; the models here are {}", listed(&files))
    };
    Error::new(ErrorKind::NotFound, cause)
}

fn only_model(source: &Source) -> Result<Vec<u8>> {
    let Inventory { mut files, obstacles } = source.model_inventory(false);
    take_copies(&mut files);
    if files.iter().filter(|file| !yields(file)).count() == 1 {
        files.retain(|file| !yields(file));
    }
    match (files.as_slice(), obstacles.first()) {
        ([only], _) => Ok(only.clone()),
        ([], Some(obstacle)) => Err(obstacle.error.clone().within(listed_name(&obstacle.path))),
        ([], None) => Err(foreign::refusal_of_files(&source.inventory(false).files)
            .unwrap_or_else(|| {
                Error::new(ErrorKind::NotFound, "it holds no file that is named like a model")
            })),
        (models, _) => Err(Error::argument(format!(
            "it holds {} models; name one of {}",
            models.len(),
            listed(models)
        ))),
    }
}

fn listed(paths: &[Vec<u8>]) -> String {
    const SHOWN: usize = 8;
    let names: Vec<_> = paths.iter().take(SHOWN).map(|path| listed_name(path)).collect();
    names.join(", ") + if paths.len() > SHOWN { ", ..." } else { "" }
}

fn normalized(path: &Path) -> Vec<u8> {
    path::normalize(path.as_os_str().as_encoded_bytes())
}

fn is_archive(contents: &Contents) -> bool {
    matches!(contents, Contents::OnDisk(file) if file.is_archive())
}
