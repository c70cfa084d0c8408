//! Frame data moves the vertices before the skeleton skins them.

use crate::model::{Morphs, Offset, Run, Skin, SkinVertex};
use glam::{Vec3A, Vec4, Vec4Swizzles};
use std::ops::Range;

/// The vertices that go through each loop together.
pub(super) const GROUP: usize = 128;

/// A shape whose weight is not 0.
#[derive(Clone, Copy, Default)]
pub(crate) struct ActiveShape {
    /// Where the shape starts among the model's offsets.
    pub(crate) first_offset: u32,
    pub(crate) weight: f32,
}

/// The shapes that have weight, by patch. Both the CPU and the GPU blend from this.
#[derive(Clone)]
pub(crate) struct ActiveShapes {
    /// The active shapes of one patch after another. There is room for all shapes.
    shapes: Vec<ActiveShape>,
    /// Where the shapes of each patch start in `shapes`, and then where those of the last end.
    starts: Vec<u32>,
    /// The farthest that the shapes move any vertex along an axis.
    pub(super) reach: f32,
}

impl ActiveShapes {
    pub(super) fn new(morphs: &Morphs) -> Self {
        let shapes = vec![ActiveShape::default(); morphs.shapes.len()];
        Self { shapes, starts: vec![0; morphs.patches.len() + 1], reach: 0.0 }
    }

    pub(super) fn update(&mut self, morphs: &Morphs, weights: &[f32]) {
        let mut count = 0;
        self.reach = 0.0;
        for (patch, end) in self.starts[1..].iter_mut().enumerate() {
            let mut reach = 0.0;
            for shape in morphs.shapes_of(patch) {
                let weight = weights[shape.weight as usize];
                if weight != 0.0 {
                    self.shapes[count] = ActiveShape { first_offset: shape.first_offset, weight };
                    reach += shape.reach * weight.abs();
                    count += 1;
                }
            }
            (*end, self.reach) = (count as u32, self.reach.max(reach));
        }
    }

    pub(crate) fn of(&self, patch: usize) -> &[ActiveShape] {
        &self.shapes[self.starts[patch] as usize..self.starts[patch + 1] as usize]
    }
}

/// Vertices that are ready to be skinned. What was not asked for may be empty.
pub(super) struct Group<'a> {
    pub(super) vertices: &'a [SkinVertex],
    pub(super) tangents: &'a [Vec4],
}

/// Hands out a pose's vertices in ascending groups, so that no pose needs a buffer for all.
pub(super) struct Morpher<'a> {
    skin: &'a Skin,
    offsets: &'a [Offset],
    active: &'a ActiveShapes,
    runs: &'a [Run],
    wants_tangents: bool,
    /// Room for one group of moved vertices. It is zeroed only when a shape first moves something.
    moved: Option<([SkinVertex; GROUP], [Vec4; GROUP])>,
}

impl<'a> Morpher<'a> {
    #[inline(always)]
    pub(super) fn new(
        skin: &'a Skin,
        morphs: &'a Morphs,
        active: &'a ActiveShapes,
        wants_tangents: bool,
    ) -> Self {
        Self {
            skin,
            offsets: &morphs.offsets,
            active,
            runs: if active.starts.last() == Some(&0) { &[] } else { &morphs.runs },
            wants_tangents,
            moved: None,
        }
    }

    pub(super) fn skip_to(&mut self, vertex: usize) {
        self.runs = &self.runs[self.runs.partition_point(|run| run.vertices.end <= vertex)..];
    }

    #[inline(always)]
    pub(super) fn group(&mut self, range: Range<usize>) -> Group<'_> {
        let stored = Group {
            vertices: &self.skin.vertices[range.clone()],
            tangents: self
                .skin
                .tangents
                .get(range.clone())
                .filter(|_| self.wants_tangents)
                .unwrap_or_default(),
        };
        while self.runs.first().is_some_and(|run| run.vertices.end <= range.start) {
            self.runs = &self.runs[1..];
        }
        let runs = self.runs.iter().take_while(|run| run.vertices.start < range.end);
        if runs.clone().all(|run| self.active.of(run.patch).is_empty()) {
            return stored;
        }
        let (vertices, tangents) = self.moved.get_or_insert_with(bytemuck::Zeroable::zeroed);
        let (vertices, tangents) =
            (&mut vertices[..range.len()], &mut tangents[..stored.tangents.len()]);
        vertices.copy_from_slice(stored.vertices);
        for run in runs {
            let (first, end) =
                (run.vertices.start.max(range.start), run.vertices.end.min(range.end));
            let (own, slot) =
                (first - range.start..end - range.start, run.slot + first - run.vertices.start);
            let offsets = |first: u32| &self.offsets[first as usize + slot..][..own.len()];
            // Shapes are added two at a time, since a time between frames blends two.
            for pair in self.active.of(run.patch).chunks(2) {
                let one = pair[0];
                let other = pair.get(1).copied().unwrap_or(ActiveShape { weight: 0.0, ..one });
                let shapes = offsets(one.first_offset).iter().zip(offsets(other.first_offset));
                for (vertex, (a, b)) in vertices[own.clone()].iter_mut().zip(shapes) {
                    let sum = |at| lanes(a, at) * one.weight + lanes(b, at) * other.weight;
                    vertex.position += Vec3A::from_vec4(sum(0));
                    vertex.normal += Vec3A::from_vec4(sum(2).yzww());
                }
            }
        }
        tangents.copy_from_slice(stored.tangents);
        for (tangent, (old, new)) in tangents.iter_mut().zip(stored.vertices.iter().zip(&*vertices))
        {
            if self.skin.has_normals && old.normal != new.normal {
                let (along, unit) = (Vec3A::from_vec4(*tangent), new.normal.normalize_or_zero());
                *tangent = (along - unit * unit.dot(along)).extend(tangent.w);
            }
        }
        Group { vertices, tangents }
    }
}

/// Four of an offset's six floats, in one load.
#[inline(always)]
fn lanes(offset: &Offset, first: usize) -> Vec4 {
    Vec4::from_slice(&bytemuck::cast_ref::<_, [f32; 6]>(offset)[first..])
}
