//! Makes a model that stands still in a pose.

use super::{Pose, SkinTargets, Strided};
use crate::base::error::Result;
use crate::base::memory;
use crate::model::{
    Attachment, AttributeId, Model, Scene, Skeleton, Transform, Trs, are_alike, inverse,
};
use crate::process;
use glam::Mat4;
use std::sync::Arc;

impl Model {
    /// A copy of the model frozen in a pose, without skeleton or clips. Its nodes stand where the
    /// pose has them, and hide what it hides.
    pub fn posed(&self, pose: &Pose) -> Result<Self> {
        pose.check_owner(self.geometry.identity())?;
        memory::require_room(2 * self.list_bytes() + self.geometry_bytes())?;
        let ids = [AttributeId::POSITION, AttributeId::NORMAL, AttributeId::TANGENT];
        let mut values =
            ids.map(|id| self.layout().provides(id).then(|| vec![[0.0; 4]; pose.vertex_count()]));
        let [positions, normals, tangents] =
            values.each_mut().map(|vectors| vectors.as_deref_mut().map(Strided::from));
        pose.skin(&SkinTargets { positions, normals, tangents })?;
        let streams = ids.into_iter().zip(values).filter_map(|(id, values)| Some((id, values?)));
        let mut frozen = process::freeze(self, streams.collect())?;
        let attachments = self.attachments().iter().zip(pose.attachment_matrices());
        let attachments =
            attachments.map(|(attachment, matrix)| still_attachment(attachment, matrix)).collect();
        frozen.rig.skeleton = Arc::new(Skeleton { attachments, ..Skeleton::default() });
        let mut scene = still_scene(pose)?;
        scene.settle(&mut frozen.geometry.meshes)?;
        frozen.scene = Arc::new(scene);
        frozen.check_scene_range()?;
        Ok(frozen)
    }
}

fn still_attachment(attachment: &Attachment, matrix: &[f32; 16]) -> Attachment {
    let matrix = Mat4::from_cols_array(matrix);
    let moved = Transform { translation: matrix.w_axis.truncate().into(), ..attachment.rest };
    let rest = Trs::from_matrix(&matrix).map_or(moved, Into::into);
    Attachment { rest, influences: Vec::new(), ..attachment.clone() }
}

fn still_scene(pose: &Pose) -> Result<Scene> {
    let mut scene = Scene::clone(&pose.nodes.scene);
    for (number, node) in scene.nodes.iter_mut().enumerate() {
        let local = pose.node_transform(number)?;
        if std::mem::replace(&mut node.local, local) != local {
            node.sheared = None;
        }
        // The host may have set a joint's matrix, which no local transform tells of.
        let above = node.parent.map_or(Mat4::IDENTITY, |parent| pose.world_of(parent));
        if node.joint.take().is_some()
            && !are_alike(above * node.local_matrix(), pose.world_of(number))
            && let Some(back) = inverse(above)
        {
            let matrix = back * pose.world_of(number);
            node.local = Trs::from_matrix(&matrix).map_or(local, Into::into);
            node.sheared = (!are_alike(matrix, node.local_matrix())).then(|| matrix.into());
        }
        node.visibility = pose.nodes.visibility[number];
    }
    Ok(scene)
}
