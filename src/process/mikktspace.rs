//! The MikkTSpace frame of each corner.
//!
//! meshoptimizer's generator finds which corners of a vertex share a frame. Its tangents come from
//! approximate angles and have no bitangent, so the frame of each such group is then summed anew.

use super::renumber::localize;
use super::weld::first_equals;
use crate::base::error::Result;
use crate::base::memory::{self, Gather, Lease, Temporary};
use crate::base::meshopt;
use crate::base::parallel::{self, Threads};
use crate::base::sets::DisjointSets;
use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use glam::{Vec2, Vec3, Vec3A};
use meshoptimizer_rs::{Positions, TANGENT_COMPATIBLE, TANGENT_ZERO_FALLBACK};

/// The memory that the generator takes while it runs, which is counted on its behalf.
const BYTES_PER_TRIANGLE: usize = 100;
const BYTES_PER_VERTEX: usize = 20;

/// The generator takes time with the square of the corners at a vertex. One with more is a hub.
const MOST_CORNERS: u32 = 64;

/// The vertices in one share of the work. It is fixed, so that the result does not depend on the
/// number of threads.
const SHARE_VERTICES: usize = 1 << 14;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Point {
    pub(crate) position: Vec3,
    pub(crate) normal: Vec3,
    /// V runs upwards.
    pub(crate) texcoord: Vec2,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Frame {
    pub(crate) tangent: Vec3,
    pub(crate) bitangent: Vec3,
    /// The side that the bitangent is on, or 0 where MikkTSpace has no answer.
    pub(crate) sign: f32,
}

/// The frames of some triangles.
pub(crate) struct Frames {
    pub(crate) distinct: Temporary<Frame>,
    /// A place in `distinct` for each corner.
    pub(crate) of_corners: Temporary<u32>,
}

/// The corners of one vertex that share a frame.
#[derive(Clone, Copy)]
struct Group {
    /// The tangent and sign that the generator gave these corners.
    key: [f32; 4],
    /// The vertex's group before this one, or `NONE`.
    earlier: u32,
}

impl Frames {
    /// `indices` has three corners for each triangle.
    ///
    /// A corner's frame depends only on the triangles at its vertex. So the vertices are cut into
    /// shares, each of which is given all triangles that touch it, and the shares are worked in parallel.
    pub(crate) fn new(points: &[Point], indices: &[u32], threads: Threads) -> Result<Self> {
        // Adding zero makes -0 and 0 the same.
        let bits = |vertex: u32| {
            bytemuck::cast::<Point, [f32; 8]>(points[vertex as usize])
                .map(|value| (value + 0.0).to_bits())
        };
        let firsts = first_equals(points.len(), bits)?;
        let vertex_at = |corner: usize| firsts[indices[corner] as usize];
        let share_at = |corner: usize| vertex_at(corner) as usize / SHARE_VERTICES;
        let mut shares: Vec<_> =
            (0..points.len().div_ceil(SHARE_VERTICES)).map(|_| Temporary::new()).collect();
        for corner in 0..indices.len() {
            let (triangles, triangle) = (&mut shares[share_at(corner)], (corner / 3) as u32);
            if triangles.last() != Some(&triangle) {
                memory::push(triangles, triangle)?;
            }
        }
        let corners_of = |share: usize| {
            shares[share]
                .iter()
                .flat_map(|&triangle| [0, 1, 2].map(|at| 3 * triangle as usize + at))
        };
        let work = |share: usize| {
            let mut local_indices = corners_of(share).map(vertex_at).gather_temporary()?;
            let origins = localize(&mut local_indices)?;
            let points =
                origins.iter().map(|&vertex| points[vertex as usize]).gather_temporary()?;
            Self::of_share(&points, &local_indices)
        };
        let numbers = (0..shares.len()).collect();
        let results = parallel::map(threads.for_shares(shares.len()), numbers, work, |_| Ok(()))?;
        let mut all =
            Self { distinct: Temporary::new(), of_corners: memory::zeroed(indices.len())?.into() };
        for (share, result) in results.into_iter().enumerate() {
            let (of_share, first) = (result?, all.distinct.len() as u32);
            memory::extend(&mut all.distinct, of_share.distinct.iter().copied())?;
            for (corner, place) in corners_of(share).zip(of_share.of_corners.iter()) {
                if share_at(corner) == share {
                    all.of_corners[corner] = first + place;
                }
            }
        }
        Ok(all)
    }

    /// The frames of one share, whose points are distinct. A triangle with two corners in one place
    /// is not sound, and has no say in any frame. Each of its corners takes the frame of the first
    /// sound triangle at its vertex.
    fn of_share(points: &[Point], indices: &[u32]) -> Result<Self> {
        let is_sound = |triangle: &&[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| points[vertex as usize].position);
            a != b && a != c && b != c
        };
        let triangles = indices.as_chunks::<3>().0;
        if triangles.iter().all(|triangle| is_sound(&triangle)) {
            return Self::of_sound_triangles(points, indices);
        }
        let sound = triangles.iter().filter(is_sound).flatten().copied().gather_temporary()?;
        let Self { mut distinct, of_corners } = Self::of_sound_triangles(points, &sound)?;
        let mut first_frames =
            Temporary::from(memory::filled(distinct.len() as u32, points.len())?);
        memory::push(&mut distinct, Frame::default())?;
        for (&vertex, &frame) in sound.iter().zip(of_corners.iter()).rev() {
            first_frames[vertex as usize] = frame;
        }
        let mut found = of_corners.as_chunks::<3>().0.iter();
        let of_corners = triangles.iter().flat_map(|triangle| {
            let frames = is_sound(&triangle).then(|| found.next().copied()).flatten();
            frames.unwrap_or_else(|| triangle.map(|vertex| first_frames[vertex as usize]))
        });
        Ok(Self { distinct, of_corners: of_corners.gather_temporary()? })
    }

    fn of_sound_triangles(points: &[Point], indices: &[u32]) -> Result<Self> {
        let mut corners = Temporary::from(memory::copied(indices)?);
        let mut uses: Temporary<u32> = memory::zeroed(points.len())?.into();
        for &vertex in corners.iter() {
            uses[vertex as usize] += 1;
        }
        let is_hub = |vertex: u32| uses[vertex as usize] > MOST_CORNERS;

        let rough = rough_tangents(points, &mut corners, is_hub)?;
        let mut latest_groups = Temporary::from(memory::filled(NONE, points.len())?);
        let mut groups = Temporary::<Group>::new();
        for ((corner, &vertex), &tangent) in corners.iter_mut().zip(indices).zip(rough.iter()) {
            let (key, latest) = (tangent, &mut latest_groups[vertex as usize]);
            // Each corner of a hub starts as a group of its own.
            *corner = if is_hub(vertex) { NONE } else { *latest };
            while *corner != NONE && groups[*corner as usize].key != key {
                *corner = groups[*corner as usize].earlier;
            }
            if *corner == NONE {
                *corner = groups.len() as u32;
                memory::push(
                    &mut groups,
                    Group { key, earlier: std::mem::replace(latest, *corner) },
                )?;
            }
        }
        drop(rough);
        if uses.iter().any(|&count| count > MOST_CORNERS) {
            join_around_hubs(indices, &mut corners, &groups, is_hub)?;
        }
        let distinct = summed_frames(points, indices, &corners, &groups)?;
        Ok(Self { distinct, of_corners: corners })
    }

    /// Gives a vertex a copy for each frame that its corners have, and renumbers `indices`. Returns the
    /// old number and the frame of each copy. A corner past the triangles takes any copy.
    pub(crate) fn split_vertices(
        &self,
        vertex_count: usize,
        indices: &mut [u32],
    ) -> Result<(Temporary<u32>, Temporary<Frame>)> {
        // Most vertices have one frame, and need no table.
        let mut first_copies = Temporary::from(memory::filled(NONE, vertex_count)?);
        let mut later_copies = HashMap::default();
        let (mut origins, mut frames) = (Temporary::new(), Temporary::<Frame>::new());
        let bits = bytemuck::cast::<Frame, [u32; 7]>;
        for (corner, index) in indices.iter_mut().enumerate() {
            let (vertex, next) = (*index, origins.len() as u32);
            let frame = self.of_corners.get(corner).map(|&place| self.distinct[place as usize]);
            let first = &mut first_copies[vertex as usize];
            *first = next.min(*first);
            *index = *first;
            if let Some(frame) = frame
                && *index != next
                && bits(frames[*index as usize]) != bits(frame)
            {
                later_copies.try_reserve(1)?;
                *index = *later_copies.entry((vertex, bits(frame))).or_insert(next);
            }
            if *index == next {
                memory::push(&mut origins, vertex)?;
                memory::push(&mut frames, frame.unwrap_or_default())?;
            }
        }
        Ok((origins, frames))
    }
}

/// The generator's tangent and sign for each corner. A hub goes in as many vertices, which differ in
/// normals that are made up, so only the signs of its corners mean anything.
fn rough_tangents(
    points: &[Point],
    corners: &mut [u32],
    is_hub: impl Fn(u32) -> bool,
) -> Result<Temporary<[f32; 4]>> {
    let mut positions = points.iter().map(|point| point.position.to_array()).gather_temporary()?;
    let mut normals = points.iter().map(|point| point.normal.to_array()).gather_temporary()?;
    let mut texcoords = points.iter().map(|point| point.texcoord.to_array()).gather_temporary()?;
    let mut copies = HashMap::default();
    for corner in corners.iter_mut().filter(|corner| is_hub(**corner)) {
        copies.try_reserve(1)?;
        let (copy, uses) = copies.entry(*corner).or_insert((*corner, 0));
        if *uses == MOST_CORNERS {
            (*copy, *uses) = (positions.len() as u32, 0);
            let (hub, [low, middle, high, _]) = (points[*corner as usize], copy.to_le_bytes());
            memory::push(&mut positions, hub.position.to_array())?;
            memory::push(&mut normals, [low, middle, high].map(|byte| f32::from(byte) + 2.0))?;
            memory::push(&mut texcoords, hub.texcoord.to_array())?;
        }
        (*corner, *uses) = (*copy, *uses + 1);
    }
    let tables =
        Lease::new(corners.len() / 3 * BYTES_PER_TRIANGLE + positions.len() * BYTES_PER_VERTEX)?;
    let tangents = meshoptimizer_rs::generate_tangents(
        Some(corners),
        corners.len(),
        Positions::from_packed(&positions),
        &normals,
        &texcoords,
        TANGENT_COMPATIBLE | TANGENT_ZERO_FALLBACK,
        &mut meshopt::workspace(),
    );
    drop(tables);
    let tangents =
        tangents.map_err(|fault| meshopt::failure("tangents cannot be generated", fault))?;
    memory::count(&tangents[..])?;
    Ok(tangents.into())
}

/// Joins the groups that splitting the hubs kept apart. Two triangles of one sign that share an
/// edge of a hub share their groups at both ends of that edge.
fn join_around_hubs(
    indices: &[u32],
    group_of_corner: &mut [u32],
    groups: &[Group],
    is_hub: impl Fn(u32) -> bool,
) -> Result<()> {
    let next = |corner: usize| corner - corner % 3 + (corner + 1) % 3;
    let is_mirrored = |corner: usize| groups[group_of_corner[corner] as usize].key[3] < 0.0;
    let (mut sets, mut edges) = (DisjointSets::new(groups.len())?, HashMap::default());
    for corner in 0..indices.len() {
        let (from, to) = (indices[corner], indices[next(corner)]);
        if !is_hub(from) && !is_hub(to) {
            continue;
        }
        if let Some(&other) = edges.get(&(to, from, is_mirrored(corner))) {
            for (ours, theirs) in [(corner, next(other)), (next(corner), other)] {
                sets.join(group_of_corner[ours] as usize, group_of_corner[theirs] as usize);
            }
        }
        edges.try_reserve(1)?;
        edges.insert((from, to, is_mirrored(corner)), corner);
    }
    for group in group_of_corner {
        *group = sets.head_of(*group as usize) as u32;
    }
    Ok(())
}

/// The frame of each group. Each triangle adds its own frame to the groups of its corners, weighted
/// by its angle there.
fn summed_frames(
    points: &[Point],
    indices: &[u32],
    group_of_corner: &[u32],
    groups: &[Group],
) -> Result<Temporary<Frame>> {
    let mut sums = Temporary::from(memory::filled([Vec3A::ZERO; 2], groups.len())?);
    let triangles = indices.as_chunks::<3>().0.iter().zip(group_of_corner.as_chunks::<3>().0);
    for (vertices, own_groups) in triangles {
        let corners = vertices.map(|vertex| &points[vertex as usize]);
        let positions = corners.map(|point| Vec3A::from(point.position));
        let Some(axes) = texture_axes(positions, corners.map(|point| point.texcoord)) else {
            continue;
        };
        for (at, &group) in own_groups.iter().enumerate() {
            let normal = Vec3A::from(corners[at].normal);
            let flat = |vector: Vec3A| (vector - normal * normal.dot(vector)).normalize_or_zero();
            let edge = |step: usize| flat(positions[(at + step) % 3] - positions[at]);
            let angle = edge(1).dot(edge(2)).clamp(-1.0, 1.0).acos();
            for (sum, axis) in sums[group as usize].iter_mut().zip(axes) {
                *sum += flat(axis) * angle;
            }
        }
    }
    let frame = |(&sum, group): (&[Vec3A; 2], &Group)| {
        let [tangent, bitangent] = sum.map(|axis| Vec3::from(axis.normalize_or_zero()));
        let sign = if tangent == Vec3::ZERO { 0.0 } else { 1f32.copysign(group.key[3]) };
        if sign == 0.0 { Frame::default() } else { Frame { tangent, bitangent, sign } }
    };
    sums.iter().zip(groups).map(frame).gather_temporary()
}

/// The directions in which U and V grow on a triangle. `None` if it has no area in the texture.
fn texture_axes([a, b, c]: [Vec3A; 3], texcoords: [Vec2; 3]) -> Option<[Vec3A; 2]> {
    let (first, second) = (texcoords[1] - texcoords[0], texcoords[2] - texcoords[0]);
    let area = first.perp_dot(second);
    if area.abs() <= f32::MIN_POSITIVE {
        return None;
    }
    let along_u = (b - a) * second.y - (c - a) * first.y;
    let along_v = (c - a) * first.x - (b - a) * second.x;
    Some([along_u.try_normalize()? * area.signum(), along_v.try_normalize()? * area.signum()])
}
