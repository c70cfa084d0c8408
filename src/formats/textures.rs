//! Finds, reads and decodes the images that a model's materials name.

use super::job::Job;
use super::options::TextureMode;
use crate::base::error::{ErrorKind, Place, Result, quoted};
use crate::base::memory::Temporary;
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::base::{memory, parallel};
use crate::model::{Form, Image, ImageKey, Model, TextureSlot};
use crate::source::{DecodedImages, Located, Miss, path, refuse_lfs_pointer};
use crate::texture;
use bytes::Bytes;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

/// The endings under which a lost texture is looked for, with the lossless formats first.
const IMAGE_ENDINGS: [&[u8]; 11] =
    [b"png", b"tga", b"tif", b"tiff", b"bmp", b"webp", b"jpg", b"jpeg", b"dds", b"ktx2", b"ktx"];

/// The files of paint programs. meshbuf cannot read them, so it prefers an export beside one even
/// if the file itself is there.
const EDITORS_ENDINGS: [&[u8]; 4] = [b"psd", b"psb", b"xcf", b"kra"];

/// Images that meshbuf does not look for, but that a pack may have converted.
const OTHER_ENDINGS: [&[u8]; 12] = [
    b"gif", b"exr", b"hdr", b"pcx", b"pvr", b"iff", b"sgi", b"rgb", b"pic", b"tx", b"avif",
    b"basis",
];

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
    /// In a file of its own, which this URI names. Many writers do not escape a percent sign.
    #[cfg_attr(not(feature = "gltf"), allow(dead_code))]
    Uri(Rc<str>),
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

/// An image that has been read but not decoded. Its key lacks the hash of its content, which is
/// taken later, in parallel.
type ImageFile = Result<Image>;

/// Fills the slots, warning of those that stay empty, and settles each material's alpha mode.
pub(super) fn attach(model: &mut Model, requests: &[Request], job: &mut Job) -> Result<()> {
    if job.options.textures != TextureMode::Skip {
        memory::require_room(512 * requests.len())?;
        let (files, file_of_request) = read_files(requests, job)?;
        let mut outcomes = Vec::new();
        for image in decode_files(files, job)? {
            outcomes.push(image.map(|image| {
                model.look.images.push(image);
                model.look.images.len() - 1
            }));
        }
        for (request, file) in requests.iter().zip(file_of_request) {
            match file.map(|file| &outcomes[file]) {
                Some(&Ok(image)) => {
                    let mut textures = model.look.materials[request.material].textures.iter_mut();
                    if let Some(texture) = textures.find(|texture| texture.slot == request.slot) {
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

/// Reads each file once, and returns the files and the number of each request's. It does so on the
/// calling thread, the only one on which the host's callbacks may run.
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
        let file = match locate(request, &[folder, &model_folder], job) {
            Ok(found) => {
                Some(*by_origin.entry(job.files.origin(&found)).or_insert_with_key(|origin| {
                    files.push(read_file(&found, origin, job));
                    files.len() - 1
                }))
            }
            Err(miss) => {
                request.warn(job, WarningKind::MissingTexture, miss);
                None
            }
        };
        by_spelling.insert((folder, &request.path), file);
        file_of_request.push(file);
    }
    Ok((files, file_of_request))
}

/// The path of a request's file within the root. Packs often ship a texture in another format than
/// the one that the artist worked with.
fn locate(request: &Request, folders: &[&[u8]], job: &mut Job) -> Result<Vec<u8>, Miss> {
    let decoded = text::decode(&request.path);
    let mut spellings = vec![decoded.as_bytes(), &request.path];
    if let Origin::Uri(literal) = &request.origin {
        spellings.push(literal.as_bytes());
    }
    let mut found = job.files.locate(&spellings, folders);
    let ending = path::split_ending(&request.path).1;
    let is_editors_file = EDITORS_ENDINGS.iter().any(|listed| listed.eq_ignore_ascii_case(ending));
    if is_editors_file || matches!(found, Err(Miss::NotFound | Miss::Ambiguous)) {
        let stems = spellings.iter().map(|spelling| without_image_ending(spelling));
        let endings = IMAGE_ENDINGS.iter().filter(|other| !other.eq_ignore_ascii_case(ending));
        let others =
            stems.flat_map(|stem| endings.clone().map(move |other| [stem, b".", other].concat()));
        let others: Vec<_> = others.collect();
        let others: Vec<_> = others.iter().map(Vec::as_slice).collect();
        if let Ok(other) = job.files.locate(&others, folders) {
            let rest = format!("has another ending; using {}", quoted(&path::display(&other.path)));
            request.warn(job, WarningKind::MovedFile, rest);
            found = Ok(Located { moved: false, ..other });
        }
    }
    let found = found?;
    if found.moved {
        let rest = format!("is not at that path; using {}", quoted(&path::display(&found.path)));
        request.warn(job, WarningKind::MovedFile, rest);
    }
    Ok(found.path)
}

/// A name without the ending of an image. In a name such as `oak.v2`, what follows the dot stays.
pub(super) fn without_image_ending(name: &[u8]) -> &[u8] {
    let (stem, ending) = path::split_ending(name);
    let mut known = IMAGE_ENDINGS.iter().chain(&EDITORS_ENDINGS).chain(&OTHER_ENDINGS);
    if known.any(|listed| listed.eq_ignore_ascii_case(ending)) { stem } else { name }
}

fn read_file(path: &[u8], origin: &str, job: &mut Job) -> ImageFile {
    let bytes = Temporary::from(job.files.open(path)?.into_bytes()?);
    refuse_lfs_pointer(&bytes)?;
    let key = ImageKey { origin: origin.to_owned(), content: 0 };
    Ok(Image::new(path::display(path), key, [0; 2], Form::File, Bytes::from_owner(bytes)))
}

fn decode_files(files: Vec<ImageFile>, job: &Job) -> Result<Vec<Result<Arc<Image>>>> {
    let (keep_encoded, known) =
        (job.options.textures == TextureMode::Encoded, job.files.decoded_images());
    let decode = |file: ImageFile| match file? {
        ready if ready.form != Form::File => Ok(Arc::new(ready)),
        Image { file, key, data, .. } => {
            let key = ImageKey::new(key.origin, &data);
            match &known {
                _ if keep_encoded => Ok(Arc::new(Image::new(file, key, [0; 2], Form::File, data))),
                Some(known) => decode_once(data, file, key, known),
                None => texture::decode(data, file, key).map(Arc::new),
            }
        }
    };
    let undecoded = files.iter().flatten().filter(|image| image.form == Form::File).count();
    parallel::map(job.threads(if keep_encoded { 1 } else { undecoded }), files, decode, |share| {
        job.report_progress(Job::GEOMETRY_SHARE + (1.0 - Job::GEOMETRY_SHARE) * share)
    })
}

/// Decodes an image unless another load has, and then shares that one. A shared image counts
/// against this load's limits like one of its own.
fn decode_once(
    data: Bytes,
    file: String,
    key: ImageKey,
    known: &DecodedImages,
) -> Result<Arc<Image>> {
    let Some(image) = known.find(&file, &key) else {
        return texture::decode(data, file, key).map(|image| known.share(image));
    };
    texture::check_size(image.size)?;
    memory::count(&image.data[..])?;
    Ok(image)
}
