//! Skins: their joints, their weights, and how those are blended.

use super::values::matrix;
use crate::assemble::{InfluenceLists, SceneBuilder, SkinJoint};
use crate::base::error::{Error, Place, Result, quoted};
use crate::base::memory::{self, Gather};
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::Influence;
use glam::Mat4;

pub(super) fn skin_of(mesh: &ufbx::Mesh) -> Option<&ufbx::SkinDeformer> {
    skins_with_joints(mesh).next()
}

fn skins_with_joints(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::SkinDeformer> {
    (&mesh.skin_deformers).into_iter().filter(|skin| !skin.clusters.is_empty())
}

/// Adds a skin to the scene and returns its number. A cluster without a bone follows the node
/// `holder`.
pub(super) fn add_skin(
    skin: &ufbx::SkinDeformer,
    holder: usize,
    offset: Option<Mat4>,
    scene: &mut SceneBuilder,
) -> Result<usize> {
    let joint = |cluster: &ufbx::SkinCluster| match &cluster.bone_node {
        Some(bone) => SkinJoint {
            node: bone.element.typed_id as usize,
            inverse_bind: matrix(&cluster.geometry_to_bone),
        },
        None => SkinJoint { node: holder, inverse_bind: offset.unwrap_or_default() },
    };
    let joints = (&skin.clusters).into_iter().map(joint).gather_temporary()?;
    if joints.len() > usize::from(u16::MAX) {
        return Err(Error::too_many_joints(joints.len()));
    }
    if joints.iter().any(|joint| !joint.inverse_bind.is_finite())
        || skin.weights.iter().any(|influence| !(influence.weight as f32).is_finite())
    {
        let name = quoted(&skin.element.name);
        return Err(Error::malformed(format!("skin {name} has a value that is not finite")));
    }
    memory::push(&mut scene.skins, joints).map(|()| scene.skins.len() - 1)
}

pub(super) fn influences_by_point(skin: &ufbx::SkinDeformer) -> Result<InfluenceLists> {
    let mut lists = InfluenceLists::default();
    for vertex in skin.vertices.iter() {
        let own = skin
            .weights
            .iter()
            .skip(vertex.weight_begin as usize)
            .take(vertex.num_weights as usize);
        lists.push(
            own.map(|own| Influence { joint: own.cluster_index as u16, weight: own.weight as f32 }),
        )?;
    }
    Ok(lists)
}

/// Whether to blend joints as dual quaternions. A model blends all its joints in one way, so it
/// takes the way that most of the file's vertices have.
pub(super) fn choose_dual_quaternions(file: &ufbx::Scene, job: &mut Job) -> bool {
    fn shares(skin: &ufbx::SkinDeformer) -> impl Iterator<Item = f64> {
        skin.vertices.iter().filter(|vertex| vertex.num_weights > 1).map(|vertex| vertex.dq_weight)
    }
    let skins = || file.meshes.iter().filter_map(|mesh| Some((mesh, skin_of(mesh)?)));
    let lead: f64 = skins().flat_map(|(_, skin)| shares(skin)).map(|share| share - 0.5).sum();
    let (chosen, way) = if lead > 0.0 { (1.0, "with dual quaternions") } else { (0.0, "linearly") };
    for (mesh, skin) in skins() {
        let name = || quoted(mesh.element.instances.first().map_or("", |node| &node.element.name));
        if shares(skin).any(|share| share != chosen) {
            let cause = format!("all of mesh {} is skinned {way}, like most of the model", name());
            job.warn(WarningKind::Approximated, Place::Whole, cause);
        }
        if skins_with_joints(mesh).count() > 1 {
            let cause = format!("mesh {} is skinned by its first skin alone", name());
            job.warn(WarningKind::Approximated, Place::Whole, cause);
        }
    }
    lead > 0.0
}
