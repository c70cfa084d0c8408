//! Images as PNG or JPEG. Files of those formats are copied; others are decoded when their turn comes.

use super::builder::Builder;
use crate::base::error::{ErrorKind, Result, quoted};
use crate::base::memory::{self, GrowingBytes};
use crate::base::warning::WarningKind;
use crate::formats::Output;
use crate::model::{Channel, Image};
use crate::texture;
use serde_json::json;
use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::Arc;

/// A channel of one of the model's images.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Source {
    pub(super) image: usize,
    pub(super) channel: Channel,
}

/// How a written image is made of the model's images.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Recipe {
    /// Where its red, green, blue and alpha come from. `None` is a full channel.
    pub(super) channels: [Option<Source>; 4],
    /// What its alpha is then multiplied by.
    pub(super) opacity: Option<Source>,
}

impl Recipe {
    /// The recipe for an image as it is.
    pub(super) fn whole(image: usize) -> Self {
        let channels = [Channel::Red, Channel::Green, Channel::Blue, Channel::Alpha];
        Self::of(channels.map(|channel| Some(Source { image, channel })))
    }

    pub(super) fn of(channels: [Option<Source>; 4]) -> Self {
        Self { channels, opacity: None }
    }

    /// Each source, with the offset in a pixel that it goes to.
    fn sources(self) -> impl Iterator<Item = (usize, Source)> {
        let all = self.channels.into_iter().enumerate().chain([(3, self.opacity)]);
        all.filter_map(|(offset, source)| Some((offset, source?)))
    }
}

/// How much the writer must know of an image.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    /// Only that it can be written.
    File,
    /// What its alpha channel covers.
    Alpha,
    /// All its pixels.
    Pixels,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    NotDecoded,
    Sound,
    Broken,
}

pub(super) struct Images<'a> {
    originals: &'a [Arc<Image>],
    /// The same images, which know what their pixels say once they have been decoded.
    pub(super) inspected: Vec<Arc<Image>>,
    states: Vec<State>,
    /// Whether an image's file has an alpha channel, or `None` if only decoding tells. Finding out
    /// takes a pass over the file, and many materials may share it.
    alpha_channels: HashMap<usize, Option<bool>>,
    written: HashMap<Recipe, usize>,
}

impl<'a> Images<'a> {
    pub(super) fn new(originals: &'a [Arc<Image>]) -> Self {
        let states = vec![State::NotDecoded; originals.len()];
        Self {
            originals,
            inspected: originals.to_vec(),
            states,
            alpha_channels: HashMap::new(),
            written: HashMap::new(),
        }
    }

    /// Learns what is needed of an image, keeping no pixels. Returns false, after a warning, if the
    /// image is broken.
    pub(super) fn inspect(
        &mut self,
        number: usize,
        need: Need,
        output: &mut Output,
    ) -> Result<bool> {
        let image = &self.originals[number];
        if self.states[number] != State::NotDecoded {
            return Ok(self.states[number] == State::Sound);
        }
        let look_at_file = || Some(texture::outline(image.encoded()?)?.has_alpha);
        if let Some(has_alpha) = *self.alpha_channels.entry(number).or_insert_with(look_at_file)
            && (need == Need::File || need == Need::Alpha && !has_alpha)
        {
            return Ok(true);
        }
        self.states[number] = match image.to_pixels() {
            Ok(Cow::Borrowed(_)) => State::Sound,
            Ok(Cow::Owned(pixels)) => {
                self.inspected[number] = Arc::new(Image::clone(image).with_traits(pixels.traits()));
                State::Sound
            }
            Err(error) if error.kind() == ErrorKind::OutOfMemory => return Err(error),
            Err(error) => {
                let cause = format!("{} is left out: {}", quoted(image.file()), error.cause());
                output.warn(WarningKind::BrokenTexture, cause);
                State::Broken
            }
        };
        Ok(self.states[number] == State::Sound)
    }

    /// Returns the index of the file's image for a recipe, and writes it if it is new.
    pub(super) fn write(&mut self, recipe: Recipe, file: &mut Builder<'a>) -> Result<usize> {
        if let Some(&known) = self.written.get(&recipe) {
            return Ok(known);
        }
        let first = recipe.sources().next().map_or(0, |(_, source)| source.image);
        let original = &self.originals[first];
        let bytes = match original.encoded() {
            _ if recipe != Recipe::whole(first) => png(&self.repack(recipe)?)?,
            Some(bytes @ ([0x89, b'P', ..] | [0xFF, 0xD8, ..])) => Cow::Borrowed(bytes),
            _ => png(original)?,
        };
        let kind = if bytes[0] == 0xFF { "image/jpeg" } else { "image/png" };
        let view = file.view_of(bytes)?;
        let image = json!({"name": original.file(), "mimeType": kind, "bufferView": view});
        let index = file.list("images").push(&image)?;
        self.written.insert(recipe, index);
        Ok(index)
    }

    /// Makes a new image by a recipe.
    fn repack(&self, recipe: Recipe) -> Result<Image> {
        let mut images = BTreeMap::new();
        for (_, source) in recipe.sources() {
            if let Entry::Vacant(place) = images.entry(source.image) {
                place.insert(self.originals[source.image].to_pixels()?);
            }
        }
        let size = common_size(images.values().map(|image| image.size));
        let mut packed =
            memory::filled([255u8; 4], (size[0] as usize).saturating_mul(size[1] as usize))?;
        for (number, image) in images {
            let pixels = if image.size == size {
                Cow::Borrowed(&image.data[..])
            } else {
                Cow::Owned(texture::resize(&image.data, image.size, size)?)
            };
            for (to, source) in recipe.sources().filter(|(_, source)| source.image == number) {
                let Some(from) = image.channel_offset(source.channel) else { continue };
                // Each channel starts full, so multiplying by its only source copies that source.
                for (new, old) in packed.iter_mut().zip(pixels.chunks(image.channels().into())) {
                    new[to] = ((u16::from(new[to]) * u16::from(old[from]) + 127) / 255) as u8;
                }
            }
        }
        Image::from_pixels(size[0], size[1], 4, packed.into_flattened())
    }
}

/// A size at which none of some images loses detail. For a very wide image beside a very tall one
/// that would be vast, so there the size of the largest image is taken.
fn common_size(sizes: impl Iterator<Item = [u32; 2]> + Clone) -> [u32; 2] {
    const MOST_GROWTH: u64 = 16;
    let area = |[width, height]: [u32; 2]| u64::from(width) * u64::from(height);
    let largest = sizes.clone().max_by_key(|&size| area(size)).unwrap_or([1, 1]);
    let around = sizes.fold(largest, |most, size| [most[0].max(size[0]), most[1].max(size[1])]);
    if area(around) <= MOST_GROWTH * area(largest) { around } else { largest }
}

fn png(image: &Image) -> Result<Cow<'static, [u8]>> {
    let mut file = GrowingBytes::default();
    image.write_png(&mut file)?;
    file.0.shrink_to_fit();
    Ok(file.0.into())
}
