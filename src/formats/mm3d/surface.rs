//! Builds the model's vertices, meshes and shapes from the file's vertices, triangles and frames.

use super::adjacency::Adjacency;
use super::clips::Clip;
use super::container::Version;
use super::geometry::Geometry;
use super::normals::Limit;
use super::plans::{Cohort, Plans};
use super::rig::Rig;
use super::split::{Scratch, Splitter, Vertices};
use crate::assemble::{self, Builder, Corners, Element, Influences, Stream};
use crate::base::error::Result;
use crate::base::memory::{self, Gather, Temporary};
use crate::base::parallel::{self, Threads};
use crate::formats::job::Job;
use crate::model::{
    Attribute, AttributeId, Format, Influence, Layout, Mesh, Model, Morphs, Primitive,
    SourceSmoothing,
};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// One share of the splitting takes about this many vertices, counted once in each pose.
const SHARE: usize = 2048;
/// A model in which one vertex has more normals than this, in all its poses, is split on one thread.
const HUB_NORMALS: usize = 1 << 14;

/// The vertices that the same shapes move.
struct Patch {
    vertices: Range<usize>,
    /// The place of its first vertex's first offset.
    first_offset: usize,
}

/// All of the model's vertices.
struct Surface {
    vertices: Vertices,
    vertex_of_corner: Temporary<u32>,
    /// One patch for each cohort.
    patches: Vec<Patch>,
}

/// Some vertices of one cohort, and what they were split into.
#[derive(Default)]
struct Share<'a> {
    cohort: usize,
    originals: &'a [u32],
    scratch: Scratch<'a>,
    vertices: Vertices,
    /// For each corner of each original in turn, a place in `vertices`.
    numbers: Temporary<u32>,
    outcome: Option<Result<()>>,
}

pub(super) fn build(
    geometry: &Geometry,
    rig: &Rig,
    clips: &mut [Clip],
    version: Version,
    job: &mut Job,
) -> Result<Model> {
    let adjacency = Adjacency::new(&geometry.triangles, geometry.positions.len())?;
    let plans = Plans::new(&adjacency, geometry.positions.len(), clips)?;
    let cohorts = plans.cohorts(&adjacency)?;
    let mut weights = Vec::new();
    for cohort in &cohorts {
        memory::push(&mut weights, plans.weights_of(cohort)?)?;
    }
    let limits = geometry.groups.iter().map(|group| Limit::new(group.smoothing)).gather()?;
    let splitter =
        Splitter { geometry, adjacency: &adjacency, clips, plans: &plans.all, version, limits };
    let Surface { mut vertices, vertex_of_corner, mut patches } =
        split_all(&splitter, &cohorts, &weights, job)?;

    // The vertices of a cohort without shapes are in no patch.
    let mut has_shapes = weights.iter().map(|own| !own.is_empty());
    patches.retain(|_| has_shapes.next() == Some(true));
    weights.retain(|own| !own.is_empty());
    let offsets = std::mem::take(&mut vertices.offsets);
    let mut next = 0;
    let patch_of_vertex = (0..vertices.corners.len()).map(|vertex| {
        next += usize::from(patches.get(next).is_some_and(|patch| patch.vertices.end == vertex));
        patches.get(next).filter(|patch| patch.vertices.contains(&vertex)).map(|_| next)
    });
    let offset = |patch: usize, shape: usize, vertex: usize| {
        let Patch { vertices, first_offset } = &patches[patch];
        offsets[first_offset + (vertex - vertices.start) * weights[patch].len() + shape]
    };
    let morphs = Morphs::new(plans.weight_count as usize, &weights, patch_of_vertex, offset)?;
    drop(offsets);

    let threads = Threads(job.options.threads);
    let mut model = assemble(geometry, vertices, &vertex_of_corner, rig, threads)?;
    model.geometry.vertices_mut().morphs = Arc::new(morphs);
    Ok(model)
}

/// `weights` has those of each cohort's shapes.
fn split_all<'a>(
    splitter: &Splitter<'a>,
    cohorts: &'a [Cohort],
    weights: &[Vec<u32>],
    job: &Job,
) -> Result<Surface> {
    let corner_count = 3 * splitter.geometry.triangles.len();
    let mut surface = Surface {
        vertices: Vertices::default(),
        vertex_of_corner: memory::zeroed(corner_count)?.into(),
        patches: memory::with_room(cohorts.len())?,
    };
    let poses = |cohort: usize| 1 + weights[cohort].len();
    let work = (0..cohorts.len())
        .map(|cohort| cohorts[cohort].vertices.len().saturating_mul(poses(cohort)))
        .fold(0, usize::saturating_add);
    let mut shares = cohorts.iter().enumerate().flat_map(|(number, cohort)| {
        cohort.vertices.chunks(SHARE.div_ceil(poses(number))).map(move |chunk| (number, chunk))
    });
    // Every share keeps room for the most normals that one of its vertices has had.
    let has_hub = cohorts.iter().enumerate().any(|(number, cohort)| {
        let corners = |&vertex: &u32| splitter.adjacency.corners_at(vertex).len();
        cohort.vertices.iter().map(corners).max().unwrap_or(0).saturating_mul(poses(number))
            > HUB_NORMALS
    });
    let done = AtomicUsize::new(0);
    parallel::pipeline(
        if has_hub { 1 } else { job.threads(work / SHARE) },
        |share: &mut Share<'a>| {
            let Some(next) = shares.next() else { return Ok(false) };
            (share.cohort, share.originals) = next;
            Ok(true)
        },
        |share| share.outcome = Some(share.split(splitter, &cohorts[share.cohort].plans)),
        |share| {
            done.fetch_add(share.originals.len() * poses(share.cohort), Ordering::Relaxed);
            share.outcome.take().unwrap_or(Ok(()))?;
            surface.append(share, splitter.adjacency)
        },
        || {
            let fraction = done.load(Ordering::Relaxed) as f32 / work as f32;
            job.report_progress(Job::GEOMETRY_SHARE * fraction)
        },
    )?;
    Ok(surface)
}

impl<'a> Share<'a> {
    fn split(&mut self, splitter: &Splitter<'a>, plans: &[usize]) -> Result<()> {
        let Self { originals, scratch, vertices, numbers, .. } = self;
        vertices.corners.clear();
        vertices.normals.clear();
        vertices.offsets.clear();
        numbers.clear();
        for &vertex in *originals {
            splitter.split(vertex, plans, scratch, vertices, numbers)?;
        }
        Ok(())
    }
}

impl Surface {
    fn append(&mut self, share: &Share, adjacency: &Adjacency) -> Result<()> {
        fn append<T: Copy>(list: &mut Vec<T>, more: &[T], expected: usize) -> Result<()> {
            memory::reserve(list, more.len(), expected).map(|()| list.extend_from_slice(more))
        }
        let Vertices { corners, normals, offsets } = &mut self.vertices;
        let (first, most) = (corners.len(), self.vertex_of_corner.len());
        if self.patches.len() == share.cohort {
            self.patches.push(Patch { vertices: first..first, first_offset: offsets.len() });
        }
        append(corners, &share.vertices.corners, most)?;
        append(normals, &share.vertices.normals, most)?;
        append(offsets, &share.vertices.offsets, most)?;
        self.patches[share.cohort].vertices.end = corners.len();
        let own_corners = share.originals.iter().flat_map(|&vertex| adjacency.corners_at(vertex));
        for (&corner, &number) in own_corners.zip(share.numbers.iter()) {
            self.vertex_of_corner[corner as usize] = first as u32 + number;
        }
        Ok(())
    }
}

fn assemble(
    geometry: &Geometry,
    vertices: Vertices,
    vertex_of_corner: &[u32],
    rig: &Rig,
    threads: Threads,
) -> Result<Model> {
    let Geometry { positions, triangles, colors, groups } = geometry;
    let mut order = (0..triangles.len() as u32).gather_temporary()?;
    order.sort_unstable_by_key(|&triangle| (triangles[triangle as usize].group, triangle));
    let indices =
        order.iter().flat_map(|&triangle| vertex_of_corner.as_chunks::<3>().0[triangle as usize]);
    let corners = Corners::indexed(Stream::owning_indices(indices.gather_temporary()?));
    let count = vertices.corners.len();
    let mut surface = assemble::Surface::new(Primitive::Triangles, count, corners);

    let corners = || vertices.corners.iter().map(|&corner| corner as usize);
    let origins = corners().map(|corner| triangles[corner / 3].vertices[corner % 3]).gather()?;
    let placed = origins.iter().map(|&origin| positions[origin as usize]);
    let texcoords = corners().map(|corner| triangles[corner / 3].texcoords[corner % 3]);
    surface.add(AttributeId::POSITION, Stream::of_floats(placed)?);
    surface.add(AttributeId::TEXCOORD, Stream::of_floats(texcoords)?);
    surface.add(AttributeId::NORMAL, Stream::owning(vertices.normals, Element::floats(3)));
    let mut attributes = vec![
        Attribute::floats(AttributeId::POSITION, 3),
        Attribute::floats(AttributeId::TEXCOORD, 2),
        Attribute { generated: true, ..Attribute::floats(AttributeId::NORMAL, 3) },
    ];
    if !colors.is_empty() {
        surface.add(AttributeId::COLOR, Stream::of_floats(corners().map(|corner| colors[corner]))?);
        attributes.push(Attribute::floats(AttributeId::COLOR, 4));
    }
    if let Some(lists) = rig.influences.clone() {
        let lists_of_vertices = memory::copied(&origins)?.into();
        surface.influences = Influences::Lists { lists, lists_of_vertices };
        attributes.extend(Influence::attributes(rig.skeleton.joints.len()));
    }

    let (mut builder, mut smoothing, mut first) = (Builder::of_surface(&surface)?, Vec::new(), 0);
    let group_of = |&triangle: &u32| triangles[triangle as usize].group;
    for own in order.chunk_by(|a, b| group_of(a) == group_of(b)) {
        let (group, range) = (&groups[group_of(&own[0])], first..first + 3 * own.len());
        first = range.end;
        let name = memory::text(&group.name)?;
        builder.add_mesh(Mesh {
            name,
            material: group.material,
            ..Mesh::new(Primitive::Triangles, range)
        })?;
        memory::push(&mut smoothing, Some(group.smoothing))?;
    }
    let mut model =
        Model::new(Format::Mm3d, builder.finish(Layout::packed(attributes)?, Vec::new(), threads)?);
    model.geometry.vertices_mut().file_vertices = Arc::new(origins);
    model.origin.smoothing = SourceSmoothing::ByMesh(smoothing);
    Ok(model)
}
