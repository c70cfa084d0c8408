//! Buffers, views and accessors. An accessor becomes a stream over the file's own bytes.

use super::json::{Object, Whole};
use super::schema::{Accessor, Root};
use super::sparse::{Change, Values};
use super::uri;
use crate::assemble::{ArrayType, Element, Stream};
use crate::base::error::{Error, ErrorKind, Place, Result, quoted};
use crate::base::memory::{self, Gather, Temporary};
use crate::base::order::Order;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::{are_finite, check_buffer_size};
use glam::Vec4;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::RangeInclusive;

enum Buffer<'a> {
    Borrowed(&'a [u8]),
    Own(Temporary<u8>),
}

pub(super) struct Data<'a> {
    pub(super) root: &'a Root<'a>,
    /// A buffer that cannot be read is only a fault if something needs it.
    buffers: Vec<Result<Buffer<'a>>>,
    /// Sparse accessors that were needed whole, which many primitives may share.
    filled_in: RefCell<HashMap<usize, Stream<'static>>>,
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
    Ok(Buffer::Own(job.files.open(&found.path)?.into_bytes()?.into()))
}

fn number_type(code: Whole) -> Result<ArrayType> {
    Ok(match u32::try_from(code.0) {
        Ok(gl::BYTE) => ArrayType::I8,
        Ok(gl::UNSIGNED_BYTE) => ArrayType::U8,
        Ok(gl::SHORT) => ArrayType::I16,
        Ok(gl::UNSIGNED_SHORT) => ArrayType::U16,
        Ok(gl::UNSIGNED_INT) => ArrayType::U32,
        Ok(gl::FLOAT) => ArrayType::F32,
        _ => return Err(Error::malformed(format!("its component type, {code}, is unknown"))),
    })
}

fn component_count(accessor: &Accessor) -> Result<usize> {
    Ok(match &*accessor.shape {
        "SCALAR" => 1,
        "VEC2" => 2,
        "VEC3" => 3,
        "VEC4" | "MAT2" => 4,
        "MAT3" => 9,
        "MAT4" => 16,
        other => return Err(Error::malformed(format!("its type, {}, is unknown", quoted(other)))),
    })
}

/// Where elements lie in a view.
struct Span {
    view: Whole,
    offset: usize,
    count: usize,
}

impl<'a> Data<'a> {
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
        Ok(Self { root, buffers, filled_in: RefCell::default() })
    }

    /// A view's bytes, and its stride if it has one.
    #[inline]
    pub(super) fn view(&self, index: Whole) -> Result<(&[u8], Option<usize>)> {
        let view = self.root.buffer_views.item(index, "bufferViews")?;
        self.root.buffers.item(view.buffer, "buffers")?;
        let buffer = match self.buffers[view.buffer.0].as_ref().map_err(Error::clone)? {
            Buffer::Borrowed(bytes) => *bytes,
            Buffer::Own(bytes) => bytes,
        };
        let start = view.byte_offset.unwrap_or_default().0;
        let end = start.saturating_add(view.byte_length.0);
        let bytes = buffer.get(start..end).ok_or_else(|| {
            let size = buffer.len();
            Error::malformed(format!(
                "bufferViews[{index}] ends at byte {end} of a buffer of {size}"
            ))
        })?;
        Ok((bytes, view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0)))
    }

    /// Of elements that each have `parts` parts like `element`, such as the columns of a matrix: a
    /// stream of the part with the number `part`.
    fn elements(
        &self,
        span: Span,
        element: Element,
        [part, parts]: [usize; 2],
    ) -> Result<Stream<'_>> {
        let Span { view, offset, count } = span;
        let (all, stride) = self.view(view)?;
        let bytes = parts * element.bytes();
        let stride = stride.unwrap_or(bytes);
        let own = all.get(offset.saturating_add(part * element.bytes())..).unwrap_or_default();
        let stream = Stream::new(own, count, stride, element).filter(|_| stride >= bytes);
        stream.map(Stream::little_endian).ok_or_else(|| {
            Error::malformed(format!(
                "{count} elements of {bytes} bytes, {stride} apart from byte {offset} on, do not fit the {} of bufferViews[{view}]",
                all.len()
            ))
        })
    }

    /// The accessor must have one of these numbers of components. Of a matrix, `column` is read.
    fn part_of(
        &self,
        index: Whole,
        expected: RangeInclusive<usize>,
        column: usize,
    ) -> Result<Values<'_>> {
        let accessor = self.root.accessors.item(index, "accessors")?;
        let read = || {
            let (kind, found, count) = (
                number_type(accessor.component_type)?,
                component_count(accessor)?,
                accessor.count.0,
            );
            if !expected.contains(&found) {
                let expected = expected.end();
                return Err(Error::malformed(format!(
                    "it has {found} components; expected {expected}"
                )));
            }
            check_buffer_size(count.saturating_mul(4 * found))?;
            let (element, part) = (
                Element::new(kind, found.min(4), accessor.normalized),
                [column, found.div_ceil(4)],
            );
            let offset = accessor.byte_offset.unwrap_or_default().0;
            let base = match accessor.buffer_view {
                Some(view) => self.elements(Span { view, offset, count }, element, part)?,
                None => Stream::zeros(count, element),
            };
            let changes = match accessor.sparse {
                Some(sparse) => {
                    let changes = sparse
                        .parse()
                        .and_then(|sparse| self.changes(&sparse, count, element, part));
                    Some(changes.map_err(|error| error.within("sparse"))?)
                }
                None => None,
            };
            Ok(Values { base, changes })
        };
        read().map_err(|error| error.within(format!("accessors[{index}]")))
    }

    /// The places that a sparse accessor changes, and the value for each.
    fn sparse_parts(
        &self,
        sparse: &Object,
        total: usize,
        element: Element,
        part: [usize; 2],
    ) -> Result<(Temporary<u32>, Stream<'_>)> {
        let required = |object: &Object, name| {
            object
                .field::<Whole>(name)?
                .ok_or_else(|| Error::malformed(format!("{name} is missing")))
        };
        let (count, indices) = (required(sparse, "count")?.0, sparse.object("indices")?);
        let span = |object: &Object| -> Result<Span> {
            let offset = object.field::<Whole>("byteOffset")?.unwrap_or_default().0;
            Ok(Span { view: required(object, "bufferView")?, offset, count })
        };
        let index = Element::new(number_type(required(&indices, "componentType")?)?, 1, false);
        let indices = self.elements(span(&indices)?, index, [0, 1])?;
        let values = self.elements(span(&sparse.object("values")?)?, element, part)?;
        let mut places = Temporary::from(memory::zeroed(count)?);
        indices.read_indices(0, &mut places);
        if let Some(place) = places.iter().find(|&&place| place as usize >= total) {
            return Err(Error::malformed(format!(
                "index {place} is out of range; there are {total} elements"
            )));
        }
        Ok((places, values))
    }

    fn changes(
        &self,
        sparse: &Object,
        total: usize,
        element: Element,
        part: [usize; 2],
    ) -> Result<Temporary<Change>> {
        let (places, values) = self.sparse_parts(sparse, total, element, part)?;
        let values = Temporary::from(values.to_list()?);
        let changes = places
            .iter()
            .zip(values.iter())
            .map(|(&place, &value)| Change { place: place as usize, value });
        let mut changes = changes.gather_temporary()?;
        if !places.is_sorted_by(|a, b| a < b) {
            // Of two changes to one place, the last counts.
            changes.reverse();
            changes.order_by_key(|change| change.place);
            changes.dedup_by_key(|change| change.place);
        }
        Ok(changes)
    }

    pub(super) fn values(&self, index: Whole, components: usize) -> Result<Values<'_>> {
        self.part_of(index, components..=components, 0)
    }

    pub(super) fn stream(
        &self,
        index: Whole,
        components: RangeInclusive<usize>,
    ) -> Result<Stream<'_>> {
        let values = self.part_of(index, components, 0)?;
        if values.changes().is_empty() {
            return Ok(values.base);
        }
        let mut known = self.filled_in.borrow_mut();
        if let Some(stream) = known.get(&index.0) {
            return Ok(stream.clone());
        }
        let stream = Stream::owning(values.to_list()?.into(), Element::floats(4));
        known.insert(index.0, stream.clone());
        Ok(stream)
    }

    /// A stream that has as many components as its accessor, even if that is sparse.
    pub(super) fn custom_stream(&self, index: Whole) -> Result<Stream<'_>> {
        let values = self.part_of(index, 1..=4, 0)?;
        if values.changes().is_empty() {
            return Ok(values.base);
        }
        let element = Element::floats(values.base.element().components);
        Ok(Stream::owning(values.to_list()?.into(), element))
    }

    pub(super) fn indices(&self, index: Whole) -> Result<Stream<'_>> {
        let base = self.values(index, 1)?.base;
        let Some(sparse) = self.root.accessors[index.0].sparse else { return Ok(base) };
        let mut indices = Temporary::from(memory::zeroed(base.count())?);
        base.read_indices(0, &mut indices);
        // Floats would round a large index.
        let (places, values) =
            self.sparse_parts(&sparse.parse()?, base.count(), base.element(), [0, 1])?;
        for (number, &place) in places.iter().enumerate() {
            values.read_indices(number, &mut indices[place as usize..][..1]);
        }
        Ok(Stream::owning_indices(indices))
    }

    /// The values of an accessor of tightly packed floats with three or four components, as nearly all
    /// keys are. `None` for any other, sound or not. It spares a short list the cost of a stream.
    #[inline]
    pub(super) fn plain_keys(
        &self,
        index: Whole,
        components: usize,
    ) -> Option<impl ExactSizeIterator<Item = Vec4> + Clone> {
        let accessor = self.root.accessors.get(index.0)?;
        let is_plain = accessor.component_type.0 == gl::FLOAT as usize
            && accessor.sparse.is_none()
            && &*accessor.shape == if components == 4 { "VEC4" } else { "VEC3" };
        let (all, stride) = self.view(accessor.buffer_view.filter(|_| is_plain)?).ok()?;
        let (start, size) = (accessor.byte_offset.unwrap_or_default().0, 4 * components);
        let bytes = all.get(start..)?.get(..accessor.count.0.checked_mul(size)?)?;
        let value = move |bytes: &[u8]| {
            let float =
                |at: usize| bytes.as_chunks().0.get(at).map_or(0.0, |&own| f32::from_le_bytes(own));
            Vec4::new(float(0), float(1), float(2), float(3))
        };
        stride.is_none_or(|stride| stride == size).then(|| bytes.chunks_exact(size).map(value))
    }

    /// All of an accessor's values, which must be finite. Missing components are 0.
    pub(super) fn finite(&self, index: Whole, components: usize) -> Result<Vec<Vec4>> {
        let plain = match components {
            3 => self.plain_keys(index, 3).map(Gather::gather),
            4 => self.plain_keys(index, 4).map(Gather::gather),
            _ => None,
        };
        if let Some(list) = plain.transpose()? {
            return require_finite(&list, index).map(|()| list);
        }
        let Values { base, mut changes } = self.values(index, components)?;
        if let Some(changes) = changes.as_mut().filter(|_| components < 4) {
            changes.iter_mut().for_each(|change| change.value.w = 0.0);
        }
        let list = Values { base: base.padded_with_zeros(), changes }.to_list()?;
        require_finite(&list, index).map(|()| list)
    }

    /// The four columns of each matrix of an accessor.
    pub(super) fn matrix_columns(&self, index: Whole) -> Result<[Temporary<Vec4>; 4]> {
        let column = |number| -> Result<Temporary<Vec4>> {
            let list = Temporary::from(self.part_of(index, 16..=16, number)?.to_list()?);
            require_finite(&list, index).map(|()| list)
        };
        Ok([column(0)?, column(1)?, column(2)?, column(3)?])
    }
}

pub(super) fn not_finite(element: usize, accessor: Whole) -> Error {
    Error::malformed(format!("element {element} of accessors[{accessor}] is not finite"))
}

fn require_finite(values: &[Vec4], accessor: Whole) -> Result<()> {
    if are_finite(values) {
        return Ok(());
    }
    Err(not_finite(
        values.iter().position(|value| !value.is_finite()).unwrap_or_default(),
        accessor,
    ))
}
