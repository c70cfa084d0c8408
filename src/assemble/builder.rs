//! The assembler: works out the size of a model's buffers, takes their memory once, and writes each
//! value straight into its place, on threads where that pays.

use super::convert::NO_VALUES;
use super::place::{Part, Writer, Written};
use super::placing::Placing;
use super::shapes;
use super::surface::Surface;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Temporary};
use crate::base::parallel::{self, Threads};
use crate::model::{
    Bounds, Buffer, Geometry, IndexWidth, Indices, Influence, Layout, Mesh, MorphTarget, Primitive,
    Vertices, check_buffer_size,
};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// The bytes that a thread writes before it asks for more work: one huge page.
const SHARE_BYTES: usize = 2 << 20;

#[derive(Default)]
pub(crate) struct Builder<'a> {
    parts: Temporary<Part<'a>>,
    /// Until the builder finishes, each mesh's range counts within the corners of its own part.
    meshes: Vec<Mesh>,
    parts_of_meshes: Temporary<usize>,
    /// The number of each part's first vertex in the model.
    first_vertices: Temporary<usize>,
    vertex_count: usize,
    corner_count: usize,
}

/// Some of the vertices of a part, or some of the corners of a mesh.
struct Task<'b> {
    work: Work,
    range: Range<usize>,
    bytes: &'b mut [u8],
    written: Option<Written>,
}

#[derive(Clone, Copy)]
enum Work {
    Vertices { part: usize },
    Indices { mesh: usize },
}

impl<'a> Builder<'a> {
    /// Adds a part, whose indices must be in range and whose values must be finite.
    pub(crate) fn add_part(&mut self, part: Part<'a>) -> Result<()> {
        memory::push(&mut self.first_vertices, self.vertex_count)?;
        self.vertex_count = self.vertex_count.saturating_add(part.surface.vertex_count());
        memory::push(&mut self.parts, part)
    }

    /// Adds a range of the last part's corners as a mesh. Meshes of triangles must come first.
    pub(crate) fn add_mesh(&mut self, mesh: Mesh) -> Result<()> {
        self.corner_count = self.corner_count.saturating_add(mesh.count);
        memory::push(&mut self.parts_of_meshes, self.parts.len() - 1)?;
        memory::push(&mut self.meshes, mesh)
    }

    /// A model of one surface whose values stay as they are.
    pub(crate) fn of_surface(surface: &'a Surface<'a>) -> Result<Self> {
        let mut builder = Self::default();
        builder.add_part(Part { surface, placing: None, first_target: 0, is_one_mesh: false })?;
        Ok(builder)
    }

    pub(crate) fn finish(
        mut self,
        layout: Layout,
        targets: Vec<MorphTarget>,
        threads: Threads,
    ) -> Result<Geometry> {
        let width = IndexWidth::usual_for(self.vertex_count);
        let vertex_bytes = self.vertex_count.saturating_mul(layout.stride);
        let index_bytes = self.corner_count.saturating_mul(width.bytes());
        check_buffer_size(vertex_bytes.saturating_add(index_bytes))?;
        let mut vertices = Buffer::filled(vertex_bytes, |_| {})?;
        let mut indices = Buffer::filled(index_bytes, |_| {})?;

        let mut tasks = self.plan(&layout, width, vertices.bytes_mut()?, indices.bytes_mut()?)?;
        let mut shares = Temporary::new();
        let mut rest = tasks.as_mut_slice();
        while let Some(share) = next_share(&mut rest) {
            memory::push(&mut shares, share)?;
        }
        let threads = threads.for_shares((vertex_bytes + index_bytes) / SHARE_BYTES);
        parallel::for_each(threads, shares.drain(..), |share| self.run(share, &layout, width));
        drop(shares);
        let (boxes, long_influences) = self.gather_results(&mut tasks)?;
        drop(tasks);

        let morphs = shapes::assemble(&self.parts, &self.first_vertices, targets)?;
        let vertices = Vertices {
            morphs: Arc::new(morphs),
            long_influences: Arc::new(long_influences),
            ..Vertices::new(layout, vertices)
        };
        let meshes = std::mem::take(&mut self.meshes);
        let mut geometry = Geometry::new(vertices, Some(Indices { width, data: indices }), meshes);
        let mut first = 0;
        for (number, &part) in self.parts_of_meshes.iter().enumerate() {
            let range = first..first + geometry.meshes[number].count;
            let bounds = if self.parts[part].is_one_mesh {
                boxes[part]
            } else {
                geometry.bounds_of(range.clone())
            };
            (geometry.meshes[number].first, geometry.meshes[number].bounds) = (first, bounds);
            first = range.end;
        }
        Ok(geometry)
    }

    /// Cuts the two buffers into tasks of at most `SHARE_BYTES` each.
    fn plan<'b>(
        &self,
        layout: &Layout,
        width: IndexWidth,
        mut vertices: &'b mut [u8],
        mut indices: &'b mut [u8],
    ) -> Result<Temporary<Task<'b>>> {
        let mut tasks = Temporary::new();
        let mut add = |work, whole: Range<usize>, item_bytes: usize, buffer: &mut &'b mut [u8]| {
            // A multiple of six holds whole triangles and whole lines.
            let step = SHARE_BYTES / item_bytes / 6 * 6;
            for first in whole.clone().step_by(step) {
                let range = first..whole.end.min(first + step);
                let bytes = buffer.split_off_mut(..range.len() * item_bytes).unwrap_or_default();
                memory::push(&mut tasks, Task { work, range, bytes, written: None })?;
            }
            Ok::<_, Error>(())
        };
        for (part, Part { surface, .. }) in self.parts.iter().enumerate() {
            add(Work::Vertices { part }, 0..surface.vertex_count(), layout.stride, &mut vertices)?;
        }
        for (mesh, own) in self.meshes.iter().enumerate() {
            add(Work::Indices { mesh }, own.range(), width.bytes(), &mut indices)?;
        }
        Ok(tasks)
    }

    fn run(&self, tasks: &mut [Task], layout: &Layout, width: IndexWidth) {
        let mut room = NO_VALUES;
        for task in tasks {
            match task.work {
                Work::Vertices { part } => {
                    let Part { surface, placing, .. } = &self.parts[part];
                    let writer = Writer::new(layout, surface, placing.as_ref());
                    task.written = Some(writer.write(task.range.clone(), task.bytes, &mut room));
                }
                Work::Indices { mesh } => self.write_indices(mesh, task, width),
            }
        }
    }

    fn write_indices(&self, mesh: usize, task: &mut Task, width: IndexWidth) {
        let part = self.parts_of_meshes[mesh];
        let Part { surface, placing, .. } = &self.parts[part];
        let is_inside_out =
            surface.is_clockwise != placing.as_ref().is_some_and(Placing::is_mirror);
        let reverses_winding = is_inside_out && self.meshes[mesh].primitive == Primitive::Triangles;
        let base = self.first_vertices[part] as u32;
        surface.corners.each_block(task.range.clone(), |first, block| {
            if reverses_winding {
                block.as_chunks_mut::<3>().0.iter_mut().for_each(|triangle| triangle.swap(1, 2));
            }
            if base > 0 {
                block.iter_mut().for_each(|index| *index += base);
            }
            width.write(block, &mut task.bytes[(first - task.range.start) * width.bytes()..]);
        });
    }

    /// The box around each part, and the influences that the buffer has no room for.
    fn gather_results(&self, tasks: &mut [Task]) -> Result<(Temporary<Bounds>, LongInfluences)> {
        let mut boxes = Temporary::from(memory::filled(Bounds::default(), self.parts.len())?);
        let mut long_influences = Temporary::new();
        for task in tasks {
            let (Work::Vertices { part }, Some(written)) = (task.work, task.written.take()) else {
                continue;
            };
            if !written.is_finite {
                return Err(Error::too_large("a node moves its mesh beyond the range of a float"));
            }
            let own =
                Bounds { min: written.min.truncate().into(), max: written.max.truncate().into() };
            boxes[part] =
                if task.range.start == 0 { own } else { Bounds::union([boxes[part], own]) };
            for (vertex, list) in written.long_influences {
                memory::count(&list[..])?;
                memory::push(
                    &mut long_influences,
                    (self.first_vertices[part] as u32 + vertex, list),
                )?;
            }
        }
        Ok((boxes, long_influences.drain(..).collect()))
    }
}

type LongInfluences = BTreeMap<u32, Vec<Influence>>;

/// Takes tasks from the front until they are worth a thread's while.
fn next_share<'t, 'b>(tasks: &mut &'t mut [Task<'b>]) -> Option<&'t mut [Task<'b>]> {
    let mut bytes = 0;
    let is_enough = |task: &Task| {
        bytes += task.bytes.len();
        bytes >= SHARE_BYTES * 3 / 4
    };
    let count = tasks.iter().position(is_enough).map_or(tasks.len(), |last| last + 1);
    tasks.split_off_mut(..count).filter(|share| !share.is_empty())
}
