//! Joins the corners of an FBX mesh into vertices.
//!
//! Corners can only be equal if they have the same control point, and a point has few different
//! corners. So each point keeps a short chain of its vertices, and nothing is hashed.

use super::values::vector;
use crate::assemble::{Corners, Element, Stream, Surface};
use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use crate::model::{AttributeId, Primitive};
use foldhash::HashMap;

/// A point with more vertices than this, such as the tip of a cone, has the rest in a table.
const LONGEST_CHAIN: usize = 16;

const NONE: u32 = u32::MAX;

/// An attribute with a value for each corner.
#[derive(Clone, Copy)]
pub(super) enum Set<'a> {
    Vectors(&'a ufbx::VertexVec3),
    Texcoords(&'a ufbx::VertexVec2),
    Colors(&'a ufbx::VertexVec4),
}

impl Set<'_> {
    pub(super) fn exists(self) -> bool {
        match self {
            Self::Vectors(own) => own.exists,
            Self::Texcoords(own) => own.exists,
            Self::Colors(own) => own.exists,
        }
    }

    pub(super) fn floats(self) -> usize {
        match self {
            Self::Vectors(_) => 3,
            Self::Texcoords(_) => 2,
            Self::Colors(_) => 4,
        }
    }

    #[inline(always)]
    fn append(self, corner: usize, out: &mut Vec<f32>) {
        match self {
            Self::Vectors(own) => out.extend(vector(own[corner]).to_array()),
            Self::Texcoords(own) => {
                let ufbx::Vec2 { x, y } = own[corner];
                out.extend([x as f32, y as f32]);
            }
            Self::Colors(own) => {
                let ufbx::Vec4 { x, y, z, w } = own[corner];
                out.extend([x, y, z, w].map(|value| value as f32));
            }
        }
    }
}

pub(super) struct Welder<'a> {
    mesh: &'a ufbx::Mesh,
    attributes: Vec<(AttributeId, Set<'a>)>,
    floats_per_vertex: usize,
    /// By control point: its first vertex in the surface that is being welded.
    chain_starts: Temporary<u32>,
}

/// The vertices of one surface.
#[derive(Default)]
pub(super) struct Welded {
    pub(super) floats: Temporary<f32>,
    indices: Temporary<u32>,
    /// For each vertex, the file's control point, by which skins and blend shapes refer to it.
    pub(super) points: Temporary<u32>,
    /// For each vertex, the next one of the same control point, or `NONE`.
    next_in_chain: Temporary<u32>,
    /// The vertices that did not fit in a chain, by their control point and the bits of their
    /// values.
    beyond_chains: HashMap<(u32, Box<[u32]>), u32>,
}

impl<'a> Welder<'a> {
    pub(super) fn new(mesh: &'a ufbx::Mesh) -> Result<Self> {
        let chain_starts = memory::filled(NONE, mesh.num_vertices)?.into();
        let mut welder = Self { mesh, attributes: Vec::new(), floats_per_vertex: 0, chain_starts };
        welder.choose([0, 1], Vec::new());
        Ok(welder)
    }

    /// Sets what the next surfaces have: two of the sets of texture coordinates, and further sets.
    pub(super) fn choose(&mut self, sets: [usize; 2], further: Vec<(AttributeId, Set<'a>)>) {
        let mesh = self.mesh;
        let mut attributes = vec![
            (AttributeId::POSITION, Set::Vectors(&mesh.vertex_position)),
            (AttributeId::NORMAL, Set::Vectors(&mesh.vertex_normal)),
            (AttributeId::COLOR, Set::Colors(&mesh.vertex_color)),
        ];
        for (id, set) in [AttributeId::TEXCOORD, AttributeId::TEXCOORD1].into_iter().zip(sets) {
            attributes
                .extend(mesh.uv_sets.get(set).map(|own| (id, Set::Texcoords(&own.vertex_uv))));
        }
        attributes.retain(|&(id, set)| id == AttributeId::POSITION || set.exists());
        attributes.extend(further);
        self.floats_per_vertex = attributes.iter().map(|(_, set)| set.floats()).sum();
        self.attributes = attributes;
    }

    pub(super) fn weld(&mut self, corners: &[u32]) -> Result<Welded> {
        let mut welded =
            Welded { indices: memory::with_room(corners.len())?.into(), ..Welded::default() };
        for &corner in corners {
            let vertex = self.vertex_of(corner as usize, &mut welded)?;
            welded.indices.push(vertex);
        }
        for &point in welded.points.iter() {
            self.chain_starts[point as usize] = NONE;
        }
        welded.floats.truncate(welded.points.len() * self.floats_per_vertex);
        (welded.next_in_chain, welded.beyond_chains) = Default::default();
        Ok(welded)
    }

    /// Returns the vertex of a corner. The corner's values are appended after those of all
    /// vertices, and become a new vertex if none has the same.
    fn vertex_of(&mut self, corner: usize, welded: &mut Welded) -> Result<u32> {
        let (point, size, new) =
            (self.mesh.vertex_indices[corner], self.floats_per_vertex, welded.points.len() as u32);
        let end = new as usize * size;
        welded.floats.truncate(end);
        memory::reserve(&mut welded.floats, size, 0)?;
        for (_, set) in &self.attributes {
            set.append(corner, &mut welded.floats);
        }
        let (stored, own) = bytemuck::cast_slice::<_, u32>(&welded.floats).split_at(end);
        let (mut link, mut length) = (&mut self.chain_starts[point as usize], 0);
        while *link != NONE {
            let vertex = *link as usize;
            if own.iter().zip(&stored[vertex * size..]).all(|(own, stored)| own == stored) {
                return Ok(*link);
            }
            (link, length) = (&mut welded.next_in_chain[vertex], length + 1);
        }
        if length < LONGEST_CHAIN {
            *link = new;
        } else {
            welded.beyond_chains.try_reserve(1)?;
            let known = *welded.beyond_chains.entry((point, own.into())).or_insert(new);
            if known != new {
                return Ok(known);
            }
        }
        memory::push(&mut welded.next_in_chain, NONE)?;
        memory::push(&mut welded.points, point)?;
        Ok(new)
    }

    /// Makes V run downwards in every set of texture coordinates.
    pub(super) fn flip_v(&self, welded: &mut Welded) {
        let sets = self.attributes.iter().filter(|(_, set)| matches!(set, Set::Texcoords(_)));
        let ids: Vec<_> = sets.map(|&(id, _)| id).collect();
        self.edit(welded, &ids, |uv| uv[1] = 1.0 - uv[1]);
    }

    /// Calls `change` on each of the attributes `ids` in every vertex.
    pub(super) fn edit(
        &self,
        welded: &mut Welded,
        ids: &[AttributeId],
        change: impl Fn(&mut [f32]),
    ) {
        let mut first = 0;
        for &(id, set) in &self.attributes {
            let floats = set.floats();
            if ids.contains(&id) {
                for vertex in welded.floats.chunks_exact_mut(self.floats_per_vertex) {
                    change(&mut vertex[first..first + floats]);
                }
            }
            first += floats;
        }
    }

    /// Returns the surface, and the control point of each of its vertices.
    pub(super) fn describe(
        &self,
        welded: Welded,
        primitive: Primitive,
    ) -> (Surface<'static>, Temporary<u32>) {
        let Welded { floats, indices, points, .. } = welded;
        let mut surface = Surface::new(
            primitive,
            points.len(),
            Corners::indexed(Stream::owning_indices(indices)),
        );
        let (all, mut first) = (Stream::owning(floats, Element::floats(1)), 0);
        for &(id, set) in &self.attributes {
            let floats = set.floats();
            surface.add(id, all.column(self.floats_per_vertex, first, floats));
            first += floats;
        }
        (surface, points)
    }
}
