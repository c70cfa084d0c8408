//! Makes clips smaller, by dropping and quantising keys, within an error that is measured at the skin.
//!
//! Each joint gets an allowance, within which `thinning` simplifies its curves. The result is then
//! played beside the original. Where the `shell` of a joint strays too far, that joint and those above
//! it get less, and go again. Branches that move apart from each other are treated one by one.

mod shell;
mod thinning;

use super::compose::compose_matrices;
use super::keys::sample_tables;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather};
use crate::base::order::{Order, sort_floats};
use crate::base::parallel::{self, Threads};
use crate::model::{Animation, Driver, JointTables, Model, Motion, Packed, Rig, Skeleton, Trs};
use glam::Mat4;
use shell::Shell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use thinning::Thinned;

/// The default error, as a share of how far a moving branch reaches: 2 mm on a giant of 3 m.
const DEFAULT_SHARE: f32 = 1.0 / 1500.0;
/// Joining or scaling turns reduced keys back into floats. This share of the default quantises them again.
const LEAST_SHARE_LEFT: f32 = 0.2;
/// The error is measured at keys and halfway between them. This covers the times in between.
const MARGIN: f32 = 1.05;
/// The errors of a line of joints add up, so each starts with a part of the whole.
const FIRST_ALLOWANCE: f32 = 0.5;
const TIGHTENING: f32 = 0.6;
const MOST_ROUNDS: usize = 12;
/// Measuring may pose this many joints for each key. Curves whose times all differ could ask for the
/// square of their number, and then stay as they are.
const MOST_POSES_FOR_A_KEY: usize = 1024;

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
            return Ok(self.clone());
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
        parallel::for_each(threads, wanted, |(clip, outcome)| {
            *outcome = reduce(clip, self, &shell, error)
        });
        outcomes.into_iter().collect::<Result<()>>()?;
        let mut model = self.clone();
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
    most_error: Option<f32>,
) -> Result<()> {
    let skeleton = &**model.skeleton();
    let mut curves = clip.unpack(skeleton)?;
    let mut drivers = std::mem::take(&mut curves.joints);
    if drivers.is_empty() {
        return Ok(());
    }
    drivers.order_by_key(|driver| shell.tops[driver.target]);
    let (mut stage, mut kept, mut added) = (Stage::new(model, shell)?, Vec::new(), 0.0f32);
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
        let (thinned, error) = stage.reduce_branch(top, branch, left / MARGIN)?;
        memory::extend(&mut kept, thinned)?;
        added = added.max(error * MARGIN);
    }
    clip.error += added;
    clip.motion = Motion::Packed(Packed { joints: pack(&kept)?, others: Arc::new(curves) });
    Ok(())
}

fn pack(thinned: &[Thinned]) -> Result<JointTables> {
    let mut order = thinned.iter().filter(|own| !own.is_at_rest).gather()?;
    order.order_by_key(|own| own.driver.target);
    JointTables::pack(order.into_iter().map(|own| (&own.driver, own.grid.as_ref())))
}

/// One of the two versions of a clip, as it is played.
struct Played {
    locals: Vec<Trs>,
    matrices: Vec<Mat4>,
}

/// Where a clip is played beside its original.
struct Stage<'a> {
    skeleton: &'a Skeleton,
    shell: &'a Shell,
    /// Whether a curve that only holds the rest pose can go.
    has_fixed_rest: bool,
    played: [Played; 2],
}

impl<'a> Stage<'a> {
    fn new(model: &'a Model, shell: &'a Shell) -> Result<Self> {
        let skeleton = &**model.skeleton();
        let at_rest = || {
            Ok::<_, Error>(Played {
                locals: memory::copied(&skeleton.rest)?,
                matrices: memory::copied(&shell.rest_matrices)?,
            })
        };
        Ok(Self {
            skeleton,
            shell,
            has_fixed_rest: !model.keeps_scene(),
            played: [at_rest()?, at_rest()?],
        })
    }

    /// Returns the curves of one branch, and the error that they make.
    fn reduce_branch(
        &mut self,
        top: usize,
        drivers: &[Driver],
        limit: f32,
    ) -> Result<(Vec<Thinned>, f32)> {
        let (bones, first) = (self.skeleton.branch(top), self.skeleton.places[top]);
        let unchanged = || Ok((drivers.iter().map(Thinned::unchanged).gather()?, 0.0));
        let times = test_times(drivers)?;
        let key_count: usize = drivers.iter().map(|driver| driver.curve.times.len()).sum();
        if times.len() * bones.len() > MOST_POSES_FOR_A_KEY * key_count {
            return unchanged();
        }
        let mut sharers = HashMap::new();
        drivers
            .iter()
            .for_each(|driver| *sharers.entry(driver.curve.times.as_ptr()).or_insert(0) += 1);
        let (has_fixed_rest, skeleton, shell) = (self.has_fixed_rest, self.skeleton, self.shell);
        let thin = |driver: &Driver, allowance: f32| {
            let rest = has_fixed_rest.then(|| driver.property.of(&skeleton.rest[driver.target]));
            let tolerance = shell.tolerance(driver.target, driver.property, allowance);
            thinning::thin(driver, tolerance, rest, sharers[&driver.curve.times.as_ptr()] > 1)
        };
        let original = JointTables::pack(drivers.iter().map(|driver| (driver, None)))?;
        let mut allowances = vec![FIRST_ALLOWANCE * limit; bones.len()];
        let mut thinned =
            drivers.iter().map(|driver| thin(driver, allowances[0])).collect::<Result<Vec<_>>>()?;
        for _ in 0..MOST_ROUNDS {
            let errors = self.measure(top, [&original, &pack(&thinned)?], &times);
            let mut is_over: Vec<_> = errors.iter().map(|&error| error > limit).collect();
            if !is_over.contains(&true) {
                return Ok((thinned, errors.into_iter().fold(0.0, f32::max)));
            }
            for (at, bone) in bones.iter().enumerate().skip(1).rev() {
                is_over[self.skeleton.places[bone.parent.unwrap_or(top)] - first] |= is_over[at];
            }
            for (allowance, _) in
                allowances.iter_mut().zip(&is_over).filter(|&(_, &is_over)| is_over)
            {
                *allowance *= TIGHTENING;
            }
            for (thinned, driver) in thinned.iter_mut().zip(drivers) {
                let at = self.skeleton.places[driver.target] - first;
                if is_over[at] {
                    *thinned = thin(driver, allowances[at])?;
                }
            }
        }
        unchanged()
    }

    /// The most that the shell of each bone of a branch differs between two versions of a clip.
    fn measure(&mut self, top: usize, versions: [&JointTables; 2], times: &[f32]) -> Vec<f32> {
        let (skeleton, bones) = (self.skeleton, self.skeleton.branch(top));
        for bone in bones {
            self.played[1].locals[bone.joint] = skeleton.rest[bone.joint];
        }
        let mut errors = vec![0.0f32; bones.len()];
        for &time in times {
            for (tables, Played { locals, matrices }) in versions.into_iter().zip(&mut self.played)
            {
                sample_tables(tables, time, locals);
                compose_matrices(skeleton, bones, locals, matrices);
            }
            for (error, bone) in errors.iter_mut().zip(bones) {
                let difference =
                    self.played[0].matrices[bone.joint] - self.played[1].matrices[bone.joint];
                *error = error.max(self.shell.farthest_move(bone.joint, &difference));
            }
        }
        errors
    }
}

/// The times of all keys, the times just before jumps, and those halfway between.
fn test_times(drivers: &[Driver]) -> Result<Vec<f32>> {
    let (mut times, mut seen) = (Vec::new(), HashSet::new());
    for Driver { curve, .. } in drivers {
        if seen.insert(curve.times.as_ptr()) {
            memory::extend(&mut times, curve.times.iter().copied())?;
        }
        memory::extend(&mut times, curve.jumps().map(f32::next_down))?;
    }
    sort_floats(&mut times);
    times.dedup();
    let halfway = times.array_windows().map(|[from, to]| 0.5 * from + 0.5 * to).gather()?;
    memory::extend(&mut times, halfway).map(|()| times)
}
