//! The two forms of a file: JSON alone, or GLB with a chunk of JSON and one of binary data.

use crate::base::error::{Error, Place, Result};
use crate::base::warning::WarningKind;
use crate::base::{memory, text};
use crate::formats::job::Job;
use byteorder::{ByteOrder, LittleEndian};
use std::borrow::Cow;

const MAGIC: &[u8] = b"glTF";
const HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

pub(super) struct Container<'a> {
    pub(super) json: Cow<'a, str>,
    /// Where the JSON starts in a GLB file.
    pub(super) json_offset: Option<usize>,
    pub(super) binary: Option<&'a [u8]>,
    pub(super) size: usize,
    /// The size that a GLB file's header and chunks give it.
    pub(super) stated_size: usize,
}

impl<'a> Container<'a> {
    pub(super) fn open(file: &'a [u8], job: &mut Job) -> Result<Self> {
        let size = file.len();
        if !file.starts_with(MAGIC) {
            let json = as_text(file, job)?;
            return Ok(Self { json, json_offset: None, binary: None, size, stated_size: size });
        }
        let header = file.get(..HEADER_BYTES).ok_or_else(|| cut(size, HEADER_BYTES))?;
        let version = LittleEndian::read_u32(&header[4..]).to_string();
        check_version(&version).map_err(|error| error.at_byte(4))?;
        let mut stated_size = LittleEndian::read_u32(&header[8..]) as usize;

        // The chunks are followed whatever the header says, because exporters get its size wrong.
        let (mut json, mut binary, mut at) = (None, None, HEADER_BYTES);
        while let Some((header, rest)) =
            file.get(at..).and_then(|rest| rest.split_at_checked(CHUNK_HEADER_BYTES))
        {
            let (start, length) =
                (at + CHUNK_HEADER_BYTES, LittleEndian::read_u32(header) as usize);
            at = start.saturating_add(length);
            match &header[4..] {
                b"JSON" if json.is_none() => {
                    json = Some((start, rest.get(..length).ok_or_else(|| cut(size, at))?));
                }
                b"BIN\0" if binary.is_none() => binary = Some(&rest[..length.min(rest.len())]),
                _ => continue,
            }
            if at > stated_size {
                warn_of_size(stated_size, at, job);
                stated_size = at;
            }
        }
        let Some((start, json)) = json else {
            if stated_size > size {
                return Err(cut(size, stated_size));
            }
            return Err(Error::malformed("the file has no JSON chunk").at_byte(HEADER_BYTES));
        };
        Ok(Self { json: as_text(json, job)?, json_offset: Some(start), binary, size, stated_size })
    }

    /// Checks the file against its stated size. A shorter file is an error if its binary chunk has
    /// fewer than `needed` bytes, and otherwise only gets a warning.
    pub(super) fn check_size(&self, needed: usize, job: &mut Job) -> Result<()> {
        if self.stated_size <= self.size {
            return Ok(());
        }
        if self.binary.map_or(0, <[u8]>::len) < needed {
            return Err(cut(self.size, self.stated_size));
        }
        warn_of_size(self.stated_size, self.size, job);
        Ok(())
    }
}

fn cut(size: usize, expected: usize) -> Error {
    Error::malformed(format!("the file is cut: it has {size} bytes of {expected}")).at_byte(size)
}

fn warn_of_size(stated: usize, found: usize, job: &mut Job) {
    let cause = format!("the file states a size of {stated} bytes, but its data takes {found}");
    job.warn(WarningKind::Repaired, Place::Byte(8), cause);
}

pub(super) fn check_version(version: &str) -> Result<()> {
    match version.split('.').next() {
        Some("2") => Ok(()),
        Some("") => Err(Error::malformed("the glTF document does not state its version")),
        _ => Err(Error::unsupported(format!("this is glTF {version}; version 2 is read"))),
    }
}

/// The JSON without a byte order mark, and without the zeros that some exporters pad it with.
fn as_text<'a>(bytes: &'a [u8], job: &mut Job) -> Result<Cow<'a, str>> {
    if let Cow::Owned(narrow) = text::narrowed(bytes)? {
        return Ok(Cow::Owned(as_text(&narrow, job)?.into_owned()));
    }
    let bytes = bytes.strip_prefix(text::UTF8_MARK).unwrap_or(bytes);
    let bytes = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    if let Ok(json) = str::from_utf8(bytes) {
        return Ok(Cow::Borrowed(json));
    }
    let cause = "some names are not UTF-8, and are read as Windows-1252";
    job.warn(WarningKind::Repaired, Place::Whole, cause);
    memory::require_room(6 * bytes.len())?;
    // Each string is decoded alone, so that one bad name does not garble the sound ones.
    let json: String = bytes.split_inclusive(|&byte| byte == b'"').map(text::decode).collect();
    memory::count(json.as_str())?;
    Ok(Cow::Owned(json))
}
