//! Moves clips to another skeleton, or a skeleton and its clips to another space.

use crate::base::error::{Error, Place, Result, quoted};
use crate::base::memory;
use crate::base::order::Order;
use crate::base::warning::{WarningKind, Warnings};
use crate::model::{
    Animation, AnimationType, Attachment, Curve, Curves, Driver, Joint, JointKeys, Keys, Model,
    Motion, Property, Skeleton, Trs,
};
use glam::{Affine3A, Mat4};
use std::collections::HashMap;
use std::sync::Arc;

impl Model {
    /// A model that shares this one's data and also has the clips of `other`, each after its own
    /// of the same type.
    ///
    /// Joints are matched by name, or else by index, and must have the same parents. Joints that
    /// the clips do not name stay at rest. Frame data belongs to the vertices of its own file, and
    /// is left out with a warning. Poses and GPU models of this model fit the new one too.
    pub fn with_animations(&self, other: &Self) -> Result<Self> {
        memory::require_room(self.list_bytes() + 3 * other.motion_bytes())?;
        let (mut clips, mut warnings) = (Vec::new(), Warnings::default());
        for clip in other.rig.animations.iter() {
            if clip.kind.moves_vertices() {
                let cause = format!(
                    "the frame data of animation {} moves the vertices of another file, and is left out",
                    quoted(&clip.name)
                );
                warnings.add(WarningKind::SkippedAnimation, "", Place::Whole, cause);
            }
            if clip.kind.moves_joints() {
                clips.push(skeletal_half(clip, other.skeleton(), self.skeleton()));
            }
        }
        if clips.is_empty() {
            return Err(Error::argument("the file of clips has no animations of joints"));
        }
        let sources = match_joints(self.joints(), other.joints())
            .map_err(|how| Error::argument(format!("the clips do not fit the skeleton: {how}")))?;
        let change = self.skeleton().space * other.skeleton().space.inverse();
        let mut animations = self.rig.animations.to_vec();
        animations.extend(retarget(&clips, self.skeleton(), &sources, &change));
        animations.order_by_key(|animation| animation.kind);
        let mut model = self.clone();
        model.rig.animations = animations.into();
        model.origin.warnings.extend(warnings.into_list());
        Ok(model)
    }
}

/// What the clip leaves at rest must stay at its own file's rest, which may not be ours.
fn skeletal_half(clip: &Animation, theirs: &Skeleton, ours: &Skeleton) -> Animation {
    let Motion::Curves(old) = &clip.motion else { return clip.clone() };
    let mut curves =
        Curves { timetable: old.timetable.clone(), ..Curves::new(old.rate, old.length) };
    for (target, rest) in theirs.rest.iter().enumerate() {
        let drivers = old.drivers_of(target);
        let own = ours
            .rest
            .get(target)
            .filter(|_| ours.joints[target].name == theirs.joints[target].name);
        for property in Property::ALL {
            let value = property.of(rest);
            let held = own.is_none_or(|own| property.of(own) != value);
            let driver = drivers.iter().find(|it| it.property == property).cloned();
            curves.joints.extend(driver.or_else(|| {
                held.then(|| Driver { target, property, curve: Curve::constant(value) })
            }));
        }
    }
    Animation {
        kind: AnimationType::Skeletal,
        motion: Motion::Curves(Arc::new(curves)),
        ..clip.clone()
    }
}

/// For each of our joints, the one of theirs that drives it; or how the two differ.
fn match_joints(ours: &[Joint], theirs: &[Joint]) -> Result<Vec<Option<usize>>, String> {
    let by_name: HashMap<_, _> =
        ours.iter().enumerate().map(|(at, joint)| (&joint.name, at)).collect();
    let named =
        |joint: &Joint| by_name.get(&joint.name).copied().filter(|_| !joint.name.is_empty());
    let agrees_with_index = |(at, joint): (usize, &Joint)| {
        named(joint).is_none() || ours.get(at).is_some_and(|own| own.name == joint.name)
    };
    let by_index = ours.len() == theirs.len() && theirs.iter().enumerate().all(agrees_with_index);
    if !by_index && theirs.iter().all(|joint| named(joint).is_none()) {
        let (theirs, ours) = (theirs.len(), ours.len());
        return Err(format!(
            "they have {theirs} joints and the model has {ours}, with no names in common"
        ));
    }
    let target = |(at, joint): (usize, &Joint)| {
        let found = if by_index { Some(at) } else { named(joint) };
        found.ok_or_else(|| format!("the model has no joint named {}", quoted(&joint.name)))
    };
    let targets = theirs.iter().enumerate().map(target).collect::<Result<Vec<_>, _>>()?;

    let label = |joint: Option<usize>| {
        joint.map_or("none".into(), |at| format!("{at} ({})", quoted(&ours[at].name)))
    };
    let mut sources = vec![None; ours.len()];
    for (source, (joint, &target)) in theirs.iter().zip(&targets).enumerate() {
        let (parent, own) = (joint.parent.map(|parent| targets[parent]), ours[target].parent);
        let [joint, in_clips, in_model] = [Some(target), parent, own].map(label);
        if parent != own {
            return Err(format!(
                "the parent of joint {joint} is {in_model} in the model and {in_clips} in the clips"
            ));
        }
        if sources[target].replace(source).is_some() {
            return Err(format!("two of their joints have the name of joint {joint}"));
        }
    }
    Ok(sources)
}

fn retarget(
    clips: &[Animation],
    skeleton: &Skeleton,
    sources: &[Option<usize>],
    change: &Affine3A,
) -> Vec<Animation> {
    let convert = |old: &Keys| {
        let mut keys =
            Keys { tracks: Vec::new(), rows: old.rows.clone(), row_length: old.row_length };
        for ((joint, &rest), source) in skeleton.joints.iter().zip(&skeleton.rest).zip(sources) {
            let is_root = joint.parent.is_none();
            keys.tracks.push(match source.map(|source| old.tracks[source]) {
                None => JointKeys::Still(rest),
                Some(JointKeys::Still(still)) => JointKeys::Still(still.in_space(change, is_root)),
                Some(JointKeys::Moving(column)) => {
                    let own = keys.rows.iter_mut().skip(column).step_by(old.row_length);
                    own.for_each(|key| *key = key.in_space(change, is_root));
                    JointKeys::Moving(column)
                }
            });
        }
        Arc::new(keys)
    };
    let convert_curves = |old: &Curves| {
        let mut curves = Curves { joints: Vec::new(), ..old.clone() };
        for (target, (joint, source)) in skeleton.joints.iter().zip(sources).enumerate() {
            for driver in source.iter().flat_map(|&source| old.drivers_of(source)) {
                let mut driver = Driver { target, ..driver.clone() };
                move_keys(&mut driver, change, joint.parent.is_none());
                curves.joints.push(driver);
            }
        }
        curves.attachments.iter_mut().for_each(|driver| move_keys(driver, change, true));
        Arc::new(curves)
    };
    let mut converted = HashMap::new();
    let moved = |clip: &Animation| {
        let motion = match &clip.motion {
            Motion::Rows { keys, first_frame } => Motion::Rows {
                keys: converted.entry(Arc::as_ptr(keys)).or_insert_with(|| convert(keys)).clone(),
                first_frame: *first_frame,
            },
            Motion::Curves(curves) => Motion::Curves(convert_curves(curves)),
        };
        Animation { motion, ..clip.clone() }
    };
    clips.iter().map(moved).collect()
}

fn move_keys(Driver { property, curve, .. }: &mut Driver, change: &Affine3A, is_root: bool) {
    curve.change_values(|value, is_slope| property.in_space(value, change, is_root && !is_slope));
}

/// Follows the model's vertices into another space; see `Trs::in_space`.
pub(crate) fn change_space(model: &mut Model, change: &Affine3A) -> Result<()> {
    memory::require_room(model.list_bytes() + 2 * model.motion_bytes())?;
    let mut skeleton = Skeleton::clone(model.skeleton());
    for (joint, rest) in skeleton.joints.iter_mut().zip(&mut skeleton.rest) {
        *rest = rest.in_space(change, joint.parent.is_none());
        joint.rest = (*rest).into();
    }
    for Attachment { rest, .. } in &mut skeleton.attachments {
        *rest = Trs::from(*rest).in_space(change, true).into();
    }
    let (axes, back) = (Mat4::from_mat3a(change.matrix3), Mat4::from(change.inverse()));
    skeleton.set_inverse_binds(|_, old| axes * old * back);
    skeleton.space = *change * skeleton.space;
    let sources: Vec<_> = (0..skeleton.joints.len()).map(Some).collect();
    model.rig.animations = retarget(&model.rig.animations, &skeleton, &sources, change).into();
    model.rig.skeleton = Arc::new(skeleton);
    Arc::make_mut(&mut model.scene).change_space(change, &mut model.geometry.meshes)?;
    model.check_motion_range()
}
