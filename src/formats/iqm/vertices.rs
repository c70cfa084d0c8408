//! Describes the vertex arrays, and mends the values that cannot be used.

use super::file::{File, fault, field};
use crate::assemble::{ArrayType, Element, NO_VALUES, Picks, Source, Stream, Surface, blocks};
use crate::base::error::{Place, Result, quoted};
use crate::base::memory::Temporary;
use crate::base::order::Order;
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::{Attribute, AttributeId, ComponentType, Layout, Pack};
use glam::{Vec3, Vec4};

/// The standard attributes, in the order of IQM's numbers for the types of vertex arrays.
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

struct Array<'a> {
    /// How the model stores the array.
    attribute: Attribute,
    stream: Stream<'a>,
    /// Where the array starts in the file.
    offset: usize,
}

impl<'a> Array<'a> {
    fn place(&self, vertex: usize) -> usize {
        self.offset + vertex * self.stream.element().bytes()
    }

    /// The array with `mend` applied to each vertex. It is copied only if that changes a value.
    fn mended(&self, mut mend: impl FnMut(usize, Vec4) -> Result<Vec4>) -> Result<Stream<'a>> {
        let mut copy: Option<Temporary<Vec4>> = None;
        let mut room = NO_VALUES;
        let all = 0..self.stream.count();
        for block in blocks(&Picks::Range(all.clone()), all) {
            self.stream.read(&block.picks, &mut room);
            for (vertex, &stored) in block.range.zip(&room) {
                let value = mend(vertex, stored)?;
                match &mut copy {
                    Some(copy) => copy[vertex] = value,
                    None if value == stored => {}
                    None => copy.insert(self.stream.to_list()?.into())[vertex] = value,
                }
            }
        }
        Ok(match copy {
            Some(copy) => Stream::owning(copy, Element::floats(4)),
            None => self.stream.clone(),
        })
    }
}

/// Adds the arrays to a surface, and returns how the model stores them.
pub(super) fn describe<'a>(
    file: &File<'a>,
    surface: &mut Surface<'a>,
    joint_count: usize,
    job: &mut Job,
) -> Result<Layout> {
    let count = surface.vertex_count();
    if count == 0 {
        return Layout::packed(vec![Attribute::floats(AttributeId::POSITION, 3)]);
    }
    let mut arrays = read_arrays(file, count, joint_count, job)?;
    arrays.order_by_key(|array| array.attribute.id);
    let find = |id| arrays.iter().find(|array| array.attribute.id == id);
    if find(AttributeId::POSITION).is_none() {
        return Err(fault(
            field::VERTEX_COUNT,
            format!("there are {count} vertices but no positions"),
        ));
    }
    let (joints, weights) = (find(AttributeId::JOINTS), find(AttributeId::WEIGHTS));
    let mut attributes = Vec::new();
    for array in &arrays {
        // Weights mean nothing without the joints that they belong to.
        if array.attribute.id == AttributeId::WEIGHTS && joints.is_none() {
            continue;
        }
        let others = Others { normals: find(AttributeId::NORMAL), weights, joint_count };
        surface.add(array.attribute.id, mend(array, others, job)?);
        attributes.push(array.attribute.clone());
    }
    if joints.is_some() && weights.is_none() {
        surface.set(AttributeId::WEIGHTS, Source::Constant(Vec4::X));
        attributes.push(Attribute::new(AttributeId::WEIGHTS, 4, ComponentType::U8, true));
    }
    if let Some(weights) = weights.filter(|_| joint_count > 0) {
        warn_of_weights(weights, job)?;
    }
    let sign_pack = if surface.has(AttributeId::TANGENT) { Pack::TangentW } else { Pack::None };
    Ok(Layout { sign_pack, ..Layout::packed(attributes)? })
}

/// What mending one array needs to know of the others.
struct Others<'a, 'b> {
    normals: Option<&'b Array<'a>>,
    weights: Option<&'b Array<'a>>,
    joint_count: usize,
}

/// Replaces an array's unusable values, with a warning. A position that is not finite, or weight on
/// a joint that does not exist, is an error.
fn mend<'a>(array: &Array<'a>, others: Others, job: &mut Job) -> Result<Stream<'a>> {
    let (id, mut first_repair, mut repairs) = (array.attribute.id, None, 0);
    let stream = array.mended(|vertex, stored| {
        let finite = Vec4::select(stored.is_finite_mask(), stored, Vec4::ZERO);
        let value = match id {
            AttributeId::POSITION if !stored.truncate().is_finite() => {
                return Err(fault(
                    array.place(vertex),
                    format!("the position of vertex {vertex} is not finite"),
                ));
            }
            AttributeId::TANGENT => {
                usable_tangent(stored, || others.normals.map(|array| array.stream.get(vertex)))
            }
            AttributeId::WEIGHTS => finite.max(Vec4::ZERO),
            AttributeId::JOINTS => {
                let weights = || others.weights.map_or(Vec4::X, |array| array.stream.get(vertex));
                return known_joints(stored, weights, others.joint_count).map_err(|joint| {
                    let count = others.joint_count;
                    fault(
                        array.place(vertex),
                        format!("vertex {vertex} has weight on joint {joint}; there are {count}"),
                    )
                });
            }
            _ => finite,
        };
        // A position has no use for its fourth number, and a tangent only for its sign.
        let has_fourth = !matches!(id, AttributeId::POSITION | AttributeId::TANGENT);
        if value.truncate() != stored.truncate() || has_fourth && value.w != stored.w {
            first_repair.get_or_insert(vertex);
            repairs += 1;
        }
        Ok(value)
    })?;
    if let Some(vertex) = first_repair {
        let cause = format!(
            "the {} of {repairs} vertices is unusable and was replaced",
            array.attribute.name
        );
        job.warn(WarningKind::Repaired, Place::Byte(array.place(vertex) as u64), cause);
    }
    Ok(stream)
}

fn warn_of_weights(array: &Array, job: &mut Job) -> Result<()> {
    let mut first = None;
    array.mended(|vertex, weights| {
        let total = weights.element_sum();
        if total != 0.0 && (total - 1.0).abs() > 0.05 {
            first.get_or_insert(vertex);
        }
        Ok(weights)
    })?;
    if let Some(vertex) = first {
        let cause = format!(
            "the weights of vertex {vertex} do not add up to 1; poses use them as they are"
        );
        job.warn(WarningKind::Repaired, Place::Byte(array.place(vertex) as u64), cause);
    }
    Ok(())
}

/// The tangent with a w of 1 or -1. One without a direction gets any that lies across the normal.
fn usable_tangent(stored: Vec4, normal: impl FnOnce() -> Option<Vec4>) -> Vec4 {
    let mut direction = stored.truncate();
    if !direction.is_finite() || direction == Vec3::ZERO {
        let normal = normal().unwrap_or(Vec4::Z).truncate().normalize_or(Vec3::Z);
        direction = normal.any_orthonormal_vector();
    }
    direction.extend(if stored.w < 0.0 { -1.0 } else { 1.0 })
}

/// Replaces a vertex's unknown joints by 0, since a slot without weight may hold anything. If an
/// unknown joint has weight, its number is returned as the error.
fn known_joints(mut joints: Vec4, weights: impl Fn() -> Vec4, count: usize) -> Result<Vec4, f32> {
    for (slot, joint) in joints.as_mut().iter_mut().enumerate() {
        if count > 0 && !((0.0..count as f32).contains(joint) && *joint == *joint as u32 as f32) {
            if weights()[slot] > 0.0 {
                return Err(*joint);
            }
            *joint = 0.0;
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
        let stored = ArrayType::from_code(format as u32 + 1).unwrap_or(ArrayType::F64);
        let kind = stored.component_type();
        // Every array of integers is normalised, except the joint numbers.
        let element =
            Element::new(stored, components, STANDARD.get(role) != Some(&AttributeId::JOINTS));
        let data = file.span("a vertex array", count, element.bytes(), at + 16)?;
        let stream = Stream::new(data, count, element.bytes(), element).map(Stream::little_endian);
        let mut stream = stream.ok_or_else(|| fault(at, "a vertex array is cut".into()))?;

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
        if custom_bytes + size > Layout::MOST_CUSTOM_BYTES
            || arrays.iter().any(|earlier| earlier.attribute.id == attribute.id)
        {
            let why = if is_custom { "does not fit the vertex" } else { "is given twice" };
            let cause = format!("the array {} {why} and is dropped", quoted(&attribute.name));
            job.warn(WarningKind::SkippedGeometry, Place::Byte(at as u64), cause);
            continue;
        }
        next_custom.0 += u8::from(is_custom);
        custom_bytes += size;
        if !matches!(attribute.id, AttributeId::COLOR | AttributeId::TANGENT) {
            stream = stream.padded_with_zeros();
        }
        arrays.push(Array { attribute, stream, offset });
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
