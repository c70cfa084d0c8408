//! Reads an MTL library. A statement that cannot be read is skipped with a warning.

use super::line::{self, Keyword, Line};
use super::number::{self, Commas};
use crate::base::error::quoted;
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::model::{Channel, Material, Texture, TextureSlot, Wrap};

/// The first keyword of a slot is the one that is written.
pub(super) const MAP_KEYWORDS: [(&str, TextureSlot); 17] = [
    ("map_Kd", TextureSlot::Diffuse),
    ("map_Ks", TextureSlot::Specular),
    ("map_Ka", TextureSlot::Ambient),
    ("map_Ke", TextureSlot::Emissive),
    ("map_d", TextureSlot::Opacity),
    ("map_Pr", TextureSlot::Roughness),
    ("map_Pm", TextureSlot::Metallic),
    ("norm", TextureSlot::Normal),
    ("map_Kn", TextureSlot::Normal),
    ("map_bump", TextureSlot::Bump),
    ("bump", TextureSlot::Bump),
    ("map_Ns", TextureSlot::Shininess),
    ("map_Ps", TextureSlot::Sheen),
    ("disp", TextureSlot::Displacement),
    ("decal", TextureSlot::Decal),
    ("refl", TextureSlot::Reflection),
    ("map_refl", TextureSlot::Reflection),
];

pub(super) const CHANNEL_LETTERS: [(&str, Channel); 6] = [
    ("r", Channel::Red),
    ("g", Channel::Green),
    ("b", Channel::Blue),
    ("m", Channel::Alpha),
    ("l", Channel::Luminance),
    ("z", Channel::Unspecified),
];

pub(super) struct Definition {
    pub(super) material: Material,
    /// Each map's slot, its path in the file's own bytes, and its line.
    pub(super) maps: Vec<(TextureSlot, Vec<u8>, u64)>,
    has_diffuse: bool,
    dissolve: Option<f32>,
    transparency: Option<(f32, u64)>,
}

/// `warn` gets a kind, a line and a cause.
pub(super) fn read(text: &[u8], warn: &mut dyn FnMut(WarningKind, u64, String)) -> Vec<Definition> {
    let mut definitions: Vec<Definition> = Vec::new();
    let (mut rest, mut number) = (line::trim_file_end(text), 1);
    while !rest.is_empty() {
        let line = Line::first_of(rest);
        let (word, values) = line::split_word(&line.text);
        let mut commas = Commas::default();
        let shown = || quoted(&text::decode(word).to_lowercase());
        match (Keyword::new(word).bytes(), definitions.last_mut()) {
            ([] | [b'#', ..], _) => {}
            (b"newmtl", _) => definitions.push(Definition::new(text::decode(values).into_owned())),
            (_, None) => warn(
                WarningKind::SkippedMaterial,
                number,
                format!("{} comes before any newmtl", shown()),
            ),
            (keyword, Some(current)) => match current.apply(keyword, values, number, &mut commas) {
                Ok(true) => {}
                Ok(false) => warn(
                    WarningKind::UnknownFeature,
                    number,
                    format!("unknown keyword {} is skipped", shown()),
                ),
                Err(cause) => warn(
                    WarningKind::SkippedMaterial,
                    number,
                    format!("{} is skipped: {cause}", shown()),
                ),
            },
        }
        commas.warnings().for_each(|cause| warn(WarningKind::Repaired, number, cause.into()));
        rest = &rest[line.bytes..];
        number += u64::from(line.physical_lines);
    }
    definitions.iter_mut().for_each(|definition| definition.finish(warn));
    definitions
}

impl Definition {
    fn new(name: String) -> Self {
        let material = Material::named(name);
        Self { material, maps: Vec::new(), has_diffuse: false, dissolve: None, transparency: None }
    }

    /// Returns false for an unknown keyword.
    fn apply(
        &mut self,
        keyword: &[u8],
        values: &[u8],
        line: u64,
        commas: &mut Commas,
    ) -> Result<bool, String> {
        let material = &mut self.material;
        let mut scalar = |values: &[u8]| match numbers(values, commas)?.as_slice() {
            [] => Err("it has no value".to_owned()),
            [first, ..] => Ok(*first),
        };
        match keyword {
            b"ka" => material.ambient = color(values, commas)?,
            b"kd" => (material.diffuse, self.has_diffuse) = (color(values, commas)?, true),
            b"ks" => material.specular = color(values, commas)?,
            b"ke" => material.emissive = color(values, commas)?,
            b"tf" => material.transmission = color(values, commas)?,
            b"ns" => material.shininess = scalar(values)?,
            b"ni" => material.refractive_index = scalar(values)?,
            b"illum" => material.illumination = Some(scalar(values)? as u8),
            b"sharpness" => material.sharpness = scalar(values)?,
            b"pr" => material.roughness = Some(scalar(values)?),
            b"pm" => material.metallic = Some(scalar(values)?),
            b"ps" => material.sheen = scalar(values)?,
            b"pc" => material.clearcoat = scalar(values)?,
            b"pcr" => material.clearcoat_roughness = scalar(values)?,
            b"aniso" => material.anisotropy = scalar(values)?,
            b"anisor" => material.anisotropy_rotation = scalar(values)?,
            b"tr" => self.transparency = Some((scalar(values)?, line)),
            b"d" => {
                let (first, after) = line::split_word(values);
                self.dissolve = Some(scalar(if first.eq_ignore_ascii_case(b"-halo") {
                    after
                } else {
                    values
                })?);
            }
            _ => {
                let known =
                    MAP_KEYWORDS.iter().find(|it| it.0.as_bytes().eq_ignore_ascii_case(keyword));
                let Some(&(_, slot)) = known else { return Ok(false) };
                if let Some((texture, path)) = map(slot, values, commas)? {
                    material.set_texture(texture);
                    self.maps.retain(|earlier| earlier.0 != slot);
                    self.maps.push((slot, path, line));
                }
            }
        }
        Ok(true)
    }

    fn finish(&mut self, warn: &mut dyn FnMut(WarningKind, u64, String)) {
        if !self.has_diffuse && self.material.texture(TextureSlot::Diffuse).is_some() {
            self.material.diffuse = [1.0; 3];
        }
        let opacity = match (self.dissolve, self.transparency) {
            (Some(dissolve), _) => dissolve,
            (None, Some((1.0, line))) => {
                warn(
                    WarningKind::Repaired,
                    line,
                    "`Tr 1` without `d` is read as opaque, as scanning tools mean it".into(),
                );
                1.0
            }
            (None, transparency) => transparency.map_or(1.0, |(value, _)| 1.0 - value),
        };
        self.material.opacity = opacity.clamp(0.0, 1.0);
    }
}

fn finite(word: &[u8], commas: &mut Commas) -> Result<f32, String> {
    let value: f32 = commas.float(word)?;
    if value.is_finite() { Ok(value) } else { Err(number::expected("a finite number", word)) }
}

fn numbers(values: &[u8], commas: &mut Commas) -> Result<Vec<f32>, String> {
    line::words(values)
        .filter_map(|word| commas.strip(word).map(|word| finite(word, commas)))
        .collect()
}

fn color(values: &[u8], commas: &mut Commas) -> Result<[f32; 3], String> {
    if let b"xyz" | b"spectral" = Keyword::new(line::split_word(values).0).bytes() {
        return Err("only RGB colours are read".into());
    }
    match *numbers(values, commas)? {
        [grey] => Ok([grey; 3]),
        [red, green, blue, ..] => Ok([red, green, blue]),
        ref few => Err(format!("it has {} values; a colour has 1 or 3", few.len())),
    }
}

/// Takes the options off a map statement. What remains is the path; without one, there is no map.
fn map(
    slot: TextureSlot,
    mut rest: &[u8],
    commas: &mut Commas,
) -> Result<Option<(Texture, Vec<u8>)>, String> {
    let mut texture = Texture::new(slot, String::new());
    let mut path = Vec::new();
    while !rest.is_empty() {
        let (word, after) = line::split_word(rest);
        if let Some(after) = map_option(&mut texture, word, after, commas)? {
            rest = after;
            continue;
        }
        // Within quotes nothing is an option, and a path keeps its own spacing.
        let closing = rest.strip_prefix(b"\"").and_then(|inner| memchr::memchr(b'"', inner));
        let after = closing.map_or(after, |at| line::trim(&rest[at + 2..]));
        path.extend_from_slice(&rest[..rest.len() - after.len()]);
        rest = after;
    }
    let path = line::unquote(line::trim_end(&path));
    texture.path = text::decode(path).into_owned();
    Ok((!path.is_empty()).then(|| (texture, path.to_vec())))
}

/// Applies `option` if it is one, and returns what follows its values.
fn map_option<'a>(
    texture: &mut Texture,
    option: &[u8],
    mut rest: &'a [u8],
    commas: &mut Commas,
) -> Result<Option<&'a [u8]>, String> {
    let (word, after_word) = line::split_word(rest);
    let lacks =
        |what: &str| number::expected(&format!("{what} after {}", text::decode(option)), word);
    let mut numbers = |targets: &mut [f32], most: usize| {
        for taken in 0..most {
            let (word, after) = line::split_word(rest);
            let value = commas.strip(word).and_then(|word| finite(word, commas).ok());
            match (value, targets.get_mut(taken)) {
                (None, _) if taken == 0 => return Err(lacks("a number")),
                (None, _) => break,
                (Some(value), Some(target)) => *target = value,
                (Some(_), None) => {}
            }
            rest = after;
        }
        Ok(rest)
    };
    let switch = || match Keyword::new(word).bytes() {
        b"on" => Ok(true),
        b"off" => Ok(false),
        _ => Err(lacks("on or off")),
    };
    Ok(Some(match Keyword::new(option).bytes() {
        b"-o" => numbers(&mut texture.offset, 3)?,
        b"-s" => numbers(&mut texture.scale, 3)?,
        b"-t" => numbers(&mut [], 3)?,
        b"-bm" => numbers(std::slice::from_mut(&mut texture.strength), 1)?,
        b"-boost" | b"-texres" => numbers(&mut [], 1)?,
        b"-mm" => {
            let mut range = [texture.base, texture.gain];
            let after = numbers(&mut range, 2)?;
            [texture.base, texture.gain] = range;
            after
        }
        b"-clamp" => {
            texture.wrap = [if switch()? { Wrap::Clamp } else { Wrap::Repeat }; 2];
            after_word
        }
        b"-blendu" | b"-blendv" | b"-cc" => switch().map(|_| after_word)?,
        b"-imfchan" => {
            let known =
                CHANNEL_LETTERS.iter().find(|it| it.0.as_bytes().eq_ignore_ascii_case(word));
            texture.channel = known.map_or(Channel::Unspecified, |it| it.1);
            after_word
        }
        b"-type" | b"-colorspace" => after_word,
        _ => return Ok(None),
    }))
}
