//! Wavefront OBJ with its MTL libraries.
//!
//! The text streams through in blocks (`block`). Workers parse them (`scan`, `statement`), and one
//! at a time, in file order, they are committed (`builder`), which welds corners into vertices
//! (`weld`). What needs the whole file follows: `repair`, `assemble`, `meshes` and `library`.

mod assemble;
mod block;
mod builder;
mod geometry;
mod library;
mod line;
mod meshes;
mod mtl;
mod parsed;
mod parts;
mod repair;
mod scan;
mod statement;
#[cfg(test)]
mod tests;
mod weld;
mod write;

pub(super) use write::write;

use super::job::{FileData, Job};
use super::number;
use crate::base::error::Result;
use crate::base::parallel::{self, lock};
use crate::model::{Model, UvOrigin};
use block::{BLOCK_BYTES, Block, BlockReader};
use builder::Builder;
use scan::Engine;
use std::io::Read;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Less text than this does not repay the start of a thread.
const BYTES_PER_THREAD: usize = 1 << 20;

/// A small file is parsed in small blocks, since fresh memory for a large one would cost more than
/// the parsing.
const SMALL_FILE: usize = 2 * BYTES_PER_THREAD;
const SMALL_BLOCK: usize = 1 << 13;

/// OBJ has no signature, so any text may be it.
pub(super) fn is_text(start: &[u8]) -> bool {
    let padding = start.iter().rev().take_while(|byte| matches!(byte, 0 | 0x1A)).count();
    let letters = &start[..start.len() - padding];
    // Some exporters end a name with a NUL, so a few prove nothing.
    !letters.is_empty() && memchr::memchr_iter(0, letters).count() <= 1 + letters.len() / 50
}

pub(super) fn read(file: FileData, job: &mut Job) -> Result<Model> {
    read_stream(&mut &*file.bytes, file.bytes.len() as u64, job)
}

/// `size` is the length of the stream, or 0 if that is unknown.
pub(super) fn read_stream(
    stream: &mut (dyn Read + Send),
    size: u64,
    job: &mut Job,
) -> Result<Model> {
    let size = usize::try_from(size).unwrap_or(0);
    let threads = job.threads(size / BYTES_PER_THREAD);
    let block_bytes = if (1..SMALL_FILE).contains(&size) { SMALL_BLOCK } else { BLOCK_BYTES };
    read_blocks(BlockReader::new(stream, block_bytes), size, Engine::Best, threads, job)
}

fn read_blocks(
    mut blocks: BlockReader,
    size: usize,
    engine: Engine,
    threads: usize,
    job: &mut Job,
) -> Result<Model> {
    let (precise, like_obj2buf) = (job.options.recenter, job.options.like_obj2buf);
    let mut builder = Builder::new(size, job.label.clone(), std::mem::take(&mut job.warnings));
    let (done, spare_shapes) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    parallel::pipeline(
        threads,
        |block: &mut Block| blocks.fill(block),
        |block| {
            block.parsed.divides_normals = like_obj2buf;
            let mut shapes = lock(&spare_shapes).pop().unwrap_or_default();
            scan::parse(block, &mut shapes, engine, precise);
            lock(&spare_shapes).push(shapes);
        },
        |block| {
            done.fetch_add(block.end - block::START, Ordering::Relaxed);
            builder.commit(&mut block.parsed)
        },
        || {
            let share = done.load(Ordering::Relaxed) as f32 / size.max(1) as f32;
            job.report_progress(0.9 * Job::GEOMETRY_SHARE * share.min(1.0))
        },
    )?;
    let (mut geometry, parts) = builder.finish(&mut job.warnings)?;
    repair::repair(&mut geometry, job)?;
    if like_obj2buf {
        geometry.keep_fans();
    }
    let origin = job.options.uv_origin.unwrap_or(UvOrigin::TopLeft);
    let mut model = assemble::assemble(geometry, &parts, origin, threads)?;
    library::bind(&mut model, &parts.materials, &parts.libraries, job)?;
    Ok(model)
}
