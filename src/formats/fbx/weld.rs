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

/// A position, a normal, two texture coordinates and a colour.
const MOST_FLOATS: usize = 14;

/// A point with more vertices than this, such as the tip of a cone, has the rest in a table.
const LONGEST_CHAIN: usize = 16;

const NONE: u32 = u32::MAX;

pub(super) struct Welder<'a> {
    mesh: &'a ufbx::Mesh,
    texcoords: [Option<&'a ufbx::VertexVec2>; 2],
    /// Each attribute that the mesh has, with its number of floats.
    attributes: Vec<(AttributeId, usize)>,
    floats_per_vertex: usize,
    /// By control point: its first vertex in the surface that is being welded.
    chain_starts: Temporary<u32>,
}

/// The vertices of one surface.
#[derive(Default)]
pub(super) struct Welded {
    pub(super) floats: Temporary<f32>,
    indices: Temporary<u32>,
    /// By vertex: the file's control point, which is what deformers speak of.
    pub(super) points: Temporary<u32>,
    next_in_chain: Temporary<u32>,
    beyond_chains: HashMap<(u32, [u32; MOST_FLOATS]), u32>,
}

impl<'a> Welder<'a> {
    pub(super) fn new(mesh: &'a ufbx::Mesh) -> Result<Self> {
        let texcoords = [0, 1]
            .map(|set| mesh.uv_sets.get(set).map(|set| &set.vertex_uv).filter(|set| set.exists));
        let all = [
            (AttributeId::POSITION, 3, true),
            (AttributeId::NORMAL, 3, mesh.vertex_normal.exists),
            (AttributeId::TEXCOORD, 2, texcoords[0].is_some()),
            (AttributeId::TEXCOORD1, 2, texcoords[1].is_some()),
            (AttributeId::COLOR, 4, mesh.vertex_color.exists),
        ];
        let attributes: Vec<_> = all
            .into_iter()
            .filter_map(|(id, floats, exists)| exists.then_some((id, floats)))
            .collect();
        let floats_per_vertex = attributes.iter().map(|(_, floats)| floats).sum();
        let chain_starts = memory::filled(NONE, mesh.num_vertices)?.into();
        Ok(Self { mesh, texcoords, attributes, floats_per_vertex, chain_starts })
    }

    /// In the order of `attributes`.
    fn values(&self, corner: usize) -> [f32; MOST_FLOATS] {
        let (mesh, mut values, mut filled) = (self.mesh, [0.0; MOST_FLOATS], 0);
        let mut put = |own: &[f32]| {
            values[filled..filled + own.len()].copy_from_slice(own);
            filled += own.len();
        };
        put(&vector(mesh.vertex_position[corner]).to_array());
        if mesh.vertex_normal.exists {
            put(&vector(mesh.vertex_normal[corner]).to_array());
        }
        for set in self.texcoords.iter().flatten() {
            put(&[set[corner].x as f32, set[corner].y as f32]);
        }
        if mesh.vertex_color.exists {
            let color = mesh.vertex_color[corner];
            put(&[color.x, color.y, color.z, color.w].map(|value| value as f32));
        }
        values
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
        (welded.next_in_chain, welded.beyond_chains) = Default::default();
        Ok(welded)
    }

    fn vertex_of(&mut self, corner: usize, welded: &mut Welded) -> Result<u32> {
        let (point, size, new) =
            (self.mesh.vertex_indices[corner], self.floats_per_vertex, welded.points.len() as u32);
        let values = self.values(corner);
        let bits = values.map(f32::to_bits);
        let (mut link, mut length) = (&mut self.chain_starts[point as usize], 0);
        while *link != NONE {
            let vertex = *link as usize;
            let stored = &welded.floats[vertex * size..][..size];
            if stored.iter().zip(&bits).all(|(stored, &own)| stored.to_bits() == own) {
                return Ok(*link);
            }
            (link, length) = (&mut welded.next_in_chain[vertex], length + 1);
        }
        if length < LONGEST_CHAIN {
            *link = new;
        } else {
            welded.beyond_chains.try_reserve(1)?;
            let known = *welded.beyond_chains.entry((point, bits)).or_insert(new);
            if known != new {
                return Ok(known);
            }
        }
        memory::reserve(&mut welded.floats, size, 0)?;
        welded.floats.extend_from_slice(&values[..size]);
        memory::push(&mut welded.next_in_chain, NONE)?;
        memory::push(&mut welded.points, point)?;
        Ok(new)
    }

    /// Changes one attribute of every vertex.
    pub(super) fn edit(
        &self,
        welded: &mut Welded,
        ids: &[AttributeId],
        change: impl Fn(&mut [f32]),
    ) {
        let mut first = 0;
        for &(id, floats) in &self.attributes {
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
        for &(id, floats) in &self.attributes {
            surface.add(id, all.column(self.floats_per_vertex, first, floats));
            first += floats;
        }
        (surface, points)
    }
}
