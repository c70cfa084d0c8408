//! Puts the parts into one vertex buffer, one index buffer and one set of shapes.

use super::Part;
use crate::error::{Error, Result};
use crate::formats::job::Job;
use crate::memory;
use crate::model::{
    Attribute, AttributeId, Bounds, Buffer, Format, IndexWidth, Indices, Influence, Layout, Mesh,
    Model, MorphTarget, Morphs, Offset, Pack, Primitive,
};
use crate::parallel::Threads;
use crate::process;
use glam::{Vec2, Vec3, Vec4};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A morph target takes room in each run of this many vertices of which it moves any.
const BLOCK: usize = 64;

pub(super) fn assemble(
    parts: &mut [Part],
    format: Format,
    joints: usize,
    targets: Vec<MorphTarget>,
    job: &Job,
) -> Result<Model> {
    let layout = choose_layout(parts, joints)?;
    if layout.provides(AttributeId::TANGENT) {
        parts.iter_mut().try_for_each(|part| fill_tangents(part, Threads(job.options.threads)))?;
    }
    let count: usize = parts.iter().map(|part| part.positions.len()).sum();
    let vertices = Buffer::of_vertices(count, layout.stride, |mut bytes| {
        for part in &*parts {
            interleave(
                part,
                &layout,
                bytes.split_off_mut(..part.positions.len() * layout.stride).unwrap_or_default(),
            );
        }
    })?;
    let mut model = Model::new(format, layout, vertices);
    let (mut indices, mut long_influences, mut base) = (Vec::new(), BTreeMap::new(), 0);
    memory::reserve(&mut indices, parts.iter().map(|part| part.indices.len()).sum(), 0)?;
    for part in &*parts {
        if part.positions.iter().any(|position| !position.is_finite()) {
            return Err(Error::too_large("a node moves its mesh beyond the range of a float"));
        }
        let (first, count, bounds) =
            (indices.len(), part.indices.len(), Bounds::around(part.positions.iter().copied()));
        model.meshes.extend((count > 0).then(|| Mesh {
            first,
            count,
            bounds,
            ..part.mesh.clone()
        }));
        indices.extend(part.indices.iter().map(|index| index + base));
        long_influences.extend(
            (base..)
                .zip(&part.influences)
                .filter(|it| it.1.len() > 4)
                .map(|it| (it.0, it.1.to_vec())),
        );
        base += part.positions.len() as u32;
    }
    model.indices = Some(Indices::new(indices, IndexWidth::usual_for(count))?);
    model.long_influences = Arc::new(long_influences);
    model.morphs = Arc::new(shapes(parts, targets)?);
    Ok(model)
}

fn choose_layout(parts: &[Part], joints: usize) -> Result<Layout> {
    let any = |has: fn(&Part) -> bool| parts.iter().any(has);
    let has_tangents = any(|it| !it.tangents.is_empty()) && any(|it| !it.normals.is_empty());
    let floats = [
        (AttributeId::POSITION, 3, true),
        (AttributeId::TEXCOORD, 2, any(|it| !it.texcoords[0].is_empty())),
        (AttributeId::NORMAL, 3, any(|it| !it.normals.is_empty())),
        (AttributeId::TANGENT, 4, has_tangents),
        (AttributeId::COLOR, 4, any(|it| !it.colors.is_empty())),
        (AttributeId::TEXCOORD1, 2, any(|it| !it.texcoords[1].is_empty())),
    ];
    let mut attributes: Vec<_> =
        floats.into_iter().filter(|it| it.2).map(|it| Attribute::floats(it.0, it.1)).collect();
    if any(|it| !it.influences.is_empty()) {
        attributes.extend(Influence::attributes(joints));
    }
    Ok(Layout {
        sign_pack: if has_tangents { Pack::TangentW } else { Pack::None },
        ..Layout::packed(attributes)?
    })
}

/// For a part that lacks what others have. Its vertices are not split.
fn fill_tangents(part: &mut Part, threads: Threads) -> Result<()> {
    if !part.tangents.is_empty() {
        return Ok(());
    }
    part.tangents =
        part.normals.iter().map(|normal| normal.any_orthonormal_vector().extend(1.0)).collect();
    if part.primitive == Primitive::Triangles && !part.texcoords[0].is_empty() {
        let point = |corner: usize| {
            let vertex = part.indices[corner] as usize;
            (
                part.positions[vertex],
                part.normals[vertex],
                part.texcoords[0][vertex] * Vec2::new(1.0, -1.0),
            )
        };
        let frames = process::tangent_frames(part.indices.len() / 3, point, threads)?;
        for (&vertex, frame) in
            part.indices.iter().zip(frames).filter(|it| it.1.tangent.is_normalized())
        {
            part.tangents[vertex as usize] = frame.tangent.extend(frame.sign);
        }
    }
    Ok(())
}

fn interleave(part: &Part, layout: &Layout, bytes: &mut [u8]) {
    fn fill<T: bytemuck::Pod>(
        bytes: &mut [u8],
        stride: usize,
        offset: u8,
        values: &[T],
        otherwise: T,
    ) {
        let values = values.iter().chain(std::iter::repeat(&otherwise));
        for (vertex, value) in bytes.chunks_exact_mut(stride).zip(values) {
            vertex[offset.into()..][..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(value));
        }
    }
    for attribute @ &Attribute { id, offset, .. } in &layout.attributes {
        match id {
            AttributeId::POSITION => {
                fill(bytes, layout.stride, offset, &part.positions, Vec3::ZERO)
            }
            AttributeId::TEXCOORD => {
                fill(bytes, layout.stride, offset, &part.texcoords[0], Vec2::ZERO)
            }
            AttributeId::NORMAL => fill(bytes, layout.stride, offset, &part.normals, Vec3::Z),
            AttributeId::TANGENT => fill(bytes, layout.stride, offset, &part.tangents, Vec4::X),
            AttributeId::COLOR => fill(bytes, layout.stride, offset, &part.colors, Vec4::ONE),
            AttributeId::TEXCOORD1 => {
                fill(bytes, layout.stride, offset, &part.texcoords[1], Vec2::ZERO)
            }
            _ => {
                for (vertex, all) in bytes.chunks_exact_mut(layout.stride).zip(&part.influences) {
                    attribute.store(
                        Influence::strongest(all)[usize::from(id == AttributeId::WEIGHTS)],
                        vertex,
                    );
                }
            }
        }
    }
}

fn shapes(parts: &[Part], targets: Vec<MorphTarget>) -> Result<Morphs> {
    // For each patch: its part's first vertex, and the shapes.
    let (mut patch_of_vertex, mut patches, mut base) =
        (Vec::new(), Vec::<(usize, Vec<_>)>::new(), 0);
    for part in parts {
        let mut blocks =
            vec![
                Vec::new();
                if part.shapes.is_empty() { 0 } else { part.positions.len().div_ceil(BLOCK) }
            ];
        for shape in &part.shapes {
            let runs = shape.1.chunk_by(|a, b| a.0 as usize / BLOCK == b.0 as usize / BLOCK);
            runs.for_each(|run| blocks[run[0].0 as usize / BLOCK].push(shape));
        }
        for (block, own) in blocks.into_iter().enumerate().filter(|it| !it.1.is_empty()) {
            let continues = |last: &(usize, Vec<&(u32, _)>)| {
                last.0 == base && last.1.iter().map(|it| it.0).eq(own.iter().map(|it| it.0))
            };
            if !patches.last().is_some_and(continues) {
                patches.push((base, own));
            }
            patch_of_vertex.resize(base + block * BLOCK, None);
            patch_of_vertex.resize(
                base + part.positions.len().min((block + 1) * BLOCK),
                Some(patches.len() - 1),
            );
        }
        base += part.positions.len();
    }
    let weights: Vec<Vec<_>> =
        patches.iter().map(|patch| patch.1.iter().map(|shape| shape.0).collect()).collect();
    let morphs = Morphs::new(
        targets.len(),
        &weights,
        patch_of_vertex.into_iter(),
        |patch, shape, vertex| {
            let (own, moved) = ((vertex - patches[patch].0) as u32, &patches[patch].1[shape].1);
            moved.binary_search_by_key(&own, |it| it.0).map_or(Offset::default(), |at| moved[at].1)
        },
    )?;
    Ok(Morphs { targets, ..morphs })
}
