//! What the `meshbuf` tool needs from inside the library. It is no part of the API.

pub use crate::formats::Obj2buf;

use crate::formats::Output;
use crate::{Image, Model, Result};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

/// Writes a file whole or not at all.
pub fn write_file(path: &Path, bytes: impl FnOnce() -> io::Result<Vec<u8>>) -> Result<()> {
    Output::write(path, |output| output.add_main(|out| out.write_all(&bytes()?))).map(drop)
}

/// The texture in a container, which is to be used just as `original` is.
pub fn compressed(original: &Image, container: &[u8]) -> Result<Image> {
    Ok(Image::decode(container, original.file())?.with_traits(original.traits()))
}

/// Whether a bump map is drawn as a normal map.
pub fn looks_like_normal_map(image: &Image) -> bool {
    image.looks_like_normal_map()
}

/// Replaces each image by one that stands for it.
pub fn with_images(model: &Model, images: Vec<Arc<Image>>) -> Model {
    Model { images, ..model.clone() }
}
