//! The binary chunk and its buffer views, which may have `EXT_meshopt_compression`.

use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::base::meshopt;
use crate::formats::pieces::Pieces;
use byteorder::{ByteOrder, LittleEndian};
use serde_json::{Value, json};

pub(super) const COMPRESSION: &str = "EXT_meshopt_compression";

/// About what the extension adds to the JSON of a view.
const EXTENSION_BYTES: usize = 140;

/// What a view holds, which chooses its codec. The numbers are strides in bytes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    /// Bytes that no codec is for.
    Other,
    Vertices(usize),
    Values(usize),
    Triangles(usize),
    Indices(usize),
}

#[derive(Default)]
pub(super) struct Views<'a> {
    pub(super) binary: Pieces<'a>,
    pub(super) compresses: bool,
    /// The size of the second buffer, which has no data. It is what the compressed views decode into.
    pub(super) decoded_size: usize,
}

pub(super) fn beyond_glb() -> Error {
    Error::too_large("the file would pass GLB's limit of 4 GiB")
}

impl<'a> Views<'a> {
    /// Returns the JSON of a view of the bytes that `fill` adds.
    pub(super) fn add(
        &mut self,
        content: Content,
        fill: impl FnOnce(&mut Pieces<'a>) -> Result<()>,
    ) -> Result<Value> {
        let start = self.binary.len();
        let mut view = if self.compresses && content != Content::Other {
            let mut plain = Pieces::default();
            fill(&mut plain)?;
            let mut bytes = memory::with_room(plain.len())?;
            plain.write_to(&mut bytes)?;
            self.add_compressed(content, bytes)?
        } else {
            fill(&mut self.binary)?;
            place(0, start, self.binary.len() - start)
        };
        self.binary.pad(4, 0)?;
        u32::try_from(self.binary.len().max(self.decoded_size)).map_err(|_| beyond_glb())?;
        match content {
            Content::Vertices(_) => view["target"] = json!(gl::ARRAY_BUFFER),
            Content::Triangles(_) | Content::Indices(_) => {
                view["target"] = json!(gl::ELEMENT_ARRAY_BUFFER)
            }
            Content::Other | Content::Values(_) => {}
        }
        Ok(view)
    }

    /// Adds the bytes compressed, or as they are if that would save nothing. Returns the view's
    /// JSON.
    fn add_compressed(&mut self, content: Content, bytes: Vec<u8>) -> Result<Value> {
        let indices = |stride: usize| {
            let mut all = memory::with_room(bytes.len() / stride)?;
            all.extend(
                bytes.chunks(stride).map(|index| LittleEndian::read_uint(index, stride) as u32),
            );
            meshopt::encode_indices(&all, matches!(content, Content::Triangles(_)))
        };
        let (mode, stride, packed) = match content {
            Content::Triangles(stride) => ("TRIANGLES", stride, indices(stride)?),
            Content::Indices(stride) => ("INDICES", stride, indices(stride)?),
            Content::Vertices(stride) | Content::Values(stride) => {
                ("ATTRIBUTES", stride, meshopt::encode_elements(&bytes, stride, 0)?)
            }
            Content::Other => ("", 1, bytes.clone()),
        };
        let (start, size) = (self.binary.len(), bytes.len());
        if packed.len() + EXTENSION_BYTES >= size {
            self.binary.add(bytes)?;
            return Ok(place(0, start, size));
        }
        let (mut view, mut extension) =
            (place(1, self.decoded_size, size), place(0, start, packed.len()));
        extension["mode"] = json!(mode);
        extension["byteStride"] = json!(stride);
        extension["count"] = json!(size / stride);
        view["extensions"][COMPRESSION] = extension;
        self.decoded_size += size.next_multiple_of(4);
        self.binary.add(packed)?;
        Ok(view)
    }
}

fn place(buffer: usize, offset: usize, length: usize) -> Value {
    json!({"buffer": buffer, "byteOffset": offset, "byteLength": length})
}
