//! The container, the JSON, and what the file requires of a reader.

use super::cursor::Cursor;
use super::json::{FromJson, Object, Raw, Text};
use super::schema::Root;
use crate::base::error::{Error, ErrorKind, Place, Result};
use crate::base::text::UTF8_MARK;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use byteorder::{ByteOrder, LittleEndian};

const EXTENSIONS: [&str; 10] = [
    "EXT_mesh_gpu_instancing",
    "KHR_node_visibility",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "MSFT_texture_dds",
];

/// Also returns the binary chunk.
pub(super) fn parse<'a>(file: &'a [u8], job: &mut Job) -> Result<(Root<'a>, Option<&'a [u8]>)> {
    let (bytes, binary) = if file.starts_with(b"glTF") { chunks(file)? } else { (file, None) };
    let bytes = bytes.strip_prefix(UTF8_MARK).unwrap_or(bytes);
    let bytes = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    let checked = str::from_utf8(bytes).map_err(|error| {
        let at = bytes.as_ptr().addr() - file.as_ptr().addr() + error.valid_up_to();
        Error::malformed("the glTF document is not UTF-8").at_byte(at)
    })?;
    let mut cursor = Cursor::new(checked);
    let root = Root::read(&mut cursor).and_then(|root| cursor.expect_end().map(|()| root));
    let root = root.map_err(|fault| explain(fault, cursor.place(), checked, file))?;

    check_version(&root.asset.get("version").copied().map(version_text).unwrap_or_default())?;
    if let Some(least) = root.asset.text("minVersion")?.filter(|version| **version != *"2.0") {
        let least = &*least;
        return Err(Error::unsupported(format!(
            "the file needs glTF {least}; version 2.0 is read"
        )));
    }
    let unknown = |name: &&str| !EXTENSIONS.contains(name);
    if let Some(name) = root.extensions_required.iter().map(|name| &**name).find(unknown) {
        let cause = format!("the file requires the extension {name}, which meshbuf lacks");
        return Err(Error::unsupported(cause));
    }
    for name in root.extensions_used.iter().map(|name| &**name).filter(unknown) {
        job.warn(
            WarningKind::UnknownFeature,
            Place::Whole,
            format!("the extension {name} is ignored"),
        );
    }
    Ok((root, binary))
}

/// Some exporters write the version as a number.
fn version_text(version: Raw) -> String {
    version.parse::<Text>().as_deref().unwrap_or(version.0).to_owned()
}

fn check_version(version: &str) -> Result<()> {
    match version.split('.').next() {
        Some("2") => Ok(()),
        Some("") => Err(Error::malformed("the glTF document does not state its version")),
        _ => Err(Error::unsupported(format!("this is glTF {version}; version 2 is read"))),
    }
}

/// Tells a fault in a document from another version, or from JSON of another kind.
fn explain(fault: Error, at: usize, text: &str, file: &[u8]) -> Error {
    if fault.kind() != ErrorKind::Malformed {
        return fault;
    }
    if let Ok(document) = Raw(text).parse::<Object>()
        && let Err(refusal) = check_kind(&document)
    {
        return refusal;
    }
    let fault = fault.within("the glTF document is invalid");
    if file.starts_with(b"glTF") {
        return fault.at_byte(text.as_ptr().addr() - file.as_ptr().addr() + at);
    }
    let before = &text.as_bytes()[..at];
    let line_start = memchr::memrchr(b'\n', before).map_or(0, |end| end + 1);
    let line = memchr::memchr_iter(b'\n', before).count() + 1;
    fault.within(format_args!("column {}", at - line_start + 1)).at_line(line as u64)
}

fn check_kind(document: &Object) -> Result<()> {
    let version = document.object("asset").ok().and_then(|asset| asset.get("version").copied());
    match version {
        Some(version) => check_version(&version_text(version)),
        None if document.get("meshes").is_some_and(|meshes| meshes.0.starts_with('{')) => {
            check_version("1")
        }
        None if document.get("asset").is_some() => Ok(()),
        None => Err(Error::unsupported("this is JSON, but no glTF document: it has no \"asset\"")),
    }
}

fn chunks(file: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let span = |at: usize, size: usize| {
        let end = at.saturating_add(size);
        let cut = || {
            Error::malformed(format!("the file is cut: it has {} bytes of {end}", file.len()))
                .at_byte(file.len())
        };
        file.get(at..end).ok_or_else(cut)
    };
    let word = |at| span(at, 4).map(|bytes| LittleEndian::read_u32(bytes) as usize);
    check_version(&word(4)?.to_string()).map_err(|error| error.at_byte(4))?;
    let (size, mut at, mut found) = (span(0, word(8)?)?.len(), 12, Vec::new());
    while at + 8 <= size {
        found.push((span(at + 4, 4)?, span(at + 8, word(at)?)?));
        at += 8 + word(at)?;
    }
    let chunk = |kind: &[u8]| found.iter().find(|it| it.0 == kind).map(|it| it.1);
    let text =
        chunk(b"JSON").ok_or_else(|| Error::malformed("the file has no JSON chunk").at_byte(12))?;
    Ok((text, chunk(b"BIN\0")))
}

/// A model can do without an optional part, so a fault in one is only a warning. A lack of memory
/// stays an error.
pub(super) fn unless_broken<T>(read: Result<T>, part: &str, job: &mut Job) -> Result<Option<T>> {
    match read {
        Err(fault) if !matches!(fault.kind(), ErrorKind::OutOfMemory | ErrorKind::TooLarge) => {
            let cause = format!("{part} is left out: {}", fault.cause());
            job.warn(WarningKind::Repaired, Place::Whole, cause);
            Ok(None)
        }
        read => read.map(Some),
    }
}
