//! Writes an image as a PNG file.

use crate::base::error::Result;
use crate::base::memory::{self, Gather};
use crate::model::Image;
use std::io::{self, Write};

impl Image {
    pub(crate) fn write_png(&self, out: impl Write) -> io::Result<()> {
        use png::ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
        let mut image = self.to_pixels()?;
        if self.has_two_channels()? {
            restore_normals_z(image.to_mut())?;
        }
        // The encoder holds its whole output.
        memory::require_room((1 << 20) + 4 * image.data.len())?;
        let mut encoder = png::Encoder::new(out, image.width(), image.height());
        encoder
            .set_color([Grayscale, GrayscaleAlpha, Rgb, Rgba][usize::from(image.channels() - 1)]);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&image.data)?;
        Ok(writer.finish()?)
    }
}

/// Blocks of two channels hold a normal map without its z, which other programs expect in blue.
fn restore_normals_z(image: &mut Image) -> Result<()> {
    let whole = image.data.as_chunks::<3>().0.iter().map(|&[red, green, _]| {
        let [x, y] = [red, green].map(|value| f32::from(value) / 127.5 - 1.0);
        [red, green, ((1.0 - x * x - y * y).max(0.0).sqrt() * 127.5 + 128.0) as u8]
    });
    image.data = whole.gather()?.into_flattened().into();
    Ok(())
}
