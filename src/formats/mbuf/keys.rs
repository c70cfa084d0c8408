//! The compressed keys of joints, in version 3 of the ANIM chunk.
//!
//! A block of tables has the values of all curves key after key, which suits playing. The codec wants
//! neighbours that are alike, so here the times and values of all blocks go into streams, curve after
//! curve. What is left of a block is its outline.

use super::packed;
use super::wire::{Cursor, Wire};
use crate::base::error::Result;
use crate::base::memory::{self, Gather, Temporary};
use crate::base::order::Order;
use crate::model::{Buffer, JointTables, TableShape};

/// How one stream of values stores them.
struct ValueLayout {
    /// The bytes of a value.
    size: usize,
    /// The bytes that a value is padded to.
    stride: usize,
}

const VALUE_LAYOUTS: [ValueLayout; 3] = [
    ValueLayout { size: 6, stride: 8 },
    ValueLayout { size: 12, stride: 12 },
    ValueLayout { size: 16, stride: 16 },
];

/// The stream that takes a table's values, or `None` if the table stays whole in the outline. Tables of
/// constants stay, since they often repeat from clip to clip.
fn stream_of(shape: &TableShape) -> Option<usize> {
    if shape.keys <= 1 {
        return None;
    }
    VALUE_LAYOUTS.iter().position(|layout| layout.size == shape.value_bytes)
}

/// Takes blocks apart, and collects their times and values in streams.
#[derive(Default)]
pub(super) struct Splitter {
    /// The time of each key, as the bits of a float.
    times: Vec<u32>,
    values: [Vec<u8>; 3],
}

impl Splitter {
    /// Moves a block's times and values to the streams, and returns its outline.
    pub(super) fn split(&mut self, tables: &JointTables) -> Result<Vec<u8>> {
        let (mut block, mut outline) = (tables.0.bytes(), Vec::new());
        while let Some(shape) = block.first_chunk().and_then(TableShape::of) {
            let mut take = |size: usize| block.split_off(..size).unwrap_or_default();
            let (head, times) = (take(TableShape::HEAD_BYTES), take(4 * shape.keys));
            let (middle, size) = (take(shape.middle_bytes), shape.value_bytes);
            let values = take((shape.rows * shape.curves * size).next_multiple_of(4));
            let Some(stream) = stream_of(&shape) else {
                memory::extend(
                    &mut outline,
                    [head, times, middle, values].into_iter().flatten().copied(),
                )?;
                continue;
            };
            memory::extend(&mut outline, head.iter().chain(middle).copied())?;
            memory::extend(
                &mut self.times,
                times.as_chunks().0.iter().map(|&bits| u32::from_le_bytes(bits)),
            )?;
            let (out, stride) = (&mut self.values[stream], VALUE_LAYOUTS[stream].stride);
            memory::reserve(out, shape.rows * shape.curves * stride, 0)?;
            for curve in 0..shape.curves {
                for row in 0..shape.rows {
                    out.extend_from_slice(&values[(row * shape.curves + curve) * size..][..size]);
                    out.resize(out.len() + stride - size, 0);
                }
            }
        }
        Ok(outline)
    }

    /// Writes the streams. Clips have few distinct times, so those are listed once, and each key has an
    /// index into that list.
    pub(super) fn write(self, out: &mut Vec<u8>) -> Result<()> {
        let mut distinct = memory::copied(&self.times)?;
        distinct.order_by_key(|&bits| bits as usize);
        distinct.dedup();
        let numbers =
            self.times.iter().map(|bits| distinct.partition_point(|other| other < bits) as u32);
        let numbers = numbers.gather()?;
        distinct.put(out);
        packed::put_elements(bytemuck::cast_slice(&numbers), 4, out)?;
        for (values, layout) in self.values.iter().zip(VALUE_LAYOUTS) {
            packed::put_elements(values, layout.stride, out)?;
        }
        Ok(())
    }
}

/// A decoded stream, and how much of it has been used.
struct Supply {
    data: Buffer,
    used: usize,
}

impl Supply {
    fn new(from: &mut Cursor, stride: usize) -> Result<Self> {
        Ok(Self { data: packed::take_elements(from, stride)?, used: 0 })
    }

    fn take(&mut self, count: usize, stride: usize) -> Option<&[u8]> {
        let taken = self.data.bytes()[self.used..].get(..count.checked_mul(stride)?)?;
        self.used += taken.len();
        Some(taken)
    }
}

/// Puts blocks together again, from their outlines and the streams.
pub(super) struct Joiner {
    distinct_times: Temporary<u32>,
    times: Supply,
    values: Vec<Supply>,
}

impl Joiner {
    pub(super) fn new(from: &mut Cursor) -> Result<Self> {
        let (distinct_times, times) = (from.get::<Vec<u32>>()?.into(), Supply::new(from, 4)?);
        let values = VALUE_LAYOUTS.iter().map(|layout| Supply::new(from, layout.stride));
        Ok(Self { distinct_times, times, values: values.collect::<Result<_>>()? })
    }

    pub(super) fn join(&mut self, mut outline: &[u8], from: &Cursor) -> Result<JointTables> {
        let mut block = Temporary::<u8>::new();
        let short = || from.fault("a block of keys does not fit its streams");
        while !outline.is_empty() {
            let shape = outline.first_chunk().and_then(TableShape::of).ok_or_else(short)?;
            let mut copy = |size: usize, block: &mut Vec<u8>| {
                memory::extend(block, outline.split_off(..size).ok_or_else(short)?.iter().copied())
            };
            copy(TableShape::HEAD_BYTES, &mut block)?;
            let (count, size) = (shape.rows.saturating_mul(shape.curves), shape.value_bytes);
            let Some(stream) = stream_of(&shape) else {
                copy(shape.keys.saturating_mul(4), &mut block)?;
                copy(shape.middle_bytes, &mut block)?;
                let values = count.saturating_mul(size).checked_next_multiple_of(4);
                copy(values.ok_or_else(short)?, &mut block)?;
                continue;
            };
            for &number in self.times.take(shape.keys, 4).ok_or_else(short)?.as_chunks().0 {
                let time = self.distinct_times.get(u32::from_le_bytes(number) as usize);
                memory::extend(&mut block, time.ok_or_else(short)?.to_le_bytes())?;
            }
            copy(shape.middle_bytes, &mut block)?;
            let stride = VALUE_LAYOUTS[stream].stride;
            let values = self.values[stream].take(count, stride).ok_or_else(short)?;
            memory::reserve(&mut block, values.len(), 0)?;
            for row in 0..shape.rows {
                for curve in 0..shape.curves {
                    block.extend_from_slice(&values[(curve * shape.rows + row) * stride..][..size]);
                }
            }
            let padded = block.len().next_multiple_of(4);
            block.resize(padded, 0);
        }
        Ok(JointTables(Buffer::filled(block.len(), |bytes| bytes.copy_from_slice(&block))?))
    }
}
