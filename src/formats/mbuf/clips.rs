//! The ANIM chunk.
//!
//! Version 1 has a record for each curve. Version 2 has the curves of joints as the block of tables
//! that is played, so a load borrows them. Version 3 has those blocks compressed.

use super::keys::{Joiner, Splitter};
use super::records::Record;
use super::v1;
use super::wire::{Cursor, Wire};
use crate::base::error::Result;
use crate::base::memory;
use crate::model::{Animation, Buffer, Curves, JointTables, Keys, Motion, Packed};
use bytes::Bytes;
use std::collections::HashMap;
use std::sync::Arc;

const VERSION_WITH_BLOCKS: u32 = 2;
const VERSION_WITH_STREAMS: u32 = 3;

/// Returns the oldest version that holds these clips, and the chunk's bytes.
pub(super) fn write(clips: &[Animation], is_packed: bool) -> Result<(u32, Vec<u8>)> {
    let (mut tables, mut table_numbers) = (Vec::<v1::Keys>::new(), HashMap::new());
    let mut has_blocks = false;
    for clip in clips {
        match &clip.motion {
            Motion::Rows { keys, .. } => {
                table_numbers.entry(Arc::as_ptr(keys)).or_insert_with(|| {
                    tables.push(Record::of(&**keys));
                    tables.len() as u32 - 1
                });
            }
            Motion::Packed(Packed { joints, others }) => {
                has_blocks |= !joints.is_empty() || others.closing > 0.0 || clip.error > 0.0;
            }
        }
    }
    let (mut out, mut splitter) = (Vec::new(), is_packed.then(Splitter::default));
    (tables, clips.len() as u32).put(&mut out);
    for clip in clips {
        let mut record = v1::Clip {
            name: clip.name.clone(),
            kind: Record::of(&clip.kind),
            frames: clip.frames as u32,
            fps: clip.fps,
            loops: clip.loops,
            rows: None,
        };
        match &clip.motion {
            Motion::Rows { keys, first_frame } => {
                let table = table_numbers[&Arc::as_ptr(keys)];
                record.rows = Some(v1::Rows { table, first_frame: *first_frame as u32 });
                record.put(&mut out);
            }
            Motion::Packed(Packed { joints, others }) => {
                (record, v1::Curves::of(&**others)).put(&mut out);
                if has_blocks {
                    let outline =
                        splitter.as_mut().map(|splitter| splitter.split(joints)).transpose()?;
                    let block = outline.as_deref().unwrap_or(joints.0.bytes());
                    ([others.closing, clip.error], block.len() as u64).put(&mut out);
                    out.resize(out.len().next_multiple_of(4), 0);
                    out.extend_from_slice(block);
                }
            }
        }
    }
    let Some(splitter) = splitter.filter(|_| has_blocks) else {
        return Ok((if has_blocks { VERSION_WITH_BLOCKS } else { 1 }, out));
    };
    let mut whole = Vec::new();
    splitter.write(&mut whole)?;
    whole.resize(whole.len().next_multiple_of(4), 0);
    memory::extend(&mut whole, out)?;
    Ok((VERSION_WITH_STREAMS, whole))
}

pub(super) fn read(file: &Bytes, from: &mut Cursor) -> Result<Vec<Animation>> {
    let mut joiner =
        (from.version >= VERSION_WITH_STREAMS).then(|| Joiner::new(from)).transpose()?;
    from.align(4)?;
    let tables: Vec<Keys> = from.get_live::<Vec<v1::Keys>, _>()?;
    let tables: Vec<_> = tables.into_iter().map(Arc::new).collect();
    let mut animations = Vec::new();
    for _ in 0..from.get::<u32>()? {
        let v1::Clip { name, kind, frames, fps, loops, rows } = from.get()?;
        let (motion, error) = match rows {
            Some(v1::Rows { table, first_frame }) => {
                let keys = tables.get(table as usize).cloned();
                let keys = keys.ok_or_else(|| from.fault("a table of keys is out of range"))?;
                (Motion::Rows { keys, first_frame: first_frame as usize }, 0.0)
            }
            None => read_curves(file, from, joiner.as_mut())?,
        };
        let (kind, frames) = (from.live(kind)?, frames as usize);
        memory::push(&mut animations, Animation { name, kind, frames, fps, loops, error, motion })?;
    }
    Ok(animations)
}

/// Reads the curves of one clip. Returns them with the error that reducing its keys has left.
fn read_curves(
    file: &Bytes,
    from: &mut Cursor,
    joiner: Option<&mut Joiner>,
) -> Result<(Motion, f32)> {
    let curves: Curves = from.get_live::<v1::Curves, _>()?;
    if from.version < VERSION_WITH_BLOCKS {
        return Ok((from.placed(Motion::new(curves))?, 0.0));
    }
    let ([closing, error], size): ([f32; 2], u64) = from.get()?;
    from.require(size.is_multiple_of(4), "a block of keys is cut")?;
    from.align(4)?;
    let block = file.slice_ref(from.bytes(usize::try_from(size).unwrap_or(usize::MAX))?);
    let joints = match joiner {
        Some(joiner) => joiner.join(&block, from)?,
        None => JointTables(Buffer::borrowing(block)?),
    };
    let others = Arc::new(Curves { closing, ..curves });
    Ok((Motion::Packed(Packed { joints, others }), error))
}
