//! The caller's vertices, indices and meshes. Vertices keep their number and their order.

use super::data::{Array, IndexArray, ModelData};
use crate::assemble::{
    ArrayType, Builder, Corners, Element, InfluenceSet, Influences, Part, Placing, Source, Stream,
    Surface,
};
use crate::base::error::{Error, Place, Result, quoted};
use crate::base::memory::Gather;
use crate::base::order::Order;
use crate::base::parallel::Threads;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::{
    Attribute, AttributeId, ComponentType, Geometry, Influence, Layout, Mesh, Pack, Primitive,
    check_buffer_size,
};
use glam::{DVec3, Mat4, Vec4};

/// Returns the geometry, and the offset that recentring took off every position.
pub(super) fn read(data: &ModelData, job: &mut Job) -> Result<(Geometry, DVec3)> {
    let layout = layout(data)?;
    check_buffer_size(data.vertex_count.saturating_mul(layout.stride))?;
    let mut surface = Surface::new(Primitive::Triangles, data.vertex_count, corners(data)?);
    let (mut joints, mut weights, mut offset) = (Vec::new(), Vec::new(), DVec3::ZERO);
    for array in data.arrays {
        let mut stream = stream(array, data.vertex_count)?;
        check_values(array, &stream, &surface, data.joints.len())?;
        if array.has_precise_positions() && job.options.recenter && data.joints.is_empty() {
            (stream, offset) = recentered(array, data.vertex_count)?;
        }
        match array.id {
            AttributeId::JOINTS => joints.push(stream.padded_with_zeros()),
            AttributeId::WEIGHTS => weights.push(stream.padded_with_zeros()),
            id => surface.add(id, stream),
        }
    }
    if !joints.is_empty() {
        let sets = joints
            .into_iter()
            .zip(weights)
            .map(|(joints, weights)| InfluenceSet { joints, weights });
        surface.influences = Influences::Sets(sets.collect());
    }
    if surface.replace_zero_normals()? {
        job.warn(WarningKind::Repaired, Place::Whole, "normals of length 0 are replaced");
    }

    let joints = (0..data.joints.len()).map(|joint| joint as u16).gather()?;
    let placing = Some(Placing { matrix: Mat4::IDENTITY, joints, carrier: None });
    let mut builder = Builder::default();
    builder.add_part(Part { surface: &surface, placing, first_target: 0, is_one_mesh: false })?;
    for mesh in meshes(data, surface.corners.count(), job)? {
        builder.add_mesh(mesh)?;
    }
    Ok((builder.finish(layout, Vec::new(), Threads(job.options.threads))?, offset))
}

/// How messages name an array.
fn label(array: &Array) -> String {
    array.id.name().map_or_else(|| quoted(array.name), String::from)
}

/// Checks the arrays' shapes and chooses their storage. Standard attributes are stored as a glTF
/// file's are, and custom ones keep their type.
fn layout(data: &ModelData) -> Result<Layout> {
    let count = |id| data.arrays.iter().filter(|array| array.id == id).count();
    if count(AttributeId::POSITION) == 0 && data.vertex_count > 0 {
        return Err(Error::argument("there is no array of positions"));
    }
    let has_signs = count(AttributeId::TANGENT) > 0 && count(AttributeId::BITANGENT) == 0;
    let mut attributes = vec![Attribute::floats(AttributeId::POSITION, 3)];
    for array in data.arrays {
        let (allowed, stored) = match array.id {
            AttributeId::POSITION | AttributeId::NORMAL | AttributeId::BITANGENT => (3..=3, 3),
            AttributeId::TEXCOORD | AttributeId::TEXCOORD1 => (2..=2, 2),
            AttributeId::TANGENT => (3..=4, if has_signs { 4 } else { 3 }),
            AttributeId::COLOR => (3..=4, 4),
            _ => (1..=4, array.components as u8),
        };
        if !allowed.contains(&array.components) {
            let (least, most) = allowed.into_inner();
            let expected =
                if least == most { least.to_string() } else { format!("{least} to {most}") };
            return Err(Error::argument(format!(
                "{} has {} components; expected {expected}",
                label(array),
                array.components
            )));
        }
        match array.id {
            AttributeId::JOINTS | AttributeId::WEIGHTS => {}
            id if count(id) > 1 => {
                return Err(Error::argument(format!("{} is given twice", label(array))));
            }
            AttributeId::POSITION => {}
            id if id < AttributeId::FIRST_CUSTOM => attributes.push(Attribute::floats(id, stored)),
            id => {
                let kind = array.kind.component_type().unwrap_or(ComponentType::F32);
                let plain = Attribute::new(id, stored, kind, array.normalized && !kind.is_float());
                attributes.push(Attribute { name: array.name.to_owned().into(), ..plain });
            }
        }
    }
    let widths =
        |id| data.arrays.iter().filter(move |array| array.id == id).map(|array| array.components);
    if !widths(AttributeId::JOINTS).eq(widths(AttributeId::WEIGHTS)) {
        return Err(Error::argument("joints and weights must have the same number of components"));
    }
    if count(AttributeId::JOINTS) > 0 {
        if data.joints.is_empty() {
            return Err(Error::argument("the vertices have joints, but there is no skeleton"));
        }
        attributes.extend(Influence::attributes(data.joints.len()));
    }
    let sign_pack = if has_signs { Pack::TangentW } else { Pack::None };
    Ok(Layout { sign_pack, ..Layout::packed(attributes)? })
}

fn element_and_stride(array: &Array) -> (Element, usize) {
    let element = Element::new(array.kind, array.components, array.normalized);
    (element, if array.stride == 0 { element.bytes() } else { array.stride })
}

fn stream<'a>(array: &Array<'a>, count: usize) -> Result<Stream<'a>> {
    let (element, stride) = element_and_stride(array);
    let (name, size) = (label(array), element.bytes());
    if stride < size {
        return Err(Error::argument(format!(
            "{name} has a stride of {stride} bytes, and elements of {size}"
        )));
    }
    Stream::new(array.bytes, count, stride, element).ok_or_else(|| {
        let found = array.bytes.len();
        let whole = found.checked_sub(size).map_or(0, |room| room / stride + 1);
        Error::argument(format!(
            "{name} has {whole} elements in its {found} bytes; expected {count}"
        ))
    })
}

fn check_values(
    array: &Array,
    stream: &Stream,
    surface: &Surface,
    joint_count: usize,
) -> Result<()> {
    let source = Source::Picked(stream.clone().padded_with_zeros());
    let fault = |vertex: usize, cause: &str| {
        let value = &stream.get(vertex).to_array()[..array.components];
        Err(Error::argument(format!("{}[{vertex}] is {value:?}, {cause}", label(array))))
    };
    if let Some(vertex) = surface.first_non_finite(&source) {
        return fault(vertex, "which is not finite");
    }
    let is_joint = |value: Vec4| {
        value == value.floor()
            && value.min_element() >= 0.0
            && value.max_element() < joint_count as f32
    };
    if array.id == AttributeId::JOINTS
        && let Some(vertex) = surface.first_where(&source, |value| !is_joint(value))
    {
        return fault(vertex, &format!("but the skeleton has {joint_count} joints"));
    }
    if array.id == AttributeId::WEIGHTS
        && let Some(vertex) = surface.first_where(&source, |value| value.min_element() < 0.0)
    {
        return fault(vertex, "but a weight cannot be negative");
    }
    Ok(())
}

/// Takes the centre off doubles before they become floats, and returns that centre.
fn recentered(array: &Array, count: usize) -> Result<(Stream<'static>, DVec3)> {
    let (_, stride) = element_and_stride(array);
    let elements = array.bytes.chunks(stride).take(count);
    let points =
        elements.map(|bytes| bytemuck::pod_read_unaligned::<DVec3>(&bytes[..size_of::<DVec3>()]));
    let ends = [DVec3::min, DVec3::max].map(|pick| points.clone().reduce(pick).unwrap_or_default());
    let centre = ends[0].midpoint(ends[1]);
    let moved = points.map(|point| (point - centre).as_vec3()).gather_temporary()?;
    Ok((Stream::owning(moved, Element::floats(3)), centre))
}

fn corners<'a>(data: &ModelData<'a>) -> Result<Corners<'a>> {
    let Some(IndexArray { bytes, kind }) = data.indices else {
        return Ok(Corners::in_order(data.vertex_count));
    };
    let stream =
        Stream::new(bytes, bytes.len() / kind.bytes(), kind.bytes(), Element::new(kind, 1, false));
    let stream = stream.filter(|_| !kind.is_float() && bytes.len().is_multiple_of(kind.bytes()));
    let corners =
        Corners::indexed(stream.ok_or_else(|| Error::argument("indices must be whole integers"))?);
    if let Some((at, index)) = corners.first_out_of_range(data.vertex_count) {
        let index =
            if kind == ArrayType::U32 { i64::from(index) } else { i64::from(index.cast_signed()) };
        return Err(Error::argument(format!(
            "indices[{at}] is {index}, but there are {} vertices",
            data.vertex_count
        )));
    }
    Ok(corners)
}

/// Checks the meshes and sorts them: triangles, then lines, then points, each in the caller's
/// order.
fn meshes(data: &ModelData, corner_count: usize, job: &mut Job) -> Result<Vec<Mesh>> {
    let corners = if data.indices.is_some() { "indices" } else { "vertices" };
    if data.meshes.is_empty() {
        if !corner_count.is_multiple_of(3) {
            return Err(Error::argument(format!(
                "{corner_count} {corners} make no whole number of triangles"
            )));
        }
        let material = data.materials.first().map(|_| 0);
        let whole = Mesh { material, ..Mesh::new(Primitive::Triangles, 0..corner_count) };
        return Ok(Vec::from_iter((corner_count > 0).then_some(whole)));
    }
    for (number, mesh) in data.meshes.iter().enumerate() {
        let within = |error: Error| error.within(format!("meshes[{number}]"));
        let (first, count, each) = (mesh.first, mesh.count, mesh.primitive.corners());
        if count == 0 || !count.is_multiple_of(each) {
            return Err(within(Error::argument(format!(
                "its count is {count}; expected a positive multiple of {each}"
            ))));
        }
        if first.saturating_add(count) > corner_count {
            return Err(within(Error::argument(format!(
                "it takes {count} {corners} from {first} on, but there are {corner_count}"
            ))));
        }
        if let Some(material) = mesh.material.filter(|&material| material >= data.materials.len()) {
            return Err(within(Error::out_of_range("material", material, data.materials.len())));
        }
    }
    if let Some(unused) = first_unused_corner(data.meshes, corner_count)? {
        let cause =
            format!("some {corners}, from {unused} on, belong to no mesh and are not drawn");
        job.warn(WarningKind::SkippedGeometry, Place::Whole, cause);
    }
    let mut meshes =
        data.meshes.iter().map(|mesh| Mesh { in_node_space: false, ..mesh.clone() }).gather()?;
    meshes.order_by_key(|mesh| mesh.primitive);
    Ok(meshes)
}

fn first_unused_corner(meshes: &[Mesh], corner_count: usize) -> Result<Option<usize>> {
    let mut ranges = meshes.iter().map(Mesh::range).gather_temporary()?;
    ranges.order_by_key(|range| range.start);
    let mut covered = 0;
    for range in ranges.iter() {
        if range.start <= covered {
            covered = covered.max(range.end);
        }
    }
    Ok((covered < corner_count).then_some(covered))
}
