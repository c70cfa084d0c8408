//! A zip archive, on disk or in memory.

use super::store::{Entry, Probe, Store};
use super::tree::Tree;
use super::{Contents, Inventory, path};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::{self, Resource};
use crate::base::{memory, parallel};
use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

trait Stream: Read + Seek + Send {}

impl<T: Read + Seek + Send> Stream for T {}

pub(super) struct Archive {
    zip: Mutex<ZipArchive<Box<dyn Stream>>>,
    tree: Tree,
    file: Option<PathBuf>,
    origin: String,
    label: String,
}

impl Archive {
    pub(super) fn on_disk(file: &Path) -> Result<Self> {
        let stream = Box::new(BufReader::new(File::open(file)?));
        let origin = file.canonicalize()?.to_string_lossy().into_owned();
        Ok(Self { file: Some(file.into()), ..Self::new(stream, origin, &file.to_string_lossy())? })
    }

    pub(super) fn in_memory(bytes: Vec<u8>, label: &str) -> Result<Self> {
        Self::new(Box::new(Cursor::new(bytes)), String::new(), label)
    }

    fn new(stream: Box<dyn Stream>, origin: String, label: &str) -> Result<Self> {
        let zip = ZipArchive::new(stream).map_err(describe)?;
        let (mut tree, mut escaping) = (Tree::default(), Vec::new());
        for number in 0..zip.len() {
            let entry = zip.by_index_data(number).map_err(describe)?;
            let name = entry.name().map_err(describe)?;
            let mut parts = name.split(['/', '\\']);
            let is_litter = parts.any(|part| part == "__MACOSX" || part.starts_with("._"));
            if is_litter || name.ends_with(['/', '\\']) || entry.is_symlink() {
                continue;
            }
            let normalized = path::normalize(name.as_bytes());
            if path::leaves_root(&normalized) {
                escaping.push((normalized, number));
                continue;
            }
            tree.add(name.as_bytes(), number);
            // A model may name the entry in the archive's own code page.
            tree.add_alias(entry.name_raw(), number);
        }
        // An entry such as `../a.obj` counts as `a.obj`, but never hides a proper one.
        for (name, number) in escaping {
            tree.add(path::confined(&name), number);
        }
        Ok(Self { zip: Mutex::new(zip), tree, file: None, origin, label: label.to_owned() })
    }
}

impl Store for Archive {
    fn probe(&self, path: &[u8], _: bool) -> Probe {
        if self.tree.number(path).is_some() { Probe::Present } else { Probe::Missing }
    }

    fn open(&self, path: &[u8]) -> Result<Contents> {
        let number = self.tree.number(path).ok_or(ZipError::FileNotFound).map_err(describe)?;
        let mut zip = parallel::lock(&self.zip);
        let entry = zip.by_index(number).map_err(describe)?;
        let (size, method) = (entry.size(), entry.compression());
        if ![CompressionMethod::STORE, CompressionMethod::DEFLATE].contains(&method) {
            return Err(describe(ZipError::UnsupportedArchive("another compression method")));
        }
        limits::spend(Resource::UnpackedBytes, size)?;
        let mut bytes = Vec::new();
        memory::read_to_end(entry.take(size.saturating_add(1)), size, &mut bytes).map_err(
            |error| match error.kind() {
                ErrorKind::OutOfMemory | ErrorKind::TooLarge => error,
                _ => Error::malformed(format!("the zip entry does not unpack: {}", error.cause())),
            },
        )?;
        if bytes.len() as u64 != size {
            let cause =
                format!("the zip entry does not unpack to the {size} bytes that it declares");
            return Err(Error::malformed(cause));
        }
        Ok(Contents::Bytes(bytes))
    }

    fn list(&self, folder: &[u8], _: bool) -> Vec<Entry> {
        self.tree.list(folder)
    }

    fn inventory(&self, _: bool) -> Inventory {
        self.tree.inventory()
    }

    fn origin(&self, path: &[u8]) -> String {
        path::join(self.origin.as_bytes(), path).escape_ascii().to_string()
    }

    fn on_disk(&self, _: &[u8]) -> Option<PathBuf> {
        self.file.clone()
    }

    fn label(&self) -> &str {
        &self.label
    }
}

fn describe(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) => error.into(),
        ZipError::FileNotFound => Error::new(ErrorKind::NotFound, "no such entry in the archive"),
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            Error::unsupported(format!(
                "only stored and deflated zip entries without a password are read ({error})"
            ))
        }
        _ => Error::malformed(format!("not a zip archive, or a damaged one ({error})")),
    }
}
