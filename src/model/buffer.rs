//! Storage that the models made from one load share, and that may be the host's own memory.

use crate::base::error::{Error, Result};
use crate::base::memory::{self, Temporary};
use bytes::Bytes;
use std::ops::Range;
use std::sync::Arc;

/// Fails if a model's buffers would be too large. The fields of an obj2buf header, which describes
/// every model, have 32 bits. On a machine with 32-bit addresses the limit is half as much, since
/// no array can be larger and a size that has saturated must not pass.
pub(crate) fn check_buffer_size(bytes: usize) -> Result<()> {
    const GIBIBYTES: u64 = if usize::BITS > 32 { 4 } else { 2 };
    if (bytes as u64) < GIBIBYTES << 30 {
        return Ok(());
    }
    Err(Error::too_large(format!(
        "its buffers need {bytes} bytes or more; the limit is {GIBIBYTES} GiB"
    )))
}

/// Immutable bytes, aligned to 4.
#[derive(Clone)]
pub(crate) enum Buffer {
    /// The library's own words, and how many of their bytes are in use.
    Own(Arc<Temporary<u32>>, usize),
    /// A part of a baked file.
    Borrowed(Bytes),
}

impl Default for Buffer {
    fn default() -> Self {
        Self::from_words(Vec::new())
    }
}

impl Buffer {
    pub(crate) fn from_words(words: Vec<u32>) -> Self {
        let mut words = Temporary::from(words);
        words.shrink();
        let len = words.len() * 4;
        Self::Own(Arc::new(words), len)
    }

    /// Borrows the bytes, or copies them if they are not aligned to 4.
    pub(crate) fn borrowing(bytes: Bytes) -> Result<Self> {
        if bytes.as_ptr().cast::<u32>().is_aligned() {
            Ok(Self::Borrowed(bytes))
        } else {
            Self::copy_of(&bytes)
        }
    }

    fn copy_of(bytes: &[u8]) -> Result<Self> {
        Self::filled(bytes.len(), |copy| copy.copy_from_slice(bytes))
    }

    /// A buffer of `len` bytes, which `fill` receives zeroed.
    pub(crate) fn filled(len: usize, fill: impl FnOnce(&mut [u8])) -> Result<Self> {
        let mut words: Vec<u32> = memory::zeroed(len.div_ceil(4))?;
        fill(&mut bytemuck::cast_slice_mut(&mut words)[..len]);
        Ok(Self::Own(Arc::new(words.into()), len))
    }

    /// Like [`Buffer::filled`], for `count` vertices. Fails if they are too large for a model.
    pub(crate) fn of_vertices(
        count: usize,
        stride: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<Self> {
        check_buffer_size(count.saturating_mul(stride))?;
        Self::filled(count * stride, fill)
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        match self {
            Self::Own(words, len) => &bytemuck::cast_slice(&words[..])[..*len],
            Self::Borrowed(bytes) => bytes,
        }
    }

    /// The same bytes, without a hold on any baked file.
    pub(crate) fn detached(&self) -> Result<Self> {
        match self {
            Self::Own(..) => Ok(self.clone()),
            Self::Borrowed(bytes) => Self::copy_of(bytes),
        }
    }

    /// Gives the bytes for changing. They are copied first if anything else shares them.
    pub(crate) fn bytes_mut(&mut self) -> Result<&mut [u8]> {
        if !matches!(self, Self::Own(words, _) if Arc::strong_count(words) == 1) {
            *self = Self::copy_of(self.bytes())?;
        }
        let Self::Own(words, len) = self else { return Ok(&mut []) };
        Ok(Arc::get_mut(words)
            .map_or(&mut [], |words| &mut bytemuck::cast_slice_mut(words)[..*len]))
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        self.bytes()
    }
}

/// The size of one index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum IndexWidth {
    /// One byte.
    U8 = 1,
    /// Two bytes.
    U16 = 2,
    /// Four bytes.
    U32 = 4,
}

impl IndexWidth {
    /// The size in bytes.
    pub fn bytes(self) -> usize {
        self as usize
    }

    pub(crate) fn from_bytes(bytes: usize) -> Option<Self> {
        [Self::U8, Self::U16, Self::U32].into_iter().find(|width| width.bytes() == bytes)
    }

    /// The default width for this many vertices. Index 65535 stays free, because some contexts
    /// always treat it as a restart.
    pub(crate) fn usual_for(vertex_count: usize) -> Self {
        if vertex_count <= 65_535 { Self::U16 } else { Self::U32 }
    }

    /// Stores indices, each of which must fit, at the start of aligned bytes.
    pub(crate) fn write(self, indices: &[u32], bytes: &mut [u8]) {
        match self {
            Self::U8 => bytes.iter_mut().zip(indices).for_each(|(to, &from)| *to = from as u8),
            Self::U16 => {
                for (to, &from) in bytes.as_chunks_mut().0.iter_mut().zip(indices) {
                    *to = (from as u16).to_ne_bytes();
                }
            }
            Self::U32 => bytes[..4 * indices.len()].copy_from_slice(bytemuck::cast_slice(indices)),
        }
    }

    /// How many vertices indices of this width can tell apart.
    pub(crate) fn reach(self) -> u64 {
        1 << (8 * self.bytes())
    }
}

/// An index buffer of any width.
#[derive(Clone)]
pub(crate) struct Indices {
    pub(crate) width: IndexWidth,
    pub(crate) data: Buffer,
}

impl Indices {
    /// Stores indices, each of which must fit `width`.
    pub(crate) fn new(values: Vec<u32>, width: IndexWidth) -> Result<Self> {
        let len = values.len() * width.bytes();
        if width == IndexWidth::U32 {
            return Ok(Self { width, data: Buffer::from_words(values) });
        }
        let values = Temporary::from(values);
        let data = Buffer::filled(len, |bytes| width.write(&values, bytes))?;
        Ok(Self { width, data })
    }

    pub(crate) fn len(&self) -> usize {
        self.data.bytes().len() / self.width.bytes()
    }

    #[inline]
    pub(crate) fn get(&self, at: usize) -> u32 {
        let bytes = self.data.bytes();
        match self.width {
            IndexWidth::U8 => bytes[at].into(),
            IndexWidth::U16 => u16::from_ne_bytes(bytes.as_chunks().0[at]).into(),
            IndexWidth::U32 => u32::from_ne_bytes(bytes.as_chunks().0[at]),
        }
    }

    /// Appends the indices to `all`, which must already have room for them.
    pub(crate) fn append_to(&self, all: &mut Vec<u32>) {
        let bytes = self.data.bytes();
        match self.width {
            IndexWidth::U8 => all.extend(bytes.iter().map(|&index| u32::from(index))),
            IndexWidth::U16 => all.extend(
                bytes.as_chunks().0.iter().map(|&index| u32::from(u16::from_ne_bytes(index))),
            ),
            IndexWidth::U32 => {
                all.extend(bytes.as_chunks().0.iter().map(|&index| u32::from_ne_bytes(index)))
            }
        }
    }

    pub(crate) fn values(&self, range: Range<usize>) -> impl Iterator<Item = u32> {
        range.map(|at| self.get(at))
    }
}
