//! Makes the buffer that the obj2buf tool would, without that tool's faults.

use super::header::{RESERVED_ID, RESERVED_PACK, SIGN_PACK_AT, TANGENT_PACK_AT};
use super::surface::Surface;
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
use crate::process::{self, Aim, Frame, Point};
use glam::{Vec3, Vec4};
use std::sync::atomic::{AtomicU32, Ordering};

/// The vertices in one share of the work.
const SHARE: usize = 1 << 14;

/// An obj2buf buffer before its wrappers, and what the tool says about it.
pub struct Obj2buf {
    /// The header, the vertices and the indices.
    pub parts: [Vec<u8>; 3],
    /// The layout of the vertices.
    pub layout: Layout,
    /// The number of vertices after welding, even if the buffer has no indices.
    pub vertex_count: usize,
    /// The number of corners, three for each triangle, even if the buffer has no indices.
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

        code = with_wide_enough_indices(code, vertex_count, &mut warn)?;
        let width = code.index_width()?;
        if width.is_none() {
            origins = indices.iter().map(|&index| origins[index as usize]).gather_temporary()?;
        }

        let mut layout = code.layout()?;
        let used = origins.iter().map(|&vertex| points[vertex as usize].position);
        (layout.scale, layout.bias) = code.rescaling(Bounds::around(used));
        let (vertices, clamped) = encode_vertices(&layout, &origins, &points, &frames, threads)?;
        warn_of_storage(&layout, code, clamped, warn);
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

/// Widens the shortcode's indices if they cannot reach every vertex, where obj2buf would clamp them.
fn with_wide_enough_indices(
    code: Shortcode,
    vertex_count: usize,
    mut warn: impl FnMut(String),
) -> Result<Shortcode> {
    let Some(width) = code.index_width()?.filter(|width| vertex_count as u64 > width.reach())
    else {
        return Ok(code);
    };
    let wider = if vertex_count <= 1 << 16 { IndexWidth::U16 } else { IndexWidth::U32 };
    let cause = format!("{vertex_count} vertices do not fit {}-bit indices", 8 * width.bytes());
    // Only a header can tell a loader of the change.
    if !code.has(Shortcode::HEADER) {
        return Err(Error::too_large(format!(
            "{cause}; use -i {}",
            if wider == IndexWidth::U16 { "short" } else { "int" }
        )));
    }
    warn(format!("{cause}, so {}-bit indices are written", 8 * wider.bytes()));
    Ok(code.with_index_width(Some(wider)))
}

/// Stores the point that each of `origins` names. Also returns a bit for the id of each attribute
/// whose values were clamped.
fn encode_vertices(
    layout: &Layout,
    origins: &[u32],
    points: &[Point],
    frames: &[Frame],
    threads: usize,
) -> Result<(Buffer, u32)> {
    // A shortcode may ask for no attribute at all, and a chunk cannot be empty.
    let stride = layout.stride.max(1);
    let clamped = AtomicU32::new(0);
    let encode_block = |origins: &[u32], vertices: &mut [u8]| {
        let clamped_in_block = layout.encode(true, vertices, |id, values| {
            for (value, &origin) in values.iter_mut().zip(origins) {
                let frame = || frames.get(origin as usize).copied().unwrap_or_default();
                *value = value_of(id, &points[origin as usize], frame);
            }
        });
        clamped.fetch_or(clamped_in_block, Ordering::Relaxed);
    };
    let vertices = Buffer::of_vertices(origins.len(), layout.stride, |bytes| {
        let shares = origins.chunks(SHARE).zip(bytes.chunks_mut(SHARE * stride));
        parallel::for_each(threads, shares, |(origins, bytes)| {
            let blocks = bytes.chunks_mut(BLOCK_VERTICES * stride);
            for (origins, block) in origins.chunks(BLOCK_VERTICES).zip(blocks) {
                encode_block(origins, block);
            }
        });
    })?;
    Ok((vertices, clamped.into_inner()))
}

/// Warns of each attribute whose storage spoils it. `clamped` comes from [`encode_vertices`].
fn warn_of_storage(layout: &Layout, code: Shortcode, clamped: u32, mut warn: impl FnMut(String)) {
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
}

/// Cuts the indices into the runs whose triangles are ordered together. obj2buf orders all triangles
/// as one run, but a large model is cut between its meshes so that threads can share the work.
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
    let or_fallback =
        |found: Frame| if found.sign == 0.0 { FRAME_WITHOUT_TEXCOORDS } else { found };
    match id {
        AttributeId::POSITION => point.position.extend(1.0),
        AttributeId::TEXCOORD => point.texcoord.extend(0.0).extend(1.0),
        AttributeId::NORMAL => point.normal.extend(1.0),
        AttributeId::TANGENT => or_fallback(frame()).tangent.extend(or_fallback(frame()).sign),
        _ => or_fallback(frame()).bitangent.extend(1.0),
    }
}

const FRAME_WITHOUT_TEXCOORDS: Frame = Frame { tangent: Vec3::X, bitangent: Vec3::Y, sign: -1.0 };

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
