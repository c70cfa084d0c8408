//! Buffers written by the obj2buf tool. They stay as stored, apart from byte order and repairs.

mod header;
mod signs;
#[cfg(feature = "cli")]
mod surface;
mod wrapper;
#[cfg(feature = "cli")]
mod write;

#[cfg(feature = "cli")]
pub use write::Obj2buf;

pub(super) use header::has_header;
pub(crate) use wrapper::{is_wrapped, unwrap};

use super::LoadOptions;
use super::job::Job;
use crate::base::error::{Error, Place, Result};
use crate::base::warning::WarningKind;
use crate::model::{
    AttributeId, Buffer, Format, Geometry, IndexWidth, Indices, Layout, Mesh, Model, Pack,
    Primitive, Shortcode, UvOrigin, Vertices, check_buffer_size,
};
use byteorder::NativeEndian;
use header::Description;

pub(super) fn read(file: &[u8], job: &mut Job) -> Result<Model> {
    let description = header::read(file)?;
    let end = description.last_part().end;
    if end < file.len() {
        let cause = format!("{} bytes after the data are ignored", file.len() - end);
        job.warn(WarningKind::Repaired, Place::Byte(end as u64), cause);
    }
    build(file, &description, job)
}

/// The caller's shortcode, unless the file has a header after all. Vertex data can start like a
/// header, so the header has to repeat that shortcode.
pub(crate) fn headerless_shortcode(file: &[u8], options: &LoadOptions) -> Option<Shortcode> {
    let given = Shortcode(options.shortcode?);
    let with_header = given.0 | Shortcode::HEADER;
    let repeats = |stored: &[u8]| {
        [with_header.to_le_bytes(), with_header.to_be_bytes()].iter().any(|bytes| bytes == stored)
    };
    let has_one =
        has_header(file) && (given.has(Shortcode::HEADER) || file.get(2..6).is_some_and(repeats));
    (!has_one && !file.is_empty()).then_some(given)
}

pub(crate) fn read_headerless(file: &[u8], shortcode: Shortcode, job: &mut Job) -> Result<Model> {
    let layout = shortcode.layout()?;
    let code = shortcode.0;
    layout.check().map_err(|cause| Error::argument(format!("shortcode {code:08X}: {cause}")))?;
    let width = shortcode.index_width()?;
    if shortcode.has(Shortcode::RESCALED) {
        let cause = "positions were rescaled, and without a header the scale and bias are lost";
        job.warn(WarningKind::Convention, Place::Whole, cause);
    }
    let mut first_error = None;
    for vertex_bytes in vertex_sizes(file.len(), &layout, width, job.options)? {
        let description = Description {
            layout: layout.clone(),
            shortcode: Some(shortcode),
            big_endian: shortcode.has(Shortcode::BIG_ENDIAN),
            vertices: 0..vertex_bytes,
            indices: width.map(|width| (width, vertex_bytes..file.len())),
        };
        match build(file, &description, job) {
            Ok(model)
                if job.options.vertex_count.is_none_or(|n| n as usize == model.vertex_count()) =>
            {
                return Ok(model);
            }
            outcome => first_error = first_error.or(outcome.err()),
        }
    }
    Err(first_error.unwrap_or_else(|| {
        Error::malformed(format!(
            "{} bytes do not fit the given count and shortcode {code:08X}, whose stride is {}",
            file.len(),
            layout.stride
        ))
    }))
}

/// The sizes that the vertex data of a file without a header may have. A count of vertices gives
/// two where obj2buf's `-s` option may have changed the stride.
fn vertex_sizes(
    file_bytes: usize,
    layout: &Layout,
    width: Option<IndexWidth>,
    options: &LoadOptions,
) -> Result<Vec<usize>> {
    let Some(width) = width else { return Ok(vec![file_bytes]) };
    let mut sizes = Vec::new();
    match (options.index_count, options.vertex_count.map(|count| count as usize)) {
        (Some(count), _) => {
            sizes.extend(file_bytes.checked_sub((count as usize).saturating_mul(width.bytes())));
        }
        (None, Some(count @ 1..)) if count <= file_bytes => {
            sizes.push(count.saturating_mul(layout.stride));
            if signs::at_risk(layout).is_some() {
                let last =
                    signs::stream(layout).nth(count.saturating_mul(layout.attributes.len()) - 1);
                sizes.extend(last.map(|slot| slot.next));
            }
        }
        (None, Some(_)) => {}
        (None, None) => {
            let cause = "an indexed buffer without a header needs its vertex or index count too";
            return Err(Error::argument(cause));
        }
    }
    sizes.retain(|&size| size < file_bytes && (file_bytes - size).is_multiple_of(width.bytes()));
    Ok(sizes)
}

fn build(file: &[u8], description: &Description, job: &mut Job) -> Result<Model> {
    check_buffer_size(description.last_part().end)?;
    let indices = read_indices(file, description)?;
    let highest = indices.as_ref().and_then(|all| all.values(0..all.len()).max());
    let (vertices, was_recovered) = read_vertices(file, description, highest)?;
    let vertices = Vertices::new(description.layout.clone(), vertices);
    let mut model = Model::new(Format::Obj2buf, Geometry::new(vertices, indices, Vec::new()));
    model.origin.uv_origin = UvOrigin::BottomLeft;
    check_indices(&model, description)?;
    model.geometry.meshes = vec![Mesh::new(Primitive::Triangles, 0..model.corner_count())];
    let cleared = clear_non_finite(&mut model, description)?;
    model.geometry.measure()?;

    let place = Place::Byte(description.vertices.start as u64);
    if cleared > 0 {
        job.warn(
            WarningKind::Repaired,
            place,
            format!("{cleared} values are not finite and became 0"),
        );
    }
    if was_recovered && signs::can_derive(model.layout()) {
        let cause = "obj2buf -s wrote whole bitangents where it declared their signs; the signs \
                     were derived from them";
        job.warn(WarningKind::Repaired, place, cause);
    } else if was_recovered {
        let inverted =
            description.shortcode.is_some_and(|code| code.has(Shortcode::INVERTED_GREEN));
        signs::estimate(&mut model, inverted)?;
        let cause = "obj2buf -s did not write the bitangent signs that it declared; they are \
                     unknown, and were estimated from the texture coordinates";
        job.warn(WarningKind::Repaired, place, cause);
    }
    model.geometry.set_shortcode(description.shortcode);
    Ok(model)
}

fn read_indices(file: &[u8], description: &Description) -> Result<Option<Indices>> {
    let Some((width, range)) = description.indices.clone() else { return Ok(None) };
    let data = Buffer::filled(range.len(), |bytes| {
        bytes.copy_from_slice(&file[range]);
        if description.needs_swap() {
            bytes.chunks_exact_mut(width.bytes()).for_each(<[u8]>::reverse);
        }
    })?;
    Ok(Some(Indices { width, data }))
}

/// Returns the vertices, and whether they had to be recovered from a stream that `-s` spoilt.
/// `highest` is the highest index, if there are indices.
fn read_vertices(
    file: &[u8],
    description: &Description,
    highest: Option<u32>,
) -> Result<(Buffer, bool)> {
    let layout = &description.layout;
    let data = &file[description.vertices.clone()];
    let (bytes, stride) = (data.len(), layout.stride);
    if bytes == 0 {
        return Err(description.fault("the buffer has no vertices".into()));
    }
    let declared = Buffer::filled(bytes, |copy| {
        copy.copy_from_slice(data);
        if description.needs_swap() {
            layout.swap_bytes(copy);
        }
    })?;
    let suits = |count: usize| highest.map_or(count.is_multiple_of(3), |top| count > top as usize);
    let whole = bytes.is_multiple_of(stride);
    let fits = whole && suits(bytes / stride);

    if lacks_bitangents(layout, declared.bytes(), highest, fits) {
        return Err(description.fault(
            "the vertices lack the bitangent that the header declares, a fault of obj2buf before \
             2023-05-19; convert the mesh again"
                .into(),
        ));
    }
    if signs::at_risk(layout).is_some() && !(fits && signs::are_sound(layout, declared.bytes())) {
        let exact = |&count: &usize| {
            suits(count) && highest.is_none_or(|top| count as u64 == u64::from(top) + 1)
        };
        if let Some(count) = signs::count_in_stream(layout, bytes).filter(exact) {
            return Ok((signs::restride(layout, data, count, description.needs_swap())?, true));
        }
        if fits {
            return Err(description.fault("the bitangent signs are neither 1 nor -1".into()));
        }
    }
    if !whole {
        return Err(description.fault(format!(
            "{bytes} bytes of vertices are not a multiple of the stride, {stride}"
        )));
    }
    Ok((declared, false))
}

/// Whether the file comes from an old obj2buf, which declares a bitangent beside a packed tangent
/// and does not write it. `fits` says that the declared stride suits the data's size.
fn lacks_bitangents(layout: &Layout, vertices: &[u8], highest: Option<u32>, fits: bool) -> bool {
    let bitangent = layout.attribute(AttributeId::BITANGENT);
    let Some(bitangent) = bitangent.filter(|_| layout.tangent_pack != Pack::None) else {
        return false;
    };
    let short_stride = usize::from(bitangent.offset);
    match highest {
        Some(top) => vertices.len() as u64 == (u64::from(top) + 1) * short_stride as u64,
        None if !vertices.len().is_multiple_of(3 * short_stride) => false,
        None if bitangent.components == 1 => false,
        None => !(fits && signs::bitangents_are_plausible(layout, vertices)),
    }
}

fn check_indices(model: &Model, description: &Description) -> Result<()> {
    let (vertices, corners) = (model.vertex_count(), model.corner_count());
    let start = description.last_part().start;
    if !corners.is_multiple_of(3) {
        let cause = format!(
            "{corners} corners are not whole triangles (obj2buf writes such files when its input \
             has `l` statements)"
        );
        return Err(Error::malformed(cause).at_byte(start));
    }
    let Some(width) = model.index_width() else { return Ok(()) };
    if vertices as u64 > width.reach() {
        return Err(Error::malformed(format!(
            "{vertices} vertices are more than {}-bit indices can reach, so obj2buf clamped the \
             indices and the triangles are wrong; convert the mesh again with -i int",
            8 * width.bytes()
        ))
        .at_byte(start));
    }
    match model.indices().enumerate().find(|&(_, index)| index as usize >= vertices) {
        Some((at, index)) => Err(Error::malformed(format!(
            "index {index} is out of range; there are {vertices} vertices"
        ))
        .at_byte(start + at * width.bytes())),
        None => Ok(()),
    }
}

/// Zeroes the values that overflowed their half floats, and returns how many there were. A position
/// that did so cannot be repaired, and is an error.
fn clear_non_finite(model: &mut Model, description: &Description) -> Result<usize> {
    let layout = &description.layout;
    let mut cleared = 0;
    let vertices = model.geometry.vertices_mut().buffer.bytes_mut()?;
    for (number, vertex) in vertices.chunks_exact_mut(layout.stride).enumerate() {
        if !layout.position(vertex).is_finite() {
            let cause = format!("the position of vertex {number} is not finite");
            return Err(Error::malformed(cause)
                .at_byte(description.vertices.start + number * layout.stride));
        }
        for attribute in layout.attributes.iter().filter(|attribute| attribute.kind.is_float()) {
            for component in vertex[attribute.span()].chunks_exact_mut(attribute.kind.bytes()) {
                if !attribute.kind.read::<NativeEndian>(component).is_finite() {
                    component.fill(0);
                    cleared += 1;
                }
            }
        }
    }
    Ok(cleared)
}
