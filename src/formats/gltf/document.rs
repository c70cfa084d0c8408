//! Parses the JSON, and sees that meshbuf can read the document.

use super::container::{Container, check_version};
use super::cursor::{Cursor, Lapses};
use super::extensions;
use super::json::{FromJson, Object, Raw, Text, Whole};
use super::schema::Root;
use crate::base::error::{Error, ErrorKind, Place, Result};
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use std::fmt::Display;

pub(super) fn parse<'a>(
    file: &'a Container,
    lapses: &'a Lapses,
    job: &mut Job,
) -> Result<Root<'a>> {
    let mut cursor = Cursor::new(&file.json, Some(lapses));
    let root = Root::read(&mut cursor).and_then(|root| cursor.expect_end().map(|()| root));
    let root = root.map_err(|fault| explain(fault, cursor.place(), file))?;

    let Some(&version) = root.asset.get("version") else {
        check_kind(&Raw(&file.json).parse()?)?;
        return Err(Error::malformed("the glTF document does not state its version"));
    };
    check_version(&version_text(version))?;
    if let Some(least) = root.asset.text("minVersion")?.filter(|version| **version != *"2.0") {
        let least = &*least;
        return Err(Error::unsupported(format!(
            "the file needs glTF {least}; version 2.0 is read"
        )));
    }
    file.check_size(binary_size(&root), job)?;
    extensions::check(&root, job)?;
    Ok(root)
}

/// How many bytes the document takes from a GLB file's binary chunk.
fn binary_size(root: &Root) -> usize {
    let Some(buffer) = root.buffers.first().filter(|buffer| buffer.get("uri").is_none()) else {
        return 0;
    };
    buffer.field::<Whole>("byteLength").ok().flatten().map_or(usize::MAX, |size| size.0)
}

/// Warns of each kind of lapse that was noted. Call this last, since some parts of a document are only
/// parsed when they are needed.
pub(super) fn warn_of_lapses(lapses: &Lapses, job: &mut Job) {
    for (is_found, cause) in [
        (&lapses.has_nulls, "the document has nulls, which count as missing values"),
        (&lapses.has_minus_one, "the document has indices of -1, which count as missing"),
        (&lapses.has_bad_escapes, "some strings have bad escapes, and are taken as written"),
    ] {
        if is_found.get() {
            job.warn(WarningKind::Repaired, Place::Whole, cause);
        }
    }
}

/// Some exporters write the version as a number.
fn version_text(version: Raw) -> String {
    version.parse::<Text>().as_deref().unwrap_or(version.0).to_owned()
}

/// Turns a fault at byte `at` of the JSON into the error to report. If the text is another version of
/// glTF, or no glTF at all, the error says that. Otherwise the fault is given its place.
fn explain(fault: Error, at: usize, file: &Container) -> Error {
    let text = &*file.json;
    if fault.kind() != ErrorKind::Malformed {
        return fault;
    }
    if let Ok(document) = Raw(text).parse::<Object>()
        && let Err(refusal) = check_kind(&document)
    {
        return refusal;
    }
    let fault = fault.within("the glTF document is invalid");
    if let Some(start) = file.json_offset {
        return fault.at_byte(start + at);
    }
    let before = &text.as_bytes()[..at];
    let line_start = memchr::memrchr(b'\n', before).map_or(0, |end| end + 1);
    let line = memchr::memchr_iter(b'\n', before).count() + 1;
    fault.within(format_args!("column {}", at - line_start + 1)).at_line(line as u64)
}

/// Refuses JSON that is another version of glTF, or no glTF at all.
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

/// The result of reading an optional `part`, or `None` and a warning if the part is broken. A lack of
/// memory and an exceeded limit stay errors.
pub(super) fn unless_broken<T>(
    read: Result<T>,
    part: impl Display,
    job: &mut Job,
) -> Result<Option<T>> {
    match read {
        Err(fault) if !matches!(fault.kind(), ErrorKind::OutOfMemory | ErrorKind::TooLarge) => {
            let cause = format!("{part} is left out: {}", fault.cause());
            job.warn(WarningKind::Repaired, Place::Whole, cause);
            Ok(None)
        }
        read => read.map(Some),
    }
}
