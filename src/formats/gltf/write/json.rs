//! JSON lists that turn each item into text at once, since a tree of values takes many times the
//! room of its text.

use crate::base::error::Result;
use crate::formats::pieces::Pieces;
use serde_json::Value;
use std::io;

#[derive(Default)]
pub(super) struct List {
    /// The items, with commas between them.
    text: Pieces<'static>,
    len: usize,
}

impl List {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Returns the item's index.
    pub(super) fn push(&mut self, item: &Value) -> Result<usize> {
        let index = self.start_item()?;
        write_value(item, &mut self.text)?;
        Ok(index)
    }

    /// Adds an object that has `fields` and those of `lists` that are not empty.
    pub(super) fn push_object<'a>(
        &mut self,
        fields: &Value,
        lists: impl IntoIterator<Item = (&'a str, List)>,
    ) -> Result<usize> {
        let index = self.start_item()?;
        write_object(fields, lists, &mut self.text)?;
        Ok(index)
    }

    fn start_item(&mut self) -> Result<usize> {
        if self.len > 0 {
            self.text.extend(b",")?;
        }
        self.len += 1;
        Ok(self.len - 1)
    }
}

fn write_value(value: &Value, out: &mut Pieces) -> Result<()> {
    Ok(serde_json::to_writer(out, value).map_err(io::Error::from)?)
}

/// `fields` is an object with at least one field. All names are our own, and need no escapes.
pub(super) fn write_object<'a>(
    fields: &Value,
    lists: impl IntoIterator<Item = (&'a str, List)>,
    out: &mut Pieces<'static>,
) -> Result<()> {
    for (place, (name, value)) in fields.as_object().into_iter().flatten().enumerate() {
        let separator = if place == 0 { '{' } else { ',' };
        out.extend(format!("{separator}\"{name}\":").as_bytes())?;
        write_value(value, out)?;
    }
    for (name, list) in lists {
        if list.len > 0 {
            out.extend(format!(",\"{name}\":[").as_bytes())?;
            out.append(list.text)?;
            out.extend(b"]")?;
        }
    }
    out.extend(b"}")
}
