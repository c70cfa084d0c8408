//! Finds, reads and decodes the images that a model's materials name.

use super::job::Job;
use super::{TextureMode, text};
use crate::error::{Error, ErrorKind, Place, Result, quoted};
use crate::model::{Image, ImageKey, Model, TextureSlot};
use crate::source::path;
use crate::{parallel, texture};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The file in which a path is written.
pub(super) struct Referrer {
    pub(super) label: String,
    pub(super) folder: Vec<u8>,
}

/// A slot that waits for its image.
pub(super) struct Request {
    pub(super) material: usize,
    pub(super) slot: TextureSlot,
    /// As written, in the file's own encoding.
    pub(super) path: Vec<u8>,
    pub(super) referrer: Rc<Referrer>,
    pub(super) place: Place,
}

impl Request {
    fn warn(&self, job: &mut Job, topic: &'static str, rest: impl std::fmt::Display) {
        let cause = format!("texture {} {rest}", quoted(&text::decode(&self.path)));
        job.warnings.add(topic, &self.referrer.label, self.place, cause);
    }
}

struct ImageFile {
    name: String,
    origin: String,
    bytes: Result<Vec<u8>>,
}

/// Fills the slots, warning of those that stay empty, and settles each material's alpha mode.
pub(super) fn attach(model: &mut Model, requests: &[Request], job: &mut Job) -> Result<()> {
    if job.options.textures != TextureMode::Skip {
        let (files, file_of_request) = read_files(requests, job)?;
        let mut outcomes = Vec::new();
        for image in decode_files(files, job)? {
            outcomes.push(image.map(|image| {
                model.images.push(Arc::new(image));
                model.images.len() - 1
            }));
        }
        for (request, file) in requests.iter().zip(file_of_request) {
            match file.map(|file| &outcomes[file]) {
                Some(&Ok(image)) => {
                    let mut textures = model.materials[request.material].textures.iter_mut();
                    if let Some(texture) = textures.find(|it| it.slot == request.slot) {
                        texture.image = Some(image);
                    }
                }
                Some(Err(error)) if error.kind() == ErrorKind::OutOfMemory => {
                    return Err(error.clone());
                }
                Some(Err(error)) => {
                    let rest = format!("cannot be used: {}", error.cause());
                    request.warn(job, "broken textures", rest);
                }
                None => {}
            }
        }
    }
    if model.opacity_is_meaningless() {
        let cause = "every material has opacity 0, which would hide the model; it is drawn opaque";
        job.warn("invisible materials", Place::Whole, cause);
    }
    model.choose_alpha_modes();
    Ok(())
}

/// Reads each file once, on the calling thread, as the host's callbacks are promised.
fn read_files(requests: &[Request], job: &mut Job) -> Result<(Vec<ImageFile>, Vec<Option<usize>>)> {
    let model_folder = job.folder();
    let mut files = Vec::new();
    let mut by_origin = HashMap::new();
    let mut by_spelling = HashMap::new();
    let mut file_of_request = Vec::new();
    for request in requests {
        let folder = request.referrer.folder.as_slice();
        if let Some(&known) = by_spelling.get(&(folder, &request.path)) {
            file_of_request.push(known);
            continue;
        }
        job.report_progress(Job::GEOMETRY_SHARE)?;
        let decoded = text::decode(&request.path);
        let located =
            job.files.locate(&[decoded.as_bytes(), &request.path], &[folder, &model_folder]);
        let file =
            located.map_err(|miss| request.warn(job, "missing textures", miss)).ok().map(|found| {
                let name = path::display(&found.path);
                if found.moved {
                    let rest = format!("is not at that path; using {}", quoted(&name));
                    request.warn(job, "moved textures", rest);
                }
                *by_origin.entry(job.files.origin(&found.path)).or_insert_with_key(|origin| {
                    let bytes = job.files.open(&found.path).and_then(|file| file.into_bytes());
                    files.push(ImageFile { name, origin: origin.clone(), bytes });
                    files.len() - 1
                })
            });
        by_spelling.insert((folder, &request.path), file);
        file_of_request.push(file);
    }
    Ok((files, file_of_request))
}

fn decode_files(files: Vec<ImageFile>, job: &Job) -> Result<Vec<Result<Image>>> {
    #[derive(Default)]
    struct Task(Option<ImageFile>, Option<Result<Image, Error>>);

    let keep_encoded = job.options.textures == TextureMode::Encoded;
    let decode = |ImageFile { name, origin, bytes }| {
        let bytes = bytes?;
        let key = ImageKey::new(origin, &bytes);
        match keep_encoded {
            true => Ok(Image::undecoded(name, key, bytes)),
            false => texture::decode(&bytes, name, key),
        }
    };
    let (count, done) = (files.len(), AtomicUsize::new(0));
    let mut waiting = files.into_iter();
    let mut images = Vec::new();
    parallel::pipeline(
        job.threads(if keep_encoded { 1 } else { count }),
        |task: &mut Task| {
            task.0 = waiting.next();
            Ok(task.0.is_some())
        },
        |task| task.1 = task.0.take().map(decode),
        |task| {
            images.extend(task.1.take());
            done.fetch_add(1, Ordering::Relaxed);
            Ok(())
        },
        || {
            let share = done.load(Ordering::Relaxed) as f32 / (count + 1) as f32;
            job.report_progress(Job::GEOMETRY_SHARE + (1.0 - Job::GEOMETRY_SHARE) * share)
        },
    )?;
    Ok(images)
}
