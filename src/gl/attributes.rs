//! The GL types of vertex attributes, and the location that each attribute feeds.

use super::capabilities::Capabilities;
use crate::base::error::{Error, Result};
use crate::model::{AttributeId, ComponentType, IndexWidth};
use ::gl::types::{GLenum, GLuint};
use std::ffi::CStr;

/// The `mat4` input that carries instance matrices, and the first of its four locations.
pub(super) const INSTANCE_NAME: &CStr = c"aInstance";
pub(super) const INSTANCE_LOCATION: GLuint = 12;

impl ComponentType {
    /// The GL enum for this type.
    pub fn gl_enum(self) -> u32 {
        match self {
            Self::I8 => ::gl::BYTE,
            Self::U8 => ::gl::UNSIGNED_BYTE,
            Self::I16 => ::gl::SHORT,
            Self::U16 => ::gl::UNSIGNED_SHORT,
            Self::I32 => ::gl::INT,
            Self::U32 => ::gl::UNSIGNED_INT,
            Self::F16 => ::gl::HALF_FLOAT,
            Self::F32 => ::gl::FLOAT,
        }
    }
}

impl IndexWidth {
    /// The GL enum for indices of this width.
    pub fn gl_enum(self) -> u32 {
        match self {
            Self::U8 => ::gl::UNSIGNED_BYTE,
            Self::U16 => ::gl::UNSIGNED_SHORT,
            Self::U32 => ::gl::UNSIGNED_INT,
        }
    }
}

impl Capabilities {
    /// How this context names a type, or `None` if it has no such attributes.
    pub(super) fn attribute_type(&self, kind: ComponentType) -> Option<GLenum> {
        match kind {
            ComponentType::F16 => self.half_float,
            ComponentType::I32 | ComponentType::U32 if !self.integer_attributes() => None,
            _ => Some(kind.gl_enum()),
        }
    }
}

/// Which location each attribute id feeds.
#[derive(Clone, PartialEq)]
pub(super) struct Locations {
    /// The location of each attribute, by its id. The list is empty when each id is its own
    /// location.
    chosen: Vec<Option<GLuint>>,
    limit: GLuint,
}

impl Locations {
    pub(super) fn standard(can: &Capabilities) -> Self {
        Self { chosen: Vec::new(), limit: can.max_attributes }
    }

    pub(super) fn new(chosen: &[Option<GLuint>], can: &Capabilities) -> Result<Self> {
        let (limit, mut taken) = (can.max_attributes, 0u32);
        for &location in chosen.iter().flatten() {
            if location >= limit {
                let cause = format!(
                    "attribute location {location} is out of range; the context has {limit}"
                );
                return Err(Error::argument(cause));
            }
            if taken >> location & 1 != 0 {
                return Err(Error::argument(format!(
                    "attribute location {location} is given twice"
                )));
            }
            taken |= 1 << location;
        }
        Ok(Self { chosen: chosen.to_vec(), limit })
    }

    pub(super) fn is_standard(&self) -> bool {
        self.chosen.is_empty()
    }

    pub(super) fn of(&self, id: AttributeId) -> Option<GLuint> {
        if !self.is_standard() {
            return *self.chosen.get(usize::from(id.0))?;
        }
        let location = GLuint::from(id.0);
        (location < self.limit).then_some(location)
    }

    pub(super) fn leave_room_for_instances(&self) -> bool {
        self.chosen.iter().flatten().all(|location| *location < INSTANCE_LOCATION)
    }
}
