//! Reads an attribute of many vertices with its packing undone, as `Layout::decode` does for one.

use super::stream::{Element, Picks, Stream};
use crate::model::{Attribute, AttributeId, Layout, Pack, Vertices, from_octahedral};
use glam::{Vec3, Vec4, Vec4Swizzles};

pub(super) fn decode(vertices: &Vertices, id: AttributeId, picks: &Picks, out: &mut [Vec4]) {
    decode_bytes(&vertices.layout, vertices.buffer.bytes(), id, picks, out);
}

/// Decodes an attribute of the picked vertices into `out`. `bytes` holds whole vertices in
/// `layout`.
pub(crate) fn decode_bytes(
    layout: &Layout,
    bytes: &[u8],
    id: AttributeId,
    picks: &Picks,
    out: &mut [Vec4],
) {
    let stream = |attribute: &Attribute| {
        let own = bytes.get(attribute.offset.into()..)?;
        Stream::new(own, bytes.len() / layout.stride, layout.stride, Element::of(attribute))
    };
    // The rarer packings go one vertex at a time.
    let is_rare = layout.legacy_signed
        || id == AttributeId::BITANGENT
        || id == AttributeId::TANGENT && layout.sign_place().is_none();
    let is_in_normal = id == AttributeId::TANGENT && layout.tangent_pack != Pack::None;
    let holder = layout.attribute(if is_in_normal { AttributeId::NORMAL } else { id });
    let Some(stored) = holder.filter(|_| !is_rare).and_then(stream) else {
        for (at, value) in out.iter_mut().enumerate() {
            *value = Vec4::from_array(layout.decode(id, &bytes[picks.get(at) * layout.stride..]));
        }
        return;
    };
    stored.read(picks, out);
    let (scale, bias) = (Vec3::from(layout.scale).extend(0.0), Vec3::from(layout.bias).extend(1.0));
    match id {
        AttributeId::POSITION if layout.is_rescaled() => change(out, |value| value * scale + bias),
        AttributeId::TEXCOORD => change(out, |value| Vec4::new(value.x, value.y, 0.0, 1.0)),
        AttributeId::NORMAL | AttributeId::TANGENT if layout.octahedral => change(out, |value| {
            let pair = if is_in_normal { value.zw() } else { value.xy() };
            from_octahedral(pair.x, pair.y).extend(1.0)
        }),
        AttributeId::POSITION | AttributeId::NORMAL => change(out, |value| value.with_w(1.0)),
        _ => {}
    }
    if id == AttributeId::TANGENT
        && let Some((holder, component)) = layout.sign_place()
    {
        let place = usize::from(holder.offset) + component * holder.kind.bytes();
        for (at, tangent) in out.iter_mut().enumerate() {
            let sign = holder
                .kind
                .read::<byteorder::NativeEndian>(&bytes[picks.get(at) * layout.stride + place..]);
            tangent.w = if sign < 0.0 { -1.0 } else { 1.0 };
        }
    }
}

fn change(values: &mut [Vec4], new: impl Fn(Vec4) -> Vec4) {
    values.iter_mut().for_each(|value| *value = new(*value));
}
