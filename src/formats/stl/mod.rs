//! STL, in binary and as text.

mod binary;
mod facet;
mod text;
mod write;

pub(crate) use binary::has_exact_size;
pub(super) use write::write;

use super::job::{Job, PREFIX_BYTES};
use super::obj;
use super::surfaces::{self, NamedSurface};
use super::words::Words;
use crate::assemble::{ArrayType, Corners, Element, Stream, Surface};
use crate::base::error::Result;
use crate::base::memory::{self, Gather, Temporary};
use crate::model::{Attribute, AttributeId, Axis, ComponentType, Format, Model, Primitive};
use crate::process::{self, vector_key};
use facet::Solid;

pub(super) fn recognizes(prefix: &[u8], size: u64) -> bool {
    binary::recognizes(prefix, size) || Words::new(prefix).take("solid")
}

pub(super) fn read(bytes: &[u8], job: &mut Job) -> Result<Model> {
    let prefix = &bytes[..bytes.len().min(PREFIX_BYTES)];
    // The header of a binary file often starts with "solid" too.
    let is_binary = binary::recognizes(prefix, bytes.len() as u64) || !obj::is_text(prefix);
    let mut solids = if is_binary {
        [binary::read(bytes, job)?].into_iter().gather_temporary()?
    } else {
        text::read(bytes, job)?
    };

    // Smooth normals are made from the finished model, like those of any format.
    let is_flat = !job.options.wants_normals();
    let mut attributes = vec![Attribute::floats(AttributeId::POSITION, 3)];
    if is_flat {
        attributes.push(Attribute::floats(AttributeId::NORMAL, 3));
    }
    if solids.iter().any(|solid| !solid.colors.is_empty()) {
        attributes.push(Attribute::new(AttributeId::COLOR, 4, ComponentType::U8, true));
    }
    let mut all = Temporary::new();
    for solid in solids.drain(..) {
        let surface = weld(&solid, is_flat)?;
        let named = NamedSurface { surface, name: solid.name, material: None };
        memory::push(&mut all, named)?;
    }
    let mut model = surfaces::assemble(Format::Stl, &mut all, attributes, job)?;
    model.origin.up_axis = Axis::Z;
    surfaces::warn_if_empty(&model, job);
    Ok(model)
}

/// Joins the corners that are equal in all that the model keeps of them.
fn weld(solid: &Solid, is_flat: bool) -> Result<Surface<'static>> {
    let facets = solid.facets.as_slice();
    let position = |corner: u32| facets[corner as usize / 3].corners[corner as usize % 3];
    let normal = |corner: u32| facets[corner as usize / 3].normal;
    let color = |corner: u32| solid.colors.get(corner as usize / 3).copied().unwrap_or_default();
    let welded = process::weld(3 * facets.len(), |corner| {
        let [x, y, z] = vector_key(position(corner));
        let [i, j, k] = if is_flat { vector_key(normal(corner)) } else { [0; 3] };
        [x, y, z, i, j, k, u32::from_ne_bytes(color(corner))]
    })?;
    let vertices = || welded.first_corners.iter().copied();
    let corners = Corners::indexed(Stream::owning_indices(welded.indices));
    let mut surface = Surface::new(Primitive::Triangles, vertices().len(), corners);
    surface.add(AttributeId::POSITION, Stream::of_floats(vertices().map(position))?);
    if is_flat {
        surface.add(AttributeId::NORMAL, Stream::of_floats(vertices().map(normal))?);
    }
    if !solid.colors.is_empty() {
        let colors = vertices().map(color).gather_temporary()?;
        surface
            .add(AttributeId::COLOR, Stream::owning(colors, Element::new(ArrayType::U8, 4, true)));
    }
    Ok(surface)
}
