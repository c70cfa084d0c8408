//! Finds how the other file's space lies to ours.
//!
//! A joint's matrix in model space is to be `outer * its part's matrix * inner[joint]`. What two files
//! state about units and axes is only a first guess, so their bones are compared. Where the bones
//! overrule it, a warning says so.

use super::axes;
use super::bones::{SharedBone, Span, agree, shared_bones};
use super::notes::Notes;
use super::pairs::Pairs;
use super::source::Source;
use crate::base::error::Result;
use crate::base::order::sort_floats;
use crate::base::warning::WarningKind;
use crate::model::{Axis, Format, Model, Trs, are_alike, inverse};
use crate::process::Conversion;
use glam::{Mat3A, Mat4, Quat, Vec3, Vec3A};

/// By how much the mean cosine between the bones must rise for another up axis to win.
const CLEARLY_BETTER: f32 = 0.15;
/// The least mean cosine between the bones of two poses that are alike.
const ALIKE_POSES: f32 = 0.7;
/// A bone's own scale beyond this factor is a unit, and within it a pose.
const UNIT_LIKE: f32 = 20.0;

pub(super) struct Fit {
    /// The transform from their model space to ours.
    pub(super) outer: Mat4,
    /// By joint: the rotation and the even scale from its space to its part's.
    pub(super) inner: Vec<Trs>,
    pub(super) bones: Vec<SharedBone>,
}

impl Fit {
    /// Compares the two rigs. `worlds` has the joint matrices of the model's rest pose.
    pub(super) fn new(
        model: &Model,
        worlds: &[Mat4],
        source: &Source,
        pairs: &Pairs,
        notes: &mut Notes,
    ) -> Result<Self> {
        let bones = shared_bones(model, worlds, source, |part| source.parts[part].world, pairs);
        let shift = model.skeleton().space.translation.into();
        // An MD5 clip has no rest pose to compare, and by its format's rule it shares its mesh's space.
        if [model.format(), source.model.format()] == [Format::Md5; 2] {
            let inner = vec![Trs::IDENTITY; worlds.len()];
            return Ok(Self { outer: Mat4::from_translation(shift), inner, bones });
        }
        let armatures = Armatures::find(model, worlds, source, pairs)?;
        let stated = stated_scale(model, source);
        let armature_scale = armatures.as_ref().map_or(1.0, |armatures| armatures.scale);
        let units = unit_scale(&bones, stated / armature_scale);
        let scale = units * armature_scale;
        if (scale / stated - 1.0).abs() > 0.01 {
            notes.add(WarningKind::Convention, format!("the clips are scaled by {scale} to fit the model's bones, where the files' units give {stated}"));
        }

        let placement = armatures.and_then(|armatures| armatures.placement(units, shift));
        let (outer, rotation) = match placement {
            Some(placement) => (
                placement,
                Trs::from_matrix(&placement).map_or(Quat::IDENTITY, |transform| transform.rotation),
            ),
            None => {
                let rotation = upright_rotation(model, source, &bones, notes);
                (
                    Mat4::from_scale_rotation_translation(Vec3::splat(scale), rotation, shift),
                    rotation,
                )
            }
        };
        // In a mirror no rotation lays one pose onto the other.
        let rotations_by_joint = if outer.determinant() > 0.0 {
            axes::rotations_by_joint(model, source, pairs, &bones, rotation)?
        } else {
            None
        };
        if rotations_by_joint.is_some() {
            let cause = "the clips' rig lays the axes of its joints differently, so each joint is turned by comparing the two rigs' poses";
            notes.add(WarningKind::Approximated, cause.into());
        }
        let rotations = rotations_by_joint.unwrap_or_else(|| {
            vec![axes::common_rotation(&bones, rotation).conjugate(); worlds.len()]
        });
        let inner =
            |rotation| Trs { rotation, scale: Vec3A::splat(units.recip()), ..Trs::IDENTITY };
        Ok(Self { outer, inner: rotations.into_iter().map(inner).collect(), bones })
    }
}

/// The still nodes above the top bone, in both files.
struct Armatures {
    /// The transform from the space of that bone's parent to model space.
    ours: Mat4,
    theirs: Mat4,
    /// The top bone's offset in its parent's space, in our file and in theirs.
    offsets: Option<(Vec3, Vec3)>,
    /// How much larger our bones' own spaces are than theirs.
    scale: f32,
}

impl Armatures {
    fn find(
        model: &Model,
        worlds: &[Mat4],
        source: &Source,
        pairs: &Pairs,
    ) -> Result<Option<Self>> {
        let Some((joint, part)) = top_bone(model, source, pairs)? else { return Ok(None) };
        let ours = match model.nodes().iter().find(|node| node.joint == Some(joint)) {
            Some(node) => node.parent.map(|parent| model.nodes()[parent].world_matrix()),
            None => model.joints()[joint].parent.map(|parent| worlds[parent]),
        };
        let part = &source.parts[part];
        // Without a parent, the top bone itself holds the shift of the load options.
        let ours =
            ours.unwrap_or(Mat4::from_translation(model.skeleton().space.translation.into()));
        let theirs = part.parent.map_or(Mat4::IDENTITY, |parent| source.parts[parent].world);
        let offsets = Span::new(&ours, &worlds[joint]).zip(Span::new(&theirs, &part.world));
        // In a format without nodes, an armature's scale is in the top bone.
        let (above, with_bone) =
            (size(&ours) / size(&theirs), size(&worlds[joint]) / size(&part.world));
        let is_unit =
            !part.is_scaled && !(UNIT_LIKE.recip()..UNIT_LIKE).contains(&(with_bone / above));
        let scale = snapped(if is_unit && with_bone.is_normal() { with_bone } else { above });
        Ok(Some(Self {
            ours,
            theirs,
            offsets: offsets.map(|(a, b)| (a.in_parent_space, b.in_parent_space)),
            scale,
        }))
    }

    /// If the model's armature has been moved, turned or stretched, and the top bone stands alike within
    /// both, the clips play within that armature. `shift` is that of the model's load options.
    fn placement(&self, units: f32, shift: Vec3) -> Option<Mat4> {
        let (ours, theirs) = self.offsets?;
        let plain = Mat4::from_translation(shift) * Mat4::from_scale(Vec3::splat(size(&self.ours)));
        let is_alike = agree(ours, theirs)
            && (0.75..1.33).contains(&(ours.length() / theirs.length() / units));
        let is_placed = !are_alike(self.ours, plain);
        let has_same_scale =
            (self.scale * size(&self.theirs) / size(&self.ours) - 1.0).abs() < 0.01;
        let placement = self.ours * Mat4::from_scale(Vec3::splat(units)) * inverse(self.theirs)?;
        (is_placed && is_alike && has_same_scale).then_some(placement)
    }
}

/// The first matched joint that moves or has skin, on the way down the largest matched branch.
fn top_bone(model: &Model, source: &Source, pairs: &Pairs) -> Result<Option<(usize, usize)>> {
    let (skeleton, parents) = (model.skeleton(), pairs.matched_parents(model.skeleton()));
    // By joint, and last for none: the matched joint right below it that has the largest branch.
    let mut main_children: Vec<Option<(usize, usize)>> = vec![None; parents.len() + 1];
    for (joint, part) in pairs.part_of_joint.iter().enumerate() {
        let main = &mut main_children[parents[joint].unwrap_or(parents.len())];
        let is_larger = main
            .is_none_or(|(other, _)| skeleton.branch(joint).len() > skeleton.branch(other).len());
        if let Some(part) = part.filter(|_| is_larger) {
            *main = Some((joint, part));
        }
    }
    let highest = main_children[parents.len()];
    // A file without nodes has no armature: its clips say where even a still joint stands.
    let has_armature = !source.model.nodes().is_empty() && model.is_skinned();
    if !has_armature || highest.is_none_or(|(_, part)| source.parts[part].is_moved) {
        return Ok(highest);
    }
    let has_skin = model.joints_with_skin()?;
    let mut line = std::iter::successors(highest, |&(joint, _)| main_children[joint]);
    Ok(line.find(|&(joint, part)| has_skin[joint] || source.parts[part].is_moved).or(highest))
}

fn size(matrix: &Mat4) -> f32 {
    Mat3A::from_mat4(*matrix).as_dmat3().determinant().abs().cbrt() as f32
}

fn stated_scale(model: &Model, source: &Source) -> f32 {
    let (Some(ours), Some(theirs)) = (model.meters_per_unit(), source.model.meters_per_unit())
    else {
        return 1.0;
    };
    snapped((theirs / ours) as f32 / source.change.matrix3.x_axis.length())
}

/// The rotation between the two stated up axes, or none, whichever the bones favour.
fn upright_rotation(
    model: &Model,
    source: &Source,
    bones: &[SharedBone],
    notes: &mut Notes,
) -> Quat {
    let up = source.change.transform_vector3(Vec3::AXES[source.model.up_axis() as usize]);
    let axis = up.abs().max_position();
    let conversion = Conversion::new([Axis::X, Axis::Y, Axis::Z][axis], model.up_axis(), 1.0);
    let stated = Quat::from_mat3a(&conversion.matrix().matrix3);
    // Load options may have turned their up axis to the negative side of another.
    let stated = if up[axis] < 0.0 { stated.conjugate() } else { stated };

    let mean_cosine = |rotation: Quat| {
        let cosine = |bone: &SharedBone| {
            bone.ours
                .in_model_space
                .normalize()
                .dot(rotation * bone.theirs.in_model_space.normalize())
        };
        bones.iter().map(cosine).sum::<f32>() / bones.len().max(1) as f32
    };
    // A file of clips may rest in any frame, and a pose unlike ours shows nothing.
    let wins = |rotation: Quat, other: Quat| {
        mean_cosine(rotation) > ALIKE_POSES.max(mean_cosine(other) + CLEARLY_BETTER)
    };
    if !states_up_axis(model) || !states_up_axis(source.model) {
        return if wins(stated, Quat::IDENTITY) { stated } else { Quat::IDENTITY };
    }
    if wins(Quat::IDENTITY, stated) {
        notes.add(WarningKind::Convention, "the two files state different up axes, but their bones stand alike, so the clips are not turned".into());
        return Quat::IDENTITY;
    }
    stated
}

/// Whether a model's up axis is more than a guess. glTF and FBX state theirs, with their unit, and
/// IQM has a firm custom. Y is just the default.
fn states_up_axis(model: &Model) -> bool {
    let in_file =
        model.skeleton().space.inverse().transform_vector3(Vec3::AXES[model.up_axis() as usize]);
    model.meters_per_unit().is_some() || in_file.abs().max_position() != Axis::Y as usize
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
