//! The LODS chunk.

use super::packed;
use super::wire::{Cursor, Wire};
use crate::base::error::Result;
use crate::base::memory;
use crate::model::{Buffer, Indices, Level, MOST_LODS, Model};
use bytes::Bytes;

pub(super) fn write(model: &Model, is_packed: bool) -> Result<Vec<u8>> {
    let (mut out, levels) = (Vec::new(), model.geometry.levels());
    (levels.len() as u32).put(&mut out);
    for Level { indices, starts, errors } in levels {
        starts.put(&mut out);
        errors.put(&mut out);
        if is_packed {
            packed::put_indices(
                indices,
                starts[model.triangle_mesh_count()] as usize / 3,
                &mut out,
            )?;
        } else {
            memory::reserve(&mut out, indices.data.bytes().len() + 4, 0)?;
            out.extend_from_slice(indices.data.bytes());
            out.resize(out.len().next_multiple_of(4), 0);
        }
    }
    Ok(out)
}

pub(super) fn read(
    file: &Bytes,
    from: &mut Cursor,
    is_packed: bool,
    model: &mut Model,
) -> Result<()> {
    let width = model.index_width().ok_or_else(|| from.fault("the model has no indices"))?;
    let (count, mut levels) = (from.get::<u32>()? as usize, Vec::new());
    from.require(count <= MOST_LODS, "there are too many levels")?;
    for _ in 0..count {
        let (starts, errors): (Vec<u32>, Vec<f32>) = from.get()?;
        let indices = if is_packed {
            packed::take_indices(from, width)?
        } else {
            let size = starts.last().map_or(0, |&all| (all as usize).saturating_mul(width.bytes()));
            let data = Buffer::borrowing(file.slice_ref(from.bytes(size)?))?;
            from.bytes(size.next_multiple_of(4) - size)?;
            Indices { width, data }
        };
        levels.push(Level { indices, starts, errors });
    }
    model.geometry.set_levels(levels);
    Ok(())
}
