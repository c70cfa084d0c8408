//! Decodes a buffer view that has `KHR_meshopt_compression` or `EXT_meshopt_compression`.

use super::json::Object;
use super::schema::{BufferView, MESHOPT, MeshoptView};
use crate::base::error::{Error, Result, quoted};
use crate::base::memory::{self, Temporary};
use crate::base::meshopt::{self, Codec};
use meshoptimizer_rs::codec;

/// The extension of a view, if it has it under either name.
pub(super) fn of_view<'a>(view: &BufferView<'a>) -> Result<Option<MeshoptView<'a>>> {
    let extensions = Object::of_any(view.extensions);
    let name = MESHOPT.into_iter().find(|name| extensions.get(name).is_some());
    name.map_or(Ok(None), |name| extensions.field(name))
}

pub(super) fn decode(view: &MeshoptView, packed: &[u8]) -> Result<Temporary<u8>> {
    meshopt::require_feature()?;
    let (count, stride) = (view.count.0, view.byte_stride.0);
    let size = meshopt::decoded_size(packed, count, stride)?;
    let mode = match &*view.mode {
        "ATTRIBUTES" => Codec::Elements,
        "TRIANGLES" => Codec::Triangles,
        "INDICES" => Codec::Indices,
        other => {
            let cause = format!("the meshopt mode {} is unknown", quoted(other));
            return Err(Error::unsupported(cause));
        }
    };
    let mut bytes = Temporary::from(memory::zeroed(size)?);
    mode.decode(packed, stride, &mut bytes)?;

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
    filter(&mut bytes, count, stride, &mut meshopt::workspace()).map_err(meshopt::damaged)?;
    Ok(bytes)
}
