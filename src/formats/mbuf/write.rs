//! Writes a baked file. The same model always gives the same bytes.

use super::records::*;
use super::wire::{Wire, put_list};
use super::{ALIGNMENT, MARKER, MARKER_BYTES, VERSION, tag};
use crate::error::{Error, Result};
use crate::formats::save::{Output, SaveOptions};
use crate::model::{Form, Image, IndexWidth, Keys, Model, Motion, Shortcode};
use crate::{memory, texture};
use std::borrow::Cow;
use std::io::Write;
use std::sync::Arc;

/// The file in pieces, so that large ones are not copied.
#[derive(Default)]
struct Pieces<'a> {
    all: Vec<Cow<'a, [u8]>>,
    size: usize,
}

impl<'a> Pieces<'a> {
    fn add(&mut self, piece: impl Into<Cow<'a, [u8]>>) {
        self.all.push(piece.into());
        self.size += self.all[self.all.len() - 1].len();
    }

    fn align(&mut self) {
        self.add(vec![0; self.size.next_multiple_of(ALIGNMENT) - self.size]);
    }

    /// `bulk` follows the record, aligned.
    fn chunk(&mut self, tag: &[u8; 4], bulk: &'a [u8], put: impl FnOnce(&mut Vec<u8>)) {
        let (mut head, mut record) = (tag.to_vec(), Vec::new());
        put(&mut record);
        record.resize(record.len().next_multiple_of(ALIGNMENT), 0);
        (VERSION, (record.len() + bulk.len()) as u64).put(&mut head);
        [Cow::Owned(head), record.into(), bulk.into()]
            .into_iter()
            .for_each(|piece| self.add(piece));
        self.align();
    }
}

pub(in crate::formats) fn write(
    model: &Model,
    options: &SaveOptions,
    output: &mut Output,
) -> Result<()> {
    if cfg!(target_endian = "big") {
        return Err(Error::unsupported("baked files are little-endian, and this machine is not"));
    }
    memory::probe(3 * (model.list_bytes() + model.motion_bytes()))?;
    let mut model = model.clone();
    // A shortcode from obj2buf may speak of wrappers and byte order that this file does not have.
    let green = model.shortcode.map_or(0, |code| code.0 & Shortcode::INVERTED_GREEN);
    model.shortcode =
        Some(Shortcode(Shortcode::describing(&model.layout, model.index_width()).0 | green));
    let outside =
        if options.textures_outside { output.move_images_out(&mut model) } else { Vec::new() };
    for image in &mut model.images {
        // Blocks are stored bare, so that a load can borrow them.
        if image.encoded().is_some_and(|file| texture::container_ending(file).is_some()) {
            let decoded =
                texture::decode(image.data.clone(), image.file.clone(), image.key.clone());
            *image = decoded.map_or_else(|_| image.clone(), Arc::new);
        }
    }

    let mut header = model.header();
    let marker_at = header.len().next_multiple_of(4);
    let vertices_at = (marker_at + MARKER_BYTES).next_multiple_of(ALIGNMENT);
    let mut pieces = Pieces { all: Vec::new(), size: vertices_at };
    pieces.add(model.vertex_bytes());
    let indices_at =
        u32::try_from(pieces.size).map_err(|_| Error::too_large("the vertices pass 4 GiB"))?;
    pieces.add(model.index_bytes());
    pieces.align();
    let chunks_at = pieces.size;
    add_chunks(&model, &mut pieces);

    header[6..10].copy_from_slice(&(vertices_at as u32).to_le_bytes());
    header[14..18].copy_from_slice(&indices_at.to_le_bytes());
    header.resize(marker_at, 0);
    header.extend(MARKER);
    (VERSION, [chunks_at as u64, pieces.size as u64]).put(&mut header);
    header.resize(vertices_at, 0);
    pieces.all.insert(0, header.into());
    output.add_main(|out| match options.compress {
        Some(compress) => {
            memory::probe(pieces.size)?;
            out.write_all(&compress(&pieces.all.concat())?)
        }
        None => pieces.all.iter().try_for_each(|piece| out.write_all(piece)),
    })?;
    outside.iter().try_for_each(|(name, image)| output.add_image(name, image))
}

fn add_chunks<'a>(model: &'a Model, pieces: &mut Pieces<'a>) {
    pieces.chunk(tag::MODEL, &[], |out| describe(model).put(out));
    if !model.materials.is_empty() {
        pieces.chunk(tag::MATERIALS, &[], |out| model.materials.put(out));
    }
    for image in &model.images {
        pieces.chunk(tag::IMAGE, &image.data, |out| describe_image(image).put(out));
    }
    if !model.joints().is_empty() || !model.attachments().is_empty() {
        pieces.chunk(tag::SKELETON, &[], |out| describe_skeleton(model).put(out));
    }
    if model.morphs.weight_count > 0 {
        pieces.chunk(tag::MORPHS, &[], |out| put_morphs(model, out));
    }
    if !model.animations.is_empty() {
        pieces.chunk(tag::ANIMATIONS, &[], |out| put_animations(model, out));
    }
    if !model.file_vertices.is_empty() {
        pieces.chunk(tag::SOURCE, &[], |out| model.file_vertices.put(out));
    }
}

fn describe(model: &Model) -> ModelChunk {
    let layout = &model.layout;
    let notes = layout.attributes.iter().map(|it| AttributeNotes {
        name: it.name.to_string(),
        generated: it.generated,
        error: it.error,
    });
    ModelChunk {
        up_axis: model.up_axis,
        uv_origin: model.uv_origin,
        offset: model.offset,
        meters_per_unit: model.meters_per_unit,
        octahedral: layout.octahedral,
        legacy_signed: layout.legacy_signed,
        sign_unknown: layout.sign_unknown,
        attributes: notes.collect(),
        index_size: model.index_width().map_or(0, IndexWidth::bytes) as u8,
        meshes: model.meshes.clone(),
        metadata: model.metadata.clone(),
    }
}

fn describe_image(image: &Image) -> ImageChunk {
    // FNV-1a, since the hash that keys images in memory may differ between versions and machines.
    let step = |hash: u64, word: &[u8]| {
        let word = word.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        (hash ^ word).wrapping_mul(0x100_0000_01B3).rotate_left(29)
    };
    ImageChunk {
        file: image.file.clone(),
        size: image.size,
        form: image.form,
        traits: image.traits(),
        content: if image.form == Form::File {
            0
        } else {
            image.data.chunks(8).fold(0xCBF2_9CE4_8422_2325, step)
        },
        bytes: image.data.len() as u64,
    }
}

fn describe_skeleton(model: &Model) -> SkeletonChunk {
    let skeleton = &model.skeleton;
    let joints = skeleton.joints.iter().enumerate().map(|(at, joint)| StoredJoint {
        name: joint.name.clone(),
        parent: joint.parent,
        rest: skeleton.rest[at],
        inverse_bind: joint.inverse_bind,
        is_stretched: skeleton.stretched.binary_search(&at).is_ok(),
    });
    SkeletonChunk {
        joints: joints.collect(),
        attachments: skeleton.attachments.clone(),
        long_influences: model
            .long_influences
            .iter()
            .map(|(vertex, all)| (*vertex, all.clone()))
            .collect(),
        space: skeleton.space.to_cols_array(),
        skins_normals_directly: skeleton.skins_normals_directly,
    }
}

fn put_morphs(model: &Model, out: &mut Vec<u8>) {
    let morphs = &model.morphs;
    MorphChunk {
        targets: morphs.targets.clone(),
        weight_count: morphs.weight_count,
        patches: morphs.weights_by_patch(),
        runs: morphs
            .runs
            .iter()
            .map(|run| [run.vertices.start, run.vertices.len(), run.patch])
            .collect(),
    }
    .put(out);
    morphs.offsets.put(out);
}

fn put_animations(model: &Model, out: &mut Vec<u8>) {
    let (mut tables, mut clips) = (Vec::<&Keys>::new(), Vec::new());
    for clip in model.animations.iter() {
        let rows = match &clip.motion {
            Motion::Rows { keys, first_frame } => {
                let known = tables.iter().position(|&it| std::ptr::eq(it, &**keys));
                tables.extend(known.is_none().then_some(&**keys));
                Some([known.unwrap_or(tables.len() - 1), *first_frame])
            }
            Motion::Curves(_) => None,
        };
        let (name, kind, frames, fps, loops) =
            (clip.name.clone(), clip.kind, clip.frames, clip.fps, clip.loops);
        StoredClip { name, kind, frames, fps, loops, rows }.put(&mut clips);
        if let Motion::Curves(curves) = &clip.motion {
            curves.put(&mut clips);
        }
    }
    put_list(tables, out);
    model.animations.len().put(out);
    out.append(&mut clips);
}
