//! The geometry of a whole OBJ file, between parsing and assembly.

use super::weld::Key;
use crate::model::Primitive;
use std::ops::Range;

/// Consecutive elements that share a part and a smoothing group.
pub(super) struct Segment {
    pub(super) primitive: Primitive,
    pub(super) part: u32,
    pub(super) smoothing: u32,
    pub(super) start: u32,
    pub(super) end: u32,
}

impl Segment {
    /// Its place in the index list of its primitive.
    pub(super) fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A bit for each triangle, set if it continues the fan of the triangle before.
#[derive(Default)]
pub(super) struct Fans(Vec<u64>);

impl Fans {
    #[inline(always)]
    pub(super) fn join(&mut self, triangle: usize) {
        if self.0.len() <= triangle / 64 {
            self.0.resize(triangle / 64 + 64, 0);
        }
        self.0[triangle / 64] |= 1 << (triangle % 64);
    }

    #[inline(always)]
    pub(super) fn continues(&self, triangle: usize) -> bool {
        self.0.get(triangle / 64).is_some_and(|bits| bits >> (triangle % 64) & 1 != 0)
    }

    /// Whether a range of the triangle list is sure to hold no polygon of more than three corners.
    pub(super) fn has_only_triangles_in(&self, range: Range<usize>) -> bool {
        let mut words = self.0.iter().take((range.end / 3).div_ceil(64)).skip(range.start / 3 / 64);
        words.all(|&bits| bits == 0)
    }

    /// The index ranges of the polygons that fill a range of the triangle list.
    #[inline(always)]
    pub(super) fn polygons(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let (mut next, end) = (range.start / 3, range.end / 3);
        std::iter::from_fn(move || {
            let first = next;
            next += 1;
            while self.continues(next) {
                next += 1;
            }
            (first < end).then_some(3 * first..3 * next)
        })
    }
}

/// The corners of a polygon, from the indices of its fan.
pub(super) fn outline(fan: &[u32]) -> impl Iterator<Item = u32> + Clone {
    fan[..2].iter().chain(fan[2..].iter().step_by(3)).copied()
}

#[derive(Default)]
pub(super) struct Geometry {
    pub(super) positions: Vec<[f32; 3]>,
    /// Empty unless the load recentres.
    pub(super) precise: Vec<[f64; 3]>,
    /// The colour of each position. The list is shorter when the last positions have none.
    pub(super) colors: Vec<[f32; 4]>,
    /// Entry 0 of these two stands for "absent", so the file's indices apply as they are.
    pub(super) texcoords: Vec<[f32; 2]>,
    pub(super) normals: Vec<[f32; 3]>,
    /// One for each vertex. `None` while no corner has had a slash: vertices are then positions.
    pub(super) keys: Option<Vec<Key>>,
    /// Vertex numbers, by [`Primitive`].
    pub(super) indices: [Vec<u32>; 3],
    pub(super) fans: Fans,
    pub(super) segments: Vec<Segment>,
    /// Some keys are unwelded, or name entries that are missing or unusable.
    pub(super) untidy: bool,
    /// Whether a corner may lack a normal, other than by being untidy. It spares a search.
    pub(super) lacks_normals: bool,
    pub(super) normals_generated: bool,
    pub(super) offset: [f64; 3],
}

impl Geometry {
    pub(super) fn key(&self, vertex: u32) -> Key {
        self.keys.as_ref().map_or(Key::of_position(vertex), |keys| keys[vertex as usize])
    }

    /// Leaves every polygon a fan, with its corners in the order in which obj2buf writes them.
    pub(super) fn keep_fans(&mut self) {
        let triangles = &mut self.indices[Primitive::Triangles as usize];
        for fan in std::mem::take(&mut self.fans).polygons(0..triangles.len()) {
            triangles[fan].chunks_exact_mut(3).skip(1).step_by(2).for_each(|it| it.rotate_left(1));
        }
    }

    /// Whether the key of any vertex passes a test.
    pub(super) fn any_key(&self, test: impl Fn(&Key) -> bool) -> bool {
        self.keys.iter().flatten().any(test)
    }
}
