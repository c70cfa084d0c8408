//! What only the whole file settles: unusable entries, missing normals, colour ranges, the origin.

use super::geometry::{self, Fans, Geometry};
use super::parsed::NO_COLOR;
use super::weld::{Key, Welder};
use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::formats::job::Job;
use crate::model::Primitive;
use crate::process::polygon_normal;
use foldhash::HashMap;
use glam::{DVec3, Vec2, Vec3};
use std::ops::Range;

pub(super) fn repair(geometry: &mut Geometry, job: &Job) -> Result<()> {
    if geometry.untidy {
        drop_non_finite_elements(geometry)?;
    }
    if geometry.untidy || geometry.keys.is_none() && !geometry.colors.is_empty() {
        reweld(geometry, |geometry, key, _| without_unusable(geometry, key))?;
    }
    if !geometry.precise.is_empty() {
        recenter(geometry);
    }
    let supplied = geometry.normals.len() > 1 && geometry.any_key(|key| key.normal != 0);
    let needed = if supplied {
        (geometry.lacks_normals || geometry.untidy) && geometry.any_key(|key| key.normal == 0)
    } else {
        job.options.wants_normals()
    };
    if needed
        && !job.options.like_obj2buf
        && !geometry.indices[Primitive::Triangles as usize].is_empty()
    {
        geometry.normals_generated = !supplied;
        generate_normals(geometry)?;
    }
    Ok(())
}

fn without_unusable(geometry: &Geometry, key: Key) -> Key {
    let texcoord =
        geometry.texcoords.get(key.texcoord as usize).filter(|it| Vec2::from(**it).is_finite());
    let normal =
        geometry.normals.get(key.normal as usize).filter(|it| Vec3::from(**it).is_finite());
    Key::new([key.position, texcoord.map_or(0, |_| key.texcoord), normal.map_or(0, |_| key.normal)])
}

/// Welds every corner anew. `change` gets its key and, for a triangle, its place in that list.
fn reweld(
    geometry: &mut Geometry,
    change: impl Fn(&Geometry, Key, Option<usize>) -> Key,
) -> Result<()> {
    let mut welder = Welder::default();
    let mut lists = std::mem::take(&mut geometry.indices);
    for (list, primitive) in lists.iter_mut().zip(Primitive::ALL) {
        welder.reserve(geometry.positions.len(), list.len(), 0)?;
        for (at, index) in list.iter_mut().enumerate() {
            let corner = (primitive == Primitive::Triangles).then_some(at);
            *index = welder.vertex(change(geometry, geometry.key(*index), corner));
        }
    }
    geometry.indices = lists;
    geometry.keys = Some(welder.into_keys());
    Ok(())
}

fn drop_non_finite_elements(geometry: &mut Geometry) -> Result<()> {
    if geometry.positions.as_flattened().iter().all(|value| value.is_finite()) {
        return Ok(());
    }
    let (mut lists, mut fans) = (<[Vec<u32>; 3]>::default(), Fans::default());
    let mut segments = std::mem::take(&mut geometry.segments);
    let finite =
        |&vertex: &u32| Vec3::from(geometry.positions[geometry.key(vertex).place()]).is_finite();
    for segment in &mut segments {
        let primitive = segment.primitive;
        let (old, new) = (&geometry.indices[primitive as usize], &mut lists[primitive as usize]);
        memory::reserve(new, segment.range().len(), old.len())?;
        let start = new.len();
        if primitive == Primitive::Triangles {
            for fan in geometry.fans.polygons(segment.range()).map(|range| &old[range]) {
                if fan.iter().all(finite) {
                    (1..fan.len() / 3).for_each(|later| fans.join(new.len() / 3 + later));
                    new.extend(fan);
                }
            }
        } else {
            let elements = old[segment.range()].chunks_exact(primitive.corners());
            new.extend(elements.filter(|element| element.iter().all(finite)).flatten());
        }
        (segment.start, segment.end) = (start as u32, new.len() as u32);
    }
    segments.retain(|segment| segment.start < segment.end);
    if segments.is_empty() {
        return Err(Error::malformed("every element uses a position that is not finite"));
    }
    (geometry.indices, geometry.fans, geometry.segments) = (lists, fans, segments);
    Ok(())
}

/// Gives a normal to each corner of a face that has none: its face's own, or in a smoothing group
/// the mean of the faces of that group which meet at its position.
fn generate_normals(geometry: &mut Geometry) -> Result<()> {
    let triangles = &geometry.indices[Primitive::Triangles as usize];
    let first = geometry.normals.len().max(1);
    let mut sums: Vec<DVec3> = Vec::new();
    let mut shared = HashMap::default();
    let mut of_corner: Vec<u32> = memory::zeroed(triangles.len())?;
    let place = |vertex: u32| geometry.key(vertex).place();
    for segment in geometry.segments.iter().filter(|it| it.primitive == Primitive::Triangles) {
        for range in geometry.fans.polygons(segment.range()) {
            let fan = &triangles[range.clone()];
            let corners =
                geometry::outline(fan).map(|vertex| Vec3::from(geometry.positions[place(vertex)]));
            let normal = polygon_normal(corners.map(Vec3::as_dvec3)).normalize_or_zero();
            memory::reserve(&mut sums, fan.len(), 0)?;
            if segment.smoothing == 0 {
                of_corner[range].fill((first + sums.len()) as u32);
                sums.push(normal);
                continue;
            }
            shared.try_reserve(fan.len())?;
            for (slot, &vertex) in of_corner[range.clone()].iter_mut().zip(fan) {
                let new = (sums.len() as u32, usize::MAX);
                let (sum, last_face) =
                    shared.entry((place(vertex) as u32, segment.smoothing)).or_insert(new);
                if *sum as usize == sums.len() {
                    sums.push(DVec3::ZERO);
                }
                // A face counts once at a position, however many of its triangles meet there.
                if std::mem::replace(last_face, range.start) != range.start {
                    sums[*sum as usize] += normal;
                }
                *slot = first as u32 + *sum;
            }
        }
    }
    geometry.normals.resize(first, [0.0, 0.0, 1.0]);
    memory::reserve(&mut geometry.normals, sums.len(), 0)?;
    geometry.normals.extend(sums.iter().map(|sum| sum.normalize_or(DVec3::Z).as_vec3().to_array()));
    reweld(geometry, |_, key, corner| match corner.filter(|_| key.normal == 0) {
        Some(corner) => Key::new([key.position, key.texcoord, of_corner[corner]]),
        None => Key::new([key.position, key.texcoord, key.normal]),
    })
}

/// Subtracts the centre of the used positions before they lose their double precision.
fn recenter(geometry: &mut Geometry) {
    let precise = std::mem::take(&mut geometry.precise);
    let used =
        geometry.indices.iter().flatten().map(|&vertex| precise[geometry.key(vertex).place()]);
    let (min, max) = used
        .fold((DVec3::MAX, DVec3::MIN), |(min, max), at| (min.min(at.into()), max.max(at.into())));
    let centre = min.midpoint(max);
    for (position, exact) in geometry.positions.iter_mut().zip(precise) {
        // An unused position may lie further from the centre than a float reaches.
        *position = (DVec3::from(exact) - centre).as_vec3().clamp(Vec3::MIN, Vec3::MAX).into();
    }
    geometry.offset = centre.into();
}

/// Brings the colours of `v` lines into 0 to 1, and fills gaps from ZBrush's `#MRGB` lines.
pub(super) fn merge_colors(
    geometry: &mut Geometry,
    painted: &[[u8; 3]],
    mut warn: impl FnMut(String),
) {
    let is_byte =
        |value: f32| value.is_nan() || value.fract() == 0.0 && (0.0..=255.0).contains(&value);
    let values = |channels: Range<usize>| {
        geometry.colors.iter().flat_map(move |it| it[channels.clone()].iter().copied())
    };
    // Files mix the two ranges, as in `255 0 0 1`, so alpha is judged apart.
    let [rgb, alpha] = [0..3, 3..4].map(|channels| {
        let in_bytes =
            values(channels.clone()).any(|value| value > 1.0) && values(channels).all(is_byte);
        if in_bytes { 255.0 } else { 1.0 }
    });
    let mut clamped = false;
    for (value, range) in
        geometry.colors.iter_mut().flat_map(|it| it.iter_mut().zip([rgb, rgb, rgb, alpha]))
    {
        clamped |= (*value / range - 0.5).abs() > 0.501;
        *value = (*value / range).clamp(0.0, 1.0);
    }
    if clamped {
        warn("vertex colours outside 0 to 1 are clamped".into());
    }

    let (painted_count, positions) = (painted.len(), geometry.positions.len());
    if painted_count != 0 && painted_count != positions {
        warn(format!("#MRGB lines give {painted_count} colours for {positions} vertices"));
    }
    geometry.colors.resize(geometry.colors.len().max(painted_count.min(positions)), NO_COLOR);
    for (color, paint) in geometry.colors.iter_mut().zip(painted).filter(|it| it.0[0].is_nan()) {
        color[..3].copy_from_slice(&paint.map(|byte| f32::from(byte) / 255.0));
    }
}
