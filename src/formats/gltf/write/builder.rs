//! The document and its binary chunk, as they grow.

use serde_json::{Map, Value, json};

pub(super) const VERTICES: Option<u32> = Some(gl::ARRAY_BUFFER);
pub(super) const INDICES: Option<u32> = Some(gl::ELEMENT_ARRAY_BUFFER);

#[derive(Default)]
pub(super) struct Builder {
    pub(super) document: Map<String, Value>,
    pub(super) binary: Vec<u8>,
    pub(super) has_overflowed: bool,
}

impl Builder {
    /// Appends to one of the document's lists, and returns the item's index.
    pub(super) fn push(&mut self, list: &str, item: Value) -> usize {
        append(self.document.entry(list).or_insert(Value::Null), item)
    }

    pub(super) fn use_extension(&mut self, name: &str) {
        let used = self.document.get("extensionsUsed").and_then(Value::as_array);
        if !used.is_some_and(|all| all.iter().any(|it| it == name)) {
            self.push("extensionsUsed", json!(name));
        }
    }

    pub(super) fn view(
        &mut self,
        bytes: impl IntoIterator<Item = u8>,
        target: Option<u32>,
    ) -> usize {
        let start = self.binary.len().next_multiple_of(4);
        self.binary.resize(start, 0);
        self.binary.extend(bytes);
        let mut view =
            json!({"buffer": 0, "byteOffset": start, "byteLength": self.binary.len() - start});
        target.inspect(|target| view["target"] = json!(target));
        self.push("bufferViews", view)
    }

    pub(super) fn floats<const N: usize>(
        &mut self,
        values: &[[f32; N]],
        target: Option<u32>,
    ) -> usize {
        self.has_overflowed |= values.as_flattened().iter().any(|it| !it.is_finite());
        let mut accessor = describe(values);
        accessor["bufferView"] = json!(self.view(bytes_of(values.as_flattened()), target));
        self.push("accessors", accessor)
    }

    /// For offsets, of which most may be zero.
    pub(super) fn sparse(&mut self, values: &[[f32; 3]]) -> usize {
        let places: Vec<_> = (0u32..).zip(values).filter(|it| *it.1 != [0.0; 3]).collect();
        if 2 * places.len() > values.len() {
            return self.floats(values, VERTICES);
        }
        self.has_overflowed |= values.as_flattened().iter().any(|it| !it.is_finite());
        let mut accessor = describe(values);
        // Some readers cannot take an accessor without any data.
        let places = if places.is_empty() { vec![(0, &values[0])] } else { places };
        let indices = self.view(places.iter().flat_map(|it| it.0.to_le_bytes()), None);
        let changed = self.view(places.iter().flat_map(|it| bytes_of(it.1)), None);
        accessor["sparse"] = json!({
            "count": places.len(),
            "indices": {"bufferView": indices, "componentType": gl::UNSIGNED_INT},
            "values": {"bufferView": changed},
        });
        self.push("accessors", accessor)
    }

    pub(super) fn integers<const N: usize>(
        &mut self,
        values: &[[u32; N]],
        target: Option<u32>,
    ) -> usize {
        // The largest value of a type would restart a primitive.
        let is_short = values.as_flattened().iter().all(|&it| it < 65_535 + u32::from(N > 1));
        let (kind, size) = if is_short { (gl::UNSIGNED_SHORT, 2) } else { (gl::UNSIGNED_INT, 4) };
        let view = self.view(
            values.as_flattened().iter().flat_map(|it| it.to_le_bytes().into_iter().take(size)),
            target,
        );
        self.push("accessors", json!({"bufferView": view, "componentType": kind, "count": values.len(), "type": shape(N)}))
    }
}

/// To a list that may still be null. Returns the item's index.
pub(super) fn append(list: &mut Value, item: Value) -> usize {
    let mut items = if let Value::Array(items) = list.take() { items } else { Vec::new() };
    items.push(item);
    let index = items.len() - 1;
    *list = Value::Array(items);
    index
}

fn bytes_of(values: &[f32]) -> impl Iterator<Item = u8> {
    values.iter().flat_map(|value| value.to_le_bytes())
}

fn shape(components: usize) -> &'static str {
    ["SCALAR", "VEC2", "VEC3", "VEC4"].get(components - 1).unwrap_or(&"MAT4")
}

fn describe<const N: usize>(values: &[[f32; N]]) -> Value {
    let mut accessor = json!({"componentType": gl::FLOAT, "count": values.len(), "type": shape(N)});
    // Positions and times must have them.
    for (key, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)]
        .into_iter()
        .filter(|_| N == 1 || N == 3)
    {
        accessor[key] =
            (0..N).filter_map(|at| values.iter().map(|it| it[at]).reduce(pick)).collect();
    }
    accessor
}
