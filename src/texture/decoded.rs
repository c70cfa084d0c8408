//! What every decoder returns, and the checks and errors that they share.

use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::memory;
use crate::model::{Form, Image};
use std::fmt::Display;

pub(super) struct Decoded {
    pub(super) size: [u32; 2],
    pub(super) form: Form,
    pub(super) data: Vec<u8>,
}

impl Decoded {
    pub(super) fn blank(size: [u32; 2], channels: u8, sample_bytes: usize) -> Result<Self> {
        let [width, height] = check_size(size)?;
        let data = memory::zeroed(width * height * usize::from(channels) * sample_bytes)?;
        Ok(Self { size, form: Form::Pixels { channels }, data })
    }
}

pub(crate) fn check_size([width, height]: [u32; 2]) -> Result<[usize; 2]> {
    let most = limits::current().pixels.min(Image::MOST_PIXELS);
    match u64::from(width) * u64::from(height) {
        0 => Err(Error::malformed("the image has no pixels")),
        count if count > most => Err(Error::too_large(format!(
            "{width} by {height} is more than the limit of {most} pixels"
        ))),
        _ => Ok([width as usize, height as usize]),
    }
}

pub(super) fn damaged<E: Display>(format: &'static str) -> impl Fn(E) -> Error {
    move |error| Error::malformed(format!("the {format} image is damaged: {error}").trim())
}

/// Rounds a sample of 16 bits to 8.
pub(super) fn narrowed(sample: u16) -> u8 {
    ((u32::from(sample) + 128) / 257) as u8
}
