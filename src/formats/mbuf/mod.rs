//! The baked file: an obj2buf buffer, then chunks for everything else. `docs/mbuf.md` specifies it.

mod chunks;
mod clips;
mod keys;
mod levels;
mod look;
mod packed;
mod read;
mod records;
mod scene;
mod v1;
mod wire;
mod write;

pub(super) use read::{is_baked, read};
pub(super) use write::write;

/// The bytes that tell a baked file from a plain obj2buf buffer. They stand in the padding between the
/// header and the vertices.
const MARKER: &[u8; 8] = b"meshbuf\x1A";
/// The size of the marker with the fields that follow it: the version, the offset of the chunks and the
/// size of the file.
const MARKER_BYTES: usize = 28;
/// The version of the header, the marker and the framing of chunks. Each chunk has its own.
const PLAIN_FILE_VERSION: u32 = 1;
/// The version of a file whose vertices and indices are in the PACK chunk.
const PACKED_FILE_VERSION: u32 = 2;
/// The alignment of the vertices, of each chunk, and of an image's bytes.
const ALIGNMENT: usize = 16;
/// The version of the MODL chunk for a model that meshbuf 1.0 would misread: one that keeps its
/// scene, hides a mesh, rotates a texture or has one of the flags below.
const NEWER_MODEL_VERSION: u32 = 2;

/// The flags at the end of that version of the chunk.
const LEFT_HANDED: u8 = 1;
const DUAL_QUATERNIONS: u8 = 2;
