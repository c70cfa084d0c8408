//! Images as four bytes a pixel, and their smaller mip levels.

use crate::base::error::{Error, Result};
use crate::model::{Image, srgb_to_linear};
use glam::Vec3;

type Pixel = [u8; 4];

/// What an image's channels mean, which decides how they are averaged for a smaller level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mips {
    /// Each channel is averaged by itself.
    Data,
    /// Colours in sRGB are averaged as light, and those that cannot be seen do not bleed.
    Color,
    /// The mean of unit vectors is made a unit vector again.
    Normals,
    /// As `Color`, for an image whose alpha hides nothing: all pixels count alike.
    OpaqueColor,
}

/// The width and height of each level, down to one pixel.
pub fn level_sizes(size: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    let half = |size: &[u32; 2]| (*size != [1, 1]).then(|| size.map(|side| (side / 2).max(1)));
    std::iter::successors(Some(size), half)
}

fn pixel_count([width, height]: [u32; 2]) -> usize {
    width as usize * height as usize
}

impl Image {
    /// The bytes that [`Image::write_rgba`] writes. It fails for an image that is still a file.
    pub fn rgba_size(&self, mips: Option<Mips>) -> Result<usize> {
        if self.encoded().is_some() {
            return Err(
                Error::argument("the load was asked not to decode this image").in_file(&self.file)
            );
        }
        let levels = level_sizes(self.size).take(if mips.is_some() { usize::MAX } else { 1 });
        Ok(levels.map(|size| size_of::<Pixel>() * pixel_count(size)).sum())
    }

    /// Writes red, green, blue and alpha for each pixel, top row first, from pixels or from blocks.
    ///
    /// With `mips`, smaller levels follow end to end, down to one pixel. Each has half the width and
    /// height of the one before, rounded down.
    pub fn write_rgba(&self, mips: Option<Mips>, out: &mut [u8]) -> Result<()> {
        let needed = self.rgba_size(mips)?;
        if out.len() < needed {
            let cause = format!("there is room for {} bytes; {needed} are needed", out.len());
            return Err(Error::argument(cause));
        }
        let (image, mut rest) = (self.to_pixels()?, out.as_chunks_mut().0);
        let mut level = rest.split_off_mut(..pixel_count(image.size)).unwrap_or_default();
        widen(&image.data, image.channels(), level);
        if let Some(mips) = mips {
            let averager = Averager::new(mips);
            for (size, half) in level_sizes(image.size).zip(level_sizes(image.size).skip(1)) {
                let next = rest.split_off_mut(..pixel_count(half)).unwrap_or_default();
                averager.halve(level, size, next, half);
                level = next;
            }
        }
        Ok(())
    }
}

pub(crate) fn widen(samples: &[u8], channels: u8, out: &mut [Pixel]) {
    fn each<const N: usize>(samples: &[u8], out: &mut [Pixel], widen: impl Fn([u8; N]) -> Pixel) {
        out.iter_mut().zip(samples.as_chunks().0).for_each(|(to, &from)| *to = widen(from));
    }
    match channels {
        1 => each(samples, out, |[grey]| [grey, grey, grey, 255]),
        2 => each(samples, out, |[grey, alpha]| [grey, grey, grey, alpha]),
        3 => each(samples, out, |[red, green, blue]| [red, green, blue, 255]),
        _ => each(samples, out, |pixel| pixel),
    }
}

/// Along one side: the pixels under pixel `at` of the next level, each with its share of that one.
/// A side of odd length is cut evenly too, so a pixel there covers parts of three.
fn covered(side: u32, at: usize) -> impl Iterator<Item = (usize, f32)> {
    let (whole, half, place) = (side as f32, (side / 2) as f32, at as f32);
    let shares = if side == 1 {
        [1.0, 0.0, 0.0]
    } else if side.is_multiple_of(2) {
        [0.5, 0.5, 0.0]
    } else {
        [(half - place) / whole, half / whole, (place + 1.0) / whole]
    };
    (2 * at..).zip(shares).filter(|&(_, share)| share > 0.0)
}

struct Averager {
    mips: Mips,
    /// What each stored value stands for, in the space in which values are averaged.
    meanings: [f32; 256],
}

impl Averager {
    fn new(mips: Mips) -> Self {
        let meaning = |stored: usize| match (mips, stored as f32 / 255.0) {
            (Mips::Data, _) => stored as f32,
            (Mips::Normals, share) => 2.0 * share - 1.0,
            (Mips::Color | Mips::OpaqueColor, share) => srgb_to_linear(share),
        };
        Self { mips, meanings: std::array::from_fn(meaning) }
    }

    fn halve(&self, from: &[Pixel], size: [u32; 2], to: &mut [Pixel], half: [u32; 2]) {
        for (y, row) in to.chunks_exact_mut(half[0] as usize).enumerate() {
            for (x, pixel) in row.iter_mut().enumerate() {
                let in_row = |(y, height): (usize, f32)| {
                    let row = &from[y * size[0] as usize..];
                    covered(size[0], x).map(move |(x, width)| (row[x], width * height))
                };
                *pixel = self.mean(covered(size[1], y).flat_map(in_row));
            }
        }
    }

    /// Each pixel comes with its share of the area.
    fn mean(&self, pixels: impl Iterator<Item = (Pixel, f32)>) -> Pixel {
        let (mut sum, mut total_weight, mut mean_alpha) = (Vec3::ZERO, 0.0, 0.0);
        for ([red, green, blue, alpha], share) in pixels {
            let weight =
                share * if self.mips == Mips::Color { f32::from(alpha) + 0.01 } else { 1.0 };
            sum += weight
                * Vec3::from([red, green, blue].map(|value| self.meanings[usize::from(value)]));
            total_weight += weight;
            mean_alpha += share * f32::from(alpha);
        }
        let mut mean = sum / total_weight;
        if self.mips == Mips::Normals {
            mean = mean.normalize_or(Vec3::Z);
        }
        let [red, green, blue] = mean.to_array().map(|value| self.stored(value));
        [red, green, blue, (mean_alpha + 0.5) as u8]
    }

    /// The stored value whose meaning is nearest.
    fn stored(&self, meaning: f32) -> u8 {
        match self.mips {
            Mips::Data => (meaning + 0.5) as u8,
            Mips::Normals => (127.5 * meaning + 128.0) as u8,
            Mips::Color | Mips::OpaqueColor => {
                let above = self.meanings.partition_point(|&value| value < meaning).clamp(1, 255);
                let is_below_nearer =
                    2.0 * meaning < self.meanings[above - 1] + self.meanings[above];
                (above - usize::from(is_below_nearer)) as u8
            }
        }
    }
}
