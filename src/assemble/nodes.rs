//! Makes the model's nodes from a reader's.

use super::finish::Showing;
use super::rig::NodePart;
use super::scene::{SceneBuilder, SourceNode};
use crate::base::error::Result;
use crate::base::memory::{self, Temporary};
use crate::base::order::Order;
use crate::model::{Node, Scene, are_alike};
use std::sync::Arc;

impl SceneBuilder<'_> {
    /// Marks the ancestors of listed nodes as listed too. A root without a transform, such as an
    /// FBX file's, stays out unless it turns out to be a joint.
    pub(super) fn list_ancestors(&mut self) {
        for number in (0..self.nodes.len()).rev() {
            if let SourceNode { is_listed: true, parent: Some(parent), .. } = self.nodes[number] {
                let above = &mut self.nodes[parent];
                above.is_listed |= above.parent.is_some() || above.matrix != glam::Mat4::IDENTITY;
            }
        }
    }

    /// Makes the model's scene from the listed nodes. `parts` says what has become of each node in
    /// the skeleton.
    pub(super) fn into_scene(
        mut self,
        mut showings: Temporary<Showing>,
        parts: &[NodePart],
    ) -> Result<Scene> {
        drop((self.surfaces, self.placements));
        for number in 0..self.nodes.len() {
            if let SourceNode { is_listed: true, parent: Some(parent), .. } = self.nodes[number] {
                self.nodes[parent].is_listed |= parts[parent].joint.is_some();
            }
        }
        let (numbers, count) = number_by_branches(&self.nodes)?;
        let mut scene = self.scene;
        let blank = Node::new(String::new(), None, Default::default());
        scene.nodes = memory::filled(blank, count)?;
        for ((source, part), &number) in self.nodes.drain(..).zip(parts).zip(numbers.iter()) {
            let Some(number) = number else { continue };
            // A joint has no shear, so its node has none either.
            let is_sheared =
                part.joint.is_none() && !are_alike(source.matrix, source.rest.matrix());
            let parent = source.parent.and_then(|parent| numbers[parent]).map(|own| own as usize);
            scene.nodes[number as usize] = Node {
                joint: part.joint.map(usize::from),
                attachment: part.attachment,
                sheared: is_sheared.then(|| source.matrix.into()),
                visibility: source.visibility,
                extras: source.extras,
                ..Node::new(source.name, parent, source.rest.into())
            };
        }
        let number_of = |node: usize| numbers[node].unwrap_or_default() as usize;
        scene.cameras.iter_mut().for_each(|camera| camera.node = number_of(camera.node));
        scene.cameras.order_by_key(|camera| camera.node);
        scene.lights.iter_mut().for_each(|light| light.node = number_of(light.node));
        scene.lights.order_by_key(|light| light.node);

        showings.sort_unstable_by_key(|showing| (showing.node, showing.mesh));
        // Nodes that show the same meshes share one list. These are the lists by their first mesh.
        let mut lists = Temporary::from(memory::filled(Arc::<[usize]>::default(), showings.len())?);
        for own in showings.chunk_by(|a, b| a.node == b.node) {
            let meshes = own.iter().map(|showing| showing.mesh as usize);
            let list = &mut lists[own[0].mesh as usize];
            if !list.iter().copied().eq(meshes.clone()) {
                memory::require_room(size_of_val(own))?;
                *list = meshes.collect();
                memory::count(&**list)?;
            }
            scene.nodes[number_of(own[0].node as usize)].meshes = list.clone();
        }
        Ok(scene)
    }
}

/// Numbers the listed nodes so that all below a node follow it directly. Also returns their count.
fn number_by_branches(nodes: &[SourceNode]) -> Result<(Temporary<Option<u32>>, usize)> {
    let listed_parent = |node: &SourceNode| node.parent.filter(|&parent| nodes[parent].is_listed);
    let listed = || nodes.iter().enumerate().filter(|(_, node)| node.is_listed);
    // At first the size of each branch, and later the number of the node's next child.
    let mut counts = Temporary::from(memory::filled(1u32, nodes.len())?);
    for (at, node) in listed().rev() {
        if let Some(parent) = listed_parent(node) {
            counts[parent] += counts[at];
        }
    }
    let (mut numbers, mut next_root) = (Temporary::from(memory::filled(None, nodes.len())?), 0);
    for (at, node) in listed() {
        let size = counts[at];
        let next = listed_parent(node).map_or(&mut next_root, |parent| &mut counts[parent]);
        let number = std::mem::replace(next, *next + size);
        (numbers[at], counts[at]) = (Some(number), number + 1);
    }
    Ok((numbers, next_root as usize))
}
