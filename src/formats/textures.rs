//! Finds, reads and decodes the images that a model's materials name.

use super::job::Job;
use super::options::TextureMode;
use crate::base::error::{Error, ErrorKind, Place, Result, quoted};
use crate::base::memory::Temporary;
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::base::{memory, parallel};
use crate::model::{Form, Image, ImageKey, Model, TextureSlot};
use crate::source::path;
use crate::texture;
use bytes::Bytes;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The file in which a path is written.
pub(super) struct Referrer {
    pub(super) label: String,
    pub(super) folder: Vec<u8>,
}

impl Referrer {
    /// The model's own file.
    pub(super) fn model_of(job: &Job) -> Rc<Self> {
        Rc::new(Self { label: job.label.clone(), folder: job.folder() })
    }
}

/// Where an image is.
#[derive(Clone)]
pub(super) enum Origin {
    /// In a file of its own.
    Path,
    /// In the model's file. Requests for one image share this value.
    Embedded(Rc<Image>),
}

impl Origin {
    /// Equal images share a texture on the GPU, whichever models they are in.
    pub(super) fn embedded(name: String, file: Bytes) -> Self {
        let key = ImageKey { origin: format!("embedded {}", file.len()), content: 0 };
        Self::Embedded(Rc::new(Image::new(name, key, [0; 2], Form::File, file)))
    }
}

/// A slot that waits for its image.
pub(super) struct Request {
    pub(super) material: usize,
    pub(super) slot: TextureSlot,
    /// As written, in the file's own encoding.
    pub(super) path: Vec<u8>,
    pub(super) origin: Origin,
    pub(super) referrer: Rc<Referrer>,
    pub(super) place: Place,
}

impl Request {
    /// For a material's one texture, in a file that the model itself names.
    pub(super) fn diffuse(material: usize, path: Vec<u8>, place: Place, job: &Job) -> Self {
        let (slot, referrer) = (TextureSlot::Diffuse, Referrer::model_of(job));
        Self { material, slot, path, origin: Origin::Path, referrer, place }
    }

    fn warn(&self, job: &mut Job, kind: WarningKind, rest: impl std::fmt::Display) {
        let cause = format!("texture {} {rest}", quoted(&text::decode(&self.path)));
        job.warnings.add(kind, &self.referrer.label, self.place, cause);
    }
}

/// While it is undecoded its key lacks the hash, which is taken in parallel.
type ImageFile = Result<Image>;

/// Fills the slots, warning of those that stay empty, and settles each material's alpha mode.
pub(super) fn attach(model: &mut Model, requests: &[Request], job: &mut Job) -> Result<()> {
    if job.options.textures != TextureMode::Skip {
        memory::require_room(512 * requests.len())?;
        let (files, file_of_request) = read_files(requests, job)?;
        let mut outcomes = Vec::new();
        for image in decode_files(files, job)? {
            outcomes.push(image.map(|image| {
                model.look.images.push(Arc::new(image));
                model.look.images.len() - 1
            }));
        }
        for (request, file) in requests.iter().zip(file_of_request) {
            match file.map(|file| &outcomes[file]) {
                Some(&Ok(image)) => {
                    let mut textures = model.look.materials[request.material].textures.iter_mut();
                    if let Some(texture) = textures.find(|it| it.slot == request.slot) {
                        texture.image = Some(image);
                    }
                }
                Some(Err(error)) if error.kind() == ErrorKind::OutOfMemory => {
                    return Err(error.clone());
                }
                Some(Err(error)) => {
                    let rest = format!("cannot be used: {}", error.cause());
                    request.warn(job, WarningKind::BrokenTexture, rest);
                }
                None => {}
            }
        }
    }
    if model.look.opacity_is_meaningless() {
        let cause = "every material has opacity 0, which would hide the model; it is drawn opaque";
        job.warn(WarningKind::Repaired, Place::Whole, cause);
    }
    model.look.choose_alpha_modes();
    Ok(())
}

/// Reads each file once, on the calling thread, as the host's callbacks are promised.
fn read_files(requests: &[Request], job: &mut Job) -> Result<(Vec<ImageFile>, Vec<Option<usize>>)> {
    let model_folder = job.folder();
    let mut files = Vec::new();
    let mut by_origin = HashMap::new();
    let (mut by_spelling, mut embedded) = (HashMap::new(), HashMap::new());
    let mut file_of_request = Vec::new();
    for request in requests {
        if let Origin::Embedded(image) = &request.origin {
            file_of_request.push(Some(*embedded.entry(Rc::as_ptr(image)).or_insert_with(|| {
                files.push(Ok(Image::clone(image)));
                files.len() - 1
            })));
            continue;
        }
        let folder = request.referrer.folder.as_slice();
        if let Some(&known) = by_spelling.get(&(folder, &request.path)) {
            file_of_request.push(known);
            continue;
        }
        job.report_progress(Job::GEOMETRY_SHARE)?;
        let decoded = text::decode(&request.path);
        let located =
            job.files.locate(&[decoded.as_bytes(), &request.path], &[folder, &model_folder]);
        let file = located
            .map_err(|miss| request.warn(job, WarningKind::MissingTexture, miss))
            .ok()
            .map(|found| {
                let name = path::display(&found.path);
                if found.moved {
                    let rest = format!("is not at that path; using {}", quoted(&name));
                    request.warn(job, WarningKind::MovedFile, rest);
                }
                *by_origin.entry(job.files.origin(&found.path)).or_insert_with_key(|origin| {
                    let bytes = job.files.open(&found.path).and_then(|file| file.into_bytes());
                    let key = ImageKey { origin: origin.clone(), content: 0 };
                    files.push(bytes.map(|bytes| {
                        Image::new(
                            name,
                            key,
                            [0; 2],
                            Form::File,
                            Bytes::from_owner(Temporary::from(bytes)),
                        )
                    }));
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
    let decode = |file: ImageFile| match file? {
        ready if ready.form != Form::File => Ok(ready),
        Image { file, key, data, .. } => {
            let key = ImageKey::new(key.origin, &data);
            match keep_encoded {
                true => Ok(Image::new(file, key, [0; 2], Form::File, data)),
                false => texture::decode(data, file, key),
            }
        }
    };
    let undecoded = files.iter().flatten().filter(|image| image.form == Form::File).count();
    let (count, done) = (files.len(), AtomicUsize::new(0));
    let mut waiting = files.into_iter();
    let mut images = Vec::new();
    parallel::pipeline(
        job.threads(if keep_encoded { 1 } else { undecoded }),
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
