//! Primitives that have `KHR_draco_mesh_compression`. All are decoded first, on threads.

#[cfg(feature = "draco")]
mod codec;

use super::buffers::Buffers;
use super::json::{Object, Whole};
use super::schema::{DRACO, DracoPrimitive, Primitive, Root};
use crate::assemble::Stream;
use crate::base::error::{Error, Result};
use crate::base::{memory, parallel};
use crate::formats::job::Job;
#[cfg(feature = "draco")]
use codec::decode;
use std::collections::{HashMap, HashSet};

/// The compressed bytes that are worth a thread: they take longer to decode than it takes to start.
const BYTES_FOR_A_THREAD: usize = 2 << 10;

/// How large a primitive's accessors say that it is.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "draco"), allow(dead_code))]
struct Stated {
    vertices: usize,
    triangles: usize,
    attributes: usize,
}

/// What one view of compressed data holds.
struct Geometry {
    /// The corners of the triangles. A point cloud has none.
    indices: Option<Stream<'static>>,
    /// Each attribute's number, and a value for every vertex.
    attributes: Vec<(usize, Result<Stream<'static>>)>,
}

/// The decoded data of each view, by the view's number. A view that cannot be decoded is only a fault
/// if a node shows its mesh.
pub(super) struct Decoded(HashMap<usize, Result<Geometry>>);

/// The decoded data of one primitive.
pub(super) struct Parts<'d> {
    geometry: &'d Geometry,
    extension: DracoPrimitive<'d>,
}

#[cfg(not(feature = "draco"))]
fn decode(_: &[u8], _: Stated) -> Result<Geometry> {
    Err(Error::lacks_feature("draco"))
}

/// The primitive's Draco extension. `None` if it has none, or if the extension is optional and the
/// primitive also has plain data for readers that lack the codec.
fn extension_of<'a>(root: &Root, primitive: &Primitive<'a>) -> Result<Option<DracoPrimitive<'a>>> {
    if primitive.extensions.is_none() {
        return Ok(None);
    }
    let is_plain = |index: &Whole| {
        root.accessors.get(index.0).is_some_and(|accessor| accessor.buffer_view.is_some())
    };
    let mut accessors = primitive.attributes.entries().map(|(_, index)| index);
    if !root.requires(DRACO) && accessors.all(is_plain) && primitive.indices.iter().all(is_plain) {
        return Ok(None);
    }
    Object::of_any(primitive.extensions).field(DRACO)
}

fn stated_size(root: &Root, primitive: &Primitive) -> Stated {
    let count = |index: &Whole| root.accessors.get(index.0).map_or(0, |accessor| accessor.count.0);
    let vertices = primitive.attributes.get("POSITION").map_or(0, count);
    let corners = primitive.indices.as_ref().map_or(vertices, count);
    let is_strip = primitive.mode == Some(Whole(gl::TRIANGLE_STRIP as usize));
    let triangles = if is_strip { corners } else { corners / 3 };
    Stated { vertices, triangles, attributes: primitive.attributes.entries().count() }
}

impl Decoded {
    pub(super) fn new(root: &Root, buffers: &Buffers, job: &Job) -> Result<Self> {
        let (mut tasks, mut views, mut packed_bytes) = (Vec::new(), HashSet::new(), 0);
        for primitive in root.meshes.iter().flat_map(|mesh| mesh.primitives.iter()) {
            if let Ok(Some(DracoPrimitive { buffer_view, .. })) = extension_of(root, primitive)
                && views.insert(buffer_view.0)
            {
                let packed = buffers.view(buffer_view).map(|(bytes, _)| bytes);
                packed_bytes += packed.as_ref().map_or(0, |bytes| bytes.len());
                memory::push(&mut tasks, (buffer_view.0, packed, stated_size(root, primitive)))?;
            }
        }
        if tasks.is_empty() {
            return Ok(Self(HashMap::new()));
        }
        let decoded = parallel::map(
            job.threads(tasks.len().min(packed_bytes / BYTES_FOR_A_THREAD)),
            tasks,
            |(view, packed, stated)| {
                let in_view = |error: Error| error.within(format!("bufferViews[{view}]"));
                (view, packed.and_then(|packed| decode(packed, stated).map_err(in_view)))
            },
            |_| job.report_progress(0.0),
        )?;
        Ok(Self(decoded.into_iter().collect()))
    }

    /// `None` for a primitive that is not compressed.
    pub(super) fn of<'d>(
        &'d self,
        root: &Root,
        primitive: &Primitive<'d>,
    ) -> Result<Option<Parts<'d>>> {
        let Some(extension) = extension_of(root, primitive)? else { return Ok(None) };
        let geometry = self.0[&extension.buffer_view.0].as_ref().map_err(Error::clone)?;
        Ok(Some(Parts { geometry, extension }))
    }
}

impl Parts<'_> {
    /// `None` for an attribute that lies beside the compressed data, as plain data.
    pub(super) fn attribute(&self, name: &str) -> Result<Option<&Stream<'static>>> {
        let Some(number) = self.extension.attributes.get(name) else { return Ok(None) };
        match self.geometry.attributes.iter().find(|(id, _)| *id == number.0) {
            Some((_, stream)) => stream.as_ref().map(Some).map_err(Error::clone),
            None => Err(Error::malformed(format!("the Draco data has no attribute {number}"))),
        }
    }

    /// The corners of the triangles.
    pub(super) fn indices(&self) -> Option<Stream<'static>> {
        self.geometry.indices.clone()
    }
}
