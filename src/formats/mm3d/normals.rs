//! The editors' normals. Those in a file are often zero or out of date, and are never read.

use super::container::Version;
use crate::model::Smoothing;
use glam::{Vec3, Vec3A};
use std::collections::BTreeMap;

/// Past this many faces at a vertex, those that point almost the same way count as one. Testing
/// each against each would take quadratic time.
const MOST_FACES: usize = 512;

/// How the faces at a vertex make its normals.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rule {
    /// Those within the group's angle, all alike.
    Even,
    /// Those within the group's angle, each by its angle at the vertex.
    ByAngle,
    /// All of them.
    Smooth,
}

impl Rule {
    pub(super) fn at_rest(version: Version) -> Self {
        if version == Version::Classic { Self::Even } else { Self::ByAngle }
    }

    pub(super) fn in_frames(version: Version) -> Self {
        if version == Version::Classic { Self::Smooth } else { Self::ByAngle }
    }
}

/// How a group smooths its faces.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    /// The least cosine of the angle between two faces that are smoothed together.
    cosine: f32,
    /// How far a normal goes from the face's own to the smooth one, from 0 to 1.
    amount: f32,
}

impl Limit {
    pub(super) fn new(Smoothing { degrees, amount }: Smoothing) -> Self {
        // Faces that meet at exactly the limit must not depend on rounding.
        let cosine = f32::from(degrees).max(0.5).to_radians().cos() - 1e-6;
        Self { cosine, amount: f32::from(amount) / 255.0 }
    }
}

#[derive(Clone, Copy)]
struct Face {
    normal: Vec3A,
    /// The unit normal times the face's weight.
    weighted: Vec3A,
}

/// The triangles at one vertex.
#[derive(Default)]
pub(super) struct Fan {
    limits: Vec<Limit>,
    faces: Vec<Face>,
}

impl Fan {
    /// Starts on a vertex, given the limit of each triangle there.
    pub(super) fn reset(&mut self, limits: impl Iterator<Item = Limit>) {
        self.limits.clear();
        self.limits.extend(limits);
    }

    /// Appends a normal for each triangle, given its two edges from the vertex.
    pub(super) fn normals(
        &mut self,
        edges: impl Iterator<Item = [Vec3; 2]>,
        rule: Rule,
        out: &mut Vec<Vec3>,
    ) {
        self.faces.clear();
        self.faces.extend(edges.map(|[a, b]| {
            let (a, b) = (a.as_dvec3(), b.as_dvec3());
            let (unit, area) = a.cross(b).normalize_and_length();
            let normal = if area > 0.0 { unit.as_vec3a() } else { Vec3A::ZERO };
            let weight = if rule == Rule::ByAngle { area.atan2(a.dot(b)) as f32 } else { 1.0 };
            Face { normal, weighted: normal * weight }
        }));
        if rule == Rule::Smooth {
            let sum = self.faces.iter().map(|face| face.weighted).sum();
            return out.extend(self.faces.iter().map(|face| direction(sum, face.normal)));
        }
        let merged = (self.faces.len() > MOST_FACES).then(|| merge(&self.faces));
        let others = merged.as_ref().unwrap_or(&self.faces);
        for (face, &Limit { cosine, amount }) in self.faces.iter().zip(&self.limits) {
            let mut sum = Vec3A::ZERO;
            for other in others {
                let is_near = other.normal.dot_into_vec(face.normal).cmpge(Vec3A::splat(cosine));
                sum += Vec3A::select(is_near, other.weighted, Vec3A::ZERO);
            }
            let mut normal = direction(sum, face.normal);
            if amount < 1.0 {
                normal =
                    direction(Vec3::from(face.normal).lerp(normal, amount).into(), face.normal);
            }
            out.push(normal);
        }
    }
}

/// The direction of a sum of normals, or the face's own where they cancel.
#[inline]
fn direction(sum: Vec3A, own: Vec3A) -> Vec3 {
    let (sum, own) = (Vec3::from(sum), Vec3::from(own));
    if sum.length_squared() > 1e-10 { sum.normalize() } else { own.normalize_or(Vec3::Y) }
}

fn merge(faces: &[Face]) -> Vec<Face> {
    let mut sums = BTreeMap::<_, Vec3A>::new();
    for Face { normal, weighted } in faces {
        let cell = (normal * 8.0).to_array().map(|component| component.round() as i8);
        *sums.entry(cell).or_default() += weighted;
    }
    sums.into_values().map(|sum| Face { normal: sum.normalize_or_zero(), weighted: sum }).collect()
}
