//! Calls ufbx under the load's limits, and translates its errors.

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::{self, Resource};
use crate::base::memory::{Gather, Temporary};
use crate::formats::job::Job;
use crate::formats::options::TextureMode;
use std::cell::RefCell;
use ufbx::{CoordinateAxes, ErrorType};

/// A mended copy of a text file that ufbx would read as empty or as cut short: one whose lines end
/// with a lone CR, or that has a NUL.
pub(super) fn mended_text(file: &[u8]) -> Result<Option<Temporary<u8>>> {
    let first_end = memchr::memchr2(b'\r', b'\n', file).map_or(&[][..], |at| &file[at..]);
    let has_lone_returns = first_end.starts_with(b"\r") && !first_end.starts_with(b"\r\n");
    if file.starts_with(b"Kaydara") || !has_lone_returns && memchr::memchr(0, file).is_none() {
        return Ok(None);
    }
    let mend = |&letter: &u8| match letter {
        b'\r' => b'\n',
        0 => b' ',
        other => other,
    };
    file.iter().map(mend).gather_temporary().map(Some)
}

pub(super) fn parse(
    bytes: &[u8],
    axes: Option<CoordinateAxes>,
    job: &Job,
) -> Result<ufbx::SceneRoot> {
    let cancelled = RefCell::new(None);
    let progress = |done: &ufbx::Progress| {
        if cancelled.borrow().is_some() {
            return ufbx::ProgressResult::Cancel;
        }
        let share = if axes.is_some() { 1.0 } else { done.bytes_read as f32 / bytes.len() as f32 };
        if let Err(error) = job.report_progress(0.9 * Job::GEOMETRY_SHARE * share.min(1.0)) {
            cancelled.replace(Some(error));
            return ufbx::ProgressResult::Cancel;
        }
        ufbx::ProgressResult::Continue
    };
    let options = ufbx::LoadOpts {
        file_format: ufbx::FileFormat::Fbx,
        ignore_embedded: job.options.textures == TextureMode::Skip,
        use_blender_pbr_material: true,
        // With these, a node's matrix is its parent's times its own.
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        target_axes: axes.unwrap_or_default(),
        node_depth_limit: job.options.limits.node_depth,
        temp_allocator: scratch_allocator(bytes),
        result_allocator: allocator(),
        progress_cb: ufbx::ProgressCb::Ref(&progress),
        // ufbx unpacks arrays more slowly around each call.
        progress_interval_hint: 1 << 18,
        ..Default::default()
    };
    let parsed = ufbx::load_memory(bytes, options);
    // Near the end of a parse, ufbx ignores a request to cancel.
    cancelled.take().map_or(parsed.map_err(|error| describe(&error)), Err)
}

pub(super) fn allocator() -> ufbx::AllocatorOpts {
    let room = usize::try_from(limits::left(Resource::Memory)).unwrap_or(usize::MAX);
    ufbx::AllocatorOpts { memory_limit: room.max(1), ..Default::default() }
}

/// ufbx 0.11 writes through a null pointer if memory runs out at one place in the takes of an FBX 6
/// file. Such a file therefore gets more scratch memory than it can need, whatever the limit.
fn scratch_allocator(bytes: &[u8]) -> ufbx::AllocatorOpts {
    let (mut options, ample) = (allocator(), bytes.len().saturating_mul(64).max(4 << 20));
    let has = |word: &[u8]| memchr::memmem::find(bytes, word).is_some();
    if options.memory_limit < ample && (has(b"Channel:") || has(b"\x07Channel")) {
        options.memory_limit = ample;
    }
    options
}

pub(super) fn describe(error: &ufbx::Error) -> Error {
    let kind = match error.type_ {
        ErrorType::OutOfMemory => ErrorKind::OutOfMemory,
        ErrorType::MemoryLimit if let Err(refusal) = limits::spend(Resource::Memory, u64::MAX) => {
            return refusal;
        }
        ErrorType::NodeDepthLimit => return limits::too_deep(),
        ErrorType::UnsupportedVersion => ErrorKind::Unsupported,
        _ => ErrorKind::Malformed,
    };
    let mut text = [0; 512];
    let length = ufbx::format_error(&mut text, error).min(text.len());
    let cause = String::from_utf8_lossy(&text[..length]);
    Error::new(
        kind,
        format!("the FBX data cannot be read: {}", cause.lines().next().unwrap_or_default()),
    )
}
