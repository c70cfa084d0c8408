//! Brings compressed textures into a form that a GPU takes.

use crate::base::error::Result;
use crate::base::parallel::{self, Threads};
use crate::model::{BlockFormat, Form, Image, Model};
use std::sync::Arc;

impl Model {
    /// A model whose compressed textures all have one of `formats`, or else are pixels. Each Basis
    /// texture takes the format that suits it best. `threads` is as in the load options.
    pub fn with_transcoded_images(&self, formats: &[BlockFormat], threads: u32) -> Result<Self> {
        let is_taken = |format| formats.contains(&format);
        let transcode = |image: Arc<Image>| {
            let fits = match image.form {
                Form::File | Form::Pixels { .. } => true,
                Form::Blocks { format, .. } => is_taken(format),
                Form::Basis => false,
            };
            if fits {
                return Ok(image);
            }
            let own = image.transcoded(&is_taken).transpose();
            let own = own.unwrap_or_else(|| image.to_pixels().map(|pixels| pixels.into_owned()));
            let mut own = own.map_err(|error| error.in_file(image.file()))?;
            // Images with one key share a texture on the GPU.
            own.key.origin += &format!(" as {:?}", own.form);
            Ok(Arc::new(own))
        };
        let mut model = self.try_clone()?;
        let images = std::mem::take(&mut model.look.images);
        let threads = Threads(threads).for_shares(images.len());
        let images = parallel::map(threads, images, transcode, |_| Ok(()))?;
        model.look.images = images.into_iter().collect::<Result<_>>()?;
        Ok(model)
    }
}

impl Image {
    /// A Basis texture as blocks. `None` for another image, and if no format that it can become is taken.
    #[cfg_attr(not(feature = "basis"), allow(unused_variables))]
    pub(crate) fn transcoded(
        &self,
        is_taken: &dyn Fn(BlockFormat) -> bool,
    ) -> Result<Option<Self>> {
        #[cfg(feature = "basis")]
        if self.form == Form::Basis {
            let basis = super::basis::Basis::open(&self.data)?;
            if let Some(&format) = basis.formats().iter().find(|&&format| is_taken(format)) {
                return Ok(Some(
                    self.with_data(basis.to_blocks(format)?).with_traits(self.traits()),
                ));
            }
        }
        Ok(None)
    }
}
