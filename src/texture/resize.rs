//! Resampling, for contexts that cannot take an image at its own size.

use crate::base::error::Result;
use crate::base::memory;

/// Resamples bilinearly, which is sound for any enlargement and down to half the size.
pub(crate) fn resize(pixels: &[u8], from: [u32; 2], to: [u32; 2]) -> Result<Vec<u8>> {
    let [from, to] = [from, to].map(|size| size.map(|side| side as usize));
    let channels = pixels.len() / (from[0] * from[1]);
    let taps = |axis: usize, at: usize| {
        let centre = (at as f32 + 0.5) * from[axis] as f32 / to[axis] as f32 - 0.5;
        let near = (centre.max(0.0) as usize).min(from[axis] - 1);
        (near, (near + 1).min(from[axis] - 1), (centre - near as f32).clamp(0.0, 1.0))
    };
    let columns: Vec<_> = (0..to[0]).map(|x| taps(0, x)).collect();
    let mut resized = memory::zeroed(to[0] * to[1] * channels)?;
    for (y, row) in resized.chunks_exact_mut(to[0] * channels).enumerate() {
        let (above, below, down) = taps(1, y);
        for (pixel, &(left, right, across)) in row.chunks_exact_mut(channels).zip(&columns) {
            for (channel, value) in pixel.iter_mut().enumerate() {
                let at = |x, y| f32::from(pixels[(y * from[0] + x) * channels + channel]);
                let along = |y| at(left, y) + (at(right, y) - at(left, y)) * across;
                *value = (along(above) + (along(below) - along(above)) * down + 0.5) as u8;
            }
        }
    }
    Ok(resized)
}
