//! Buffers, views and accessors.

use super::document::item;
use crate::error::{Error, ErrorKind, Place, Result, quoted};
use crate::formats::job::Job;
use crate::memory::{self, Gather};
use crate::model::{ComponentType, check_buffer_size};
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use byteorder::{ByteOrder, LittleEndian};
use gltf_json::accessor::{
    ComponentType as Stored, GenericComponentType, IndexComponentType, Type,
};
use gltf_json::buffer::{Buffer, View};
use gltf_json::validation::{Checked, USize64};
use gltf_json::{Accessor, Index, Root};
use std::borrow::Cow;

pub(super) struct Data<'a> {
    pub(super) root: &'a Root,
    /// A buffer that cannot be read is only a fault if something needs it.
    buffers: Vec<Result<Cow<'a, [u8]>>>,
}

/// The bytes of a `data:` URI, or `None` for another kind.
pub(super) fn inline_bytes(uri: &str) -> Option<Result<Vec<u8>>> {
    let config =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let (kind, body) = uri.strip_prefix("data:")?.split_once(',')?;
    let decoded = || GeneralPurpose::new(&base64::alphabet::STANDARD, config).decode(body);
    Some(match kind.ends_with(";base64") {
        true => {
            decoded().map_err(|error| Error::malformed(format!("its base64 is damaged: {error}")))
        }
        false => Ok(unescaped(body)),
    })
}

pub(super) fn unescaped(uri: &str) -> Vec<u8> {
    let (mut rest, mut bytes) = (uri.as_bytes(), Vec::new());
    while let Some(&byte) = rest.split_off_first() {
        let digit = |at: usize| char::from(*rest.get(at).filter(|_| byte == b'%')?).to_digit(16);
        let value = digit(0).zip(digit(1)).map(|(high, low)| (high << 4 | low) as u8);
        rest = &rest[value.map_or(0, |_| 2)..];
        bytes.push(value.unwrap_or(byte));
    }
    bytes
}

fn size(value: impl Into<Option<USize64>>) -> usize {
    value.into().map_or(0, |it| usize::try_from(it.0).unwrap_or(usize::MAX))
}

fn component(stored: Stored) -> ComponentType {
    match stored {
        Stored::I8 => ComponentType::I8,
        Stored::U8 => ComponentType::U8,
        Stored::I16 => ComponentType::I16,
        Stored::U16 => ComponentType::U16,
        Stored::U32 => ComponentType::U32,
        Stored::F32 => ComponentType::F32,
    }
}

fn read_buffer<'a>(
    buffer: &Buffer,
    binary: Option<&'a [u8]>,
    job: &mut Job,
) -> Result<Cow<'a, [u8]>> {
    let Some(uri) = &buffer.uri else {
        return binary
            .map(Cow::Borrowed)
            .ok_or_else(|| Error::malformed("it has no URI, and is not the binary chunk"));
    };
    if let Some(bytes) = inline_bytes(uri) {
        return bytes.map(Cow::Owned);
    }
    let found = job.files.locate(&[&unescaped(uri), uri.as_bytes()], &[&job.folder()]);
    let found =
        found.map_err(|miss| Error::new(ErrorKind::NotFound, format!("{} {miss}", quoted(uri))))?;
    if found.moved {
        job.warn(
            "moved buffers",
            Place::Whole,
            format!("buffer {} is not at that path; one of its name is used", quoted(uri)),
        );
    }
    job.files.open(&found.path)?.into_bytes().map(Cow::Owned)
}

impl<'a> Data<'a> {
    pub(super) fn load(root: &'a Root, binary: Option<&'a [u8]>, job: &mut Job) -> Result<Self> {
        let mut buffers = Vec::new();
        for (at, buffer) in root.buffers.iter().enumerate() {
            job.report_progress(0.0)?;
            let binary = binary.filter(|_| at == 0);
            buffers.push(
                read_buffer(buffer, binary, job).map_err(|it| it.within(format!("buffers[{at}]"))),
            );
        }
        Ok(Self { root, buffers })
    }

    /// Its bytes, and its stride if it has one.
    pub(super) fn view(&self, index: Index<View>) -> Result<(&[u8], Option<usize>)> {
        let view = item(&self.root.buffer_views, index, "bufferViews")?;
        item(&self.root.buffers, view.buffer, "buffers")?;
        let buffer = self.buffers[view.buffer.value()].as_ref().map_err(Error::clone)?;
        let (start, end) =
            (size(view.byte_offset), size(view.byte_offset).saturating_add(size(view.byte_length)));
        let outside = || {
            Error::malformed(format!(
                "bufferViews[{index}] ends at byte {end} of a buffer of {}",
                buffer.len()
            ))
        };
        Ok((
            buffer.get(start..end).ok_or_else(outside)?,
            view.byte_stride.map(|it| it.0).filter(|&it| it > 0),
        ))
    }

    fn elements(
        &self,
        view: Index<View>,
        offset: usize,
        count: usize,
        bytes: usize,
    ) -> Result<impl Iterator<Item = &[u8]>> {
        let (all, stride) = self.view(view)?;
        let stride = stride.unwrap_or(bytes);
        let end = count.checked_sub(1).map_or(0, |last| {
            last.saturating_mul(stride).saturating_add(offset).saturating_add(bytes)
        });
        if end > all.len() || stride < bytes {
            let cause = format!(
                "{count} elements of {bytes} bytes, {stride} apart from byte {offset} on, do not fit the {} of bufferViews[{view}]",
                all.len()
            );
            return Err(Error::malformed(cause));
        }
        Ok((0..count).map(move |at| &all[offset + at * stride..][..bytes]))
    }

    /// The place and the bytes of each element that an accessor's sparse part replaces.
    fn sparse_elements(&self, accessor: &Accessor, bytes: usize) -> Result<Vec<(usize, &[u8])>> {
        let Some(sparse) = &accessor.sparse else { return Ok(Vec::new()) };
        let Checked::Valid(IndexComponentType(stored)) = sparse.indices.component_type else {
            return Err(Error::malformed("the type of its sparse indices is unknown"));
        };
        let (kind, changed, count) = (component(stored), size(sparse.count), size(accessor.count));
        let (indices, values) = (&sparse.indices, &sparse.values);
        let places =
            self.elements(indices.buffer_view, size(indices.byte_offset), changed, kind.bytes())?;
        let values = self.elements(values.buffer_view, size(values.byte_offset), changed, bytes)?;
        let elements =
            places.map(|place| kind.read::<LittleEndian>(place) as usize).zip(values).gather()?;
        match elements.iter().find(|(place, _)| *place >= count) {
            Some((place, _)) => Err(Error::malformed(format!(
                "sparse index {place} is out of range; there are {count} elements"
            ))),
            None => Ok(elements),
        }
    }

    /// The place and value of each stored float, if the accessor has `count` of them and all others
    /// are zero.
    pub(super) fn sparse_scalars(
        &self,
        index: Index<Accessor>,
        count: usize,
    ) -> Result<Option<Vec<(usize, f32)>>> {
        let accessor = item(&self.root.accessors, index, "accessors")?;
        let is_float =
            matches!(accessor.component_type, Checked::Valid(GenericComponentType(Stored::F32)));
        let is_scalar = accessor.type_ == Checked::Valid(Type::Scalar);
        if accessor.buffer_view.is_some()
            || !is_float
            || !is_scalar
            || size(accessor.count) != count
        {
            return Ok(None);
        }
        let elements = self
            .sparse_elements(accessor, 4)
            .map_err(|error| error.within(format!("accessors[{index}]")))?;
        elements
            .into_iter()
            .map(|(place, bytes)| (place, LittleEndian::read_f32(bytes)))
            .gather()
            .map(Some)
    }

    /// `convert` gets an element's bytes, their type and whether they are normalised.
    fn read<T: bytemuck::Zeroable>(
        &self,
        index: Index<Accessor>,
        components: usize,
        convert: impl Fn(&[u8], ComponentType, bool) -> T,
    ) -> Result<Vec<T>> {
        let accessor = item(&self.root.accessors, index, "accessors")?;
        let read = || {
            let (Checked::Valid(GenericComponentType(stored)), Checked::Valid(shape)) =
                (accessor.component_type, accessor.type_)
            else {
                return Err(Error::malformed("its type is unknown"));
            };
            let (kind, found, count) =
                (component(stored), shape.multiplicity(), size(accessor.count));
            if found != components {
                return Err(Error::malformed(format!(
                    "it has {found} components; expected {components}"
                )));
            }
            let (bytes, convert) =
                (found * kind.bytes(), |bytes| convert(bytes, kind, accessor.normalized));
            check_buffer_size(count.saturating_mul(size_of::<T>()))?;
            let mut values = Vec::new();
            if let Some(view) = accessor.buffer_view {
                let elements = self.elements(view, size(accessor.byte_offset), count, bytes)?;
                memory::reserve(&mut values, count, 0)?;
                values.extend(elements.map(convert));
            } else {
                values = memory::zeroed(count)?;
            }
            for (place, new) in self.sparse_elements(accessor, bytes)? {
                values[place] = convert(new);
            }
            Ok(values)
        };
        read().map_err(|error| error.within(format!("accessors[{index}]")))
    }

    pub(super) fn floats<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[f32; N]>> {
        self.read(index, N, |bytes, kind, normalized| {
            let mut values = [0.0; N];
            if kind == ComponentType::F32 {
                LittleEndian::read_f32_into(bytes, &mut values);
                return values;
            }
            for (value, bytes) in values.iter_mut().zip(bytes.chunks_exact(kind.bytes())) {
                let stored = kind.read::<LittleEndian>(bytes);
                *value = if normalized && !kind.is_float() {
                    (stored / kind.full_scale()).max(-1.0)
                } else {
                    stored
                } as f32;
            }
            values
        })
    }

    pub(super) fn colors(&self, index: Index<Accessor>) -> Result<Vec<[f32; 4]>> {
        match item(&self.root.accessors, index, "accessors")?.type_ {
            Checked::Valid(Type::Vec3) => {
                self.floats(index)?.into_iter().map(|[r, g, b]| [r, g, b, 1.0]).gather()
            }
            _ => self.floats(index),
        }
    }

    pub(super) fn finite<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[f32; N]>> {
        let values = self.floats(index)?;
        match values.as_flattened().iter().position(|it| !it.is_finite()) {
            Some(at) => Err(Error::malformed(format!(
                "element {} of accessors[{index}] is not finite",
                at / N
            ))),
            None => Ok(values),
        }
    }

    pub(super) fn indices(&self, index: Index<Accessor>) -> Result<Vec<u32>> {
        self.read(index, 1, |bytes, kind, _| match kind {
            ComponentType::U16 => LittleEndian::read_u16(bytes).into(),
            ComponentType::U32 => LittleEndian::read_u32(bytes),
            _ => kind.read::<LittleEndian>(bytes) as i64 as u32,
        })
    }
}
