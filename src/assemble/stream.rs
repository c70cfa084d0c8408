//! Streams: where a reader's or a caller's data lies, and how to read it as floats or indices.

use crate::base::error::Result;
use crate::base::memory::{self, Gather, Temporary};
use crate::model::{Attribute, ComponentType, Vertices};
use bytemuck::Pod;
use glam::Vec4;
use std::ops::Range;
use std::sync::Arc;

/// The type of the numbers in an array. The first eight are those of [`ComponentType`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ArrayType {
    I8 = 1,
    U8 = 2,
    I16 = 3,
    U16 = 4,
    I32 = 5,
    U32 = 6,
    F16 = 7,
    F32 = 8,
    F64 = 9,
}

impl ArrayType {
    pub(crate) fn from_code(code: u32) -> Option<Self> {
        use ArrayType::*;
        [I8, U8, I16, U16, I32, U32, F16, F32, F64].get(code.checked_sub(1)? as usize).copied()
    }

    /// The same type in a vertex, which has no doubles.
    pub(crate) fn component_type(self) -> Option<ComponentType> {
        ComponentType::from_code(self as u8)
    }

    pub(crate) fn bytes(self) -> usize {
        self.component_type().map_or(8, ComponentType::bytes)
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }
}

impl From<ComponentType> for ArrayType {
    fn from(kind: ComponentType) -> Self {
        Self::from_code(kind as u32).unwrap_or(Self::F32)
    }
}

/// How one element of a stream is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Element {
    pub(crate) kind: ArrayType,
    /// From 1 to 4.
    pub(crate) components: usize,
    /// Integers stand for 0 to 1, or -1 to 1. It is never set for floats.
    pub(crate) normalized: bool,
}

impl Element {
    pub(crate) fn new(kind: ArrayType, components: usize, normalized: bool) -> Self {
        Self { kind, components, normalized: normalized && !kind.is_float() }
    }

    pub(crate) fn floats(components: usize) -> Self {
        Self::new(ArrayType::F32, components, false)
    }

    pub(crate) fn of(attribute: &Attribute) -> Self {
        Self::new(attribute.kind.into(), attribute.components.into(), attribute.normalized)
    }

    pub(crate) fn bytes(self) -> usize {
        self.components * self.kind.bytes()
    }
}

/// Which elements of a stream are wanted, and in which order.
#[derive(Clone)]
pub(crate) enum Picks<'a> {
    Range(Range<usize>),
    List(&'a [u32]),
}

impl Picks<'_> {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Range(range) => range.len(),
            Self::List(list) => list.len(),
        }
    }

    pub(crate) fn get(&self, at: usize) -> usize {
        match self {
            Self::Range(range) => range.start + at,
            Self::List(list) => list[at] as usize,
        }
    }

    /// A range that holds all picks and not many other elements, if there is one.
    pub(crate) fn close_span(&self) -> Option<Range<usize>> {
        match self {
            Self::Range(range) => Some(range.clone()),
            Self::List(list) => {
                let span = *list.first()? as usize..*list.last()? as usize + 1;
                let is_inside = |&at: &u32| span.contains(&(at as usize));
                let holds_all = || list.iter().fold(true, |all, at| all & is_inside(at));
                (span.len() <= 2 * list.len() && holds_all()).then(|| span.clone())
            }
        }
    }

    /// The place of an element among picks that ascend.
    pub(crate) fn find(&self, element: usize) -> Option<usize> {
        match self {
            Self::Range(range) => range.contains(&element).then(|| element - range.start),
            Self::List(list) => list.binary_search(&(element as u32)).ok(),
        }
    }

    pub(crate) fn slice(&self, part: Range<usize>) -> Self {
        match self {
            Self::Range(range) => Self::Range(range.start + part.start..range.start + part.end),
            // Neighbours are read faster as a range, and most picks are neighbours.
            Self::List(list) => match &list[part] {
                own @ &[first, .., last] if is_run(own, first, last) => {
                    Self::Range(first as usize..last as usize + 1)
                }
                own => Self::List(own),
            },
        }
    }
}

fn is_run(list: &[u32], first: u32, last: u32) -> bool {
    last.wrapping_sub(first) as usize == list.len() - 1
        && list.iter().zip(first..last).fold(true, |all, (&own, expected)| all & (own == expected))
}

#[derive(Clone)]
enum Storage<'a> {
    Borrowed(&'a [u8]),
    Owned(Arc<dyn AsRef<[u8]> + Send + Sync>),
}

/// Evenly spaced elements. Whoever makes one has checked that they lie within its bytes.
#[derive(Clone)]
pub(crate) struct Stream<'a> {
    storage: Storage<'a>,
    start: usize,
    /// Bytes from one element to the next. With 0, every element is the first.
    stride: usize,
    count: usize,
    element: Element,
    /// The bytes of each number are in the other order than this machine's.
    is_swapped: bool,
    /// What stands in for a missing fourth component. The second and third are 0.
    missing_w: f32,
}

impl<'a> Stream<'a> {
    /// Elements in this machine's byte order. `None` if they do not fit in `bytes`.
    pub(crate) fn new(
        bytes: &'a [u8],
        count: usize,
        stride: usize,
        element: Element,
    ) -> Option<Self> {
        let needed = match count.checked_sub(1) {
            Some(last) => last.checked_mul(stride)?.checked_add(element.bytes())?,
            None => 0,
        };
        (needed <= bytes.len())
            .then(|| Self::over(Storage::Borrowed(bytes), count, stride, element))
    }

    fn over(storage: Storage<'a>, count: usize, stride: usize, element: Element) -> Self {
        Self { storage, start: 0, stride, count, element, is_swapped: false, missing_w: 1.0 }
    }

    pub(crate) fn zeros(count: usize, element: Element) -> Self {
        Self::over(Storage::Borrowed(&[0; 32]), count, 0, element)
    }

    /// A stream that owns its data, with one element at the start of each value.
    pub(crate) fn owning<T: Pod + Send + Sync>(values: Temporary<T>, element: Element) -> Self {
        let count = values.len();
        Self::over(Storage::Owned(Arc::new(values)), count, size_of::<T>(), element)
    }

    /// A stream of values that are nothing but floats.
    pub(crate) fn of_floats<T: Pod + Send + Sync>(values: impl Iterator<Item = T>) -> Result<Self> {
        Ok(Self::owning(values.gather_temporary()?, Element::floats(size_of::<T>() / 4)))
    }

    /// A stream that owns its elements, which lie end to end.
    #[cfg(feature = "draco")]
    pub(crate) fn owning_bytes(bytes: Temporary<u8>, element: Element) -> Self {
        let count = bytes.len() / element.bytes();
        Self::over(Storage::Owned(Arc::new(bytes)), count, element.bytes(), element)
    }

    pub(crate) fn owning_indices(indices: Temporary<u32>) -> Self {
        Self::owning(indices, Element::new(ArrayType::U32, 1, false))
    }

    /// One attribute of interleaved vertices, as GL would read it.
    pub(crate) fn of_attribute(vertices: &'a Vertices, attribute: &Attribute) -> Self {
        let (storage, stride) =
            (Storage::Borrowed(vertices.buffer.bytes()), vertices.layout.stride);
        let whole = Self::over(storage, vertices.count(), stride, Element::of(attribute));
        Self { start: attribute.offset.into(), ..whole }
    }

    /// Views this stream as a table whose rows have `row` elements. Returns the stream of the
    /// `components` floats that start at element `first` of each row.
    pub(crate) fn column(&self, row: usize, first: usize, components: usize) -> Self {
        let (start, element) = (self.start + first * self.stride, Element::floats(components));
        Self { start, stride: row * self.stride, count: self.count / row, element, ..self.clone() }
    }

    /// The same bytes, read as a file has them.
    pub(crate) fn little_endian(self) -> Self {
        Self { is_swapped: cfg!(target_endian = "big"), ..self }
    }

    /// The same data, where a missing fourth component is 0 and not 1.
    pub(crate) fn padded_with_zeros(self) -> Self {
        Self { missing_w: 0.0, ..self }
    }

    /// The same data, where integers stand for fractions, or for themselves.
    pub(crate) fn normalized(self, normalized: bool) -> Self {
        let Element { kind, components, .. } = self.element;
        Self { element: Element::new(kind, components, normalized), ..self }
    }

    /// The same data, cut to at most `count` elements of at most `components` components.
    pub(crate) fn cut_to(self, count: usize, components: usize) -> Self {
        let element =
            Element { components: components.min(self.element.components), ..self.element };
        Self { count: count.min(self.count), element, ..self }
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    pub(crate) fn element(&self) -> Element {
        self.element
    }

    pub(crate) fn is_constant(&self) -> bool {
        self.stride == 0
    }

    fn bytes(&self) -> &[u8] {
        let all = match &self.storage {
            Storage::Borrowed(bytes) => bytes,
            Storage::Owned(owner) => (**owner).as_ref(),
        };
        all.get(self.start..).unwrap_or_default()
    }

    /// The bytes of a range of elements, if they lie end to end in this machine's order.
    pub(crate) fn packed_bytes(&self, range: Range<usize>) -> Option<&[u8]> {
        let is_packed = self.stride == self.element.bytes() && !self.is_swapped;
        is_packed.then(|| &self.bytes()[range.start * self.stride..range.end * self.stride])
    }

    /// Calls `take` with each of `out` and the first `SIZE` bytes of its picked element.
    #[inline(always)]
    fn each<const SIZE: usize, T>(
        &self,
        picks: &Picks,
        out: impl Iterator<Item = T>,
        mut take: impl FnMut(T, &[u8; SIZE]),
    ) {
        let (bytes, stride) = (self.bytes(), self.stride);
        let element =
            |number: usize| &bytes[number * stride..number * stride + SIZE].as_chunks().0[0];
        match picks {
            // Elements that lie end to end need no check of each one's place.
            Picks::Range(range) if stride == SIZE => {
                for (to, from) in out.zip(&bytes.as_chunks().0[range.clone()]) {
                    take(to, from);
                }
            }
            Picks::Range(range) => {
                for (to, at) in out.zip(range.clone()) {
                    take(to, element(at));
                }
            }
            Picks::List(list) => {
                for (to, &at) in out.zip(*list) {
                    take(to, element(at as usize));
                }
            }
        }
    }

    /// Copies the picked elements as they are, one to the start of each target. Returns false,
    /// having done nothing, unless they are stored as `wanted`.
    pub(crate) fn copy<'t>(
        &self,
        wanted: Element,
        picks: &Picks,
        targets: impl Iterator<Item = &'t mut [u8]>,
    ) -> bool {
        fn put<const SIZE: usize>(to: &mut [u8], from: &[u8; SIZE]) {
            to[..SIZE].copy_from_slice(from);
        }
        if wanted != self.element || self.is_swapped {
            return false;
        }
        match wanted.bytes() {
            1 => self.each(picks, targets, put::<1>),
            2 => self.each(picks, targets, put::<2>),
            3 => self.each(picks, targets, put::<3>),
            4 => self.each(picks, targets, put::<4>),
            6 => self.each(picks, targets, put::<6>),
            8 => self.each(picks, targets, put::<8>),
            12 => self.each(picks, targets, put::<12>),
            16 => self.each(picks, targets, put::<16>),
            _ => return false,
        }
        true
    }

    /// Reads the picked elements as floats.
    pub(crate) fn read(&self, picks: &Picks, out: &mut [Vec4]) {
        let (w, out) = (self.missing_w, &mut out[..picks.len()]);
        let float = |bytes: &[u8], at: usize| f32::from_ne_bytes(bytes.as_chunks().0[at]);
        match (self.element.kind, self.element.components) {
            (ArrayType::F32, 1) if !self.is_swapped => {
                self.each::<4, _>(picks, out.iter_mut(), |to, from| {
                    *to = Vec4::new(float(from, 0), 0.0, 0.0, w)
                })
            }
            (ArrayType::F32, 2) if !self.is_swapped => {
                self.each::<8, _>(picks, out.iter_mut(), |to, from| {
                    *to = Vec4::new(float(from, 0), float(from, 1), 0.0, w);
                })
            }
            (ArrayType::F32, 3) if !self.is_swapped => {
                self.each::<12, _>(picks, out.iter_mut(), |to, from| {
                    *to = Vec4::new(float(from, 0), float(from, 1), float(from, 2), w);
                })
            }
            (ArrayType::F32, 4) if !self.is_swapped => {
                self.each::<16, _>(picks, out.iter_mut(), |to, from| {
                    *to = bytemuck::pod_read_unaligned(from);
                })
            }
            // Joints, weights and colours mostly come in these two forms.
            (ArrayType::U8, 4) => self.each::<4, _>(picks, out.iter_mut(), |to, from| {
                *to = from.map(f32::from).into();
            }),
            (ArrayType::U16, 4) if !self.is_swapped => {
                self.each::<8, _>(picks, out.iter_mut(), |to, from| {
                    *to = bytemuck::cast::<_, [u16; 4]>(*from).map(f32::from).into();
                })
            }
            (ArrayType::F32, _) => self.read_numbers(picks, out, f32::from_ne_bytes),
            (ArrayType::F64, _) => {
                self.read_numbers(picks, out, |bytes| f64::from_ne_bytes(bytes) as f32)
            }
            (ArrayType::F16, _) => {
                self.read_numbers(picks, out, |bytes| half::f16::from_ne_bytes(bytes).to_f32())
            }
            (ArrayType::I8, _) => {
                self.read_numbers(picks, out, |bytes| i8::from_ne_bytes(bytes).into())
            }
            (ArrayType::U8, _) => {
                self.read_numbers(picks, out, |bytes| u8::from_ne_bytes(bytes).into())
            }
            (ArrayType::I16, _) => {
                self.read_numbers(picks, out, |bytes| i16::from_ne_bytes(bytes).into())
            }
            (ArrayType::U16, _) => {
                self.read_numbers(picks, out, |bytes| u16::from_ne_bytes(bytes).into())
            }
            (ArrayType::I32, _) => {
                self.read_numbers(picks, out, |bytes| i32::from_ne_bytes(bytes) as f32)
            }
            (ArrayType::U32, _) => {
                self.read_numbers(picks, out, |bytes| u32::from_ne_bytes(bytes) as f32)
            }
        }
        if let Some(kind) = self.element.kind.component_type().filter(|_| self.element.normalized) {
            let is_stored = |at| at < self.element.components;
            let full = Vec4::from_array(std::array::from_fn(|at| {
                if is_stored(at) { kind.full_scale() as f32 } else { 1.0 }
            }));
            out.iter_mut().for_each(|value| *value = (*value / full).max(Vec4::NEG_ONE));
        }
    }

    /// Reads the picked elements one component at a time, so that one loop serves any number of
    /// components.
    fn read_numbers<const SIZE: usize>(
        &self,
        picks: &Picks,
        out: &mut [Vec4],
        number: impl Fn([u8; SIZE]) -> f32,
    ) {
        out.fill(Vec4::new(0.0, 0.0, 0.0, self.missing_w));
        for component in 0..self.element.components {
            let storage = Storage::Borrowed(self.bytes());
            let own = Stream { storage, start: component * SIZE, ..*self };
            own.each(picks, out.iter_mut(), |to, from| to[component] = number(self.ordered(*from)));
        }
    }

    fn ordered<const SIZE: usize>(&self, mut number: [u8; SIZE]) -> [u8; SIZE] {
        if cfg!(target_endian = "big") && self.is_swapped {
            number.reverse();
        }
        number
    }

    pub(crate) fn to_list(&self) -> Result<Vec<Vec4>> {
        let mut values = memory::filled(Vec4::ZERO, self.count)?;
        self.read(&Picks::Range(0..self.count), &mut values);
        Ok(values)
    }

    pub(crate) fn get(&self, at: usize) -> Vec4 {
        let mut value = [Vec4::ZERO];
        self.read(&Picks::Range(at..at + 1), &mut value);
        value[0]
    }

    /// Reads the elements from `first` on as indices. A negative one becomes very large.
    pub(crate) fn read_indices(&self, first: usize, out: &mut [u32]) {
        match self.element.kind {
            ArrayType::U8 => self.read_integers(first, out, |[byte]| byte.into()),
            ArrayType::U16 => {
                self.read_integers(first, out, |bytes| u16::from_ne_bytes(bytes).into())
            }
            ArrayType::U32 | ArrayType::I32 => self.read_integers(first, out, u32::from_ne_bytes),
            _ => {
                for (index, at) in out.iter_mut().zip(first..) {
                    *index = self.get(at).x as i64 as u32;
                }
            }
        }
    }

    fn read_integers<const SIZE: usize>(
        &self,
        first: usize,
        out: &mut [u32],
        number: impl Fn([u8; SIZE]) -> u32,
    ) {
        let range = first..first + out.len();
        match self.packed_bytes(range.clone()) {
            Some(bytes) => {
                out.iter_mut().zip(bytes.as_chunks().0).for_each(|(to, &from)| *to = number(from));
            }
            None => self.each(&Picks::Range(range), out.iter_mut(), |to, from| {
                *to = number(self.ordered(*from))
            }),
        }
    }
}
