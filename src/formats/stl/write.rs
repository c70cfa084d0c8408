//! Writes binary STL.

use super::binary::{RECORD_BYTES, TITLE_BYTES};
use super::facet::normal_of;
use crate::base::error::{Error, Result};
use crate::base::warning::WarningKind;
use crate::formats::{Output, still};
use crate::model::{Attribute, AttributeId, Axis, Model, Primitive};
use byteorder::{ByteOrder, LittleEndian, WriteBytesExt};
use std::io::Write;

pub(in crate::formats) fn write(model: &Model, output: &mut Output) -> Result<()> {
    output.warn_of_axis(model, "STL", Axis::Z);
    let holds = |attribute: &Attribute| {
        [AttributeId::POSITION, AttributeId::NORMAL].contains(&attribute.id)
    };
    let model = &*still::prepare(model, "STL", holds, output)?;
    let count = model.count(Primitive::Triangles);
    if count == 0 {
        return Err(Error::unsupported("the model has no triangles, which STL needs"));
    }
    if model.corner_count() > 3 * count {
        output.warn(WarningKind::SkippedGeometry, "STL cannot hold lines or points");
    }
    if !model.materials().is_empty() {
        output.warn(WarningKind::SkippedMaterial, "STL cannot hold materials");
    }
    if model.offset() != [0.0; 3] {
        let [x, y, z] = model.offset();
        let cause =
            format!("STL cannot note the recentring; add {x} {y} {z} to a position to undo it");
        output.warn(WarningKind::Convention, cause);
    }
    output.write_main(|out| {
        write!(out, "{:TITLE_BYTES$}", "Binary STL from meshbuf")?;
        out.write_u32::<LittleEndian>(count as u32)?;
        let mut positions = model.corners(0..3 * count).map(|vertex| model.position(vertex));
        while let (Some(a), Some(b), Some(c)) =
            (positions.next(), positions.next(), positions.next())
        {
            let vectors = [normal_of([a, b, c]).unwrap_or_default(), a, b, c];
            let mut record = [0; RECORD_BYTES];
            LittleEndian::write_f32_into(bytemuck::cast_slice(&vectors), &mut record[..48]);
            out.write_all(&record)?;
        }
        Ok(())
    })
}
