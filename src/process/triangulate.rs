//! Splits the polygons that a fan does not cover.

use super::{polygon_normal, sweep};
use earcut::Earcut;
use glam::{DVec2, DVec3, Vec3A};

/// Ear clipping gives better triangles, but its time grows with the square of the corners.
const EAR_CLIPPING_LIMIT: usize = 1000;

/// A quick test that settles nearly every quad: both halves of its fan face the same way.
#[inline(always)]
pub(crate) fn fan_covers_quad([a, b, c, d]: [Vec3A; 4]) -> bool {
    let diagonal = c - a;
    (b - a).cross(diagonal).dot(diagonal.cross(d - a)) > 0.0
}

/// Keeps its buffers from one polygon to the next.
#[derive(Default)]
pub(crate) struct Triangulator {
    outline: Vec<[f64; 2]>,
    earcut: Earcut<f64>,
    triangles: Vec<u32>,
}

impl Triangulator {
    /// The corners, by their numbers, of the triangles that cover a polygon of three or more.
    pub(crate) fn cover(&mut self, count: usize, position: impl Fn(usize) -> Vec3A) -> &[u32] {
        match count {
            3 => &[0, 1, 2],
            4 if fan_covers_quad([0, 1, 2, 3].map(&position)) => &[0, 1, 2, 0, 2, 3],
            _ => {
                if self.split((0..count).map(|corner| position(corner).as_dvec3())).is_none() {
                    self.triangles.clear();
                    self.triangles.extend((2..count as u32).flat_map(|last| [0, last - 1, last]));
                }
                &self.triangles
            }
        }
    }

    /// Returns n - 2 triangles, as corner numbers, that cover a polygon of n corners and have its
    /// winding. `None` means that a fan from corner 0 is the answer: it covers the polygon, or
    /// the polygon has no area or crosses itself.
    pub(crate) fn split(&mut self, corners: impl Iterator<Item = DVec3> + Clone) -> Option<&[u32]> {
        let normal = polygon_normal(corners.clone()).try_normalize()?;
        let (across, up) = plane_axes(normal);
        let first = corners.clone().next()?;
        self.outline.clear();
        self.outline.extend(corners.map(|at| [(at - first).dot(across), (at - first).dot(up)]));

        let count = self.outline.len();
        let fan = || (2..count).map(|last| self.area([0, last - 1, last]));
        let area: f64 = fan().sum();
        if fan().all(|part| part >= -1e-12 * area) {
            return None;
        }
        let swept = count > EAR_CLIPPING_LIMIT
            && sweep::triangulate(&self.outline, &mut self.triangles).is_some()
            && self.covers(area);
        if !swept {
            if crosses_itself(&self.outline) {
                return None;
            }
            self.earcut.earcut(self.outline.iter().copied(), &[] as &[u32], &mut self.triangles);
            if !self.covers(area) {
                return None;
            }
        }
        self.restore_skipped_corners();
        Some(&self.triangles)
    }

    /// Whether the triangles, once they all have the polygon's winding, add up to its area.
    fn covers(&mut self, area: f64) -> bool {
        let mut covered = 0.0;
        for at in (0..self.triangles.len()).step_by(3) {
            let part = self.area([0, 1, 2].map(|corner| self.triangles[at + corner] as usize));
            if part < 0.0 {
                self.triangles.swap(at + 1, at + 2);
            }
            covered += part.abs();
        }
        (covered - area).abs() <= 1e-6 * area
    }

    /// Twice the signed area of a triangle in the plane.
    fn area(&self, triangle: [usize; 3]) -> f64 {
        let [a, b, c] = triangle.map(|corner| DVec2::from(self.outline[corner]));
        (b - a).perp_dot(c - a)
    }

    /// Ear clipping skips corners that lie on an edge. A triangle without area brings each back,
    /// which closes the crack to the neighbouring face.
    fn restore_skipped_corners(&mut self) {
        let count = self.outline.len();
        let mut used = vec![false; count];
        for &corner in &self.triangles {
            used[corner as usize] = true;
        }
        let mut anchor = used.iter().position(|&used| used).unwrap_or(0);
        for corner in (anchor..count).chain(0..anchor) {
            let sliver = [anchor, corner, (corner + 1) % count];
            if used[corner] {
                anchor = corner;
            } else {
                let whole =
                    DVec2::from(self.outline[anchor]).distance_squared(self.outline[corner].into());
                let flat = self.area(sliver).abs() <= 1e-9 * whole;
                let sliver = if flat { sliver } else { [anchor, corner, corner] };
                self.triangles.extend(sliver.map(|corner| corner as u32));
            }
        }
        self.triangles.resize(3 * (count - 2), 0);
    }
}

/// Two axes in the plane, which are exact for a plane along the coordinate axes: corners that are
/// in line there stay in line.
fn plane_axes(normal: DVec3) -> (DVec3, DVec3) {
    let across = DVec3::AXES[normal.abs().min_position()].cross(normal).normalize();
    (across, normal.cross(across))
}

/// Finds a proper crossing of two edges by a sweep along x, giving up when that gets costly.
/// Ear clipping takes cubic time on tangled outlines, which this catches almost at once.
fn crosses_itself(outline: &[[f64; 2]]) -> bool {
    let edge = |at: usize| [at, (at + 1) % outline.len()].map(|end| DVec2::from(outline[end]));
    let span = |at: usize| edge(at).map(|end| end.x);
    let left = |at: usize| span(at)[0].min(span(at)[1]);
    let separates = |[a, b]: [DVec2; 2], [c, d]: [DVec2; 2]| {
        let margin = 1e-6 * a.distance_squared(b);
        let sides = [c, d].map(|end| (b - a).perp_dot(end - a));
        sides[0].min(sides[1]) < -margin && sides[0].max(sides[1]) > margin
    };
    let mut order: Vec<usize> = (0..outline.len()).collect();
    order.sort_unstable_by(|&a, &b| left(a).total_cmp(&left(b)));
    let mut budget = 100_000 + 50 * outline.len();
    let mut open: Vec<usize> = Vec::new();
    for next in order {
        open.retain(|&other| span(other)[0].max(span(other)[1]) >= left(next));
        if open
            .iter()
            .any(|&other| separates(edge(next), edge(other)) && separates(edge(other), edge(next)))
        {
            return true;
        }
        let Some(rest) = budget.checked_sub(open.len()) else { return false };
        budget = rest;
        open.push(next);
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f64::consts::TAU;

    fn ring(count: usize, radius: impl Fn(usize) -> f64) -> Vec<[f64; 2]> {
        let corner = |at| (DVec2::from_angle(TAU * at as f64 / count as f64) * radius(at)).into();
        (0..count).map(corner).collect()
    }

    /// Outlines with ties in x and y, corners in line, and a hole reached along a doubled edge.
    fn awkward_outlines() -> Vec<Vec<[f64; 2]>> {
        let tooth =
            |at: i32| [[2 * at, 9], [2 * at, 5], [2 * at, 1], [2 * at - 1, 1], [2 * at - 1, 9]];
        let comb = [[0, 0], [400, 0], [801, 0], [801, 9]]
            .into_iter()
            .chain((1..=400).rev().flat_map(tooth));
        let mut outlines = vec![
            comb.map(|corner| corner.map(f64::from)).collect(),
            ring(1500, |at| 1.0 + (at * at % 97) as f64),
        ];
        for start in [0, 150, 300, 450, 77] {
            let around = |radius: f64| {
                let ring = ring(600, |_| radius);
                (start..=start + 600).map(move |at| ring[at % 600])
            };
            outlines.push(around(5.0).chain(around(2.0).rev()).collect());
        }
        let turned = outlines
            .iter()
            .map(|outline: &Vec<[f64; 2]>| outline.iter().map(|&[x, y]| [-y, x]).collect());
        [turned.collect(), outlines].concat()
    }

    #[test]
    fn the_sweep_covers_awkward_outlines_without_help() {
        for outline in awkward_outlines() {
            let mut triangulator = Triangulator { outline, ..Triangulator::default() };
            let count = triangulator.outline.len();
            sweep::triangulate(&triangulator.outline, &mut triangulator.triangles).unwrap();
            assert_eq!(triangulator.triangles.len(), 3 * (count - 2));
            assert!(
                triangulator
                    .covers((2..count).map(|last| triangulator.area([0, last - 1, last])).sum())
            );
        }
    }

    #[test]
    fn a_tangled_outline_of_any_size_is_left_as_a_fan() {
        for count in [7, 5_000] {
            let star = ring(count, |at| 1.0 + (at * at % 97) as f64);
            let tangled = (0..count).map(|at| DVec2::from(star[at * 2_003 % count]).extend(0.0));
            assert_eq!(Triangulator::default().split(tangled), None);
        }
    }
}
