//! Mends keys that are out of order or not finite.

use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather};
use crate::base::order::Order;
use crate::model::{Curve, are_finite};
use std::sync::Arc;

pub(super) fn are_sound(times: &[f32]) -> bool {
    times.iter().all(|time| time.is_finite()) && times.is_sorted()
}

/// The curve with its keys in order, and without those that are not finite. `None` if that changes
/// nothing. `has_sound_times` spares a look at times that many curves share.
pub(super) fn mended(curve: &Curve, has_sound_times: bool) -> Result<Option<Curve>> {
    if has_sound_times && are_finite(&curve.values) {
        return Ok(None);
    }
    let size = curve.interpolation.values_per_key();
    let values_of = |key: usize| &curve.values[key * size..][..size];
    let is_finite = |&key: &usize| curve.times[key].is_finite() && are_finite(values_of(key));
    let mut kept = (0..curve.times.len()).filter(is_finite).gather_temporary()?;
    if kept.is_empty() {
        return Err(Error::malformed("none of its keys is finite"));
    }
    kept.order_by(|&a, &b| curve.times[a].total_cmp(&curve.times[b]));
    memory::require_room(4 * kept.len())?;
    let times: Arc<[f32]> = kept.iter().map(|&key| curve.times[key]).collect();
    memory::count(&*times)?;
    let values = kept.iter().flat_map(|&key| values_of(key)).copied().gather()?;
    Ok(Some(Curve { interpolation: curve.interpolation, times, values }))
}
