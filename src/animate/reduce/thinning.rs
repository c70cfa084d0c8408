//! Simplifies one curve within a tolerance: to a constant, to shorts, and to fewer keys.

use crate::base::error::Result;
use crate::base::memory::{self, Gather};
use crate::model::{Curve, Driver, Grid, Interpolation, Property};
use glam::Vec4;

/// What a curve with times of its own costs beside its values: a head, and a float for each key.
const TABLE_BYTES: usize = 12;
const SHORT_BYTES: usize = 6;
const GRID_BYTES: usize = 24;

pub(super) struct Thinned {
    pub(super) driver: Driver,
    pub(super) grid: Option<Grid>,
    /// Whether the rest pose does as well, so that it needs no curve.
    pub(super) is_at_rest: bool,
}

impl Thinned {
    pub(super) fn unchanged(driver: &Driver) -> Self {
        Self { driver: driver.clone(), grid: None, is_at_rest: false }
    }
}

/// Tells whether two values of a property are within a tolerance.
#[derive(Clone, Copy)]
struct Judge {
    is_rotation: bool,
    tolerance: f32,
}

impl Judge {
    #[inline]
    fn accepts(self, found: Vec4, wanted: Vec4) -> bool {
        let found = if self.is_rotation {
            found * found.length_recip().copysign(found.dot(wanted))
        } else {
            found
        };
        found.distance_squared(wanted) <= self.tolerance * self.tolerance
    }
}

/// Simplifies a curve. `rest` is the value that the joint has without a curve, if that can be
/// relied on.
pub(super) fn thin(
    driver: &Driver,
    tolerance: f32,
    rest: Option<Vec4>,
    shares_times: bool,
) -> Result<Thinned> {
    let (curve, is_rotation) = (&driver.curve, driver.property == Property::Rotation);
    if curve.interpolation == Interpolation::Cubic || tolerance == 0.0 {
        return Ok(Thinned::unchanged(driver));
    }
    let (judge, values) = (Judge { is_rotation, tolerance }, &curve.values[..]);
    let with =
        |curve, grid, is_at_rest| Thinned { driver: Driver { curve, ..*driver }, grid, is_at_rest };
    let holds = |constant: Vec4| values.iter().all(|&value| judge.accepts(constant, value));
    if let Some(constant) =
        rest.into_iter().chain([values[0], values[values.len() / 2]]).find(|&value| holds(value))
    {
        return Ok(with(Curve::constant(constant), None, Some(constant) == rest));
    }

    let grid = if is_rotation { Grid::Rotations } else { Grid::spanning(values) };
    let rounded = values.iter().map(|&value| grid.nearest(value)).gather()?;
    let strict = Judge { tolerance: 0.5 * tolerance, ..judge };
    // Shorts lose the sign of a rotation, which only a straight blend would notice.
    let needs_signs = is_rotation && curve.interpolation == Interpolation::Linear;
    let is_fine = !needs_signs
        && grid.is_finite()
        && rounded.iter().zip(values).all(|(&short, &value)| strict.accepts(short, value));
    let stored = if is_fine { &rounded } else { values };
    let mut keys = needed_keys(curve, stored, judge)?;

    let float_bytes = if is_rotation { 16 } else { 12 };
    let is_short =
        is_fine && (is_rotation || keys.len() * (float_bytes - SHORT_BYTES) > GRID_BYTES);
    let value_bytes = if is_short { SHORT_BYTES } else { float_bytes };
    // A curve that stays in its table shares the times, and the search through them.
    let times = if shares_times
        && TABLE_BYTES + keys.len() * (4 + value_bytes) >= values.len() * value_bytes
    {
        keys = (0..values.len()).gather()?;
        curve.times.clone()
    } else {
        keys.iter().map(|&key| curve.times[key]).collect()
    };
    let values = keys.iter().map(|&key| stored[key]).gather()?;
    Ok(with(Curve { times, values, ..*curve }, is_short.then_some(grid), false))
}

/// Chooses the keys to keep: from each kept key, it skips as many as it can. `stored` has the
/// values that would be kept.
fn needed_keys(curve: &Curve, stored: &[Vec4], judge: Judge) -> Result<Vec<usize>> {
    let (times, last) = (&curve.times[..], curve.times.len() - 1);
    let can_skip = |from: usize, to: usize| {
        (from + 1..to).all(|key| {
            let share = (times[key] - times[from]) / (times[to] - times[from]);
            judge.accepts(
                curve.interpolation.mix(stored[from], stored[to], share),
                curve.values[key],
            )
        })
    };
    let (mut keys, mut from) = (vec![0], 0);
    while from < last {
        // Steps that double and then halve keep a long straight run from taking the square of its length.
        let (mut to, mut step) = (from + 1, 1);
        while to + step <= last && can_skip(from, to + step) {
            (to, step) = (to + step, 2 * step);
        }
        while step > 1 {
            step /= 2;
            if to + step <= last && can_skip(from, to + step) {
                to += step;
            }
        }
        memory::push(&mut keys, to)?;
        from = to;
    }
    Ok(keys)
}
