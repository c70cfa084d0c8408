//! The materials of MD2, MD3 and MD5 files, which are only names.
//!
//! A name is the path of an image from the game's own folder, and the game tries other endings on it.
//! So an image that is found that way, or beside the model, is where it belongs and needs no warning.

use super::job::Job;
use super::options::TextureMode;
use super::textures::{self, Origin, Referrer, Request, without_image_ending};
use crate::base::error::{Place, Result};
use crate::base::memory;
use crate::base::text;
use crate::model::{Material, Model, Texture, TextureSlot};
use crate::source::path;
use std::collections::HashMap;
use std::rc::Rc;

const ENDINGS: [&[u8]; 6] = [b".tga", b".png", b".jpg", b".pcx", b".dds", b".bmp"];

#[derive(Default)]
pub(super) struct GameSkins {
    materials: Vec<Material>,
    requests: Vec<Request>,
    numbers: HashMap<Vec<u8>, usize>,
}

impl GameSkins {
    /// The number of the material with this name, which stands at a place in the model's own file.
    pub(super) fn add(&mut self, name: &[u8], place: Place, job: &mut Job) -> Result<usize> {
        self.add_from(&job.label.clone(), name, place, job)
    }

    /// As [`GameSkins::add`], for a name that stands in `file`. Each mesh without a name gets a
    /// material of its own, so that it can be given a texture.
    pub(super) fn add_from(
        &mut self,
        file: &str,
        name: &[u8],
        place: Place,
        job: &mut Job,
    ) -> Result<usize> {
        if let Some(&known) = self.numbers.get(name).filter(|_| !name.is_empty()) {
            return Ok(known);
        }
        let number = self.materials.len();
        self.numbers.try_reserve(1)?;
        self.numbers.insert(memory::copied(name)?, number);

        let mut material = Material::named(memory::text(&text::decode(name))?);
        let is_path =
            name.contains(&b'/') || name.contains(&b'\\') || without_image_ending(name) != name;
        let found = match find(name, job) {
            None if !is_path => find_usual(job),
            found => found,
        };
        if let Some(wanted) = found.as_deref().or(is_path.then_some(name)) {
            // A path that was not found goes to the wider search, which warns.
            let own_folder = job.folder();
            let (folder, image) =
                if found.is_some() { path::split(wanted) } else { (&own_folder[..], wanted) };
            let written = if is_path { name } else { image };
            material.supply_texture(Texture::new(
                TextureSlot::Diffuse,
                memory::text(&text::decode(written))?,
            ));
            let referrer = Rc::new(Referrer { label: file.to_owned(), folder: folder.to_vec() });
            let request = Request {
                material: number,
                slot: TextureSlot::Diffuse,
                path: image.to_vec(),
                origin: Origin::Path,
                referrer,
                place,
            };
            memory::push(&mut self.requests, request)?;
        }
        memory::push(&mut self.materials, material)?;
        Ok(number)
    }

    pub(super) fn attach(self, model: &mut Model, job: &mut Job) -> Result<()> {
        model.look.materials = self.materials;
        textures::attach(model, &self.requests, job)
    }
}

/// Looks from the model's folder and from each one above it, and then beside the model.
fn find(name: &[u8], job: &mut Job) -> Option<Vec<u8>> {
    let (name, own_folder) = (path::normalize(text::decode(name).as_bytes()), job.folder());
    let mut folder = own_folder.as_slice();
    loop {
        if let Some(found) = find_at(folder, &name, job) {
            return Some(found);
        }
        let above = path::split(folder).0;
        if above.len() == folder.len() {
            return find_at(&own_folder, path::split(&name).1, job);
        }
        folder = above;
    }
}

/// Finds the image of a model that names none. Many have one beside them that is named like the
/// model, or `skin`.
fn find_usual(job: &mut Job) -> Option<Vec<u8>> {
    let (folder, stem) = (job.folder(), job.stem().to_vec());
    find_at(&folder, &stem, job).or_else(|| find_at(&folder, b"skin", job))
}

fn find_at(folder: &[u8], name: &[u8], job: &mut Job) -> Option<Vec<u8>> {
    if name.is_empty() || job.options.textures == TextureMode::Skip {
        return None;
    }
    let stem = without_image_ending(name);
    let as_written = (stem != name).then(|| name.to_vec());
    let mut candidates =
        as_written.into_iter().chain(ENDINGS.map(|ending| [stem, ending].concat()));
    candidates.find_map(|candidate| job.files.at(folder, &candidate))
}
