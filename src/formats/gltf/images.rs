//! Textures, their samplers and their images.

use super::data::Data;
use super::document::unless_broken;
use super::json::{Object, Whole};
use super::schema::{BASIS, Root, WEBP};
use super::uri;
use crate::base::error::{Error, Place, Result};
use crate::base::memory::{self, Temporary};
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::formats::job::{FileData, Job};
use crate::formats::options::TextureMode;
use crate::formats::textures::{Origin, Referrer, Request};
use crate::model::{MinFilter, Texture, TextureSlot, Wrap};
use bytes::Bytes;
use std::collections::HashMap;
use std::rc::Rc;

/// An image's path or name, and where it is.
#[derive(Clone)]
struct Found {
    path: Vec<u8>,
    origin: Origin,
}

pub(super) struct Images<'a> {
    data: &'a Data<'a>,
    file: FileData<'a>,
    referrer: Rc<Referrer>,
    known: HashMap<usize, Found>,
    pub(super) requests: Vec<Request>,
}

impl<'a> Images<'a> {
    pub(super) fn new(data: &'a Data, file: FileData<'a>, job: &Job) -> Self {
        Self {
            data,
            file,
            referrer: Referrer::model_of(job),
            known: HashMap::new(),
            requests: Vec::new(),
        }
    }

    /// The texture that a material's `textureInfo` names. Its image is requested.
    pub(super) fn texture(
        &mut self,
        material: usize,
        slot: TextureSlot,
        info: &Object,
        job: &mut Job,
    ) -> Result<Option<Texture>> {
        let root = self.data.root;
        let Some(index) = info.field("index")? else { return Ok(None) };
        let texture = root.textures.item(index, "textures")?;
        let in_texture = |error: Error| error.within(format!("textures[{index}]"));
        let Some(source) = image_of(root, texture, job).map_err(in_texture)? else {
            let cause = "a texture has no image in a format that meshbuf reads";
            job.warn(WarningKind::MissingTexture, Place::Whole, cause);
            return Ok(None);
        };
        let Found { path, origin } = match self.known.get(&source.0) {
            Some(known) => known.clone(),
            None => {
                let image = root.images.item(source, "images")?;
                let found = self
                    .find(image, source, job)
                    .map_err(|error| error.within(format!("images[{source}]")))?;
                self.known.try_reserve(1)?;
                self.known.entry(source.0).or_insert(found).clone()
            }
        };
        let mut result = Texture::new(slot, memory::text(&text::decode(&path))?);
        if let Some(sampler) = texture.field("sampler").map_err(in_texture)? {
            let fields = root.samplers.item(sampler, "samplers")?;
            apply_sampler(fields, &mut result)
                .map_err(|error| error.within(format!("samplers[{sampler}]")))?;
        }
        let referrer = self.referrer.clone();
        memory::push(
            &mut self.requests,
            Request { material, slot, path, origin, referrer, place: Place::Whole },
        )?;
        Ok(Some(result))
    }

    fn find(&self, image: &Object, index: Whole, job: &Job) -> Result<Found> {
        let bytes = match (image.text("uri")?, image.field("bufferView")?) {
            (Some(uri), _) if !uri.starts_with("data:") => {
                return Ok(Found { path: uri::to_path(&uri), origin: Origin::Uri((*uri).into()) });
            }
            _ if job.options.textures == TextureMode::Skip => Bytes::new(),
            (Some(uri), _) => {
                Bytes::from_owner(uri::inline_bytes(&uri).transpose()?.unwrap_or_default())
            }
            (None, Some(view)) => self.view_bytes(self.data.buffers.view(view)?.0, job)?,
            (None, None) => return Err(Error::malformed("it has neither a URI nor a view")),
        };
        let name = match image.text("name")? {
            Some(name) if !name.is_empty() => name.to_owned(),
            _ => format!("image{index}"),
        };
        Ok(Found { path: name.clone().into(), origin: Origin::embedded(name, bytes) })
    }

    /// The bytes of an image in a view. An image that will be decoded can share the file's bytes. One
    /// that stays encoded is copied, so that it does not keep the whole file in memory.
    fn view_bytes(&self, view: &[u8], job: &Job) -> Result<Bytes> {
        let is_in_file = self.file.bytes.as_ptr_range().contains(&view.as_ptr());
        match self.file.shared {
            Some(file) if is_in_file && job.options.textures == TextureMode::Decode => {
                Ok(file.slice_ref(view))
            }
            _ => Ok(Bytes::from_owner(Temporary::from(memory::copied(view)?))),
        }
    }
}

/// Chooses among a texture's images. DDS comes first, since its blocks need no decoding. Basis and WebP
/// are lossy, so they give way to a plain image unless the file requires them.
fn image_of(root: &Root, texture: &Object, job: &mut Job) -> Result<Option<Whole>> {
    let mut source_in = |name| {
        let source =
            texture.extension(name).and_then(|fields| fields.unwrap_or_default().field("source"));
        unless_broken(source, name, job).map(Option::flatten)
    };
    if let Some(blocks) = source_in("MSFT_texture_dds")? {
        return Ok(Some(blocks));
    }
    let plain = texture.field("source")?;
    for name in [BASIS, WEBP] {
        if (plain.is_none() || root.requires(name))
            && let Some(source) = source_in(name)?
        {
            return Ok(Some(source));
        }
    }
    Ok(plain)
}

fn apply_sampler(sampler: &Object, texture: &mut Texture) -> Result<()> {
    let code = |name| {
        Ok::<_, Error>(sampler.field::<Whole>(name)?.and_then(|code| u32::try_from(code.0).ok()))
    };
    texture.nearest = code("magFilter")? == Some(gl::NEAREST);
    texture.min_filter = code("minFilter")?.and_then(MinFilter::from_gl_enum).unwrap_or_default();
    texture.wrap = [code("wrapS")?, code("wrapT")?].map(|code| match code {
        Some(gl::CLAMP_TO_EDGE) => Wrap::Clamp,
        Some(gl::MIRRORED_REPEAT) => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    Ok(())
}
