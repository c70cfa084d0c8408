//! Makes the buffer that the obj2buf tool would, without that tool's faults.

use super::header::{RESERVED_ID, RESERVED_PACK, SIGN_PACK_AT, TANGENT_PACK_AT};
use crate::assemble::BLOCK_VERTICES;
use crate::base::error::{Error, Place, Result};
use crate::base::memory::Gather;
use crate::base::parallel::{self, Threads};
use crate::base::warning::{Warning, WarningKind, Warnings};
use crate::formats::{LoadOptions, TextureMode};
use crate::model::header::{ENTRY_BYTES, FIXED_BYTES};
use crate::model::{
    AttributeId, Bounds, Buffer, Format, Geometry, IndexWidth, Indices, Layout, Mesh, Model,
    Primitive, Shortcode, UvOrigin, Vertices,
};
use crate::process::{self, Aim, Frame, Frames, Point};
use glam::{Vec2, Vec3, Vec4};
use std::sync::atomic::{AtomicU32, Ordering};

/// The vertices in one share of the work.
const SHARE: usize = 1 << 14;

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
        let Surface { points, frames, mut indices } = Surface::new(source, code)?;
        let position = |vertex: u32| points[vertex as usize].position.into();
        let (parts, threads) =
            (parts_to_order(source, &mut indices), Threads(0).for_shares(points.len() / SHARE));
        let order = |part| process::order_triangles(part, position, Aim::Drawing);
        parallel::map(threads, parts, order, |_| Ok(()))?.into_iter().collect::<Result<()>>()?;
        let mut origins = process::number_by_first_use(&mut indices, points.len())?;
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
            origins = indices.iter().map(|&index| origins[index as usize]).gather_temporary()?;
        }

        let mut layout = code.layout()?;
        let used = origins.iter().map(|&vertex| points[vertex as usize].position);
        (layout.scale, layout.bias) = code.rescaling(Bounds::around(used));
        // A shortcode may ask for no attribute at all.
        let (clamped, stride) = (AtomicU32::new(0), layout.stride.max(1));
        let encode = |(origins, vertices): (&[u32], &mut [u8])| {
            let own = layout.encode(true, vertices, |id, values| {
                for (value, &origin) in values.iter_mut().zip(origins) {
                    let frame = || frames.get(origin as usize).copied().unwrap_or_default();
                    *value = value_of(id, &points[origin as usize], frame);
                }
            });
            clamped.fetch_or(own, Ordering::Relaxed);
        };
        let vertices = Buffer::of_vertices(origins.len(), layout.stride, |bytes| {
            let shares = origins.chunks(SHARE).zip(bytes.chunks_mut(SHARE * stride));
            parallel::for_each(threads, shares, |(origins, bytes)| {
                origins
                    .chunks(BLOCK_VERTICES)
                    .zip(bytes.chunks_mut(BLOCK_VERTICES * stride))
                    .for_each(encode);
            });
        })?;
        let clamped = clamped.into_inner();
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

/// The tool orders all triangles as one. A large model is cut between its meshes, for the threads.
fn parts_to_order<'a>(model: &Model, mut indices: &'a mut [u32]) -> Vec<&'a mut [u32]> {
    const LEAST_CORNERS: usize = 3 << 16;
    let (mut parts, mut count) = (Vec::new(), 0);
    for mesh in model.meshes().iter().filter(|mesh| mesh.primitive == Primitive::Triangles) {
        count += mesh.count;
        if count >= LEAST_CORNERS && indices.len() - count >= LEAST_CORNERS {
            parts.extend(indices.split_off_mut(..std::mem::take(&mut count)));
        }
    }
    parts.push(indices);
    parts
}

fn value_of(id: AttributeId, point: &Point, frame: impl Fn() -> Frame) -> Vec4 {
    let or_fallback = |own: Frame| if own.sign == 0.0 { FRAME_WITHOUT_TEXCOORDS } else { own };
    match id {
        AttributeId::POSITION => point.position.extend(1.0),
        AttributeId::TEXCOORD => point.texcoord.extend(0.0).extend(1.0),
        AttributeId::NORMAL => point.normal.extend(1.0),
        AttributeId::TANGENT => or_fallback(frame()).tangent.extend(or_fallback(frame()).sign),
        _ => or_fallback(frame()).bitangent.extend(1.0),
    }
}

const FRAME_WITHOUT_TEXCOORDS: Frame = Frame { tangent: Vec3::X, bitangent: Vec3::Y, sign: -1.0 };

/// Triangles whose corners are merged where they are the same bit for bit, even in what will not be
/// stored.
struct Surface {
    points: Vec<Point>,
    /// One for each point, if tangents are stored.
    frames: Vec<Frame>,
    indices: Vec<u32>,
}

impl Surface {
    fn new(model: &Model, code: Shortcode) -> Result<Self> {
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
        surface.indices.iter_mut().for_each(|index| *index = firsts[*index as usize]);
        if code.stores(AttributeId::TANGENT) {
            surface.add_frames(code.has(Shortcode::INVERTED_GREEN))?;
        }
        Ok(surface)
    }

    fn shade_flat(&mut self) -> Result<()> {
        self.points = self.indices.iter().map(|&index| self.points[index as usize]).gather()?;
        (0..).zip(&mut self.indices).for_each(|(number, index)| *index = number);
        for [a, b, c] in self.points.as_chunks_mut().0 {
            let across = (b.position - a.position).cross(c.position - a.position);
            let normal =
                Some(across / across.length()).filter(|own| own.is_finite()).unwrap_or_default();
            (a.normal, b.normal, c.normal) = (normal, normal, normal);
        }
        Ok(())
    }

    fn add_frames(&mut self, inverts_green: bool) -> Result<()> {
        let flip = Vec2::new(1.0, if inverts_green { -1.0 } else { 1.0 });
        let flipped = self.points.iter().map(|own| Point { texcoord: own.texcoord * flip, ..*own });
        let frames = Frames::new(&flipped.gather()?, &self.indices, Threads(0))?;
        let (origins, frames) = frames.split_vertices(self.points.len(), &mut self.indices)?;
        self.points = origins.iter().map(|&vertex| self.points[vertex as usize]).gather()?;
        self.frames = frames.keep();
        Ok(())
    }
}

/// The header, the vertices and the indices, with obj2buf's numbering and the byte order asked for.
fn in_file_order(model: &Model, code: Shortcode) -> [Vec<u8>; 3] {
    let (mut header, layout) = (model.header(), model.layout());
    for at in [TANGENT_PACK_AT, SIGN_PACK_AT] {
        if header[at] >= RESERVED_PACK {
            header[at] += 1;
        }
    }
    for id in header[FIXED_BYTES..].iter_mut().step_by(ENTRY_BYTES) {
        if *id >= RESERVED_ID {
            *id += 1;
        }
    }
    let (mut vertices, mut indices) = (model.vertex_bytes().to_vec(), model.index_bytes().to_vec());
    if code.has(Shortcode::BIG_ENDIAN) != cfg!(target_endian = "big") {
        header[..2].reverse();
        header[2..TANGENT_PACK_AT].chunks_exact_mut(4).for_each(<[u8]>::reverse);
        layout.swap_bytes(&mut vertices);
        indices
            .chunks_exact_mut(model.index_width().map_or(1, IndexWidth::bytes))
            .for_each(<[u8]>::reverse);
    }
    if !code.has(Shortcode::HEADER) {
        header.clear();
    }
    [header, vertices, indices]
}
