//! Makes clips smaller, by dropping and quantising keys, within an error that is measured at the skin.
//!
//! Each joint gets an allowance, within which `thinning` simplifies its curves. The result is then
//! played beside the original. Where the `shell` of a joint strays too far, that joint and those above
//! it get less, and go again. Branches that move apart from each other are treated one by one.

mod branch;
mod shell;
mod thinning;

use crate::base::error::{Error, Result};
use crate::base::memory;
use crate::base::order::Order;
use crate::base::parallel::{self, Threads, lock};
use crate::model::{Animation, Model, Motion, Packed, Rig};
use branch::{BranchReducer, pack};
use shell::Shell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

/// The default error, as a share of how far a moving branch reaches: 2 mm on a giant of 3 m.
const DEFAULT_SHARE: f32 = 1.0 / 1500.0;
/// Joining or scaling turns reduced keys back into floats. This share of the default quantises them again.
const LEAST_SHARE_LEFT: f32 = 0.2;
/// The error is measured at keys and halfway between them. This covers the times in between.
const MARGIN: f32 = 1.05;

impl Model {
    /// A model that shares this one's data, and whose clips have fewer and smaller keys for joints.
    /// Poses and GPU models of this model fit the new one too.
    ///
    /// No vertex moves by more than `error`, in the model's units. The default is 1/1500 of how far each
    /// moving branch of the skeleton reaches. [`Animation::error`] gives what was measured, and any that
    /// a clip has already counts towards `error`. `threads` is as in the load options.
    pub fn with_reduced_keys(&self, error: Option<f32>, threads: u32) -> Result<Self> {
        if let Some(error) = error.filter(|error| !error.is_normal() || *error < 0.0) {
            return Err(Error::argument(format!("the error is {error}; it must be positive")));
        }
        if self.joints().is_empty() || self.animations().is_empty() {
            return self.try_clone();
        }
        memory::require_room(4 * self.list_bytes())?;
        let shell = Shell::new(self)?;
        let (mut clips, shares_rows) = (self.animations().to_vec(), shares_rows(self.animations()));
        let mut outcomes: Vec<_> = clips.iter().map(|_| Ok(())).collect();
        let wanted = clips.iter_mut().zip(&mut outcomes).filter(|(clip, _)| {
            let is_done = error.is_none()
                && matches!(&clip.motion, Motion::Packed(packed) if packed.joints.are_quantized());
            let stays_shared = shares_rows && matches!(clip.motion, Motion::Rows { .. });
            !is_done && !stays_shared
        });
        let threads = Threads(threads).for_shares(self.motion_bytes() >> 16);
        // A reducer holds two whole poses, which are too costly to make anew for each small clip.
        let spare_reducers = Mutex::new(Vec::new());
        parallel::for_each(threads, wanted, |(clip, outcome)| {
            let spare = lock(&spare_reducers).pop();
            *outcome = spare.map_or_else(|| BranchReducer::new(self, &shell), Ok).and_then(
                |mut reducer| {
                    reduce(clip, self, &shell, &mut reducer, error)?;
                    lock(&spare_reducers).push(reducer);
                    Ok(())
                },
            );
        });
        outcomes.into_iter().collect::<Result<()>>()?;
        let mut model = self.try_clone()?;
        model.rig = Rig::new(self.skeleton().clone(), clips);
        Ok(model)
    }
}

/// Whether IQM clips overlap so much that a copy of its frames for each would be no saving.
fn shares_rows(clips: &[Animation]) -> bool {
    let (mut used, mut stored) = (0, HashMap::new());
    for clip in clips {
        if let Motion::Rows { keys, .. } = &clip.motion {
            used += clip.frames * keys.row_length;
            stored.insert(Arc::as_ptr(keys), keys.rows.len());
        }
    }
    used > 3 * stored.values().sum::<usize>()
}

fn reduce(
    clip: &mut Animation,
    model: &Model,
    shell: &Shell,
    reducer: &mut BranchReducer,
    most_error: Option<f32>,
) -> Result<()> {
    let skeleton = &**model.skeleton();
    let mut curves = clip.unpack(skeleton)?;
    let mut drivers = std::mem::take(&mut curves.joints);
    if drivers.is_empty() {
        return Ok(());
    }
    drivers.order_by_key(|driver| shell.tops[driver.target]);
    let (mut kept, mut added) = (Vec::new(), 0.0f32);
    for branch in drivers.chunk_by(|a, b| shell.tops[a.target] == shell.tops[b.target]) {
        let top = shell.tops[branch[0].target].unwrap_or(branch[0].target);
        let default = DEFAULT_SHARE * shell.reaches[top];
        let left = most_error
            .map_or((default - clip.error).max(LEAST_SHARE_LEFT * default), |most| {
                most - clip.error
            });
        if left <= 0.0 && clip.error > 0.0 {
            return Ok(());
        }
        let (thinned, error) = reducer.reduce_branch(top, branch, left / MARGIN)?;
        memory::extend(&mut kept, thinned)?;
        added = added.max(error * MARGIN);
    }
    clip.error += added;
    clip.motion = Motion::Packed(Packed { joints: pack(&kept)?, others: Arc::new(curves) });
    Ok(())
}
