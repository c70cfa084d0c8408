//! Facets and solids, as both forms of the file have them.

use crate::base::memory::Temporary;
use glam::Vec3;

/// The facets between two reports of progress.
pub(super) const FACETS_PER_REPORT: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Solid {
    pub(super) name: String,
    pub(super) facets: Temporary<Facet>,
    /// The colour of each facet, or none.
    pub(super) colors: Temporary<[u8; 4]>,
}

#[derive(Clone, Copy)]
pub(super) struct Facet {
    pub(super) normal: Vec3,
    pub(super) corners: [Vec3; 3],
}

impl Facet {
    /// Stated normals are often zero or stale, so the order of the corners decides. One that agrees
    /// with it is kept, since facets in one plane share it exactly and can then be welded.
    pub(super) fn new(stated_normal: Vec3, corners: [Vec3; 3]) -> Self {
        let (stated, computed) = (stated_normal.try_normalize(), normal_of(corners));
        let normal = match (stated, computed) {
            (Some(stated), Some(computed)) if stated.dot(computed) > 0.9999 => stated,
            _ => computed.or(stated).unwrap_or(Vec3::Z),
        };
        Self { normal, corners }
    }
}

/// The normal that the order of the corners gives, or `None` for a facet without area.
pub(super) fn normal_of(corners: [Vec3; 3]) -> Option<Vec3> {
    let [a, b, c] = corners.map(|corner| corner.as_dvec3());
    (b - a).cross(c - a).try_normalize().map(|normal| normal.as_vec3())
}
