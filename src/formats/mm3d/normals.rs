//! The editors' normals. Those in a file are often zero or out of date, and are never read.

use super::container::Version;
use crate::model::Smoothing;
use glam::Vec3;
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

/// The triangles at one vertex.
#[derive(Default)]
pub(super) struct Fan {
    /// Of each: its group's least cosine, and its smoothness from 0 to 1.
    limits: Vec<(f32, f32)>,
    /// Of each: its unit normal, and that times its weight.
    faces: Vec<(Vec3, Vec3)>,
}

impl Fan {
    pub(super) fn reset(&mut self, groups: impl Iterator<Item = Smoothing>) {
        let limit = |Smoothing { degrees, amount }| {
            // Faces that meet at exactly the limit must not depend on rounding.
            let cosine = f32::from(degrees).max(0.5).to_radians().cos() - 1e-6;
            (cosine, f32::from(amount) / 255.0)
        };
        self.limits.clear();
        self.limits.extend(groups.map(limit));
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
            let unit = if area > 0.0 { unit.as_vec3() } else { Vec3::ZERO };
            (unit, unit * if rule == Rule::ByAngle { area.atan2(a.dot(b)) as f32 } else { 1.0 })
        }));
        let unit = |sum: Vec3, own: Vec3| match sum.length_squared() > 1e-10 {
            true => sum.normalize(),
            false => own.normalize_or(Vec3::Y),
        };
        if rule == Rule::Smooth {
            let sum = self.faces.iter().map(|face| face.1).sum();
            return out.extend(self.faces.iter().map(|face| unit(sum, face.0)));
        }
        let merged = (self.faces.len() > MOST_FACES).then(|| merge(&self.faces));
        let others = merged.as_ref().unwrap_or(&self.faces);
        for (&(own, _), &(cosine, amount)) in self.faces.iter().zip(&self.limits) {
            let near = others.iter().filter(|other| other.0.dot(own) >= cosine);
            let smooth = unit(near.map(|other| other.1).sum(), own);
            out.push(if amount < 1.0 { unit(own.lerp(smooth, amount), own) } else { smooth });
        }
    }
}

fn merge(faces: &[(Vec3, Vec3)]) -> Vec<(Vec3, Vec3)> {
    let mut sums = BTreeMap::<_, Vec3>::new();
    for (unit, weighted) in faces {
        *sums.entry((unit * 8.0).round().to_array().map(|it| it as i8)).or_default() += weighted;
    }
    sums.into_values().map(|sum| (sum.normalize_or_zero(), sum)).collect()
}
