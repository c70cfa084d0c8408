//! Turns Draco data into streams, within the load's limits.

use super::{Geometry, Stated};
use crate::assemble::{ArrayType, Element, Stream};
use crate::base::error::{Error, Result};
use crate::base::limits::{self, Resource};
use crate::base::memory::{self, Gather, Lease, Temporary};
use draco_core::{
    DataType, DecodeLimits, DecoderBuffer, ErrorKind, Mesh, MeshDecoder, PointAttribute, PointIndex,
};

/// About what the decoder holds for each value of an attribute, and for each triangle.
const WORKING_BYTES_PER_VALUE: usize = 40;
const WORKING_BYTES_PER_TRIANGLE: usize = 64;

/// The bytes of the largest value that an attribute can have: four doubles.
const LARGEST_VALUE: u64 = 32;

/// How many times larger than its accessors state a mesh may be. Encoders split vertices, and not all
/// exporters then correct their accessors.
const SLACK: usize = 4;

/// The mesh, or `None` if it is more than `factor` times as large as stated. The lease covers what
/// the decoder may take.
fn decode_within(packed: &[u8], stated: Stated, factor: usize) -> Result<Option<(Mesh, Lease)>> {
    let most = |count: usize| count.saturating_mul(factor).saturating_add(1024);
    let (vertices, triangles) = (most(stated.vertices), most(stated.triangles));
    let values = vertices.saturating_mul(stated.attributes);
    let working_memory = Lease::new(
        (values.saturating_mul(WORKING_BYTES_PER_VALUE))
            .saturating_add(triangles.saturating_mul(WORKING_BYTES_PER_TRIANGLE)),
    )?;
    let limits = DecodeLimits::default()
        .with_max_points(vertices as u64)
        .with_max_faces(triangles as u64)
        .with_max_decoded_bytes((values as u64).saturating_mul(LARGEST_VALUE));
    let mut mesh = Mesh::new();
    match MeshDecoder::new().decode(&mut DecoderBuffer::new(packed).with_limits(limits), &mut mesh)
    {
        Ok(()) => Ok(Some((mesh, working_memory))),
        Err(fault) if fault.kind() == ErrorKind::LimitExceeded && factor < SLACK => Ok(None),
        Err(fault) => Err(Error::malformed(format!("its Draco data is damaged: {fault}"))),
    }
}

pub(super) fn decode(packed: &[u8], stated: Stated) -> Result<Geometry> {
    let mut factor = 1;
    let (mesh, _working_memory) = loop {
        match decode_within(packed, stated, factor)? {
            Some(decoded) => break decoded,
            None => factor *= 2,
        }
    };
    let attributes = (0..mesh.num_attributes()).map(|number| {
        let attribute = mesh.attribute(number);
        (attribute.unique_id() as usize, values_of(attribute, mesh.num_points()))
    });
    Ok(Geometry { attributes: attributes.gather()?, indices: indices_of(&mesh)? })
}

fn indices_of(mesh: &Mesh) -> Result<Option<Stream<'static>>> {
    if mesh.num_faces() == 0 {
        return Ok(None);
    }
    let corners = mesh.faces().as_flattened();
    limits::spend(Resource::UnpackedBytes, size_of_val(corners) as u64)?;
    let indices = corners.iter().map(|point| point.0).gather_temporary()?;
    Ok(Some(Stream::owning_indices(indices)))
}

fn element_of(attribute: &PointAttribute) -> Result<Element> {
    let kind = match attribute.data_type() {
        DataType::Int8 => ArrayType::I8,
        DataType::Uint8 | DataType::Bool => ArrayType::U8,
        DataType::Int16 => ArrayType::I16,
        DataType::Uint16 => ArrayType::U16,
        DataType::Int32 => ArrayType::I32,
        DataType::Uint32 => ArrayType::U32,
        DataType::Float32 => ArrayType::F32,
        DataType::Float64 => ArrayType::F64,
        other => return Err(Error::unsupported(format!("its Draco data has the type {other:?}"))),
    };
    match attribute.num_components() {
        count @ 1..=4 => Ok(Element::new(kind, count.into(), attribute.normalized())),
        count => Err(Error::unsupported(format!("its Draco data has {count} components"))),
    }
}

/// Draco stores each distinct value once. The stream has a value for every vertex.
fn values_of(attribute: &PointAttribute, vertices: usize) -> Result<Stream<'static>> {
    let element = element_of(attribute)?;
    let (size, stride) = (element.bytes(), attribute.byte_stride() as usize);
    limits::spend(Resource::UnpackedBytes, vertices.saturating_mul(size) as u64)?;
    let mut values = Temporary::from(memory::zeroed(vertices.saturating_mul(size))?);
    let distinct = attribute.buffer().data();
    for (vertex, to) in values.chunks_exact_mut(size).enumerate() {
        let number = attribute.mapped_index(PointIndex(vertex as u32)).0 as usize;
        let value = distinct.get(number.saturating_mul(stride)..).and_then(|rest| rest.get(..size));
        let lacking =
            || Error::malformed(format!("its Draco data has no value for vertex {vertex}"));
        to.copy_from_slice(value.ok_or_else(lacking)?);
    }
    Ok(Stream::owning_bytes(values, element).little_endian())
}
