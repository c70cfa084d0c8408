//! Reads a baked file. Vertices, indices and images stay where they are, and are validated there.

use super::chunks::Chunk;
use super::records::Record;
use super::wire::Cursor;
use super::{
    ALIGNMENT, DUAL_QUATERNIONS, LEFT_HANDED, MARKER, MARKER_BYTES, NEWER_MODEL_VERSION,
    PACKED_FILE_VERSION, clips, levels, look, packed, scene, v1,
};
use crate::base::error::{Error, Place, Result};
use crate::base::limits;
use crate::base::memory::{self, Gather};
use crate::base::parallel::Threads;
use crate::formats::job::{FileData, Job};
use crate::formats::textures::{self, Origin, Referrer, Request};
use crate::model::header::{ENTRY_BYTES, FIXED_BYTES, MAGIC};
use crate::model::*;
use byteorder::{ByteOrder, LittleEndian};
use bytes::Bytes;
use glam::{Affine3A, Mat4};
use std::rc::Rc;
use std::sync::Arc;

/// Where the fields of the obj2buf header are.
mod header_at {
    pub(super) const SHORTCODE: usize = 2;
    pub(super) const VERTEX_OFFSET: usize = 6;
    pub(super) const VERTEX_BYTES: usize = 10;
    pub(super) const INDEX_OFFSET: usize = 14;
    /// The size of the triangles' indices, which their number follows.
    pub(super) const INDEX_BYTES: usize = 18;
    pub(super) const SCALE: usize = 26;
    pub(super) const BIAS: usize = 38;
    pub(super) const TANGENT_PACK: usize = 50;
    pub(super) const SIGN_PACK: usize = 51;
    pub(super) const STRIDE: usize = 52;
    pub(super) const ATTRIBUTE_COUNT: usize = super::FIXED_BYTES - 1;
}

/// Where the fields that follow the marker are, counted from its start.
mod marker_at {
    pub(super) const VERSION: usize = 8;
    pub(super) const CHUNKS_OFFSET: usize = 12;
    pub(super) const FILE_SIZE: usize = 20;
}

fn marker_offset(file: &[u8]) -> Option<usize> {
    let attribute_count = usize::from(*file.get(header_at::ATTRIBUTE_COUNT)?);
    let at = (FIXED_BYTES + ENTRY_BYTES * attribute_count).next_multiple_of(4);
    (file.starts_with(&MAGIC.to_le_bytes()) && file.get(at..)?.starts_with(MARKER)).then_some(at)
}

pub(in crate::formats) fn is_baked(start: &[u8]) -> bool {
    marker_offset(start).is_some()
}

fn check_version(what: impl std::fmt::Display, file: &[u8], at: usize, newest: u32) -> Result<u32> {
    let error = match LittleEndian::read_u32(&file[at..]) {
        0 => Error::malformed(format!("{what} has version 0")),
        version if version > newest => Error::unsupported(format!(
            "{what} has version {version}, from a newer meshbuf; this one reads up to version {newest}"
        )),
        version => return Ok(version),
    };
    Err(error.at_byte(at))
}

/// Returns a cursor for each chunk of a known kind, and the offset at which the chunks start.
fn chunks(file: &[u8], marker: usize) -> Result<(Vec<Cursor<'_>>, usize)> {
    let cut = |needed| {
        Error::malformed(format!("the file is cut: it has {} bytes of {needed}", file.len()))
            .at_byte(file.len())
    };
    let long =
        |at: usize| usize::try_from(LittleEndian::read_u64(&file[at..])).unwrap_or(usize::MAX);
    if file.len() < marker + MARKER_BYTES {
        return Err(cut(marker + MARKER_BYTES));
    }
    check_version("the baked file", file, marker + marker_at::VERSION, PACKED_FILE_VERSION)?;
    let first = long(marker + marker_at::CHUNKS_OFFSET);
    let size = long(marker + marker_at::FILE_SIZE);
    let file = file.get(..size).ok_or_else(|| cut(size))?;
    let (mut at, mut chunks) = (first, Vec::new());
    while at != size {
        // A chunk's head takes `ALIGNMENT` bytes: its tag, its version and the size of its data.
        let head =
            file.get(at..at.saturating_add(ALIGNMENT)).filter(|_| at.is_multiple_of(ALIGNMENT));
        let bytes = head.and_then(|_| file.get(..(at + ALIGNMENT).checked_add(long(at + 8))?));
        let bytes = bytes.ok_or_else(|| {
            Error::malformed("a chunk does not lie within the file").at_byte(at.min(size))
        })?;
        if let Some(chunk) = Chunk::with_tag(&bytes[at..at + 4]) {
            let version = check_version(chunk, file, at + 4, chunk.newest_version())?;
            chunks.push(Cursor { bytes, at: at + ALIGNMENT, chunk, version });
        }
        at = bytes.len().next_multiple_of(ALIGNMENT);
    }
    Ok((chunks, first))
}

pub(in crate::formats) fn read(file: FileData, job: &mut Job) -> Result<Model> {
    let file = &match file.shared {
        Some(shared) => shared.clone(),
        None => Bytes::from_owner(Buffer::filled(file.bytes.len(), |copy| {
            copy.copy_from_slice(file.bytes)
        })?),
    };
    let marker = marker_offset(file).filter(|_| cfg!(target_endian = "little"));
    let marker = marker.ok_or_else(|| {
        Error::unsupported("baked files are little-endian, and this machine is not")
    })?;
    let (mut chunks, first) = chunks(file, marker)?;
    let is_packed =
        LittleEndian::read_u32(&file[marker + marker_at::VERSION..]) == PACKED_FILE_VERSION;
    let required = |chunk: Chunk| {
        let found = chunks.iter().find(|from| from.chunk == chunk).cloned();
        let tag = chunk.tag().escape_ascii();
        found.ok_or_else(|| Error::malformed(format!("the file has no {tag} chunk")).at_byte(first))
    };
    let mut model_chunk = required(Chunk::Model)?;
    let pack = is_packed.then(|| required(Chunk::Packed));
    let mut model =
        read_buffers(&file.slice(..first), marker, model_chunk.get()?, pack.transpose()?)?;
    let flags: u8 =
        if model_chunk.version >= NEWER_MODEL_VERSION { model_chunk.get()? } else { 0 };
    model_chunk.require(flags & !(LEFT_HANDED | DUAL_QUATERNIONS) == 0, "a flag is unknown")?;
    model.origin.is_left_handed = flags & LEFT_HANDED != 0;
    let (mut images, mut animations) = (Vec::new(), Vec::new());
    for from in &mut chunks {
        match from.chunk {
            Chunk::Model | Chunk::Scene | Chunk::Look | Chunk::Packed => {}
            Chunk::Levels => levels::read(file, from, is_packed, &mut model)?,
            Chunk::Materials => model.look.materials = from.get_live::<Vec<v1::Material>, _>()?,
            Chunk::Image => images.push((from.at, read_image(file, from)?)),
            Chunk::Skeleton => read_skeleton(&mut model, from)?,
            Chunk::Morphs => {
                model.geometry.vertices_mut().morphs =
                    Arc::new(read_morphs(model.vertex_count(), from)?)
            }
            Chunk::Animations => animations = clips::read(file, from)?,
            Chunk::FileVertices => {
                model.geometry.vertices_mut().file_vertices = Arc::new(from.get()?)
            }
        }
    }
    Arc::make_mut(&mut model.rig.skeleton).blends_dual_quaternions = flags & DUAL_QUATERNIONS != 0;
    model.rig = Rig::new(model.skeleton().clone(), animations);
    if let Some(from) = chunks.iter_mut().find(|from| from.chunk == Chunk::Scene) {
        let outcome = scene::apply(from.get()?, &mut model);
        from.placed(outcome)?;
        let parents = model.nodes().iter().map(|node| node.parent).enumerate();
        limits::check_depth(model.nodes().len(), parents)?;
    }
    model.look.conventions = look::implied_conventions(model.materials());
    if let Some(from) = chunks.iter_mut().find(|from| from.chunk == Chunk::Look) {
        let outcome = look::apply(from.get()?, &mut model);
        from.placed(outcome)?;
    }
    model
        .geometry
        .set_shortcode(Some(Shortcode(LittleEndian::read_u32(&file[header_at::SHORTCODE..]))));
    let requests = request_images(&mut model, images, job)?;
    model
        .check_baked(Threads(job.options.threads))
        .map_err(|cause| Error::malformed(format!("the baked file is damaged: {cause}")))?;
    textures::attach(&mut model, &requests, job)?;
    Ok(model)
}

/// Makes a model of the header, the MODL chunk and the buffers. `file` ends where the chunks start.
/// `pack` is the chunk that has the buffers of a compressed file.
fn read_buffers(
    file: &Bytes,
    marker: usize,
    chunk: v1::ModelChunk,
    mut pack: Option<Cursor>,
) -> Result<Model> {
    let fault = |at, cause: &str| Error::malformed(format!("in the header, {cause}")).at_byte(at);
    let header = file
        .get(..marker)
        .ok_or_else(|| fault(marker + marker_at::CHUNKS_OFFSET, "the chunks start too early"))?;
    let entries = header[FIXED_BYTES..].as_chunks().0;
    if entries.len() != chunk.attributes.len() {
        return Err(fault(
            header_at::ATTRIBUTE_COUNT,
            "the number of attributes is not that of the MODL chunk",
        ));
    }
    let attribute =
        |(&[id, components, kind, offset], notes): (&[u8; ENTRY_BYTES], v1::AttributeNotes)| {
            let stored = ComponentType::from_code(kind & !Attribute::NORMALIZED_BIT);
            let stored =
                stored.ok_or_else(|| fault(FIXED_BYTES, "an attribute has an unknown type"))?;
            let plain = Attribute::new(
                AttributeId(id),
                components,
                stored,
                kind & Attribute::NORMALIZED_BIT != 0,
            );
            Ok(Attribute {
                offset,
                name: notes.name.into(),
                generated: notes.generated,
                error: notes.error,
                ..plain
            })
        };
    let pack_value =
        |at: usize| Pack::from_code(header[at]).ok_or_else(|| fault(at, "a pack value is unknown"));
    let floats = |at: usize| [0, 4, 8].map(|step| LittleEndian::read_f32(&header[at + step..]));
    let layout = Layout {
        attributes: entries.iter().zip(chunk.attributes).map(attribute).collect::<Result<_>>()?,
        stride: header[header_at::STRIDE].into(),
        scale: floats(header_at::SCALE),
        bias: floats(header_at::BIAS),
        octahedral: chunk.octahedral,
        legacy_signed: chunk.legacy_signed,
        tangent_pack: pack_value(header_at::TANGENT_PACK)?,
        sign_pack: pack_value(header_at::SIGN_PACK)?,
        sign_unknown: chunk.sign_unknown,
    };
    layout.check().map_err(|cause| fault(header_at::SCALE, &cause))?;

    let word = |at: usize| LittleEndian::read_u32(&header[at..]) as usize;
    let buffer = |at: usize, size: usize| {
        let range = word(at)..word(at).saturating_add(size);
        if range.start < marker || range.end > file.len() {
            return Err(fault(at, "a buffer does not lie between the header and the chunks"));
        }
        Buffer::borrowing(file.slice(range))
    };
    let vertex_data = match &mut pack {
        Some(from) => packed::take_elements(from, layout.stride)?,
        None => buffer(header_at::VERTEX_OFFSET, word(header_at::VERTEX_BYTES))?,
    };
    let vertices = Vertices::new(layout, vertex_data);
    let smoothing = chunk.meshes.iter().map(|mesh| {
        mesh.smoothing.map(|v1::Smoothing { degrees, amount }| Smoothing { degrees, amount })
    });
    let smoothing = SourceSmoothing::ByMesh(smoothing.gather()?);
    let meshes: Vec<Mesh> = chunk.meshes.to_live()?;
    let mut indices = None;
    if chunk.index_size != 0 {
        let width = IndexWidth::from_bytes(chunk.index_size.into())
            .ok_or_else(|| fault(header_at::INDEX_BYTES, "the size of an index is unknown"))?;
        let count = meshes.last().map_or(0, |last| last.first.saturating_add(last.count));
        indices = Some(match &mut pack {
            Some(from) => packed::take_indices(from, width)?,
            None => Indices {
                width,
                data: buffer(header_at::INDEX_OFFSET, count.saturating_mul(width.bytes()))?,
            },
        });
    }
    let mut model = Model::new(Format::Mbuf, Geometry::new(vertices, indices, meshes));
    let origin = &mut model.origin;
    origin.up_axis = chunk.up_axis.to_live()?;
    origin.uv_origin = chunk.uv_origin.to_live()?;
    origin.offset = chunk.offset;
    origin.meters_per_unit = chunk.meters_per_unit;
    origin.metadata = chunk.metadata;
    origin.smoothing = smoothing;
    model.check_size()?;
    let index_counts = header_at::INDEX_BYTES..header_at::SCALE;
    if are_meshes_inside(&model)
        && (pack.is_some() || model.header()[index_counts.clone()] == header[index_counts])
    {
        Ok(model)
    } else {
        Err(fault(header_at::INDEX_BYTES, "the count of indices is not that of the meshes"))
    }
}

/// Whether the meshes fit the model's corners, each alone and all together. Until that holds, sums of
/// their counts may overflow where sizes have 32 bits.
fn are_meshes_inside(model: &Model) -> bool {
    let (corners, mut total) = (model.corner_count(), 0usize);
    model.meshes().iter().all(|mesh| {
        total = total.saturating_add(mesh.count);
        total.max(mesh.first.saturating_add(mesh.count)) <= corners
    })
}

fn read_image(file: &Bytes, from: &mut Cursor) -> Result<Image> {
    let v1::ImageChunk { file: name, size, form, traits, content_hash: content, byte_count } =
        from.get()?;
    let (form, traits): (Form, _) = (from.live(form)?, from.live(traits)?);
    from.align(ALIGNMENT)?;
    let data = file.slice_ref(from.bytes(usize::try_from(byte_count).unwrap_or(usize::MAX))?);
    // Equal images share a texture on the GPU, whichever baked files they are in.
    let image = Image::new(
        name,
        ImageKey { origin: format!("baked {size:?} {form:?}"), content },
        size,
        form,
        data,
    );
    from.require(image.is_sound(), "an image's size and format do not fit its bytes")?;
    Ok(image.with_traits(traits))
}

/// Takes the images out of the materials, for `textures::attach` to put back as the options say.
fn request_images(
    model: &mut Model,
    images: Vec<(usize, Image)>,
    job: &Job,
) -> Result<Vec<Request>> {
    let referrer = Referrer::model_of(job);
    let images: Vec<_> = images.into_iter().map(|(at, image)| (at, Rc::new(image))).collect();
    let mut requests = Vec::new();
    for (material, Material { textures, .. }) in model.look.materials.iter_mut().enumerate() {
        for texture in textures {
            let (place, origin) = match texture.image.take().map(|index| images.get(index)) {
                Some(Some((at, image))) => {
                    (Place::Byte(*at as u64), Origin::Embedded(image.clone()))
                }
                Some(None) => {
                    return Err(Error::malformed(format!(
                        "material {material} names an image that the file lacks"
                    )));
                }
                None => (Place::Whole, Origin::Path),
            };
            let (slot, path, referrer) =
                (texture.slot, texture.path.clone().into(), referrer.clone());
            requests.push(Request { material, slot, path, origin, referrer, place });
        }
    }
    Ok(requests)
}

fn read_skeleton(model: &mut Model, from: &mut Cursor) -> Result<()> {
    let chunk: v1::SkeletonChunk = from.get()?;
    let count = chunk.joints.len();
    if count > Skeleton::MOST_JOINTS {
        return Err(Error::too_many_joints(count).at_byte(from.at));
    }
    let (mut parts, mut inverse_binds, mut stretched) = (Vec::new(), Vec::new(), Vec::new());
    for (number, joint) in chunk.joints.into_iter().enumerate() {
        let parent: Option<usize> = from.live(joint.parent)?;
        from.require(parent < Some(count), "a parent is out of range")?;
        parts.push((joint.name, parent, from.live(joint.rest)?));
        inverse_binds.push(Mat4::from_cols_array(&joint.inverse_bind));
        if joint.is_stretched {
            stretched.push(number);
        }
    }
    let space = Affine3A::from_cols_array(&chunk.space);
    from.require(space.inverse().is_finite(), "the skeleton's space has no inverse")?;
    let mut skeleton = Skeleton::new(parts, space)
        .map_err(|joint| from.fault(format!("joint {joint} is its own ancestor")))?;
    skeleton.set_inverse_binds(|joint, _| inverse_binds[joint]);
    skeleton.stretched = stretched;
    skeleton.attachments = from.live(chunk.attachments)?;
    skeleton.skins_normals_directly = chunk.skins_normals_directly;
    model.rig.skeleton = Arc::new(skeleton);
    let long_influences: Vec<(u32, _)> = from.live(chunk.long_influences)?;
    model.geometry.vertices_mut().long_influences = Arc::new(long_influences.into_iter().collect());
    Ok(())
}

fn read_morphs(vertices: usize, from: &mut Cursor) -> Result<Morphs> {
    let v1::MorphChunk { targets, weight_count, patches, runs, offsets } = from.get()?;
    let (mut patch_of_vertex, mut expected) = (memory::with_room(vertices)?, 0usize);
    for run in runs {
        let [first, count, patch] =
            [run.first_vertex, run.vertex_count, run.patch].map(|n| n as usize);
        let is_in_order = first >= patch_of_vertex.len() && first.saturating_add(count) <= vertices;
        from.require(is_in_order && patch < patches.len(), "a run of vertices is out of range")?;
        patch_of_vertex.resize(first, None);
        patch_of_vertex.resize(first + count, Some(patch));
        expected = expected.saturating_add(count.saturating_mul(patches[patch].len()));
    }
    // Every pose allocates room for each weight, so the count must not be out of all proportion.
    let weight_count = weight_count as usize;
    from.require(weight_count <= from.bytes.len(), "there are more weights than bytes")?;
    from.require(offsets.len() == expected, "the number of offsets is not that of the shapes")?;
    let mut offsets = offsets.into_iter().flat_map(Record::to_live);
    let morphs = Morphs::new(weight_count, &patches, patch_of_vertex.into_iter(), |_, _, _| {
        offsets.next().unwrap_or_default()
    })?;
    Ok(Morphs { targets: from.live(targets)?, ..morphs })
}
