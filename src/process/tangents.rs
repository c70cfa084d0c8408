//! MikkTSpace tangents.
//!
//! A corner's tangent depends only on the triangles at its position. So space is cut into cells,
//! each of which is given all triangles that reach into it, and the cells are worked in parallel.

use super::rebuild::{Stream, rebuild, unpack};
use crate::error::{Error, Result};
use crate::memory::{self, Gather};
use crate::model::{Attribute, AttributeId, IndexWidth, Indices, Model, Pack, Primitive, UvOrigin};
use crate::parallel::{self, Threads, lock};
use bevy_mikktspace::{Geometry, TangentSpace};
use foldhash::HashMap;
use glam::{Vec2, Vec3};
use std::sync::Mutex;

/// It is fixed, so that the result does not depend on the number of threads.
const CELL_TRIANGLES: usize = 16_384;

/// What a cell takes while it is worked on, with the tables of the crate.
const BYTES_PER_TRIANGLE: usize = 1000;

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
) -> Result<Vec<Frame>> {
    memory::probe(triangles.saturating_mul(3 * size_of::<(u32, [Vec3; 2])>()))?;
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
    cells.sort_by_key(|cell| std::cmp::Reverse(cell.triangles.len()));
    let all = Mutex::new(Ok(memory::filled(Frame::default(), 3 * triangles)?));
    let threads = threads.for_shares(cells.len());
    memory::probe(
        cells.iter().take(threads).map(|it| it.triangles.len() * BYTES_PER_TRIANGLE).sum(),
    )?;
    parallel::for_each(threads, cells.into_iter(), |cell| {
        let own = || cell.triangles.iter().flat_map(|it| corners(it.0));
        let mut surface = Surface {
            points: own().map(&point).collect(),
            frames: vec![Frame::default(); own().count()],
        };
        let outcome = bevy_mikktspace::generate_tangents(&mut surface);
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
    std::mem::replace(&mut *lock(&all), Ok(Vec::new()))
}

impl Cell {
    /// `None` if it is small enough, or if too many triangles would be in both halves.
    fn halves(&self) -> Option<[Self; 2]> {
        let count = Some(self.triangles.len()).filter(|&count| count > CELL_TRIANGLES)?;
        let samples = || self.triangles.iter().step_by(count / 509).map(|it| it.1);
        let cut = |axis: usize| {
            let mut starts: Vec<_> = samples().map(|it| it[0][axis]).collect();
            starts.sort_by(f32::total_cmp);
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

/// Adds tangents to a model that has normals and texture coordinates, splitting the vertices on
/// mirror seams. The bitangent, `w * cross(normal, tangent)`, points to the top of the image.
pub(crate) fn generate_tangents(model: &mut Model, threads: Threads) -> Result<()> {
    unpack(model)?;
    let point = |vertex| {
        let [normal, [u, v, ..]] =
            [AttributeId::NORMAL, AttributeId::TEXCOORD].map(|id| model.layout.decode(id, vertex));
        let upwards = if model.uv_origin == UvOrigin::TopLeft { 1.0 - v } else { v };
        (
            model.layout.position(vertex),
            Vec3::from_slice(&normal).normalize_or(Vec3::Z),
            Vec2::new(u, upwards),
        )
    };
    let points: Vec<Point> = model.each_vertex().map(point).gather()?;
    let mut indices: Vec<u32> = model.indices().gather()?;
    let frames = frames(
        model.count(Primitive::Triangles),
        |corner| points[indices[corner] as usize],
        threads,
    )?;

    // Most vertices have one tangent, and need no table.
    let (mut first_copies, mut later_copies) =
        (memory::filled(None, points.len())?, HashMap::default());
    let (mut origins, mut values) = (Vec::new(), Vec::<[f32; 4]>::new());
    for (corner, index) in indices.iter_mut().enumerate() {
        let (vertex, normal) = (*index, points[*index as usize].1);
        let usable = frames
            .get(corner)
            .filter(|it| it.tangent.is_normalized() && it.tangent.dot(normal).abs() < 0.5);
        // Faces without area in the texture, lines and points still need a usable frame.
        let tangent = usable
            .map_or_else(
                || normal.any_orthonormal_vector().extend(1.0),
                |it| it.tangent.extend(it.sign),
            )
            .into();
        let next = origins.len() as u32;
        *index = *first_copies[vertex as usize].get_or_insert(next);
        if values.get(*index as usize).is_some_and(|first| *first != tangent) {
            later_copies.try_reserve(1)?;
            *index = *later_copies
                .entry((vertex, <[f32; 4]>::map(tangent, f32::to_bits)))
                .or_insert(next);
        }
        if *index == next {
            memory::push(&mut origins, vertex)?;
            memory::push(&mut values, tangent)?;
        }
    }
    let attribute = Attribute { generated: true, ..Attribute::floats(AttributeId::TANGENT, 4) };
    rebuild(model, origins.into_iter(), &[Stream { attribute, values }])?;
    model.layout.sign_pack = Pack::TangentW;
    model.indices = match model.indices {
        None if model.vertex_count() == indices.len() => None,
        _ => Some(Indices::new(indices, IndexWidth::usual_for(model.vertex_count()))?),
    };
    Ok(())
}
