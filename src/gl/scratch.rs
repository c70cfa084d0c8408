//! The memory that drawing works in. It is taken beforehand, so that a frame allocates nothing.

use crate::base::error::Result;
use crate::base::memory;
use crate::model::Model;
use std::cell::RefCell;

/// The floats that go to the GPU in one call. A crowd of any size passes through this much memory.
pub(super) const STAGING_FLOATS: usize = 48 * 1024;

/// The most instances in one draw call.
pub(super) const BATCH: usize = 4096;

/// One copy of a blended mesh.
pub(super) struct Blended {
    pub(super) depth: f32,
    pub(super) mesh: usize,
    pub(super) node: Option<usize>,
    pub(super) is_mirrored: bool,
}

/// The lists of one model's draw.
pub(super) struct Scratch {
    pub(super) meshes: RefCell<Vec<u32>>,
    pub(super) blended: RefCell<Vec<Blended>>,
    /// The matrices of the copies of one mesh. The list is drawn whenever it is full, which happens
    /// only with the host's instances.
    pub(super) matrices: RefCell<Vec<[f32; 16]>>,
}

impl Scratch {
    pub(super) fn new(model: &Model) -> Result<Self> {
        const LEAST_BATCH: usize = 256;
        let counts = (0..model.meshes().len()).map(|mesh| model.scene.copies(mesh).count());
        Ok(Self {
            meshes: memory::with_room(model.meshes().len())?.into(),
            blended: memory::with_room(counts.clone().sum())?.into(),
            matrices: memory::with_room(counts.fold(LEAST_BATCH, usize::max))?.into(),
        })
    }
}

/// The instances of a crowd that are drawn together.
pub(super) struct Batch {
    pub(super) members: Vec<usize>,
    pub(super) matrices: Vec<[f32; 16]>,
}

impl Batch {
    pub(super) fn new() -> Result<Self> {
        Ok(Self { members: memory::with_room(BATCH)?, matrices: memory::with_room(BATCH)? })
    }
}
