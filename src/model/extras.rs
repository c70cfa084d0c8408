//! Custom properties.

use crate::base::error::{Error, Result};
use crate::base::memory;
use serde_json::value::RawValue;
use std::sync::Arc;

/// The custom properties that an artist gave to something, as the text of one JSON value. A clone
/// shares the text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extras(Arc<str>);

impl Extras {
    /// Fails unless the text is JSON.
    pub fn new(json: &str) -> Result<Self> {
        memory::count(json)?;
        memory::require_room(2 * json.len())?;
        match serde_json::from_str::<&RawValue>(json) {
            Ok(value) => Ok(Self(value.get().into())),
            Err(fault) => Err(Error::argument(format!("the extras are not JSON: {fault}"))),
        }
    }

    /// The JSON text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}
