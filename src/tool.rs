//! What the `meshbuf` tool needs from inside the library. It is no part of the API.

pub use crate::base::error::Printable;
pub use crate::base::memory::GrowingBytes;
pub use crate::formats::obj2buf::Obj2buf;
pub use crate::save::{Outcome, OutsideImages, Save, Staging};
pub use crate::source::SourceCache;
pub use crate::source::path::folder_within;
pub use crate::texture::level_sizes;

use crate::model::{Form, ImageKey};
use crate::source::path;
use crate::{BlockFormat, Error, Image, LoadOptions, Model, Result, Source};
use std::path::PathBuf;
use std::sync::Arc;

/// What a batch finds in a source.
pub struct Listing {
    /// The models to bake.
    pub models: Vec<PathBuf>,
    /// The models that give way to another of the same name.
    pub copies: Vec<PathBuf>,
    /// An error for each place where others could not be listed.
    pub errors: Vec<Error>,
}

/// Lists the models of a source. Links to folders elsewhere are followed.
pub fn list_models(source: &Source) -> Listing {
    let mut inventory = source.model_inventory(true);
    let copies = crate::load::take_copies(&mut inventory.files);
    let mut errors = Vec::new();
    for obstacle in inventory.obstacles {
        let place = path::join(source.label().trim_end_matches('/').as_bytes(), &obstacle.path);
        errors.push(obstacle.error.in_file(&path::display(&place)));
    }
    let native = |files: &[Vec<u8>]| files.iter().map(|file| path::to_native(file)).collect();
    Listing { models: native(&inventory.files), copies: native(&copies), errors }
}

/// Lets a load use the folders and archives that earlier loads have opened.
pub fn share_sources<'a>(options: &mut LoadOptions<'a>, cache: &'a SourceCache) {
    options.open_sources = Some(cache);
}

/// An image that stays the file that it is, as with [`crate::TextureMode::Encoded`].
pub fn undecoded_image(bytes: &[u8], name: &str) -> Result<Image> {
    Image::undecoded(bytes, name)
}

/// An image of pixels at another size.
pub fn resized(image: &Image, size: [u32; 2]) -> Result<Image> {
    if image.size == size {
        return Ok(image.clone());
    }
    let pixels = crate::texture::resize(&image.data, image.size, size)?;
    Image::from_pixels(size[0], size[1], image.channels(), pixels)
}

/// A texture of blocks, with all levels end to end, which is to be used just as `original` is.
pub fn with_blocks(
    original: &Image,
    format: BlockFormat,
    size: [u32; 2],
    blocks: Vec<u8>,
) -> Result<Image> {
    let form = Form::Blocks { format, bottom_row_first: false };
    let key = ImageKey::new(format!("encoded {size:?} {form:?}"), &blocks);
    let image = Image::new(original.file().into(), key, size, form, blocks.into());
    if !image.is_sound() {
        return Err(Error::too_large("the image is too large for blocks").in_file(original.file()));
    }
    Ok(image.with_traits(original.traits()))
}

/// As [`Model::optimized`], for a model that is to be saved compressed.
pub fn optimized_for_compression(model: &Model, threads: u32) -> Result<Model> {
    model.optimized_for(crate::process::Aim::Compression, threads)
}

/// Whether a bump map is drawn as a normal map.
pub fn looks_like_normal_map(image: &Image) -> bool {
    image.looks_like_normal_map()
}

/// A model with other images. Each takes the place of the model's image with the same number.
pub fn with_images(model: &Model, images: Vec<Arc<Image>>) -> Model {
    let mut model = model.clone();
    model.look.images = images;
    model
}

/// Allocates zeroed bytes, and reports a lack of memory as an error instead of aborting.
pub fn zeroed_bytes(count: usize) -> Result<Vec<u8>> {
    crate::base::memory::zeroed(count)
}

/// Whether a model's back faces are not meant to be seen unless their material is double-sided.
pub fn is_culled(model: &Model) -> bool {
    model.look.conventions.is_strict
}
