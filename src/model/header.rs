//! Describes any model as an obj2buf header does.

use super::{IndexWidth, Model, Primitive, Shortcode};
use byteorder::{ByteOrder, NativeEndian};

pub(crate) const MAGIC: u16 = 0xBDA7;
/// The size of a header without its attribute entries.
pub(crate) const FIXED_BYTES: usize = 54;
pub(crate) const ENTRY_BYTES: usize = 4;

impl Model {
    /// The 54-byte obj2buf header and its attribute entries, in native byte order and with the
    /// attribute ids of [`AttributeId`](super::AttributeId).
    ///
    /// The index size and count cover the triangles alone, so that their quotient is the width of
    /// an index, as obj2buf loaders expect.
    pub fn header(&self) -> Vec<u8> {
        let layout = self.layout();
        let header_bytes = FIXED_BYTES + ENTRY_BYTES * layout.attributes.len();
        let vertex_bytes = self.vertex_bytes().len();
        let width = self.index_width();
        let index_count = width.map_or(0, |_| 3 * self.count(Primitive::Triangles));
        let shortcode =
            self.geometry.shortcode().unwrap_or_else(|| Shortcode::describing(layout, width));

        let mut header = vec![0; FIXED_BYTES];
        NativeEndian::write_u16(&mut header, MAGIC);
        let fields = [
            shortcode.0 as usize,
            header_bytes,
            vertex_bytes,
            header_bytes + vertex_bytes,
            index_count * width.map_or(0, IndexWidth::bytes),
            index_count,
        ];
        NativeEndian::write_u32_into(&fields.map(|field| field as u32), &mut header[2..26]);
        NativeEndian::write_f32_into(&layout.scale, &mut header[26..38]);
        NativeEndian::write_f32_into(&layout.bias, &mut header[38..50]);
        header[50..].copy_from_slice(&[
            layout.tangent_pack as u8,
            layout.sign_pack as u8,
            layout.stride as u8,
            layout.attributes.len() as u8,
        ]);
        for entry in &layout.attributes {
            header.extend([entry.id.0, entry.components, entry.type_byte(), entry.offset]);
        }
        header
    }
}
