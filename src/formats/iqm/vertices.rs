//! Interleaves the vertex arrays.

use super::file::{File, fault, field};
use crate::error::{Place, Result, quoted};
use crate::formats::job::Job;
use crate::formats::text;
use crate::model::{Attribute, AttributeId, Buffer, ComponentType, Layout, Pack};
use byteorder::{ByteOrder, LittleEndian};
use glam::{Vec3, Vec4};

/// By IQM's type number.
const STANDARD: [AttributeId; 7] = [
    AttributeId::POSITION,
    AttributeId::TEXCOORD,
    AttributeId::NORMAL,
    AttributeId::TANGENT,
    AttributeId::JOINTS,
    AttributeId::WEIGHTS,
    AttributeId::COLOR,
];
const FIRST_CUSTOM_TYPE: usize = 16;
const DOUBLE_FORMAT: usize = 8;
/// Room for a normal and a tangent, should they be generated.
const MOST_CUSTOM_BYTES: usize = Layout::MAX_STRIDE - 88;

struct Array<'a> {
    /// How it is stored in the model.
    attribute: Attribute,
    /// `None` for doubles.
    kind: Option<ComponentType>,
    components: usize,
    offset: usize,
    data: &'a [u8],
}

impl Array<'_> {
    fn component_bytes(&self) -> usize {
        self.kind.map_or(8, ComponentType::bytes)
    }

    fn vertex_bytes(&self) -> usize {
        self.components * self.component_bytes()
    }

    fn place(&self, vertex: usize) -> usize {
        self.offset + vertex * self.vertex_bytes()
    }

    /// Every array of integers is normalised, except the joint numbers.
    fn values(&self, vertex: usize) -> Vec4 {
        let id = self.attribute.id;
        let mut values = if matches!(id, AttributeId::COLOR | AttributeId::TANGENT) {
            Vec4::W
        } else {
            Vec4::ZERO
        };
        let stored = self.data[vertex * self.vertex_bytes()..][..self.vertex_bytes()]
            .chunks_exact(self.component_bytes());
        for (value, bytes) in values.as_mut().iter_mut().zip(stored) {
            *value = match self.kind {
                None => LittleEndian::read_f64(bytes),
                Some(kind) if kind.is_float() || id == AttributeId::JOINTS => {
                    kind.read::<LittleEndian>(bytes)
                }
                Some(kind) => (kind.read::<LittleEndian>(bytes) / kind.full_scale()).max(-1.0),
            } as f32;
        }
        values
    }
}

pub(super) fn read(file: &File, joint_count: usize, job: &mut Job) -> Result<(Layout, Buffer)> {
    let count = file.word(field::VERTEX_COUNT);
    let arrays = if count == 0 { Vec::new() } else { read_arrays(file, count, joint_count, job)? };
    let find = |id| arrays.iter().find(|array| array.attribute.id == id);
    let Some(positions) = find(AttributeId::POSITION) else {
        return match count {
            0 => Ok((
                Layout::packed(vec![Attribute::floats(AttributeId::POSITION, 3)])?,
                Buffer::default(),
            )),
            _ => Err(fault(
                field::VERTEX_COUNT,
                format!("there are {count} vertices but no positions"),
            )),
        };
    };
    let (joints, weights, normals) =
        (find(AttributeId::JOINTS), find(AttributeId::WEIGHTS), find(AttributeId::NORMAL));
    let mut attributes: Vec<_> = arrays.iter().map(|array| array.attribute.clone()).collect();
    match (joints, weights) {
        (Some(_), None) => {
            attributes.push(Attribute::new(AttributeId::WEIGHTS, 4, ComponentType::U8, true))
        }
        (None, Some(_)) => attributes.retain(|attribute| attribute.id != AttributeId::WEIGHTS),
        _ => {}
    }
    let mut layout = Layout::packed(attributes)?;
    if find(AttributeId::TANGENT).is_some() {
        layout.sign_pack = Pack::TangentW;
    }

    let weights_of = |vertex| weights.map_or(Vec4::X, |array| array.values(vertex));
    let mut vertices = Buffer::of_vertices(count, layout.stride, |_| {})?;
    for attribute in &layout.attributes {
        let (array, mut repaired) = (find(attribute.id), None);
        for (number, vertex) in vertices.bytes_mut()?.chunks_exact_mut(layout.stride).enumerate() {
            let stored = array.map_or(Vec4::X, |array| array.values(number));
            let finite = Vec4::select(stored.is_finite_mask(), stored, Vec4::ZERO);
            let values = match attribute.id {
                AttributeId::POSITION if !stored.truncate().is_finite() => {
                    return Err(fault(
                        positions.place(number),
                        format!("the position of vertex {number} is not finite"),
                    ));
                }
                AttributeId::TANGENT => {
                    sound_tangent(stored, || normals.map(|array| array.values(number)))
                }
                AttributeId::WEIGHTS => finite.max(Vec4::ZERO),
                AttributeId::JOINTS => known_joints(stored, weights_of(number), joint_count)
                    .map_err(|joint| {
                        let cause = format!(
                            "vertex {number} has weight on joint {joint}; there are {joint_count}"
                        );
                        fault(array.map_or(0, |array| array.place(number)), cause)
                    })?,
                _ => finite,
            };
            if values.truncate() != stored.truncate() && attribute.id != AttributeId::JOINTS {
                repaired.get_or_insert((number, 0)).1 += 1;
            }
            attribute.store(values.into(), vertex);
        }
        if let Some((array, (first, count))) = array.zip(repaired) {
            let name = &attribute.name;
            let cause = format!("the {name} of {count} vertices is unusable and was replaced");
            job.warn("broken values", Place::Byte(array.place(first) as u64), cause);
        }
    }
    let is_off = |&vertex: &usize| {
        let total = weights_of(vertex).element_sum();
        total != 0.0 && (total - 1.0).abs() > 0.05
    };
    if let Some((array, first)) = weights.filter(|_| joint_count > 0).zip((0..count).find(is_off)) {
        let cause =
            format!("the weights of vertex {first} do not add up to 1; poses use them as they are");
        job.warn("broken values", Place::Byte(array.place(first) as u64), cause);
    }
    Ok((layout, vertices))
}

fn sound_tangent(stored: Vec4, normal: impl FnOnce() -> Option<Vec4>) -> Vec4 {
    let any =
        || normal().unwrap_or(Vec4::Z).truncate().normalize_or(Vec3::Z).any_orthonormal_vector();
    let direction = Some(stored.truncate()).filter(|it| it.is_finite() && *it != Vec3::ZERO);
    direction.unwrap_or_else(any).extend(if stored.w < 0.0 { -1.0 } else { 1.0 })
}

/// A joint without weight may be anything, and becomes 0. The error is one that has weight.
fn known_joints(mut joints: Vec4, weights: Vec4, count: usize) -> Result<Vec4, f32> {
    for (joint, weight) in joints.as_mut().iter_mut().zip(weights.to_array()) {
        if count > 0 && !((0.0..count as f32).contains(joint) && joint.fract() == 0.0) {
            *joint = if weight > 0.0 { return Err(*joint) } else { 0.0 };
        }
    }
    Ok(joints)
}

fn read_arrays<'a>(
    file: &File<'a>,
    count: usize,
    joint_count: usize,
    job: &mut Job,
) -> Result<Vec<Array<'a>>> {
    let mut arrays: Vec<Array> = Vec::new();
    let (mut next_custom, mut custom_bytes) = (AttributeId::FIRST_CUSTOM, 0);
    for at in
        file.records("the vertex arrays", file.word(field::ARRAY_COUNT), 20, field::ARRAYS_OFFSET)?
    {
        let [role, _, format, components, offset] =
            [0, 4, 8, 12, 16].map(|field| file.word(at + field));
        if (STANDARD.len()..FIRST_CUSTOM_TYPE).contains(&role) {
            continue;
        }
        if format > DOUBLE_FORMAT {
            return Err(fault(at + 8, format!("unknown vertex format {format}; expected 0 to 8")));
        }
        if !(1..=4).contains(&components) {
            return Err(fault(
                at + 12,
                format!("a vertex array has {components} components; expected 1 to 4"),
            ));
        }
        let kind = ComponentType::from_code(format as u8 + 1).filter(|_| format != DOUBLE_FORMAT);
        let data = file.span(
            "a vertex array",
            count,
            components * kind.map_or(8, ComponentType::bytes),
            at + 16,
        )?;

        let attribute = match STANDARD.get(role).copied() {
            Some(id) => standard_attribute(id, kind, joint_count),
            None => {
                let name =
                    text::decode(file.raw_string(role - FIRST_CUSTOM_TYPE, at)?).into_owned();
                let small = kind.filter(|kind| kind.bytes() < 4).unwrap_or(ComponentType::F32);
                Attribute {
                    name: name.into(),
                    ..Attribute::new(next_custom, components as u8, small, !small.is_float())
                }
            }
        };
        let is_custom = attribute.id == next_custom;
        let size = if is_custom { attribute.bytes().next_multiple_of(4) } else { 0 };
        if custom_bytes + size > MOST_CUSTOM_BYTES
            || arrays.iter().any(|it| it.attribute.id == attribute.id)
        {
            let why = if is_custom { "does not fit the vertex" } else { "is given twice" };
            let cause = format!("the array {} {why} and is dropped", quoted(&attribute.name));
            job.warn("dropped arrays", Place::Byte(at as u64), cause);
            continue;
        }
        next_custom.0 += u8::from(is_custom);
        custom_bytes += size;
        arrays.push(Array { attribute, kind, components, offset, data });
    }
    Ok(arrays)
}

fn standard_attribute(
    id: AttributeId,
    stored: Option<ComponentType>,
    joint_count: usize,
) -> Attribute {
    match id {
        AttributeId::POSITION | AttributeId::NORMAL => Attribute::floats(id, 3),
        AttributeId::TEXCOORD => Attribute::floats(id, 2),
        AttributeId::JOINTS if joint_count <= 256 => {
            Attribute::new(id, 4, ComponentType::U8, false)
        }
        AttributeId::JOINTS => Attribute::new(id, 4, ComponentType::U16, false),
        AttributeId::WEIGHTS | AttributeId::COLOR if stored == Some(ComponentType::U8) => {
            Attribute::new(id, 4, ComponentType::U8, true)
        }
        _ => Attribute::floats(id, 4),
    }
}
