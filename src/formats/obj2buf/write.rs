//! Makes the buffer that the obj2buf tool would, without that tool's faults.

use crate::assemble::BLOCK_VERTICES;
use crate::base::error::{Error, Place, Result};
use crate::base::parallel::Threads;
use crate::base::warning::{Warning, WarningKind, Warnings};
use crate::formats::{LoadOptions, TextureMode};
use crate::model::{
    AttributeId, Bounds, Buffer, Format, Geometry, IndexWidth, Indices, Layout, Mesh, Model, Pack,
    Primitive, Shortcode, UvOrigin, Vertices,
};
use crate::process;
use foldhash::HashMap;
use glam::{Vec2, Vec3};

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

    /// How a model must be loaded for [`Obj2buf::new`] to give what the tool does.
    pub fn load_options() -> LoadOptions<'static> {
        LoadOptions {
            textures: TextureMode::Skip,
            uv_origin: Some(UvOrigin::BottomLeft),
            like_obj2buf: true,
            ..LoadOptions::default()
        }
    }

    /// Converts any model's triangles. `label` names the model in messages.
    pub fn new(source: &Model, shortcode: u32, label: &str) -> Result<Self> {
        Self::of(source, Shortcode(shortcode).adjusted(), label)
            .map_err(|error| error.in_file(label))
    }

    fn of(source: &Model, mut code: Shortcode, label: &str) -> Result<Self> {
        let mut warnings = Warnings::default();
        let mut warn = |cause| warnings.add(WarningKind::Approximated, label, Place::Whole, cause);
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
            // A shortcode may ask for no attribute at all.
            let targets = bytes.chunks_mut(BLOCK_VERTICES * stride.max(1));
            for (origins, vertices) in origins.chunks(BLOCK_VERTICES).zip(targets) {
                clamped |= layout.encode(true, vertices, |id, values| {
                    for (value, &origin) in values.iter_mut().zip(origins) {
                        *value = corners[origin as usize].get(id);
                    }
                });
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

        let indices = width.map(|width| Indices::new(indices, width)).transpose()?;
        let meshes = vec![Mesh::new(Primitive::Triangles, 0..index_count)];
        let mut model = Model::new(
            Format::Obj2buf,
            Geometry::new(Vertices::new(layout, vertices), indices, meshes),
        );
        model.geometry.set_shortcode(Some(code));
        model.check_size()?;
        let parts = in_file_order(&model, code);
        Ok(Self {
            parts,
            layout: model.layout().clone(),
            vertex_count,
            index_count,
            warnings: warnings.into_list(),
        })
    }
}

/// The attributes that a shortcode describes, as plain floats.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Corner {
    position: Vec3,
    texcoord: Vec2,
    normal: Vec3,
    tangent: Vec3,
    bitangent: Vec3,
    sign: f32,
}

impl Corner {
    fn get(&self, id: AttributeId) -> glam::Vec4 {
        match id {
            AttributeId::POSITION => self.position.extend(1.0),
            AttributeId::TEXCOORD => self.texcoord.extend(0.0).extend(1.0),
            AttributeId::NORMAL => self.normal.extend(1.0),
            AttributeId::TANGENT => self.tangent.extend(self.sign),
            _ => self.bitangent.extend(1.0),
        }
    }
}

/// Three for each triangle.
fn corners(model: &Model, code: Shortcode) -> Result<Vec<Corner>> {
    let triangles = model.count(Primitive::Triangles);
    if triangles == 0 || !model.layout().provides(AttributeId::POSITION) {
        return Err(Error::unsupported("the model has no triangles"));
    }
    let corner = |vertex| {
        let [texcoord, normal] = [AttributeId::TEXCOORD, AttributeId::NORMAL]
            .map(|id| model.layout().decode(id, model.vertex(vertex)));
        let (texcoord, normal) = (Vec2::from_slice(&texcoord), Vec3::from_slice(&normal));
        Corner { position: model.position(vertex), texcoord, normal, ..Corner::default() }
    };
    let mut corners: Vec<_> = model.corners(0..3 * triangles).map(corner).collect();
    if !model.layout().provides(AttributeId::NORMAL) {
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
        for (corner, frame) in corners.iter_mut().zip(frames.iter()) {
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
    let (mut header, layout) = (model.header(), model.layout());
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
