//! The kinds of chunk. Each has versions of its own, so one can change while the others stay.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Chunk {
    Model,
    Materials,
    Image,
    Skeleton,
    Morphs,
    Animations,
    FileVertices,
    Scene,
    Look,
    Levels,
    Packed,
}

struct Row {
    chunk: Chunk,
    tag: &'static [u8; 4],
    /// The newest version. Every version from 1 to this one is read.
    version: u32,
}

/// A row for each chunk, in the order of [`Chunk`].
const TABLE: [Row; 11] = [
    Row { chunk: Chunk::Model, tag: b"MODL", version: 2 },
    Row { chunk: Chunk::Materials, tag: b"MATL", version: 1 },
    Row { chunk: Chunk::Image, tag: b"IMAG", version: 1 },
    Row { chunk: Chunk::Skeleton, tag: b"SKEL", version: 1 },
    Row { chunk: Chunk::Morphs, tag: b"MRPH", version: 1 },
    Row { chunk: Chunk::Animations, tag: b"ANIM", version: 3 },
    Row { chunk: Chunk::FileVertices, tag: b"ORIG", version: 1 },
    Row { chunk: Chunk::Scene, tag: b"SCEN", version: 1 },
    Row { chunk: Chunk::Look, tag: b"LOOK", version: 1 },
    Row { chunk: Chunk::Levels, tag: b"LODS", version: 1 },
    Row { chunk: Chunk::Packed, tag: b"PACK", version: 1 },
];

impl Chunk {
    pub(super) fn with_tag(tag: &[u8]) -> Option<Self> {
        TABLE.iter().find(|row| row.tag == tag).map(|row| row.chunk)
    }

    pub(super) fn tag(self) -> &'static [u8; 4] {
        TABLE[self as usize].tag
    }

    pub(super) fn newest_version(self) -> u32 {
        TABLE[self as usize].version
    }
}

impl std::fmt::Display for Chunk {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "the {} chunk", self.tag().escape_ascii())
    }
}
