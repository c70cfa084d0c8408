//! meshoptimizer's codecs, and what all calls into that crate share.

use super::error::{Error, Result};
use super::limits::{self, Resource};
use meshoptimizer_rs::codec::{self, IndexEncoding, VertexEncoding};
use meshoptimizer_rs::{Limits, Workspace};

/// Returns scratch space without meshoptimizer's own limits, since callers bound the sizes that
/// they pass.
pub(crate) fn workspace() -> Workspace {
    Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX })
}

/// Translates a failure on data that is known to be valid, and so can only be too large.
pub(crate) fn failure(what: &str, fault: meshoptimizer_rs::Error) -> Error {
    match fault {
        meshoptimizer_rs::Error::AllocationFailed => Error::out_of_memory(),
        other => Error::too_large(format!("{what}: {other}")),
    }
}

pub(crate) fn damaged(fault: meshoptimizer_rs::Error) -> Error {
    Error::malformed(format!("its meshopt data is damaged: {fault}"))
}

/// Fails in a build without the `meshopt` feature. It is inlined, so that such a build leaves out
/// the code after each call.
#[inline(always)]
pub(crate) fn require_feature() -> Result<()> {
    if cfg!(feature = "meshopt") { Ok(()) } else { Err(Error::lacks_feature("meshopt")) }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Codec {
    /// Anything whose size is a multiple of 4, up to 256 bytes.
    Elements,
    /// Indices of triangles. The codec may start a triangle at another corner.
    Triangles,
    Indices,
}

impl Codec {
    /// Fills `out` with elements of `stride` bytes.
    pub(crate) fn decode(self, packed: &[u8], stride: usize, out: &mut [u8]) -> Result<()> {
        require_feature()?;
        let decode = match self {
            Self::Elements => codec::decode_vertex_buffer_into,
            Self::Triangles => codec::decode_index_buffer_into,
            Self::Indices => codec::decode_index_sequence_into,
        };
        let count = out.len().checked_div(stride).unwrap_or(0);
        decode(out, count, stride, packed, &mut workspace()).map_err(damaged)
    }
}

/// Returns the size of `count` decoded elements and charges it to the load. Fails if `packed` is
/// too short to hold that many.
pub(crate) fn decoded_size(packed: &[u8], count: usize, stride: usize) -> Result<usize> {
    /// The densest mode spends two bits on the 256 bytes of one channel of a block.
    const HIGHEST_RATIO: usize = 1024;
    require_feature()?;
    let (size, length) = (count.saturating_mul(stride), packed.len());
    if size / HIGHEST_RATIO > length {
        return Err(Error::malformed(format!(
            "{length} bytes of meshopt data cannot hold {count} elements of {stride} bytes"
        )));
    }
    limits::spend(Resource::UnpackedBytes, size as u64).map(|()| size)
}

const CANNOT_COMPRESS: &str = "the data cannot be compressed";

/// glTF's `EXT_meshopt_compression` allows only version 0. Version 1 is smaller.
pub(crate) fn encode_elements(bytes: &[u8], stride: usize, version: u8) -> Result<Vec<u8>> {
    const EFFORT: u8 = 2;
    require_feature()?;
    let encode = |encoding| {
        codec::encode_vertex_buffer(bytes, bytes.len() / stride, stride, encoding, &mut workspace())
    };
    let packed = VertexEncoding::new(version, EFFORT).and_then(encode);
    packed.map_err(|fault| failure(CANNOT_COMPRESS, fault))
}

pub(crate) fn encode_indices(indices: &[u32], are_triangles: bool) -> Result<Vec<u8>> {
    require_feature()?;
    let encode =
        if are_triangles { codec::encode_index_buffer } else { codec::encode_index_sequence };
    let packed = encode(indices, IndexEncoding::DEFAULT, &mut workspace());
    packed.map_err(|fault| failure(CANNOT_COMPRESS, fault))
}
