//! The Polygon File Format, as text and in either byte order.
//!
//! `header` declares the elements, whose numbers `body` reads into `rows` and `faces`. `vertices`
//! makes attributes of the rows, and `meshes` surfaces of the faces.

mod body;
mod colors;
mod faces;
mod header;
mod meshes;
mod rows;
mod vertices;
mod write;

pub(super) use write::write;

use super::job::Job;
use super::surfaces;
use super::textures::{self, Request};
use super::words::Words;
use crate::base::error::{Error, Result, quoted};
use crate::base::memory;
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::model::{AttributeId, Format, Material, Model, Texture, TextureSlot};
use body::Body;
use faces::Faces;
use header::{Element, TextureFile};
use rows::Rows;
use vertices::Attributes;

pub(super) fn recognizes(prefix: &[u8]) -> bool {
    let mut words = Words::new(prefix);
    words.take("ply") && words.is_at_line_end()
}

pub(super) fn read(bytes: &[u8], job: &mut Job) -> Result<Model> {
    let mut words = Words::new(bytes);
    let header = header::read(&mut words, job)?;
    let body = Body::new(bytes, words, header.encoding);
    let (rows, mut faces) = read_elements(&header.elements, body, job)?;
    let columns = rows.position_columns()?;
    // Measuring from the first vertex keeps the detail of doubles that lie far out.
    let from_first = |vertex: u32, column| {
        (rows.number(vertex as usize, column) - rows.number(0, column)) as f32
    };
    faces.triangulate(|vertex| columns.map(|column| from_first(vertex, column)).into())?;
    meshes::warn_of_unused_vertices(&faces, &rows, job)?;

    let (rows, by_corner) = meshes::split_vertices(rows, &mut faces, job)?;
    let mut attributes = Attributes::of(&rows, job)?;
    for (attribute, stream) in by_corner {
        attributes.add(attribute, stream, &[]);
    }
    let has_texcoords = attributes.has(AttributeId::TEXCOORD);
    let files = if has_texcoords { header.textures.as_slice() } else { &[] };
    let mut all = meshes::describe(faces, rows.count, &attributes, files.len())?;
    let layout = attributes.list.iter().map(|(attribute, _)| attribute.clone()).collect();
    let mut model = surfaces::assemble(Format::Ply, &mut all, layout, job)?;
    model.origin.offset = attributes.offset.into();
    if vertices::has_precise_positions(&rows) {
        job.warn_of_lost_precision(model.bounds());
    }
    surfaces::warn_if_empty(&model, job);
    if let Some(unused) = header.textures.first().filter(|_| !has_texcoords) {
        let cause = "the texture is skipped, since the file has no texture coordinates";
        job.warn(WarningKind::SkippedMaterial, unused.place, cause);
    }
    add_materials(&mut model, files, job)?;
    Ok(model)
}

fn read_elements<'a>(
    elements: &'a [Element],
    mut body: Body<'a>,
    job: &mut Job,
) -> Result<(Rows<'a>, Faces)> {
    let no_vertices = || Error::malformed("the header declares no element \"vertex\"");
    let vertex_count =
        elements.iter().find(|element| element.is("vertex")).ok_or_else(no_vertices)?.count;
    let (mut rows, mut faces) = (None, Faces::default());
    for element in elements {
        body.check_room(element)?;
        if element.is("vertex") && rows.is_none() {
            rows = Some(Rows::read(element, &mut body, job)?);
        } else if Faces::reads(element) {
            faces.read(element, vertex_count, &mut body, job)?;
        } else if element.count > 0 {
            let properties = &element.properties;
            body.each_row(element, job, |body| {
                properties.iter().try_for_each(|property| body.skip(property))
            })?;
            let cause = format!("the element {} is skipped", quoted(&element.name));
            job.warn(WarningKind::UnknownFeature, element.place, cause);
        }
    }
    body.finish(job);
    Ok((rows.ok_or_else(no_vertices)?, faces))
}

/// Gives the model a material for each texture file.
fn add_materials(model: &mut Model, files: &[TextureFile], job: &mut Job) -> Result<()> {
    let mut requests = Vec::new();
    for (number, file) in files.iter().enumerate() {
        let name = text::decode(file.path);
        let mut material = Material::new(memory::text(&name)?);
        material.set_texture(Texture::new(TextureSlot::Diffuse, memory::text(&name)?));
        memory::push(&mut model.look.materials, material)?;
        memory::push(&mut requests, Request::diffuse(number, file.path.to_vec(), file.place, job))?;
    }
    textures::attach(model, &requests, job)
}
