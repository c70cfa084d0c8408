//! Flattens a tree of nodes, as glTF and FBX have it, into a model.
//!
//! Vertices go to model space, once for each node that shows them. Nodes that skin or move become
//! joints, and the meshes below them follow those joints with weight 1.

mod part;
mod rig;
mod vertices;

pub(super) use part::Part;

use super::job::Job;
use crate::error::{Error, Place, Result, quoted};
use crate::limits;
use crate::memory;
use crate::model::{
    Animation, AnimationType, Curves, Format, Material, Model, MorphTarget, Motion, Trs,
};
use glam::Mat4;
use rig::Rig;
use std::sync::Arc;

pub(super) struct Node {
    pub(super) name: String,
    /// It comes before the node.
    pub(super) parent: Option<usize>,
    pub(super) rest: Trs,
    /// The same, with any shear.
    pub(super) matrix: Mat4,
    pub(super) role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// What it becomes follows from how it is used.
    Plain,
    Bone,
    /// It stays an attachment even if clips move it.
    Attachment,
    /// It is neither a joint nor an attachment unless it has to be.
    Structure,
}

/// Each joint's node, and the matrix from the mesh's space to that node's.
pub(super) type Skin = Vec<(usize, Mat4)>;

pub(super) struct Clip {
    pub(super) name: String,
    /// Its joint drivers aim at nodes. Time is in seconds.
    pub(super) curves: Curves,
    pub(super) fps: f32,
    pub(super) loops: bool,
}

#[derive(Default)]
pub(super) struct Scene {
    pub(super) nodes: Vec<Node>,
    pub(super) skins: Vec<Skin>,
    pub(super) parts: Vec<Part>,
    pub(super) targets: Vec<MorphTarget>,
    pub(super) clips: Vec<Clip>,
    /// Of the parts so far.
    corners: usize,
}

impl Scene {
    /// One mesh can be shown by any number of nodes, so a small file can ask for much.
    pub(super) fn add(&mut self, part: Part) -> Result<()> {
        memory::charge::<u8>(2 * (part.mesh.name.len() + part.mesh.object.len()))?;
        self.corners += part.indices.len().max(part.positions.len());
        if self.corners > u32::MAX as usize / 4 {
            return Err(Error::too_large(
                "its meshes, once for each node, pass the limit of 4 GiB",
            ));
        }
        memory::extend(&mut self.parts, (!part.indices.is_empty()).then_some(part))
    }

    pub(super) fn into_model(
        mut self,
        format: Format,
        materials: Vec<Material>,
        job: &mut Job,
    ) -> Result<Model> {
        limits::check_depth(
            self.nodes.len(),
            self.nodes.iter().map(|node| node.parent).enumerate(),
        )?;
        memory::probe(1024 * (self.nodes.len() + self.parts.len()))?;
        let mut rig = Rig::new(&self);
        self.parts.sort_by_key(|part| part.primitive);
        let has_normals =
            job.options.wants_normals() || self.parts.iter().any(|it| !it.normals.is_empty());
        let is_generated = self.parts.iter().all(|it| it.normals.is_empty());
        for part in &mut self.parts {
            let is_split = has_normals && part.normals.is_empty();
            match is_split {
                true => memory::claim(part.split_bytes())?,
                false => memory::probe(part.working_bytes())?,
            }
            part.repair(job);
            part.drop_unused_vertices();
            if is_split {
                part.add_flat_normals();
            }
        }
        // Skins go first, so that their joints keep the files' own inverse bind matrices.
        let (skinned, rigid): (Vec<_>, Vec<_>) =
            self.parts.iter_mut().partition(|part| part.skin.is_some());
        for part in skinned.into_iter().chain(rigid) {
            let follows_node =
                part.skin.is_none() || part.influences.iter().any(|it| it.is_empty());
            let (matrix, joints) =
                rig.bind(part.node, part.skin.map(|skin| &self.skins[skin]), follows_node);
            rig.joint_count()?;
            memory::claim(
                joints.len() * 4 + part.positions.len() * if joints == [None] { 0 } else { 64 },
            )?;
            part.place(matrix, &joints);
        }
        rig.bind_attachments();
        let joints = rig.joint_count()?;
        let mut model = vertices::assemble(&mut self.parts, format, joints, self.targets, job)?;
        model
            .layout
            .attributes
            .iter_mut()
            .filter(|it| it.name == "normal")
            .for_each(|it| it.generated = is_generated);

        let mut animations = Vec::new();
        for Clip { name, mut curves, fps, loops } in self.clips {
            rig.retarget(&mut curves);
            let moves_vertices = !curves.weights.is_empty() || !curves.attachments.is_empty();
            let Some(kind) = AnimationType::from_code(
                u32::from(!curves.joints.is_empty()) + 2 * u32::from(moves_vertices),
            ) else {
                job.warn(
                    "empty animations",
                    Place::Whole,
                    format!("animation {} moves nothing and is skipped", quoted(&name)),
                );
                continue;
            };
            let mut lists: Vec<_> = curves.each_curve().map(|curve| &curve.times).collect();
            lists.dedup();
            let mut times: Vec<_> = lists.into_iter().flat_map(|it| it.iter().copied()).collect();
            times.append(&mut curves.timetable);
            times.sort_by(f32::total_cmp);
            times.dedup();
            curves.timetable = times;
            let (frames, fps) = (curves.timetable.len(), Animation::usable_fps(fps));
            animations.push(Animation {
                name,
                kind,
                frames,
                fps,
                loops,
                motion: Motion::Curves(Arc::new(curves)),
            });
        }
        animations.sort_by_key(|animation| animation.kind);
        model.animations = animations.into();
        model.skeleton = Arc::new(rig.finish()?);
        model.materials = materials;
        if model.meshes.is_empty() && model.animations.is_empty() {
            job.warn("empty models", Place::Whole, "the file has no meshes");
        }
        Ok(model)
    }
}
