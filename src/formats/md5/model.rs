//! An `.md5mesh` file: a bind pose in model space, and meshes whose vertices hang from its joints.

use super::joints::{self, Link};
use super::mesh::{self, Mesh};
use crate::assemble::{Corners, Element, InfluenceLists, Influences, Stream, Surface};
use crate::base::error::{Error, Result};
use crate::base::memory::{self, Gather, Temporary};
use crate::base::text;
use crate::base::warning::WarningKind;
use crate::formats::game_skins::GameSkins;
use crate::formats::job::Job;
use crate::formats::surfaces::{self, NamedSurface};
use crate::formats::words::Words;
use crate::model::{
    Attribute, AttributeId, Bounds, Format, Influence, Model, Primitive, Rig, Skeleton, Trs,
};
use crate::process;
use glam::Vec3;
use std::sync::Arc;

pub(super) fn read(words: &mut Words, job: &mut Job) -> Result<Model> {
    let (joint_count, size) = (joints::joint_count(words)?, words.rest().len());
    words.expect("numMeshes")?;
    let mesh_count = joints::count(words, "meshes")?;
    let (skeleton, binds) = read_joints(words, joint_count)?;

    let (mut named_surfaces, mut skins, mut influence_count) =
        (Temporary::new(), GameSkins::default(), 0usize);
    while !words.is_at_end() {
        job.report_progress(Job::GEOMETRY_SHARE * (1.0 - words.rest().len() as f32 / size as f32))?;
        let mesh = mesh::read(words, joint_count)?;
        // Vertices may share weights, and each gets its own copy.
        for vertex in mesh.vertices.iter() {
            influence_count = influence_count.saturating_add(vertex.weights.len());
        }
        if influence_count > size {
            return Err(Error::too_large("the vertices use more weights than the file has bytes")
                .at(mesh.place));
        }
        let name = memory::text(&text::decode(mesh.name))?;
        let (surface, material) =
            (describe(&mesh, &binds, job)?, Some(skins.add(mesh.shader, mesh.place, job)?));
        memory::push(&mut named_surfaces, NamedSurface { surface, name, material })?;
    }
    // Real files count meshes that were later deleted by hand.
    if named_surfaces.len() < mesh_count {
        let cause =
            format!("the file ends after {} of its {mesh_count} meshes", named_surfaces.len());
        job.warn(WarningKind::Repaired, words.place(), cause);
    }
    let mut attributes = vec![
        Attribute::floats(AttributeId::POSITION, 3),
        Attribute::floats(AttributeId::TEXCOORD, 2),
    ];
    if joint_count > 0 {
        attributes.extend(Influence::attributes(joint_count));
    }
    let mut model = surfaces::assemble(Format::Md5, &mut named_surfaces, attributes, job)?;
    model.rig = Rig::new(skeleton, Vec::new());
    // The file has no normals, because the game always computes them.
    process::generate_normals(&mut model)?;
    surfaces::warn_if_empty(&model, job);
    skins.attach(&mut model, job)?;
    Ok(model)
}

/// Returns the skeleton, and each joint's transform in model space.
fn read_joints(words: &mut Words, count: usize) -> Result<(Skeleton, Temporary<Trs>)> {
    let (mut links, mut binds) = (Temporary::new(), Temporary::new());
    words.expect("joints")?;
    words.expect("{")?;
    for _ in 0..count {
        memory::push(&mut links, Link::read(words, count)?)?;
        memory::push(&mut binds, joints::transform(joints::channels(words)?))?;
    }
    words.expect("}")?;
    let within_parent = |(link, bind): (&Link, &Trs)| {
        let parent = link.parent.map_or(Trs::IDENTITY, |parent| binds[parent]);
        let inverse_rotation = parent.rotation.conjugate();
        let translation = inverse_rotation * (bind.translation - parent.translation);
        Trs {
            translation,
            rotation: (inverse_rotation * bind.rotation).normalize(),
            ..Trs::IDENTITY
        }
    };
    let skeleton =
        joints::skeleton(&links, links.iter().zip(binds.iter()).map(within_parent), words)?;
    Ok((skeleton, binds))
}

fn describe(mesh: &Mesh, binds: &[Trs], job: &mut Job) -> Result<Surface<'static>> {
    let (mut positions, mut lists) = (Temporary::new(), InfluenceLists::default());
    let (mut influences, mut widest_gap) = (Vec::new(), 0f32);
    for vertex in mesh.vertices.iter() {
        let weights = mesh.weights.get(vertex.weights.clone()).unwrap_or_default();
        let points = weights.iter().map(|weight| {
            let bind = &binds[weight.joint];
            (Vec3::from(bind.translation) + bind.rotation * weight.point, weight.share)
        });
        let position: Vec3 = points.clone().map(|(point, share)| point * share).sum();
        widest_gap = widest_gap
            .max(points.map(|(point, share)| point.distance(position) * share.abs()).sum());
        memory::push(&mut positions, position)?;

        influences.clear();
        influences.extend(
            weights
                .iter()
                .map(|weight| Influence { joint: weight.joint as u16, weight: weight.share }),
        );
        Influence::normalize(&mut influences);
        lists.push(influences.iter().copied())?;
    }
    warn_of_gap(widest_gap, Bounds::around(positions.iter().copied()), mesh, job);

    let corners = mesh.triangles.iter().flatten().copied().gather_temporary()?;
    let mut surface = Surface::new(
        Primitive::Triangles,
        positions.len(),
        Corners::indexed(Stream::owning_indices(corners)),
    );
    surface.is_clockwise = true;
    let lists_of_vertices = (0..positions.len() as u32).gather_temporary()?;
    surface.add(AttributeId::POSITION, Stream::owning(positions, Element::floats(3)));
    surface.add(
        AttributeId::TEXCOORD,
        Stream::of_floats(mesh.vertices.iter().map(|vertex| vertex.texcoord))?,
    );
    surface.influences = Influences::Lists { lists: Arc::new(lists), lists_of_vertices };
    Ok(surface)
}

/// Warns if skinning will not match the game. A skin moves one point with all its joints, whereas
/// the file gives each weight a point of its own. The two agree only if those points coincide in
/// the bind pose.
fn warn_of_gap(gap: f32, bounds: Bounds, mesh: &Mesh, job: &mut Job) {
    if gap > 0.002 * Vec3::from(bounds.min).distance(bounds.max.into()) {
        let cause = format!(
            "the weights of a vertex disagree about its place by {gap:.3}, so poses differ that much from the game's"
        );
        job.warn(WarningKind::Approximated, mesh.place, cause);
    }
}
