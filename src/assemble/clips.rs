//! Turns a reader's curves into a clip.

use super::scene::Clip;
use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use crate::base::order::sort_floats;
use crate::model::{Animation, AnimationType, Curves, Motion, Trs};

/// Turns a clip whose drivers already aim at joints and attachments into an animation. Returns `None`
/// if the clip moves nothing.
///
/// `fixed_rest` is the rest pose, unless the host can change that pose. A curve that only holds its
/// joint at the fixed rest is dropped.
pub(super) fn finish(
    Clip { name, mut curves, fps, loops }: Clip,
    fixed_rest: Option<&[Trs]>,
) -> Result<Option<Animation>> {
    let moves_vertices = !curves.weights.is_empty() || !curves.attachments.is_empty();
    let kind = match (curves.joints.is_empty(), moves_vertices) {
        (true, false) => return Ok(None),
        (true, true) => AnimationType::Frame,
        (false, false) => AnimationType::Skeletal,
        (false, true) => AnimationType::Both,
    };
    curves.timetable = key_times(&curves)?;
    let (frames, fps) = (curves.timetable.len(), Animation::usable_fps(fps));
    if let Some(rest) = fixed_rest {
        curves.sort_joints();
        curves.joints.retain(|driver| !driver.holds(&rest[driver.target]));
    }
    Ok(Some(Animation { name, kind, frames, fps, loops, error: 0.0, motion: Motion::new(curves)? }))
}

/// Every time at which there is a key, once.
pub(crate) fn key_times(curves: &Curves) -> Result<Vec<f32>> {
    // Exporters give most curves one of a few lists of times.
    const REMEMBERED: usize = 4;
    let mut times = Temporary::from(memory::copied(&curves.timetable)?);
    let (mut recent, mut next) = ([&[][..]; REMEMBERED], 0);
    for curve in curves.each_curve() {
        let own = &curve.times[..];
        if !recent.iter().any(|&seen| std::ptr::eq(seen, own) || seen == own) {
            memory::extend(&mut times, own.iter().copied())?;
            recent[next % REMEMBERED] = own;
            next += 1;
        }
    }
    sort_floats(&mut times);
    times.dedup();
    times.shrink();
    Ok(times.keep())
}
