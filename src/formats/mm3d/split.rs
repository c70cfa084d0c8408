//! Splits the file's vertices where texture coordinates, colours or normals differ, in the bind pose or
//! in any frame.

use super::adjacency::Adjacency;
use super::clips::Clip;
use super::container::Version;
use super::geometry::Geometry;
use super::normals::{Fan, Limit, Rule};
use super::plans::Plan;
use super::tracks::VertexTrack;
use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use crate::model::Offset;
use foldhash::HashMap;
use glam::Vec3;

/// Up to this many corners at a vertex are compared each with each, which is faster than hashing them.
const FEW_CORNERS: usize = 16;

/// What the splitting reads.
pub(super) struct Splitter<'a> {
    pub(super) geometry: &'a Geometry,
    pub(super) adjacency: &'a Adjacency<'a>,
    pub(super) clips: &'a [Clip],
    pub(super) plans: &'a [Plan],
    pub(super) version: Version,
    /// The limit of each group.
    pub(super) limits: Vec<Limit>,
}

/// The model's vertices that some of the file's have become.
#[derive(Default)]
pub(super) struct Vertices {
    /// For each vertex, one of the corners that it stands for.
    pub(super) corners: Temporary<u32>,
    pub(super) normals: Temporary<Vec3>,
    /// For each vertex in turn, its offset in each of its shapes.
    pub(super) offsets: Temporary<Offset>,
}

/// The lists that the work on one vertex needs, kept from each to the next.
#[derive(Default)]
pub(super) struct Scratch<'a> {
    fan: Fan,
    /// The vertex itself, and then its neighbours.
    ring: Vec<u32>,
    /// The triangles at the vertex, as places in the ring, each starting with the vertex.
    faces: Vec<[usize; 3]>,
    rest: Vec<Vec3>,
    placed: Vec<Vec3>,
    tracks: Vec<Option<&'a VertexTrack>>,
    /// Where the vertex is in the bind pose, and then in each of its shapes.
    positions: Vec<Vec3>,
    /// For each of those poses, the normal at each corner.
    normals: Temporary<Vec3>,
    /// For each corner, the words that must be equal for two corners to share a vertex.
    keys: Temporary<u32>,
}

impl<'a> Splitter<'a> {
    /// Adds what `vertex` becomes to `out`. Appends to `numbers`, for each of its corners, the place of
    /// that corner's vertex in `out`.
    pub(super) fn split(
        &self,
        vertex: u32,
        plans: &[usize],
        scratch: &mut Scratch<'a>,
        out: &mut Vertices,
        numbers: &mut Vec<u32>,
    ) -> Result<()> {
        let corners = self.adjacency.corners_at(vertex);
        // The lists that have an entry for each corner take less than this.
        memory::require_room(corners.len().saturating_mul(512))?;
        self.find_ring(corners, scratch);
        self.pose(plans, scratch)?;
        self.make_keys(corners, scratch)?;

        let Scratch { positions, normals, keys, .. } = scratch;
        let keys = keys.chunks_exact(keys.len() / corners.len());
        let (first_number, mut known) = (numbers.len(), HashMap::default());
        memory::reserve(numbers, corners.len(), 0)?;
        for (at, key) in keys.clone().enumerate() {
            let first_alike = if corners.len() <= FEW_CORNERS {
                keys.clone().take(at).position(|other| other.iter().eq(key)).unwrap_or(at)
            } else {
                *known.entry(key).or_insert(at)
            };
            if first_alike < at {
                numbers.push(numbers[first_number + first_alike]);
                continue;
            }
            numbers.push(out.corners.len() as u32);
            memory::push(&mut out.corners, corners[at])?;
            memory::push(&mut out.normals, normals[at])?;
            memory::reserve(&mut out.offsets, positions.len() - 1, 0)?;
            for pose in 1..positions.len() {
                out.offsets.push(Offset {
                    position: positions[pose] - positions[0],
                    normal: normals[pose * corners.len() + at] - normals[at],
                });
            }
        }
        Ok(())
    }

    fn find_ring(&self, corners: &[u32], scratch: &mut Scratch) {
        let Scratch { fan, ring, faces, .. } = scratch;
        let group_of = |corner| self.adjacency.triangle_of(corner).group;
        fan.reset(corners.iter().map(|&corner| self.limits[group_of(corner)]));
        ring.clear();
        faces.clear();
        if corners.len() > FEW_CORNERS {
            // Placing a neighbour twice costs less than searching so long a ring.
            ring.extend(corners.iter().flat_map(|&corner| self.adjacency.around(corner)));
            return faces.extend((0..corners.len()).map(|at| [0, 3 * at + 1, 3 * at + 2]));
        }
        let mut place_of = |vertex: u32| {
            ring.iter().position(|&known| known == vertex).unwrap_or_else(|| {
                ring.push(vertex);
                ring.len() - 1
            })
        };
        for &corner in corners {
            let [own, next, last] = self.adjacency.around(corner);
            faces.push([place_of(own), place_of(next), place_of(last)]);
        }
    }

    /// Finds the vertex's position and its corners' normals in the bind pose and in each shape.
    fn pose(&self, plans: &[usize], scratch: &mut Scratch<'a>) -> Result<()> {
        let Scratch { fan, ring, faces, rest, placed, tracks, positions, normals, .. } = scratch;
        let shape_count: usize = plans.iter().map(|&plan| self.plans[plan].shapes.len()).sum();
        positions.clear();
        normals.clear();
        memory::reserve(normals, (1 + shape_count).saturating_mul(faces.len()), 0)?;
        let mut add_pose = |placed: &[Vec3], rule| {
            positions.push(placed[0]);
            let edges = |&[a, b, c]: &[usize; 3]| [placed[b] - placed[a], placed[c] - placed[a]];
            fan.normals(faces.iter().map(edges), rule, normals);
        };
        rest.clear();
        rest.extend(ring.iter().map(|&vertex| self.geometry.positions[vertex as usize]));
        add_pose(rest, Rule::at_rest(self.version));
        for plan in plans.iter().map(|&plan| &self.plans[plan]) {
            let all = &self.clips[plan.clip].vertices;
            tracks.clear();
            tracks.extend(ring.iter().map(|&vertex| all.of(vertex)));
            for shape in &plan.shapes {
                placed.clear();
                placed.extend(tracks.iter().zip(&*rest).map(|(track, &rest)| {
                    track.map_or(rest, |track| all.position(track, rest, shape.moment))
                }));
                add_pose(placed, Rule::in_frames(self.version));
            }
        }
        Ok(())
    }

    fn make_keys(&self, corners: &[u32], scratch: &mut Scratch) -> Result<()> {
        let Scratch { normals, keys, .. } = scratch;
        keys.clear();
        memory::reserve(keys, 2 * normals.len() + 6 * corners.len(), 0)?;
        for (at, &corner) in corners.iter().enumerate() {
            let texcoord = self.adjacency.triangle_of(corner).texcoords[corner as usize % 3];
            keys.extend_from_slice(&texcoord.map(f32::to_bits));
            if let Some(color) = self.geometry.colors.get(corner as usize) {
                keys.extend_from_slice(&color.to_array().map(f32::to_bits));
            }
            for normal in normals[at..].iter().step_by(corners.len()) {
                keys.extend_from_slice(&[
                    coarse(normal.x) << 16 | coarse(normal.y),
                    coarse(normal.z),
                ]);
            }
        }
        Ok(())
    }
}

/// A component of a normal in 16 bits, so that rounding errors split no vertex.
#[inline]
fn coarse(component: f32) -> u32 {
    // This rounds as `f32::round` does, which is a call on plain x86-64.
    let rounded = component * 4096.0 + 0.5f32.next_down().copysign(component);
    u32::from(rounded as i16 as u16)
}
