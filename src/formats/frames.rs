//! Models that store every vertex anew in each frame, as MD2 and MD3 do.
//!
//! The first frame is the bind pose. Each later one is a shape with a weight of its own, and a clip is
//! a sequence of those weights.

use super::job::Job;
use crate::assemble::{Builder, Corners, Element, Stream, Surface};
use crate::base::error::Result;
use crate::base::memory::{self, Gather, Temporary};
use crate::base::parallel::Threads;
use crate::model::{
    Animation, AnimationType, Attribute, AttributeId, Axis, Curve, Curves, Driver, Format,
    Interpolation, Layout, Mesh, Model, Morphs, Motion, Offset, Primitive, Property, Sequence, Trs,
};
use glam::{Vec2, Vec3};
use std::ops::Range;
use std::sync::Arc;

/// What stays the same in all frames.
#[derive(Default)]
pub(super) struct Topology {
    /// The texture coordinates of each vertex.
    pub(super) texcoords: Temporary<Vec2>,
    /// Three vertices for each triangle, whose front is clockwise.
    pub(super) corners: Temporary<u32>,
    pub(super) meshes: Vec<Mesh>,
}

/// A vertex in one frame.
#[derive(Clone, Copy, Default)]
pub(super) struct FrameVertex {
    pub(super) position: Vec3,
    pub(super) normal: Vec3,
}

/// Makes a model of at least one frame. `read_frame` fills in every vertex of a frame, with finite
/// values.
pub(super) fn model(
    format: Format,
    topology: Topology,
    frame_count: usize,
    mut read_frame: impl FnMut(usize, &mut [FrameVertex]),
    job: &Job,
) -> Result<Model> {
    let count = topology.texcoords.len();
    let mut first = Temporary::from(memory::filled(FrameVertex::default(), count)?);
    read_frame(0, &mut first);
    let corners = Corners::indexed(Stream::owning_indices(topology.corners));
    let mut surface = Surface::new(Primitive::Triangles, count, corners);
    surface.is_clockwise = true;
    surface
        .add(AttributeId::POSITION, Stream::of_floats(first.iter().map(|vertex| vertex.position))?);
    surface.add(AttributeId::TEXCOORD, Stream::owning(topology.texcoords, Element::floats(2)));
    surface.add(AttributeId::NORMAL, Stream::of_floats(first.iter().map(|vertex| vertex.normal))?);
    let layout = Layout::packed(vec![
        Attribute::floats(AttributeId::POSITION, 3),
        Attribute::floats(AttributeId::TEXCOORD, 2),
        Attribute { generated: format == Format::Md2, ..Attribute::floats(AttributeId::NORMAL, 3) },
    ])?;
    let mut builder = Builder::of_surface(&surface)?;
    for mesh in topology.meshes.into_iter().filter(|mesh| mesh.count > 0) {
        builder.add_mesh(mesh)?;
    }
    let mut model =
        Model::new(format, builder.finish(layout, Vec::new(), Threads(job.options.threads))?);
    model.origin.up_axis = Axis::Z;
    if frame_count == 1 || count == 0 {
        return Ok(model);
    }

    let weights = [(0..frame_count as u32 - 1).gather()?];
    let mut current = Temporary::from(memory::copied(&first)?);
    let all_in_one_patch = std::iter::repeat_n(Some(0), count);
    let morphs = Morphs::new(frame_count - 1, &weights, all_in_one_patch, |_, shape, vertex| {
        if vertex == 0 {
            read_frame(shape + 1, &mut current);
        }
        let (now, rest) = (current[vertex], first[vertex]);
        Offset { position: now.position - rest.position, normal: now.normal - rest.normal }
    })?;
    model.geometry.vertices_mut().morphs = Arc::new(morphs);
    Ok(model)
}

/// A run of frames, which is not empty.
pub(super) struct Clip {
    pub(super) name: String,
    pub(super) frames: Range<usize>,
    pub(super) is_reversed: bool,
    pub(super) fps: f32,
    pub(super) loops: bool,
}

impl Clip {
    pub(super) fn new(name: String, frames: Range<usize>, fps: f32) -> Self {
        Self { name, frames, is_reversed: false, fps, loops: false }
    }

    /// Makes the clip's animation. `tags` has each attachment's transform in every frame of the
    /// file.
    pub(super) fn animation(self, model: &Model, tags: &[Temporary<Trs>]) -> Result<Animation> {
        let count = self.frames.len();
        // The last key is the first again, which only a loop reaches.
        let keys = || {
            (0..=count).map(|key| {
                if self.is_reversed {
                    self.frames.end - 1 - key % count
                } else {
                    self.frames.start + key % count
                }
            })
        };
        let times = (0..=count).map(|key| key as f32).gather()?;
        let mut curves = Curves { closing: 1.0, ..Curves::new(self.fps, (count - 1) as f32) };
        curves.timetable = memory::copied(&times[..count])?;
        let shared_times: Arc<[f32]> = times.as_slice().into();
        for (target, tag) in tags.iter().enumerate() {
            for property in Property::ALL {
                let values = keys().map(|frame| property.of(&tag[frame])).gather()?;
                if values.iter().any(|&value| value != property.of(&tag[0])) {
                    let interpolation = property.blend(Interpolation::Slerp);
                    let curve = Curve { interpolation, times: shared_times.clone(), values };
                    memory::push(&mut curves.attachments, Driver { target, property, curve })?;
                }
            }
        }
        if !model.morphs().is_empty() {
            let weights = keys().map(|frame| (frame as u32).checked_sub(1)).gather()?;
            curves.sequences.push(Sequence { times, weights });
        }
        let Self { name, fps, loops, .. } = self;
        let (kind, motion) = (AnimationType::Frame, Motion::new(curves)?);
        Ok(Animation { name, kind, frames: count, fps, loops, error: 0.0, motion })
    }
}
