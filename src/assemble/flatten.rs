//! Flattens a scene into a model.
//!
//! Vertices go to model space, once for each node that shows them. Nodes that skin or move become
//! joints, and the meshes below them follow those joints with weight 1.

use super::builder::Builder;
use super::clips;
use super::place::Part;
use super::placing::Placing;
use super::rig::RigBuilder;
use super::scene::{Placement, Scene};
use super::surface::Surface;
use crate::base::error::{Result, quoted};
use crate::base::limits;
use crate::base::memory::{self, Gather, Temporary};
use crate::base::order::Order;
use crate::base::parallel::Threads;
use crate::base::warning::WarningKind;
use crate::model::{
    Attribute, AttributeId, Geometry, Influence, Layout, Mesh, Pack, Rig, check_buffer_size,
};
use glam::Mat4;

pub(crate) struct Flattened {
    pub(crate) geometry: Geometry,
    pub(crate) rig: Rig,
    /// The meshes whose tangents are arbitrary, because only others have tangents.
    pub(crate) meshes_without_tangents: Vec<usize>,
}

impl Scene<'_> {
    /// The surfaces have been through [`Surface::repair`].
    pub(crate) fn flatten(
        mut self,
        wants_normals: bool,
        threads: Threads,
        warn: &mut dyn FnMut(WarningKind, String),
    ) -> Result<Flattened> {
        limits::check_depth(
            self.nodes.len(),
            self.nodes.iter().map(|node| node.parent).enumerate(),
        )?;
        let mut rig = RigBuilder::new(&self)?;
        let surfaces = &self.surfaces;
        self.placements.retain(|placement| surfaces[placement.surface].corners.count() > 0);
        if !self.placements.is_sorted_by_key(|placement| placement.mesh.primitive) {
            memory::require_room(size_of_val(&self.placements[..]))?;
            self.placements.order_by_key(|placement| placement.mesh.primitive);
        }
        let has_own_normals = self.shown().any(|surface| surface.has(AttributeId::NORMAL));
        if wants_normals || has_own_normals {
            self.add_missing_normals()?;
        }

        let placings = self.bind(&mut rig)?;
        rig.bind_attachments();
        let is_skinned =
            placings.iter().any(|placing| !placing.joints.is_empty() || placing.carrier.is_some());
        let joints = rig.joint_count()?;
        let layout = self.choose_layout(is_skinned.then_some(joints), has_own_normals)?;
        let (mut builder, mut meshes_without_tangents) = (Builder::default(), Vec::new());
        let (mut placements, mut placings) = (std::mem::take(&mut self.placements), placings);
        for (number, (placement, placing)) in
            placements.drain(..).zip(placings.drain(..)).enumerate()
        {
            let (surface, first_target) =
                (&self.surfaces[placement.surface], placement.first_target);
            builder.add_part(Part {
                surface,
                placing: Some(placing),
                first_target,
                is_one_mesh: true,
            })?;
            builder.add_mesh(Mesh { count: surface.corners.count(), ..placement.mesh })?;
            if layout.provides(AttributeId::TANGENT)
                && !surface.has(AttributeId::TANGENT)
                && surface.has(AttributeId::TEXCOORD)
            {
                memory::push(&mut meshes_without_tangents, number)?;
            }
        }
        drop((placements, placings));
        let geometry = builder.finish(layout, std::mem::take(&mut self.targets), threads)?;

        let mut animations = Vec::new();
        for mut clip in self.clips.drain(..) {
            rig.retarget(&mut clip.curves)?;
            let name = quoted(&clip.name);
            match clips::finish(clip)? {
                Some(animation) => memory::push(&mut animations, animation)?,
                None => warn(
                    WarningKind::SkippedAnimation,
                    format!("animation {name} moves nothing and is skipped"),
                ),
            }
        }
        if geometry.meshes.is_empty() && animations.is_empty() {
            warn(WarningKind::Empty, "the file has no meshes".into());
        }
        Ok(Flattened {
            geometry,
            rig: Rig::new(rig.finish()?, animations),
            meshes_without_tangents,
        })
    }

    /// The surface of each placement.
    fn shown(&self) -> impl Iterator<Item = &Surface<'_>> {
        self.placements.iter().map(|placement| &self.surfaces[placement.surface])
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
            let surface = &mut self.surfaces[placement.surface];
            if !surface.has(AttributeId::NORMAL) {
                surface.add_flat_normals()?;
            }
        }
        Ok(())
    }

    /// Skins go first, so that their joints keep the file's own inverse bind matrices.
    fn bind(&self, rig: &mut RigBuilder) -> Result<Temporary<Placing>> {
        let unbound = Placing { matrix: Mat4::IDENTITY, joints: Vec::new(), carrier: None };
        let mut placings = Temporary::from(memory::filled(unbound, self.placements.len())?);
        let mut reaches = self.surfaces.iter().map(|_| None).gather_temporary()?;
        for (placement, placing) in self.placements.iter().zip(placings.iter_mut()) {
            let Placement { surface, node, skin: Some(skin), .. } = *placement else { continue };
            let reach =
                *reaches[surface].get_or_insert_with(|| self.surfaces[surface].joint_reach());
            let skin = &self.skins[skin];
            reach
                .check(skin.len())
                .map_err(|error| error.within(format!("mesh {}", quoted(&placement.mesh.name))))?;
            *placing = rig.bind(node, skin, reach.has_unweighted_vertices)?;
        }
        for (placement, placing) in self.placements.iter().zip(placings.iter_mut()) {
            if placement.skin.is_none() {
                *placing = rig.bind(placement.node, &[], true)?;
            }
        }
        Ok(placings)
    }

    /// `joints` is their number, if they move any vertex.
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
        attributes.extend(joints.into_iter().flat_map(Influence::attributes));
        let mut layout = Layout::packed(attributes)?;
        if layout.provides(AttributeId::TANGENT) {
            layout.sign_pack = Pack::TangentW;
        }
        Ok(layout)
    }
}
