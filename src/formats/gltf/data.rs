//! Accessors. An accessor becomes a stream over the file's own bytes.

use super::buffers::Buffers;
use super::draco;
use super::json::{Object, Offset, Whole};
use super::schema::{Accessor, Root};
use super::sparse::{Change, Values};
use crate::assemble::{ArrayType, Element, Stream};
use crate::base::error::{Error, Place, Result, quoted};
use crate::base::memory::{self, Gather, Temporary};
use crate::base::order::Order;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::check_buffer_size;
use glam::{Mat4, Vec4};
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::RangeInclusive;

pub(super) struct Data<'a> {
    pub(super) root: &'a Root<'a>,
    pub(super) buffers: Buffers<'a>,
    pub(super) draco: draco::Decoded,
    /// Sparse accessors that were needed whole, which many primitives may share.
    filled_in: RefCell<HashMap<usize, Stream<'static>>>,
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

/// Checks a codec's stream against its accessor. The stream keeps its own type, but an accessor of
/// integers says whether they are normalised.
fn as_stated(decoded: &Stream<'static>, stated: Element) -> Result<Stream<'static>> {
    let (found, expected) = (decoded.element().components, stated.components);
    if found != expected {
        let cause = format!("its compressed data has {found} components; expected {expected}");
        return Err(Error::malformed(cause));
    }
    let stream = decoded.clone();
    Ok(if stated.kind.is_float() { stream } else { stream.normalized(stated.normalized) })
}

/// Where elements lie in a view.
struct Span {
    view: Whole,
    offset: usize,
    count: usize,
}

/// Which column of each element to read. Only a matrix has more than one.
#[derive(Clone, Copy)]
struct Column {
    number: usize,
    total: usize,
}

impl Column {
    /// The whole of a scalar or a vector.
    const ONLY: Self = Self { number: 0, total: 1 };
}

impl<'a> Data<'a> {
    pub(super) fn load(root: &'a Root, binary: Option<&'a [u8]>, job: &mut Job) -> Result<Self> {
        let buffers = Buffers::load(root, binary, job)?;
        let draco = draco::Decoded::new(root, &buffers, job)?;
        Ok(Self { root, buffers, draco, filled_in: RefCell::default() })
    }

    /// A stream of one column of the elements in `span`. `element` is the type of that column.
    fn elements(&self, span: Span, element: Element, column: Column) -> Result<Stream<'_>> {
        let Span { view, offset, count } = span;
        let (all, stride) = self.buffers.view(view)?;
        let bytes = column.total * element.bytes();
        let stride = stride.unwrap_or(bytes);
        let from_first =
            all.get(offset.saturating_add(column.number * element.bytes())..).unwrap_or_default();
        let stream = Stream::new(from_first, count, stride, element).filter(|_| stride >= bytes);
        stream.map(Stream::little_endian).ok_or_else(|| {
            Error::malformed(format!(
                "{count} elements of {bytes} bytes, {stride} apart from byte {offset} on, do not fit the {} of bufferViews[{view}]",
                all.len()
            ))
        })
    }

    /// The values of an accessor, which must have an `expected` number of components. Of a matrix,
    /// only `column` is read.
    /// `decoded` takes the place of the accessor's view, if a codec holds its data.
    fn column_of(
        &self,
        index: Whole,
        expected: RangeInclusive<usize>,
        column: usize,
        decoded: Option<&Stream<'static>>,
    ) -> Result<Values<'_>> {
        let accessor = self.root.accessors.item(index, "accessors")?;
        let read = || {
            let kind = number_type(accessor.component_type)?;
            let found = component_count(accessor)?;
            let count = accessor.count.0;
            if !expected.contains(&found) {
                let expected = expected.end();
                return Err(Error::malformed(format!(
                    "it has {found} components; expected {expected}"
                )));
            }
            check_buffer_size(count.saturating_mul(4 * found))?;
            let element = Element::new(kind, found.min(4), accessor.normalized);
            let column = Column { number: column, total: found.div_ceil(4) };
            let offset = accessor.byte_offset.0;
            let base = match (decoded, accessor.buffer_view) {
                (Some(decoded), _) => as_stated(decoded, element)?,
                (None, Some(view)) => {
                    self.elements(Span { view, offset, count }, element, column)?
                }
                (None, None) => Stream::zeros(count, element),
            };
            let changes = match accessor.sparse {
                Some(sparse) => {
                    let changes = sparse
                        .parse()
                        .and_then(|sparse| self.changes(&sparse, base.count(), element, column));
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
        column: Column,
    ) -> Result<(Temporary<u32>, Stream<'_>)> {
        let required = |object: &Object, name| {
            object
                .field::<Whole>(name)?
                .ok_or_else(|| Error::malformed(format!("{name} is missing")))
        };
        let (count, indices) = (required(sparse, "count")?.0, sparse.object("indices")?);
        let span = |object: &Object| -> Result<Span> {
            let offset = object.field::<Offset>("byteOffset")?.unwrap_or_default().0;
            Ok(Span { view: required(object, "bufferView")?, offset, count })
        };
        let index = Element::new(number_type(required(&indices, "componentType")?)?, 1, false);
        let indices = self.elements(span(&indices)?, index, Column::ONLY)?;
        let values = self.elements(span(&sparse.object("values")?)?, element, column)?;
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
        column: Column,
    ) -> Result<Temporary<Change>> {
        let (places, values) = self.sparse_parts(sparse, total, element, column)?;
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
        self.column_of(index, components..=components, 0, None)
    }

    /// An attribute's values, with as many components as its accessor has.
    pub(super) fn stream(
        &self,
        index: Whole,
        components: RangeInclusive<usize>,
        decoded: Option<&Stream<'static>>,
    ) -> Result<Stream<'_>> {
        let values = self.column_of(index, components, 0, decoded)?;
        if values.changes().is_empty() {
            return Ok(values.base);
        }
        let mut known = self.filled_in.borrow_mut();
        if decoded.is_none()
            && let Some(stream) = known.get(&index.0)
        {
            return Ok(stream.clone());
        }
        let element = Element::floats(values.base.element().components);
        let stream = Stream::owning(values.to_list()?.into(), element);
        // What Draco gives belongs to one primitive, although others may name the same accessor.
        if decoded.is_none() {
            known.insert(index.0, stream.clone());
        }
        Ok(stream)
    }

    /// An accessor without data stands for zeros, which as positions or indices show nothing. Most
    /// likely its file has lost the extension that held the data.
    pub(super) fn warn_if_empty(&self, index: Whole, job: &mut Job) {
        let is_empty =
            |accessor: &Accessor| accessor.buffer_view.is_none() && accessor.sparse.is_none();
        if self.root.accessors.get(index.0).is_some_and(is_empty) {
            let cause = format!("accessors[{index}] has no data, so its mesh is a single point");
            job.warn(WarningKind::SkippedGeometry, Place::Whole, cause);
        }
    }

    pub(super) fn indices(&self, index: Whole) -> Result<Stream<'_>> {
        let base = self.values(index, 1)?.base;
        let Some(sparse) = self.root.accessors[index.0].sparse else { return Ok(base) };
        let mut indices = Temporary::from(memory::zeroed(base.count())?);
        base.read_indices(0, &mut indices);
        // Floats would round a large index.
        let (places, values) =
            self.sparse_parts(&sparse.parse()?, base.count(), base.element(), Column::ONLY)?;
        for (number, &place) in places.iter().enumerate() {
            values.read_indices(number, &mut indices[place as usize..][..1]);
        }
        Ok(Stream::owning_indices(indices))
    }

    /// The values of an accessor of tightly packed floats with three or four components, as nearly all
    /// keys are. This spares a short list the cost of a stream. Any other accessor gives `None`,
    /// whether or not it is sound.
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
        if !is_plain {
            return None;
        }
        let (all, stride) = self.buffers.view(accessor.buffer_view?).ok()?;
        let (start, size) = (accessor.byte_offset.0, 4 * components);
        let bytes = all.get(start..)?.get(..accessor.count.0.checked_mul(size)?)?;
        let value = move |bytes: &[u8]| {
            let float = |at: usize| {
                bytes.as_chunks().0.get(at).map_or(0.0, |&word| f32::from_le_bytes(word))
            };
            Vec4::new(float(0), float(1), float(2), float(3))
        };
        stride.is_none_or(|stride| stride == size).then(|| bytes.chunks_exact(size).map(value))
    }

    /// All of an accessor's values. Missing components are 0.
    pub(super) fn list(&self, index: Whole, components: usize) -> Result<Vec<Vec4>> {
        let plain = match components {
            3 => self.plain_keys(index, 3).map(Gather::gather),
            4 => self.plain_keys(index, 4).map(Gather::gather),
            _ => None,
        };
        if let Some(list) = plain {
            return list;
        }
        let Values { base, mut changes } = self.values(index, components)?;
        if components < 4
            && let Some(changes) = &mut changes
        {
            for change in changes.iter_mut() {
                change.value.w = 0.0;
            }
        }
        Values { base: base.padded_with_zeros(), changes }.to_list()
    }

    /// As [`list`](Self::list), but a value that is not finite is an error.
    pub(super) fn finite(&self, index: Whole, components: usize) -> Result<Vec<Vec4>> {
        let list = self.list(index, components)?;
        match list.iter().position(|value| !value.is_finite()) {
            Some(element) => Err(Error::malformed(format!(
                "element {element} of accessors[{index}] is not finite"
            ))),
            None => Ok(list),
        }
    }

    pub(super) fn matrices(&self, index: Whole) -> Result<Temporary<Mat4>> {
        let column = |number| self.column_of(index, 16..=16, number, None)?.to_list();
        let [x, y, z, w] = [column(0)?, column(1)?, column(2)?, column(3)?].map(Temporary::from);
        (0..x.len()).map(|at| Mat4::from_cols(x[at], y[at], z[at], w[at])).gather_temporary()
    }
}
