//! Turns segments into meshes: finds their bounds, splits their concave faces, and makes each one range.

use super::geometry::{self, Fans, Segment};
use super::parts::Parts;
use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use crate::base::parallel;
use crate::model::{Bounds, Mesh, Primitive};
use crate::process::{Triangulator, fan_covers_quad};
use glam::{Vec3, Vec3A, Vec4};
use std::ops::Range;

/// The most indices, and the most segments, in one share of the work.
const SHARE_INDICES: usize = 3 << 14;
const SHARE_SEGMENTS: usize = 256;

/// The positions among the interleaved vertices.
#[derive(Clone, Copy)]
pub(super) struct Positions<'a> {
    pub(super) floats: &'a [f32],
    pub(super) stride: usize,
}

impl Positions<'_> {
    #[inline(always)]
    fn get(self, vertex: u32) -> Vec3A {
        let at = vertex as usize * self.stride;
        // One load of four floats is cheaper than three of one.
        match self.floats.get(at..at + 4) {
            Some(four) => Vec3A::from_vec4(Vec4::from_slice(four)),
            None => Vec3A::from_slice(&self.floats[at..]),
        }
    }
}

pub(super) struct Meshes<'a> {
    /// The meshes by primitive, and then in order of first use.
    list: Vec<Mesh>,
    /// The place in that list of each part's mesh.
    of_part: Temporary<u32>,
    segments: &'a [Segment],
}

impl<'a> Meshes<'a> {
    /// Makes a mesh of each part that has a segment, and gives it the range that it will have.
    pub(super) fn new(parts: &Parts, segments: &'a [Segment]) -> Result<Self> {
        const UNUSED: u32 = u32::MAX;
        let mut list: Vec<Mesh> = memory::with_room(parts.count())?;
        let mut of_part = Temporary::from(memory::filled(UNUSED, parts.count())?);
        for segment in Primitive::ALL.into_iter().flat_map(|kind| of_primitive(segments, kind)) {
            let place = &mut of_part[segment.part as usize];
            if *place == UNUSED {
                *place = list.len() as u32;
                let bounds = Bounds { min: Vec3::MAX.into(), max: Vec3::MIN.into() };
                list.push(Mesh { bounds, ..parts.mesh(segment.part)? });
            }
            list[*place as usize].count += segment.range().len();
        }
        let mut first = 0;
        for mesh in &mut list {
            mesh.first = first;
            first += mesh.count;
        }
        Ok(Self { list, of_part, segments })
    }

    /// Finds the bounds of one primitive's meshes, and replaces the fans that do not cover their
    /// polygons. These share a pass because both fetch the position of every corner.
    pub(super) fn measure_and_split(
        &mut self,
        primitive: Primitive,
        mut indices: &mut [u32],
        fans: &Fans,
        positions: Positions,
        threads: usize,
    ) -> Result<()> {
        let no_fans = Fans::default();
        let fans = if primitive == Primitive::Triangles { fans } else { &no_fans };
        let threads = threads.min(indices.len() / (2 * SHARE_INDICES)).max(1);
        let (mut segments, mut done) = (of_primitive(self.segments, primitive).peekable(), 0);
        // Returns the number of indices that it has given to the share.
        let mut cut_share = |share: &mut Share<'_>| {
            let start = done;
            share.pieces.clear();
            while let Some(segment) = segments.peek()
                && done - start < SHARE_INDICES
                && share.pieces.len() < SHARE_SEGMENTS
            {
                let mut end = segment.range().end.min(start + SHARE_INDICES);
                while fans.continues(end / 3) {
                    end += 3;
                }
                let piece =
                    Piece { part: segment.part, range: done..end, bounds: Bounds::default() };
                share.pieces.push(piece);
                done = end;
                segments.next_if(|segment| segment.range().end == end);
            }
            done - start
        };
        parallel::pipeline(
            threads,
            |share: &mut Share| {
                let length = cut_share(share);
                share.indices = indices.split_off_mut(..length).unwrap_or_default();
                Ok(length > 0)
            },
            |share| share.measure_and_split(fans, positions),
            |share| {
                for piece in &share.pieces {
                    let mesh = &mut self.list[self.of_part[piece.part as usize] as usize];
                    mesh.bounds = mesh.bounds.joined(piece.bounds);
                }
                Ok(())
            },
            || Ok(()),
        )
    }

    /// Moves the indices of one primitive, which will follow `base` others, into their meshes' ranges.
    /// Only the stretches in which meshes interleave are moved.
    pub(super) fn gather(
        &self,
        primitive: Primitive,
        indices: &mut [u32],
        base: usize,
    ) -> Result<()> {
        let mut filled = Temporary::from(memory::zeroed::<u32>(self.list.len())?);
        // The indices of the stretch in hand, in their new order.
        let mut stretch = Temporary::<u32>::new();
        let (mut stretch_start, mut stretch_end) = (0, 0);
        for segment in of_primitive(self.segments, primitive) {
            let place = self.of_part[segment.part as usize] as usize;
            let (from, first) = (segment.range(), self.list[place].first - base);
            let to = first + filled[place] as usize;
            filled[place] += from.len() as u32;
            if stretch.is_empty() && to == from.start {
                continue;
            }
            if stretch.is_empty() {
                stretch_start = from.start;
            }
            stretch_end = stretch_end.max(to + from.len());
            let missing = stretch_end - stretch_start - stretch.len();
            memory::reserve(&mut stretch, missing, indices.len() - stretch_start)?;
            stretch.resize(stretch_end - stretch_start, 0);
            stretch[to - stretch_start..][..from.len()].copy_from_slice(&indices[from.clone()]);
            if from.end == stretch_end {
                indices[stretch_start..stretch_end].copy_from_slice(&stretch);
                stretch.clear();
            }
        }
        Ok(())
    }

    pub(super) fn into_list(self) -> Vec<Mesh> {
        self.list
    }
}

fn of_primitive(segments: &[Segment], primitive: Primitive) -> impl Iterator<Item = &Segment> {
    segments.iter().filter(move |segment| segment.primitive == primitive)
}

/// Whole elements of one segment, and the box around them.
struct Piece {
    part: u32,
    range: Range<usize>,
    bounds: Bounds,
}

/// Consecutive pieces, with their indices.
#[derive(Default)]
struct Share<'a> {
    pieces: Vec<Piece>,
    indices: &'a mut [u32],
    triangulator: Triangulator,
}

impl Share<'_> {
    fn measure_and_split(&mut self, fans: &Fans, positions: Positions) {
        for piece in &mut self.pieces {
            let indices = self.indices.split_off_mut(..piece.range.len()).unwrap_or_default();
            let mut extent = Extent { min: Vec3A::MAX, max: Vec3A::MIN };
            if fans.has_only_triangles_in(piece.range.clone()) {
                extent.add_all(indices, positions);
            } else {
                let start = piece.range.start;
                for range in fans.polygons(piece.range.clone()) {
                    let fan = &mut indices[range.start - start..range.end - start];
                    if !extent.add_polygon(fan, positions) {
                        split(fan, positions, &mut self.triangulator);
                    }
                }
            }
            piece.bounds = Bounds { min: extent.min.into(), max: extent.max.into() };
        }
    }
}

/// A box that grows by three or four points at a time. Unlike `Bounds`, it stays in SIMD registers.
struct Extent {
    min: Vec3A,
    max: Vec3A,
}

impl Extent {
    /// Comparing the points with each other first keeps most of the work off the chain that leads
    /// from each box to the next.
    #[inline(always)]
    fn add(&mut self, [a, b, c]: [Vec3A; 3]) {
        self.min = self.min.min(a.min(b).min(c));
        self.max = self.max.max(a.max(b).max(c));
    }

    #[inline(always)]
    fn add_all(&mut self, vertices: &[u32], positions: Positions) {
        let (triples, rest) = vertices.as_chunks();
        for &[a, b, c] in triples {
            self.add([positions.get(a), positions.get(b), positions.get(c)]);
        }
        for &vertex in rest {
            self.add([positions.get(vertex); 3]);
        }
    }

    /// Returns whether the fan is sure to cover its polygon.
    #[inline(always)]
    fn add_polygon(&mut self, fan: &[u32], positions: Positions) -> bool {
        if let &[a, b, c, _, _, d] = fan {
            let (a, b, c, d) =
                (positions.get(a), positions.get(b), positions.get(c), positions.get(d));
            self.min = self.min.min(a.min(b).min(c.min(d)));
            self.max = self.max.max(a.max(b).max(c.max(d)));
            return fan_covers_quad([a, b, c, d]);
        }
        self.add_all(fan, positions);
        fan.len() == 3
    }
}

#[inline(never)]
fn split(fan: &mut [u32], positions: Positions, triangulator: &mut Triangulator) {
    let corners = geometry::outline(fan).map(|vertex| positions.get(vertex).as_dvec3());
    if let Some(triangles) = triangulator.split(corners) {
        let outline: Vec<u32> = geometry::outline(fan).collect();
        for (index, &corner) in fan.iter_mut().zip(triangles) {
            *index = outline[corner as usize];
        }
    }
}
