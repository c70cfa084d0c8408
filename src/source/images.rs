//! The decoded images of one source, which its models share for as long as any of them lives.

use crate::base::parallel::lock;
use crate::model::{Image, ImageKey};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

/// The images by their name and key. The key has a hash of the file, so a changed file is not found
/// here.
#[derive(Default)]
pub(crate) struct DecodedImages(Mutex<HashMap<(String, ImageKey), Weak<Image>>>);

impl DecodedImages {
    pub(crate) fn find(&self, file: &str, key: &ImageKey) -> Option<Arc<Image>> {
        lock(&self.0).get(&(file.to_owned(), key.clone()))?.upgrade()
    }

    /// Returns the image, or an equal one that another load has added meanwhile.
    pub(crate) fn share(&self, image: Image) -> Arc<Image> {
        let mut known = lock(&self.0);
        if known.len() == known.capacity() {
            known.retain(|_, image| image.strong_count() > 0);
        }
        let entry = known.entry((image.file.clone(), image.key.clone())).or_default();
        entry.upgrade().unwrap_or_else(|| {
            let image = Arc::new(image);
            *entry = Arc::downgrade(&image);
            image
        })
    }
}
