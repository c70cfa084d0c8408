//! MikkTSpace tangents.

use super::rebuild::{Stream, rebuild, unpack};
use crate::error::{Error, Result};
use crate::model::{Attribute, AttributeId, IndexWidth, Indices, Model, Pack, Primitive, UvOrigin};
use bevy_mikktspace::{Geometry, TangentSpace};
use foldhash::HashMap;
use glam::Vec3;

struct Surface {
    corners: Vec<u32>,
    triangles: usize,
    positions: Vec<[f32; 4]>,
    normals: Vec<[f32; 4]>,
    texcoords: Vec<[f32; 2]>,
    /// One for each corner of a triangle.
    tangents: Vec<Option<[f32; 4]>>,
}

impl Surface {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.corners[3 * face + corner] as usize
    }

    /// Faces without area in the texture, lines and points still need a usable frame.
    fn tangent_or_any(&self, corner: usize) -> [f32; 4] {
        let normal = Vec3::from_slice(&self.normals[self.corners[corner] as usize]);
        let usable = |tangent: &[f32; 4]| {
            let direction = Vec3::from_slice(tangent);
            direction.is_normalized() && direction.dot(normal).abs() < 0.5
        };
        let any = || normal.normalize_or(Vec3::Z).any_orthonormal_vector().extend(1.0).into();
        self.tangents.get(corner).copied().flatten().filter(usable).unwrap_or_else(any)
    }
}

impl Geometry for Surface {
    fn num_faces(&self) -> usize {
        self.triangles
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        Vec3::from_slice(&self.positions[self.vertex(face, corner)]).into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        Vec3::from_slice(&self.normals[self.vertex(face, corner)]).normalize_or(Vec3::Z).into()
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        self.texcoords[self.vertex(face, corner)]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        self.tangents[3 * face + corner] = space.map(|space| space.tangent_encoded());
    }
}

/// Adds tangents to a model that has normals and texture coordinates, splitting the vertices on
/// mirror seams. The bitangent, `w * cross(normal, tangent)`, points to the top of the image.
pub(crate) fn generate_tangents(model: &mut Model) -> Result<()> {
    unpack(model)?;
    let triangles = model.count(Primitive::Triangles);
    let upwards = |[u, v, ..]: [f32; 4]| match model.uv_origin {
        UvOrigin::TopLeft => [u, 1.0 - v],
        UvOrigin::BottomLeft => [u, v],
    };
    let mut surface = Surface {
        corners: model.indices().collect(),
        triangles,
        positions: model.decode(AttributeId::POSITION)?.collect(),
        normals: model.decode(AttributeId::NORMAL)?.collect(),
        texcoords: model.decode(AttributeId::TEXCOORD)?.map(upwards).collect(),
        tangents: vec![None; 3 * triangles],
    };
    bevy_mikktspace::generate_tangents(&mut surface)
        .map_err(|error| Error::unsupported(format!("tangents cannot be generated: {error}")))?;

    let mut numbers = HashMap::default();
    let (mut origins, mut values) = (Vec::new(), Vec::new());
    let indices: Vec<u32> = (0..surface.corners.len())
        .map(|corner| {
            let (vertex, tangent) = (surface.corners[corner], surface.tangent_or_any(corner));
            *numbers.entry((vertex, tangent.map(f32::to_bits))).or_insert_with(|| {
                origins.push(vertex);
                values.push(tangent);
                origins.len() as u32 - 1
            })
        })
        .collect();
    let attribute = Attribute { generated: true, ..Attribute::floats(AttributeId::TANGENT, 4) };
    rebuild(model, origins.into_iter(), &[Stream { attribute, values }])?;
    model.layout.sign_pack = Pack::TangentW;
    if model.indices.is_some() {
        model.indices = Some(Indices::new(indices, IndexWidth::usual_for(model.vertex_count()))?);
    }
    Ok(())
}
