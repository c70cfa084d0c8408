//! The one skin, and the influences of vertices.

use super::bindings::Bindings;
use super::builder::{Builder, Use};
use super::nodes::Tree;
use crate::base::error::Result;
use crate::base::memory::{self, Gather};
use crate::model::{ComponentType, Influence, Model, Trs};
use glam::{Affine3A, Mat4};
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub(super) struct Skin {
    /// The model's joints that are in the skin, in ascending order.
    joints: Vec<usize>,
    /// The roots of the file's tree that those joints are below.
    roots: BTreeSet<usize>,
    /// Whether some vertex has no weights, and so follows an extra last joint that never moves.
    has_still_vertices: bool,
}

impl Skin {
    /// The skin takes whole trees of joints, and only those that it needs. So it leaves out a door,
    /// say, that is a joint only because a clip moves it.
    pub(super) fn new(model: &Model, bindings: &Bindings, tree: &Tree) -> Result<Self> {
        let mut root_of_joint = memory::filled(None, model.joints().len())?;
        for bone in &model.skeleton().bones {
            let Some(target) = tree.joints[bone.joint] else { continue };
            let upwards =
                std::iter::successors(Some(target.node), |&node| tree.entries[node].parent);
            let of_parent = bone.parent.and_then(|parent| root_of_joint[parent]);
            root_of_joint[bone.joint] = of_parent.or_else(|| upwards.last());
        }
        let all = 0..model.joints().len();
        let needed = all.clone().filter(|&joint| bindings.is_in_skin[joint]);
        let roots: BTreeSet<_> = needed.filter_map(|joint| root_of_joint[joint]).collect();
        let joints =
            all.filter(|&joint| root_of_joint[joint].is_some_and(|root| roots.contains(&root)));
        Ok(Self { joints: joints.gather()?, roots, has_still_vertices: false })
    }

    /// Adds the joints and weights of some vertices to a primitive's attributes.
    pub(super) fn write_influences(
        &mut self,
        model: &Model,
        vertices: &[u32],
        attributes: &mut Value,
        file: &mut Builder,
    ) -> Result<()> {
        let (mut all, mut ends) = (Vec::new(), memory::with_room(vertices.len() + 1)?);
        let (mut of_vertex, mut longest) = (Vec::new(), 0);
        ends.push(0);
        for &vertex in vertices {
            model.influences(vertex, &mut of_vertex);
            Influence::normalize(&mut of_vertex);
            for Influence { joint, .. } in &mut of_vertex {
                *joint = self.joints.partition_point(|&other| other < usize::from(*joint)) as u16;
            }
            if of_vertex.is_empty() {
                of_vertex.push(Influence { joint: self.joints.len() as u16, weight: 1.0 });
                self.has_still_vertices = true;
            }
            longest = longest.max(of_vertex.len());
            memory::extend(&mut all, of_vertex.iter().copied())?;
            ends.push(all.len());
        }
        for set in 0..longest.div_ceil(4) {
            let fours = ends.windows(2).map(|span| {
                let of_vertex = &all[span[0]..span[1]];
                let none = Influence { joint: 0, weight: 0.0 };
                [0, 1, 2, 3].map(|slot| of_vertex.get(4 * set + slot).copied().unwrap_or(none))
            });
            let joints = fours.clone().map(|four| four.map(|influence| influence.joint.into()));
            let weights = fours.map(|four| four.map(|influence| influence.weight));
            // Weights must add up to 1 exactly, which is only simple within one set.
            let fits_shorts = file.quantizes && longest <= 4;
            let joints = file.integers(joints, true, Use::Vertices)?;
            let weights = if fits_shorts {
                file.rounded(weights.map(in_shorts), (ComponentType::U16, true), Use::Vertices)?
            } else {
                file.floats(weights, Use::Vertices)?
            };
            attributes[format!("JOINTS_{set}")] = json!(joints);
            attributes[format!("WEIGHTS_{set}")] = json!(weights);
        }
        Ok(())
    }

    /// Writes the skin itself. All influences must be written first, since they may add a joint.
    pub(super) fn write(self, model: &Model, tree: &mut Tree, file: &mut Builder) -> Result<()> {
        if self.joints.is_empty() {
            return Ok(());
        }
        let of_joint = |&joint: &usize| tree.joints[joint].map(|target| target.node);
        let mut nodes = self.joints.iter().filter_map(of_joint).gather()?;
        let inverse_bind =
            |&joint: &usize| Mat4::from_cols_array(&model.joints()[joint].inverse_bind);
        let affine = |matrix: Mat4| Mat4::from(Affine3A::from_mat4(matrix)).to_cols_array();
        let mut matrices = self.joints.iter().map(inverse_bind).map(affine).gather()?;
        // A skin's joints must have one root.
        if self.roots.len() > 1 || self.has_still_vertices || model.nodes().is_empty() {
            let place = tree.roots.iter().position(|root| self.roots.contains(root));
            tree.roots.retain(|root| !self.roots.contains(root));
            let above_all = tree.add("skeleton", Trs::IDENTITY, None)?;
            tree.roots[place.unwrap_or_default()..].rotate_right(1);
            for &root in &self.roots {
                tree.link(root, Some(above_all))?;
            }
            if self.has_still_vertices {
                memory::push(&mut nodes, above_all)?;
                memory::push(&mut matrices, Mat4::IDENTITY.to_cols_array())?;
            }
        }
        let accessor = file.floats(matrices, Use::Other)?;
        file.list("skins").push(&json!({"joints": nodes, "inverseBindMatrices": accessor}))?;
        Ok(())
    }
}

/// The nearest weights that shorts hold and that add up to 1. No positive weight becomes 0.
fn in_shorts(weights: [f32; 4]) -> [f32; 4] {
    const WHOLE: f32 = 65_535.0;
    let mut shorts =
        weights.map(|weight| if weight > 0.0 { (weight * WHOLE).round().max(1.0) } else { 0.0 });
    let strongest = (0..4).fold(0, |best, at| if shorts[at] > shorts[best] { at } else { best });
    shorts[strongest] += WHOLE - shorts.iter().sum::<f32>();
    shorts.map(|short| short / WHOLE)
}
