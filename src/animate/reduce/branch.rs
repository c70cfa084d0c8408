//! Reduces the curves of one branch, in rounds that play the result beside the original.

use super::shell::Shell;
use super::thinning::{self, Thinned};
use crate::animate::compose::compose_matrices;
use crate::animate::keys::sample_tables;
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather};
use crate::base::order::{Order, sort_floats};
use crate::model::{Driver, JointTables, Model, Skeleton, Trs};
use glam::Mat4;
use std::collections::{HashMap, HashSet};

/// The errors of a line of joints add up, so each starts with a part of the whole.
const FIRST_ALLOWANCE: f32 = 0.5;
const TIGHTENING: f32 = 0.6;
const MOST_ROUNDS: usize = 12;
/// Measuring may pose this many joints for each key. Curves whose times all differ could ask for the
/// square of their number, and then stay as they are.
const MOST_POSES_FOR_A_KEY: usize = 1024;

pub(super) fn pack(thinned: &[Thinned]) -> Result<JointTables> {
    let mut order = thinned.iter().filter(|curve| !curve.is_at_rest).gather()?;
    order.order_by_key(|curve| curve.driver.target);
    JointTables::pack(order.into_iter().map(|curve| (&curve.driver, curve.grid.as_ref())))
}

/// One of the two versions of a clip, as it is played.
struct Played {
    locals: Vec<Trs>,
    matrices: Vec<Mat4>,
}

/// Holds two poses, in which a clip and its reduced version are played side by side.
pub(super) struct BranchReducer<'a> {
    skeleton: &'a Skeleton,
    shell: &'a Shell,
    /// Whether a curve that only holds the rest pose can go.
    has_fixed_rest: bool,
    played: [Played; 2],
}

impl<'a> BranchReducer<'a> {
    pub(super) fn new(model: &'a Model, shell: &'a Shell) -> Result<Self> {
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

    /// Returns the curves of one branch, and the error that they make. Both poses are at rest again
    /// afterwards, so a reducer serves any number of clips.
    pub(super) fn reduce_branch(
        &mut self,
        top: usize,
        drivers: &[Driver],
        limit: f32,
    ) -> Result<(Vec<Thinned>, f32)> {
        let outcome = self.thin_in_rounds(top, drivers, limit);
        for Played { locals, matrices } in &mut self.played {
            for bone in self.skeleton.branch(top) {
                locals[bone.joint] = self.skeleton.rest[bone.joint];
                matrices[bone.joint] = self.shell.rest_matrices[bone.joint];
            }
        }
        outcome
    }

    fn thin_in_rounds(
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
        for driver in drivers {
            *sharers.entry(driver.curve.times.as_ptr()).or_insert(0) += 1;
        }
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
        // An earlier try may have left values in channels that this version has no keys for.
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
    memory::extend(&mut times, halfway)?;
    Ok(times)
}
