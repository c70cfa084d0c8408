//! Changes of convention: axes, units, origin, the direction of V and the width of indices.

use super::rebuild::{edit, rebuild, unpack};
use crate::assemble::Picks;
use crate::base::error::{Error, Result};
use crate::base::memory::Temporary;
use crate::model::{
    Attribute, AttributeId, Axis, Bounds, ComponentType, IndexWidth, Model, UvOrigin,
};
use glam::{Affine3A, Mat3, Vec3};
use std::sync::Arc;

/// A quarter turn that takes one up axis to another, or a mirroring, and a uniform scale.
#[derive(Clone, Copy)]
pub(crate) struct Conversion {
    up_axis: Axis,
    rotation: Mat3,
    scale: f32,
}

impl Conversion {
    pub(crate) fn new(from: Axis, to: Axis, scale: f32) -> Self {
        let mut columns = Vec3::AXES;
        if from != to {
            columns[from as usize] = Vec3::AXES[to as usize];
            columns[to as usize] = -Vec3::AXES[from as usize];
        }
        let [x, y, z] = columns;
        Self { up_axis: to, rotation: Mat3::from_cols(x, y, z), scale }
    }

    fn changes_nothing(&self) -> bool {
        self.rotation == Mat3::IDENTITY && self.scale == 1.0
    }

    pub(crate) fn matrix(&self) -> Affine3A {
        Affine3A::from_mat3(self.rotation * self.scale)
    }

    fn point(&self, point: Vec3) -> Vec3 {
        self.rotation * point * self.scale
    }
}

fn edit_vectors(
    model: &mut Model,
    id: AttributeId,
    mut change: impl FnMut(Vec3) -> Vec3,
) -> Result<()> {
    edit(model, id, |values| change(Vec3::from_slice(values)).write_to_slice(values))
}

/// Moves the positions and the meshes' bounds. `change` must map boxes to boxes, as quarter turns,
/// scales and shifts do. `stays` is empty, or marks the vertices of the meshes that are in their
/// nodes' space, which are then left alone.
fn edit_positions(model: &mut Model, stays: &[bool], change: impl Fn(Vec3) -> Vec3) -> Result<()> {
    unpack(model)?;
    let mut marks = stays.iter();
    edit_vectors(model, AttributeId::POSITION, |point| {
        if marks.next() == Some(&true) { point } else { change(point) }
    })?;
    if let Some((vertex, _)) = model.first_non_finite() {
        let cause = format!("the options move vertex {vertex} beyond the range of a float");
        return Err(Error::too_large(cause));
    }
    for mesh in
        model.geometry.meshes.iter_mut().filter(|mesh| stays.is_empty() || !mesh.in_node_space)
    {
        let Bounds { min, max } = mesh.bounds;
        mesh.bounds = Bounds::around([min, max].map(|corner| change(corner.into())));
    }
    Ok(())
}

pub(crate) fn convert(model: &mut Model, conversion: Conversion) -> Result<()> {
    model.origin.up_axis = conversion.up_axis;
    if conversion.changes_nothing() {
        return Ok(());
    }
    edit_positions(model, &[], |point| conversion.point(point))?;
    for id in [AttributeId::NORMAL, AttributeId::TANGENT, AttributeId::BITANGENT] {
        edit_vectors(model, id, |direction| conversion.rotation * direction)?;
    }
    Arc::make_mut(&mut model.geometry.vertices_mut().morphs)
        .turn(conversion.rotation, conversion.scale);
    let mut levels = model.geometry.levels().to_vec();
    for error in levels.iter_mut().flat_map(|level| &mut level.errors) {
        *error = (*error * conversion.scale).min(f32::MAX);
    }
    model.geometry.set_levels(levels);
    for optics in model.look.materials.iter_mut().map(|material| &mut material.optics) {
        for length in [&mut optics.thickness, &mut optics.attenuation_distance] {
            *length = (*length * conversion.scale).clamp(f32::MIN, f32::MAX);
        }
    }
    model.origin.meters_per_unit =
        model.origin.meters_per_unit.map(|meters| meters / f64::from(conversion.scale));
    let turned = conversion.rotation.as_dmat3() * glam::DVec3::from(model.origin.offset);
    model.origin.offset = (turned * f64::from(conversion.scale)).into();
    Ok(())
}

/// Mirrors the vertices into the other handedness, and returns that change. X and the up axis stay.
pub(crate) fn mirror(model: &mut Model) -> Result<Affine3A> {
    let up_axis = model.origin.up_axis;
    let factors =
        if up_axis == Axis::Z { Vec3::new(1.0, -1.0, 1.0) } else { Vec3::new(1.0, 1.0, -1.0) };
    let conversion = Conversion { up_axis, rotation: Mat3::from_diagonal(factors), scale: 1.0 };
    convert(model, conversion)?;
    // The bitangent is mirrored too, whereas the cross product that gives it would turn round.
    if model.layout().sign_place().is_some() {
        edit(model, AttributeId::TANGENT, |tangent| tangent[3] = -tangent[3])?;
    }
    reverse_triangles(model)?;
    model.origin.is_left_handed = !model.origin.is_left_handed;
    Ok(conversion.matrix())
}

fn reverse_triangles(model: &mut Model) -> Result<()> {
    let mut corners = Temporary::from(model.geometry.indices_of_all_levels()?);
    let mut rest = &mut corners[..];
    for lod in model.lods() {
        let count = lod.mesh_starts[model.meshes().len()] as usize;
        let of_level = rest.split_off_mut(..count).unwrap_or_default();
        for triangle in &mut of_level.as_chunks_mut::<3>().0[..lod.triangles] {
            triangle.swap(1, 2);
        }
    }
    match model.index_width() {
        Some(width) => model.geometry.set_indices_of_all_levels(corners.keep(), width)?,
        None => rebuild(model, Picks::List(&corners), &[])?,
    }
    Ok(())
}

/// Moves the centre of the bounds to the origin, and returns that shift.
pub(crate) fn recenter(model: &mut Model) -> Result<Affine3A> {
    let centre = model.bounds().centre();
    model.origin.offset = (glam::DVec3::from(model.origin.offset) + centre.as_dvec3()).into();
    // A mesh in its node's space keeps its vertices, since the node itself is moved.
    let stays = model.vertices_in_node_space()?;
    edit_positions(model, &stays, |point| point - centre)?;
    Ok(Affine3A::from_translation(-centre))
}

/// Swaps the model's UV origin, keeping every lookup on the same pixel.
pub(crate) fn flip_v(model: &mut Model) -> Result<()> {
    let is_further_set = |attribute: &&Attribute| {
        attribute.is_further(Attribute::TEXCOORD_SETS) && attribute.kind == ComponentType::F32
    };
    let further: Vec<_> = model
        .layout()
        .attributes
        .iter()
        .filter(is_further_set)
        .map(|attribute| attribute.id)
        .collect();
    for id in [AttributeId::TEXCOORD, AttributeId::TEXCOORD1].into_iter().chain(further) {
        if model.layout().attribute(id).is_some_and(|attribute| attribute.components > 1) {
            unpack(model)?;
            edit(model, id, |values| values[1] = 1.0 - values[1])?;
        }
    }
    for texture in model.look.materials.iter_mut().flat_map(|material| &mut material.textures) {
        texture.flip_v();
    }
    model.origin.uv_origin = match model.origin.uv_origin {
        UvOrigin::TopLeft => UvOrigin::BottomLeft,
        UvOrigin::BottomLeft => UvOrigin::TopLeft,
    };
    Ok(())
}

/// Stores the indices in another width. A model without indices gets some.
pub(crate) fn set_index_width(model: &mut Model, width: IndexWidth) -> Result<()> {
    model.geometry.has_chosen_index_width = true;
    if model.index_width() == Some(width) {
        return Ok(());
    }
    let (vertices, bits) = (model.vertex_count(), 8 * width.bytes());
    if vertices as u64 > width.reach() {
        return Err(Error::too_large(format!(
            "{vertices} vertices do not fit {bits}-bit indices, which reach {}",
            width.reach()
        )));
    }
    let indices = model.geometry.indices_of_all_levels()?;
    model.geometry.set_indices_of_all_levels(indices, width)
}
