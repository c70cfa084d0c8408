//! Welds a model's triangles and gives them normals and tangents, as obj2buf does before it writes.

use crate::base::error::{Error, Result};
use crate::base::memory::Gather;
use crate::base::parallel::Threads;
use crate::model::{AttributeId, Model, Primitive, Shortcode};
use crate::process::{self, Frame, Frames, Point};
use glam::{Vec2, Vec3};

/// Triangles whose corners are merged where they are the same bit for bit, even in attributes that
/// will not be stored.
pub(super) struct Surface {
    pub(super) points: Vec<Point>,
    /// The tangent frame of each point. It is empty unless tangents are stored.
    pub(super) frames: Vec<Frame>,
    pub(super) indices: Vec<u32>,
}

impl Surface {
    pub(super) fn new(model: &Model, code: Shortcode) -> Result<Self> {
        let corners = 3 * model.count(Primitive::Triangles);
        if corners == 0 || !model.layout().provides(AttributeId::POSITION) {
            return Err(Error::unsupported("the model has no triangles"));
        }
        let point = |vertex| {
            let [texcoord, normal] = [AttributeId::TEXCOORD, AttributeId::NORMAL]
                .map(|id| model.layout().decode(id, vertex));
            let (texcoord, normal) = (Vec2::from_slice(&texcoord), Vec3::from_slice(&normal));
            Point { position: model.layout().position(vertex), normal, texcoord }
        };
        let points = model.each_vertex().map(point).gather()?;
        let mut surface =
            Self { points, frames: Vec::new(), indices: model.corners(0..corners).gather()? };
        if !model.layout().provides(AttributeId::NORMAL) {
            surface.shade_flat()?;
        }
        let bits = |vertex: u32| bytemuck::cast::<Point, [u32; 8]>(surface.points[vertex as usize]);
        let firsts = process::first_equals(surface.points.len(), bits)?;
        for index in &mut surface.indices {
            *index = firsts[*index as usize];
        }
        if code.stores(AttributeId::TANGENT) {
            surface.add_frames(code.has(Shortcode::INVERTED_GREEN))?;
        }
        Ok(surface)
    }

    /// Gives each corner a point of its own, with the normal of its triangle.
    fn shade_flat(&mut self) -> Result<()> {
        self.points = self.indices.iter().map(|&index| self.points[index as usize]).gather()?;
        for (number, index) in (0..).zip(&mut self.indices) {
            *index = number;
        }
        for [a, b, c] in self.points.as_chunks_mut().0 {
            let across = (b.position - a.position).cross(c.position - a.position);
            let unit = across / across.length();
            let normal = if unit.is_finite() { unit } else { Vec3::ZERO };
            (a.normal, b.normal, c.normal) = (normal, normal, normal);
        }
        Ok(())
    }

    /// Works out the MikkTSpace frames, and splits the points whose corners have different ones.
    fn add_frames(&mut self, inverts_green: bool) -> Result<()> {
        let flip = Vec2::new(1.0, if inverts_green { -1.0 } else { 1.0 });
        let flipped =
            self.points.iter().map(|point| Point { texcoord: point.texcoord * flip, ..*point });
        let frames = Frames::new(&flipped.gather()?, &self.indices, Threads(0))?;
        let (origins, frames) = frames.split_vertices(self.points.len(), &mut self.indices)?;
        self.points = origins.iter().map(|&vertex| self.points[vertex as usize]).gather()?;
        self.frames = frames.keep();
        Ok(())
    }
}
