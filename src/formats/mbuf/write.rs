//! Writes a baked file. The same model always gives the same bytes.

use super::chunks::Chunk;
use super::records::Record;
use super::wire::Wire;
use super::{
    ALIGNMENT, DUAL_QUATERNIONS, LEFT_HANDED, MARKER, MARKER_BYTES, NEWER_MODEL_VERSION,
    PACKED_FILE_VERSION, PLAIN_FILE_VERSION, clips, levels, look, packed, scene, v1,
};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::memory;
use crate::formats::pieces::Pieces;
use crate::formats::{Output, SaveOptions};
use crate::model::{Form, Image, IndexWidth, Model, Shortcode};
use crate::texture;
use std::io::Write;
use std::sync::Arc;

pub(in crate::formats) fn write(
    model: &Model,
    options: &SaveOptions,
    output: &mut Output,
) -> Result<()> {
    if cfg!(target_endian = "big") {
        return Err(Error::unsupported("baked files are little-endian, and this machine is not"));
    }
    // The records, and the bytes that they become, cannot report a lack of memory.
    memory::require_room(4 * (model.list_bytes() + model.motion_bytes()))?;
    let model = as_stored(model)?;

    let mut header = model.header();
    let marker_at = header.len().next_multiple_of(4);
    let vertices_at = (marker_at + MARKER_BYTES).next_multiple_of(ALIGNMENT);
    let (mut body, is_packed) = (Pieces::default(), options.compressed);
    if is_packed {
        // An obj2buf loader finds empty buffers.
        header[10..26].fill(0);
    } else {
        body.add(model.vertex_bytes())?;
    }
    let indices_at = u32::try_from(vertices_at + body.len())
        .map_err(|_| Error::too_large("the vertices pass 4 GiB"))?;
    if !is_packed {
        body.add(model.index_bytes())?;
    }
    body.pad(ALIGNMENT, 0)?;
    let chunks_at = vertices_at + body.len();
    add_chunks(&model, is_packed, &mut body)?;
    let size = vertices_at + body.len();

    header[6..10].copy_from_slice(&(vertices_at as u32).to_le_bytes());
    header[14..18].copy_from_slice(&indices_at.to_le_bytes());
    header.resize(marker_at, 0);
    header.extend(MARKER);
    let version = if is_packed { PACKED_FILE_VERSION } else { PLAIN_FILE_VERSION };
    (version, [chunks_at as u64, size as u64]).put(&mut header);
    header.resize(vertices_at, 0);
    let Some(compress) = options.compress else {
        return output.write_main(|out| out.write_all(&header).and_then(|()| body.write_to(out)));
    };
    let mut whole = memory::with_room(size)?;
    whole.extend(header);
    body.write_to(&mut whole)?;
    drop(body);
    // The compressor may need as much again.
    memory::require_room(size)?;
    let compressed = compress(&whole)?;
    output.write_main(|out| out.write_all(&compressed))
}

fn as_stored(model: &Model) -> Result<Model> {
    let mut model = model.try_clone()?;
    // A shortcode from obj2buf may speak of wrappers and byte order that this file does not have.
    let green = model.geometry.shortcode().map_or(0, |code| code.0 & Shortcode::INVERTED_GREEN);
    let plain = Shortcode::describing(model.layout(), model.index_width());
    model.geometry.set_shortcode(Some(Shortcode(plain.0 | green)));
    for image in &mut model.look.images {
        // Blocks are stored bare, so that a load can borrow them. A broken file stays as it is.
        if image.encoded().is_some_and(|file| texture::container_ending(file).is_some()) {
            match texture::decode(image.data.clone(), image.file.clone(), image.key.clone()) {
                Ok(bare) => *image = Arc::new(bare),
                Err(error) if error.kind() == ErrorKind::OutOfMemory => return Err(error),
                Err(_) => {}
            }
        }
    }
    Ok(model)
}

fn add_chunks<'a>(model: &'a Model, is_packed: bool, body: &mut Pieces<'a>) -> Result<()> {
    let hides = model.meshes().iter().any(|mesh| mesh.hidden);
    let flags = (u8::from(model.is_left_handed()) * LEFT_HANDED)
        | (u8::from(model.has_dual_quaternion_skin()) * DUAL_QUATERNIONS);
    let mut maps = model.materials().iter().flat_map(|material| &material.textures);
    if flags != 0 || model.keeps_scene() || hides || maps.any(|map| map.rotation != 0.0) {
        let record = bytes_of(&(describe(model), flags));
        add_versioned_chunk(Chunk::Model, NEWER_MODEL_VERSION, record, &[], body)?;
    } else {
        add_chunk(Chunk::Model, bytes_of(&describe(model)), &[], body)?;
    }
    if is_packed {
        add_chunk(Chunk::Packed, packed::write(model)?, &[], body)?;
    }
    if !model.geometry.levels().is_empty() {
        add_chunk(Chunk::Levels, levels::write(model, is_packed)?, &[], body)?;
    }
    if !model.look.materials.is_empty() {
        add_chunk(Chunk::Materials, bytes_of(&look::describe_materials(model)), &[], body)?;
    }
    if let Some(record) = look::describe(model) {
        add_chunk(Chunk::Look, bytes_of(&record), &[], body)?;
    }
    for image in &model.look.images {
        add_chunk(Chunk::Image, bytes_of(&describe_image(image)), &image.data, body)?;
    }
    if !model.joints().is_empty() || !model.attachments().is_empty() {
        add_chunk(Chunk::Skeleton, bytes_of(&describe_skeleton(model)?), &[], body)?;
    }
    if model.morphs().weight_count > 0 {
        // A reader wants a byte for each weight, and weights that no shape uses take none.
        let mut record = bytes_of(&describe_morphs(model));
        let missing = model.morphs().weight_count.saturating_sub(record.len());
        memory::extend(&mut record, std::iter::repeat_n(0, missing))?;
        add_chunk(Chunk::Morphs, record, &[], body)?;
    }
    if !model.rig.animations.is_empty() {
        let (version, record) = clips::write(model.animations(), is_packed)?;
        add_versioned_chunk(Chunk::Animations, version, record, &[], body)?;
    }
    if !model.vertices().file_vertices.is_empty() {
        add_chunk(Chunk::FileVertices, bytes_of(&*model.vertices().file_vertices), &[], body)?;
    }
    if let Some(record) = scene::describe(model) {
        add_chunk(Chunk::Scene, bytes_of(&record), &[], body)?;
    }
    Ok(())
}

fn bytes_of(record: &impl Wire) -> Vec<u8> {
    let mut bytes = Vec::new();
    record.put(&mut bytes);
    bytes
}

fn add_chunk<'a>(
    chunk: Chunk,
    record: Vec<u8>,
    bulk: &'a [u8],
    body: &mut Pieces<'a>,
) -> Result<()> {
    add_versioned_chunk(chunk, 1, record, bulk, body)
}

/// `bulk` follows the record, aligned.
fn add_versioned_chunk<'a>(
    chunk: Chunk,
    version: u32,
    record: Vec<u8>,
    bulk: &'a [u8],
    body: &mut Pieces<'a>,
) -> Result<()> {
    let size = record.len().next_multiple_of(ALIGNMENT) + bulk.len();
    body.extend(chunk.tag())?;
    body.extend(&bytes_of(&(version, size as u64)))?;
    body.add(record)?;
    body.pad(ALIGNMENT, 0)?;
    body.add(bulk)?;
    body.pad(ALIGNMENT, 0)
}

fn describe(model: &Model) -> v1::ModelChunk {
    let layout = model.layout();
    let notes = layout.attributes.iter().map(|attribute| v1::AttributeNotes {
        name: attribute.name.to_string(),
        generated: attribute.generated,
        error: attribute.error,
    });
    let meshes = model.meshes().iter().enumerate().map(|(number, mesh)| {
        let rule = model.origin.smoothing.of_mesh(number);
        let smoothing =
            rule.map(|rule| v1::Smoothing { degrees: rule.degrees, amount: rule.amount });
        v1::Mesh { smoothing, ..Record::of(mesh) }
    });
    v1::ModelChunk {
        up_axis: Record::of(&model.origin.up_axis),
        uv_origin: Record::of(&model.origin.uv_origin),
        offset: model.origin.offset,
        meters_per_unit: model.origin.meters_per_unit,
        octahedral: layout.octahedral,
        legacy_signed: layout.legacy_signed,
        sign_unknown: layout.sign_unknown,
        attributes: notes.collect(),
        index_size: model.index_width().map_or(0, IndexWidth::bytes) as u8,
        meshes: meshes.collect(),
        metadata: model.origin.metadata.clone(),
    }
}

/// FNV-1a by words, since the hash that keys images in memory may differ between versions.
fn content_hash(bytes: &[u8]) -> u64 {
    bytes.chunks(8).fold(0xCBF2_9CE4_8422_2325, |hash: u64, word| {
        let word = word.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        (hash ^ word).wrapping_mul(0x100_0000_01B3).rotate_left(29)
    })
}

fn describe_image(image: &Image) -> v1::ImageChunk {
    let is_file = matches!(image.form, Form::File | Form::Basis);
    v1::ImageChunk {
        file: image.file.clone(),
        size: if is_file { [0; 2] } else { image.size },
        form: Record::of(&image.form),
        traits: Record::of(&image.traits()),
        content_hash: if is_file { 0 } else { content_hash(&image.data) },
        byte_count: image.data.len() as u64,
    }
}

fn describe_skeleton(model: &Model) -> Result<v1::SkeletonChunk> {
    let skeleton = model.skeleton();
    // The reader refuses a space that it cannot invert.
    if !skeleton.space.inverse().is_finite() {
        return Err(Error::beyond_float_in_rig());
    }
    let joints = skeleton.joints.iter().enumerate().map(|(number, joint)| v1::Joint {
        name: joint.name.clone(),
        parent: Record::of(&joint.parent),
        rest: Record::of(&skeleton.rest[number]),
        inverse_bind: joint.inverse_bind,
        is_stretched: skeleton.stretched.binary_search(&number).is_ok(),
    });
    let long_influences = model.vertices().long_influences.iter();
    Ok(v1::SkeletonChunk {
        joints: joints.collect(),
        attachments: Record::of(&skeleton.attachments),
        long_influences: long_influences.map(|(&vertex, all)| (vertex, Record::of(all))).collect(),
        space: skeleton.space.to_cols_array(),
        skins_normals_directly: skeleton.skins_normals_directly,
    })
}

fn describe_morphs(model: &Model) -> v1::MorphChunk {
    let morphs = model.morphs();
    let runs = morphs.runs.iter().map(|run| v1::Run {
        first_vertex: run.vertices.start as u32,
        vertex_count: run.vertices.len() as u32,
        patch: run.patch as u32,
    });
    v1::MorphChunk {
        targets: Record::of(&morphs.targets),
        weight_count: morphs.weight_count as u32,
        patches: morphs.weights_by_patch(),
        runs: runs.collect(),
        offsets: Record::of(&morphs.offsets),
    }
}
