//! Makes surfaces of the faces, the edges, or else the bare vertices.

use super::colors::CHANNELS;
use super::faces::Faces;
use super::rows::Rows;
use super::vertices::Attributes;
use crate::assemble::{Corners, Stream, Surface};
use crate::base::error::Result;
use crate::base::memory::{self, Gather, Temporary};
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::formats::surfaces::NamedSurface;
use crate::model::{Attribute, AttributeId, FLIP_V, Primitive};
use crate::process;
use glam::Vec4;

impl Faces {
    fn each_index(&self) -> impl Iterator<Item = u32> {
        self.corners.iter().chain(&*self.lines).chain(&*self.points).copied()
    }

    fn is_empty(&self) -> bool {
        self.each_index().next().is_none()
    }
}

pub(super) fn warn_of_unused_vertices(faces: &Faces, rows: &Rows, job: &mut Job) -> Result<()> {
    if faces.is_empty() {
        return Ok(());
    }
    let mut is_used = Temporary::from(memory::zeroed::<bool>(rows.count)?);
    // A `for` loop would ask at every index which of the chained lists it is in.
    faces.each_index().for_each(|vertex| is_used[vertex as usize] = true);
    let unused = is_used.iter().filter(|&&is_used| !is_used).count();
    if unused > 0 {
        let cause = format!(
            "{unused} of the {} vertices are in no face or edge, and are left out",
            rows.count
        );
        job.warn(WarningKind::SkippedGeometry, rows.element.place, cause);
    }
    Ok(())
}

/// The attributes that the faces give their corners, by vertex.
type CornerAttributes = Vec<(Attribute, Stream<'static>)>;

/// Copies each vertex whose corners differ in texture coordinates or colour, and renumbers the faces.
pub(super) fn split_vertices<'a>(
    rows: Rows<'a>,
    faces: &mut Faces,
    job: &mut Job,
) -> Result<(Rows<'a>, CornerAttributes)> {
    if !faces.colors.is_empty() && rows.find(CHANNELS[0]).is_some() {
        let cause = "the colours of faces are skipped, since the vertices have their own";
        job.warn(WarningKind::SkippedGeometry, rows.element.place, cause);
        faces.colors = Temporary::new();
    }
    let (texcoords, colors) =
        (std::mem::take(&mut faces.texcoords), std::mem::take(&mut faces.colors));
    if texcoords.is_empty() && colors.is_empty() {
        return Ok((rows, Vec::new()));
    }
    let vertices = faces.each_index().gather_temporary()?;
    let texcoord = |corner: u32| texcoords.get(corner as usize).copied().unwrap_or_default();
    let color = |corner: u32| colors.get(corner as usize).copied().unwrap_or(Vec4::ONE);
    let welded = process::weld(vertices.len(), |corner| {
        let (uv, rgba) = (texcoord(corner).to_array(), color(corner).to_array());
        (vertices[corner as usize], uv.map(f32::to_bits), rgba.map(f32::to_bits))
    })?;
    let indices = faces.corners.iter_mut().chain(&mut *faces.lines).chain(&mut *faces.points);
    indices.zip(welded.indices.iter()).for_each(|(index, &new)| *index = new);

    let (firsts, mut attributes) = (|| welded.first_corners.iter().copied(), Vec::new());
    if !texcoords.is_empty() {
        let stream = Stream::of_floats(firsts().map(texcoord))?;
        attributes.push((Attribute::floats(AttributeId::TEXCOORD, 2), stream));
    }
    if !colors.is_empty() {
        let stream = Stream::of_floats(firsts().map(color))?;
        attributes.push((Attribute::floats(AttributeId::COLOR, 4), stream));
    }
    Ok((rows.picked(firsts().map(|corner| vertices[corner as usize]))?, attributes))
}

/// There is one surface for the triangles of each texture, and one each for lines and points.
pub(super) fn describe<'a>(
    faces: Faces,
    vertex_count: usize,
    attributes: &Attributes<'a>,
    texture_count: usize,
) -> Result<Temporary<NamedSurface<'a>>> {
    let mut surfaces = Temporary::new();
    let mut add = |primitive, corners: Corners<'a>, material: usize| {
        if corners.count() == 0 {
            return Ok(());
        }
        let mut surface = Surface::new(primitive, vertex_count, corners);
        // V runs upwards in the file, and downwards in the model.
        surface.texcoord_transform = Some(FLIP_V);
        for (attribute, stream) in &attributes.list {
            surface.add(attribute.id, stream.clone());
        }
        let material = Some(material).filter(|&number| number < texture_count);
        memory::push(&mut surfaces, NamedSurface { surface, name: String::new(), material })
    };
    let indexed = |indices| Corners::indexed(Stream::owning_indices(indices));
    if faces.is_empty() {
        add(Primitive::Points, Corners::in_order(vertex_count), 0)?;
    }
    if faces.textures.is_empty() {
        add(Primitive::Triangles, indexed(faces.corners), 0)?;
    } else {
        // The last list takes the triangles without a texture.
        let mut lists = (0..=texture_count).map(|_| Temporary::new()).gather_temporary()?;
        for (&vertex, &texture) in faces.corners.iter().zip(&*faces.textures) {
            memory::push(&mut lists[texture_count.min(texture as usize)], vertex)?;
        }
        for (texture, list) in lists.drain(..).enumerate() {
            add(Primitive::Triangles, indexed(list), texture)?;
        }
    }
    add(Primitive::Lines, indexed(faces.lines), texture_count)?;
    add(Primitive::Points, indexed(faces.points), texture_count)?;
    Ok(surfaces)
}
