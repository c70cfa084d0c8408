//! The document and its binary chunk, as they grow.

use super::json::{List, write_object};
use super::views::{COMPRESSION, Content, Views, beyond_glb};
use crate::base::error::{Error, Result};
use crate::formats::pieces::Pieces;
use crate::formats::{Output, SaveOptions};
use crate::model::ComponentType;
use serde_json::{Value, json};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

/// What an accessor is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Vertices,
    Triangles,
    /// The indices of lines and points.
    Indices,
    Other,
}

impl Use {
    fn content(self, stride: usize) -> Content {
        match self {
            Self::Vertices => Content::Vertices(stride),
            Self::Triangles => Content::Triangles(stride),
            Self::Indices => Content::Indices(stride),
            Self::Other => Content::Values(stride),
        }
    }
}

const QUANTIZATION: &str = "KHR_mesh_quantization";

/// An element of a sparse accessor that is not zero.
#[derive(Clone, Copy)]
pub(super) struct Element<const N: usize> {
    pub(super) index: u32,
    pub(super) value: [f32; N],
}

#[derive(Default)]
pub(super) struct Builder<'a> {
    lists: BTreeMap<&'static str, List>,
    extensions: BTreeSet<&'static str>,
    views: Views<'a>,
    pub(super) quantizes: bool,
}

pub(super) fn beyond_float() -> Error {
    Error::too_large("in glTF's terms, a value goes beyond the range of a float")
}

impl<'a> Builder<'a> {
    pub(super) fn new(options: &SaveOptions) -> Self {
        let views = Views { compresses: options.compressed, ..Views::default() };
        Self { views, quantizes: options.quantized, ..Self::default() }
    }

    /// One of the document's lists, such as `nodes`.
    pub(super) fn list(&mut self, name: &'static str) -> &mut List {
        self.lists.entry(name).or_default()
    }

    pub(super) fn use_extension(&mut self, name: &'static str) {
        self.extensions.insert(name);
    }

    /// A view of bytes that are not copied.
    pub(super) fn view_of(&mut self, bytes: Cow<'a, [u8]>) -> Result<usize> {
        self.view(Content::Other, |binary| binary.add(bytes))
    }

    fn view(
        &mut self,
        content: Content,
        fill: impl FnOnce(&mut Pieces<'a>) -> Result<()>,
    ) -> Result<usize> {
        let view = self.views.add(content, fill)?;
        self.list("bufferViews").push(&view)
    }

    /// Adds an accessor of floats, and returns its index.
    pub(super) fn floats<const N: usize>(
        &mut self,
        values: impl IntoIterator<Item = [f32; N]>,
        purpose: Use,
    ) -> Result<usize> {
        let mut summary = Summary::new();
        let view = self.view(purpose.content(4 * N), |binary| summary.write(values, binary))?;
        let mut accessor = summary.accessor();
        accessor["bufferView"] = json!(view);
        self.list("accessors").push(&accessor)
    }

    /// Adds an accessor of values that are rounded to bytes or shorts, and returns its index. If
    /// they are `normalized`, the integers stand for 0 to 1, or -1 to 1.
    pub(super) fn rounded<const N: usize>(
        &mut self,
        values: impl IntoIterator<Item = [f32; N]>,
        (kind, normalized): (ComponentType, bool),
        purpose: Use,
    ) -> Result<usize> {
        let (size, most) = (kind.bytes(), kind.full_scale() as f32);
        let (stride, mut summary) = ((N * size).next_multiple_of(4), Summary::<N>::new());
        let factor = if normalized { most } else { 1.0 };
        let least = if kind.is_signed() { -most } else { 0.0 };
        let mut view = self.views.add(purpose.content(stride), |binary| {
            for value in values {
                if !value.iter().all(|component| component.is_finite()) {
                    return Err(beyond_float());
                }
                let stored = value.map(|component| (component * factor).round().clamp(least, most));
                summary.include(stored);
                for component in stored {
                    binary.extend(&(component as i32).to_le_bytes()[..size])?;
                }
                binary.pad(4, 0)?;
            }
            Ok(())
        })?;
        if purpose == Use::Vertices {
            view["byteStride"] = json!(stride);
        }
        let mut accessor = summary.accessor();
        accessor["bufferView"] = json!(self.list("bufferViews").push(&view)?);
        accessor["componentType"] = json!(kind.gl_enum());
        accessor["normalized"] = json!(normalized);
        if purpose == Use::Vertices && kind.is_signed() {
            self.use_extension(QUANTIZATION);
        }
        self.list("accessors").push(&accessor)
    }

    /// Adds an accessor of `count` values that are zero but for `elements`, and returns its index.
    /// The elements are in ascending order.
    pub(super) fn sparse<const N: usize>(
        &mut self,
        count: usize,
        elements: &[Element<N>],
    ) -> Result<usize> {
        // Some readers cannot take an accessor without any data.
        let filler = [Element { index: 0, value: [0.0; N] }];
        let elements = if elements.is_empty() { &filler } else { elements };
        let indices = self.view(Content::Values(4), |binary| {
            elements.iter().try_for_each(|element| binary.extend(&element.index.to_le_bytes()))
        })?;
        let mut summary = Summary::new();
        let values = elements.iter().map(|element| element.value);
        let values = self.view(Content::Values(4 * N), |binary| summary.write(values, binary))?;
        if elements.len() < count {
            summary.include([0.0; N]);
        }
        let mut accessor = Summary { count, ..summary }.accessor();
        accessor["sparse"] = json!({
            "count": elements.len(),
            "indices": {"bufferView": indices, "componentType": gl::UNSIGNED_INT},
            "values": {"bufferView": values},
        });
        self.list("accessors").push(&accessor)
    }

    /// Adds an accessor of 16-bit integers if `are_short`, and else of 32-bit ones. Returns its
    /// index.
    pub(super) fn integers<const N: usize>(
        &mut self,
        values: impl ExactSizeIterator<Item = [u32; N]>,
        are_short: bool,
        purpose: Use,
    ) -> Result<usize> {
        let (kind, size) = if are_short { (gl::UNSIGNED_SHORT, 2) } else { (gl::UNSIGNED_INT, 4) };
        let count = values.len();
        let view = self.view(purpose.content(N * size), |binary| {
            values.flatten().try_for_each(|value| binary.extend(&value.to_le_bytes()[..size]))
        })?;
        let accessor = json!({"bufferView": view, "componentType": kind, "count": count, "type": accessor_type(N)});
        self.list("accessors").push(&accessor)
    }

    /// Writes the file. `fields` are the document's own, beside its lists.
    pub(super) fn finish(mut self, mut fields: Value, output: &mut Output) -> Result<()> {
        let (binary_size, decoded_size) = (self.views.binary.len(), self.views.decoded_size);
        if binary_size > 0 {
            self.list("buffers").push(&json!({"byteLength": binary_size}))?;
        }
        if decoded_size > 0 {
            let extensions = json!({COMPRESSION: {"fallback": true}});
            self.list("buffers")
                .push(&json!({"byteLength": decoded_size, "extensions": extensions}))?;
            self.use_extension(COMPRESSION);
        }
        if !self.extensions.is_empty() {
            fields["extensionsUsed"] = json!(self.extensions);
        }
        self.extensions.retain(|name| [COMPRESSION, QUANTIZATION].contains(name));
        if !self.extensions.is_empty() {
            fields["extensionsRequired"] = json!(self.extensions);
        }
        let mut text = Pieces::default();
        write_object(&fields, self.lists, &mut text)?;
        text.pad(4, b' ')?;
        let mut chunks = vec![(b"JSON", text)];
        if binary_size > 0 {
            chunks.push((b"BIN\0", self.views.binary));
        }
        let total = 12 + chunks.iter().map(|(_, content)| 8 + content.len()).sum::<usize>();
        let total = u32::try_from(total).map_err(|_| beyond_glb())?;
        output.write_main(|out| {
            out.write_all([*b"glTF", 2u32.to_le_bytes(), total.to_le_bytes()].as_flattened())?;
            for (kind, content) in chunks {
                out.write_all([(content.len() as u32).to_le_bytes(), *kind].as_flattened())?;
                content.write_to(out)?;
            }
            Ok(())
        })
    }
}

/// The values of [`Builder::sparse`], zeros included.
pub(super) fn with_zeros<const N: usize>(
    count: usize,
    elements: &[Element<N>],
) -> impl Iterator<Item = [f32; N]> {
    let mut elements = elements.iter().peekable();
    (0..count).map(move |index| {
        let element = elements.next_if(|element| element.index as usize == index);
        element.map_or([0.0; N], |element| element.value)
    })
}

fn accessor_type(components: usize) -> &'static str {
    ["SCALAR", "VEC2", "VEC3", "VEC4"].get(components - 1).unwrap_or(&"MAT4")
}

/// What an accessor says about its floats.
struct Summary<const N: usize> {
    count: usize,
    min: [f32; N],
    max: [f32; N],
}

impl<const N: usize> Summary<N> {
    fn new() -> Self {
        Self { count: 0, min: [f32::INFINITY; N], max: [f32::NEG_INFINITY; N] }
    }

    fn include(&mut self, value: [f32; N]) {
        self.count += 1;
        for ((min, max), component) in self.min.iter_mut().zip(&mut self.max).zip(value) {
            (*min, *max) = (min.min(component), max.max(component));
        }
    }

    fn write(
        &mut self,
        values: impl IntoIterator<Item = [f32; N]>,
        binary: &mut Pieces,
    ) -> Result<()> {
        for value in values {
            if !value.iter().all(|component| component.is_finite()) {
                return Err(beyond_float());
            }
            self.include(value);
            binary.extend(value.map(f32::to_le_bytes).as_flattened())?;
        }
        Ok(())
    }

    fn accessor(&self) -> Value {
        let mut accessor =
            json!({"componentType": gl::FLOAT, "count": self.count, "type": accessor_type(N)});
        // Positions and times must state their range.
        if N == 1 || N == 3 {
            accessor["min"] = json!(self.min[..]);
            accessor["max"] = json!(self.max[..]);
        }
        accessor
    }
}
