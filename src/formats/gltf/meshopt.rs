//! Decodes a buffer view that has `KHR_meshopt_compression` or `EXT_meshopt_compression`.

use super::json::Object;
use super::schema::{BufferView, MESHOPT, MeshoptView};
use crate::base::error::{Error, Result};
use crate::base::memory::Temporary;

/// The extension of a view, if it has it under either name.
pub(super) fn of_view<'a>(view: &BufferView<'a>) -> Result<Option<MeshoptView<'a>>> {
    let extensions = Object::of_any(view.extensions);
    let name = MESHOPT.into_iter().find(|name| extensions.get(name).is_some());
    name.map_or(Ok(None), |name| extensions.field(name))
}

#[cfg(not(feature = "meshopt"))]
pub(super) fn decode(_: &MeshoptView, _: &[u8]) -> Result<Temporary<u8>> {
    Err(Error::lacks_feature("meshopt"))
}

#[cfg(feature = "meshopt")]
pub(super) fn decode(view: &MeshoptView, packed: &[u8]) -> Result<Temporary<u8>> {
    use crate::base::error::quoted;
    use crate::base::limits::{self, Resource};
    use crate::base::memory;
    use meshoptimizer_rs::{Limits, Workspace, codec};

    /// The densest mode spends two bits on the 256 bytes of one channel of a block.
    const HIGHEST_RATIO: usize = 1024;

    let (count, stride) = (view.count.0, view.byte_stride.0);
    let size = count.saturating_mul(stride);
    if size / HIGHEST_RATIO > packed.len() {
        let length = packed.len();
        return Err(Error::malformed(format!(
            "{length} bytes of meshopt data cannot hold {count} elements of {stride} bytes"
        )));
    }
    let decode = match &*view.mode {
        "ATTRIBUTES" => codec::decode_vertex_buffer_into,
        "TRIANGLES" => codec::decode_index_buffer_into,
        "INDICES" => codec::decode_index_sequence_into,
        other => {
            return Err(Error::unsupported(format!(
                "the meshopt mode {} is unknown",
                quoted(other)
            )));
        }
    };
    limits::spend(Resource::UnpackedBytes, size as u64)?;
    let mut bytes = Temporary::from(memory::zeroed(size)?);
    let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX });
    let damaged = |fault| Error::malformed(format!("its meshopt data is damaged: {fault}"));
    decode(&mut bytes, count, stride, packed, workspace).map_err(damaged)?;

    let filter = match view.filter.as_deref() {
        None | Some("NONE") => return Ok(bytes),
        Some("OCTAHEDRAL") => codec::decode_filter_oct,
        Some("QUATERNION") => codec::decode_filter_quat,
        Some("EXPONENTIAL") => codec::decode_filter_exp,
        Some("COLOR") => codec::decode_filter_color,
        Some(other) => {
            let cause = format!("the meshopt filter {} is unknown", quoted(other));
            return Err(Error::unsupported(cause));
        }
    };
    filter(&mut bytes, count, stride, workspace).map_err(damaged)?;
    Ok(bytes)
}
