//! Splits the file's vertices where texture coordinates or normals differ, in the bind pose or in
//! any frame, and turns frames into shapes.
//!
//! A vertex's normal changes when a neighbour moves, so it has a shape at each key of any of them.

use super::clips::Clip;
use super::container::Version;
use super::geometry::Geometry;
use super::normals::{Fan, Rule};
use super::rig::Rig;
use super::tracks::{VertexTrack, VertexTracks};
use crate::assemble::{self, Builder, Corners, InfluenceLists, Influences, Stream};
use crate::base::error::Result;
use crate::base::memory::{self, Gather};
use crate::base::order::sort_floats;
use crate::base::parallel::Threads;
use crate::formats::job::Job;
use crate::model::{
    Attribute, AttributeId, Format, Influence, Layout, Mesh, Model, Moment, Morphs, Offset,
    Primitive, Sequence, SourceSmoothing,
};
use foldhash::HashMap;
use glam::Vec3;
use std::sync::Arc;

/// The shapes that one clip gives to the vertices whose neighbours have the same patterns of keys.
struct Plan {
    clip: usize,
    /// When each shape is reached, and its weight.
    shapes: Vec<(Moment, u32)>,
}

struct Vertex {
    /// One of the corners that it stands for.
    corner: usize,
    normal: Vec3,
    patch: Option<usize>,
    /// One for each shape of its patch.
    offsets: Vec<Offset>,
}

struct Surface<'a> {
    geometry: &'a Geometry,
    version: Version,
    /// Sorted by their vertices.
    corners: Vec<u32>,
    starts: Vec<usize>,
    plans: Vec<Plan>,
    weight_count: u32,
}

pub(super) fn build(
    geometry: &Geometry,
    rig: &Rig,
    clips: &mut [Clip],
    version: Version,
    job: &mut Job,
) -> Result<Model> {
    let mut surface = Surface::new(geometry, version)?;
    let mut plans_of = memory::filled(Vec::new(), geometry.positions.len())?;
    for (number, clip) in clips.iter_mut().enumerate() {
        surface.plan(number, clip, &mut plans_of)?;
    }
    // Vertices that move together lie together, which makes for long runs.
    let mut order: Vec<_> =
        (0..plans_of.len()).filter(|&it| !surface.corners_at(it).is_empty()).gather()?;
    order.sort_unstable_by_key(|&vertex| (&plans_of[vertex], vertex));

    let (mut vertices, mut patches) = (Vec::new(), Vec::new());
    let (mut vertex_of_corner, mut fan) = (memory::zeroed(surface.corners.len())?, Fan::default());
    let mut done = 0;
    for together in order.chunk_by(|&a, &b| plans_of[a] == plans_of[b]) {
        let plans: Vec<_> =
            plans_of[together[0]].iter().map(|&plan| &surface.plans[plan]).collect();
        let weights: Vec<_> = plans.iter().flat_map(|plan| &plan.shapes).map(|it| it.1).collect();
        let patch = (!weights.is_empty()).then_some(patches.len());
        patches.extend(patch.map(|_| weights));
        for &vertex in together {
            if done % 4096 == 0 {
                job.report_progress(Job::GEOMETRY_SHARE * done as f32 / order.len() as f32)?;
            }
            done += 1;
            let poses = surface.poses(vertex, &plans, clips, &mut fan)?;
            surface.split(vertex, &poses, patch, &mut vertices, &mut vertex_of_corner)?;
        }
    }

    let mut model =
        surface.model(&vertices, &vertex_of_corner, rig, Threads(job.options.threads))?;
    let patch_of_vertex = vertices.iter().map(|vertex| vertex.patch);
    let offset = |_, shape: usize, vertex: usize| vertices[vertex].offsets[shape];
    model.geometry.vertices_mut().morphs =
        Arc::new(Morphs::new(surface.weight_count as usize, &patches, patch_of_vertex, offset)?);
    Ok(model)
}

/// One vertex in the bind pose, and then in each of its shapes.
#[derive(Default)]
struct Poses {
    positions: Vec<Vec3>,
    /// By pose, then by corner.
    normals: Vec<Vec3>,
}

impl<'a> Surface<'a> {
    fn new(geometry: &'a Geometry, version: Version) -> Result<Self> {
        let vertices = || geometry.triangles.iter().flat_map(|it| it.vertices);
        let mut starts = memory::zeroed(geometry.positions.len() + 2)?;
        vertices().for_each(|vertex| starts[vertex as usize + 2] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        // Filling a vertex's corners moves its entry from its own start to that of the next.
        let mut corners = memory::zeroed(3 * geometry.triangles.len())?;
        for (corner, vertex) in (0..).zip(vertices()) {
            let next: &mut usize = &mut starts[vertex as usize + 1];
            corners[*next] = corner;
            *next += 1;
        }
        Ok(Self { geometry, version, corners, starts, plans: Vec::new(), weight_count: 0 })
    }

    fn corners_at(&self, vertex: usize) -> &[u32] {
        &self.corners[self.starts[vertex]..self.starts[vertex + 1]]
    }

    /// The vertices of a corner's triangle, starting with its own.
    fn around(&self, corner: u32) -> [u32; 3] {
        let corner = corner as usize;
        [0, 1, 2].map(|step| self.geometry.triangles[corner / 3].vertices[(corner + step) % 3])
    }

    fn plan(&mut self, number: usize, clip: &mut Clip, plans_of: &mut [Vec<usize>]) -> Result<()> {
        let mut touched = Vec::new();
        for VertexTrack { vertex, pattern, .. } in &clip.vertices.tracks {
            let near = self.corners_at(*vertex as usize).iter().flat_map(|&it| self.around(it));
            memory::extend(&mut touched, near.map(|vertex| (vertex, *pattern as u32)))?;
        }
        touched.sort_unstable();
        touched.dedup();
        let mut known = HashMap::default();
        for own in touched.chunk_by(|a, b| a.0 == b.0) {
            let patterns: Vec<_> = own.iter().map(|it| it.1).collect();
            let plan = *known.entry(patterns).or_insert_with_key(|patterns| {
                let (sequence, shapes) = self.sequence(&clip.vertices, patterns);
                clip.curves.sequences.push(sequence);
                self.plans.push(Plan { clip: number, shapes });
                self.plans.len() - 1
            });
            memory::push(&mut plans_of[own[0].0 as usize], plan)?;
        }
        Ok(())
    }

    fn sequence(
        &mut self,
        tracks: &VertexTracks,
        patterns: &[u32],
    ) -> (Sequence, Vec<(Moment, u32)>) {
        let patterns = || patterns.iter().map(|&pattern| &tracks.patterns[pattern as usize]);
        let mut times: Vec<_> = patterns().flat_map(|knots| &knots.times).copied().collect();
        sort_floats(&mut times);
        times.dedup();
        let (mut sequence, mut shapes) =
            (Sequence { times: Vec::new(), weights: Vec::new() }, Vec::new());
        let mut known = HashMap::default();
        for time in times {
            let [before, at] = [Moment::JustBefore(time), Moment::At(time)].map(|moment| {
                let blends = patterns().map(|knots| knots.blend(moment));
                let state: Vec<_> =
                    blends.map(|(values, share)| (values, share.to_bits())).collect();
                let moves = state.iter().any(|it| it.0 != [None; 2]);
                moves.then(|| {
                    *known.entry(state).or_insert_with(|| {
                        shapes.push((moment, self.weight_count));
                        self.weight_count += 1;
                        self.weight_count - 1
                    })
                })
            });
            for weight in [before, at].into_iter().skip(usize::from(before == at)) {
                sequence.times.push(time);
                sequence.weights.push(weight);
            }
        }
        (sequence, shapes)
    }

    fn poses(
        &self,
        vertex: usize,
        plans: &[&Plan],
        clips: &[Clip],
        fan: &mut Fan,
    ) -> Result<Poses> {
        let Geometry { positions, triangles, groups, .. } = self.geometry;
        let corners = self.corners_at(vertex);
        fan.reset(corners.iter().map(|&it| groups[triangles[it as usize / 3].group].smoothing));
        let mut ring: Vec<_> = corners.iter().flat_map(|&corner| self.around(corner)).collect();
        ring.sort_unstable();
        ring.dedup();
        let slot = |vertex| ring.partition_point(|&it| it < vertex);
        let faces: Vec<_> = corners.iter().map(|&corner| self.around(corner).map(slot)).collect();

        let count = 1 + plans.iter().map(|plan| plan.shapes.len()).sum::<usize>();
        let mut poses = Poses::default();
        poses.normals.try_reserve_exact(count.saturating_mul(corners.len()))?;
        let mut add = |placed: &[Vec3], rule| {
            poses.positions.push(placed[faces[0][0]]);
            let edges =
                faces.iter().map(|&[a, b, c]| [placed[b] - placed[a], placed[c] - placed[a]]);
            fan.normals(edges, rule, &mut poses.normals);
        };
        let rest: Vec<_> = ring.iter().map(|&vertex| positions[vertex as usize]).collect();
        add(&rest, Rule::at_rest(self.version));
        let mut placed = Vec::new();
        for plan in plans {
            let all = &clips[plan.clip].vertices;
            let tracks: Vec<_> = ring.iter().map(|&vertex| all.of(vertex)).collect();
            for &(moment, _) in &plan.shapes {
                let place = |(track, &rest): (&Option<_>, _)| {
                    track.map_or(rest, |it| all.position(it, rest, moment))
                };
                placed.clear();
                placed.extend(tracks.iter().zip(&rest).map(place));
                add(&placed, Rule::in_frames(self.version));
            }
        }
        Ok(poses)
    }

    fn split(
        &self,
        vertex: usize,
        poses: &Poses,
        patch: Option<usize>,
        vertices: &mut Vec<Vertex>,
        vertex_of_corner: &mut [u32],
    ) -> Result<()> {
        let (corners, mut numbers) = (self.corners_at(vertex), HashMap::default());
        for (at, corner) in corners.iter().map(|&corner| corner as usize).enumerate() {
            let normals = || poses.normals[at..].iter().step_by(corners.len());
            let texcoord = self.geometry.triangles[corner / 3].texcoords[corner % 3];
            let color = self.geometry.colors.get(corner).map(|it| it.to_array().map(f32::to_bits));
            let rounded: Vec<_> =
                normals().map(|it| (it * 4096.0).round().to_array().map(|it| it as i16)).collect();
            let next = vertices.len() as u32;
            vertex_of_corner[corner] =
                *numbers.entry((texcoord.map(f32::to_bits), color, rounded)).or_insert(next);
            if vertex_of_corner[corner] == next {
                let (rest, normal) = (poses.positions[0], poses.normals[at]);
                let offset = |(position, own): (&Vec3, &Vec3)| Offset {
                    position: position - rest,
                    normal: own - normal,
                };
                let offsets = poses.positions.iter().zip(normals()).skip(1).map(offset).gather()?;
                memory::push(vertices, Vertex { corner, normal, patch, offsets })?;
            }
        }
        Ok(())
    }

    fn model(
        &self,
        vertices: &[Vertex],
        vertex_of_corner: &[u32],
        rig: &Rig,
        threads: Threads,
    ) -> Result<Model> {
        let Geometry { positions, triangles, colors, groups } = self.geometry;
        let mut order = (0..triangles.len() as u32).gather_temporary()?;
        order.sort_unstable_by_key(|&triangle| (triangles[triangle as usize].group, triangle));
        let indices = order
            .iter()
            .flat_map(|&triangle| vertex_of_corner.as_chunks::<3>().0[triangle as usize]);
        let corners = Corners::indexed(Stream::owning_indices(indices.gather_temporary()?));
        let mut surface = assemble::Surface::new(Primitive::Triangles, vertices.len(), corners);

        let origins =
            vertices.iter().map(|vertex| self.around(vertex.corner as u32)[0]).gather()?;
        let texcoord = |vertex: &Vertex| triangles[vertex.corner / 3].texcoords[vertex.corner % 3];
        surface.add(
            AttributeId::POSITION,
            Stream::of_floats(origins.iter().map(|&origin| positions[origin as usize]))?,
        );
        surface.add(AttributeId::TEXCOORD, Stream::of_floats(vertices.iter().map(texcoord))?);
        surface.add(
            AttributeId::NORMAL,
            Stream::of_floats(vertices.iter().map(|vertex| vertex.normal))?,
        );
        let mut attributes = vec![
            Attribute::floats(AttributeId::POSITION, 3),
            Attribute::floats(AttributeId::TEXCOORD, 2),
            Attribute { generated: true, ..Attribute::floats(AttributeId::NORMAL, 3) },
        ];
        if !colors.is_empty() {
            surface.add(
                AttributeId::COLOR,
                Stream::of_floats(vertices.iter().map(|vertex| colors[vertex.corner]))?,
            );
            attributes.push(Attribute::floats(AttributeId::COLOR, 4));
        }
        if rig.influences.iter().any(|list| !list.is_empty()) {
            let mut lists = InfluenceLists::default();
            rig.influences.iter().try_for_each(|list| lists.push(list.iter().copied()))?;
            let lists_of_vertices = memory::copied(&origins)?.into();
            surface.influences = Influences::Lists { lists: Arc::new(lists), lists_of_vertices };
            attributes.extend(Influence::attributes(rig.skeleton.joints.len()));
        }

        let (mut builder, mut smoothing, mut first) =
            (Builder::of_surface(&surface)?, Vec::new(), 0);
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
        let mut model = Model::new(
            Format::Mm3d,
            builder.finish(Layout::packed(attributes)?, Vec::new(), threads)?,
        );
        model.geometry.vertices_mut().file_vertices = Arc::new(origins);
        model.origin.smoothing = SourceSmoothing::ByMesh(smoothing);
        Ok(model)
    }
}
