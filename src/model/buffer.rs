//! Vertex and index storage, shared between the models made from one load.

use crate::error::Result;
use crate::memory;
use std::ops::Range;
use std::sync::Arc;

/// Immutable bytes, aligned to 4.
#[derive(Clone, Default)]
pub(crate) struct Buffer {
    words: Arc<Vec<u32>>,
    len: usize,
}

impl Buffer {
    pub(crate) fn from_words(mut words: Vec<u32>) -> Self {
        words.shrink_to_fit();
        Self { len: words.len() * 4, words: Arc::new(words) }
    }

    /// A buffer of `len` bytes, which `fill` receives zeroed.
    pub(crate) fn filled(len: usize, fill: impl FnOnce(&mut [u8])) -> Result<Self> {
        let mut words: Vec<u32> = memory::zeroed(len.div_ceil(4))?;
        fill(&mut bytemuck::cast_slice_mut(&mut words)[..len]);
        Ok(Self { words: Arc::new(words), len })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len]
    }

    /// Copies the data first if another model shares it.
    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(Arc::make_mut(&mut self.words).as_mut_slice())[..self.len]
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

    /// Index 65535 stays free, because some contexts always treat it as a restart.
    pub(crate) fn usual_for(vertex_count: usize) -> Self {
        if vertex_count <= 65_535 { Self::U16 } else { Self::U32 }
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
    /// Every value must fit `width`.
    pub(crate) fn new(values: Vec<u32>, width: IndexWidth) -> Result<Self> {
        let len = values.len() * width.bytes();
        let data = match width {
            IndexWidth::U32 => Buffer::from_words(values),
            IndexWidth::U16 => Buffer::filled(len, |bytes| {
                let narrow: &mut [u16] = bytemuck::cast_slice_mut(bytes);
                narrow.iter_mut().zip(&values).for_each(|(to, &from)| *to = from as u16);
            })?,
            IndexWidth::U8 => Buffer::filled(len, |bytes| {
                bytes.iter_mut().zip(&values).for_each(|(to, &from)| *to = from as u8);
            })?,
        };
        Ok(Self { width, data })
    }

    pub(crate) fn len(&self) -> usize {
        self.data.len / self.width.bytes()
    }

    pub(crate) fn get(&self, at: usize) -> u32 {
        match self.width {
            IndexWidth::U8 => self.data.bytes()[at].into(),
            IndexWidth::U16 => bytemuck::cast_slice::<u32, u16>(&self.data.words)[at].into(),
            IndexWidth::U32 => self.data.words[at],
        }
    }

    pub(crate) fn values(&self, range: Range<usize>) -> impl Iterator<Item = u32> {
        range.map(|at| self.get(at))
    }
}
