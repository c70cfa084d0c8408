//! Buffers, and the views into them.

use super::json::{Object, Whole};
use super::schema::{BufferView, MESHOPT, Root};
use super::{meshopt, uri};
use crate::base::error::{Error, ErrorKind, Place, Result, quoted};
use crate::base::memory::{self, Temporary};
use crate::base::parallel;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::source::refuse_lfs_pointer;
use std::cell::OnceCell;
use std::collections::HashMap;

/// The compressed bytes that are worth a thread: they take longer to decode than it takes to start.
const BYTES_FOR_A_THREAD: usize = 64 << 10;

enum Buffer<'a> {
    Borrowed(&'a [u8]),
    Own(Temporary<u8>),
}

impl Buffer<'_> {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Own(bytes) => bytes,
        }
    }
}

pub(super) struct Buffers<'a> {
    root: &'a Root<'a>,
    /// A buffer that cannot be read is only a fault if something needs it.
    buffers: Vec<Result<Buffer<'a>>>,
    /// The decoded bytes of each compressed view, by the view's number. A view that cannot be decoded
    /// is likewise only a fault if something needs it.
    decoded: HashMap<usize, Result<Temporary<u8>>>,
    /// The error from the first time that something needed bytes of a missing or cut buffer.
    absence: OnceCell<Error>,
}

fn read_buffer<'a>(buffer: &Object, binary: Option<&'a [u8]>, job: &mut Job) -> Result<Buffer<'a>> {
    let Some(uri) = buffer.text("uri")? else {
        let missing = || Error::malformed("it has no URI, and is not the binary chunk");
        return binary.map(Buffer::Borrowed).ok_or_else(missing);
    };
    if let Some(bytes) = uri::inline_bytes(&uri) {
        return bytes.map(Buffer::Own);
    }
    let found = job.files.locate(&[&uri::to_path(&uri), uri.as_bytes()], &[&job.folder()]);
    let found = found
        .map_err(|miss| Error::new(ErrorKind::NotFound, format!("{} {miss}", quoted(&uri))))?;
    if found.moved {
        let cause = format!("buffer {} is not at that path; one of its name is used", quoted(&uri));
        job.warn(WarningKind::MovedFile, Place::Whole, cause);
    }
    let bytes = Temporary::from(job.files.open(&found.path)?.into_bytes()?);
    refuse_lfs_pointer(&bytes).map_err(|error| error.within(quoted(&uri)))?;
    Ok(Buffer::Own(bytes))
}

impl<'a> Buffers<'a> {
    pub(super) fn load(root: &'a Root, binary: Option<&'a [u8]>, job: &mut Job) -> Result<Self> {
        let mut buffers = Vec::new();
        for (number, buffer) in root.buffers.iter().enumerate() {
            job.report_progress(0.0)?;
            let read = read_buffer(buffer, binary.filter(|_| number == 0), job);
            memory::push(
                &mut buffers,
                read.map_err(|error| error.within(format!("buffers[{number}]"))),
            )?;
        }
        let mut loaded = Self { root, buffers, decoded: HashMap::new(), absence: OnceCell::new() };
        loaded.decoded = loaded.decode_views(job)?;
        Ok(loaded)
    }

    fn decode_views(&self, job: &Job) -> Result<HashMap<usize, Result<Temporary<u8>>>> {
        let is_required = MESHOPT.iter().any(|name| self.root.requires(name));
        let (mut tasks, mut packed_bytes) = (Temporary::new(), 0);
        for (number, view) in self.root.buffer_views.iter().enumerate() {
            if view.extensions.is_none() || !is_required && self.has_plain_bytes(view) {
                continue;
            }
            let Some(extension) = meshopt::of_view(view).transpose() else { continue };
            let task = extension.and_then(|extension| {
                let (start, length) = (extension.byte_offset.0, extension.byte_length.0);
                let packed = self.bytes(Whole(number), extension.buffer, start, length)?;
                packed_bytes += packed.len();
                Ok((extension, packed))
            });
            memory::push(&mut tasks, (number, task))?;
        }
        if tasks.is_empty() {
            return Ok(HashMap::new());
        }
        let decoded = parallel::map(
            job.threads(tasks.len().min(packed_bytes / BYTES_FOR_A_THREAD)),
            tasks.drain(..).collect(),
            |(number, task)| {
                let bytes =
                    task.and_then(|(extension, packed)| meshopt::decode(&extension, packed));
                (number, bytes.map_err(|error| error.within(format!("bufferViews[{number}]"))))
            },
            |_| job.report_progress(0.0),
        )?;
        Ok(decoded.into_iter().collect())
    }

    /// A compressed view may come with plain bytes too, for readers that lack the codec.
    fn has_plain_bytes(&self, view: &BufferView) -> bool {
        let end = view.byte_offset.0.saturating_add(view.byte_length.0);
        matches!(self.buffers.get(view.buffer.0), Some(Ok(buffer)) if end <= buffer.bytes().len())
    }

    /// A view's bytes, and its stride if it has one.
    #[inline]
    pub(super) fn view(&self, index: Whole) -> Result<(&[u8], Option<usize>)> {
        let view = self.root.buffer_views.item(index, "bufferViews")?;
        let bytes = match view.extensions.and_then(|_| self.decoded.get(&index.0)) {
            Some(decoded) => decoded.as_ref().map_err(Error::clone)?,
            None => self.bytes(index, view.buffer, view.byte_offset.0, view.byte_length.0)?,
        };
        Ok((bytes, view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0)))
    }

    /// The part of a buffer that a view names.
    #[inline]
    fn bytes(&self, view: Whole, buffer: Whole, start: usize, length: usize) -> Result<&[u8]> {
        let declared = self.root.buffers.item(buffer, "buffers")?;
        let all = match &self.buffers[buffer.0] {
            Ok(buffer) => buffer.bytes(),
            Err(error) => return Err(self.absence.get_or_init(|| error.clone()).clone()),
        };
        let end = start.saturating_add(length);
        all.get(start..end).ok_or_else(|| {
            let size = all.len();
            let error = Error::malformed(format!(
                "bufferViews[{view}] ends at byte {end} of a buffer of {size}"
            ));
            if matches!(declared.field("byteLength"), Ok(Some(Whole(stated))) if stated > size) {
                self.absence.get_or_init(|| error.clone());
            }
            error
        })
    }

    /// Fails if anything needed a buffer that is missing or cut. Other broken parts of a model are
    /// only left out.
    pub(super) fn check_presence(&self) -> Result<()> {
        self.absence.get().cloned().map_or(Ok(()), Err)
    }
}
