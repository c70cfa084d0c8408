//! Finds a model's MTL libraries and binds the names that it uses to their definitions.

use super::line;
use super::mtl::{self, Definition};
use crate::base::error::{ErrorKind, Place, Result, quoted};
use crate::base::memory;
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::formats::textures::{self, Origin, Referrer, Request};
use crate::model::{Material, Model, UvOrigin};
use crate::source::{Located, Miss, path, refuse_lfs_pointer};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

#[derive(Default)]
struct Libraries {
    origins: HashSet<String>,
    definitions: Vec<(Definition, Rc<Referrer>)>,
}

/// `used` holds the names that the meshes' material numbers stand for, and `statements` the
/// `mtllib` lines; each comes with its line.
pub(super) fn bind(
    model: &mut Model,
    used: &[(String, u64)],
    statements: &[(Vec<u8>, u64)],
    job: &mut Job,
) -> Result<()> {
    let mut libraries = Libraries::default();
    let mut seen = HashSet::new();
    for (names, line) in statements.iter().filter(|it| !it.0.is_empty() && seen.insert(&it.0)) {
        libraries.read_statement(names, Place::Line(*line), job)?;
    }
    if let Some((_, line)) = used.first().filter(|_| libraries.origins.is_empty()) {
        libraries.read_namesake(statements.first().map_or(*line, |first| first.1), job)?;
    }

    memory::reserve(&mut model.look.materials, used.len(), 0)?;
    memory::require_room(256 * (used.len() + libraries.definitions.len()))?;
    let finder = Finder::new(&libraries.definitions);
    let mut numbers = vec![None; used.len()];
    let mut of_definition = HashMap::new();
    let mut requests = Vec::new();
    for number in model.geometry.meshes.iter_mut().filter_map(|mesh| mesh.material.as_mut()) {
        let (name, line) = &used[*number];
        let next = model.look.materials.len();
        *number = *numbers[*number].get_or_insert_with(|| {
            let Some(found) = finder.find(name) else {
                let cause =
                    format!("material {} is not defined and gets default values", quoted(name));
                job.warn(WarningKind::MissingMaterial, Place::Line(*line), cause);
                model.look.materials.push(Material::named(name.clone()));
                return next;
            };
            *of_definition.entry(found).or_insert_with(|| {
                let (definition, referrer) = &libraries.definitions[found];
                model.look.materials.push(definition.material.clone());
                requests.extend(definition.maps.iter().map(|(slot, path, line)| Request {
                    material: next,
                    slot: *slot,
                    path: path.clone(),
                    origin: Origin::Path,
                    referrer: referrer.clone(),
                    place: Place::Line(*line),
                }));
                next
            })
        });
    }
    if model.origin.uv_origin == UvOrigin::TopLeft {
        model.look.materials.iter_mut().flat_map(|it| &mut it.textures).for_each(|it| it.flip_v());
    }
    textures::attach(model, &requests, job)
}

impl Libraries {
    fn read_statement(&mut self, names: &[u8], place: Place, job: &mut Job) -> Result<()> {
        let whole = line::unquote(names);
        let mut found = vec![(whole, locate(whole, job))];
        let list = split_list(names);
        // The tail of "a.mtl sub/b.mtl" is a file too, so a moved match must not hide the list.
        if list.len() > 1 && !found[0].1.as_ref().is_ok_and(|whole| !whole.moved) {
            let each: Vec<_> = list.into_iter().map(|name| (name, locate(name, job))).collect();
            let hits = each.iter().filter(|it| it.1.is_ok()).count();
            if hits == each.len() || hits > 0 && found[0].1.is_err() {
                found = each;
            }
        }
        for (name, outcome) in found {
            let name = quoted(&text::decode(name));
            match outcome {
                Ok(Located { path, moved }) => {
                    if moved {
                        let actual = quoted(&path::display(&path));
                        let cause =
                            format!("material library {name} is not at that path; using {actual}");
                        job.warn(WarningKind::MovedFile, place, cause);
                    }
                    self.read(&path, place, job)?;
                }
                Err(miss) => job.warn(
                    WarningKind::MissingMaterial,
                    place,
                    format!("material library {name} {miss}"),
                ),
            }
        }
        Ok(())
    }

    /// Models get renamed together with their library, and the `mtllib` line is forgotten.
    fn read_namesake(&mut self, line: u64, job: &mut Job) -> Result<()> {
        let name = path::split(&job.path).1;
        let stem = &name[..memchr::memrchr(b'.', name).unwrap_or(name.len())];
        let (folder, name) = (job.folder(), [b"./", stem, b".mtl"].concat());
        let Some(found) = job.files.at(b"", &path::normalize(&path::join(&folder, &name))) else {
            return Ok(());
        };
        let name = quoted(&path::display(&found));
        let cause =
            format!("no mtllib line leads to a library; using {name}, named like the model");
        job.warn(WarningKind::MovedFile, Place::Line(line), cause);
        self.read(&found, Place::Line(line), job)
    }

    fn read(&mut self, path: &[u8], place: Place, job: &mut Job) -> Result<()> {
        if !self.origins.insert(job.files.origin(path)) {
            return Ok(());
        }
        let label = job.files.label(path);
        let read = job.files.open(path).and_then(|file| file.into_bytes());
        let bytes = match read.and_then(|bytes| refuse_lfs_pointer(&bytes).map(|()| bytes)) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                return Err(error.in_file(&label));
            }
            Err(error) => {
                let cause = format!(
                    "material library {} cannot be read: {}",
                    quoted(&label),
                    error.cause()
                );
                job.warn(WarningKind::MissingMaterial, place, cause);
                return Ok(());
            }
        };
        // A definition of ten bytes becomes a material of some hundred.
        memory::require_room(1024 * memchr::memmem::find_iter(&bytes, b"newmtl").count())?;
        let definitions = mtl::read(&text::narrowed(&bytes)?, &mut |kind, line, cause| {
            job.warnings.add(kind, &label, Place::Line(line), cause);
        });
        let referrer = Rc::new(Referrer { label, folder: path::split(path).0.to_vec() });
        memory::extend(
            &mut self.definitions,
            definitions.into_iter().map(|definition| (definition, referrer.clone())),
        )
    }
}

fn locate(name: &[u8], job: &mut Job) -> Result<Located, Miss> {
    let folder = job.folder();
    job.files.locate(&[text::decode(name).as_bytes(), name], &[&folder])
}

/// The words of a line, where a quoted stretch is one word.
fn split_list(names: &[u8]) -> Vec<&[u8]> {
    let mut list = Vec::new();
    for (stretch, in_quotes) in names.split(|&byte| byte == b'"').zip([false, true].iter().cycle())
    {
        if *in_quotes { list.push(stretch) } else { list.extend(line::words(stretch)) }
    }
    list
}

/// Looks up a name exactly, then ignoring case if only one name fits. The first definition wins.
struct Finder<'a> {
    exact: HashMap<&'a str, usize>,
    folded: HashMap<Vec<u8>, Option<usize>>,
}

impl<'a> Finder<'a> {
    fn new(definitions: &'a [(Definition, Rc<Referrer>)]) -> Self {
        let mut finder = Self { exact: HashMap::new(), folded: HashMap::new() };
        for (number, (definition, _)) in definitions.iter().enumerate() {
            let name = definition.material.name.as_str();
            if *finder.exact.entry(name).or_insert(number) == number {
                let folded = finder.folded.entry(path::fold(name.as_bytes()));
                folded.and_modify(|several| *several = None).or_insert(Some(number));
            }
        }
        finder
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied().or_else(|| *self.folded.get(&path::fold(name.as_bytes()))?)
    }
}
