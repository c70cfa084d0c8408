//! Reads the three revisions of the header into one description.

use crate::base::error::{Error, Result};
use crate::model::header::{ENTRY_BYTES, FIXED_BYTES, MAGIC};
use crate::model::{Attribute, AttributeId, ComponentType, IndexWidth, Layout, Pack, Shortcode};
use byteorder::{BigEndian, ByteOrder, LittleEndian};
use std::ops::Range;

/// The size of the first revision without its entries. It has no shortcode and no pack bytes.
const SHORT_FIXED_BYTES: usize = 48;
/// The offsets of the bytes that say where the tangent and the bitangent's sign are packed.
pub(super) const TANGENT_PACK_AT: usize = 50;
pub(super) const SIGN_PACK_AT: usize = 51;
/// The latest revision reserves this attribute id and this pack value for a second set of texture
/// coordinates, which obj2buf never writes. Its numbers from there on are one higher than ours.
pub(super) const RESERVED_ID: u8 = AttributeId::NORMAL.0;
pub(super) const RESERVED_PACK: u8 = Pack::NormalZ as u8;

/// What a header says, or a shortcode and a count imply.
pub(super) struct Description {
    pub(super) layout: Layout,
    pub(super) shortcode: Option<Shortcode>,
    pub(super) big_endian: bool,
    pub(super) vertices: Range<usize>,
    pub(super) indices: Option<(IndexWidth, Range<usize>)>,
}

impl Description {
    /// The bytes of the indices, or those of the vertices if there are no indices.
    pub(super) fn last_part(&self) -> &Range<usize> {
        self.indices.as_ref().map_or(&self.vertices, |(_, range)| range)
    }

    pub(super) fn needs_swap(&self) -> bool {
        self.big_endian != cfg!(target_endian = "big")
    }

    pub(super) fn fault(&self, cause: String) -> Error {
        Error::malformed(cause).at_byte(self.vertices.start)
    }
}

pub(in crate::formats) fn has_header(start: &[u8]) -> bool {
    start.starts_with(&MAGIC.to_le_bytes()) || start.starts_with(&MAGIC.to_be_bytes())
}

pub(super) fn read(file: &[u8]) -> Result<Description> {
    if file.starts_with(&MAGIC.to_be_bytes()) {
        read_in_order::<BigEndian>(file, true)
    } else {
        read_in_order::<LittleEndian>(file, false)
    }
}

fn read_in_order<Order: ByteOrder>(file: &[u8], big_endian: bool) -> Result<Description> {
    let cut = |needed: usize| {
        let size = file.len();
        let cause =
            format!("the file is cut: it has {size} bytes, and its header calls for {needed}");
        Error::malformed(cause).at_byte(size)
    };
    if file.len() < FIXED_BYTES + ENTRY_BYTES {
        return Err(cut(FIXED_BYTES + ENTRY_BYTES));
    }
    let word = |at: usize| Order::read_u32(&file[at..]) as usize;
    let size_with_entries = |fixed: usize| fixed + ENTRY_BYTES * usize::from(file[fixed - 1]);
    // The header has no version, but the vertices start where it ends, which tells its two sizes
    // apart.
    let (fixed, fields, shortcode) = if word(6) == size_with_entries(FIXED_BYTES) {
        (FIXED_BYTES, 6, Some(Shortcode(word(2) as u32)))
    } else if word(2) == size_with_entries(SHORT_FIXED_BYTES) {
        (SHORT_FIXED_BYTES, 2, None)
    } else {
        let (found, entries, expected) = (word(6), file[53], size_with_entries(FIXED_BYTES));
        return Err(Error::malformed(format!(
            "the vertex offset is {found}, but a header with {entries} attributes ends at {expected}"
        ))
        .at_byte(6));
    };

    let [vertex_offset, vertex_bytes, index_offset, index_bytes, index_count] =
        [0, 4, 8, 12, 16].map(|at| word(fields + at));
    let vertex_end = vertex_offset.saturating_add(vertex_bytes);
    if index_offset != vertex_end {
        let cause =
            format!("the index offset is {index_offset}, but the vertices end at {vertex_end}");
        return Err(Error::malformed(cause).at_byte(fields + 8));
    }
    let end = index_offset.saturating_add(index_bytes);
    if end > file.len() {
        return Err(cut(end));
    }
    let width = index_bytes.checked_div(index_count).and_then(IndexWidth::from_bytes);
    if width.map_or(index_count, |width| width.bytes() * index_count) != index_bytes
        || width.is_none() && index_count > 0
    {
        let cause = format!("{index_bytes} bytes are not {index_count} indices of 1, 2 or 4 bytes");
        return Err(Error::malformed(cause).at_byte(fields + 12));
    }

    let mut layout = read_entries(file, fixed, shortcode)?;
    Order::read_f32_into(&file[fields + 20..][..12], &mut layout.scale);
    Order::read_f32_into(&file[fields + 32..][..12], &mut layout.bias);
    layout.check().map_err(|cause| Error::malformed(cause).at_byte(fields + 20))?;
    Ok(Description {
        layout,
        shortcode,
        big_endian,
        vertices: vertex_offset..vertex_end,
        indices: width.map(|width| (width, index_offset..end)),
    })
}

fn read_entries(file: &[u8], fixed: usize, shortcode: Option<Shortcode>) -> Result<Layout> {
    let entries: &[[u8; ENTRY_BYTES]] = &file[fixed..].as_chunks().0[..file[fixed - 1].into()];
    // The shortcode says whether the normal or the tangent comes first. An id that is higher than
    // that attribute's own shows the revision with the reserved numbers.
    let first_vector = entries.iter().map(|entry| entry[0]).find(|&id| id >= RESERVED_ID);
    let plain_id = shortcode.map(|code| if code.stores(AttributeId::NORMAL) { 2 } else { 3 });
    let reserves = plain_id.is_some_and(|plain| first_vector.is_some_and(|found| found > plain));
    let renumber = |value: u8, reserved: u8| {
        if reserves && value >= reserved {
            (value > reserved).then(|| value - 1)
        } else {
            Some(value)
        }
    };

    let mut attributes = Vec::new();
    for (&[id, components, kind, offset], at) in entries.iter().zip((fixed..).step_by(ENTRY_BYTES))
    {
        let unknown = |what: &str, value: u8, field: usize| {
            Error::malformed(format!("unknown attribute {what} {value}")).at_byte(at + field)
        };
        let known =
            renumber(id, RESERVED_ID).map(AttributeId).filter(|&id| id <= AttributeId::BITANGENT);
        let id = known.ok_or_else(|| unknown("id", id, 0))?;
        let stored = ComponentType::from_code(kind & !Attribute::NORMALIZED_BIT)
            .ok_or_else(|| unknown("type", kind, 2))?;
        let normalized = kind & Attribute::NORMALIZED_BIT != 0;
        attributes.push(Attribute { offset, ..Attribute::new(id, components, stored, normalized) });
    }

    let mut layout =
        Layout { attributes, stride: file[fixed - 2].into(), ..Layout::packed(Vec::new())? };
    if let Some(shortcode) = shortcode {
        let pack = |at: usize| {
            renumber(file[at], RESERVED_PACK).and_then(Pack::from_code).ok_or_else(|| {
                Error::malformed(format!("unknown pack value {}", file[at])).at_byte(at)
            })
        };
        (layout.tangent_pack, layout.sign_pack) = (pack(TANGENT_PACK_AT)?, pack(SIGN_PACK_AT)?);
        layout.legacy_signed = shortcode.has(Shortcode::LEGACY_SIGNED);
    } else {
        infer_packing(&mut layout);
    }
    // The entries decide whether vectors are octahedral, even where the shortcode disagrees.
    layout.octahedral = layout.tangent_pack != Pack::None
        || matches!(layout.sign_pack, Pack::NormalZ | Pack::TangentZ)
        || layout
            .attributes
            .iter()
            .any(|attribute| attribute.id >= AttributeId::NORMAL && attribute.components == 2);
    Ok(layout)
}

/// The short header does not say what is packed where, but the component counts do.
fn infer_packing(layout: &mut Layout) {
    let counts = [0, 1, 2, 3, 4]
        .map(|id| layout.attribute(AttributeId(id)).map_or(0, |attribute| attribute.components));
    // The counts are those of position, texture coordinates, normal, tangent and bitangent.
    if let [_, _, 4, 0, _] = counts {
        layout.tangent_pack = Pack::NormalZ;
    }
    layout.sign_pack = match counts {
        [4, ..] => Pack::PositionW,
        [_, 3, ..] => Pack::TexcoordZ,
        [_, _, 3, 2, 0] => Pack::NormalZ,
        [_, _, 4, 3, 0] => Pack::NormalW,
        [_, _, 0 | 2, 3, 0] => Pack::TangentZ,
        [_, _, _, 4, 0] => Pack::TangentW,
        _ => Pack::None,
    };
}
