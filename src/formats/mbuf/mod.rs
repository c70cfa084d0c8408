//! The baked file: an obj2buf buffer, then chunks for everything else. `docs/mbuf.md` specifies it.

mod read;
mod records;
mod wire;
mod write;

pub(super) use read::{is_baked, read};
pub(super) use write::write;

/// It stands in the padding between the header and the vertices.
const MARKER: &[u8; 8] = b"meshbuf\x1A";
/// The marker, the version, the offset of the chunks and the size of the file.
const MARKER_BYTES: usize = 28;
const VERSION: u32 = 1;
/// Of the vertices, of each chunk, and of an image's bytes.
const ALIGNMENT: usize = 16;

mod tag {
    pub const MODEL: &[u8; 4] = b"MODL";
    pub const MATERIALS: &[u8; 4] = b"MATL";
    pub const IMAGE: &[u8; 4] = b"IMAG";
    pub const SKELETON: &[u8; 4] = b"SKEL";
    pub const MORPHS: &[u8; 4] = b"MRPH";
    pub const ANIMATIONS: &[u8; 4] = b"ANIM";
    pub const SOURCE: &[u8; 4] = b"ORIG";
    pub const ALL: [&[u8; 4]; 7] = [MODEL, MATERIALS, IMAGE, SKELETON, MORPHS, ANIMATIONS, SOURCE];
}
