//! Hands a file to its format's reader, without any wrapper and in the form that suits the reader.

use super::detect;
use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use crate::base::parallel::Threads;
use crate::base::text;
use crate::formats::table::PREFIX_BYTES;
use crate::formats::{FileData, Job, obj2buf};
use crate::model::Model;
use crate::source::Contents;
use bytes::Bytes;
use std::borrow::Cow;
use std::io::Read;

/// A file of up to this many bytes is read in one call, whatever its format.
const SMALL_FILE: u64 = 1 << 15;

pub(super) fn from_contents(contents: Contents, job: &mut Job) -> Result<Model> {
    let mut file = match contents {
        Contents::Bytes(bytes) => return from_memory((&shared(bytes)).into(), job),
        Contents::OnDisk(file) => file,
    };
    if (1..=SMALL_FILE).contains(&file.size()) {
        return from_memory((&file.read_whole(Threads(1))?).into(), job);
    }
    let (size, mut start) = (file.size(), Vec::with_capacity(PREFIX_BYTES));
    file.by_ref().take(PREFIX_BYTES as u64).read_to_end(&mut start)?;
    let is_plain =
        job.options.shortcode.is_none() && !obj2buf::is_wrapped(&start) && !text::is_wide(&start);
    if is_plain && let Some(read_stream) = detect::format(&start, size)?.read_stream {
        return read_stream(&mut start.as_slice().chain(file), size, job);
    }
    let whole = if size > 0 {
        file.read_whole(Threads(job.options.threads))?
    } else {
        memory::read_to_end(file, 0, &mut start)?;
        shared(start)
    };
    from_memory((&whole).into(), job)
}

pub(super) fn from_memory(file: FileData, job: &mut Job) -> Result<Model> {
    let unwrapped;
    let file = match obj2buf::unwrap(file.bytes)? {
        Cow::Borrowed(_) => file,
        Cow::Owned(bytes) => {
            unwrapped = shared(bytes);
            FileData::from(&unwrapped)
        }
    };
    if let Some(shortcode) = obj2buf::headerless_shortcode(file.bytes, job.options) {
        return obj2buf::read_headerless(file.bytes, shortcode, job);
    }
    let read = |file: FileData, job: &mut Job| {
        (detect::format(file.bytes, file.bytes.len() as u64)?.read)(file, job)
    };
    match text::narrowed(file.bytes)? {
        Cow::Borrowed(_) => read(file, job),
        Cow::Owned(text) => read(FileData::from(&shared(text)), job),
    }
}

fn shared(bytes: Vec<u8>) -> Bytes {
    Bytes::from_owner(Temporary::from(bytes))
}
