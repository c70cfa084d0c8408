//! Inverse kinematics: a limb of two bones that reaches for a point, and a joint that aims at one.
//!
//! Both only turn joints. They work in the space of the first joint's parent, so that no scale or
//! mirroring above matters.

use super::Pose;
use super::pose::require_finite;
use crate::base::error::{Error, Result, quoted};
use crate::model::{Skeleton, Trs, slerp};
use glam::{DMat4, DQuat, DVec3, Quat, Vec3, Vec4};

/// One round is exact, unless a joint within the limb scales unevenly.
const MOST_ROUNDS: usize = 24;

/// The sine of the bend, about 20 degrees, from which a limb's own hinge alone counts.
const CLEAR_BEND: f64 = 0.35;

/// A limb's joints: a shoulder, an elbow and a wrist, or their like.
#[derive(Clone, Copy)]
struct Limb<'a> {
    skeleton: &'a Skeleton,
    upper: usize,
    middle: usize,
    end: usize,
}

/// Where a limb's joints are.
struct Points {
    upper: DVec3,
    middle: DVec3,
    end: DVec3,
}

impl Limb<'_> {
    /// The matrix from the space of a joint of the limb to that of the upper joint's parent.
    fn matrix(&self, joint: usize, locals: &[Trs]) -> DMat4 {
        let line = self
            .skeleton
            .ancestry(joint)
            .take_while(|&ancestor| self.skeleton.is_in_branch(ancestor, self.upper));
        self.skeleton.product(line, |ancestor| locals[ancestor])
    }

    fn points(&self, locals: &[Trs]) -> Points {
        let origin = |joint| self.matrix(joint, locals).w_axis.truncate();
        Points { upper: origin(self.upper), middle: origin(self.middle), end: origin(self.end) }
    }

    fn solve(&self, target: DVec3, pole: Option<DVec3>, locals: &mut [Trs]) {
        for _ in 0..MOST_ROUNDS {
            let wanted = self.bend(target, pole, locals);
            self.swing(target, pole, locals);
            let Points { upper, end, .. } = self.points(locals);
            if (end.distance(upper) - wanted).abs() <= 1e-6 * wanted {
                break;
            }
        }
    }

    /// Turns the middle joint about its hinge, until the limb spans as much of the way as it can.
    /// Returns that span.
    fn bend(&self, target: DVec3, pole: Option<DVec3>, locals: &mut [Trs]) -> f64 {
        let Points { upper, middle, end } = self.points(locals);
        let (first, second) = (upper.distance(middle), middle.distance(end));
        let span = upper.distance(target).min(first + second).max((first - second).abs());
        let Some(along) = (middle - upper).try_normalize().filter(|_| second > 0.0) else {
            return span;
        };
        // A limb that is nearly straight shows no hinge to trust, so there it bends away from the pole.
        let aside = |vector: DVec3| vector.normalize_or_zero().reject_from_normalized(along);
        let (bent, is_stretched) = (aside(end - middle), (end - middle).dot(along) > 0.0);
        let doubt = if is_stretched { (CLEAR_BEND - bent.length()).max(0.0) } else { 0.0 };
        let hint = pole.map_or(DVec3::ZERO, |pole| aside(upper - pole).normalize_or_zero());
        let candidates =
            [bent + hint * doubt, aside(target - upper), along.any_orthonormal_vector()];
        let inwards = candidates
            .into_iter()
            .find(|direction| direction.length() > 1e-5)
            .unwrap_or_default()
            .normalize();
        let cosine = ((span * span - first * first - second * second) / (2.0 * first * second))
            .clamp(-1.0, 1.0);
        let wanted = along * cosine + inwards * (1.0 - cosine * cosine).sqrt();

        let parent = self.skeleton.joints[self.middle].parent.unwrap_or(self.upper);
        let to_parent = self.matrix(parent, locals).inverse();
        let [from, to] = [end - middle, wanted].map(|vector| to_parent.transform_vector3(vector));
        rotate(&mut locals[self.middle], arc(from, to));
        span
    }

    /// Turns the whole limb to the target, and then about that line until its middle faces the pole.
    fn swing(&self, target: DVec3, pole: Option<DVec3>, locals: &mut [Trs]) {
        let Points { upper, middle, end } = self.points(locals);
        let mut rotation = arc(end - upper, target - upper);
        if let (Some(pole), Some(line)) = (pole, (rotation * (end - upper)).try_normalize()) {
            let sides = [rotation * (middle - upper), pole - upper];
            let [from, to] = sides.map(|side| side.reject_from_normalized(line));
            if from.length() > 1e-5 * sides[0].length() && to.length() > 1e-5 * sides[1].length() {
                let angle = from.cross(to).dot(line).atan2(from.dot(to));
                rotation = DQuat::from_axis_angle(line, angle) * rotation;
            }
        }
        rotate(&mut locals[self.upper], rotation);
    }
}

/// The shortest rotation from one direction to another, or none if either has no length.
fn arc(from: DVec3, to: DVec3) -> DQuat {
    match (from.try_normalize(), to.try_normalize()) {
        (Some(from), Some(to)) => DQuat::from_rotation_arc(from, to),
        _ => DQuat::IDENTITY,
    }
}

/// Rotates a joint by a rotation in its parent's space, unless the result is not finite.
fn rotate(local: &mut Trs, rotation: DQuat) {
    let turned = (rotation * local.rotation.as_dquat()).normalize().as_quat();
    if turned.is_finite() {
        local.rotation = turned;
    }
}

/// Blends from the rotation `before` to the solved one, by `weight`.
fn weaken(local: &mut Trs, before: Quat, weight: f32) {
    let mixed = slerp(before.into(), local.rotation.into(), weight);
    local.rotation = Quat::from_vec4(mixed.normalize_or(Vec4::W));
}

fn check_request(points: &[[f32; 3]], weight: f32) -> Result<()> {
    require_finite(points.as_flattened().iter().all(|value| value.is_finite()))?;
    if !(0.0..=1.0).contains(&weight) {
        return Err(Error::argument(format!("the weight is {weight}; it must be from 0 to 1")));
    }
    Ok(())
}

impl Pose {
    /// Turns the first two joints of a limb so that the third reaches a point in model space, or comes
    /// as near as it can. Each joint is below the one before, directly or not.
    ///
    /// The middle joint turns towards the point `pole`, or else stays on its side. `weight` goes from 0
    /// for no change to 1. The result lasts until the next time or blend.
    pub fn solve_limb(
        &mut self,
        joints: [usize; 3],
        target: [f32; 3],
        pole: Option<[f32; 3]>,
        weight: f32,
    ) -> Result<()> {
        check_request(&[target, pole.unwrap_or_default()], weight)?;
        for joint in joints {
            self.joint_range(joint, 1)?;
        }
        let skeleton = &*self.player.skeleton;
        for &[above, below] in joints.array_windows() {
            if above == below || !skeleton.is_in_branch(below, above) {
                let label = |joint: usize| {
                    format!("joint {joint} ({})", quoted(&skeleton.joints[joint].name))
                };
                return Err(Error::argument(format!(
                    "{} is not below {}",
                    label(below),
                    label(above)
                )));
            }
        }
        let [upper, middle, end] = joints;
        let target = self.in_parent_space(upper, target);
        let pole = pole.map(|pole| self.in_parent_space(upper, pole));
        let locals = &mut self.values.locals;
        let before = [upper, middle].map(|joint| locals[joint].rotation);
        if target.is_finite() {
            Limb { skeleton, upper, middle, end }.solve(target, pole, locals);
        }
        weaken(&mut locals[upper], before[0], weight);
        weaken(&mut locals[middle], before[1], weight);
        self.compose_branches(upper..upper + 1);
        Ok(())
    }

    /// Turns a joint the shortest way until `axis`, a direction in its own space, points at a point in
    /// model space. `weight` goes from 0 for no change to 1. The result lasts until the next time or blend.
    pub fn aim_joint(
        &mut self,
        joint: usize,
        axis: [f32; 3],
        target: [f32; 3],
        weight: f32,
    ) -> Result<()> {
        check_request(&[axis, target], weight)?;
        self.joint_range(joint, 1)?;
        if axis == [0.0; 3] {
            return Err(Error::argument("the axis has length 0"));
        }
        let target = self.in_parent_space(joint, target);
        let local = &mut self.values.locals[joint];
        let before = local.rotation;
        for _ in 0..MOST_ROUNDS {
            let matrix = self.player.skeleton.local_matrix(joint, local).as_dmat4();
            let now = matrix.transform_vector3(Vec3::from(axis).as_dvec3());
            let rotation = arc(now, target - matrix.w_axis.truncate());
            rotate(local, rotation);
            if rotation.xyz().length() < 1e-6 {
                break;
            }
        }
        weaken(local, before, weight);
        self.compose_branches(joint..joint + 1);
        Ok(())
    }

    /// Takes a point from model space to the space of a joint's parent. The result is not finite if
    /// that parent flattens space.
    fn in_parent_space(&self, joint: usize, point: [f32; 3]) -> DVec3 {
        let skeleton = &self.player.skeleton;
        let parent = skeleton
            .product(skeleton.ancestry(joint).skip(1), |ancestor| self.values.locals[ancestor]);
        parent.inverse().transform_point3(Vec3::from(point).as_dvec3())
    }
}
