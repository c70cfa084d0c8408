//! The PACK chunk, which has the vertices and indices of a compressed file, and its kind of stream.

use super::wire::{Cursor, Wire};
use crate::base::error::Result;
use crate::base::memory::{self, Gather, Temporary};
use crate::base::meshopt::{self, Codec};
use crate::model::{Buffer, IndexWidth, Indices, Model, Primitive, check_buffer_size};

/// The version of meshoptimizer's vertex codec that is written.
const CODEC_VERSION: u8 = 1;

fn put_stream(count: usize, packed: &[u8], out: &mut Vec<u8>) -> Result<()> {
    memory::reserve(out, 12 + packed.len(), 0)?;
    (count as u32, packed.len() as u64).put(out);
    out.extend_from_slice(packed);
    Ok(())
}

pub(super) fn put_elements(bytes: &[u8], stride: usize, out: &mut Vec<u8>) -> Result<()> {
    check_buffer_size(bytes.len())?;
    if bytes.is_empty() {
        return put_stream(0, &[], out);
    }
    put_stream(bytes.len() / stride, &meshopt::encode_elements(bytes, stride, CODEC_VERSION)?, out)
}

/// Writes two streams: the corners of the triangles, and those of the lines and points.
pub(super) fn put_indices(indices: &Indices, triangles: usize, out: &mut Vec<u8>) -> Result<()> {
    let mut all = memory::with_room(indices.len())?;
    indices.append_to(&mut all);
    let (of_triangles, others) = all.split_at(3 * triangles);
    for (corners, are_triangles) in [(of_triangles, true), (others, false)] {
        let packed = if corners.is_empty() {
            Vec::new()
        } else {
            meshopt::encode_indices(corners, are_triangles)?
        };
        put_stream(corners.len(), &packed, out)?;
    }
    Ok(())
}

pub(super) fn write(model: &Model) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    put_elements(model.vertex_bytes(), model.layout().stride, &mut out)?;
    if let Some(indices) = model.geometry.indices() {
        put_indices(indices, model.count(Primitive::Triangles), &mut out)?;
    }
    Ok(out)
}

/// A stream that has been found, but not decoded.
struct Stream<'a> {
    packed: &'a [u8],
    /// The size in bytes once it is decoded.
    size: usize,
}

impl<'a> Stream<'a> {
    fn take(from: &mut Cursor<'a>, stride: usize) -> Result<Self> {
        let (count, length): (u32, u64) = from.get()?;
        let packed = from.bytes(usize::try_from(length).unwrap_or(usize::MAX))?;
        let size = from.placed(meshopt::decoded_size(packed, count as usize, stride))?;
        Ok(Self { packed, size })
    }

    fn decode(&self, codec: Codec, stride: usize, out: &mut [u8]) -> Result<()> {
        if out.is_empty() { Ok(()) } else { codec.decode(self.packed, stride, out) }
    }
}

fn decoded(size: usize, decode: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<Buffer> {
    check_buffer_size(size)?;
    let mut outcome = Ok(());
    let buffer = Buffer::filled(size, |bytes| outcome = decode(bytes))?;
    outcome.map(|()| buffer)
}

pub(super) fn take_elements(from: &mut Cursor, stride: usize) -> Result<Buffer> {
    let stream = Stream::take(from, stride)?;
    from.placed(decoded(stream.size, |out| stream.decode(Codec::Elements, stride, out)))
}

pub(super) fn take_indices(from: &mut Cursor, width: IndexWidth) -> Result<Indices> {
    // The codecs have no 8-bit indices, so those are decoded as 16 bits and then narrowed.
    let stored = width.max(IndexWidth::U16);
    let stride = stored.bytes();
    let (triangles, others) = (Stream::take(from, stride)?, Stream::take(from, stride)?);
    let data = from.placed(decoded(triangles.size.saturating_add(others.size), |out| {
        let (start, rest) = out.split_at_mut(triangles.size);
        triangles.decode(Codec::Triangles, stride, start)?;
        others.decode(Codec::Indices, stride, rest)
    }))?;
    let indices = Indices { width: stored, data };
    if stored == width {
        return Ok(indices);
    }
    let values: Temporary<u32> = indices.values(0..indices.len()).gather_temporary()?;
    from.require(values.iter().all(|&index| index < 256), "an index does not fit its byte")?;
    Indices::new(values.keep(), width)
}
