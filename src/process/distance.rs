//! How far a level of detail is from the full surface.

use crate::base::error::{Error, Result};
use glam::Vec3;
use meshoptimizer_rs::{Limits, LodQualityMesh, LodQualityOptions, Positions, Workspace};

/// The points on each triangle of the level, on average, from which the distance is measured.
const SAMPLES: f64 = 4.0;

/// The most steps that the search may take for each triangle. Without a bound, long slivers around
/// one point would take time with the square of their number.
const STEPS_FOR_A_TRIANGLE: u64 = 3000;

/// The largest distance in either direction, or `None` if it cannot be found in due time.
pub(super) fn between(full: &[u32], coarse: &[u32], positions: &[[f32; 3]]) -> Result<Option<f32>> {
    let area = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|vertex| Vec3::from(positions[vertex as usize]).as_dvec3());
        0.5 * (b - a).cross(c - a).length()
    };
    let total = |indices: &[u32]| indices.as_chunks().0.iter().map(area).sum::<f64>();
    let density = SAMPLES * (coarse.len() / 3) as f64 / total(coarse).max(total(full));
    let mut options = LodQualityOptions::default();
    options.samples_per_unit_area = if density.is_finite() { density } else { 0.0 };
    let max_work = STEPS_FOR_A_TRIANGLE * (full.len() as u64 / 3 + 1000);
    let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, max_work });
    let surface = |indices| LodQualityMesh::new(indices, Positions::from_packed(positions));
    match meshoptimizer_rs::measure_lod_quality(surface(full), surface(coarse), &options, workspace)
    {
        Ok(quality) => Ok(Some((quality.symmetric.max as f32).min(f32::MAX))),
        Err(meshoptimizer_rs::Error::AllocationFailed) => Err(Error::out_of_memory()),
        Err(_) => Ok(None),
    }
}
