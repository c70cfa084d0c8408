//! The MikkTSpace frame of each corner.
//!
//! A corner's tangent depends only on the triangles at its position. So space is cut into cells,
//! each of which is given all triangles that reach into it, and the cells are worked in parallel.

use crate::base::error::{Error, Result};
use crate::base::memory::{self, Lease, Temporary};
use crate::base::order::{Order, sort_floats};
use crate::base::parallel::{self, Threads, lock};
use bevy_mikktspace::{Geometry, TangentSpace};
use foldhash::fast::FixedState;
use glam::{Vec2, Vec3};
use std::hash::BuildHasher;
use std::sync::Mutex;

/// It is fixed, so that the result does not depend on the number of threads.
const CELL_TRIANGLES: usize = 16_384;

/// What a cell takes while it is worked on, with the tables of the crate.
const BYTES_PER_TRIANGLE: usize = 500;

/// V runs upwards.
pub(crate) type Point = (Vec3, Vec3, Vec2);

#[derive(Clone, Copy, Default)]
pub(crate) struct Frame {
    pub(crate) tangent: Vec3,
    pub(crate) bitangent: Vec3,
    /// 0 where MikkTSpace has no answer.
    pub(crate) sign: f32,
}

struct Cell {
    /// Each with the box around it.
    triangles: Vec<(u32, [Vec3; 2])>,
    /// It holds its lower sides, and not its upper ones.
    bounds: [Vec3; 2],
}

struct Surface {
    points: Vec<Point>,
    frames: Vec<Frame>,
}

impl Surface {
    /// MikkTSpace recurses around a vertex, once for each of its triangles. To spare the stack, a
    /// vertex of very many is passed as several, whose normals differ in their last bits. Returns the
    /// corners of each such vertex.
    fn split_hubs(&mut self) -> Vec<Vec<usize>> {
        const MOST_CORNERS: usize = 100;
        const CORNERS_OF_A_COPY: usize = 32;
        // Adding zero makes -0 and 0 the same.
        let key = |&(position, normal, texcoord): &Point| {
            let parts = [position, normal, texcoord.extend(0.0)];
            parts.map(|part| (part + 0.0).to_array().map(f32::to_bits))
        };
        // Counting by a hash of the position finds the few corners that are worth a closer look.
        let (mut counts, hasher) = (vec![0usize; self.points.len() / 8 + 1], FixedState::default());
        let buckets = counts.len();
        let bucket = |point: &Point| hasher.hash_one(key(point)[0]) as usize % buckets;
        self.points.iter().for_each(|point| counts[bucket(point)] += 1);
        let mut crowded: Vec<_> = (0..self.points.len())
            .filter(|&corner| counts[bucket(&self.points[corner])] > MOST_CORNERS)
            .collect();
        crowded.order_by_key(|&corner| key(&self.points[corner]));
        let alike = crowded.chunk_by(|&a, &b| key(&self.points[a]) == key(&self.points[b]));
        let hubs: Vec<_> =
            alike.filter(|corners| corners.len() > MOST_CORNERS).map(<[_]>::to_vec).collect();
        for corners in &hubs {
            for (copy, own) in (0u32..).zip(corners.chunks(CORNERS_OF_A_COPY)) {
                let nudge = [copy & 127, copy >> 7 & 127, copy >> 14];
                let bits = key(&self.points[own[0]])[1];
                let normal =
                    Vec3::from([0, 1, 2].map(|axis| f32::from_bits(bits[axis] ^ nudge[axis])));
                own.iter().for_each(|&corner| self.points[corner].1 = normal);
            }
        }
        hubs
    }

    /// Gives the corners of a vertex that was split the mean of their frames, for each handedness.
    fn join_hub(&mut self, corners: &[usize]) {
        for sign in [1.0, -1.0] {
            let own: Vec<_> = corners
                .iter()
                .copied()
                .filter(|&corner| self.frames[corner].sign == sign)
                .collect();
            let mean = |part: fn(&Frame) -> Vec3| {
                own.iter().map(|&corner| part(&self.frames[corner])).sum::<Vec3>().try_normalize()
            };
            if let Some((tangent, bitangent)) =
                mean(|frame| frame.tangent).zip(mean(|frame| frame.bitangent))
            {
                own.iter()
                    .for_each(|&corner| self.frames[corner] = Frame { tangent, bitangent, sign });
            }
        }
    }
}

impl Geometry for Surface {
    fn num_faces(&self) -> usize {
        self.points.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.points[3 * face + corner].0.into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.points[3 * face + corner].1.into()
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        self.points[3 * face + corner].2.into()
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        self.frames[3 * face + corner] = space.map_or(Frame::default(), |it| Frame {
            tangent: it.tangent().into(),
            bitangent: it.bi_tangent().into(),
            sign: it.tangent_encoded()[3],
        });
    }
}

/// A frame for each corner. `point` gives a corner's position, normal and texture coordinate.
pub(crate) fn frames(
    triangles: usize,
    point: impl Fn(usize) -> Point + Sync,
    threads: Threads,
) -> Result<Temporary<Frame>> {
    let _cells = Lease::new(triangles.saturating_mul(size_of::<(u32, [Vec3; 2])>()))?;
    memory::require_room(triangles.saturating_mul(3 * size_of::<(u32, [Vec3; 2])>()))?;
    let corners = |triangle: u32| 3 * triangle as usize..3 * triangle as usize + 3;
    let boxed = |triangle| {
        let [a, b, c] = [0, 1, 2].map(|corner| point(3 * triangle as usize + corner).0);
        (triangle, [a.min(b).min(c), a.max(b).max(c)])
    };
    let whole = Cell {
        triangles: (0..triangles as u32).map(boxed).collect(),
        bounds: [Vec3::NEG_INFINITY, Vec3::INFINITY],
    };
    let (mut waiting, mut cells) = (vec![whole], Vec::new());
    while let Some(cell) = waiting.pop() {
        match cell.halves() {
            Some(halves) => waiting.extend(halves),
            None => cells.push(cell),
        }
    }
    cells.order_by_key(|cell| std::cmp::Reverse(cell.triangles.len()));
    let all = Mutex::new(Ok(memory::filled(Frame::default(), 3 * triangles)?));
    let threads = threads.for_shares(cells.len());
    let in_hand: usize = cells.iter().take(threads).map(|cell| cell.triangles.len()).sum();
    let _tables = Lease::new(in_hand * BYTES_PER_TRIANGLE)?;
    memory::require_room(2 * in_hand * BYTES_PER_TRIANGLE)?;
    parallel::for_each(threads, cells.into_iter(), |cell| {
        let own = || cell.triangles.iter().flat_map(|it| corners(it.0));
        let mut surface = Surface {
            points: own().map(&point).collect(),
            frames: vec![Frame::default(); own().count()],
        };
        let hubs = surface.split_hubs();
        let outcome = bevy_mikktspace::generate_tangents(&mut surface);
        hubs.iter().for_each(|corners| surface.join_hub(corners));
        let mut all = lock(&all);
        match (outcome, &mut *all) {
            (Ok(()), Ok(all)) => {
                let is_inside = |it: &Point| {
                    it.0.cmpge(cell.bounds[0]).all() && it.0.cmplt(cell.bounds[1]).all()
                };
                let results =
                    own().zip(surface.frames).zip(&surface.points).filter(|it| is_inside(it.1));
                results.for_each(|((corner, frame), _)| all[corner] = frame);
            }
            (Err(error), _) => {
                *all = Err(Error::unsupported(format!("tangents cannot be generated: {error}")))
            }
            _ => {}
        }
    });
    std::mem::replace(&mut *lock(&all), Ok(Vec::new())).map(Temporary::from)
}

impl Cell {
    /// `None` if it is small enough, or if too many triangles would be in both halves.
    fn halves(&self) -> Option<[Self; 2]> {
        let count = Some(self.triangles.len()).filter(|&count| count > CELL_TRIANGLES)?;
        let samples = || self.triangles.iter().step_by(count / 509).map(|it| it.1);
        let cut = |axis: usize| {
            let mut starts: Vec<_> = samples().map(|it| it[0][axis]).collect();
            sort_floats(&mut starts);
            let middle = starts[starts.len() / 2].clamp(self.bounds[0][axis], self.bounds[1][axis]);
            let sizes = [
                samples().filter(|it| it[0][axis] < middle).count(),
                samples().filter(|it| it[1][axis] >= middle).count(),
            ];
            (sizes[0].max(sizes[1]), axis, middle)
        };
        let (_, axis, middle) = (0..3).map(cut).min_by_key(|it| it.0)?;
        let mut halves = [(); 2].map(|()| Self {
            triangles: Vec::with_capacity(count / 2 + count / 16),
            bounds: self.bounds,
        });
        (halves[0].bounds[1][axis], halves[1].bounds[0][axis]) = (middle, middle);
        for &triangle @ (_, [min, max]) in &self.triangles {
            halves[0].triangles.extend((min[axis] < middle).then_some(triangle));
            halves[1].triangles.extend((max[axis] >= middle).then_some(triangle));
        }
        let sizes = halves.each_ref().map(|half| half.triangles.len());
        (sizes[0] + sizes[1] < count + count / 8 && sizes[0].max(sizes[1]) < count - count / 8)
            .then_some(halves)
    }
}
