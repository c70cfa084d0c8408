//! Makes the buffer that the obj2buf tool would, without that tool's faults.

use crate::error::{Error, Place, Result, Warning, Warnings};
use crate::formats::{LoadOptions, TextureMode};
use crate::model::{
    AttributeId, Bounds, Buffer, Format, IndexWidth, Indices, Layout, Mesh, Model, Pack, Primitive,
    Shortcode, UvOrigin,
};
use crate::parallel::Threads;
use crate::process::{self, Corner};
use foldhash::HashMap;
use glam::{Vec2, Vec3};
use std::path::Path;

/// An obj2buf buffer before its wrappers, and what the tool says about it.
pub struct Obj2buf {
    /// The header, the vertices and the indices.
    pub parts: [Vec<u8>; 3],
    /// Of the vertices.
    pub layout: Layout,
    /// After welding, even if the buffer has no indices.
    pub vertex_count: usize,
    /// Three for each triangle.
    pub index_count: usize,
    /// What could not be stored as it was asked for.
    pub warnings: Vec<Warning>,
}

impl Obj2buf {
    /// The options as the tool adjusts them, or `None` if they ask for float indices.
    pub fn adjust(shortcode: u32) -> Option<u32> {
        Shortcode(shortcode).index_width().ok().map(|_| Shortcode(shortcode).adjusted().0)
    }

    /// Converts any model's triangles.
    pub fn new(input: &Path, shortcode: u32) -> Result<Self> {
        let options = LoadOptions {
            textures: TextureMode::Skip,
            uv_origin: Some(UvOrigin::BottomLeft),
            like_obj2buf: true,
            ..LoadOptions::default()
        };
        let label = input.to_string_lossy();
        Self::of(&Model::load(input, &options)?, Shortcode(shortcode).adjusted(), &label)
            .map_err(|it| it.in_file(&label))
    }

    fn of(source: &Model, mut code: Shortcode, label: &str) -> Result<Self> {
        let mut warnings = Warnings::default();
        let mut warn = |cause| warnings.add("storage", label, Place::Whole, cause);
        let (corners, mut indices) = weld(&corners(source, code)?);
        process::order_triangles(&mut indices, |vertex| corners[vertex as usize].position.into())?;
        let mut origins = process::number_by_first_use(&mut indices, corners.len());
        let (vertex_count, index_count) = (origins.len(), indices.len());

        if let Some(width) = code.index_width()?.filter(|it| vertex_count as u64 > it.reach()) {
            let wider = if vertex_count <= 1 << 16 { IndexWidth::U16 } else { IndexWidth::U32 };
            let cause =
                format!("{vertex_count} vertices do not fit {}-bit indices", 8 * width.bytes());
            // Only a header can tell a loader of the change.
            if !code.has(Shortcode::HEADER) {
                return Err(Error::too_large(format!(
                    "{cause}; use -i {}",
                    if wider == IndexWidth::U16 { "short" } else { "int" }
                )));
            }
            warn(format!("{cause}, so {}-bit indices are written", 8 * wider.bytes()));
            code = code.with_index_width(Some(wider));
        }
        let width = code.index_width()?;
        if width.is_none() {
            origins = indices.iter().map(|&index| origins[index as usize]).collect();
        }

        let mut layout = code.layout()?;
        (layout.scale, layout.bias) =
            code.rescaling(Bounds::around(corners.iter().map(|it| it.position)));
        let (mut clamped, stride) = (0, layout.stride);
        let vertices = Buffer::of_vertices(origins.len(), stride, |bytes| {
            for (at, &origin) in origins.iter().enumerate() {
                clamped |= layout.encode(
                    &corners[origin as usize],
                    true,
                    &mut bytes[at * stride..][..stride],
                );
            }
        })?;
        for attribute in &layout.attributes {
            let is_unit = attribute.id >= AttributeId::NORMAL && attribute.components > 1
                || attribute.id == AttributeId::POSITION && code.has(Shortcode::RESCALED);
            if clamped >> attribute.id.0 & 1 != 0 {
                warn(format!(
                    "the {} has values outside the range of its storage, which are clamped",
                    attribute.name
                ));
            } else if is_unit && !attribute.normalized && !attribute.kind.is_float() {
                warn(format!(
                    "the {} is stored as plain integers, which round it to -1, 0 or 1",
                    attribute.name
                ));
            }
        }

        let model = Model {
            shortcode: Some(code),
            indices: width.map(|width| Indices::new(indices, width)).transpose()?,
            meshes: vec![Mesh::new(Primitive::Triangles, 0..index_count)],
            ..Model::new(Format::Obj2buf, layout, vertices)
        };
        model.check_size()?;
        let parts = in_file_order(&model, code);
        Ok(Self {
            parts,
            layout: model.layout,
            vertex_count,
            index_count,
            warnings: warnings.into_list(),
        })
    }
}

/// Three for each triangle.
fn corners(model: &Model, code: Shortcode) -> Result<Vec<Corner>> {
    let triangles = model.count(Primitive::Triangles);
    if triangles == 0 || !model.layout.provides(AttributeId::POSITION) {
        return Err(Error::unsupported("the model has no triangles"));
    }
    let corner = |vertex| {
        let [texcoord, normal] = [AttributeId::TEXCOORD, AttributeId::NORMAL]
            .map(|id| model.layout.decode(id, model.vertex(vertex)));
        let (texcoord, normal) = (Vec2::from_slice(&texcoord), Vec3::from_slice(&normal));
        Corner { position: model.position(vertex), texcoord, normal, ..Corner::default() }
    };
    let mut corners: Vec<_> = model.corners(0..3 * triangles).map(corner).collect();
    if !model.layout.provides(AttributeId::NORMAL) {
        for [a, b, c] in corners.as_chunks_mut().0 {
            let across = (b.position - a.position).cross(c.position - a.position);
            let normal =
                Some(across / across.length()).filter(|it| it.is_finite()).unwrap_or_default();
            (a.normal, b.normal, c.normal) = (normal, normal, normal);
        }
    }
    if code.stores(AttributeId::TANGENT) {
        let flip = Vec2::new(1.0, if code.has(Shortcode::INVERTED_GREEN) { -1.0 } else { 1.0 });
        let point =
            |at: usize| (corners[at].position, corners[at].normal, corners[at].texcoord * flip);
        let frames = process::tangent_frames(triangles, point, Threads(0))?;
        for (corner, frame) in corners.iter_mut().zip(frames) {
            (corner.tangent, corner.bitangent, corner.sign) = match frame.sign {
                0.0 => (Vec3::X, Vec3::Y, -1.0),
                sign => (frame.tangent, frame.bitangent, sign),
            };
        }
    }
    Ok(corners)
}

/// Merges corners that are the same bit for bit, even in what will not be stored.
fn weld(corners: &[Corner]) -> (Vec<Corner>, Vec<u32>) {
    let (mut numbers, mut distinct) = (HashMap::default(), Vec::new());
    let number = |corner| {
        *numbers.entry(bytemuck::bytes_of(corner)).or_insert_with(|| {
            distinct.push(*corner);
            distinct.len() as u32 - 1
        })
    };
    let indices = corners.iter().map(number).collect();
    (distinct, indices)
}

fn in_file_order(model: &Model, code: Shortcode) -> [Vec<u8>; 3] {
    let (mut header, layout) = (model.header(), &model.layout);
    // The tool reserves id 2 and pack value 3 for a second set of texture coordinates.
    for pack in header[50..52].iter_mut().filter(|pack| **pack >= Pack::NormalZ as u8) {
        *pack += 1;
    }
    header[54..]
        .iter_mut()
        .step_by(4)
        .filter(|id| **id >= AttributeId::NORMAL.0)
        .for_each(|id| *id += 1);
    let (mut vertices, mut indices) = (model.vertex_bytes().to_vec(), model.index_bytes().to_vec());
    if code.has(Shortcode::BIG_ENDIAN) != cfg!(target_endian = "big") {
        header[..2].reverse();
        header[2..50].chunks_exact_mut(4).for_each(<[u8]>::reverse);
        layout.swap_bytes(&mut vertices);
        indices
            .chunks_exact_mut(model.index_width().map_or(1, IndexWidth::bytes))
            .for_each(<[u8]>::reverse);
    }
    header.truncate(if code.has(Shortcode::HEADER) { header.len() } else { 0 });
    [header, vertices, indices]
}
