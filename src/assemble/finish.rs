//! Turns a described scene into a model.
//!
//! Nodes that skin or move become joints. To flatten, vertices go to model space, once for each node
//! that shows them, and the meshes below a joint follow it with weight 1. In a kept scene only
//! skinned meshes do; the others are stored once, as they are.

use super::builder::Builder;
use super::clips;
use super::influences::JointReach;
use super::place::Part;
use super::placing::Placing;
use super::rig::RigBuilder;
use super::scene::{Placement, Role, SceneBuilder};
use super::surface::Surface;
use crate::base::error::{Result, quoted};
use crate::base::limits;
use crate::base::memory::{self, Gather, Temporary};
use crate::base::order::Order;
use crate::base::parallel::Threads;
use crate::base::warning::WarningKind;
use crate::model::{
    Animation, Attribute, AttributeId, Geometry, Influence, Layout, Mesh, Pack, Rig, Scene,
    Skeleton, check_buffer_size,
};
use glam::Mat4;

pub(crate) struct Finished {
    pub(crate) geometry: Geometry,
    pub(crate) scene: Scene,
    pub(crate) rig: Rig,
    /// The meshes whose tangents are arbitrary, because only others have tangents.
    pub(crate) meshes_without_tangents: Vec<usize>,
}

/// A node, and one of the model's meshes that it shows.
#[derive(Clone, Copy)]
pub(super) struct Showing {
    pub(super) node: u32,
    pub(super) mesh: u32,
}

impl SceneBuilder<'_> {
    /// Builds the geometry, the scene and the rig. Every surface must have been through
    /// [`Surface::repair`].
    pub(crate) fn finish(
        mut self,
        wants_normals: bool,
        threads: Threads,
        warn: &mut dyn FnMut(WarningKind, String),
    ) -> Result<Finished> {
        limits::check_depth(
            self.nodes.len(),
            self.nodes.iter().map(|node| node.parent).enumerate(),
        )?;
        let showings = self.choose_stored_placements()?;
        let reaches = self.check_skins(warn)?;
        self.list_ancestors();
        let mut rig = RigBuilder::new(&self, showings.iter().map(|showing| showing.node as usize))?;
        let has_own_normals = self.shown().any(|surface| surface.has(AttributeId::NORMAL));
        if wants_normals || has_own_normals {
            self.add_missing_normals()?;
        }

        let placings = self.bind(&mut rig, &reaches)?;
        rig.bind_attachments();
        let is_skinned =
            placings.iter().any(|placing| !placing.joints.is_empty() || placing.carrier.is_some());
        let joints = rig.joint_count()?;
        let layout = self.choose_layout(is_skinned.then_some(joints), has_own_normals)?;
        let lacks_tangents = |surface: &Surface| {
            layout.provides(AttributeId::TANGENT)
                && !surface.has(AttributeId::TANGENT)
                && surface.has(AttributeId::TEXCOORD)
        };
        let lacking = self.shown().enumerate().filter(|(_, surface)| lacks_tangents(surface));
        let meshes_without_tangents = lacking.map(|(mesh, _)| mesh).gather()?;
        let mut geometry = self.build_geometry(layout, placings, threads)?;

        self.clips.iter_mut().try_for_each(|clip| rig.retarget(&mut clip.curves))?;
        let (mut skeleton, parts) = rig.finish()?;
        skeleton.blends_dual_quaternions = self.blends_dual_quaternions;
        let animations = self.finish_clips(&skeleton, warn)?;
        if geometry.meshes.is_empty() && animations.is_empty() {
            warn(WarningKind::Empty, "the file has no meshes".into());
        }
        let mut scene = self.into_scene(showings, &parts)?;
        scene.settle(&mut geometry.meshes)?;
        Ok(Finished {
            geometry,
            scene,
            rig: Rig::new(skeleton, animations),
            meshes_without_tangents,
        })
    }

    /// Leaves one placement for each of the model's meshes, in their order. Returns which node
    /// shows which of those meshes.
    fn choose_stored_placements(&mut self) -> Result<Temporary<Showing>> {
        let mut all = std::mem::take(&mut self.placements);
        let primitive = |placement: &Placement| self.surface_of(placement).primitive;
        if !all.is_sorted_by_key(primitive) {
            memory::require_room(size_of_val(&all[..]))?;
            all.order_by_key(primitive);
        }
        let mut showings = Temporary::from(memory::with_room(all.len())?);
        // By source mesh: its latest rigid copy in the model.
        let mut latest = Temporary::from(memory::filled(None, self.meshes.len())?);
        for &placement in all.iter() {
            // Morph targets belong to their node, and so do the vertices that they move.
            let has_same_targets = |&mesh: &usize| {
                self.surface_of(&placement).shapes.is_empty()
                    || self.placements[mesh].first_target == placement.first_target
            };
            let is_shared = self.is_in_node_space(&placement);
            let known = latest[placement.mesh].filter(|_| is_shared).filter(has_same_targets);
            let mesh = known.unwrap_or(self.placements.len());
            if known.is_none() {
                memory::push(&mut self.placements, placement)?;
            }
            if is_shared {
                latest[placement.mesh] = Some(mesh);
            }
            showings.push(Showing { node: placement.node as u32, mesh: mesh as u32 });
        }
        Ok(showings)
    }

    fn is_in_node_space(&self, placement: &Placement) -> bool {
        self.scene.is_kept && placement.skin.is_none()
    }

    /// Checks that each skin has the joints that its surface names. Returns what each skinned
    /// surface asks of its skins.
    fn check_skins(
        &mut self,
        warn: &mut dyn FnMut(WarningKind, String),
    ) -> Result<Temporary<Option<JointReach>>> {
        let mut reaches = Temporary::from(memory::filled(None, self.surfaces.len())?);
        for placement in self.placements.iter() {
            let Some(skin) = placement.skin else { continue };
            let mesh = &self.meshes[placement.mesh];
            let name = mesh.name.as_ref().unwrap_or(&self.nodes[placement.object].name);
            let surface = &mut self.surfaces[mesh.surface];
            let reach: &mut JointReach =
                reaches[mesh.surface].get_or_insert_with(|| surface.joint_reach());
            if reach.is_broken
                && let count @ 1.. = surface.influences.clear_non_finite_weights()?
            {
                let name = quoted(name);
                let cause =
                    format!("{count} weights of mesh {name} are not finite, and count as 0");
                warn(WarningKind::Repaired, cause);
                *reach = surface.joint_reach();
            }
            reach
                .check(self.skins[skin].len())
                .map_err(|error| error.within(format!("mesh {}", quoted(name))))?;
            // Vertices without weights follow their node, which the host may move.
            if self.scene.is_kept && reach.has_unweighted_vertices {
                self.nodes[placement.node].role = Role::Bone;
            }
        }
        Ok(reaches)
    }

    fn build_geometry(
        &mut self,
        layout: Layout,
        mut placings: Temporary<Placing>,
        threads: Threads,
    ) -> Result<Geometry> {
        let (mut builder, targets) = (Builder::default(), std::mem::take(&mut self.targets));
        for (placement, placing) in self.placements.iter().zip(placings.drain(..)) {
            let (source, surface) = (&self.meshes[placement.mesh], self.surface_of(placement));
            let object = &self.nodes[placement.object].name;
            builder.add_part(Part {
                surface,
                placing: Some(placing),
                first_target: placement.first_target,
                is_one_mesh: true,
            })?;
            builder.add_mesh(Mesh {
                name: memory::text(source.name.as_ref().unwrap_or(object))?,
                object: memory::text(object)?,
                material: source.material,
                variants: source.variants.clone(),
                in_node_space: self.is_in_node_space(placement),
                extras: source.extras.clone(),
                ..Mesh::new(surface.primitive, 0..surface.corners.count())
            })?;
        }
        drop(placings);
        builder.finish(layout, targets, threads)
    }

    fn finish_clips(
        &mut self,
        skeleton: &Skeleton,
        warn: &mut dyn FnMut(WarningKind, String),
    ) -> Result<Vec<Animation>> {
        let mut animations = Vec::new();
        let fixed_rest = (!self.scene.is_kept).then_some(&skeleton.rest[..]);
        for clip in self.clips.drain(..) {
            let name = quoted(&clip.name);
            match clips::finish(clip, fixed_rest)? {
                Some(animation) => memory::push(&mut animations, animation)?,
                None => warn(
                    WarningKind::SkippedAnimation,
                    format!("animation {name} moves nothing and is skipped"),
                ),
            }
        }
        Ok(animations)
    }

    /// The surface of each placement.
    fn shown(&self) -> impl Iterator<Item = &Surface<'_>> {
        self.placements.iter().map(|placement| self.surface_of(placement))
    }

    fn add_missing_normals(&mut self) -> Result<()> {
        const POSITION_AND_NORMAL: usize = 24;
        let vertices = |surface: &Surface| {
            if surface.has(AttributeId::NORMAL) {
                surface.vertex_count()
            } else {
                surface.corners.count()
            }
        };
        let total = self.shown().map(vertices).fold(0, usize::saturating_add);
        check_buffer_size(total.saturating_mul(POSITION_AND_NORMAL))?;
        for placement in self.placements.iter() {
            let surface = &mut self.surfaces[self.meshes[placement.mesh].surface];
            if !surface.has(AttributeId::NORMAL) {
                surface.add_flat_normals()?;
            }
        }
        Ok(())
    }

    /// Works out how each placement goes into model space. Skinned ones go first, so that their
    /// joints keep the file's own inverse bind matrices.
    fn bind(
        &self,
        rig: &mut RigBuilder,
        reaches: &[Option<JointReach>],
    ) -> Result<Temporary<Placing>> {
        let unbound = Placing { matrix: Mat4::IDENTITY, joints: Vec::new(), carrier: None };
        let mut placings = Temporary::from(memory::filled(unbound, self.placements.len())?);
        for (placement, placing) in self.placements.iter().zip(placings.iter_mut()) {
            let mesh = &self.meshes[placement.mesh];
            if let (Some(skin), Some(reach)) = (placement.skin, reaches[mesh.surface]) {
                let follows_node = reach.has_unweighted_vertices;
                *placing =
                    rig.bind(placement.node, mesh.offset, &self.skins[skin], follows_node)?;
            }
        }
        for (placement, placing) in self.placements.iter().zip(placings.iter_mut()) {
            let offset = self.meshes[placement.mesh].offset;
            if self.is_in_node_space(placement) {
                placing.matrix = offset.unwrap_or_default();
            } else if placement.skin.is_none() {
                *placing = rig.bind(placement.node, offset, &[], true)?;
            }
        }
        Ok(placings)
    }

    /// Chooses a layout with every attribute that any shown surface has. `joints` is the number of
    /// joints, or `None` if they move no vertex.
    fn choose_layout(&self, joints: Option<usize>, has_own_normals: bool) -> Result<Layout> {
        const FLOATS: [(AttributeId, u8); 5] = [
            (AttributeId::TEXCOORD, 2),
            (AttributeId::NORMAL, 3),
            (AttributeId::TANGENT, 4),
            (AttributeId::COLOR, 4),
            (AttributeId::TEXCOORD1, 2),
        ];
        let mut attributes = vec![Attribute::floats(AttributeId::POSITION, 3)];
        for (id, components) in FLOATS {
            if self.shown().any(|surface| surface.has(id)) {
                let generated = id == AttributeId::NORMAL && !has_own_normals;
                attributes.push(Attribute { generated, ..Attribute::floats(id, components) });
            }
        }
        if let Some(count) = joints {
            attributes.extend(Influence::attributes(count));
        }
        attributes.extend_from_slice(&self.custom_attributes);
        let mut layout = Layout::packed(attributes)?;
        if layout.provides(AttributeId::TANGENT) {
            layout.sign_pack = Pack::TangentW;
        }
        Ok(layout)
    }
}
