//! Points GL's attribute arrays at a layout.

use super::attributes::Locations;
use super::context::Object;
use super::state::State;
use crate::model::Layout;
use ::gl::types::GLuint;
use std::cell::Cell;

/// A set of attribute pointers, in a VAO where the context has them.
pub(super) struct Arrays {
    pub(super) vertex_array: Option<Object>,
    pub(super) locations: Locations,
    /// Whether these arrays feed the preview program.
    pub(super) for_preview: bool,
    /// What the VAO is known to point at.
    pub(super) pointed_at: Cell<Option<Vertices>>,
}

/// Which vertices a draw call reads.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Vertices {
    pub(super) base: usize,
    /// Whether to read the vertices that the CPU has skinned, if the model takes that route.
    pub(super) posed: bool,
}

/// Points and enables an array for each attribute that has a location, starting at a vertex.
pub(super) fn point(
    state: &mut State,
    buffer: GLuint,
    layout: &Layout,
    locations: &Locations,
    first_vertex: usize,
) {
    let context = state.context;
    state.bind_array_buffer(buffer);
    for attribute in &layout.attributes {
        let Some(location) = locations.of(attribute.id) else { continue };
        state.enable_array(location, true);
        // SAFETY: `buffer` is one of ours and was bound above, so the offset is no address.
        unsafe {
            context.api.attribute_pointer(
                location,
                attribute.components.into(),
                context.can.attribute_type(attribute.kind).unwrap_or(::gl::FLOAT),
                attribute.normalized.into(),
                layout.stride as i32,
                first_vertex * layout.stride + usize::from(attribute.offset),
            );
        }
        if context.can.instancing {
            context.api.attribute_divisor(location, 0);
        }
    }
}
