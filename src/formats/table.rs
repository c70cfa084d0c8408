//! The table of formats. Loading, saving and listing know formats only through it.

#[cfg(feature = "fbx")]
use super::fbx;
#[cfg(feature = "gltf")]
use super::gltf;
pub(crate) use super::job::PREFIX_BYTES;
use super::job::{FileData, Job};
use super::options::SaveOptions;
use super::output::Output;
pub(crate) use super::stl::has_exact_size as is_binary_stl;
use super::{iqm, mbuf, md2, md3, md5, mm3d, obj, obj2buf, ply, stl};
use crate::base::error::Result;
use crate::base::text;
use crate::model::Model;
use std::io::Read;

/// Tells whether a file is of a format, from its first bytes and its whole size, which is 0 for a
/// pipe.
type Recognizer = fn(prefix: &[u8], size: u64) -> bool;
type Reader = fn(FileData, &mut Job) -> Result<Model>;
type StreamReader = fn(&mut (dyn Read + Send), size: u64, &mut Job) -> Result<Model>;
pub(crate) type Writer = fn(&Model, &SaveOptions, &mut Output) -> Result<()>;

pub(crate) struct Row {
    /// The endings that mark a file as such a model. The first is the one that `write` serves.
    pub(crate) endings: &'static [&'static str],
    pub(crate) recognizes: Recognizer,
    pub(crate) read: Reader,
    /// For a format that is read faster piece by piece than held whole.
    pub(crate) read_stream: Option<StreamReader>,
    pub(crate) write: Option<Writer>,
}

/// The first row that recognises a file reads it. OBJ has no signature, so it comes last.
pub(crate) const FORMATS: [Row; 12] = [
    Row {
        endings: &["mbuf"],
        recognizes: |prefix, _| mbuf::is_baked(prefix),
        read: mbuf::read,
        read_stream: None,
        write: Some(mbuf::write),
    },
    Row {
        endings: &[],
        recognizes: |prefix, _| obj2buf::has_header(prefix),
        read: |file, job| obj2buf::read(file.bytes, job),
        read_stream: None,
        write: None,
    },
    Row {
        endings: &["iqm"],
        recognizes: |prefix, _| prefix.starts_with(iqm::MAGIC),
        read: |file, job| iqm::read(file.bytes, job),
        read_stream: None,
        write: None,
    },
    Row {
        endings: &["mm3d"],
        recognizes: |prefix, _| mm3d::MAGICS.iter().any(|magic| prefix.starts_with(magic)),
        read: |file, job| mm3d::read(file.bytes, job),
        read_stream: None,
        write: Some(|model, _, output| mm3d::write(model, output)),
    },
    Row {
        endings: &["glb", "gltf"],
        recognizes: |prefix, size| {
            prefix.starts_with(b"glTF")
                || letters(prefix).starts_with(b"{") && !is_binary_stl(prefix, size)
        },
        read: gltf::read,
        read_stream: None,
        write: Some(gltf::write),
    },
    Row {
        endings: &["fbx"],
        recognizes: |prefix, _| is_fbx(prefix),
        read: |file, job| fbx::read(file.bytes, job),
        read_stream: None,
        write: None,
    },
    Row {
        endings: &["md2"],
        recognizes: |prefix, _| prefix.starts_with(md2::MAGIC),
        read: |file, job| md2::read(file.bytes, job),
        read_stream: None,
        write: None,
    },
    Row {
        endings: &["md3"],
        recognizes: |prefix, _| prefix.starts_with(md3::MAGIC),
        read: |file, job| md3::read(file.bytes, job),
        read_stream: None,
        write: None,
    },
    Row {
        endings: &["md5mesh", "md5anim"],
        recognizes: |prefix, _| md5::recognizes(prefix),
        read: |file, job| md5::read(file.bytes, job),
        read_stream: None,
        write: None,
    },
    Row {
        endings: &["ply"],
        recognizes: |prefix, _| ply::recognizes(prefix),
        read: |file, job| ply::read(file.bytes, job),
        read_stream: None,
        write: Some(|model, _, output| ply::write(model, output)),
    },
    Row {
        endings: &["stl"],
        recognizes: stl::recognizes,
        read: |file, job| stl::read(file.bytes, job),
        read_stream: None,
        write: Some(|model, _, output| stl::write(model, output)),
    },
    Row {
        endings: &["obj"],
        recognizes: |prefix, _| obj::is_text(prefix),
        read: obj::read,
        read_stream: Some(obj::read_stream),
        write: Some(|model, _, output| obj::write(model, output)),
    },
];

/// The start of a text, past its byte order mark and its blanks.
fn letters(prefix: &[u8]) -> &[u8] {
    prefix.strip_prefix(text::UTF8_MARK).unwrap_or(prefix).trim_ascii_start()
}

fn is_fbx(prefix: &[u8]) -> bool {
    let starts: [&[u8]; 3] = [b"Kaydara FBX Binary", b";", b"FBXHeaderExtension:"];
    starts.iter().any(|start| letters(prefix).starts_with(start))
        && memchr::memmem::find(prefix, b"FBX").is_some()
}

/// A build without a format still knows its files, so that its error can name the feature.
#[cfg(not(feature = "gltf"))]
mod gltf {
    use super::*;
    use crate::base::error::Error;

    pub(super) fn read(_: FileData, _: &mut Job) -> Result<Model> {
        Err(Error::lacks_feature("gltf"))
    }

    pub(super) fn write(_: &Model, _: &SaveOptions, _: &mut Output) -> Result<()> {
        Err(Error::lacks_feature("gltf"))
    }
}

#[cfg(not(feature = "fbx"))]
mod fbx {
    use super::*;
    use crate::base::error::Error;

    pub(super) fn read(_: &[u8], _: &mut Job) -> Result<Model> {
        Err(Error::lacks_feature("fbx"))
    }
}
