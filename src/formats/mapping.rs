//! Fits the ways in which a material's maps lie on a mesh into a model's two sets of texture
//! coordinates.
//!
//! By default the first map gets the first set, with its rotation applied, so that a host which knows
//! neither sets nor rotations still shows that map rightly.

use super::job::Job;
use crate::base::error::{Place, quoted};
use crate::base::warning::WarningKind;
use crate::model::{Material, Texture};
use glam::Affine2;

/// How a material's meshes get their two sets of texture coordinates.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mapping {
    /// The file's number of each set.
    pub(super) sets: [usize; 2],
    /// The transform that is applied to the first set.
    pub(super) turn: Option<Affine2>,
}

impl Mapping {
    pub(super) const PLAIN: Self = Self { sets: [0, 1], turn: None };
}

/// A map with the file's own transform, and the file's number of its set.
pub(super) struct Map {
    pub(super) texture: Texture,
    pub(super) set: usize,
}

/// Chooses the sets for maps that may lie on one mesh, and fits the maps to them. The most important
/// map comes first. With `keeps_texcoords`, the coordinates stay as the file has them.
pub(super) fn plan(maps: &mut [Map], keeps_texcoords: bool) -> Mapping {
    let mut mapping = Mapping::PLAIN;
    if let Some(first) = maps.first().map(|map| map.set).filter(|_| !keeps_texcoords) {
        let second = maps.iter().map(|map| map.set).find(|&set| set != first);
        mapping.sets = [first, second.unwrap_or((first == 0).into())];
    }
    for map in maps.iter_mut() {
        map.texture.texcoord = (map.set != mapping.sets[0]).into();
    }
    if !keeps_texcoords && maps.first().is_some_and(|first| first.texture.rotation != 0.0) {
        take_out_rotation(maps, &mut mapping);
    }
    mapping
}

/// Gives a material one of the maps that [`plan`] has fitted.
pub(super) fn give(material: &mut Material, map: Map, mapping: &Mapping, job: &mut Job) {
    if !mapping.sets.contains(&map.set) {
        let (slot, name) = (map.texture.slot.name(), quoted(&material.name));
        let cause = format!(
            "the {slot} map of material {name} needs a third set of texture coordinates, and gets the second"
        );
        job.warn(WarningKind::SkippedMaterial, Place::Whole, cause);
    }
    material.set_texture(map.texture);
}

/// Gives the first set the transform of the first map. The other maps of that set keep what remains of
/// theirs. If that would be a shear, they take the second set, as a plain copy of the first. If that is
/// not free either, nothing is done.
fn take_out_rotation(maps: &mut [Map], mapping: &mut Mapping) {
    let (set, turn) = (maps[0].set, maps[0].texture.transform());
    let remainder = |map: &Map| {
        let transform = map.texture.transform();
        let remaining =
            if transform == turn { Affine2::IDENTITY } else { transform * turn.inverse() };
        with_transform(map.texture.clone(), remaining)
    };
    if maps.iter().any(|map| map.set == set && remainder(map).is_none()) {
        if maps.iter().any(|map| map.set != set) {
            return;
        }
        mapping.sets[1] = set;
    }
    for map in maps.iter_mut().filter(|map| map.set == set) {
        match remainder(map) {
            Some(texture) => map.texture = texture,
            None => map.texture.texcoord = 1,
        }
    }
    mapping.turn = Some(turn);
}

/// A texture with `transform` as its scale, rotation and offset. Returns `None` for a transform
/// that shears, or that is not finite.
pub(super) fn with_transform(texture: Texture, transform: Affine2) -> Option<Texture> {
    let [u, v] = [transform.x_axis, transform.y_axis];
    let (scale, angle) = if u.y == 0.0 && v.x == 0.0 {
        ([u.x, v.y], 0.0)
    } else {
        ([u.length(), v.length().copysign(u.perp_dot(v))], u.to_angle())
    };
    let fitted =
        Texture { scale, rotation: 0.0 - angle, offset: transform.translation.into(), ..texture };
    let tolerance = 1e-5 * u.abs().max(v.abs()).max_element();
    (transform.is_finite() && fitted.transform().abs_diff_eq(transform, tolerance))
        .then_some(fitted)
}
