//! PCX, the images of Quake II's skins, which the `pcx` crate decodes.

use super::decoded::{Decoded, damaged};
use crate::base::error::Result;
use std::io;

/// A TGA header can start with the same three bytes, but then has no depth in its fourth.
pub(crate) fn is_pcx(file: &[u8]) -> bool {
    matches!(file, [0x0A, 2..=5, 0 | 1, 1 | 2 | 4 | 8, ..] | [0x0A, 0, 1, 1 | 2 | 4 | 8, ..])
}

pub(super) fn decode(bytes: &[u8]) -> Result<Decoded> {
    let mut reader = pcx::Reader::from_mem(bytes).map_err(damaged("PCX"))?;
    let mut pixels = Decoded::blank([reader.width().into(), reader.height().into()], 3, 1)?;
    read_rows(&mut reader, &mut pixels.data).map_err(damaged("PCX"))?;
    Ok(pixels)
}

/// The crate's call for a whole image passes over rows that are missing, so this reads each row.
fn read_rows(reader: &mut pcx::Reader<io::Cursor<&[u8]>>, pixels: &mut [u8]) -> io::Result<()> {
    let width = usize::from(reader.width());
    let mut rows = pixels.chunks_exact_mut(3 * width);
    if !reader.is_paletted() {
        return rows.try_for_each(|row| reader.next_row_rgb(row));
    }
    let (mut palette, mut indices) = ([[0; 3]; 256], vec![0; width]);
    reader.get_palette(palette.as_flattened_mut())?;
    for row in rows {
        reader.next_row_paletted(&mut indices)?;
        for (pixel, &index) in row.as_chunks_mut().0.iter_mut().zip(&indices) {
            *pixel = palette[usize::from(index)];
        }
    }
    Ok(())
}
