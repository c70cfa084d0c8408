//! Finds how the other file's space, and the space of each of its parts, lie to ours.
//!
//! A joint's matrix in model space is to be `outer * part's matrix * inner[joint]`. What two files state
//! about units and axes is only a first guess, so their bones are compared. A file of clips may rest in
//! any pose, but a bone's offset within its parent's space is the same in all, so offsets count most.

use super::pairs::Pairs;
use super::source::Source;
use crate::base::order::sort_floats;
use crate::model::{Axis, Model, Trs, inverse};
use crate::process::Conversion;
use glam::{Mat3A, Mat4, Quat, Vec3, Vec3A};

/// Two directions with a smaller cosine do not agree.
const AGREEING: f32 = 0.9;

/// The way from a matched joint to the next matched one below it, in one of the two files.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) in_parent_space: Vec3,
    pub(super) in_model_space: Vec3,
}

impl Span {
    /// `None` for a span that is lost in rounding.
    fn new(parent: &Mat4, child: &Mat4) -> Option<Self> {
        let (from, to) = (parent.w_axis.truncate(), child.w_axis.truncate());
        let span = Self {
            in_parent_space: inverse(*parent)?.transform_vector3(to - from),
            in_model_space: to - from,
        };
        let is_long = span.in_model_space.length() > 1e-4 * from.length();
        (is_long && span.in_parent_space.length().is_normal()).then_some(span)
    }
}

/// A bone that both files have.
pub(super) struct SharedBone {
    pub(super) parent: usize,
    pub(super) joint: usize,
    pub(super) ours: Span,
    pub(super) theirs: Span,
}

pub(super) struct Fit {
    pub(super) outer: Mat4,
    /// By joint: a rotation and an even scale.
    pub(super) inner: Vec<Trs>,
    pub(super) bones: Vec<SharedBone>,
}

impl Fit {
    /// `worlds` has the model's rest pose.
    pub(super) fn new(model: &Model, worlds: &[Mat4], source: &Source, pairs: &Pairs) -> Self {
        let bones = shared_bones(model, worlds, source, pairs);
        let stated = stated_scale(model, source);
        let armature = armature_scale(worlds, source, pairs, bones.is_empty());
        let units = unit_scale(&bones, stated / armature);

        let stated_turn = stated_turn(model, source);
        let in_model_space = |turn: Quat| {
            misfits(&bones, |bone| (bone.ours.in_model_space, turn * bone.theirs.in_model_space))
        };
        let in_parent_space = |turn: Quat| {
            misfits(&bones, |bone| (bone.ours.in_parent_space, turn * bone.theirs.in_parent_space))
        };
        // The stated axes hold, unless most bones show that the file already stands upright.
        let is_upright = 2 * in_model_space(Quat::IDENTITY) < bones.len()
            && in_model_space(Quat::IDENTITY) < in_model_space(stated_turn);
        let turn = if is_upright { Quat::IDENTITY } else { stated_turn };
        // An exporter turns either each joint's axes or just the root.
        let is_root_turned = in_parent_space(Quat::IDENTITY) < in_parent_space(turn);
        let joint_turn = if is_root_turned { Quat::IDENTITY } else { turn };
        let has_own_axes = in_model_space(turn) + 2 <= in_parent_space(joint_turn);

        let shift = model.skeleton().space.translation.into();
        let outer =
            Mat4::from_scale_rotation_translation(Vec3::splat(units * armature), turn, shift);
        let inner = Trs {
            rotation: joint_turn.conjugate(),
            scale: Vec3A::splat(units.recip()),
            ..Trs::IDENTITY
        };
        let mut fit = Self { outer, inner: vec![inner; worlds.len()], bones };
        if has_own_axes {
            fit.turn_each_joint(model, worlds, source, pairs, turn);
        }
        fit
    }

    /// For rigs that lay the axes of their joints differently. Each joint gets the turn between the
    /// two rest poses, once its bone has been swung from theirs to ours, as from a T pose to an A pose.
    fn turn_each_joint(
        &mut self,
        model: &Model,
        worlds: &[Mat4],
        source: &Source,
        pairs: &Pairs,
        turn: Quat,
    ) {
        let mut below = vec![Vec::new(); worlds.len()];
        self.bones.iter().for_each(|bone| below[bone.parent].push(bone));
        let mut swings = vec![Quat::IDENTITY; worlds.len()];
        for bone in &model.skeleton().bones {
            let mut swing = bone.parent.map_or(turn, |parent| swings[parent]);
            if let [only] = below[bone.joint][..] {
                let (from, to) = (swing * only.theirs.in_model_space, only.ours.in_model_space);
                swing =
                    (Quat::from_rotation_arc(from.normalize(), to.normalize()) * swing).normalize();
            }
            swings[bone.joint] = swing;
            let theirs = pairs.part_of_joint[bone.joint]
                .and_then(|part| Trs::from_matrix(&source.parts[part].world));
            if let (Some(theirs), Some(ours)) = (theirs, Trs::from_matrix(&worlds[bone.joint])) {
                self.inner[bone.joint].rotation =
                    ((swing * theirs.rotation).conjugate() * ours.rotation).normalize();
            }
        }
    }
}

fn shared_bones(model: &Model, worlds: &[Mat4], source: &Source, pairs: &Pairs) -> Vec<SharedBone> {
    let parents = pairs.matched_parents(model.skeleton());
    let shared = |joint: usize| {
        let (parent, part) = (parents[joint]?, pairs.part_of_joint[joint]?);
        let above =
            pairs.part_of_joint[parent].filter(|&above| source.is_below(part, Some(above)))?;
        let theirs = Span::new(&source.parts[above].world, &source.parts[part].world)?;
        Some(SharedBone {
            parent,
            joint,
            ours: Span::new(&worlds[parent], &worlds[joint])?,
            theirs,
        })
    };
    (0..worlds.len()).filter_map(shared).collect()
}

/// The number of bones whose two directions do not agree.
fn misfits(bones: &[SharedBone], directions: impl Fn(&SharedBone) -> (Vec3, Vec3)) -> usize {
    let pairs = bones.iter().map(directions);
    pairs.filter(|(ours, theirs)| ours.normalize().dot(theirs.normalize()) < AGREEING).count()
}

fn stated_scale(model: &Model, source: &Source) -> f32 {
    let (Some(ours), Some(theirs)) = (model.meters_per_unit(), source.model.meters_per_unit())
    else {
        return 1.0;
    };
    snapped((theirs / ours) as f32 / source.change.matrix3.x_axis.length())
}

fn stated_turn(model: &Model, source: &Source) -> Quat {
    let up = source.change.transform_vector3(Vec3::AXES[source.model.up_axis() as usize]);
    let axis = up.abs().max_position();
    let conversion = Conversion::new([Axis::X, Axis::Y, Axis::Z][axis], model.up_axis(), 1.0);
    let rotation = Quat::from_mat3a(&conversion.matrix().matrix3);
    // Load options may have turned their up axis to the negative side of another.
    if up[axis] < 0.0 { rotation.conjugate() } else { rotation }
}

/// How much larger our joints' own spaces are than theirs, as under an armature that is scaled.
fn armature_scale(worlds: &[Mat4], source: &Source, pairs: &Pairs, lacks_bones: bool) -> f32 {
    let size =
        |matrix: &Mat4| Mat3A::from_mat4(*matrix).as_dmat3().determinant().abs().cbrt() as f32;
    let matched = worlds.iter().zip(&pairs.part_of_joint);
    let ratios =
        matched.filter_map(|(ours, &part)| Some(size(ours) / size(&source.parts[part?].world)));
    let ratio =
        median(&mut ratios.filter(|ratio| ratio.is_normal()).collect::<Vec<_>>()).unwrap_or(1.0);
    // A small difference may just be the frame in which their file rests.
    let may_be_posed = lacks_bones || source.parts.iter().any(|part| part.is_scaled);
    if may_be_posed && (0.25..4.0).contains(&ratio) { 1.0 } else { snapped(ratio) }
}

/// The factor from their offsets to ours. Between bodies of other proportions it is one of units alone.
fn unit_scale(bones: &[SharedBone], stated: f32) -> f32 {
    let ratio = |bone: &SharedBone| {
        bone.ours.in_parent_space.length() / bone.theirs.in_parent_space.length()
    };
    let mut ratios: Vec<_> = bones.iter().map(ratio).filter(|ratio| ratio.is_normal()).collect();
    let Some(middle) = median(&mut ratios) else { return snapped(stated) };
    let alike = ratios.iter().filter(|&&ratio| (ratio / middle - 1.0).abs() < 0.01).count();
    if alike >= 2 && 4 * alike >= 3 * ratios.len() {
        return snapped(middle);
    }
    let gap = |factor: f32| (factor / middle).ln().abs();
    let usual = [1.0, snapped(stated), 100.0, 0.01, 1000.0, 0.001];
    usual.into_iter().min_by(|&a, &b| gap(a).total_cmp(&gap(b))).unwrap_or(1.0)
}

/// Rounding must not scale clips that already fit.
fn snapped(factor: f32) -> f32 {
    if factor.is_normal() && (factor - 1.0).abs() > 1e-3 { factor } else { 1.0 }
}

fn median(values: &mut [f32]) -> Option<f32> {
    sort_floats(values);
    values.get(values.len() / 2).copied()
}
